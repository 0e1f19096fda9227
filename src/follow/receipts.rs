//! Remembers the `Idempotency-Key` of each stored request, so that a retry stores nothing, also after a restart.
//!
//! A receipt is written before its events, and says how many records their source will then have read. One whose source
//! has not got that far is void, so a crash between the two writes neither loses the request nor doubles it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::listener::Outcome;
use crate::error::Result;
use crate::import::ImportReport;
use crate::store::{RecordCounts, Shelf, SourceRow, Store};

const RECEIPTS: Shelf = Shelf("receipt of a request");
/// Each write checks the whole shelf, so it must stay small.
const MOST_RECEIPTS: u32 = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct IdempotencyKey {
    /// A digest of the key, which may be long, or a secret.
    name: String,
    body_digest: u64,
}

impl IdempotencyKey {
    pub fn new(key: &[u8], body: &[u8]) -> Self {
        Self { name: format!("{:032x}", xxh3_128(key)), body_digest: xxh3_64(body) }
    }
}

#[derive(Serialize, Deserialize)]
struct Receipt {
    key: IdempotencyKey,
    /// The id and name of the source.
    source: (i64, String),
    /// How many records that has read with this request's.
    read_after: u64,
    counts: RecordCounts,
}

/// The latest first.
pub(super) struct Receipts(VecDeque<Receipt>);

impl Receipts {
    /// Discards the void ones, before later requests take their source past them.
    pub fn load(store: &Store) -> Result<Self> {
        let is_met = |receipt: &Receipt| {
            let (id, name) = &receipt.source;
            store.source(*id).is_some_and(|source| source.name == *name && source.counts.read >= receipt.read_after)
        };
        let (met, void): (VecDeque<_>, VecDeque<_>) = store.kept(RECEIPTS)?.into_iter().partition(is_met);
        void.iter().try_for_each(|receipt| store.discard(RECEIPTS, &receipt.key.name).map(drop))?;
        Ok(Self(met))
    }

    /// The answer to a request whose key has come before.
    pub fn outcome(&self, key: &IdempotencyKey) -> Option<Outcome> {
        let receipt = self.0.iter().find(|receipt| receipt.key.name == key.name)?;
        Some(match receipt.key.body_digest == key.body_digest {
            true => Outcome::Replayed(ImportReport { counts: receipt.counts, ..ImportReport::default() }),
            false => Outcome::KeyReused,
        })
    }

    /// To be called just before records with these `counts` are added to `source`.
    pub fn issue(
        &mut self,
        store: &Store,
        key: IdempotencyKey,
        source: &SourceRow,
        counts: RecordCounts,
    ) -> Result<()> {
        // Duplicates alone are not stored, and a retry of them is harmless.
        if counts.read == counts.duplicates {
            return Ok(());
        }
        let read_after = source.counts.read + counts.read;
        let receipt = Receipt { key, source: (source.id, source.name.clone()), read_after, counts };
        store.keep(RECEIPTS, &receipt.key.name, &receipt, Some(MOST_RECEIPTS))?;
        self.0.push_front(receipt);
        self.0.truncate(MOST_RECEIPTS as usize);
        Ok(())
    }
}
