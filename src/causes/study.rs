//! From a question to its findings: a sample is mined, and what it gives is counted over all cases.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::finding::{Finding, Findings, FindingsRequest, RateBar};
use super::mining::{
    self, Condition, Constraint, Counts, FALSE_ALARM_RATE, FEWEST_CASES, Feature, Mined, Miner, Outcome, Ruler,
    Selected, Subject, both, natural_threshold, upper_threshold, without,
};
use super::phrases;
use super::queries::QueryWriter;
use super::sampling::{self, Drawn};
use crate::error::{Error, Result};
use crate::event::{Value, Zone};
use crate::expr::split_name;
use crate::index::Snapshot;
use crate::model::Label;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::report::Scale;
use crate::search::{self, HitValues, Hits, Refinement, Search, Test, Unit};
use crate::wording::{first_few, grouped};

/// Unless they fall into two groups, a number is large in the highest of these shares of the cases: in the one that some condition tells best.
const LARGE_SHARES: [f64; 3] = [0.1, 0.04, 0.25];

/// The cases or events of one archive, to be explained.
#[derive(Clone, Copy)]
pub(super) struct Study<'a> {
    pub snapshot: &'a Snapshot,
    pub unit: Unit,
    pub zone: &'a Zone,
    pub progress: &'a Progress,
}

/// A sample, ready to be mined for any outcome.
pub(super) struct Prepared {
    pub drawn: Drawn,
    features: Vec<Feature>,
}

/// What the findings are counted against.
pub(super) struct Target<'a> {
    /// Those with the outcome, and the others.
    pub sides: [&'a FixedBitSet; 2],
    /// What those with the outcome do: `take 5d or more`.
    pub predicate: String,
    pub number: Option<&'a Number>,
}

/// The values of an expression.
pub(super) struct Number {
    name: String,
    scale: Scale,
    /// By the number of the case, and NaN where there is none.
    values: Vec<f64>,
}

pub(crate) fn findings(
    snapshot: &Snapshot,
    hits: &Hits,
    search: &Search,
    request: &FindingsRequest,
    progress: &Progress,
) -> Result<Findings> {
    let study = Study { snapshot, unit: hits.unit, zone: &search.zone, progress };
    let limit = request.limit.unwrap_or(usize::MAX);
    match &request.metric {
        Some(metric) => study.of_number(hits, metric, limit),
        None => study.of_selection(
            [&hits.numbers, &without(&study.population(search, request.among_filtered)?, &hits.numbers)],
            limit,
        ),
    }
}

impl Study<'_> {
    pub fn noun(&self) -> Label {
        match self.unit {
            Unit::Event => Label::regular("event"),
            Unit::Instance(correlation) => self.snapshot.spec(correlation).noun(),
        }
    }

    pub fn search(&self, query: &str) -> Search {
        Search { zone: self.zone.clone(), ..Search::new(query) }
    }

    pub fn population(&self, search: &Search, is_filtered: bool) -> Result<FixedBitSet> {
        if !is_filtered {
            return Ok(self.unit.everything(self.snapshot));
        }
        search::matching(self.snapshot, &search.filters_alone(), self.unit)
    }

    /// Why nothing can be said, if there are too few.
    pub fn too_few(&self, count: usize, which: &str) -> Option<String> {
        let counted = self.noun().counted(count as u64);
        let verb = if count == 1 { "is" } else { "are" };
        (count < FEWEST_CASES).then(|| {
            format!(
                "Too few to say anything: {counted} {verb} {which}, and it takes at least {FEWEST_CASES} on each side."
            )
        })
    }

    fn of_selection(&self, sides: [&FixedBitSet; 2], limit: usize) -> Result<Findings> {
        let (noun, [hits, rest]) = (self.noun(), sides.map(|side| side.count_ones(..)));
        if rest == 0 && hits > 0 {
            let advice = "Search for some of them, or choose a number to explain";
            return Ok(Findings::none(format!(
                "All {} are selected, so there are none to compare them with. {advice}.",
                noun.many
            )));
        }
        if let Some(reason) = self.too_few(hits, "selected").or_else(|| self.too_few(rest, "left to compare with")) {
            return Ok(Findings::none(reason));
        }
        let prepared = self.prepare(sides)?;
        let mut selected = prepared.mine(&prepared.outcome(sides), FALSE_ALARM_RATE, self.progress)?;
        selected.findings.truncate(limit);
        let definition = selected.definition.as_ref().map(|own| own.predicate(self.unit == Unit::Event));
        let [hits, rest] = [hits, rest].map(|count| grouped(count as u64));
        let these = match &definition {
            Some(definition) => format!("the {hits} selected {}, which are just those that {definition},", noun.many),
            None => format!("the {hits} selected {}", noun.many),
        };
        let target = Target { sides, predicate: definition.unwrap_or("are selected".into()), number: None };
        self.conclude(&prepared, &selected, &target, &format!("{these} apart from the other {rest}"))
    }

    fn of_number(&self, hits: &Hits, expression: &str, limit: usize) -> Result<Findings> {
        let number = self.number(hits, expression)?;
        let cases_where = |test: &dyn Fn(f64) -> bool| {
            let mut cases = FixedBitSet::with_capacity(hits.numbers.len());
            cases.extend(hits.numbers.ones().filter(|&case| test(number.values[case])));
            cases
        };
        let known = cases_where(&|value| !value.is_nan());
        let none = |summary: String| Ok(Findings { scale: Some(number.scale.clone()), ..Findings::none(summary) });
        let (noun, name, count) = (self.noun(), &number.name, known.count_ones(..));
        if count < 2 * FEWEST_CASES {
            let least = 2 * FEWEST_CASES;
            return none(format!(
                "Too few to say anything: {name} is a number for {}, and it takes at least {least}.",
                noun.counted(count as u64)
            ));
        }
        let ruler = sampling::ruler(&number.scale);
        let mut sorted = Vec::from_iter(known.ones().map(|case| number.values[case]));
        sorted.par_sort_unstable_by(f64::total_cmp);
        let mut thresholds: Vec<f64> = Vec::new();
        let has_enough = |threshold: &f64| {
            let below = sorted.partition_point(|value| value < threshold);
            below.min(count - below) >= FEWEST_CASES
        };
        let natural = natural_threshold(&sorted, ruler).filter(has_enough);
        thresholds.extend(natural);
        let shares = LARGE_SHARES.into_iter().filter(|_| natural.is_none());
        for threshold in shares.filter_map(|share| upper_threshold(&sorted, share, ruler)).filter(has_enough) {
            if !thresholds.contains(&threshold) {
                thresholds.push(threshold);
            }
        }
        let Some(highest) = thresholds.iter().copied().reduce(f64::max) else {
            return none(format!(
                "There is nothing to explain: {name} is the same for all or nearly all of these {}.",
                noun.many
            ));
        };
        let sides_at = |threshold: f64| [cases_where(&|own| own >= threshold), cases_where(&|own| own < threshold)];
        // Each threshold's outcome needs the same weight for all its rows, which only a plain sample gives.
        let prepared = match thresholds.len() {
            1 => self.prepare(sides_at(highest).each_ref())?,
            _ => self.prepare([&known, &FixedBitSet::new()])?,
        };
        let inputs = sampling::inputs(self.snapshot, self.unit, split_name(expression, &self.snapshot.store.catalog).0);
        let outcome_at = |threshold: f64| Outcome {
            inputs: inputs.clone(),
            numbers: Some(prepared.drawn.numbers.iter().map(|&case| number.values[case as usize]).collect()),
            ..prepared.outcome(sides_at(threshold).each_ref())
        };
        let risk = FALSE_ALARM_RATE / thresholds.len() as f64;
        let promise = |&threshold: &f64| {
            self.progress.check()?;
            Ok(Miner::new(&prepared.drawn.sample, &prepared.features, &outcome_at(threshold), risk).promise())
        };
        let promises: Vec<f64> = thresholds.iter().par_map(promise).collect::<Result<_>>()?;
        // The first is the usual one, and gives way only to one that is told clearly better.
        let best =
            (0..thresholds.len()).fold(0, |best, next| if promises[next] > 1.3 * promises[best] { next } else { best });
        let mut selected = prepared.mine(&outcome_at(thresholds[best]), risk, self.progress)?;
        selected.findings.truncate(limit);

        let is_duration = matches!(&**name, "duration" | "elapsed") && self.unit != Unit::Event;
        let large = Condition {
            subject: Subject::Metric { name: name.clone(), is_time: is_duration, is_built_in: is_duration },
            constraint: Constraint::Between { from: Some(thresholds[best]), to: None, ruler },
        };
        let sides = sides_at(thresholds[best]);
        let predicate = large.predicate(self.unit == Unit::Event);
        let [these, rest] = sides.each_ref().map(|side| grouped(side.count_ones(..) as u64));
        let subject = format!("the {these} {} that {predicate} apart from the other {rest}", noun.many);
        let target = Target { sides: sides.each_ref(), predicate, number: Some(&number) };
        Ok(Findings { scale: Some(number.scale.clone()), ..self.conclude(&prepared, &selected, &target, &subject)? })
    }

    fn number(&self, hits: &Hits, text: &str) -> Result<Number> {
        let (expression, name) = split_name(text, &self.snapshot.store.catalog);
        let (bound, cases) = (HitValues::new(self.snapshot, self.unit, expression)?, Vec::from_iter(hits.iter()));
        let read = |value: Value<'_>| {
            let scale = match value {
                Value::Span(_) => Some(Ruler::Span),
                Value::Boolean(_) => Some(Ruler::Truth),
                Value::Null => None,
                _ => Some(Ruler::Number),
            };
            (value.as_number().filter(|own| own.is_finite()).unwrap_or(f64::NAN), scale)
        };
        let found = bound.map(&cases, self.zone, read)?;
        let ruler = found.iter().find_map(|(_, ruler)| *ruler);
        if ruler.is_some() && found.iter().all(|(value, _)| value.is_nan()) {
            return Err(Error::Request(format!(
                "`{expression}` is no number. Give a number, a span or a condition, such as duration or {expression} = \"x\""
            )));
        }
        let scale = match ruler {
            Some(Ruler::Span) => Scale::Span,
            Some(Ruler::Truth) => Scale::Share,
            _ => Scale::of_expression(self.snapshot, self.unit, &bound.expression).unwrap_or(Scale::Amount),
        };
        let mut values = vec![f64::NAN; hits.numbers.len()];
        cases.iter().zip(found).for_each(|(&case, (value, _))| values[case as usize] = value);
        Ok(Number { name: name.unwrap_or(expression.trim_matches('`')).to_owned(), scale, values })
    }

    pub fn prepare(&self, sides: [&FixedBitSet; 2]) -> Result<Prepared> {
        self.progress.begin(format!("Reading {}", self.noun().many), 0);
        let drawn = sampling::draw(self.snapshot, self.unit, sides, self.zone, self.progress)?;
        self.progress.begin("Trying conditions", 0);
        let features = mining::features(&drawn.sample);
        self.progress.check().map(|()| Prepared { drawn, features })
    }

    /// `subject` completes "What sets …".
    fn conclude(
        &self,
        prepared: &Prepared,
        selected: &Selected,
        target: &Target<'_>,
        subject: &str,
    ) -> Result<Findings> {
        let findings =
            Vec::from_iter(self.count(prepared, &selected.findings, target)?.into_iter().map(|own| own.finding));
        let summary = match findings.is_empty() {
            true => format!("Nothing sets {subject} by more than chance would."),
            false => format!("What sets {subject}. These go with it, and need not cause it."),
        };
        Ok(Findings { findings, summary, notes: self.notes(prepared, selected, target.sides), scale: None })
    }

    pub fn notes(&self, prepared: &Prepared, selected: &Selected, sides: [&FixedBitSet; 2]) -> Vec<String> {
        let restating = BTreeSet::from_iter(selected.restating.iter().map(Subject::name));
        let consequences = Vec::from_iter(selected.consequences.iter().map(|own| phrases::label(own)));
        let (sampled, all) = (prepared.drawn.numbers.len(), sides[0].count_ones(..) + sides[1].count_ones(..));
        let notes = [
            (!restating.is_empty())
                .then(|| format!("Set aside as saying the same again: {}.", first_few(&Vec::from_iter(restating), 6))),
            (!consequences.is_empty())
                .then(|| format!("Set aside as following from it: {}.", first_few(&consequences, 4))),
            (sampled < all).then(|| {
                let sampled = self.noun().counted(sampled as u64);
                format!(
                    "Conditions and charts come from a sample of {sampled}. The figures count all {}.",
                    grouped(all as u64)
                )
            }),
        ];
        notes.into_iter().flatten().chain(prepared.drawn.notes.iter().cloned()).collect()
    }

    /// Runs the search of each finding, so that its figures are those that a click on it gives.
    pub fn count<'m>(&self, prepared: &Prepared, mined: &'m [Mined], target: &Target<'_>) -> Result<Vec<Counted<'m>>> {
        let writer =
            QueryWriter { is_of_events: self.unit == Unit::Event, completions: prepared.drawn.completions.as_ref() };
        let conditions = mined.iter().flat_map(|own| &own.conditions);
        let queries = BTreeSet::from_iter(
            conditions.flat_map(|own| [Some(writer.query(own)), writer.domain(&own.subject)]).flatten(),
        );
        self.progress.begin("Counting", queries.len() as u64);
        let run = |query: String| {
            self.progress.check()?;
            let cases = search::matching(self.snapshot, &self.search(&query), self.unit)?;
            self.progress.advance(1);
            Ok((query, cases))
        };
        let found: BTreeMap<String, FixedBitSet> = queries.into_iter().par_map(run).collect::<Result<_>>()?;
        let mut population = target.sides[0].clone();
        population.union_with(target.sides[1]);
        let counted = |mined: &'m Mined| {
            let narrow = |cases: FixedBitSet, query: String| both(&cases, &found[&query]);
            let cases = mined.conditions.iter().map(|own| writer.query(own)).fold(population.clone(), narrow);
            let mut domain =
                mined.conditions.iter().filter_map(|own| writer.domain(&own.subject)).fold(population.clone(), narrow);
            domain.union_with(&cases);
            let is_narrow = |own: &&Condition| {
                let size = |query| found[&query].intersection_count(&population);
                writer.domain(&own.subject).is_some_and(|query| size(query) * 50 < population.count_ones(..) * 49)
            };
            let narrow = mined.conditions.iter().find(is_narrow);
            let among = narrow.map_or(String::new(), |own| format!(" with {}", own.subject.domain_words()));
            let counts = Counts::of(&cases, target.sides[0], &domain);
            let finding = self.finding(mined, &writer, counts, target.number.map(|own| own.means(&cases, &domain)));
            let sentence = self.sentence(&finding, mined, target, &among);
            (counts.rate() > counts.complement().rate() && counts.rows < counts.all_rows).then_some(Counted {
                finding: Finding { sentence, ..finding },
                mined,
                cases,
                domain,
                among,
            })
        };
        Ok(mined.iter().filter_map(counted).collect())
    }

    /// All but the sentence.
    fn finding(&self, mined: &Mined, writer: &QueryWriter<'_>, counts: Counts, means: Option<[f64; 2]>) -> Finding {
        let query = |conditions: &[Condition]| Vec::from_iter(conditions.iter().map(|own| writer.query(own))).join(" ");
        let refinement = |conditions: &Vec<Condition>| {
            Refinement::new(phrases::label(conditions), Test::Matches(self.search(&query(conditions)).into()))
        };
        // The same table read the other way: how often the condition holds among the hits and among the rest.
        let turned = Counts { rows: counts.all_hits, all_hits: counts.rows, ..counts };
        let bar = |bin: &mining::Bin| {
            let [label, about] = phrases::bar_labels(&bin.name, &mined.conditions);
            RateBar {
                label,
                about,
                rate: if bin.is_whole { counts.rate() } else { bin.rate },
                is_within: bin.is_within,
            }
        };
        let caveat = match mined {
            Mined { is_symptom: true, .. } => Some("This tells where the time goes, and not why."),
            Mined { may_follow: true, .. } => Some("This may follow from the outcome, and not lead to it."),
            _ => None,
        };
        let [field, condition] = phrases::cells(&mined.conditions);
        Finding {
            field,
            condition,
            hits: counts.hits as u64,
            share: turned.rate(),
            rest_share: turned.complement().rate(),
            strength: turned.rate_difference()[0],
            refinement: refinement(&mined.conditions),
            kind: phrases::kind(&mined.conditions),
            sentence: String::new(),
            query: query(&mined.conditions),
            instances: counts.rows as u64,
            rate: counts.rate(),
            rest_rate: counts.complement().rate(),
            excess: counts.excess(),
            means,
            shadows: mined.shadows.iter().map(refinement).collect(),
            caveat: caveat.map(str::to_owned),
            bars: mined.profile.iter().map(bar).collect(),
        }
    }

    fn sentence(&self, finding: &Finding, mined: &Mined, target: &Target<'_>, among: &str) -> String {
        let [rate, rest_rate] = [finding.rate, finding.rest_rate].map(|own| Scale::Share.show_figure(Some(own)));
        let (these, which) = (
            self.noun().counted(finding.instances),
            phrases::relative_clause(&mined.conditions, self.unit == Unit::Event),
        );
        let effect = match (target.number, finding.means) {
            (Some(Number { name, scale, .. }), Some(means)) if *scale != Scale::Share => {
                let [own, rest] = means.map(|mean| scale.show_figure(Some(mean)));
                match name.as_str() {
                    "duration" | "elapsed" => format!("They take {own} on average, against {rest}."),
                    _ => format!("Their mean {name} is {own}, against {rest}."),
                }
            }
            _ => format!(
                "At the others' rate, there would be {} fewer.",
                grouped(finding.excess.round().max(0.0) as u64)
            ),
        };
        format!(
            "Of the {these} {which}, {rate} {}, against {rest_rate} of the others{among}. {effect}",
            target.predicate
        )
    }
}

/// A finding with the cases of which it holds, and those among which it was compared.
pub(super) struct Counted<'m> {
    pub finding: Finding,
    pub mined: &'m Mined,
    pub cases: FixedBitSet,
    pub domain: FixedBitSet,
    /// ` with a known depot`, if that leaves many out.
    pub among: String,
}

impl Prepared {
    pub fn outcome(&self, sides: [&FixedBitSet; 2]) -> Outcome {
        let Drawn { numbers, representative, .. } = &self.drawn;
        let mut hits = FixedBitSet::with_capacity(numbers.len());
        hits.extend((0..numbers.len()).filter(|&row| sides[0].contains(numbers[row] as usize)));
        let [these, others] = sides.map(|side| side.count_ones(..) as f64);
        Outcome {
            hits,
            representative: representative.clone(),
            prevalence: these / (these + others),
            inputs: Vec::new(),
            numbers: None,
        }
    }

    pub fn mine(&self, outcome: &Outcome, false_alarm_rate: f64, progress: &Progress) -> Result<Selected> {
        Miner::new(&self.drawn.sample, &self.features, outcome, false_alarm_rate).mine(progress)
    }
}

impl Number {
    fn means(&self, cases: &FixedBitSet, domain: &FixedBitSet) -> [f64; 2] {
        let mean = |cases: &FixedBitSet| {
            cases.ones().map(|case| self.values[case]).sum::<f64>() / cases.count_ones(..).max(1) as f64
        };
        [mean(cases), mean(&without(domain, cases))]
    }
}
