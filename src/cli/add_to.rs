//! `--add-to`, by which a command's question becomes a part of a report.

use anyhow::Result;

use super::output::tell;
use crate::{Archive, Question, Search};

#[derive(clap::Args)]
pub(super) struct AddTo {
    /// Add this question as a part of a report, creating it if need be
    #[arg(long, value_name = "NAME")]
    pub add_to: Option<String>,
}

impl AddTo {
    /// Does nothing without the flag. Call it once the question has been answered, so that a faulty one stays out.
    pub fn add(&self, archive: &Archive, search: &Search, correlation: Option<&str>, question: Question) -> Result<()> {
        let Some(name) = &self.add_to else { return Ok(()) };
        let part = archive.part(search, correlation, question);
        let note = format!("added `{}` to the report `{name}`.  `eventcloud report` writes it out", part.title);
        archive.add_to_report(name, part)?;
        tell("note", &note);
        Ok(())
    }
}
