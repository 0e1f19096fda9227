//! The apostrophe that keeps a spreadsheet from running a cell of text.

/// Text that a spreadsheet would run, or that looks like such text already guarded.
pub(crate) fn needs_guard(text: &str) -> bool {
    let unguarded = text.trim_start_matches('\'');
    unguarded.starts_with(['\t', '\r']) || unguarded.trim_start().starts_with(['=', '+', '-', '@'])
}

/// The text behind a guard; `None` if it has none.
pub(crate) fn unguarded(text: &str) -> Option<&str> {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest))
}
