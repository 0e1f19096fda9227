//! `EXPR as Name`.

use crate::event::Catalog;

const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The expression, and the name that follows `as` without its quotes. An attribute's own name is never split.
pub(crate) fn split_name<'t>(text: &'t str, catalog: &Catalog) -> (&'t str, Option<&'t str>) {
    let text = text.trim();
    match named(text) {
        Some((expression, name)) if !catalog.attributes.iter().any(|own| own == text) => (expression, Some(name)),
        _ => (text, None),
    }
}

/// Splits at the first `as` outside quotes and brackets.
fn named(text: &str) -> Option<(&str, &str)> {
    let (mut quote, mut depth) = (None, 0);
    for (index, c) in text.char_indices() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            _ if QUOTES.contains(&c) => quote = Some(c),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ if depth == 0
                && c.is_whitespace()
                && let Some((word, name)) = text[index + c.len_utf8()..].split_once(char::is_whitespace)
                && word.eq_ignore_ascii_case("as") =>
            {
                let name = name.trim();
                let unquoted = QUOTES.iter().find_map(|&quote| name.strip_prefix(quote)?.strip_suffix(quote));
                return Some((text[..index].trim_end(), unquoted.filter(|bare| !bare.is_empty()).unwrap_or(name)));
            }
            _ => {}
        }
    }
    None
}
