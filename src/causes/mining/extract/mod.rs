//! The features of a sample. They do not depend on the outcome.

mod attributes;
mod steps;
mod times;

use foldhash::HashMap;

use self::steps::StepIndex;
use super::feature::{Family, Feature, Observation, Sides, Subject};
use super::sample::{Metric, Sample};
use crate::parallel::ParMap;

pub(in crate::causes) fn features(sample: &Sample) -> Vec<Feature> {
    let steps = StepIndex::new(sample);
    let kinds: [&(dyn Fn() -> Vec<Feature> + Sync); 6] = [
        &|| attributes::features(sample, &steps),
        &|| sample.metrics.iter().par_map(|metric| of_metric(sample, metric)).flatten().collect(),
        &|| steps.presence_and_repeats(),
        &|| steps.orders(),
        &|| steps.waits(),
        &|| times::features(sample, &steps),
    ];
    let mut features: Vec<Feature> = kinds.iter().par_map(|kind| kind()).flatten().collect();
    share_out_risk(&mut features);
    features
}

fn of_metric(sample: &Sample, metric: &Metric) -> Option<Feature> {
    let &Metric { is_time, is_built_in, ruler, .. } = metric;
    let seen: Vec<Observation<f64>> =
        (0..).zip(&metric.values).filter_map(|(row, own)| Some((row, (*own)?, 0))).collect();
    let subject = Subject::Metric { name: metric.name.clone(), is_time, is_built_in };
    let feature = Feature::ordered(subject, sample.len(), &seen, ruler, Sides::Any)?;
    Some(Feature { inputs: metric.inputs.clone(), ..feature })
}

/// By family first, so that a thousand pairs of steps do not make a plain attribute harder to find.
fn share_out_risk(features: &mut [Feature]) {
    let mut sizes: HashMap<Family, f64> = HashMap::default();
    features.iter().for_each(|feature| *sizes.entry(feature.family()).or_default() += 1.0);
    let whole: f64 = sizes.keys().map(|family| family.weight()).sum();
    for feature in features {
        feature.cost = (whole / feature.family().weight() * sizes[&feature.family()]).ln();
    }
}
