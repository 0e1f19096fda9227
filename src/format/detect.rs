//! Tells a file's format and encoding from its content.

use std::io::{self, Read};
use std::sync::Arc;

use encoding_rs::Encoding;

use super::csv::CsvReader;
use super::csv_dialect::Dialect;
use super::decode::{Decoder, sniff_encoding};
use super::exported::{self, ExportedCsv, ExportedXml, Restorer};
use super::json::{self, JsonReader};
use super::mxml::MxmlReader;
use super::ocel::{self, Objects};
use super::partition::Partitioned;
use super::signature::Signature;
use super::source::Bytes;
use super::tape::Tape;
use super::text::{self, TextLayout, TextReader};
use super::workbook::{self, Sheets, Workbook};
use super::xes::{self, XesReader};
use super::xml::XmlReader;
use super::xml_tree::XmlStream;
use super::{RecordReader, Source, parquet, sqlite, traces, years};
use crate::error::{Error, Result};
use crate::event::{ImpliedSet, Standard};
use crate::model::TextFormat;
use crate::progress::Progress;
use crate::wording::unknown;

const HEAD_BYTES: u64 = 1 << 18;
const STRUCTURED_FORMATS: [&str; 9] = ["csv", "json", "xml", "xes", "mxml", "ocel", "xlsx", "parquet", "sqlite"];

/// What the user says about a source, instead of leaving it to be detected.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    pub format: Option<&'a str>,
    pub encoding: Option<&'a str>,
    pub sheet: Option<&'a str>,
    pub year: Option<i16>,
    /// Keeps the apostrophes that guard cells against spreadsheets.
    pub keeps_guards: bool,
    pub text_formats: &'a [TextFormat],
}

/// The names that `--format` takes.
pub(crate) fn format_names(own: &[TextFormat]) -> Vec<&str> {
    STRUCTURED_FORMATS
        .into_iter()
        .chain(own.iter().chain(TextFormat::built_in()).map(|format| format.name.as_str()))
        .collect()
}

enum Layout {
    Csv { keeps_guards: bool },
    Json,
    Xml,
    Xes,
    Mxml,
    Text(Box<TextLayout>),
    Workbook(Sheets),
    Parquet,
    Sqlite,
    Ocel(Arc<Objects>),
}

/// A source that is known to be readable, and how.
pub(crate) struct Detected {
    pub source: Source,
    /// `None` for a binary format.
    pub encoding: Option<&'static Encoding>,
    /// What was guessed or left out.
    pub warnings: Vec<String>,
    layout: Layout,
    /// Whether it is one of our own exports of events.
    is_export: bool,
    /// Whether it was one, and has been saved by another program since.
    is_edited_export: bool,
    /// The beginning of the text, from which readers learn their details.
    head: String,
}

pub(crate) fn detect(source: &Source, hints: Hints<'_>, progress: &Progress) -> Result<Detected> {
    let refuse = |problem: &str| Error::input(source.name(), None, problem);
    let format = hints.format.map(|name| known_format(name, hints.text_formats)).transpose()?;
    let mut bytes = Vec::new();
    if let Err(error) = source.open(&Progress::default(), "")?.take(HEAD_BYTES).read_to_end(&mut bytes)
        && (bytes.is_empty() || error.kind() != io::ErrorKind::UnexpectedEof)
    {
        return Err(refuse(&format!("the file is cut off or damaged at its start ({error}). Get a sound copy of it")));
    }
    if let Some(detected) = detect_binary(source, &bytes, hints, progress)? {
        return Ok(detected);
    }
    let (encoding, is_guess) = match hints.encoding {
        Some(label) => (encoding_named(label)?, false),
        None => sniff_encoding(&bytes),
    };
    let head = encoding.decode_with_bom_removal(&bytes).0.into_owned();
    if head.trim().is_empty() {
        return Err(refuse("the file is empty. Choose one that holds events"));
    }
    let exported_as = exported::format_of(&head).filter(|own| format.as_deref().is_none_or(|given| given == *own));
    if exported_as.is_none() && is_binary(&head) {
        return Err(refuse(
            "this is a binary file in no format that can be read. Export its events as CSV, XLSX, Parquet, JSON or XML",
        ));
    }
    let warnings = Vec::from_iter(
        is_guess.then(|| format!("the encoding was guessed to be {}. --encoding sets another", encoding.name())),
    );
    let mut detected = Detected {
        source: source.clone(),
        encoding: Some(encoding),
        warnings,
        layout: Layout::Json,
        is_export: exported_as.is_some(),
        is_edited_export: false,
        head,
    };
    let format = format.or(exported_as.map(str::to_owned)).or_else(|| detected.guess_format(hints.text_formats));
    let format = format.ok_or_else(|| {
        refuse("this is no table, JSON or XML, and its lines have no times. --format text reads each line as an event")
    })?;
    detected.layout = detected.layout_for(&format, hints, progress)?;
    detected.is_edited_export =
        !detected.is_export && ["csv", "json"].contains(&format.as_str()) && exported::is_edited(&detected.head);
    Ok(detected)
}

fn known_format(name: &str, own: &[TextFormat]) -> Result<String> {
    let name = match name.to_lowercase().as_str() {
        "tsv" => "csv",
        "jsonl" | "ndjson" => "json",
        "log" => "text",
        _ => name,
    };
    let names = format_names(own);
    names
        .iter()
        .find(|known| known.eq_ignore_ascii_case(name))
        .map(|known| (*known).to_owned())
        .ok_or_else(|| Error::Request(unknown("format", name, names.clone())))
}

/// Formats that announce themselves in their first bytes.
fn detect_binary(source: &Source, bytes: &[u8], hints: Hints<'_>, progress: &Progress) -> Result<Option<Detected>> {
    let Some(signature) = Signature::of(bytes) else { return Ok(None) };
    let (source, mut warnings) = (source.as_plain_file()?, Vec::new());
    let layout = match signature {
        Signature::Zip | Signature::Compound => match workbook::examine(&source, hints.sheet, &mut warnings)? {
            Workbook::Sheets(sheets) => Layout::Workbook(sheets),
            Workbook::Text(text) => {
                warnings.push("the sheet holds delimited text in one column, and was split".into());
                return Ok(Some(Detected {
                    warnings,
                    ..detect(&text, Hints { format: Some("csv"), encoding: Some("utf-8"), ..hints }, progress)?
                }));
            }
        },
        Signature::Parquet => Layout::Parquet,
        Signature::Sqlite if !source.parts.is_empty() => Layout::Sqlite,
        Signature::Sqlite => Layout::Ocel(Objects::read(ocel::Input::Sqlite(source.clone()))?.into()),
        Signature::Tar => {
            return Err(Error::input(
                source.name(),
                None,
                "this tar file holds several. Import it as a file of its own",
            ));
        }
    };
    let is_export = matches!(layout, Layout::Parquet) && parquet::begins_with(&source, exported::ID);
    Ok(Some(Detected {
        source,
        encoding: None,
        warnings,
        layout,
        is_export,
        is_edited_export: false,
        head: String::new(),
    }))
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
    fn guess_format(&self, own: &[TextFormat]) -> Option<String> {
        let head = &text::undecorated(&self.head);
        // Syslog opens with `<34>`.
        let is_markup =
            head.trim_start().strip_prefix('<').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        let name = match is_markup {
            true if head.contains("<WorkflowLog") => "mxml",
            true if ocel::is_xml_ocel(head) => "ocel",
            true if xes::is_xes(head) => "xes",
            true => "xml",
            false if ocel::is_json_ocel(head) => "ocel",
            false if json::is_json(head) => "json",
            false if ["csv", "tsv"].contains(&self.source.extension().as_str()) => "csv",
            false => {
                let dialect = Dialect::sniff(head);
                let text = TextLayout::detect(head, own);
                // Lines that fit a log format may hold commas too; only a header tells a table from them.
                let is_table = dialect.is_convincing
                    && text.as_ref().is_none_or(|text| {
                        (text.is_general || dialect.shape.has_header)
                            && (dialect.shape.has_times
                                || text.is_general
                                    && dialect.shape.has_header
                                    && text.first_time(head.lines().next().unwrap_or_default()).is_none())
                    });
                return if is_table { Some("csv".into()) } else { text.map(|text| text.format.name) };
            }
        };
        Some(name.into())
    }

    fn layout_for(&mut self, format: &str, hints: Hints<'_>, progress: &Progress) -> Result<Layout> {
        Ok(match format {
            "csv" => Layout::Csv { keeps_guards: hints.keeps_guards },
            "json" => Layout::Json,
            "xml" => Layout::Xml,
            "xes" => Layout::Xes,
            "mxml" => Layout::Mxml,
            "ocel" => Layout::Ocel(Objects::read(self.ocel_input(progress, "Reading the objects of")?)?.into()),
            name => {
                let format = hints.text_formats.iter().chain(TextFormat::built_in()).find(|format| format.name == name);
                let format = format.ok_or_else(|| {
                    Error::input(self.source.name(), None, format!("this is text, not {name}. Leave --format out"))
                })?;
                let head = text::undecorated(&self.head).into_owned();
                let mut layout = TextLayout::new(format, &head);
                if layout.first_time(&head).and_then(years::yearless_date).is_some() {
                    layout.first_year = Some(hints.year.map_or_else(|| self.assume_year(&layout, progress), Ok)?);
                }
                Layout::Text(layout.into())
            }
        })
    }

    fn assume_year(&mut self, layout: &TextLayout, progress: &Progress) -> Result<i16> {
        let year = years::first_year(self.tape(progress, "Examining")?, layout, self.source.written_on(), progress)?;
        self.warnings.push(format!(
            "its times have no year; from the file's date, the first was assumed to be in {year}. --year sets another"
        ));
        Ok(year)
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
            Layout::Ocel(_) => "ocel",
        }
    }

    /// Whether any cell may settle how a column is written, so that all should be looked at first.
    pub fn is_table(&self) -> bool {
        !self.is_export && matches!(self.layout, Layout::Csv { .. } | Layout::Workbook(_))
    }

    /// What the format itself says about types, times, numbers and cases.
    pub fn standard(&self) -> Standard {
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
            Layout::Text(layout) if !layout.format.pairs_are_fields => Standard {
                time_format: layout.format.time_format.clone(),
                ..fields(layout.format.type_field.as_deref().unwrap_or("level"), text::TIME)
            },
            Layout::Csv { .. } => {
                Standard { prefers_decimal_comma: Dialect::sniff(&self.head).delimiter == b';', ..Standard::default() }
            }
            _ => Standard::default(),
        }
    }

    fn tape(&self, progress: &Progress, stage: &str) -> Result<Tape> {
        self.source.open(progress, stage).map(|bytes| self.tape_of(bytes))
    }

    fn tape_of(&self, bytes: Bytes) -> Tape {
        Tape::new(self.source.name(), Decoder::new(bytes, self.encoding.unwrap_or(encoding_rs::UTF_8)))
    }

    fn ocel_input(&self, progress: &Progress, stage: &str) -> Result<ocel::Input> {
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
        !matches!(self.layout, Layout::Workbook(_) | Layout::Parquet | Layout::Sqlite | Layout::Ocel(_))
            && !self.source.is_sealed()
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
            Layout::Sqlite => Box::new(sqlite::reader(&self.source)),
            Layout::Ocel(objects) => Box::new(objects.reader(self.source.name(), self.ocel_input(progress, stage)?)),
        };
        Ok(match self.layout {
            _ if self.is_export || self.is_edited_export => Box::new(Restorer::new(reader)),
            Layout::Parquet | Layout::Csv { .. } | Layout::Json => Partitioned::around(reader, self.source.name()),
            _ => reader,
        })
    }
}
