//! The order of hits, and pages of them.

use std::cell::Cell;
use std::collections::BinaryHeap;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::{HitValues, Hits, Outcome, Rank, Sort, Unit};
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Severity, Value, Zone};
use crate::expr::quote_name;
use crate::index::Snapshot;
use crate::sorting::Arrange;

use crate::wording::unknown;

/// A page that ends within this many hits is picked with a heap; a deeper one sorts them all, once.
const SHALLOW_HITS: usize = 2048;

/// One hit. The fields are in the order in which hits sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct HitRef {
    sort_key: i64,
    /// Ties go to the newest, and equal times keep import order.
    age: i64,
    /// 0 for an event, else the correlation's number plus one: a third the size of a `Unit`.
    unit: u32,
    pub number: u32,
}

impl HitRef {
    pub fn unit(self) -> Unit {
        self.unit.checked_sub(1).map_or(Unit::Event, |correlation| Unit::Instance(correlation as usize))
    }
}

impl Hits {
    /// Those whose sort key is wanted.
    fn refs<'a>(&'a self, snapshot: &'a Snapshot, is_wanted: impl Fn(i64) -> bool) -> impl Iterator<Item = HitRef> {
        let unit = if let Unit::Instance(correlation) = self.unit { correlation as u32 + 1 } else { 0 };
        // Backwards, because late imports tend to be newest, and so fill a heap with winners at once.
        let keys = (0..self.count).rev().map(|index| self.sort_keys.get(index).copied().unwrap_or(0));
        self.numbers.ones().rev().zip(keys).filter(move |(_, key)| is_wanted(*key)).map(move |(number, sort_key)| {
            HitRef {
                sort_key,
                age: self.unit.start(snapshot, number as u32).get().map_or(i64::MAX, |start| -start.micros()),
                unit,
                number: number as u32,
            }
        })
    }

    /// The hits' numbers in the order of the list.
    pub fn in_order(&self, snapshot: &Snapshot) -> Vec<u32> {
        let mut hits: Vec<_> = self.refs(snapshot, |_| true).collect();
        hits.par_sort_unstable();
        hits.into_iter().map(|hit| hit.number).collect()
    }
}

/// Takes pages from an outcome.
#[derive(Default)]
pub(crate) struct Pager {
    sorted: [OnceLock<Vec<HitRef>>; 3],
}

impl Pager {
    /// Up to `limit` hits of one rank, from `offset` on.
    pub fn page(&self, snapshot: &Snapshot, outcome: &Outcome, rank: Rank, offset: usize, limit: usize) -> Vec<HitRef> {
        // A hit with a later key than the worst on a full page is dropped before its time is looked up.
        let latest_key = Cell::new(i64::MAX);
        let of_rank = outcome.hits.iter().filter(|hits| hits.unit.rank(snapshot) == rank);
        let hits = of_rank.flat_map(|hits| hits.refs(snapshot, |key| key <= latest_key.get()));
        let end = offset.saturating_add(limit);
        if end > SHALLOW_HITS {
            let sorted = self.sorted[usize::from(rank.number() - 1)].get_or_init(|| {
                let mut hits: Vec<_> = hits.collect();
                hits.sort_unstable();
                hits
            });
            return sorted.iter().skip(offset).take(limit).copied().collect();
        }
        let mut best = BinaryHeap::with_capacity(end);
        hits.for_each(|hit| {
            if best.len() < end {
                best.push(hit);
            } else if let Some(mut worst) = best.peek_mut().filter(|worst| hit < **worst) {
                latest_key.set(worst.sort_key);
                *worst = hit;
            }
        });
        best.into_sorted_vec().into_iter().skip(offset).collect()
    }
}

/// Gives all hits keys that order them by a time, a metric, an attribute or an expression.
pub(super) fn sort(snapshot: &Snapshot, all_hits: &mut [Hits], sort: &Sort, zone: &Zone) -> Result<()> {
    let catalog = &snapshot.store.catalog;
    let specs = &snapshot.model().correlations;
    let is_time =
        sort.name.eq_ignore_ascii_case("time") || (sort.name == "start" && catalog.attribute("start").is_none());
    let is_name = catalog.field(&sort.name).is_some() || specs.iter().any(|spec| spec.metric(&sort.name).is_some());
    let expression = if is_name || is_time { quote_name(&sort.name) } else { sort.name.as_str().into() };
    if !is_name && !is_time && sort.name.contains(|c| "(`+-*/<>=".contains(c)) {
        HitValues::check_known(snapshot, &expression)?;
    } else if !is_name && !is_time {
        let metrics: Vec<String> = specs.iter().flat_map(|spec| spec.metric_names()).collect();
        return Err(Error::Request(unknown(
            "metric or attribute",
            &sort.name,
            metrics.iter().map(String::as_str).chain(catalog.field_names()),
        )));
    }
    let values_of = |hits: &Hits| match is_time {
        true => Ok(hits.iter().map(|number| hits.unit.start(snapshot, number).get().into()).collect()),
        false => {
            HitValues::lenient(snapshot, hits.unit, &expression)?
                .map(&hits.iter().collect::<Vec<_>>(), zone, |value| value.into_owned())
        }
    };
    // Keys are made for all units together, since the sets of rank 2 share one list.
    let values = all_hits.iter().map(values_of).collect::<Result<Vec<Vec<Value<'_>>>>>()?.concat();
    let built_in = catalog.field(&sort.name).and_then(|found| catalog.as_built_in(&found.field));
    let is_metric = specs.iter().any(|spec| spec.metric(&sort.name).is_some());
    let mut keys = ascending_keys(&values, built_in == Some(BuiltIn::Severity) && !is_metric)
        .into_iter()
        .map(|key| key.map_or(i64::MAX, |key| if sort.descending { -key } else { key }));
    for hits in all_hits {
        hits.sort_keys = keys.by_ref().take(hits.count).collect();
    }
    Ok(())
}

/// Numbers that sort like the values, and `None` for null.
fn ascending_keys(values: &[Value<'_>], are_severities: bool) -> Vec<Option<i64>> {
    let all = |is_kind: fn(&Value<'_>) -> bool| values.iter().all(|value| value.is_null() || is_kind(value));
    if all(|value| value.as_time().is_some()) {
        return values.iter().map(|value| Some(value.as_time()?.micros())).collect();
    }
    if all(|value| value.as_number().is_some_and(|number| number.abs() < 9e15)) {
        let key = |number: f64| number.abs().to_bits() as i64 * if number < 0.0 { -1 } else { 1 };
        return values.iter().map(|value| value.as_number().map(key)).collect();
    }
    let severity = |value: &Value<'_>| if let Value::Text(text) = value { Severity::named(text) } else { None };
    if are_severities {
        return values.iter().map(|value| Some(severity(value)? as i64)).collect();
    }
    let mut order: Vec<usize> = (0..values.len()).filter(|&index| !values[index].is_null()).collect();
    order.par_arrange_by(|&a, &b| values[a].sort_order(&values[b]));
    let mut keys = vec![None; values.len()];
    for (key, equal) in (0..).zip(order.chunk_by(|&a, &b| values[a].sort_order(&values[b]).is_eq())) {
        equal.iter().for_each(|&index| keys[index] = Some(key));
    }
    keys
}
