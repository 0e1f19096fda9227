//! Message patterns, and what changed among them.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::reports::Asked;
use super::{Archive, Results};
use crate::document::Block;
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Position, Severity, Value};
use crate::explore::{Change, ChangedValues, PatternRow, Patterns};
use crate::patterns::value_spans;
use crate::progress::Progress;
use crate::report::{Scale, Subject, Table};
use crate::search::{self, Search};
use crate::wording::{counted, grouped};

/// A report shows so many patterns.
const REPORTED_ROWS: usize = 50;

/// Whose patterns to count.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PatternRequest {
    /// All events of the hits in this set or bridge; `None` for the matching events.
    pub correlation: Option<String>,
    /// What to compare them with.
    pub against: Option<Baseline>,
}

/// The events with which those of a search are compared.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Baseline {
    /// Those of another query, under the same filters.
    Query(String),
    /// Those of the same search, in all the time before its period.
    Before,
}

impl Baseline {
    fn search(&self, own: &Search) -> Result<Search> {
        match self {
            Self::Query(query) => Ok(Search { query: query.clone(), sort: None, ..own.clone() }),
            Self::Before if own.from.is_none() => {
                Err(Error::Request("there is no time before a period without a beginning. Give it one".into()))
            }
            Self::Before => {
                let within = own.within.as_deref().map(|scope| self.search(scope).unwrap_or(scope.clone()).into());
                Ok(Search { from: None, to: own.from, within, sort: None, ..own.clone() })
            }
        }
    }

    fn description(&self) -> String {
        match self {
            Self::Query(query) => query.clone(),
            Self::Before => "the time before".into(),
        }
    }
}

impl Archive {
    /// Whether most of its events have a message.
    pub fn is_log(&self) -> bool {
        self.snapshot.store.is_log()
    }

    /// Whether any event has one, and so a pattern.
    pub fn has_messages(&self) -> bool {
        self.snapshot.store.message_count() > 0
    }

    /// What finding all severities and patterns costs an import, for the benchmark.
    #[doc(hidden)]
    pub fn time_patterns(&self) -> Result<std::time::Duration> {
        self.snapshot.store.time_mining()
    }

    /// The name that means a built-in field here.
    pub(crate) fn field_name(&self, field: BuiltIn) -> &'static str {
        self.snapshot.store.catalog.name_of(field)
    }

    /// The message of a row's example, and where the `<*>` with this number stands in it.
    pub(crate) fn example_value(&self, row: &PatternRow, number: usize) -> Result<(String, Range<usize>)> {
        let store = &self.snapshot.store;
        let position = store.position(row.example)?;
        let event = store.events(&[position])?.remove(0);
        let message = store.message_field(position).and_then(|name| event.attribute(name));
        let message = message.map(|message| message.to_text().into_owned()).unwrap_or_default();
        let value = value_spans(&row.pattern, &message).and_then(|spans| spans.into_iter().nth(number));
        let missing =
            || Error::Request("the first line of this pattern has no value there. Select one in the reader".into());
        Ok((message, value.filter(|value| !value.is_empty()).ok_or_else(missing)?))
    }
}

impl Results {
    /// How many events of the hits have each severity, in the order of [`Severity::ALL`].
    pub fn severity_counts(&self, correlation: Option<&str>) -> Result<[u64; 6]> {
        let (events, mut counts) = (self.hits_in(correlation)?.events(&self.snapshot), [0; Severity::ALL.len()]);
        let severities = events.ones().filter_map(|event| self.snapshot.store.severity(event as Position));
        severities.for_each(|severity| counts[severity as usize] += 1);
        Ok(counts)
    }

    /// The message patterns of the hits' events.
    pub fn patterns(&self, request: &PatternRequest, progress: &Progress) -> Result<Patterns> {
        let (events, against) = self.sides(request)?;
        Patterns::of(&self.snapshot.store, &events, against.as_ref(), progress)
    }

    /// The values and durations in which the hits' events differ from the baseline's. Empty without a baseline.
    pub fn changed_values(&self, request: &PatternRequest, progress: &Progress) -> Result<ChangedValues> {
        match self.sides(request)? {
            (events, Some(against)) => ChangedValues::of(&self.snapshot.store, &events, &against, progress),
            (_, None) => Ok(ChangedValues::default()),
        }
    }

    fn sides(&self, request: &PatternRequest) -> Result<(FixedBitSet, Option<FixedBitSet>)> {
        let correlation = request.correlation.as_deref();
        let events = self.hits_in(correlation)?.events(&self.snapshot);
        let Some(baseline) = &request.against else { return Ok((events, None)) };
        let search = baseline.search(&self.search)?;
        let mut others = match correlation {
            None => search::matching_events(&self.snapshot, &search.among_events())?,
            Some(_) => self.with(&search)?.hits_in(correlation)?.events(&self.snapshot),
        };
        if *baseline == Baseline::Before {
            // A case that reaches into the period counts there.
            others.difference_with(&events);
        }
        Ok((events, Some(others)))
    }

    pub(crate) fn patterns_table(&self, patterns: &Patterns, request: &PatternRequest, most_rows: usize) -> Table {
        let plain = |name| (name, Scale::Plain);
        let mut columns =
            vec![plain("pattern"), ("count", Scale::Amount), plain("first"), plain("last"), plain("severity")];
        columns.extend(patterns.against.map(|_| ("against", Scale::Amount)));
        let row = |row: &PatternRow| {
            let severity = row.severity.map(Severity::name).into();
            let cells =
                [row.pattern.clone().into(), (row.count as i64).into(), row.first.into(), row.last.into(), severity];
            let against = row.against.map(|count| Value::from(count as i64));
            (cells.into_iter().chain(against).collect(), Some(Subject::Event(row.example)))
        };
        let mut table = Table::of_rows(&columns, patterns.rows.iter().take(most_rows).map(row).collect(), &self.search);
        table.about.extend(request.against.iter().map(|baseline| ("Against", baseline.description())));
        patterns.caveat().into_iter().for_each(|caveat| table.add_caveat(caveat));
        table
    }

    pub(crate) fn changed_values_table(&self, changed: &ChangedValues) -> Table {
        let plain = |name| (name, Scale::Plain);
        let columns =
            [plain("field"), plain("value"), plain("change"), ("share", Scale::Share), ("against", Scale::Share)];
        let values = changed.values.iter().map(|own| {
            let words = [own.field.as_str(), &own.value, own.change.name()].map(|text| Value::from(text.to_owned()));
            words.into_iter().chain([own.share.into(), own.against.into()]).collect()
        });
        let durations = changed.durations.iter().map(|own| {
            let figures = format!("95th percentile {}, against {}", own.high, own.against);
            let change = if own.high > own.against { "longer" } else { "shorter" };
            vec![own.field.clone().into(), figures.into(), change.into(), Value::Null, Value::Null]
        });
        let mut table =
            Table::of_rows(&columns, values.chain(durations).map(|row| (row, None)).collect(), &self.search);
        if changed.is_sampled {
            table.add_caveat("The figures of attributes are from an evenly spread sample of the events".into());
        }
        table
    }
}

/// As a part of a report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PatternQuestion {
    pub against: Option<Baseline>,
}

impl PatternQuestion {
    /// The title that a new part gets.
    pub(super) fn title(&self, _noun: &str) -> String {
        match &self.against {
            None => "Message patterns".into(),
            Some(baseline) => format!("What changed against {}", baseline.description()),
        }
    }

    pub(super) fn blocks(&self, Asked { results, correlation, progress, .. }: &Asked<'_>) -> Result<Vec<Block>> {
        let request = PatternRequest { correlation: correlation.map(str::to_owned), against: self.against.clone() };
        let patterns = results.patterns(&request, progress)?;
        let mut blocks = vec![
            Block::Paragraph(format!("{}.", patterns.summary())),
            Block::Table(results.patterns_table(&patterns, &request, REPORTED_ROWS)),
        ];
        if patterns.rows.len() > REPORTED_ROWS {
            blocks.push(Block::Note(format!("The first {REPORTED_ROWS} of {}", grouped(patterns.rows.len() as u64))));
        }
        let changed = results.changed_values_table(&results.changed_values(&request, progress)?);
        if changed.row_count() > 0 {
            blocks.extend([Block::Paragraph("These values have changed too.".into()), Block::Table(changed)]);
        }
        Ok(blocks)
    }
}

impl Patterns {
    /// `2,000 lines in 14 patterns`, and in a comparison how many of those have changed.
    pub(crate) fn summary(&self) -> String {
        let present = self.rows.iter().filter(|row| row.count > 0).count() as u64;
        let own = format!("{} in {}", counted(self.messages, "line"), counted(present, "pattern"));
        let Some(against) = self.against else { return own };
        let told = [Change::New, Change::MoreOften, Change::Gone, Change::LessOften].into_iter().filter_map(|change| {
            let count = self.rows.iter().filter(|row| self.change(row) == Some(change)).count() as u64;
            (count > 0).then(|| format!("{} {}", grouped(count), change.name()))
        });
        let told = Some(Vec::from_iter(told).join(", ")).filter(|told| !told.is_empty());
        format!("{own}, against {}: {}", counted(against, "line"), told.as_deref().unwrap_or("none has changed"))
    }
}
