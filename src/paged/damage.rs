//! When pages are held against their checksums.
//!
//! A library's user gets all of them verified on opening, so that reading cannot fail. That takes seconds for a large
//! archive, so the program asks for each page to be verified when it is first read, and is ready to start over.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_LAZY: AtomicBool = AtomicBool::new(false);
static HAS_MET_DAMAGE: AtomicBool = AtomicBool::new(false);

/// What a read unwinds with where its page fails. The next opening verifies all, and so rebuilds.
pub(crate) struct DamagedPage;

/// The caller must catch unwinding wherever an archive is read, and then ask [`has_met_damage`].
pub(crate) fn verify_lazily() {
    IS_LAZY.store(true, Relaxed);
}

pub(super) fn is_lazy() -> bool {
    IS_LAZY.load(Relaxed)
}

/// Whether a page has failed since this was last asked.
pub(crate) fn has_met_damage() -> bool {
    HAS_MET_DAMAGE.swap(false, Relaxed)
}

pub(super) fn give_up() -> ! {
    IS_LAZY.store(false, Relaxed);
    HAS_MET_DAMAGE.store(true, Relaxed);
    std::panic::resume_unwind(Box::new(DamagedPage))
}
