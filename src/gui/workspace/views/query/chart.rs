//! One column of a query's result along time, with a line for each group.

use egui::{Align, Pos2, Rect, Response, Ui, vec2};
use egui_plot::{HLine, LineStyle};

use super::Gesture;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, dragged_rect, sentence, tip};
use crate::gui::workspace::components::plot::axes_ui;
use crate::stream::{Stretch, TimeSeries, Track};
use crate::wording::counted;
use crate::{NamedQuery, Scale};

const HOVER_RADIUS: f32 = 14.0;

/// `named` gives the unit and the limits.
pub(super) fn chart_ui(
    ui: &mut Ui,
    series: &TimeSeries,
    (name, scale): &(String, Scale),
    named: Option<&NamedQuery>,
    picked: Option<usize>,
) -> Option<Gesture> {
    let palette = palette(ui);
    let scale =
        named.and_then(|query| query.unit.clone()).filter(|_| *scale != Scale::Span).map_or(scale.clone(), Scale::Unit);
    let limits = || named.into_iter().flat_map(|query| [query.threshold.above, query.threshold.below]).flatten();
    let colour = |track: usize| if series.tracks.len() == 1 { palette.link } else { palette.categories[track] };

    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
    let mut keys = Line::default();
    for (number, track) in series.tracks.iter().enumerate().filter(|(_, track)| !track.name.is_empty()) {
        keys.push(14.0, "—", bold(BODY), colour(number)).push(4.0, &track.name, regular(SMALL), palette.text);
    }
    let rest = keys.paint(ui, rect, Align::Max);
    Line::of(&sentence(&series.note), regular(SMALL), palette.subdued).paint(ui, rest, Align::Min);

    let mut across = series.x.clone();
    across.range = (across.range.1 * -0.025, across.range.1 * 1.015);
    let shown = axes_ui(ui, [&across, &series.y(name, scale.clone(), limits())], true, |plot| {
        limits().for_each(|limit| {
            plot.hline(HLine::new("", limit).color(palette.error).style(LineStyle::dashed_dense()).allow_hover(false))
        });
    });
    let (transform, response) = (shown.transform, shown.response.accessible_name(format!("Chart of {name}")));
    let painter = ui.painter_at(transform.frame().expand(3.0));
    let ends = |stretch: &Stretch| {
        [stretch.from, stretch.to].map(|x| transform.position_from_point(&[x, stretch.value].into()))
    };
    let mut nearest: Option<(f32, &Track, &Stretch)> = None;
    for (number, track) in series.tracks.iter().enumerate() {
        let mut last: Option<Pos2> = None;
        for stretch in &track.stretches {
            let ([left, right], stroke) = (ends(stretch), (1.6, colour(number)));
            // A value holds for its lifetime, and where there is no row there is no line.
            match last.replace(right).filter(|last| left.x - last.x < 1.5) {
                Some(last) => {
                    _ = painter.vline(left.x, egui::Rangef::new(last.y, left.y).as_positive(), (1.0, colour(number)))
                }
                None if right.x - left.x < 3.0 => _ = painter.circle_filled(left, 2.0, colour(number)),
                None => {}
            }
            painter.hline(left.x..=right.x.max(left.x + 1.0), left.y, stroke);
            if picked == Some(stretch.first_row) {
                painter.line_segment([left - vec2(2.0, 0.0), right + vec2(2.0, 0.0)], (4.0, palette.strong));
            }
            let distance = response
                .hover_pos()
                .map_or(f32::MAX, |pointer| Rect::from_two_pos(left, right).distance_to_pos(pointer));
            nearest = nearest
                .filter(|(least, ..)| *least <= distance)
                .or((distance < HOVER_RADIUS).then_some((distance, track, stretch)));
        }
    }
    let x_at = |x: f32| transform.value_from_position(Pos2::new(x, 0.0)).x;
    zoom(ui, series, &response, *transform.frame(), x_at).or_else(|| {
        let (_, track, stretch) = nearest.filter(|_| !response.dragged())?;
        painter.line_segment(
            [ends(stretch)[0] - vec2(2.0, 0.0), ends(stretch)[1] + vec2(2.0, 0.0)],
            (4.0, palette.strong),
        );
        pick(
            ui,
            series,
            &response,
            (track, stretch),
            Some(format!("{name} {}", scale.show_figure(Some(stretch.value)))),
        )
    })
}

/// Dragging across `frame` zooms to that time, and a double click shows all again.
pub(super) fn zoom(
    ui: &Ui,
    series: &TimeSeries,
    response: &Response,
    frame: Rect,
    x_at: impl Fn(f32) -> f64,
) -> Option<Gesture> {
    if response.double_clicked() {
        return Some(Gesture::Zoom(None));
    }
    let (dragged, colour) = (dragged_rect(ui, response)?.intersect(frame), palette(ui).link);
    let band = Rect::from_x_y_ranges(dragged.x_range(), frame.y_range());
    ui.painter().rect(band, 0.0, colour.gamma_multiply(0.15), (1.0, colour), egui::StrokeKind::Inside);
    let [from, to] = [band.left(), band.right()].map(|x| series.scale.time(x_at(x)));
    (response.drag_stopped() && band.width() > 4.0).then_some(Gesture::Zoom(Some((from, to))))
}

/// Describes the stretch under the pointer, and picks its row on a click.
pub(super) fn pick(
    ui: &Ui,
    series: &TimeSeries,
    response: &Response,
    (track, stretch): (&Track, &Stretch),
    figure: Option<String>,
) -> Option<Gesture> {
    let [from, to] = [stretch.from, stretch.to].map(|x| series.scale.time(x).readable(&series.scale.zone));
    let lines = [
        Some(track.name.clone()).filter(|name| !name.is_empty()),
        figure,
        Some(format!("{from} to {to}")),
        (stretch.rows > 1).then(|| format!("{} together. Drag to zoom in", counted(stretch.rows as u64, "row"))),
    ];
    ui.ctx().set_cursor_icon(egui::CursorIcon::PointingHand);
    tip(response, &lines.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    response.clicked().then_some(Gesture::Pick(stretch.first_row))
}
