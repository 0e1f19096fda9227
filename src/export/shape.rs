//! The one type that fits all values of a column, for formats whose columns have types.

use std::io;

use super::Rows;
use crate::event::Value;
use crate::progress::Progress;

/// Up to here a double holds every whole number.
const LARGEST_EXACT: u64 = 1 << 53;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Boolean,
    Integer,
    Number,
    Time,
    Text,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// `None` until there is a value.
    scalar: Option<Scalar>,
    has_long_integers: bool,
    pub is_list: bool,
}

impl Scalar {
    pub fn of(value: &Value<'_>) -> Self {
        match value {
            Value::Boolean(_) => Self::Boolean,
            Value::Integer(_) => Self::Integer,
            Value::Decimal(_) | Value::Span(_) => Self::Number,
            Value::Time(_) | Value::Date(_) => Self::Time,
            _ => Self::Text,
        }
    }
}

impl Shape {
    pub fn of(scalar: Scalar, is_list: bool) -> Self {
        Self { scalar: Some(scalar), has_long_integers: false, is_list }
    }

    pub fn add(&mut self, value: &Value<'_>) {
        self.is_list |= matches!(value, Value::List(_));
        for element in value.elements() {
            self.has_long_integers |=
                matches!(element, Value::Integer(integer) if integer.unsigned_abs() > LARGEST_EXACT);
            self.scalar = Some(match (self.scalar, Scalar::of(element)) {
                (None, own) => own,
                (Some(known), own) if known == own => own,
                (Some(Scalar::Integer | Scalar::Number), Scalar::Integer | Scalar::Number) => Scalar::Number,
                _ => Scalar::Text,
            });
        }
    }

    pub fn scalar(self) -> Scalar {
        self.scalar.filter(|scalar| !(*scalar == Scalar::Number && self.has_long_integers)).unwrap_or(Scalar::Text)
    }

    /// Whether a cell of this shape is read back as just this value, with its kind and its spelling.
    pub fn keeps(self, value: &Value<'_>) -> bool {
        let keeps_element = |element: &Value<'_>| match self.scalar() {
            Scalar::Number => element.as_number().is_some_and(|number| number.to_string() == element.to_text()),
            scalar => scalar == Scalar::of(element),
        };
        value.is_null()
            || (self.is_list == matches!(value, Value::List(_)) && value.elements().iter().all(keeps_element))
    }
}

pub(super) fn of_columns(rows: &impl Rows, progress: &Progress) -> io::Result<Vec<Shape>> {
    let mut shapes = vec![Shape::default(); rows.names().len()];
    rows.each_page("Finding the columns' types", progress, |page| {
        page.iter().for_each(|row| shapes.iter_mut().zip(row).for_each(|(shape, cell)| shape.add(cell)));
        Ok(())
    })?;
    Ok(shapes)
}
