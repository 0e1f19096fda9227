//! Event services: what happens to a batch after it is stored.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::event::{Batch, Event, Position};
use crate::index::Indexes;
use crate::metric::{AlertChange, Remarks};
use crate::store::Store;
use crate::warning::Warning;

/// A step of the pipeline, which runs after the built-in ones: the index, correlation and metrics.
///
/// ```
/// use eventcloud::{Delivery, EventService, Result};
///
/// struct CountFailures(usize);
///
/// impl EventService for CountFailures {
///     fn process(&mut self, delivery: &mut Delivery<'_>) -> Result<()> {
///         let has_failed = |event: &eventcloud::Event| event.attribute("Status") == Some(&"FAILED".into());
///         self.0 += delivery.events().filter(has_failed).count();
///         Ok(())
///     }
///
///     fn wants(&self, event_type: &str) -> bool {
///         event_type == "ShipmentReceived"
///     }
/// }
/// ```
pub trait EventService: Send {
    /// Takes a batch, which is durable by now. An error ends the import.
    fn process(&mut self, delivery: &mut Delivery<'_>) -> Result<()>;

    /// Which events [`Delivery::events`] gives. A batch with none of them is not delivered.
    fn wants(&self, _event_type: &str) -> bool {
        true
    }

    /// Called when an import ends, also if it was cancelled.
    fn commit(&mut self, _commit: &mut Commit<'_>) -> Result<()> {
        Ok(())
    }
}

/// One stored batch on its way through the services.
pub struct Delivery<'a> {
    pub(super) batch: &'a Batch,
    /// The position of the batch's first event.
    pub(super) first: usize,
    /// For each type of the batch, whether the service wants it.
    pub(super) wanted: Vec<bool>,
    pub(super) store: &'a Store,
    pub(super) indexes: &'a Indexes,
}

/// An instance that a batch created or extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TouchedInstance<'a> {
    /// The name of its set or bridge.
    pub correlation: &'a str,
    /// Its key. An instance of a bridge has none of its own.
    pub key: Option<&'a str>,
    /// How many events it has now.
    pub events: u32,
}

impl Delivery<'_> {
    fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.batch.len()).filter(|&row| self.wanted[self.batch.head.types[row] as usize])
    }

    /// The events that the service wants, in import order.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.rows().map(|row| self.batch.event(row, self.store.id((self.first + row) as Position)))
    }

    /// The instances that hold those events, each once.
    pub fn touched_instances(&self) -> impl Iterator<Item = TouchedInstance<'_>> {
        self.indexes.model.correlations.iter().zip(&self.indexes.correlations).flat_map(|(spec, correlation)| {
            let membership = &correlation.membership;
            let instances = self.rows().flat_map(|row| membership.instances_of((self.first + row) as Position));
            let distinct: BTreeSet<u32> = instances.map(|instance| membership.current(instance)).collect();
            distinct.into_iter().map(|instance| TouchedInstance {
                correlation: &spec.name,
                key: correlation.key(instance),
                events: membership.size(instance),
            })
        })
    }
}

/// The end of an import, as the services see it.
pub struct Commit<'a> {
    pub(super) remarks: &'a mut Remarks,
}

impl Commit<'_> {
    /// Adds a warning to the import's report.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.remarks.warnings.push(Warning::Remark(warning.into()));
    }

    /// The alerts that the import has raised or cleared.
    pub fn alerts(&self) -> &[AlertChange] {
        &self.remarks.alerts
    }
}
