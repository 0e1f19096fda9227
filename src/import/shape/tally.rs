//! What shaping has made of a source's rows, and what it could not.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::table::DATE_AND_CLOCK;
use crate::event::{Batch, Interner, OptionalTime, is_named};
use crate::model::Shape;
use crate::store::{RecordCounts, RowBatch, SourceRow};
use crate::wording::{counted, shortened, unknown};

#[derive(Clone, Default)]
pub(crate) struct ShapeTally {
    /// Events, untimed ones, look-up rows and replaced rows.
    pub counts: RecordCounts,
    /// Rows with none of their times.
    pub(super) stepless: u64,
    /// Its line, its column and its text.
    pub(super) first_unreadable: Option<(u64, String, String)>,
    /// By look-up: how many keys found no row, and the first.
    pub unmatched: BTreeMap<String, (u64, String)>,
    /// By computed attribute: how often text stood for a number, and how often lists differed in length.
    pub(super) passed_over: BTreeMap<String, u64>,
    pub(super) uneven: BTreeMap<String, u64>,
    columns: Interner,
}

impl ShapeTally {
    pub(super) fn add_rows(&mut self, rows: &RowBatch, source: &SourceRow, shape: &Shape, replaced: &FixedBitSet) {
        let replaced = replaced.count_ones(..) as u64;
        self.counts.replaced += replaced;
        self.counts.lookup_rows += if shape.is_lookup() { rows.batch.len() as u64 - replaced } else { 0 };
        let used = source.reading.type_field.iter().chain(&source.reading.time_field).map(String::as_str);
        let consumed = rows.provenance.consumed.iter().map(|(name, _)| name.as_str());
        rows.batch.column_names().chain(consumed).chain(used).for_each(|name| _ = self.columns.intern(name));
    }

    pub(super) fn add_events(&mut self, events: &Batch) {
        self.counts.events += events.len() as u64;
        self.counts.untimed += events.head.times.iter().filter(|time| **time == OptionalTime::NONE).count() as u64;
    }

    pub(super) fn add_unmatched(&mut self, lookup: &str, key: &str) {
        match self.unmatched.get_mut(lookup) {
            Some((count, _)) => *count += 1,
            None => _ = self.unmatched.insert(lookup.to_owned(), (1, shortened(key, 60).into_owned())),
        }
    }

    /// Adds what later rows have given.
    pub fn absorb(&mut self, later: Self) {
        self.counts += later.counts;
        self.stepless += later.stepless;
        self.first_unreadable = self.first_unreadable.take().or(later.first_unreadable);
        add_unmatched(&mut self.unmatched, later.unmatched);
        for (own, later) in [(&mut self.passed_over, later.passed_over), (&mut self.uneven, later.uneven)] {
            later.into_iter().for_each(|(name, count)| *own.entry(name).or_default() += count);
        }
        later.columns.iter().for_each(|name| _ = self.columns.intern(name));
    }

    /// Adds its keys that found no row to those of a source.
    pub fn note_in(&self, source: &mut SourceRow) {
        add_unmatched(&mut source.state.unmatched, self.unmatched.clone());
    }

    pub fn warnings(&self, shape: Option<&Shape>) -> Vec<String> {
        let mut warnings = Vec::from_iter(shape.into_iter().flat_map(|shape| self.missing_columns(shape)));
        if let Some((line, column, text)) = &self.first_unreadable {
            let (events, text) =
                (counted(self.counts.untimed.saturating_sub(self.stepless), "step"), shortened(text, 60));
            warnings.push(format!(
                "{events} kept as untimed: `{text}` in `{column}` on line {line} is not a time. --time-format sets a layout"
            ));
        }
        if self.stepless > 0 {
            warnings
                .push(format!("{} had no time of a step, and became untimed events", counted(self.stepless, "row")));
        }
        warnings.extend(self.unmatched.iter().map(|(lookup, (count, first))| {
            format!("{} found no row in `{lookup}`, such as `{first}`", counted(*count, "key"))
        }));
        warnings.extend(self.passed_over.iter().map(|(name, count)| {
            format!("attribute `{name}` passed over {} that held text instead of a number", counted(*count, "value"))
        }));
        warnings.extend(self.uneven.iter().map(|(name, count)| {
            format!("attribute `{name}` is missing on {} whose lists differ in length", counted(*count, "event"))
        }));
        warnings
    }

    fn missing_columns(&self, shape: &Shape) -> Vec<String> {
        let has = |name: &str| self.columns.iter().any(|own| is_named(own, name) || is_named(shape.renamed(own), name));
        let needed = shape.needed_columns().into_iter().chain(shape.rename.iter().map(|(old, _)| old.as_str()));
        let missing =
            needed.filter(|name| self.columns.len() > 0 && !has(name) && !name.split(DATE_AND_CLOCK).all(has));
        let warning = |name| {
            format!(
                "the model's source `{}` does not fit: {}",
                shape.pattern,
                unknown("column", name, self.columns.iter())
            )
        };
        missing.map(warning).collect()
    }
}

fn add_unmatched(own: &mut BTreeMap<String, (u64, String)>, later: BTreeMap<String, (u64, String)>) {
    later.into_iter().for_each(|(lookup, (count, first))| own.entry(lookup).or_insert((0, first)).0 += count);
}
