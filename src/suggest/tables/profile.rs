//! What the values of a table's columns are like: which are times, and which could be keys.

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::Result;
use crate::event::{Column, Entry, Interner, Kind, Time, parse_clock};
use crate::import::SampledSource;
use crate::import::shape::{DATE_AND_CLOCK, Table, TimeCell, lookup_key};
use crate::model::{Output, Shape};
use crate::suggest::names::Name;

pub(crate) const SHOWN_ROWS: usize = 8;
const LONGEST_KEY: usize = 128;
/// From 1990 to 2100, in microseconds. A number that reads as a time outside it is rather a count.
const LIKELY_TIMES: std::ops::Range<i64> = 631_152_000_000_000..4_102_444_800_000_000;

/// One value of a column.
#[derive(Clone, Copy)]
pub(super) struct KeyUse {
    pub rows: u32,
    last_source: usize,
    /// The earliest time of a step on those rows.
    pub first: Option<Time>,
}

#[derive(Default)]
pub(crate) struct ColumnProfile {
    pub name: String,
    /// The cells of the first rows.
    pub cells: Vec<String>,
    pub(super) words: Name,
    pub(super) filled: usize,
    /// By hash. `None` where the values are no keys: times, fractions or prose.
    pub(super) keys: Option<HashMap<u64, KeyUse>>,
    /// Counted in each source by itself, since a later export repeats the keys of an earlier one.
    distinct: usize,
    /// Values that could hardly be in two columns by chance, as counters are.
    distinctive: usize,
    /// Whether some whole number is written `12.0`.
    pub(super) has_points: bool,
    pub(super) times: usize,
    time_range: Option<[Time; 2]>,
    /// The column with its time of day.
    pub(super) clock: Option<String>,
}

/// The sources that hold one table.
#[derive(Default)]
pub(crate) struct TableProfile {
    pub name: String,
    pub sources: Vec<usize>,
    pub rows: usize,
    pub is_whole: bool,
    /// False for a log that names its own type and time.
    pub is_table: bool,
    pub columns: Vec<ColumnProfile>,
    pub(super) words: Name,
}

/// Puts back the columns that became type and time, and nothing more.
pub(super) fn whole_table() -> Shape {
    Shape { output: Output::Lookup { keys: Vec::new(), lines: None }, ..Shape::default() }
}

impl ColumnProfile {
    pub fn is_time(&self) -> bool {
        self.times > 0 && self.times * 10 >= self.filled * 7
    }

    /// The time of an export is the same on every row.
    pub(super) fn is_constant_time(&self) -> bool {
        self.times >= 20 && self.time_range.is_some_and(|[first, last]| first == last)
    }

    pub(super) fn rows_per_key(&self) -> f64 {
        self.filled as f64 / self.distinct.max(1) as f64
    }

    pub(super) fn repeats(&self) -> usize {
        self.filled - self.distinct
    }

    pub(super) fn key_count(&self) -> usize {
        self.keys.as_ref().map_or(0, HashMap::len)
    }

    pub(super) fn is_distinctive(&self) -> bool {
        self.distinctive * 10 >= self.key_count() * 9
    }

    /// How the model names its time.
    pub(super) fn time_name(&self) -> String {
        self.clock.iter().fold(self.name.clone(), |date, clock| format!("{date}{DATE_AND_CLOCK}{clock}"))
    }

    fn add_times(&mut self, column: &Column, cells: &[TimeCell], is_time_field: bool) {
        for (row, cell) in cells.iter().enumerate() {
            self.filled += usize::from(*cell != TimeCell::Empty);
            let is_sure =
                || is_time_field || column.code(row).is_some_and(|code| column.entry(code).kind() == Kind::Time);
            if let TimeCell::At(time) = *cell
                && (LIKELY_TIMES.contains(&time.micros()) || is_sure())
            {
                self.times += 1;
                self.time_range =
                    Some(self.time_range.map_or([time; 2], |[first, last]| [first.min(time), last.max(time)]));
            }
        }
    }

    fn add_keys(&mut self, column: &Column, source: usize, starts: &[Option<Time>]) {
        let key_of = |code| lookup_key(column.text(code));
        let is_no_key = |code| {
            let is_fraction = column.entry(code) == Entry::Decimal && key_of(code).is_some_and(|key| key.contains('.'));
            is_fraction || column.text(code).len() > LONGEST_KEY
        };
        if (0..column.code_count()).any(is_no_key) {
            self.keys = None;
        }
        let Some(keys) = &mut self.keys else { return };
        self.has_points |= (0..column.code_count()).any(|code| column.entry(code) == Entry::Decimal);
        for (row, code) in column.cells() {
            for key in column.scalars(&code).iter().filter_map(|&scalar| key_of(scalar)) {
                let seen = keys.entry(xxh3_64(key.as_bytes())).or_insert_with(|| {
                    let digits = key.bytes().filter(u8::is_ascii_digit).count();
                    self.distinctive +=
                        usize::from(digits > 0 && (digits < key.len() || digits >= 7) && !key.contains(' '));
                    KeyUse { rows: 0, last_source: usize::MAX, first: None }
                });
                self.distinct += usize::from(std::mem::replace(&mut seen.last_source, source) != source);
                (seen.rows, seen.first) = (seen.rows + 1, seen.first.into_iter().chain(starts[row]).min());
                self.filled += 1;
            }
        }
    }
}

impl TableProfile {
    pub(super) fn new(name: &str, numbers: Vec<usize>, sources: &[SampledSource], reads_values: bool) -> Result<Self> {
        let own = || numbers.iter().map(|&number| &sources[number]);
        let names: Interner = own().flat_map(|source| &source.fields).map(String::as_str).collect();
        let column = |name: &str| ColumnProfile {
            name: name.to_owned(),
            words: Name::of_column(name),
            keys: Some(HashMap::default()),
            ..ColumnProfile::default()
        };
        let mut profile = Self {
            name: name.to_owned(),
            words: Name::of_table(name),
            rows: own().map(SampledSource::len).sum(),
            is_whole: own().all(|source| source.is_whole),
            is_table: own().all(SampledSource::is_table),
            columns: names.iter().map(column).collect(),
            sources: numbers.clone(),
        };
        let (shape, mut time_columns) = (whole_table(), None);
        let batches = numbers.iter().flat_map(|&number| sources[number].rows.iter().map(move |rows| (number, rows)));
        for (number, rows) in batches.take(if reads_values { usize::MAX } else { 1 }) {
            let table = Table::open(rows, &sources[number].source, &shape)?;
            let is_time = match &time_columns {
                Some(known) => known,
                None => time_columns.insert(profile.first_look(&table)?),
            };
            if reads_values {
                profile.add(&table, number, is_time)?;
            }
        }
        Ok(profile)
    }

    /// Notes the first cells and the clocks. Returns which columns may hold times.
    fn first_look(&mut self, table: &Table<'_>) -> Result<Vec<bool>> {
        let batch = &table.batch;
        for own in &mut self.columns {
            let Some(column) = table.find(&own.name).map(|number| &batch.columns[number]) else { continue };
            let cell = |row| {
                column.code(row).map_or(String::new(), |code| match column.entry(code) {
                    Entry::List { .. } => column.value(code).readable(&crate::Zone::UTC),
                    _ => column.text(code).to_owned(),
                })
            };
            own.cells = (0..batch.len().min(SHOWN_ROWS)).map(cell).collect();
        }
        let (reading, mut is_time) = (&table.source.reading, Vec::new());
        for number in 0..self.columns.len() {
            let own = &self.columns[number];
            let is_time_field = reading.time_field.as_ref() == Some(&own.name);
            let kinds = table.find(&own.name).map_or(0, |number| batch.head.columns[number].kinds);
            let mut probe = ColumnProfile { name: own.name.clone(), ..ColumnProfile::default() };
            let may_be_time = self.is_table && (Kind::Time.is_among(kinds) || own.words.is_timelike());
            if let Some(column) = table.find(&own.name).filter(|_| is_time_field || may_be_time) {
                probe.add_times(&batch.columns[column], &table.times(&own.name)?, is_time_field);
            }
            // A step that none of the first rows has reached may show later.
            is_time.push(probe.is_time() || (may_be_time && probe.filled == 0));
            let clock = self.columns.iter().find(|other| is_clock_of(other, own)).map(|other| other.name.clone());
            self.columns[number].clock = clock.filter(|_| probe.is_time() && !is_time_field);
        }
        Ok(is_time)
    }

    fn add(&mut self, table: &Table<'_>, source: usize, is_time: &[bool]) -> Result<()> {
        let mut starts: Vec<Option<Time>> = vec![None; table.batch.len()];
        let column_of = |own: &ColumnProfile| table.find(&own.name).map(|number| &table.batch.columns[number]);
        for (own, _) in self.columns.iter_mut().zip(is_time).filter(|(_, is_time)| **is_time) {
            let (Some(column), cells) = (column_of(own), table.times(&own.time_name())?) else { continue };
            own.add_times(column, &cells, table.source.reading.time_field.as_ref() == Some(&own.name));
            own.keys = None;
            if own.words.is_plan() {
                continue;
            }
            for (start, cell) in starts.iter_mut().zip(cells) {
                if let TimeCell::At(time) = cell {
                    *start = Some(start.map_or(time, |start| start.min(time)));
                }
            }
        }
        for (own, _) in self.columns.iter_mut().zip(is_time).filter(|(_, is_time)| !**is_time) {
            column_of(own).into_iter().for_each(|column| own.add_keys(column, source, &starts));
        }
        Ok(())
    }

    /// Whether the column has a value on nearly every row, and nearly always another.
    pub(super) fn is_nearly_unique(&self, column: &ColumnProfile) -> bool {
        column.key_count() > 0 && column.filled * 10 >= self.rows * 9 && column.repeats() * 10 <= column.filled.max(10)
    }

    /// The column that names each row: `id`, `order_id` in `orders`, or a first one that is named like a key.
    pub(super) fn own_key(&self) -> Option<usize> {
        // SAP's client, which is the same on every row, may stand before it.
        let first = self.columns.iter().position(|own| own.key_count() != 1 || self.rows == 1).unwrap_or(0);
        let is_counted = self.columns.first().is_some_and(|own| own.words.is_counter());
        let has_course = self.rows >= 20 && self.columns.iter().filter(|own| own.is_time()).count() > 1;
        let fitness = |(number, column): (usize, &ColumnProfile)| {
            let words = &column.words;
            let rank = match () {
                () if words.is_key() && words.refers_to(&self.words) => 0,
                () if number == first && words.is_counter() => 6,
                () if words.is_key() && words.subject().is_empty() => 1,
                () if words.refers_to(&self.words) && column.repeats() == 0 => 2,
                () if number == first && column.repeats() == 0 && (words.is_key() || column.is_distinctive()) => 3,
                () if number == 0 && column.repeats() == 0 && !self.columns.iter().any(ColumnProfile::is_time) => 4,
                () if words.is_key() && !words.is_party() && column.repeats() == 0 && (is_counted || has_course) => 5,
                () => return None,
            };
            self.is_nearly_unique(column).then_some((rank.max(1), number))
        };
        self.columns.iter().enumerate().filter_map(fitness).min().map(|(_, number)| number)
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        let names = self.columns.iter().map(|column| column.name.as_str());
        crate::event::names_matching(name, names).first().map(|&number| number as usize)
    }
}

/// `ship_time` beside `ship_date`, or SAP's `erzet` beside `erdat`.
fn is_clock_of(clock: &ColumnProfile, date: &ColumnProfile) -> bool {
    let stem = |name: &str, endings: &[&str]| {
        endings.iter().find_map(|ending| name.to_lowercase().strip_suffix(ending).map(str::to_owned))
    };
    let is_clock = |cell: &String| parse_clock(cell).is_some() || (cell.len() == 6 && cell.parse::<u32>().is_ok());
    let mut cells = clock.cells.iter().filter(|cell| !cell.is_empty());
    stem(&clock.name, &["time", "tm", "zet", "zeit", "tim", "uhr"])
        .is_some_and(|own| Some(own) == stem(&date.name, &["date", "dt", "dat", "datum"]))
        && cells.clone().next().is_some()
        && cells.all(is_clock)
}
