//! Aggregates from which a value can be taken out again. They give what the aggregates of metrics give.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::total::Total;
use crate::event::{MICROS_PER_SECOND, Time, Value};
use crate::expr::{Aggregate, forecast};
use crate::stream::cell::Cell;
use crate::stream::plan::{Grouping, Measured};
use crate::stream::rows::Micros;

/// The square of anything larger would overflow a sum for good.
const LARGEST: f64 = 1e140;
/// Up to so many changes are made to a sorted list one by one.
const FEW: usize = 8;

/// All measures of one group.
pub(super) struct Aggregates {
    by: Vec<Cell>,
    rows: i64,
    measures: Vec<(Measured, State)>,
}

enum State {
    Count(i64),
    /// Keeps every value that may yet be retracted, or that the aggregate needs.
    Ranked {
        settled: Option<Ranked>,
        open: BTreeMap<Ranked, u32>,
    },
    Numbers(Numbers),
}

/// A value behind whatever outranks it: its row's start and its place in a list, or whether it is a stray text among numbers.
#[derive(Clone, PartialEq)]
struct Ranked((i64, usize), Cell);

#[derive(Default)]
struct Numbers {
    count: i64,
    /// Of integers, and of times in microseconds.
    whole: i128,
    rest: Total,
    spans: i64,
    times: i64,
    too_large: i64,
    squares: Total,
    sorted: Vec<f64>,
    /// The numbers yet to be put into `sorted`, or with `false` to be taken out.
    unsorted: Vec<(f64, bool)>,
}

impl Aggregates {
    /// `cells` are those of any row of the group.
    pub fn new(grouping: &Grouping, cells: &[Cell]) -> Self {
        use Aggregate::{Count, Distinct, First, Forecast, Last, Max, Min};
        let state = |measured: &Measured| match measured.aggregate {
            Count => State::Count(0),
            Distinct | First | Last | Min | Max | Forecast => State::Ranked { settled: None, open: BTreeMap::new() },
            _ => State::Numbers(Numbers::default()),
        };
        Self {
            by: grouping.by.iter().map(|&column| cells[column].clone()).collect(),
            rows: 0,
            measures: grouping.measures.iter().map(|measured| (*measured, state(measured))).collect(),
        }
    }

    /// A row that `is_final` will never be removed.
    #[inline]
    pub fn add(&mut self, start: Micros, cells: &[Cell], is_final: bool) {
        self.change(start, cells, 1, is_final);
    }

    pub fn remove(&mut self, start: Micros, cells: &[Cell]) {
        self.change(start, cells, -1, false);
    }

    #[inline]
    fn change(&mut self, start: Micros, cells: &[Cell], weight: i64, is_final: bool) {
        self.rows += weight;
        for (measured, state) in &mut self.measures {
            for (place, cell) in measured.column.map_or(&[][..], |column| cells[column].elements()).iter().enumerate() {
                match state {
                    State::Count(count) => *count += weight,
                    State::Numbers(numbers) => numbers.change(measured, cell, weight),
                    State::Ranked { settled, open } => {
                        let ranked = Ranked::new(measured.aggregate, (start, place), cell);
                        match winning_side(measured.aggregate).filter(|_| is_final) {
                            Some(side) if settled.as_ref().is_none_or(|best| ranked.cmp(best) == side) => {
                                *settled = Some(ranked)
                            }
                            Some(_) => {}
                            None => count_in(open, ranked, weight),
                        }
                    }
                }
            }
        }
    }

    /// `None` while the group has no rows.
    pub fn row(&mut self) -> Option<Vec<Cell>> {
        let rows = Some(self.rows).filter(|rows| *rows > 0)?;
        let results = self.measures.iter_mut().map(|(measured, state)| match state {
            State::Count(count) => Cell::Integer(if measured.column.is_some() { *count } else { rows }),
            State::Numbers(numbers) => numbers.result(measured).unwrap_or_default(),
            State::Ranked { settled, open } => match (winning_side(measured.aggregate), measured.aggregate) {
                (Some(side), _) => {
                    let candidates = settled.iter().chain(open.keys().next()).chain(open.keys().next_back());
                    let best = if side.is_lt() { candidates.min() } else { candidates.max() };
                    best.map_or(Cell::Null, |best| best.1.clone())
                }
                (None, Aggregate::Distinct) if open.is_empty() => Cell::Null,
                (None, Aggregate::Distinct) => Cell::Integer(open.len() as i64),
                (None, _) => forecast(
                    open.iter().flat_map(|(ranked, &count)| std::iter::repeat_n(ranked.1.value(), count as usize)),
                )
                .into(),
            },
        });
        Some(self.by.iter().cloned().chain(results).collect())
    }
}

/// How the winner compares with the others, if the aggregate picks one value.
fn winning_side(aggregate: Aggregate) -> Option<Ordering> {
    match aggregate {
        Aggregate::Min | Aggregate::First => Some(Ordering::Less),
        Aggregate::Max | Aggregate::Last => Some(Ordering::Greater),
        _ => None,
    }
}

fn count_in(counts: &mut BTreeMap<Ranked, u32>, ranked: Ranked, weight: i64) {
    match counts.entry(ranked) {
        Entry::Occupied(last) if weight < 0 && *last.get() == 1 => _ = last.remove(),
        Entry::Vacant(_) if weight < 0 => {}
        entry => {
            let count = entry.or_default();
            *count = count.saturating_add_signed(weight as i32);
        }
    }
}

impl Ranked {
    #[inline]
    fn new(aggregate: Aggregate, place: (Micros, usize), cell: &Cell) -> Self {
        let is_stray = || cell.text().is_some() && cell.value().as_number().is_none();
        let rank = match aggregate {
            Aggregate::Min => (i64::from(is_stray()), 0),
            Aggregate::Max => (-i64::from(is_stray()), 0),
            Aggregate::Distinct => (0, 0),
            _ => place,
        };
        Self(rank, cell.clone())
    }
}

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0).then_with(|| self.1.order(&other.1))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Numbers {
    #[inline]
    fn change(&mut self, measured: &Measured, cell: &Cell, weight: i64) {
        let (whole, number) = match cell {
            Cell::Integer(integer) => (Some(i128::from(*integer)), *integer as f64),
            Cell::Number(number) => (None, *number),
            Cell::Time(time) => {
                self.times += weight;
                (Some(time.micros().into()), time.micros() as f64)
            }
            other => {
                let Some(number) = other.value().as_number() else { return };
                self.spans += weight * i64::from(matches!(other, Cell::Span(_)));
                (other.value().as_wide_integer(), number)
            }
        };
        self.count += weight;
        let sign = weight as f64;
        match (measured.aggregate, whole) {
            (Aggregate::Median | Aggregate::Percentile, _) => self.unsorted.push((number, weight > 0)),
            _ if number.abs() > LARGEST || measured.parameter.abs() > LARGEST => self.too_large += weight,
            (Aggregate::Deviation, _) => self.rest.add(sign * (number - measured.parameter).abs()),
            (Aggregate::StandardDeviation, _) => {
                self.rest.add(sign * number);
                self.squares.add_product(sign * number, number);
            }
            (_, Some(whole)) => self.whole += whole * i128::from(weight),
            (_, None) => self.rest.add(sign * number),
        }
    }

    /// The result has the kind of the values. Times among numbers give none.
    fn result(&mut self, &Measured { aggregate, parameter, .. }: &Measured) -> Option<Cell> {
        let (count, has_times) = (self.count as f64, self.times > 0);
        if self.count == 0 || self.too_large > 0 || (has_times && self.times < self.count) {
            return None;
        }
        let mut sum = self.rest.clone();
        sum.add_whole(self.whole);
        let number = match aggregate {
            Aggregate::Sum | Aggregate::Deviation if has_times => return None,
            Aggregate::Sum if self.spans == 0 && self.rest.rounded() == 0.0 => {
                return Some(Value::wide_integer(self.whole).into());
            }
            Aggregate::Sum => sum.rounded(),
            Aggregate::Median => self.percentile(50.0)?,
            Aggregate::Percentile => self.percentile(parameter)?,
            Aggregate::StandardDeviation => {
                let mut spread = Total::default();
                self.squares.parts().iter().for_each(|part| spread.add_product(*part, count));
                sum.parts().iter().for_each(|a| sum.parts().iter().for_each(|b| spread.add_product(-a, *b)));
                Some((spread.rounded().max(0.0) / (count * (count - 1.0))).sqrt())
                    .filter(|spread| spread.is_finite())?
            }
            _ => sum.rounded() / count,
        };
        Some(match aggregate {
            Aggregate::StandardDeviation if has_times => Cell::Span(number / MICROS_PER_SECOND as f64),
            _ if has_times => Cell::Time(Time::from_micros(number.round() as i64)?),
            _ if self.spans > 0 => Value::Span(number).into(),
            _ => Value::from(number).into(),
        })
    }

    fn percentile(&mut self, percent: f64) -> Option<f64> {
        let Self { sorted, unsorted, .. } = self;
        if unsorted.len() > FEW {
            sorted.extend(unsorted.extract_if(.., |(_, is_added)| *is_added).map(|(number, _)| number));
            sorted.sort_by(f64::total_cmp);
            unsorted.sort_by(|a, b| b.0.total_cmp(&a.0));
            sorted.retain(|number| unsorted.pop_if(|(removed, _)| removed == number).is_none());
        }
        for (number, is_added) in unsorted.drain(..) {
            match sorted.partition_point(|known| *known < number) {
                place if is_added => sorted.insert(place, number),
                place => drop(sorted.drain(place..sorted.len().min(place + 1))),
            }
        }
        let rank = percent / 100.0 * sorted.len().checked_sub(1)? as f64;
        let (lower, upper) = (sorted[rank as usize], sorted[rank.ceil() as usize]);
        Some(lower + (upper - lower) * rank.fract())
    }
}
