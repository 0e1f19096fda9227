//! Changes to what is stored: a new model, a new reading of a source, and taking a source back.

use super::choose::choose_reading;
use super::extract::{extract, undo_extraction};
use super::interpret::Interpreter;
use super::profile::Profile;
use super::validate::violations;
use super::{ImportOptions, Pipeline};
use crate::error::{Error, Result};
use crate::event::{Batch, Column, ImpliedSet, Kind, NumberStyle};
use crate::format::{Notation, Records};

use crate::model::{Model, ModelEdit, ModelFile};
use crate::progress::Progress;
use crate::store::{Addition, Provenance, SourceRow, Store};
use crate::wording::{counted, first_few};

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
            // Checked alone first, so that the error is about the flag and not about a line of the model.
            if let Err(Error::Input { problem, .. }) = Model::parse(&ModelFile::default().edited(&edit)?, &[]) {
                return Err(Error::input("--extract", None, problem));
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
    pub fn change_model(&mut self, change: &ModelChange, progress: &Progress) -> Result<Vec<String>> {
        let current = &self.instances.model;
        let model = change.apply_to(&current.text, &self.store.sources)?;
        if model.text == current.text {
            return Ok(Vec::new());
        }
        let gone = current.correlation_names().filter(|name| model.correlation_names().all(|kept| kept != *name));
        let mut warnings: Vec<String> =
            gone.map(|name| format!("the new model has no `{name}`, so that correlation is gone")).collect();
        let has_new_types = model.types.specs != current.types.specs;
        if model.extractions == current.extractions {
            self.store.set_model_text(&model.text)?;
            self.adopt(model);
        } else {
            let all: Vec<usize> = (0..self.store.batches.len()).collect();
            self.store.rewrite(&all, &model.text, Vec::new(), progress, |_, mut batch, provenance| {
                undo_extraction(&mut batch);
                extract(&mut batch, &model.extractions);
                Addition::new(batch, &provenance, Vec::new())
            })?;
            self.reopen()?;
        }
        if has_new_types {
            warnings.extend(self.check_stored_events()?);
        }
        Ok(warnings)
    }

    /// Events that are stored stay, whatever a later model declares; the user is only told.
    fn check_stored_events(&self) -> Result<Option<String>> {
        let (types, mut count, mut first) = (&self.instances.model.types, 0, None);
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
    pub fn reread(&mut self, name: &str, options: &ImportOptions, progress: &Progress) -> Result<Vec<String>> {
        // A file that has grown is several sources.
        let (mut sources, mut warnings, mut batches) =
            (self.separated(sources_named(&self.store, name)?)?, Vec::new(), Vec::new());
        let about = |source: &SourceRow, said: Vec<String>| {
            Vec::from_iter(said.iter().map(|warning| format!("{}: {warning}", source.name)))
        };
        for source in &mut sources {
            let mut profile = Profile::default();
            for batch in
                (0..self.store.batches.len()).filter(|&batch| self.store.batches[batch].source == Some(source.id))
            {
                progress.check()?;
                profile.add(&records_of(self.store.read_batch(batch)?, &self.store.read_provenance(batch)?));
                batches.push(batch);
            }
            source.reading.given = options.given().or(&source.reading.given);
            let said = choose_reading(&source.name, &profile, &mut source.reading)?;
            warnings.extend(about(source, said));
            // Stored numbers are plain already.
            source.reading.styles.values_mut().for_each(|style| style.numbers = NumberStyle::Plain);
        }
        let interpreters = sources.iter().map(|source| Interpreter::new(&source.reading, source.lineage));
        let (mut interpreters, model) = (interpreters.collect::<Result<Vec<_>>>()?, &self.instances.model);
        self.store.rewrite(&batches, &model.text, sources.clone(), progress, |id, batch, provenance| {
            let (own, records) =
                (sources.iter().position(|source| Some(source.id) == id).unwrap_or(0), records_of(batch, &provenance));
            let (mut batch, provenance) = interpreters[own].batch(&records, &records.iter().collect::<Vec<_>>());
            extract(&mut batch, &model.extractions);
            Addition::new(batch, &provenance, Vec::new())
        })?;
        for (source, interpreter) in sources.iter().zip(interpreters) {
            warnings.extend(about(source, interpreter.tally.warnings(&source.reading)));
        }
        self.reopen().map(|()| warnings)
    }

    /// Gives the sources batches of their own.
    fn separated(&mut self, sources: Vec<SourceRow>) -> Result<Vec<SourceRow>> {
        if self.store.batches.iter().any(|batch| batch.source.is_none()) {
            self.store.separate(&sources.iter().map(|source| source.id).collect::<Vec<_>>())?;
            self.reopen()?;
        }
        Ok(sources)
    }

    /// Returns how many events went with the source.
    pub fn remove(&mut self, name: &str) -> Result<u64> {
        let removed = sources_named(&self.store, name)?;
        // Its records would count as present in the later source's file, and could never be imported again.
        let continues = |later: &&SourceRow| {
            removed.iter().all(|gone| gone.id != later.id)
                && removed.iter().any(|gone| gone.lineage == later.lineage && gone.id < later.id)
        };
        if let Some(later) = self.store.sources.iter().rfind(continues) {
            return Err(Error::Request(format!(
                "source {} ({}) continues this one. Remove that first",
                later.id, later.name
            )));
        }
        let removed = self.separated(removed)?;
        self.store.remove_sources(&removed)?;
        self.reopen()?;
        Ok(removed.iter().map(|source| source.counts.added).sum())
    }
}

/// The source with this id, or every import of the file with this name or last part of its name.
fn sources_named(store: &Store, name: &str) -> Result<Vec<SourceRow>> {
    let tests: [&dyn Fn(&SourceRow) -> bool; 3] =
        [&|source| name.parse() == Ok(source.id), &|source| source.name == name, &|source| {
            source.name.rsplit(['/', '\\']).next() == Some(name)
        }];
    let matching = tests
        .iter()
        .map(|test| store.sources.iter().filter(|source| test(source)).cloned().collect::<Vec<_>>())
        .find(|found| !found.is_empty());
    let listed = |sources: &[SourceRow]| {
        first_few(&sources.iter().map(|source| format!("{} ({})", source.id, source.name)).collect::<Vec<_>>(), 12)
    };
    match matching {
        Some(found) if found.iter().all(|source| source.lineage == found[0].lineage) => Ok(found),
        Some(found) => Err(Error::Request(format!(
            "several different files were imported as `{name}`. Give the number of one: {}",
            listed(&found)
        ))),
        None => {
            Err(Error::Request(format!("there is no source `{name}`. The archive has: {}", listed(&store.sources))))
        }
    }
}

/// The records from which a batch was made.
fn records_of(mut batch: Batch, provenance: &Provenance) -> Records {
    undo_extraction(&mut batch);
    let mut records = Records::default();
    let push = |records: &mut Records, name: &str, column: &Column, row: usize| {
        let Some(code) = column.code(row) else { return };
        for &scalar in column.scalars(&code) {
            let notation = match column.entry(scalar).kind() {
                _ if name.is_empty() => Notation::Label,
                Kind::Text | Kind::Time => Notation::Text,
                _ => Notation::Literal,
            };
            records.push(name, column.text(scalar), notation, scalar != code);
        }
    };
    for (row, &line) in provenance.lines.iter().enumerate() {
        provenance.consumed.iter().for_each(|(name, column)| push(&mut records, name, column, row));
        for &column in &batch.head.columns_of_type[batch.head.types[row] as usize] {
            push(&mut records, &batch.head.columns[column as usize].name, &batch.columns[column as usize], row);
        }
        batch
            .column_names()
            .zip(&batch.columns)
            .filter(|(_, column)| column.is_blank(row))
            .for_each(|(name, _)| records.push(name, "", Notation::Blank, false));
        records.accept(line);
    }
    records
}
