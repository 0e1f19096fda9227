//! A run of records as they were read: named texts whose meaning is not yet decided.

use std::borrow::Cow;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::event::{Interner, TextPool, trimmed};
use crate::warning::Warning;
use crate::wording::grouped;

/// In bytes. A nested name is repeated for each value below it, so without a limit a small file could fill the memory.
const LONGEST_NAME: usize = 1000;

/// What the format says about a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    /// A cell or an element: it may spell a number, a boolean or a time.
    Untyped,
    /// Declared as text, though it may spell a time.
    Text,
    /// Declared as a number or a boolean.
    Literal,
    /// A piece of another field's text. It may spell a number, a boolean or a time.
    Excerpt,
    /// An empty cell or a null.
    Blank,
    /// Not a value, but the name of the record's element, which may be the event's type.
    Label,
    /// A number that is unique only within this file.
    Serial,
    /// Not a value, but how the input spelled the fields of this name after it. Only the record's digest sees it, so
    /// that a file is known again by what it holds, however that is read.
    Original,
}

#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    /// A number into [`Records::names`].
    pub name: u32,
    pub text: &'a str,
    pub notation: Notation,
    /// Whether the value is an element of a list, even if the only one.
    pub in_list: bool,
}

#[derive(Clone, Default)]
struct Entry {
    line: u64,
    fields: Range<u32>,
    /// The reason and the raw text.
    rejection: Option<Box<(String, String)>>,
    is_unfinished: bool,
    supersedes: bool,
}

/// Records in a few flat buffers, so that reading allocates nothing for each.
#[derive(Default)]
pub(crate) struct Records {
    pub names: Interner,
    /// One for each field, as is `fields`.
    texts: TextPool,
    fields: Vec<(u32, Notation, bool)>,
    entries: Vec<Entry>,
    /// For each name, the one that last came after it, which is likely to again.
    successors: Vec<u32>,
    /// Of the record that is being read.
    has_overlong_name: bool,
    /// What the reader has to say about the file.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    records: &'a Records,
    entry: &'a Entry,
}

impl Records {
    /// Adds a field to the record that is being read.
    pub fn push(&mut self, name: &str, text: &str, notation: Notation, in_list: bool) {
        let previous = self.fields.last().map(|(number, ..)| *number as usize);
        let likely = previous.and_then(|previous| self.successors.get(previous).copied());
        let number = likely.filter(|&likely| self.names.pool().is(likely, name)).unwrap_or_else(|| {
            self.has_overlong_name |= name.len() > LONGEST_NAME;
            let number = self.names.intern(&name[..name.floor_char_boundary(LONGEST_NAME)]);
            self.successors.resize(self.names.len(), 0);
            previous.into_iter().for_each(|previous| self.successors[previous] = number);
            number
        });
        self.fields.push((number, notation, in_list));
        self.texts.push(text);
    }

    /// How many fields the record that is being read has.
    pub fn open_len(&self) -> usize {
        self.open_fields().len()
    }

    /// Keeps only so many of them.
    pub fn truncate_open(&mut self, len: usize) {
        let end = self.open_fields().start as usize + len;
        self.fields.truncate(end);
        self.texts.truncate(end);
    }

    /// Adds a cell of a table or the text of an element, which is blank if it holds only white space.
    pub fn push_untyped(&mut self, name: &str, text: &str) {
        let text = trimmed(text);
        self.push(name, text, if text.is_empty() { Notation::Blank } else { Notation::Untyped }, false);
    }

    /// Adds a text that stands for no value, such as `\N`.
    pub fn push_null(&mut self, name: &str, spelled: &str) {
        self.push(name, spelled, Notation::Original, false);
        self.push(name, "", Notation::Blank, false);
    }

    /// Adds all fields of another record.
    pub fn push_all(&mut self, record: Record<'_>) {
        for field in record.all_fields() {
            self.push(record.records.names.get(field.name), field.text, field.notation, field.in_list);
        }
    }

    fn open_fields(&self) -> Range<u32> {
        self.entries.last().map_or(0, |last| last.fields.end)..self.fields.len() as u32
    }

    /// Ends the record that is being read.
    pub fn accept(&mut self, line: u64) {
        let entry = Entry { line, fields: self.open_fields(), ..Entry::default() };
        if !self.has_overlong_name {
            return self.entries.push(entry);
        }
        let reason = format!("a field's name is longer than {} bytes. Shorten it", grouped(LONGEST_NAME as u64));
        self.reject(line, reason, &Record { records: self, entry: &entry }.as_text());
    }

    /// Notes that the input ended within the last record, which a growing file may yet extend.
    pub fn mark_unfinished(&mut self) {
        self.entries.last_mut().into_iter().for_each(|last| last.is_unfinished = true);
    }

    /// Notes that the last record is a longer form of the unfinished one that was read before it.
    pub fn mark_superseding(&mut self) {
        self.entries.last_mut().into_iter().for_each(|last| last.supersedes = true);
    }

    /// Moves the records and warnings of `other` to the end.
    pub fn append(&mut self, other: &mut Self) {
        self.append_with(other, Self::push_all);
    }

    /// Like [`append`](Self::append), but `push` gives each accepted record its fields.
    pub fn append_with(&mut self, other: &mut Self, mut push: impl FnMut(&mut Self, Record<'_>)) {
        for record in other.iter() {
            if record.rejection().is_none() {
                push(self, record);
            }
            self.entries.push(Entry { fields: self.open_fields(), ..record.entry.clone() });
        }
        self.warnings.append(&mut other.warnings);
        other.clear();
    }

    /// Like [`append`](Self::append), but drops the records that are not wanted.
    pub fn append_those(&mut self, other: &mut Self, mut is_wanted: impl FnMut(Record<'_>) -> bool) {
        let wanted: Vec<Entry> =
            other.iter().filter(|record| is_wanted(*record)).map(|own| own.entry.clone()).collect();
        other.entries = wanted;
        self.append(other);
    }

    /// Whether the record that is being read has a field of this name.
    pub fn is_open_with(&self, name: &str) -> bool {
        let open = &self.fields[self.open_fields().start as usize..];
        self.names.find(name).is_some_and(|number| open.iter().any(|(own, ..)| *own == number))
    }

    /// Places all records at `line`.
    pub fn renumber(&mut self, line: u64) {
        self.entries.iter_mut().for_each(|entry| entry.line = line);
    }

    /// Drops the fields of the record that is being read.
    pub fn discard(&mut self) {
        self.has_overlong_name = false;
        self.truncate_open(0);
    }

    /// Drops the fields of the record that is being read, and keeps its text instead.
    pub fn reject(&mut self, line: u64, reason: String, raw: &str) {
        self.discard();
        let start = self.open_fields().start;
        self.entries.push(Entry {
            line,
            fields: start..start,
            rejection: Some(Box::new((reason, raw.to_owned()))),
            ..Entry::default()
        });
    }

    pub fn warn(&mut self, warning: impl Into<Warning>) {
        self.warnings.push(warning.into());
    }

    /// Forgets the records but keeps the memory.
    pub fn clear(&mut self) {
        self.texts.truncate(0);
        self.fields.clear();
        self.entries.clear();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Roughly how much memory the records take.
    pub fn bytes(&self) -> usize {
        self.texts.bytes() + self.fields.len() * 16
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        self.entries.iter().map(|entry| Record { records: self, entry })
    }
}

impl<'a> Record<'a> {
    pub fn line(self) -> u64 {
        self.entry.line
    }

    /// The reason and the raw text, if the record was rejected.
    pub fn rejection(self) -> Option<&'a (String, String)> {
        self.entry.rejection.as_deref()
    }

    #[inline]
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        self.all_fields().filter(|field| !matches!(field.notation, Notation::Original))
    }

    #[inline]
    fn all_fields(self) -> impl Iterator<Item = Field<'a>> {
        let range = self.entry.fields.start as usize..self.entry.fields.end as usize;
        let fields = self.records.fields[range.clone()].iter().zip(self.records.texts.range(range));
        fields.map(|(&(name, notation, in_list), text)| Field { name, text, notation, in_list })
    }

    /// The fields with their names.
    pub fn named_fields(self) -> impl Iterator<Item = (&'a str, Field<'a>)> {
        self.fields().map(|field| (self.records.names.get(field.name), field))
    }

    /// The first field of this name.
    pub fn field(self, name: &str) -> Option<Field<'a>> {
        let number = self.records.names.find(name)?;
        self.fields().find(|field| field.name == number)
    }

    /// Extends `digest` by this record's content. Line ends, quoting and compression do not count.
    pub fn digest(self, digest: u64) -> u64 {
        let mix = |digest, text: &str| xxh3_64_with_seed(text.as_bytes(), digest);
        let start = mix(digest, self.rejection().map_or("", |(_, raw)| raw));
        self.content().fold(start, |digest, field| mix(mix(digest, self.records.names.get(field.name)), field.text))
    }

    /// The fields that the input holds as such.
    fn content(self) -> impl Iterator<Item = Field<'a>> {
        let mut original = None;
        self.all_fields().filter(move |field| match field.notation {
            Notation::Blank | Notation::Excerpt => false,
            Notation::Original => {
                original = Some(field.name);
                true
            }
            _ => original != Some(field.name),
        })
    }

    /// The record's values end to end. Those of an unfinished record are the start of the finished one's.
    pub fn joined_text(self) -> String {
        self.content().flat_map(|field| ["\0", field.text]).collect()
    }

    /// A record that was read well has no raw text any more, so its fields stand in, as JSON.
    pub fn as_text(self) -> String {
        let fields = self.fields().filter(|field| field.notation != Notation::Blank).map(|field| {
            let name = if field.notation == Notation::Label { "type" } else { self.records.names.get(field.name) };
            format!("{}: {}", serde_json::Value::from(name), serde_json::Value::from(field.text))
        });
        format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
    }

    pub fn supersedes(self) -> bool {
        self.entry.supersedes
    }

    pub fn is_unfinished(self) -> bool {
        self.entry.is_unfinished
    }
}

/// Bytes as the text that they spell, or else in hexadecimal.
pub(super) fn text_or_hex(bytes: &[u8]) -> Cow<'_, str> {
    let hex = |_| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    std::str::from_utf8(bytes).map_or_else(hex, Cow::Borrowed)
}
