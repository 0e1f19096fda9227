//! A report's answers, and the files in which they are handed over.

mod block;

pub(crate) use block::{Block, KeyFigure};
