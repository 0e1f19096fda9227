//! Proposes the limits of bands, so that nobody has to know the numbers first.

use super::{Archive, Results};
use crate::error::{Error, Result};
use crate::event::Value;
use crate::expr::{split_name, with_name};
use crate::report::TableRequest;

const PERCENTILES: [u8; 4] = [20, 40, 60, 80];
const SPAN_UNITS: [(f64, &str); 5] = [(86_400.0, "d"), (3600.0, "h"), (60.0, "m"), (1.0, "s"), (0.001, "ms")];

impl Archive {
    /// A column's expression, and the name that follows `as`.
    pub(crate) fn split_name<'t>(&self, text: &'t str) -> (&'t str, Option<&'t str>) {
        split_name(text, &self.snapshot.store.catalog)
    }
}

impl Results {
    /// `band(number, …) as number`, with round limits that part the hits about evenly.
    pub(crate) fn bands_of(&self, correlation: Option<&str>, number: &str) -> Result<String> {
        let measures = PERCENTILES.map(|percent| format!("percentile({number}, {percent})")).to_vec();
        let request = TableRequest { correlation: correlation.map(str::to_owned), measures, ..TableRequest::default() };
        let mut limits = Vec::new();
        for digits in [1, 2] {
            limits =
                self.table(&request)?.rows(0..1)?.iter().flatten().filter_map(|value| rounded(value, digits)).collect();
            limits.dedup_by(|later: &mut (f64, String), earlier| later.0 <= earlier.0);
            if limits.len() == PERCENTILES.len() {
                break;
            }
        }
        if limits.is_empty() {
            return Err(Error::Request(format!("`{number}` gives no numbers here, so it has no bands")));
        }
        let limits = Vec::from_iter(limits.into_iter().map(|(_, text)| text)).join(", ");
        Ok(with_name(&format!("band({number}, {limits})"), number.trim_matches('`')))
    }
}

/// With so many significant digits, and as an expression spells it.
fn rounded(value: &Value<'_>, digits: usize) -> Option<(f64, String)> {
    let number = value.as_number().filter(|_| value.is_figure())?;
    let unit = SPAN_UNITS.into_iter().find(|(seconds, _)| number.abs() >= *seconds).unwrap_or(SPAN_UNITS[3]);
    let (size, name) = if matches!(value, Value::Span(_)) { unit } else { (1.0, "") };
    let round: f64 = format!("{:.*e}", digits - 1, number / size).parse().ok()?;
    Some((round * size, format!("{round}{name}")))
}
