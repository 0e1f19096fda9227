//! The order and the pace at which simulated events reach their log.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;

use super::Simulated;

/// Each case comes with its beginning, in that order, and each of its events with when it arrives.
/// Only the cases under way are held, so any number of them fits in memory.
pub(super) fn in_order_of_arrival(
    cases: impl Iterator<Item = (i64, Vec<(i64, Simulated)>)> + Send,
) -> impl Iterator<Item = Simulated> + Send {
    let (mut cases, mut under_way, mut sequence) = (cases.peekable(), BTreeMap::new(), 0_u64..);
    std::iter::from_fn(move || {
        while let Some((_, events)) =
            cases.next_if(|(begins, _)| under_way.first_key_value().is_none_or(|((arrival, _), _)| begins <= arrival))
        {
            under_way.extend(events.into_iter().map(|(arrival, event)| ((arrival, sequence.next()), event)));
        }
        under_way.pop_first().map(|(_, event)| event)
    })
}

/// Holds each event back by a random span of event time, up to `most`.
pub(super) fn disordered(
    events: impl Iterator<Item = Simulated> + Send,
    most: Duration,
    seed: u64,
) -> impl Iterator<Item = Simulated> + Send {
    let (mut random, mut clock) = (Rng::with_seed(!seed), i64::MIN);
    in_order_of_arrival(events.map(move |event| {
        clock = clock.max(event.time.micros());
        (clock, vec![(clock.saturating_add(random.i64(0..=most.as_micros().min(1 << 60) as i64)), event)])
    }))
}
