//! What one hit is: an event, or an instance of one correlation.

use std::ops::Deref;

use fixedbitset::FixedBitSet;

use super::Rank;
use super::frequencies::Frequencies;
use crate::bits::ones_in;
use crate::correlate::Members;
use crate::error::Result;
use crate::event::{FieldRef, OptionalTime, Position, Value};
use crate::expr::{Instance, Numbers};
use crate::index::Snapshot;
use crate::metric::InstanceView;
use crate::paged::Paged;
use crate::progress::Progress;
use crate::store::{FieldReader, sort_by_times};
use crate::tuning::segments;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    Event,
    /// An instance of the correlation with this number.
    Instance(usize),
}

impl Unit {
    pub fn rank(self, snapshot: &Snapshot) -> Rank {
        match self {
            Self::Event => Rank::Event,
            Self::Instance(correlation) if snapshot.spec(correlation).rank() == 2 => Rank::Direct,
            Self::Instance(_) => Rank::Bridged,
        }
    }

    /// Hits are numbered from 0 to this: by position, or by instance number.
    pub fn number_count(self, snapshot: &Snapshot) -> usize {
        match self {
            Self::Event => snapshot.store.len(),
            Self::Instance(correlation) => snapshot.membership(correlation).number_count(),
        }
    }

    /// The first times of all hits, and the last.
    pub fn times(self, snapshot: &Snapshot) -> [&Paged<OptionalTime>; 2] {
        let Self::Instance(correlation) = self else { return [&snapshot.store.times; 2] };
        let [starts, ends, _] = snapshot.membership(correlation).times();
        [starts, ends]
    }

    /// The event's time, or the instance's start.
    #[inline]
    pub fn start(self, snapshot: &Snapshot, number: u32) -> OptionalTime {
        self.times(snapshot)[0].at(number as usize)
    }

    /// Hits with equal starts keep their order.
    pub fn sort_by_start(self, snapshot: &Snapshot, numbers: &mut [u32]) {
        sort_by_times(numbers, self.times(snapshot)[0]);
    }

    /// One hit, as expressions read it.
    #[inline]
    pub fn view(self, snapshot: &Snapshot, number: u32) -> HitView<'_> {
        match self {
            Self::Event => HitView::Event(number),
            Self::Instance(correlation) => HitView::Instance(snapshot.instance(correlation, number)),
        }
    }

    /// Built-in and declared metrics, by number. Events have none.
    pub fn metric_names(self, snapshot: &Snapshot) -> Vec<String> {
        if let Self::Instance(correlation) = self { snapshot.spec(correlation).metric_names() } else { Vec::new() }
    }

    /// The events of one hit, in event order.
    #[inline]
    pub fn events(self, snapshot: &Snapshot, number: u32) -> Members {
        match self {
            Self::Event => Members::from_slice(&[number]),
            Self::Instance(correlation) => snapshot.instance(correlation, number).members(),
        }
    }

    /// Loads `fields` for the events of the given hits.
    pub fn reader<'a>(self, snapshot: &'a Snapshot, numbers: &[u32], fields: Vec<FieldRef>) -> Result<FieldReader<'a>> {
        if numbers.len() * 2 > self.number_count(snapshot) {
            return FieldReader::load_all(&snapshot.store, fields);
        }
        FieldReader::load(&snapshot.store, fields, numbers.iter().flat_map(|&number| self.events(snapshot, number)))
    }

    pub fn everything(self, snapshot: &Snapshot) -> FixedBitSet {
        if let Self::Instance(correlation) = self {
            return snapshot.membership(correlation).everything();
        }
        let mut all = FixedBitSet::with_capacity(self.number_count(snapshot));
        all.insert_range(..);
        all.difference_with(&snapshot.store.withdrawn.events);
        all
    }

    /// The hits that are, or hold, one of `events`. Once `progress` is cancelled, they are only some of those.
    pub fn lift(self, snapshot: &Snapshot, events: &FixedBitSet, progress: &Progress) -> FixedBitSet {
        match self {
            Self::Event => events.clone(),
            Self::Instance(correlation) => {
                let runs = segments(events.len()).map(|segment| ones_in(events, segment));
                Frequencies::new(snapshot.membership(correlation), runs, events.count_ones(..), progress).holders
            }
        }
    }
}

/// To an expression, an event is an instance of one event that has no metrics.
pub(crate) enum HitView<'a> {
    Event(Position),
    Instance(InstanceView<'a>),
}

impl<'a> Instance<'a> for HitView<'a> {
    fn events(&self) -> impl Deref<Target = [Position]> {
        match self {
            Self::Event(event) => Members::from_slice(&[*event]),
            Self::Instance(instance) => instance.members(),
        }
    }

    /// All are of one unit.
    fn gather(hits: &[Self]) -> (Vec<u32>, Vec<Position>) {
        let (mut events, mut instances) = (Vec::new(), Vec::new());
        for hit in hits {
            match hit {
                Self::Event(event) => events.push(*event),
                Self::Instance(instance) => instances.push(*instance),
            }
        }
        if events.is_empty() { InstanceView::gather(&instances) } else { ((1..=events.len() as u32).collect(), events) }
    }

    fn numbers_of(&self, metric: usize, instances: &[u32]) -> Option<Numbers> {
        if let Self::Instance(instance) = self { instance.numbers_of(metric, instances) } else { None }
    }

    #[inline]
    fn metric(&self, metric: usize) -> Value<'a> {
        match self {
            Self::Event(_) => Value::Null,
            Self::Instance(instance) => instance.metric(metric),
        }
    }
}
