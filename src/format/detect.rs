//! Tells a file's format and encoding from its first bytes.

use std::io::{self, Read};

use encoding_rs::Encoding;

use super::csv::CsvReader;
use super::csv_dialect::Dialect;
use super::decode::{Decoder, sniff_encoding};
use super::json::{self, JsonReader};
use super::tape::Tape;
use super::xes::{self, XesReader};
use super::xml::XmlReader;
use super::{Format, RecordReader, Source};
use crate::error::{Error, Result};
use crate::progress::Progress;

const HEAD_BYTES: u64 = 1 << 18;

/// A source that is known to be readable, and how.
#[derive(Clone)]
pub(crate) struct Detected {
    pub source: Source,
    pub format: Format,
    pub encoding: &'static Encoding,
    pub is_encoding_guessed: bool,
    /// Whether a table's cells are separated by semicolons, as they are where decimals take a comma.
    pub has_semicolons: bool,
    /// Whether to keep the apostrophes that guard cells against spreadsheets.
    pub keeps_guards: bool,
    /// The beginning of the text, from which each reader learns the layout.
    head: String,
}

/// `format` and `encoding` override what is found.
pub(crate) fn detect(source: &Source, format: Option<Format>, encoding: Option<&str>) -> Result<Detected> {
    let refuse = |problem: &str| Error::input(source.name(), None, problem);
    let mut bytes = Vec::new();
    if let Err(error) = source.open(&Progress::default(), "")?.take(HEAD_BYTES).read_to_end(&mut bytes)
        && (bytes.is_empty() || error.kind() != io::ErrorKind::UnexpectedEof)
    {
        return Err(refuse(&format!("the file is cut off or damaged at its start ({error}). Get a sound copy of it")));
    }
    let (encoding, is_encoding_guessed) = match encoding {
        Some(label) => (encoding_named(label)?, false),
        None => sniff_encoding(&bytes),
    };
    let head = encoding.decode_with_bom_removal(&bytes).0.into_owned();
    if head.trim().is_empty() {
        return Err(refuse("the file is empty. Choose one that holds events"));
    }
    if is_binary(&head) {
        return Err(refuse("this is a binary file, not text. Export its events as CSV, JSON lines, XML or XES"));
    }
    let dialect = Dialect::sniff(&head);
    let format = match format {
        Some(format) => format,
        None if head.trim_start().starts_with('<') => {
            if xes::is_xes(&head) {
                Format::Xes
            } else {
                Format::Xml
            }
        }
        None if json::is_json(&head) => Format::Json,
        None if dialect.is_convincing || ["csv", "tsv"].contains(&source.extension().as_str()) => Format::Csv,
        None => {
            return Err(refuse(
                "this is not CSV, JSON, XML or XES. If it is one of them after all, name it with --format",
            ));
        }
    };
    let has_semicolons = format == Format::Csv && dialect.delimiter == b';';
    Ok(Detected {
        source: source.clone(),
        format,
        encoding,
        is_encoding_guessed,
        has_semicolons,
        keeps_guards: false,
        head,
    })
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    let found = [label.to_owned(), label.replace(['-', '_'], "")]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    found.ok_or_else(|| {
        Error::Request(format!("there is no encoding `{label}`. Use a name such as utf-8, utf-16 or windows-1252"))
    })
}

/// Text has tabs, line ends and the odd colour code, but few other control characters.
fn is_binary(head: &str) -> bool {
    let odd = head
        .chars()
        .filter(|&c| c == char::REPLACEMENT_CHARACTER || (c.is_ascii_control() && !"\t\n\r\x0c\x1b".contains(c)));
    let (odd, has_zero) = (odd.count(), head.contains('\0'));
    odd * 10 > head.len() || (has_zero && odd * 40 > head.len())
}

impl Detected {
    /// Starts reading from the first record, as a new `stage` of `progress`.
    pub fn open(&self, progress: &Progress, stage: &str) -> Result<Box<dyn RecordReader>> {
        let tape = Tape::new(self.source.name(), Decoder::new(self.source.open(progress, stage)?, self.encoding));
        Ok(match self.format {
            Format::Csv => Box::new(CsvReader::new(tape, Dialect::sniff(&self.head), self.keeps_guards)),
            Format::Json => Box::new(JsonReader::new(tape, &self.head)),
            Format::Xml => Box::new(XmlReader::new(tape, &self.head)),
            Format::Xes => Box::new(XesReader::new(tape)),
        })
    }
}
