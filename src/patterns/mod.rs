//! Message patterns, and what changed among them.
