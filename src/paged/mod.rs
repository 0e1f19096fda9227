//! Large state in immutable, bit-packed pages that are read in place from mapped files.
//!
//! The system's page cache is the only cache. Only a page that is being changed is on the heap.
//! To read a column, take [`Paged::at`] for a few scattered numbers and a [`Cursor`] for many in order.

mod damage;
mod file;
mod labels;
mod lists;
mod numbers;
mod packing;
mod page;
mod texts;

pub(crate) use damage::{DamagedPage, has_met_damage, verify_lazily};
pub(crate) use file::PageFile;
pub(crate) use labels::LabelColumn;
pub(crate) use lists::{Lists, MultiCursor, MultiValued, Several};
pub(crate) use numbers::{Cursor, Paged};
pub(crate) use page::{Page, Pages};
pub(crate) use texts::PagedTexts;
