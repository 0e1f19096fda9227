//! Makes a [`RecordReader`] of a library that wants to run its own loop.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

use super::{RecordReader, Records};
use crate::error::{Error, Result};

const RECORDS_PER_STROKE: usize = 512;

/// Collects what the loop reads.
pub(super) struct Outlet {
    pub records: Records,
    sender: SyncSender<Records>,
}

impl Outlet {
    /// Call after each record. It fails, which should end the loop, once nobody wants more.
    pub fn flow(&mut self) -> Result<()> {
        if self.records.len() < RECORDS_PER_STROKE {
            return Ok(());
        }
        self.sender.send(std::mem::take(&mut self.records)).map_err(|_| Error::Cancelled)
    }
}

pub(super) struct Pump {
    name: String,
    strokes: Receiver<Records>,
    thread: Option<JoinHandle<Result<()>>>,
}

impl Pump {
    pub fn start(name: &str, read_all: impl FnOnce(&mut Outlet) -> Result<()> + Send + 'static) -> Self {
        let (sender, strokes) = sync_channel(2);
        let thread = std::thread::spawn(move || {
            let mut outlet = Outlet { records: Records::default(), sender };
            let outcome = read_all(&mut outlet);
            outlet.sender.send(outlet.records).map_err(|_| Error::Cancelled).and(outcome)
        });
        Self { name: name.to_owned(), strokes, thread: Some(thread) }
    }
}

impl RecordReader for Pump {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        if let Ok(mut stroke) = self.strokes.recv() {
            records.append(&mut stroke);
            return Ok(true);
        }
        match self.thread.take().map(JoinHandle::join) {
            Some(Err(_)) => Err(Error::input(
                &self.name,
                None,
                "the file is damaged, or uses a feature that cannot be read. Save it as CSV instead",
            )),
            Some(Ok(outcome)) => outcome.map(|()| false),
            None => Ok(false),
        }
    }
}
