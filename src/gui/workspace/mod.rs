//! One open archive: search on top, filters left, hits in the centre, the selection right and below.

mod cards;
mod charts;
mod filters;
mod found;
mod help;
mod hits;
mod inspector;
mod metrics;
mod model;
mod place;
mod search_bar;
mod table;
mod time_axis;
mod timeline;
mod toolbar;
mod virtual_list;

use std::time::Duration;

use egui::{CentralPanel, Frame, Key, Modifiers, Panel, PointerButton, Ui};
use foldhash::HashMap;

use self::found::Found;
use self::hits::HitList;
use self::inspector::Inspector;
pub(super) use self::inspector::brief;
use self::metrics::MetricsView;
use self::model::ModelView;
use self::place::{History, Place, SearchForm, Step, View};
use self::search_bar::SearchBar;
use self::table::TableView;
use super::app::Command;
use super::jobs::{Jobs, Latest};
use super::theme::palette;
use super::widgets::{TypeMark, panel_frame};
use crate::wording::counted;
use crate::{Archive, Info, Zone};

/// A search starts this long after the last keystroke, so that half-typed words do not flash "no hits".
const TYPING_PAUSE: f64 = 0.25;

pub(super) struct Workspace {
    pub archive: Archive,
    info: Info,
    marks: HashMap<String, TypeMark>,
    is_sample: bool,
    zone: Zone,
    history: History,
    /// The form as it was when typing last paused.
    submitted: SearchForm,
    typed_at: f64,
    found: Latest<SearchForm, Found>,
    search_bar: SearchBar,
    hits: HitList,
    metrics: MetricsView,
    table: TableView,
    model: ModelView,
    inspector: Inspector,
}

/// What every view reads.
struct Scene<'a> {
    jobs: &'a Jobs,
    archive: &'a Archive,
    info: &'a Info,
    marks: &'a HashMap<String, TypeMark>,
    is_sample: bool,
    zone: &'a Zone,
    history: &'a History,
    found: Option<&'a Found>,
    /// The correlation that metrics and tables are about.
    focus: Option<&'a str>,
}

/// What views ask for in one frame.
struct Wishes<'a> {
    /// A draft of where the user will be.
    place: Place,
    step: Option<Step>,
    commands: &'a mut Vec<Command>,
}

impl Scene<'_> {
    fn mark(&self, event_type: &str) -> TypeMark {
        self.marks.get(event_type).copied().unwrap_or(TypeMark(0))
    }
}

impl Workspace {
    /// `previous` is the same archive before an import, whose search carries over.
    pub fn new(archive: Archive, info: Info, is_sample: bool, previous: Option<&Self>) -> Self {
        let mut history = History::default();
        if let Some(previous) = previous {
            (history.here.search, history.here.view) =
                (previous.history.here.search.clone(), previous.history.here.view);
            history.here.search.types.retain(|chosen| info.types.iter().any(|(name, _)| name == chosen));
            history.here.search.sort = None;
            history.here.search.within = None;
            history.here.search.correlations.retain(|chosen| info.correlations.iter().any(|(name, _)| name == chosen));
        }
        Self {
            marks: info.types.iter().enumerate().map(|(index, (name, _))| (name.clone(), TypeMark(index))).collect(),
            submitted: history.here.search.clone(),
            archive,
            info,
            is_sample,
            zone: Zone::UTC,
            history,
            typed_at: f64::NEG_INFINITY,
            found: Latest::default(),
            search_bar: SearchBar::default(),
            hits: HitList::default(),
            metrics: MetricsView::default(),
            table: TableView::default(),
            model: ModelView::default(),
            inspector: Inspector::default(),
        }
    }

    pub fn name(&self) -> String {
        archive_name(&self.archive)
    }

    /// For the status bar, which is also where the zone is stated.
    pub fn summary(&self) -> String {
        let day = |time| self.zone.clock_at(time).date();
        let range = self.info.start.zip(self.info.end).map_or(String::new(), |(start, end)| {
            format!(" from {} to {}  ·  Times in {}", day(start), day(end), self.zone)
        });
        format!(
            "{}{range}{}",
            counted(self.info.events, "event"),
            if self.is_sample { "  ·  Synthetic sample" } else { "" }
        )
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, has_keyboard: bool, commands: &mut Vec<Command>) {
        self.keep_search_current(ui, jobs);
        let mut wishes = Wishes { place: self.history.here.clone(), step: None, commands };
        if has_keyboard {
            self.read_keys(ui, &mut wishes);
        }
        let found = self.found.value.as_ref();
        let focus = found.and_then(|found| found.focus(&self.info, wishes.place.focus.as_deref()));
        let scene = Scene {
            jobs,
            archive: &self.archive,
            info: &self.info,
            marks: &self.marks,
            is_sample: self.is_sample,
            zone: &self.zone,
            history: &self.history,
            found,
            focus,
        };

        let (palette, width) = (palette(ui), ui.available_width());
        let (error, is_searching) = (self.found.error.as_ref(), self.found.is_pending());
        Panel::top("search")
            .frame(panel_frame(palette.panel))
            .resizable(false)
            .show(ui, |ui| self.search_bar.ui(ui, &scene, error, is_searching, &mut wishes));
        let filters = Panel::left("filters")
            .frame(Frame::new().fill(palette.panel))
            .default_size(236.0)
            .size_range(180.0..=(width * 0.2).max(200.0));
        filters.show(ui, |ui| filters::filters_ui(ui, &scene, &mut wishes));
        self.inspector.keep_current(&scene, wishes.place.selection);
        if wishes.place.selection.is_some() && wishes.place.view != View::Model {
            let inspector = Panel::right("inspector")
                .frame(Frame::new().fill(palette.panel))
                .default_size(370.0)
                .size_range(280.0..=(width * 0.31).max(300.0));
            inspector.show(ui, |ui| self.inspector.ui(ui, &scene, &mut wishes));
            // The charts need the height more than the timeline does.
            if wishes.place.view != View::Metrics {
                self.inspector.timeline_panel(ui, &scene, &mut wishes);
            }
        }
        CentralPanel::no_frame().frame(panel_frame(palette.canvas)).show(ui, |ui| {
            toolbar::toolbar_ui(ui, &scene, &mut wishes);
            if wishes.place.view == View::Model {
                return self.model.ui(ui, &scene, &mut wishes);
            }
            let Some(found) = found else { return };
            // The hits on show belong to an earlier query while this one has an error.
            ui.multiply_opacity(if error.is_some() { 0.4 } else { 1.0 });
            match wishes.place.view {
                _ if found.totals.sum() == 0 => hits::no_hits_ui(ui, &scene, &mut wishes),
                View::Hits => self.hits.ui(ui, &scene, found, has_keyboard, &mut wishes),
                View::Metrics => self.metrics.ui(ui, &scene, found, self.inspector.instance(), &mut wishes),
                View::Model => {}
                View::Table => self.table.ui(ui, &scene, found, &mut wishes),
            }
        });
        self.grant(ui, wishes);
    }

    fn keep_search_current(&mut self, ui: &Ui, jobs: &Jobs) {
        match self.typed_at + TYPING_PAUSE - ui.input(|input| input.time) {
            wait if wait > 0.0 => ui.ctx().request_repaint_after(Duration::from_secs_f64(wait)),
            _ => self.submitted.clone_from(&self.history.here.search),
        }
        self.found.ask(jobs, &self.submitted, || {
            let (archive, zone) = (self.archive.clone(), self.zone.clone());
            move |form: SearchForm, _: &_| Found::search(&archive, form.to_search(&zone)?)
        });
        if let Some(first_cards) = self.found.value.as_mut().and_then(|found| found.first_cards.take()) {
            self.hits = HitList::new(first_cards);
        }
    }

    fn read_keys(&mut self, ui: &Ui, wishes: &mut Wishes<'_>) {
        let is_popup_open = egui::Popup::is_any_open(ui.ctx());
        ui.input_mut(|input| {
            for (step, bracket, button) in [
                (Step::Back, Key::OpenBracket, PointerButton::Extra1),
                (Step::Forward, Key::CloseBracket, PointerButton::Extra2),
            ] {
                if input.consume_key(Modifiers::COMMAND, bracket) || input.pointer.button_pressed(button) {
                    wishes.step = Some(step);
                }
            }
            self.search_bar.wants_focus |= input.consume_key(Modifiers::COMMAND, Key::F);
            if input.key_pressed(Key::Escape) && !is_popup_open {
                wishes.place.selection = None;
            }
            if input.key_pressed(Key::Enter) {
                self.typed_at = f64::NEG_INFINITY;
                self.history.end_typing();
            }
        });
    }

    fn grant(&mut self, ui: &Ui, wishes: Wishes<'_>) {
        if let Some(step) = wishes.step {
            self.history.step(step);
        } else if wishes.place == self.history.here {
            return;
        } else if self.history.go(wishes.place) {
            self.typed_at = ui.input(|input| input.time);
        }
        ui.ctx().request_repaint();
    }
}

fn archive_name(archive: &Archive) -> String {
    archive.path().file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
