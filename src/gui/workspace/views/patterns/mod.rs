//! The message patterns of what was found, and how they differ from the time before.

mod changed_values;
mod row;

use std::cmp::Reverse;
use std::ops::Range;

use egui::{Label, RichText, ScrollArea, Ui};
use serde::{Deserialize, Serialize};

use self::row::{Click, ROW_HEIGHT, Rows};
use crate::event::BuiltIn;
use crate::gui::command::{Command, Export};
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::jobs::{Job, Latest, Shared, finished};
use crate::gui::status_bar::Status;
use crate::gui::theme::{BODY, bold, palette};
use crate::gui::widgets::{
    busy_ui, caveat_ui, choice, drop_down, empty_state, error_ui, icon_button, input, right_to_left, visible_rows,
    was_submitted, weak,
};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::{Focus, Place};
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::sorting::Arrange;
use crate::wording::{counted, grouped};
use crate::{
    Baseline, Change, ChangedValues, PatternQuestion, PatternRequest, Patterns, Progress, Question, Refinement, Results,
};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Order {
    #[default]
    Frequent,
    Rare,
    Grave,
    Recent,
}

const ORDERS: [(Order, &str); 4] = [
    (Order::Frequent, "Most frequent first"),
    (Order::Rare, "Rarest first"),
    (Order::Grave, "Gravest first"),
    (Order::Recent, "Latest to appear first"),
];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PatternsState {
    against: Option<Baseline>,
    order: Order,
}

/// Opens the view on what the search's period has that the time before it has not.
pub(crate) fn show_changes(place: &mut Place) {
    place.focus = Focus::Events;
    place.open_with::<PatternsView>(|state| state.against = Some(Baseline::Before));
}

type Asked = (Shared<Results>, PatternRequest);

/// The patterns as they are listed.
struct Listing {
    patterns: Patterns,
    /// Numbers of rows. In a comparison, each kind of change has a section.
    sections: Vec<(Option<Change>, Vec<usize>)>,
    summary: String,
    caveat: Option<String>,
}

impl Listing {
    fn new(patterns: Patterns, order: Order) -> Self {
        let (rows, mut numbers) = (&patterns.rows, Vec::from_iter(0..patterns.rows.len()));
        let change = |number: usize| patterns.change(&rows[number]);
        // The sorts are stable, so ties stay most frequent or most changed first.
        match order {
            _ if patterns.against.is_some() => numbers.arrange_by_key(|&own| {
                (change(own), Reverse(rows[own].severity.filter(|_| change(own) == Some(Change::New))))
            }),
            Order::Frequent => {}
            Order::Rare => numbers.arrange_by_key(|&own| rows[own].count),
            Order::Grave => numbers.arrange_by_key(|&own| Reverse(rows[own].severity)),
            Order::Recent => numbers.arrange_by_key(|&own| Reverse(rows[own].first)),
        }
        let runs = numbers.chunk_by(|&a, &b| change(a) == change(b));
        let sections = runs.map(|run| (change(run[0]), run.to_vec())).collect();
        Self { sections, summary: patterns.summary(), caveat: patterns.caveat(), patterns }
    }
}

#[derive(Default)]
pub(crate) struct PatternsView {
    listing: Latest<(Asked, Order), Listing>,
    values: Latest<Asked, ChangedValues>,
    /// Fetches a message, and finds the `<*>` in it that was clicked.
    pointing: Option<Job<(String, Range<usize>)>>,
    /// The other search, while it is being typed.
    typed: Option<String>,
}

impl View for PatternsView {
    type State = PatternsState;

    const INFO: ViewInfo = ViewInfo { has_histogram: true, ..ViewInfo::new("Patterns", icons::PATTERNS, Topic::Why) };

    fn fits(context: &ViewContext<'_>) -> bool {
        context.archive.has_messages()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        match finished(&mut self.pointing) {
            Some(Ok((message, value))) => requests.show(Dialog::extraction(context.archive.clone(), &message, value)),
            Some(Err(error)) => requests.commands.push(Command::Say(Status::Failed(error))),
            None => {}
        }
        let request = PatternRequest { correlation: context.focus.map(str::to_owned), against: state.against.clone() };
        let (asked, lacks_period) =
            ((found.results.clone(), request), state.against == Some(Baseline::Before) && found.search.from.is_none());
        if !lacks_period {
            self.listing.ask(context.jobs, &(asked.clone(), state.order), || {
                |((results, request), order): (Asked, Order), progress: &Progress| {
                    results.patterns(&request, progress).map(|patterns| Listing::new(patterns, order))
                }
            });
            self.values.ask(context.jobs, &asked, || {
                |(results, request): Asked, progress: &Progress| results.changed_values(&request, progress)
            });
        }
        ui.horizontal(|ui| self.toolbar_ui(ui, context, state, (&asked, lacks_period), requests));
        if lacks_period {
            let advice = "Drag over the histogram to choose a stretch of time. Its messages and values are then set against those before it";
            return empty_state(ui, "Which stretch?", advice, |_| {});
        }
        if let Some(error) = &self.listing.error {
            return error_ui(ui, error);
        }
        let Some(listing) = &self.listing.value else { return };
        if listing.patterns.rows.is_empty() {
            return empty_state(
                ui,
                "No messages",
                "None of these events has a message, and so none has a pattern",
                |_| {},
            );
        }
        ui.multiply_opacity(if self.listing.is_pending() { 0.6 } else { 1.0 });
        ui.add(Label::new(RichText::new(&listing.summary).color(palette(ui).subdued)).truncate());
        listing.caveat.iter().for_each(|caveat| caveat_ui(ui, caveat));
        if listing.patterns.against == Some(0) {
            caveat_ui(ui, "there are no lines to compare with, so every pattern is new");
        }
        let period = found.search.from.filter(|_| state.against == Some(Baseline::Before));
        let rows = Rows::new(context, &listing.patterns, period);
        rows.headings_ui(ui, if period.is_some() { "Before" } else { "Other" });
        let mut clicked = None;
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            // Values stand after what has come or grown, since that is what one looks for first.
            let risen = listing.sections.partition_point(|(change, _)| *change <= Some(Change::MoreOften));
            for place in 0..=listing.sections.len() {
                if let Some(values) = self.values.current().filter(|_| place == risen) {
                    changed_values::values_ui(ui, context, values, &mut requests.place);
                }
                let Some((change, numbers)) = listing.sections.get(place) else { break };
                change.iter().for_each(|change| heading_ui(ui, change_heading(*change), numbers.len()));
                ui.push_id(place, |ui| {
                    visible_rows(ui, ROW_HEIGHT, numbers.len(), |ui, index| {
                        let row = &listing.patterns.rows[numbers[index]];
                        clicked = rows.row_ui(ui, row).map(|click| (click, row)).or(clicked);
                    });
                });
            }
        });
        let Some((click, row)) = clicked else { return };
        let has_pattern = Refinement::value(context.archive.field_name(BuiltIn::Pattern), &row.pattern);
        let place = &mut requests.place;
        match click {
            Click::Hide => {
                place.focus = Focus::Events;
                place.search.refine(has_pattern.negated());
            }
            Click::Value(number) => {
                let (archive, row) = (context.archive.clone(), row.clone());
                self.pointing = Some(context.jobs.start(move |_| archive.example_value(&row, number)));
            }
            Click::Open => {
                // What has vanished is found among the lines that it was compared with.
                match &state.against {
                    Some(Baseline::Query(query)) if row.count == 0 => place.search.query.clone_from(query),
                    Some(Baseline::Before) if row.count == 0 => place.search.set_range(None, None, context.zone),
                    _ => {}
                }
                show_lines(context, place, has_pattern);
            }
        }
    }

    fn question(context: &ViewContext<'_>, state: &Self::State) -> Option<Question> {
        let can_answer = state.against != Some(Baseline::Before) || context.found?.search.from.is_some();
        can_answer.then(|| Question::Patterns(PatternQuestion { against: state.against.clone() }))
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Patterns(PatternQuestion { against }) = question else { return None };
        Some(PatternsState { against: against.clone(), ..PatternsState::default() })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        if Self::fits(context) {
            entries.open::<Self>("What changed?".to_owned(), |state| state.against = Some(Baseline::Before));
        }
    }
}

impl PatternsView {
    fn toolbar_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &mut PatternsState,
        ((results, request), lacks_period): (&Asked, bool),
        requests: &mut ViewRequests<'_>,
    ) {
        let mut compares = state.against.is_some();
        choice(ui, &mut compares, &[(false, "All patterns"), (true, "What changed")]);
        state.against = compares.then(|| state.against.take().unwrap_or(Baseline::Before));
        ui.add_space(8.0);
        match &mut state.against {
            None => {
                let current = ORDERS.iter().find(|(order, _)| *order == state.order).map_or("", |(_, name)| name);
                drop_down(ui, "Order of patterns", current, |ui| {
                    ORDERS.iter().for_each(|(order, name)| _ = ui.selectable_value(&mut state.order, *order, *name));
                });
            }
            Some(baseline) => self.baseline_ui(ui, baseline),
        }
        busy_ui(ui, !lacks_period && (self.listing.is_pending() || self.values.is_pending()));
        right_to_left(ui, |ui| {
            let listing = self.listing.current().filter(|_| !lacks_period);
            if icon_button(ui, icons::TABLE, "Export the patterns…", listing.is_some()).clicked()
                && let Some(Listing { patterns, .. }) = listing
            {
                let table = Export::Table(results.patterns_table(patterns, request, usize::MAX).into());
                requests.show(context.export("patterns", table, counted(patterns.rows.len() as u64, "pattern")));
            }
        });
    }

    fn baseline_ui(&mut self, ui: &mut Ui, baseline: &mut Baseline) {
        weak(ui, "against");
        let is_before = *baseline == Baseline::Before;
        let names = ["the time before", "another search"];
        drop_down(ui, "Compare with", names[usize::from(!is_before)], |ui| {
            ui.selectable_value(baseline, Baseline::Before, names[0]);
            if ui.selectable_label(!is_before, names[1]).clicked() && is_before {
                *baseline = Baseline::Query("*".into());
            }
        });
        let Baseline::Query(query) = baseline else { return };
        let field = input(ui, self.typed.get_or_insert_with(|| query.clone()), "Other search", "host=web1", 220.0);
        if was_submitted(ui, &field) || field.lost_focus() {
            *query = self.typed.take().unwrap_or_default();
        } else if !field.has_focus() {
            self.typed = None;
        }
    }
}

/// Opens the events that pass `refinement`.
fn show_lines(context: &ViewContext<'_>, place: &mut Place, refinement: Refinement) {
    place.focus = Focus::Events;
    place.search.refine(refinement);
    context.show_results(place);
}

fn change_heading(change: Change) -> &'static str {
    match change {
        Change::New => "New",
        Change::MoreOften => "More often",
        Change::Gone => "Gone",
        Change::LessOften => "Less often",
        Change::Same => "As before",
    }
}

fn heading_ui(ui: &mut Ui, name: &str, count: usize) {
    ui.add_space(10.0);
    ui.horizontal(|ui| {
        ui.add_space(8.0);
        ui.label(RichText::new(name).font(bold(BODY)).color(palette(ui).strong));
        weak(ui, grouped(count as u64));
    });
    ui.add_space(2.0);
}
