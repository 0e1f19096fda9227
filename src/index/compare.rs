//! Holds an archive's indexes against ones that were computed afresh from the same events.

use std::path::Path;

use foldhash::HashMap;

use super::Snapshot;
use crate::event::{Position, Value};
use crate::expr::Instance;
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
    /// Where it differs from `fresh`. Each comes with its folder.
    pub fn differences(&self, folder: &Path, fresh: &Self, fresh_folder: &Path) -> Vec<String> {
        let mut found = Vec::new();
        let head = |snapshot: &'_ Self, event: Position| {
            let store = &snapshot.store;
            (
                store.id(event),
                store.is_withdrawn(event),
                store.time(event),
                store.end(event),
                snapshot.instances.words.get(event as usize),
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
        if self.text.digest(folder).is_none_or(|own| Some(own) != fresh.text.digest(fresh_folder)) {
            found.push("the search index differs from the words of the events".into());
        }
        for (correlation, spec) in self.model().correlations.iter().enumerate() {
            let differing = self.differing_instances(fresh, correlation);
            found.extend(
                (differing > 0).then(|| {
                    format!("`{}` differs from a recomputation in {}", spec.name, counted(differing, "place"))
                }),
            );
        }
        found
    }

    /// Instances are numbered as they arose, so they are paired by their first event and their key.
    fn instances_by_name(&self, correlation: usize) -> HashMap<(Position, Option<&str>), u32> {
        let name = |number| {
            (self.instance(correlation, number).members()[0], self.instances.correlations[correlation].key(number))
        };
        self.membership(correlation).instances().map(|number| (name(number), number)).collect()
    }

    fn differing_instances(&self, fresh: &Self, correlation: usize) -> u64 {
        let (spec, [own, theirs]) =
            (self.spec(correlation), [self, fresh].map(|snapshot| snapshot.instances_by_name(correlation)));
        let (metrics, alerts) = (0..spec.metric_names().len(), 0..spec.alerts.len());
        let is_raised =
            |snapshot: &Self, alert, number| snapshot.instances.metrics[correlation].is_raised(alert, number);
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
