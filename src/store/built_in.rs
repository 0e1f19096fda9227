//! The fields that every event has: its source and line, its severity and its pattern.

use std::ops::Range;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use super::Store;
use crate::error::Result;
use crate::event::{Batch, BuiltIn, Column, ColumnBuilder, Entry, FieldRef, Interner, Position, Reading, Severity};
use crate::paged::Cursor;
use crate::patterns::{Miner, has_whole_lines};

/// The values of the field `source`.
pub(super) struct SourceNames {
    names: Interner,
    /// In the order of the store's sources.
    numbers: Vec<u32>,
}

impl SourceNames {
    /// Each path keeps as few of its last steps as tell it from the others.
    fn of<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Self {
        let endings = |path: &'a str| {
            // A broker's topic stays whole.
            let server_end = path.find("://").and_then(|at| Some(at + 3 + path[at + 3..].find('/')?));
            path.rmatch_indices(['/', '\\'])
                .filter(move |(at, _)| server_end.is_none_or(|end| *at <= end))
                .map(move |(at, _)| &path[at + 1..])
                .chain([path])
                .filter(|own| !own.is_empty())
        };
        let (distinct, mut uses) = (foldhash::HashSet::from_iter(paths.clone()), HashMap::<&str, u32>::default());
        distinct.into_iter().flat_map(endings).for_each(|ending| *uses.entry(ending).or_default() += 1);
        let mut names = Interner::default();
        // With slashes, so that a saved search means the same on every system.
        let short = |path: &'a str| {
            names.intern(&endings(path).find(|ending| uses[ending] == 1).unwrap_or(path).replace('\\', "/"))
        };
        Self { numbers: paths.map(short).collect(), names }
    }
}

impl Store {
    /// Finds the severities, patterns and labels of a stored batch that begins at `first`, unless they are known.
    pub fn mine(&mut self, first: usize, batch: &Batch) {
        if first != self.miner.len() || batch.len() == 0 {
            return;
        }
        let mut miner = std::mem::take(&mut self.miner);
        self.feed(&mut miner, self.locate(first as Position).0, batch);
        self.miner = miner;
        self.categories.add(first, batch);
    }

    fn feed(&self, miner: &mut Miner, number: usize, batch: &Batch) {
        let (unknown, mut start) = (Reading::default(), 0);
        for &(source, events) in &self.batches[number].parts {
            miner.add(batch, start..start + events as usize, self.source(source).map_or(&unknown, |own| &own.reading));
            start += events as usize;
        }
    }

    /// How long it takes to mine all events again and to group their forms, without reading them.
    pub fn time_mining(&self) -> Result<Duration> {
        let (mut miner, mut spent) = (Miner::default(), Duration::ZERO);
        for number in 0..self.batches.len() {
            let (batch, start) = (self.read_batch(number)?, Instant::now());
            self.feed(&mut miner, number, &batch);
            spent += start.elapsed();
        }
        let start = Instant::now();
        miner.pattern_names();
        Ok(spent + start.elapsed())
    }

    /// How many events have been mined.
    pub fn mined(&self) -> usize {
        self.miner.len()
    }

    #[inline]
    pub fn severity(&self, event: Position) -> Option<Severity> {
        self.miner.severity(event)
    }

    /// How many events have each severity, the mildest first.
    pub fn severity_counts(&self) -> [u64; 6] {
        let mut counts = self.miner.severity_counts();
        let withdrawn = self.withdrawn.events.ones().filter_map(|event| self.severity(event as Position));
        withdrawn.for_each(|severity| counts[severity as usize] -= 1);
        counts
    }

    /// A number into [`pattern_names`](Self::pattern_names).
    #[inline]
    pub fn pattern(&self, event: Position) -> Option<u32> {
        self.miner.pattern(event)
    }

    pub fn pattern_names(&self) -> &Interner {
        self.miner.pattern_names()
    }

    /// How many events have a message, and so a pattern.
    pub fn message_count(&self) -> u64 {
        let withdrawn = self.withdrawn.events.ones().filter(|&event| self.pattern(event as Position).is_some());
        self.miner.message_count() - withdrawn.count() as u64
    }

    /// Whether most events have a message.
    pub fn is_log(&self) -> bool {
        self.miner.message_count() * 2 > self.len() as u64
    }

    /// The name of the attribute that holds the event's message.
    pub fn message_field(&self, event: Position) -> Option<&str> {
        self.miner.message_field(event)
    }

    /// Whether this attribute holds the message of some event.
    pub fn is_message_field(&self, name: &str) -> bool {
        self.miner.message_fields().any(|own| own == name)
    }

    /// Whether the event's message is a line of a text log, with its time and level in it.
    pub fn is_whole_line(&self, event: Position) -> bool {
        self.reading_of(event).is_some_and(has_whole_lines)
    }

    /// How the event's source was read.
    pub fn reading_of(&self, event: Position) -> Option<&Reading> {
        self.sources.get(self.source_index(event)).map(|source| &source.reading)
    }

    /// A number into [`source_names`](Self::source_names).
    #[inline]
    pub fn source_number(&self, event: Position) -> u32 {
        self.short_names().numbers.get(self.source_index(event)).copied().unwrap_or_default()
    }

    /// Each source with its number into [`source_names`](Self::source_names).
    pub fn numbered_sources(&self) -> impl Iterator<Item = (&super::SourceRow, u32)> {
        self.sources.iter().zip(self.short_names().numbers.iter().copied())
    }

    pub fn source_names(&self) -> &Interner {
        &self.short_names().names
    }

    fn short_names(&self) -> &SourceNames {
        self.source_names.get_or_init(|| SourceNames::of(self.sources.iter().map(|source| source.name.as_str())))
    }

    /// Where the event's source stands among the sources.
    #[inline]
    pub(super) fn source_index(&self, event: Position) -> usize {
        let (batch, row) = self.locate(event);
        let (parts, mut end) = (&self.batches[batch].parts, 0);
        let holds_row = |(_, events): &&(i64, u32)| {
            end += *events as usize;
            row < end
        };
        let id = parts.iter().find(holds_row).unwrap_or(&parts[0]).0;
        self.sources.partition_point(|source| source.id < id)
    }

    /// The values of a built-in field, if each event has a number into them at hand.
    pub fn built_in_names(&self, field: BuiltIn) -> Option<Interner> {
        match field {
            BuiltIn::Source => Some(self.source_names().clone()),
            BuiltIn::SourceLine => None,
            BuiltIn::Severity => Some(Severity::ALL.map(Severity::name).into_iter().collect()),
            BuiltIn::Pattern => Some(self.pattern_names().clone()),
        }
    }

    /// A number into [`built_in_names`](Self::built_in_names).
    #[inline]
    pub fn built_in_number(&self, field: BuiltIn, event: Position) -> Option<u32> {
        match field {
            BuiltIn::Source => Some(self.source_number(event)),
            BuiltIn::SourceLine => None,
            BuiltIn::Severity => self.severity(event).map(|severity| severity as u32),
            BuiltIn::Pattern => self.pattern(event),
        }
    }

    /// The same for many events.
    pub fn built_in_reader(&self, field: BuiltIn) -> BuiltInReader<'_> {
        match field {
            BuiltIn::Source => BuiltInReader::Source { store: self, events: 0..0, number: 0 },
            BuiltIn::SourceLine => BuiltInReader::Unnumbered,
            BuiltIn::Severity => {
                BuiltInReader::Severity(self.miner.severity_column().cursor(), self.miner.severity_column().len())
            }
            BuiltIn::Pattern => {
                let (forms, patterns) = self.miner.pattern_column();
                BuiltInReader::Pattern(forms.cursor(), patterns)
            }
        }
    }

    /// The events around this one in its batch that are of its source.
    fn part_around(&self, event: Position) -> Range<Position> {
        let batch = &self.batches[self.locate(event).0];
        let mut part = batch.positions.start..batch.positions.start;
        for (_, events) in batch.parts.iter() {
            part = part.end..part.end + events;
            if part.contains(&event) {
                break;
            }
        }
        part
    }

    /// The value that has this [number](Self::built_in_number).
    pub(super) fn built_in_text(&self, field: BuiltIn, number: u32) -> &str {
        match field {
            BuiltIn::Severity => Severity::ALL[number as usize].name(),
            BuiltIn::Pattern => self.pattern_names().get(number),
            BuiltIn::Source | BuiltIn::SourceLine => self.source_names().get(number),
        }
    }

    pub(super) fn built_in_column(&self, batch: usize, field: BuiltIn) -> Result<Column> {
        let mut builder = ColumnBuilder::default();
        if field == BuiltIn::SourceLine {
            for (row, line) in self.read_provenance(batch)?.lines.iter().enumerate() {
                let code = builder.intern(&line.to_string(), 0, || Entry::Integer);
                builder.push(row, code, false);
            }
            return Ok(builder.finish());
        }
        let mut codes = HashMap::default();
        for (row, event) in self.batches[batch].positions.clone().enumerate() {
            let Some(number) = self.built_in_number(field, event) else { continue };
            let new = || builder.intern(self.built_in_text(field, number), 0, || Entry::Text);
            let code = *codes.entry(number).or_insert_with(new);
            builder.push(row, code, false);
        }
        Ok(builder.finish())
    }

    /// Changes whenever later events may have changed what these fields say of earlier ones.
    pub fn revision_of(&self, fields: &[FieldRef]) -> u64 {
        let revision = |field: &FieldRef| match self.catalog.as_built_in(&field.field) {
            Some(BuiltIn::Source) => self.source_names().len(),
            Some(BuiltIn::Pattern) => self.miner.form_count(),
            _ => 0,
        };
        fields.iter().map(revision).sum::<usize>() as u64
    }
}

/// Reads a built-in field's numbers, and quickly those near the one before.
pub(crate) enum BuiltInReader<'a> {
    Source { store: &'a Store, events: Range<Position>, number: u32 },
    Severity(Cursor<'a, u8>, usize),
    Pattern(Cursor<'a, u32>, &'a [Option<u32>]),
    Unnumbered,
}

impl BuiltInReader<'_> {
    #[inline(always)]
    pub fn at(&mut self, event: Position) -> Option<u32> {
        match self {
            Self::Source { store, events, number } => {
                if !events.contains(&event) {
                    (*events, *number) = (store.part_around(event), store.source_number(event));
                }
                Some(*number)
            }
            Self::Severity(_, len) if event as usize >= *len => None,
            Self::Severity(severities, _) => u32::from(severities.at(event as usize)).checked_sub(1),
            Self::Pattern(forms, patterns) => *patterns.get(forms.at(event as usize) as usize)?,
            Self::Unnumbered => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_keeps_as_much_of_its_path_as_tells_it_apart() {
        let paths = ["/logs/web1/app.log", "/logs/web2/app.log", "/logs/db/slow.log", "app.log", "/logs/db/slow.log"];
        let SourceNames { names, numbers } = SourceNames::of(paths.into_iter());
        let short = Vec::from_iter(numbers.iter().map(|&number| names.get(number)));
        assert_eq!(short, ["web1/app.log", "web2/app.log", "slow.log", "app.log", "slow.log"]);
    }
}
