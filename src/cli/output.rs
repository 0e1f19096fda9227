//! Standard output and standard error. Nothing that passes here can drive the terminal.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::wording::shortened;
use crate::{Event, Progress, Time, Zone};

/// Longer cells and values are shortened in readable output; `--json` has them whole.
const WIDEST_CELL: usize = 160;

pub(super) struct Output {
    stream: BufWriter<Box<dyn Write + Send>>,
    pub is_json: bool,
    is_untouched: bool,
}

impl Output {
    pub fn new(is_json: bool) -> Self {
        let stream: Box<dyn Write + Send> = match is_json || io::stdout().is_terminal() {
            true => Box::new(json_stream()),
            false => Box::new(io::stdout()),
        };
        Self { stream: BufWriter::new(stream), is_json, is_untouched: true }
    }

    pub fn stream(&mut self) -> &mut (dyn Write + Send) {
        self.is_untouched = false;
        &mut self.stream
    }

    /// Whether nothing can have been written so far.
    pub fn is_untouched(&self) -> bool {
        self.is_untouched
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        serde_json::to_writer_pretty(self.stream(), value).map_err(io::Error::from)?;
        Ok(writeln!(self.stream)?)
    }

    pub fn line(&mut self, text: &str) -> Result<()> {
        Ok(writeln!(self.stream(), "{}", printable(text).trim_end())?)
    }

    /// A blank line, then the title.
    pub fn section(&mut self, title: &str) -> Result<()> {
        self.line("")?;
        self.line(title)
    }

    /// Indented rows in aligned columns. A column of figures is aligned right.
    pub fn grid(&mut self, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<()> {
        let clean = |row: Vec<String>| {
            row.iter().map(|cell| printable(&shortened(cell, WIDEST_CELL)).into_owned()).collect::<Vec<_>>()
        };
        let body: Vec<Vec<String>> = rows.into_iter().map(clean).collect();
        let headings =
            (!headings.is_empty()).then(|| clean(headings.iter().map(|&heading| heading.to_owned()).collect()));
        let all = || headings.iter().chain(&body);
        let layout: Vec<(usize, bool)> = (0..all().map(Vec::len).max().unwrap_or(0))
            .map(|column| {
                let width = all().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0);
                (width, body.iter().filter_map(|row| row.get(column)).all(|cell| is_figure(cell)))
            })
            .collect();
        for row in all() {
            let padded = row.iter().zip(&layout).map(|(cell, &(width, is_right))| {
                let padding = " ".repeat(width - cell.width());
                if is_right { format!("  {padding}{cell}") } else { format!("  {cell}{padding}") }
            });
            self.line(&padded.collect::<String>())?;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        Ok(self.stream.flush()?)
    }
}

fn is_figure(cell: &str) -> bool {
    cell.is_empty()
        || cell == "–"
        || (cell.len() < 18 && cell.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()))
}

/// Control characters, and those that reorder text.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Standard output, with unsafe characters written as JSON's escapes, which JSON itself uses only below a space.
pub(super) fn json_stream() -> impl Write + Send {
    struct Escaping(Vec<u8>);
    impl Write for Escaping {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.extend(bytes);
            // A character may be split between two writes.
            let whole = self.0.len() - self.0.utf8_chunks().last().map_or(0, |last| last.invalid().len());
            let mut escaped = String::with_capacity(whole);
            for c in String::from_utf8_lossy(&self.0[..whole]).chars() {
                match is_unsafe(c) && !matches!(c, '\n' | '\r' | '\t') {
                    true => escaped += &format!("\\u{:04x}", u32::from(c)),
                    false => escaped.push(c),
                }
            }
            self.0.drain(..whole);
            io::stdout().write_all(escaped.as_bytes()).map(|()| bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            io::stdout().flush()
        }
    }
    Escaping(Vec::new())
}

/// Writes unsafe characters as escapes.
fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars().map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() }).collect()
}

/// Writes a labelled message to standard error.
pub(super) fn tell(label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(printable).collect();
    // With standard error gone there is nobody left to tell.
    let _ = writeln!(io::stderr(), "{label}: {}", lines.join("\n"));
}

pub(super) fn time_text(time: Option<Time>, zone: &Zone) -> String {
    time.map_or("untimed".into(), |time| time.readable(zone))
}

/// An event as the cells of a grid row.
pub(super) fn event_row(event: &Event, zone: &Zone) -> Vec<String> {
    let attributes = event
        .attributes
        .iter()
        .map(|(name, value)| format!("{name}={}", shortened(&value.readable(zone), WIDEST_CELL / 2)));
    vec![
        event.id.to_string(),
        time_text(event.time, zone),
        event.event_type.clone(),
        attributes.collect::<Vec<_>>().join("  "),
    ]
}

/// Runs a job. If it takes a while and standard error is a terminal, a bar shows how far it is.
pub(super) fn with_progress<T>(job: impl FnOnce(&Progress) -> T) -> T {
    let progress = Progress::default();
    if !io::stderr().is_terminal() {
        return job(&progress);
    }
    std::thread::scope(|scope| {
        let (running, finished) = channel::<()>();
        let watched = progress.clone();
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(1000).with_style(style);
            while finished.recv_timeout(Duration::from_millis(150)) == Err(RecvTimeoutError::Timeout) {
                bar.set_message(printable(&watched.stage()).into_owned());
                bar.set_position((watched.fraction().unwrap_or(1.0) * 1000.0) as u64);
            }
            bar.finish_and_clear();
        });
        let outcome = job(&progress);
        drop(running);
        outcome
    })
}
