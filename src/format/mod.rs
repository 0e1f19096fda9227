//! From bytes to records: one file a format, behind one trait.
//!
//! A reader only splits its input into named texts. What they mean is decided in `import`.

mod csv;
mod csv_dialect;
mod decode;
mod detect;
pub(crate) mod formula_guard;
mod json;
mod json_fields;
mod json_scan;
mod records;
mod source;
mod table_rows;
mod tape;
mod traces;
mod xes;
mod xml;
mod xml_layout;
mod xml_tree;

use std::fmt;
use std::str::FromStr;

pub(crate) use detect::{Detected, detect};
pub(crate) use records::{Notation, Record, Records};
pub use source::Source;

use crate::error::{Error, Result};
use crate::model::ImpliedSet;
use crate::wording::unknown;

/// Nested input deeper than this is rejected, since reading it recurses.
const MAX_NESTING: usize = 64;

pub(crate) trait RecordReader: Send {
    /// Appends what comes next: usually one record or one rejection. False at the end of the input.
    fn read(&mut self, records: &mut Records) -> Result<bool>;
}

/// A kind of event file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table with commas, semicolons, tabs or bars between its cells.
    Csv,
    /// JSON objects: one a line, or in an array.
    Json,
    /// XML with an element for each event.
    Xml,
    /// A process log in the IEEE XES standard.
    Xes,
}

/// The first name of each format is the one that is shown and stored.
const NAMES: [(&str, Format); 7] = [
    ("csv", Format::Csv),
    ("tsv", Format::Csv),
    ("json", Format::Json),
    ("jsonl", Format::Json),
    ("ndjson", Format::Json),
    ("xml", Format::Xml),
    ("xes", Format::Xes),
];

impl Format {
    /// The fields that the format's standard gives an event's type and time.
    pub(crate) fn standard_fields(self) -> Option<(&'static str, &'static str)> {
        (self == Self::Xes).then_some((xes::NAME_KEY, xes::TIME_KEY))
    }

    /// The sets that a file of this format brings along.
    pub(crate) fn implied_sets(self) -> Vec<ImpliedSet> {
        match self {
            Self::Xes => {
                vec![ImpliedSet { name: "case".into(), attribute: traces::CASE_ID.into(), keeps_placeholders: true }]
            }
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES.iter().find(|(_, format)| format == self).map_or("", |(name, _)| name))
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found
            .map(|(_, format)| *format)
            .ok_or_else(|| Error::Request(unknown("format", name, NAMES.map(|(name, _)| name))))
    }
}
