//! The words and values of a form.

use std::ops::Range;

use super::mask::{VALUE, word_at};

/// Where each word or value stands in `form`. Punctuation lies between them.
pub(super) fn tokens(form: &str) -> impl Iterator<Item = Range<usize>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = form.as_bytes().get(position..).filter(|rest| !rest.is_empty())?;
            let length = if rest[0] == VALUE as u8 { 1 } else { word_at(rest).0 };
            let token = position..position + length;
            position += length.max(1);
            if form[token.clone()].contains(|c: char| c.is_alphanumeric() || c == VALUE) {
                return Some(token);
            }
        }
    })
}

pub(super) fn is_value(token: &str) -> bool {
    token.starts_with(VALUE)
}
