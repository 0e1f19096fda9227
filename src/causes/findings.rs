//! What sets the hits of a search apart from the rest of their correlation.
//!
//! Each value of an attribute, and each of some thresholds of a metric, splits the instances in two. A split is a
//! finding if chance cannot explain the gap between its share of the hits and of the rest, even though so many
//! splits were tried. Findings are then ranked by the least that this gap can be taken to be.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use crate::error::Result;
use crate::event::{FieldRef, Value, Zone};
use crate::explore::facets::{countable_fields, holders};
use crate::expr::{Instance, percentile, quote_name};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::search::{Hits, Outcome, Refinement, Search, Test, Unit};
use crate::store::Labels;

/// The chance that any finding at all appears among hits that were picked at random.
const FALSE_ALARM_RATE: f64 = 0.01;
/// Among millions, a gap can be certain and still too small to matter.
const LEAST_GAP: f64 = 0.05;
const MOST_FOR_ONE_FIELD: usize = 3;
const MOST_FINDINGS: usize = 30;

/// Something that the hits have much more often than the rest, or much less.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The attribute, the metric, or `type`.
    pub field: String,
    /// What holds of it, such as `= Transit` or `≥ 4 h`.
    pub condition: String,
    /// Of how many hits it holds.
    pub hits: u64,
    /// Their share of all hits.
    pub share: f64,
    /// The same share among the rest.
    pub rest_share: f64,
    /// The lower end of the 95% interval of the gap between the shares.
    pub strength: f64,
    /// Keeps the hits of which it holds.
    pub refinement: Refinement,
}

/// How many hits, and how many others, are on one side of a split; or how many there are in all.
type Counts = [u64; 2];

/// The splits of one field that could be findings, and how many were tried.
#[derive(Default)]
struct Trial {
    candidates: Vec<(Counts, Finding)>,
    tried: usize,
}

pub(crate) fn findings(
    snapshot: &Snapshot,
    outcome: &Outcome,
    hits: &Hits,
    search: &Search,
    progress: &Progress,
) -> Result<Vec<Finding>> {
    let mut rest = hits.unit.everything(snapshot);
    rest.difference_with(&hits.numbers);
    let sides: [Vec<u32>; 2] = [hits.iter().collect(), rest.ones().map(|number| number as u32).collect()];
    if sides.iter().any(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let judge = Judge {
        snapshot,
        outcome,
        search,
        unit: hits.unit,
        totals: [&sides[0], &sides[1]].map(|side| side.len() as u64),
        sides,
        side_sets: [hits.numbers.clone(), rest],
    };
    let metrics = hits.unit.metric_names(snapshot);
    let of_fields = countable_fields(&snapshot.store)?
        .into_par_iter()
        .map(|(name, field)| progress.check().and_then(|()| judge.values(&name, &field)));
    let of_metrics =
        metrics.par_iter().enumerate().map(|(metric, name)| progress.check().map(|()| judge.metric(metric, name)));
    let trials: Vec<Trial> = of_fields.chain(of_metrics).collect::<Result<_>>()?;

    // Bonferroni's correction; each split is tried in both directions.
    let least_surprise = (2.0 * trials.iter().map(|trial| trial.tried).sum::<usize>() as f64 / FALSE_ALARM_RATE).ln();
    let mut findings = Vec::new();
    for trial in trials {
        let certain =
            trial.candidates.into_iter().filter(|(counts, _)| surprise(*counts, judge.totals) > least_surprise);
        let mut own: Vec<Finding> = certain.map(|(_, finding)| finding).collect();
        // That one value is commoner says already that the others are rarer.
        if own.iter().any(Finding::is_commoner) {
            own.retain(Finding::is_commoner);
        }
        own.sort_by(|a, b| b.strength.total_cmp(&a.strength));
        findings.extend(own.into_iter().take(MOST_FOR_ONE_FIELD));
    }
    findings.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    findings.truncate(MOST_FINDINGS);
    Ok(findings)
}

pub(crate) fn findings_table(findings: &[Finding], search: &Search) -> Table {
    let columns = [
        ("field", Scale::Plain),
        ("condition", Scale::Plain),
        ("hits", Scale::Amount),
        ("share", Scale::Share),
        ("share of the rest", Scale::Share),
        ("strength", Scale::Share),
    ];
    let row = |finding: &Finding| {
        let words = [finding.field.clone().into(), finding.condition.clone().into(), (finding.hits as i64).into()];
        (
            words.into_iter().chain([finding.share, finding.rest_share, finding.strength].map(Value::from)).collect(),
            None,
        )
    };
    Table::of_rows(&columns, findings.iter().map(row).collect(), search)
}

impl Finding {
    /// Whether it holds more often of the hits than of the rest.
    pub fn is_commoner(&self) -> bool {
        self.share > self.rest_share
    }
}

struct Judge<'a> {
    snapshot: &'a Snapshot,
    outcome: &'a Outcome,
    search: &'a Search,
    unit: Unit,
    /// The hits, and the rest.
    sides: [Vec<u32>; 2],
    side_sets: [FixedBitSet; 2],

    totals: Counts,
}

impl Judge<'_> {
    /// `describe` gives the condition and its refinement; it is called only for a gap that could matter.
    fn candidate(
        &self,
        field: &str,
        counts: Counts,
        describe: impl FnOnce() -> Option<(String, Refinement)>,
    ) -> Option<(Counts, Finding)> {
        let strength = Some(least_gap(counts, self.totals)).filter(|gap| *gap >= LEAST_GAP)?;
        let (condition, refinement) = describe()?;
        let is_applied = self.search.refinements.iter().any(|applied| applied.is_about_the_same(&refinement));
        let [share, rest_share] = [0, 1].map(|side| counts[side] as f64 / self.totals[side] as f64);
        (!is_applied).then(|| {
            (
                counts,
                Finding {
                    field: field.to_owned(),
                    condition,
                    hits: counts[0],
                    share,
                    rest_share,
                    strength,
                    refinement,
                },
            )
        })
    }

    /// What the search itself asks for is no news.
    fn values(&self, name: &str, field: &FieldRef) -> Result<Trial> {
        let (names, [own, others]) = match self.unit {
            Unit::Instance(correlation) => {
                let kept = self.snapshot.kept_holders(correlation, field);
                let kept = kept.map_or_else(|| self.snapshot.keep_holders(correlation, field), Ok)?;
                (kept.names.clone(), self.side_sets.each_ref().map(|side| kept.counts(side)))
            }
            Unit::Event => {
                let labels = Labels::load(&self.snapshot.store, field, None)?;
                let counts =
                    self.sides.each_ref().map(|side| holders(self.snapshot, self.unit, side.iter().copied(), &labels));
                (labels.names, counts)
            }
        };
        let candidate = |(text, (own, others)): (&str, (u64, u64))| {
            self.candidate(name, [own, others], || {
                let is_filtered = name == "type" && self.search.types.iter().any(|chosen| chosen == text);
                let is_news = !is_filtered && !self.outcome.mentions(self.snapshot, name, Some(&text.into()));
                is_news.then(|| (format!("= {text}"), Refinement::value(name, text)))
            })
        };
        Ok(Trial {
            candidates: names.iter().zip(own.into_iter().zip(others)).filter_map(candidate).collect(),
            tried: names.len(),
        })
    }

    /// The best of the splits at the deciles of the hits and of the rest.
    fn metric(&self, metric: usize, name: &str) -> Trial {
        const SAMPLED: usize = 2000;
        let Unit::Instance(correlation) = self.unit else { return Trial::default() };
        let is_repetition = name == "elapsed" && !self.snapshot.store.has_end_times();
        if is_repetition || self.outcome.mentions(self.snapshot, name, None) {
            return Trial::default();
        }
        let scale = Scale::of(self.snapshot, correlation, metric);
        let number = |&hit: &u32| self.snapshot.instance(correlation, hit).metric(metric).as_number();
        let numbers: [Vec<f64>; 2] = [0, 1].map(|side| self.sides[side].iter().filter_map(number).collect());
        let mut thresholds: Vec<f64> = Vec::new();
        for side in &numbers {
            let mut sample: Vec<f64> = side.iter().copied().step_by(side.len() / SAMPLED + 1).collect();
            let is_whole = sample.iter().all(|number| number.fract() == 0.0);
            let deciles = (0..=10).filter_map(|decile| percentile(&mut sample, f64::from(decile) * 10.0));
            thresholds.extend(deciles.map(|decile| rounded(if is_whole { decile.ceil() } else { decile }, &scale)));
        }
        thresholds.sort_by(f64::total_cmp);
        thresholds.dedup();

        // For each side, how many numbers reach just so many thresholds.
        let between = numbers.map(|side| {
            let mut counts = vec![0; thresholds.len() + 1];
            side.iter().for_each(|number| counts[thresholds.partition_point(|threshold| threshold <= number)] += 1);
            counts
        });
        let candidate = |(place, is_above): (usize, bool)| {
            let threshold = thresholds[place];
            let counts = between
                .each_ref()
                .map(|counts| if is_above { &counts[place + 1..] } else { &counts[..=place] }.iter().sum());
            self.candidate(name, counts, || {
                let condition = match (&scale, is_above) {
                    (Scale::Share, _) if threshold != 1.0 => return None,
                    (Scale::Share, truth) => format!("= {truth}"),
                    (_, true) => format!("≥ {}", scale.show(&threshold.into(), &Zone::UTC)),
                    (_, false) => format!("< {}", scale.show(&threshold.into(), &Zone::UTC)),
                };
                let test = Test::Between {
                    expression: quote_name(name).into_owned(),
                    from: is_above.then_some(threshold),
                    to: (!is_above).then_some(threshold),
                };
                Some((condition.clone(), Refinement::new(format!("{name} {condition}"), test)))
            })
        };
        let splits = (0..thresholds.len()).flat_map(|place| [(place, true), (place, false)]);
        let commoner = splits.filter_map(candidate).filter(|(_, finding)| finding.is_commoner());
        Trial {
            candidates: Vec::from_iter(commoner.max_by(|a, b| a.1.strength.total_cmp(&b.1.strength))),
            tried: thresholds.len(),
        }
    }
}

/// Down to two digits, in the unit in which it is shown, so that the label tells the threshold exactly.
fn rounded(number: f64, scale: &Scale) -> f64 {
    let unit = [86_400.0, 3600.0, 60.0].into_iter().find(|unit| *scale == Scale::Span && number.abs() >= *unit);
    match unit {
        Some(unit) => (number / unit).floor() * unit,
        None if number == 0.0 => 0.0,
        None => {
            let step = 10_f64.powf(number.abs().log10().floor() - 1.0);
            format!("{:.1e}", (number / step + 1e-9).floor() * step).parse().unwrap_or(number)
        }
    }
}

/// Minus the logarithm of Hoeffding's bound on the chance of so uneven a split, which holds for draws without
/// replacement and for any size. Either side can be seen as the one that was drawn.
fn surprise(counts: Counts, totals: Counts) -> f64 {
    let pooled = (counts[0] + counts[1]) as f64 / (totals[0] + totals[1]) as f64;
    let of_side = |side: usize| {
        let share = counts[side] as f64 / totals[side] as f64;
        let term = |own: f64, expected: f64| if own > 0.0 { own * (own / expected).ln() } else { 0.0 };
        totals[side] as f64 * (term(share, pooled) + term(1.0 - share, 1.0 - pooled))
    };
    of_side(0).max(of_side(1))
}

/// Newcombe's interval for the difference of two shares, from their Wilson intervals: its end nearer to zero.
fn least_gap(counts: Counts, totals: Counts) -> f64 {
    const Z: f64 = 1.96;
    let [mut higher, mut lower] = [0, 1].map(|side| {
        let (total, share) = (totals[side] as f64, counts[side] as f64 / totals[side] as f64);
        let centre = share + Z * Z / (2.0 * total);
        let margin = Z * (share * (1.0 - share) / total + Z * Z / (4.0 * total * total)).sqrt();
        (share, [centre - margin, centre + margin].map(|end| end / (1.0 + Z * Z / total)))
    });
    if higher.0 < lower.0 {
        std::mem::swap(&mut higher, &mut lower);
    }
    higher.0 - lower.0 - (higher.0 - higher.1[0]).hypot(lower.1[1] - lower.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Newcombe (1998), table II, example (a): 56/70 against 48/80 gives 0.0524 to 0.3339.
    #[test]
    fn the_least_gap_is_newcombes() {
        assert!((least_gap([56, 48], [70, 80]) - 0.0524).abs() < 5e-5);
    }

    #[test]
    fn an_id_is_no_surprise_among_its_like() {
        assert!(surprise([1, 0], [1, 2999]) < (3000.0 / FALSE_ALARM_RATE).ln());
        assert!(surprise([25, 900], [25, 2975]) > (3000.0 / FALSE_ALARM_RATE).ln());
    }
}
