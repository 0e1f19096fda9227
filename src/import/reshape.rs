//! Makes the stored events anew, when the model or a look-up has changed or rows have been replaced.

use fixedbitset::FixedBitSet;
use foldhash::HashMap;

use super::Pipeline;
use super::extract::extract;
use super::reinterpret::StoredRows;
use super::shape::{Identities, ShapeTally, Shaped, Shaper, sources_with, strip, used_columns};
use crate::error::Result;
use crate::model::{Model, Shape};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::store::{Addition, Due, RecordCounts, Rewrite, RowBatch, RowKind, SourceRow, Store};
use crate::warning::Warning;

/// A shaper with the look-ups that `sources` are.
fn load_shaper(store: &Store, model: &Model, sources: &[SourceRow]) -> Result<Shaper> {
    Shaper::new(model, sources, |source| {
        store
            .row_batches(source.id, RowKind::Shaped)?
            .iter()
            .par_map(|&id| store.read_rows(id))
            .collect::<Result<Vec<_>>>()
    })
}

/// The digest of each row's identity, if it has one.
type BatchIdentities = Vec<Option<u128>>;

/// The batches of rows that have this shape, in import order, each with the identities of its rows.
pub(super) fn stored_identities(
    store: &Store,
    (shape, model): (&Shape, &Model),
    sources: &[SourceRow],
) -> Result<(Vec<i64>, Vec<BatchIdentities>)> {
    let own = sources_with(shape, &model.shaping, sources).map(|source| store.row_batches(source.id, RowKind::Shaped));
    let ids = own.collect::<Result<Vec<_>>>()?.concat();
    let read = |&id: &i64| store.read_rows(id).map(|rows| Identities::of(&rows.batch, &rows.provenance, shape));
    let identities = ids.iter().par_map(read).collect::<Result<_>>()?;
    Ok((ids, identities))
}

/// The rows that later ones replace, by the id of their batch.
pub(super) fn replaced_rows(store: &Store, model: &Model, sources: &[SourceRow]) -> Result<HashMap<i64, FixedBitSet>> {
    let mut replaced = HashMap::default();
    for shape in model.shaping.shapes.iter().filter(|shape| !shape.identity.is_empty()) {
        let (ids, identities) = stored_identities(store, (shape, model), sources)?;
        replaced.extend(ids.into_iter().zip(Identities::replaced(&identities)));
    }
    Ok(replaced)
}

impl Pipeline {
    /// For the archive's model. It is kept until that or a look-up changes.
    pub(super) fn shaper(&mut self) -> Result<Shaper> {
        let shaper = match self.shaper.take() {
            Some(shaper) => shaper,
            None => load_shaper(&self.store, &self.indexes.model, &self.store.sources)?,
        };
        Ok(self.shaper.insert(shaper).clone())
    }

    /// Whether the stored events would differ under `model`.
    pub(super) fn makes_other_events(&self, model: &Model) -> bool {
        let (old, new) = (&self.indexes.model.shaping, &model.shaping);
        let is_reshaped = |source: &SourceRow| old.shape_for(source.known_as()) != new.shape_for(source.known_as());
        let is_enriched_alike = self.indexes.model.extractions == model.extractions
            && (&old.attributes, &old.type_names) == (&new.attributes, &new.type_names);
        self.store.sources.iter().any(|source| !is_enriched_alike || is_reshaped(source))
    }

    /// Does what earlier changes have made due. Returns warnings.
    pub fn settle(&mut self, progress: &Progress) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        if self.store.is_due(Due::Restoring)? {
            warnings.extend(self.restore_skipped(progress)?.into_iter().map(Warning::from));
        }
        if self.store.is_due(Due::Shaping)?
            || (self.store.is_due(Due::Replacing)? && !self.withdraw_replaced(progress)?)
        {
            warnings.extend(self.reshape(&self.indexes.model.clone(), progress)?);
        }
        Ok(warnings)
    }

    /// Stores `model` and the events that it gives, in one transaction. Returns warnings.
    pub(super) fn reshape(&mut self, model: &Model, progress: &Progress) -> Result<Vec<Warning>> {
        let is_shaped = |source: &SourceRow| source.has_rows() || model.shaping.shape_for(source.known_as()).is_some();
        self.separate(&Vec::from_iter(self.store.sources.iter().filter(|source| is_shaped(source)).cloned()))?;
        let (store, mut sources) = (&self.store, self.store.sources.clone());
        progress.begin("Revising the stored events", store.len() as u64);
        let warnings = store.rewrite(|rewrite| {
            for source in sources.iter_mut().filter(|source| is_shaped(source)) {
                set_rows_apart(store, rewrite, source, model)?;
            }
            share_places(model, &mut sources);
            let shaper = load_shaper(store, model, &sources)?;
            let mut work = Reshaping { store, rewrite, model, shaper, tallies: HashMap::default(), progress };
            work.enrich_events(&sources)?;
            let replaced = replaced_rows(store, model, &sources)?;
            sources.iter().filter(|source| source.has_rows()).try_for_each(|own| work.make_events(own, &replaced))?;
            rewrite.set_model_text(&model.text)?;
            rewrite.mark_reshaped()?;
            work.account_for(&mut sources, &self.indexes.model)
        })?;
        self.reopen().map(|()| warnings)
    }
}

/// Keeps a source's rows, unless they are kept already, and takes its events away.
fn set_rows_apart(store: &Store, rewrite: &Rewrite<'_>, source: &mut SourceRow, model: &Model) -> Result<()> {
    for stored in StoredRows::of(store, source)? {
        if let StoredRows::Events(batch) = stored {
            rewrite.keep_rows(batch, source.id, &stored.read(store)?)?;
        }
    }
    source.state.place = rewrite.place_of(source)?;
    source.state.shaped = Some(used_columns(source, model.shaping.shape_for(source.known_as())));
    rewrite.remove_events(source.id)
}

/// A newer export stands where the first one stood in import order, which decides between steps of the same day.
fn share_places(model: &Model, sources: &mut [SourceRow]) {
    let mut firsts: HashMap<&str, Option<i64>> = HashMap::default();
    for source in sources {
        let Some(shape) = model.shaping.shape_for(source.known_as()).filter(|own| !own.identity.is_empty()) else {
            continue;
        };
        let first = firsts.entry(&shape.pattern).or_default();
        *first = first.or(source.state.place);
        source.state.place = *first;
    }
}

struct Reshaping<'a> {
    store: &'a Store,
    rewrite: &'a Rewrite<'a>,
    model: &'a Model,
    shaper: Shaper,
    /// By source.
    tallies: HashMap<i64, ShapeTally>,
    progress: &'a Progress,
}

impl Reshaping<'_> {
    /// Revises the events that are their own rows. Those to which the model adds nothing, now as before, stay.
    fn enrich_events(&mut self, sources: &[SourceRow]) -> Result<()> {
        let (store, plain) =
            (self.store, Vec::from_iter(sources.iter().filter(|own| !own.has_rows()).map(|own| own.id)));
        let is_plain = |&batch: &usize| store.batches[batch].source.is_none_or(|id| plain.binary_search(&id).is_ok());
        let revise = |&batch: &usize| {
            let mut events = RowBatch { batch: store.read_batch(batch)?, provenance: store.read_provenance(batch)? };
            let (had_any, mut tally) = (strip(&mut events), ShapeTally::default());
            let size = |events: &RowBatch| events.batch.columns.len() + events.provenance.consumed.len();
            let bare = size(&events);
            extract(&mut events.batch, &self.model.extractions);
            self.shaper.enrich(&mut events, &mut tally);
            let differs = had_any || size(&events) > bare;
            Ok((differs.then(|| Addition::new(events.batch, &events.provenance, Vec::new())).transpose()?, tally))
        };
        for run in Vec::from_iter((0..store.batches.len()).filter(is_plain)).chunks(rayon::current_num_threads()) {
            self.progress.check()?;
            for (&batch, (addition, tally)) in run.iter().zip(run.iter().par_map(revise).collect::<Result<Vec<_>>>()?) {
                let source = store.first_source(batch)?;
                addition.iter().try_for_each(|addition| self.rewrite.replace_batch(batch, addition))?;
                self.tallies.entry(source).or_default().absorb(tally);
                self.progress.advance(store.batches[batch].positions.len() as u64);
            }
        }
        Ok(())
    }

    fn make_events(&mut self, source: &SourceRow, replaced: &HashMap<i64, FixedBitSet>) -> Result<()> {
        let (store, shaper, none) = (self.store, &self.shaper, FixedBitSet::new());
        let make = |id: &i64| {
            let (rows, mut tally) = (store.read_rows(*id)?, ShapeTally::default());
            let Shaped { events, numbering, holes } =
                shaper.events(&rows, source, replaced.get(id).unwrap_or(&none), &mut tally)?;
            let mut addition = Addition::new(events.batch, &events.provenance, Vec::new())?;
            addition.numbering = Some(numbering);
            Ok((addition, holes, tally))
        };
        for run in store.row_batches(source.id, RowKind::Shaped)?.chunks(rayon::current_num_threads()) {
            self.progress.check()?;
            for (&id, (addition, holes, tally)) in run.iter().zip(run.iter().par_map(make).collect::<Result<Vec<_>>>()?)
            {
                self.rewrite.add_events(source, id, &addition, holes)?;
                self.tallies.entry(source.id).or_default().absorb(tally);
                self.progress.advance(addition.batch.len() as u64);
            }
        }
        Ok(())
    }

    /// Saves the sources' new counts. Returns the warnings that the `earlier` model has not given already.
    fn account_for(mut self, sources: &mut [SourceRow], earlier: &Model) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for source in sources {
            let tally = self.tallies.remove(&source.id).unwrap_or_default();
            let shape = self.shaper.shape_of(source);
            let is_alike = earlier.shaping.shape_for(source.known_as()) == shape
                && earlier.shaping.attributes == self.model.shaping.attributes
                && tally.unmatched.iter().all(|(table, (keys, _))| {
                    source.state.unmatched.get(table).is_some_and(|(known, _)| keys <= known)
                });
            let said = if is_alike { Vec::new() } else { tally.warnings(shape) };
            warnings.extend(said.into_iter().map(|warning| warning.in_file(&source.name)));
            if source.has_rows() {
                let RecordCounts { read, added, duplicates, rejected, .. } = source.counts;
                source.counts = RecordCounts { read, added, duplicates, rejected, ..tally.counts };
            }
            source.state.unmatched = tally.unmatched;
            self.rewrite.save_source(source)?;
        }
        warnings.extend(self.shaper.lookups().iter().filter_map(|lookup| lookup.warning.clone()));
        Ok(warnings)
    }
}
