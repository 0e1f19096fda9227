//! What an archive holds.

use serde::Serialize;

use crate::event::{Kind, Time, Zone, serialize_as_map};
use crate::import::shape::reading_in_words;
use crate::index::Snapshot;
use crate::model::{AlertInfo, Linking, MetricInfo, NamedQuery};
use crate::search::{Rank, Unit};
use crate::store::{RecordCounts, Store};

/// An overview of an archive.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// How many events there are.
    pub events: u64,
    /// How many of them have no time.
    pub untimed: u64,
    /// The first event time.
    pub start: Option<Time>,
    /// The last event time.
    pub end: Option<Time>,
    /// Whether some events have an end time, so that `elapsed` says more than `duration`.
    pub has_end_times: bool,
    /// Each type with its number of events, in order of appearance.
    #[serde(serialize_with = "serialize_as_map")]
    pub types: Vec<(String, u64)>,
    /// The types that the model leaves out of flows, variants and charts.
    pub hidden_types: Vec<String>,
    /// By name, in order of appearance.
    #[serde(serialize_with = "serialize_as_map")]
    pub attributes: Vec<(String, AttributeInfo)>,
    /// For each type, the attributes that its events have.
    #[serde(serialize_with = "serialize_as_map")]
    pub attributes_of_type: Vec<(String, Vec<String>)>,
    /// By name; sets before bridges.
    #[serde(serialize_with = "serialize_as_map")]
    pub correlations: Vec<(String, CorrelationInfo)>,
    /// The declared metrics.
    pub metrics: Vec<MetricInfo>,
    /// The declared alerts.
    pub alerts: Vec<AlertInfo>,
    /// The named temporal queries.
    pub queries: Vec<NamedQuery>,
    /// How many alerts are raised, counting each instance.
    pub raised_alerts: u64,
    /// The attribute that holds a lifecycle transition such as `complete`, if events have one.
    pub lifecycle: Option<&'static str>,
    /// In import order.
    pub sources: Vec<SourceInfo>,
    /// Whether most events are messages, so that they are counted one by one.
    #[serde(skip)]
    pub(crate) is_log: bool,
    /// The digits of a second that its times need: 0, 3 or 6.
    #[serde(skip)]
    time_digits: usize,
}

/// One attribute.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AttributeInfo {
    /// How many events have it.
    pub events: u64,
    /// The kinds of its values, such as `integer` and `list`.
    pub kinds: Vec<&'static str>,
}

/// One set or bridge.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CorrelationInfo {
    /// 2 for a set, 3 for a bridge.
    pub rank: Rank,
    /// How many instances it has.
    pub instances: u64,
    /// The number of events in its largest instance.
    pub largest: u64,
    /// Empty values and placeholders that stood where a key would.
    pub ignored_keys: u64,
    /// Whether the model marks it as the case.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub case: bool,
    /// The sets that a bridge joins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sets: Vec<String>,
    /// What the model calls one instance, such as `order`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// One imported file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SourceInfo {
    /// Its number in the archive.
    pub id: i64,
    /// The file's name as it was given.
    pub name: String,
    /// As `--format` spells it.
    pub format: String,
    /// How it was read, in words.
    pub reading: String,
    /// The field that gives its events their type.
    pub type_field: Option<String>,
    /// The field that gives them their time.
    pub time_field: Option<String>,
    /// The zone of its times that carry none.
    pub zone: String,
    /// What became of its records.
    #[serde(flatten)]
    pub counts: RecordCounts,
    /// False if its import was interrupted.
    pub complete: bool,
    /// For each look-up, how many of its keys find no row there.
    #[serde(serialize_with = "serialize_as_map")]
    pub unmatched: Vec<(String, u64)>,
}

impl Info {
    pub(crate) fn of(snapshot: &Snapshot) -> Self {
        let (store, specs) = (&snapshot.store, &snapshot.model().correlations);
        let catalog = &store.catalog;

        let attributes =
            catalog.attributes.iter().zip(&catalog.attribute_uses).filter(|(_, uses)| uses.events > 0).map(
                |(name, uses)| {
                    let kinds =
                        Kind::ALL.into_iter().filter(|kind| kind.is_among(uses.kinds)).map(Kind::name).collect();
                    (name.to_owned(), AttributeInfo { events: uses.events, kinds })
                },
            );
        let correlations =
            specs.iter().zip(&snapshot.indexes.correlations).enumerate().map(|(number, (spec, correlation))| {
                let totals = correlation.membership.totals();
                let sets = if let Linking::Bridge(sets) = &spec.linking {
                    sets.iter().map(|&set| specs[set].name.clone()).collect()
                } else {
                    Vec::new()
                };
                let (rank, ignored_keys) = (Unit::Instance(number).rank(snapshot), correlation.ignored_keys());
                (
                    spec.name.clone(),
                    CorrelationInfo {
                        rank,
                        instances: totals.instances as u64,
                        largest: totals.largest.0.into(),
                        ignored_keys,
                        case: snapshot.model().case == Some(number),
                        sets,
                        label: spec.label.as_ref().map(|label| label.one.clone()),
                    },
                )
            });
        let sources = store.sources.iter().map(|source| SourceInfo {
            id: source.id,
            name: source.name.clone(),
            format: source.reading.format.clone(),
            reading: reading_in_words(&source.reading, snapshot.model().shaping.shape_for(source.known_as())),
            type_field: source.reading.type_field.clone(),
            time_field: source.reading.time_field.clone(),
            zone: source.reading.zone.clone(),
            counts: source.counts,
            complete: source.is_complete,
            unmatched: source.state.unmatched.iter().map(|(table, (keys, _))| (table.clone(), *keys)).collect(),
        });
        Self {
            events: store.event_count() as u64,
            untimed: store.batches.iter().map(|batch| u64::from(batch.untimed)).sum(),
            start: store.batches.iter().filter_map(|batch| batch.earliest.get()).min(),
            end: store.batches.iter().filter_map(|batch| batch.latest.get()).max(),
            has_end_times: store.has_end_times(),
            types: catalog.types.iter().map(str::to_owned).zip(catalog.type_counts.iter().copied()).collect(),
            hidden_types: catalog.hidden().into_iter().map(|own| catalog.types.get(own).to_owned()).collect(),
            attributes: attributes.collect(),
            attributes_of_type: catalog
                .types
                .iter()
                .zip(&catalog.attributes_of_type)
                .map(|(name, own)| {
                    (
                        name.to_owned(),
                        own.iter().map(|&attribute| catalog.attributes.get(attribute).to_owned()).collect(),
                    )
                })
                .collect(),
            correlations: correlations.collect(),
            metrics: specs.iter().flat_map(|spec| spec.metric_infos()).collect(),
            alerts: specs.iter().flat_map(|spec| spec.alert_infos()).collect(),
            queries: snapshot.model().queries.clone(),
            raised_alerts: (specs.iter().zip(&snapshot.indexes.metrics))
                .flat_map(|(spec, metrics)| (0..spec.alerts.len()).map(|alert| metrics.raised(alert).count() as u64))
                .sum(),
            lifecycle: crate::search::lifecycle_attribute(store),
            sources: sources.collect(),
            is_log: store.is_log(),
            time_digits: time_digits(store),
        }
    }

    /// With as many digits as the archive's times need, so that times line up.
    pub(crate) fn time_text(&self, time: Time, zone: &Zone) -> String {
        let digits = self.time_digits.max(digits_of(time));
        let fraction = format!(".{:06}", time.micros().rem_euclid(1_000_000));
        format!("{}{}", zone.clock_at(time).strftime("%Y-%m-%d %H:%M:%S"), &fraction[..digits + digits.min(1)])
    }
}

fn digits_of(time: Time) -> usize {
    [(1_000_000, 0), (1000, 3)].into_iter().find(|(unit, _)| time.micros() % unit == 0).map_or(6, |(_, digits)| digits)
}

/// Judged by the ends of each batch, which are at hand without reading any event.
fn time_digits(store: &Store) -> usize {
    let ends = store.batches.iter().flat_map(|batch| [batch.earliest.get(), batch.latest.get()]);
    ends.flatten().map(digits_of).max().unwrap_or(0)
}
