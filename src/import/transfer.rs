//! Moves sources into the store. Reading, interpreting and storing overlap, each on its own thread.

use std::sync::mpsc::sync_channel;
use std::thread;

use foldhash::{HashMap, HashSet};

use super::account::Account;
use super::chunks::chunks_on_all_cores;
use super::duplicates::{Fingerprint, known_beginning, known_later};
use super::interpret::TimeTally;
use super::overlap::Overlap;
use super::prepare::{Draft, Prepared, Preparer};
use super::removal::predecessor;
use super::reshape::stored_identities;
use super::shape::{Identities, used_columns};
use super::survey::Surveyed;
use super::{BATCH_RECORDS, ImportPlan, ImportReport, Pipeline, chunks};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::store::{Addition, Due, RecordCounts, SourceRow, SourceState};

/// Small files are committed together, up to about this size, since a commit costs more than importing one.
const GROUP_BYTES: usize = 1 << 20;
const SMALL_RECORDS: u64 = 1 << 10;
/// A file below this size is done before threads for it would have started.
const SMALL_BYTES: u64 = 64 << 10;

/// What the sources of one import share.
struct Run<'a> {
    plan: &'a ImportPlan,
    /// The sources that it replaces.
    outdated: &'a [SourceRow],
    overlap: Overlap,
    /// By the pattern of their shape.
    identities: HashMap<String, Identities>,
    /// How the stored sources begin, and their names. A file that has neither need not be held against each of them.
    first_digests: HashSet<u64>,
    names: HashSet<String>,
    uncommitted_bytes: usize,
    progress: &'a Progress,
}

impl Pipeline {
    /// If `outdated` sources are being replaced, nothing is committed.
    pub(super) fn transfer_all(
        &mut self,
        plan: &ImportPlan,
        outdated: &[SourceRow],
        report: &mut ImportReport,
        progress: &Progress,
    ) -> Result<()> {
        let is_replacing = !outdated.is_empty();
        if !is_replacing {
            self.settle(progress)?;
        }
        self.is_outdated = is_replacing;
        if !is_replacing || self.has_own_services() {
            self.update_indexes(progress)?;
        }
        let overlap = if is_replacing {
            Overlap::default()
        } else {
            Overlap::new(&self.archive, &self.store, plan.skips_duplicates)?
        };
        let first_digests = self.store.sources.iter().flat_map(|own| &own.marks).map(|mark| mark.first).collect();
        let (names, identities) = (self.store.sources.iter().map(|own| own.name.clone()).collect(), HashMap::default());
        let mut run = Run { plan, outdated, overlap, identities, first_digests, names, uncommitted_bytes: 0, progress };
        let last_like: HashMap<u64, usize> = plan.sources.iter().map(|own| own.reading.signature).zip(0..).collect();
        for (number, source) in plan.sources.iter().enumerate() {
            let is_followed = number + 1 < plan.sources.len() && plan.skips_duplicates;
            run.overlap.begin_source(is_followed || last_like[&source.reading.signature] > number);
            // The progress bar runs once for each source.
            let stage = match plan.sources.len() {
                1 => "Importing".into(),
                count => format!("Importing {} of {count}:", number + 1),
            };
            match self.transfer(&mut run, source, &stage, report) {
                Ok(()) => {}
                Err(Error::Cancelled) => {
                    report.cancelled = true;
                    break;
                }
                Err(error @ Error::Input { .. }) => report.errors.push(error.to_string()),
                Err(error) => return Err(error),
            }
        }
        let lookups = self.shaper.iter().flat_map(|shaper| shaper.lookups());
        lookups.filter_map(|lookup| lookup.warning.clone()).for_each(|warning| report.warn(warning));
        if is_replacing { Ok(()) } else { self.store.release_commits() }
    }

    fn transfer(&mut self, run: &mut Run<'_>, source: &Surveyed, stage: &str, report: &mut ImportReport) -> Result<()> {
        let (name, progress, mut account) = (source.detected.source.name(), run.progress, Account::default());
        let (mut row, mut preparer) = self.begin(run, source, &mut account)?;
        let shape = preparer.shaper.shape_of(&row).cloned();
        if let Some(shape) = shape.as_ref().filter(|shape| !shape.identity.is_empty()) {
            let mut known = Identities::default();
            if !run.identities.contains_key(&shape.pattern) {
                let stays = |own: &&SourceRow| run.outdated.iter().all(|gone| gone.id != own.id);
                let sources = Vec::from_iter(self.store.sources.iter().filter(stays).cloned());
                let (_, stored) = stored_identities(&self.store, (shape, &self.indexes.model), &sources)?;
                stored.iter().for_each(|identities| _ = known.add(identities));
            }
            preparer.identities = Some(run.identities.remove(&shape.pattern).unwrap_or(known));
        }
        preparer.overlap = std::mem::take(&mut run.overlap);
        let reader = source.open(progress, stage)?;
        let outcome = match source.detected.source.size() {
            ..SMALL_BYTES => {
                let prepared = chunks(reader, BATCH_RECORDS).map(|records| preparer.prepare(records?.into()));
                self.store_all(run, prepared, &mut row, &mut account)
            }
            _ => {
                let drafts = chunks_on_all_cores(reader, BATCH_RECORDS, preparer.drafter());
                self.run_stages(run, drafts, &mut preparer, &mut row, &mut account)
            }
        };
        run.first_digests.extend(row.marks.iter().map(|mark| mark.first));
        run.names.insert(row.name.clone());
        run.overlap = preparer.overlap;
        run.identities.extend(shape.as_ref().map(|shape| shape.pattern.clone()).zip(preparer.identities));

        let is_unusable = account.counts.added + account.counts.duplicates == 0;
        let first_rejected = account.first_rejected.first().cloned();
        account.report(source, shape.as_ref(), report);
        outcome?;
        if self.store.source(row.id).is_some() {
            row.is_complete = true;
            self.store.append(&mut row, &Addition::default())?;
        }
        let unusable = first_rejected.filter(|_| is_unusable).map(|first| {
            Error::input(name, Some(first.line), format!("no record was usable; the first because {}", first.reason))
        });
        unusable.map_or(Ok(()), Err)
    }

    /// Finds out what the archive has of the source already.
    fn begin(&mut self, run: &Run<'_>, source: &Surveyed, account: &mut Account) -> Result<(SourceRow, Preparer)> {
        let may_be_known =
            run.first_digests.contains(&source.first_digest) || run.names.contains(source.detected.source.name());
        let stored = if run.outdated.is_empty() && may_be_known { self.store.sources.as_slice() } else { &[] };
        let earlier = known_beginning(source, stored, run.progress)?.known;
        let is_settled = earlier.is_some_and(|(row, _)| row.is_complete);
        let later = if is_settled { None } else { known_later(source, stored, run.progress)? };
        let version = earlier.map(|(row, _)| row).or(later.as_ref().map(|(row, _)| *row));
        if let Some(version) = version.filter(|own| own.reading.to_string() != source.reading.to_string()) {
            account.warnings.push(format!(
                "the records that were already present keep their first reading ({}). `eventcloud reread` changes it",
                version.reading
            ).into());
        }
        let mut row = self.row_for(source, version, |earlier| !earlier.is_complete)?;
        let shaping = &self.indexes.model.shaping;
        if let Some(old) = predecessor(run.outdated, &row.name, run.plan).filter(|_| !row.has_rows()) {
            let shape = shaping.shape_for(old.known_as());
            row.state.known_as = shape.map(|_| old.known_as().to_owned());
            row.state.shaped = shape.map(|shape| used_columns(&row, Some(shape)));
        }
        let (known, known_later) = (earlier.map_or(0, |(_, records)| records), later.map_or(0..0, |(_, range)| range));
        let preparer = self.preparer(&row, known, run.plan.skips_duplicates)?;
        Ok((row, Preparer { known_later, ..preparer }))
    }

    /// The row of the `earlier` source, if that is this one and `may_continue`. Otherwise a new row.
    pub(super) fn row_for(
        &self,
        source: &Surveyed,
        earlier: Option<&SourceRow>,
        may_continue: impl Fn(&SourceRow) -> bool,
    ) -> Result<SourceRow> {
        let (name, reading) = (source.detected.source.name(), &source.reading);
        if let Some(same) = earlier.filter(|row| may_continue(row) && row.name == name && row.reading == *reading) {
            return Ok(same.clone());
        }
        let id = self.store.next_source_id()?.max(self.promised_id + 1);
        let (lineage, state) =
            (earlier.map_or(id, |row| row.lineage), SourceState { keeps_skipped: true, ..Default::default() });
        let mut row =
            SourceRow { id, name: name.to_owned(), lineage, reading: reading.clone(), state, ..SourceRow::default() };
        row.state.shaped = self.indexes.model.shaping.shape_for(name).map(|shape| used_columns(&row, Some(shape)));
        Ok(row)
    }

    /// It compares with no stored events until it is given an overlap.
    pub(super) fn preparer(&mut self, row: &SourceRow, known: u64, skips_overlap: bool) -> Result<Preparer> {
        let shaper = self.shaper()?;
        if self.is_following && shaper.shape_of(row).is_some_and(|shape| shape.reaches_back()) {
            let problem = "the model makes it a look-up or gives it an identity, so its rows change earlier events, and it cannot be followed. Import it instead";
            return Err(Error::input(&row.name, None, problem));
        }
        Ok(Preparer {
            source: row.clone(),
            model: self.indexes.model.clone(),
            shaper,
            attributes: self.store.catalog.own_attributes().collect(),
            tally: TimeTally::default(),
            fingerprint: Fingerprint::default(),
            known,
            known_later: 0..0,
            overlap: Overlap::default(),
            skips_overlap,
            identities: None,
        })
    }

    /// `passed` is how many records of the source came before these.
    pub(super) fn store_prepared(
        &mut self,
        row: &mut SourceRow,
        prepared: &Prepared,
        passed: u64,
        commits: bool,
    ) -> Result<()> {
        // A resumed source has counted its duplicates already, as what they were then.
        let recounted = prepared.counts.duplicates.min(row.counts.read.saturating_sub(passed));
        row.counts += RecordCounts {
            read: prepared.counts.read - recounted,
            duplicates: prepared.counts.duplicates - recounted,
            // Those are earlier rows, whose sources count them when they are taken out.
            replaced: 0,
            ..prepared.counts
        };
        if prepared.counts.read > prepared.counts.duplicates || prepared.addition.skipped.is_some() {
            row.marks.clone_from(&prepared.marks);
            self.append(row, prepared)?;
            if commits {
                self.store.release_commits()?;
            }
            self.deliver(&prepared.addition.batch)?;
        }
        Ok(())
    }

    pub(super) fn append(&mut self, row: &mut SourceRow, prepared: &Prepared) -> Result<()> {
        prepared.shaping.note_in(row);
        if prepared.counts.lookup_rows > 0 {
            self.shaper = None;
        }
        // A look-up that comes before all events changes none.
        let changes_events = prepared.counts.lookup_rows > 0 && self.store.len() > 0;
        self.is_outdated |= changes_events;
        self.store.append(row, &prepared.addition)?;
        let due = [(changes_events, Due::Shaping), (prepared.counts.replaced > 0, Due::Replacing)];
        due.into_iter().filter(|(is_due, _)| *is_due).try_for_each(|(_, work)| self.store.mark_due(work))
    }

    fn run_stages(
        &mut self,
        run: &mut Run<'_>,
        mut read: impl Iterator<Item = Result<Draft>> + Send,
        preparer: &mut Preparer,
        row: &mut SourceRow,
        account: &mut Account,
    ) -> Result<()> {
        thread::scope(|scope| {
            // The channels are short, which bounds memory. A stage ends when the one after it hangs up.
            let (to_preparer, from_reader) = sync_channel(rayon::current_num_threads());
            let (to_store, from_preparer) = sync_channel(2 * rayon::current_num_threads());
            scope.spawn(move || read.all(|records| to_preparer.send(records).is_ok()));
            scope.spawn(move || {
                from_reader
                    .into_iter()
                    .all(|records| to_store.send(records.and_then(|records| preparer.prepare(records))).is_ok())
            });
            self.store_all(run, from_preparer.into_iter(), row, account)
        })
    }

    fn store_all(
        &mut self,
        run: &mut Run<'_>,
        all: impl Iterator<Item = Result<Prepared>>,
        row: &mut SourceRow,
        account: &mut Account,
    ) -> Result<()> {
        for prepared in all {
            run.progress.check()?;
            let prepared = prepared?;
            run.uncommitted_bytes += prepared.addition.bytes();
            // A user's own service is promised that what it gets is durable.
            let is_ripe = prepared.counts.read >= SMALL_RECORDS
                || run.uncommitted_bytes >= GROUP_BYTES
                || self.has_own_services();
            let commits = is_ripe && run.outdated.is_empty();
            self.store_prepared(row, &prepared, account.counts.read, commits)?;
            if commits {
                self.checkpoint(run.progress)?;
            }
            run.uncommitted_bytes *= usize::from(!is_ripe);
            account.add(prepared);
        }
        Ok(())
    }
}
