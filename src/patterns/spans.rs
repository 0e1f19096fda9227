//! Finds the values of a pattern in one of its messages.

use std::ops::Range;

use regex::RegexBuilder;

use super::WILDCARD;

/// Where each `<*>` of `pattern` stands in `text`, which may still have its header.
pub(crate) fn value_spans(pattern: &str, text: &str) -> Option<Vec<Range<usize>>> {
    let constant = |piece: &str| Vec::from_iter(piece.split(' ').map(regex::escape)).join(r"[\s\x00-\x1f]+");
    let pieces: Vec<String> = pattern.split(WILDCARD).map(constant).collect();
    // Nothing tells a value at either end from the header or from what follows, so it is one word.
    let value = |gap: usize| match pieces[gap].is_empty() || pieces[gap + 1].is_empty() {
        true => r#"([^\s"]*)"#,
        false => "(.*?)",
    };
    let rest: String = (1..pieces.len()).map(|piece| format!("{}{}", value(piece - 1), pieces[piece])).collect();
    let found = RegexBuilder::new(&format!("{}{rest}", pieces[0])).build().ok()?.captures(text)?;
    found.iter().skip(1).map(|value| Some(value?.range())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_behind_the_header() {
        let text = "2024-03-25 14:05:00 WARN db7  timed out (after 3 s) on 10.0.0.1:80";
        let spans = value_spans("<*> timed out (after <*>) on <*>", text).unwrap();
        assert_eq!(Vec::from_iter(spans.into_iter().map(|span| &text[span])), ["db7", "3 s", "10.0.0.1:80"]);
        assert_eq!(value_spans("closed <*>", text), None);
    }
}
