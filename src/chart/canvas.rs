//! A plot with two axes as SVG, dark on white, for documents and slides.

use std::fmt::Write;

use super::{Axis, escaped};
use crate::wording::shortened;

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 540.0;
/// The plot's left, top, right and bottom edges.
pub(crate) const FRAME: [f64; 4] = [96.0, 96.0, WIDTH - 32.0, HEIGHT - 64.0];
/// What stands above this is left off where a page has a heading of its own.
const HEADING_HEIGHT: f64 = 64.0;
pub(crate) const INK: &str = "#1c2128";
const SUBDUED: &str = "#596170";
const GRID: &str = "#e1e5eb";
/// As in the window's light theme.
pub(crate) const CATEGORIES: [&str; 7] = ["#b87c00", "#2791cf", "#008a64", "#7a4fc9", "#004f8f", "#6e7b00", "#b8588d"];

pub(crate) struct Canvas<'a> {
    axes: [&'a Axis; 2],
    svg: String,
}

impl<'a> Canvas<'a> {
    /// `heading` is a title, and a line under it.
    pub fn new(axes: [&'a Axis; 2], heading: Option<[&str; 2]>) -> Self {
        let top = if heading.is_some() { 0.0 } else { HEADING_HEIGHT };
        let (mut canvas, height) = (Self { axes, svg: String::new() }, HEIGHT - top);
        canvas.add(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 {top} {WIDTH} {height}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="13">"#
        ));
        canvas.add(format_args!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#));
        if let Some([title, subtitle]) = heading {
            canvas.text([32.0, 36.0], &shortened(title, 80), INK, r#"font-size="19" font-weight="600""#);
            canvas.text([32.0, 56.0], subtitle, SUBDUED, r#"font-size="12""#);
        }
        canvas.draw_axes();
        canvas
    }

    pub fn finish(self) -> String {
        self.svg + "</svg>\n"
    }

    /// Each key is a label, a colour, and the style of its line. Those that do not fit are counted.
    pub fn legend<'k>(&mut self, keys: impl IntoIterator<Item = (&'k str, &'k str, &'k str)>) {
        let (mut left, mut keys) = (FRAME[0], keys.into_iter());
        while let Some((label, colour, style)) = keys.next() {
            let label = shortened(label, 40);
            let width = 40.0 + label.chars().count() as f64 * 7.0;
            if left + width > FRAME[2] - 40.0 {
                return self.text([left, 82.0], &format!("+{}", 1 + keys.count()), SUBDUED, "");
            }
            self.line([left, 78.0, left + 18.0, 78.0], colour, style);
            self.text([left + 24.0, 82.0], &label, SUBDUED, "");
            left += width;
        }
    }

    pub fn add(&mut self, element: std::fmt::Arguments<'_>) {
        // Writing to a `String` cannot fail.
        let _ = writeln!(self.svg, "{element}");
    }

    pub fn x(&self, value: f64) -> f64 {
        let (low, high) = self.axes[0].range;
        FRAME[0] + (value - low) / (high - low) * (FRAME[2] - FRAME[0])
    }

    pub fn y(&self, value: f64) -> f64 {
        let (low, high) = self.axes[1].range;
        FRAME[3] - (value - low) / (high - low) * (FRAME[3] - FRAME[1])
    }

    pub fn text(&mut self, [x, y]: [f64; 2], text: &str, colour: &str, style: &str) {
        self.add(format_args!(r#"<text x="{x:.1}" y="{y:.1}" fill="{colour}" {style}>{}</text>"#, escaped(text, 130)));
    }

    pub fn line(&mut self, [x1, y1, x2, y2]: [f64; 4], colour: &str, style: &str) {
        self.add(format_args!(
            r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{colour}" {style}/>"#
        ));
    }

    fn draw_axes(&mut self) {
        let ([across, up], [left, top, right, bottom]) = (self.axes, FRAME);
        for tick in up.ticks(bottom - top, false) {
            let y = self.y(tick.at);
            self.line([left, y, right, y], GRID, "");
            self.text([left - 8.0, y + 4.0], &shortened(&tick.label, 12), SUBDUED, r#"text-anchor="end""#);
        }
        self.line([left, bottom, right, bottom], SUBDUED, "");
        for tick in across.ticks(right - left, true) {
            let x = self.x(tick.at);
            self.line([x, bottom, x, bottom + 4.0], SUBDUED, "");
            self.text([x, bottom + 20.0], &tick.label, SUBDUED, r#"text-anchor="middle""#);
        }
        self.text([f64::midpoint(left, right), bottom + 46.0], &across.title, INK, r#"text-anchor="middle""#);
        let middle = f64::midpoint(top, bottom);
        self.text(
            [24.0, middle],
            &shortened(&up.title, 56),
            INK,
            &format!(r#"text-anchor="middle" transform="rotate(-90 24 {middle})""#),
        );
    }
}
