//! A chart as SVG, and as a table of what it draws.

use std::path::Path;

use super::canvas::{Canvas, FRAME, INK};
use super::{Chart, Shape, escaped, save_picture};
use crate::error::Result;
use crate::event::Value;
use crate::report::{Scale, Table};
use crate::search::Search;
use crate::wording::shortened;

pub(crate) const MARK: &str = "#186add";
const OVERALL: &str = "#b35900";

impl Chart {
    /// Writes the chart to a `.png` or `.svg` file. A failure leaves an older file as it was.
    pub fn save(&self, path: &Path) -> Result<()> {
        save_picture(&self.to_svg(), path)
    }

    /// The chart as an SVG document.
    pub fn to_svg(&self) -> String {
        self.drawing(true)
    }

    pub(crate) fn drawing(&self, has_heading: bool) -> String {
        let subtitle = format!("{}  ·  {}", shortened(&self.subject, 90), self.note);
        let mut canvas = Canvas::new([&self.x, &self.y], has_heading.then_some([&self.title, &subtitle]));
        let lines = self.references.iter().map(|line| {
            (&*line.label, if line.is_overall { OVERALL } else { INK }, r#"stroke-width="2" stroke-dasharray="5 3""#)
        });
        canvas.legend([(&*self.series, MARK, r#"stroke-width="8""#)].into_iter().chain(lines));
        canvas.marks(self);
        canvas.finish()
    }

    /// A row for each mark.
    pub(crate) fn table(&self) -> Table {
        let is_boxes = self.marks.iter().any(|mark| matches!(mark.shape, Shape::Box(_)));
        let median = format!("Median {}", self.y.title);
        let spread = ["Smallest", "Lower quartile", "Upper quartile", "Largest"].into_iter().filter(|_| is_boxes);
        let figures = [if is_boxes { &*median } else { &self.y.title }].into_iter().chain(spread);
        let columns = [(&*self.x.title, self.x.scale())].into_iter().chain(figures.map(|name| (name, self.y.scale())));
        let row = |mark: &super::Mark| {
            let spread = if let Shape::Box(spread) = &mark.shape { &spread[..] } else { &[] };
            let figures = [mark.y].into_iter().chain(spread.iter().copied()).map(Value::from);
            ([self.x.value(mark.x)].into_iter().chain(figures).chain([(mark.hits as i64).into()]).collect(), None)
        };
        let columns = Vec::from_iter(columns.chain([("Count", Scale::Amount)]));
        Table::of_rows(
            &columns,
            self.marks.iter().map(row).collect(),
            &Search { zone: self.zone.clone(), ..Search::default() },
        )
    }
}

impl Canvas<'_> {
    fn marks(&mut self, chart: &Chart) {
        for pair in chart.marks.windows(2).filter(|_| chart.is_joined) {
            self.line(
                [self.x(pair[0].x), self.y(pair[0].y), self.x(pair[1].x), self.y(pair[1].y)],
                MARK,
                r#"stroke-width="2""#,
            );
        }
        for mark in &chart.marks {
            let (x, y) = (self.x(mark.x), self.y(mark.y));
            self.add(format_args!(
                r#"<g fill="{MARK}"><title>{}</title>"#,
                escaped(&mark.about.replace('\n', "; "), 300)
            ));
            match mark.shape {
                Shape::Point if chart.is_joined => {
                    self.add(format_args!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5"/>"#))
                }
                Shape::Point => self.add(format_args!(
                    r#"<circle cx="{x:.1}" cy="{y:.1}" r="{:.1}" fill-opacity="0.55"/>"#,
                    mark.radius()
                )),
                Shape::Bar(width) => self.rectangle(mark.x, width, [0.0, mark.y], ""),
                Shape::Box([least, lower, upper, greatest]) => {
                    self.line([x, self.y(least), x, self.y(greatest)], MARK, r#"stroke-width="1.5""#);
                    self.rectangle(
                        mark.x,
                        0.5,
                        [lower, upper],
                        &format!(r##"fill="#d5e4fa" stroke="{MARK}" stroke-width="1.5""##),
                    );
                    self.line([self.x(mark.x - 0.25), y, self.x(mark.x + 0.25), y], MARK, r#"stroke-width="3""#);
                }
            }
            self.add(format_args!("</g>"));
        }
        for reference in &chart.references {
            let (x, y) = (self.x(reference.at), self.y(reference.at));
            let ends = if reference.is_vertical { [x, FRAME[1], x, FRAME[3]] } else { [FRAME[0], y, FRAME[2], y] };
            self.line(
                ends,
                if reference.is_overall { OVERALL } else { INK },
                r#"stroke-width="2" stroke-dasharray="5 3""#,
            );
        }
    }

    fn rectangle(&mut self, middle: f64, width: f64, ends: [f64; 2], style: &str) {
        let (left, right, [a, b]) =
            (self.x(middle - width / 2.0), self.x(middle + width / 2.0), ends.map(|end| self.y(end)));
        self.add(format_args!(
            r#"<rect x="{left:.1}" y="{:.1}" width="{:.1}" height="{:.1}" {style}/>"#,
            a.min(b),
            right - left,
            (a - b).abs().max(1.0)
        ));
    }
}
