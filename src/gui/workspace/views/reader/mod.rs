//! The log reader: what was found as lines of text, in time order across sources.

mod actions;
mod columns;
mod pane;
mod row;
mod scroll_bars;
mod selection;
mod toolbar;

use egui::{Id, Ui};
use serde::{Deserialize, Serialize};

use self::columns::Listing;
use self::pane::{Bookmark, Pane};
use self::toolbar::Toolbar;
use crate::archive::LogQuestion;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::widgets::{busy_ui, button, error_ui};
use crate::gui::workspace::components::clock_notice::ClockNotice;
use crate::gui::workspace::found::{Found, Hits};
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{EventId, LineScope, Question, Search, StackBy, Subject, Time};

const MOST_BOOKMARKS: usize = 200;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReaderState {
    pub stack_by: StackBy,
    wraps: bool,
    /// Whether lines stand as they were written, with their own time and level.
    shows_headers: bool,
    time: Option<Jump<Time>>,
    context: Option<Jump<Surroundings>>,
}

/// A move that Back undoes. It holds only as long as the search does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Jump<T> {
    to: T,
    search: Box<Search>,
    /// Tells it from an earlier jump to the same place, from which the user has scrolled away.
    serial: u32,
}

impl<T> Jump<T> {
    fn new(context: &ViewContext<'_>, to: T) -> Option<Self> {
        Some(Self { to, search: context.found?.search.without_hiding().into(), serial: fastrand::u32(..) })
    }
}

/// An event among all its neighbours, whatever the search.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Surroundings {
    event: u64,
    among: Among,
    /// The view to go back to.
    from: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Among {
    All,
    Source,
    Case,
}

/// Opens the reader on the whole archive, at this event.
pub(crate) fn show_in_context(context: &ViewContext<'_>, place: &mut Place, event: EventId) {
    show_among(context, place, event, Among::All);
}

fn show_among(context: &ViewContext<'_>, place: &mut Place, event: EventId, among: Among) {
    let open = Visit::of(context, &place.state::<ReaderView>()).and_then(|visit| visit.context);
    let from = open.filter(|_| place.view == ReaderView::INFO.id).map_or(place.view.clone(), |jump| jump.to.from);
    let jump = Jump::new(context, Surroundings { event: event.0, among, from });
    place.open_with::<ReaderView>(|state| state.context = jump);
    if place.selection != Some(Subject::Event(event)) {
        place.select(Some(Subject::Event(event)));
    }
}

/// Nothing, unless the archive has log lines.
pub(crate) fn context_button_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place, event: EventId) {
    if ReaderView::fits(context) && button(ui, icons::CONTEXT, "Show in context").clicked() {
        show_in_context(context, place, event);
    }
}

/// Scrolls to the first line at or after `time`.
pub(crate) fn go_to(context: &ViewContext<'_>, place: &mut Place, time: Time) {
    place.open_with::<ReaderView>(|state| state.time = Jump::new(context, time));
}

/// The times of the first and the last line that the reader showed in the last frame.
pub(crate) fn stretch_in_view(ui: &Ui) -> Option<[Time; 2]> {
    ui.data(|data| data.get_temp(stretch_id())).flatten()
}

/// `request`, where the model says so.
fn case_noun(context: &ViewContext<'_>) -> String {
    let case = context.info.correlations.iter().find(|(_, own)| own.case);
    case.map_or("case".into(), |(name, _)| context.noun_of(Some(name)).one)
}

fn stretch_id() -> Id {
    Id::unique("stretch in the reader")
}

/// What the reader remembers a place for. Hiding lines makes no new one, so the user stays where they are.
#[derive(Clone, PartialEq)]
struct Visit {
    search: Search,
    focus: Option<String>,
    time: Option<Jump<Time>>,
    context: Option<Jump<Surroundings>>,
}

impl Visit {
    fn of(context: &ViewContext<'_>, state: &ReaderState) -> Option<Self> {
        let search = context.found?.search.without_hiding();
        Some(Self {
            focus: context.focus.map(str::to_owned),
            time: state.time.clone().filter(|jump| *jump.search == search),
            context: state.context.clone().filter(|jump| *jump.search == search),
            search,
        })
    }

    fn scope(&self) -> LineScope {
        match self.context.as_ref().map(|jump| (jump.to.among, EventId(jump.to.event))) {
            Some((Among::All, _)) => LineScope::Everything,
            Some((Among::Source, event)) => LineScope::SourceOf(event),
            Some((Among::Case, event)) => LineScope::CaseOf(event),
            None => LineScope::Found,
        }
    }
}

#[derive(Default)]
pub(crate) struct ReaderView {
    listing: Latest<(Hits, LineScope), Shared<Listing>>,
    pane: Option<(Visit, Pane)>,
    bookmarks: Vec<(Visit, Bookmark)>,
    toolbar: Toolbar,
    clocks: ClockNotice,
}

impl View for ReaderView {
    type State = ReaderState;

    const INFO: ViewInfo = ViewInfo { has_histogram: true, ..ViewInfo::new("Log", icons::LOG, Topic::WhatHappened) };

    fn fits(context: &ViewContext<'_>) -> bool {
        context.archive.has_messages()
    }

    fn question(_: &ViewContext<'_>, state: &ReaderState) -> Option<Question> {
        Some(Question::Logs(LogQuestion::Lines(state.stack_by)))
    }

    fn state_of(question: &Question, place: &mut Place) -> Option<ReaderState> {
        let Question::Logs(LogQuestion::Lines(stack_by)) = question else { return None };
        Some(ReaderState { stack_by: *stack_by, time: None, context: None, ..place.state::<Self>() })
    }

    fn is_being_read(&self) -> bool {
        self.wants_escape()
    }

    fn wants_escape(&self) -> bool {
        self.pane.as_ref().is_some_and(|(_, pane)| pane.selection.is_some())
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut ReaderState, requests: &mut ViewRequests<'_>) {
        let Some((found, visit)) = context.found.zip(Visit::of(context, state)) else { return };
        self.turn_to(context, found, visit, requests.place.selection);
        self.clocks.ui(ui, context, requests);
        self.listing.error.iter().for_each(|error| error_ui(ui, error));
        let Some((visit, pane)) = &mut self.pane else { return busy_ui(ui, self.listing.is_pending()) };

        let mut actions = actions::of_keys(ui, context, pane);
        self.toolbar.ui(ui, context, pane, state, &mut actions);
        if let Some(jump) = &visit.context {
            toolbar::context_ui(ui, context, pane, &jump.to, &mut actions);
        }
        context.faded_if(ui, "lines", self.listing.is_pending(), |ui| {
            pane.ui(ui, context, state, requests.place.selection, &mut actions);
        });
        let stretch = pane.stretch();
        if stretch != stretch_in_view(ui) || !actions.is_empty() {
            ui.data_mut(|data| data.insert_temp(stretch_id(), stretch));
            ui.ctx().request_repaint();
        }
        actions.into_iter().for_each(|action| action.take(ui, context, pane, state, requests));
    }
}

impl ReaderView {
    /// Changes over once the lines are ready, at the place that the user left or asked for.
    fn turn_to(&mut self, context: &ViewContext<'_>, found: &Found, visit: Visit, selection: Option<Subject>) {
        self.listing.ask(context.jobs, &((found.results.clone(), visit.focus.clone()), visit.scope()), || {
            |((results, focus), scope): (Hits, LineScope), _: &_| {
                Ok(Shared(Listing::new(results.lines(focus.as_deref(), scope)?, results).into()))
            }
        });
        let Some(listing) = self.listing.current() else { return };
        if self.pane.as_ref().is_some_and(|(open, pane)| *open == visit && pane.listing == *listing) {
            return;
        }
        let (left, mut pane) =
            self.pane.take().map_or((None, Pane::new(listing.clone())), |(left, pane)| (Some(left), pane));
        if let Some((left, bookmark)) = left.clone().zip(pane.bookmark(context.is_following)) {
            self.bookmarks.retain(|(known, _)| *known != left);
            self.bookmarks.drain(..self.bookmarks.len().saturating_sub(MOST_BOOKMARKS));
            self.bookmarks.push((left, bookmark));
        }
        pane.turn_to(listing.clone(), context.jobs);

        let lines = &listing.lines;
        let bookmark = self.bookmarks.iter().find(|(known, _)| *known == visit).map(|(_, bookmark)| *bookmark);
        let selected =
            selection.and_then(|subject| if let Subject::Event(id) = subject { lines.row_of(id) } else { None });
        let is_new_time = left.as_ref().map_or(selected.is_none(), |left| left.time != visit.time);
        let opened = visit.context.as_ref().and_then(|jump| lines.row_near(EventId(jump.to.event)));
        match (bookmark, visit.time.as_ref().filter(|_| is_new_time), selected.or(opened)) {
            (Some(bookmark), ..) => pane.open_at(bookmark),
            (None, Some(jump), _) => pane.put_on_top(lines.row_at(jump.to)),
            (None, None, Some(row)) => pane.centre(row),
            (None, None, None) => pane.put_on_top(if context.is_following { lines.count() } else { 0 }),
        }
        self.pane = Some((visit, pane));
    }
}
