//! The time that a path such as `year=2024/month=03` or `dt=2024-03-05` stands for.

use jiff::ToSpan;
use jiff::civil::DateTime;

use crate::event::{MICROS_PER_SECOND, Zone};
use crate::format::partition::values_of;

/// No zone is further from UTC.
pub(super) const ZONE_SLACK: i64 = 14 * 3600 * MICROS_PER_SECOND;
/// A partition with such a word tells when its rows were copied, which may be long after they happened.
const COPYING_WORDS: [&str; 12] =
    ["ingest", "load", "import", "export", "extract", "snapshot", "arriv", "receiv", "process", "batch", "etl", "sync"];

/// Microseconds since 1970: from the first, and before the second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stretch(pub i64, pub i64);

impl Stretch {
    pub fn contains(self, micros: i64) -> bool {
        (self.0..self.1).contains(&micros)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 < other.1 && other.0 < self.1
    }

    pub fn widened(self, slack: i64) -> Self {
        Self(self.0.saturating_sub(slack), self.1.saturating_add(slack))
    }
}

/// As read in UTC and in the user's zone, since a path does not tell which.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Partition([Stretch; 2]);

impl Partition {
    pub fn of(path: &str, zone: &Zone) -> Option<Self> {
        // Year, month, day and hour, as far as they are given.
        let mut parts: Vec<i16> = Vec::new();
        for (name, value) in values_of(path) {
            let name = name.to_lowercase();
            let last_place = match name.rsplit(['_', '-']).next()? {
                _ if COPYING_WORDS.iter().any(|word| name.contains(word)) => continue,
                "year" | "yr" | "yyyy" => 0,
                "month" | "mon" | "mm" | "yearmonth" | "yyyymm" => 1,
                "day" | "dd" | "date" | "dt" | "ds" => 2,
                "hour" | "hr" | "hh" => 3,
                _ => continue,
            };
            match figures(&value) {
                Some(own) if own.len() == 1 && last_place == parts.len() && (last_place == 0) == (own[0] > 999) => {
                    parts.extend(own);
                }
                Some(own) if own.len() > 1 && own[0] > 999 && own.starts_with(&parts) => parts = own,
                _ => {}
            }
        }
        let part = |place: usize, otherwise: i8| parts.get(place).map_or(Some(otherwise), |&own| own.try_into().ok());
        let first = DateTime::new(*parts.first()?, part(1, 1)?, part(2, 1)?, part(3, 0)?, 0, 0, 0).ok()?;
        let end = first.checked_add(*[1.year(), 1.month(), 1.day(), 1.hour()].get(parts.len() - 1)?).ok()?;
        Some(Self([&Zone::UTC, zone].map(|zone| Stretch(zone.micros_at(first).0, zone.micros_at(end).0))))
    }

    pub fn meets(self, period: Stretch) -> bool {
        self.0.iter().any(|own| own.meets(period))
    }

    /// Whether the time lies in it, in some zone.
    pub fn is_near(self, micros: i64) -> bool {
        self.meets(Stretch(micros, micros + 1).widened(ZONE_SLACK))
    }

    /// 0 only if it meets the period.
    pub fn distance_to(self, period: Stretch) -> u64 {
        let Stretch(start, end) = self.0[0];
        if self.meets(period) { 0 } else { 1 + period.0.abs_diff(end).min(period.1.abs_diff(start)) }
    }
}

/// The numbers in `2024-03-05`, `20240305` or `3`.
fn figures(value: &str) -> Option<Vec<i16>> {
    if value.len() > 4 && value.len().is_multiple_of(2) && value.bytes().all(|byte| byte.is_ascii_digit()) {
        let pairs = (4..value.len()).step_by(2).map(|at| &value[at..at + 2]);
        return [&value[..4]].into_iter().chain(pairs).map(|part| part.parse().ok()).collect();
    }
    value.split(['-', '/', '_', 'T', ' ']).map(|part| part.parse().ok()).collect()
}

/// The folder above a file's partitions.
pub(super) fn table_of(path: &str) -> &str {
    path.rmatch_indices(['/', '\\']).nth(values_of(path).len()).map_or(".", |(end, _)| &path[..end])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::event::Period;

    #[test]
    fn a_path_stands_for_the_shortest_time_that_it_spells() {
        let stretch = |folders: &str| Partition::of(&format!("lake/{folders}/a.csv"), &Zone::UTC).map(|own| own.0[0]);
        let period = |text: &str| {
            let period = Period::parse(text, &Zone::UTC).unwrap();
            Stretch(period.start().micros(), period.upper_bound().micros())
        };
        for (folders, meant) in [
            ("year=2024", "2024"),
            ("region=north/year=2024/month=3", "2024-03"),
            ("year=2024/month=2024-03/shop=7", "2024-03"),
            ("Order_Month=202403", "2024-03"),
            ("month=2024-03/day=05", "2024-03-05"),
            ("dt=20240305", "2024-03-05"),
            ("year=2024/day=5", "2024"),
            ("year=2024/month=__HIVE_DEFAULT_PARTITION__/day=5", "2024"),
        ] {
            assert_eq!(stretch(folders), Some(period(meant)), "{folders}");
        }
        for folders in ["month=3", "year=24", "ingest_date=2024-03-05", "date=05-03-2024", "id=2024", "dt=2024-13-01"] {
            assert_eq!(stretch(folders), None, "{folders}");
        }
        assert_eq!([table_of("lake/a/year=2024/x.csv"), table_of("year=2024/x.csv")], ["lake/a", "."]);
    }
}
