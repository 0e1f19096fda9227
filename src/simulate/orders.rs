//! Orders at a chain of stores, delivered within about half a second, until one store slows down.

use fastrand::Rng;

use super::Simulated;
use super::arrival::in_order_of_arrival;
use crate::event::{MICROS_PER_SECOND, Time, Value};

pub(super) const ATTRIBUTES: [&str; 5] = ["OrderId", "Store", "Item", "Amount", "Counter"];
/// 2024-03-04T09:00Z.
const OPENING: i64 = 1_709_542_800 * MICROS_PER_SECOND;
const MICROS_BETWEEN_ORDERS: i64 = 500_000;
/// Each with its usual latency in milliseconds.
const STORES: [(&str, f64); 6] = [
    ("Airport", 520.0),
    ("Campus", 310.0),
    ("Harbour", 420.0),
    ("Market", 360.0),
    ("Old Town", 450.0),
    ("Station", 590.0),
];
const SLOWING_STORE: &str = "Harbour";
const ITEMS: [&str; 6] = ["e-book", "film", "game", "album", "ticket", "voucher"];
const LOST_IN_A_THOUSAND: u32 = 4;

pub(super) fn events(cases: u64, seed: u64) -> impl Iterator<Item = Simulated> + Send {
    let mut random = Rng::with_seed(seed);
    in_order_of_arrival((0..cases).map(move |index| {
        let ordered =
            OPENING + (index as i64 * MICROS_BETWEEN_ORDERS + random.i64(0..MICROS_BETWEEN_ORDERS)) / 1000 * 1000;
        let (store, usual) = STORES[random.usize(..STORES.len())];
        // Over the last two fifths of the orders.
        let strain = if store == SLOWING_STORE { (index as f64 / cases as f64 - 0.6).max(0.0) * 4.5 } else { 0.0 };
        let luck = (random.f64() + random.f64() + random.f64() - 1.5) * 0.7;
        let latency = (usual * (1.0 + strain) * (1.0 + luck + luck * luck)) as i64 * 1000;
        let id = ("OrderId", Value::from(700_001 + index as i64));
        let event =
            |event_type, time, attributes| (time, Simulated { event_type, time: Time::saturating(time), attributes });
        let item = ITEMS[random.usize(..ITEMS.len())];
        let order =
            vec![id.clone(), ("Store", store.into()), ("Item", item.into()), ("Amount", random.i64(3..90).into())];
        let delivery = event("Delivered", ordered + latency, vec![id, ("Counter", random.i64(1..5).into())]);
        let is_delivered = random.u32(..1000) >= LOST_IN_A_THOUSAND;
        (ordered, [event("Ordered", ordered, order)].into_iter().chain(is_delivered.then_some(delivery)).collect())
    }))
}
