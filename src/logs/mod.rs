//! Logs as lines, traces, clocks and the story.
