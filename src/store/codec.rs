//! Stored blocks: postcard , compressed and with a checksum.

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
    attempt().map_err(|error| {
        Error::Storage(format!("a block of the archive is damaged ({error}). Restore the archive from a copy"))
    })
}
