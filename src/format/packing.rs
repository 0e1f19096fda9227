//! Compressed streams, and how far they may expand.

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use super::source::Bytes;
use crate::compression::ZSTD_MAGIC;

/// A packed file that grows beyond both of these is refused. `EVENTCLOUD_UNPACK_BYTES` replaces the first.
const MOST_BYTES_AT_ANY_RATIO: u64 = 1 << 30;
const MOST_EXPANSION: u64 = 300;
/// `xz -9` needs 65 MB. A damaged header may ask for gigabytes.
const MOST_XZ_KILOBYTES: u32 = 1 << 18;

pub(super) const PACKED_EXTENSIONS: [&str; 4] = [".gz", ".zst", ".bz2", ".xz"];

#[derive(Clone, Copy)]
pub(super) enum Packing {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

impl Packing {
    /// The packing of a file that begins with `head`.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', b'1' | 0x17, ..] => Some(Self::Bzip2),
            _ => head.starts_with(ZSTD_MAGIC).then_some(Self::Zstd),
        }
    }

    /// Unpacks `bytes`, of which there are `size`.
    pub fn unpack(self, bytes: impl BufRead + Send + 'static, size: u64) -> io::Result<Bytes> {
        let bytes: Bytes = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(bytes)?),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
            Self::Xz => Box::new(lzma_rust2::XzReader::new_mem_limit(bytes, true, MOST_XZ_KILOBYTES)),
        };
        Ok(Box::new(Unpacked { bytes, allowance: most_unpacked(size) }))
    }
}

/// How many bytes a packed file may give.
pub(super) fn most_unpacked(packed: u64) -> u64 {
    static AT_ANY_RATIO: LazyLock<u64> = LazyLock::new(|| {
        let setting = std::env::var("EVENTCLOUD_UNPACK_BYTES").ok();
        setting.and_then(|bytes| bytes.parse().ok()).unwrap_or(MOST_BYTES_AT_ANY_RATIO)
    });
    packed.saturating_mul(MOST_EXPANSION).max(*AT_ANY_RATIO)
}

pub(super) fn too_much_unpacked() -> String {
    format!(
        "it unpacks to more than {MOST_EXPANSION} times its size. If that is right, unpack it yourself and import that"
    )
}

struct Unpacked {
    bytes: Bytes,
    allowance: u64,
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let left = self.allowance.checked_sub(count as u64);
        self.allowance = left.ok_or_else(|| io::Error::new(io::ErrorKind::OutOfMemory, too_much_unpacked()))?;
        Ok(count)
    }
}
