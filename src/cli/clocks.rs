//! `eventcloud clocks`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::output::{Output, tell};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// Put the corrections into the model
    #[arg(long)]
    apply: bool,
}

pub(super) fn clocks(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let archive = super::open(&arguments.archive)?;
    let proposals = archive.clock_proposals();
    let is_applied = arguments.apply && !proposals.is_empty();
    if is_applied {
        let model = archive.model_with_clocks(&proposals)?;
        let (_, warnings) =
            super::model::change(&arguments.archive, |writer, progress| writer.apply_model(&model, progress))?;
        warnings.iter().for_each(|warning| tell("warning", warning));
    }
    if out.is_json {
        return out.json(&json!({"clocks": proposals, "applied": is_applied}));
    }
    proposals.iter().try_for_each(|own| out.line(&format!("{}. {}.", own.claim(), own.evidence())))?;
    match (is_applied, proposals.is_empty(), archive.info().correlations.is_empty()) {
        (true, ..) => out.line("The model now corrects this"),
        (_, true, true) => {
            out.line("Clocks are compared in the cases that sources share, and this archive has no correlation")
        }
        (_, true, false) => out.line("No clock seems to be off"),
        (_, false, _) => out.line("--apply corrects this in the model"),
    }
}
