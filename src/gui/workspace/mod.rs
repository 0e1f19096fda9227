//! One open archive: search on top, filters left, views in the centre, the selection right and below.

mod activity;
mod alerts;
mod cards;
mod choices;
mod diagram;
mod filters;
mod findings;
mod flow;
mod found;
mod graph;
mod grid;
mod help;
mod hits;
mod inspector;
mod keeper;
mod metrics;
mod model;
mod palette;
mod place;
mod plot;
mod query;
mod saved;
mod scene;
mod search_bar;
mod stories;
mod table;
mod tiles;
mod timeline;
mod toolbar;
mod type_menu;
mod virtual_list;

use std::time::Duration;

use egui::{CentralPanel, Frame, Key, Modifiers, Panel, PointerButton, Ui};
use foldhash::HashMap;

use self::found::{Found, Insights};
use self::hits::HitList;
use self::inspector::Inspector;
pub(super) use self::inspector::brief;
use self::keeper::{Keeper, KeptPlace};
use self::palette::CommandPalette;
use self::place::{History, Place, QueryDisplay, SearchForm, Step, View};
pub(super) use self::plot::plot_ui;
use self::scene::{Scene, Wishes};
use self::search_bar::SearchBar;

use super::command::Command;
use super::completer::Completer;
use super::jobs::{Jobs, Latest};
use super::theme::palette;
use super::widgets::{TypeMark, panel_frame};
use crate::simulate::Scenario;
use crate::wording::counted;
use crate::{Archive, Info, Search, Zone};

/// A search starts this long after the last keystroke, so that half-typed words do not flash "no hits".
const TYPING_PAUSE: f64 = 0.25;

/// An archive with what must be read before it can be shown.
pub(super) struct Opened {
    pub archive: Archive,
    info: Info,
    place: Option<KeptPlace>,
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
    edition: u64,
    pub is_following: bool,
    history: History,
    /// The form as it was when typing last paused.
    submitted: SearchForm,
    typed_at: f64,
    found: Latest<(SearchForm, Zone, u64), Found>,
    /// The search that the list of hits was begun for.
    listed: Option<Search>,
    insights: Insights,
    keeper: Keeper,
    search_bar: SearchBar,
    palette: CommandPalette,
    inspector: Inspector,
    views: Views,
}

#[derive(Default)]
struct Views {
    hits: HitList,
    table: table::TableView,
    metrics: metrics::MetricsView,
    timeline: timeline::TimelineView,
    flow: flow::FlowView,
    graph: graph::GraphView,
    query: query::QueryView,
    query_tiles: tiles::QueryTiles,
    alerts: alerts::AlertsView,
    model: model::ModelView,
}

impl Workspace {
    /// `previous` is the same archive before a change, whose place carries over.
    pub fn new(Opened { archive, info, place }: Opened, sample: Option<Scenario>, previous: Option<&Self>) -> Self {
        let KeptPlace { place, selection } =
            previous.map(Self::kept_place).or(place).unwrap_or_else(|| opening_place(sample, &info));
        let mut history = previous.map(|previous| previous.history.fitted_to(&info)).unwrap_or_default();
        history.here =
            Place { selection: selection.and_then(|anchor| archive.resolve(&anchor)), ..place.fitted_to(&info) };
        Self {
            marks: type_marks(&info),
            submitted: history.here.search.clone(),
            keeper: Keeper::new(archive.clone()),
            archive,
            info,
            sample,
            edition: 0,
            is_following: false,
            listed: None,
            history,
            typed_at: f64::NEG_INFINITY,
            found: Latest::default(),
            insights: Insights::default(),
            search_bar: SearchBar { wants_focus: previous.is_none(), completer: Completer::default() },
            palette: CommandPalette::default(),
            inspector: Inspector::default(),
            views: Views::default(),
        }
    }

    /// Changes over to the same archive with more events. What is on show stays until its successor is ready.
    pub fn refresh(&mut self, Opened { archive, info, .. }: Opened, jobs: &Jobs) {
        let here = &mut self.history.here;
        here.selection.iter_mut().chain(&mut here.trail).for_each(|subject| *subject = archive.successor(*subject));
        self.keeper.refresh(archive.clone());
        (self.marks, self.info, self.edition) = (type_marks(&info), info, self.edition + 1);
        jobs.discard(std::mem::replace(&mut self.archive, archive));
    }

    /// Whether the user is reading rows that new events would move away.
    pub fn is_being_read(&self) -> bool {
        match self.history.here.view {
            View::Hits => self.views.hits.is_scrolled(),
            View::Table => self.views.table.is_scrolled(),
            View::Query => self.views.query.has_picked() && self.history.here.query.shown_as != QueryDisplay::Replay,
            _ => false,
        }
    }

    pub fn show_alerts(&mut self) {
        self.history.go(Place { view: View::Alerts, ..self.history.here.clone() });
    }

    fn kept_place(&self) -> KeptPlace {
        KeptPlace { place: self.history.here.clone(), selection: self.inspector.anchor() }
    }

    pub fn name(&self) -> String {
        archive_name(&self.archive)
    }

    /// For the status bar.
    pub fn summary(&self, zone: &Zone) -> String {
        let day = |time| zone.clock_at(time).date();
        let range = self
            .info
            .start
            .zip(self.info.end)
            .map_or(String::new(), |(start, end)| format!(" from {} to {}", day(start), day(end)));
        format!(
            "{}{range}{}",
            counted(self.info.events, "event"),
            if self.sample.is_some() { "  ·  Synthetic sample" } else { "" }
        )
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, zone: &Zone, has_keyboard: bool, commands: &mut Vec<Command>) {
        self.keep_search_current(ui, jobs, zone);
        let mut wishes = Wishes::new(self.history.here.clone(), commands);
        let has_keyboard = has_keyboard && !self.palette.is_open();
        if has_keyboard {
            self.read_keys(ui, &mut wishes);
        }
        let found = self.found.value.as_ref();
        let focus = found.and_then(|found| found.focus(&self.info, &wishes.place.focus));
        found.iter().for_each(|found| self.insights.keep_current(jobs, found, focus));
        let scene = Scene {
            jobs,
            archive: &self.archive,
            info: &self.info,
            marks: &self.marks,
            edition: self.edition,
            is_following: self.is_following,
            has_stories: self.sample == Some(Scenario::Medicare),
            zone,
            history: &self.history,
            kept: &self.keeper.kept,
            found,
            focus,
            insights: &self.insights,
            has_keyboard,
        };
        let (palette, width) = (palette(ui), ui.available_width());
        let (error, is_searching) = (self.found.error.as_ref(), self.found.is_pending());
        let bar = |id| Panel::top(id).frame(panel_frame(palette.panel)).resizable(false);
        let side = Frame::new().fill(palette.panel);

        bar("search").show(ui, |ui| self.search_bar.ui(ui, &scene, error, is_searching, &mut wishes));
        if wishes.place.view == View::Query && wishes.place.search.query != self.history.here.search.query {
            wishes.place.view = View::Hits;
        }
        let filters =
            Panel::left("filters").frame(side).default_size(236.0).size_range(180.0..=(width * 0.2).max(200.0));
        filters.show(ui, |ui| match wishes.place.view {
            View::Query => query::library_ui(ui, &scene, &mut wishes),
            _ => filters::filters_ui(ui, &scene, &mut wishes),
        });
        bar("tabs")
            .frame(side.inner_margin(egui::Margin::symmetric(12, 5)))
            .show(ui, |ui| toolbar::toolbar_ui(ui, &scene, &mut wishes));
        self.inspector.keep_current(&scene, &wishes.place);
        if wishes.place.selection.is_some() && wishes.place.view != View::Model {
            let inspector =
                Panel::right("inspector").frame(side).default_size(370.0).size_range(280.0..=(width * 0.31).max(300.0));
            inspector.show(ui, |ui| self.inspector.ui(ui, &scene, &mut wishes));
            // The other views need the height more than the timeline does.
            if matches!(wishes.place.view, View::Hits | View::Table | View::Alerts | View::Saved) {
                self.inspector.timeline_panel(ui, &scene, &mut wishes);
            }
        }
        CentralPanel::no_frame()
            .frame(panel_frame(palette.canvas))
            .show(ui, |ui| self.views.ui(ui, &scene, &self.inspector, error.is_some(), &mut wishes));
        type_menu::type_menu_ui(ui, &scene, wishes.commands);
        self.palette.ui(ui, &scene, &mut wishes);
        self.grant(ui, jobs, wishes);
    }

    fn keep_search_current(&mut self, ui: &Ui, jobs: &Jobs, zone: &Zone) {
        match self.typed_at + TYPING_PAUSE - ui.input(|input| input.time) {
            wait if wait > 0.0 => ui.ctx().request_repaint_after(Duration::from_secs_f64(wait)),
            _ => self.submitted.clone_from(&self.history.here.search),
        }
        self.found.ask(jobs, &(self.submitted.clone(), zone.clone(), self.edition), || {
            let archive = self.archive.clone();
            move |(form, zone, _): (SearchForm, Zone, u64), _: &_| Found::search(&archive, form.to_search(&zone)?)
        });
        if let Some(found) = &mut self.found.value
            && let Some(first_cards) = found.first_cards.take()
        {
            if self.listed.replace(found.search.clone()).as_ref() != Some(&found.search) {
                self.views.hits = HitList::default();
            }
            self.views.hits.begin_with(first_cards);
        }
    }

    fn read_keys(&mut self, ui: &Ui, wishes: &mut Wishes<'_>) {
        let is_popup_open = egui::Popup::is_any_open(ui.ctx())
            || self.search_bar.completer.is_showing()
            || self.views.query.is_completing();
        ui.input_mut(|input| {
            for (step, bracket, arrow, button) in [
                (Step::Back, Key::OpenBracket, Key::ArrowLeft, PointerButton::Extra1),
                (Step::Forward, Key::CloseBracket, Key::ArrowRight, PointerButton::Extra2),
            ] {
                // On a Mac, Alt and an arrow move by words.
                let is_arrow = !cfg!(target_os = "macos") && input.consume_key(Modifiers::ALT, arrow);
                if is_arrow || input.consume_key(Modifiers::COMMAND, bracket) || input.pointer.button_pressed(button) {
                    wishes.step = Some(step);
                }
            }
            // Alt, since Ctrl+0 resets the window's scale. Some systems also send the digit as text.
            if let Some((view, ..)) = View::ALL.into_iter().find(|(.., key)| input.consume_key(Modifiers::ALT, *key)) {
                wishes.place.view = view;
                input.events.retain(|event| !matches!(event, egui::Event::Text(_)));
            }
            self.search_bar.wants_focus |= input.consume_key(Modifiers::COMMAND, Key::F);
            wishes.opens_palette |= input.consume_key(Modifiers::COMMAND, Key::K);
            if input.key_pressed(Key::Escape) && !is_popup_open {
                wishes.place.select(None);
            }
            if input.key_pressed(Key::Enter) {
                self.typed_at = f64::NEG_INFINITY;
                self.history.end_typing();
            }
        });
    }

    fn grant(&mut self, ui: &Ui, jobs: &Jobs, wishes: Wishes<'_>) {
        self.search_bar.wants_focus |= wishes.focuses_search;
        let has_moved = wishes.step.is_some() || wishes.place != self.history.here;
        if let Some(step) = wishes.step {
            self.history.step(step);
        } else if has_moved && self.history.go(wishes.place) {
            self.typed_at = ui.input(|input| input.time);
        }
        if has_moved || !wishes.writes.is_empty() {
            ui.ctx().request_repaint();
        }
        let (place, search) =
            (self.kept_place(), self.found.current().filter(|found| found.totals.sum() > 0).map(|found| &found.search));
        self.keeper.notice(ui, place, search);
        self.keeper.write(jobs, wishes.writes, wishes.commands);
    }
}

impl Views {
    fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, inspector: &Inspector, has_error: bool, wishes: &mut Wishes<'_>) {
        let view = wishes.place.view;
        let has_room = wishes.place.query.shown_as != QueryDisplay::Replay && ui.available_height() > 480.0;
        if view == View::Alerts || (view == View::Query && has_room) {
            self.query_tiles.ui(ui, scene, &mut wishes.place);
        }
        match view {
            View::Query => return self.query.ui(ui, scene, wishes),
            View::Graph => return self.graph.ui(ui, scene, inspector, wishes),
            View::Alerts => return self.alerts.ui(ui, scene, wishes),
            View::Saved => return saved::saved_ui(ui, scene, wishes),
            View::Model => return self.model.ui(ui, scene, wishes),
            _ => stories::advice_ui(ui, scene, &mut wishes.place),
        }
        let Some(found) = scene.found else { return };
        // The hits on show belong to an earlier query while this one has an error.
        ui.multiply_opacity(if has_error { 0.4 } else { 1.0 });
        if found.totals.sum() == 0 {
            return hits::no_hits_ui(ui, scene, found, wishes);
        }
        if matches!(view, View::Hits | View::Table) && ui.available_height() > 330.0 {
            activity::activity_ui(ui, scene, &mut wishes.place.search);
        }
        match view {
            View::Table => self.table.ui(ui, scene, found, wishes),
            View::Metrics => self.metrics.ui(ui, scene, found, inspector.selected_instance(), wishes),
            View::Timeline => {
                self.timeline.ui(ui, scene, found, inspector.instance().map(|instance| instance.id), wishes)
            }
            View::Flow => self.flow.ui(ui, scene, found, inspector.instance().map(|instance| instance.id), wishes),
            View::Findings => findings::findings_ui(ui, scene, found, wishes),
            _ => self.hits.ui(ui, scene, found, wishes),
        }
    }
}

/// Tables that were made into a process open on its flow, and the samples that are about time on their first query.
fn opening_place(sample: Option<Scenario>, info: &Info) -> KeptPlace {
    let mut place = Place::default();
    let is_shaped = info.sources.iter().any(|source| source.counts.events > source.counts.added);
    let has_steps =
        is_shaped || (info.types.len() > 1 && info.sources.iter().any(|source| source.counts.lookup_rows > 0));
    if has_steps && info.correlations.iter().any(|(_, correlation)| correlation.case) {
        place.view = View::Flow;
    }
    if let Some(query) = info.queries.first().filter(|_| sample.is_some_and(|sample| sample != Scenario::Medicare)) {
        place.query.open(query);
        (place.view, place.query.shown_as) = (View::Query, QueryDisplay::Chart);
    }
    KeptPlace { place, selection: None }
}

fn type_marks(info: &Info) -> HashMap<String, TypeMark> {
    info.types.iter().enumerate().map(|(index, (name, _))| (name.clone(), TypeMark(index))).collect()
}

fn archive_name(archive: &Archive) -> String {
    archive.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
