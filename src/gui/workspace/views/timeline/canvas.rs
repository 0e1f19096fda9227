//! What all views of dots share: the part in viewport, its picture, and painting that.

use egui::{Color32, ColorImage, Key, Painter, Pos2, Rect, Response, TextureHandle, TextureOptions, Ui, pos2};

use crate::chart::TimeScale;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{Palette, palette};
use crate::gui::widgets::{TypeMark, tip};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::{Dot, Dots, InstanceId, Picture, Scale, Subject, Tick, Viewport};

pub(super) const GESTURES: &str = "The wheel zooms, and with Ctrl only time\nDragging pans; with Shift it keeps a time range\nW and S zoom, A and D pan\nA double click shows everything";
/// Ten microseconds, and ten thousand years.
const SECONDS_IN_SIGHT: (f64, f64) = (1e-5, 3.2e11);
const HOVER_RADIUS: f32 = 10.0;

#[derive(Clone, PartialEq)]
struct Question {
    dots: Shared<Dots>,
    viewport: Viewport,
    selected: Option<InstanceId>,
    is_tunnel: bool,
    is_dark: bool,
}

pub(super) struct Drawn {
    question: Question,
    pub picture: Picture,
    density: Option<TextureHandle>,
}

/// Keeps the zoom for as long as the dots are the same, or have only been joined by newer events.
#[derive(Default)]
pub(crate) struct Canvas {
    /// With the generation of the archive that the dots are of.
    viewport: Option<(Shared<Dots>, u64, Viewport)>,
    drawn: Latest<Question, Drawn>,
}

fn whole_viewport(dots: &Dots) -> Viewport {
    let (low, high) = dots.seconds;
    let margin = if high > low { (high - low) * 0.02 } else { 30.0 };
    Viewport { seconds: (low - margin, high + margin), rows: (0.0, dots.row_count() as f64), size: [0.0; 2] }
}

impl Canvas {
    pub(super) fn viewport(
        &mut self,
        context: &ViewContext<'_>,
        dots: &Shared<Dots>,
        response: &Response,
    ) -> &mut Viewport {
        if let Some((known, generation, viewport)) = self.viewport.take_if(|(known, ..)| known != dots) {
            let is_zoomed = Viewport { size: [0.0; 2], ..viewport } != whole_viewport(&known);
            let has_grown = generation < context.generation && known.origin == dots.origin;
            self.viewport = (is_zoomed && has_grown).then(|| (dots.clone(), context.generation, viewport));
        }
        self.viewport.take_if(|_| response.double_clicked());
        &mut self.viewport.get_or_insert_with(|| (dots.clone(), context.generation, whole_viewport(dots))).2
    }

    /// The latest picture of these dots. While the user zooms it is of an earlier viewport.
    pub(super) fn drawn(
        &mut self,
        ui: &Ui,
        context: &ViewContext<'_>,
        dots: &Shared<Dots>,
        viewport: Viewport,
        selected: Option<InstanceId>,
        is_tunnel: bool,
    ) -> Option<&Drawn> {
        let palette = palette(ui);
        let question = Question { dots: dots.clone(), viewport, selected, is_tunnel, is_dark: ui.visuals().dark_mode };
        let drawn = self.drawn.ask(context.jobs, &question, || {
            let context = ui.ctx().clone();
            move |question: Question, _: &_| {
                let Question { dots, viewport, selected, .. } = &question;
                let picture =
                    if is_tunnel { dots.tunnel(viewport, *selected) } else { dots.picture(viewport, *selected) };
                let image = (!picture.density.is_empty()).then(|| density_image(dots, &picture, palette));
                Ok(Drawn {
                    density: image.map(|image| context.load_texture("density", image, TextureOptions::NEAREST)),
                    picture,
                    question,
                })
            }
        });
        drawn.filter(|drawn| drawn.question.dots == *dots && drawn.question.is_tunnel == is_tunnel)
    }
}

fn class_colour(dots: &Dots, class: usize, palette: &Palette) -> Color32 {
    let class = &dots.classes[class];
    class.colour.map_or(palette.subdued, |colour| palette.category(colour, crate::Severity::of_type(&class.name)))
}

/// Any cell with an event stays visible, and fuller ones grow stronger by the logarithm.
fn density_image(dots: &Dots, picture: &Picture, palette: &Palette) -> ColorImage {
    let fullest =
        (picture.density.iter().map(|(count, _)| *count).max().unwrap_or(1) as f32).ln().max(f32::MIN_POSITIVE);
    let pixel = |&(count, class): &(u32, u8)| match count {
        0 => Color32::TRANSPARENT,
        _ => class_colour(dots, class.into(), palette).gamma_multiply(0.62 + 0.38 * (count as f32).ln() / fullest),
    };
    ColorImage::new(picture.cells, picture.density.iter().map(pixel).collect())
}

impl Drawn {
    /// `place` gives the point on screen for a place in the picture.
    pub fn paint(&self, ui: &Ui, painter: &Painter, radius: f32, place: impl Fn([f64; 2]) -> Pos2) {
        let (palette, dots, [across, down]) = (palette(ui), &self.question.dots, self.picture.bounds);
        // The rest is dimmed beside a selection, so that its colours survive.
        let strength = |row: Option<usize>| {
            if self.picture.selected_row.is_some() && row != self.picture.selected_row { 0.45 } else { 1.0 }
        };
        if let Some(density) = &self.density {
            let rect = Rect::from_two_pos(place([across.0, down.0]), place([across.1, down.1]));
            painter.image(
                density.id(),
                rect,
                Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                Color32::WHITE.gamma_multiply(strength(None)),
            );
        }
        for dot in &self.picture.dots {
            let (at, colour) =
                (place(dot.at), class_colour(dots, dot.class, palette).gamma_multiply(strength(Some(dot.row))));
            if dot.length > 0.0 && !self.question.is_tunnel {
                painter.hline(
                    at.x..=place([dot.at[0] + dot.length, dot.at[1]]).x.min(painter.clip_rect().right()),
                    at.y,
                    (radius, colour.gamma_multiply(0.6)),
                );
            }
            TypeMark::nth(dots.classes[dot.class].colour.unwrap_or(0)).paint(painter, at, radius, colour);
        }
        let path: Vec<Pos2> = self.picture.selected_path.iter().map(|&at| place(at)).collect();
        path.windows(2).for_each(|leg| _ = painter.line_segment([leg[0], leg[1]], (1.2, palette.strong)));
        // In a thin or a full row the rings would only be a blot.
        let ringed = path.iter().filter(|_| path.len() <= 40 && (self.question.is_tunnel || radius > 3.0));
        ringed.for_each(|&at| _ = painter.circle_stroke(at, radius + 2.5, (1.2, palette.strong)));
    }

    /// Tells of the dot under the pointer. A click selects its instance, and in a selected one or in a lane the event.
    pub fn point(
        &self,
        ui: &Ui,
        context: &ViewContext<'_>,
        response: &Response,
        place: impl Fn([f64; 2]) -> Pos2,
        user: &mut Place,
    ) -> bool {
        let (Some(pointer), dots) = (response.hover_pos().filter(|_| !response.dragged()), &self.question.dots) else {
            return false;
        };
        let distance = |dot: &&Dot| place(dot.at).distance_sq(pointer);
        let nearest = self
            .picture
            .dots
            .iter()
            .filter(|dot| distance(dot) < HOVER_RADIUS.powi(2))
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let Some(dot) = nearest else { return false };
        ui.painter().circle_stroke(place(dot.at), 7.0, (1.5, palette(ui).strong));
        let (event_type, class) = (&context.info.types[dot.event_type].0, &dots.classes[dot.class].name);
        let is_by_type = user.state::<super::TimelineView>().dots.class_by.is_none();
        let value = if class == event_type || is_by_type { String::new() } else { format!("\n{class}") };
        tip(response, &format!("{event_type}\n{}{value}", dot.time.readable(context.zone)));
        match dots.instance_at(dot.row).filter(|_| self.picture.selected_row != Some(dot.row)) {
            _ if !response.clicked() => {}
            Some(instance) => user.select(Some(Subject::Instance(instance))),
            None => user.follow(Subject::Event(dot.event)),
        }
        true
    }
}

/// How much the wheel, a pinch and the keys zoom in on this frame, and how much of that is meant for time alone.
pub(super) fn zoom_of(ui: &Ui, response: &Response) -> (f64, f64) {
    if response.clicked() || response.drag_started() {
        response.request_focus();
    }
    let (is_hovered, has_focus) = (response.hovered(), response.has_focus());
    ui.input(|input| {
        let by_keys = if has_focus {
            1.3_f64.powi(input.num_presses(Key::W) as i32 - input.num_presses(Key::S) as i32)
        } else {
            1.0
        };
        match is_hovered {
            true => (f64::from(input.smooth_scroll_delta.y / 160.0).exp(), f64::from(input.zoom_delta()) * by_keys),
            false => (1.0, by_keys),
        }
    })
}

/// The share of the time in viewport by which the keys pan.
pub(super) fn pan_of(ui: &Ui, response: &Response) -> f64 {
    if response.has_focus() {
        ui.input(|input| input.num_presses(Key::D) as f64 - input.num_presses(Key::A) as f64) * 0.15
    } else {
        0.0
    }
}

/// Zooms in by `factor`, keeping still what lies at `fraction` of the range, then shifts by a share of it.
pub(super) fn moved(
    (low, high): (f64, f64),
    factor: f64,
    fraction: f64,
    shift: f64,
    (shortest, longest): (f64, f64),
) -> (f64, f64) {
    if factor == 1.0 && shift == 0.0 {
        return (low, high);
    }
    let length = ((high - low) / factor).clamp(shortest, longest);
    let start = low + (high - low) * fraction + length * (shift - fraction);
    (start, start + length)
}

pub(super) fn move_time(viewport: &mut Viewport, factor: f64, fraction: f64, shift: f64) {
    // Far from the origin, an `f64` has no digits left for microseconds.
    let shortest = SECONDS_IN_SIGHT.0.max(viewport.seconds.0.abs() * 1e-13);
    viewport.seconds = moved(viewport.seconds, factor, fraction, shift, (shortest, SECONDS_IN_SIGHT.1));
}

pub(super) fn clock(dots: &Dots, context: &ViewContext<'_>) -> Option<TimeScale> {
    dots.origin.map(|origin| TimeScale { origin, zone: context.zone.clone() })
}

/// At most about `count` ticks for the time in viewport.
pub(super) fn ticks(dots: &Dots, context: &ViewContext<'_>, (low, high): (f64, f64), count: f32) -> Vec<Tick> {
    let least_step = (high - low) / f64::from(count.max(1.0));
    clock(dots, context)
        .map_or_else(|| TimeScale::span_ticks(low, high, least_step), |clock| clock.ticks(low, high, least_step))
}

/// The time at these seconds, as finely as the viewport can tell it.
pub(super) fn time_text(dots: &Dots, context: &ViewContext<'_>, viewport: &Viewport, seconds: f64) -> String {
    let Some(clock) = clock(dots, context) else { return Scale::Span.show_figure(Some(seconds)) };
    let layout = match viewport.seconds.1 - viewport.seconds.0 {
        ..600.0 => "%Y-%m-%d %H:%M:%S%.6f",
        ..86_400.0 => "%Y-%m-%d %H:%M:%S",
        _ => "%Y-%m-%d %H:%M",
    };
    context.zone.clock_at(clock.time(seconds)).strftime(layout).to_string()
}
