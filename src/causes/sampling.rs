//! Chooses the cases that are mined, and reads all that is known of them.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use rayon::prelude::*;

use super::mining::{Attribute, AttributeRole, Metric, Ruler, Run, Sample, SampleEvent};
use crate::error::Result;
use crate::event::{
    BuiltIn, Field, FieldRef, Interner, MICROS_PER_SECOND, Position, Time, Value, Zone, micros_from_clock, unit_seconds,
};
use crate::expr::{Binder, FlowStep, Instance, Level, StepEvent, Transition, lifecycle_name, pair_steps};
use crate::index::Snapshot;
use crate::model::{BUILT_IN_METRICS, Linking};
use crate::parallel::ParMap;
use crate::process::resource_attribute;
use crate::progress::Progress;
use crate::report::Scale;
use crate::search::Unit;
use crate::sorting::Arrange;

/// More cases would only find effects that are too small to matter.
const MOST_CASES: usize = 30_000;
const MOST_EVENTS: usize = 400_000;
/// So many cases are taken however long they are, but then only the first events of each.
const FEWEST_SAMPLED: usize = 2000;
const MOST_EVENTS_OF_LONG_CASES: usize = 1_000_000;
const MOST_ATTRIBUTES: usize = 150;
/// Where events have messages, these are read besides their attributes.
const FIELDS_OF_LOGS: [BuiltIn; 3] = [BuiltIn::Pattern, BuiltIn::Severity, BuiltIn::Source];

pub(super) struct Drawn {
    pub sample: Sample,
    /// For each row, the number of its case or event.
    pub numbers: Vec<u32>,
    /// The rows of a plain random sample.
    pub representative: FixedBitSet,
    /// The attribute with the transitions, and its values that complete a step, if some of its values do not.
    pub completions: Option<(String, Vec<String>)>,
    /// What was left out, for the reader.
    pub notes: Vec<String>,
}

/// The rarer of the two sides is sampled more densely. The choice depends on nothing but the sides.
pub(super) fn draw(
    snapshot: &Snapshot,
    unit: Unit,
    sides: [&FixedBitSet; 2],
    zone: &Zone,
    progress: &Progress,
) -> Result<Drawn> {
    let (numbers, representative) = choose(snapshot, unit, sides);
    let mut members = Vec::from_iter(numbers.iter().map(|&number| unit.events(snapshot, number)));
    let mut notes = Vec::new();
    if members.iter().map(|own| own.len()).sum::<usize>() > MOST_EVENTS_OF_LONG_CASES {
        let most = (MOST_EVENTS_OF_LONG_CASES / members.len()).max(MOST_EVENTS_OF_LONG_CASES / FEWEST_SAMPLED);
        members.iter_mut().for_each(|own| own.truncate(most));
        notes.push(format!(
            "Conditions were sought only in the first {} events of each case.",
            crate::wording::grouped(most as u64)
        ));
    }
    let (store, positions) = (&snapshot.store, members.concat());
    let mut sample = Sample {
        is_of_events: unit == Unit::Event,
        step_names: store.catalog.types.iter().map(str::to_owned).collect(),
        ..Sample::default()
    };
    for (row, own) in (0..).zip(&members) {
        let event = |&event: &Position| {
            let clock = store.time(event).get().map(|time| seconds(micros_from_clock(zone.clock_at(time))));
            SampleEvent { row, step: store.types.at(event as usize), clock, is_completion: true }
        };
        sample.event_ranges.push(sample.events.len()..sample.events.len() + own.len());
        sample.events.extend(own.iter().map(event));
    }
    let mut places = Vec::from_iter(positions.iter().copied().zip(0_u32..));
    places.par_sort_unstable();
    let mut fields = fields(snapshot, unit);
    if fields.len() > MOST_ATTRIBUTES {
        fields.truncate(MOST_ATTRIBUTES);
        notes.push(format!("Only the {MOST_ATTRIBUTES} most used attributes were looked at."));
    }
    let attribute = |(name, field): (String, FieldRef)| read_attribute(snapshot, name, &field, &places, progress);
    sample.attributes = fields.into_iter().par_map(attribute).collect::<Result<_>>()?;
    let mut completions = None;
    match unit {
        Unit::Event => sample.attributes.insert(0, types_as_attribute(&sample)),
        Unit::Instance(correlation) => {
            sample.metrics = metrics(snapshot, correlation, &numbers);
            completions = pair_transitions(snapshot, &mut sample, &positions);
        }
    }
    Ok(Drawn { sample, numbers, representative, completions, notes })
}

fn seconds(micros: i64) -> f64 {
    micros as f64 / MICROS_PER_SECOND as f64
}

/// The numbers in the order of their starts, and the places among them of a plain random sample.
fn choose(snapshot: &Snapshot, unit: Unit, sides: [&FixedBitSet; 2]) -> (Vec<u32>, FixedBitSet) {
    let lot = |number: u32| xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes()) as f64 / u64::MAX as f64;
    let numbers = |side: usize| sides[side].ones().map(|number| number as u32);
    let size = |number: u32| match unit {
        Unit::Event => 1,
        Unit::Instance(correlation) => snapshot.membership(correlation).size(number) as usize,
    };
    // Each side's need, as a part of what there is room for.
    let needs = [0, 1].map(|side| {
        let [cases, events] = [numbers(side).count(), numbers(side).map(size).sum()].map(|count| count as f64);
        (cases / MOST_CASES as f64).max(events / MOST_EVENTS as f64).min(cases / FEWEST_SAMPLED as f64)
    });
    let shares = [0, 1].map(|side| (1.0 - needs[1 - side].min(0.5)) / needs[side]);
    let chosen = (0..2).flat_map(|side| numbers(side).filter(move |&number| lot(number) <= shares[side]));
    let mut chosen = Vec::from_iter(chosen.map(|number| (unit.start(snapshot, number), number)));
    chosen.sort_unstable();
    let mut representative = FixedBitSet::with_capacity(chosen.len());
    representative.extend((0..chosen.len()).filter(|&row| lot(chosen[row].1) <= shares[0].min(shares[1])));
    (chosen.into_iter().map(|(_, number)| number).collect(), representative)
}

/// How a search spells the attribute, whose plain name may mean a metric or the type.
fn attribute_name(name: &str, metrics: &[String]) -> String {
    let is_taken = matches!(name, "type" | "time") || metrics.iter().any(|metric| metric == name);
    if is_taken { format!("event.{name}") } else { name.to_owned() }
}

/// The most used first.
fn fields(snapshot: &Snapshot, unit: Unit) -> Vec<(String, FieldRef)> {
    let (catalog, metrics) = (&snapshot.store.catalog, unit.metric_names(snapshot));
    let mut attributes = Vec::from_iter(catalog.attributes.iter().zip(&catalog.attribute_uses));
    // No search can spell a backtick in a name.
    attributes.retain(|(name, uses)| uses.events >= super::mining::FEWEST_CASES as u64 && !name.contains('`'));
    attributes.arrange_by_key(|&(name, uses)| (Reverse(uses.events), name));
    let of_logs = FIELDS_OF_LOGS.into_iter().filter(|_| snapshot.store.message_count() > 0);
    let names = of_logs.map(|field| catalog.name_of(field)).chain(attributes.into_iter().map(|(name, _)| name));
    let named = |name: &str| {
        let name = attribute_name(name, &metrics);
        catalog.field(&name).map(|field| (name, field))
    };
    names.filter_map(named).take(MOST_ATTRIBUTES + 1).collect()
}

fn role(snapshot: &Snapshot, name: &str) -> AttributeRole {
    let catalog = &snapshot.store.catalog;
    let sets = snapshot
        .model()
        .correlations
        .iter()
        .filter_map(|own| if let Linking::Set(set) = &own.linking { Some(set) } else { None });
    let is_key = sets.flat_map(|set| &set.rules).flat_map(|rule| rule.keys.iter().flatten()).any(|key| key == name);
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name).to_lowercase();
    match name {
        _ if name == catalog.name_of(BuiltIn::Pattern) => AttributeRole::Pattern,
        _ if lifecycle_name(catalog).is_some_and(|own| own.eq_ignore_ascii_case(name)) => AttributeRole::Transition,
        _ if resource_attribute(catalog) == Some(name) => AttributeRole::Resource,
        _ if is_key || name.ends_with("Id") || ["id", "pid", "port"].contains(&&*last_word) => {
            AttributeRole::Identifier
        }
        _ => AttributeRole::Plain,
    }
}

/// `places` has each sampled event's position with its place in the sample, by position.
fn read_attribute(
    snapshot: &Snapshot,
    name: String,
    field: &FieldRef,
    places: &[(Position, u32)],
    progress: &Progress,
) -> Result<Attribute> {
    const UNSEEN: u32 = u32::MAX;
    let mut attribute = Attribute { role: role(snapshot, &name), name, values: Vec::new(), cells: Vec::new() };
    let Field::Attribute(attributes) = &field.field else { return Ok(attribute) };
    let (store, mut spellings, mut rest) = (&snapshot.store, Interner::default(), places);
    // A sample lies in nearly every batch, so the database would have to unpack the whole attribute.
    if let Some(column) = store.typed_labels(&field.field) {
        let mut known = vec![UNSEEN; column.names.len()];
        for &(position, place) in std::mem::take(&mut rest) {
            for &label in column.labels.of(position as usize).iter() {
                let number = &mut known[label as usize];
                if *number == UNSEEN {
                    *number = attribute.value_number(&mut spellings, &column.value(label), column.names.get(label));
                }
                attribute.cells.push((place, *number));
            }
        }
    }
    while let Some(&(next, _)) = rest.first() {
        progress.check()?;
        let batch = store.locate(next).0;
        let positions = &store.batches[batch].positions;
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|(position, _)| *position < positions.end));
        let columns = store.field_columns(batch, attributes)?;
        let mut known = Vec::from_iter(columns.0.iter().map(|column| vec![UNSEEN; column.code_count() as usize]));
        for &(position, place) in own.iter().filter(|_| !columns.0.is_empty()) {
            let Some((index, code)) = columns.cell((position - positions.start) as usize) else { continue };
            let column = &columns.0[index];
            for &code in column.scalars(&code) {
                let number = &mut known[index][code as usize];
                if *number == UNSEEN {
                    *number = attribute.value_number(&mut spellings, &column.value(code), column.text(code));
                }
                attribute.cells.push((place, *number));
            }
        }
    }
    attribute.cells.sort_by_key(|(place, _)| *place);
    Ok(attribute)
}

impl Attribute {
    /// Values are one if `=` in a search takes them for one. All times are one, so that only their absence is tried.
    fn value_number(&mut self, spellings: &mut Interner, value: &Value<'_>, text: &str) -> u32 {
        let text = if value.as_time().is_some() { "" } else { text.trim() };
        let number = if text.contains(char::is_uppercase) {
            spellings.intern(&text.to_lowercase())
        } else {
            spellings.intern(text)
        };
        if number as usize == self.values.len() {
            let is_quantity = matches!(value, Value::Integer(_) | Value::Decimal(_)) || value.currency().is_some();
            self.values.push((text.to_owned(), value.as_number().filter(|own| is_quantity && own.is_finite())));
        }
        number
    }
}

fn types_as_attribute(sample: &Sample) -> Attribute {
    Attribute {
        name: "type".into(),
        role: AttributeRole::Identifier,
        values: sample.step_names.iter().map(|name| (name.clone(), None)).collect(),
        cells: (0..).zip(&sample.events).map(|(place, event)| (place, event.step)).collect(),
    }
}

/// Fills in the runs, and which events complete a step. Returns [`Drawn::completions`].
fn pair_transitions(snapshot: &Snapshot, sample: &mut Sample, positions: &[Position]) -> Option<(String, Vec<String>)> {
    let (store, mut transitions) = (&snapshot.store, vec![Transition::Whole; positions.len()]);
    let lifecycle = sample.attributes.iter().find(|attribute| attribute.role == AttributeRole::Transition);
    let completions = lifecycle.and_then(|attribute| {
        let named = |(text, _): &(String, _)| Transition::named(text).unwrap_or(Transition::Whole);
        let known = Vec::from_iter(attribute.values.iter().map(named));
        attribute.cells.iter().for_each(|&(event, value)| transitions[event as usize] = known[value as usize]);
        let completes = |transition: &Transition| matches!(transition, Transition::Complete | Transition::Whole);
        sample.events.iter_mut().zip(&transitions).for_each(|(event, own)| event.is_completion = completes(own));
        let words = attribute.values.iter().zip(&known).filter(|(_, own)| completes(own));
        let words = Vec::from_iter(words.map(|((text, _), _)| text.to_lowercase()));
        (words.len() < known.len()).then(|| (attribute.name.clone(), words))
    });
    let hidden = store.catalog.hidden();
    let runs_of = |steps: &mut Vec<FlowStep>, events: &std::ops::Range<usize>| {
        let event = |place: usize| {
            let (position, label, transition) = (positions[place], sample.events[place].step, transitions[place]);
            StepEvent { position, label, transition, run: None, time: store.time(position), end: store.end(position) }
        };
        pair_steps(events.clone().map(event).filter(|event| !hidden.contains(&event.label)), steps);
        let run = |step: &FlowStep| {
            let [start, end] = step.work()?.map(Time::micros).map(seconds);
            Some(Run { step: step.label, start, end })
        };
        steps.iter().filter_map(run).collect()
    };
    sample.runs = sample.event_ranges.par_iter().map_init(Vec::new, runs_of).collect();
    completions
}

pub(super) fn ruler(scale: &Scale) -> Ruler {
    match scale {
        Scale::Span => Ruler::Span,
        Scale::Share => Ruler::Truth,
        _ => Ruler::Number,
    }
}

fn metrics(snapshot: &Snapshot, correlation: usize, numbers: &[u32]) -> Vec<Metric> {
    let (spec, unit) = (snapshot.spec(correlation), Unit::Instance(correlation));
    let metric = |(metric, name): (usize, String)| {
        let value = |&number: &u32| {
            snapshot.instance(correlation, number).metric(metric).as_number().filter(|own| own.is_finite())
        };
        let scale = Scale::of(snapshot, correlation, metric);
        Metric {
            values: numbers.iter().map(value).collect(),
            ruler: ruler(&scale),
            is_time: scale == Scale::Span || spec.unit(metric).and_then(unit_seconds).is_some(),
            is_built_in: metric < BUILT_IN_METRICS.len(),
            inputs: inputs(snapshot, unit, &crate::expr::quote_name(&name)),
            name,
        }
    };
    let is_repetition = |name: &str| name == "elapsed" && !snapshot.store.has_end_times();
    let names = spec.metric_names().into_iter().enumerate();
    names.filter(|(_, name)| !is_repetition(name) && !name.contains('`')).par_map(metric).collect()
}

/// The attributes and metrics that an expression reads, directly or through metrics.
pub(super) fn inputs(snapshot: &Snapshot, unit: Unit, expression: &str) -> Vec<String> {
    let (catalog, names) = (&snapshot.store.catalog, unit.metric_names(snapshot));
    let mut binder = Binder::new(catalog, &names);
    // Whoever evaluates the expression reports its faults.
    _ = binder.bind_text(expression, Level::Instance);
    let mut read: HashMap<usize, String> = HashMap::default();
    while let Some(metric) = binder.metrics_read.pop() {
        if let (None, Unit::Instance(correlation)) = (read.insert(metric, names[metric].clone()), unit)
            && let Some(declared) = metric.checked_sub(BUILT_IN_METRICS.len())
        {
            _ = binder.bind_metric(&snapshot.spec(correlation).metrics[declared].value, metric);
        }
    }
    let attribute = |field: &FieldRef| match &field.field {
        Field::Attribute(attributes) => Some(attribute_name(catalog.attributes.get(*attributes.first()?), &names)),
        _ => None,
    };
    binder.fields.iter().filter_map(attribute).chain(read.into_values()).collect()
}
