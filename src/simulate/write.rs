//! Writes simulated events as XML, JSON lines or CSV.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroU32;
use std::path::Path;
use std::time::{Duration, Instant};

use flate2::write::GzEncoder;
use quick_xml::escape::escape;

use super::Simulated;
use crate::error::{Error, Result};
use crate::files::{extension, replace_file};

type Events<'a> = &'a mut dyn Iterator<Item = Simulated>;

/// `columns` are all attributes that the events can have. With a rate the file grows in place, so that it can be followed.
pub(super) fn write_file(path: &Path, events: Events<'_>, columns: &[&str], rate: Option<NonZeroU32>) -> Result<()> {
    let is_packed = extension(path) == "gz";
    let refusal = |problem| Err(Error::input(&path.display().to_string(), None, problem));
    let write: fn(&mut dyn Write, Events<'_>, &[&str]) -> io::Result<()> =
        match extension(&if is_packed { path.with_extension("") } else { path.into() }).as_str() {
            "xml" => write_xml,
            "jsonl" | "ndjson" | "json" => write_json_lines,
            "csv" => write_csv,
            _ => return refusal("events cannot be written in this format. End the name in .xml, .jsonl or .csv"),
        };
    match rate {
        Some(_) if is_packed => refusal("a packed file cannot be read while it grows. Leave out .gz, or the rate"),
        Some(rate) => File::create(path)
            .and_then(|file| write(&mut Paced::new(file, rate), events, columns))
            .map_err(Error::io("write", path)),
        None if is_packed => replace_file(path, |out| {
            let mut packed = BufWriter::new(GzEncoder::new(out, flate2::Compression::fast()));
            write(&mut packed, events, columns)?;
            packed.into_inner()?.try_finish()
        }),
        None => replace_file(path, |out| write(out, events, columns)),
    }
}

pub(super) fn write_stream(out: &mut dyn Write, events: Events<'_>, rate: Option<NonZeroU32>) -> io::Result<()> {
    match rate {
        Some(rate) => write_json_lines(&mut Paced::new(out, rate), events, &[]),
        None => write_json_lines(out, events, &[]),
    }
}

/// Lets so many lines a second through. Each format has an event a line.
struct Paced<W: Write> {
    out: BufWriter<W>,
    began: Instant,
    lines: u64,
    rate: NonZeroU32,
}

impl<W: Write> Paced<W> {
    fn new(out: W, rate: NonZeroU32) -> Self {
        Self { out: BufWriter::with_capacity(1 << 16, out), began: Instant::now(), lines: 0, rate }
    }
}

impl<W: Write> Write for Paced<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(end) = memchr::memchr(b'\n', bytes) else { return self.out.write(bytes) };
        self.out.write_all(&bytes[..=end])?;
        self.lines += 1;
        let due = Duration::from_secs_f64(self.lines as f64 / f64::from(self.rate.get()));
        // A sleep much shorter than this would take longer than asked.
        if let Some(early) = due.checked_sub(self.began.elapsed()).filter(|early| early.as_millis() >= 2) {
            self.out.flush()?;
            std::thread::sleep(early);
        }
        Ok(end + 1)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn write_xml(out: &mut dyn Write, events: Events<'_>, _: &[&str]) -> io::Result<()> {
    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- Synthetic events, written by `eventcloud simulate`. All names are invented. -->\n<events>"
    )?;
    for Simulated { event_type, time, attributes } in events {
        write!(out, "<{event_type}><DateTime>{time}</DateTime>")?;
        for (name, value) in &attributes {
            value
                .elements()
                .iter()
                .try_for_each(|element| write!(out, "<{name}>{}</{name}>", escape(element.to_text())))?;
        }
        writeln!(out, "</{event_type}>")?;
    }
    writeln!(out, "</events>").and_then(|()| out.flush())
}

fn write_json_lines(out: &mut dyn Write, events: Events<'_>, _: &[&str]) -> io::Result<()> {
    for Simulated { event_type, time, attributes } in events {
        write!(out, r#"{{"type":"{event_type}","time":"{time}""#)?;
        for (name, value) in &attributes {
            write!(out, r#","{name}":{}"#, serde_json::to_string(value)?)?;
        }
        writeln!(out, "}}")?;
    }
    out.flush()
}

fn write_csv(out: &mut dyn Write, events: Events<'_>, columns: &[&str]) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(["type", "time"].iter().chain(columns))?;
    for Simulated { event_type, time, attributes } in events {
        let cell = |column: &&str| {
            attributes.iter().find(|(name, _)| name == column).map_or(String::new(), |(_, value)| value.to_string())
        };
        writer.write_record([event_type.to_owned(), time.to_string()].into_iter().chain(columns.iter().map(cell)))?;
    }
    writer.flush()
}
