//! The events in view, one by one while they are few and as a density once they crowd.

use crate::event::{EventId, Position, Time};
use crate::sorting::Arrange;

const MOST_DOTS: usize = 6000;
/// The side of a cell of the density, in points.
const CELL: f32 = 2.0;

/// The part of a dotted chart that is in view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    /// Seconds from the chart's origin, or from each row's start.
    pub seconds: (f64, f64),
    /// Row `n` lies between `n` and `n + 1`.
    pub rows: (f64, f64),
    /// The width and height of the view in points.
    pub size: [f32; 2],
}

/// One event in a picture.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dot {
    /// The event.
    pub event: EventId,
    /// Its time.
    pub time: Time,
    /// Its type, as a place in [`Info::types`](crate::Info::types).
    pub event_type: usize,
    /// Seconds and row in a dotted chart; from -1 to 1 both ways in a tunnel.
    pub at: [f64; 2],
    /// How many seconds it lasts.
    pub length: f64,
    /// Its row.
    pub row: usize,
    /// A place in [`Dots::classes`](crate::Dots::classes).
    pub class: usize,
}

/// What to draw for one viewport.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Picture {
    /// How many events are in view.
    pub events: u64,
    /// Each of them, unless they crowd.
    pub dots: Vec<Dot>,
    /// Otherwise, line by line: how many events each cell holds, and the class of most of them.
    pub density: Vec<(u32, u8)>,
    /// The density's cells across and down.
    pub cells: [usize; 2],
    /// What the density covers across and down.
    pub bounds: [(f64, f64); 2],
    /// The row of the selected instance.
    pub selected_row: Option<usize>,
    /// The places of its first events in view, in event order.
    pub selected_path: Vec<[f64; 2]>,
}

/// Collects a picture from events in any order.
pub(super) struct Plotter {
    picture: Picture,
    /// For each cell, by how many its class leads: Boyer and Moore's majority vote.
    leads: Vec<u32>,
    few: Vec<(Position, [f64; 2], usize, u8)>,
}

impl Plotter {
    /// The density has at most `most_lines` lines, so that a row is never split among several.
    pub fn new(bounds: [(f64, f64); 2], size: [f32; 2], most_lines: usize) -> Self {
        let [across, down] = size.map(|points| ((points / CELL) as usize).clamp(1, 2048));
        let cells = [across, down.min(most_lines.max(1))];
        let count = cells[0] * cells[1];
        Self {
            picture: Picture { density: vec![(0, 0); count], cells, bounds, ..Picture::default() },
            leads: vec![0; count],
            few: Vec::new(),
        }
    }

    pub fn add(&mut self, event: Position, at: [f64; 2], row: usize, class: u8) {
        let Picture { events, density, cells, bounds, .. } = &mut self.picture;
        let [across, down] = [0, 1].map(|axis| {
            (((at[axis] - bounds[axis].0) / (bounds[axis].1 - bounds[axis].0) * cells[axis] as f64) as usize)
                .min(cells[axis] - 1)
        });
        let ((count, leader), lead) =
            (&mut density[down * cells[0] + across], &mut self.leads[down * cells[0] + across]);
        *leader = if *lead == 0 { class } else { *leader };
        *lead = if *leader == class { *lead + 1 } else { *lead - 1 };
        (*count, *events) = (*count + 1, *events + 1);
        if self.few.len() <= MOST_DOTS {
            self.few.push((event, at, row, class));
        }
    }

    pub fn finish(self, store: &crate::store::Store) -> Picture {
        if self.few.len() > MOST_DOTS {
            return self.picture;
        }
        let dot = |(event, at, row, class): (Position, [f64; 2], usize, u8)| {
            let time = store.time(event).get()?;
            let length = store.end(event).get().map_or(0.0, |end| end.seconds_since(time).max(0.0));
            Some(Dot {
                event: store.id(event),
                time,
                event_type: store.types.at(event as usize) as usize,
                at,
                length,
                row,
                class: class.into(),
            })
        };
        let mut dots: Vec<Dot> = self.few.into_iter().filter_map(dot).collect();
        dots.arrange_by_key(|dot| (dot.time, dot.event));
        Picture { dots, density: Vec::new(), ..self.picture }
    }
}
