//! A lake: events and instances as Parquet tables in Hive's monthly partitions, joined by the instances' ids.

mod folder;

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use parquet::file::metadata::KeyValue;
use serde::Serialize;

use self::folder::Draft;
use super::events::{Events, WithExactValues};
use super::shape::{self, Scalar, Shape};
use super::{Row, Rows, distinct_names, write_file};
use crate::error::{Error, Result};
use crate::event::{OptionalTime, Value, Zone, serialize_as_map};
use crate::files::portable_name;
use crate::format::lake::{DERIVED_COLUMNS, EVENTS, INSTANCES};
use crate::format::partition::NO_VALUE;
use crate::index::Snapshot;
use crate::model::ModelFile;
use crate::progress::Progress;
use crate::report::{Table, TableRequest};
use crate::search::{Hits, Rank, Search, Unit};

/// The account of an export to a lake.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LakeReport {
    /// How many events it holds.
    pub written: u64,
    /// In how many partitions they lie. The untimed have one of their own.
    pub partitions: u64,
    /// How many instances it holds, by the name of their folder.
    #[serde(serialize_with = "serialize_as_map")]
    pub instances: Vec<(String, u64)>,
    /// What a reader of the tables should know.
    pub warnings: Vec<String>,
}

/// Writes the events of `hits`. A correlation that has none among them gets the instances that hold such an event.
pub(crate) fn export_lake(
    snapshot: &Arc<Snapshot>,
    hits: &[&Hits],
    search: &Search,
    folder: &Path,
    progress: &Progress,
) -> Result<LakeReport> {
    let draft = Draft::new(folder, &snapshot.store.sources)?;
    let mut wanted = FixedBitSet::with_capacity(snapshot.store.len());
    hits.iter().for_each(|hits| wanted.union_with(&hits.events(snapshot)));
    let mut lake = Lake { snapshot, draft: draft.path(), folder, report: LakeReport::default(), progress };
    let ids = lake.write_events(&wanted)?;
    let folders = distinct_names(snapshot.model().correlation_names().map(portable_name).collect());
    for (correlation, (id, name)) in ids.into_iter().zip(folders).enumerate() {
        let unit = Unit::Instance(correlation);
        // An event that is a hit by itself brings all its instances.
        let own = hits.iter().find(|own| own.unit == unit && hits.iter().all(|own| own.unit != Unit::Event));
        let numbers = own.map_or_else(|| unit.lift(snapshot, &wanted, &Progress::default()), |own| own.numbers.clone());
        lake.write_instances(&Hits::by_start(snapshot, unit, numbers), search, id, name)?;
    }
    let (report, model) =
        (lake.report, ModelFile::new("the archive's model", &snapshot.model().text).without_shapes()?);
    draft.publish(model.text()).map(|()| report)
}

struct Lake<'a> {
    snapshot: &'a Arc<Snapshot>,
    draft: &'a Path,
    /// Where it will be, which errors name.
    folder: &'a Path,
    report: LakeReport,
    progress: &'a Progress,
}

impl Lake<'_> {
    fn fault(&self, cause: io::Error) -> Error {
        if self.progress.is_cancelled() { Error::Cancelled } else { Error::io("write", self.folder)(cause) }
    }

    /// Returns the name of each correlation's column.
    fn write_events(&mut self, wanted: &FixedBitSet) -> Result<Vec<String>> {
        let snapshot = &**self.snapshot;
        let events = Events::new(&snapshot.store, wanted);
        let own = WithExactValues::new(&events, self.progress).map_err(|cause| self.fault(cause))?;
        let ids = snapshot.model().correlation_names().map(|name| format!("{}_instance", portable_name(name)));
        let ids = distinct_names(own.names().into_iter().chain(ids).collect()).split_off(own.shapes.len());
        let instances_of =
            |correlation: usize, row: usize| snapshot.membership(correlation).instances_of(events.positions[row]);
        let mut shapes = own.shapes.clone();
        for (correlation, id) in ids.iter().enumerate() {
            let is_list = (0..events.count()).any(|row| instances_of(correlation, row).len() > 1);
            let remark = || format!("some events are in several instances, so `{id}` is a list. Unnest it to join");
            self.report.warnings.extend(is_list.then(remark));
            shapes.push(Shape::of(Scalar::Integer, is_list));
        }
        let id_cell = |correlation: usize, row: usize| match instances_of(correlation, row).as_slice() {
            [] => Value::Null,
            [only] => i64::from(*only).into(),
            several => Value::List(several.iter().map(|&number| i64::from(number).into()).collect()),
        };
        let rows = WithIds { rows: &own, ids: &ids, id_cell: &id_cell, part: 0..events.count() };
        let times = Vec::from_iter(events.positions.iter().map(|&event| snapshot.store.time(event)));
        self.report.partitions = self.write_table(Path::new(EVENTS), &rows, &shapes, &times)?;
        self.report.written = times.len() as u64;
        Ok(ids)
    }

    fn write_instances(&mut self, hits: &Hits, search: &Search, id: String, name: String) -> Result<()> {
        let table = Table::new(self.snapshot, hits, search, &TableRequest::default())?;
        let mut shapes = shape::of_columns(&table, self.progress).map_err(|cause| self.fault(cause))?;
        // A bridge's keys are lists in every lake, so that one query fits them all.
        let is_bridge = hits.unit.rank(self.snapshot) == Rank::Bridged;
        shapes[..table.key_columns()].fill(Shape::of(Scalar::Text, is_bridge));
        shapes.push(Shape::of(Scalar::Integer, false));
        let numbers = hits.in_order(self.snapshot);
        let id_cell = |_, row: usize| i64::from(numbers[row]).into();
        let rows = WithIds { rows: &table, ids: &[id], id_cell: &id_cell, part: 0..numbers.len() };
        let starts = Vec::from_iter(numbers.iter().map(|&number| hits.unit.start(self.snapshot, number)));
        self.write_table(&Path::new(INSTANCES).join(&name), &rows, &shapes, &starts)?;
        self.report.instances.push((name, numbers.len() as u64));
        Ok(())
    }

    /// `times` are those of the rows, and ascend. Returns the number of partitions.
    fn write_table(
        &mut self,
        table: &Path,
        rows: &WithIds<'_>,
        shapes: &[Shape],
        times: &[OptionalTime],
    ) -> Result<u64> {
        // Readers let a partition hide a column of its name.
        let (names, mut partition) = (rows.names(), "month".to_owned());
        while names.iter().any(|name| name.eq_ignore_ascii_case(&partition)) {
            partition.insert_str(0, "utc_");
        }
        if partition != "month" {
            let table = table.display();
            self.report
                .warnings
                .push(format!("{table} has a column `month`, so its partitions are called `{partition}`"));
        }
        let derived = serde_json::Value::from(rows.ids).to_string();
        let (mut first, mut partitions) = (0, 0);
        while let Some(&time) = times.get(first) {
            let month = month_of(time);
            let end = first + times[first..].partition_point(|&own| month_of(own) == month);
            let folder = self.draft.join(table).join(format!("{partition}={month}"));
            std::fs::create_dir_all(&folder).map_err(|cause| self.fault(cause))?;
            let (part, notes) =
                (WithIds { part: first..end, ..*rows }, KeyValue::new(DERIVED_COLUMNS.into(), derived.clone()));
            write_file(&folder.join(folder::PART), self.progress, |out| {
                super::parquet::write_with_notes(out, &part, shapes, Some(vec![notes]), self.progress)
            })?;
            (first, partitions) = (end, partitions + 1);
        }
        Ok(partitions)
    }
}

/// In UTC, as the times in the files are.
fn month_of(time: OptionalTime) -> String {
    time.get().map_or(NO_VALUE.into(), |time| Zone::UTC.clock_at(time).strftime("%Y-%m").to_string())
}

/// A part of some rows, with columns of instance ids at their end.
struct WithIds<'a> {
    rows: &'a dyn Rows,
    ids: &'a [String],
    /// By the number of such a column, and of the row.
    id_cell: &'a dyn Fn(usize, usize) -> Value<'static>,
    part: Range<usize>,
}

impl Rows for WithIds<'_> {
    fn names(&self) -> Vec<String> {
        [self.rows.names(), self.ids.to_vec()].concat()
    }

    fn count(&self) -> usize {
        self.part.len()
    }

    fn page(&self, rows: Range<usize>) -> Result<Vec<Row>> {
        let rows = self.part.start + rows.start..self.part.start + rows.end;
        let mut page = self.rows.page(rows.clone())?;
        for (cells, row) in page.iter_mut().zip(rows) {
            cells.extend((0..self.ids.len()).map(|column| (self.id_cell)(column, row)));
        }
        Ok(page)
    }
}
