//! Seeded synthetic events, and the samples that are made from them.

mod arrival;
mod clicks;
mod incident;
mod medicare;
mod orders;
mod sample;
mod shipment;
mod shop;
mod stories;
mod write;

use std::io::Write;
use std::num::NonZeroU32;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

pub use self::incident::write_incident;
pub use self::sample::{open_sample, sample_folder};
pub use self::shop::write_shop;
use crate::error::{Error, Result};
use crate::event::{Time, Value};
use crate::wording::unknown;

/// Writes the tables that `sample-data/shop` holds.
pub(crate) fn write_shop_sample(folder: &Path) -> Result<()> {
    write_shop(folder, shop::SAMPLE_ORDERS, Simulation::SAMPLE_SEED).map(drop)
}

/// Writes the logs of the incident on the welcome screen.
pub(crate) fn write_incident_sample(folder: &Path) -> Result<()> {
    write_incident(folder, Simulation::SAMPLE_CASES, Simulation::SAMPLE_SEED).map(drop)
}

/// A world to simulate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// An invented pharmaceutical company that moves stock between cities during 2006.
    Medicare,
    /// Orders at a chain of stores, one of which slows down.
    Orders,
    /// Visitors of a news site, whose interests come and go.
    Clicks,
}

impl FromStr for Scenario {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.into_iter().find(|scenario| scenario.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::Request(unknown("scenario", name, Self::ALL.map(Self::name))))
    }
}

impl Scenario {
    pub(crate) const ALL: [Self; 3] = [Self::Medicare, Self::Orders, Self::Clicks];

    fn name(self) -> &'static str {
        ["medicare", "orders", "clicks"][self as usize]
    }

    /// The model that belongs to the scenario's events, in TOML.
    pub fn model(self) -> &'static str {
        match self {
            Self::Medicare => include_str!("../../sample-data/medicare.toml"),
            Self::Orders => include_str!("../../sample-data/orders.toml"),
            Self::Clicks => include_str!("../../sample-data/clicks.toml"),
        }
    }
}

/// A scenario, and how much of it to write. The same settings give the same events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// What is simulated.
    pub scenario: Scenario,
    /// How many orders or visits.
    pub cases: u64,
    /// Decides all that is left to chance.
    pub seed: u64,
    /// Each event arrives up to this much event time late.
    pub disorder: Duration,
    /// Events a second. Without it, all are written at once.
    pub rate: Option<NonZeroU32>,
}

impl Simulation {
    pub(crate) const SAMPLE_CASES: u64 = 3000;
    pub(crate) const SAMPLE_SEED: u64 = 2006;

    /// The settings that give the scenario's sample.
    pub fn new(scenario: Scenario) -> Self {
        Self { scenario, cases: Self::SAMPLE_CASES, seed: Self::SAMPLE_SEED, disorder: Duration::ZERO, rate: None }
    }

    fn events(&self) -> Box<dyn Iterator<Item = Simulated> + Send> {
        let events: Box<dyn Iterator<Item = Simulated> + Send> = match self.scenario {
            Scenario::Medicare => Box::new(medicare::events(self.cases, self.seed)),
            Scenario::Orders => Box::new(orders::events(self.cases, self.seed)),
            Scenario::Clicks => Box::new(clicks::events(self.cases, self.seed)),
        };
        if self.disorder.is_zero() { events } else { Box::new(arrival::disordered(events, self.disorder, self.seed)) }
    }

    /// Writes the events to a file, and returns how many they are.
    ///
    /// The extension picks the format: `.xml`, `.jsonl` or `.csv`, each perhaps followed by `.gz`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<u64> {
        let columns: &[&str] =
            [&shipment::ATTRIBUTES[..], &orders::ATTRIBUTES, &clicks::ATTRIBUTES][self.scenario as usize];
        let mut count = 0;
        write::write_file(path.as_ref(), &mut self.events().inspect(|_| count += 1), columns, self.rate)?;
        Ok(count)
    }

    /// Writes the events as JSON lines.
    pub fn write(&self, mut out: impl Write) -> std::io::Result<()> {
        write::write_stream(&mut out, &mut self.events(), self.rate)
    }
}

struct Simulated {
    event_type: &'static str,
    time: Time,
    attributes: Vec<(&'static str, Value<'static>)>,
}
