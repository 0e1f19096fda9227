//! The events of a search, in forms that import back to the same events, and for process-mining tools.

use std::io::{self, BufWriter};
use std::ops::Range;
use std::path::Path;

use fixedbitset::FixedBitSet;
use flate2::write::GzEncoder;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::delimited::{Delimited, needs_mark};
use super::reader::EventReader;
use super::shape::{self, Shape};
use super::{Out, PAGE_ROWS, Row, Rows, distinct_names, format_named, ocel, parquet, write_file, xes, xml};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::{Event, Position, Value};
use crate::format::exported;
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::search::{Hits, Unit};
use crate::store::Store;

/// A file format for events. All but Parquet may be followed by `.gz`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventFormat {
    /// An object on each line.
    JsonLines,
    /// An array of objects.
    Json,
    /// A column for each attribute, with commas between them.
    Csv,
    /// The same with tabs.
    Tsv,
    /// An element for each event.
    Xml,
    /// A typed column for each attribute.
    Parquet,
    /// A trace for each instance of one correlation.
    Xes,
    /// OCEL 2.0 JSON, with an object for each key.
    Ocel,
}

impl EventFormat {
    /// Each format with its usual file extension.
    pub const ALL: &[(Self, &str)] = &[
        (Self::JsonLines, "jsonl"),
        (Self::Json, "json"),
        (Self::Csv, "csv"),
        (Self::Tsv, "tsv"),
        (Self::Xml, "xml"),
        (Self::Parquet, "parquet"),
        (Self::Xes, "xes"),
        (Self::Ocel, "jsonocel"),
    ];

    /// The format that the extension of `path` stands for.
    pub fn of_path(path: &Path) -> Result<Self> {
        let name = path.to_string_lossy().to_lowercase();
        let others = [(Self::JsonLines, "ndjson"), (Self::Ocel, "ocel.json")];
        let unpacked = name.strip_suffix(".gz").filter(|name| !name.ends_with(".parquet")).unwrap_or(&name);
        format_named(path, unpacked, "events", &[Self::ALL, &others].concat())
    }
}

/// The account of an export of events.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ExportReport {
    /// How many events the file holds, counting each repetition.
    pub written: u64,
    /// For XES, how many traces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traces: Option<u64>,
    /// Matching events that the format has no place for: in XES those in no instance, in OCEL the untimed.
    pub left_out: u64,
    /// In XES, further copies of events that are in several traces.
    pub repeated: u64,
    /// The same in words, and what else a reader of the file should know.
    pub warnings: Vec<String>,
}

/// `hits` are those whose events are wanted. `matching` gives the events that are hits by themselves.
pub(crate) fn export_events(
    snapshot: &Snapshot,
    hits: &[&Hits],
    matching: impl FnOnce() -> Result<FixedBitSet>,
    path: &Path,
    raw: bool,
    progress: &Progress,
) -> Result<ExportReport> {
    let format = EventFormat::of_path(path)?;
    let traces = match (format, hits) {
        (EventFormat::Xes, [hits @ Hits { unit: Unit::Instance(correlation), .. }]) => {
            Some((*correlation, *hits, matching()?))
        }
        (EventFormat::Xes, _) => {
            let problem =
                format!("XES has a trace for each instance of one correlation. {}", Advice::CHOOSE_CORRELATION);
            return Err(Error::input(&path.display().to_string(), None, problem));
        }
        _ => None,
    };
    let mut wanted = FixedBitSet::new();
    hits.iter().for_each(|hits| wanted.union_with(&hits.events(snapshot)));
    let events = Events::new(&snapshot.store, &wanted);
    let has_mark = matches!(format, EventFormat::Csv | EventFormat::Tsv) && needs_mark(&events)?;
    let write = |out: Out<'_>| {
        out.write_all(if has_mark { "\u{feff}".as_bytes() } else { b"" })?;
        match (format, &traces) {
            (_, Some((correlation, hits, matching))) => {
                return xes::write(out, snapshot, *correlation, hits, matching, progress);
            }
            (EventFormat::Ocel, _) => return ocel::write(out, snapshot, &events.positions, progress),
            (EventFormat::Csv, _) => Delimited { delimiter: b',', raw, marks_text: true }.write(out, &events, progress),
            (EventFormat::Tsv, _) => {
                Delimited { delimiter: b'\t', raw, marks_text: true }.write(out, &events, progress)
            }
            (EventFormat::Xml, _) => xml::write(out, &snapshot.store, &events.positions, progress),
            (EventFormat::Parquet, _) => write_parquet(out, &events, progress),
            _ => events.write_json(out, format == EventFormat::Json, progress),
        }?;
        Ok(ExportReport { written: events.positions.len() as u64, ..ExportReport::default() })
    };
    write_file(path, progress, |out| {
        if crate::files::extension(path) != "gz" {
            return write(out);
        }
        let mut packed = BufWriter::new(GzEncoder::new(out, flate2::Compression::fast()));
        let report = write(&mut packed)?;
        packed.into_inner()?.try_finish().map(|()| report)
    })
}

/// Reads `positions` a page at a time.
pub(super) fn each_event(
    store: &Store,
    positions: &[Position],
    progress: &Progress,
    mut take: impl FnMut(Position, Event) -> io::Result<()>,
) -> io::Result<()> {
    progress.begin("Writing", positions.len() as u64);
    let reader = EventReader::new(store, positions);
    for page in positions.chunks(PAGE_ROWS) {
        let events = progress.check().and_then(|()| reader.read(page)).map_err(io::Error::other)?;
        page.iter().zip(events).try_for_each(|(&position, event)| take(position, event))?;
        progress.advance(page.len() as u64);
    }
    Ok(())
}

/// Events as rows: id, type, time, perhaps the end, and then each attribute that events of their types have.
pub(super) struct Events<'a> {
    store: &'a Store,
    reader: EventReader<'a>,
    /// In event order.
    pub positions: Vec<Position>,
    names: Vec<String>,
    /// The column of each attribute.
    columns: HashMap<&'a str, usize>,
}

impl<'a> Events<'a> {
    pub fn new(store: &'a Store, wanted: &FixedBitSet) -> Self {
        let mut positions: Vec<Position> = wanted.ones().map(|event| event as Position).collect();
        store.sort_by_time(&mut positions);
        let mut names = [exported::ID, "type", "time"].map(String::from).to_vec();
        names.extend(store.has_end_times().then(|| exported::END.into()));
        let types: FixedBitSet = wanted.ones().map(|event| store.types.at(event) as usize).collect();
        let mut columns = HashMap::default();
        for &attribute in types.ones().flat_map(|event_type| &store.catalog.attributes_of_type[event_type]) {
            let name = store.catalog.attributes.get(attribute);
            columns.entry(name).or_insert_with(|| {
                names.push(exported::escaped_name(name).into_owned());
                names.len() - 1
            });
        }
        Self { store, reader: EventReader::new(store, &positions), positions, names, columns }
    }

    /// Id, type, time and perhaps the end.
    fn own_cells(&self, event: &Event) -> Row {
        let own = [(event.id.0 as i64).into(), event.event_type.clone().into(), event.time.into(), event.end.into()];
        own.into_iter().take(self.names.len() - self.columns.len()).collect()
    }

    fn write_json(&self, out: Out<'_>, is_array: bool, progress: &Progress) -> io::Result<()> {
        let (mut before, between, after) = if is_array { ("[\n", ",\n", "\n]\n") } else { ("", "\n", "\n") };
        each_event(self.store, &self.positions, progress, |_, event| {
            out.write_all(std::mem::replace(&mut before, between).as_bytes())?;
            let own = self.own_cells(&event);
            let attributes =
                event.attributes.iter().map(|(name, value)| (&self.names[self.columns[name.as_str()]], value));
            let members = self.names.iter().zip(&own).chain(attributes);
            Ok(serde::Serializer::collect_map(&mut serde_json::Serializer::new(&mut *out), members)?)
        })?;
        out.write_all(
            match (self.positions.is_empty(), is_array) {
                (false, _) => after,
                (true, true) => "[]\n",
                (true, false) => "",
            }
            .as_bytes(),
        )
    }
}

impl Rows for Events<'_> {
    fn names(&self) -> Vec<String> {
        self.names.clone()
    }

    fn count(&self) -> usize {
        self.positions.len()
    }

    fn page(&self, rows: Range<usize>) -> Result<Vec<Row>> {
        let row = |event: Event| {
            let mut row = self.own_cells(&event);
            row.resize(self.names.len(), Value::Null);
            event.attributes.into_iter().for_each(|(name, value)| row[self.columns[name.as_str()]] = value);
            row
        };
        Ok(self.reader.read(&self.positions[rows])?.into_par_iter().map(row).collect())
    }
}

/// Rows with a last column that tells what their typed cells cannot: that `1.10` is not `1.1`, or `7` not the text "7".
pub(super) struct WithExactValues<'a> {
    events: &'a Events<'a>,
    /// Of all columns.
    pub shapes: Vec<Shape>,
    /// As the file has them.
    names: Vec<String>,
}

impl<'a> WithExactValues<'a> {
    pub fn new(events: &'a Events<'a>, progress: &Progress) -> io::Result<Self> {
        let mut shapes = shape::of_columns(events, progress)?;
        shapes.push(Shape::default());
        Ok(Self { events, shapes, names: distinct_names(events.names()) })
    }
}

impl Rows for WithExactValues<'_> {
    fn names(&self) -> Vec<String> {
        self.names.iter().cloned().chain([exported::EXACT.into()]).collect()
    }

    fn count(&self) -> usize {
        self.events.count()
    }

    fn page(&self, rows: Range<usize>) -> Result<Vec<Row>> {
        let mut page = self.events.page(rows)?;
        page.par_iter_mut().for_each(|row| {
            let is_renamed = |column: usize| self.names[column] != self.events.names[column];
            let inexact = (0..row.len()).filter(|&column| {
                !row[column].is_null() && (is_renamed(column) || !self.shapes[column].keeps(&row[column]))
            });
            let member = |name: &str, value: &Value<'_>| {
                format!("{}:{}", serde_json::Value::from(name), serde_json::to_string(value).unwrap_or_default())
            };
            let members: Vec<String> = inexact
                .flat_map(|column| {
                    [
                        Some(member(&self.events.names[column], &row[column])),
                        is_renamed(column).then(|| member(&self.names[column], &Value::Null)),
                    ]
                })
                .flatten()
                .collect();
            row.push((!members.is_empty()).then(|| format!("{{{}}}", members.join(","))).into());
        });
        Ok(page)
    }
}

fn write_parquet(out: Out<'_>, events: &Events<'_>, progress: &Progress) -> io::Result<()> {
    let rows = WithExactValues::new(events, progress)?;
    parquet::write(out, &rows, &rows.shapes, progress)
}
