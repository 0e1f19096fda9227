//! Writes what each commit changes in standing queries, alerts and metrics to a stream, a file or a database.

mod database;
mod instances;
mod lines;

use std::io::Write;
use std::path::Path;

use self::database::Database;
use self::instances::InstanceTable;
use self::lines::Lines;
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::event::Zone;
use crate::files::extension;
use crate::stream::{Consistency, Standing, Update};

/// What a [`Sink`] is told of. Each query and each metric is a table, and so are the alerts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SinkOptions {
    /// Each is the name of a query in the model, `NAME=TEXT`, or a text, whose table is called `query`.
    pub queries: Vec<String>,
    /// Whether the raised alerts are written.
    pub alerts: bool,
    /// Each is a metric's name, or `CORRELATION.METRIC`.
    pub metrics: Vec<String>,
    /// How the queries deal with late events.
    pub consistency: Consistency,
    /// For the queries' calendar functions.
    pub zone: Zone,
}

trait Outlet: Send {
    /// Takes the updates of one commit.
    fn write(&mut self, updates: Vec<Update>) -> Result<()>;
}

/// Keeps something outside the archive true as the archive grows.
pub struct Sink {
    outlet: Box<dyn Outlet>,
    standing: Standing,
    tables: Vec<InstanceTable>,
    has_told_obstacles: bool,
}

impl Sink {
    /// Writes to a `.jsonl` or `.sqlite` file. What an earlier sink left there is corrected, not repeated.
    pub fn to_file(path: impl AsRef<Path>, archive: &Archive, options: &SinkOptions) -> Result<Self> {
        let path = path.as_ref();
        Self::new(archive, options, || match extension(path).as_str() {
            "jsonl" | "ndjson" => Ok(Box::new(Lines::continuing(path)?)),
            "sqlite" | "sqlite3" | "db" => Ok(Box::new(Database::open(path)?)),
            _ => Err(Error::input(
                &path.display().to_string(),
                None,
                "a sink cannot be written in this format. End the name in .jsonl or .sqlite",
            )),
        })
    }

    /// Writes JSON lines, beginning with all that is true now. `name` is what errors call the stream.
    pub fn to_stream(
        name: &str,
        stream: impl Write + Send + 'static,
        archive: &Archive,
        options: &SinkOptions,
    ) -> Result<Self> {
        Self::new(archive, options, || Ok(Box::new(Lines::new(name.as_ref(), Box::new(stream)))))
    }

    fn new(archive: &Archive, options: &SinkOptions, open: impl FnOnce() -> Result<Box<dyn Outlet>>) -> Result<Self> {
        let (snapshot, mut queries) = (&archive.snapshot, Vec::new());
        for (text, number) in options.queries.iter().zip(1..) {
            let given =
                text.split_once('=').filter(|(name, _)| name.trim().chars().all(|c| c.is_alphanumeric() || c == '_'));
            queries.push(match (snapshot.model().query(text.trim()), given) {
                (Some(named), _) => (named.name.clone(), text.clone()),
                (_, Some((name, text))) => (name.trim().to_owned(), text.to_owned()),
                _ => (if number == 1 { "query".into() } else { format!("query{number}") }, text.clone()),
            });
        }
        let metrics = options.metrics.iter().map(|name| InstanceTable::of_metric(snapshot, name));
        let tables =
            metrics.chain(options.alerts.then(|| Ok(InstanceTable::of_alerts()))).collect::<Result<Vec<_>>>()?;
        let mut names = foldhash::HashSet::default();
        let mut all = queries.iter().map(|(name, _)| name).chain(tables.iter().map(|table| &table.name));
        if let Some(twice) = all.find(|name| !names.insert(name.to_lowercase())) {
            return Err(Error::Request(format!(
                "two tables would be called `{twice}`. Name a query otherwise, as NAME=TEXT"
            )));
        }
        let standing = Standing::new(snapshot, queries, options.consistency, &options.zone)?;
        Ok(Self { outlet: open()?, standing, tables, has_told_obstacles: false })
    }

    /// Writes what has changed since the last call; the first writes all. Returns warnings.
    ///
    /// `archive` must be the same one as before, with only events added.
    pub fn update(&mut self, archive: &Archive) -> Result<Vec<String>> {
        self.write(archive, false)
    }

    /// Also writes what `wait` has held back. It fails if a query has failed, or could never begin.
    pub fn finish(mut self, archive: &Archive) -> Result<Vec<String>> {
        let warnings = self.write(archive, true)?;
        self.standing.finish(&archive.snapshot).map(|()| warnings)
    }

    fn write(&mut self, Archive { snapshot, .. }: &Archive, is_last: bool) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let mut updates = self.standing.update(snapshot, is_last, &mut warnings)?;
        updates.extend(self.tables.iter_mut().map(|table| table.update(snapshot)));
        self.outlet.write(updates)?;
        if !is_last && snapshot.store.len() > 0 && !std::mem::replace(&mut self.has_told_obstacles, true) {
            warnings.extend(self.standing.obstacles(snapshot));
        }
        Ok(warnings)
    }
}
