//! What an import would give, found by trying it on the first records.

use std::path::Path;

use super::Archive;
use crate::error::{Error, Result};
use crate::event::Reading;
use crate::format::{LeftOut, Source, format_names};
use crate::import::{ImportOptions, ImportPlan, sample_store};
use crate::model::{Model, ModelFile};
use crate::progress::Progress;
use crate::suggest::{Choices, Proposed, Tables};
use crate::warning::Warning;

/// How dates and numbers are written is judged from so many records. The import itself looks at all.
const SURVEYED_RECORDS: usize = 1 << 15;

/// Sources that have been read, and for which any number of models can be proposed and tried.
pub(crate) struct Preview {
    /// `None` for the tables that an archive has already.
    plan: Option<ImportPlan>,
    pub tables: Tables,
    /// The model before any proposal.
    pub model: Model,
    /// The names that `--format` takes.
    pub formats: Vec<String>,
    /// The archive's sources, each with its number.
    pub stored_sources: Vec<(i64, String)>,
}

impl Preview {
    /// `archive` is only read, and need not exist.
    pub fn new(archive: &Path, sources: &[Source], options: &ImportOptions, progress: &Progress) -> Result<Self> {
        let options = ImportOptions { most_records: Some(SURVEYED_RECORDS), auto: true, ..options.clone() };
        let (plan, model, store) = ImportPlan::surveyed(archive, sources, &options, progress)?;
        if plan.sources.is_empty() {
            return Err(Error::Request("there is nothing to import. Add a file".into()));
        }
        let tables = Tables::new(plan.sample(store.as_ref(), progress)?)?;
        let own_formats = ModelFile::new("the model", &model.text).text_formats()?;
        let formats = format_names(&own_formats).into_iter().map(str::to_owned).collect();
        let stored_sources =
            store.iter().flat_map(|store| &store.sources).map(|own| (own.id, own.name.clone())).collect();
        Ok(Self { plan: Some(plan), tables, model, formats, stored_sources })
    }

    /// The tables that an archive has, to shape them otherwise.
    pub fn of_archive(archive: &Archive, progress: &Progress) -> Result<Self> {
        let tables = Tables::new(sample_store(&archive.snapshot.store, progress)?)?;
        if tables.tables.is_empty() {
            return Err(Error::Request("this archive has no tables, only logs. Their keys are under Model".into()));
        }
        Ok(Self {
            plan: None,
            tables,
            model: archive.snapshot.model().clone(),
            formats: Vec::new(),
            stored_sources: Vec::new(),
        })
    }

    /// How the first source is read.
    pub fn reading(&self) -> &Reading {
        &self.tables.sources[0].source.reading
    }

    /// The files that will not be read, if the sources are a bundle of logs.
    pub fn left_out(&self) -> Option<&[LeftOut]> {
        self.plan.as_ref()?.left_out.as_deref()
    }

    pub fn propose(&self, choices: &Choices, progress: &Progress) -> Result<Proposed> {
        self.tables.propose(&self.model, choices, true, progress)
    }

    /// What the import would warn of, each thing once, with the files that it is about.
    pub fn warnings(&self, proposed: &Proposed) -> Vec<(Vec<&str>, Warning)> {
        let mut warnings =
            Vec::from_iter(self.plan.iter().flat_map(|plan| &plan.errors).map(|own| (Vec::new(), own.clone().into())));
        for (number, (sampled, of_shaping)) in self.tables.sources.iter().zip(&proposed.outcome.warnings).enumerate() {
            let (name, surveyed) = (&sampled.source.name, self.plan.as_ref().and_then(|plan| plan.sources.get(number)));
            let of_reading = surveyed.map(|own| sampled.warnings(own, proposed.model.shaping.shape_for(name)));
            let file = name.rsplit(['/', '\\']).next().unwrap_or(name);
            for warning in of_reading.into_iter().flatten().chain(of_shaping.iter().cloned()) {
                match warnings.iter_mut().find(|(_, known)| *known == warning) {
                    Some((files, _)) => files.push(file),
                    None => warnings.push((vec![file], warning)),
                }
            }
        }
        warnings
    }
}

/// How many cases the import dialog would show for these sources. It does all the dialog's work, for the benchmark.
pub fn preview_cases(archive: &Path, sources: &[Source], progress: &Progress) -> Result<Option<u64>> {
    let preview = Preview::new(archive, sources, &ImportOptions::default(), progress)?;
    Ok(preview.propose(&Choices::default(), progress)?.outcome.cases)
}
