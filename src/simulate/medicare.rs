//! A year of Medicare's orders, in the order in which their events reach the log.

use fastrand::Rng;

use super::Simulated;
use super::arrival::in_order_of_arrival;
use super::shipment::{Order, date};
use super::stories::{RESERVED_IDS, disturbs_a_story, planted};

const FAILURES_IN_A_THOUSAND: u32 = 118;

pub(super) fn events(cases: u64, seed: u64) -> impl Iterator<Item = Simulated> + Send {
    in_order_of_arrival(
        numbered(orders(cases, seed)).map(|order| (order.demanded, order.events().into_iter().collect())),
    )
}

/// By the time of their demand. The stories are planted if there are enough cases to hold them.
fn orders(cases: u64, seed: u64) -> impl Iterator<Item = Order> + Send {
    let mut random = Rng::with_seed(seed);
    let loggers = (cases as i64 / 40).max(60);
    let stories =
        Some(planted(loggers, &mut random)).filter(|stories| stories.len() as u64 <= cases).unwrap_or_default();
    let count = cases - stories.len() as u64;
    let mut stories = stories.into_iter().peekable();
    let mut background = (0..count)
        .map(move |index| {
            let demanded = ((index as f64 + random.f64()) / count as f64 * date(12, 26) as f64) as i64;
            loop {
                let mut order = Order::faultless(demanded, loggers, &mut random);
                if random.u32(..1000) < FAILURES_IN_A_THOUSAND {
                    order.spoil(&mut random);
                }
                if !disturbs_a_story(&order) {
                    return order;
                }
            }
        })
        .peekable();
    std::iter::from_fn(move || {
        stories
            .next_if(|story| background.peek().is_none_or(|other| story.demanded <= other.demanded))
            .or_else(|| background.next())
    })
}

/// Gives each order the ids that no story has fixed.
fn numbered(orders: impl Iterator<Item = Order>) -> impl Iterator<Item = Order> {
    let is_free = |id: &i64| !RESERVED_IDS.contains(id);
    let mut transport_ids = (20_000..).filter(is_free);
    // A stride with no factor in common with 900,000 visits every six-digit number once.
    let mut order_ids = (0..)
        .map(|index| if index < 900_000 { 100_000 + index * 386_117 % 900_000 } else { 100_000 + index })
        .filter(is_free)
        .skip(1);
    orders.zip(5_000_001..).map(move |(mut order, demand_id)| {
        order.demand_id = demand_id;
        for (id, free) in [(&mut order.order_id, order_ids.next()), (&mut order.transport_id, transport_ids.next())] {
            *id = if *id == 0 { free.unwrap_or_default() } else { *id };
        }
        order
    })
}
