//! Finds what in a log message could be an attribute: its level, `key=value` pairs, JSON members and ids.

use std::sync::{Arc, LazyLock, Mutex};

use regex::Regex;

use super::{MESSAGE, TIME};
use crate::event::{Interner, is_level};
use crate::format::json::push_object;
use crate::format::{Notation, Records};
use crate::model::LEVEL_PATTERN;
use crate::progress::lock;

pub(super) const LEVEL: &str = "level";

/// A log whose messages invent names without end gets only this many; the rest stay in the text.
const MOST_NAMES: usize = 200;

static ID: LazyLock<Regex> = LazyLock::new(|| {
    let uuid = "(?:[a-z]{2,8}-)?[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}";
    let request = r"(?i:(?:request|req|trace|correlation)[_-]?id): ?[\w-]*\d[\w-]*|req-[[:alnum:]]*\d[[:alnum:]]*";
    let (others, tag) =
        (r"[a-z]{2,8}_-?\d{6,}|0x[[:xdigit:]]{8,}|\d{1,3}(?:\.\d{1,3}){3}", r"[\[{][[:xdigit:]]{12,32}[\]}]");
    Regex::new(&format!(r"(?-u)\b(?:{uuid}|{request}|{others})\b|{tag}")).expect("a valid pattern")
});

#[derive(Default)]
pub(in crate::format) struct Pieces {
    names: Interner,
    /// Those of all readers of the file together, which is what the limit holds for.
    all_names: Arc<Mutex<Interner>>,
    /// The members of the JSON in the current event.
    members: Records,
    /// The names that the format has given the current event. A pair may not take one.
    taken: Vec<u32>,
    taken_before: Vec<u32>,
    /// Hashes of the names and values that the current event has, so that none is listed twice.
    seen: foldhash::HashSet<u64>,
}

impl Pieces {
    /// For another part of the same file.
    pub fn fork(&self) -> Self {
        Self { all_names: self.all_names.clone(), ..Self::default() }
    }

    /// `None` if the name is new, not `is_needed`, and one too many.
    fn number(&mut self, name: &str, is_needed: bool) -> Option<u32> {
        self.names.find(name).or_else(|| {
            let mut all = lock(&self.all_names);
            (is_needed || all.len() < MOST_NAMES || all.find(name).is_some()).then(|| all.intern(name))?;
            Some(self.names.intern(name))
        })
    }

    pub fn begin(&mut self) {
        std::mem::swap(&mut self.taken, &mut self.taken_before);
        self.taken.clear();
        self.seen.clear();
    }

    /// Adds a piece that the format names.
    pub fn push(&mut self, records: &mut Records, name: &str, text: &str) {
        self.reserve(name);
        records.push(name, text, Notation::Excerpt, false);
    }

    /// Keeps what is found in the current event from taking this name.
    pub fn reserve(&mut self, name: &str) {
        // Events mostly have the names of the one before, in the same order.
        let likely = self.taken_before.get(self.taken.len()).copied().filter(|&own| self.names.pool().is(own, name));
        let number = likely.or_else(|| self.number(name, true));
        self.taken.extend(number);
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.find(name).is_some_and(|number| self.taken.contains(&number))
    }

    /// Adds all that can be found in another program's output.
    pub fn push_payload(&mut self, records: &mut Records, text: &str) {
        let line = text.split('\n').next().unwrap_or_default();
        let has_json = self.push_json(records, line);
        self.push_level(records, line);
        if !has_json {
            self.push_pairs(records, text, false);
        }
        self.push_ids(records, text);
    }

    /// Adds the first level in the line, unless the event has one: `ERROR`, `[error]`, `level=error` or klog's `E0325`.
    pub fn push_level(&mut self, records: &mut Records, line: &str) {
        static SPELLINGS: LazyLock<Regex> = LazyLock::new(|| {
            let any_case = format!("(?i:{LEVEL_PATTERN})");
            let klog = r"[IWEF]\d{4} \d\d:";
            Regex::new(&format!(r"(?-u)\b(?:{LEVEL_PATTERN}\b|level={any_case}\b|{klog})|\[{any_case}\]"))
                .expect("a valid pattern")
        });
        let Some(found) = SPELLINGS.find(line).filter(|_| !self.has(LEVEL)) else { return };
        let level = match found.as_str().as_bytes() {
            [b'I', b'0'..=b'9', ..] => "INFO",
            [b'W', b'0'..=b'9', ..] => "WARN",
            [b'E', b'0'..=b'9', ..] => "ERROR",
            [b'F', b'0'..=b'9', ..] => "FATAL",
            _ => found.as_str().trim_start_matches("level=").trim_matches(['[', ']']),
        };
        self.push(records, LEVEL, &level.to_uppercase());
    }

    /// Adds the members of a JSON object that ends the line. One whose name is taken becomes `payload.NAME`.
    pub fn push_json(&mut self, records: &mut Records, line: &str) -> bool {
        let Some(start) = line.ends_with('}').then(|| line.find("{\"")).flatten() else { return false };
        let mut members = std::mem::take(&mut self.members);
        let is_json = push_object(&mut members, &mut String::new(), &line[start..]).is_ok();
        members.accept(0);
        for (name, member) in members.iter().filter(|_| is_json).flat_map(|record| record.named_fields()) {
            if [LEVEL, "severity", "lvl"].contains(&name) && is_level(member.text) && !self.has(LEVEL) {
                self.push(records, LEVEL, &member.text.to_uppercase());
            } else if self.has(name) || [TIME, MESSAGE, LEVEL].contains(&name) {
                self.push_found(records, &format!("payload.{name}"), member.text);
            } else {
                self.push_found(records, name, member.text);
            }
        }
        members.clear();
        if members.names.len() < MOST_NAMES {
            self.members = members;
        }
        is_json
    }

    fn push_found(&mut self, records: &mut Records, name: &str, text: &str) {
        let number = self.number(name, false);
        let Some(number) = number.filter(|number| !self.taken.contains(number) && !text.is_empty()) else { return };
        if self.seen.insert(xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), number.into())) {
            records.push(name, text, Notation::Excerpt, false);
        }
    }

    /// `is_strict` is for lines that are nothing but pairs, where punctuation after a value belongs to it.
    pub fn push_pairs(&mut self, records: &mut Records, text: &str, is_strict: bool) {
        let mut done = 0;
        for sign in memchr::memchr_iter(b'=', text.as_bytes()) {
            let Some(before) = text.get(done..sign) else { continue };
            let lead = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_.@-".contains(c));
            let name = &before[lead.len()..];
            let stands_alone = lead.chars().next_back().map_or(done == 0, |c| c.is_whitespace() || "[({,;".contains(c));
            if !stands_alone
                || !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '@')
                || name.len() > 40
            {
                done = sign;
                continue;
            }
            let (value, length) = pair_value(&text[sign + 1..], is_strict);
            done = sign + 1 + length;
            // In a free message, `time=0.2` is not the event's time, nor `message=` its whole text.
            let is_reserved = if is_strict { name == "line" } else { [TIME, MESSAGE, LEVEL].contains(&name) };
            if !is_reserved {
                self.push_found(records, name, &value);
            }
        }
    }

    /// An id is named by its prefix (`req-…`), by a label before it (`instance: …`), or else by its kind.
    pub fn push_ids(&mut self, records: &mut Records, text: &str) {
        for id in ID.find_iter(text) {
            let (before, id) = (&text[..id.start()], id.as_str());
            if let Some((label, id)) = id.split_once(':') {
                self.push_found(records, label, id.trim_start());
                continue;
            }
            if let Some(tag) = id.strip_prefix(['[', '{']) {
                // Digits alone are more often a time or a counter.
                let tag = &tag[..tag.len() - 1];
                let is_id =
                    !before.ends_with('=') && (tag.len() == 16 || tag.len() == 32 || tag.contains(char::is_alphabetic));
                self.push_found(records, "hex_id", if is_id { tag } else { "" });
                continue;
            }
            let label = before
                .strip_suffix(": ")
                .map(|lead| &lead[lead.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_').len()..]);
            let name = match id.split(['-', '_']).next() {
                _ if before.ends_with('=') => continue,
                _ if id.contains('.') => "ip",
                _ if id.starts_with("0x") => "hex",
                Some(prefix) if id.len() != 36 || id.contains('_') => prefix,
                _ => label.filter(|label| label.len() > 1).unwrap_or("uuid"),
            };
            self.push_found(records, name, id);
        }
    }
}

/// Syslog's structured data escapes a closing bracket too, which JSON does not allow.
fn structured_data_value(rest: &str) -> Option<(std::borrow::Cow<'_, str>, usize)> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"^"(?:[^"\\]|\\.)*""#).expect("a valid pattern"));
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\\(["\\\]])"#).expect("a valid pattern"));
    let quoted = QUOTED.find(rest).map(|found| found.as_str()).filter(|quoted| quoted.contains(r"\]"))?;
    Some((ESCAPE.replace_all(&quoted[1..quoted.len() - 1], "$1"), quoted.len()))
}

/// The value at the start of `rest`, and how many bytes it takes.
fn pair_value(rest: &str, is_strict: bool) -> (std::borrow::Cow<'_, str>, usize) {
    if rest.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
        if let Some(Ok(value)) = strings.next() {
            return (value.into(), strings.byte_offset());
        }
        if let Some(found) = structured_data_value(rest) {
            return found;
        }
    }
    if let Some((value, _)) = ['"', '\''].into_iter().find_map(|quote| rest.strip_prefix(quote)?.split_once(quote)) {
        return (value.into(), value.len() + 2);
    }
    let word =
        rest.split(|c: char| c.is_whitespace() || (!is_strict && ",;)]}".contains(c))).next().unwrap_or_default();
    (if is_strict { word } else { word.trim_end_matches(['.', ':']) }.into(), word.len())
}
