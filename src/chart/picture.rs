//! A chart as an SVG or PNG file, dark on white, for documents and slides.

use std::fmt::Write;
use std::io;
use std::path::Path;

use resvg::{tiny_skia, usvg};

use super::{Chart, Shape};
use crate::error::{Error, Result};
use crate::export::write_file;
use crate::files::extension;
use crate::progress::Progress;
use crate::wording::shortened;

const WIDTH: f64 = 960.0;
const HEIGHT: f64 = 540.0;
/// The plot's left, top, right and bottom edges.
const FRAME: [f64; 4] = [96.0, 96.0, WIDTH - 32.0, HEIGHT - 64.0];
const PNG_SCALE: f32 = 2.0;
const INK: &str = "#1c2128";
const SUBDUED: &str = "#596170";
const GRID: &str = "#e1e5eb";
const MARK: &str = "#186add";
const OVERALL: &str = "#b35900";

impl Chart {
    /// Writes the chart to a `.png` or `.svg` file. A failure leaves an older file as it was.
    pub fn save(&self, path: &Path) -> Result<()> {
        save_picture(&self.to_svg(), path)
    }

    /// The chart as an SVG document.
    pub fn to_svg(&self) -> String {
        let mut canvas = Canvas { chart: self, svg: String::new() };
        canvas.add(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="13">"#
        ));
        canvas.add(format_args!(r#"<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>"#));
        canvas.heading();
        canvas.axes();
        canvas.marks();
        canvas.add(format_args!("</svg>"));
        canvas.svg
    }
}

/// Writes a `.png` or `.svg` file. A failure leaves an older file as it was.
pub(crate) fn save_picture(svg: &str, path: &Path) -> Result<()> {
    match extension(path).as_str() {
        "png" => write_file(path, &Progress::default(), |out| out.write_all(&png_of(svg)?)),
        "svg" => write_file(path, &Progress::default(), |out| out.write_all(svg.as_bytes())),
        _ => {
            let problem = "a picture cannot be written in this format. End the name in .png or .svg";
            Err(Error::input(&path.display().to_string(), None, problem))
        }
    }
}

fn png_of(svg: &str) -> io::Result<Vec<u8>> {
    let fonts = usvg::FontdbResolver::new(|| {
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(include_bytes!("../../assets/fonts/Inter-Regular.ttf").to_vec());
        fonts.load_font_data(include_bytes!("../../assets/fonts/Inter-SemiBold.ttf").to_vec());
        // For the scripts that Inter lacks.
        fonts.load_system_fonts();
        fonts
    });
    let resolvers = usvg::Resolvers { font: &fonts, ..usvg::Resolvers::default() };
    let tree = usvg::Tree::from_str(svg, &usvg::Options::default(), &resolvers).map_err(io::Error::other)?;
    let [width, height] = [tree.size().width(), tree.size().height()].map(|length| (length * PNG_SCALE) as u32);
    let mut pixels = tiny_skia::Pixmap::new(width, height).ok_or(io::ErrorKind::OutOfMemory)?;
    resvg::render(&tree, tiny_skia::Transform::from_scale(PNG_SCALE, PNG_SCALE), &mut pixels.as_mut());
    pixels.encode_png().map_err(io::Error::other)
}

pub(crate) fn escaped(text: &str, most: usize) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    quick_xml::escape::escape(shortened(text, most).replace(is_unfit, " ")).into_owned()
}

struct Canvas<'a> {
    chart: &'a Chart,
    svg: String,
}

impl Canvas<'_> {
    fn add(&mut self, element: std::fmt::Arguments<'_>) {
        // Writing to a `String` cannot fail.
        let _ = writeln!(self.svg, "{element}");
    }

    fn x(&self, value: f64) -> f64 {
        let (low, high) = self.chart.x.range;
        FRAME[0] + (value - low) / (high - low) * (FRAME[2] - FRAME[0])
    }

    fn y(&self, value: f64) -> f64 {
        let (low, high) = self.chart.y.range;
        FRAME[3] - (value - low) / (high - low) * (FRAME[3] - FRAME[1])
    }

    fn text(&mut self, [x, y]: [f64; 2], text: &str, colour: &str, style: &str) {
        self.add(format_args!(r#"<text x="{x:.1}" y="{y:.1}" fill="{colour}" {style}>{}</text>"#, escaped(text, 130)));
    }

    fn line(&mut self, [x1, y1, x2, y2]: [f64; 4], colour: &str, style: &str) {
        self.add(format_args!(
            r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" stroke="{colour}" {style}/>"#
        ));
    }

    fn heading(&mut self) {
        let chart = self.chart;
        self.text([32.0, 36.0], &shortened(&chart.title, 80), INK, r#"font-size="19" font-weight="600""#);
        self.text(
            [32.0, 56.0],
            &format!("{}  ·  {}", shortened(&chart.subject, 90), chart.note),
            SUBDUED,
            r#"font-size="12""#,
        );
        let lines = chart.references.iter().map(|line| {
            (&line.label, if line.is_overall { OVERALL } else { INK }, r#"stroke-width="2" stroke-dasharray="5 3""#)
        });
        let mut left = FRAME[0];
        for (label, colour, style) in [(&chart.series, MARK, r#"stroke-width="8""#)].into_iter().chain(lines) {
            self.line([left, 78.0, left + 18.0, 78.0], colour, style);
            self.text([left + 24.0, 82.0], label, SUBDUED, "");
            left += 44.0 + label.chars().count() as f64 * 7.0;
        }
    }

    fn axes(&mut self) {
        let (chart, [left, top, right, bottom]) = (self.chart, FRAME);
        for tick in chart.y.ticks(bottom - top, false) {
            let y = self.y(tick.at);
            self.line([left, y, right, y], GRID, "");
            self.text([left - 8.0, y + 4.0], &tick.label, SUBDUED, r#"text-anchor="end""#);
        }
        self.line([left, bottom, right, bottom], SUBDUED, "");
        for tick in chart.x.ticks(right - left, true) {
            let x = self.x(tick.at);
            self.line([x, bottom, x, bottom + 4.0], SUBDUED, "");
            self.text([x, bottom + 20.0], &tick.label, SUBDUED, r#"text-anchor="middle""#);
        }
        self.text([f64::midpoint(left, right), bottom + 46.0], &chart.x.title, INK, r#"text-anchor="middle""#);
        let middle = f64::midpoint(top, bottom);
        self.text(
            [24.0, middle],
            &shortened(&chart.y.title, 56),
            INK,
            &format!(r#"text-anchor="middle" transform="rotate(-90 24 {middle})""#),
        );
    }

    fn marks(&mut self) {
        let chart = self.chart;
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
