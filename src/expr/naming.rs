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

/// The reverse of [`split_name`]. An empty name is none.
pub(crate) fn with_name(expression: &str, name: &str) -> String {
    match (expression.trim(), name.trim()) {
        (expression, "") => expression.to_owned(),
        // Or its own quotes would be taken off.
        (expression, name) if name.starts_with(QUOTES) => format!("{expression} as \"{name}\""),
        (expression, name) => format!("{expression} as {name}"),
    }
}

/// The arguments, if the whole expression is one call of `function`.
pub(crate) fn wrapped_in<'t>(expression: &'t str, function: &str) -> Option<&'t str> {
    let call = expression.trim().strip_prefix(function)?;
    let arguments = call.strip_prefix('(')?.strip_suffix(')')?;
    outermost(call).next().is_none().then_some(arguments)
}

pub(crate) fn first_argument(arguments: &str) -> &str {
    outermost(arguments).find(|(_, c)| *c == ',').map_or(arguments, |(index, _)| &arguments[..index])
}

/// The characters outside quotes, each with its place.
pub(super) fn unquoted(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quote = None;
    text.char_indices().filter(move |&(_, c)| {
        let was_quoted = quote.is_some();
        quote = if was_quoted { quote.filter(|open| *open != c) } else { QUOTES.contains(&c).then_some(c) };
        !was_quoted && quote.is_none()
    })
}

/// Those that are outside brackets too.
fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0;
    unquoted(text).filter(move |&(_, c)| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && c != ')'
    })
}

/// Splits at the first `as` outside quotes and brackets.
fn named(text: &str) -> Option<(&str, &str)> {
    outermost(text).filter(|(_, c)| c.is_whitespace()).find_map(|(index, space)| {
        let (word, name) = text[index + space.len_utf8()..].split_once(char::is_whitespace)?;
        let name = name.trim();
        let unquoted = QUOTES.iter().find_map(|&quote| name.strip_prefix(quote)?.strip_suffix(quote));
        let name = unquoted.filter(|bare| !bare.is_empty()).unwrap_or(name);
        word.eq_ignore_ascii_case("as").then_some((text[..index].trim_end(), name))
    })
}
