//! Time across and rows down: instances in the dotted chart, or one instance's types in lanes.

use egui::{Align, Align2, Painter, Pos2, Rect, Response, Sense, Ui, pos2, vec2};

use super::canvas::{self, Canvas, Drawn};
use crate::gui::jobs::Shared;
use crate::gui::theme::{SMALL, mono, palette, regular};
use crate::gui::widgets::{Line, dragged_rect};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::diagram::rough_width;
use crate::gui::workspace::place::Place;
use crate::wording::{counted, grouped};
use crate::{Dots, InstanceId, Scale, Subject, Viewport};

pub(crate) const LANE_HEIGHT: f32 = 18.0;
const AXIS_HEIGHT: f32 = 20.0;
const GAPS_HEIGHT: f32 = 18.0;
const TALLEST_ROW: f32 = 36.0;
/// Beyond this many dots, the line that joins them in order is only a scribble.
const MOST_JOINED: usize = 200;

/// Where seconds and rows are on screen.
#[derive(Clone, Copy)]
struct Frame {
    rect: Rect,
    viewport: Viewport,
}

impl Frame {
    fn place(self, [seconds, row]: [f64; 2]) -> Pos2 {
        let share = |value: f64, (low, high): (f64, f64)| ((value - low) / (high - low)) as f32;
        self.rect.lerp_inside(vec2(share(seconds, self.viewport.seconds), share(row, self.viewport.rows)))
    }

    fn x(self, seconds: f64) -> f32 {
        self.place([seconds, 0.0]).x
    }

    fn value(self, point: Pos2) -> [f64; 2] {
        let share = (point - self.rect.min) / self.rect.size();
        [(self.viewport.seconds, share.x), (self.viewport.rows, share.y)]
            .map(|((low, high), share)| low + (high - low) * f64::from(share))
    }

    fn row_height(self) -> f32 {
        self.rect.height() / (self.viewport.rows.1 - self.viewport.rows.0) as f32
    }
}

/// Fills the room that is left. `name` is for screen readers.
pub(crate) fn rows_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    canvas: &mut Canvas,
    dots: &Shared<Dots>,
    selected: Option<InstanceId>,
    name: &str,
    place: &mut Place,
) {
    let (palette, has_lanes, (id, whole)) =
        (palette(ui), dots.lane_at(0).is_some(), ui.allocate_space(ui.available_size()));
    let longest_name =
        (0..dots.row_count().min(200)).filter_map(|row| dots.lane_at(row)).map(rough_width).reduce(f32::max);
    let gutter = longest_name.map_or(grouped(dots.row_count() as u64).len() as f32 * 7.0 + 14.0, |width| {
        (width * 0.95 + 14.0).min(whole.width() * 0.27)
    });
    let top = whole.top() + if has_lanes { GAPS_HEIGHT } else { 0.0 };
    let bottom = (whole.bottom() - AXIS_HEIGHT).min(top + TALLEST_ROW * dots.row_count() as f32).max(top + 1.0);
    let rect = Rect::from_x_y_ranges(whole.left() + gutter..=whole.right(), top..=bottom);
    let response = ui.interact(rect, id, Sense::click_and_drag());

    let viewport = canvas.viewport(context, dots, &response);
    viewport.size = rect.size().into();
    navigate(ui, &response, viewport, dots.row_count(), rect.height() < 12.0 * dots.row_count() as f32);
    let (frame, painter) = (Frame { rect, viewport: *viewport }, ui.painter_at(rect.expand2(vec2(0.0, 4.0))));
    paint_axes(ui, context, dots, frame, whole);
    let Some(drawn) = canvas.drawn(ui, context, dots, frame.viewport, selected, false) else { return };
    let picture = &drawn.picture;
    response.widget_info(|| {
        egui::WidgetInfo::labeled(
            egui::Role::Image,
            true,
            format!("{name}: {} in view", counted(picture.events, "event")),
        )
    });

    if let Some(row) = picture.selected_row {
        let band =
            egui::Rangef::point(frame.place([0.0, row as f64 + 0.5]).y).expand(frame.row_height().max(3.0) / 2.0);
        painter.rect_filled(Rect::from_x_y_ranges(rect.x_range(), band), 0.0, palette.selection);
    }
    let radius = (frame.row_height() * 0.3).clamp(1.8, 4.5);
    if has_lanes {
        paint_course(ui, context, &painter, frame, drawn, radius);
    }
    drawn.paint(ui, &painter, radius, |at| frame.place(at));
    let own = picture.dots.iter().find(|dot| place.selection == Some(Subject::Event(dot.event)));
    own.iter().for_each(|dot| _ = painter.circle_stroke(frame.place(dot.at), radius + 4.5, (2.0, palette.strong)));

    let is_on_a_dot = drawn.point(ui, context, &response, |at| frame.place(at), place);
    if let Some(pointer) = response.hover_pos().filter(|_| !is_on_a_dot) {
        let [seconds, row] = frame.value(pointer);
        paint_pointer(ui, frame, pointer.x, &canvas::time_text(dots, context, &frame.viewport, seconds));
        if let Some(instance) =
            dots.instance_at(row as usize).filter(|_| response.clicked() && !response.double_clicked())
        {
            place.select(Some(Subject::Instance(instance)));
        }
    }
    if let Some((dragged, clock)) = dragged_rect(ui, &response)
        .filter(|_| ui.input(|input| input.modifiers.shift))
        .zip(canvas::clock(dots, context))
    {
        painter.rect_filled(
            Rect::from_x_y_ranges(dragged.x_range(), rect.y_range()),
            0.0,
            palette.link.gamma_multiply(0.2),
        );
        if response.drag_stopped() {
            let [from, to] = [dragged.min, dragged.max].map(|corner| frame.value(corner)[0]);
            // To round times, as fine as a few points on screen.
            let round = |seconds: f64| {
                clock
                    .round_times(
                        seconds,
                        (frame.viewport.seconds.1 - frame.viewport.seconds.0) / f64::from(rect.width()),
                    )
                    .map(|(x, _)| clock.time(x))
            };
            place.search.set_range(round(from).next(), round(to).nth(1), context.zone);
        }
    }
}

fn navigate(ui: &Ui, response: &Response, viewport: &mut Viewport, row_count: usize, has_crowded_rows: bool) {
    let (rect, (both, time_alone)) = (response.rect, canvas::zoom_of(ui, response));
    let fraction = (response.hover_pos().unwrap_or(rect.center()) - rect.min) / rect.size();
    let (is_choosing, sideways) =
        ui.input(|input| (input.modifiers.shift, if response.hovered() { input.smooth_scroll_delta.x } else { 0.0 }));
    let shift =
        -(if is_choosing { egui::Vec2::ZERO } else { response.drag_delta() } + vec2(sideways, 0.0)) / rect.size();
    canvas::move_time(
        viewport,
        both * time_alone,
        fraction.x.into(),
        f64::from(shift.x) + canvas::pan_of(ui, response),
    );
    if has_crowded_rows {
        let count = row_count as f64;
        let (low, high) = canvas::moved(
            viewport.rows,
            both,
            fraction.y.into(),
            shift.y.into(),
            (f64::from(rect.height() / LANE_HEIGHT).min(count), count),
        );
        let overshoot = low.min(0.0) + (high - count).max(0.0);
        viewport.rows = (low - overshoot, high - overshoot);
    }
}

fn paint_axes(ui: &Ui, context: &ViewContext<'_>, dots: &Dots, frame: Frame, whole: Rect) {
    let (palette, painter, rect) = (palette(ui), ui.painter_at(whole), frame.rect);
    for tick in canvas::ticks(dots, context, frame.viewport.seconds, rect.width() / 84.0) {
        let x = frame.x(tick.at);
        painter.vline(x, rect.top()..=rect.bottom() + 3.0, (1.0, palette.divider));
        if x < rect.right() - 24.0 {
            painter.text(pos2(x, rect.bottom() + 4.0), Align2::CENTER_TOP, tick.label, regular(SMALL), palette.subdued);
        }
    }
    // Where rows are too many for the height, only some are named.
    let has_lanes = dots.lane_at(0).is_some();
    let least = if has_lanes { 11.5 } else { 44.0 } / frame.row_height();
    let every =
        if has_lanes { least.ceil() as usize } else { crate::chart::round_step(least.max(1.0).into(), false) as usize }
            .max(1);
    let first = (frame.viewport.rows.0.max(0.0) as usize).next_multiple_of(every);
    for row in (first..=(frame.viewport.rows.1 as usize).min(dots.row_count())).step_by(every) {
        let (text, middle) = match dots.lane_at(row) {
            Some(name) => (name.to_owned(), row as f64 + 0.5),
            None if has_lanes || row == 0 => continue,
            None => (grouped(row as u64), row as f64 - 0.5),
        };
        let y = frame.place([0.0, middle]).y;
        if rect.y_range().contains(y) {
            Line::of(&text, regular(if has_lanes && frame.row_height() < 15.0 { 10.5 } else { 12.0 }), palette.subdued)
                .paint(ui, Rect::from_x_y_ranges(whole.left()..=rect.left() - 8.0, y - 8.0..=y + 8.0), Align::Max);
            painter.hline(rect.x_range(), y, (1.0, palette.divider.gamma_multiply(0.5)));
        }
    }
}

/// Behind the dots of lanes: what the query matched, the order of the events, and the gaps that have room for a label.
fn paint_course(ui: &Ui, context: &ViewContext<'_>, painter: &Painter, frame: Frame, drawn: &Drawn, radius: f32) {
    let (palette, dots) = (palette(ui), &drawn.picture.dots);
    if dots.len() > MOST_JOINED * 5 {
        return;
    }
    for dot in dots.iter().filter(|dot| context.found.is_some_and(|found| found.results.is_matched(dot.event))) {
        painter.circle_filled(frame.place(dot.at), radius + 4.0, palette.highlight);
    }
    for pair in dots.windows(2) {
        let [from, to] = [pair[0], pair[1]].map(|dot| frame.place(dot.at));
        if dots.len() <= MOST_JOINED {
            painter.line_segment([from, to], (1.0, palette.subdued.gamma_multiply(0.5)));
        }
        let span = egui::Rangef::new(from.x, to.x).intersection(frame.rect.x_range());
        if span.span() > 34.0 {
            let gap = Scale::Span.show_figure(Some(pair[1].time.seconds_since(pair[0].time)));
            let (label, y) =
                (painter.layout_no_wrap(gap, regular(SMALL), palette.text), frame.rect.top() - GAPS_HEIGHT / 2.0);
            let text = Rect::from_center_size(pos2(span.center(), y), label.size());
            if text.width() + 10.0 < span.span() {
                let stroke = (1.0, palette.subdued.gamma_multiply(0.6));
                [span.min + 1.0..=text.left() - 4.0, text.right() + 4.0..=span.max - 1.0]
                    .into_iter()
                    .for_each(|side| _ = ui.painter().hline(side, y, stroke));
                [span.min, span.max].into_iter().for_each(|x| _ = ui.painter().vline(x, y - 3.0..=y + 3.0, stroke));
                ui.painter().galley(text.min.round(), label, palette.text);
            }
        }
    }
}

fn paint_pointer(ui: &Ui, frame: Frame, x: f32, time: &str) {
    let (palette, painter) = (palette(ui), ui.painter());
    painter.vline(x, frame.rect.y_range(), (1.0, palette.subdued));
    let label = painter.layout_no_wrap(time.to_owned(), mono(), palette.strong);
    let left = (x - label.size().x / 2.0).min(frame.rect.right() - label.size().x - 4.0).max(frame.rect.left());
    let rect = Rect::from_min_size(pos2(left, frame.rect.bottom() + 3.0), label.size());
    painter.rect_filled(rect.expand2(vec2(4.0, 1.0)), 3.0, palette.input);
    painter.galley(rect.min, label, palette.strong);
}
