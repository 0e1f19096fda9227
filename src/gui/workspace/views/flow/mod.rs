//! How the cases run and where they wait: a map beside the variants. A click on any part keeps its cases.

mod variants;

use std::collections::HashSet;

use egui::{Align, Label, Panel, RichText, Sense, Slider, Ui, vec2};
use serde::{Deserialize, Serialize};

use self::variants::VariantList;
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, palette, regular};
use crate::gui::widgets::{Line, busy_ui, chip, choice, error_ui, one_line};
use crate::gui::workspace::components::process_map::{MapWidget, Marking};
use crate::gui::workspace::components::step_rule::{no_cases_ui, no_steps_ui, notes_ui, step_rule_ui};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::process::MapRequest;
use crate::{
    Flow, InstanceId, MapDetail, MapFigure, MapPart, ProcessQuestion, Progress, Question, Refinement, Results, StepRule,
};

const PANEL_WIDTH: f32 = 310.0;
const FIGURES: [(MapFigure, &str); 4] = [
    (MapFigure::Count, "How often"),
    (MapFigure::Median, "Median"),
    (MapFigure::Mean, "Mean"),
    (MapFigure::Total, "Total time"),
];

#[derive(Default)]
pub(crate) struct FlowView {
    flow: Latest<(Shared<Results>, String, StepRule), Shared<Flow>>,
    map: MapWidget,
    variants: VariantList,
    /// The variant of the selected case.
    selected: Latest<(Shared<Flow>, InstanceId), Option<usize>>,
    lit: Latest<(Shared<Flow>, usize), HashSet<MapPart>>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MapState {
    pub figure: MapFigure,
    pub detail: MapDetail,
    /// The attribute that says who did a step, if the map runs from one of them to the next.
    pub resource: Option<String>,
}

impl MapState {
    fn rule(&self, place: &Place) -> StepRule {
        StepRule { resource: self.resource.clone(), ..place.steps.clone() }
    }
}

impl View for FlowView {
    type State = MapState;

    const INFO: ViewInfo =
        ViewInfo { name: "Map", scope: Scope::Cases, ..ViewInfo::new("Flow", icons::FLOW, Topic::WhereTimeGoes) };

    fn fits(context: &ViewContext<'_>) -> bool {
        !context.info.correlations.is_empty()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut MapState, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let Some(correlation) = context.focus else { return no_cases_ui(ui, requests) };
        self.flow.ask(
            context.jobs,
            &(found.results.clone(), correlation.to_owned(), state.rule(&requests.place)),
            || {
                |(results, correlation, rule): (Shared<Results>, String, StepRule), progress: &Progress| {
                    Ok(Shared(results.flow(&correlation, &rule, progress)?.into()))
                }
            },
        );
        let flow = self.flow.value.clone().filter(|flow| self.flow.error.is_none() && !flow.nodes.is_empty());
        let mut variant = flow.as_ref().and_then(|flow| self.selected_variant(context, flow));
        // The controls stand beside the map, since a process is tall and a screen is wide.
        let (frame, widest) = (
            egui::Frame::new().inner_margin(egui::Margin { left: 12, ..Default::default() }),
            ui.available_width() * 0.5,
        );
        let panel =
            Panel::right("controls").frame(frame).default_size(PANEL_WIDTH).size_range(widest.min(260.0)..=widest);
        let mut chosen = None;
        panel.show(ui, |ui| {
            self.controls_ui(ui, context, state, requests);
            let Some(flow) = &flow else { return };
            chosen = costliest_wait_ui(ui, flow);
            notes_ui(ui, &flow.notes);
            ui.add_space(4.0);
            let (hovered, clicked) = self.variants.ui(ui, flow, variant);
            variant = hovered.or(variant);
            chosen = clicked.map(|index| flow.hits_of_variant(&flow.variants[index])).or(chosen.take());
        });
        let Some(flow) = flow else {
            return match &self.flow.error {
                Some(error) => error_ui(ui, error),
                None if self.flow.is_pending() => busy_ui(ui, true),
                None => no_steps_ui(ui),
            };
        };
        let lit = variant.and_then(|variant| {
            self.lit.ask(context.jobs, &(flow.clone(), variant), || {
                |(flow, variant): (Shared<Flow>, usize), _: &_| Ok(flow.parts_of(&flow.variants[variant]))
            })
        });
        chosen = self.map.ui(ui, context, &flow, &Marking::Figure(state.figure), state.detail, lit).or(chosen);
        chosen.into_iter().for_each(|refinement| requests.place.narrow(Some(correlation), [refinement]));
    }

    fn question(context: &ViewContext<'_>, state: &MapState) -> Option<Question> {
        let request =
            MapRequest { rule: state.rule(&context.history.here), figure: state.figure, detail: state.detail };
        context.focus.map(|_| Question::Process(ProcessQuestion::Map(request)))
    }

    fn state_of(question: &Question, place: &mut Place) -> Option<MapState> {
        let Question::Process(ProcessQuestion::Map(MapRequest { rule, figure, detail })) = question else {
            return None;
        };
        place.steps = StepRule { resource: None, ..rule.clone() };
        Some(MapState { figure: *figure, detail: *detail, resource: rule.resource.clone() })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        entries.open::<Self>("Map the waiting times", |state| state.figure = MapFigure::Median);
        let calendars = context.archive.calendars().map(|own| (format!("Edit the calendar {}…", own.name), Some(own)));
        for (name, calendar) in calendars.chain([("New calendar of working hours…".into(), None)]) {
            entries.add(name, "", true, move |requests| {
                requests.show(Dialog::calendar(context.archive.clone(), calendar, context.zone))
            });
        }
    }
}

/// Returns its cases if it is clicked.
fn costliest_wait_ui(ui: &mut Ui, flow: &Flow) -> Option<Refinement> {
    let (sentence, edge) = (flow.costliest_wait_in_words()?, &flow.edges[flow.costliest_wait()?]);
    ui.separator();
    let label =
        Label::new(RichText::new(one_line(&sentence, 220)).color(palette(ui).strong)).wrap().sense(Sense::click());
    let response = ui.add(label).on_hover_cursor(egui::CursorIcon::PointingHand);
    response.clicked().then(|| flow.hits_through(&[edge.from, edge.to]))
}

impl FlowView {
    fn controls_ui(
        &self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut MapState,
        requests: &mut ViewRequests<'_>,
    ) {
        ui.horizontal_wrapped(|ui| choice(ui, &mut state.figure, &FIGURES));
        requests.is_typing |= self.sliders_ui(ui, &mut state.detail);
        ui.horizontal_wrapped(|ui| {
            step_rule_ui(ui, context, requests);
            state.resource.take_if(|resource| chip(ui, &format!("Handovers by {resource}")));
            busy_ui(ui, self.flow.is_pending() && self.flow.value.is_some());
        });
    }

    /// Returns whether one has moved.
    fn sliders_ui(&self, ui: &mut Ui, detail: &mut MapDetail) -> bool {
        let [steps, paths] = self.map.map().map_or([0; 2], |map| map.sliders);
        let before = [detail.steps.unwrap_or(steps), detail.paths.unwrap_or(paths)];
        let mut moved = before;
        for (name, value) in ["Steps", "Paths"].into_iter().zip(&mut moved) {
            ui.horizontal(|ui| {
                let (_, rect) = ui.allocate_space(vec2(38.0, 20.0));
                Line::of(name, regular(BODY), palette(ui).subdued).paint(ui, rect, Align::Min);
                ui.spacing_mut().slider_width = (ui.available_width() - 50.0).max(40.0);
                let slider = Slider::new(value, 0..=100).show_value(false).trailing_fill(true);
                ui.add(slider).accessible_name(format!("{name} on the map"));
                let can_reset = name == "Paths" && *detail != MapDetail::default();
                if can_reset && ui.link("Reset").accessible_name("Reset the sliders").clicked() {
                    *detail = MapDetail::default();
                }
            });
        }
        // Both are fixed, or the map would move the other one to keep its size.
        if moved != before {
            *detail = MapDetail { steps: Some(moved[0]), paths: Some(moved[1]) };
        }
        moved != before
    }

    fn selected_variant(&mut self, context: &ViewContext<'_>, flow: &Shared<Flow>) -> Option<usize> {
        self.selected.ask(context.jobs, &(flow.clone(), context.selection.instance()?.id), || {
            let archive = context.archive.clone();
            move |(flow, instance): (Shared<Flow>, InstanceId), _: &_| archive.variant_of(instance, &flow)
        });
        self.selected.current().copied().flatten()
    }
}
