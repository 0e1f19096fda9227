//! The events of one instance along time, in a lane for each type.

use super::InstanceId;
use crate::event::{EventId, Time};
use crate::index::Snapshot;

/// Events closer than this fraction of the shown range share a mark, so that a view gets few marks.
const RESOLUTION: i64 = 1500;

/// One instance over time.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Timeline {
    /// In the order of each type's first event.
    pub lanes: Vec<Lane>,
    /// Events that are left off because they have no time.
    pub untimed: u64,
}

/// The events of one type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lane {
    /// The type.
    pub event_type: String,
    /// In time order.
    pub marks: Vec<TimelineMark>,
}

/// One event, or several too close to tell apart.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TimelineMark {
    /// The first of the events.
    pub event: EventId,
    /// Its time.
    pub time: Time,
    /// Its end time.
    pub end: Option<Time>,
    /// How many events the mark stands for.
    pub count: u32,
}

impl Timeline {
    pub(crate) fn of(snapshot: &Snapshot, instance: InstanceId) -> Self {
        let (store, members) = (&snapshot.store, instance.members(snapshot));
        let timed = || members.iter().filter_map(|&event| Some((event, store.time(event).get()?)));
        let span =
            timed().next().zip(timed().next_back()).map_or(0, |((_, first), (_, last))| last.micros() - first.micros());
        let closest = if members.len() as i64 > RESOLUTION { span / RESOLUTION } else { -1 };
        let mut timeline = Self { untimed: (members.len() - timed().count()) as u64, ..Self::default() };
        let mut lane_of_type = vec![None; store.catalog.types.len()];
        for (event, time) in timed() {
            let lane = *lane_of_type[store.types[event as usize] as usize].get_or_insert_with(|| {
                timeline.lanes.push(Lane { event_type: store.type_name(event).to_owned(), marks: Vec::new() });
                timeline.lanes.len() - 1
            });
            let marks = &mut timeline.lanes[lane].marks;
            match marks.last_mut().filter(|last| time.micros() - last.time.micros() <= closest) {
                Some(last) => last.count += 1,
                None => {
                    marks.push(TimelineMark { event: store.id(event), time, end: store.end(event).get(), count: 1 })
                }
            }
        }
        timeline
    }
}
