//! `eventcloud check`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::output::{Output, with_progress};
use crate::Archive;
use crate::wording::counted;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// Rebuild faulty indexes, and accept altered notes, model and lists as they are. Events are never changed
    #[arg(long)]
    repair: bool,
}

pub(super) fn check(Arguments { archive, repair }: &Arguments, out: &mut Output) -> Result<()> {
    let report = with_progress(|progress| Archive::check(archive, *repair, progress))?;
    let path = archive.display();
    if out.is_json {
        out.json(&report)?;
    } else {
        for (label, findings) in
            [("damaged", &report.damage), ("faulty", &report.problems), ("repaired", &report.repaired)]
        {
            findings.iter().try_for_each(|finding| out.line(&format!("{label}: {finding}")))?;
        }
    }
    match (report.ok, report.damage.is_empty()) {
        (true, _) if out.is_json => Ok(()),
        (true, _) => {
            out.line(&format!("{path} is sound: its {} and its indexes agree", counted(report.events, "event")))
        }
        (false, true) => {
            bail!("the indexes of {path} are faulty, and its events are sound. `eventcloud check --repair` mends it")
        }
        (false, false) => bail!(
            "{path} is damaged. Restore it from a copy. Without one: --repair accepts an altered table, `eventcloud remove` drops a source that is named above, and events that are missing need a new archive"
        ),
    }
}
