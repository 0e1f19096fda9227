//! Makes an extraction of a value that the user points at, and tries it on the archive.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;
use regex::{Regex, escape};

use super::line::push_harmless;
use crate::error::{Error, Result};
use crate::event::Batch;
use crate::import::columns_to_read;
use crate::model::Extraction;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::Store;
use crate::wording::{regex_problem, shortened};

/// The group that stands for the value until that has a name.
pub(crate) const VALUE_GROUP: &str = "(?<value>";
/// No more of a line is looked at on either side of the value.
const MOST_CONTEXT: usize = 200;
/// A preview that has found something stops after so many events.
const PREVIEWED_EVENTS: u64 = 200_000;
const MOST_EXAMPLES: usize = 6;

/// A regular expression whose group `value` finds what stands at `value` in `text`, and its like in similar lines.
///
/// It holds the nearest word before the value, and more only where that would match elsewhere in the line too.
/// `None` if nothing but spaces, or more than one line, is selected.
pub fn expression_for(text: &str, value: Range<usize>) -> Option<String> {
    let selected = text.get(value.clone())?;
    let start = value.start + selected.len() - selected.trim_start().len();
    let (selected, end) = (selected.trim(), start + selected.trim().len());
    if selected.is_empty() || selected.contains('\n') {
        return None;
    }
    let line = text[..start].rfind('\n').unwrap_or(0)..text[end..].find('\n').map_or(text.len(), |at| end + at);
    let near = text.ceil_char_boundary(start.saturating_sub(MOST_CONTEXT)).max(line.start)
        ..text.floor_char_boundary(end + MOST_CONTEXT).min(line.end);
    let (before, after) = (pieces(&text[near.start..start]), pieces(&text[end..near.end]));

    let (group, needs_end) = value_group(selected, text[end..line.end].chars().next());
    let is_keyed = text[line.start..start].trim_end_matches([' ', '"', '\'']).ends_with(['=', ':']);
    // What follows is a part of the wording, as in `took 12 ms`, unless it is the next field's name.
    let next_word = after.iter().position(|piece| is_word(piece));
    let is_unit =
        !is_keyed && next_word.is_some_and(|at| at <= 1 && !matches!(after.get(at + 1), Some(&("=" | ":" | "_"))));
    let suffix = match next_word {
        Some(at) if needs_end || is_unit => joined(&after[..=at]),
        None if needs_end => joined(&after) + if near.end == line.end { "(?m:$)" } else { "" },
        // With no word before it, a value is known by what follows.
        _ if !before.iter().any(|piece| is_word(piece)) => joined(&after[..after.len().min(2)]),
        _ => String::new(),
    };

    let words = before.iter().enumerate().rev().filter(|(_, piece)| is_word(piece));
    let from_word = words.map(|(at, _)| format!(r"\b{}", joined(&before[at..])));
    let from_start = format!("{}{}", if near.start == 0 { "^" } else { "" }, joined(&before));
    let candidates = Vec::from_iter(from_word.chain([from_start]).map(|prefix| format!("{prefix}{group}{suffix}")));
    let finds_just_it = |expression: &&String| {
        Regex::new(expression).is_ok_and(|regex| {
            let found = regex.captures_iter(&text[near.clone()]).filter_map(|found| found.name("value"));
            found.map(|own| (own.start() + near.start, own.end() + near.start)).eq([(start, end)])
        })
    };
    candidates.iter().find(finds_just_it).or(candidates.last()).cloned()
}

/// The group for values like this one, and whether only the text after it can tell where it ends.
fn value_group(value: &str, next: Option<char>) -> (String, bool) {
    let is_number = value.trim_start_matches('-').splitn(2, '.').all(is_digits);
    let (class, needs_end) = match next {
        _ if is_number && next != Some('.') => (r"-?\d+(?:\.\d+)?".into(), false),
        _ if is_digits(value) => (r"\d+".into(), false),
        Some(next) if next.is_ascii_punctuation() && !value.contains(next) => {
            let spaces = if value.contains(char::is_whitespace) { r"\n" } else { r"\s" };
            (format!("[^{spaces}{}]+", escape(&next.to_string())), false)
        }
        _ if next.is_none_or(char::is_whitespace) && !value.contains(char::is_whitespace) => (r"\S+".into(), false),
        _ => (".+?".into(), true),
    };
    (format!("{VALUE_GROUP}{class})"), needs_end)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_word(piece: &str) -> bool {
    piece.chars().all(|c| c.is_alphabetic() || c == '_') && piece.chars().nth(1).is_some()
}

/// Runs of letters and digits, runs of spaces, and single other characters.
fn pieces(text: &str) -> Vec<&str> {
    static PIECE: std::sync::LazyLock<Regex> =
        std::sync::LazyLock::new(|| Regex::new(r"\w+| +|(?s:.)").expect("a valid pattern"));
    PIECE.find_iter(text).map(|piece| piece.as_str()).collect()
}

/// Words stand for themselves, and what has digits for anything of its kind.
fn joined(pieces: &[&str]) -> String {
    let expression = |piece: &&str| match *piece {
        _ if is_digits(piece) => r"\d+".to_owned(),
        _ if piece.contains(|c: char| c.is_ascii_digit()) => r"\w+".to_owned(),
        _ if piece.starts_with("  ") => " +".to_owned(),
        "\n" => r"\n".to_owned(),
        "\t" => r"\t".to_owned(),
        "-" | "#" | "&" | "~" => (*piece).to_owned(),
        _ => escape(piece),
    };
    pieces.iter().map(expression).collect()
}

/// The expression as the model keeps it, with the attribute's name on its group.
pub(crate) fn named_expression(expression: &str, name: &str) -> Result<String> {
    let is_fit = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '.'));
    if !is_fit {
        return Err(Error::Request("a name begins with a letter, and has only letters, digits, dots and `_`".into()));
    }
    if ["type", "time", "message"].contains(&name.to_lowercase().as_str()) {
        return Err(Error::Request(format!("every line has a `{name}` already. Choose another name")));
    }
    Ok(expression.replacen(VALUE_GROUP, &format!("(?<{name}>"), 1))
}

/// What an extraction would find.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExtractionPreview {
    /// How many events were tried. They are all, unless the archive is large and some matched.
    pub tried: u64,
    /// How many of them would get the attribute.
    pub matched: u64,
    /// How many different values those have.
    pub distinct: u64,
    /// The commonest values, each with the number of its events and the text that stands around one of them.
    pub examples: Vec<(String, u64, [String; 2])>,
}

type ValueCounts = HashMap<String, (u64, [String; 2])>;

impl ExtractionPreview {
    pub(crate) fn of(store: &Store, expression: &str, progress: &Progress) -> Result<Self> {
        let pattern = Regex::new(expression).map_err(|cause| Error::Request(regex_problem(&cause)))?;
        if !expression.contains(VALUE_GROUP) {
            return Err(Error::Request(format!("the expression marks no value. Put it into {VALUE_GROUP}…)")));
        }
        let (extraction, mut preview) = (Extraction { pattern, from: None }, Self::default());
        let mut values = ValueCounts::default();
        // With their bits reversed, the first few numbers are spread over the whole archive.
        let mut batches = Vec::from_iter(0..store.batches.len());
        batches.arrange_by_key(|batch| batch.reverse_bits());
        for batch in batches {
            progress.check()?;
            let is_there = |row: usize| !store.is_withdrawn(store.batches[batch].positions.start + row as u32);
            preview.add(&store.read_batch(batch)?, &extraction, is_there, &mut values);
            if preview.tried >= PREVIEWED_EVENTS && preview.matched > 0 {
                break;
            }
        }
        preview.distinct = values.len() as u64;
        preview.examples = values.into_iter().map(|(value, (count, around))| (value, count, around)).collect();
        preview.examples.arrange_by(|a, b| (Reverse(a.1), &a.0).cmp(&(Reverse(b.1), &b.0)));
        preview.examples.truncate(MOST_EXAMPLES);
        Ok(preview)
    }

    fn add(
        &mut self,
        batch: &Batch,
        extraction: &Extraction,
        is_there: impl Fn(usize) -> bool,
        values: &mut ValueCounts,
    ) {
        let columns = columns_to_read(batch, extraction);
        for row in (0..batch.len()).filter(|&row| is_there(row)) {
            let cells = columns.iter().filter_map(|column| Some((column, column.code(row)?)));
            let texts = cells
                .flat_map(|(column, code)| Vec::from_iter(column.scalars(&code).iter().map(|&own| column.text(own))));
            let mut found = texts.flat_map(|text| {
                extraction.pattern.captures_iter(text).filter_map(move |found| Some((text, found.name("value")?)))
            });
            self.tried += 1;
            let Some((text, value)) = found.find(|(_, value)| !value.as_str().trim().is_empty()) else { continue };
            self.matched += 1;
            values.entry(shown(value.as_str().trim())).or_insert_with(|| (0, around(text, value.range()))).0 += 1;
        }
    }
}

fn shown(text: &str) -> String {
    let mut shown = String::new();
    push_harmless(&mut shown, &shortened(text, MOST_CONTEXT));
    shown
}

fn around(text: &str, value: Range<usize>) -> [String; 2] {
    const LEAD: usize = 32;
    let before = text[text.ceil_char_boundary(value.start.saturating_sub(LEAD))..value.start].rsplit('\n').next();
    let after = text[value.end..text.floor_char_boundary(value.end + MOST_CONTEXT)].split('\n').next();
    [before, after].map(|part| shown(part.unwrap_or_default()))
}
