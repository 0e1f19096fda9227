//! One process map of two selections, marked with how they differ.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::metrics::signed;
use crate::causes::mining::{Counts, FEWEST_CASES};
use crate::causes::study::Study;
use crate::error::Result;
use crate::process::{Flow, MAP_PAGE, MapDetail, MapMark, MapPart, ProcessMap, Tone};
use crate::report::Scale;
use crate::search::StepRule;
use crate::sorting::Arrange;

/// A difference of so many points has the full colour.
const LARGE_GAP: f64 = 0.3;
/// Times that differ by less than this part get no colour.
const SMALL_CHANGE: f64 = 0.1;

/// What a map of differences shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum DifferenceFigure {
    /// The share of the cases that take each step and path
    #[default]
    Share,
    /// The median waiting and working time
    Time,
}

/// A step or a path on one side.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Usage {
    pub instances: u64,
    pub share: f64,
    /// Of the work in a step, or of the wait on a path.
    pub median_seconds: Option<f64>,
}

pub(crate) struct DifferenceMap {
    /// Of both sides together.
    pub flow: Arc<Flow>,
    usages: HashMap<MapPart, [Usage; 2]>,
    totals: [u64; 2],
    /// The largest difference in time on a part that many cases take.
    longest: f64,
}

fn parts(flow: &Flow) -> impl Iterator<Item = MapPart> + use<> {
    let of_nodes =
        (0..flow.nodes.len()).flat_map(|node| [MapPart::Step(node), MapPart::Start(node), MapPart::End(node)]);
    of_nodes.chain((0..flow.edges.len()).map(MapPart::Path))
}

/// The same for a part in any flow.
fn identity(part: MapPart, flow: &Flow) -> (bool, [Option<&str>; 2]) {
    (matches!(part, MapPart::Step(_)), part.steps(flow).map(|node| Some(flow.nodes[node?].name.as_str())))
}

fn usage(part: MapPart, flow: &Flow) -> Usage {
    let (instances, median_seconds) = match part {
        MapPart::Step(node) => (flow.nodes[node].instances, flow.nodes[node].work_median_seconds),
        MapPart::Path(edge) => (flow.edges[edge].instances, flow.edges[edge].wait_median_seconds),
        MapPart::Start(_) | MapPart::End(_) => (part.count(flow), None),
    };
    Usage { instances, share: instances as f64 / flow.instances as f64, median_seconds }
}

fn time_difference([a, b]: &[Usage; 2]) -> Option<f64> {
    let medians = a.median_seconds.zip(b.median_seconds).filter(|(a, b)| a.max(*b) > 0.0);
    medians.filter(|_| a.instances.min(b.instances) >= FEWEST_CASES as u64).map(|(a, b)| a - b)
}

impl DifferenceMap {
    pub(super) fn new(study: &Study<'_>, correlation: usize, [a, b]: [&FixedBitSet; 2]) -> Result<Option<Self>> {
        let flow = |cases: &FixedBitSet| {
            Flow::of(
                study.snapshot,
                correlation,
                cases.ones().map(|case| case as u32),
                &StepRule::usual(),
                study.progress,
            )
        };
        let (whole, (a, b)) = rayon::join(|| flow(&(a | b)), || (flow(a), flow(b)));
        let (flow, sides) = (whole?, [a?, b?]);
        let by_identity = sides
            .each_ref()
            .map(|side| HashMap::from_iter(parts(side).map(|part| (identity(part, side), usage(part, side)))));
        let on_each_side =
            |part| by_identity.each_ref().map(|side| side.get(&identity(part, &flow)).copied().unwrap_or_default());
        let usages: HashMap<MapPart, [Usage; 2]> = parts(&flow).map(|part| (part, on_each_side(part))).collect();
        let common = usages.values().filter(|[a, b]| a.share.min(b.share) >= 0.1);
        let longest = common.filter_map(time_difference).fold(f64::MIN_POSITIVE, |longest, own| longest.max(own.abs()));
        let totals = sides.each_ref().map(|side| side.instances);
        Ok((!totals.contains(&0)).then(|| Self { flow: flow.into(), usages, totals, longest }))
    }

    /// The steps and the paths by name, the most different first.
    pub fn differences(&self) -> Vec<(MapPart, String, [Usage; 2])> {
        let listed = parts(&self.flow).filter(|part| matches!(part, MapPart::Step(_) | MapPart::Path(_)));
        let mut rows = Vec::from_iter(listed.map(|part| (part, self.name(part), self.usages[&part])));
        let gap = |[a, b]: &[Usage; 2]| (a.share - b.share).abs();
        rows.arrange_by(|(.., a), (.., b)| gap(b).total_cmp(&gap(a)));
        rows
    }

    fn name(&self, part: MapPart) -> String {
        match part {
            MapPart::Step(node) => self.flow.nodes[node].name.clone(),
            MapPart::Path(edge) => self.flow.edge_name(&self.flow.edges[edge]),
            MapPart::Start(node) => format!("Begins with {}", self.flow.nodes[node].name),
            MapPart::End(node) => format!("Ends with {}", self.flow.nodes[node].name),
        }
    }

    pub fn mark(&self, part: MapPart, figure: DifferenceFigure) -> MapMark {
        let usages @ [a, b] = &self.usages.get(&part).copied().unwrap_or_default();
        let (text, strength) = match (figure, time_difference(usages)) {
            (DifferenceFigure::Share, _) => {
                let [rows, hits, all_rows, all_hits] =
                    [self.totals[0], a.instances, self.totals[0] + self.totals[1], a.instances + b.instances]
                        .map(|own| own as usize);
                let ([low, high], gap) =
                    (Counts { rows, hits, all_rows, all_hits }.rate_difference(), a.share - b.share);
                let is_clear = (low > 0.0 || high < 0.0) && gap.abs() >= 0.005;
                if is_clear { (signed(gap, &Scale::Share), gap / LARGE_GAP) } else { (String::new(), 0.0) }
            }
            (DifferenceFigure::Time, Some(gap)) if gap.abs() >= SMALL_CHANGE * b.median_seconds.unwrap_or(0.0) => {
                (signed(gap, &Scale::Span), gap / self.longest)
            }
            (DifferenceFigure::Time, _) => (String::new(), 0.0),
        };
        let line = |(letter, own): (&str, &Usage)| {
            let time = own.median_seconds.filter(|own| *own > 0.0).map(|own| Scale::Span.show_figure(Some(own)));
            let time = time.map_or(String::new(), |time| format!(", {time} in the median"));
            format!(
                "\n{letter}: {} ({}){time}",
                self.flow.noun.counted(own.instances),
                Scale::Share.show_figure(Some(own.share))
            )
        };
        let tone = if strength == 0.0 {
            Tone::Plain
        } else {
            Tone::Difference(strength.abs().min(1.0).sqrt().copysign(strength) as f32)
        };
        MapMark { text, tone, about: self.name(part) + &line(("A", a)) + &line(("B", b)) }
    }

    pub fn legend(&self, figure: DifferenceFigure) -> String {
        match figure {
            DifferenceFigure::Share => {
                format!("The share of {} in A minus that in B. Red is more in A, blue more in B", self.flow.noun.many)
            }
            DifferenceFigure::Time => {
                "The median time in A minus that in B. Red is longer in A, blue longer in B".into()
            }
        }
    }

    pub fn to_svg(&self, figure: DifferenceFigure, title: &str) -> Result<String> {
        let mut map =
            ProcessMap::marked(self.flow.clone(), MapDetail::default(), MAP_PAGE, &|part| self.mark(part, figure))?;
        map.legend = self.legend(figure);
        Ok(map.to_svg(title))
    }
}
