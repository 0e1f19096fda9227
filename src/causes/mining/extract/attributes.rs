//! Features of attributes: their values, their numbers, whether they are there, and all that at one step.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;

use super::super::feature::{Feature, Observation, Sides, Subject};
use super::super::{Attribute, AttributeRole, Ruler, Sample};
use super::steps::StepIndex;
use crate::parallel::ParMap;
use crate::sorting::Arrange;

/// For all attributes together, and shared equally among those that vary within a case.
const MOST_AT_STEPS: usize = 160;
const MOST_PATTERNS: usize = 400;
/// Whole numbers with at most so many values may be codes, such as a status or a store's number.
const MOST_CODES: usize = 300;

/// An attribute, as the cases have it.
struct Source<'a> {
    sample: &'a Sample,
    attribute: &'a Attribute,
    /// Each case's distinct values.
    seen: Vec<Observation<u32>>,
    is_nominal: bool,
    is_ordered: bool,
}

pub(super) fn features(sample: &Sample, steps: &StepIndex<'_>) -> Vec<Feature> {
    let sources: Vec<Source<'_>> = sample.attributes.iter().par_map(|own| Source::new(sample, own)).collect();
    let most_steps = (MOST_AT_STEPS / sources.iter().filter(|source| source.varies()).count().max(1)).max(4);
    let of_source = |source: &Source<'_>| {
        let (attribute, mut features) = (source.attribute, Vec::new());
        if attribute.role == AttributeRole::Pattern && !sample.is_of_events {
            return source.patterns();
        }
        features.extend(source.presence());
        let mut by_step = vec![Vec::new(); sample.step_names.len()];
        if source.varies() || attribute.role == AttributeRole::Resource {
            attribute.cells.iter().for_each(|cell| by_step[sample.events[cell.0 as usize].step as usize].push(*cell));
        }
        let own_steps = Vec::from_iter(steps.common.iter().filter(|&&step| !by_step[step].is_empty()).take(most_steps));
        // Who did something is told with what they did, also where that is only one step.
        let is_of_one_step = by_step.iter().filter(|cells| !cells.is_empty()).count() == 1 && own_steps.len() == 1;
        let is_only_at_step = is_of_one_step && attribute.role == AttributeRole::Resource && steps.common.len() > 1;
        if !is_only_at_step {
            features.extend(source.values(&source.seen, None));
        }
        if is_only_at_step || (source.varies() && !is_of_one_step) {
            let at_step =
                |&step: &usize| source.values(&observe(sample, attribute, &by_step[step]), Some(steps.name(step)));
            features.extend(own_steps.into_iter().flat_map(at_step));
        }
        features
    };
    sources.iter().par_map(of_source).flatten().collect()
}

/// Each case's distinct values among these cells, with the moments at which they first appear.
fn observe(sample: &Sample, attribute: &Attribute, cells: &[(u32, u32)]) -> Vec<Observation<u32>> {
    let mut last_holder = vec![u32::MAX; attribute.values.len()];
    let first = |&(event, value): &(u32, u32)| {
        let row = sample.events[event as usize].row;
        let is_new = std::mem::replace(&mut last_holder[value as usize], row) != row;
        is_new.then(|| (row, value, sample.moment(event as usize)))
    };
    cells.iter().filter_map(first).collect()
}

fn by_row(seen: &[Observation<u32>]) -> impl Iterator<Item = &[Observation<u32>]> {
    seen.chunk_by(|a, b| a.0 == b.0)
}

impl<'a> Source<'a> {
    fn new(sample: &'a Sample, attribute: &'a Attribute) -> Self {
        let seen = observe(sample, attribute, &attribute.cells);
        let number = |own: &Observation<u32>| attribute.values[own.1 as usize].1;
        let numbers: Vec<f64> = seen.iter().filter_map(number).collect();
        let are_whole = numbers.iter().all(|number| number.fract() == 0.0);
        let is_ordered = attribute.role == AttributeRole::Plain
            && numbers.len() * 10 >= seen.len() * 9
            && attribute.values.len() > 2
            && !(are_whole && is_counter(&numbers, attribute.values.len()));
        let is_nominal =
            !is_ordered || (are_whole && attribute.values.len() <= MOST_CODES) || numbers.len() < seen.len();
        Self { sample, attribute, seen, is_nominal, is_ordered }
    }

    /// Whether enough cases have several values for the step to matter.
    fn varies(&self) -> bool {
        let is_of_steps = !matches!(self.attribute.role, AttributeRole::Pattern | AttributeRole::Transition);
        is_of_steps && by_row(&self.seen).filter(|own| own.len() > 1).count() * 50 > by_row(&self.seen).count()
    }

    fn everything(&self) -> FixedBitSet {
        let mut rows = FixedBitSet::with_capacity(self.sample.len());
        rows.insert_range(..);
        rows
    }

    fn presence(&self) -> Option<Feature> {
        let firsts = by_row(&self.seen).map(|own| (own[0].0, own[0].2));
        Feature::flag(Subject::Presence(self.attribute.name.clone()), self.everything(), firsts)
    }

    fn patterns(&self) -> Vec<Feature> {
        let mut holders = Vec::from_iter(self.attribute.values.iter().map(|(text, _)| (text, Vec::new())));
        self.seen.iter().for_each(|&(row, value, moment)| holders[value as usize].1.push((row, moment)));
        holders.arrange_by_key(|(_, rows)| Reverse(rows.len()));
        let feature = |(text, rows): (&String, Vec<(u32, u16)>)| {
            let subject = Subject::Pattern { name: self.attribute.name.clone(), text: text.clone() };
            Feature::flag(subject, self.everything(), rows.into_iter())
        };
        holders.into_iter().take(MOST_PATTERNS).filter_map(feature).collect()
    }

    fn values(&self, seen: &[Observation<u32>], step: Option<String>) -> Vec<Feature> {
        let (rows, values) = (self.sample.len(), &self.attribute.values);
        let subject = Subject::Attribute { name: self.attribute.name.clone(), step };
        let names = values.iter().map(|(text, _)| text.as_str());
        let mut features =
            Vec::from_iter(self.is_nominal.then(|| Feature::nominal(subject.clone(), rows, seen, names)).flatten());
        let sides = match by_row(seen).any(|own| own.len() > 1) {
            _ if !self.is_ordered => &[][..],
            true => &[Sides::Above, Sides::Below],
            false => &[Sides::Any],
        };
        for &side in sides {
            let extreme = |own: &[Observation<u32>]| {
                let numbers =
                    own.iter().filter_map(|&(row, value, moment)| Some((row, values[value as usize].1?, moment)));
                numbers.reduce(|best, next| if (next.1 < best.1) == (side == Sides::Below) { next } else { best })
            };
            let numbers: Vec<Observation<f64>> = by_row(seen).filter_map(extreme).collect();
            features.extend(Feature::ordered(subject.clone(), rows, &numbers, Ruler::Number, side));
        }
        features
    }
}

/// Serial numbers hardly repeat, and either rise from case to case or leave no gaps. Their ranges only shadow periods.
fn is_counter(numbers: &[f64], distinct: usize) -> bool {
    let rises = numbers.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let [low, high] = numbers.iter().fold([f64::MAX, f64::MIN], |[low, high], own| [low.min(*own), high.max(*own)]);
    let is_gapless = high - low < 1.2 * distinct as f64;
    distinct > 50 && distinct * 20 >= numbers.len() * 19 && (rises * 4 >= numbers.len() * 3 || is_gapless)
}
