//! `eventcloud model`, `reread`, `remove` and `backup`: work on an archive that needs no source file.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::arguments::{Backup, Model, Remove, Reread};
use super::import::correlations_grid;
use super::open;
use super::output::{Output, tell, with_progress};
use crate::wording::counted;
use crate::{Archive, ImportOptions, ModelFile, Progress, Writer};

/// Makes one change to an archive that exists, and opens the result.
pub(super) fn change<T>(
    path: &Path,
    change: impl FnOnce(&mut Writer, &Progress) -> crate::Result<T>,
) -> Result<(Archive, T)> {
    Ok(with_progress(|progress| {
        let mut writer = Writer::open_existing(path)?;
        let outcome = change(&mut writer, progress)?;
        writer.finish(progress).map(|archive| (archive, outcome))
    })?)
}

pub(super) fn model(arguments: &Model, out: &mut Output) -> Result<()> {
    if let Some(file) = &arguments.apply {
        let file = ModelFile::read(file)?;
        let (archive, warnings) = change(&arguments.archive, |writer, progress| writer.apply_model(&file, progress))?;
        return report(&archive, &warnings, "The model was applied", out);
    }
    let archive = open(&arguments.archive)?;
    if arguments.suggest {
        return suggest(&archive, out);
    }
    if out.is_json {
        return out.json(
            &json!({"model": archive.model(), "correlations": serde_json::to_value(archive.info())?["correlations"]}),
        );
    }
    if archive.model().is_empty() {
        tell("note", "the model is empty. --suggest proposes correlations");
    }
    archive.model().lines().try_for_each(|line| out.line(&line.replace('\t', "    ")))
}

/// Prints the model with the proposals added, so that the output can be trimmed and applied.
fn suggest(archive: &Archive, out: &mut Output) -> Result<()> {
    let suggestions = with_progress(|progress| archive.suggest(progress))?;
    suggestions.questions.iter().for_each(|question| tell("warning", question));
    if out.is_json {
        return out.json(&suggestions);
    }
    suggestions.model.lines().try_for_each(|line| out.line(&line.replace('\t', "    ")))?;
    let advice = if suggestions.proposals.is_empty() && suggestions.shapes.is_empty() {
        "no further attribute looks like a key. --key or --extract on import declares one"
    } else {
        "save this to a file, delete what you do not want, and give it to --apply"
    };
    tell("note", advice);
    Ok(())
}

fn report(archive: &Archive, warnings: &[String], done: &str, out: &mut Output) -> Result<()> {
    warnings.iter().for_each(|warning| tell("warning", warning));
    let info = archive.info();
    if out.is_json {
        return out.json(&json!({"events": info.events, "correlations": serde_json::to_value(&info)?["correlations"], "warnings": warnings}));
    }
    out.line(&format!("{done}. {} holds {}", archive.path().display(), counted(info.events, "event")))?;
    correlations_grid(&info, out)
}

pub(super) fn reread(arguments: &Reread, out: &mut Output) -> Result<()> {
    let options = arguments.fields.apply_to(ImportOptions::default());
    let (archive, warnings) =
        change(&arguments.archive, |writer, progress| writer.reread(&arguments.source, &options, progress))?;
    report(&archive, &warnings, "The source was read again", out)
}

pub(super) fn remove(arguments: &Remove, out: &mut Output) -> Result<()> {
    let (archive, (removed, warnings)) =
        change(&arguments.archive, |writer, progress| writer.remove(&arguments.source, progress))?;
    warnings.iter().for_each(|warning| tell("warning", warning));
    if out.is_json {
        let mut answer = json!({"removed": removed, "events": archive.info().events});
        if !warnings.is_empty() {
            answer["warnings"] = warnings.into();
        }
        return out.json(&answer);
    }
    report(&archive, &[], &format!("Removed {}", counted(removed, "event")), out)
}

pub(super) fn backup(arguments: &Backup, out: &mut Output) -> Result<()> {
    Archive::back_up(&arguments.archive, &arguments.target)?;
    if out.is_json {
        return out.json(&json!({"backup": arguments.target.display().to_string()}));
    }
    out.line(&format!("{} is a whole copy, and opens like any archive", arguments.target.display()))
}
