//! EventCloud's own exports of events, in which nothing is guessed, so that they come back as they were.
//!
//! Their first field is `eventcloud:id`, and `type` and `time` follow. In CSV, quotes mean text; a list, and text
//! that looks like one, is JSON. In Parquet, `eventcloud:exact` holds the values that a typed cell would change.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::csv::{Ending, RowReader};
use super::json::{push_list, push_object};
use super::table_rows::{TableRows, TableShape};
use super::tape::Tape;
use super::xml_element::Element;
use super::xml_stream::{Step, XmlStream};
use super::{Notation, Record, RecordReader, Records, formula_guard};
use crate::error::Result;
use crate::event::Standard;

pub(crate) const ID: &str = "eventcloud:id";
pub(crate) const END: &str = "eventcloud:end";
pub(crate) const EXACT: &str = "eventcloud:exact";
pub(crate) const XML_ROOT: &str = r#"<events exported-by="EventCloud">"#;
/// What `type` and `time` are called once they are read, which frees those names for attributes.
const TYPE: &str = "eventcloud:type";
pub(crate) const TIME: &str = "eventcloud:time";

/// The format of a text that begins just as an export does.
pub(super) fn format_of(head: &str) -> Option<&'static str> {
    let begins = |text: &str, then: &[&str]| {
        text.strip_prefix(ID).is_some_and(|rest| then.iter().any(|then| rest.starts_with(then)))
    };
    if begins(head, &[",type,time", "\ttype\ttime"]) {
        Some("csv")
    } else if head.trim_start_matches(['[', '\r', '\n']).strip_prefix("{\"").is_some_and(|rest| begins(rest, &["\":"]))
    {
        Some("json")
    } else {
        head.split(['\r', '\n']).take(4).any(|line| line == XML_ROOT).then_some("xml")
    }
}

/// Whether a table or JSON was an export before another program saved it. Its names then still hold, but not its spelling.
pub(super) fn is_edited(head: &str) -> bool {
    let names =
        || head.split(['\r', '\n']).take(60).flat_map(|line| line.split([',', ';', '\t', '|', '"'])).map(str::trim);
    [ID, "type", "time"].iter().all(|wanted| names().any(|name| name == *wanted))
}

pub(super) fn standard(is_exact: bool) -> Standard {
    Standard {
        type_field: Some(TYPE.into()),
        time_field: Some(TIME.into()),
        end_field: Some(END.into()),
        is_exact,
        ..Standard::default()
    }
}

fn is_reserved(name: &str) -> bool {
    let bare = name.trim_start_matches("event.");
    bare.eq_ignore_ascii_case("type") || bare.eq_ignore_ascii_case("time") || bare.starts_with("eventcloud:")
}

/// An attribute's name in an export: `event.type` for one that is called `type`.
pub(crate) fn escaped_name(name: &str) -> Cow<'_, str> {
    if is_reserved(name) { format!("event.{name}").into() } else { name.into() }
}

/// Whether a quoted cell with this text is read as JSON.
pub(crate) fn is_json_cell(text: &str) -> bool {
    text.starts_with(['[', '"']) && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// XML cannot hold most control characters, even as references. They are written `_x001B_`, as in XLSX.
pub(crate) fn escaped_for_xml(text: &str) -> Cow<'_, str> {
    static UNFIT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([\x00-\x08\x0b\x0c\x0e-\x1f\u{fffe}\u{ffff}])|_(x[0-9A-F]{4})").expect("a valid pattern")
    });
    UNFIT.replace_all(text, |found: &Captures<'_>| {
        let first = found[0].chars().next().map_or(0, u32::from);
        format!("_x{first:04X}_{}", found.get(2).map_or("", |rest| rest.as_str()))
    })
}

fn unescaped_from_xml(text: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("_x([0-9A-F]{4})_").expect("a valid pattern"));
    ESCAPE.replace_all(text, |found: &Captures<'_>| {
        u32::from_str_radix(&found[1], 16).ok().and_then(char::from_u32).map_or(found[0].to_owned(), String::from)
    })
}

/// Gives the fields that another reader finds in an export their true names and values.
pub(super) struct Restorer {
    inner: Box<dyn RecordReader>,
    read: Records,
}

impl Restorer {
    pub fn new(inner: Box<dyn RecordReader>) -> Self {
        Self { inner, read: Records::default() }
    }
}

impl RecordReader for Restorer {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let has_more = self.inner.read(&mut self.read);
        for record in self.read.iter() {
            match record.rejection() {
                Some((reason, raw)) => records.reject(record.line(), reason.clone(), raw),
                None => restore(&self.read, record, records),
            }
        }
        records.warnings.append(&mut self.read.warnings);
        self.read.clear();
        has_more
    }
}

fn restore(read: &Records, record: Record<'_>, records: &mut Records) {
    let mut exact = Records::default();
    if let Some(json) =
        record.fields().find(|field| field.notation != Notation::Blank && read.names.get(field.name) == EXACT)
    {
        if let Err(reason) = push_object(&mut exact, &mut String::new(), json.text) {
            return records.reject(record.line(), format!("in `{EXACT}`, {reason}"), json.text);
        }
        exact.accept(0);
    }
    let typed = record
        .fields()
        .map(|field| (read.names.get(field.name), field))
        .filter(|(name, _)| exact.names.find(name).is_none());
    for (name, field) in
        typed.chain(exact.iter().flat_map(Record::fields).map(|field| (exact.names.get(field.name), field)))
    {
        let name = match name {
            ID | EXACT => continue,
            "type" => TYPE,
            "time" => TIME,
            END => END,
            // An empty cell is an attribute that the event never had.
            _ if field.notation == Notation::Blank => continue,
            _ => name.strip_prefix("event.").filter(|rest| is_reserved(rest)).unwrap_or(name),
        };
        records.push(name, field.text, field.notation, field.in_list);
    }
    records.accept(record.line());
}

pub(super) struct ExportedCsv {
    reader: RowReader,
    keeps_guards: bool,
    names: Vec<String>,
    /// Judges the rows that someone has added.
    strangers: TableRows,
}

impl ExportedCsv {
    pub fn new(tape: Tape, head: &str, keeps_guards: bool) -> Self {
        let has_tabs = head.find([',', '\t']).is_some_and(|at| head[at..].starts_with('\t'));
        Self {
            reader: RowReader::new(tape, if has_tabs { b'\t' } else { b',' }),
            keeps_guards,
            names: Vec::new(),
            strangers: TableRows::new(TableShape::HEADED, keeps_guards),
        }
    }
}

impl RecordReader for ExportedCsv {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Some(ending) = self.reader.read()? else { return Ok(self.reader.tape.finish(records)) };
        let (tape, cells, width) = (&self.reader.tape, self.reader.cells(), self.names.len());
        let unguarded = |cell| formula_guard::unguarded(cell).filter(|_| !self.keeps_guards);
        if width == 0 {
            self.names = cells.clone().map(|name| unguarded(name).unwrap_or(name).to_owned()).collect();
        }
        if ending == Ending::InsideQuotes
            || (ending == Ending::FileEnd && (tape.is_cut() || cells.clone().count() < width))
        {
            tape.reject(
                records,
                "the file ends in the middle of this row. Import the whole file again to add the rest",
            );
        } else if cells.clone().count() != width || cells.clone().next().is_none_or(|id| id.parse::<u64>().is_err()) {
            self.strangers
                .take(tape.line(), cells, |_| false, records)
                .unwrap_or_else(|reason| tape.reject(records, reason));
        } else {
            let mut raw = tape.recorded_bytes();
            for (name, cell) in self.names.iter().zip(cells) {
                let is_quoted = raw.starts_with(b"\"");
                let quotes = if is_quoted { 2 + cell.matches('"').count() } else { 0 };
                raw = raw.get(cell.len() + quotes + 1..).unwrap_or_default();
                match unguarded(cell) {
                    Some(text) => records.push(name, text, Notation::Text, false),
                    None if cell.starts_with('[') && push_list(records, name, cell) => {}
                    None if cell.starts_with('"')
                        && let Ok(text) = serde_json::from_str::<String>(cell) =>
                    {
                        records.push(name, &text, Notation::Text, false)
                    }
                    None if is_quoted => records.push(name, cell, Notation::Text, false),
                    None => records.push(
                        name,
                        cell,
                        if cell.is_empty() { Notation::Blank } else { Notation::Literal },
                        false,
                    ),
                }
            }
            records.accept(tape.line());
        }
        Ok(true)
    }
}

pub(super) struct ExportedXml(pub XmlStream);

impl RecordReader for ExportedXml {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Self(stream) = self;
        let step = stream.step(records)?;
        if step == Step::Open && stream.element().name() == "events" {
            stream.enter()?;
        } else if step == Step::Open && stream.read_element(records)? {
            let event = stream.element();
            for (own, name) in [("type", "type"), ("time", "time"), ("end", END)] {
                let text = unescaped_from_xml(event.attribute(own).unwrap_or_default());
                if event.attribute(own).is_some() {
                    records.push(name, &text, if text.is_empty() { Notation::Blank } else { Notation::Text }, false);
                }
            }
            for value in event.children() {
                push_value(
                    records,
                    &escaped_name(&unescaped_from_xml(value.attribute("name").unwrap_or(value.name()))),
                    value,
                    false,
                );
            }
            records.accept(stream.tape().line());
        }
        Ok(step != Step::End)
    }
}

fn push_value(records: &mut Records, name: &str, value: Element<'_>, in_list: bool) {
    let notation = if matches!(value.name(), "number" | "boolean") { Notation::Literal } else { Notation::Text };
    match value.attribute("value") {
        Some(text) => records.push(name, &unescaped_from_xml(text), notation, in_list),
        None if value.size() == 1 => records.push_untyped(name, value.text()),
        None => value.children().for_each(|element| push_value(records, name, element, true)),
    }
}
