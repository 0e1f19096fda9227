//! Takes in the records of a source that is still being written, a few at a time.

mod date_order;

use super::duplicates::known_beginning;
use super::overlap::Overlap;
use super::prepare::Preparer;
use super::survey::Surveyed;
use super::{ImportPlan, ImportReport, Pipeline, SourceReport};
use crate::advice::Advice;
use crate::error::Result;
use crate::event::Reading;
use crate::format::Records;
use crate::progress::Progress;
use crate::store::{RecordCounts, SourceRow, Store};

/// A source whose records keep coming.
pub(crate) struct LiveSource {
    row: SourceRow,
    preparer: Preparer,
    passed: u64,
    /// Whether it can be read again from its start, and so must be known again.
    leaves_marks: bool,
}

pub(crate) enum Admission {
    Live(Box<LiveSource>),
    /// It looks like an unfinished copy of the source with this name, whose records it would double.
    PartOf(String),
}

impl LiveSource {
    /// Whether the archive has its first records already.
    pub fn is_continuation(&self) -> bool {
        self.preparer.known > 0
    }

    /// Whether the records that were surveyed can join this source.
    pub fn takes(&self, sent: &Surveyed) -> bool {
        self.row.name == sent.detected.source.name() && is_alike(&self.row.reading, &sent.reading)
    }
}

/// Records with the same fields are read as the first of them were, whatever a few alone would suggest. Only the order
/// of day and month must agree, since a few dates can prove it.
pub(crate) fn is_alike(known: &Reading, new: &Reading) -> bool {
    let dates_in = |reading: &Reading, field: &str| reading.styles.get(field).and_then(|style| style.dates);
    let orders_dates_alike = known.date_order == new.date_order
        && new.styles.iter().all(|(field, style)| style.dates.is_none() || style.dates == dates_in(known, field));
    (known.signature == new.signature && known.given == new.given && orders_dates_alike)
        || *known == Reading { signature: known.signature, ..new.clone() }
}

impl Pipeline {
    pub fn sources(&self) -> &[SourceRow] {
        &self.store.sources
    }

    /// The store, for what a follower keeps on its shelves.
    pub fn shelves(&self) -> &Store {
        &self.store
    }

    /// Finds where the plan's first source left off.
    pub fn admit(&mut self, plan: &ImportPlan, report: &mut ImportReport, progress: &Progress) -> Result<Admission> {
        let source = &plan.sources[0];
        report.warn_of(self.change_model(&plan.model, progress)?);
        self.catch_up(progress)?;
        let beginning = known_beginning(source, &self.store.sources, progress)?;
        if let Some(longer) = beginning.longer {
            return Ok(Admission::PartOf(longer.name.clone()));
        }
        let row = self.row_for(source, beginning.known.map(|(row, _)| row), |_| true)?;
        let known = beginning.known.map_or(0, |(_, records)| records);
        let is_edited = known == 0 && self.store.sources.iter().any(|earlier| source.is_version_of(earlier));
        if is_edited {
            report.warn(format!(
                "{}: it was edited. Its events that the archive has are left out, and changed ones are added beside their earlier versions",
                row.name
            ));
        }
        Ok(Admission::Live(self.live_source(source, row, known, plan.skips_duplicates || is_edited, report)?.into()))
    }

    /// A source for records that are sent once, and cannot be read again.
    pub fn admit_sent(
        &mut self,
        source: &Surveyed,
        skips_duplicates: bool,
        report: &mut ImportReport,
    ) -> Result<LiveSource> {
        let is_same =
            |row: &&SourceRow| row.name == source.detected.source.name() && is_alike(&row.reading, &source.reading);
        let row = self
            .store
            .sources
            .iter()
            .rfind(is_same)
            .cloned()
            .map_or_else(|| self.row_for(source, None, |_| false), Ok)?;
        let passed = row.counts.read;
        Ok(LiveSource { passed, leaves_marks: false, ..self.live_source(source, row, 0, skips_duplicates, report)? })
    }

    fn live_source(
        &mut self,
        source: &Surveyed,
        row: SourceRow,
        known: u64,
        skips_overlap: bool,
        report: &mut ImportReport,
    ) -> Result<LiveSource> {
        report.warn_of(source.warnings.iter().map(|warning| warning.clone().in_file(&row.name)));
        report.sources.push(SourceReport {
            name: row.name.clone(),
            reading: row.reading.to_string(),
            counts: RecordCounts::default(),
        });
        self.promised_id = self.promised_id.max(row.id);
        let mut preparer = self.preparer(&row, known, skips_overlap)?;
        // Only a source that seems new may repeat another, which is worth a warning.
        if skips_overlap || (known == 0 && row.counts.read == 0) {
            preparer.overlap = Overlap::new(&self.archive, &self.store, skips_overlap)?;
        }
        Ok(LiveSource { row: SourceRow { is_complete: true, ..row }, preparer, passed: 0, leaves_marks: true })
    }

    /// Makes the records durable, and tells `count` how many events of each type they became.
    /// `announce` is first told what is about to be added to which source.
    pub fn ingest(
        &mut self,
        source: &mut LiveSource,
        records: Records,
        announce: impl FnOnce(&Store, &SourceRow, RecordCounts) -> Result<()>,
        mut count: impl FnMut(&str, u64),
    ) -> Result<ImportReport> {
        let LiveSource { row, preparer, passed, leaves_marks } = source;
        // What is said of times is said once, and not again with each new count.
        let told = preparer.tally.clone().warnings(&row.reading).len();
        let mut prepared = preparer.prepare(records.into())?;
        prepared.marks.retain(|_| *leaves_marks);
        announce(&self.store, row, prepared.counts)?;
        self.store_prepared(row, &prepared, *passed, true)?;
        *passed += prepared.counts.read;

        let head = &prepared.addition.batch.head;
        let mut counts = vec![0; head.type_names.len()];
        head.types.iter().for_each(|&own| counts[own as usize] += 1);
        head.type_names.iter().zip(counts).for_each(|(name, events)| count(name, events));
        let of_times = Some(prepared.tally.warnings(&row.reading)).filter(|warnings| warnings.len() > told);
        let of_overlap = (*leaves_marks && prepared.overlapping * 2 > prepared.counts.added)
            .then(|| format!("events equal earlier ones, and were kept. {}", Advice::FOLLOW_WITHOUT_DUPLICATES).into());
        let warnings = prepared.warnings.into_iter().chain(of_times.into_iter().flatten()).chain(of_overlap);
        let mut report = ImportReport {
            counts: prepared.counts,
            first_rejected: prepared.addition.rejected,
            ..ImportReport::default()
        };
        report.warn_of(warnings.map(|warning| warning.in_file(&row.name)));
        Ok(report)
    }
}
