//! The three indexes.
//!
//! Only rank 1 holds text. Ranks 2 and 3 are maps from events to instances, through which hits are
//! lifted, so an append, a merge or a new model never indexes a word again.

mod batch_words;
mod compare;
mod indexes;
mod manifest;
mod pattern;
mod snapshot;
mod word_index;
mod word_segment;
pub(crate) mod words;

pub(crate) use indexes::{Finality, Indexes};
pub(crate) use manifest::DERIVED_FOLDER;
pub(crate) use pattern::{Phrase, WordPattern};
pub(crate) use snapshot::Snapshot;
pub(crate) use word_index::Occurrences;
#[cfg(test)]
pub(crate) use word_index::WordIndex;
