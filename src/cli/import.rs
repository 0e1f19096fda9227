//! `eventcloud import`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::arguments::{Import, Reading, usage_error};
use super::output::{Output, tell, with_progress};
use crate::model::{table_name, table_stem};
use crate::wording::{counted, grouped};
use crate::{Archive, ImportOptions, ImportReport, Info, ModelFile, Period, Progress, RecordCounts, Source};

impl Reading {
    pub fn options(&self) -> Result<ImportOptions> {
        Ok(self.fields.apply_to(ImportOptions {
            model: self.model.as_ref().map(ModelFile::read).transpose()?,
            keys: self.keys.clone(),
            extractions: self.extractions.clone(),
            format: self.format.clone(),
            encoding: self.encoding.clone(),
            sheet: self.sheet.clone(),
            year: self.year,
            decimal_mark: self.decimal.map(Into::into),
            raw: self.raw,
            skip_duplicates: self.skip_duplicates,
            ..ImportOptions::default()
        }))
    }
}

pub(super) fn import(arguments: &Import, out: &mut Output) -> Result<()> {
    let Import { auto, case, lines, identities, replace, .. } = arguments;
    let zone = arguments.reading.fields.timezone.clone().unwrap_or_default();
    let period =
        |text: &Option<String>| text.as_ref().map(|text| Period::parse(text, &zone).map_err(usage_error)).transpose();
    let options = ImportOptions {
        auto: *auto || case.is_some() || !lines.is_empty() || !identities.is_empty(),
        case: case.clone(),
        lines: lines.clone(),
        identities: identities.clone(),
        replace: replace.clone(),
        from: period(&arguments.from)?.map(Period::start),
        to: period(&arguments.to)?.map(Period::upper_bound),
        ..arguments.reading.options()?
    };
    let files = expanded(&arguments.files);
    let sources = files.iter().map(|path| sources_at(path)).collect::<crate::Result<Vec<_>>>()?.concat();
    let (archive, report) = with_progress(|progress| {
        cancel_on_interrupt(progress);
        Archive::import(&arguments.archive, &sources, &options, progress)
    })?;

    report.warnings.iter().for_each(|warning| tell("warning", warning));
    if out.is_json {
        out.json(&report)?
    } else {
        describe(&archive, &report, out)?
    }
    if report.cancelled {
        bail!("the import was interrupted. What it had stored is kept; run it again to add the rest");
    }
    if !report.errors.is_empty() {
        bail!("{}", report.errors.join("\n"));
    }
    Ok(())
}

/// Windows' shells leave `*` and `?` to the program. A pattern that matches nothing stays, and is reported as missing.
pub(super) fn expanded(paths: &[PathBuf]) -> Vec<PathBuf> {
    let matches = |path: &PathBuf| {
        let pattern = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists())?.replace('[', "[[]");
        let options = glob::MatchOptions {
            case_sensitive: !cfg!(windows),
            require_literal_leading_dot: true,
            ..Default::default()
        };
        Some(glob::glob_with(&pattern, options).ok()?.collect::<Result<Vec<_>, _>>().ok()?)
            .filter(|found| !found.is_empty())
    };
    paths.iter().flat_map(|path| matches(path).unwrap_or_else(|| vec![path.clone()])).collect()
}

fn sources_at(path: &Path) -> crate::Result<Vec<Source>> {
    if path == "-" {
        Ok(vec![Source::from_reader("standard input", std::io::stdin().lock())?])
    } else {
        Source::at(path)
    }
}

/// The first Ctrl+C ends the import after the current batch; a second ends the program, which loses nothing either.
pub(super) fn cancel_on_interrupt(progress: &Progress) {
    let progress = progress.clone();
    // Without a handler the first Ctrl+C is like the second, so a failure to set one can be ignored.
    let _ = ctrlc::set_handler(move || {
        if progress.is_cancelled() {
            std::process::exit(130);
        }
        progress.cancel();
    });
}

pub(super) fn counts_text(counts: RecordCounts) -> String {
    let [added, duplicates, rejected] = [counts.added, counts.duplicates, counts.rejected].map(grouped);
    let untimed = if counts.untimed > 0 { format!(" ({} untimed)", grouped(counts.untimed)) } else { String::new() };
    let read = counted(counts.read, "record");
    if counts.events == counts.added && counts.replaced == 0 {
        return format!("{read} read: {added} added{untimed}, {duplicates} already present, {rejected} rejected");
    }
    let lookups = (counts.lookup_rows > 0).then(|| format!(" and {}", counted(counts.lookup_rows, "look-up row")));
    let replaced = (counts.replaced > 0).then(|| format!(", and replace {}", counted(counts.replaced, "earlier row")));
    let result = [Some(counted(counts.events, "event") + &untimed), lookups, replaced].into_iter().flatten();
    let result: String = result.collect();
    format!("{read} read: {added} added, {duplicates} already present, {rejected} rejected. They give {result}")
}

fn describe(archive: &Archive, report: &ImportReport, out: &mut Output) -> Result<()> {
    let is_taken =
        |name: &str| report.taken.iter().any(|own| own.starts_with(&format!("{}: ", table_stem(table_name(name)))));
    let untaken = Vec::from_iter(report.sources.iter().filter(|source| !is_taken(&source.name)));
    for parts in untaken.chunk_by(|a, b| table_name(&a.name) == table_name(&b.name) && a.reading == b.reading) {
        match parts {
            [first, _, _, _, ..] => out.line(&format!(
                "{} and {}: {}",
                first.name,
                counted(parts.len() as u64 - 1, "more file"),
                first.reading
            ))?,
            few => few.iter().try_for_each(|source| out.line(&format!("{}: {}", source.name, source.reading)))?,
        }
    }
    if report.passed_over > 0 {
        let files = counted(report.passed_over, "file");
        out.line(&format!(
            "Not read: {files} in partitions outside the period. An event that was filed there late is missed"
        ))?;
    }
    report.taken.iter().try_for_each(|taken| out.line(&format!("Taken: {taken}")))?;
    let counts = report.counts;
    out.line(&counts_text(counts))?;
    report.alerts.iter().try_for_each(|change| out.line(&change.to_string()))?;
    let (info, path) = (archive.info(), archive.path().display());
    if counts.rejected > 0 {
        out.line(&format!("`eventcloud rejected {path}` lists the rejected records"))?;
    }
    out.line(&format!(
        "{path} holds {} of {}",
        counted(info.events, "event"),
        counted(info.types.len() as u64, "type")
    ))?;
    if info.correlations.is_empty() && info.events > 0 {
        return out.line(&format!("`eventcloud model {path} --suggest` proposes how to link them into cases"));
    }
    correlations_grid(&info, out)
}

pub(super) fn correlations_grid(info: &Info, out: &mut Output) -> Result<()> {
    out.grid(
        &[],
        info.correlations.iter().map(|(name, found)| {
            vec![
                name.clone(),
                format!("rank {}", found.rank.number()),
                counted(found.instances, "instance"),
                if found.case { "the case" } else { "" }.into(),
            ]
        }),
    )
}
