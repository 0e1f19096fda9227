//! Binary formats, which announce themselves in their first bytes.

/// So many bytes tell them apart.
pub(super) const SIGNATURE_BYTES: u64 = 512;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signature {
    /// Also the wrapping of XLSX and OpenDocument.
    Zip,
    Tar,
    /// Microsoft's compound file: Excel 97, or a newer workbook behind a password.
    Compound,
    Parquet,
    Sqlite,
    Evtx,
}

impl Signature {
    pub fn of(head: &[u8]) -> Option<Self> {
        const PLACES: [(usize, &[u8], Signature); 7] = [
            (0, b"PK\x03\x04", Signature::Zip),
            (0, b"\xd0\xcf\x11\xe0", Signature::Compound),
            (0, b"PAR1\x15", Signature::Parquet),
            (0, b"SQLite format 3\0", Signature::Sqlite),
            (0, b"ElfFile\0", Signature::Evtx),
            (257, b"ustar\0", Signature::Tar),
            (257, b"ustar  \0", Signature::Tar),
        ];
        let has = |at: usize, magic| head.get(at..).is_some_and(|rest| rest.starts_with(magic));
        PLACES.into_iter().find(|(at, magic, _)| has(*at, magic)).map(|(.., signature)| signature)
    }
}
