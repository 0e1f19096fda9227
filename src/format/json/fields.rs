//! Flattens one JSON value into fields with dotted names.
//!
//! Values are taken as raw text, so a number keeps every digit and its spelling.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::advice::Advice;
use crate::event::trimmed;
use crate::format::{MAX_NESTING, Notation, Records};

/// Borrows from the input unless it has escapes.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Adds the members of the object in `json` to the open record, their names following `path`.
pub(in crate::format) fn push_object(records: &mut Records, path: &mut String, json: &str) -> Result<(), String> {
    if !json.starts_with('{') {
        return Err("this is not a JSON object. Each event is one {…}".into());
    }
    let known = records.open_len();
    let first_try = Flattener { records, path, in_list: false, depth: 0 }.nested(json);
    let Err(error) = first_try else { return Ok(()) };
    let Cow::Owned(mended) = without_bare_words(json) else { return Err(problem(&error)) };
    records.truncate_open(known);
    Flattener { records, path, in_list: false, depth: 0 }.nested(&mended).map_err(|error| problem(&error))
}

/// The reason to reject a record.
pub(super) fn problem(error: &serde_json::Error) -> String {
    match error.classify() {
        serde_json::error::Category::Eof => {
            "this JSON object is cut off. Import the whole file again to add the rest".into()
        }
        _ => format!(
            "this is not valid JSON: {}. {}",
            error.to_string().replace("line 1 column", "column"),
            Advice::MEND_AND_IMPORT
        ),
    }
}

/// Python writes `NaN` for a missing number, and `Infinity`. JSON has neither.
fn without_bare_words(json: &str) -> Cow<'_, str> {
    static STRING_OR_WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|NaN|-?Infinity"#).expect("a valid pattern"));
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    STRING_OR_WORD.replace_all(json, |found: &Captures<'_>| match &found[0] {
        "NaN" => "null".to_owned(),
        string if string.starts_with('"') => string.to_owned(),
        infinity => format!("\"{infinity}\""),
    })
}

/// Adds a table cell such as `[1, 2]` as a list. False, and nothing added, unless it is an array of plain values.
pub(in crate::format) fn push_list(records: &mut Records, name: &str, cell: &str) -> bool {
    let is_plain = |element: &&RawValue| !element.get().starts_with(['[', '{', 'n']);
    serde_json::from_str::<Vec<&RawValue>>(cell)
        .is_ok_and(|elements| !elements.is_empty() && elements.iter().all(is_plain))
        && Flattener { records, path: &mut name.to_owned(), in_list: true, depth: 0 }.nested(cell).is_ok()
}

/// The same for `['a', 'b']`, as pandas writes a list. An empty one is no value.
pub(in crate::format) fn push_python_list(records: &mut Records, name: &str, cell: &str) -> bool {
    const ELEMENT: &str = r#"'([^'\\]*)'|"([^"\\]*)"|(-?[0-9.]+)"#;
    static ELEMENTS: LazyLock<Regex> = LazyLock::new(|| Regex::new(ELEMENT).expect("a valid pattern"));
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"^\[(?:(?:{ELEMENT})(?:, ?| |\]$))+$")).expect("a valid pattern"));
    if cell == "[]" {
        records.push_null(name, cell);
        return true;
    }
    if !(cell.contains('\'') && cell.ends_with(']') && LIST.is_match(cell)) {
        return false;
    }
    records.push(name, cell, Notation::Original, false);
    for element in ELEMENTS.captures_iter(cell) {
        let notation = if element.get(3).is_some() { Notation::Literal } else { Notation::Text };
        records.push(name, element.extract::<1>().1[0], notation, true);
    }
    true
}

struct Flattener<'a> {
    records: &'a mut Records,
    path: &'a mut String,
    in_list: bool,
    depth: usize,
}

impl Flattener<'_> {
    fn nested(&mut self, json: &str) -> serde_json::Result<()> {
        if self.depth == MAX_NESTING {
            return Err(de::Error::custom(format_args!("it is nested more than {MAX_NESTING} levels deep")));
        }
        let mut deserializer = serde_json::Deserializer::from_str(json);
        let inner = Flattener {
            records: self.records,
            path: self.path,
            in_list: self.in_list || json.starts_with('['),
            depth: self.depth + 1,
        };
        deserializer.deserialize_any(inner)?;
        deserializer.end()
    }

    fn value<E: de::Error>(&mut self, json: &str) -> Result<(), E> {
        match scalar(json) {
            Some((text, notation)) => self.records.push(self.path, &text, notation, self.in_list),
            None => self.nested(json).map_err(E::custom)?,
        }
        Ok(())
    }
}

/// `None` for an object or an array.
#[inline]
fn scalar(json: &str) -> Option<(Cow<'_, str>, Notation)> {
    Some(match json.as_bytes()[0] {
        b'{' | b'[' => return None,
        b'n' => ("".into(), Notation::Blank),
        b'"' if json.bytes().fold(false, |found, byte| found | (byte == b'\\')) => (unescaped(json), Notation::Text),
        b'"' => (json[1..json.len() - 1].into(), Notation::Text),
        _ => (json.into(), Notation::Literal),
    })
}

/// Half a surrogate pair, as left by a logger that cut an emoji in two, is kept as it was written.
fn unescaped(json: &str) -> Cow<'_, str> {
    serde_json::from_str::<String>(json).map_or(json[1..json.len() - 1].into(), Cow::Owned)
}

impl<'de> Visitor<'de> for Flattener<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        let parent = self.path.len();
        while let Some((Key(key), value)) = members.next_entry::<Key<'_>, &RawValue>()? {
            let key = Some(trimmed(&key)).filter(|key| !key.is_empty()).unwrap_or("_");
            if parent > 0 {
                self.path.push('.');
            } else if let Some((text, notation)) = scalar(value.get()) {
                self.records.push(key, &text, notation, self.in_list);
                continue;
            }
            self.path.push_str(key);
            let outcome = self.value(value.get());
            self.path.truncate(parent);
            outcome?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<(), A::Error> {
        while let Some(element) = elements.next_element::<&RawValue>()? {
            self.value(element.get())?;
        }
        Ok(())
    }
}
