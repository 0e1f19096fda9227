//! Small helpers that keep messages readable.

use std::borrow::Cow;

/// The known name closest to `name`, if any is close enough to be a slip.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    known
        .into_iter()
        .map(|candidate| {
            let lower = candidate.to_lowercase();
            let similarity = strsim::normalized_damerau_levenshtein(&name, &lower);
            let is_part = name.len() >= 3 && lower.contains(&name);
            (if is_part { similarity.max(0.6) } else { similarity }, candidate)
        })
        .filter(|(similarity, _)| *similarity >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.cmp(a.1)))
        .map(|(_, candidate)| candidate)
}

/// "there is no KIND `name`", followed by the nearest known name or by the choices.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let advice = match nearest(name, known.iter().copied()) {
        Some(nearest) => format!(". Did you mean `{nearest}`?"),
        None if known.is_empty() => String::new(),
        None => format!(". Choose from {}", first_few(&known, 12)),
    };
    format!("there is no {kind} `{name}`{advice}")
}

/// `a, b, c and 4 more`.
pub(crate) fn first_few(items: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = items.iter().take(most).map(AsRef::as_ref).collect();
    match items.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

/// `1,204`.
pub(crate) fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 event`, `1,204 events`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `delivery` for `deliveries`, near enough to tell that two names mean one thing.
pub(crate) fn singular(noun: &str) -> Cow<'_, str> {
    match noun {
        _ if let Some(stem) = noun.strip_suffix("ies") => format!("{stem}y").into(),
        _ if ["sses", "xes", "ches", "shes", "tuses"].iter().any(|end| noun.ends_with(end)) => {
            noun[..noun.len() - 2].into()
        }
        _ if ["ss", "us", "is"].iter().any(|end| noun.ends_with(end)) => noun.into(),
        _ => noun.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(noun).into(),
    }
}

/// With a capital first letter, unless the first word has capitals of its own, as `eBay` does.
pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let is_plain = !text.split(' ').next().unwrap_or_default().contains(char::is_uppercase);
    match letters.next().filter(|_| is_plain) {
        Some(first) => first.to_uppercase().chain(letters).collect(),
        None => text.to_owned(),
    }
}

/// Messages set names between backticks, which outside a terminal read better as quotation marks.
pub(crate) fn with_plain_quotes(message: &str) -> String {
    let mut marks = ['“', '”'].into_iter().cycle();
    let is_paired = message.matches('`').count().is_multiple_of(2);
    message.chars().map(|c| if c == '`' && is_paired { marks.next().unwrap_or(c) } else { c }).collect()
}

/// At most `most` characters, with an ellipsis where the rest was.
pub(crate) fn shortened(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((cut, _)) => format!("{}…", &text[..cut]).into(),
        None => text.into(),
    }
}

/// The last line of a regex error; the lines before it repeat the pattern.
pub(crate) fn regex_problem(error: &regex::Error) -> String {
    let message = error.to_string();
    let reason = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("this regular expression cannot be read: {reason}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_gets_the_nearest_name_and_a_stranger_gets_the_choices() {
        let known = ["Carrier", "Costs"];
        assert_eq!(unknown("field", "Carier", known), "there is no field `Carier`. Did you mean `Carrier`?");
        assert_eq!(unknown("field", "zip", known), "there is no field `zip`. Choose from Carrier, Costs");
    }

    #[test]
    fn counts_are_grouped_and_agree_with_their_noun() {
        assert_eq!(counted(1, "event"), "1 event");
        assert_eq!(counted(1_204_000, "event"), "1,204,000 events");
    }
}
