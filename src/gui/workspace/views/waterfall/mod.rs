//! One trace as nested spans: where its time went, and what it was waiting for.

mod rows;

use egui::{Button, Color32, RichText, Ui};
use serde::{Deserialize, Serialize};

use self::rows::SpanRows;
use crate::archive::{Anchor, LogQuestion};
use crate::event::readable_span;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::palette;
use crate::gui::widgets::{caveat_ui, drop_down, empty_state, error_ui, one_line, right_to_left, section, weak};
use crate::gui::workspace::components::clock_notice::ClockNotice;
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;
use crate::{EventId, InstanceId, InstanceSummary, Question, Result, Scale, Subject, Waterfall, WaterfallRow};

const MOST_OFFERED: usize = 50;

type Test = fn(&WaterfallRow) -> bool;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WaterfallState {
    /// The case that stays on show while nothing is selected.
    case: Option<Anchor>,
    /// The search under which it was chosen. Another begins with its own longest case.
    search: Option<String>,
    is_only_critical: bool,
}

impl WaterfallState {
    fn chosen(&self, context: &ViewContext<'_>) -> Option<&Anchor> {
        let is_current = |search: &String| context.found.is_some_and(|found| found.search.to_string() == *search);
        self.case.as_ref().filter(|_| self.search.as_ref().is_none_or(is_current))
    }

    fn choose(&mut self, context: &ViewContext<'_>, instance: InstanceId) {
        self.case = context.archive.anchor(Subject::Instance(instance)).ok();
        self.search = context.found.map(|found| found.search.to_string());
    }
}

#[derive(Default)]
pub(crate) struct WaterfallView {
    longest: Latest<Hits, Vec<InstanceSummary>>,
    waterfall: Latest<(InstanceId, u64), Shared<Waterfall>>,
    rows: SpanRows,
    clocks: ClockNotice,
}

impl View for WaterfallView {
    type State = WaterfallState;

    const INFO: ViewInfo =
        ViewInfo { scope: Scope::Cases, ..ViewInfo::new("Waterfall", icons::WATERFALL, Topic::WhatHappened) };

    fn fits(context: &ViewContext<'_>) -> bool {
        let attributes = context.info.attributes.iter().map(|(name, _)| name.as_str());
        !context.info.correlations.is_empty() && (context.info.has_end_times || Waterfall::has_parents(attributes))
    }

    fn question(context: &ViewContext<'_>, state: &WaterfallState) -> Option<Question> {
        let case = context.selection.case_anchor().or_else(|| state.chosen(context).cloned());
        Some(Question::Logs(LogQuestion::Waterfall(case)))
    }

    fn state_of(question: &Question, place: &mut Place) -> Option<WaterfallState> {
        let Question::Logs(LogQuestion::Waterfall(case)) = question else { return None };
        place.select(None);
        Some(WaterfallState { case: case.clone(), ..WaterfallState::default() })
    }

    fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut WaterfallState,
        requests: &mut ViewRequests<'_>,
    ) {
        let Some((found, focus)) = context.found.zip(context.focus) else {
            return empty_state(
                ui,
                "No case to draw",
                "A waterfall shows one case, and this search has found only events",
                |_| {},
            );
        };
        let longest = self.longest.ask(context.jobs, &(found.results.clone(), Some(focus.to_owned())), || {
            let (archive, focus) = (context.archive.clone(), focus.to_owned());
            move |(results, _): Hits, _: &_| {
                results.longest(&focus, MOST_OFFERED)?.into_iter().map(|id| archive.instance(id)).collect::<Result<_>>()
            }
        });
        let longest = longest.map_or(&[][..], Vec::as_slice);
        let chosen = state.chosen(context).and_then(|anchor| context.archive.resolve(anchor));
        let chosen = chosen.and_then(|subject| if let Subject::Instance(id) = subject { Some(id) } else { None });
        let Some(instance) =
            context.selection.instance().map(|own| own.id).or(chosen).or(longest.first().map(|own| own.id))
        else {
            return;
        };
        self.waterfall.ask(context.jobs, &(instance, context.generation), || {
            let archive = context.archive.clone();
            move |(instance, _), _: &_| Ok(Shared(archive.waterfall(instance)?.into()))
        });
        self.clocks.ui(ui, context, requests);
        self.waterfall.error.iter().for_each(|error| error_ui(ui, error));
        let Some(waterfall) = &self.waterfall.value else { return };

        ui.horizontal(|ui| {
            if let Some(instance) = chooser_ui(ui, context, waterfall, longest) {
                state.choose(context, instance);
                requests.place.select(None);
            }
            right_to_left(ui, |ui| {
                let critical = ui.add(Button::selectable(state.is_only_critical, "Only the critical path"));
                state.is_only_critical ^= critical
                    .on_hover_text("The spans that the whole was waiting for. A line marks their share")
                    .clicked();
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    facts_ui(ui, waterfall);
                    let tests: [(Test, _, _); 2] = [
                        (WaterfallRow::is_error, "error", palette(ui).error),
                        (|row| !row.flaws.is_empty(), "flaw", palette(ui).warning),
                    ];
                    for (test, noun, colour) in tests {
                        if let Some(event) = stepper_ui(ui, waterfall, requests.place.selection, test, noun, colour) {
                            (self.rows.wanted, state.is_only_critical) = (Some(event), false);
                        }
                    }
                });
            });
        });
        let caveats = waterfall.caveats();
        if !caveats.is_empty() {
            caveat_ui(ui, &caveats.join("; "));
        }
        if let Some(event) = self.rows.ui(ui, context, waterfall, state.is_only_critical) {
            state.choose(context, waterfall.instance);
            requests.place.select(Some(Subject::Instance(waterfall.instance)));
            requests.place.follow(Subject::Event(event));
        }
    }
}

fn chooser_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    waterfall: &Waterfall,
    longest: &[InstanceSummary],
) -> Option<InstanceId> {
    let mut chosen = None;
    drop_down(ui, "Case on show", &one_line(&waterfall.title, 20), |ui| {
        section(ui, &format!("The longest {}", context.noun().many));
        for case in longest {
            let name = format!(
                "{}  {}",
                one_line(&case.title(), 20),
                one_line(case.steps.first().map_or("", |step| &step.event_type), 30)
            );
            let entry = Button::selectable(case.id == waterfall.instance, name)
                .shortcut_text(Scale::Span.show_figure(case.elapsed));
            chosen = ui.add(entry).clicked().then_some(case.id).or(chosen);
        }
    });
    chosen
}

fn facts_ui(ui: &mut Ui, waterfall: &Waterfall) {
    ui.shrink_clip_rect(ui.max_rect());
    let count = |test: Test| waterfall.rows.iter().filter(|row| test(row)).count() as u64;
    ui.label(RichText::new(readable_span(waterfall.seconds)).color(palette(ui).strong));
    let counts = [
        (count(|row| row.is_span), "span"),
        (count(|row| !row.is_span), "other event"),
        (waterfall.services.len() as u64, "service"),
    ];
    weak(
        ui,
        Vec::from_iter(counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)))
            .join("  ·  "),
    );
}

/// Counts the rows of a kind. A click gives the next of them, and after the last the first.
fn stepper_ui(
    ui: &mut Ui,
    waterfall: &Waterfall,
    selection: Option<Subject>,
    test: Test,
    noun: &str,
    colour: Color32,
) -> Option<EventId> {
    let count = Some(waterfall.rows.iter().filter(|row| test(row)).count() as u64).filter(|count| *count > 0)?;
    let button =
        ui.button(RichText::new(counted(count, noun)).color(colour)).on_hover_text(format!("Go to the next {noun}"));
    let later = waterfall.rows.iter().skip_while(|row| selection != Some(Subject::Event(row.id))).skip(1);
    button.clicked().then(|| later.chain(&waterfall.rows).find(|row| test(row))).flatten().map(|row| row.id)
}
