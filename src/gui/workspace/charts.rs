//! A metric's distribution and its course over time.

use egui::{Align, Color32, Ui, vec2};
use egui_plot::{Bar, BarChart, GridInput, GridMark, HLine, HoverPosition, Line, LineStyle, Plot, Points, VLine};

use super::time_axis::TimeAxis;
use crate::event::readable_span;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets;
use crate::wording::{counted, grouped};
use crate::{MetricChart, MetricLevels, Scale, Zone};

/// A quiet plot that leaves the wheel to the page around it.
pub(super) fn plot<'a>(ui: &Ui, id: impl egui::AsIdSalt, height: f32) -> Plot<'a> {
    Plot::new(id)
        .height(height)
        .show_background(false)
        .show_crosshair(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .grid_color(palette(ui).divider)
        .grid_fade(0.0)
}

/// Evenly spaced marks on round values, or on round spans, at least `points` apart.
fn round_marks(scale: &Scale, smallest: f64, points: f64) -> impl Fn(GridInput) -> Vec<GridMark> + use<> {
    let is_span = *scale == Scale::Span;
    move |GridInput { bounds: (low, high), base_step_size }| {
        // egui_plot's base step is 8 points long.
        let least = (base_step_size * points / 8.0).max(smallest);
        let unit = [86_400.0, 3600.0, 60.0].into_iter().find(|unit| is_span && least > unit / 2.0).unwrap_or(1.0);
        let power = 10_f64.powf((least / unit).max(if unit > 1.0 { 1.0 } else { 0.0 }).log10().floor()) * unit;
        let step = [1.0, 2.0, 5.0]
            .into_iter()
            .map(|factor| factor * power)
            .find(|step| *step >= least)
            .unwrap_or(10.0 * power);
        // The step size only decides how faint a mark is drawn, and all should be clear.
        ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .take(200)
            .map(|index| GridMark { value: index as f64 * step, step_size: high - low })
            .collect()
    }
}

fn heading_ui(ui: &mut Ui, title: &str, legend: &[(Color32, String)]) {
    let palette = palette(ui);
    ui.add_space(8.0);
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
    let mut keys = widgets::Line::default();
    for (colour, name) in legend {
        keys.push(14.0, "—", bold(BODY), *colour).push(4.0, name, regular(SMALL), palette.subdued);
    }
    let rest = widgets::Line::of(title, bold(BODY), palette.strong).paint(ui, rect, Align::Min);
    keys.paint(ui, rest, Align::Max);
}

/// `own` is the selected instance's value.
pub(super) fn histogram_ui(ui: &mut Ui, levels: &MetricLevels, chart: &MetricChart, own: Option<f64>, height: f32) {
    let (palette, scale) = (palette(ui), &levels.scale);
    let is_share = *scale == Scale::Share;
    let references = [
        ("selected", own, palette.categories[2]),
        ("result mean", levels.result.avg, palette.strong),
        ("overall mean", levels.overall.avg, palette.warning),
    ];
    let references: Vec<_> = references
        .into_iter()
        .filter(|_| !is_share)
        .filter_map(|(name, figure, colour)| Some((name, figure?, colour)))
        .collect();
    heading_ui(
        ui,
        &format!("Hits by {}", levels.name),
        &references.iter().map(|(name, _, colour)| (*colour, (*name).to_owned())).collect::<Vec<_>>(),
    );

    let label = |value: f64| match (is_share, value) {
        (true, 0.0) => "false".into(),
        (true, 1.0) => "true".into(),
        (true, _) => String::new(),
        (false, _) => scale.show_figure(Some(value)),
    };
    let bars = chart.histogram.iter().filter(|bin| bin.count > 0).map(|bin| {
        let range =
            if chart.is_discrete { label(bin.from) } else { format!("{} to under {}", label(bin.from), label(bin.to)) };
        let centre = if chart.is_discrete { bin.from } else { f64::midpoint(bin.from, bin.to) };
        Bar::new(centre, bin.count as f64)
            .width((bin.to - bin.from) * 0.9)
            .fill(palette.accent)
            .stroke(egui::Stroke::NONE)
            .name(format!("{range}\n{}", counted(bin.count, "hit")))
    });
    let bars = BarChart::new("hits", bars.collect()).element_formatter(Box::new(|bar, _| bar.name.clone()));
    let mut plot = plot(ui, "histogram", height)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_axis_zoom_drag(false)
        .show_grid([false, true])
        .y_axis_min_width(56.0)
        .include_y(0.0);
    if let Some(bin) = chart.histogram.first().filter(|_| chart.histogram.len() < 4) {
        plot = plot.include_x(bin.from - 2.0 * (bin.to - bin.from)).include_x(bin.to + 2.0 * (bin.to - bin.from));
    }
    plot.x_grid_spacer(round_marks(scale, if chart.is_discrete { 1.0 } else { 0.0 }, 80.0))
        .y_grid_spacer(round_marks(&Scale::Plain, 1.0, 30.0))
        .x_axis_formatter(|mark, _| label(mark.value))
        .y_axis_formatter(|mark, _| if mark.value < 0.0 { String::new() } else { grouped(mark.value as u64) })
        .label_formatter(|_| None)
        .show(ui, |plot| {
            plot.bar_chart(bars);
            for (name, figure, colour) in references {
                plot.vline(
                    VLine::new(name, figure)
                        .color(colour)
                        .width(1.5)
                        .style(LineStyle::dashed_dense())
                        .allow_hover(false),
                );
            }
        });
}

pub(super) fn trend_ui(ui: &mut Ui, zone: &Zone, levels: &MetricLevels, chart: &MetricChart, height: f32) {
    let (Some(first), Some(last)) = (chart.trend.first(), chart.trend.last()) else { return };
    let (palette, scale) = (palette(ui), &levels.scale);
    let legend = [
        (palette.link, format!("mean per {}", readable_span(chart.period_seconds))),
        (palette.warning, "overall mean".into()),
    ];
    heading_ui(ui, &format!("{} by start time", levels.name), &legend);

    let axis = TimeAxis::new(first.start, zone);
    let points: Vec<[f64; 2]> = chart.trend.iter().map(|point| [axis.x(point.start), point.mean]).collect();
    let hover = |position: &HoverPosition<'_>| {
        let HoverPosition::NearDataPoint { index, .. } = position else { return None };
        let point = chart.trend.get(*index)?;
        Some(format!(
            "From {}\n{} over {}",
            point.start.readable(zone),
            scale.show_figure(Some(point.mean)),
            counted(point.count, "hit")
        ))
    };
    let id = ("trend", &levels.name, first.start, last.start, levels.result.count);
    let plot = axis
        .apply(plot(ui, id, height))
        .allow_drag([true, false])
        .allow_zoom([true, false])
        .show_grid([false, true])
        .y_axis_min_width(56.0);
    plot.include_x(-chart.period_seconds / 2.0)
        .include_x(axis.x(last.start) + chart.period_seconds / 2.0)
        .set_margin_fraction(vec2(0.02, 0.12))
        .y_grid_spacer(round_marks(scale, 0.0, 30.0))
        .y_axis_formatter(|mark, _| scale.show_figure(Some(mark.value)))
        .label_formatter(hover)
        .show(ui, |plot| {
            if let Some(overall) = levels.overall.avg {
                plot.hline(
                    HLine::new("overall", overall)
                        .color(palette.warning)
                        .width(1.5)
                        .style(LineStyle::dashed_dense())
                        .allow_hover(false),
                );
            }
            plot.line(Line::new("mean", points.clone()).color(palette.link).width(1.5).allow_hover(false));
            plot.points(Points::new("periods", points).color(palette.link).radius(3.0));
        });
}
