//! A reader's records in runs. Records before an error are still given, then the error.

use super::BATCH_BYTES;
use crate::error::{Error, Result};
use crate::format::{RecordReader, Records};
use crate::parallel::{ParMap, own_pool};

struct Chunks {
    reader: Box<dyn RecordReader>,
    size: usize,
    /// Whether there is more, or else why not.
    state: Option<Result<bool>>,
}

impl Iterator for Chunks {
    type Item = Result<Records>;

    fn next(&mut self) -> Option<Result<Records>> {
        let mut records = Records::default();
        match self.state.take()? {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(error)),
        }
        while matches!(self.state.insert(self.reader.read(&mut records)), Ok(true))
            && records.len() < self.size
            && records.bytes() < BATCH_BYTES
        {}
        Some(Ok(records))
    }
}

/// Each has about `size` records.
pub(crate) fn chunks(reader: Box<dyn RecordReader>, size: usize) -> impl Iterator<Item = Result<Records>> + Send {
    Chunks { reader, size, state: Some(Ok(true)) }
}

enum Piece {
    Unread(Box<dyn RecordReader>),
    Read(Records),
    Failed(Error),
}

/// What `finish` makes of each run, in order. It runs on all cores, and so does reading where the format allows.
pub(super) fn chunks_on_all_cores<T: Send>(
    reader: Box<dyn RecordReader>,
    size: usize,
    finish: impl Fn(Records) -> T + Send + Sync,
) -> impl Iterator<Item = Result<T>> + Send {
    let mut all = Chunks { reader, size, state: Some(Ok(true)) };
    let mut next_piece = move || {
        let split = matches!(all.state, Some(Ok(true))).then(|| all.reader.split_off(size)).flatten();
        split.map(Piece::Unread).or_else(|| Some(all.next()?.map_or_else(Piece::Failed, Piece::Read)))
    };
    // Threads of its own, or the steps that must go in order would queue behind these long ones.
    let pool = own_pool();
    let waves = std::iter::from_fn(move || {
        let pieces = Vec::from_iter(std::iter::from_fn(&mut next_piece).take(rayon::current_num_threads()));
        let finish_piece = |piece| match piece {
            Piece::Unread(reader) => {
                let is_empty = |records: &Records| records.len() == 0 && records.warnings.is_empty();
                let runs = chunks(reader, size).filter(|run| !run.as_ref().is_ok_and(is_empty));
                runs.map(|run| run.map(&finish)).collect()
            }
            Piece::Read(records) => vec![Ok(finish(records))],
            Piece::Failed(error) => vec![Err(error)],
        };
        let finished = pool.install(|| pieces.into_iter().par_map(finish_piece));
        (finished.len() > 0).then_some(finished)
    });
    waves.flatten().flatten()
}
