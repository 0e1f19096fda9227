//! The bytes of a source that is still being written. Where there are none yet, reading gives `WouldBlock`.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(20);
/// Longer than a reader waits before it gives out an event that may go on.
const QUIET: Duration = Duration::from_millis(3500);
/// A program may write on to a log for a moment after it was rotated away.
const GRACE: Duration = Duration::from_secs(2);
/// So many of the bytes last read are compared, to notice a file that was emptied and has grown again.
const WITNESS_BYTES: usize = 256;

/// What the follower and a reading thread tell each other.
#[derive(Default)]
pub(super) struct Signals {
    /// Stop at once, and leave a half-written record unread.
    pub stop: AtomicBool,
    /// The file has lost its name, so its end is final.
    pub is_gone: AtomicBool,
    /// Nothing has come for a while, and all that came before has been passed on.
    pub is_quiet: AtomicBool,
}

/// Gives `Ok(0)` only at a final end.
pub(super) struct Feed<R> {
    inner: R,
    signals: Arc<Signals>,
    idle_since: Option<Instant>,
}

impl<R> Feed<R> {
    pub fn new(inner: R, signals: Arc<Signals>) -> Self {
        Self { inner, signals, idle_since: None }
    }
}

impl<R: Read> Read for Feed<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Not on running dry, but on being asked again: what came before must first be passed on.
        if let Some(since) = self.idle_since {
            self.signals.is_quiet.store(since.elapsed() > QUIET, Relaxed);
            std::thread::sleep(NAP);
        }
        if self.signals.stop.load(Relaxed) {
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        let outcome = self.inner.read(buffer);
        if outcome.is_ok() {
            self.idle_since = None;
            self.signals.is_quiet.store(false, Relaxed);
        } else if self.idle_since.get_or_insert_with(Instant::now).elapsed() > GRACE
            && self.signals.is_gone.load(Relaxed)
        {
            return Ok(0);
        }
        outcome
    }
}

/// A file, whose reading stops when it is cut short or written over.
pub(super) struct GrowingFile {
    file: File,
    witness: Vec<u8>,
    signals: Arc<Signals>,
}

impl GrowingFile {
    /// Reads the first bytes at once, so that it is noticed if the file is written over before the others are read.
    pub fn open(mut file: File, signals: Arc<Signals>) -> io::Result<impl Read> {
        let mut witness = Vec::new();
        Read::by_ref(&mut file).take(WITNESS_BYTES as u64).read_to_end(&mut witness)?;
        Ok(io::Cursor::new(witness.clone()).chain(Self { file, witness, signals }))
    }

    fn is_unchanged_before(&mut self, fresh: usize) -> io::Result<bool> {
        let mut found = vec![0; self.witness.len()];
        self.file.seek_relative(-((fresh + found.len()) as i64))?;
        let is_same = self.file.read_exact(&mut found).is_ok() && found == self.witness;
        self.file.seek_relative(fresh as i64).map(|()| is_same)
    }
}

impl Read for GrowingFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        if !self.is_unchanged_before(count)? {
            // Not an end, which would finish a half-written record: the copy that rotation has made holds it.
            self.signals.stop.store(true, Relaxed);
            return Err(io::ErrorKind::ConnectionAborted.into());
        }
        self.witness.extend(&buffer[count.saturating_sub(WITNESS_BYTES)..count]);
        self.witness.drain(..self.witness.len().saturating_sub(WITNESS_BYTES));
        if count == 0 { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(count) }
    }
}

/// What another thread reads from a pipe.
pub(super) struct Chunks {
    pub receiver: Receiver<io::Result<Vec<u8>>>,
    pub current: io::Cursor<Vec<u8>>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.position() == self.current.get_ref().len() as u64 {
            self.current = match self.receiver.try_recv() {
                Ok(chunk) => io::Cursor::new(chunk?),
                Err(TryRecvError::Empty) => return Err(io::ErrorKind::WouldBlock.into()),
                Err(TryRecvError::Disconnected) => return Ok(0),
            };
        }
        self.current.read(buffer)
    }
}
