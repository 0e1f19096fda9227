//! One order of the Medicare scenario, and the events that it leaves behind.

use fastrand::Rng;

use super::Simulated;
use crate::event::{MICROS_PER_SECOND, Time, Value};

/// Minutes since 2006-01-01T00:00Z.
pub(super) type Minute = i64;
pub(super) const HOUR: Minute = 60;
pub(super) const DAY: Minute = 24 * HOUR;
/// No order takes longer than this from demand to receipt or deadline.
pub(super) const LONGEST_ORDER: Minute = 6 * DAY;
const YEAR_START_SECONDS: i64 = 1_136_073_600;

pub(super) const ATTRIBUTES: [&str; 19] = [
    "DemandId",
    "OrderId",
    "ShipmentId",
    "TransportId",
    "DataLoggerId",
    "Product",
    "Amount",
    "Location",
    "FromLocation",
    "ToLocation",
    "Carrier",
    "Contact",
    "Acceptor",
    "PlannedTransportStart",
    "LatestDelivery",
    "PlannedCosts",
    "Costs",
    "Status",
    "Temps",
];
const PRODUCTS: [&str; 8] =
    ["Tosalumn", "Cardiovex", "Neurasil", "Dermaline", "Pulmotrin", "Osteomax", "Renaflow", "Hepatol"];
const CITIES: [&str; 10] =
    ["Vienna", "London", "Paris", "Rome", "Munich", "Madrid", "Zürich", "Prague", "Berlin", "Warsaw"];
const CARRIERS: [&str; 7] =
    ["MegaTrans", "Techtrans", "Transtrasit", "SpediTour", "Transit", "Mechatronic", "EuroCargo"];
const CONTACTS: [&str; 6] = ["Peter Jackson", "Maria Berger", "Tom Novak", "Elena Ruiz", "Sam Fischer", "Ingrid Dahl"];
const ACCEPTORS: [&str; 8] = [
    "Jane Smith",
    "Luca Bianchi",
    "Anna Kowal",
    "Marc Dubois",
    "Eva Horak",
    "Jonas Weber",
    "Sofia Marin",
    "Owen Clark",
];

/// The first minute of a day of 2006.
pub(super) fn date(month: i8, day: i8) -> Minute {
    i64::from(jiff::civil::date(2006, month, day).day_of_year() - 1) * DAY
}

fn time(minute: Minute) -> Time {
    Time::saturating((YEAR_START_SECONDS + minute * 60) * MICROS_PER_SECOND)
}

#[derive(Clone)]
pub(super) struct Order {
    /// Ids that a story does not fix are 0 until the order is numbered.
    pub demand_id: i64,
    pub order_id: i64,
    pub transport_id: i64,
    pub logger: i64,
    pub product: &'static str,
    pub from: &'static str,
    pub to: &'static str,
    pub carrier: &'static str,
    pub contact: &'static str,
    acceptor: &'static str,
    pub amount: i64,
    pub lost: i64,
    pub costs: i64,
    planned_costs: i64,
    pub temperatures: Vec<i64>,
    pub demanded: Minute,
    /// Each of these runs from the step before.
    until_created: Minute,
    until_planned_start: Minute,
    pub departure_delay: Minute,
    travel: Minute,
    until_received: Minute,
    /// From receipt to the deadline; negative for a late order.
    pub slack: Minute,
    /// The transport left and was never heard of again.
    pub is_stuck: bool,
    /// The event that links demand and transport arrives after both, so that two instances must merge.
    is_reported_late: bool,
}

impl Order {
    /// An order on which nothing goes wrong.
    pub fn faultless(demanded: Minute, loggers: i64, random: &mut Rng) -> Self {
        let mut pick = |choices: &[&'static str]| choices[random.u32(..choices.len() as u32) as usize];
        let (product, carrier, contact, acceptor) =
            (pick(&PRODUCTS), pick(&CARRIERS), pick(&CONTACTS), pick(&ACCEPTORS));
        let from = pick(&CITIES);
        let to = pick(&CITIES.into_iter().filter(|city| *city != from).collect::<Vec<_>>());
        let travel = random.i64(6 * HOUR..16 * HOUR) + random.i64(0..14 * HOUR);
        let planned_costs = (1200 + travel + random.i64(0..900)) / 10 * 10;
        let climate = random.i64(0..=5);
        Self {
            demand_id: 0,
            order_id: 0,
            transport_id: 0,
            logger: 740 + random.i64(0..loggers),
            product,
            from,
            to,
            carrier,
            contact,
            acceptor,
            amount: random.i64(5..=60) * 10,
            lost: 0,
            costs: planned_costs + random.i64(-150..=250),
            planned_costs,
            temperatures: (0..random.u32(4..=6)).map(|_| climate + random.i64(-3..=3)).collect(),
            demanded,
            until_created: random.i64(HOUR..8 * HOUR),
            until_planned_start: random.i64(6 * HOUR..30 * HOUR),
            departure_delay: random.i64(-20..40),
            travel,
            until_received: random.i64(40..4 * HOUR),
            slack: random.i64(HOUR..18 * HOUR),
            is_stuck: false,
            is_reported_late: random.u32(..4) == 0,
        }
    }

    pub fn make_late(&mut self, random: &mut Rng) {
        let delay = random.i64(2..=36) * 30;
        self.travel += delay;
        self.slack = -delay;
    }

    /// Lets the middle readings reach `degrees`.
    pub fn heat(&mut self, degrees: i64) {
        self.temperatures[1..3].fill(degrees);
    }

    /// Gives the order one fault, and now and then a second.
    pub fn spoil(&mut self, random: &mut Rng) {
        for _ in 0..1 + u32::from(random.u32(..6) == 0) {
            match random.u32(..10) {
                0..5 => self.make_late(random),
                5..8 => self.heat(if random.u32(..4) == 0 { random.i64(-12..=-6) } else { random.i64(11..=24) }),
                _ => self.lost = random.i64(1..=self.amount / 8),
            }
        }
    }

    pub fn is_ok(&self) -> bool {
        self.slack >= 0 && self.lost == 0 && self.temperatures.iter().all(|degrees| (-5..=10).contains(degrees))
    }

    pub fn visits(&self, city: &str) -> bool {
        self.from == city || self.to == city
    }

    /// Whether any of the order's times could fall from `first` to before `last`.
    pub fn may_touch(&self, first: Minute, last: Minute) -> bool {
        self.demanded < last && self.demanded + LONGEST_ORDER >= first
    }

    pub fn start(&self) -> Minute {
        self.demanded + self.until_created + self.until_planned_start + self.departure_delay
    }

    /// The order's events, each with the minute at which it reaches the log.
    pub fn events(&self) -> Vec<(Minute, Simulated)> {
        let created = self.demanded + self.until_created;
        let (start, end) = (self.start(), self.start() + self.travel);
        let received = end + self.until_received;
        let event = |event_type, minute, attributes: Vec<(&'static str, Value<'static>)>| {
            (minute, Simulated { event_type, time: time(minute), attributes })
        };
        let (demand, order, transport) = (
            ("DemandId", self.demand_id.into()),
            ("OrderId", self.order_id.into()),
            ("TransportId", self.transport_id.into()),
        );
        let (product, amount, carrier) =
            (("Product", self.product.into()), ("Amount", self.amount.into()), ("Carrier", self.carrier.into()));
        let shipment = vec![
            demand.clone(),
            order.clone(),
            product.clone(),
            amount.clone(),
            ("FromLocation", self.from.into()),
            ("ToLocation", self.to.into()),
            carrier.clone(),
            ("Contact", self.contact.into()),
            ("PlannedTransportStart", time(start - self.departure_delay).into()),
            ("LatestDelivery", time(received + self.slack).into()),
            ("PlannedCosts", self.planned_costs.into()),
        ];
        let temperatures = Value::List(self.temperatures.iter().map(|&degrees| degrees.into()).collect());
        let status = if self.is_ok() { "OK" } else { "FAILED" };
        let mut events = vec![
            event("Demand", self.demanded, vec![demand, product, amount, ("Location", self.to.into())]),
            event("ShipmentCreated", created, shipment),
            event(
                "TransportStart",
                start,
                vec![("ShipmentId", self.order_id.into()), transport.clone(), ("Location", self.from.into()), carrier],
            ),
            event(
                "TransportEnd",
                end,
                vec![transport.clone(), ("Location", self.to.into()), ("Acceptor", self.acceptor.into())],
            ),
            event(
                "DataLoggerRead",
                end + self.until_received / 2,
                vec![transport, ("DataLoggerId", self.logger.into()), ("Temps", temperatures)],
            ),
            event(
                "ShipmentReceived",
                received,
                vec![
                    order,
                    ("Amount", (self.amount - self.lost).into()),
                    ("Costs", self.costs.into()),
                    ("Status", status.into()),
                ],
            ),
        ];
        if self.is_reported_late {
            events[1].0 = start + HOUR;
        }
        events.truncate(if self.is_stuck { 3 } else { events.len() });
        events
    }
}
