//! A map as an SVG document, dark on white.

use std::fmt::Write;

use super::{
    MAP_BOX_PADDING, MAP_FIGURE_SIZE, MAP_NAME_SIZE, MAP_TERMINAL_RADIUS, MapBox, MapLine, ProcessMap, Tone, text_width,
};
use crate::chart::escaped;
use crate::process::layout::Point;
use crate::wording::shortened;

/// The room for which a map in a file or a report is laid out.
pub(crate) const MAP_PAGE: Point = [1000.0, 1300.0];
const MARGIN: f32 = 24.0;
const LINE_HEIGHT: f32 = 18.0;
const LONGEST_LINE: usize = 160;

type Colour = [u8; 3];
const INK: Colour = [0x1c, 0x21, 0x28];
const SUBDUED: Colour = [0x59, 0x61, 0x70];
const LINE: Colour = [0x8a, 0x93, 0xa2];
const BOX: Colour = [0xf3, 0xf5, 0xf8];
const BLUE: Colour = [0x18, 0x6a, 0xdd];
const RED: Colour = [0xcf, 0x2e, 0x1c];
const GREEN: Colour = [0x00, 0x8a, 0x64];

fn hex([red, green, blue]: Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// `base`, moved towards the tone's colour by at most `most`.
fn toned(base: Colour, tone: Tone, most: f32) -> String {
    let (colour, strength) = match tone {
        Tone::Plain => (base, 0.0),
        Tone::Frequency(strength) => (BLUE, strength),
        Tone::Time(strength) => (RED, strength),
        Tone::Difference(signed) => (if signed < 0.0 { BLUE } else { RED }, signed.abs()),
    };
    let mix = |from: u8, to: u8| (f32::from(from) + (f32::from(to) - f32::from(from)) * strength.min(1.0) * most) as u8;
    hex([0, 1, 2].map(|channel| mix(base[channel], colour[channel])))
}

fn listed(points: &[Point]) -> String {
    points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

struct Canvas(String);

impl Canvas {
    fn add(&mut self, element: std::fmt::Arguments<'_>) {
        // Writing to a `String` cannot fail.
        let _ = writeln!(self.0, "{element}");
    }

    /// `y` is the middle of the line.
    fn text(&mut self, [x, y]: Point, text: &str, size: f32, colour: &str, style: &str) {
        let (baseline, text) = (y + 0.36 * size, escaped(text, LONGEST_LINE + 1));
        self.add(format_args!(
            r#"<text x="{x:.1}" y="{baseline:.1}" font-size="{size}" fill="{colour}" {style}>{text}</text>"#
        ));
    }

    fn open_group(&mut self, about: &str) {
        self.add(format_args!("<g><title>{}</title>", escaped(&about.replace('\n', "; "), 400)));
    }

    fn line(&mut self, line: &MapLine) {
        let ((shaft, head), colour) = (line.arrow(), toned(LINE, line.mark.tone, 1.0));
        let (width, dashes) = (line.width, if line.is_terminal() { r#"stroke-dasharray="4 3""# } else { "" });
        self.open_group(&line.mark.about);
        self.add(format_args!(
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="{width:.1}" stroke-linejoin="round" {dashes}/>"#,
            listed(&shaft)
        ));
        self.add(format_args!(r#"<polygon points="{}" fill="{colour}"/></g>"#, listed(&head)));
    }

    fn label(&mut self, line: &MapLine) {
        let colour = toned(if line.is_terminal() { SUBDUED } else { INK }, line.mark.tone, 0.9);
        let halo =
            r#"text-anchor="middle" stroke="white" stroke-width="4" stroke-linejoin="round" paint-order="stroke""#;
        self.text(line.route.label, &line.mark.text, MAP_FIGURE_SIZE, &colour, halo);
    }

    fn step(&mut self, step: &MapBox, is_stacked: bool) {
        let ([x, y], [width, height], ink) = (step.centre, step.size, hex(INK));
        let (fill, outline) = (toned(BOX, step.mark.tone, 0.38), toned(LINE, step.mark.tone, 1.0));
        self.open_group(&step.mark.about);
        self.add(format_args!(
            r#"<rect x="{:.1}" y="{:.1}" width="{width:.1}" height="{height}" rx="5" fill="{fill}" stroke="{outline}"/>"#,
            x - width / 2.0,
            y - height / 2.0
        ));
        let reach = width / 2.0 - MAP_BOX_PADDING;
        let [(name_at, name_anchor), (figure_at, figure_anchor)] = match is_stacked {
            _ if step.mark.text.is_empty() => [([x, y], "middle"); 2],
            true => [([x, y - 8.0], "middle"), ([x, y + 9.0], "middle")],
            false => [([x - reach, y], "start"), ([x + reach, y], "end")],
        };
        self.text(
            name_at,
            &step.name,
            MAP_NAME_SIZE,
            &ink,
            &format!(r#"font-weight="600" text-anchor="{name_anchor}""#),
        );
        self.text(figure_at, &step.mark.text, MAP_FIGURE_SIZE, &ink, &format!(r#"text-anchor="{figure_anchor}""#));
        self.add(format_args!("</g>"));
    }
}

impl ProcessMap {
    /// The map under a title, with its legend and what it leaves out. An empty title takes no room.
    pub fn to_svg(&self, title: &str) -> String {
        let remarks = [self.legend.clone(), self.extent()].into_iter().chain(self.flow.notes.iter().cloned());
        let remarks: Vec<String> =
            remarks.filter(|own| !own.is_empty()).map(|own| shortened(&own, LONGEST_LINE).into()).collect();
        let (title, top) = (shortened(title, 80), if title.is_empty() { MARGIN / 2.0 } else { MARGIN + 24.0 });
        let widths = remarks.iter().map(|remark| text_width(remark, MAP_FIGURE_SIZE)).chain([text_width(&title, 20.0)]);
        let width = (widths.fold(self.size[0], f32::max) + 2.0 * MARGIN).ceil();
        let bottom = top + self.size[1] + LINE_HEIGHT;
        let height = (bottom + LINE_HEIGHT * remarks.len() as f32 + MARGIN / 4.0).ceil();

        let mut canvas = Canvas(String::new());
        canvas.add(format_args!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="Inter, Helvetica, Arial, sans-serif">"#
        ));
        canvas.add(format_args!(r#"<rect width="{width}" height="{height}" fill="white"/>"#));
        canvas.text([MARGIN, MARGIN + 4.0], &title, 19.0, &hex(INK), r#"font-weight="600""#);
        for (row, remark) in remarks.iter().enumerate() {
            canvas.text([MARGIN, bottom + LINE_HEIGHT * row as f32], remark, MAP_FIGURE_SIZE, &hex(SUBDUED), "");
        }
        canvas.add(format_args!(r#"<g transform="translate({:.1} {top})">"#, (width - self.size[0]) / 2.0));
        self.lines.iter().for_each(|line| canvas.line(line));
        self.lines.iter().filter(|line| !line.mark.text.is_empty()).for_each(|line| canvas.label(line));
        self.boxes.iter().for_each(|step| canvas.step(step, self.is_sideways));
        let ([[x, y], end], radius) = (self.terminals, MAP_TERMINAL_RADIUS);
        canvas.add(format_args!(
            r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{}"><title>Start</title></circle>"#,
            hex(GREEN)
        ));
        let ([x, y], side) = (end.map(|middle| middle - radius), 2.0 * radius);
        canvas.add(format_args!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{side}" height="{side}" rx="3" fill="{}"><title>End</title></rect></g></svg>"#,
            hex(SUBDUED)
        ));
        canvas.0
    }
}
