//! `eventcloud story`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::add_to::AddTo;
use super::arguments::usage_error;
use super::output::{Output, tell};
use super::table::Destination;
use crate::archive::LogQuestion;
use crate::files::{extension, replace_file};
use crate::wording::counted;
use crate::{Period, Question, Search, Zone};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// Only what happened from this time on
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Only what happened before this time; a bare date includes that day
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// The zone in which times are read and shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    timezone: Zone,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
}

/// Markdown has each entry with its lines. The other formats have a table.
pub(super) fn story(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Arguments { archive, from, to, timezone: zone, destination, add_to } = arguments;
    let period =
        |text: &Option<String>| text.as_deref().map(|text| Period::parse(text, zone).map_err(usage_error)).transpose();
    let (from, to) = (period(from)?.map(Period::start), period(to)?.map(Period::upper_bound));
    let (archive, search) = (super::open(archive)?, Search { from, to, zone: zone.clone(), ..Search::default() });
    let story = archive.story(from, to)?;
    if story.entries.is_empty() {
        tell("note", "the story is empty. `eventcloud notes ARCHIVE ID --star` puts an event into it");
    }
    match destination.output.as_deref() {
        Some(path) if extension(path) == "md" => {
            replace_file(path, |file| file.write_all(story.markdown(zone).as_bytes()))?;
            let count = story.entries.len();
            match out.is_json {
                true => out.json(&json!({"file": path.display().to_string(), "written": count}))?,
                false => {
                    out.line(&format!("Wrote {} of the story to {}", counted(count as u64, "step"), path.display()))?
                }
            }
        }
        None if !out.is_json => {
            story.markdown(zone).lines().try_for_each(|line| out.line(&line.replace('\t', "    ")))?
        }
        _ => destination.deliver(&story.table(&search), zone, out)?,
    }
    add_to.add(&archive, &search, None, Question::Logs(LogQuestion::Story))
}
