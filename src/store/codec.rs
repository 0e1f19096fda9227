//! Stored blocks: postcard, compressed and with a checksum.

use std::io;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::compression::{compress, decompress};
use crate::error::{Error, Result};

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let attempt = || compress(&postcard::to_stdvec(value).map_err(io::Error::other)?);
    attempt().map_err(|error: io::Error| Error::Storage(format!("cannot encode a block: {error}")))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let attempt = || postcard::from_bytes(&decompress(bytes)?).map_err(io::Error::other);
    attempt().map_err(|error| Error::Damaged(format!("a block cannot be decoded ({error})")))
}

/// The checksum shows that a block is as it was written, and `is_sound` that it belongs where it was found.
pub(super) fn decode_sound<T: DeserializeOwned>(bytes: &[u8], is_sound: impl FnOnce(&T) -> bool) -> Result<T> {
    Some(decode(bytes)?).filter(is_sound).ok_or_else(|| Error::Damaged("a block does not fit its batch".into()))
}
