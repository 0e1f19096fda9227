//! Changes to what is stored: a new model, and a new reading of a source.

use super::choose::choose_reading;
use super::extract::extract;
use super::interpret::TimeTally;
use super::profile::Profile;
use super::reinterpret::{StoredRows, for_stored, records_of, reinterpreted};
use super::removal::sources_named;
use super::shape::ShapeTally;
use super::validate::violations;
use super::{ImportOptions, Pipeline};
use crate::error::{Error, Result};
use crate::event::ImpliedSet;
use crate::model::{Model, ModelEdit, ModelFile};
use crate::progress::Progress;
use crate::store::{Addition, Due, SourceRow};
use crate::warning::Warning;
use crate::wording::counted;

/// What an import or a command asks of the model.
#[derive(Default)]
pub(crate) struct ModelChange {
    /// Replaces the archive's model.
    pub file: Option<ModelFile>,
    pub sets: Vec<ImpliedSet>,
    pub extractions: Vec<String>,
}

impl ModelChange {
    /// The model that results. The sets that `sources` brought along are always part of it.
    pub fn apply_to(&self, current: &str, sources: &[SourceRow]) -> Result<Model> {
        let mut file = self.file.clone().unwrap_or_else(|| ModelFile::new("the archive's model", current));
        for pattern in &self.extractions {
            let edit = ModelEdit::AddExtraction(pattern.clone());
            // Checked alone first, so that the error is about the pattern and not about a line of the model.
            if let Err(Error::Input { problem, .. }) = Model::parse(&ModelFile::default().edited(&edit)?, &[]) {
                return Err(Error::input("the pattern to extract", None, problem));
            }
            file = file.edited(&edit)?;
        }
        let mut sets: Vec<ImpliedSet> = Vec::new();
        for set in sources.iter().flat_map(|source| &source.reading.standard.sets).chain(&self.sets) {
            sets.extend((!sets.contains(set)).then(|| set.clone()));
        }
        Model::parse(&file, &sets)
    }
}

impl Pipeline {
    /// Returns warnings. The indexes catch up later.
    pub fn change_model(&mut self, change: &ModelChange, progress: &Progress) -> Result<Vec<Warning>> {
        let current = &self.indexes.model;
        let model = change.apply_to(&current.text, &self.store.sources)?;
        if model.text == current.text {
            return Ok(Vec::new());
        }
        let gone = current.correlation_names().filter(|name| model.correlation_names().all(|kept| kept != *name));
        let mut warnings = Vec::from_iter(gone.map(|name| Warning::CorrelationGone(name.to_owned())));
        let has_new_types = model.types.specs != current.types.specs;
        if self.makes_other_events(&model) {
            warnings.extend(self.reshape(&model, progress)?);
        } else {
            self.store.set_model_text(&model.text)?;
            self.adopt(model);
        }
        if has_new_types {
            warnings.extend(self.check_stored_events()?.map(Warning::from));
        }
        Ok(warnings)
    }

    /// Events that are stored stay, whatever a later model declares; the user is only told.
    fn check_stored_events(&self) -> Result<Option<String>> {
        let (types, mut count, mut first) = (&self.indexes.model.types, 0, None);
        for batch in (0..self.store.batches.len()).filter(|_| !types.specs.is_empty()) {
            let found = violations(&self.store.read_batch(batch)?, types);
            count += found.len() as u64;
            first = first
                .or(found.into_iter().next().map(|(row, reason)| {
                    (self.store.id(self.store.batches[batch].positions.start + row as u32), reason)
                }));
        }
        Ok(first.map(|(id, reason)| {
            format!(
                "{} already stored and kept despite the declared types, first event {id}: {reason}",
                counted(count, "event")
            )
        }))
    }

    /// Interprets a source's stored records again. Its events keep their ids.
    pub fn reread(&mut self, name: &str, options: &ImportOptions, progress: &Progress) -> Result<Vec<Warning>> {
        // A file that has grown is several sources.
        let mut sources = sources_named(&self.store, name, false)?;
        self.separate(&sources)?;
        let (shaper, store, mut warnings) = (self.shaper()?, &self.store, Vec::new());
        for source in &mut sources {
            let mut profile = Profile::default();
            for stored in StoredRows::of(store, source)? {
                progress.check()?;
                profile.add(&records_of(&stored.read(store)?));
            }
            source.reading.given = options.given().or(&source.reading.given);
            let said = choose_reading(&source.name, &profile, &mut source.reading)?;
            warnings.extend(said.into_iter().map(|warning| warning.in_file(&source.name)));
            source.reading = for_stored(&source.reading);
        }
        progress.begin("Revising the stored events", 0);
        store.rewrite(|rewrite| {
            for source in &mut sources {
                let (mut times, mut tally) = (TimeTally::default(), ShapeTally::default());
                for stored in StoredRows::of(store, source)? {
                    progress.check()?;
                    let (mut rows, own) = reinterpreted(&stored.read(store)?, &source.reading, source.lineage, times)?;
                    times = own;
                    match stored {
                        StoredRows::Kept(id) => rewrite.replace_rows(id, &rows)?,
                        StoredRows::Events(batch) => {
                            extract(&mut rows.batch, &self.indexes.model.extractions);
                            shaper.enrich(&mut rows, &mut tally);
                            rewrite.replace_batch(batch, &Addition::new(rows.batch, &rows.provenance, Vec::new())?)?;
                        }
                    }
                }
                if source.has_rows() {
                    rewrite.set_due(Due::Shaping, true)?;
                } else {
                    (source.counts.untimed, source.state.unmatched) = (times.untimed, tally.unmatched);
                }
                let said = times.warnings(&source.reading);
                warnings.extend(said.into_iter().map(|warning| warning.in_file(&source.name)));
                rewrite.save_source(source)?;
            }
            Ok(())
        })?;
        self.reopen().map(|()| warnings)
    }

    /// Gives the sources batches of their own.
    pub(super) fn separate(&mut self, sources: &[SourceRow]) -> Result<()> {
        if !sources.is_empty() && self.store.batches.iter().any(|batch| batch.source.is_none()) {
            self.store.separate(&sources.iter().map(|source| source.id).collect::<Vec<_>>())?;
            self.reopen()?;
        }
        Ok(())
    }
}
