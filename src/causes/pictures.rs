//! The small charts of findings and comparisons as SVG, for reports.

use std::fmt::Write;

use super::{Finding, MetricDifference};
use crate::chart::escaped;
use crate::report::Scale;

const WIDTH: f64 = 720.0;
const INK: &str = "#1c2128";
const SUBDUED: &str = "#596170";
const NEUTRAL: &str = "#b4bcc8";
const ACCENT: &str = "#186add";
/// As on the map of differences.
const SIDE_COLOURS: [&str; 2] = ["#d55e00", "#0072b2"];

struct Canvas(String);

impl Canvas {
    fn new(height: f64) -> Self {
        Self(format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="12">"#
        ))
    }

    /// It stands on `bottom`.
    fn bar(&mut self, [left, bottom]: [f64; 2], [width, height]: [f64; 2], colour: &str) {
        _ = write!(
            self.0,
            r#"<rect x="{left:.1}" y="{:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#,
            bottom - height
        );
    }

    fn text(&mut self, [x, y]: [f64; 2], anchor: &str, colour: &str, text: &str, room: f64) {
        let text = escaped(text, (room / 6.5).max(2.0) as usize);
        _ = write!(self.0, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{text}</text>"#);
    }

    fn finish(self) -> String {
        self.0 + "</svg>\n"
    }
}

impl Finding {
    /// The rate of the outcome within the condition and beside it.
    pub(crate) fn drawing(&self) -> String {
        const BOTTOM: f64 = 80.0;
        let (mut canvas, slot) = (Canvas::new(BOTTOM + 22.0), (WIDTH / self.bars.len() as f64).min(110.0));
        let highest = self.bars.iter().map(|bar| bar.rate).fold(f64::MIN_POSITIVE, f64::max);
        let longest = self.bars.iter().map(|bar| bar.label.chars().count().min(16)).max().unwrap_or(0);
        let stride = ((longest + 1) as f64 * 6.5 / slot).ceil().max(1.0) as usize;
        for (place, bar) in self.bars.iter().enumerate() {
            let (left, height) = (place as f64 * slot, (bar.rate / highest * (BOTTOM - 18.0)).max(1.0));
            canvas.bar([left + 0.1 * slot, BOTTOM], [0.8 * slot, height], if bar.is_within { ACCENT } else { NEUTRAL });
            let rate = Scale::Share.show_figure(Some((bar.rate * 100.0).round() / 100.0));
            canvas.text([left + slot / 2.0, BOTTOM - height - 5.0], "middle", INK, &rate, WIDTH);
            match stride {
                1 => canvas.text([left + slot / 2.0, BOTTOM + 16.0], "middle", SUBDUED, &bar.label, slot),
                _ if place % stride == 0 && place + stride <= self.bars.len() => {
                    canvas.text([left + 0.1 * slot, BOTTOM + 16.0], "start", SUBDUED, &bar.label, slot * stride as f64);
                }
                _ => {}
            }
        }
        canvas.finish()
    }
}

/// The distributions of both sides, three metrics to a row.
pub(crate) fn distributions_drawing(metrics: &[MetricDifference]) -> String {
    const CELL: [f64; 2] = [WIDTH / 3.0, 120.0];
    const PLOT: [f64; 2] = [CELL[0] - 24.0, 68.0];
    let mut canvas = Canvas::new(metrics.len().div_ceil(3) as f64 * CELL[1] + 24.0);
    for (side, colour) in SIDE_COLOURS.into_iter().enumerate() {
        canvas.bar([40.0 * side as f64, 12.0], [10.0, 10.0], colour);
        canvas.text([40.0 * side as f64 + 15.0, 11.5], "start", INK, super::SIDE_LETTERS[side], WIDTH);
    }
    for (place, metric) in metrics.iter().enumerate() {
        let [left, top] = [(place % 3) as f64 * CELL[0], (place / 3) as f64 * CELL[1] + 24.0];
        let (bottom, slot) = (top + 20.0 + PLOT[1], PLOT[0] / metric.sides[0].shares.len() as f64);
        let highest =
            metric.sides.iter().flat_map(|side| &side.shares).fold(f64::MIN_POSITIVE, |highest, own| highest.max(*own));
        canvas.text([left, top + 13.0], "start", INK, &metric.name, PLOT[0]);
        for (side, colour) in SIDE_COLOURS.into_iter().enumerate() {
            for (bin, share) in metric.sides[side].shares.iter().enumerate() {
                canvas.bar(
                    [left + (bin as f64 + 0.42 * side as f64) * slot, bottom],
                    [0.42 * slot, share / highest * PLOT[1]],
                    colour,
                );
            }
        }
        canvas.bar([left, bottom + 1.0], [PLOT[0], 1.0], NEUTRAL);
        let [low, high] = metric.axis_labels();
        canvas.text([left, bottom + 15.0], "start", SUBDUED, &low, PLOT[0] / 2.0);
        canvas.text([left + PLOT[0], bottom + 15.0], "end", SUBDUED, &high, PLOT[0] / 2.0);
    }
    canvas.finish()
}
