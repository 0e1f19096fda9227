//! A batch of rows as the table that it was, with the columns that reading it had used up.

use std::borrow::Cow;

use super::cells::copy_cell;
use super::displace;
use crate::error::Result;
use crate::event::{
    Batch, Column, ColumnBuilder, ColumnOrigin, ColumnSummary, Entry, Reading, Time, TimeNotation, is_named,
};
use crate::import::reinterpret::reinterpreted;
use crate::import::time_reader::TimeReader;
use crate::model::{EventType, Output, Shape};
use crate::store::{RowBatch, SourceRow};

/// What exports write in a time's place where there is none.
const NO_TIME: [&str; 11] = ["-", "--", "null", "none", "nil", "n/a", "na", "nan", "nat", "\\n", "#n/a"];
/// The days that databases and spreadsheets use for "not yet" and "never".
const PLACEHOLDER_DAYS: [&str; 7] =
    ["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "9999-12-31", "4712-12-31"];
/// From 1990 to 2100.
const SERIAL_DAYS: std::ops::Range<f64> = 32_874.0..73_051.0;
/// Joins the names of a date's column and its clock's.
pub(crate) const DATE_AND_CLOCK: &str = " + ";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TimeCell {
    Empty,
    Unreadable,
    At(Time),
}

pub(crate) struct Table<'a> {
    /// Its columns have their new names. Types and times are those of the reading.
    pub batch: Batch,
    pub lines: Vec<u64>,
    pub source: &'a SourceRow,
    shape: &'a Shape,
    reading: Cow<'a, Reading>,
}

impl<'a> Table<'a> {
    pub fn open(rows: &RowBatch, source: &'a SourceRow, shape: &'a Shape) -> Result<Self> {
        let zone = shape.zone.as_ref().map(ToString::to_string).filter(|zone| *zone != source.reading.zone);
        let reading = match zone {
            Some(zone) => Cow::Owned(Reading { zone, ..source.reading.clone() }),
            None => Cow::Borrowed(&source.reading),
        };
        let in_zone =
            matches!(reading, Cow::Owned(_)).then(|| reinterpreted(rows, &reading, source.lineage, Default::default()));
        let in_zone = in_zone.transpose()?.map(|(rows, _)| rows);
        let RowBatch { batch, provenance } = in_zone.as_ref().unwrap_or(rows);

        let mut table = Self { batch: batch.clone(), lines: provenance.lines.clone(), source, shape, reading };
        let (keeps_type, keeps_time) = match &shape.output {
            Output::Events { event_type, time } => (*event_type == EventType::AsRead, time.is_none()),
            Output::Steps(_) | Output::Lookup { .. } => (false, false),
        };
        for (name, column) in provenance.consumed.iter().filter(|(name, _)| !name.is_empty()) {
            let is_type = table.reading.type_field.as_ref() == Some(name);
            if !(if is_type { keeps_type } else { keeps_time }) {
                table.put_back(name, column);
            }
        }
        table.rename();
        shape.whole_numbers.iter().for_each(|name| table.drop_points(name));
        shape.row_number.iter().for_each(|name| table.number_rows(name));
        Ok(table)
    }

    /// Cells that could not be read as the time have stayed in the batch, under the same name.
    fn put_back(&mut self, name: &str, consumed: &Column) {
        let is_whole_time = self.reading.time_field.as_deref() == Some(name) && self.reading.clock_field.is_none();
        let left = self.batch.column_names().position(|known| known == name);
        let mut builder = ColumnBuilder::default();
        for (row, time) in self.batch.head.times.iter().enumerate() {
            let left = left.map(|number| &self.batch.columns[number]).and_then(|own| Some((own, own.code(row)?)));
            match (consumed.code(row), time.get().filter(|_| is_whole_time), left) {
                (Some(code), Some(time), _) => {
                    let code = builder.intern(consumed.text(code), u8::MAX, || Entry::Time(time.micros()));
                    builder.push(row, code, false);
                }
                (Some(code), None, _) => copy_cell(&mut builder, row, consumed, code, false),
                (None, _, Some((column, code))) => copy_cell(&mut builder, row, column, code, false),
                (None, _, None) => {}
            }
        }
        let column = builder.finish();
        match left {
            Some(number) => {
                self.batch.head.columns[number] = ColumnSummary::new(name, &column);
                self.batch.columns[number] = column;
            }
            None => self.batch.push_column(name, ColumnOrigin::Input, column),
        }
    }

    fn rename(&mut self) {
        for column in &mut self.batch.head.columns {
            match self.shape.renamed(&column.name) {
                new if new != column.name => column.name = new.to_owned(),
                own if self.shape.rename.iter().any(|(old, new)| new == own && !is_named(own, old)) => displace(column),
                _ => {}
            }
        }
    }

    fn drop_points(&mut self, name: &str) {
        let Some(number) = self.find(name) else { return };
        let (column, mut builder) = (&self.batch.columns[number], ColumnBuilder::default());
        for (row, code) in column.cells() {
            let is_decimal = column.entry(code) == Entry::Decimal;
            match is_decimal.then(|| column.text(code).strip_suffix(".0")).flatten() {
                Some(whole) => {
                    let code = builder.intern(whole, Entry::Integer.kind() as u8, || Entry::Integer);
                    builder.push(row, code, false);
                }
                None => copy_cell(&mut builder, row, column, code, false),
            }
        }
        let column = builder.finish();
        self.batch.head.columns[number] = ColumnSummary::new(&self.batch.head.columns[number].name, &column);
        self.batch.columns[number] = column;
    }

    fn number_rows(&mut self, name: &str) {
        let mut builder = ColumnBuilder::default();
        for (row, line) in self.lines.iter().enumerate() {
            let code = builder.intern(&format!("#{}.{line}", self.source.lineage), 0, || Entry::Text);
            builder.push(row, code, false);
        }
        self.batch.head.columns.iter_mut().filter(|known| known.name == name).for_each(displace);
        self.batch.push_column(name, ColumnOrigin::Input, builder.finish());
    }

    /// The number of the column that the model means, by its own name or by its new one.
    pub fn find(&self, name: &str) -> Option<usize> {
        let wanted = self.shape.renamed(name);
        crate::event::names_matching(wanted, self.batch.column_names()).first().map(|&number| number as usize)
    }

    /// The columns that a time is read from: one, or a date's and a clock's.
    pub fn time_columns(&self, name: &str) -> Vec<usize> {
        let own_clock = self.reading.clock_field.as_deref().filter(|_| self.is_time_field(name));
        match (self.find(name), name.split_once(DATE_AND_CLOCK)) {
            (Some(date), _) => [date].into_iter().chain(own_clock.and_then(|clock| self.find(clock))).collect(),
            (None, Some((date, clock))) => {
                self.find(date).map_or(Vec::new(), |date| [date].into_iter().chain(self.find(clock)).collect())
            }
            (None, None) => Vec::new(),
        }
    }

    fn is_time_field(&self, name: &str) -> bool {
        self.reading.time_field.as_ref().is_some_and(|own| is_named(self.shape.renamed(own), self.shape.renamed(name)))
    }

    /// Each row's time in this column.
    pub fn times(&self, name: &str) -> Result<Vec<TimeCell>> {
        let columns = Vec::from_iter(self.time_columns(name).into_iter().map(|number| &self.batch.columns[number]));
        let Some(&dates) = columns.first() else { return Ok(vec![TimeCell::Empty; self.batch.len()]) };
        let own = TimeReader::new(&self.reading)?;
        let any = TimeReader::new(&Reading { time_notation: TimeNotation::Calendar, ..(*self.reading).clone() })?;
        let serial = TimeReader::new(&Reading { time_notation: TimeNotation::Serial, ..(*self.reading).clone() })?;
        // A spreadsheet's count of days, unless the name may be that of a duration.
        let may_be_serial = |text: &str| {
            !name.to_lowercase().contains("time") && text.parse().is_ok_and(|days: f64| SERIAL_DAYS.contains(&days))
        };
        let is_time_field = self.is_time_field(name);
        let read = |row: usize| {
            let Some(code) = dates.code(row) else { return TimeCell::Empty };
            let text = dates.text(code).trim();
            let clock = columns.get(1).and_then(|clocks| Some(with_colons(clocks.text(clocks.code(row)?))));
            let read_by = |reader: &TimeReader| Some(reader.read(text, clock.as_deref())?.time);
            let time = match dates.entry(code) {
                _ if is_time_field => self.batch.head.times[row].get(),
                Entry::Time(micros) if clock.is_none() => Time::from_micros(micros),
                Entry::Integer | Entry::Decimal if may_be_serial(text) => read_by(&serial),
                _ => read_by(&own).or_else(|| read_by(&any)),
            };
            match time {
                _ if is_placeholder(text, time) => TimeCell::Empty,
                Some(time) => TimeCell::At(time),
                None => TimeCell::Unreadable,
            }
        };
        Ok((0..self.batch.len()).map(read).collect())
    }
}

/// SAP writes a time of day as `112823`.
fn with_colons(clock: &str) -> Cow<'_, str> {
    match clock.parse::<u32>() {
        Ok(digits) => format!("{:02}:{:02}:{:02}", digits / 10_000, digits / 100 % 100, digits % 100).into(),
        Err(_) => clock.into(),
    }
}

fn is_placeholder(text: &str, time: Option<Time>) -> bool {
    /// From 1901 to about 4500, in microseconds.
    const USUAL: std::ops::Range<i64> = -2_177_452_800_000_000..80_000_000_000_000_000;
    match time {
        Some(time) if USUAL.contains(&time.micros()) => text == "0",
        // A zone may have moved it to the day before or after.
        Some(time) => [-1, 0, 1].iter().any(|half_days| {
            let day = Time::saturating(time.micros() + half_days * crate::event::MICROS_PER_DAY * 6 / 10).to_string();
            PLACEHOLDER_DAYS.iter().any(|known| day.starts_with(known))
        }),
        None => {
            !text.contains(|c: char| c.is_alphanumeric() && c != '0')
                || NO_TIME.iter().any(|word| word.eq_ignore_ascii_case(text))
        }
    }
}
