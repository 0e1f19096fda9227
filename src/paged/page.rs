//! One page: unpacked when it is first read, and saved again only after a change.

use std::sync::OnceLock;

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
use tantivy::directory::OwnedBytes;

use super::packing::{self, Content};

/// Where a page lies in its file.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Extent {
    pub(super) start: usize,
    pub(super) length: usize,
    pub(super) checksum: u64,
}

/// A page as its file sees it.
#[derive(Default)]
pub(crate) struct Stored {
    /// `None` if it has changed since it was saved.
    pub(super) extent: Option<Extent>,
    /// Only for a page that was loaded.
    pub(super) bytes: Option<OwnedBytes>,
}

/// Serializes as its extent, so it must be saved to a [`PageFile`](super::PageFile) first.
pub(crate) struct Page<C> {
    content: OnceLock<C>,
    stored: Stored,
}

pub(crate) trait AnyPage: Send {
    fn stored(&mut self) -> &mut Stored;
    fn pack(&self) -> Vec<u8>;
}

/// All pages of some state, which each of its parts adds to.
pub(crate) type Pages<'a> = Vec<&'a mut dyn AnyPage>;

impl<C: Content> Page<C> {
    #[inline]
    pub fn get(&self) -> &C {
        self.content.get_or_init(|| self.stored.bytes.as_deref().map(packing::unpack).unwrap_or_default())
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut C {
        if self.stored.extent.is_some() || self.content.get_mut().is_none() {
            self.get();
            self.stored = Stored::default();
        }
        self.content.get_mut().expect("it was just unpacked")
    }
}

impl<C> Default for Page<C> {
    fn default() -> Self {
        Self { content: OnceLock::new(), stored: Stored::default() }
    }
}

impl<C: Content> AnyPage for Page<C> {
    fn stored(&mut self) -> &mut Stored {
        &mut self.stored
    }

    fn pack(&self) -> Vec<u8> {
        self.stored.bytes.as_deref().map_or_else(|| packing::pack(self.get()), <[u8]>::to_vec)
    }
}

impl<C> Serialize for Page<C> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.stored.extent.ok_or_else(|| ser::Error::custom("a page was not saved"))?.serialize(serializer)
    }
}

impl<'de, C> Deserialize<'de> for Page<C> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored { extent: Some(Extent::deserialize(deserializer)?), bytes: None };
        Ok(Self { content: OnceLock::new(), stored })
    }
}
