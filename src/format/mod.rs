//! From bytes to records: one file a format, behind one trait.
//!
//! A reader only splits its input into named texts. What they mean is decided in `import`.

mod container;
mod csv;
mod csv_dialect;
mod csv_parser;
mod decode;
mod detect;
mod detected;
mod evtx;
pub(crate) mod exported;
mod folder;
pub(crate) mod formula_guard;
mod head;
mod journal;
mod json;
mod known_layout;
pub(crate) mod lake;
mod mxml;
mod ocel;
mod packing;
mod parquet;
pub(crate) mod partition;
mod pump;
mod quoting;
mod records;
mod row_groups;
mod signature;
mod source;
mod sqlite;
mod table_rows;
mod tape;
mod text;
mod traces;
mod unwrapper;
mod w3c;
mod workbook;
mod xes;
mod xml;
mod xml_element;
mod xml_layout;
mod xml_stream;
mod zeros;

pub use container::LeftOut;
pub(crate) use detect::{Hints, detect, format_names, is_text_format};
pub(crate) use detected::Detected;
pub(crate) use folder::event_files;
pub(crate) use known_layout::plain_name;
pub(crate) use records::{Notation, Record, Records};
pub(crate) use row_groups::{Extent, Footer};
pub use source::Source;
pub(crate) use text::MESSAGE;

use crate::error::Result;

/// Nested input deeper than this is rejected, since reading it recurses.
const MAX_NESTING: usize = 64;

pub(crate) trait RecordReader: Send {
    /// Appends what comes next: usually one record or one rejection. False at the end of the input.
    fn read(&mut self, records: &mut Records) -> Result<bool>;

    /// Passes over about the next so many records, and gives a reader of just those, which can run on another core.
    /// `None` where they must be read here.
    fn split_off(&mut self, _records: usize) -> Option<Box<dyn RecordReader>> {
        None
    }
}
