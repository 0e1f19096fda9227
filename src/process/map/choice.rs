//! Which steps and paths a map shows.
//!
//! Only real paths are drawn, so every figure on a map is the one in the tables. A step therefore comes with the
//! steps on its commonest way from the start and to the end, and no setting leaves anything unconnected.

use std::cmp::Reverse;

use super::MapPart;
use crate::error::{Error, Result};
use crate::process::{Flow, Variant};
use crate::sorting::Arrange;
use crate::wording::grouped;

const MOST_STEPS: usize = 150;
/// Beyond those that keep the map connected.
const MOST_OPTIONAL_PATHS: usize = 250;
/// A map opens with at most so many of the usual starts, and of the usual ends.
const MOST_USUAL_TERMINALS: usize = 4;
/// A process with no more steps than this opens whole.
const FEW_STEPS: usize = 16;
const MOST_OPENING_STEPS: usize = 20;

/// The steps of a flow in the order in which the slider adds them.
pub(super) struct Ladder<'a> {
    flow: &'a Flow,
    /// For each step, the last path of its commonest way from the start, and the first of that to the end.
    ways: [Vec<MapPart>; 2],
    /// The usual starts and ends, the costliest wait, and the paths of the usual variants.
    landmarks: Vec<MapPart>,
    steps: Vec<usize>,
    /// The numbers of steps at which the slider can stop.
    pub rungs: Vec<usize>,
    /// The first rung that shows all landmarks.
    pub landmark_rung: usize,
}

/// The paths among some steps.
pub(super) struct Paths {
    pub needed: Vec<MapPart>,
    /// The commonest first.
    pub optional: Vec<MapPart>,
}

impl<'a> Ladder<'a> {
    pub fn new(flow: &'a Flow) -> Result<Self> {
        let ways = [true, false].map(|is_forward| {
            let mut ways = vec![MapPart::Step(0); flow.nodes.len()];
            for (node, edge) in flow.commonest_ways(is_forward, usize::MAX, |_| true) {
                ways[node] =
                    edge.map_or(if is_forward { MapPart::Start(node) } else { MapPart::End(node) }, MapPart::Path);
            }
            ways
        });
        let mut landmarks = usual(flow, MapPart::End);
        landmarks.splice(landmarks.len().min(1)..landmarks.len().min(1), flow.costliest_wait().map(MapPart::Path));
        landmarks.extend(usual(flow, MapPart::Start));
        landmarks.extend(usual_paths(flow));
        let mut ladder = Self { flow, ways, landmarks, steps: Vec::new(), rungs: Vec::new(), landmark_rung: 0 };
        for landmark in ladder.landmarks.clone() {
            ladder.add_rung(landmark.steps(flow).into_iter().flatten());
        }
        ladder.landmark_rung = ladder.rungs.len().saturating_sub(1);
        let mut by_cases: Vec<usize> = (0..flow.nodes.len()).collect();
        by_cases.arrange_by_key(|&node| Reverse(flow.nodes[node].instances));
        by_cases.into_iter().take(4 * MOST_STEPS).for_each(|node| ladder.add_rung([node].into_iter()));
        match (ladder.rungs.is_empty(), flow.nodes.len()) {
            (false, _) => Ok(ladder),
            (true, 0) => {
                Err(Error::Request(format!("there are no {} with a step, so there is nothing to map", flow.noun.many)))
            }
            (true, steps) => Err(Error::Request(format!(
                "the usual ways through these {} steps each pass more than {MOST_STEPS}, which is the most that a map shows. \
                 Take the steps from an attribute with fewer values",
                grouped(steps as u64)
            ))),
        }
    }

    /// Adds these steps with all that connect them, unless that makes too many.
    fn add_rung(&mut self, wanted: impl Iterator<Item = usize>) {
        let (mut pending, known): (Vec<usize>, _) = (wanted.collect(), self.steps.len());
        while let Some(node) = pending.pop() {
            if !self.steps.contains(&node) {
                self.steps.push(node);
                pending.extend(self.ways.iter().flat_map(|ways| ways[node].steps(self.flow)).flatten());
            }
            if self.steps.len() > MOST_STEPS {
                return self.steps.truncate(known);
            }
        }
        self.rungs.extend(Some(self.steps.len()).filter(|count| *count > known));
    }

    pub fn steps(&self, rung: usize) -> &[usize] {
        &self.steps[..self.rungs[rung]]
    }

    /// The rung that a map opens with if it has the room: the one with nearly all that happens.
    pub fn opening_rung(&self) -> usize {
        let count = |steps: &[usize]| steps.iter().map(|&node| self.flow.nodes[node].count).sum::<u64>();
        let (all, last) = (self.flow.nodes.iter().map(|node| node.count).sum::<u64>(), self.rungs.len() - 1);
        let is_enough = |&rung: &usize| {
            self.rungs[rung + 1] > MOST_OPENING_STEPS
                || (self.flow.nodes.len() > FEW_STEPS && count(self.steps(rung)) * 100 >= all * 97)
        };
        (self.landmark_rung..last).find(is_enough).unwrap_or(last)
    }

    pub fn paths(&self, steps: &[usize]) -> Paths {
        let flow = self.flow;
        let mut is_shown = vec![false; flow.nodes.len()];
        steps.iter().for_each(|&node| is_shown[node] = true);
        let terminals = steps.iter().flat_map(|&node| [MapPart::Start(node), MapPart::End(node)]);
        let mut all: Vec<MapPart> = ((0..flow.edges.len()).map(MapPart::Path).chain(terminals))
            .filter(|path| path.count(flow) > 0 && path.steps(flow).into_iter().flatten().all(|node| is_shown[node]))
            .collect();
        all.arrange_by_key(|path| Reverse(path.count(flow)));
        let is_needed = |path: &MapPart| {
            let [from, to] = path.steps(flow);
            to.is_some_and(|to| self.ways[0][to] == *path)
                || from.is_some_and(|from| self.ways[1][from] == *path)
                || self.landmarks.contains(path)
        };
        let (needed, mut optional): (Vec<_>, Vec<_>) = all.into_iter().partition(is_needed);
        optional.truncate(MOST_OPTIONAL_PATHS);
        Paths { needed, optional }
    }
}

impl Paths {
    /// How many of the optional ones a map of so many steps opens with: all if they are few, else the common ones.
    pub fn opening_count(&self, flow: &Flow, steps: usize) -> usize {
        let (most, moves) = ((steps / 2).max(8), flow.edges.iter().map(|edge| edge.count).sum::<u64>());
        let least = (flow.instances / 25).min(moves / 50);
        let is_common = |path: &&MapPart| self.optional.len() <= most || path.count(flow) >= least;
        self.optional.iter().take(most).take_while(is_common).count()
    }
}

/// The paths of the variants that each have a tenth of the cases. Among few cases any variant has, so there are none.
fn usual_paths(flow: &Flow) -> impl Iterator<Item = MapPart> {
    let is_usual =
        |variant: &&Variant| variant.count * 10 >= flow.instances.max(100) && variant.steps.len() <= FEW_STEPS;
    flow.variants.iter().take(10).filter(is_usual).flat_map(|variant| {
        let place = |pair: &[u32]| flow.edges.iter().position(|edge| [edge.from as u32, edge.to as u32] == pair);
        variant.steps.windows(2).filter_map(place).map(MapPart::Path)
    })
}

/// The commonest starts or ends, until four cases in five have one of them.
fn usual(flow: &Flow, terminal: fn(usize) -> MapPart) -> Vec<MapPart> {
    let mut all: Vec<MapPart> = (0..flow.nodes.len()).map(terminal).collect();
    all.arrange_by_key(|part| Reverse(part.count(flow)));
    let mut covered = 0;
    let is_usual = |part: &MapPart| {
        let is_usual = covered == 0 || (covered * 5 < flow.instances * 4 && part.count(flow) * 20 >= flow.instances);
        covered += part.count(flow);
        is_usual
    };
    all.into_iter().take(MOST_USUAL_TERMINALS).take_while(is_usual).collect()
}
