//! The lines on show, and the columns that stand before their text.

use std::ops::Range;

use crate::gui::jobs::Shared;
use crate::gui::widgets::one_line;
use crate::gui::workspace::ViewContext;
use crate::{LogLine, LogLines, Result, Results, Time};

const LONGEST_LABEL: usize = 16;
/// The year and its dash.
const YEAR: usize = "2025-".len();
const DATE: usize = "2025-03-11 ".len();

pub(super) struct Listing {
    pub lines: LogLines,
    results: Shared<Results>,
    pub sources: Vec<String>,
    /// What stands for each source in its column. They are empty if there is only one.
    pub labels: Vec<String>,
}

pub(super) struct ShownLine {
    pub line: LogLine,
    /// Where the words that the query asks for stand in its text.
    pub matches: Vec<Range<usize>>,
}

impl Listing {
    pub fn new(lines: LogLines, results: Shared<Results>) -> Self {
        let sources = lines.sources();
        Self { labels: labels(&sources), sources, lines, results }
    }

    pub fn read(&self, rows: Range<usize>) -> Result<Vec<ShownLine>> {
        let shown = |line: LogLine| {
            let is_matched = self.results.reading() != "*" && self.results.is_matched(line.id);
            let matches = if is_matched { self.results.matched_words("message", &line.text) } else { Vec::new() };
            ShownLine { matches, line }
        };
        Ok(self.lines.read(rows)?.into_iter().map(shown).collect())
    }
}

/// A source's folder or the beginning of its name, if that tells it from all others.
fn labels(sources: &[String]) -> Vec<String> {
    let head = |name: &String| name.split(['/', '\\', '.']).next().unwrap_or_default().to_owned();
    let heads = foldhash::HashSet::from_iter(sources.iter().map(head));
    let label = |name: &String| {
        let label = one_line(&if heads.len() == sources.len() { head(name) } else { name.clone() }, usize::MAX);
        // Names tend to differ at either end: in their host, or in their number.
        match label.chars().count().saturating_sub(LONGEST_LABEL) {
            _ if sources.len() == 1 => String::new(),
            0 => label,
            excess => {
                let (start, end) =
                    (label.chars().take(LONGEST_LABEL / 2), label.chars().skip(LONGEST_LABEL / 2 + excess + 1));
                start.chain(['…']).chain(end).collect()
            }
        }
    };
    sources.iter().map(label).collect()
}

/// The widths of the columns, in characters.
pub(super) struct Columns {
    /// So much of a time's beginning is the same in the whole archive, and is left off.
    shared: usize,
    pub time: usize,
    pub source: usize,
    pub severity: usize,
}

impl Columns {
    pub fn new(context: &ViewContext<'_>, listing: &Listing, shows_headers: bool) -> Self {
        let [first, last] = [context.info.start, context.info.end]
            .map(|time| time.map_or(String::new(), |time| context.time_text(time)));
        let shared = [DATE, YEAR].into_iter().find(|&length| first.get(..length) == last.get(..length)).unwrap_or(0);
        Self {
            shared,
            time: if shows_headers { 0 } else { first.len().max(last.len()).saturating_sub(shared) },
            source: listing.labels.iter().map(|label| label.chars().count()).max().unwrap_or(0),
            severity: if shows_headers { 0 } else { "ERROR".len() },
        }
    }

    pub fn time_text(&self, context: &ViewContext<'_>, time: Option<Time>) -> String {
        time.map_or("untimed".into(), |time| {
            context.time_text(time).chars().skip(self.shared).take(self.time).collect()
        })
    }
}
