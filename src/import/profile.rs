//! What the values of each field look like.

use foldhash::HashSet;

use crate::event::{DateOrder, Entry, Interner, NumberStyle, WrittenTime, parse_clock};
use crate::format::{Notation, Records};

/// So many values of a field tell what it is. Later ones are only checked for how dates and numbers are written.
const SAMPLE_VALUES: u64 = 2000;
const MOST_DISTINCT: usize = 500;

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

/// Over the whole column: dates such as `03/04/2024`, by which order they allow.
#[derive(Default)]
pub(super) struct OrderEvidence {
    pub day_first_only: u64,
    pub month_first_only: u64,
    /// A date that is valid, and different, in both orders.
    pub ambiguous: Option<String>,
    /// Whether some date could not be a version number such as `1.2.10`.
    pub is_surely_dates: bool,
    /// The first dates such as `2019-19-12`, and whether another rules that order out.
    pub year_day_month: Vec<String>,
    pub has_year_month_day: bool,
}

/// Over the whole column: numbers with commas and points, by which style they allow.
#[derive(Default)]
pub(super) struct MarkEvidence {
    /// `2,5` or `2.697,75`.
    pub decimal_comma: bool,
    /// `2.5`, or a list such as `1,2,3`.
    pub against_comma: bool,
    /// `2,697.75`.
    pub grouped: bool,
    /// `1,234`.
    pub ambiguous_comma: Option<String>,
    /// `1.234`.
    pub ambiguous_point: Option<String>,
}

/// The fields of one source, in order of appearance.
#[derive(Default)]
pub(super) struct Profile {
    pub names: Interner,
    pub fields: Vec<FieldProfile>,
    pub records: u64,
    /// Records whose element gives them a type.
    pub labelled: u64,
    /// Pairs of fields that held a date on the same record, the lower number first.
    pub dated_together: HashSet<(u32, u32)>,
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
                } else if self.fields[number as usize].add(field.text, field.notation, field.in_list)
                    && dated.len() < 32
                {
                    self.dated_together.extend(dated.iter().map(|&other: &u32| (other.min(number), other.max(number))));
                    dated.push(number);
                }
            }
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &FieldProfile)> + Clone {
        (0..)
            .zip(&self.fields)
            .map(|(number, field)| (self.names.get(number), field))
            .filter(|(name, _)| !name.is_empty())
    }
}

impl FieldProfile {
    pub fn sampled(&self) -> u64 {
        self.values.min(SAMPLE_VALUES)
    }

    /// Returns whether the value is a date, as far as it was looked at.
    fn add(&mut self, text: &str, notation: Notation, in_list: bool) -> bool {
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
            return false;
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
        date.is_some()
    }
}

impl OrderEvidence {
    fn add(&mut self, date: WrittenTime, text: &str) {
        self.is_surely_dates |= !date.has_short_year || date.clock.is_some() || text.contains('/');
        match (date.date(DateOrder::DayFirst), date.date(DateOrder::MonthFirst)) {
            (Some(_), None) => self.day_first_only += 1,
            (None, Some(_)) => self.month_first_only += 1,
            (Some(a), Some(b)) if a != b && self.ambiguous.is_none() => self.ambiguous = Some(text.to_owned()),
            _ => {}
        }
    }

    /// The order that the values prove.
    pub fn proven(&self) -> Option<DateOrder> {
        match (self.day_first_only, self.month_first_only) {
            (0, 0) => None,
            (days, months) => Some(if days >= months { DateOrder::DayFirst } else { DateOrder::MonthFirst }),
        }
    }
}

impl MarkEvidence {
    fn add(&mut self, text: &str) {
        let is_numeric = |c: char| c.is_ascii_digit() || ",.-−'’\u{a0}\u{202f}".contains(c);
        if !text.starts_with(is_numeric)
            || text.bytes().all(|byte| byte.is_ascii_digit())
            || !text.chars().all(is_numeric)
        {
            return;
        }
        let (has_comma, is_plain) = (text.contains(','), Entry::infer(text) == Entry::Decimal);
        // The common case, and it needs no copies: a plain decimal whose fraction is no group of three.
        if is_plain && text.rsplit('.').next().is_some_and(|fraction| fraction.len() != 3) {
            self.against_comma = true;
            return;
        }
        let remember = |example: &mut Option<String>| *example = example.take().or_else(|| Some(text.to_owned()));
        match (NumberStyle::DecimalComma.to_plain(text), NumberStyle::Grouped.to_plain(text)) {
            (Some(_), Some(_)) if has_comma => remember(&mut self.ambiguous_comma),
            (Some(_), Some(_)) if is_plain => remember(&mut self.ambiguous_point),
            (Some(_), None) if has_comma => self.decimal_comma = true,
            (_, Some(plain)) if plain != text => self.grouped = true,
            (None, _) if has_comma || is_plain => self.against_comma = true,
            _ => {}
        }
    }
}
