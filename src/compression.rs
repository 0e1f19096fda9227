//! zstd frames whose checksum tells damage from data.

use std::cell::RefCell;
use std::io;

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{CParameter, get_frame_content_size};

pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// Higher levels save little on dictionary-encoded columns, and cost import time.
const LEVEL: i32 = 1;

// Making a context takes longer than a small frame does.
thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::default();
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

pub(crate) fn compress(plain: &[u8]) -> io::Result<Vec<u8>> {
    COMPRESSOR.with_borrow_mut(|compressor| {
        compressor.set_parameter(CParameter::CompressionLevel(LEVEL))?;
        compressor.set_parameter(CParameter::ChecksumFlag(true))?;
        compressor.compress(plain)
    })
}

pub(crate) fn decompress(frame: &[u8]) -> io::Result<Vec<u8>> {
    let size = get_frame_content_size(frame).ok().flatten().ok_or_else(|| io::Error::other("its size is missing"))?;
    let mut plain = Vec::new();
    // A damaged frame can claim any size.
    plain.try_reserve_exact(size as usize)?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(frame, &mut plain))?;
    Ok(plain)
}
