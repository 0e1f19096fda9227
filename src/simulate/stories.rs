//! The orders that the sample's six stories are about. They are planted as plain events.

use fastrand::Rng;

use super::shipment::{DAY, HOUR, Minute, Order, date};
use crate::sorting::Arrange;

/// Ids that the stories name, which no other order may take.
pub(super) const RESERVED_IDS: [i64; 7] = [714_170, 860_543, 137_624, 306_717, 20_475, 20_111, 20_214];
const BROKEN_LOGGER: i64 = 777;
const NEW_YEAR: Minute = 365 * DAY;

/// Whether an order that is not part of a story would change one's figures.
pub(super) fn disturbs_a_story(order: &Order) -> bool {
    let is_vienna_tosalumn = order.product == "Tosalumn" && order.visits("Vienna");
    let in_last_quarter = order.may_touch(date(10, 1), NEW_YEAR);
    (is_vienna_tosalumn && order.visits("London") && order.may_touch(date(8, 1), date(9, 1)))
        || (is_vienna_tosalumn && !order.is_ok() && order.may_touch(date(8, 7), date(8, 8)))
        || (order.carrier == "Mechatronic" && order.demanded >= date(9, 1))
        || (order.logger == BROKEN_LOGGER && (order.demanded >= date(7, 1) || !order.is_ok()))
        || (in_last_quarter && (order.carrier == "Transit" || (order.visits("London") && order.lost > 0)))
}

/// All planted orders, by the time of their demand.
pub(super) fn planted(loggers: i64, random: &mut Rng) -> Vec<Order> {
    let mut planter = Planter { orders: Vec::new(), loggers, random };
    planter.carrier_report();
    planter.stuck_order();
    planter.broken_logger();
    planter.claim();
    planter.thief();
    planter.orders.arrange_by_key(|order| order.demanded);
    planter.orders
}

struct Planter<'a> {
    orders: Vec<Order>,
    loggers: i64,
    random: &'a mut Rng,
}

impl Planter<'_> {
    /// Adds a faultless order, demanded between two days, that stays out of the other stories.
    fn add(&mut self, first: Minute, last: Minute) -> &mut Order {
        loop {
            let order = Order::faultless(self.random.i64(first..last), self.loggers, self.random);
            if !disturbs_a_story(&order) && !order.visits("London") && order.product != "Tosalumn" {
                self.orders.push(order);
                let last = self.orders.len() - 1;
                return &mut self.orders[last];
            }
        }
    }

    /// Story 1: 21 transports of Tosalumn from Vienna to London in August, three of them failed.
    fn carrier_report(&mut self) {
        let costs_by_carrier: [(&str, &[i64]); 4] = [
            ("MegaTrans", &[2310, 2590, 2420, 2480, 2275, 2625, 2450]),
            ("Techtrans", &[3140, 2832, 2986]),
            ("Transtrasit", &[2398, 2654, 2470, 2582, 2505, 2547, 2611, 2441]),
            ("SpediTour", &[3390, 3500, 3445]),
        ];
        let mut faults = self.random.fork();
        for (carrier, all_costs) in costs_by_carrier {
            for (index, &costs) in all_costs.iter().enumerate() {
                let failing = match (carrier, index) {
                    ("MegaTrans", 0) => Some((714_170, 14)),
                    ("MegaTrans", 1) => Some((860_543, 17)),
                    ("Techtrans", 0) => Some((137_624, 21)),
                    _ => None,
                };
                // Failures keep clear of August 7, on which story 3 must find only its own.
                let order = self.add(date(8, if failing.is_some() { 9 } else { 1 }), date(8, 25));
                (order.product, order.from, order.to, order.carrier, order.costs) =
                    ("Tosalumn", "Vienna", "London", carrier, costs);
                if let Some((order_id, degrees)) = failing {
                    order.order_id = order_id;
                    order.heat(degrees);
                }
                if order.order_id == 137_624 {
                    (order.amount, order.lost) = (370, 48);
                    order.make_late(&mut faults);
                }
            }
        }
    }

    /// Story 2: an order that left late and never arrived.
    fn stuck_order(&mut self) {
        let order = self.add(date(12, 27), date(12, 28));
        (order.order_id, order.from, order.to, order.contact) = (306_717, "Vienna", "Munich", "Peter Jackson");
        (order.departure_delay, order.is_stuck) = (9 * HOUR, true);
    }

    /// Stories 3 and 5: one logger reads 48 °C on three transports.
    fn broken_logger(&mut self) {
        for (transport_id, day) in [(20_111, date(7, 11)), (20_214, date(7, 24)), (20_475, date(8, 7))] {
            let order = self.add(day, day + HOUR);
            (order.transport_id, order.logger) = (transport_id, BROKEN_LOGGER);
            order.heat(48);
            if transport_id == 20_475 {
                (order.product, order.from, order.to) = ("Tosalumn", "Paris", "Vienna");
                order.demanded += day + 6 * HOUR - order.start();
            }
        }
    }

    /// Story 4: 92 of Mechatronic's last 100 orders are fine.
    fn claim(&mut self) {
        let mut faults = self.random.fork();
        for index in 0..100 {
            let order = self.add(date(9, 1), date(12, 24));
            order.carrier = "Mechatronic";
            if index < 8 {
                order.spoil(&mut faults);
            }
        }
    }

    /// Story 6: of Transit's 229 transports in the last quarter, 35 go to London, and the 25 from Rome lose items.
    fn thief(&mut self) {
        let mut faults = self.random.fork();
        for index in 0..229 {
            let order = self.add(date(10, 1), date(12, 24));
            order.carrier = "Transit";
            match index {
                0..25 => (order.from, order.to, order.lost) = ("Rome", "London", 1 + index % 5),
                25..35 => (order.from, order.to) = (["Paris", "Berlin", "Madrid"][index as usize % 3], "London"),
                35..39 => order.make_late(&mut faults),
                _ => {}
            }
        }
    }
}
