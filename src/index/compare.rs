//! Holds an archive's indexes against ones that were computed afresh from the same events.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Snapshot;
use crate::event::{Field, FieldRef, Position, Value};
use crate::expr::Instance;
use crate::progress::Progress;
use crate::store::Labels;
use crate::wording::counted;

/// Running sums add in the order of arrival, and so may differ in their last digits.
const TOLERANCE: f64 = 1e-9;

fn is_near(a: Option<f64>, b: Option<f64>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * a.abs().max(b.abs()).max(1.0))
}

fn agree(a: &Value<'_>, b: &Value<'_>) -> bool {
    a.to_text() == b.to_text() || (a.as_number().is_some() && is_near(a.as_number(), b.as_number()))
}

impl Snapshot {
    /// Where it differs from `fresh`.
    pub fn differences(&self, fresh: &Self) -> Vec<String> {
        let mut found = Vec::new();
        let head = |snapshot: &'_ Self, event: Position| {
            let store = &snapshot.store;
            (
                store.id(event),
                store.is_withdrawn(event),
                store.time(event),
                store.end(event),
                snapshot.indexes.words.lengths.get(event as usize),
            )
        };
        let is_same = |event: Position| {
            head(self, event) == head(fresh, event) && self.store.type_name(event) == fresh.store.type_name(event)
        };
        if self.store.len() != fresh.store.len() || !(0..self.store.len() as Position).all(is_same) {
            return vec!["the saved types and times of the events differ from the stored ones".into()];
        }
        let has_same_meaning = |event: Position| {
            let [own, twin] = [&self.store, &fresh.store].map(|store| {
                (store.severity(event), store.pattern(event).map(|number| store.pattern_names().get(number)))
            });
            own == twin
        };
        if !(0..self.store.len() as Position).all(has_same_meaning) {
            found.push("the saved severities and patterns differ from those of the events".into());
        }
        if !self.has_labels_of(fresh) {
            found.push("the saved values of attributes differ from those of the events".into());
        }
        if self.indexes.words.digest() != fresh.indexes.words.digest() {
            found.push("the search index differs from the words of the events".into());
        }
        for (correlation, spec) in self.model().correlations.iter().enumerate() {
            let differing =
                self.differing_instances(fresh, correlation) + u64::from(!self.has_sound_instance_labels(correlation));
            found.extend(
                (differing > 0).then(|| {
                    format!("`{}` differs from a recomputation in {}", spec.name, counted(differing, "place"))
                }),
            );
        }
        found
    }

    /// Which attributes have label columns depends on how events were cut into batches, so `fresh` may have to load them.
    fn has_labels_of(&self, fresh: &Self) -> bool {
        let (store, twin_store) = (&self.store, &fresh.store);
        Labels::all_stored(store).all(|own| {
            let Some(name) = own.stored_name(store).flatten() else { return true };
            let field = Field::Attribute(Vec::from_iter(twin_store.catalog.attributes.find(name)));
            let field = FieldRef { event_types: None, field };
            let Ok(twin) = Labels::load(twin_store, &field, None, &Progress::default()) else { return false };
            let [mut own, mut twin] =
                [(&own, store), (&twin, twin_store)].map(|(labels, store)| (labels.reader(store), labels.names(store)));
            (0..store.len() as Position).all(|event| {
                let [own, twin] = [&mut own, &mut twin].map(|(reader, names)| {
                    let mut digest = 0;
                    reader.visit(event, |label| digest = xxh3_64_with_seed(names.get(label).as_bytes(), digest));
                    digest
                });
                own == twin
            })
        })
    }

    /// Whether what is kept for facets and groups is what the instances' events have.
    fn has_sound_instance_labels(&self, correlation: usize) -> bool {
        let (store, membership) = (&self.store, self.membership(correlation));
        let numbers = Vec::from_iter(membership.instances().filter(|&number| !membership.is_overlaid(number)));
        Labels::all_stored(store).all(|labels| {
            let Some(kept) = self.indexes.correlations[correlation].labels.of(store, &labels) else { return true };
            let mut counts = vec![0; labels.names(store).len()];
            kept.count(&numbers, &mut counts);
            let mut reader = labels.reader(store);
            let is_last = |(&number, last): (&u32, u32)| {
                let mut own = Vec::new();
                let members = self.instance(correlation, number).members();
                members.iter().rev().for_each(|&event| reader.visit(event, |label| own.push(label)));
                let is_last = own.first().copied().unwrap_or(u32::MAX) == last;
                own.sort_unstable();
                own.dedup();
                own.iter().for_each(|&label| counts[label as usize] = counts[label as usize].wrapping_sub(1));
                is_last
            };
            numbers.iter().zip(kept.last(&numbers)).all(is_last) && counts.iter().all(|left| *left == 0)
        })
    }

    /// Instances are numbered as they arose, so they are paired by their first event and their key.
    fn instances_by_name(&self, correlation: usize) -> HashMap<(Position, Option<&str>), u32> {
        let name = |number| {
            (self.instance(correlation, number).members()[0], self.indexes.correlations[correlation].key(number))
        };
        self.membership(correlation).instances().map(|number| (name(number), number)).collect()
    }

    fn differing_instances(&self, fresh: &Self, correlation: usize) -> u64 {
        let (spec, [own, theirs]) =
            (self.spec(correlation), [self, fresh].map(|snapshot| snapshot.instances_by_name(correlation)));
        let (metrics, alerts) = (0..spec.metric_names().len(), 0..spec.alerts.len());
        let is_raised = |snapshot: &Self, alert, number| snapshot.indexes.metrics[correlation].is_raised(alert, number);
        let is_same = |number: u32, twin: u32| {
            let (a, b) = (self.instance(correlation, number), fresh.instance(correlation, twin));
            a.members() == b.members()
                && a.membership.words().get(number as usize) == b.membership.words().get(twin as usize)
                && metrics.clone().all(|metric| agree(&a.metric(metric), &b.metric(metric)))
                && alerts
                    .clone()
                    .all(|alert| is_raised(self, alert, Some(number)) == is_raised(fresh, alert, Some(twin)))
        };
        let same =
            own.iter().filter(|(name, number)| theirs.get(name).is_some_and(|twin| is_same(**number, *twin))).count();
        let is_same_overall = |metric: &usize| {
            let [a, b] = [self, fresh].map(|snapshot| snapshot.overall(correlation, *metric));
            a.count == b.count && is_near(a.sum, b.sum) && is_near(a.min, b.min) && is_near(a.max, b.max)
        };
        let overall = metrics.clone().filter(|metric| !is_same_overall(metric)).count()
            + alerts.clone().filter(|&alert| is_raised(self, alert, None) != is_raised(fresh, alert, None)).count();
        (own.len().max(theirs.len()) - same + overall) as u64
    }
}
