//! A bundle of logs as it is sent: a folder, tar or zip in which other files lie among the logs.

use std::collections::BTreeMap;

use super::SampledSource;
use super::survey::Surveyed;
use super::tables::sample_file;
use crate::error::{Error, Result};
use crate::event::{Reading, Time, Zone};
use crate::format::{LeftOut, Source, is_text_format};
use crate::model::Shaping;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::warning::Warning;

/// A date in one of these does not make it a log.
const DOCUMENT_NAMES: [&str; 5] = ["readme", "license", "changelog", "notes", "manifest"];
const DOCUMENT_EXTENSIONS: [&str; 12] =
    ["md", "rst", "conf", "cfg", "ini", "yaml", "yml", "properties", "env", "sh", "py", "sql"];
const TABLE_EXTENSIONS: [&str; 6] = ["csv", "tsv", "xlsx", "xls", "ods", "parquet"];
/// A log without years is taken to begin at most this long after the last of the others does.
const LATEST_BEGINNING: f64 = 183.0 * 86_400.0;
const SECONDS_PER_YEAR: f64 = 365.25 * 86_400.0;

/// Whether its records are the lines of a log, and not the rows of a table or the events of a process.
pub(super) fn is_log(reading: &Reading) -> bool {
    let has_levels = reading.format == "json" && reading.level_case.is_some();
    let is_named = reading.standard.message_field.is_some() || reading.format == "w3c";
    reading.time_field.is_some() && (is_text_format(&reading.format) || has_levels || is_named)
}

/// Whether the sources are the logs of several programs: they differ in their format or in their fields.
pub(crate) fn are_mixed_logs<'a>(readings: impl Iterator<Item = &'a Reading>) -> bool {
    differ(readings.filter(|reading| is_log(reading)).map(|reading| reading.signature))
}

fn differ<T: PartialEq>(mut items: impl Iterator<Item = T>) -> bool {
    items.next().is_some_and(|first| items.any(|other| other != first))
}

fn is_document(source: &Source) -> bool {
    let name = source.short_name().to_lowercase();
    DOCUMENT_NAMES.contains(&name.split('.').next().unwrap_or_default())
        || DOCUMENT_EXTENSIONS.contains(&source.extension().as_str())
}

/// The files of one import, on their way to being sorted into those that are read and those that are not.
#[derive(Default)]
pub(super) struct Intake {
    pub surveyed: Vec<Surveyed>,
    /// Each with whether it only says that a file which nobody has named holds no events.
    failures: Vec<(Error, bool)>,
    /// What containers have held back.
    pub left_out: Vec<LeftOut>,
}

impl Intake {
    /// `source` is `None` for a container that could not be opened.
    pub fn fail(&mut self, source: Option<&Source>, error: Error) {
        let is_junk = matches!(error, Error::Input { .. })
            && source.is_some_and(|own| own.may_be_left_out() && !own.is_damaged());
        self.failures.push((error, is_junk));
    }

    /// Whether most of the files that were found with times in them are logs.
    pub fn is_bundle(&self) -> bool {
        let found = self.surveyed.iter().filter(|own| own.detected.source.may_be_left_out());
        let timed = found.filter(|own| own.reading.time_field.is_some() && !is_document(&own.detected.source));
        timed.map(|own| if is_log(&own.reading) { 1 } else { -1 }).sum::<i64>() > 0
    }

    /// Leaves out what is no log, though it can be read. Beside one kind of log, a table may be a look-up, and stays.
    pub fn leave_out_strays(&mut self, shaping: &Shaping) {
        let is_mixed = differ(self.surveyed.iter().filter(|own| is_log(&own.reading)).map(|own| &own.reading.format));
        self.surveyed.retain(|Surveyed { detected, reading, .. }| {
            let source = &detected.source;
            let reason = match reading.time_field {
                _ if !source.may_be_left_out() || shaping.shape_for(source.name()).is_some() => return true,
                _ if is_document(source) => "by its name it is a document, a script or a configuration",
                None if is_mixed || !TABLE_EXTENSIONS.contains(&source.extension().as_str()) => "it has no times",
                _ => return true,
            };
            self.left_out.push(LeftOut::new(source.name(), reason));
            false
        });
    }

    /// The errors. In a bundle, a file that holds no events is none.
    pub fn take_errors(&mut self, is_bundle: bool) -> Vec<Error> {
        let mut errors = Vec::new();
        for (error, is_junk) in self.failures.drain(..) {
            match error {
                Error::Input { file, problem, .. } if is_bundle && is_junk => {
                    // The advice that follows is for someone who has chosen the file.
                    self.left_out.push(LeftOut::new(&file, problem.split(". ").next().unwrap_or_default()));
                }
                error => errors.push(error),
            }
        }
        self.left_out.retain(|_| is_bundle);
        self.left_out.arrange_by(|a, b| a.file.cmp(&b.file));
        errors
    }

    /// A file's date may be that of its copy, so a log without years that would lie far after the others is put in theirs.
    pub fn align_years(
        &mut self,
        survey: impl Fn(&Source, i16) -> Result<Surveyed>,
        progress: &Progress,
    ) -> Result<()> {
        let assumed = |own: &Surveyed| own.warnings.iter().any(|warning| matches!(warning, Warning::AssumedYear(_)));
        if !self.surveyed.iter().any(assumed) {
            return Ok(());
        }
        let beginning = |own: &Surveyed| -> Result<Option<Time>> {
            let sampled = sample_file(own, 0, 16, progress)?;
            Ok(sampled.rows.iter().flat_map(|rows| &rows.batch.head.times).find_map(|time| time.get()))
        };
        let dated = self.surveyed.iter().filter(|own| !assumed(own) && is_log(&own.reading));
        let Some(latest) = dated.map(beginning).collect::<Result<Vec<_>>>()?.into_iter().flatten().max() else {
            return Ok(());
        };
        for own in self.surveyed.iter_mut().filter(|own| assumed(own)) {
            let Some(first) = beginning(own)?.filter(|first| first.seconds_since(latest) > LATEST_BEGINNING) else {
                continue;
            };
            let year =
                Zone::UTC.clock_at(first).year() - (first.seconds_since(latest) / SECONDS_PER_YEAR).round() as i16;
            *own = survey(&own.detected.source, year)?;
            own.warnings.push(Warning::YearOfOtherLogs(year));
        }
        Ok(())
    }
}

/// The names of the files that have each format, the commonest first.
pub(crate) fn files_by_format(sources: &[SampledSource]) -> Vec<(&str, Vec<&str>)> {
    let mut files = BTreeMap::<&str, Vec<&str>>::new();
    for SampledSource { source, .. } in sources.iter().filter(|own| !own.is_stored) {
        let format = source.reading.standard.layout.as_deref().unwrap_or(&source.reading.format);
        files.entry(format).or_default().push(&source.name);
    }
    let mut files = Vec::from_iter(files);
    files.arrange_by_key(|(_, names)| std::cmp::Reverse(names.len()));
    files
}
