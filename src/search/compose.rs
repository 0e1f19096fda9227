//! Writes queries, for when a click narrows a search.

use crate::event::Value;

/// The condition that `field` is exactly `value`.
pub(crate) fn equality(field: &str, value: &Value<'_>) -> String {
    let is_plain = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.:@-".contains(c));
    let field = if is_plain(field) && !field.starts_with('-') { field.to_owned() } else { format!("`{field}`") };
    let text = value.to_text();
    // Quoted even where it need not be if it is text, lest the next word extend it.
    if is_plain(&text) && !matches!(value, Value::Text(_)) {
        format!("{field}={text}")
    } else {
        format!("{field}=\"{}\"", text.replace('"', "\"\""))
    }
}

/// A query for the hits of `query` that also satisfy `condition`.
pub(crate) fn narrowed(query: &str, condition: &str) -> String {
    match query.trim() {
        "" | "*" => condition.to_owned(),
        query if query.split(|c: char| !c.is_alphanumeric()).any(|word| word.eq_ignore_ascii_case("or")) => {
            format!("({query}) {condition}")
        }
        query => format!("{query} {condition}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_narrows_all_alternatives() {
        assert_eq!(narrowed("a or b", &equality("Case ID", &"x \"y\"".into())), r#"(a or b) `Case ID`="x ""y""""#);
        assert_eq!(narrowed("*", &equality("org:n", &7.into())), "org:n=7");
    }
}
