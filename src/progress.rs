//! How a long job tells where it is, and is told to stop.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::{Error, Result};

/// Locks a mutex whose data stays valid even if another thread panicked while holding it.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A handle shared by a job and whoever watches it. Clones refer to the same job.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    stage: Mutex<String>,
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
    wants_checkpoints: AtomicBool,
    checkpoints: AtomicU64,
}

impl Progress {
    /// What the job is doing, such as `Importing orders.csv`.
    pub fn stage(&self) -> String {
        lock(&self.0.stage).clone()
    }

    /// How much of the current stage is done, from 0 to 1, where that is known.
    pub fn fraction(&self) -> Option<f32> {
        let total = self.0.total.load(Relaxed);
        (total > 0).then(|| (self.0.done.load(Relaxed) as f64 / total as f64).min(1.0) as f32)
    }

    /// Asks the job to stop at its next safe point.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Relaxed)
    }

    /// Asks an import to save its indexes now and then, so that opening its archive shows what has arrived.
    /// That makes it somewhat slower.
    pub fn ask_for_checkpoints(&self) {
        self.0.wants_checkpoints.store(true, Relaxed);
    }

    /// How often it has done so.
    pub fn checkpoints(&self) -> u64 {
        self.0.checkpoints.load(Relaxed)
    }

    pub(crate) fn wants_checkpoints(&self) -> bool {
        self.0.wants_checkpoints.load(Relaxed)
    }

    pub(crate) fn count_checkpoint(&self) {
        self.0.checkpoints.fetch_add(1, Relaxed);
    }

    /// Starts a stage of `total` units of work, or of unknown length if that is 0.
    pub(crate) fn begin(&self, stage: impl Into<String>, total: u64) {
        *lock(&self.0.stage) = stage.into();
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, units: u64) {
        self.0.done.fetch_add(units, Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }
}
