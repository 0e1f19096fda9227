//! Reads all that is stored, and says what of it is damaged.

use std::path::Path;

use super::blocks::read_whole;
use super::seal::Seal;
use super::{Store, database, rows, withdrawn};
use crate::error::{Error, Result};
use crate::progress::Progress;

/// SQLite may find a fault on every page.
const MOST_FAULTS: usize = 5;

/// Keeps damage as a finding, and passes other failures on.
fn damage_in<T>(outcome: Result<T>) -> Result<Option<String>> {
    match outcome {
        Err(Error::Damaged(damage)) => Ok(Some(damage)),
        other => other.map(|_| None),
    }
}

impl Store {
    /// What is wrong with the database in `folder`.
    pub fn damage(folder: &Path, progress: &Progress) -> Result<Vec<String>> {
        let mut found = Vec::new();
        let stopped_by = damage_in(list_damage(folder, &mut found, progress))?;
        found.extend(stopped_by);
        if found.is_empty() {
            found.extend(damage_in(Self::open(folder, None, usize::MAX))?);
        }
        Ok(found)
    }

    /// Takes the tables whose checksums do not match as they now are. Returns what those are.
    pub fn accept_tables(folder: &Path) -> Result<Vec<&'static str>> {
        let mut connection = database::open(folder)?;
        let (transaction, mut accepted) = (connection.transaction()?, Vec::new());
        for seal in Seal::ALL {
            if !seal.holds(&transaction)? {
                seal.renew(&transaction)?;
                accepted.push(seal.about);
            }
        }
        Ok(transaction.commit().map(|()| accepted)?)
    }
}

fn list_damage(folder: &Path, found: &mut Vec<String>, progress: &Progress) -> Result<()> {
    let connection = database::open(folder)?;
    progress.begin("Checking the database", 0);
    let mut statement = connection.prepare(&format!("PRAGMA integrity_check({MOST_FAULTS})"))?;
    for fault in statement.query_map([], |row| row.get::<_, String>(0))? {
        found.extend(
            Some(fault?)
                .filter(|fault| fault != "ok")
                .map(|fault| format!("SQLite reports: {}", fault.replace('\n', " "))),
        );
    }
    let has_orphans = connection.prepare("PRAGMA foreign_key_check")?.exists([])?;
    found.extend(has_orphans.then(|| "some rows belong to a source or a batch that is missing".into()));
    for seal in Seal::ALL {
        found.extend(damage_in(seal.verify(&*connection.unchecked_transaction()?))?);
    }

    let sql = "SELECT batches.id, first_event, coalesce(name, '') FROM batches LEFT JOIN sources ON sources.id = source ORDER BY 2";
    let batches: Vec<(i64, i64, String)> =
        connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    progress.begin("Reading every event", batches.len() as u64);
    let mut next_id = 1;
    for (id, first_id, source) in batches {
        progress.check()?;
        let events =
            read_whole(&connection, "WHERE id = ?", id).map(|whole| (whole.batch.len() + whole.row.holes.len()) as i64);
        found.extend((first_id < next_id).then(|| format!("two events have the id {first_id}")));
        next_id = first_id + events.as_ref().unwrap_or(&0);
        found.extend(
            damage_in(events)?.map(|damage| format!("in the batch from event {first_id} on, of {source}, {damage}")),
        );
        progress.advance(1);
    }
    list_damaged_rows(&connection, found, progress)?;
    let withdrawn = damage_in(withdrawn::read(&connection, i64::MAX))?;
    found.extend(withdrawn.map(|damage| format!("in the list of replaced events, {damage}")));
    let is_ahead = database::setting::<i64>(&connection, "next_event")? >= next_id;
    found.extend((!is_ahead).then(|| "the id for the next event is one that is taken".into()));
    Ok(())
}

fn list_damaged_rows(connection: &rusqlite::Connection, found: &mut Vec<String>, progress: &Progress) -> Result<()> {
    let sql = "SELECT rows.id, coalesce(name, '') FROM rows LEFT JOIN sources ON sources.id = source";
    let kept: Vec<(i64, String)> =
        connection.prepare(sql)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (id, source) in kept {
        progress.check()?;
        let read = rows::first_ids(connection, id).and_then(|_| rows::decode_rows(&rows::read(connection, id)?));
        found.extend(damage_in(read)?.map(|damage| format!("in the kept rows of {source}, {damage}")));
    }
    Ok(())
}
