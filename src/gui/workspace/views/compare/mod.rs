//! Two selections side by side: their figures, what tells them apart, and one map of how they differ.

mod metrics;

use std::sync::Arc;

use egui::{Align, Button, Color32, Label, Layout, RichText, ScrollArea, Ui, vec2};
use serde::{Deserialize, Serialize};

use crate::causes::SIDE_LETTERS;
use crate::gui::command::Export;
use crate::gui::completer::{Completer, Look};
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{busy_ui, button, choice, empty_state, error_ui, one_line, right_to_left, section, weak};
use crate::gui::workspace::components::finding::{finding_ui, notes_ui, open_cases};
use crate::gui::workspace::components::process_map::{GivenMarks, MapWidget, Marking};
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;
use crate::{Against, CauseQuestion, Comparison, DifferenceFigure, Flow, MapDetail, Progress, Question};

const REST: &str = "These against the rest";
const MONTHS: &str = "This month against the last";
/// In a narrower view the map stands under the rest.
const TWO_COLUMNS: f32 = 960.0;
const MAP_HEIGHT: f32 = 520.0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct CompareState {
    pub against: Against,
    pub figure: DifferenceFigure,
}

#[derive(Default)]
pub(crate) struct CompareView {
    comparison: Latest<(Hits, Against), Answer>,
    map: MapWidget,
    completer: Completer,
}

struct Answer {
    comparison: Comparison,
    /// With its marks for shares and for times.
    map: Option<(Shared<Flow>, [Marking; 2])>,
}

impl Answer {
    fn new(comparison: Comparison) -> Self {
        let map = comparison.map.as_ref().map(|map| {
            let marking = |figure| {
                let (legend, map) = (map.legend(figure), map.clone());
                Marking::Given(Shared(Arc::new(GivenMarks {
                    mark: Box::new(move |part| map.mark(part, figure)),
                    legend,
                })))
            };
            (Shared(map.flow.clone()), [DifferenceFigure::Share, DifferenceFigure::Time].map(marking))
        });
        Self { comparison, map }
    }
}

impl CompareState {
    /// Where everything was found there is no rest.
    fn effective(&self, context: &ViewContext<'_>) -> Against {
        let (found, all) = context.focus_counts();
        if self.against == Against::Rest && found == all { Against::Months } else { self.against.clone() }
    }
}

/// As on the map.
fn side_colours(ui: &Ui) -> [Color32; 2] {
    [palette(ui).error, palette(ui).link]
}

impl View for CompareView {
    type State = CompareState;

    const INFO: ViewInfo = ViewInfo { has_inspector: false, ..ViewInfo::new("Compare", icons::COMPARE, Topic::Why) };

    fn question(context: &ViewContext<'_>, state: &Self::State) -> Option<Question> {
        Some(Question::Causes(CauseQuestion::Compare { against: state.effective(context), figure: state.figure }))
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Causes(CauseQuestion::Compare { against, figure }) = question else { return None };
        Some(CompareState { against: against.clone(), figure: *figure })
    }

    fn commands<'a>(_: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        entries.open::<Self>(REST, |state| state.against = Against::Rest);
        entries.open::<Self>(MONTHS, |state| state.against = Against::Months);
    }

    fn wants_escape(&self) -> bool {
        self.completer.is_showing()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        ui.horizontal(|ui| self.controls_ui(ui, context, state, requests));
        let against = state.effective(context);
        if matches!(&against, Against::Query { query, refinements } if query.trim().is_empty() && refinements.is_empty())
        {
            let advice = "The search at the top is A. Type the search for B in the field above; the period and the types apply to both";
            return empty_state(ui, "Against what?", advice, |_| {});
        }
        self.comparison.ask(
            context.jobs,
            &((found.results.clone(), context.focus.map(str::to_owned)), against),
            || {
                |((results, focus), against): (Hits, Against), progress: &Progress| {
                    results.compare(focus.as_deref(), &against, progress).map(Answer::new)
                }
            },
        );
        let answer = match (&self.comparison.error, &self.comparison.value) {
            (Some(error), _) => return error_ui(ui, error),
            (None, Some(answer)) => answer,
            (None, None) => return drop(weak(ui, "Comparing…")),
        };
        let (comparison, place) = (&answer.comparison, &mut requests.place);
        ui.horizontal_wrapped(|ui| sides_ui(ui, context, comparison, place));
        let mut map_ui = |ui: &mut Ui, place: &mut Place| {
            let Some((flow, markings)) = &answer.map else { return };
            ui.horizontal(|ui| {
                choice(
                    ui,
                    &mut state.figure,
                    &[(DifferenceFigure::Share, "Paths taken"), (DifferenceFigure::Time, "Time spent")],
                )
            });
            if let Some(refinement) =
                self.map.ui(ui, context, flow, &markings[state.figure as usize], MapDetail::default(), None)
            {
                open_side(context, comparison, 0, place);
                open_cases(context, &refinement, place);
            }
        };
        let (room, column) = (ui.available_size(), Layout::top_down(Align::Min));
        if answer.map.is_some() && room.x >= TWO_COLUMNS {
            ui.horizontal_top(|ui| {
                ui.allocate_ui_with_layout(vec2(room.x * 0.58, room.y), column, |ui| {
                    ScrollArea::vertical()
                        .auto_shrink(false)
                        .show(ui, |ui| differences_ui(ui, context, comparison, place));
                });
                ui.allocate_ui_with_layout(vec2(ui.available_width(), room.y), column, |ui| map_ui(ui, place));
            });
        } else {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                differences_ui(ui, context, comparison, place);
                ui.allocate_ui_with_layout(vec2(ui.available_width(), MAP_HEIGHT), column, |ui| map_ui(ui, place));
            });
        }
    }
}

impl CompareView {
    fn controls_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut CompareState,
        requests: &mut ViewRequests<'_>,
    ) {
        let ((found, all), against) = (context.focus_counts(), state.effective(context));
        let rest = ui.add_enabled(found < all, Button::selectable(against == Against::Rest, REST));
        if rest.on_disabled_hover_text("Search or filter first, so that there is a rest").clicked() {
            state.against = Against::Rest;
        }
        if ui.add(Button::selectable(against == Against::Months, MONTHS)).clicked() {
            state.against = Against::Months;
        }
        let is_search = matches!(against, Against::Query { .. });
        if ui.add(Button::selectable(is_search, "Against a search")).clicked() && !is_search {
            state.against = Against::Query { query: String::new(), refinements: Vec::new() };
            crate::gui::widgets::ask_focus(ui, "Search for B");
        }
        right_to_left(ui, |ui| {
            let comparison = self.comparison.current().map(|answer| &answer.comparison);
            if let Some(comparison) =
                comparison.filter(|own| !own.metrics.is_empty() && button(ui, icons::EXPORT, "Export…").clicked())
            {
                let table = Export::Table(comparison.metrics_table().into());
                requests.show(context.export("comparison", table, counted(comparison.metrics.len() as u64, "figure")));
            }
            busy_ui(ui, self.comparison.is_pending());
            if let Against::Query { query, .. } = &mut state.against {
                let error = self.comparison.error.as_ref();
                let look = Look {
                    name: "Search for B",
                    hint: "Search for B",
                    icon: Some(icons::SEARCH),
                    font: regular(BODY),
                    rows: 1,
                    error,
                };
                let complete = || {
                    let archive = context.archive.clone();
                    move |text: &str, cursor| archive.complete_query(text, cursor)
                };
                let field = ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    self.completer.ui(ui, context.jobs, &look, query, complete)
                });
                crate::gui::widgets::take_focus(&field.inner, look.name);
                requests.is_typing |= field.inner.changed();
            }
        });
    }
}

fn open_side(context: &ViewContext<'_>, comparison: &Comparison, side: usize, place: &mut Place) {
    place.search = SearchForm::of(&comparison.sides[side].search, context.zone);
    place.narrow(context.focus, []);
    context.show_results(place);
}

fn sides_ui(ui: &mut Ui, context: &ViewContext<'_>, comparison: &Comparison, place: &mut Place) {
    for (number, (side, colour)) in comparison.sides.iter().zip(side_colours(ui)).enumerate() {
        ui.label(RichText::new(SIDE_LETTERS[number]).font(bold(16.0)).color(colour));
        ui.label(RichText::new(one_line(&side.name, 60)).font(bold(BODY)).color(palette(ui).strong));
        if ui.link(comparison.noun.counted(side.count)).clicked() {
            open_side(context, comparison, number, place);
        }
        ui.add_space(16.0);
    }
}

fn differences_ui(ui: &mut Ui, context: &ViewContext<'_>, comparison: &Comparison, place: &mut Place) {
    metrics::metrics_ui(ui, &comparison.metrics, side_colours(ui));
    let findings = &comparison.findings;
    if findings.findings.is_empty() {
        ui.add(Label::new(&findings.summary).wrap());
    } else {
        section(ui, "What tells them apart");
    }
    for (finding, &side) in findings.findings.iter().zip(&comparison.finding_sides) {
        let footer = |ui: &mut Ui| notes_ui(ui, finding.shadows_sentence().as_slice());
        if finding_ui(ui, finding, side_colours(ui)[side], footer).clicked() {
            open_side(context, comparison, side, place);
            open_cases(context, &finding.refinement, place);
        }
    }
    notes_ui(ui, &findings.notes);
}
