//! One test binary, because each would link the whole window stack again.

mod aggregates;
mod alerts;
mod bad_input;
mod charts;
mod command_line;
mod correlation;
mod examples;
mod exploring;
mod exports;
mod following;
mod formats;
mod importing_again;
mod kept;
mod listening;
mod live;
mod logs;
mod models;
mod other_formats;
mod properties;
mod queries;
mod recovery;
mod reports;
mod services;
mod sinks;
mod stories;
mod stream_twin;
mod suggestions;
mod support;
mod tables;
mod temporal;
mod times;
mod twin;
#[cfg(feature = "gui")]
mod window;
