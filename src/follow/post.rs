//! Records that were sent once, by HTTP or through a broker, and cannot be read again.

use super::receipts::IdempotencyKey;
use crate::error::Result;
use crate::format::{Records, Source};
use crate::import::{BATCH_BYTES, BATCH_RECORDS, ImportOptions, Surveyed, is_alike, survey};
use crate::progress::Progress;

/// Of a request's body, as it is sent and unpacked, and of a message.
pub(super) const MOST_BYTES: usize = 16 << 20;

/// It is stored whole or not at all.
pub(super) struct Post {
    pub surveyed: Surveyed,
    pub records: Records,
    pub key: Option<IdempotencyKey>,
}

/// JSON or XML, if the body begins like either.
pub(super) fn format_of(body: &[u8]) -> Option<&'static str> {
    match body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(body).trim_ascii_start().first()? {
        b'{' | b'[' => Some("json"),
        b'<' => Some("xml"),
        _ => None,
    }
}

impl Post {
    /// `name` is that of the source.
    pub fn read(name: &str, body: Vec<u8>, format: &str, options: &ImportOptions) -> Result<Self> {
        let (options, progress) =
            (ImportOptions { format: Some(format.into()), ..options.clone() }, Progress::default());
        let surveyed = survey(&Source::received(name, body), &options, &[], &[], &progress)?;
        let (mut reader, mut records) = (surveyed.open(&progress, "")?, Records::default());
        while reader.read(&mut records)? {}
        Ok(Self { surveyed, records, key: None })
    }

    /// Rejected records need a source too. Theirs is read as one without any fields.
    pub fn of_rejected(name: &str, records: Records) -> Result<Self> {
        Ok(Self { records, ..Self::read(name, b"{}\n{}".into(), "json", &ImportOptions::default())? })
    }

    /// Joins an earlier post that is read alike, since each costs a wait for the disk.
    pub fn add_to(mut self, posts: &mut Vec<Self>) {
        let takes = |earlier: &&mut Self| {
            is_alike(&earlier.surveyed.reading, &self.surveyed.reading)
                && earlier.records.len() + self.records.len() <= BATCH_RECORDS
                && earlier.records.bytes() < BATCH_BYTES
        };
        match posts.last_mut().filter(takes) {
            Some(earlier) => earlier.records.append(&mut self.records),
            None => posts.push(self),
        }
    }
}
