//! Where the user is in an archive.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::search_form::SearchForm;
use super::view::View;
use super::views::list::ListView;
use super::views::table::TableView;
use crate::{EventId, Info, InstanceId, Rank, Refinement, Saved, StepRule, Subject, TableRequest, Zone};

const LONGEST_TRAIL: usize = 12;

/// What the views count.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum Focus {
    /// The widest correlation that has some.
    #[default]
    Widest,
    Events,
    Correlation(String),
}

impl Focus {
    pub fn on(correlation: Option<&str>) -> Self {
        correlation.map_or(Self::Events, |name| Self::Correlation(name.to_owned()))
    }
}

/// What a saved item keeps of a place, beside its search and its correlation.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredView {
    view: String,
    steps: StepRule,
    state: Option<serde_json::Value>,
}

/// One step of the history. Views edit a draft of it, so any change that they make can be taken back.
///
/// The views' states in it leave their correlation to `focus`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Place {
    pub search: SearchForm,
    /// The id of the open view.
    pub view: String,
    pub focus: Focus,
    /// What counts as a step, in every view of a process.
    pub steps: StepRule,
    /// By the views' ids, where they differ from the default.
    pub states: BTreeMap<String, serde_json::Value>,
    /// The report and the number of the part that was opened, so that it can be replaced.
    #[serde(skip)]
    pub edited_part: Option<(String, usize)>,
    /// The sample's story that was begun.
    pub story: Option<usize>,
    #[serde(skip)]
    pub selection: Option<Subject>,
    /// The selections whose links led to this one.
    #[serde(skip)]
    pub trail: Vec<Subject>,
    /// The event whose link to the selected one is to be explained.
    #[serde(skip)]
    pub link_from: Option<EventId>,
    /// The keys that were opened in the graph, once for each click.
    #[serde(skip)]
    pub expanded: Vec<InstanceId>,
}

impl Default for Place {
    fn default() -> Self {
        Self {
            search: SearchForm::default(),
            view: String::new(),
            focus: Focus::default(),
            steps: StepRule::usual(),
            states: BTreeMap::new(),
            edited_part: None,
            story: None,
            selection: None,
            trail: Vec::new(),
            link_from: None,
            expanded: Vec::new(),
        }
    }
}

impl Place {
    /// A state that another version wrote, and that cannot be read, only means a fresh start.
    pub fn state<V: View>(&self) -> V::State {
        self.states.get(V::INFO.id).and_then(|state| V::State::deserialize(state).ok()).unwrap_or_default()
    }

    pub fn edit<V: View>(&mut self, change: impl FnOnce(&mut V::State)) {
        let before = self.state::<V>();
        let mut state = before.clone();
        change(&mut state);
        if state != before {
            self.states.insert(V::INFO.id.to_owned(), serde_json::to_value(state).unwrap_or_default());
        }
    }

    pub fn open<V: View>(&mut self) {
        V::INFO.id.clone_into(&mut self.view);
    }

    pub fn open_with<V: View>(&mut self, change: impl FnOnce(&mut V::State)) {
        self.open::<V>();
        self.edit::<V>(change);
    }

    /// Begins a new trail.
    pub fn select(&mut self, subject: Option<Subject>) {
        (self.selection, self.trail, self.expanded) = (subject, Vec::new(), Vec::new());
        self.link_from = self.link_from.filter(|_| subject.is_some());
    }

    /// Goes on along the trail, or back to where it has been.
    pub fn follow(&mut self, subject: Subject) {
        match (self.selection.replace(subject), subject) {
            // From event to event is a step sideways.
            (Some(Subject::Event(_)), Subject::Event(_)) => {}
            (left, _) => self.trail.extend(left),
        }
        self.trail.truncate(self.trail.iter().position(|known| *known == subject).unwrap_or(usize::MAX));
        self.trail.drain(..self.trail.len().saturating_sub(LONGEST_TRAIL));
    }

    /// Keeps just the hits behind a figure, which are those of one correlation or else events.
    pub fn narrow(&mut self, correlation: Option<&str>, refinements: impl IntoIterator<Item = Refinement>) {
        self.search.correlations = correlation.map(str::to_owned).into_iter().collect();
        self.search.ranks = correlation.is_none().then_some(Rank::Event).into_iter().collect();
        refinements.into_iter().for_each(|refinement| self.search.refine(refinement));
    }

    pub fn stored_view(&self) -> Option<serde_json::Value> {
        let state = self.states.get(&self.view).cloned();
        serde_json::to_value(StoredView { view: self.view.clone(), steps: self.steps.clone(), state }).ok()
    }

    /// What the command line saved has no view, and opens as a table or a list.
    pub fn open_saved(&mut self, saved: &Saved, zone: &Zone) {
        self.search = SearchForm::of(&saved.search, zone);
        match (saved.view.as_ref().and_then(|view| StoredView::deserialize(view).ok()), &saved.table) {
            (Some(StoredView { view, steps, state }), _) => {
                self.states.remove(&view);
                self.states.extend(state.map(|state| (view.clone(), state)));
                (self.view, self.steps, self.focus) = (view, steps, Focus::on(saved.correlation.as_deref()));
            }
            (None, Some(table)) => {
                self.focus = Focus::on(table.correlation.as_deref());
                self.open_with::<TableView>(|own| *own = TableRequest { correlation: None, ..table.clone() });
            }
            (None, None) => self.open::<ListView>(),
        }
    }

    /// Drops the filters that name what the archive no longer has, and all that was selected in another snapshot.
    pub fn fitted_to(mut self, info: &Info) -> Self {
        self.search.types.retain(|chosen| info.types.iter().any(|(name, _)| name == chosen));
        self.search.correlations.retain(|chosen| info.correlations.iter().any(|(name, _)| name == chosen));
        self.select(None);
        self
    }
}
