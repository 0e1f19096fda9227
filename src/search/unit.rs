//! What one hit is: an event, or an instance of one correlation.

use fixedbitset::FixedBitSet;
use rayon::slice::ParallelSliceMut;

use super::Rank;
use crate::error::Result;
use crate::event::{FieldRef, OptionalTime, Position, Time, Value};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::metric::InstanceView;
use crate::store::FieldReader;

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

    /// The event's time, or the instance's start.
    #[inline]
    pub fn start(self, snapshot: &Snapshot, number: u32) -> OptionalTime {
        match self {
            Self::Event => snapshot.store.time(number),
            Self::Instance(correlation) => snapshot.membership(correlation).start(number),
        }
    }

    /// Hits with equal starts keep their order.
    pub fn sort_by_start(self, snapshot: &Snapshot, numbers: &mut [u32]) {
        numbers.par_sort_by_key(|&number| self.start(snapshot, number));
    }

    /// The first and the last time of its events, if any has one.
    #[inline]
    pub fn span(self, snapshot: &Snapshot, number: u32) -> Option<[Time; 2]> {
        let start = self.start(snapshot, number).get()?;
        let Self::Instance(correlation) = self else { return Some([start; 2]) };
        Some([start, snapshot.membership(correlation).end(number).get()?])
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
    pub fn events<'a>(self, snapshot: &'a Snapshot, number: &'a u32) -> &'a [Position] {
        match self {
            Self::Event => std::slice::from_ref(number),
            Self::Instance(correlation) => snapshot.instance(correlation, *number).members(),
        }
    }

    /// Loads `fields` for the events of the given hits.
    pub fn reader<'a>(self, snapshot: &'a Snapshot, numbers: &[u32], fields: Vec<FieldRef>) -> Result<FieldReader<'a>> {
        if numbers.len() * 2 > self.number_count(snapshot) {
            return FieldReader::load_all(&snapshot.store, fields);
        }

        FieldReader::load(
            &snapshot.store,
            fields,
            numbers.iter().flat_map(|number| self.events(snapshot, number)).copied(),
        )
    }

    pub fn everything(self, snapshot: &Snapshot) -> FixedBitSet {
        let mut all = FixedBitSet::with_capacity(self.number_count(snapshot));
        all.insert_range(..);
        all.difference_with(match self {
            Self::Event => &snapshot.store.withdrawn.events,
            Self::Instance(correlation) => snapshot.membership(correlation).retired(),
        });
        all
    }

    /// The hits that are, or hold, one of `events`.
    pub fn lift(self, snapshot: &Snapshot, events: &FixedBitSet) -> FixedBitSet {
        match self {
            Self::Event => events.clone(),
            Self::Instance(correlation) => snapshot.membership(correlation).lift(events.ones()),
        }
    }
}

/// To an expression, an event is an instance of one event that has no metrics.
pub(crate) enum HitView<'a> {
    Event(Position),
    Instance(InstanceView<'a>),
}

impl<'a> Instance<'a> for HitView<'a> {
    fn events(&self) -> &[Position] {
        match self {
            Self::Event(event) => std::slice::from_ref(event),
            Self::Instance(instance) => instance.members(),
        }
    }

    #[inline]
    fn metric(&self, metric: usize) -> Value<'a> {
        match self {
            Self::Event(_) => Value::Null,
            Self::Instance(instance) => instance.metric(metric),
        }
    }
}
