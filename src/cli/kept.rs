//! `eventcloud notes`, and `--save`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::output::{Output, tell};
use super::{open, show};
use crate::{Archive, Saved, Search, TableRequest};

#[derive(Args)]
pub(super) struct Notes {
    /// The archive's folder
    archive: PathBuf,
    /// An event's id, or CORRELATION=KEY [default: list all notes]
    #[arg(value_name = "ID | CORRELATION=KEY")]
    subject: Option<String>,
    /// Replace its note with this text; an empty one removes it
    #[arg(long, value_name = "TEXT", requires = "subject", allow_hyphen_values = true)]
    text: Option<String>,
    /// Give it a star, or with --star=false take that away
    #[arg(long, requires = "subject", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    star: Option<bool>,
    /// Which instance, counted from the earliest, if several have the key
    #[arg(long, value_name = "N")]
    nth: Option<std::num::NonZeroUsize>,
}

/// Does nothing without a name.
pub(super) fn save(archive: &Archive, name: Option<&str>, search: &Search, table: Option<TableRequest>) -> Result<()> {
    let Some(name) = name else { return Ok(()) };
    let earlier = archive.saved()?.into_iter().find(|saved| saved.name == name);
    archive.save(&Saved { name: name.to_owned(), search: search.clone(), table, ..Saved::default() })?;
    let replaced = earlier.map_or(String::new(), |earlier| format!(", in place of `{}`", earlier.search));
    tell("note", &format!("saved as `{name}`{replaced}.  `eventcloud report` runs it again"));
    Ok(())
}

pub(super) fn notes(arguments: &Notes, out: &mut Output) -> Result<()> {
    let archive = open(&arguments.archive)?;
    let subject = arguments.subject.as_deref().map(|text| show::subject(&archive, text, arguments.nth)).transpose()?;
    let listed = || {
        archive.notes().map(|notes| {
            notes.into_iter().filter(|note| subject.is_none() || note.subject == subject).collect::<Vec<_>>()
        })
    };
    if let Some(subject) = subject.filter(|_| arguments.text.is_some() || arguments.star.is_some()) {
        let (text, starred) = listed()?.pop().map(|note| (note.text, note.starred)).unwrap_or_default();
        archive.set_note(subject, arguments.text.as_ref().unwrap_or(&text), arguments.star.unwrap_or(starred))?;
    }
    let notes = listed()?;
    if out.is_json {
        return out.json(&notes);
    }
    if notes.is_empty() {
        return out.line("There are no notes or stars");
    }
    notes.iter().try_for_each(|note| {
        let remarks = [(note.starred, " (starred)"), (note.subject.is_none(), " (no longer in the archive)")];
        let remarks: String = remarks.into_iter().filter_map(|(applies, remark)| applies.then_some(remark)).collect();
        out.line(&format!("{} {}{remarks}", note.correlation.as_deref().unwrap_or("Event"), note.title))?;
        note.text.lines().try_for_each(|line| out.line(&format!("  {line}")))
    })
}
