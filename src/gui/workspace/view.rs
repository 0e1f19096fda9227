//! What a view is to the frame around it.

use egui::Ui;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::frame::palette::PaletteEntries;
use super::place::Place;
use super::{ViewContext, ViewRequests};
use crate::Question;
use crate::gui::icons;

/// One way to look at an archive. To add one, implement this and name it in [`views::all`](super::views::all).
pub(crate) trait View: Default + Send + 'static {
    /// What the user has set in it. This is what Back restores, and what a saved item reopens with.
    type State: Clone + Default + PartialEq + Serialize + DeserializeOwned;

    const INFO: ViewInfo;

    /// Whether it has anything to show for this archive. If not, it has no tab.
    fn fits(_context: &ViewContext<'_>) -> bool {
        true
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>);

    /// What it adds to a report. The frame supplies the search and the correlation.
    fn question(_context: &ViewContext<'_>, _state: &Self::State) -> Option<Question> {
        None
    }

    /// The reverse, by which a part of a report is opened here. `place` is for what views share.
    fn state_of(_question: &Question, _place: &mut Place) -> Option<Self::State> {
        None
    }

    /// Stands in place of the tabs, if it is its topic's only view.
    fn caption(_context: &ViewContext<'_>) -> String {
        String::new()
    }

    /// Adds to the command palette.
    fn commands<'a>(_context: &'a ViewContext<'a>, _entries: &mut PaletteEntries<'a>) {}

    /// Stands above the filters.
    fn sidebar_ui(_ui: &mut Ui, _context: &ViewContext<'_>, _state: &mut Self::State) {}

    /// Whether the user is reading rows that new events would move away.
    fn is_being_read(&self) -> bool {
        false
    }

    /// Whether what the user has asked of it cannot be answered, and so would be of no use in a report.
    fn has_fault(&self) -> bool {
        false
    }

    /// Whether Escape belongs to the view just now.
    fn wants_escape(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ViewInfo {
    /// Archives store it, so it never changes.
    pub id: &'static str,
    pub name: &'static str,
    pub icon: &'static str,
    pub topic: Topic,
    pub scope: Scope,
    /// Whether the histogram over time stands above it.
    pub has_histogram: bool,
    /// Whether the selected case's timeline stands below it.
    pub has_timeline: bool,
    pub has_inspector: bool,
}

impl ViewInfo {
    pub const fn new(id: &'static str, icon: &'static str, topic: Topic) -> Self {
        Self {
            id,
            name: id,
            icon,
            topic,
            scope: Scope::Results,
            has_histogram: false,
            has_timeline: false,
            has_inspector: true,
        }
    }
}

/// What a view is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// The events or cases that were found. With none, the frame says so in its place.
    Results,
    /// The same, but of cases wherever there are some.
    Cases,
    /// It obeys the search, and has something to show even where that finds nothing.
    Search,
    /// The archive's own things, which no search narrows.
    Archive,
}

/// The question that a group of views answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    Overview,
    WhatHappened,
    WhereTimeGoes,
    HowMuch,
    Why,
    Reports,
    Model,
}

impl Topic {
    /// Each with its icon and its name, in the order of the tabs.
    pub const ALL: [(Self, &str, &str); 7] = [
        (Self::Overview, icons::OVERVIEW, "Overview"),
        (Self::WhatHappened, icons::LIST, "What happened"),
        (Self::WhereTimeGoes, icons::FLOW, "Where time goes"),
        (Self::HowMuch, icons::CHART, "How much"),
        (Self::Why, icons::FINDINGS, "Why"),
        (Self::Reports, icons::REPORT, "Reports"),
        (Self::Model, icons::MODEL, "Model"),
    ];
}

/// A [`View`] whose state is in the place, so that views of all types fit into one list.
pub(crate) trait AnyView: Send {
    fn info(&self) -> ViewInfo;
    fn fits(&self, context: &ViewContext<'_>) -> bool;
    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>);
    fn question(&self, context: &ViewContext<'_>, place: &Place) -> Option<Question>;
    /// Returns whether the question is this view's.
    fn open(&self, question: &Question, place: &mut Place) -> bool;
    fn commands<'a>(&self, context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>);
    fn sidebar_ui(&self, ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place);
    fn caption(&self, context: &ViewContext<'_>) -> String;
    fn is_being_read(&self) -> bool;
    fn has_fault(&self) -> bool;
    fn wants_escape(&self) -> bool;
}

pub(crate) struct Registered<V>(pub V);

impl<V: View> AnyView for Registered<V> {
    fn info(&self) -> ViewInfo {
        V::INFO
    }

    fn fits(&self, context: &ViewContext<'_>) -> bool {
        V::fits(context)
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let before = requests.place.state::<V>();
        let mut state = before.clone();
        ui.push_id(V::INFO.id, |ui| self.0.ui(ui, context, &mut state, requests));
        // Or it would undo what the view has done to itself through the place.
        if state != before {
            requests.place.edit::<V>(|own| *own = state);
        }
    }

    fn question(&self, context: &ViewContext<'_>, place: &Place) -> Option<Question> {
        V::question(context, &place.state::<V>())
    }

    fn open(&self, question: &Question, place: &mut Place) -> bool {
        V::state_of(question, place).map(|state| place.open_with::<V>(|own| *own = state)).is_some()
    }

    fn commands<'a>(&self, context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        V::commands(context, entries);
    }

    fn sidebar_ui(&self, ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
        place.edit::<V>(|state| V::sidebar_ui(ui, context, state));
    }

    fn caption(&self, context: &ViewContext<'_>) -> String {
        V::caption(context)
    }

    fn is_being_read(&self) -> bool {
        self.0.is_being_read()
    }

    fn has_fault(&self) -> bool {
        self.0.has_fault()
    }

    fn wants_escape(&self) -> bool {
        self.0.wants_escape()
    }
}
