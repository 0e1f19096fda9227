//! Verifies an archive from end to end, and mends what can be derived again.

use std::path::Path;

use serde::Serialize;

use super::opening::{self, Saved};
use super::{Archive, folder};
use crate::error::{Error, Result};
use crate::files::clear_folder;
use crate::import::Pipeline;
use crate::index::{DERIVED_FOLDER, Snapshot};
use crate::progress::Progress;
use crate::store::Store;

/// What a check has found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// Whether the archive is sound now.
    pub ok: bool,
    /// How many events were verified.
    pub events: u64,
    /// Damage to what is stored. No repair brings that back.
    pub damage: Vec<String>,
    /// Faults of the indexes, which a repair mends.
    pub problems: Vec<String>,
    /// What was mended.
    pub repaired: Vec<String>,
}

impl Archive {
    /// Reads all that is stored, computes the indexes afresh in a temporary folder, and compares.
    ///
    /// Indexes that are only missing or behind are brought up to date, as on any opening. With `repairs`, faulty ones are
    /// rebuilt, and tables of text whose checksums fail are taken as they now are. No event is ever changed or dropped.
    pub fn check(path: impl AsRef<Path>, repairs: bool, progress: &Progress) -> Result<CheckReport> {
        let (path, mut report) = (path.as_ref(), CheckReport::default());
        folder::require_archive(path)?;
        report.damage = Store::damage(path, progress)?;
        let _lock = match folder::wait_for_lock(path) {
            // Nobody can write there, and so nobody is.
            Err(Error::Io { .. }) if !repairs => None,
            lock => Some(lock?),
        };
        if repairs && !report.damage.is_empty() {
            let accepted = Store::accept_tables(path).unwrap_or_default().into_iter();
            report.repaired.extend(
                accepted.map(|table| format!("{table} had been altered, and was taken as it now is. Look it over")),
            );
            report.damage = Store::damage(path, progress)?;
        }
        if !report.damage.is_empty() {
            return Ok(report);
        }

        let fresh = Self::new(path, opening::rebuilt_copy(path, progress)?);
        let kept = [fresh.notes().map(drop), fresh.saved().map(drop), fresh.history().map(drop)];
        for error in kept.into_iter().filter_map(Result::err) {
            report.damage.push(if let Error::Damaged(damage) = error { damage } else { return Err(error) });
        }
        let fresh = fresh.snapshot;
        report.events = fresh.store.event_count() as u64;
        report.problems = index_problems(path, &fresh, &mut report.repaired, progress)?;
        if repairs && !report.problems.is_empty() {
            // What is left over is harmless without the files that list it, or else is found again.
            clear_folder(&path.join(DERIVED_FOLDER));
            report.repaired.append(&mut report.problems);
            report.problems = index_problems(path, &fresh, &mut report.repaired, progress)?;
        }
        report.ok = report.problems.is_empty() && report.damage.is_empty();
        Ok(report)
    }
}

fn index_problems(
    path: &Path,
    fresh: &Snapshot,
    repaired: &mut Vec<String>,
    progress: &Progress,
) -> Result<Vec<String>> {
    let own = match opening::saved(path, true) {
        Ok(Saved::Damaged) => {
            return Ok(vec![format!("files in `{DERIVED_FOLDER}` are missing, cut short or altered")]);
        }
        Ok(Saved::Usable(snapshot)) if opening::is_current(&snapshot) => *snapshot,
        _ => match Pipeline::open(path).and_then(|pipeline| pipeline.into_snapshot(progress)) {
            Ok(snapshot) => {
                repaired.push("the indexes were brought up to date".into());
                snapshot
            }
            // In a read-only place each opening builds its own, as was just done.
            Err(Error::Io { .. } | Error::Storage(_)) if folder::is_read_only(path) => return Ok(Vec::new()),
            Err(error) => return Err(error),
        },
    };
    progress.begin("Comparing the indexes", 0);
    Ok(own.differences(fresh))
}
