//! A thread that reads one growing source, and the records that it has ready.

use std::io::Read;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::feed::{Feed, Signals};
use crate::error::{Error, Result};
use crate::format::Records;
use crate::import::{BATCH_BYTES, BATCH_RECORDS, LiveSource, Surveyed};
use crate::progress::lock;

#[derive(Default)]
struct Inbox {
    records: Mutex<Records>,
    emptied: Condvar,
}

fn is_full(records: &Records) -> bool {
    records.len() >= BATCH_RECORDS || records.bytes() >= BATCH_BYTES
}

pub(super) struct Tail {
    pub source: LiveSource,
    /// Of its first record, by which a copy of it is known.
    pub first_digest: u64,
    pub signals: Arc<Signals>,
    inbox: Arc<Inbox>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Tail {
    pub fn start(
        source: LiveSource,
        surveyed: &Surveyed,
        bytes: impl Read + Send + 'static,
        signals: Arc<Signals>,
    ) -> Result<Self> {
        let mut reader = surveyed.detected.open_growing(Box::new(Feed::new(bytes, signals.clone())))?;
        let (inbox, follower) = (Arc::<Inbox>::default(), thread::current());
        let (own_inbox, own_signals) = (inbox.clone(), signals.clone());
        let thread = thread::spawn(move || {
            // A reader may wait in the middle of a record, so it must not hold the inbox while it reads.
            let mut fresh = Records::default();
            loop {
                let has_more = match reader.read(&mut fresh) {
                    _ if own_signals.stop.load(Relaxed) => return Ok(()),
                    outcome => outcome?,
                };
                let mut ready = lock(&own_inbox.records);
                ready.append(&mut fresh);
                while is_full(&ready) && !own_signals.stop.load(Relaxed) {
                    follower.unpark();
                    ready = own_inbox.emptied.wait(ready).unwrap_or_else(PoisonError::into_inner);
                }
                if !has_more {
                    follower.unpark();
                    return Ok(());
                }
            }
        });
        Ok(Self { source, first_digest: surveyed.first_digest, signals, inbox, thread: Some(thread) })
    }

    pub fn is_full(&self) -> bool {
        is_full(&lock(&self.inbox.records))
    }

    pub fn is_quiet(&self) -> bool {
        self.signals.is_quiet.load(Relaxed)
    }

    pub fn take_records(&self) -> Records {
        let records = std::mem::take(&mut *lock(&self.inbox.records));
        self.inbox.emptied.notify_one();
        records
    }

    pub fn stop(&self) {
        // Under the lock, or the thread could miss it between looking and waiting.
        let _held = lock(&self.inbox.records);
        self.signals.stop.store(true, Relaxed);
        self.inbox.emptied.notify_one();
    }

    /// How the reading ended, if it has. Its last records may still be in the inbox.
    pub fn outcome(&mut self) -> Option<Result<()>> {
        let joined = self.thread.take_if(|thread| thread.is_finished())?.join();
        Some(joined.unwrap_or_else(|_| Err(Error::Request("a reader failed. Follow the source again".into()))))
    }
}

impl Drop for Tail {
    fn drop(&mut self) {
        self.stop();
    }
}
