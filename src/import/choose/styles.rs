//! How the other fields spell their dates and numbers.

use super::Chooser;
use super::names::{NAMES, hints_at_time};
use crate::event::{NumberStyle, Reading, TimeNotation, ValueStyle};
use crate::import::profile::FieldProfile;
use crate::warning::Warning;

impl Chooser<'_> {
    pub(super) fn choose_styles(&mut self, reading: &mut Reading) {
        let proves_comma =
            |field: &FieldProfile| field.marks.decimal_comma && !field.marks.against_comma && !field.marks.grouped;
        let (has_commas, has_points) = self.profile.iter().fold((false, false), |(commas, points), (_, field)| {
            (commas || proves_comma(field), points || field.marks.against_comma || field.marks.grouped)
        });
        let prefers_comma = !has_points && (has_commas || self.standard.prefers_decimal_comma);
        let time = reading.time_field.as_ref().and_then(|name| self.find(name));
        let is_from_sap = time.is_some_and(|(name, _)| NAMES.place_of_date(name).is_some());
        let is_year_first =
            matches!(&reading.time_notation, TimeNotation::Strftime(layout) if layout.starts_with("%y"));
        for (name, field) in self.profile.iter().filter(|(name, _)| Some(*name) != reading.time_field.as_deref()) {
            let marks = &field.marks;
            let doubtful = marks
                .ambiguous_comma
                .as_ref()
                .or(marks.ambiguous_point.as_ref().filter(|_| prefers_comma && has_commas));
            let numbers = match (self.given.has_decimal_comma, doubtful) {
                (Some(true), _) => NumberStyle::DecimalComma,
                (Some(false), _) => NumberStyle::Grouped,
                _ if proves_comma(field) => NumberStyle::DecimalComma,
                _ if marks.decimal_comma => {
                    self.warnings.push(Warning::MixedDecimalMarks { field: name.into() });
                    NumberStyle::Plain
                }
                _ if marks.grouped || (marks.against_comma && doubtful.is_some()) => NumberStyle::Grouped,
                (None, Some(example)) => {
                    let (style, other) = if prefers_comma {
                        (NumberStyle::DecimalComma, "point")
                    } else {
                        (NumberStyle::Grouped, "comma")
                    };
                    let read_as = style.to_plain(example).unwrap_or_default().to_string();
                    self.warnings.push(Warning::AmbiguousNumbers {
                        field: name.into(),
                        example: example.to_string(),
                        read_as,
                        other_mark: other,
                    });
                    style
                }
                (None, None) => NumberStyle::Plain,
            };
            // Beside times that begin with a short year, the order of other such dates is anyone's guess.
            let is_doubtful = is_year_first && field.order.short_years.example.is_some();
            let has_dates = field.order.is_surely_dates && !is_doubtful;
            let style = ValueStyle {
                dates: has_dates.then(|| field.order.proven().unwrap_or(reading.date_order)),
                numbers,
                has_digit_dates: field.has_only_digit_dates() && (is_from_sap || hints_at_time(name)),
            };
            if style != ValueStyle::default() {
                reading.styles.insert(name.to_owned(), style);
            }
        }
    }
}
