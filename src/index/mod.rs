//! The three indexes.
//!
//! Only rank 1 holds text. Ranks 2 and 3 are maps from events to instances, through which hits are
//! lifted, so an append, a merge or a new model never indexes a word again.

mod compare;
mod directory;
mod holders;
mod instances;
mod pattern;
mod snapshot;
mod text;
mod text_writer;
mod tokenizer;
pub(crate) mod words;

pub(crate) use instances::InstanceIndex;
pub(crate) use pattern::{Phrase, WordPattern};
pub(crate) use snapshot::Snapshot;
pub(crate) use text::{Occurrences, TextIndex};
pub(crate) use text_writer::{BatchWords, TextWriter};

/// Holds everything that can be rebuilt from the database.
pub(crate) const DERIVED_FOLDER: &str = "derived";
/// Raised when words or derived files change shape. Older files are then rebuilt, not migrated.
const DERIVED_VERSION: u32 = 6;
