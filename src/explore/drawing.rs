//! A dotted chart as SVG.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{Dots, Viewport};
use crate::chart::{Axis, CATEGORIES, Canvas, FRAME, TimeScale};
use crate::event::Zone;
use crate::report::Scale;

const GREY: &str = "#8a919e";
/// Crowded dots are drawn as cells this large, which keeps the file small.
const CELL: f64 = 4.0;

impl Dots {
    /// `rows` names what the rows are.
    pub(crate) fn drawing(&self, rows: &str, zone: &Zone) -> String {
        let (count, (low, high)) = (self.row_count(), self.seconds);
        let margin = if high > low { (high - low) * 0.02 } else { 30.0 };
        let seconds = (low - margin, high + margin);
        let x = match self.origin {
            Some(origin) => Axis::of_times(seconds, TimeScale { origin, zone: zone.clone() }),
            None => Axis::of_numbers("From each start", seconds, Scale::Span, false),
        };
        let lanes: Vec<String> = (0..count).map_while(|row| self.lane_at(row).map(str::to_owned)).collect();
        let y = match lanes.is_empty() {
            true => Axis::of_numbers(rows, (-0.5, count as f64 - 0.5), Scale::Amount, true),
            false => Axis::of_names(lanes),
        };
        let mut canvas = Canvas::new([&x, &y], None);
        let colour =
            |class: usize| self.classes[class].colour.map_or(GREY, |colour| CATEGORIES[colour % CATEGORIES.len()]);
        canvas.legend(
            self.classes.iter().enumerate().map(|(class, own)| (&*own.name, colour(class), r#"stroke-width="6""#)),
        );

        // The picture makes a cell of every two points.
        let size = [FRAME[2] - FRAME[0], FRAME[3] - FRAME[1]].map(|length| (length * 2.0 / CELL) as f32);
        let picture = self.picture(&Viewport { seconds, rows: (0.0, count as f64), size }, None);
        let cells =
            picture.density.iter().enumerate().filter(|(_, (events, _))| *events > 0).map(|(cell, &(_, class))| {
                let place = [cell % picture.cells[0], cell / picture.cells[0]];
                let at = [0, 1].map(|axis| {
                    let (from, to) = picture.bounds[axis];
                    from + (to - from) * (place[axis] as f64 + 0.5) / picture.cells[axis] as f64
                });
                (at, usize::from(class))
            });
        let mut paths: BTreeMap<usize, String> = BTreeMap::new();
        for ([across, row], class) in picture.dots.iter().map(|dot| (dot.at, dot.class)).chain(cells) {
            _ = write!(paths.entry(class).or_default(), "M{:.0} {:.0}h0", canvas.x(across), canvas.y(row - 0.5));
        }
        for (class, path) in paths {
            let colour = colour(class);
            canvas.add(format_args!(
                r#"<path d="{path}" stroke="{colour}" stroke-width="{CELL}" stroke-linecap="round"/>"#
            ));
        }
        canvas.finish()
    }
}
