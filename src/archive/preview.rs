//! What an import would give, found by trying it on the first records.

use std::path::Path;

use super::Writer;
use crate::error::{Error, Result};
use crate::event::Event;
use crate::format::{Source, format_names};
use crate::import::{ImportOptions, ImportPlan};
use crate::model::ModelFile;
use crate::progress::Progress;
use crate::store::Store;
use crate::suggest::Proposal;

const PREVIEW_RECORDS: usize = 30_000;
const PREVIEW_SOURCES: usize = 8;
const SHOWN_EVENTS: usize = 30;

/// How the first source would be read, and the correlations that the sources seem to have.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Preview {
    /// As `--format` spells it.
    pub format: String,
    /// The formats that could be chosen instead.
    pub formats: Vec<String>,
    /// Empty for a binary format.
    pub encoding: String,
    /// The source's fields, from which type and time can be chosen.
    pub fields: Vec<String>,
    /// The field that gives the type.
    pub type_field: Option<String>,
    /// The field that gives the time.
    pub time_field: Option<String>,
    /// How its times are written, in words.
    pub time_notation: String,
    /// The zone of times that carry none.
    pub zone: String,
    /// The first events.
    pub events: Vec<Event>,
    /// How many events the preview rests on.
    pub examined: u64,
    /// Whether those are all.
    pub is_whole: bool,
    /// The model that the import would leave, before any proposal is accepted.
    pub model: ModelFile,
    /// The correlations that this model has.
    pub correlations: Vec<String>,
    /// Further ones that the events seem to have.
    pub proposals: Vec<Proposal>,
    /// What the import would warn of.
    pub warnings: Vec<String>,
}

impl Preview {
    /// Imports the first records into a temporary archive. `archive` is only read, and need not exist.
    pub fn new(
        archive: impl AsRef<Path>,
        sources: &[Source],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let sources_tried = &sources[..sources.len().min(PREVIEW_SOURCES)];
        let most_records = PREVIEW_RECORDS / sources_tried.len().max(1);
        let mut options = ImportOptions { most_records: Some(most_records), ..options.clone() };
        if options.model.is_none() && super::Archive::exists(&archive) {
            options.model =
                Some(ModelFile::new("the archive's model", Store::open(archive.as_ref(), None, 0)?.model_text()?));
        }
        let plan = ImportPlan::new(archive, sources_tried, &options, progress)?;
        let first =
            plan.sources.first().ok_or_else(|| Error::Request("there is nothing to import. Add a file".into()))?;
        let folder = tempfile::tempdir().map_err(Error::io("make a folder in", &std::env::temp_dir()))?;
        let mut writer = Writer::open(folder.path())?;
        let report = writer.import(&plan, progress)?;
        progress.check()?;
        let trial = writer.finish(progress)?;
        let (store, reading) = (&trial.snapshot.store, &first.reading);
        let text_formats = options.model.as_ref().map_or(Ok(Vec::new()), ModelFile::text_formats)?;
        Ok(Self {
            format: reading.format.clone(),
            formats: format_names(&text_formats).into_iter().map(str::to_owned).collect(),
            encoding: reading.encoding.clone(),
            fields: first.fields.clone(),
            type_field: reading.type_field.clone(),
            time_field: reading.time_field.clone(),
            time_notation: reading.time_notation.to_string(),
            zone: reading.zone.clone(),
            events: store.events(&(0..store.len().min(SHOWN_EVENTS) as u32).collect::<Vec<_>>())?,
            examined: report.counts.added,
            is_whole: sources_tried.len() == sources.len()
                && report.sources.iter().all(|source| source.counts.read < most_records as u64),
            model: ModelFile::new("the model", trial.model()),
            correlations: trial.snapshot.model().correlation_names().map(str::to_owned).collect(),
            proposals: trial.suggest(progress)?,
            warnings: report.errors.into_iter().chain(report.warnings).collect(),
        })
    }
}
