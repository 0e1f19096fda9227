//! What only says again which rows are the hits. It is told from the rows, and never from the query.
//!
//! A condition restates the outcome if it picks exactly the hits. One that is merely strong stays a finding.

use fixedbitset::FixedBitSet;

use super::cuts::roundest;
use super::feature::{Entry, Family, Feature, Shape, Sides, Subject};
use super::{Candidate, Condition, Constraint, Miner, SampleEvent, both, without};
use crate::parallel::ParMap;
use crate::sorting::Arrange;

/// An outcome is about time if a case's duration tells this much of it.
const MUCH: f64 = 0.4;
/// A filter on time keeps the cases with any event in the period, which their starts only nearly tell.
const NEARLY_ALL: f64 = 0.7;
/// Definitions of two or three conditions are sought among so many of the narrowest.
const MOST_PARTS_TRIED: usize = 20;

/// A condition that holds for all rows of one side: the hits, or the others.
pub(super) struct Marker {
    pub feature: usize,
    /// Whose entries tell when it became known. `None` for all.
    pub codes: Option<Vec<u16>>,
    /// Whether the hits are the rows with those entries, and not those without.
    pub is_on_hits: bool,
    rows: FixedBitSet,
}

pub(super) struct Restatements {
    /// Each picks exactly the hits, or exactly the others.
    pub markers: Vec<Marker>,
    /// Those of the markers, and those that are made from them.
    pub features: FixedBitSet,
    pub is_about_time: bool,
}

impl Restatements {
    pub fn find(miner: &Miner<'_>, singles: &[Candidate]) -> Self {
        let features = miner.features;
        let explaining = |least: f64, is_wanted: &dyn Fn(&Subject) -> bool| {
            let strong = singles.iter().filter(|single| miner.explained(single) >= least);
            Vec::from_iter(
                strong.map(|single| single.clauses[0].feature).filter(|&own| is_wanted(&features[own].subject)),
            )
        };
        let times = explaining(MUCH, &|subject| matches!(subject, Subject::Metric { is_time: true, .. }));

        let sides = [miner.outcome.hits.clone(), without(&miner.everything(), &miner.outcome.hits)];
        let necessary = [0, 1].map(|side| {
            let of = |(number, feature)| necessary_condition(number, feature, &sides[side], side == 0);
            features.iter().enumerate().par_map(of).flatten().collect::<Vec<Marker>>()
        });
        let exact = |(own, side): (Vec<Marker>, &FixedBitSet)| own.into_iter().partition(|marker| marker.rows == *side);
        let (mut markers, wider): (Vec<Vec<Marker>>, Vec<Vec<Marker>>) =
            necessary.into_iter().zip(&sides).map(exact).unzip();
        let mut markers: Vec<Marker> = markers.drain(..).flatten().collect();
        // What a number is made of is known. A value or a step that picks its large ones exactly is merely strong.
        let is_nominal =
            |own: &Feature| !matches!(own.shape, Shape::Ordered { .. }) && own.family() != Family::Presence;
        markers.retain(|marker| miner.outcome.numbers.is_none() || !is_nominal(&features[marker.feature]));
        // Those who alone do a step that is the outcome say nothing against the resources of the other steps.
        let is_step = markers.iter().any(|marker| features[marker.feature].family() == Family::Step);
        let (incidental, mut defining): (Vec<usize>, Vec<usize>) =
            markers.iter().map(|marker| marker.feature).partition(|&own| is_step && features[own].has_several_per_row);
        if defining.is_empty() && miner.outcome.inputs.is_empty() {
            defining.extend(wider.into_iter().zip(&sides).flat_map(|(wider, side)| parts_of_definition(wider, side)));
            defining.extend(explaining(NEARLY_ALL, &|subject| *subject == Subject::Period { step: None }));
        }

        // Where the whole takes long, the wait in which it does is news, even if that wait picks the same cases.
        let is_duration = |&own: &usize| features[own].family() == Family::Total && times.contains(&own);
        let spares_waits = defining.iter().any(is_duration);
        let is_spared = |own: usize| spares_waits && features[own].family() == Family::Wait;
        defining.retain(|&own| !is_spared(own));
        markers.retain(|marker| !is_spared(marker.feature));

        let mut keys = miner.outcome.inputs.clone();
        for feature in defining.iter().map(|&own| &features[own]) {
            keys.push(feature.key());
            keys.extend(feature.inputs.iter().filter(|_| matches!(feature.subject, Subject::Metric { .. })).cloned());
        }
        keys.extend(times.iter().map(|&own| features[own].key()));
        let of_marker =
            || markers.iter().map(|marker| &features[marker.feature]).find(|own| own.numbers.len() == own.domain.len());
        let numbers = miner.outcome.numbers.as_ref().or_else(|| Some(&of_marker()?.numbers));
        let labels =
            singles.iter().par_map(|single| miner.is_label_of(single, numbers?).then(|| single.clauses[0].feature));
        let labels: Vec<usize> = labels.flatten().collect();
        let is_restating = |own: usize| {
            let feature = &features[own];
            let is_in_step = |&marker: &usize| !is_spared(own) && move_in_step(feature, &features[marker]);
            labels.contains(&own)
                || incidental.contains(&own)
                || keys.contains(&feature.key())
                || feature.inputs.iter().any(|input| keys.contains(input))
                || defining.iter().take(4).any(is_in_step)
        };
        let restating = (0..features.len()).par_map(|own| is_restating(own).then_some(own)).flatten();
        Self { markers, features: restating.collect(), is_about_time: !times.is_empty() }
    }

    /// A wait is a part of a duration, so it goes with it whatever the cause.
    pub fn is_symptom(&self, miner: &Miner<'_>, single: &Candidate) -> bool {
        let feature = &miner.features[single.clauses[0].feature];
        let is_span = matches!(feature.subject, Subject::Wait(..) | Subject::Metric { is_time: true, .. });
        if self.is_about_time && feature.family() == Family::Wait && miner.foretells_delay(single) {
            return false;
        }
        let moves_with_time = || match feature.family() {
            Family::TimeOfStep => !miner.delays_what_follows(single),
            Family::Step | Family::Presence | Family::Order => miner.is_usual_course(single),
            family => family == Family::Total,
        };
        (self.is_about_time && (is_span || moves_with_time())) || (is_span && miner.explained(single) >= MUCH)
    }

    /// The plainest condition that picks exactly the hits. It gives the outcome a name that no query has spelled.
    pub fn definition(&self, miner: &Miner<'_>) -> Option<Condition> {
        const MOST_VALUES: usize = 3;
        let condition = |marker: &Marker| {
            let feature = &miner.features[marker.feature];
            let condition = match (&feature.shape, &marker.codes) {
                (Shape::Flag, _) => feature.condition(&[0], !marker.is_on_hits),
                (Shape::Nominal(_), Some(codes)) if (1..=MOST_VALUES).contains(&codes.len()) => {
                    feature.condition(codes, !marker.is_on_hits)
                }
                _ => range_of_hits(feature, &miner.outcome.hits)?,
            };
            let is_general = matches!(feature.family(), Family::Total | Family::Attribute | Family::Step);
            let is_time = matches!(feature.subject, Subject::Metric { is_time: true, .. });
            Some(((!marker.is_on_hits, !is_general, !is_time, feature.family()), condition))
        };
        self.markers.iter().filter_map(condition).min_by_key(|(order, _)| *order).map(|(_, condition)| condition)
    }
}

/// With round ends, if the hits are just the rows in one range of an ordered feature.
fn range_of_hits(feature: &Feature, hits: &FixedBitSet) -> Option<Condition> {
    let Shape::Ordered { ruler, sides, .. } = feature.shape else { return None };
    let numbers = |of_hits: bool| {
        let numbered = feature.entries.iter().zip(feature.numbers.iter().copied());
        numbered.filter(move |(entry, _)| hits.contains(entry.row as usize) == of_hits).map(|(_, number)| number)
    };
    let (low, high) = (numbers(true).reduce(f64::min)?, numbers(true).reduce(f64::max)?);
    let from = numbers(false).filter(|own| *own < low).reduce(f64::max).map(|below| roundest(below, low, ruler).at);
    let to = numbers(false).filter(|own| *own > high).reduce(f64::min).map(|above| roundest(high, above, ruler).at);
    let is_exact = hits.is_subset(&feature.domain) && !numbers(false).any(|own| (low..=high).contains(&own));
    let is_searchable = match sides {
        Sides::Above => from.is_some() && to.is_none(),
        Sides::Below => from.is_none() && to.is_some(),
        Sides::Either | Sides::Any => from.or(to).is_some(),
    };
    let constraint = Constraint::Between { from, to, ruler };
    (is_exact && is_searchable).then(|| Condition { subject: feature.subject.clone(), constraint })
}

impl Miner<'_> {
    /// Whether the condition says that a number is past some limit, as `status = late` says of the duration.
    ///
    /// A strong cause can part the numbers too, but it leaves a gap, and is known before the case ends.
    fn is_label_of(&self, single: &Candidate, numbers: &[f64]) -> bool {
        const NEIGHBOURS: usize = 10;
        let (clause, outside) = (&single.clauses[0], without(&single.domain, &single.rows));
        let feature = &self.features[clause.feature];
        let range = |rows: &FixedBitSet| {
            rows.ones().fold([f64::MAX, f64::MIN], |[low, high], row| [low.min(numbers[row]), high.max(numbers[row])])
        };
        let ([own_low, own_high], [low, high]) = (range(&single.rows), range(&outside));
        let gap = (own_low - high).max(low - own_high);
        let is_of_attribute =
            matches!(feature.family(), Family::Attribute | Family::AttributeAtStep | Family::Presence);
        if !is_of_attribute || gap < 0.0 || single.counts.rows.min(outside.count_ones(..)) < 2 * NEIGHBOURS {
            return false;
        }
        let mut sorted = Vec::from_iter(single.domain.ones().map(|row| numbers[row]));
        sorted.sort_unstable_by(f64::total_cmp);
        let border = if own_low >= high { sorted.len() - single.counts.rows } else { single.counts.rows };
        let is_late = |entry: &&Entry| {
            entry.moment > 0 && entry.moment as usize * 2 >= self.sample.events_of(entry.row as usize).len() - 1
        };
        let is_known_late = feature.entries.iter().filter(is_late).count() * 10 >= feature.entries.len() * 9;
        2.0 * gap <= sorted[border + NEIGHBOURS] - sorted[border - NEIGHBOURS]
            || (is_known_late && feature.family() == Family::Attribute)
    }

    /// Whether it holds of most cases and of all slow ones, and so only says that the others stop early.
    fn is_usual_course(&self, single: &Candidate) -> bool {
        let rows = &self.outcome.representative;
        let is_usual = single.rows.intersection_count(rows) as f64 >= NEARLY_ALL * rows.count_ones(..) as f64;
        is_usual && single.counts.hits * 100 >= self.outcome.hits.count_ones(..) * 99
    }

    /// Whether the cases with a long wait are far more often slow, and lose nearly all that time somewhere else.
    fn foretells_delay(&self, single: &Candidate) -> bool {
        let waits = &self.features[single.clauses[0].feature].numbers;
        let [wait, duration] = self
            .mean_excesses(single, |place, _, events| Some([waits[place], events.last()?.clock? - events[0].clock?]));
        wait > 0.0 && duration > 4.0 * wait && single.counts.rate() >= 2.0 * single.counts.complement().rate()
    }

    /// Whether the cases with a step at some time lose their time after that step, and were not late in reaching it.
    fn delays_what_follows(&self, single: &Candidate) -> bool {
        let [before, after] = self.mean_excesses(single, |_, entry, events| {
            let step = events[entry.moment as usize].clock?;
            Some([step - events[0].clock?, events.last()?.clock? - step])
        });
        after > 4.0 * before.abs()
    }

    /// By how much two spans are longer within the condition than outside it. `spans` gets an entry's place, the entry and its case.
    fn mean_excesses(
        &self,
        single: &Candidate,
        spans: impl Fn(usize, &Entry, &[SampleEvent]) -> Option<[f64; 2]>,
    ) -> [f64; 2] {
        let mut sums = [[0.0; 3]; 2];
        for (place, entry) in self.features[single.clauses[0].feature].entries.iter().enumerate() {
            if let Some([one, other]) = spans(place, entry, self.sample.events_of(entry.row as usize)) {
                let [ones, others, count] = &mut sums[usize::from(single.rows.contains(entry.row as usize))];
                (*ones, *others, *count) = (*ones + one, *others + other, *count + 1.0);
            }
        }
        [0, 1].map(|part| sums[1][part] / sums[1][2] - sums[0][part] / sums[0][2])
    }

    pub(super) fn explained(&self, candidate: &Candidate) -> f64 {
        self.statistics.explained(self.overall(candidate.counts))
    }
}

/// The narrowest condition on the feature that holds for all of `side`.
fn necessary_condition(number: usize, feature: &Feature, side: &FixedBitSet, is_hits: bool) -> Option<Marker> {
    const MOST_VALUES: usize = 200;
    let size = side.count_ones(..);
    let marker = |codes, is_on_hits, rows: FixedBitSet| {
        // To have any time or resource at a step is to have the step, and must not set all times and resources aside.
        let is_any_value = !matches!(feature.shape, Shape::Flag) && rows == feature.domain;
        (side.is_subset(&rows) && !is_any_value).then_some(Marker { feature: number, codes, is_on_hits, rows })
    };
    let is_on_side = |row: u32| side.contains(row as usize);
    match &feature.shape {
        Shape::Flag => {
            let mut rows = feature.rows_with(&[0]);
            let is_absent = rows.is_disjoint(side);
            if is_absent {
                rows.toggle_range(..);
            }
            marker(None, is_hits != is_absent, rows)
        }
        _ if !side.is_subset(&feature.domain) => None,
        Shape::Ordered { .. } => {
            let numbered = || feature.entries.iter().zip(feature.numbers.iter().copied());
            let own = numbered().filter(|(entry, _)| is_on_side(entry.row));
            let [low, high] = own.fold([f64::MAX, f64::MIN], |[low, high], (_, own)| [low.min(own), high.max(own)]);
            let mut rows = FixedBitSet::with_capacity(side.len());
            rows.extend(numbered().filter(|(_, own)| (low..=high).contains(own)).map(|(entry, _)| entry.row as usize));
            marker(None, true, rows)
        }
        Shape::Nominal(_) | Shape::Hours => {
            let mut by_code = vec![[0; 2]; feature.code_count()];
            feature
                .entries
                .iter()
                .for_each(|entry| by_code[entry.code as usize][usize::from(is_on_side(entry.row))] += 1);
            let codes = |is_wanted: &dyn Fn([usize; 2]) -> bool| {
                Vec::from_iter((0..).zip(&by_code).filter(|(_, counts)| is_wanted(**counts)).map(|(code, _)| code))
            };
            let of_codes = |codes: Vec<u16>| {
                let rows = (codes.len() <= MOST_VALUES).then(|| feature.rows_with(&codes))?;
                marker(Some(codes), is_hits, rows)
            };
            let everywhere = codes(&|[_, own]| own == size).into_iter().min_by_key(|&code| by_code[code as usize][0]);
            of_codes(codes(&|[others, _]| others == 0))
                .or_else(|| of_codes(vec![everywhere?]))
                .or_else(|| of_codes(codes(&|[_, own]| own > 0)).filter(|_| !feature.has_several_per_row))
        }
    }
}

/// The features without which no two or three conditions together pick the side, where some do.
fn parts_of_definition(mut wider: Vec<Marker>, side: &FixedBitSet) -> Vec<usize> {
    wider.retain(|marker| !marker.rows.is_full());
    wider.arrange_by_key(|marker| marker.rows.count_ones(..));
    wider.truncate(MOST_PARTS_TRIED);
    // Conditions on the same rows are one part.
    let mut parts: Vec<(FixedBitSet, Vec<usize>)> = Vec::new();
    for marker in wider {
        match parts.iter_mut().find(|(rows, _)| *rows == marker.rows) {
            Some((_, features)) => features.push(marker.feature),
            None => parts.push((marker.rows, vec![marker.feature])),
        }
    }
    let (size, mut definitions) = (side.count_ones(..), [Vec::new(), Vec::new()]);
    for (first, second) in (0..parts.len()).flat_map(|first| (0..first).map(move |second| (first, second))) {
        let rows = both(&parts[first].0, &parts[second].0);
        definitions[0].extend((rows.count_ones(..) == size).then(|| vec![first, second]));
        let thirds = (0..second).filter(|&third| rows.intersection_count(&parts[third].0) == size);
        definitions[1].extend(thirds.map(|third| vec![first, second, third]));
    }
    let Some(shortest) = definitions.iter().find(|found| !found.is_empty()) else { return Vec::new() };
    let needed = shortest[0].iter().filter(|part| shortest.iter().all(|definition| definition.contains(part)));
    needed.flat_map(|&part| parts[part].1.clone()).collect()
}

/// Whether one number is the other in another unit or rounding: hardly any two rows are in a different order by them.
fn move_in_step(one: &Feature, other: &Feature) -> bool {
    const FEWEST_CODES: usize = 4;
    const PAIRS_TRIED: usize = 2000;
    if [one, other].iter().any(|feature| feature.numbers.is_empty() || feature.code_count() < FEWEST_CODES) {
        return false;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut draw = || {
        let own = random.usize(..one.entries.len());
        let place = other.entries.binary_search_by_key(&one.entries[own].row, |entry| entry.row).ok()?;
        Some((one.numbers[own], other.numbers[place]))
    };
    let products = (0..PAIRS_TRIED).filter_map(|_| draw().zip(draw())).map(|(a, b)| (a.0 - b.0) * (a.1 - b.1));
    let [along, against] = products.fold([0, 0], |[along, against], product| {
        [along + usize::from(product > 0.0), against + usize::from(product < 0.0)]
    });
    along + against >= PAIRS_TRIED / 4 && along.min(against) * 100 <= along + against
}
