//! A source whose format is known, and how its records are read.

use std::sync::Arc;

use encoding_rs::Encoding;

use super::csv::CsvReader;
use super::csv_dialect::Dialect;
use super::decode::Decoder;
use super::exported::{self, ExportedCsv, ExportedXml, Restorer};
use super::journal::JournalReader;
use super::json::JsonReader;
use super::known_layout::KnownLayout;
use super::mxml::MxmlReader;
use super::ocel::{self, Objects};
use super::partition::Partitioned;
use super::source::Bytes;
use super::tape::Tape;
use super::text::{TextLayout, TextReader};
use super::unwrapper::Unwrapper;
use super::w3c::W3cReader;
use super::workbook::Sheets;
use super::xes::{self, XesReader};
use super::xml::XmlReader;
use super::xml_stream::XmlStream;
use super::{RecordReader, Records, Source, evtx, parquet, sqlite, traces};
use crate::error::Result;
use crate::event::{ImpliedSet, Standard};
use crate::progress::Progress;
use crate::warning::Warning;

pub(super) enum Layout {
    Csv { keeps_guards: bool },
    Json,
    Xml,
    Xes,
    Mxml,
    Text(Box<TextLayout>),
    Workbook(Sheets),
    Parquet,
    Sqlite,
    Evtx,
    Journal,
    W3c,
    Ocel(Arc<Objects>),
}

/// A source that is known to be readable, and how.
pub(crate) struct Detected {
    pub source: Source,
    /// `None` for a binary format.
    pub encoding: Option<&'static Encoding>,
    /// What was guessed or left out.
    pub warnings: Vec<Warning>,
    /// Whether the head is plain ASCII, so that what follows decides the encoding.
    pub(super) is_ascii_so_far: bool,
    pub(super) layout: Layout,
    pub(super) known_layout: Option<&'static KnownLayout>,
    /// Whether it is one of our own exports of events.
    pub(super) is_export: bool,
    /// Whether it was one, and has been saved by another program since.
    pub(super) is_edited_export: bool,
    /// The beginning of the text, from which readers learn their details.
    pub(super) head: String,
}

impl Detected {
    /// For a binary format. Text has more to tell.
    pub(super) fn new(source: Source, layout: Layout) -> Self {
        Self {
            source,
            encoding: None,
            warnings: Vec::new(),
            is_ascii_so_far: false,
            layout,
            known_layout: None,
            is_export: false,
            is_edited_export: false,
            head: String::new(),
        }
    }

    /// As `--format` spells it.
    pub fn format_name(&self) -> &str {
        match &self.layout {
            Layout::Csv { .. } => "csv",
            Layout::Json => "json",
            Layout::Xml => "xml",
            Layout::Xes => "xes",
            Layout::Mxml => "mxml",
            Layout::Text(layout) => &layout.format.name,
            Layout::Workbook(_) => "xlsx",
            Layout::Parquet => "parquet",
            Layout::Sqlite => "sqlite",
            Layout::Evtx => "evtx",
            Layout::Journal => "journal",
            Layout::W3c => "w3c",
            Layout::Ocel(_) => "ocel",
        }
    }

    /// Whether any cell may settle how a column is written, so that all should be looked at first.
    pub fn is_table(&self) -> bool {
        !self.is_export && matches!(self.layout, Layout::Csv { .. } | Layout::Workbook(_))
    }

    /// Notes the known layout that these first records have. True if it changes them, so that they must be read again.
    pub fn recognise_layout(&mut self, records: &Records) -> bool {
        let is_open = match &self.layout {
            Layout::Xes | Layout::Mxml | Layout::Ocel(_) => false,
            Layout::Text(layout) => layout.format.groups_are_fields,
            _ => !self.is_export && !self.is_edited_export,
        };
        self.known_layout = is_open.then(|| KnownLayout::of(records)).flatten();
        self.known_layout.is_some_and(KnownLayout::is_unwrapped)
    }

    /// What the format and the layout say about types, times, numbers and cases. `fields` are those that have values.
    pub fn standard(&self, fields: &[&str]) -> Standard {
        let own = self.format_standard(fields);
        self.known_layout.map_or(own.clone(), |layout| layout.complete(own, fields))
    }

    fn format_standard(&self, filled: &[&str]) -> Standard {
        let fields = |type_field: &str, time_field: &str| Standard {
            type_field: Some(type_field.into()),
            time_field: Some(time_field.into()),
            ..Standard::default()
        };
        let set = |name: &str, attribute: &str| ImpliedSet {
            name: name.into(),
            attribute: attribute.into(),
            keeps_placeholders: true,
        };
        match &self.layout {
            _ if self.is_export || self.is_edited_export => exported::standard(self.is_export),
            Layout::Xes | Layout::Mxml => {
                Standard { sets: vec![set("case", traces::CASE_ID)], ..fields(xes::NAME_KEY, xes::TIME_KEY) }
            }
            Layout::Ocel(objects) => Standard {
                sets: objects.types().map(|name| set(name, name)).collect(),
                ..fields(ocel::TYPE_FIELD, ocel::TIME_FIELD)
            },
            Layout::Text(layout) => layout.standard(filled),
            Layout::Csv { .. } => {
                Standard { prefers_decimal_comma: Dialect::sniff(&self.head).delimiter == b';', ..Standard::default() }
            }
            _ => Standard::default(),
        }
    }

    pub(super) fn tape(&self, progress: &Progress, stage: &str) -> Result<Tape> {
        self.source.open(progress, stage).map(|bytes| self.tape_of(bytes))
    }

    fn tape_of(&self, bytes: Bytes) -> Tape {
        let tape = Tape::new(self.source.name(), Decoder::new(bytes, self.encoding.filter(|_| !self.is_ascii_so_far)));
        if self.is_export { tape } else { tape.without_zeros() }
    }

    pub(super) fn ocel_input(&self, progress: &Progress, stage: &str) -> Result<ocel::Input> {
        Ok(match self.encoding {
            None => ocel::Input::Sqlite(self.source.clone()),
            Some(_) if self.head.trim_start().starts_with('<') => ocel::Input::Xml(self.tape(progress, stage)?),
            Some(_) => ocel::Input::Json(self.tape(progress, stage)?),
        })
    }

    /// Starts reading from the first record, as a new `stage` of `progress`.
    pub fn open(&self, progress: &Progress, stage: &str) -> Result<Box<dyn RecordReader>> {
        progress.begin(format!("{stage} {}", self.source.short_name()), 0);
        self.reader(|| self.tape(progress, stage), progress, stage)
    }

    /// Whether it can be read in one pass while it is being written.
    pub fn can_grow(&self) -> bool {
        self.encoding.is_some() && !matches!(self.layout, Layout::Ocel(_)) && !self.source.is_sealed()
    }

    /// Reads `bytes`, which are the source's from its start and may go on after `WouldBlock`.
    pub fn open_growing(&self, bytes: Bytes) -> Result<Box<dyn RecordReader>> {
        self.reader(|| Ok(self.tape_of(bytes)), &Progress::default(), "")
    }

    fn reader(
        &self,
        tape: impl FnOnce() -> Result<Tape>,
        progress: &Progress,
        stage: &str,
    ) -> Result<Box<dyn RecordReader>> {
        let reader: Box<dyn RecordReader> = match &self.layout {
            Layout::Csv { keeps_guards } if self.is_export => {
                Box::new(ExportedCsv::new(tape()?, &self.head, *keeps_guards))
            }
            Layout::Xml if self.is_export => Box::new(ExportedXml(XmlStream::new(tape()?))),
            Layout::Csv { keeps_guards } => {
                Box::new(CsvReader::new(tape()?, Dialect::sniff(&self.head), *keeps_guards))
            }
            Layout::Json => Box::new(JsonReader::new(tape()?, &self.head)),
            Layout::Xml => Box::new(XmlReader::new(tape()?, &self.head)),
            Layout::Xes => Box::new(XesReader::new(tape()?)),
            Layout::Mxml => Box::new(MxmlReader::new(tape()?)),
            Layout::Text(layout) => Box::new(TextReader::new(tape()?, (**layout).clone())),
            Layout::Workbook(sheets) => Box::new(sheets.reader(&self.source)),
            Layout::Parquet => Box::new(parquet::reader(&self.source, progress, stage)),
            Layout::W3c => Box::new(W3cReader::new(tape()?)),
            Layout::Journal => Box::new(JournalReader::new(self.source.name(), self.source.open(progress, stage)?)),
            Layout::Evtx => Box::new(evtx::reader(&self.source)),
            Layout::Sqlite => Box::new(sqlite::reader(&self.source)),
            Layout::Ocel(objects) => Box::new(objects.reader(self.source.name(), self.ocel_input(progress, stage)?)),
        };
        let reader = match self.known_layout.filter(|layout| layout.is_unwrapped()) {
            Some(layout) => Box::new(Unwrapper::new(reader, layout, &self.head)),
            None => reader,
        };
        Ok(match self.layout {
            _ if self.is_export || self.is_edited_export => Box::new(Restorer::new(reader)),
            Layout::Parquet | Layout::Csv { .. } | Layout::Json => Partitioned::around(reader, self.source.name()),
            _ => reader,
        })
    }
}
