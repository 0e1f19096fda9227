//! Examines one source: its format, and then enough of its records to know how to read them.

use std::sync::Arc;

use super::choose::choose_reading;
use super::profile::{FieldProfile, Profile};
use super::slice::Sieve;
use super::{ImportOptions, chunks};
use crate::error::{Error, Result};
use crate::event::{DateOrder, Reading};
use crate::format::{Detected, Hints, Notation, Record, RecordReader, Records, Source, detect};
use crate::model::TextFormat;
use crate::progress::Progress;
use crate::store::SourceRow;
use crate::warning::Warning;

const SAMPLE_RECORDS: usize = 4096;

/// Surveys one source as the import at hand does, perhaps with a time format of its own.
pub(super) type Surveyor<'a> = &'a (dyn Fn(&Source, Option<&str>) -> Result<Surveyed> + Sync);

/// A source with everything that importing it needs.
pub(crate) struct Surveyed {
    pub detected: Detected,
    pub reading: Reading,
    /// The names of its fields, in order of appearance.
    pub fields: Vec<String>,
    pub(super) warnings: Vec<Warning>,
    pub first_digest: u64,
    pub is_first_accepted: bool,
    /// The order of day and month in its times, if they prove one.
    pub(super) proven_order: Option<DateOrder>,
    /// Where only one period is wanted.
    pub(super) sieve: Option<Arc<Sieve>>,
}

impl Surveyed {
    /// Starts reading the records that are to be imported, as a new `stage` of `progress`.
    pub fn open(&self, progress: &Progress, stage: &str) -> Result<Box<dyn RecordReader>> {
        let reader = self.detected.open(progress, stage)?;
        Ok(if let Some(sieve) = &self.sieve { sieve.around(reader, progress) } else { reader })
    }

    /// Different files may well begin with the same banner, but hardly with the same timed event.
    pub(super) fn has_telling_beginning(&self) -> bool {
        self.is_first_accepted && self.reading.time_field.is_some()
    }

    pub(super) fn is_version_of(&self, earlier: &SourceRow) -> bool {
        self.has_telling_beginning()
            && earlier.name == self.detected.source.name()
            && earlier.marks.iter().any(|mark| mark.first == self.first_digest)
    }
}

/// `earlier` are the sources that the archive has.
pub(crate) fn survey(
    source: &Source,
    options: &ImportOptions,
    text_formats: &[TextFormat],
    earlier: &[SourceRow],
    progress: &Progress,
) -> Result<Surveyed> {
    let hints = Hints {
        format: options.format.as_deref(),
        encoding: options.encoding.as_deref(),
        sheet: options.sheet.as_deref(),
        year: options.year,
        zone: options.zone.as_ref(),
        keeps_guards: options.raw,
        text_formats,
    };
    let mut detected = detect(source, hints, progress)?;
    let mut runs = chunks(detected.open(progress, "Examining")?, SAMPLE_RECORDS).peekable();
    if runs.peek().is_some_and(|run| run.as_ref().is_ok_and(|records| detected.recognise_layout(records))) {
        runs = chunks(detected.open(progress, "Examining")?, SAMPLE_RECORDS).peekable();
    }
    let (mut profile, mut first, mut remark) = (Profile::default(), None, None);
    for records in runs {
        progress.check()?;
        let records = match records {
            Ok(records) => records,
            // A fault further on is the import's to report, after it has stored what comes before.
            Err(_) if first.is_some() => break,
            Err(error) => return Err(error),
        };
        let describe =
            |record: Record<'_>| (record.digest(0), record.rejection().is_none(), signature(&detected, &records));
        first = first.or_else(|| records.iter().next().map(describe));
        remark = records.warnings.last().cloned().or(remark);
        profile.add(&records);
        let is_unsettled = |field: &FieldProfile| field.order.is_surely_dates && field.order.proven().is_none();
        let has_enough = options.most_records.is_some_and(|most| profile.records >= most as u64);
        if has_enough || (!detected.is_table() && profile.records > 0 && !profile.fields.iter().any(is_unsettled)) {
            break;
        }
    }
    let Some((first_digest, is_first_accepted, signature)) = first else {
        let advice = remark.map_or("Choose a file that has some".into(), |remark| format!("Note that {remark}"));
        return Err(Error::input(
            source.name(),
            None,
            format!("no events were found in it as {}. {advice}", detected.format_name()),
        ));
    };

    let filled: Vec<&str> = profile.iter().filter(|(_, field)| field.values > 0).map(|(name, _)| name).collect();
    let mut reading = Reading {
        format: detected.format_name().to_owned(),
        encoding: detected.encoding.map_or("", |encoding| encoding.name()).to_owned(),
        standard: detected.standard(&filled),
        level_case: earlier.iter().find_map(|row| row.reading.level_case),
        given: options.given(),
        signature,
        ..Reading::default()
    };
    let mut warnings = detected.warnings.clone();
    let is_same_file =
        |row: &SourceRow| row.name == source.name() || row.marks.iter().any(|mark| mark.first == first_digest);
    let is_similar = |row: &&SourceRow| {
        row.reading.signature == signature && (options.like_earlier || (options.resumes && is_same_file(row)))
    };
    if let Some(similar) = earlier.iter().rfind(is_similar) {
        reading.given = reading.given.or(&similar.reading.given);
    }
    warnings.extend(choose_reading(source.name(), &profile, &mut reading)?);
    let time = profile.iter().find(|(name, _)| reading.time_field.as_deref() == Some(name));
    Ok(Surveyed {
        proven_order: time.and_then(|(_, field)| field.order.proven()),
        detected,
        reading,
        fields: profile.iter().map(|(name, _)| name.to_owned()).collect(),
        warnings,
        first_digest,
        is_first_accepted,
        sieve: None,
    })
}

/// Two tables are alike if they have the same columns; other files, if they have the same format and first fields.
fn signature(detected: &Detected, records: &Records) -> u64 {
    let fields =
        records.iter().find(|record| record.rejection().is_none()).into_iter().flat_map(|record| record.fields());
    let names = fields.filter(|field| field.notation != Notation::Excerpt).map(|field| records.names.get(field.name));
    let distinct: std::collections::BTreeSet<&str> = names.collect();
    distinct
        .into_iter()
        .chain([detected.format_name()])
        .fold(0, |hash, name| xxhash_rust::xxh3::xxh3_64_with_seed(name.as_bytes(), hash))
}
