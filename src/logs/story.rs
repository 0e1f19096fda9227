//! The user's stars and notes in time order, to be handed over.

use super::LogLine;
use super::line::push_harmless;
use crate::error::Result;
use crate::event::{Position, Time, Value, Zone, readable_span};
use crate::export::markdown_text;
use crate::index::Snapshot;
use crate::report::{Scale, Subject, Table};
use crate::search::Search;
use crate::sorting::Arrange;
use crate::wording::{capitalised, counted, grouped};

/// So many of a case's lines are quoted.
const MOST_LINES_OF_A_CASE: usize = 12;
/// And so many of one stack trace.
const MOST_LINES_OF_AN_EVENT: usize = 12;

pub(crate) struct StoryEntry {
    /// `None` if it has left the archive.
    pub subject: Option<Subject>,
    /// An event's time, or a case's start.
    pub time: Option<Time>,
    /// An event's source and line, or what a case is called.
    pub place: String,
    /// What an event says, or how long a case is.
    pub summary: String,
    /// The event, or the first events of the case.
    pub lines: Vec<LogLine>,
    pub note: String,
}

impl StoryEntry {
    /// `title` stands in for a subject that is gone.
    pub fn new(snapshot: &Snapshot, subject: Option<Subject>, title: &str, note: &str) -> Result<Self> {
        let store = &snapshot.store;
        let (lines, place, summary) = match subject {
            Some(Subject::Event(id)) => {
                let position = store.position(id)?;
                let (lines, source) = (LogLine::read(store, &[position])?, store.source_number(position));
                let place =
                    format!("{}, line {}", store.source_names().get(source), grouped(store.place_of(position)?.1));
                let summary = lines[0].summary().to_owned();
                (lines, place, summary)
            }
            Some(Subject::Instance(id)) => {
                let members = id.check(snapshot)?.members(snapshot);
                let mut times = members.iter().filter_map(|&event: &Position| store.time(event).get());
                let span = times.next().zip(times.next_back()).map(|(first, last)| last.seconds_since(first));
                let length = span.map_or(String::new(), |span| format!(" in {}", readable_span(span)));
                let lines = LogLine::read(store, &members[..members.len().min(MOST_LINES_OF_A_CASE)])?;
                let place = format!("{} {title}", capitalised(&snapshot.spec(id.correlation).noun().one));
                (lines, place, counted(members.len() as u64, "event") + &length)
            }
            None => (Vec::new(), title.to_owned(), "No longer in the archive".into()),
        };
        let time = lines.first().and_then(|line| line.time);
        Ok(Self { subject, time, place, summary, lines, note: note.trim().to_owned() })
    }
}

pub(crate) struct Story {
    /// The archive's name.
    pub name: String,
    /// Those without a time come last.
    pub entries: Vec<StoryEntry>,
    /// Whose clocks were corrected, in sentences.
    corrections: Vec<String>,
}

impl Story {
    pub const HOW_TO_BEGIN: &str = "Nothing has a star or a note yet";

    pub fn new(snapshot: &Snapshot, name: String, mut entries: Vec<StoryEntry>) -> Self {
        entries.arrange_by_key(|entry| (entry.time.is_none(), entry.time, entry.lines.first().map(|line| line.id)));
        Self { name, entries, corrections: super::clocks::corrections(snapshot) }
    }

    /// The seconds from the story's first time to the entry's.
    pub fn seconds_in(&self, entry: &StoryEntry) -> Option<f64> {
        Some(entry.time?.seconds_since(self.entries.first()?.time?))
    }

    pub fn table(&self, search: &Search) -> Table {
        let row = |entry: &StoryEntry| {
            let texts = [&entry.place, &entry.summary, &entry.note].map(|text| Value::Text(text.clone().into()));
            let times = [entry.time.into(), self.seconds_in(entry).map_or(Value::Null, Value::Span)];
            (times.into_iter().chain(texts).collect(), entry.subject)
        };
        let names = ["time", "after", "where", "what", "note"];
        let columns = names.map(|name| (name, if name == "after" { Scale::Span } else { Scale::Plain }));
        let mut table = Table::of_rows(&columns, self.entries.iter().map(row).collect(), search);
        self.corrections.iter().for_each(|own| table.add_caveat(own.clone()));
        table
    }

    /// A heading for each entry, then its note, then its lines as they were written.
    pub fn markdown(&self, zone: &Zone) -> String {
        let plain = |text: &str| markdown_text(&text.into());
        let mut blocks = vec![format!("# The story of {}", plain(&self.name))];
        blocks.push(if self.entries.is_empty() {
            format!("{}.", Self::HOW_TO_BEGIN)
        } else {
            format!("Times are in {}.", plain(&zone.to_string()))
        });
        blocks.extend(self.corrections.iter().map(|own| format!("{}.", plain(own))));
        for entry in &self.entries {
            let time = entry.time.map_or("No time".into(), |time| time.readable(zone));
            let after = self.seconds_in(entry).filter(|seconds| *seconds > 0.0);
            let after = after.map_or(String::new(), |seconds| format!(" (+{})", readable_span(seconds)));
            blocks.push(format!("## {time}{after} · {}", plain(&entry.place)));
            blocks.extend(
                entry.note.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| unmarked(&plain(line))),
            );
            if !matches!(entry.subject, Some(Subject::Event(_))) {
                blocks.push(format!("{}.", entry.summary));
            }
            blocks.extend((!entry.lines.is_empty()).then(|| fenced(&entry.lines)));
        }
        blocks.join("\n\n") + "\n"
    }
}

/// Keeps a line from beginning a heading, a list or a rule, and from reordering what follows.
fn unmarked(line: &str) -> String {
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let marks: &[char] = if digits > 0 { &['.', ')'] } else { &['#', '-', '+', '='] };
    let mut text = line[..digits].to_owned();
    text.extend(line[digits..].starts_with(marks).then_some('\\'));
    push_harmless(&mut text, &line[digits..]);
    text
}

/// The fence is longer than any in the lines, so that none of them can end it.
fn fenced(lines: &[LogLine]) -> String {
    let quoted = |line: &LogLine| {
        let more = line.text.lines().skip(MOST_LINES_OF_AN_EVENT).count() as u64;
        let first = line.text.lines().take(MOST_LINES_OF_AN_EVENT).map(str::to_owned);
        Vec::from_iter(first.chain((more > 0).then(|| format!("… {}", counted(more, "more line")))))
    };
    let text = Vec::from_iter(lines.iter().flat_map(quoted)).join("\n");
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}text\n{text}\n{fence}")
}
