//! What orders the hits of a search: their relevance, or keys made of the values that the user sorts by.

use std::sync::{Arc, OnceLock};

use super::relevance::Relevance;
use super::{HitValues, Hits, Sort};
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Severity, Value, Zone};
use crate::expr::quote_name;
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::wording::unknown;

/// Each list has an entry for each hit, in ascending number.
pub(super) enum Order {
    Newest,
    /// The lowest first.
    Keys(Vec<i64>),
    /// Scores are worked out when first asked for, which totals, tables and charts never do.
    Relevance(Arc<Relevance>, OnceLock<Vec<f32>>),
}

impl Hits {
    /// Does what the first page would, in a way that can be cancelled.
    pub fn score(&self, snapshot: &Snapshot, progress: &Progress) -> Result<()> {
        if let Order::Relevance(relevance, scores) = &self.order
            && scores.get().is_none()
        {
            // Outside the lock, since a thread of the pool that waited for it could be the one that holds it.
            let own = relevance.scores(snapshot, self, progress);
            progress.check()?;
            scores.get_or_init(|| own);
        }
        Ok(())
    }

    /// The sort key of the hit that has so many before it in ascending number. They must have been scored.
    #[inline]
    pub(super) fn sort_key(&self, index: usize) -> i64 {
        match &self.order {
            Order::Newest => 0,
            Order::Keys(keys) => keys[index],
            // The bits of a positive float sort like the float.
            Order::Relevance(_, scores) => scores.get().map_or(0, |scores| -i64::from(scores[index].to_bits())),
        }
    }
}

/// Gives all hits keys that order them by a time, a metric, an attribute or an expression.
pub(super) fn sort(
    snapshot: &Snapshot,
    all_hits: &mut [Hits],
    sort: &Sort,
    zone: &Zone,
    progress: &Progress,
) -> Result<()> {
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
    let directed = |key: Option<i64>| key.map_or(i64::MAX, |key| if sort.descending { -key } else { key });
    if is_time {
        for hits in all_hits {
            let mut starts = hits.unit.times(snapshot)[0].cursor();
            let key = |number| directed(starts.at(number).get().map(|time| time.micros()));
            hits.order = Order::Keys(hits.numbers.ones().map(key).collect());
        }
        return Ok(());
    }
    let values_of = |hits: &Hits| {
        let (values, mut all) = (HitValues::lenient(snapshot, hits.unit, &expression)?, Vec::new());
        values.in_parts(&hits.numbers, zone, progress, |value| value.into_owned(), |_, own| all.extend(own))?;
        Ok(all)
    };
    // Keys are made for all units together, since the sets of rank 2 share one list.
    let values = all_hits.iter().map(values_of).collect::<Result<Vec<Vec<Value<'_>>>>>()?.concat();
    let built_in = catalog.field(&sort.name).and_then(|found| catalog.as_built_in(&found.field));
    let is_metric = specs.iter().any(|spec| spec.metric(&sort.name).is_some());
    let mut keys = ascending_keys(&values, built_in == Some(BuiltIn::Severity) && !is_metric).into_iter().map(directed);
    for hits in all_hits {
        hits.order = Order::Keys(keys.by_ref().take(hits.count).collect());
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
