//! What stands around every view: the search above, the filters at the left, and the tabs.

pub(super) mod actions;
mod chips;
pub(super) mod filters;
mod help;
pub(super) mod histogram;
mod nothing_found;
pub(super) mod palette;
mod search_bar;
mod stories;
mod tabs;
mod type_menu;

use egui::{CentralPanel, Key, Margin, Modifiers, Panel, PointerButton, Ui};

use self::histogram::Histogram;
use self::palette::CommandPalette;
use self::search_bar::SearchBar;
use self::tabs::Tabs;
use super::history::Step;
use super::inspector::Inspector;
use super::view::{AnyView, Scope, Topic, ViewInfo};
use super::{ViewContext, ViewRequests, views};
use crate::Error;
use crate::gui::theme::palette as colours;
use crate::gui::widgets::panel_frame;

/// With less height, the histogram gives way to the view.
const ROOM_FOR_HISTOGRAM: f32 = 330.0;

/// How the search that was typed last is doing.
#[derive(Clone, Copy)]
pub(super) struct SearchStatus<'a> {
    pub error: Option<&'a Error>,
    pub is_running: bool,
}

pub(super) struct WindowFrame {
    views: Vec<Box<dyn AnyView>>,
    search_bar: SearchBar,
    tabs: Tabs,
    histogram: Histogram,
    palette: CommandPalette,
    pub inspector: Inspector,
}

impl WindowFrame {
    pub fn new(focuses_search: bool) -> Self {
        Self {
            views: views::all(),
            search_bar: SearchBar { wants_focus: focuses_search, ..SearchBar::default() },
            tabs: Tabs::default(),
            histogram: Histogram::default(),
            palette: CommandPalette::default(),
            inspector: Inspector::default(),
        }
    }

    /// A view that this version does not know gives way to the first.
    fn index_of(&self, id: &str) -> usize {
        self.views.iter().position(|view| view.info().id == id).unwrap_or(0)
    }

    pub fn view(&self, id: &str) -> &dyn AnyView {
        &*self.views[self.index_of(id)]
    }

    pub fn has_modal(&self) -> bool {
        self.palette.is_open()
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        search: SearchStatus<'_>,
        requests: &mut ViewRequests<'_>,
    ) {
        // The context was made for this view, so a click on another tab shows from the next frame on.
        let open = self.index_of(&context.history.here.view);
        let (info, colours, width) = (self.views[open].info(), colours(ui), ui.available_width());
        let fitting: Vec<ViewInfo> = (self.views.iter())
            .filter(|view| view.info().id == info.id || view.fits(context))
            .map(|view| view.info())
            .collect();
        if context.has_keyboard {
            self.read_keys(ui, &fitting, info, requests);
        }
        let side = egui::Frame::new().fill(colours.panel);
        let bar = |id| Panel::top(id).frame(panel_frame(colours.panel)).resizable(false);

        let is_entered = bar("search").show(ui, |ui| self.search_bar.ui(ui, context, search, requests)).inner;
        let has_typed = requests.place.search.query != context.history.here.search.query;
        // What is typed must show somewhere, and Enter asks for the things themselves.
        if (has_typed && info.scope == Scope::Archive) || (is_entered && info.topic == Topic::Overview) {
            context.show_results(&mut requests.place);
        }
        let filters =
            Panel::left("filters").frame(side).default_size(236.0).size_range(180.0..=(width * 0.2).max(200.0));
        filters.show(ui, |ui| filters::filters_ui(ui, context, &*self.views[open], requests));
        let tabs = bar("tabs").frame(side.inner_margin(Margin::symmetric(12, 5)));
        tabs.show(ui, |ui| self.tabs.ui(ui, context, &fitting, &*self.views[open], requests));
        if requests.place.selection.is_some() && info.has_inspector {
            let inspector =
                Panel::right("inspector").frame(side).default_size(370.0).size_range(280.0..=(width * 0.31).max(300.0));
            inspector.show(ui, |ui| self.inspector.ui(ui, context, requests));
            if info.has_timeline {
                self.inspector.timeline_panel(ui, context, requests);
            }
        }
        let centre = CentralPanel::no_frame().frame(panel_frame(colours.canvas));
        let centre = centre.show(ui, |ui| self.centre_ui(ui, context, open, search, requests));
        actions::photograph(ui, context, centre.response.rect, info, requests);
        type_menu::type_menu_ui(ui, context, requests.commands);
        self.palette.ui(ui, context, &self.views, requests);

        self.search_bar.wants_focus |= requests.focuses_search;
        if let Some(question) = requests.opens_question.take() {
            self.views.iter().any(|view| view.open(&question, &mut requests.place));
        }
    }

    fn centre_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        open: usize,
        search: SearchStatus<'_>,
        requests: &mut ViewRequests<'_>,
    ) {
        let info = self.views[open].info();
        if matches!(info.scope, Scope::Results | Scope::Cases) {
            stories::advice_ui(ui, context, &mut requests.place);
            let Some(found) = context.found else { return };
            // What is on show belongs to an earlier query while this one has an error.
            ui.multiply_opacity(if search.error.is_some() { 0.4 } else { 1.0 });
            if found.totals.sum() == 0 {
                return nothing_found::nothing_found_ui(ui, context, found, requests);
            }
        }
        if info.has_histogram && ui.available_height() > ROOM_FOR_HISTOGRAM {
            self.histogram.ui(ui, context, requests);
        }
        self.views[open].ui(ui, context, requests);
    }

    fn read_keys(&mut self, ui: &Ui, fitting: &[ViewInfo], open: ViewInfo, requests: &mut ViewRequests<'_>) {
        let is_escape_taken = egui::Popup::is_any_open(ui.ctx())
            || self.search_bar.completer.is_showing()
            || self.view(open.id).wants_escape();
        ui.input_mut(|input| {
            for (step, bracket, arrow, button) in [
                (Step::Back, Key::OpenBracket, Key::ArrowLeft, PointerButton::Extra1),
                (Step::Forward, Key::CloseBracket, Key::ArrowRight, PointerButton::Extra2),
            ] {
                // On a Mac, Alt and an arrow move by words.
                let is_arrow = !cfg!(target_os = "macos") && input.consume_key(Modifiers::ALT, arrow);
                if is_arrow || input.consume_key(Modifiers::COMMAND, bracket) || input.pointer.button_pressed(button) {
                    requests.step = Some(step);
                }
            }
            // Alt, since Ctrl+0 resets the window's scale. Some systems also send the digit as text.
            let mut topics = Topic::ALL.into_iter().zip(tabs::KEYS);
            if let Some(((topic, ..), _)) = topics.find(|(_, key)| input.consume_key(Modifiers::ALT, *key)) {
                self.tabs.step_into(topic, fitting, open, &mut requests.place);
                input.events.retain(|event| !matches!(event, egui::Event::Text(_)));
            }
            self.search_bar.wants_focus |= input.consume_key(Modifiers::COMMAND, Key::F);
            requests.opens_palette |= input.consume_key(Modifiers::COMMAND, Key::K);
            if input.key_pressed(Key::Escape) && !is_escape_taken {
                requests.place.select(None);
            }
        });
    }
}
