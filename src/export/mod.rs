//! Writes tables and events, a page at a time, in a file for each format.

mod delimited;
mod events;
mod lake;
mod ocel;
mod parquet;
mod reader;
mod shape;
pub(crate) mod sqlite;
mod table;
pub(crate) mod workbook;
mod xes;
mod xml;

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

pub(crate) use self::events::export_events;
pub use self::events::{EventFormat, ExportReport};
pub use self::lake::LakeReport;
pub(crate) use self::lake::export_lake;
pub use self::table::TableFormat;
pub(crate) use self::table::markdown_text;
use crate::error::{Error, Result};
use crate::event::Value;
use crate::files::DATABASE_FILE;
use crate::files::replace_file;
use crate::progress::Progress;

const PAGE_ROWS: usize = 1 << 14;

type Row = Vec<Value<'static>>;
type Out<'a> = &'a mut (dyn Write + Send);

/// Rows that can be read more than once: a typed format looks at all values before it writes any.
trait Rows {
    fn names(&self) -> Vec<String>;
    fn count(&self) -> usize;
    /// `rows` are at most `PAGE_ROWS`, and all exist.
    fn page(&self, rows: Range<usize>) -> Result<Vec<Row>>;

    fn each_page(
        &self,
        stage: &str,
        progress: &Progress,
        mut take: impl FnMut(&[Row]) -> io::Result<()>,
    ) -> io::Result<()>
    where
        Self: Sized,
    {
        progress.begin(stage, self.count() as u64);
        for first in (0..self.count()).step_by(PAGE_ROWS) {
            let rows = first..self.count().min(first + PAGE_ROWS);
            let page = progress.check().and_then(|()| self.page(rows)).map_err(io::Error::other)?;
            take(&page)?;
            progress.advance(page.len() as u64);
        }
        Ok(())
    }

    fn each_row(&self, progress: &Progress, mut take: impl FnMut(&[Value<'static>]) -> io::Result<()>) -> io::Result<()>
    where
        Self: Sized,
    {
        self.each_page("Writing", progress, |page| page.iter().try_for_each(|row| take(row)))
    }
}

/// Like `replace_file`, but it spares an archive's database, and tells a cancelled export from a failed one.
pub(crate) fn write_file<T>(
    path: &Path,
    progress: &Progress,
    write: impl FnOnce(Out<'_>) -> io::Result<T>,
) -> Result<T> {
    if path.canonicalize().is_ok_and(|target| target.ends_with(DATABASE_FILE)) {
        return Err(Error::input(
            &path.display().to_string(),
            None,
            "this is an archive's database. Choose another name",
        ));
    }
    replace_file(path, write).map_err(|error| if progress.is_cancelled() { Error::Cancelled } else { error })
}

/// The format whose extension ends `name`, in any case.
fn format_named<F: Copy>(path: &Path, name: &str, what: &str, formats: &[(F, &str)]) -> Result<F> {
    let name = name.to_lowercase();
    let fitting =
        formats.iter().filter(|(_, extension)| name.strip_suffix(extension).is_some_and(|stem| stem.ends_with('.')));
    fitting.max_by_key(|(_, extension)| extension.len()).map(|(format, _)| *format).ok_or_else(|| {
        let choices: Vec<String> = formats.iter().map(|(_, extension)| format!(".{extension}")).collect();
        let problem = format!("{what} cannot be written in this format. End the name in one of {}", choices.join(", "));
        Error::input(&path.display().to_string(), None, problem)
    })
}

/// Numbers a name that an earlier one has in any case, for formats that refuse that.
pub(crate) fn distinct_names(names: Vec<String>) -> Vec<String> {
    let mut taken = foldhash::HashSet::default();
    let distinct = |name: String| {
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        std::iter::once(name.clone()).chain(numbered).find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
    };
    names.into_iter().map(distinct).collect()
}
