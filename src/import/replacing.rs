//! Takes out the events of rows that later ones have replaced, without building the indexes anew.
//!
//! Correlations cannot fall apart, so this holds only where each event that goes has a new one with the same keys.
//! That is the usual case: an order's dates and amounts change, and its number does not.

use foldhash::{HashMap, HashSet};

use super::Pipeline;
use super::reshape::replaced_rows;
use super::shape::ShapeTally;
use crate::correlate::Correlation;
use crate::error::Result;
use crate::event::MICROS_PER_DAY;
use crate::event::Position;
use crate::model::Linking;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::store::{RecordCounts, RowKind, SourceRow};

/// Once more than one event in so many is withdrawn, they are rather left out for good.
const EVENTS_PER_WITHDRAWN: usize = 4;

impl Pipeline {
    /// False, and nothing changed, if the events must be made anew instead.
    pub(super) fn withdraw_replaced(&mut self, progress: &Progress) -> Result<bool> {
        progress.begin("Taking out the replaced rows", 0);
        let (events, sources) = self.replaced_events()?;
        let (store, mut of_type) = (&self.store, HashMap::<u32, u64>::default());
        events.iter().for_each(|&event| *of_type.entry(store.types.at(event as usize)).or_default() += 1);
        let ends_a_type = of_type.iter().any(|(own, count)| store.catalog.type_counts[*own as usize] == *count);
        if ends_a_type
            || self.are_bare_dates(&events, &sources)
            || (store.len() - store.event_count() + events.len()) * EVENTS_PER_WITHDRAWN > store.len()
        {
            return Ok(false);
        }
        self.update_indexes(progress)?;
        self.indexes.correlations.iter_mut().par_for_each(Correlation::settle);
        if !self.have_successors(&events) {
            return Ok(false);
        }
        let batches = self.store.withdraw(&events, sources)?;
        let (store, index) = (&self.store, &mut self.indexes);
        index.correlations.iter_mut().zip(&index.model.correlations).par_for_each(|(correlation, spec)| {
            correlation
                .membership
                .withdraw(&events, &index.words.lengths, |event| (store.time(event), store.end(event)));
            batches.iter().for_each(|(batch, rows)| correlation.forget_ignored(&spec.linking, batch, rows));
        });
        Ok(true)
    }

    /// Steps of different tables then often tie, so the newer rows must take the place of the older in import order.
    fn are_bare_dates(&self, events: &[Position], sources: &[SourceRow]) -> bool {
        let shaping = &self.indexes.model.shaping;
        let is_local = |own: &SourceRow| {
            own.reading.zone != "UTC" || shaping.shape_for(own.known_as()).is_some_and(|shape| shape.zone.is_some())
        };
        // Midnight in any zone is a whole quarter of an hour.
        let unit = if sources.iter().any(is_local) { MICROS_PER_DAY / 96 } else { MICROS_PER_DAY };
        let is_midnight =
            |&event: &Position| self.store.time(event).get().is_some_and(|time| time.micros() % unit == 0);
        shaping.shapes.iter().filter(|shape| !shape.is_lookup()).count() > 1
            && events.iter().filter(|event| is_midnight(event)).count() * 2 > events.len()
    }

    /// The events of replaced rows that are still there, and their sources with the counts that remain.
    fn replaced_events(&mut self) -> Result<(Vec<Position>, Vec<SourceRow>)> {
        let (shaper, store) = (self.shaper()?.for_numbering(), &self.store);
        let replaced = replaced_rows(store, &self.indexes.model, &store.sources)?;
        let (mut events, mut changed, none) = (Vec::new(), Vec::new(), Default::default());
        for source in store.sources.iter().filter(|source| source.has_rows()) {
            let batches = store.row_batches(source.id, RowKind::Shaped)?;
            let count: u64 =
                batches.iter().filter_map(|id| replaced.get(id)).map(|rows| rows.count_ones(..) as u64).sum();
            if source.counts.replaced == count {
                continue;
            }
            let find = |id: &i64| {
                let mut tally = ShapeTally::default();
                let shaped =
                    shaper.events(&store.read_rows(*id)?, source, replaced.get(id).unwrap_or(&none), &mut tally)?;
                Ok((store.events_numbered(*id, &shaped.numbering, &shaped.holes)?, tally.counts))
            };
            let RecordCounts { read, added, duplicates, rejected, .. } = source.counts;
            let mut counts = RecordCounts { read, added, duplicates, rejected, ..RecordCounts::default() };
            for (own, left) in batches.iter().par_map(find).collect::<Result<Vec<_>>>()? {
                events.extend(own);
                counts += left;
            }
            changed.push(SourceRow { counts, ..source.clone() });
        }
        Ok((events, changed))
    }

    /// Whether each of these events has one in just the same instances that stays, and whose metrics are yet to come.
    fn have_successors(&self, events: &[Position]) -> bool {
        let sets = self.indexes.model.correlations.iter().zip(&self.indexes.correlations);
        let has_gap = |linking: &Linking| matches!(linking, Linking::Set(set) if set.gap_micros.is_some());
        let instances =
            |event: Position| Vec::from_iter(sets.clone().map(|(_, own)| own.membership.instances_of(event)));
        let going: HashSet<Position> = events.iter().copied().collect();
        let new = (self.committed as Position..self.store.len() as Position).filter(|event| !going.contains(event));
        let successors: HashSet<Vec<_>> = new.map(instances).collect();
        // The time of an event may be what holds a stretch together.
        let is_in_stretch = |event| {
            sets.clone().any(|(spec, own)| has_gap(&spec.linking) && !own.membership.instances_of(event).is_empty())
        };
        events.iter().all(|&event| !is_in_stretch(event) && successors.contains(&instances(event)))
    }
}
