//! One open archive. It keeps the search current, and gives the frame and the views what they read.

mod choices;
mod components;
mod context;
mod found;
mod frame;
mod history;
mod inspector;
mod place;
mod saved_items;
mod search_form;
mod view;
mod views;

use std::time::Duration;

use egui::{Key, Ui};
use foldhash::HashMap;

pub(super) use self::components::plot::plot_ui;
use self::context::{ViewContext, ViewRequests};
use self::found::{Found, Insights, LevelsJob};
use self::frame::{SearchStatus, WindowFrame};
use self::history::History;
use self::inspector::Selection;
pub(super) use self::inspector::brief;
use self::place::{Focus, Place};
use self::saved_items::{SavedItemWriter, StoredPlace};
use self::search_form::SearchForm;
use self::view::Scope;
use self::views::alerts::AlertsView;
use self::views::query::QueryView;
use super::command::Command;
use super::jobs::{Jobs, Latest};
use super::widgets::TypeMark;
use crate::simulate::Scenario;
use crate::wording::counted;
use crate::{Archive, Broker, Info, Zone};

/// A search starts this long after the last keystroke, so that half-typed words do not flash "nothing found".
const TYPING_PAUSE: f64 = 0.25;

/// An archive with what must be read before it can be shown.
pub(super) struct Opened {
    pub archive: Archive,
    info: Info,
    place: Option<StoredPlace>,
}

impl Opened {
    pub fn new(archive: Archive) -> Self {
        Self { info: archive.info(), place: archive.kept_place(), archive }
    }
}

pub(super) struct Workspace {
    pub archive: Archive,
    info: Info,
    marks: HashMap<String, TypeMark>,
    sample: Option<Scenario>,
    generation: u64,
    pub is_following: bool,
    pub is_importing: bool,
    history: History,
    /// The form as it was when typing last paused.
    submitted: SearchForm,
    typed_at: f64,
    found: Latest<(SearchForm, Zone, u64), Found>,
    levels: LevelsJob,
    insights: Insights,
    selection: Selection,
    writer: SavedItemWriter,
    frame: WindowFrame,
}

impl Workspace {
    /// `previous` is the same archive before a change, whose place carries over.
    pub fn new(Opened { archive, info, place }: Opened, sample: Option<Scenario>, previous: Option<&Self>) -> Self {
        let StoredPlace { place, selection } =
            previous.map(Self::stored_place).or(place).unwrap_or_else(|| opening_place(sample, &info));
        let mut history = previous.map(|previous| previous.history.fitted_to(&info)).unwrap_or_default();
        history.here =
            Place { selection: selection.and_then(|anchor| archive.resolve(&anchor)), ..place.fitted_to(&info) };
        Self {
            marks: TypeMark::of_types(&info),
            submitted: history.here.search.clone(),
            writer: SavedItemWriter::new(archive.clone()),
            archive,
            info,
            sample,
            generation: 0,
            is_following: false,
            is_importing: false,
            history,
            typed_at: f64::NEG_INFINITY,
            found: Latest::default(),
            levels: Latest::default(),
            insights: Insights::default(),
            selection: Selection::default(),
            frame: WindowFrame::new(previous.is_none()),
        }
    }

    /// For the newest source of this name.
    pub fn source_dialog(&self, name: &str) -> Option<super::dialogs::Dialog> {
        let source = self.info.sources.iter().rfind(|source| source.name == name)?;
        Some(super::dialogs::Dialog::source(self.archive.clone(), source.clone(), &self.info))
    }

    /// Changes over to the same archive with more events. What is on show stays until its successor is ready.
    pub fn refresh(&mut self, Opened { archive, info, .. }: Opened, jobs: &Jobs) {
        let here = &mut self.history.here;
        here.selection.iter_mut().chain(&mut here.trail).for_each(|subject| *subject = archive.successor(*subject));
        self.writer.refresh(archive.clone());
        (self.marks, self.info, self.generation) = (TypeMark::of_types(&info), info, self.generation + 1);
        jobs.discard(std::mem::replace(&mut self.archive, archive));
    }

    /// The one that has last brought events.
    pub fn last_broker(&self) -> Option<Broker> {
        self.info
            .sources
            .iter()
            .rev()
            .filter(|source| source.counts.added > 0)
            .find_map(|source| source.name.parse().ok())
    }

    /// Whether the user is reading rows that new events would move away.
    pub fn is_being_read(&self) -> bool {
        self.frame.view(&self.history.here.view).is_being_read()
    }

    pub fn show_alerts(&mut self) {
        let mut place = self.history.here.clone();
        place.open::<AlertsView>();
        self.history.go(place, false);
    }

    fn stored_place(&self) -> StoredPlace {
        StoredPlace { place: self.history.here.clone(), selection: self.selection.anchor() }
    }

    pub fn name(&self) -> String {
        self.archive.name()
    }

    /// For the status bar.
    pub fn summary(&self, zone: &Zone) -> String {
        let day = |time| zone.clock_at(time).date();
        let range = self.info.start.zip(self.info.end);
        format!(
            "{}{}{}",
            counted(self.info.events, "event"),
            range.map_or(String::new(), |(start, end)| match [day(start), day(end)] {
                [first, last] if first == last => format!(" on {first}"),
                [first, last] => format!(" from {first} to {last}"),
            }),
            if self.sample.is_some() { "  ·  Synthetic sample" } else { "" }
        )
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, zone: &Zone, has_keyboard: bool, commands: &mut Vec<Command>) {
        self.keep_search_current(ui, jobs, zone);
        self.found.value.iter_mut().for_each(|found| found.complete(jobs, &mut self.levels));
        let (here, found) = (&self.history.here, self.found.value.as_ref());
        let wants_cases = self.frame.view(&here.view).info().scope == Scope::Cases;
        let chosen = if wants_cases && here.focus == Focus::Events { &Focus::Widest } else { &here.focus };
        let focus = found.and_then(|found| found.focus(&self.info, chosen));
        found.iter().for_each(|found| self.insights.keep_current(jobs, found, focus));
        self.selection.keep_current(jobs, &self.archive, found, self.generation, here, &mut self.frame.inspector);
        let context = ViewContext {
            jobs,
            archive: &self.archive,
            info: &self.info,
            marks: &self.marks,
            generation: self.generation,
            is_following: self.is_following,
            is_importing: self.is_importing,
            has_stories: self.sample == Some(Scenario::Medicare),
            zone,
            history: &self.history,
            saved_items: &self.writer.saved_items,
            found,
            focus,
            insights: &self.insights,
            selection: &self.selection,
            has_keyboard: has_keyboard && !self.frame.has_modal(),
        };
        let status = SearchStatus { error: self.found.error.as_ref(), is_running: self.found.is_pending() };
        let mut requests = ViewRequests::new(here.clone(), commands);
        self.frame.ui(ui, &context, status, &mut requests);
        self.grant(ui, jobs, requests);
    }

    fn keep_search_current(&mut self, ui: &Ui, jobs: &Jobs, zone: &Zone) {
        if ui.input(|input| input.key_pressed(Key::Enter)) {
            self.typed_at = f64::NEG_INFINITY;
            self.history.end_typing();
        }
        if self.submitted != self.history.here.search {
            jobs.hold_questions();
        }
        match self.typed_at + TYPING_PAUSE - ui.input(|input| input.time) {
            wait if wait > 0.0 => {
                ui.ctx().request_repaint_after(Duration::from_secs_f64(wait));
                if self.submitted != self.history.here.search {
                    return self.found.cancel();
                }
            }
            _ => self.submitted.clone_from(&self.history.here.search),
        }
        self.found.ask(&jobs.urgent(), &(self.submitted.clone(), zone.clone(), self.generation), || {
            let (archive, span) = (self.archive.clone(), self.info.start.zip(self.info.end));
            move |(form, zone, _): (SearchForm, Zone, u64), progress: &_| {
                Found::search(&archive, form.to_search(&zone, span)?, progress)
            }
        });
        if !self.found.is_pending() {
            jobs.release_questions();
        }
    }

    fn grant(&mut self, ui: &Ui, jobs: &Jobs, requests: ViewRequests<'_>) {
        let has_moved = requests.step.is_some() || requests.place != self.history.here;
        if let Some(step) = requests.step {
            self.history.step(step);
        } else if has_moved && self.history.go(requests.place, requests.is_typing) {
            self.typed_at = ui.input(|input| input.time);
        }
        if has_moved || !requests.writes.is_empty() {
            ui.ctx().request_repaint();
        }
        let place = self.stored_place();
        let search = self.found.current().filter(|found| found.totals.sum() > 0).map(|found| &found.search);
        self.writer.notice(ui, place, search);
        self.writer.write(jobs, requests.writes, requests.commands);
    }
}

/// The overview, which counts a log in events. The samples that are about time open on their first query,
/// and a single trace on its waterfall.
fn opening_place(sample: Option<Scenario>, info: &Info) -> StoredPlace {
    let mut place = Place { focus: if info.is_log { Focus::Events } else { Focus::Widest }, ..Place::default() };
    if let Some(query) = info.queries.first().filter(|_| sample.is_some_and(|sample| sample != Scenario::Medicare)) {
        place.open_with::<QueryView>(|form| form.open_as_chart(query));
    }
    let is_one_case = info.correlations.iter().any(|(_, own)| own.case && own.instances == 1);
    if is_one_case && crate::Waterfall::has_parents(info.attributes.iter().map(|(name, _)| name.as_str())) {
        place.open_with::<views::waterfall::WaterfallView>(|_| ());
    }
    StoredPlace { place, selection: None }
}
