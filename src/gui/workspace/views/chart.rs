//! The figures of what was found beside those of everything, and a chart of one.

use std::sync::Arc;

use egui::{Button, ScrollArea, Ui};

use super::model::ModelView;
use crate::Question;
use crate::expr::quote_name;
use crate::gui::command::Export;
use crate::gui::dialogs::Measure;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::menu::{Choice, Menu};
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{
    Line, busy_ui, button, caveat_ui, empty_state, error_ui, icon_button, one_line, right_to_left, row, weak,
};
use crate::gui::workspace::components::figures::{ROW_HEIGHT, headings_ui, own_value, paint_figures};
use crate::gui::workspace::components::plot::plot_ui;
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::grouped;
use crate::{Chart, ChartKind, ChartRequest, InstanceSummary, MetricLevels, Results, Scale};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChartState {
    /// `None` for the first that makes a good chart.
    pub metric: Option<String>,
    pub kind: ChartKind,
}

#[derive(Default)]
pub(crate) struct ChartView {
    chart: Latest<(Shared<Results>, ChartRequest), (ChartRequest, Arc<Chart>)>,
}

impl ChartState {
    fn metric(&self, context: &ViewContext<'_>) -> Option<String> {
        // A share has only two bars to show, so it is not the first chart unless asked for.
        let usual = || context.levels().find(|levels| levels.scale != Scale::Share);
        let is_of_another = |name: &String| {
            context.levels().all(|own| own.name != *name)
                && context.found.is_some_and(|found| found.levels.iter().any(|other| other.name == *name))
        };
        (self.metric.clone().filter(|name| !is_of_another(name)))
            .or_else(|| usual().map(|levels| quote_name(&levels.name).into_owned()))
            .or_else(|| context.numbers().into_iter().next())
    }
}

impl View for ChartView {
    type State = ChartState;

    const INFO: ViewInfo = ViewInfo { name: "Chart", ..ViewInfo::new("Metrics", icons::CHART, Topic::HowMuch) };

    fn fits(context: &ViewContext<'_>) -> bool {
        let is_number = |kind: &&str| matches!(*kind, "integer" | "decimal");
        !context.info.correlations.is_empty()
            || context.info.attributes.iter().any(|(_, uses)| uses.kinds.iter().any(is_number))
    }

    fn question(context: &ViewContext<'_>, state: &Self::State) -> Option<Question> {
        Some(Question::Chart { metric: state.metric(context)?, kind: state.kind.clone() })
    }

    fn has_fault(&self) -> bool {
        self.chart.error.is_some()
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Chart { metric, kind } = question else { return None };
        Some(ChartState { metric: Some(metric.clone()), kind: kind.clone() })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        for name in context.levels().map(|levels| &levels.name) {
            entries.open::<Self>(format!("Chart {name}"), |state| state.metric = Some(quote_name(name).into_owned()));
        }
        for name in context.some_attributes() {
            entries.open::<Self>(format!("Box plots by {name}"), |state| {
                state.kind = ChartKind::Boxes(quote_name(name).into_owned())
            });
        }
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let Some(metric) = state.metric(context) else {
            return empty_state(
                ui,
                "Nothing to measure",
                "These events hold no numbers, and are not linked into cases",
                |ui| {
                    if context.info.correlations.is_empty() && ui.button("Link them into cases").clicked() {
                        requests.place.open::<ModelView>();
                    }
                },
            );
        };
        let selected = context
            .selection
            .selected_instance()
            .filter(|instance| Some(instance.correlation.as_str()) == context.focus);
        if context.focus.is_some() {
            ScrollArea::vertical()
                .max_height(ui.available_height() * 0.38)
                .show(ui, |ui| levels_ui(ui, context, &metric, selected, state));
            ui.add_space(4.0);
        }
        ui.horizontal_wrapped(|ui| self.controls_ui(ui, context, &metric, state, requests));

        let request = ChartRequest { correlation: context.focus.map(str::to_owned), metric, kind: state.kind.clone() };
        self.chart.ask(context.jobs, &(found.results.clone(), request), || {
            |(results, request): (Shared<Results>, ChartRequest), _: &_| {
                results.chart(&request).map(|chart| (request, chart.into()))
            }
        });
        match (&self.chart.error, &self.chart.value) {
            (Some(error), _) => error_ui(ui, error),
            (_, Some((request, chart))) if chart.marks.is_empty() => {
                _ = weak(ui, format!("None of these {} has a number for {}", context.noun().many, request.metric))
            }
            (_, Some((request, chart))) => {
                chart.caveats.iter().for_each(|caveat| caveat_ui(ui, caveat));
                let refinements = plot_ui(ui, chart, selected.map(|instance| own_place(instance, request)), true);
                if !refinements.is_empty() {
                    requests.place.narrow(request.correlation.as_deref(), refinements);
                }
            }
            (None, None) => {}
        }
    }
}

impl ChartView {
    fn controls_ui(
        &self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        metric: &str,
        state: &mut ChartState,
        requests: &mut ViewRequests<'_>,
    ) {
        state.metric = picker_ui(ui, "Charted metric", metric, || context.charted_numbers()).or(state.metric.take());
        kinds_ui(ui, context, metric, &mut state.kind);
        busy_ui(ui, self.chart.is_pending());
        if ui.available_size_before_wrap().x < 190.0 {
            ui.end_row();
        }
        right_to_left(ui, |ui| {
            let chart = self.chart.current().map(|(_, chart)| chart).filter(|chart| !chart.marks.is_empty());
            let is_clicked = icon_button(ui, icons::PICTURE, "Save chart…", chart.is_some()).clicked();
            if let Some(chart) = chart.filter(|_| is_clicked) {
                requests.show(context.export(
                    &chart.title,
                    Export::Chart(chart.clone()),
                    format!("{}, dark on white", chart.title),
                ));
            }
            if context.focus.is_some() && button(ui, icons::ADD, "New metric…").clicked() {
                context.new_measure(false).into_iter().for_each(|dialog| requests.show(dialog));
            }
            let declared =
                context.info.metrics.iter().find(|known| {
                    quote_name(&known.name) == metric && Some(known.correlation.as_str()) == context.focus
                });
            if let Some(declared) = declared
                .filter(|declared| icon_button(ui, icons::EDIT, &format!("Edit {}…", declared.name), true).clicked())
            {
                requests.show(context.edit(Measure::Metric(declared.clone())));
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

fn picker_ui<C: Into<Choice>>(
    ui: &mut Ui,
    name: &str,
    current: &str,
    choices: impl FnOnce() -> Vec<C>,
) -> Option<String> {
    Menu::OF_EXPRESSIONS
        .ui(&ui.add(Button::new(one_line(current, 24)).right_text(icons::DOWN)).accessible_name(name), choices)
}

fn kinds_ui(ui: &mut Ui, context: &ViewContext<'_>, metric: &str, kind: &mut ChartKind) {
    let category = || match &*kind {
        ChartKind::Bars(by) | ChartKind::Boxes(by) => by.clone(),
        _ => context.categories().swap_remove(0),
    };
    let other = || {
        // A share has only two places on an axis.
        let is_share = |name: &str| context.levels().any(|levels| levels.name == name && levels.scale == Scale::Share);
        context.numbers().into_iter().find(|other| other != metric && !is_share(other)).unwrap_or(metric.to_owned())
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
            *by = picker_ui(ui, "Category", by, || context.categories()).unwrap_or(by.clone());
        }
        ChartKind::Scatter(across) => {
            weak(ui, "against");
            *across = picker_ui(ui, "Other metric", across, || context.charted_numbers()).unwrap_or(across.clone());
        }
        _ => {}
    }
}

fn levels_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    charted: &str,
    selected: Option<&InstanceSummary>,
    state: &mut ChartState,
) {
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let skipped = usize::from(selected.is_none());
    let headings = &["Selected", "Mean", "Mean of all", "With a value", "Smallest", "Largest", "Total"][skipped..];
    let headings = &headings[..(((ui.available_width() - 130.0) / 92.0) as usize).clamp(2, headings.len())];
    let width = ((ui.available_width() - 170.0) / headings.len() as f32).clamp(88.0, 120.0);
    headings_ui(ui, "Metric", headings, width);
    for MetricLevels { name, scale, result, overall, .. } in context.levels() {
        let own = selected.map_or(String::new(), |instance| scale.show(&own_value(instance, name), context.zone));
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
        let definition = context
            .info
            .metrics
            .iter()
            .find(|metric| metric.name == *name && Some(metric.correlation.as_str()) == context.focus);
        if response.on_hover_text(definition.map_or("Every case has this figure", |metric| &metric.value)).clicked() {
            state.metric = Some(quote_name(name).into_owned());
        }
    }
}
