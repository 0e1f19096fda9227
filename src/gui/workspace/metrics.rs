//! Metrics at their three levels, and the charts of one.

use egui::{Align, Rect, ScrollArea, Ui, vec2};

use super::charts::{histogram_ui, trend_ui};
use super::found::{Found, SharedResults};
use super::place::{Place, View};
use super::{Scene, Wishes};
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, empty_state, error_ui, row, row_at, section};
use crate::wording::{counted, grouped};
use crate::{InstanceSummary, MetricChart, MetricLevels, Scale, Value};

const ROW_HEIGHT: f32 = 23.0;
const NARROWEST_TILE: f32 = 124.0;

/// The instance's own value of a metric, declared or built in.
pub(super) fn own_value(instance: &InstanceSummary, name: &str) -> Value<'static> {
    let span = |seconds: Option<f64>| seconds.map_or(Value::Null, Value::Span);
    match name {
        "events" => (instance.events as i64).into(),
        "duration" => span(instance.duration),
        "elapsed" => span(instance.elapsed),
        _ => instance.metrics.iter().find(|(known, _)| known == name).map_or(Value::Null, |(_, value)| value.clone()),
    }
}

/// The mean of each metric over the hits, beside the overall mean. A tile opens its chart.
pub(super) fn tiles_ui(ui: &mut Ui, scene: &Scene<'_>, found: &Found, place: &mut Place) {
    let Some(focus) = scene.focus.filter(|focus| found.results.0.total_in(focus) > 0) else { return };
    let (palette, gap, hits) = (palette(ui), 6.0, found.results.0.total_in(focus) as u64);
    let all = scene.info.correlations.iter().find(|(name, _)| name == focus).map_or(0, |(_, found)| found.instances);
    let (id, band) = ui.allocate_space(vec2(ui.available_width(), 64.0));
    let count = (((band.width() + gap) / (NARROWEST_TILE + gap)) as usize).clamp(1, found.levels_of(focus).count() + 1);
    let width = ((band.width() + gap) / count as f32 - gap).min(190.0);

    let first = (None, focus, grouped(hits), format!("of {}", counted(all, "instance")));
    let tiles = found.levels_of(focus).map(|levels| {
        let [result, overall] = levels.readable_headlines();
        let reference = if hits == all {
            format!("{} of {}", levels.headline_name(), grouped(levels.result.count))
        } else {
            format!("overall {overall}")
        };
        (Some(levels), levels.name.as_str(), result, reference)
    });
    for (index, (metric, name, figure, reference)) in std::iter::once(first).chain(tiles).take(count).enumerate() {
        let tile = Rect::from_min_size(band.min + vec2(index as f32 * (width + gap), 0.0), vec2(width, band.height()));
        ui.painter().rect_filled(tile, 4.0, palette.raised);
        let response = row_at(ui, tile, id.with(index), &format!("{name}: {figure}, {reference}"), false);
        let line = |top: f32, height: f32| Rect::from_min_size(tile.min + vec2(10.0, top), vec2(width - 14.0, height));
        Line::of(name, regular(SMALL), palette.subdued).paint(ui, line(5.0, 16.0), Align::Min);
        Line::of(&figure, bold(18.0), palette.strong).paint(ui, line(20.0, 24.0), Align::Min);
        Line::of(&reference, regular(SMALL), palette.subdued).paint(ui, line(43.0, 16.0), Align::Min);
        let about = metric.map_or(format!("The hits in {focus}"), |metric| {
            format!("The {} of {name} over the hits in {focus}", metric.headline_name())
        });
        if response.on_hover_text(about).clicked() {
            (place.view, place.metric) = (View::Metrics, metric.map(|levels| levels.name.clone()));
        }
    }
}

/// Paints a name at the left of `rect`, and figures in columns at its right.
pub(super) fn paint_figures(ui: &Ui, rect: Rect, name: Line, figures: Vec<Line>, column_width: f32) {
    let rect = rect.shrink2(vec2(6.0, 0.0));
    let left = rect.right() - column_width * figures.len() as f32;
    name.paint(ui, rect.with_max_x(left), Align::Min);
    for (index, figure) in figures.into_iter().enumerate() {
        let column = left + column_width * index as f32;
        figure.paint(ui, rect.with_min_x(column + 2.0).with_max_x(column + column_width), Align::Max);
    }
}

pub(super) fn headings_ui(ui: &mut Ui, first: &str, others: &[&str], column_width: f32) {
    let heading = |text: &str| Line::of(text, bold(SMALL), palette(ui).subdued);
    let (first, others) = (heading(first), others.iter().map(|text| heading(text)).collect());
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
    paint_figures(ui, rect, first, others, column_width);
    ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette(ui).divider));
}

#[derive(Default)]
pub(super) struct MetricsView {
    /// Keyed by the results, the correlation and the metric.
    chart: Latest<(SharedResults, String, String), (MetricLevels, MetricChart)>,
}

impl MetricsView {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        scene: &Scene<'_>,
        found: &Found,
        selected: Option<&InstanceSummary>,
        wishes: &mut Wishes<'_>,
    ) {
        let levels: Vec<&MetricLevels> = scene.focus.into_iter().flat_map(|focus| found.levels_of(focus)).collect();
        // A share has only two bars to show, so it is not the first chart unless asked for.
        let by_default = || levels.iter().find(|levels| levels.scale != Scale::Share);
        let Some(&charted) =
            levels.iter().find(|levels| Some(&levels.name) == wishes.place.metric.as_ref()).or_else(by_default)
        else {
            let advice = if scene.info.correlations.is_empty() {
                "Metrics measure cases, and this archive has no correlations yet"
            } else {
                "Metrics measure cases, and the filters leave only single events"
            };
            return empty_state(ui, "No metrics", advice, |ui| {
                if scene.info.correlations.is_empty() && ui.button("Find correlations").clicked() {
                    wishes.place.view = View::Model;
                }
            });
        };
        let height = ui.available_height();
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let selected = selected.filter(|instance| instance.correlation == charted.correlation);
            ui.scope(|ui| levels_ui(ui, scene, &levels, charted, selected, &mut wishes.place));

            let question = (found.results.clone(), charted.correlation.clone(), charted.name.clone());
            self.chart.ask(scene.jobs, &question, || {
                let levels = charted.clone();
                move |(results, correlation, metric): (SharedResults, String, String), _: &_| {
                    Ok((levels, results.0.chart(&correlation, &metric)?))
                }
            });
            self.chart.error.iter().for_each(|error| error_ui(ui, error));
            let Some((levels, chart)) = &self.chart.value else { return };
            if chart.histogram.is_empty() {
                return section(ui, &format!("No hit has a number for {}", levels.name));
            }
            let own = selected.and_then(|instance| own_value(instance, &levels.name).as_number());
            let height = ((height - ui.min_rect().height()) / 2.0 - 40.0).clamp(130.0, 300.0);
            histogram_ui(ui, levels, chart, own, height);
            trend_ui(ui, scene.zone, levels, chart, height);
        });
    }
}

fn levels_ui(
    ui: &mut Ui,
    scene: &Scene<'_>,
    all: &[&MetricLevels],
    charted: &MetricLevels,
    selected: Option<&InstanceSummary>,
    place: &mut Place,
) {
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let skipped = usize::from(selected.is_none());
    let headings = &["Selected", "Result mean", "Overall mean", "Rests on", "Min", "Max", "Sum"][skipped..];
    let headings = &headings[..(((ui.available_width() - 130.0) / 92.0) as usize).clamp(2, headings.len())];
    let width = ((ui.available_width() - 170.0) / headings.len() as f32).clamp(88.0, 120.0);
    headings_ui(ui, "Metric", headings, width);
    for MetricLevels { name, scale, result, overall, .. } in all {
        let own = selected.map_or(String::new(), |instance| scale.show(&own_value(instance, name), scene.zone));
        let [mean, overall_mean] = [result.avg, overall.avg].map(|figure| scale.show_figure(figure));
        let [least, greatest, sum] = [result.min, result.max, result.sum]
            .map(|figure| if *scale == Scale::Share { String::new() } else { scale.show_figure(figure) });
        let response =
            row(ui, ROW_HEIGHT, &format!("{name}: result {mean}, overall {overall_mean}"), *name == charted.name);
        let figures = [own, mean, overall_mean, grouped(result.count), least, greatest, sum]
            .into_iter()
            .enumerate()
            .skip(skipped)
            .take(headings.len());
        let styled = figures.map(|(column, text)| {
            if column == 1 {
                Line::of(&text, bold(BODY), palette.strong)
            } else {
                Line::of(&text, regular(BODY), palette.text)
            }
        });
        paint_figures(ui, response.rect, Line::of(name, regular(BODY), palette.text), styled.collect(), width);
        let definition =
            scene.info.metrics.iter().find(|metric| metric.name == *name && metric.correlation == charted.correlation);
        if response.on_hover_text(definition.map_or("Every instance has this metric", |metric| &metric.value)).clicked()
        {
            place.metric = Some(name.clone());
        }
    }
}
