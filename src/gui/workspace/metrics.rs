//! Metrics at their three levels, and the charts of one.

use std::sync::Arc;

use egui::{Align, Button, Rect, ScrollArea, Ui, vec2};

use super::found::Found;
use super::place::Place;
use super::plot::plot_ui;
use super::{Scene, Wishes};
use crate::expr::quote_name;
use crate::gui::command::Export;
use crate::gui::dialogs::Measure;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::menu::Menu;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{
    Line, busy_ui, button, caveat_ui, empty_state, error_ui, icon_button, one_line, right_to_left, row, weak,
};
use crate::wording::grouped;
use crate::{Chart, ChartKind, ChartRequest, InstanceSummary, MetricLevels, Results, Scale, Value};

const ROW_HEIGHT: f32 = 23.0;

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
    chart: Latest<(Shared<Results>, ChartRequest), (ChartRequest, Arc<Chart>)>,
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
        // A share has only two bars to show, so it is not the first chart unless asked for.
        let usual = || {
            scene
                .levels()
                .find(|levels| levels.scale != Scale::Share)
                .map(|levels| quote_name(&levels.name).into_owned())
        };
        let is_of_another = |name: &String| {
            scene.levels().all(|own| own.name != *name) && found.levels.iter().any(|other| other.name == *name)
        };
        let Some(metric) = wishes
            .place
            .metric
            .clone()
            .filter(|name| !is_of_another(name))
            .or_else(usual)
            .or_else(|| scene.numbers().into_iter().next())
        else {
            return empty_state(
                ui,
                "Nothing to measure",
                "These events hold no numbers, and metrics need a correlation",
                |ui| {
                    if scene.info.correlations.is_empty() && ui.button("Find correlations").clicked() {
                        wishes.place.view = super::View::Model;
                    }
                },
            );
        };
        let selected = selected.filter(|instance| Some(instance.correlation.as_str()) == scene.focus);
        if scene.focus.is_some() {
            ScrollArea::vertical()
                .max_height(ui.available_height() * 0.38)
                .show(ui, |ui| levels_ui(ui, scene, &metric, selected, &mut wishes.place));
            ui.add_space(4.0);
        }
        ui.horizontal_wrapped(|ui| self.controls_ui(ui, scene, &metric, wishes));

        let request =
            ChartRequest { correlation: scene.focus.map(str::to_owned), metric, kind: wishes.place.chart.clone() };
        self.chart.ask(scene.jobs, &(found.results.clone(), request), || {
            |(results, request): (Shared<Results>, ChartRequest), _: &_| {
                results.chart(&request).map(|chart| (request, chart.into()))
            }
        });
        match (&self.chart.error, &self.chart.value) {
            (Some(error), _) => error_ui(ui, error),
            (_, Some((request, chart))) if chart.marks.is_empty() => {
                _ = weak(ui, format!("No hit has a number for {}", request.metric))
            }
            (_, Some((request, chart))) => {
                chart.caveats.iter().for_each(|caveat| caveat_ui(ui, caveat));
                let refinements = plot_ui(ui, chart, selected.map(|instance| own_place(instance, request)), true);
                if !refinements.is_empty() {
                    wishes.place.narrow(request.correlation.as_deref(), refinements);
                }
            }
            (None, None) => {}
        }
    }

    fn controls_ui(&self, ui: &mut Ui, scene: &Scene<'_>, metric: &str, wishes: &mut Wishes<'_>) {
        let place = &mut wishes.place;
        place.metric = picker_ui(ui, "Charted metric", metric, || scene.numbers()).or(place.metric.take());
        kinds_ui(ui, scene, metric, &mut place.chart);
        busy_ui(ui, self.chart.is_pending());
        if ui.available_size_before_wrap().x < 190.0 {
            ui.end_row();
        }
        right_to_left(ui, |ui| {
            let chart = self.chart.current().map(|(_, chart)| chart).filter(|chart| !chart.marks.is_empty());
            let is_clicked = icon_button(ui, icons::PICTURE, "Save chart…", chart.is_some()).clicked();
            if let Some(chart) = chart.filter(|_| is_clicked) {
                wishes.show(scene.export(
                    &chart.title,
                    Export::Chart(chart.clone()),
                    format!("{}, dark on white", chart.title),
                ));
            }
            if scene.focus.is_some() && button(ui, icons::ADD, "New metric…").clicked() {
                scene.new_measure(false).into_iter().for_each(|dialog| wishes.show(dialog));
            }
            let declared = scene
                .info
                .metrics
                .iter()
                .find(|known| quote_name(&known.name) == metric && Some(known.correlation.as_str()) == scene.focus);
            if let Some(declared) = declared
                .filter(|declared| icon_button(ui, icons::EDIT, &format!("Edit {}…", declared.name), true).clicked())
            {
                wishes.show(scene.edit(Measure::Metric(declared.clone())));
            }
        });
    }
}

/// Where the instance lies along each axis, as far as an axis is one of its metrics.
fn own_place(instance: &InstanceSummary, request: &ChartRequest) -> [Option<f64>; 2] {
    let own = |name: &str| own_value(instance, name.trim_matches('`')).as_number();
    match &request.kind {
        ChartKind::Histogram => [own(&request.metric), None],
        ChartKind::Scatter(across) => [own(across), own(&request.metric)],
        _ => [None, own(&request.metric)],
    }
}

fn picker_ui(ui: &mut Ui, name: &str, current: &str, choices: impl FnOnce() -> Vec<String>) -> Option<String> {
    Menu::OF_EXPRESSIONS
        .ui(&ui.add(Button::new(one_line(current, 24)).right_text(icons::DOWN)).accessible_name(name), choices)
}

fn kinds_ui(ui: &mut Ui, scene: &Scene<'_>, metric: &str, kind: &mut ChartKind) {
    let category = || match &*kind {
        ChartKind::Bars(by) | ChartKind::Boxes(by) => by.clone(),
        _ => scene.categories().swap_remove(0),
    };
    let other = || {
        // A share has only two places on an axis.
        let is_share = |name: &str| scene.levels().any(|levels| levels.name == name && levels.scale == Scale::Share);
        scene.numbers().into_iter().find(|other| other != metric && !is_share(other)).unwrap_or(metric.to_owned())
    };
    let kinds: [(&str, bool, &dyn Fn() -> ChartKind); 5] = [
        ("Histogram", *kind == ChartKind::Histogram, &|| ChartKind::Histogram),
        ("Over time", *kind == ChartKind::Trend, &|| ChartKind::Trend),
        ("Bars", matches!(kind, ChartKind::Bars(_)), &|| ChartKind::Bars(category())),
        ("Boxes", matches!(kind, ChartKind::Boxes(_)), &|| ChartKind::Boxes(category())),
        ("Scatter", matches!(kind, ChartKind::Scatter(_)), &|| ChartKind::Scatter(other())),
    ];
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, 2.0);
    let clicked = kinds
        .into_iter()
        .filter(|(name, is_chosen, _)| ui.selectable_label(*is_chosen, *name).clicked() && !is_chosen)
        .last()
        .map(|(.., make)| make());
    ui.spacing_mut().item_spacing.x = gap;
    *kind = clicked.unwrap_or(kind.clone());
    ui.add_space(gap);
    match kind {
        ChartKind::Bars(by) | ChartKind::Boxes(by) => {
            weak(ui, "by");
            *by = picker_ui(ui, "Category", by, || scene.categories()).unwrap_or(by.clone());
        }
        ChartKind::Scatter(across) => {
            weak(ui, "against");
            *across = picker_ui(ui, "Other metric", across, || scene.numbers()).unwrap_or(across.clone());
        }
        _ => {}
    }
}

fn levels_ui(ui: &mut Ui, scene: &Scene<'_>, charted: &str, selected: Option<&InstanceSummary>, place: &mut Place) {
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let skipped = usize::from(selected.is_none());
    let headings = &["Selected", "Result mean", "Overall mean", "Rests on", "Min", "Max", "Sum"][skipped..];
    let headings = &headings[..(((ui.available_width() - 130.0) / 92.0) as usize).clamp(2, headings.len())];
    let width = ((ui.available_width() - 170.0) / headings.len() as f32).clamp(88.0, 120.0);
    headings_ui(ui, "Metric", headings, width);
    for MetricLevels { name, scale, result, overall, .. } in scene.levels() {
        let own = selected.map_or(String::new(), |instance| scale.show(&own_value(instance, name), scene.zone));
        let [mean, overall_mean] = [result.avg, overall.avg].map(|figure| scale.show_figure(figure));
        let [least, greatest, sum] = [result.min, result.max, result.sum]
            .map(|figure| if *scale == Scale::Share { String::new() } else { scale.show_figure(figure) });
        let response =
            row(ui, ROW_HEIGHT, &format!("{name}: result {mean}, overall {overall_mean}"), quote_name(name) == charted);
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
        let definition = scene
            .info
            .metrics
            .iter()
            .find(|metric| metric.name == *name && Some(metric.correlation.as_str()) == scene.focus);
        if response.on_hover_text(definition.map_or("Every instance has this metric", |metric| &metric.value)).clicked()
        {
            place.metric = Some(quote_name(name).into_owned());
        }
    }
}
