//! One page: open on the heap while it changes, and otherwise sealed as bytes.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use tantivy::directory::OwnedBytes;
use xxhash_rust::xxh3::xxh3_64;

use super::damage;

/// The least and the greatest of some numbers, leaving out those that stand for none.
pub(super) type Bounds = [i64; 2];
pub(super) const UNKNOWN_BOUNDS: Bounds = [i64::MIN, i64::MAX];

/// What a page can hold. Its bytes are read only after their checksum was, so unpacking cannot fail.
pub(crate) trait Content: Default + Send + Sync {
    fn pack(&self) -> (Vec<u8>, Bounds);
    fn unpack(bytes: &[u8]) -> Self;
}

pub(crate) struct Sealed {
    /// In the mapped file, or on the heap until they are written.
    pub(super) bytes: OwnedBytes,
    /// Where it begins in its file, once it is there.
    pub(super) start: Option<usize>,
    pub(super) length: usize,
    checksum: u64,
    bounds: Bounds,
    is_verified: AtomicBool,
}

impl Sealed {
    pub(super) fn verify(&self) -> bool {
        let is_sound = xxh3_64(&self.bytes) == self.checksum;
        self.is_verified.store(is_sound, Relaxed);
        is_sound
    }

    #[inline]
    fn verified(&self) -> &[u8] {
        if !self.is_verified.load(Relaxed) {
            self.verify_or_give_up();
        }
        &self.bytes
    }

    #[cold]
    fn verify_or_give_up(&self) {
        if !self.verify() {
            damage::give_up();
        }
    }
}

/// Serializes as its place in a file, so it must be saved to a [`PageFile`](super::PageFile) first.
#[derive(Default)]
pub(crate) struct Page<C> {
    sealed: Option<Sealed>,
    content: OnceLock<C>,
    /// Whether it has changed since pages were last spilled.
    is_warm: bool,
}

pub(super) enum Form<'a, C> {
    Open(&'a C),
    Sealed(&'a [u8]),
}

/// A page as its file sees it.
pub(crate) trait AnyPage: Send {
    fn sealed(&mut self) -> Option<&mut Sealed>;
    fn seal(&mut self);
    /// Whether it has changed since this was last asked.
    fn take_warmth(&mut self) -> bool;
}

/// All pages of some state, which each of its parts adds to.
pub(crate) type Pages<'a> = Vec<&'a mut dyn AnyPage>;

impl<C: Content> Page<C> {
    pub fn of(content: C) -> Self {
        Self { sealed: None, content: content.into(), is_warm: true }
    }

    #[inline]
    pub(super) fn form(&self) -> Form<'_, C> {
        match &self.sealed {
            Some(sealed) => Form::Sealed(sealed.verified()),
            None => Form::Open(self.get()),
        }
    }

    pub(super) fn bounds(&self) -> Bounds {
        self.sealed.as_ref().map_or(UNKNOWN_BOUNDS, |sealed| sealed.bounds)
    }

    /// Unpacks it and keeps that, so it is only for content that stays small.
    #[inline]
    pub fn get(&self) -> &C {
        self.content.get_or_init(|| self.sealed.as_ref().map(|sealed| C::unpack(sealed.verified())).unwrap_or_default())
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut C {
        if !self.is_warm {
            self.open();
        }
        self.content.get_mut().expect("a warm page is open")
    }

    #[cold]
    fn open(&mut self) {
        self.get();
        (self.sealed, self.is_warm) = (None, true);
    }
}

impl<C: Content> AnyPage for Page<C> {
    fn sealed(&mut self) -> Option<&mut Sealed> {
        self.sealed.as_mut()
    }

    fn seal(&mut self) {
        if self.sealed.is_none() {
            let (bytes, bounds) = self.content.take().unwrap_or_default().pack();
            let (length, checksum, is_verified) = (bytes.len(), xxh3_64(&bytes), true.into());
            let sealed = Sealed { bytes: OwnedBytes::new(bytes), start: None, length, checksum, bounds, is_verified };
            (self.sealed, self.is_warm) = (Some(sealed), false);
        }
    }

    fn take_warmth(&mut self) -> bool {
        std::mem::take(&mut self.is_warm)
    }
}

impl<C> Serialize for Page<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Some(Sealed { start: Some(start), length, checksum, bounds, .. }) = &self.sealed else {
            return Err(ser::Error::custom("a page was not saved"));
        };
        (start, length, checksum.to_le_bytes(), bounds).serialize(serializer)
    }
}

impl<'de, C> Deserialize<'de> for Page<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (start, length, checksum, bounds) = Deserialize::deserialize(deserializer)?;
        let (bytes, checksum, is_verified) = (OwnedBytes::empty(), u64::from_le_bytes(checksum), false.into());
        let sealed = Sealed { bytes, start: Some(start), length, checksum, bounds, is_verified };
        Ok(Self { sealed: Some(sealed), content: OnceLock::new(), is_warm: false })
    }
}
