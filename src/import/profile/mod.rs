//! What the values of each field look like.

mod evidence;

use std::cmp::Ordering;

use foldhash::{HashMap, HashSet};

use self::evidence::{MarkEvidence, OrderEvidence};
use crate::event::{DateOrder, Interner, WrittenTime, parse_clock};
use crate::format::{Notation, Records};
use crate::sorting::Arrange;

/// So many values of a field tell what it is. Later ones are only checked for how dates and numbers are written.
const SAMPLE_VALUES: u64 = 2000;
const MOST_DISTINCT: usize = 500;
/// SAP's way to write no date.
const NO_DATE: &str = "00000000";

#[derive(Default)]
pub(super) struct FieldProfile {
    /// All values; the counts below are of the sample.
    pub values: u64,
    pub distinct: HashSet<String>,
    pub lists: u64,
    pub dates: u64,
    /// Dates with a time of day.
    pub instants: u64,
    /// Times of day without a date.
    pub clocks: u64,
    pub numbers: Vec<f64>,
    /// Numbers that read as `20060811` or `20060811143000`.
    pub digit_dates: u64,
    pub order: OrderEvidence,
    pub marks: MarkEvidence,
}

/// The fields of one source, in order of appearance.
#[derive(Default)]
pub(super) struct Profile {
    pub names: Interner,
    pub fields: Vec<FieldProfile>,
    pub records: u64,
    /// Records whose element gives them a type.
    pub labelled: u64,
    /// For two fields that held a date on the same record: how often the first was the earlier, and the later.
    sequences: HashMap<(u32, u32), [u64; 2]>,
}

impl Profile {
    pub fn add(&mut self, records: &Records) {
        let numbers: Vec<u32> = records.names.iter().map(|name| self.names.intern(name)).collect();
        self.fields.resize_with(self.names.len(), FieldProfile::default);
        let mut dated = Vec::new();
        for record in records.iter().filter(|record| record.rejection().is_none()) {
            self.records += 1;
            dated.clear();
            for field in record.fields().filter(|field| field.notation != Notation::Blank) {
                let number = numbers[field.name as usize];
                if field.notation == Notation::Label {
                    self.labelled += 1;
                } else if let Some(time) = self.fields[number as usize].add(field.text, field.notation, field.in_list)
                    && dated.len() < 32
                {
                    for (other, earlier) in &dated {
                        let [before, after] = self.sequences.entry((*other, number)).or_default();
                        let order = compare(earlier, &time);
                        *before += u64::from(order == Ordering::Less);
                        *after += u64::from(order == Ordering::Greater);
                    }
                    dated.push((number, time));
                }
            }
        }
    }

    /// How often the date in `first` was before the one in `second`, and after it. `None` if no record had both.
    pub fn sequence(&self, first: &str, second: &str) -> Option<[u64; 2]> {
        let (first, second) = (self.names.find(first)?, self.names.find(second)?);
        let reversed = || self.sequences.get(&(second, first)).map(|&[after, before]| [before, after]);
        self.sequences.get(&(first, second)).copied().or_else(reversed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &FieldProfile)> + Clone {
        (0..)
            .zip(&self.fields)
            .map(|(number, field)| (self.names.get(number), field))
            .filter(|(name, _)| !name.is_empty())
    }
}

/// Equal where the order cannot be told, as for `03/04/2024`, or for a date and a time on that day.
fn compare(first: &WrittenTime, second: &WrittenTime) -> Ordering {
    let by_order = [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| first.date(order).zip(second.date(order)));
    let by_date = match by_order.map(|dates| dates.map(|(first, second)| first.cmp(&second))) {
        [Some(one), Some(other)] if one != other => return Ordering::Equal,
        [one, other] => one.or(other).unwrap_or(Ordering::Equal),
    };
    by_date.then(first.clock.zip(second.clock).map_or(Ordering::Equal, |(first, second)| first.cmp(&second)))
}

impl FieldProfile {
    pub fn sampled(&self) -> u64 {
        self.values.min(SAMPLE_VALUES)
    }

    /// Whether `count` is more than half of the sample.
    pub fn is_mostly(&self, count: u64) -> bool {
        count * 2 > self.sampled()
    }

    /// Of the numbers' sizes.
    pub fn median(&self) -> f64 {
        let mut sizes: Vec<f64> = self.numbers.iter().map(|number| number.abs()).collect();
        sizes.arrange_by(f64::total_cmp);
        sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
    }

    /// Days as a spreadsheet counts them, from 1954 to 2119.
    pub fn is_serial(&self) -> bool {
        self.numbers.iter().filter(|days| (20_000.0..80_000.0).contains(*days)).count() * 10 > self.numbers.len() * 9
    }

    pub fn has_only_digit_dates(&self) -> bool {
        let is_date = |text: &String| WrittenTime::scan_digits(text).is_some_and(|date| date.is_valid());
        self.is_mostly(self.digit_dates) && self.distinct.iter().all(is_date)
    }

    /// Returns the date that the value spells, as far as it was looked at.
    fn add(&mut self, text: &str, notation: Notation, in_list: bool) -> Option<WrittenTime> {
        if text == NO_DATE {
            return None;
        }
        self.values += 1;
        let is_sampled = self.values <= SAMPLE_VALUES;
        let has_early_mark =
            text.starts_with(|c: char| c.is_ascii_digit()) && text.bytes().take(3).any(|byte| b"./-".contains(&byte));
        let date = (is_sampled || has_early_mark).then(|| WrittenTime::scan(text)).flatten();
        if let Some(date) = date.filter(|date| date.depends_on_order) {
            self.order.add(date, text);
        } else if let Some(date) = date {
            let swapped = date.with_day_and_month_swapped();
            match (date.date(DateOrder::DayFirst), swapped) {
                (None, Some(_)) if self.order.year_day_month.len() < 2 => {
                    self.order.year_day_month.push(text.to_owned())
                }
                (Some(_), None) => self.order.has_year_month_day = true,
                _ => {}
            }
        } else if notation == Notation::Untyped {
            self.marks.add(text);
        }
        if !is_sampled {
            return None;
        }
        if self.distinct.len() < MOST_DISTINCT && text.len() < 200 && !self.distinct.contains(text) {
            self.distinct.insert(text.to_owned());
        }
        self.lists += u64::from(in_list);
        self.dates += u64::from(date.is_some());
        self.instants += u64::from(date.is_some_and(|date| date.clock.is_some()));
        self.clocks += u64::from(parse_clock(text).is_some());
        self.numbers.extend(text.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite()));
        let digit_date = WrittenTime::scan_digits(text).and_then(|date| date.date(DateOrder::DayFirst));
        self.digit_dates += u64::from(digit_date.is_some_and(|date| (1900..2200).contains(&date.year())));
        date
    }
}
