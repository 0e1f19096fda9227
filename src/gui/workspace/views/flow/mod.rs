//! How the cases run and where they wait: a map beside the variants. A click on any part keeps its cases.

mod variants;

use std::collections::HashSet;

use egui::{Panel, Slider, Ui};
use serde::{Deserialize, Serialize};

use self::variants::VariantList;
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::palette;
use crate::gui::widgets::{busy_ui, chip, choice, error_ui, weak};
use crate::gui::workspace::components::process_map::{MapWidget, Marking};
use crate::gui::workspace::components::step_rule::{no_cases_ui, no_steps_ui, notes_ui, step_rule_ui};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::process::MapRequest;
use crate::{Flow, InstanceId, MapDetail, MapFigure, MapPart, ProcessQuestion, Progress, Question, Results, StepRule};

/// With less width, the variants are shown only when asked for.
const ROOM_FOR_BOTH: f32 = 860.0;
const FIGURES: [(MapFigure, &str); 4] = [
    (MapFigure::Count, "How often"),
    (MapFigure::Median, "Median time"),
    (MapFigure::Mean, "Mean time"),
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
    /// `None` shows them where there is room.
    pub shows_variants: Option<bool>,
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
        let shows_variants = state.shows_variants.unwrap_or(ui.available_width() >= ROOM_FOR_BOTH);
        ui.horizontal_wrapped(|ui| self.controls_ui(ui, context, state, shows_variants, requests));
        self.flow.ask(
            context.jobs,
            &(found.results.clone(), correlation.to_owned(), state.rule(&requests.place)),
            || {
                |(results, correlation, rule): (Shared<Results>, String, StepRule), progress: &Progress| {
                    Ok(Shared(results.flow(&correlation, &rule, progress)?.into()))
                }
            },
        );
        if let Some(error) = &self.flow.error {
            return error_ui(ui, error);
        }
        let Some(flow) = self.flow.value.clone() else { return };
        if flow.nodes.is_empty() {
            return no_steps_ui(ui);
        }
        let mut chosen = ui.horizontal_wrapped(|ui| self.sliders_ui(ui, &flow, state, requests)).inner;
        notes_ui(ui, &flow.notes);

        let mut variant = self.selected_variant(context, &flow);
        if shows_variants {
            let frame = egui::Frame::new().inner_margin(egui::Margin { left: 10, ..Default::default() });
            let widths = 200.0..=(ui.available_width() * 0.6).max(200.0);
            Panel::right("variants").frame(frame).default_size(300.0).size_range(widths).show(ui, |ui| {
                let (hovered, clicked) = self.variants.ui(ui, &flow, variant);
                variant = hovered.or(variant);
                chosen = clicked.map(|index| flow.hits_of_variant(&flow.variants[index])).or(chosen.take());
            });
        }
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
        Some(MapState { figure: *figure, detail: *detail, resource: rule.resource.clone(), shows_variants: None })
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

impl FlowView {
    fn controls_ui(
        &self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut MapState,
        shows_variants: bool,
        requests: &mut ViewRequests<'_>,
    ) {
        choice(ui, &mut state.figure, &FIGURES);
        ui.add_space(6.0);
        step_rule_ui(ui, context, requests);
        state.resource.take_if(|resource| chip(ui, &format!("Handovers by {resource}")));
        if ui.selectable_label(shows_variants, "Variants").accessible_name("Show the variants").clicked() {
            state.shows_variants = Some(!shows_variants);
        }
        busy_ui(ui, self.flow.is_pending());
    }

    /// The two sliders, and the costliest wait. Returns its cases if it is clicked.
    fn sliders_ui(
        &self,
        ui: &mut Ui,
        flow: &Flow,
        state: &mut MapState,
        requests: &mut ViewRequests<'_>,
    ) -> Option<crate::Refinement> {
        let [steps, paths] = self.map.map().map_or([0; 2], |map| map.sliders);
        let before = [state.detail.steps.unwrap_or(steps), state.detail.paths.unwrap_or(paths)];
        let mut moved = before;
        ui.spacing_mut().slider_width = 110.0;
        for (name, value) in ["Steps", "Paths"].into_iter().zip(&mut moved) {
            weak(ui, name);
            ui.add(Slider::new(value, 0..=100).show_value(false).trailing_fill(true))
                .accessible_name(format!("{name} on the map"));
            ui.add_space(4.0);
        }
        // Both are fixed, or the map would move the other one to keep its size.
        if moved != before {
            (state.detail, requests.is_typing) = (MapDetail { steps: Some(moved[0]), paths: Some(moved[1]) }, true);
        }
        if state.detail != MapDetail::default() && ui.link("Reset").accessible_name("Reset the sliders").clicked() {
            state.detail = MapDetail::default();
        }
        let (sentence, edge) = (flow.costliest_wait_in_words()?, &flow.edges[flow.costliest_wait()?]);
        let text = egui::RichText::new(sentence).color(palette(ui).strong);
        let response = ui.add(egui::Label::new(text).truncate().sense(egui::Sense::click()));
        response
            .on_hover_cursor(egui::CursorIcon::PointingHand)
            .clicked()
            .then(|| flow.hits_through(&[edge.from, edge.to]))
    }

    fn selected_variant(&mut self, context: &ViewContext<'_>, flow: &Shared<Flow>) -> Option<usize> {
        self.selected.ask(context.jobs, &(flow.clone(), context.selection.instance()?.id), || {
            let archive = context.archive.clone();
            move |(flow, instance): (Shared<Flow>, InstanceId), _: &_| archive.variant_of(instance, &flow)
        });
        self.selected.current().copied().flatten()
    }
}
