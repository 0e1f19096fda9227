//! Stored blocks: postcard inside a zstd frame, whose checksum tells damage from data.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// Higher levels save little on dictionary-encoded columns, and cost import time.
const COMPRESSION_LEVEL: i32 = 1;

pub(crate) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    let attempt = || {
        let plain = postcard::to_stdvec(value).map_err(io::Error::other)?;
        let mut encoder = zstd::Encoder::new(Vec::new(), COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        encoder.set_pledged_src_size(Some(plain.len() as u64))?;
        encoder.write_all(&plain)?;
        encoder.finish()
    };
    attempt().map_err(|error: io::Error| Error::Storage(format!("cannot encode a block: {error}")))
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let attempt = || postcard::from_bytes(&zstd::decode_all(bytes)?).map_err(io::Error::other);
    attempt().map_err(|error| {
        Error::Storage(format!("a block of the archive is damaged ({error}). Restore the archive from a copy"))
    })
}
