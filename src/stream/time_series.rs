//! A query's result along time: as lines for a chart, as bars of lifetimes, and as the latest figures for tiles.

use std::sync::Arc;

use foldhash::HashMap;

use super::answer::{Answer, Query};
use super::cell::{Cell, Key};
use super::rows::{FOREVER, Micros};
use crate::chart::{Axis, TimeScale};
use crate::error::{Error, Result};
use crate::event::{Time, Zone, names_matching};
use crate::index::Snapshot;
use crate::model::NamedQuery;
use crate::progress::Progress;
use crate::report::Scale;
use crate::sorting::Arrange;
use crate::wording::{counted, grouped, unknown};

/// As many as there are colours.
const MOST_LINES: usize = 7;
const MOST_LANES: usize = 5000;
const MOST_TILES: usize = 12;
/// Rows that begin within the same one of so many parts of the axis are drawn as one.
const RESOLUTION: f64 = 1000.0;

/// One row, or several that are too close to tell apart. Places are seconds along the axis.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub from: f64,
    pub to: f64,
    /// The mean, for several.
    pub value: f64,
    pub first_row: usize,
    pub rows: usize,
}

/// The rows of one group.
pub(crate) struct Track {
    pub name: String,
    pub stretches: Vec<Stretch>,
}

pub(crate) struct TimeSeries {
    pub tracks: Vec<Track>,
    pub scale: TimeScale,
    pub x: Axis,
    /// What it leaves out or sums up.
    pub note: String,
}

/// The latest figure of one group of a query.
#[derive(Clone)]
pub(crate) struct QueryTile {
    pub name: String,
    pub figure: String,
    pub since: Time,
    /// How the figure is past the threshold.
    pub breach: Option<String>,
}

fn number_in(cell: &Cell) -> Option<f64> {
    cell.value().as_number().filter(|_| !matches!(cell, Cell::Time(_)) && cell.text().is_none())
}

impl TimeSeries {
    /// The axis for its values, which also reaches `levels`.
    pub fn y(&self, title: &str, scale: Scale, levels: impl Iterator<Item = f64>) -> Axis {
        let values = self.tracks.iter().flat_map(|track| &track.stretches).map(|stretch| stretch.value);
        let is_whole = values.clone().all(|value| value.fract() == 0.0);
        let (low, high) = values.chain(levels).fold((0.0, 0.0), |(low, high), value| (value.min(low), value.max(high)));
        let margin = if high > low { (high - low) * 0.06 } else { 1.0 };
        Axis::of_numbers(title, (if low < 0.0 { low - margin } else { 0.0 }, high + margin), scale, is_whole)
    }
}

impl Answer {
    fn groups(&self) -> &[usize] {
        &self.plan.results[0].groups
    }

    fn first_value(&self, column: usize) -> Option<&Cell> {
        self.listing.rows.iter().map(|(_, cells)| &cells[column]).find(|cell| **cell != Cell::Null)
    }

    /// The columns that a chart can show, each with how its figures read.
    pub(crate) fn measures(&self) -> Vec<(String, Scale)> {
        let columns = self.listing.columns.iter().enumerate().filter(|(column, _)| !self.groups().contains(column));
        let scale = |cell: &Cell| {
            number_in(cell).map(|_| if matches!(cell, Cell::Span(_)) { Scale::Span } else { Scale::Amount })
        };
        columns.filter_map(|(column, name)| Some((name.clone(), scale(self.first_value(column)?)?))).collect()
    }

    fn label(&self, row: usize, columns: &[usize]) -> String {
        let cells = columns.iter().map(|&column| &self.listing.rows.payload(row)[column]);
        let values = cells
            .filter(|cell| columns.len() == 1 || **cell != Cell::Null)
            .map(|cell| cell.value().readable(&self.listing.zone));
        values.collect::<Vec<_>>().join(" · ")
    }

    /// The rows of each group, the groups in order of appearance.
    fn rows_by(&self, columns: &[usize], is_wanted: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let (mut numbers, mut groups) = (HashMap::default(), Vec::<Vec<usize>>::new());
        for row in (0..self.listing.len()).filter(|&row| is_wanted(row)) {
            let number =
                *numbers.entry(Key::of_columns(self.listing.rows.payload(row), columns)).or_insert(groups.len());
            groups.resize_with(groups.len().max(number + 1), Vec::new);
            groups[number].push(row);
        }
        groups
    }

    /// With a measure, a line of it for each of the largest groups. Without, a lane of bars for each group or payload.
    pub(crate) fn series(&self, measure: Option<&str>, range: Option<(Time, Time)>) -> TimeSeries {
        let rows = &self.listing.rows;
        let (first, last) =
            range.map_or_else(|| self.extent(), |(from, to)| (from.micros(), to.micros().max(from.micros() + 1)));
        let scale = TimeScale { origin: Time::saturating(first), zone: self.listing.zone.clone() };
        let x = |time: Micros| scale.x(Time::saturating(time.clamp(first, last)));
        let column = measure.and_then(|name| self.listing.columns.iter().position(|known| known == name));
        let value = |row: usize| column.map_or(Some(0.0), |column| number_in(&rows.payload(row)[column]));
        let naming = match self.groups() {
            [] if column.is_none() => (0..rows.width)
                .filter(|&own| !matches!(self.first_value(own), Some(Cell::Time(_) | Cell::Date(_))))
                .collect(),
            groups => groups.to_vec(),
        };
        let mut groups = self.rows_by(&naming, |row| {
            rows.changes[row].end > first && rows.changes[row].start <= last && value(row).is_some()
        });
        let (all, most) = (groups.len(), if column.is_some() { MOST_LINES } else { MOST_LANES });
        if column.is_some() {
            groups.arrange_by_key(|group| std::cmp::Reverse(group.len()));
            groups.truncate(most);
            groups.arrange_by_key(|group| self.label(group[0], &naming));
        }
        let part = |row: usize| (x(rows.changes[row].start) / x(last) * RESOLUTION) as usize;
        let stretch = |close: &[usize]| Stretch {
            from: x(rows.changes[close[0]].start),
            to: close.iter().map(|&row| x(rows.changes[row].end)).fold(0.0, f64::max),
            value: close.iter().filter_map(|&row| value(row)).sum::<f64>() / close.len() as f64,
            first_row: close[0],
            rows: close.len(),
        };
        let track = |group: &Vec<usize>| Track {
            name: self.label(group[0], &naming),
            stretches: group.chunk_by(|&a, &b| part(a) == part(b)).map(stretch).collect(),
        };
        let tracks: Vec<Track> = groups.iter().take(most).map(track).collect();
        let has_means =
            column.is_some() && tracks.iter().flat_map(|track| &track.stretches).any(|stretch| stretch.rows > 1);
        let which = if column.is_some() { "longest" } else { "first" };
        let notes = [
            (all > most).then(|| format!("the {} {which} of {}", grouped(most as u64), counted(all as u64, "group"))),
            has_means.then(|| "rows too close to tell apart show as their mean".to_owned()),
        ];
        let note = notes.into_iter().flatten().collect::<Vec<_>>().join("; ");
        TimeSeries { tracks, x: Axis::of_time(scale.clone(), x(last)), scale, note }
    }

    /// From the first start to the last end. A row that never ends runs a little past all others.
    fn extent(&self) -> (Micros, Micros) {
        let changes = &self.listing.rows.changes;
        let first = changes.first().map_or(0, |change| change.start);
        let last = changes
            .iter()
            .map(|change| if change.end == FOREVER { change.start } else { change.end })
            .max()
            .unwrap_or(0);
        let margin = if changes.iter().any(|change| change.end == FOREVER) { (last - first) / 20 } else { 0 };
        (first, (last + margin).max(first + 1))
    }

    fn tiles(&self, query: &NamedQuery, column: &str) -> Result<Vec<QueryTile>> {
        let names = || self.listing.columns.iter().map(String::as_str);
        let column = names_matching(column, names()).first().map(|&found| found as usize).ok_or_else(|| {
            Error::Request(format!("for the tile of `{}`, {}", query.name, unknown("column", column, names())))
        })?;
        let (rows, zone) = (&self.listing.rows, &self.listing.zone);
        let tile = |group: Vec<usize>| {
            let row = group[group.len() - 1];
            let cell = &rows.payload(row)[column];
            let scale = if matches!(cell, Cell::Span(_)) {
                Scale::Span
            } else {
                query.unit.clone().map_or(Scale::Amount, Scale::Unit)
            };
            QueryTile {
                name: if self.groups().is_empty() {
                    self.listing.columns[column].clone()
                } else {
                    self.label(row, self.groups())
                },
                figure: scale.show(&cell.value(), zone),
                since: Time::saturating(rows.changes[row].start),
                breach: number_in(cell)
                    .and_then(|figure| query.threshold.breach(figure))
                    .map(|(side, limit)| format!("{side} {}", scale.show_figure(Some(limit)))),
            }
        };
        let mut tiles: Vec<QueryTile> = self.rows_by(self.groups(), |_| true).into_iter().map(tile).collect();
        tiles.arrange_by_key(|tile| (tile.breach.is_none(), std::cmp::Reverse(tile.since)));
        tiles.truncate(MOST_TILES);
        tiles.arrange_by(|a, b| a.name.cmp(&b.name));
        Ok(tiles)
    }
}

/// A query's name, and its tiles.
pub(crate) type NamedTiles = (String, Result<Vec<QueryTile>>);

/// Of each of the model's queries that has some.
pub(crate) fn query_tiles(snapshot: &Arc<Snapshot>, zone: &Zone, progress: &Progress) -> Vec<NamedTiles> {
    let tiles = |named: &NamedQuery| {
        let (column, query) = (named.tile.as_deref()?, Query { zone: zone.clone(), ..Query::new(&named.name) });
        Some((
            named.name.clone(),
            Answer::new(snapshot, &query, progress).and_then(|answer| answer.tiles(named, column)),
        ))
    };
    snapshot.model().queries.iter().filter_map(tiles).collect()
}
