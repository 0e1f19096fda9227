//! Queries that stay running while an archive grows, and tell what each commit changes.

use super::happenings::Happening;
use super::history::History;
use super::listing::{headings, time_value, values};
use super::plan::{Events, Operator};
use super::planner::plan;
use super::rows::{BEGINNING, Change, Rows};
use super::run::{Consistency, Run};
use super::syntax;
use crate::error::{Error, Result};
use crate::event::{Position, Time, Value, Zone};
use crate::index::Snapshot;
use crate::progress::Progress;

/// What has happened to one row of a table.
pub(crate) enum RowChange {
    Insert(Vec<Value<'static>>),
    Delete(Vec<Value<'static>>),
    /// With its new `end`, which is the second column.
    Retract(Vec<Value<'static>>, Value<'static>),
}

/// What one commit has changed in one table.
pub(crate) struct Update {
    pub name: String,
    pub columns: Vec<String>,
    /// Whether the changes are the table's whole content, which replaces what was said of it before.
    pub is_whole: bool,
    pub changes: Vec<RowChange>,
    /// Nothing will change before this time.
    pub watermark: Option<Time>,
}

/// A query's name and its text.
type Named = (String, String);

/// Queries that began together, and so share what they have in common.
struct Group {
    queries: Vec<Named>,
    run: Run,
    seen: Option<usize>,
}

pub(crate) struct Standing {
    /// Those that name a type or a column that the archive lacks so far.
    waiting: Vec<Named>,
    groups: Vec<Group>,
    consistency: Consistency,
    zone: Zone,
    /// Of the queries that have failed while running.
    failures: Vec<String>,
}

impl Standing {
    /// In an archive with no events yet, only the form of a query can be checked.
    pub fn new(snapshot: &Snapshot, queries: Vec<Named>, consistency: Consistency, zone: &Zone) -> Result<Self> {
        for (_, text) in &queries {
            if snapshot.store.len() > 0 {
                plan(snapshot, &[text])?;
            } else if snapshot.model().query(text.trim()).is_none() {
                syntax::parse(text)?;
            }
        }
        Ok(Self { waiting: queries, groups: Vec::new(), consistency, zone: zone.clone(), failures: Vec::new() })
    }

    fn begin(&mut self, snapshot: &Snapshot, queries: Vec<Named>) -> Result<()> {
        if !queries.is_empty() {
            let (names, texts): (Vec<&String>, Vec<&String>) = queries.iter().map(|(name, text)| (name, text)).unzip();
            let run = Run::new(plan(snapshot, &texts)?, &names, self.consistency, &self.zone);
            self.groups.push(Group { queries, run, seen: None });
        }
        Ok(())
    }

    /// Takes the events that are new in `snapshot`. After the last, all that was held back comes out.
    pub fn update(&mut self, snapshot: &Snapshot, is_last: bool, warnings: &mut Vec<String>) -> Result<Vec<Update>> {
        let ready = self.waiting.extract_if(.., |(_, text)| plan(snapshot, &[text]).is_ok()).collect();
        self.begin(snapshot, ready)?;
        let mut updates = Vec::new();
        for mut group in std::mem::take(&mut self.groups) {
            let (late_before, told) =
                (group.run.late, group.seen.map(|_| group.run.engine.caveats()).unwrap_or_default());
            match group.update(snapshot, is_last) {
                Ok(own) => {
                    updates.extend(own);
                    warnings.extend(self.consistency.late_warning(group.run.late - late_before));
                    warnings.extend(group.run.engine.caveats().into_iter().filter(|caveat| !told.contains(caveat)));
                    self.groups.push(group);
                }
                Err(error) => warnings.push(self.give_up(snapshot, group.queries, &error)?),
            }
        }
        Ok(updates)
    }

    /// Queries about the engine go on, since they are how a failure is heard of. Returns the warning.
    fn give_up(&mut self, snapshot: &Snapshot, mut queries: Vec<Named>, error: &Error) -> Result<String> {
        let reads_events =
            |operator: &Operator| matches!(operator, Operator::Source(events, _) if *events != Events::Happenings);
        let is_about_engine = |(_, text): &mut Named| {
            plan(snapshot, &[text]).is_ok_and(|plan| !plan.nodes.iter().any(|node| reads_events(&node.operator)))
        };
        let survivors = queries.extract_if(.., is_about_engine).collect();
        self.begin(snapshot, survivors)?;
        for (name, _) in &queries {
            let failed = Happening::Failed { query: name.clone(), message: error.to_string() };
            self.groups.iter_mut().for_each(|group| group.run.tell(failed.clone()));
        }
        let names: Vec<String> = queries.into_iter().map(|(name, _)| format!("`{name}`")).collect();
        let warning = format!("{} stopped: {error}", names.join(", "));
        self.failures.push(warning.clone());
        Ok(warning)
    }

    /// Fails if a query has failed, or has never begun.
    pub fn finish(&self, snapshot: &Snapshot) -> Result<()> {
        self.waiting
            .iter()
            .filter(|_| snapshot.store.len() > 0)
            .try_for_each(|(_, text)| plan(snapshot, &[text]).map(drop))?;
        self.failures.first().map_or(Ok(()), |failure| Err(Error::Request(failure.clone())))
    }

    /// For each query that has not begun, its name and why.
    pub fn obstacles(&self, snapshot: &Snapshot) -> Vec<String> {
        let obstacle = |(name, text): &Named| match plan(snapshot, &[text]).err()? {
            Error::Syntax(error) => Some(format!("`{name}` waits for more events, since so far {}", error.problem)),
            other => Some(format!("`{name}` cannot begin: {other}")),
        };
        self.waiting.iter().filter(|_| snapshot.store.len() > 0).filter_map(obstacle).collect()
    }
}

impl Group {
    fn update(&mut self, snapshot: &Snapshot, is_last: bool) -> Result<Vec<Update>> {
        let (results, seen) = (self.run.engine.plan.results.clone(), self.seen.replace(snapshot.store.len()));
        let mut histories: Vec<History> = results.iter().map(|result| History::new(result.columns.len())).collect();
        let mut changes: Vec<Vec<RowChange>> = results.iter().map(|_| Vec::new()).collect();
        let observe = &mut |node: usize, pieces: &[Rows]| {
            for number in (0..results.len()).filter(|&number| results[number].node == node) {
                match seen {
                    None => histories[number].apply(pieces)?,
                    Some(_) => changes[number].extend(row_changes(pieces)),
                }
            }
            Ok(())
        };
        match seen {
            None => self.run.load(snapshot, None, false, &Progress::default(), observe)?,
            Some(seen) => _ = self.run.arrive(snapshot, seen as Position..snapshot.store.len() as Position, observe)?,
        }
        if is_last {
            self.run.close(snapshot, observe)?;
        }
        let parts = self.queries.iter().zip(&results).zip(histories.into_iter().zip(changes));
        Ok(parts
            .map(|(((name, _), result), (history, changes))| Update {
                name: name.clone(),
                columns: ["start".into(), "end".into()].into_iter().chain(headings(&result.columns)).collect(),
                is_whole: seen.is_none(),
                changes: if seen.is_none() { row_changes(&[history.into_rows()]).collect() } else { changes },
                watermark: Some(self.run.engine.frontiers[result.node].watermark)
                    .filter(|time| *time != BEGINNING)
                    .and_then(|time| time_value(time).as_time()),
            })
            .collect())
    }
}

fn row_changes(pieces: &[Rows]) -> impl Iterator<Item = RowChange> {
    pieces.iter().flat_map(Rows::iter).map(|(change, cells)| {
        let before = || values(Change { end: change.was, ..change }, cells);
        match (change.is_insert(), change.is_deletion()) {
            (true, _) => RowChange::Insert(values(change, cells)),
            (_, true) => RowChange::Delete(before()),
            _ => RowChange::Retract(before(), time_value(change.end)),
        }
    })
}
