//! Writes simulated events as XML, JSON lines or CSV.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use quick_xml::escape::escape;

use super::Simulated;
use crate::error::{Error, Result};
use crate::files::{extension, replace_file};

type Events<'a> = &'a mut dyn Iterator<Item = Simulated>;

/// `columns` are all attributes that the events can have. Returns the number of events.
pub(super) fn write_events(path: &Path, events: impl Iterator<Item = Simulated>, columns: &[&str]) -> Result<u64> {
    let is_packed = extension(path) == "gz";
    let write: fn(&mut dyn Write, Events<'_>, &[&str]) -> io::Result<()> =
        match extension(&if is_packed { path.with_extension("") } else { path.into() }).as_str() {
            "xml" => write_xml,
            "jsonl" | "ndjson" | "json" => write_json_lines,
            "csv" => write_csv,
            _ => {
                return Err(Error::input(
                    &path.display().to_string(),
                    None,
                    "events cannot be written in this format. End the name in .xml, .jsonl or .csv",
                ));
            }
        };
    let mut count = 0;
    let mut events = events.inspect(|_| count += 1);
    replace_file(path, |out| {
        if !is_packed {
            return write(out, &mut events, columns);
        }
        let mut packed = BufWriter::new(GzEncoder::new(out, flate2::Compression::fast()));
        write(&mut packed, &mut events, columns)?;
        packed.into_inner()?.try_finish()
    })?;
    Ok(count)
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
    writeln!(out, "</events>")
}

fn write_json_lines(out: &mut dyn Write, events: Events<'_>, _: &[&str]) -> io::Result<()> {
    for Simulated { event_type, time, attributes } in events {
        write!(out, r#"{{"type":"{event_type}","time":"{time}""#)?;
        for (name, value) in &attributes {
            write!(out, r#","{name}":{}"#, serde_json::to_string(value)?)?;
        }
        writeln!(out, "}}")?;
    }
    Ok(())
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
