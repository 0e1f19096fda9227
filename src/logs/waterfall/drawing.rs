//! A waterfall as SVG, dark on white.

use super::{Waterfall, WaterfallRow};
use crate::chart::{Axis, CATEGORIES, escaped};
use crate::event::readable_span;
use crate::report::Scale;
use crate::sorting::Arrange;
use crate::wording::counted;

/// More would not fit on two pages.
const MOST_ROWS: usize = 100;
const WIDTH: f64 = 960.0;
const ROW: f64 = 20.0;
const TOP: f64 = 62.0;
/// Where the bars begin and end.
const LANE: [f64; 2] = [370.0, WIDTH - 130.0];
const INDENT: f64 = 10.0;
const DEEPEST_INDENT: usize = 14;
const LETTER: f64 = 6.4;
const INK: &str = "#1c2128";
const SUBDUED: &str = "#596170";
const ERROR: &str = "#bb1f1f";
const WARNING: &str = "#855400";

fn text([x, y]: [f64; 2], colour: &str, anchor: &str, content: &str) -> String {
    format!(
        "<text x=\"{x:.1}\" y=\"{y:.1}\" fill=\"{colour}\" text-anchor=\"{anchor}\">{}</text>\n",
        escaped(content, 160)
    )
}

fn bar([left, right]: [f64; 2], middle: f64, height: f64, colour: &str) -> String {
    let (x, y, width) = (left.min(right), middle - height / 2.0, (right - left).abs().max(1.5));
    format!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height}\" rx=\"1.5\" fill=\"{colour}\"/>\n")
}

impl Waterfall {
    pub(crate) fn drawing(&self) -> String {
        let chosen = self.weightiest_rows();
        let bottom = TOP + chosen.len() as f64 * ROW;
        let height = bottom + 34.0;
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
            font-family=\"Inter, Helvetica, Arial, sans-serif\" font-size=\"12\">\n\
            <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"white\"/>\n"
        );
        let heading = text([16.0, 26.0], INK, "start", &format!("{}  ·  {}", self.title, readable_span(self.seconds)));
        svg += &format!("<g font-size=\"15\" font-weight=\"600\">{heading}</g>\n");
        for tick in
            Axis::of_numbers("", (0.0, self.seconds.max(1e-6)), Scale::Span, false).ticks(LANE[1] - LANE[0], true)
        {
            let x = self.x(tick.at);
            svg += &format!("<line x1=\"{x:.1}\" y1=\"{TOP}\" x2=\"{x:.1}\" y2=\"{bottom}\" stroke=\"#e1e5eb\"/>\n");
            svg += &text([x, TOP - 8.0], SUBDUED, "middle", &tick.label);
        }
        svg += &text([WIDTH - 72.0, TOP - 8.0], SUBDUED, "end", "Total");
        svg += &text([WIDTH - 12.0, TOP - 8.0], SUBDUED, "end", "Self");
        svg.extend(chosen.iter().enumerate().map(|(place, row)| self.row_svg(row, TOP + (place as f64 + 0.5) * ROW)));
        let more = (self.rows.len() - chosen.len()) as u64 + self.left_out;
        let more = if more > 0 { format!(" Not drawn: {}.", counted(more, "more row")) } else { String::new() };
        let key = format!("The dark line is the critical path. Errors are red, and dots are log lines.{more}");
        svg + &text([16.0, bottom + 22.0], SUBDUED, "start", &key) + "</svg>\n"
    }

    /// Errors come first, then the critical path, then length. A row weighs as much as its weightiest descendant, so
    /// none is drawn without its ancestors.
    fn weightiest_rows(&self) -> Vec<&WaterfallRow> {
        let micros = |seconds: f64| (seconds * 1e6) as i64;
        // For each depth, the weightiest of the rows that follow and have not met their parent yet.
        let (mut below, mut weighed) = (Vec::new(), Vec::new());
        for (number, row) in self.rows.iter().enumerate().rev() {
            let is_marked = row.is_error() || (!row.flaws.is_empty() && row.extent.is_some());
            let own = (is_marked, micros(row.critical_seconds()), micros(row.seconds().unwrap_or(0.0)));
            below.resize(row.depth + 2, Default::default());
            let weight = below.pop().map_or(own, |child| own.max(child));
            below[row.depth] = weight.max(below[row.depth]);
            weighed.push((std::cmp::Reverse(weight), number));
        }
        weighed.sort_unstable();
        weighed.truncate(MOST_ROWS);
        weighed.arrange_by_key(|(_, number)| *number);
        weighed.into_iter().map(|(_, number)| &self.rows[number]).collect()
    }

    fn x(&self, seconds: f64) -> f64 {
        LANE[0] + seconds / self.seconds.max(1e-6) * (LANE[1] - LANE[0])
    }

    fn row_svg(&self, row: &WaterfallRow, middle: f64) -> String {
        let (left, base) = (16.0 + row.depth.min(DEEPEST_INDENT) as f64 * INDENT, middle + 4.0);
        let service = row.service.map_or(SUBDUED, |number| CATEGORIES[number % CATEGORIES.len()]);
        let (ink, fill) =
            if row.is_error() { (ERROR, ERROR) } else { (if row.is_span { INK } else { SUBDUED }, service) };
        let label = format!("{}  {}", self.service_of(row), row.name);
        let label = crate::wording::shortened(label.trim(), ((LANE[0] - left - 16.0) / LETTER) as usize);
        let mut svg = bar([left, left + 3.0], middle, 12.0, service) + &text([left + 8.0, base], ink, "start", &label);
        let ends = row.extent.map(|ends| ends.map(|seconds| self.x(seconds)));
        match (ends, row.seconds()) {
            (Some(ends), Some(seconds)) => {
                svg += &format!("<g fill-opacity=\"0.7\">{}</g>", bar(ends, middle, 12.0, fill));
                svg.extend(row.critical.iter().map(|ends| bar(ends.map(|own| self.x(own)), middle, 3.0, INK)));
                svg += &text([WIDTH - 72.0, base], INK, "end", &readable_span(seconds));
                svg += &text([WIDTH - 12.0, base], SUBDUED, "end", &readable_span(row.self_seconds));
            }
            (Some([x, _]), None) => {
                svg += &format!("<circle cx=\"{x:.1}\" cy=\"{middle}\" r=\"3.5\" fill=\"{fill}\"/>\n")
            }
            (None, _) => {}
        }
        if !row.flaws.is_empty() {
            let [first, last] = ends.map_or([LANE[0]; 2], |[a, b]| [a.min(b), a.max(b)]);
            svg += &match (first - LANE[0], LANE[1] - last) {
                (before, after) if before.max(after) < 130.0 => {
                    text([first + 6.0, base], INK, "start", &row.flaws_text())
                }
                (before, after) if before > after => text([first - 6.0, base], WARNING, "end", &row.flaws_text()),
                _ => text([last + 6.0, base], WARNING, "start", &row.flaws_text()),
            };
        }
        svg
    }
}
