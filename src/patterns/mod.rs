//! The patterns of log messages, such as `Connection to <*> timed out after <*> ms`, and their severities.
//!
//! Each message is first reduced to a *form*, by itself: its header goes, and numbers, paths and the like are masked.
//! Events keep the number of their form. The forms, which are few, are then compared to find the words that vary too.
//! So a later message can make a pattern more general without a look at any event.

mod form_table;
mod grouping;
mod header;
mod mask;
mod message;
mod miner;
mod roles;
mod spans;
mod tokens;
mod variables;
mod words;

pub(crate) use form_table::MOST_FORMS;
pub(crate) use grouping::WILDCARD;
pub(crate) use header::header_length;
pub(crate) use miner::{Miner, OTHER_MESSAGES};
pub(crate) use roles::has_whole_lines;
pub(crate) use spans::value_spans;
