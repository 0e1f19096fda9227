//! The follower's side of the archive: decides how a source is taken in, stores, commits, and keeps the account.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use foldhash::HashSet;

use super::FollowOptions;
use super::listener::Outcome;
use super::post::Post;
use super::receipts::{IdempotencyKey, Receipts};
use super::schedule::Schedule;
use crate::advice::Advice;
use crate::archive::Writer;
use crate::error::{Error, Result};
use crate::format::{Records, Source};
use crate::import::{Admission, ImportOptions, ImportPlan, ImportReport, LiveSource, Surveyed};
use crate::progress::Progress;
use crate::store::Store;
use crate::warning::Warning;

/// While a backlog is read, commits are no more frequent than this.
const BACKLOG_PACE: Duration = Duration::from_millis(400);
/// Each warning is given once, until so many different ones have been.
const MOST_REMEMBERED: usize = 10_000;

/// What to do about a source.
pub(super) enum Verdict {
    Tail(Box<LiveSource>, Box<Surveyed>),
    /// Look again, even if it does not change.
    Later,
    /// It is a copy, and waits while the source with this first record is being read.
    After(u64),
    /// Nothing, until it changes.
    Nothing,
}

pub(super) struct Intake {
    archive: PathBuf,
    writer: Writer,
    options: ImportOptions,
    schedule: Schedule,
    /// One for each way in which posts have been read.
    sent: Vec<LiveSource>,
    receipts: Receipts,
    /// What has happened since the last commit.
    report: ImportReport,
    told: HashSet<String>,
    /// Whether a whole file was imported since then, which commits by itself.
    has_imported: bool,
    committed_at: Instant,
}

impl Intake {
    pub fn open(archive: &Path, options: &FollowOptions, progress: &Progress) -> Result<Self> {
        let import = ImportOptions { from: None, to: None, ..options.import.clone() };
        let model_only = ImportPlan::new(archive, &[], &import, progress)?;
        let mut writer = Writer::open(archive)?;
        let mut report = writer.import(&model_only, progress)?;
        // Whether the model fits is better said when there are events.
        report.retain_warnings(|warning| matches!(warning, Warning::CorrelationGone(_)));
        let receipts = writer.change(|pipeline| {
            pipeline.is_following = true;
            Receipts::load(pipeline.shelves())
        })?;
        Ok(Self {
            archive: archive.to_owned(),
            writer,
            options: ImportOptions { model: None, keys: Vec::new(), extractions: Vec::new(), resumes: true, ..import },
            schedule: Schedule::new(&options.commit_rules),
            sent: Vec::new(),
            receipts,
            report,
            told: HashSet::default(),
            has_imported: false,
            committed_at: Instant::now(),
        })
    }

    pub fn archive(&self) -> &Path {
        &self.archive
    }

    pub fn pace(&self) -> Duration {
        self.schedule.pace()
    }

    pub fn with_shelves<T>(&mut self, work: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.writer.change(|pipeline| work(pipeline.shelves()))
    }

    pub fn complain(&mut self, error: Error) {
        self.report.errors.push(error.to_string());
    }

    fn plan(&self, source: &Source, progress: &Progress) -> Result<ImportPlan> {
        ImportPlan::new(&self.archive, std::slice::from_ref(source), &self.options, progress)
    }

    pub fn warn(&mut self, warning: String) {
        self.report.warn(warning);
    }

    pub fn has_source_named(&self, file: &Path) -> bool {
        self.writer.sources().iter().any(|source| Path::new(&source.name) == file)
    }

    fn has_first_record(&self, digest: u64) -> bool {
        self.writer.sources().iter().flat_map(|source| &source.marks).any(|mark| mark.first == digest)
    }

    pub fn has_beginning_of(&self, file: &Path) -> bool {
        let plan = self.plan(&Source::file(file.display().to_string(), file), &Progress::default());
        plan.is_ok_and(|plan| plan.sources.iter().any(|source| self.has_first_record(source.first_digest)))
    }

    /// Judges by the whole lines. A document that has none will do if its first record is whole.
    fn plan_growing(&self, source: &Source, progress: &Progress) -> Result<ImportPlan> {
        let is_document = |plan: &ImportPlan| {
            let first = &plan.sources[0];
            first.is_first_accepted && ["json", "xml", "xes", "mxml", "ocel"].contains(&first.reading.format.as_str())
        };
        let mut plan = self
            .plan(&source.whole_lines()?, progress)
            .or_else(|error| self.plan(source, progress).ok().filter(is_document).ok_or(error))?;
        plan.sources[0].detected.source = source.clone();
        Ok(plan)
    }

    /// `being_read` are the first records of the present tails. A source that `is_settled` has not changed for a while.
    pub fn examine(
        &mut self,
        source: &Source,
        being_read: &[u64],
        is_settled: bool,
        progress: &Progress,
    ) -> Result<Verdict> {
        let planned = match source.is_sealed() {
            true if !is_settled => return Ok(Verdict::Later),
            true => self.plan(source, progress),
            false => self.plan_growing(source, progress),
        };
        let mut plan = match planned {
            Ok(plan) if !plan.sources.is_empty() => plan,
            Ok(_) => return Ok(Verdict::Nothing),
            Err(error @ (Error::Cancelled | Error::Storage(_) | Error::Damaged(_))) => return Err(error),
            // Most likely only its first bytes are written yet.
            Err(_) if !is_settled => return Ok(Verdict::Later),
            Err(error) => {
                self.report.warn(format!("{error}. It is looked at again when it changes"));
                return Ok(Verdict::Nothing);
            }
        };
        let first = &plan.sources[0];
        let can_grow = first.detected.can_grow() && !source.is_sealed();
        let is_twin = being_read.contains(&first.first_digest);
        let (digest, is_stored) = (first.first_digest, self.has_first_record(first.first_digest));
        if (is_twin && !is_stored) || (!can_grow && !is_settled) {
            return Ok(Verdict::Later);
        }
        let mut admitted = ImportReport::default();
        let admission = match self.writer.change(|pipeline| Ok(pipeline.admit(&plan, &mut admitted, progress)))? {
            // It has been rotated away meanwhile.
            Err(Error::Io { path, .. }) if path == Path::new(source.name()) => return Ok(Verdict::Later),
            admission => admission?,
        };
        match admission {
            Admission::PartOf(_) if !is_settled => Ok(Verdict::Later),
            Admission::PartOf(other) => {
                self.report.warn(format!(
                    "{}: it begins like {other} but is shorter, so it is taken for a copy and left out. {}",
                    source.name(),
                    Advice::IMPORT_AS_ITS_OWN
                ));
                Ok(Verdict::Nothing)
            }
            // Beside its original, a copy would bring the records that are not yet stored a second time.
            Admission::Live(live) if is_twin && live.is_continuation() => Ok(Verdict::After(digest)),
            Admission::Live(live) if can_grow => {
                self.report.absorb(admitted);
                Ok(Verdict::Tail(live, plan.sources.remove(0).into()))
            }
            Admission::Live(_) => self.import_planned(&plan, progress).map(|()| Verdict::Nothing),
        }
    }

    /// Takes a source that is whole, as an import does.
    pub fn import(&mut self, source: &Source, progress: &Progress) -> Result<()> {
        match self.plan(source, progress) {
            Ok(plan) => self.import_planned(&plan, progress),
            Err(error @ Error::Input { .. }) => {
                self.complain(error);
                Ok(())
            }
            Err(error) => Err(error),
        }
    }

    fn import_planned(&mut self, plan: &ImportPlan, progress: &Progress) -> Result<()> {
        self.report.absorb(self.writer.import(plan, progress)?);
        self.has_imported = true;
        Ok(())
    }

    pub fn store(&mut self, source: &mut LiveSource, records: Records) -> Result<ImportReport> {
        self.store_with_key(source, records, None)
    }

    fn store_with_key(
        &mut self,
        source: &mut LiveSource,
        records: Records,
        key: Option<IdempotencyKey>,
    ) -> Result<ImportReport> {
        if records.len() == 0 && records.warnings.is_empty() {
            return Ok(ImportReport::default());
        }
        let Self { writer, schedule, receipts, .. } = self;
        let stored = writer.change(|pipeline| {
            pipeline.ingest(
                source,
                records,
                |store, row, counts| key.map_or(Ok(()), |key| receipts.issue(store, key, row, counts)),
                |name, events| schedule.count(name, events),
            )
        })?;
        self.report.absorb(stored.clone());
        Ok(stored)
    }

    pub fn store_sent(&mut self, Post { mut surveyed, records, key }: Post) -> Result<Outcome> {
        if let Some(outcome) = key.as_ref().and_then(|key| self.receipts.outcome(key)) {
            return Ok(outcome);
        }
        let warnings = self.writer.change(|pipeline| pipeline.settle_date_orders(&mut surveyed, &records))?;
        let mut source = match self.sent.iter().position(|known| known.takes(&surveyed)) {
            Some(known) => self.sent.swap_remove(known),
            None => {
                let Self { writer, options, report, .. } = self;
                writer.change(|pipeline| pipeline.admit_sent(&surveyed, options.skip_duplicates, report))?
            }
        };
        let stored = self.store_with_key(&mut source, records, key);
        self.sent.push(source);
        let mut stored = stored?;
        for warning in warnings {
            self.report.warn(warning.clone());
            stored.warn(warning);
        }
        Ok(Outcome::Stored(stored))
    }

    /// Commits if that is due, and returns the account if there is anything in it. Events are told of once committed.
    pub fn commit(&mut self, is_last: bool, is_behind: bool) -> Result<Option<ImportReport>> {
        let is_due = self.schedule.is_due() && (!is_behind || self.committed_at.elapsed() >= BACKLOG_PACE);
        if is_last || is_due || std::mem::take(&mut self.has_imported) {
            let remarks = self.writer.change(|pipeline| {
                pipeline.is_following = !is_last;
                let progress = Progress::default();
                // Until the end, a type or an attribute that the model misses may be yet to come.
                if is_last { pipeline.update(&progress) } else { pipeline.commit(&progress) }
            })?;
            self.report.warn_of(remarks.warnings.into_iter().filter(|_| is_last));
            self.report.alerts.extend(remarks.alerts);
            self.schedule.clear();
            self.committed_at = Instant::now();
        }
        let mut report = std::mem::take(&mut self.report);
        if self.schedule.is_waiting() {
            self.report.counts = std::mem::take(&mut report.counts);
        }
        if self.told.len() > MOST_REMEMBERED {
            self.told.clear();
        }
        report.retain_warnings(|warning| self.told.insert(warning.to_string()));
        report.errors.retain(|error| self.told.insert(error.clone()));
        let remarks = report.warnings.len() + report.errors.len() + report.sources.len() + report.first_rejected.len();
        Ok((report.counts.read > 0 || remarks + report.alerts.len() > 0).then_some(report))
    }
}
