//! Visits to a news site, by users whose interest moves from one category to another.

use fastrand::Rng;

use super::Simulated;
use super::arrival::in_order_of_arrival;
use crate::event::{MICROS_PER_DAY, MICROS_PER_SECOND, Time};

pub(super) const ATTRIBUTES: [&str; 4] = ["User", "Category", "Page", "Device"];
/// 2024-05-06T00:00Z.
const MONDAY: i64 = 1_714_953_600 * MICROS_PER_SECOND;
const DAYS: f64 = 14.0;
const VISITS_A_USER: u64 = 15;
const CATEGORIES: [&str; 5] = ["cars", "cooking", "finance", "sport", "travel"];
const DEVICES: [&str; 3] = ["phone", "laptop", "tablet"];
/// A final in the second week draws so many in a hundred visits to sport.
const FINAL: (std::ops::Range<f64>, u32) = (8.0..10.0, 55);

pub(super) fn events(cases: u64, seed: u64) -> impl Iterator<Item = Simulated> + Send {
    let mut random = Rng::with_seed(seed);
    in_order_of_arrival((0..cases).map(move |index| {
        let even = (index as f64 + random.f64()) / cases as f64 * DAYS;
        // Visits crowd around noon, and keep their order.
        let day = even + 1.5 * even.fract() * (1.0 - even.fract()) * (1.0 - 2.0 * even.fract());
        let begun = MONDAY + (day * MICROS_PER_DAY as f64) as i64 / MICROS_PER_SECOND * MICROS_PER_SECOND;
        let user = random.u64(..cases.div_ceil(VISITS_A_USER));
        let mut habits = Rng::with_seed(seed ^ user.wrapping_mul(0x9e37_79b9));
        let (interests, turning_day) =
            ([(); 2].map(|()| CATEGORIES[habits.usize(..CATEGORIES.len())]), habits.f64() * DAYS);
        let device = DEVICES[habits.usize(..DEVICES.len())];
        let is_drawn = FINAL.0.contains(&day) && random.u32(..100) < FINAL.1;
        let interest = if is_drawn { "sport" } else { interests[usize::from(day > turning_day)] };
        let (pages, mut time) = (1 + random.usize(..4) * random.usize(..4), begun);
        let views = (0..pages).map(|_| {
            let category = if random.u32(..100) < 75 { interest } else { CATEGORIES[random.usize(..CATEGORIES.len())] };
            let attributes = vec![
                ("User", format!("u{:04}", user + 1).into()),
                ("Category", category.into()),
                ("Page", format!("/{category}/{}", random.u32(1..60)).into()),
                ("Device", device.into()),
            ];
            let now = time;
            time += random.i64(10..240) * MICROS_PER_SECOND;
            (now, Simulated { event_type: "PageView", time: Time::saturating(now), attributes })
        });
        (begun, views.collect())
    }))
}
