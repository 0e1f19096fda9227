//! What goes with what was found, or with a large number: the first few above the list, and all in a view of their own.

use egui::{Button, Label, RichText, ScrollArea, Ui};
use serde::{Deserialize, Serialize};

use crate::gui::command::Export;
use crate::gui::icons;
use crate::gui::menu::{Choice, Menu};
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::widgets::{busy_ui, button, empty_state, error_ui, one_line, right_to_left, weak};
use crate::gui::workspace::components::finding::{LatestFindings, finding_ui, notes_ui, open_cases};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{CauseQuestion, Finding, FindingsRequest, Question};

const WIDEST: f32 = 1100.0;

#[derive(Default)]
pub(crate) struct FindingStrip(LatestFindings);

impl FindingStrip {
    /// As many of the top findings as fit, each a filter.
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
        let palette = palette(ui);
        let request = FindingsRequest { among_filtered: has_filters(context), ..FindingsRequest::default() };
        let opener = Button::new(RichText::new(format!("{}  Stands out", icons::FINDINGS)).color(palette.link));
        if ui.add(opener.frame_when_inactive(false)).accessible_name("All findings").clicked() {
            place.open_with::<FindingsView>(|state| *state = FindingsState::default());
        }
        let Some(findings) = self.0.ask(context, FindingsRequest { limit: Some(5), ..request }) else {
            return busy_ui(ui, self.0.0.is_pending());
        };
        if findings.findings.is_empty() {
            ui.add(Label::new(RichText::new(&findings.summary).weak()).truncate());
        }
        for finding in &findings.findings {
            let text = RichText::new(one_line(&finding.refinement.to_string(), 44)).size(12.0);
            let galley = ui.painter().layout_no_wrap(text.text().into(), regular(12.0), palette.text);
            if galley.size().x + 20.0 > ui.available_width() {
                break;
            }
            let pill = ui.add(Button::new(text).corner_radius(12)).accessible_name(&finding.sentence);
            if pill.on_hover_text(&finding.sentence).clicked() {
                place.narrow(context.focus, [finding.refinement.clone()]);
            }
        }
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FindingsState {
    metric: Option<String>,
    /// Off at first, or the period that the user chose would be the first finding.
    passes_filters: bool,
}

#[derive(Default)]
pub(crate) struct FindingsView(LatestFindings);

/// The expression for the time that a case takes. Events have none.
fn time_taken(context: &ViewContext<'_>) -> Option<String> {
    context.focus.and(context.found?.results.slowest_request().metric)
}

/// Where everything was found there is no rest, and the question is what makes cases slow.
fn effective(context: &ViewContext<'_>, state: &FindingsState) -> FindingsRequest {
    let (found, all) = context.focus_counts();
    let metric = state.metric.clone().or_else(|| time_taken(context).filter(|_| found == all));
    FindingsRequest {
        among_filtered: !state.passes_filters && metric.is_none() && has_filters(context),
        metric,
        limit: None,
    }
}

fn has_filters(context: &ViewContext<'_>) -> bool {
    let search = context.found.map(|found| &found.search);
    search.is_some_and(|own| own.from.or(own.to).is_some() || own.within.is_some() || !own.types.is_empty())
}

impl View for FindingsView {
    type State = FindingsState;

    const INFO: ViewInfo = ViewInfo { has_inspector: false, ..ViewInfo::new("Findings", icons::FINDINGS, Topic::Why) };

    fn question(context: &ViewContext<'_>, state: &Self::State) -> Option<Question> {
        Some(Question::Causes(CauseQuestion::Findings(effective(context, state))))
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Causes(CauseQuestion::Findings(request)) = question else { return None };
        Some(FindingsState {
            metric: request.metric.clone(),
            passes_filters: !request.among_filtered && request.metric.is_none(),
        })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        if let Some(metric) = time_taken(context) {
            entries.open::<Self>("Why are some slow?", |state| state.metric = Some(metric));
        }
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        ui.set_max_width(ui.available_width().min(WIDEST));
        let request = effective(context, state);
        self.0.ask(context, request.clone());
        let latest = &self.0.0;
        ui.horizontal(|ui| {
            controls_ui(ui, context, &request, state);
            busy_ui(ui, latest.is_pending());
            if let Some(findings) = latest.current().filter(|own| !own.findings.is_empty())
                && right_to_left(ui, |ui| button(ui, icons::EXPORT, "Export…").clicked())
            {
                let table = Export::Table(findings.table(&found.search).into());
                requests.show(context.export("findings", table, counted(findings.findings.len() as u64, "finding")));
            }
        });
        latest.error.iter().for_each(|error| error_ui(ui, error));
        let Some(findings) = latest.current() else {
            if latest.is_pending() {
                weak(ui, "Trying conditions…");
            }
            return;
        };
        if findings.findings.is_empty() {
            return empty_state(ui, "Nothing stands out", &findings.summary, |ui| notes_ui(ui, &findings.notes));
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add(Label::new(RichText::new(&findings.summary).color(palette(ui).subdued)).wrap());
            for finding in &findings.findings {
                let footer = |ui: &mut Ui| actions_ui(ui, context, &request, finding, &mut requests.place);
                if finding_ui(ui, finding, palette(ui).link, footer).clicked() {
                    open_cases(context, &finding.refinement, &mut requests.place);
                }
            }
            notes_ui(ui, &findings.notes);
        });
    }
}

fn controls_ui(ui: &mut Ui, context: &ViewContext<'_>, request: &FindingsRequest, state: &mut FindingsState) {
    let ((found, all), time) = (context.focus_counts(), time_taken(context));
    let selection = Button::selectable(request.metric.is_none(), "What sets these apart");
    let advice = "Search or filter first, so that there is a rest to compare with";
    if ui.add_enabled(found < all, selection).on_disabled_hover_text(advice).clicked() {
        state.metric = None;
    }
    if time.is_some() && ui.add(Button::selectable(request.metric == time, "Which are slow")).clicked() {
        state.metric.clone_from(&time);
    }
    let number = request.metric.as_ref().filter(|_| request.metric != time);
    let text = number.map_or("Where a number is large".into(), |own| {
        format!("Where {} is large", one_line(context.archive.shown_name(own), 32))
    });
    let opener =
        ui.add(Button::selectable(number.is_some(), text).right_text(icons::DOWN)).accessible_name("Number to explain");
    let choices = || Vec::from_iter(context.numbers().into_iter().map(Choice::from).chain(context.ready_choices(true)));
    state.metric = Menu::OF_EXPRESSIONS.ui(&opener, choices).or(state.metric.take());
    if request.metric.is_none() && has_filters(context) {
        let help = "Compare only with the rest of what the period, the types and the scope leave";
        state.passes_filters ^=
            ui.checkbox(&mut !state.passes_filters, "Within the filters").on_hover_text(help).changed();
    }
}

fn actions_ui(ui: &mut Ui, context: &ViewContext<'_>, request: &FindingsRequest, finding: &Finding, place: &mut Place) {
    let link = |ui: &mut Ui, text: String| ui.link(RichText::new(text).size(SMALL));
    if !finding.shadows.is_empty() {
        ui.horizontal_wrapped(|ui| {
            ui.label(RichText::new("Adding nothing once this is known").size(SMALL).color(palette(ui).subdued));
            for shadow in &finding.shadows {
                if ui
                    .add(
                        Button::new(RichText::new(one_line(&shadow.to_string(), 48)).size(SMALL))
                            .small()
                            .corner_radius(9),
                    )
                    .clicked()
                {
                    open_cases(context, shadow, place);
                }
            }
        });
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 14.0;
        let is_of_selection = request.metric.is_none();
        let shown = if is_of_selection { finding.hits } else { finding.instances };
        if link(ui, format!("Show {}", context.noun().counted(shown))).clicked() {
            open_cases(context, &finding.refinement, place);
        }
        if is_of_selection
            && finding.instances > finding.hits
            && link(ui, format!("Search for all {}", grouped(finding.instances)))
                .on_hover_text(&finding.query)
                .clicked()
        {
            let filters = if request.among_filtered { place.search.clone() } else { SearchForm::default() };
            place.search =
                SearchForm { query: finding.query.clone(), refinements: Vec::new(), last: String::new(), ..filters };
            place.narrow(context.focus, []);
            context.show_results(place);
        }
        if link(ui, "Leave out".into()).on_hover_text("Look at the others, without these").clicked() {
            place.narrow(context.focus, [finding.refinement.clone().negated()]);
        }
    });
}
