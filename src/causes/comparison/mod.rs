//! Two selections side by side.

mod map;
mod metrics;
mod sides;

use std::sync::Arc;

use fixedbitset::FixedBitSet;

pub(crate) use self::map::{DifferenceFigure, DifferenceMap};
pub(crate) use self::metrics::MetricDifference;
pub(crate) use self::sides::{Against, Side};
use super::mining::{FALSE_ALARM_RATE, both, overlap, without};
use super::study::{Counted, Study, Target};
use super::{Finding, Findings, phrases};
use crate::error::Result;
use crate::event::Value;
use crate::index::Snapshot;
use crate::model::Label;
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::search::{Hits, Search, Unit};
use crate::sorting::Arrange;
use crate::wording::grouped;

const MOST_FINDINGS: usize = 10;
pub(crate) const SIDE_LETTERS: [&str; 2] = ["A", "B"];

pub(crate) struct Comparison {
    pub sides: [Side; 2],
    pub noun: Label,
    /// The clearest difference first.
    pub metrics: Vec<MetricDifference>,
    /// `None` for events, or where a side has no steps.
    pub map: Option<Arc<DifferenceMap>>,
    /// What tells the two apart. The hits of each finding are those of its side.
    pub findings: Findings,
    /// For each finding, the side on which it holds more often.
    pub finding_sides: Vec<usize>,
}

impl Comparison {
    pub fn new(
        snapshot: &Snapshot,
        hits: &Hits,
        search: &Search,
        against: &Against,
        progress: &Progress,
    ) -> Result<Self> {
        let study = Study { snapshot, unit: hits.unit, zone: &search.zone, progress };
        let [(first, a), (second, b)] = against.sides(&study, hits, search)?;
        let of_cases = || match study.unit {
            Unit::Event => Ok((Vec::new(), None)),
            Unit::Instance(correlation) => {
                let map = DifferenceMap::new(&study, correlation, [&a, &b])?;
                metrics::differences(&study, correlation, [&a, &b]).map(|metrics| (metrics, map))
            }
        };
        let (of_cases, findings) = rayon::join(of_cases, || tell_apart(&study, [&a, &b]));
        let ((metrics, map), (findings, finding_sides)) = (of_cases?, findings?);
        let mut comparison = Self {
            sides: [first, second],
            noun: study.noun(),
            metrics,
            map: map.map(Arc::new),
            findings,
            finding_sides,
        };
        if *against == Against::Months && study.unit != Unit::Event {
            let noun = &comparison.noun.many;
            comparison
                .findings
                .notes
                .push(format!("The latest {noun} may not have ended, which makes them look short."));
        }
        Ok(comparison)
    }

    /// `A: carrier=Alpina (380 orders)`.
    pub fn side_title(&self, side: usize) -> String {
        format!("{}: {} ({})", SIDE_LETTERS[side], self.sides[side].name, self.noun.counted(self.sides[side].count))
    }

    /// A row for each metric. Spans are in seconds.
    pub fn metrics_table(&self) -> Table {
        let names = [
            "metric",
            "unit",
            "count A",
            "count B",
            "median A",
            "median B",
            "mean A",
            "mean B",
            "difference",
            "low",
            "high",
        ];
        let row = |metric: &MetricDifference| {
            let [a, b] = &metric.sides;
            let words = [metric.name.clone().into(), metric.unit().map(str::to_owned).into()];
            let counts = [a, b].map(|side| Value::from(side.count as i64));
            let [low, high] = [0, 1].map(|end| metric.interval.map(|interval| interval[end]));
            let figures = [a.median, b.median, a.mean, b.mean, metric.difference, low, high].map(Value::from);
            (words.into_iter().chain(counts).chain(figures).collect(), None)
        };
        self.table(&names, self.metrics.iter().map(row).collect())
    }

    /// The same in words, since each row has a unit of its own.
    pub fn readable_metrics_table(&self) -> Table {
        let row = |metric: &MetricDifference| (metric.cells().map(Value::from).into(), None);
        self.table(&MetricDifference::HEADINGS, self.metrics.iter().map(row).collect())
    }

    fn table(&self, names: &[&str], rows: Vec<(Vec<Value<'static>>, Option<crate::report::Subject>)>) -> Table {
        let columns = Vec::from_iter(names.iter().map(|name| (*name, Scale::Plain)));
        let mut table = Table::of_rows(&columns, rows, &self.sides[0].search);
        table.about =
            SIDE_LETTERS.into_iter().zip(&self.sides).map(|(letter, side)| (letter, side.name.clone())).collect();
        table
    }
}

/// Mines one sample in both directions.
fn tell_apart(study: &Study<'_>, [a, b]: [&FixedBitSet; 2]) -> Result<(Findings, Vec<usize>)> {
    let (shared, noun) = (a.intersection_count(b), study.noun());
    // Where one side holds the other, the smaller keeps what they share.
    let own = [(a, b), (b, a)].map(|(own, other)| if own.is_subset(other) { own.clone() } else { without(own, other) });
    let mut notes = Vec::from_iter((shared > 0).then(|| {
        let place = match (a.is_subset(b), b.is_subset(a)) {
            (true, _) => "only for A",
            (_, true) => "only for B",
            _ => "for neither",
        };
        let (shared, noun) = (grouped(shared as u64), &noun.many);
        format!(
            "{shared} of the {noun} are on both sides. The findings count them {place}, and the intervals are too wide."
        )
    }));
    let too_few = |side: usize| {
        study.too_few(
            own[side].count_ones(..),
            &format!("in {}{}", SIDE_LETTERS[side], if shared > 0 { " alone" } else { "" }),
        )
    };
    if shared > 0 && own[0] == own[1] {
        return Ok((Findings::none(format!("A and B are the same {}.", noun.many)), Vec::new()));
    }
    if let Some(reason) = too_few(0).or_else(|| too_few(1)) {
        return Ok((Findings { notes, ..Findings::none(reason) }, Vec::new()));
    }
    let prepared = study.prepare(own.each_ref())?;
    let orders = [[&own[0], &own[1]], [&own[1], &own[0]]];
    let mine = |sides| prepared.mine(&prepared.outcome(sides), FALSE_ALARM_RATE / 2.0, study.progress);
    let selected = [mine(orders[0])?, mine(orders[1])?];
    let count = |side: usize| {
        study.count(
            &prepared,
            &selected[side].findings,
            &Target { sides: orders[side], predicate: String::new(), number: None },
        )
    };
    let counted = [count(0)?, count(1)?];

    // That A has something more often says already that B has its opposite. The narrower of the two says more.
    let is_mirrored = |own: &Counted<'_>, side: usize| {
        counted[1 - side].iter().any(|other| {
            let fields = [own, other].map(|counted| &counted.finding.field);
            let opposite = without(&both(&own.domain, &other.domain), &other.cases);
            let least = if fields[0] == fields[1] { 0.7 } else { 0.97 };
            overlap(&own.cases, &opposite) >= least
                && (other.finding.instances, 1 - side) < (own.finding.instances, side)
        })
    };
    let mut kept = Vec::new();
    for (side, counted) in counted.iter().enumerate() {
        kept.extend(counted.iter().filter(|own| !is_mirrored(own, side)).map(|own| (side, reworded(study, own, side))));
    }
    kept.arrange_by(|(_, a), (_, b)| {
        a.caveat.is_some().cmp(&b.caveat.is_some()).then(b.strength.total_cmp(&a.strength))
    });
    let (sides, findings): (Vec<usize>, Vec<Finding>) = kept.into_iter().take(MOST_FINDINGS).unzip();
    notes.extend(study.notes(&prepared, &selected[0], orders[0]));
    let summary = if findings.is_empty() {
        "Nothing else tells the two apart by more than chance would."
    } else {
        "What tells the two apart."
    };
    Ok((Findings { findings, summary: summary.into(), notes, scale: None }, sides))
}

fn reworded(study: &Study<'_>, Counted { finding, mined, among, .. }: &Counted<'_>, side: usize) -> Finding {
    let [share, rest_share] = [finding.share, finding.rest_share].map(|own| Scale::Share.show_figure(Some(own)));
    let (noun, predicate) = (study.noun().many, phrases::predicate(&mined.conditions, study.unit == Unit::Event));
    let [own, other] = [side, 1 - side].map(|side| SIDE_LETTERS[side]);
    Finding {
        sentence: format!("In {own}, {share} of the {noun}{among} {predicate}, against {rest_share} in {other}."),
        ..finding.clone()
    }
}
