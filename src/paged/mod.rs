//! Large state in pages, so that opening reads only what is asked for, and saving writes only what changed.

mod file;
mod numbers;
mod packing;
mod page;

pub(crate) use file::PageFile;
pub(crate) use numbers::Paged;
pub(crate) use page::{Page, Pages};
