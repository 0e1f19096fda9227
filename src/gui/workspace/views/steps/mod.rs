//! A process in tables: steps, paths, variants, resources, handovers, open cases and the backlog.

mod backlog;
mod handovers;

use egui::{Button, Ui, vec2};
use serde::{Deserialize, Serialize};

use super::flow::FlowView;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::menu::Menu;
use crate::gui::widgets::{busy_ui, button, choice, empty_state, error_ui, one_line, right_to_left, weak};
use crate::gui::workspace::components::grid::Grid;
use crate::gui::workspace::components::step_rule::{no_cases_ui, no_steps_ui, notes_ui, step_rule_ui};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::process::{ProcessTable, ProcessTableKind as Kind, ProcessTableRequest, RowOrigin};
use crate::{MapDetail, ProcessQuestion, Progress, Question, Refinement, Results, Sort, StepRule};

/// Each table, and what one of its rows is.
const KINDS: [(Kind, &str); 7] = [
    (Kind::Steps, "step"),
    (Kind::Paths, "path"),
    (Kind::Variants, "variant"),
    (Kind::Resources, "resource"),
    (Kind::Handovers, "pair"),
    (Kind::Open, "open case"),
    (Kind::Backlog, "period"),
];

#[derive(Default)]
pub(crate) struct StepsView {
    answer: Latest<(Shared<Results>, String, ProcessTableRequest), Answer>,
}

struct Answer {
    kind: Kind,
    grid: Grid,
    origin: RowOrigin,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StepsState {
    pub kind: Kind,
    pub sort: Option<Sort>,
    /// The attribute that says who did a step; `None` for the likeliest.
    pub resource: Option<String>,
    /// The steps that close a case; the usual ones if there are none.
    pub ends: Vec<String>,
}

impl StepsState {
    fn request(&self, place: &Place) -> ProcessTableRequest {
        let rule = StepRule { resource: self.resource.clone(), ..place.steps.clone() };
        ProcessTableRequest { kind: self.kind, rule, ends: self.ends.clone(), sort: self.sort.clone() }
    }

    fn resource<'a>(&'a self, context: &ViewContext<'a>) -> Option<&'a str> {
        self.resource.as_deref().or_else(|| context.archive.resource_attribute())
    }
}

impl View for StepsView {
    type State = StepsState;

    const INFO: ViewInfo = ViewInfo {
        name: "Steps and handovers",
        scope: Scope::Cases,
        ..ViewInfo::new("Steps", icons::STEPS, Topic::WhereTimeGoes)
    };

    fn fits(context: &ViewContext<'_>) -> bool {
        !context.info.correlations.is_empty()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut StepsState, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let Some(correlation) = context.focus else { return no_cases_ui(ui, requests) };
        ui.horizontal_wrapped(|ui| controls_ui(ui, context, state, requests));
        if state.kind.is_about_resources() && state.resource(context).is_none() {
            let advice = "No attribute is named like a person, a team or a machine. Choose the one that says so";
            return empty_state(ui, "Who did each step?", advice, |ui| resource_ui(ui, context, state));
        }
        let question = (found.results.clone(), correlation.to_owned(), state.request(&requests.place));
        self.answer.ask(context.jobs, &question, || {
            |(results, correlation, request): (Shared<Results>, String, ProcessTableRequest), progress: &Progress| {
                let ProcessTable { table, origin } = results.process_table(&correlation, &request, progress)?;
                Ok(Answer { kind: request.kind, grid: Grid::new(table)?, origin })
            }
        });
        if let Some(error) = &self.answer.error {
            // Other cases may lack the column, and another rule the steps.
            if (state.sort.take().is_none()) && std::mem::take(&mut state.ends).is_empty() {
                ui.horizontal(|ui| state.kind.is_about_resources().then(|| resource_ui(ui, context, state)));
                error_ui(ui, error);
            }
            return;
        }
        let is_pending = self.answer.is_pending();
        let Some(answer) = self.answer.value.as_mut().filter(|answer| answer.kind == state.kind) else {
            return busy_ui(ui, is_pending);
        };
        ui.horizontal(|ui| answer.actions_ui(ui, context, state, is_pending, requests));
        if let Some(refinement) = answer.ui(ui, context, state, &mut requests.place) {
            requests.place.narrow(Some(correlation), [refinement]);
            context.show_results(&mut requests.place);
        }
    }

    fn question(context: &ViewContext<'_>, state: &StepsState) -> Option<Question> {
        let is_answerable = !state.kind.is_about_resources() || state.resource(context).is_some();
        let request = state.request(&context.history.here);
        context.focus.filter(|_| is_answerable).map(|_| Question::Process(ProcessQuestion::Table(request)))
    }

    fn state_of(question: &Question, place: &mut Place) -> Option<StepsState> {
        let Question::Process(ProcessQuestion::Table(request)) = question else { return None };
        let ProcessTableRequest { kind, mut rule, ends, sort } = request.clone();
        let resource = rule.resource.take();
        place.steps = rule;
        Some(StepsState { kind, sort, resource, ends })
    }

    fn commands<'a>(_: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        for (kind, _) in KINDS.into_iter().skip(1) {
            entries.open::<Self>(format!("Show {}", kind.name().to_lowercase()), move |state| {
                (state.kind, state.sort) = (kind, None)
            });
        }
    }

    fn is_being_read(&self) -> bool {
        self.answer.value.as_ref().is_some_and(|answer| answer.grid.is_scrolled)
    }
}

fn controls_ui(ui: &mut Ui, context: &ViewContext<'_>, state: &mut StepsState, requests: &mut ViewRequests<'_>) {
    let before = state.kind;
    choice(ui, &mut state.kind, &KINDS.map(|(kind, _)| (kind, kind.name())));
    state.sort.take_if(|_| state.kind != before);
    ui.add_space(6.0);
    step_rule_ui(ui, context, requests);
}

fn resource_ui(ui: &mut Ui, context: &ViewContext<'_>, state: &mut StepsState) {
    let label =
        state.resource(context).map_or("Choose an attribute".into(), |name| format!("Done by {}", one_line(name, 28)));
    let opener = ui.add(Button::new(label).right_text(icons::DOWN)).accessible_name("Done by");
    state.resource = Menu::OF_ATTRIBUTES.ui(&opener, || context.attributes()).or(state.resource.take());
}

impl Answer {
    fn actions_ui(
        &self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut StepsState,
        is_pending: bool,
        requests: &mut ViewRequests<'_>,
    ) {
        let row = KINDS.iter().find(|(kind, _)| *kind == self.kind).map_or("row", |(_, row)| row);
        weak(ui, self.grid.size_text(row));
        match &self.origin {
            RowOrigin::Backlog(backlog) => backlog::ends_ui(ui, backlog, &mut state.ends),
            RowOrigin::Flow(_) if self.kind.is_about_resources() => resource_ui(ui, context, state),
            RowOrigin::Flow(_) => {}
        }
        if self.kind == Kind::Handovers && button(ui, icons::FLOW, "Show as a map").clicked() {
            let resource = state.resource(context).map(str::to_owned);
            requests.place.open_with::<FlowView>(|map| (map.resource, map.detail) = (resource, MapDetail::default()));
        }
        busy_ui(ui, is_pending);
        let what = self.kind.name().to_lowercase();
        right_to_left(ui, |ui| ui.add_enabled_ui(!is_pending, |ui| self.grid.buttons_ui(ui, context, &what, requests)));
    }

    /// Returns the cases behind a mark that was clicked. The table opens those of its rows itself.
    fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut StepsState,
        place: &mut Place,
    ) -> Option<Refinement> {
        match &self.origin {
            RowOrigin::Flow(flow) => notes_ui(ui, &flow.notes),
            RowOrigin::Backlog(backlog) => _ = weak(ui, backlog.definition()),
        }
        if self.grid.table.row_count() == 0 {
            self.empty_ui(ui, context);
            return None;
        }
        let upper_part = vec2(ui.available_width(), (ui.available_height() * 0.55).min(400.0));
        let chosen = match (&self.origin, self.kind) {
            (RowOrigin::Flow(flow), Kind::Handovers) => handovers::matrix_ui(ui, flow, upper_part),
            (RowOrigin::Backlog(backlog), Kind::Backlog) => {
                ui.allocate_ui(upper_part, |ui| backlog::chart_ui(ui, backlog, context.zone)).inner
            }
            _ => None,
        };
        state.sort = self.grid.ui(ui, context, state.sort.as_ref(), place).or(state.sort.take());
        chosen
    }

    fn empty_ui(&self, ui: &mut Ui, context: &ViewContext<'_>) {
        let things = context.noun().many;
        let (heading, advice) = match (&self.origin, self.kind) {
            (_, Kind::Resources) => {
                ("No resources", format!("No step of these {things} has this attribute. Choose another"))
            }
            (_, Kind::Handovers) => {
                ("No handovers", format!("In none of these {things} does the work pass from one to another"))
            }
            (RowOrigin::Flow(flow), _) if flow.nodes.is_empty() => return no_steps_ui(ui),
            (RowOrigin::Flow(_), _) => ("No paths", format!("Each of these {things} has a single step")),
            (_, Kind::Open) => ("None is open", "To count others as open, choose the steps that close a case".into()),
            _ => ("No times", format!("These {things} have no times, so there is no backlog to follow")),
        };
        empty_state(ui, heading, &advice, |_| {});
    }
}
