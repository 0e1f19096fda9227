//! Draws a chart. A click or a drag picks marks.

use egui::{Align, Pos2, Rect, Stroke, Ui, vec2};
use egui_plot::{
    Bar, BarChart, BoxElem, BoxPlot, BoxSpread, GridMark, HLine, LineStyle, Plot, PlotBounds, PlotResponse,
    PlotTransform, PlotUi, Points, VLine,
};

use crate::gui::theme::{BODY, Palette, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, tip};
use crate::{Axis, Chart, Mark, Refinement, Shape, Tick};

const HOVER_RADIUS: f32 = 14.0;

/// Fills the room that is left. `own` is the selected instance's value along each axis.
/// A small chart has no titles, and picks nothing. Returns what narrows the search to the picked marks.
pub(crate) fn plot_ui(ui: &mut Ui, chart: &Chart, own: Option<[Option<f64>; 2]>, is_full: bool) -> Vec<Refinement> {
    let palette = palette(ui);
    legend_ui(ui, chart, own.is_some_and(|own| own != [None; 2]), is_full);
    let shown = axes_ui(ui, [&chart.x, &chart.y], is_full, |plot| {
        add_marks(plot, chart, palette);
        add_lines(plot, chart, own.unwrap_or_default(), palette);
    });
    let response = shown.response.accessible_name(format!("{}. {}", chart.title, chart.note));
    if is_full { pick(ui, chart, &response, &shown.transform) } else { Vec::new() }
}

/// A plot that fills the room that is left, and neither pans nor zooms by itself.
pub(crate) fn axes_ui(
    ui: &mut Ui,
    [x, y]: [&Axis; 2],
    is_full: bool,
    add: impl FnOnce(&mut PlotUi<'_>),
) -> PlotResponse<()> {
    let (palette, size) = (palette(ui), ui.available_size());
    let (across, up) = (x.ticks(f64::from(size.x) - 80.0, true), y.ticks(f64::from(size.y) - 44.0, false));
    let marks = |ticks: &[Tick], axis: &Axis| {
        ticks.iter().map(|tick| GridMark { value: tick.at, step_size: axis.range.1 - axis.range.0 }).collect::<Vec<_>>()
    };
    let label = |ticks: &[Tick], at: f64| {
        ticks.iter().find(|tick| tick.at == at).map_or(String::new(), |tick| tick.label.clone())
    };
    let mut plot = Plot::new("chart")
        .height(size.y)
        .sense(egui::Sense::click_and_drag())
        .show_background(false)
        .show_crosshair(false)
        .show_x(false)
        .show_y(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .show_grid([false, true])
        .grid_color(palette.divider)
        .grid_fade(0.0)
        .y_axis_min_width(if is_full { 64.0 } else { 40.0 })
        .x_grid_spacer(|_| marks(&across, x))
        .y_grid_spacer(|_| marks(&up, y))
        .x_axis_formatter(|mark, _| label(&across, mark.value))
        .y_axis_formatter(|mark, _| label(&up, mark.value));
    if is_full {
        plot = plot.x_axis_label(&x.title).y_axis_label(&y.title);
    }
    plot.show(ui, |plot| {
        plot.set_plot_bounds(PlotBounds::from_min_max([x.range.0, y.range.0], [x.range.1, y.range.1]));
        add(plot);
    })
}

fn legend_ui(ui: &mut Ui, chart: &Chart, has_selection: bool, is_full: bool) {
    let (palette, (_, mut rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 18.0)));
    let references = chart
        .references
        .iter()
        .map(|line| (if line.is_overall { palette.warning } else { palette.strong }, line.label.as_str()));
    let series = is_full.then_some((palette.link, chart.series.as_str()));
    let mut keys = Line::default();
    for (colour, name) in
        series.into_iter().chain(references).chain(has_selection.then_some((palette.categories[2], "selected")))
    {
        keys.push(14.0, "—", bold(BODY), colour).push(4.0, name, regular(SMALL), palette.subdued);
    }
    if is_full {
        rect = Line::of(&chart.title, bold(BODY), palette.strong).paint(ui, rect, Align::Min);
    }
    let rest = keys.paint(ui, rect, Align::Max);
    if is_full && rest.width() > 130.0 {
        Line::of(&chart.note, regular(SMALL), palette.subdued).paint(ui, rest, Align::Min);
    }
}

fn add_marks(plot: &mut PlotUi<'_>, chart: &Chart, palette: &Palette) {
    let (mut bars, mut boxes) = (Vec::new(), Vec::new());
    let mut points_by_radius = std::collections::BTreeMap::<u8, Vec<[f64; 2]>>::new();
    for mark in &chart.marks {
        match mark.shape {
            Shape::Bar(width) => {
                bars.push(Bar::new(mark.x, mark.y).width(width).fill(palette.accent).stroke(Stroke::NONE))
            }
            Shape::Box([least, lower, upper, greatest]) => {
                let element = BoxElem::new(mark.x, BoxSpread::new(least, lower, mark.y, upper, greatest));
                boxes.push(
                    element
                        .box_width(0.5)
                        .whisker_width(0.2)
                        .fill(palette.accent.gamma_multiply(0.35))
                        .stroke((1.5, palette.link)),
                );
            }
            Shape::Point => points_by_radius
                .entry(if chart.is_joined { 3 } else { mark.radius().round() as u8 })
                .or_default()
                .push([mark.x, mark.y]),
        }
    }
    plot.bar_chart(BarChart::new("bars", bars).allow_hover(false));
    plot.box_plot(BoxPlot::new("boxes", boxes).allow_hover(false));
    // One path would be drawn with spikes where it turns sharply, so each leg is its own line.
    for leg in chart.marks.windows(2).filter(|_| chart.is_joined) {
        plot.line(
            egui_plot::Line::new("", vec![[leg[0].x, leg[0].y], [leg[1].x, leg[1].y]])
                .color(palette.link)
                .width(1.5)
                .allow_hover(false),
        );
    }
    let colour = if chart.is_joined { palette.link } else { palette.link.gamma_multiply(0.55) };
    for (radius, points) in points_by_radius {
        plot.points(Points::new("points", points).radius(f32::from(radius)).color(colour).allow_hover(false));
    }
}

fn add_lines(plot: &mut PlotUi<'_>, chart: &Chart, [own_x, own_y]: [Option<f64>; 2], palette: &Palette) {
    let references = chart
        .references
        .iter()
        .map(|line| (line.is_vertical, line.at, if line.is_overall { palette.warning } else { palette.strong }));
    let own = [(true, own_x), (false, own_y)]
        .into_iter()
        .filter_map(|(is_vertical, at)| Some((is_vertical, at?, palette.categories[2])));
    for (is_vertical, at, colour) in references.chain(own) {
        let (stroke, style) = (Stroke::new(1.5, colour), LineStyle::dashed_dense());
        if is_vertical {
            plot.vline(VLine::new("", at).stroke(stroke).style(style).allow_hover(false));
        } else {
            plot.hline(HLine::new("", at).stroke(stroke).style(style).allow_hover(false));
        }
    }
}

fn pick(ui: &Ui, chart: &Chart, response: &egui::Response, transform: &PlotTransform) -> Vec<Refinement> {
    let (palette, frame) = (palette(ui), *transform.frame());
    let painter = ui.painter_at(frame);
    let is_scatter = !chart.is_joined && chart.marks.first().is_some_and(|mark| mark.shape == Shape::Point);
    if let Some(dragged) = crate::gui::widgets::dragged_rect(ui, response) {
        let dragged = if is_scatter { dragged } else { Rect::from_x_y_ranges(dragged.x_range(), frame.y_range()) };
        painter.rect(dragged, 0.0, palette.link.gamma_multiply(0.15), (1.0, palette.link), egui::StrokeKind::Inside);
        let [low, high] =
            [dragged.left_bottom(), dragged.right_top()].map(|corner| transform.value_from_position(corner));
        return if response.drag_stopped() { chart.hits_within((low.x, high.x), (low.y, high.y)) } else { Vec::new() };
    }
    let Some(pointer) = response.hover_pos() else { return Vec::new() };
    let place = |mark: &Mark| -> Pos2 { transform.position_from_point(&[mark.x, mark.y].into()) };
    let distance =
        |mark: &Mark| if is_scatter { place(mark).distance(pointer) } else { (place(mark).x - pointer.x).abs() };
    let half_width = |mark: &Mark| match mark.shape {
        Shape::Bar(width) => (width * transform.dpos_dvalue_x()) as f32 / 2.0 + 1.0,
        Shape::Box(_) => transform.dpos_dvalue_x() as f32 * 0.3,
        Shape::Point => HOVER_RADIUS,
    };
    let nearest = chart
        .marks
        .iter()
        .filter(|mark| distance(mark) <= half_width(mark))
        .min_by(|a, b| distance(a).total_cmp(&distance(b)));
    let Some(mark) = nearest else { return Vec::new() };
    match mark.shape {
        Shape::Point => painter.circle_stroke(place(mark), 7.0, (1.5, palette.strong)),
        _ => painter.rect_filled(
            Rect::from_x_y_ranges(egui::Rangef::point(place(mark).x).expand(half_width(mark)), frame.y_range()),
            0.0,
            palette.strong.gamma_multiply(0.08),
        ),
    };
    ui.ctx().set_cursor_icon(egui::CursorIcon::PointingHand);
    tip(response, &mark.about);
    if response.clicked() { chart.hits_within((mark.x, mark.x), (mark.y, mark.y)) } else { Vec::new() }
}
