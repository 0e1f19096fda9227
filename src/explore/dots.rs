//! Events along time: in a row for each instance, in a lane for each type, or in the sectors of the tunnel.

use std::cmp::Reverse;
use std::f64::consts::TAU;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::picture::{Picture, Plotter, Viewport};
use crate::chart::bulk;
use crate::error::Result;
use crate::event::{Position, Time};
use crate::index::Snapshot;
use crate::report::InstanceId;
use crate::search::{Hits, Unit};
use crate::sorting::Arrange;
use crate::store::Labels;

const MOST_CLASSES: usize = 24;
/// So many colours stay apart for every reader.
const COLOURS: usize = 7;
const LONGEST_PATH: usize = 400;

/// How to lay out the hits of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DotsRequest {
    /// The set or bridge whose instances are the rows; `None` for events, in a lane for each type.
    pub correlation: Option<String>,
    /// Whether time counts from each instance's start.
    pub is_relative: bool,
    /// The order of the rows.
    pub order: RowOrder,
    /// The attribute that gives colours and sectors; `None` for the type. An event without it takes its instance's value.
    pub class_by: Option<String>,
}

/// The order of instances in a dotted chart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum RowOrder {
    /// The earliest first.
    #[default]
    Start,
    /// The shortest first.
    Duration,
}

/// The events that share a colour and a sector.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DotClass {
    /// Their value, or `other` or `none`.
    pub name: String,
    /// The number of their colour; for a type, its place in [`Info::types`](crate::Info::types). `None` is grey.
    pub colour: Option<usize>,
}

/// Timed events in rows, from which a picture of any part can be taken.
pub struct Dots {
    /// The commonest first.
    pub classes: Vec<DotClass>,
    /// The time at second 0; `None` where each row counts from its own start.
    pub origin: Option<Time>,
    /// The seconds that hold the events, but for strays that lie years from all the others.
    pub seconds: (f64, f64),
    /// Events that are left off because they have no time.
    pub untimed: u64,
    snapshot: Arc<Snapshot>,
    rows: Rows,
    labels: Option<Labels>,
    class_of_label: Vec<u8>,
    /// The types that the rows of instances leave out.
    hidden: Vec<u32>,
}

enum Rows {
    Instances(usize, Vec<u32>),
    /// Each type with its events in event order.
    Lanes(Vec<(u32, Vec<Position>)>),
}

impl Dots {
    pub(crate) fn of_hits(snapshot: &Arc<Snapshot>, hits: &Hits, request: &DotsRequest) -> Result<Self> {
        let visible = hits.without_hidden(snapshot);
        let hits = visible.as_ref().unwrap_or(hits);
        let (events, mut numbers) = (hits.events(snapshot), Vec::from_iter(hits.iter()));
        hits.unit.sort_by_start(snapshot, &mut numbers);
        let Unit::Instance(correlation) = hits.unit else {
            return Self::new(snapshot, lanes(snapshot, &numbers), &events, request);
        };
        let membership = snapshot.membership(correlation);
        numbers.retain(|&number| membership.start(number).get().is_some());
        if request.order == RowOrder::Duration {
            numbers.par_sort_by_key(|&number| {
                Some(membership.end(number).get()?.micros() - membership.start(number).get()?.micros())
            });
        }
        Self::new(snapshot, Rows::Instances(correlation, numbers), &events, request)
    }

    pub(crate) fn of_instance(snapshot: &Arc<Snapshot>, instance: InstanceId) -> Result<Self> {
        let members = instance.members(snapshot);
        Self::new(
            snapshot,
            lanes(snapshot, &members),
            &members.iter().map(|&event| event as usize).collect(),
            &DotsRequest::default(),
        )
    }

    fn new(snapshot: &Arc<Snapshot>, rows: Rows, events: &FixedBitSet, request: &DotsRequest) -> Result<Self> {
        let store = &snapshot.store;
        let labels =
            request.class_by.as_deref().map(|name| Labels::named(store, Some(name), Some(events))).transpose()?;
        let times = snapshot.store.times.iter().enumerate().filter(|(event, _)| events.contains(*event));
        let (first, last) =
            bulk(times.filter_map(|(_, time)| time.get())).unwrap_or((Time::saturating(0), Time::saturating(0)));
        let is_relative = request.is_relative && matches!(rows, Rows::Instances(..));
        let mut dots = Self {
            classes: Vec::new(),
            origin: (!is_relative).then_some(first),
            seconds: (0.0, 0.0),
            untimed: events.ones().filter(|&event| store.times.at(event).get().is_none()).count() as u64,
            snapshot: snapshot.clone(),
            hidden: if matches!(rows, Rows::Instances(..)) { store.catalog.hidden() } else { Vec::new() },
            rows,
            labels,
            class_of_label: Vec::new(),
        };
        let names = dots.labels.as_ref().map_or(&store.catalog.types, |labels| labels.names(store));
        // The last count is of events with no value.
        let (mut counts, mut longest) = (vec![0_u64; names.len() + 1], 0.0_f64);
        for row in 0..dots.row_count() {
            dots.visit(row, (f64::NEG_INFINITY, f64::INFINITY), |event, seconds, label| {
                counts[label.map_or(names.len(), |label| label as usize)] += 1;
                if let Some(time) = store.time(event).get().filter(|time| (first..=last).contains(time)) {
                    longest = longest
                        .max(seconds + store.end(event).get().map_or(0.0, |end| end.seconds_since(time).max(0.0)));
                }
            });
        }
        let (classes, class_of_label) = classes(names, &counts, dots.labels.is_none());
        (dots.classes, dots.class_of_label, dots.seconds) = (classes, class_of_label, (0.0, longest));
        Ok(dots)
    }

    /// How many instances or lanes there are.
    pub fn row_count(&self) -> usize {
        match &self.rows {
            Rows::Instances(_, numbers) => numbers.len(),
            Rows::Lanes(lanes) => lanes.len(),
        }
    }

    /// The instance in a row; `None` for a lane.
    pub fn instance_at(&self, row: usize) -> Option<InstanceId> {
        let Rows::Instances(correlation, numbers) = &self.rows else { return None };
        Some(InstanceId { correlation: *correlation, number: *numbers.get(row)? })
    }

    /// The type of a lane; `None` for an instance.
    pub fn lane_at(&self, row: usize) -> Option<&str> {
        let Rows::Lanes(lanes) = &self.rows else { return None };
        Some(self.snapshot.store.catalog.types.get(lanes.get(row)?.0))
    }

    /// Calls `take` with each timed event of a row within `seconds`: with its position, its seconds and its label.
    fn visit(&self, row: usize, seconds: (f64, f64), mut take: impl FnMut(Position, f64, Option<u32>)) {
        let store = &self.snapshot.store;
        let members: &[Position] = match &self.rows {
            Rows::Instances(correlation, numbers) => &self.snapshot.instance(*correlation, numbers[row]).members(),
            Rows::Lanes(lanes) => &lanes[row].1,
        };
        let Some(origin) = self.origin.or_else(|| store.time(*members.first()?).get()) else { return };
        let seconds_of = |event: Position| store.time(event).get().map(|time| time.seconds_since(origin));
        let mut of_row = None;
        for &event in &members[members.partition_point(|&event| seconds_of(event).is_some_and(|at| at < seconds.0))..] {
            let Some(at) = seconds_of(event).filter(|at| *at <= seconds.1) else { break };
            if self.hidden.contains(&store.types.at(event as usize)) {
                continue;
            }
            let label = match (&self.labels, &self.rows) {
                (None, _) => Some(store.types.at(event as usize)),
                (Some(labels), Rows::Lanes(_)) => labels.first(store, event),
                (Some(labels), _) => labels.first(store, event).or_else(|| {
                    *of_row.get_or_insert_with(|| members.iter().rev().find_map(|&other| labels.first(store, other)))
                }),
            };
            take(event, at, label);
        }
    }

    fn class(&self, label: Option<u32>) -> u8 {
        self.class_of_label[label.map_or(self.class_of_label.len() - 1, |label| label as usize)]
    }

    fn row_of(&self, instance: Option<InstanceId>) -> Option<usize> {
        let Rows::Instances(correlation, numbers) = &self.rows else { return None };
        let wanted = instance.filter(|instance| instance.correlation == *correlation)?;
        numbers.iter().position(|&number| number == wanted.number)
    }

    /// The dotted chart: time across, rows down.
    pub fn picture(&self, viewport: &Viewport, selected: Option<InstanceId>) -> Picture {
        let rows = (viewport.rows.0.max(0.0) as usize).min(self.row_count())
            ..(viewport.rows.1.ceil() as usize).min(self.row_count());
        let plotter = Plotter::new([viewport.seconds, (rows.start as f64, rows.end as f64)], viewport.size, rows.len());
        self.plot(plotter, rows, viewport.seconds, selected, |_, row, seconds, _| [seconds, row as f64 + 0.5])
    }

    /// The tunnel: time from the middle outwards, and a sector for each class, clockwise from the top.
    pub fn tunnel(&self, viewport: &Viewport, selected: Option<InstanceId>) -> Picture {
        let side = viewport.size[0].min(viewport.size[1]);
        let plotter = Plotter::new([(-1.0, 1.0); 2], [side; 2], usize::MAX);
        self.plot(plotter, 0..self.row_count(), viewport.seconds, selected, |event, row, seconds, class| {
            // The place within a sector means nothing. It spreads the dots, alike for those of one instance.
            let seed = if matches!(self.rows, Rows::Lanes(_)) { event as usize } else { row };
            let spread =
                0.06 + 0.88 * (xxhash_rust::xxh3::xxh3_64(&(seed as u32).to_le_bytes()) as f64 / u64::MAX as f64);
            let (sin, cos) = ((f64::from(class) + spread) / self.classes.len() as f64 * TAU).sin_cos();
            let radius = Self::tunnel_radius(viewport, seconds);
            [radius * sin, -radius * cos]
        })
    }

    /// How far from the middle of the tunnel a time lies; the rim is at 1.
    pub fn tunnel_radius(viewport: &Viewport, seconds: f64) -> f64 {
        const HOLE: f64 = 0.14;
        HOLE + (1.0 - HOLE) * (seconds - viewport.seconds.0) / (viewport.seconds.1 - viewport.seconds.0)
    }

    fn plot(
        &self,
        mut plotter: Plotter,
        rows: std::ops::Range<usize>,
        seconds: (f64, f64),
        selected: Option<InstanceId>,
        place: impl Fn(Position, usize, f64, u8) -> [f64; 2],
    ) -> Picture {
        let (selected_row, mut selected_path) = (self.row_of(selected), Vec::new());
        for row in rows {
            self.visit(row, seconds, |event, seconds, label| {
                let class = self.class(label);
                let at = place(event, row, seconds, class);
                plotter.add(event, at, row, class);
                selected_path.extend((Some(row) == selected_row && selected_path.len() < LONGEST_PATH).then_some(at));
            });
        }
        Picture { selected_row, selected_path, ..plotter.finish(&self.snapshot.store) }
    }
}

/// In the order of each type's first event. `events` are in event order.
fn lanes(snapshot: &Snapshot, events: &[Position]) -> Rows {
    let store = &snapshot.store;
    let (mut lanes, mut lane_of_type) = (Vec::new(), vec![None; store.catalog.types.len()]);
    for &event in events.iter().take_while(|&&event| store.time(event).get().is_some()) {
        let event_type = store.types.at(event as usize);
        let lane = *lane_of_type[event_type as usize].get_or_insert_with(|| {
            lanes.push((event_type, Vec::new()));
            lanes.len() - 1
        });
        lanes[lane].1.push(event);
    }
    Rows::Lanes(lanes)
}

/// The classes, and the class of each label. `counts` has one more than `names`, for no value.
fn classes(names: &crate::event::Interner, counts: &[u64], are_types: bool) -> (Vec<DotClass>, Vec<u8>) {
    let mut used: Vec<usize> = (0..names.len()).filter(|&label| counts[label] > 0).collect();
    used.arrange_by_key(|&label| Reverse(counts[label]));
    let mut class_of_label = vec![used.len().min(MOST_CLASSES) as u8; counts.len()];
    let mut classes = Vec::new();
    for (place, &label) in used.iter().take(MOST_CLASSES).enumerate() {
        class_of_label[label] = place as u8;
        let colour = if are_types { Some(label) } else { (place < COLOURS).then_some(place) };
        classes.push(DotClass { name: names.get(label as u32).to_owned(), colour });
    }
    classes.extend((used.len() > MOST_CLASSES).then(|| DotClass { name: "other".into(), colour: None }));
    class_of_label[names.len()] = classes.len() as u8;
    classes.extend((counts[names.len()] > 0).then(|| DotClass { name: "none".into(), colour: None }));
    (classes, class_of_label)
}
