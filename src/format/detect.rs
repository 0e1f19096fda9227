//! Tells a file's format and encoding from its content.

use encoding_rs::UTF_8;

use super::csv_dialect::Dialect;
use super::detected::{Detected, Layout};
use super::head::{Head, head_bytes};
use super::ocel::{self, Objects};
use super::signature::Signature;
use super::text::{self, TextLayout, Years};
use super::workbook::{self, Workbook};
use super::{Source, exported, journal, json, parquet, w3c, xes};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::Zone;
use crate::model::TextFormat;
use crate::progress::Progress;
use crate::warning::Warning;
use crate::wording::unknown;

const STRUCTURED_FORMATS: [&str; 12] =
    ["csv", "json", "xml", "xes", "mxml", "ocel", "xlsx", "parquet", "sqlite", "evtx", "journal", "w3c"];

/// Whether the format of this name is one of text logs.
pub(crate) fn is_text_format(name: &str) -> bool {
    !STRUCTURED_FORMATS.contains(&name)
}

/// What the user says about a source, instead of leaving it to be detected.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    pub format: Option<&'a str>,
    pub encoding: Option<&'a str>,
    pub sheet: Option<&'a str>,
    pub year: Option<i16>,
    pub zone: Option<&'a Zone>,
    /// Keeps the apostrophes that guard cells against spreadsheets.
    pub keeps_guards: bool,
    pub text_formats: &'a [TextFormat],
}

/// The names that `--format` takes.
pub(crate) fn format_names(own: &[TextFormat]) -> Vec<&str> {
    let text_formats = own.iter().chain(TextFormat::built_in()).filter(|format| format.stands_alone());
    STRUCTURED_FORMATS.into_iter().chain(text_formats.map(|format| format.name.as_str())).collect()
}

pub(crate) fn detect(source: &Source, hints: Hints<'_>, progress: &Progress) -> Result<Detected> {
    let refuse = |problem: &str| Error::input(source.name(), None, problem);
    let format = hints.format.map(|name| known_format(name, hints.text_formats)).transpose()?;
    let bytes = head_bytes(source)?;
    if let Some(signature) = Signature::of(&bytes) {
        return detect_binary(source.as_plain_file()?, signature, hints, progress);
    }
    if format.as_ref().map_or_else(|| journal::is_journal_export(&bytes), |given| given == "journal") {
        return Ok(Detected::new(source.clone(), Layout::Journal));
    }
    let head = Head::decode(&bytes, hints.encoding)?;
    if head.text.trim().is_empty() {
        return Err(refuse("the file is empty. Choose one that holds events"));
    }
    let exported_as = exported::format_of(&head.text).filter(|own| format.as_deref().is_none_or(|given| given == *own));
    if exported_as.is_none() && head.is_binary() {
        return Err(refuse(
            "this is a binary file in no format that can be read. Export its events as CSV, XLSX, Parquet, JSON or XML",
        ));
    }
    if format.is_none() && head.is_web_page() {
        return Err(refuse(
            "this is a web page in HTML. If it should be a file of events, download the file itself again",
        ));
    }
    let mut detected = Detected {
        encoding: Some(head.encoding.unwrap_or(UTF_8)),
        is_ascii_so_far: head.encoding.is_none(),
        warnings: Vec::from_iter(head.warning),
        is_export: exported_as.is_some(),
        head: head.text,
        ..Detected::new(source.clone(), Layout::Json)
    };
    let format = format.or(exported_as.map(str::to_owned)).or_else(|| detected.guess_format(hints.text_formats));
    let format = format.ok_or_else(|| {
        refuse(&format!("this is no table, JSON or XML, and its lines have no times. {}", Advice::TEXT_FORMAT))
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
        "xls" | "xlsb" | "ods" => "xlsx",
        _ => name,
    };
    let names = format_names(own);
    names
        .iter()
        .find(|known| known.eq_ignore_ascii_case(name))
        .map(|known| (*known).to_owned())
        .ok_or_else(|| Error::Request(unknown("format", name, names.clone())))
}

fn detect_binary(source: Source, signature: Signature, hints: Hints<'_>, progress: &Progress) -> Result<Detected> {
    let mut warnings = Vec::new();
    let layout = match signature {
        Signature::Zip | Signature::Compound => match workbook::examine(&source, hints.sheet, &mut warnings)? {
            Workbook::Sheets(sheets) => Layout::Workbook(sheets),
            Workbook::Text(text) => {
                warnings.push("the sheet holds delimited text in one column, and was split".to_owned().into());
                let hints = Hints { format: Some("csv"), encoding: Some("utf-8"), ..hints };
                return Ok(Detected { warnings, ..detect(&text, hints, progress)? });
            }
        },
        Signature::Parquet => Layout::Parquet,
        Signature::Evtx => Layout::Evtx,
        Signature::Sqlite if !source.parts.is_empty() => Layout::Sqlite,
        Signature::Sqlite => ocel_layout(ocel::Input::Sqlite(source.clone()), hints)?,
        Signature::Tar => {
            return Err(Error::input(source.name(), None, "this is a tar file. Import it as a file, or unpack it"));
        }
    };
    let is_export = signature == Signature::Parquet && parquet::begins_with(&source, exported::ID);
    Ok(Detected { warnings, is_export, ..Detected::new(source, layout) })
}

fn ocel_layout(input: ocel::Input, hints: Hints<'_>) -> Result<Layout> {
    Ok(Layout::Ocel(Objects::read(input, hints.zone.cloned().unwrap_or_default())?.into()))
}

impl Detected {
    fn guess_format(&self, own: &[TextFormat]) -> Option<String> {
        let head = &text::undecorated(&self.head);
        // Syslog opens with `<34>`, and some logs with a time in such brackets.
        let is_markup =
            head.trim_start().strip_prefix('<').is_some_and(|rest| !rest.trim_start().starts_with(char::is_numeric));
        let name = match is_markup {
            true if head.contains("<WorkflowLog") => "mxml",
            true if ocel::is_xml_ocel(head) => "ocel",
            true if xes::is_xes(head) => "xes",
            true => "xml",
            false if ocel::is_json_ocel(head) => "ocel",
            false if json::is_json(head) => "json",
            false if w3c::is_w3c(head) => "w3c",
            false if ["csv", "tsv"].contains(&self.source.extension().as_str()) => "csv",
            false => {
                let (dialect, text) = (Dialect::sniff(head), TextLayout::detect(head, own));
                let is_table = dialect.is_convincing && text.as_ref().is_none_or(|text| is_table(&dialect, text, head));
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
            "w3c" => Layout::W3c,
            "ocel" => ocel_layout(self.ocel_input(progress, "Reading the objects of")?, hints)?,
            name => Layout::Text(self.text_layout(name, hints, progress)?.into()),
        })
    }

    fn text_layout(&mut self, name: &str, hints: Hints<'_>, progress: &Progress) -> Result<TextLayout> {
        let format = hints.text_formats.iter().chain(TextFormat::built_in()).find(|format| format.name == name);
        let format = format.ok_or_else(|| {
            Error::input(self.source.name(), None, format!("this is text, not {name}. {}", Advice::NO_FORMAT))
        })?;
        let head = text::undecorated(&self.head).into_owned();
        let mut layout = TextLayout::new(format, &head, hints.text_formats);
        if layout.guesses_time() && hints.format.is_none() {
            self.warnings.push(Warning::NumberAsTime);
        }
        let Some(mut years) = Years::needed_by(&layout, &head) else { return Ok(layout) };
        years.year = match hints.year.or_else(|| years.clone().shown_in(&layout, &head)) {
            Some(year) => year,
            None => self.assume_year(years.clone(), &layout, progress)?,
        };
        layout.years = Some(years);
        Ok(layout)
    }

    fn assume_year(&mut self, years: Years, layout: &TextLayout, progress: &Progress) -> Result<i16> {
        let year =
            years.latest_before(self.source.written_on(), self.tape(progress, "Examining")?, layout, progress)?;
        self.warnings.push(Warning::AssumedYear(year));
        Ok(year)
    }
}

/// Lines that fit a log format may hold commas too. Only a header, or times that fill a cell, tell a table from them.
fn is_table(dialect: &Dialect, text: &TextLayout, head: &str) -> bool {
    let has_header = dialect.shape.has_header;
    let has_undated_header = has_header && text.time_of(head.lines().next().unwrap_or_default()).is_none();
    text.is_last_resort()
        || (dialect.shape.has_times && (text.is_general || has_header))
        || (text.is_general && has_undated_header)
}
