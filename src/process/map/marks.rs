//! What a map writes on its steps and paths, and how it shades them.

use serde::{Deserialize, Serialize};

use super::{MapPart, ProcessMap};
use crate::process::{Flow, Times};
use crate::report::Scale;
use crate::wording::{counted, grouped};

/// Which figure a map shows.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum MapFigure {
    /// How often each step and path occurs
    #[default]
    Count,
    /// The median waiting and working time
    Median,
    /// The mean waiting and working time
    Mean,
    /// The total waiting and working time
    Total,
}

/// A colour by its meaning and its strength from 0 to 1. A page and each theme have their own colours for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tone {
    Plain,
    Frequency(f32),
    Time(f32),
    /// From -1, far less in the first of two selections, to 1, far more.
    Difference(f32),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapMark {
    /// A few characters, in a step's box or beside a path.
    pub text: String,
    pub tone: Tone,
    /// Some lines for a tooltip.
    pub about: String,
}

pub(super) struct Marker<'a> {
    flow: &'a Flow,
    figure: MapFigure,
    costliest: Option<MapPart>,
    has_work: bool,
    total_wait: f64,
}

fn span(seconds: Option<f64>) -> String {
    Scale::Span.show_figure(seconds)
}

impl<'a> Marker<'a> {
    pub fn new(flow: &'a Flow, figure: MapFigure) -> Self {
        let costliest = flow.costliest_wait().map(MapPart::Path);
        Self { flow, figure, costliest, has_work: flow.has_work(), total_wait: flow.total_wait() }
    }

    fn times(&self, part: MapPart) -> Times {
        match part {
            MapPart::Step(node) if self.has_work => self.flow.nodes[node].work(),
            MapPart::Path(edge) => self.flow.edges[edge].wait(),
            _ => Times::default(),
        }
    }

    fn seconds(&self, part: MapPart) -> Option<f64> {
        match self.figure {
            MapFigure::Count => None,
            MapFigure::Median => self.times(part).median,
            MapFigure::Mean => self.times(part).mean,
            MapFigure::Total => self.times(part).total,
        }
    }

    /// Its tone is left to `shade`, since that depends on what else is on show.
    pub fn mark(&self, part: MapPart) -> MapMark {
        let (count, times) = (grouped(part.count(self.flow)), self.times(part));
        let text = match (self.figure, part) {
            (MapFigure::Count, _) if self.costliest == Some(part) => {
                format!("{count} · median wait {}", span(times.median))
            }
            (MapFigure::Count, _) => count,
            (_, MapPart::Path(_)) => span(self.seconds(part)),
            (_, MapPart::Step(_)) if times.total > Some(0.0) => span(self.seconds(part)),
            _ => String::new(),
        };
        MapMark { text, tone: Tone::Plain, about: self.about(part) }
    }

    fn about(&self, part: MapPart) -> String {
        let (flow, times) = (self.flow, self.times(part));
        let share = |part: f64, all: f64| Scale::Share.show_figure(Some(part / all));
        let cases =
            |count: u64| format!("{} ({})", flow.noun.counted(count), share(count as f64, flow.instances as f64));
        let how_often = |instances: u64| format!("{} in {}", counted(part.count(flow), "time"), cases(instances));
        let lengths = |verb: &str| match times.total {
            Some(total) if total > 0.0 => {
                let [median, mean, total] = [times.median, times.mean, times.total].map(span);
                format!("\n{verb} {median} in the median, {mean} on average, {total} in total")
            }
            _ => String::new(),
        };
        match part {
            MapPart::Step(node) => {
                format!("{}\n{}{}", flow.nodes[node].name, how_often(flow.nodes[node].instances), lengths("Takes"))
            }
            MapPart::Path(edge) => {
                let of_all = times.total.filter(|total| *total > 0.0).map(|total| share(total, self.total_wait));
                let of_all = of_all.map_or("\nNo wait".into(), |share| format!("\n{share} of all waiting"));
                let edge = &flow.edges[edge];
                format!("{}\n{}{}{of_all}", flow.edge_name(edge), how_often(edge.instances), lengths("Waits"))
            }
            MapPart::Start(node) => format!("Begins with {}\n{}", flow.nodes[node].name, cases(part.count(flow))),
            MapPart::End(node) => format!("Ends with {}\n{}", flow.nodes[node].name, cases(part.count(flow))),
        }
    }

    /// Gives each part its tone. Waiting and working share one scale, so that they can be compared.
    pub fn shade(&self, map: &mut ProcessMap) {
        let longest = map.parts().filter_map(|part| self.seconds(part)).fold(f64::MIN_POSITIVE, f64::max);
        let commonest = map.parts().map(|part| part.count(self.flow)).max().unwrap_or(1) as f32;
        let tone = |part: MapPart| match (self.figure, part) {
            (MapFigure::Count, MapPart::Step(_)) => Tone::Frequency(part.count(self.flow) as f32 / commonest),
            (MapFigure::Count, _) if self.costliest == Some(part) => Tone::Time(1.0),
            _ => self
                .seconds(part)
                .filter(|own| *own > 0.0)
                .map_or(Tone::Plain, |own| Tone::Time((own / longest).sqrt() as f32)),
        };
        map.boxes.iter_mut().for_each(|step| step.mark.tone = tone(MapPart::Step(step.node)));
        map.lines.iter_mut().for_each(|line| line.mark.tone = tone(line.part));
        let times = if self.has_work { "wait on the paths and work in the steps" } else { "wait" };
        let hours = self
            .flow
            .rule
            .calendar
            .as_ref()
            .map_or(String::new(), |name| format!(", counting {name} only (1d is 24 such hours)"));
        map.legend = match self.figure {
            MapFigure::Count if self.costliest.is_some() => {
                format!("How often. The costliest wait is red, with its median{hours}")
            }
            MapFigure::Count => "How often".into(),
            other => format!("{other:?} {times}{hours}. Redder is longer, and thicker is more often"),
        };
    }
}

impl Flow {
    /// Where most time is lost, in a sentence.
    pub(crate) fn costliest_wait_in_words(&self) -> Option<String> {
        let edge = &self.edges[self.costliest_wait()?];
        let [from, to] = [edge.from, edge.to].map(|node| &self.nodes[node].name);
        let place =
            if edge.from == edge.to { format!("between repeats of {from}") } else { format!("from {from} to {to}") };
        let share = Scale::Share.show_figure(edge.wait_total_seconds.map(|own| own / self.total_wait()));
        // A few long waits can make up the total, and the median alone would then belie it.
        let is_skewed = edge.wait_mean_seconds > edge.wait_median_seconds.map(|median| 2.0 * median);
        let mean = if is_skewed { format!(", but {} on average", span(edge.wait_mean_seconds)) } else { String::new() };
        Some(format!("{share} of all waiting is {place}: {} in the median{mean}", span(edge.wait_median_seconds)))
    }
}
