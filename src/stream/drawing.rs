//! A query's result along time as SVG.

use std::fmt::Write;

use super::TimeSeries;
use crate::chart::{CATEGORIES, Canvas, MARK};
use crate::report::Scale;

impl TimeSeries {
    pub(crate) fn drawing(&self, name: &str, scale: &Scale) -> String {
        let y = self.y(name, scale.clone(), std::iter::empty());
        let mut canvas = Canvas::new([&self.x, &y], None);
        let colour = |track: usize| if self.tracks.len() == 1 { MARK } else { CATEGORIES[track % CATEGORIES.len()] };
        let named = self.tracks.iter().enumerate().filter(|(_, track)| !track.name.is_empty());
        canvas.legend(named.map(|(number, track)| (&*track.name, colour(number), r#"stroke-width="3""#)));
        for (number, track) in self.tracks.iter().enumerate() {
            let (mut path, mut end) = (String::new(), f64::NEG_INFINITY);
            for stretch in &track.stretches {
                let (left, right, y) = (canvas.x(stretch.from), canvas.x(stretch.to), canvas.y(stretch.value));
                // A value holds for its lifetime, and where there is no row there is no line.
                let pen = if left - end < 1.5 { 'L' } else { 'M' };
                end = right.max(left + 1.0);
                _ = write!(path, "{pen}{left:.1} {y:.1}H{end:.1}");
            }
            canvas.add(format_args!(r#"<path d="{path}" fill="none" stroke="{}" stroke-width="2"/>"#, colour(number)));
        }
        canvas.finish()
    }
}
