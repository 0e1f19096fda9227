//! One test binary, because each would link the whole window stack again.

mod bad_input;
mod command_line;
mod correlation;
mod examples;
mod formats;
mod importing_again;
mod logs;
mod models;
mod other_formats;
mod properties;
mod queries;
mod recovery;
mod services;
mod stories;
mod suggestions;
mod support;
mod tables;
mod times;
mod twin;
#[cfg(feature = "gui")]
mod window;
