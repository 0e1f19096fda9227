//! What a whole column shows about the order of its dates and the marks in its numbers.

use jiff::civil::Date;

use crate::event::{DateOrder, Entry, NumberStyle, WrittenTime};

/// Over the whole column: dates such as `03/04/2024`, by which order they allow.
#[derive(Default)]
pub(in crate::import) struct OrderEvidence {
    pub day_first_only: u64,
    pub month_first_only: u64,
    /// A date that is valid, and different, in both orders.
    pub ambiguous: Option<String>,
    /// Whether some date could not be a version number such as `1.2.10`.
    pub is_surely_dates: bool,
    /// The first dates such as `2019-19-12`, and whether another rules that order out.
    pub year_day_month: Vec<String>,
    pub has_year_month_day: bool,
    pub short_years: ShortYears,
}

/// Dates such as `17/06/09`, whose year could be at either end.
#[derive(Default)]
pub(in crate::import) struct ShortYears {
    pub example: Option<String>,
    /// The first and the last date if the day, the month or the year comes first.
    periods: [Option<(Date, Date)>; 3],
    /// Whether some date is invalid in that order.
    is_ruled_out: [bool; 3],
}

/// Over the whole column: numbers with commas and points, by which style they allow.
#[derive(Default)]
pub(in crate::import) struct MarkEvidence {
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

impl OrderEvidence {
    pub(super) fn add(&mut self, date: WrittenTime, text: &str) {
        self.is_surely_dates |= !date.has_short_year || date.clock.is_some() || text.contains('/');
        let (day_first, month_first) = (date.date(DateOrder::DayFirst), date.date(DateOrder::MonthFirst));
        if date.has_short_year {
            self.short_years.add([day_first, month_first, date.with_year_first()], text);
        }
        match (day_first, month_first) {
            (Some(_), None) => self.day_first_only += 1,
            (None, Some(_)) => self.month_first_only += 1,
            (Some(a), Some(b)) if a != b && self.ambiguous.is_none() => self.ambiguous = Some(text.to_owned()),
            _ => {}
        }
    }

    /// Whether short years come first, if the dates tell. Read the wrong way, days become years and lie far apart.
    pub fn year_first(&self) -> Option<bool> {
        self.short_years.example.as_ref()?;
        let [day_first, month_first, year_first] = [0, 1, 2].map(|order| self.short_years.days_spanned(order));
        match (year_first, day_first.into_iter().chain(month_first).min()) {
            (None, _) => Some(false),
            (Some(_), None) => Some(true),
            (Some(first), Some(last)) if first * 10 < last => Some(true),
            (Some(first), Some(last)) => (first > last).then_some(false),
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

impl ShortYears {
    fn add(&mut self, readings: [Option<Date>; 3], text: &str) {
        self.example.get_or_insert_with(|| text.to_owned());
        for (order, date) in readings.into_iter().enumerate() {
            self.is_ruled_out[order] |= date.is_none();
            let widened = |date| self.periods[order].map_or((date, date), |(a, z)| (a.min(date), z.max(date)));
            self.periods[order] = date.map(widened);
        }
    }

    fn days_spanned(&self, order: usize) -> Option<i64> {
        let (first, last) = self.periods[order].filter(|_| !self.is_ruled_out[order])?;
        Some(last.duration_since(first).as_hours() / 24)
    }
}

impl MarkEvidence {
    pub(super) fn add(&mut self, text: &str) {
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
