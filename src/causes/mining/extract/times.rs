//! Features of when a case starts, and of when its commonest steps happen: the period, the weekday and the hour.

use super::super::feature::{Feature, Observation, Sides, Subject};
use super::super::{Ruler, Sample};
use super::steps::StepIndex;
use crate::expr::WEEKDAY_NAMES;
use crate::parallel::ParMap;

const MOST_STEPS: usize = 10;
const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;

pub(super) fn features(sample: &Sample, steps: &StepIndex<'_>) -> Vec<Feature> {
    let clock =
        |row: u32, moment: u16| Some((row, sample.events_of(row as usize).get(moment as usize)?.clock?, moment));
    let is_start = |step: usize| steps.visits[step].iter().all(|visit| visit.last == 0);
    let later = steps.common.iter().copied().filter(|&step| !is_start(step)).take(MOST_STEPS);
    let of_step = |step: Option<usize>| {
        let clocks: Vec<Observation<f64>> = match step {
            None => (0..sample.len() as u32).filter_map(|row| clock(row, 0)).collect(),
            // An expression reads the last event of a type.
            Some(step) => steps.visits[step].iter().filter_map(|visit| clock(visit.row, visit.last)).collect(),
        };
        of_clocks(sample.len(), &clocks, step.map(|step| steps.name(step)))
    };
    [None].into_iter().chain(later.map(Some)).par_map(of_step).flatten().collect()
}

fn of_clocks(rows: usize, clocks: &[Observation<f64>], step: Option<String>) -> Vec<Feature> {
    let cycle = |unit: f64, first: f64, length: f64| -> Vec<Observation<u32>> {
        let place = |clock: f64| ((clock / unit).floor() + first).rem_euclid(length) as u32;
        clocks.iter().map(|&(row, clock, moment)| (row, place(clock), moment)).collect()
    };
    let [first, last] = clocks.iter().fold([f64::MAX, f64::MIN], |[low, high], own| [low.min(own.1), high.max(own.1)]);
    // 1970 began on a Thursday.
    let weekdays = || {
        Feature::nominal(
            Subject::Weekday { step: step.clone() },
            rows,
            &cycle(DAY, 3.0, 7.0),
            WEEKDAY_NAMES.into_iter(),
        )
    };
    let hours = || Feature::hours(Subject::Hour { step: step.clone() }, rows, &cycle(HOUR, 0.0, 24.0));
    // What has not come round twice is a period, and no rhythm.
    let features = [
        Feature::ordered(Subject::Period { step: step.clone() }, rows, clocks, Ruler::Clock, Sides::Any),
        (last - first >= 13.0 * DAY).then(weekdays).flatten(),
        (last - first >= 2.0 * DAY).then(hours).flatten(),
    ];
    features.into_iter().flatten().collect()
}
