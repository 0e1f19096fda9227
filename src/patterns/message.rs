//! From the text of an event to its form and its severity.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::header::{self, Level};
use super::mask;

/// No header and no form reaches further into a line.
const LONGEST_LINE: usize = 4000;

/// Appends the form of what `text` says, and returns the level in its header. A stack trace below it is left out.
pub(crate) fn push_form(text: &str, is_whole_line: bool, form: &mut String) -> Level {
    let (line, rest) = first_line(text);
    let line = &*as_seen(line);
    let (mut message, mut level) = header::split(line, is_whole_line);
    if !rest.is_empty() && (message.is_empty() || level.stated.is_none()) {
        // Java's own logging puts the level and the message on a second line.
        let (second, own) = header::split(first_line(rest).0, false);
        if message.is_empty() || (own.stated.is_some() && rest.starts_with(|c: char| c.is_ascii_uppercase())) {
            (message, level) = (second, Level { stated: level.stated.or(own.stated), ..own });
        }
    }
    mask::push_form(inner_message(message).unwrap_or(message), form);
    level
}

/// Without a terminal's colours, and with plain spaces, since neither makes it another message.
fn as_seen(line: &str) -> Cow<'_, str> {
    static COLOUR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").expect("a valid pattern"));
    match memchr::memchr2(0x1b, 0xa0, line.as_bytes()) {
        Some(_) => COLOUR.replace_all(line, "").replace('\u{a0}', " ").into(),
        None => line.into(),
    }
}

fn first_line(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let head = &text[..text.floor_char_boundary(LONGEST_LINE)];
    memchr::memchr(b'\n', head.as_bytes()).map_or((head, ""), |end| (&text[..end], &text[end + 1..]))
}

/// The message inside a JSON object, or inside a line of `key=value` pairs.
fn inner_message(text: &str) -> Option<&str> {
    let is_pair = || text.bytes().find(|byte| matches!(byte, b' ' | b'=')) == Some(b'=');
    let keys: &[&str] = match text.starts_with('{') {
        true => &["\"msg\":", "\"message\":"],
        false if is_pair() => &["msg=", "message="],
        false => return None,
    };
    let starts_pair = |at: usize| at == 0 || !text.as_bytes()[at - 1].is_ascii_alphanumeric();
    let value = keys.iter().find_map(|key| Some(&text[text.find(key).filter(|at| starts_pair(*at))? + key.len()..]))?;
    let Some(quoted) = value.trim_start().strip_prefix('"') else {
        return value.split(' ').next().filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
    };
    let end = quoted.match_indices('"').map(|(at, _)| at).find(|at| !quoted[..*at].ends_with('\\'))?;
    Some(&quoted[..end])
}
