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

/// The text, with a guard if it needs one.
pub(crate) fn guarded(text: &str) -> std::borrow::Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}
