//! Events over time, in layers by severity, source or pattern.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use crate::chart::{Axis, CATEGORIES, Canvas, TimeScale, escaped};
use crate::error::Result;
use crate::event::{BuiltIn, Position, Severity, Time, Value, Zone};
use crate::explore::{Activity, PeriodFinder};
use crate::index::Snapshot;
use crate::progress::Progress;
use crate::report::{Scale, Table};
use crate::search::{Collector, Hits, LabelCounts, Search, Unit, add_counts};
use crate::sorting::Arrange;
use crate::store::{Labels, Store};
use crate::wording::grouped;

/// There are no more colours that can be told apart.
const MOST_LAYERS: usize = 7;
const GREY: &str = "#a9b1be";

/// What the layers of a histogram stand for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum StackBy {
    /// The gravest at the bottom.
    #[default]
    Severity,
    /// The commonest at the bottom.
    Source,
    /// The commonest at the bottom.
    Pattern,
}

impl StackBy {
    fn values(self, store: &Store) -> Vec<&str> {
        match self {
            Self::Severity => Severity::ALL.map(Severity::name).into(),
            Self::Source => store.source_names().iter().collect(),
            Self::Pattern => store.pattern_names().iter().collect(),
        }
    }

    /// Its numbers are places among the `values`.
    fn field(self) -> BuiltIn {
        match self {
            Self::Severity => BuiltIn::Severity,
            Self::Source => BuiltIn::Source,
            Self::Pattern => BuiltIn::Pattern,
        }
    }
}

/// The events that share one value.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layer {
    /// `None` for the events with a rarer value, or with none.
    pub value: Option<String>,
    /// Its severity, in a histogram by that.
    pub severity: Option<Severity>,
    /// Decides its colour otherwise. A source has the same in the reader.
    pub category: usize,
    /// Its events in each period.
    pub counts: Vec<u64>,
}

impl Layer {
    pub(crate) fn name(&self) -> &str {
        self.value.as_deref().unwrap_or("other")
    }

    pub(crate) fn total(&self) -> u64 {
        self.counts.iter().sum()
    }

    fn paper_colour(&self) -> &'static str {
        match (self.severity, &self.value) {
            (Some(Severity::Fatal), _) => "#7d1010",
            (Some(Severity::Error), _) => "#d32f2f",
            (Some(Severity::Warning), _) => "#e8a417",
            (Some(Severity::Info), _) => "#7ea6dc",
            (Some(_), _) => "#cfd5de",
            (None, Some(_)) => CATEGORIES[self.category % CATEGORIES.len()],
            (None, None) => GREY,
        }
    }
}

/// A histogram of events over time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StackedActivity {
    /// What its layers stand for.
    pub by: StackBy,
    /// Where each period begins, and where the last ends. They cover the whole archive, or the search's range.
    pub bounds: Vec<Time>,
    /// From the bottom up. None is empty.
    pub layers: Vec<Layer>,
    /// The events in no period: untimed ones, those outside the search's range, and strays years from all others.
    pub outside: u64,
}

impl StackedActivity {
    /// `events` are hits of rank 1.
    pub(crate) fn of(
        snapshot: &Snapshot,
        events: &Hits,
        by: StackBy,
        search: &Search,
        most_periods: usize,
        progress: &Progress,
    ) -> Result<Self> {
        let (store, all) = (&snapshot.store, events.count as u64);
        // Of all events, since when a message did not occur says as much as when it did.
        let everything = Hits::new(Unit::Event, Unit::Event.everything(snapshot));
        let Some(bounds) = Activity::bounds_of(snapshot, &everything, search, most_periods, progress)? else {
            return Ok(Self { by, outside: all, ..Self::default() });
        };
        let (values, periods) = (by.values(store), bounds.len() - 1);
        let mut shown = Vec::from_iter((0..values.len()).rev());
        if by != StackBy::Severity {
            let labels = Labels::BuiltIn(by.field(), values.iter().copied().collect());
            let totals = events.collect(&LabelCounts::new(snapshot, Unit::Event, &[&labels]), progress)?.concat();
            shown.arrange_by_key(|&value| (Reverse(totals[value]), values[value]));
            shown.truncate(MOST_LAYERS);
        }
        let mut layer_of = vec![shown.len(); values.len()];
        shown.iter().enumerate().for_each(|(layer, &value)| layer_of[value] = layer);

        let counts =
            events.collect(&LayerCounts { store, by, layer_of, others: shown.len(), bounds: &bounds }, progress)?;
        let layer = |(number, counts): (usize, &[u64])| {
            let value = shown.get(number).copied();
            Layer {
                value: value.map(|value| values[value].to_owned()),
                severity: value.filter(|_| by == StackBy::Severity).map(|value| Severity::ALL[value]),
                category: value.filter(|_| by == StackBy::Source).unwrap_or(number),
                counts: counts.into(),
            }
        };
        let layers = counts.chunks(periods).enumerate().map(layer).filter(|layer| layer.total() > 0).collect();
        Ok(Self { by, outside: all - counts.iter().sum::<u64>(), bounds, layers })
    }

    /// The events of all layers in each period.
    pub fn totals(&self) -> Vec<u64> {
        let periods = 0..self.bounds.len().saturating_sub(1);
        periods.map(|period| self.layers.iter().map(|layer| layer.counts[period]).sum()).collect()
    }

    /// A row for each period, and a column for each layer.
    pub(crate) fn table(&self, search: &Search) -> Table {
        let layers = self.layers.iter().map(|layer| (layer.name(), Scale::Amount));
        let row = |(period, ends): (usize, &[Time])| {
            let counts = self.layers.iter().map(|layer| Value::Integer(layer.counts[period] as i64));
            (ends.iter().map(|&time| Value::Time(time)).chain(counts).collect(), None)
        };
        let columns = Vec::from_iter([("from", Scale::Plain), ("before", Scale::Plain)].into_iter().chain(layers));
        Table::of_rows(&columns, self.bounds.windows(2).enumerate().map(row).collect(), search)
    }

    /// As SVG, for a white page. `None` if no event has a time.
    pub(crate) fn drawing(&self, zone: &Zone) -> Option<String> {
        let scale = TimeScale { origin: *self.bounds.first()?, zone: zone.clone() };
        let highest = self.totals().into_iter().max().filter(|highest| *highest > 0)? as f64;
        let x = Axis::of_time(scale.clone(), scale.x(*self.bounds.last()?));
        let y = Axis::of_numbers("Events", (0.0, highest * 1.05), Scale::Amount, true);
        let mut canvas = Canvas::new([&x, &y], None);
        canvas.legend(self.layers.iter().map(|layer| (layer.name(), layer.paper_colour(), r#"stroke-width="8""#)));
        for (period, ends) in self.bounds.windows(2).enumerate() {
            let (left, right, mut floor) = (canvas.x(scale.x(ends[0])), canvas.x(scale.x(ends[1])), canvas.y(0.0));
            for layer in self.layers.iter().filter(|layer| layer.counts[period] > 0) {
                // A lone error stays visible beside thousands of other lines.
                let height = (canvas.y(0.0) - canvas.y(layer.counts[period] as f64)).max(1.5);
                floor -= height;
                canvas.add(format_args!(
                    r#"<rect x="{left:.1}" y="{floor:.1}" width="{:.1}" height="{height:.1}" fill="{}"><title>{}: {} {}</title></rect>"#,
                    (right - left - 1.0).max(1.0),
                    layer.paper_colour(),
                    ends[0].readable(zone),
                    grouped(layer.counts[period]),
                    escaped(layer.name(), 120),
                ));
            }
        }
        Some(canvas.finish())
    }
}

/// One layer of all.
impl From<Activity> for StackedActivity {
    fn from(Activity { bounds, counts, outside }: Activity) -> Self {
        let layer = (!counts.is_empty()).then_some(Layer { value: None, severity: None, category: 0, counts });
        Self { by: StackBy::default(), bounds, layers: layer.into_iter().collect(), outside }
    }
}

/// Counts the events in each period, for one layer after another.
struct LayerCounts<'a> {
    store: &'a Store,
    by: StackBy,
    /// By value.
    layer_of: Vec<usize>,
    /// The last layer.
    others: usize,
    bounds: &'a [Time],
}

impl Collector for LayerCounts<'_> {
    type Fruit = Vec<u64>;

    fn collect(&self, events: &[Position]) -> Vec<u64> {
        let (mut times, mut values) = (self.store.times.cursor(), self.store.built_in_reader(self.by.field()));
        let (mut finder, periods) = (PeriodFinder::new(self.bounds), self.bounds.len() - 1);
        let mut counts = vec![0; (self.others + 1) * periods];
        for &event in events {
            if let Some(period) = times.at(event as usize).get().and_then(|time| finder.of(time)) {
                counts
                    [values.at(event).map_or(self.others, |value| self.layer_of[value as usize]) * periods + period] +=
                    1;
            }
        }
        counts
    }

    fn merge(&self, all: &mut Vec<u64>, later: Vec<u64>) {
        add_counts(all, &later);
    }
}
