//! Takes sources back, or swaps them for newer exports, and brings back what others had skipped in their favour.

use super::overlap::Overlap;
use super::reinterpret::{for_stored, records_of};
use super::{ImportPlan, ImportReport, Pipeline};
use crate::error::{Error, Result};
use crate::model::{table_name, table_stem};
use crate::progress::Progress;
use crate::store::{Due, RecordCounts, Rewrite, RowKind, SourceRow, Store};
use crate::wording::{counted, first_few};

impl Pipeline {
    /// Returns how many events went with the source.
    pub fn remove(&mut self, name: &str) -> Result<u64> {
        let removed = self.removable(name)?;
        self.store.rewrite(|rewrite| self.take_out(rewrite, &removed))?;
        self.reopen()?;
        Ok(removed.iter().map(|source| source.counts.events).sum())
    }

    /// The sources with this name, in batches of their own. It fails if another's records would go with them.
    fn removable(&mut self, name: &str) -> Result<Vec<SourceRow>> {
        let removed = sources_named(&self.store, name, true)?;
        for later in self.store.sources.iter().rev().filter(|later| removed.iter().all(|gone| gone.id != later.id)) {
            let mut earlier = removed.iter().filter(|gone| gone.id < later.id);
            let is_version = |own: &&SourceRow| own.lineage == later.lineage && own.id < later.id;
            let known = self.store.sources.iter().filter(is_version).map(|own| own.counts.read).max().unwrap_or(0);
            let has_lost_skipped = !later.state.keeps_skipped && later.counts.duplicates > known;
            // Its records would count as present in the later source's file, and could never be imported again.
            let relation = match earlier.clone().next() {
                _ if earlier.any(|gone| gone.lineage == later.lineage) => "continues this one",
                Some(_) if has_lost_skipped => "skipped records that this one may hold, and did not keep them",
                _ => continue,
            };
            return Err(Error::Request(format!("source {} ({}) {relation}. Remove that first", later.id, later.name)));
        }
        self.separate(&removed).map(|()| removed)
    }

    fn take_out(&self, rewrite: &Rewrite<'_>, removed: &[SourceRow]) -> Result<()> {
        rewrite.remove_sources(removed)?;
        let shapes = &self.indexes.model.shaping.shapes;
        if shapes.iter().any(|shape| shape.reaches_back()) {
            rewrite.set_due(Due::Shaping, true)?;
        }
        let has_skipped = |source: &SourceRow| source.state.keeps_skipped && source.counts.duplicates > 0;
        rewrite.set_due(Due::Restoring, self.store.sources.iter().any(has_skipped))
    }

    /// Imports the plan's sources and removes those called `name`, in one transaction.
    pub(super) fn replace(
        &mut self,
        name: &str,
        plan: &ImportPlan,
        report: &mut ImportReport,
        progress: &Progress,
    ) -> Result<()> {
        self.settle(progress)?;
        let outdated = self.removable(name)?;
        let first_new = self.store.next_source_id()?;
        self.store.hold_commits()?;
        let outcome = self.transfer_all(plan, &outdated, report, progress);
        if outcome.is_err() || !report.is_success() {
            self.store.roll_back();
            self.reopen()?;
            outcome?;
            let cause = if report.cancelled { "the import was interrupted".into() } else { report.errors.join("\n") };
            return Err(Error::Request(format!("`{name}` was not replaced, and the archive is as it was: {cause}")));
        }
        self.store.rewrite(|rewrite| {
            for new in self.store.sources.iter().filter(|source| source.id >= first_new) {
                let place = predecessor(&outdated, &new.name, plan).map(|old| rewrite.place_of(old)).transpose()?;
                let Some(place) = place.flatten() else { continue };
                let mut new = new.clone();
                new.state.place = Some(place);
                rewrite.move_events(new.id, place)?;
                rewrite.save_source(&new)?;
            }
            self.take_out(rewrite, &outdated)
        })?;
        report.counts.replaced += outdated.iter().map(|old| old.counts.added - old.counts.replaced).sum::<u64>();
        self.reopen()
    }

    /// Adds those records that were skipped as duplicates and whose twins are gone. Returns what it has to tell.
    pub(super) fn restore_skipped(&mut self, progress: &Progress) -> Result<Vec<String>> {
        let has_skipped = |source: &&SourceRow| source.state.keeps_skipped && source.counts.duplicates > 0;
        let (sources, mut told) = (Vec::from_iter(self.store.sources.iter().filter(has_skipped).cloned()), Vec::new());
        self.separate(&sources)?;
        self.update_indexes(progress)?;
        for mut source in sources {
            let mut preparer =
                self.preparer(&SourceRow { reading: for_stored(&source.reading), ..source.clone() }, 0, true)?;
            preparer.overlap = Overlap::without(&self.archive, &self.store, source.id)?;
            let before = source.counts.added;
            for id in self.store.row_batches(source.id, RowKind::Skipped)? {
                let mut prepared = preparer.prepare(records_of(&self.store.read_rows(id)?).into())?;
                prepared.addition.restores = Some(id);
                source.counts.duplicates -= prepared.counts.read;
                source.counts += RecordCounts { read: 0, ..prepared.counts };
                self.append(&mut source, &prepared)?;
                self.store.release_commits()?;
                self.deliver(&prepared.addition.batch)?;
            }
            if let restored @ 1.. = source.counts.added - before {
                let records = counted(restored, "record");
                told.push(format!("{}: {records} that it had skipped as duplicates came back", source.name));
            }
        }
        self.store.mark_done(Due::Restoring).map(|()| told)
    }
}

/// The outdated source whose place a new one takes: that of the same table, or the only one.
pub(super) fn predecessor<'a>(outdated: &'a [SourceRow], new: &str, plan: &ImportPlan) -> Option<&'a SourceRow> {
    let stem = |name| table_stem(table_name(name));
    let is_one_for_one = plan.sources.len() == 1 && outdated.iter().all(|old| old.lineage == outdated[0].lineage);
    outdated.iter().find(|old| is_one_for_one || stem(old.known_as()).eq_ignore_ascii_case(stem(new)))
}

/// The source with this id, or every import of the file with this name or last part of its name.
/// With `takes_all`, also the tables of a database, or the files of a folder, with this name.
pub(super) fn sources_named(store: &Store, name: &str, takes_all: bool) -> Result<Vec<SourceRow>> {
    let path = |source: &SourceRow| format!("/{}", source.name.replace('\\', "/"));
    let wanted = format!("/{}", name.replace('\\', "/").trim_matches('/'));
    let tests: [&dyn Fn(&SourceRow) -> bool; 4] = [
        &|source| name.parse() == Ok(source.id),
        &|source| source.name == name,
        &|source| path(source).ends_with(&wanted),
        &|source| table_name(&source.name) == name,
    ];
    let passing = |test: &dyn Fn(&SourceRow) -> bool| {
        Some(Vec::from_iter(store.sources.iter().filter(|source| test(source)).cloned()))
            .filter(|found| !found.is_empty())
    };
    let listed = |sources: &[SourceRow]| {
        first_few(&sources.iter().map(|source| format!("{} ({})", source.id, source.name)).collect::<Vec<_>>(), 12)
    };
    let inside = passing(&|source| takes_all && wanted.len() > 1 && path(source).contains(&format!("{wanted}/")));
    match (tests.into_iter().find_map(passing), inside) {
        (Some(found), _) if found.iter().all(|source| source.lineage == found[0].lineage) => Ok(found),
        (_, Some(inside)) => Ok(inside),
        (Some(found), None) => Err(Error::Request(format!(
            "several different files were imported as `{name}`. Give the number of one: {}",
            listed(&found)
        ))),
        (None, None) => {
            Err(Error::Request(format!("there is no source `{name}`. The archive has: {}", listed(&store.sources))))
        }
    }
}
