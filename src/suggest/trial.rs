//! Tries a model on the stored events without applying it.

use fixedbitset::FixedBitSet;
use serde::Serialize;

use crate::correlate::{Arrival, Correlation, Hub, correlate, hubs};
use crate::error::Result;
use crate::event::{Batch, Catalog, Column, readable_span};
use crate::model::{Linking, Model};
use crate::progress::Progress;
use crate::search::Rank;
use crate::store::Store;

/// What a correlation gives.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Reach {
    /// How many events are in some instance.
    pub events: u64,
    /// Their share of all events, from 0 to 1.
    pub coverage: f64,
    /// How many instances there are.
    pub instances: u64,
    /// The number of events in the largest.
    pub largest: u64,
    /// Keys that join much of the archive into one instance.
    pub hubs: Vec<Hub>,
}

/// The correlations of a model, with what each would give.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ModelTrial {
    /// Sets before bridges.
    pub correlations: Vec<CorrelationOutline>,
    /// How many events the figures rest on.
    pub events: u64,
    pub(crate) shaping: crate::model::Shaping,
}

/// One set or bridge as it is declared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CorrelationOutline {
    /// Its name.
    pub name: String,
    /// 2 for a set, 3 for a bridge.
    pub rank: Rank,
    /// For a set: where each type holds the key.
    pub keys: Vec<KeyOutline>,
    /// For a set that splits its keys: the gap, such as `30m`.
    pub gap: Option<String>,
    /// For a bridge: the sets that it joins.
    pub sets: Vec<String>,
    /// What it gives.
    pub reach: Reach,
    pub(crate) label: Option<crate::model::Label>,
}

/// One type's key in a set.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KeyOutline {
    /// The type, or `*`.
    pub event_type: String,
    /// The attribute; `a + b` for a composite key, and `a or b` for alternatives.
    pub key: String,
    /// The archive's types that the rule gives a key.
    pub linked_types: Vec<String>,
}

fn new_correlations(model: &Model) -> Vec<Correlation> {
    model.correlations.iter().map(|spec| Correlation::new(&spec.linking)).collect()
}

pub(super) fn reach(model: &Model, correlations: &[Correlation], number: usize) -> Reach {
    let membership = &correlations[number].membership;
    let events = membership.totals().linked_events;
    let sizes = || membership.instances().map(|instance| u64::from(membership.size(instance)));
    let coverage = events as f64 / membership.event_count().max(1) as f64;
    Reach {
        events,
        coverage,
        instances: sizes().count() as u64,
        largest: sizes().max().unwrap_or(0),
        hubs: hubs(model, correlations, number),
    }
}

impl ModelTrial {
    pub(crate) fn run(store: &Store, model: &Model, most_batches: usize, progress: &Progress) -> Result<Self> {
        let (batches, mut correlations, mut events) =
            (store.batches.len().min(most_batches), new_correlations(model), 0);
        progress.begin("Counting instances", batches as u64);
        for batch in 0..batches {
            progress.check()?;
            let batch = store.read_batch(batch)?;
            correlate_next(model, &mut correlations, &batch, &store.withdrawn.events);
            events += batch.len() as u64;
            progress.advance(1);
        }
        correlations.iter_mut().for_each(Correlation::settle);
        Ok(Self {
            correlations: (0..correlations.len())
                .map(|number| outline(store, model, number, reach(model, &correlations, number)))
                .collect(),
            events,
            shaping: model.shaping.clone(),
        })
    }
}

fn outline(store: &Store, model: &Model, number: usize, reach: Reach) -> CorrelationOutline {
    let (spec, catalog) = (&model.correlations[number], &store.catalog);
    let mut outline = CorrelationOutline {
        name: spec.name.clone(),
        rank: Rank::Direct,
        keys: Vec::new(),
        gap: None,
        sets: Vec::new(),
        label: spec.label.clone(),
        reach,
    };
    match &spec.linking {
        Linking::Bridge(sets) => {
            (outline.rank, outline.sets) =
                (Rank::Bridged, sets.iter().map(|&set| model.correlations[set].name.clone()).collect())
        }
        Linking::Set(set) => {
            outline.gap = set.gap_micros.map(|micros| readable_span(micros as f64 / 1e6).replace(' ', ""));
            for (number, rule) in set.rules.iter().enumerate().filter(|(_, rule)| !rule.is_inherited) {
                let has = |attributes: &Vec<u32>, wanted: &String| {
                    attributes
                        .iter()
                        .any(|&attribute| crate::event::is_named(catalog.attributes.get(attribute), wanted))
                };
                let is_ruled = |name: &str| {
                    set.rule_for(name).is_some_and(|own| {
                        own == number || (set.rules[own].is_inherited && set.rules[own].keys == rule.keys)
                    })
                };
                let linked = catalog.types.iter().zip(&catalog.attributes_of_type).filter(|(name, attributes)| {
                    is_ruled(name) && rule.keys.iter().any(|parts| parts.iter().all(|part| has(attributes, part)))
                });
                let key =
                    rule.keys.iter().map(|parts| parts.join(" + ").replace("*.", "")).collect::<Vec<_>>().join(" or ");
                outline.keys.push(KeyOutline {
                    event_type: rule.event_type.clone().unwrap_or("*".into()),
                    key,
                    linked_types: linked.map(|(name, _)| name.to_owned()).collect(),
                });
            }
        }
    }
    outline
}

/// Some events in memory.
pub(super) struct Sample(Vec<Batch>);

impl Sample {
    pub fn new(mut batches: Vec<Batch>) -> Self {
        batches.retain(|batch| batch.len() > 0);
        Self(batches)
    }

    /// About `most` of the archive's events: the first of each source.
    pub fn read(store: &Store, most: usize, progress: &Progress) -> Result<Self> {
        progress.begin("Looking for keys", 0);
        let (share, mut taken) = (most / store.sources.len().max(1), foldhash::HashMap::<_, usize>::default());
        let (mut batches, mut events) = (Vec::new(), 0);
        for (number, batch) in store.batches.iter().enumerate() {
            let own = taken.entry(batch.source).or_default();
            if events < 2 * most && (*own <= share || store.len() <= most || batch.source.is_none()) {
                progress.check()?;
                (*own, events) = (*own + batch.positions.len(), events + batch.positions.len());
                batches.push(store.read_batch(number)?);
            }
        }
        Ok(Self(batches))
    }

    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::default();
        self.0.iter().for_each(|batch| _ = catalog.add(&batch.head));
        catalog
    }

    pub fn event_type(&self, mut event: u32) -> &str {
        let holds = |batch: &&Batch| event.checked_sub(batch.len() as u32).map(|later| event = later).is_none();
        self.0.iter().find(holds).map_or("", |batch| batch.event_type(event as usize))
    }

    /// For each event, how many come before it in event order.
    pub fn places_in_event_order(&self) -> Vec<u32> {
        let mut order: Vec<_> = self.0.iter().flat_map(|batch| &batch.head.times).zip(0_usize..).collect();
        order.sort_unstable();
        let mut places = vec![0; order.len()];
        order.iter().zip(0..).for_each(|((_, event), place)| places[*event] = place);
        places
    }

    /// The attribute's column in each batch, with the position of the batch's first event.
    pub fn columns<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (usize, &'a Column)> {
        let firsts = self.0.iter().scan(0, |next, batch| Some(std::mem::replace(next, *next + batch.len())));
        firsts.zip(&self.0).filter_map(move |(first, batch)| {
            Some((first, &batch.columns[batch.column_names().position(|known| known == name)?]))
        })
    }

    pub fn correlate(&self, model: &Model) -> Vec<Correlation> {
        let mut correlations = new_correlations(model);
        self.0.iter().for_each(|batch| correlate_next(model, &mut correlations, batch, &FixedBitSet::new()));
        correlations.iter_mut().for_each(Correlation::settle);
        correlations
    }
}

fn correlate_next(model: &Model, correlations: &mut [Correlation], batch: &Batch, withdrawn: &FixedBitSet) {
    let first = correlations.first().map_or(0, |any| any.membership.event_count());
    correlate(model, correlations, Arrival { batch, first, words: &[], withdrawn });
}
