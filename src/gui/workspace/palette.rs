//! Ctrl+K: finds a command, a view, a type, an attribute or a saved search by a few of its letters.

use egui::{Align, Align2, Id, Key, Modal, Modifiers, Ui, vec2};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use super::place::{Place, Step, View};
use super::{Scene, Wishes, stories};
use crate::expr::quote_name;
use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, input, row, weak};
use crate::{ChartKind, Lifecycle, RowOrder};

const SHOWN: usize = 11;
/// A wrong type field can make a type of every event.
const MOST_OF_A_KIND: usize = 500;

type Action<'a> = Box<dyn FnOnce(&mut Wishes<'_>) + 'a>;

struct Entry<'a> {
    name: String,
    shortcut: String,
    /// `None` while it cannot be done.
    action: Option<Action<'a>>,
}

#[derive(Default)]
pub(super) struct CommandPalette {
    /// `None` while it is closed.
    typed: Option<String>,
    highlighted: usize,
}

impl CommandPalette {
    pub fn is_open(&self) -> bool {
        self.typed.is_some()
    }

    pub fn ui(&mut self, ui: &Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        if wishes.opens_palette {
            *self = Self { typed: Some(String::new()), highlighted: 0 };
        }
        let Some(typed) = &mut self.typed else { return };
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| !wishes.opens_palette && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let id = Id::unique("commands");
        let area = Modal::default_area(id).anchor(Align2::CENTER_TOP, vec2(0.0, 90.0));
        let modal =
            Modal::new(id).area(area).frame(egui::Frame::popup(ui.style()).inner_margin(8)).show(ui.ctx(), |ui| {
                ui.set_width(560.0);
                let field = input(
                    ui,
                    typed,
                    "Command",
                    "Find a command, a type, an attribute or a saved search",
                    ui.available_width(),
                );
                field.request_focus();
                let mut matches = matching(entries(scene, &wishes.place), typed);
                let moved = (self.highlighted + usize::from(down)).saturating_sub(usize::from(up));
                self.highlighted = if field.changed() { 0 } else { moved.min(matches.len().saturating_sub(1)) };
                ui.spacing_mut().item_spacing.y = 0.0;
                let mut chosen = enter.then_some(self.highlighted);
                for (index, (entry, letters)) in
                    matches.iter().enumerate().skip((self.highlighted + 1).saturating_sub(SHOWN)).take(SHOWN)
                {
                    chosen = entry_ui(ui, entry, letters, index == self.highlighted).then_some(index).or(chosen);
                }
                if matches.is_empty() {
                    weak(ui, "Nothing has these letters");
                }
                chosen.and_then(|index| matches.get_mut(index)?.0.action.take())
            });
        if modal.should_close() || modal.inner.is_some() {
            (self.typed, wishes.focuses_search) = (None, true);
        }
        modal.inner.into_iter().for_each(|action| action(wishes));
    }
}

/// The best first, each with the places of the letters that match.
fn matching<'a>(entries: Vec<Entry<'a>>, typed: &str) -> Vec<(Entry<'a>, Vec<usize>)> {
    let matcher = SkimMatcherV2::default().ignore_case();
    let mut matches: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| Some((matcher.fuzzy_indices(&entry.name, typed.trim())?, entry)))
        .collect();
    if !typed.trim().is_empty() {
        matches.sort_by_key(|((score, _), entry)| (-score, entry.name.len()));
    }
    matches.into_iter().map(|((_, letters), entry)| (entry, letters)).collect()
}

/// True when it is clicked.
fn entry_ui(ui: &mut Ui, entry: &Entry<'_>, letters: &[usize], is_highlighted: bool) -> bool {
    let (palette, response) = (palette(ui), row(ui, 26.0, &entry.name, is_highlighted));
    let rest = Line::of(&entry.shortcut, regular(12.0), palette.subdued).paint(
        ui,
        response.rect.shrink2(vec2(8.0, 0.0)),
        Align::Max,
    );
    let mut line = Line::default();
    for (index, letter) in entry.name.chars().enumerate().take(120) {
        let (font, colour) = match (entry.action.is_some(), letters.contains(&index)) {
            (false, _) => (regular(BODY), palette.subdued.gamma_multiply(0.7)),
            (true, true) => (bold(BODY), palette.link),
            (true, false) => (regular(BODY), palette.text),
        };
        line.push(0.0, letter.encode_utf8(&mut [0; 4]), font, colour);
    }
    line.paint(ui, rest, Align::Min);
    response.clicked()
}

#[derive(Default)]
struct Entries<'a>(Vec<Entry<'a>>);

impl<'a> Entries<'a> {
    fn add(
        &mut self,
        name: impl Into<String>,
        shortcut: &str,
        is_possible: bool,
        action: impl FnOnce(&mut Wishes<'_>) + 'a,
    ) {
        self.0.push(Entry {
            name: name.into(),
            shortcut: shortcut.into(),
            action: is_possible.then(|| Box::new(action) as Action<'a>),
        });
    }

    /// Opens a view with one thing changed.
    fn go(&mut self, name: impl Into<String>, view: View, change: impl FnOnce(&mut Place) + 'a) {
        self.add(name, "", true, move |wishes| {
            wishes.place.view = view;
            change(&mut wishes.place);
        });
    }
}

fn entries<'a>(scene: &'a Scene<'a>, place: &Place) -> Vec<Entry<'a>> {
    let mut list = Entries::default();
    for (view, _, name, key) in View::ALL {
        list.add(format!("View {name}"), &format!("Alt+{}", key.name()), true, move |wishes| wishes.place.view = view);
    }
    add_commands(&mut list, scene, place);
    add_view_settings(&mut list, scene);
    for saved in &scene.kept.saved {
        list.add(format!("Open saved {}", saved.name), "", true, |wishes| wishes.place.open(saved, scene.zone));
    }
    for query in &scene.info.queries {
        list.go(format!("Run query {}", query.name), View::Query, |place| place.query.open(query));
    }
    for (index, story) in stories::STORIES.iter().enumerate().filter(|_| scene.has_stories) {
        list.add(format!("Story {}: {}", index + 1, story.title), "", true, move |wishes| {
            stories::begin(index, &mut wishes.place)
        });
    }
    for (name, _) in scene.info.types.iter().take(MOST_OF_A_KIND) {
        list.add(format!("Filter by type {name}"), "", true, |wishes| {
            _ = wishes.place.search.types.insert(name.clone())
        });
    }
    for (name, _) in scene.info.attributes.iter().take(MOST_OF_A_KIND) {
        list.go(format!("Group by {name}"), View::Table, |place| {
            super::table::group_by(scene, &mut place.table, quote_name(name).into_owned())
        });
        list.go(format!("Box plots by {name}"), View::Metrics, |place| {
            place.chart = ChartKind::Boxes(quote_name(name).into_owned())
        });
        list.go(format!("Colour by {name}"), View::Timeline, |place| place.dots.class_by = Some(name.clone()));
    }
    list.0
}

fn add_commands<'a>(list: &mut Entries<'a>, scene: &'a Scene<'a>, place: &Place) {
    let (has_hits, has_correlations) =
        (scene.found.is_some_and(|found| found.totals.sum() > 0), !scene.info.correlations.is_empty());
    let show =
        |wishes: &mut Wishes<'_>, dialog: Option<Dialog>| dialog.into_iter().for_each(|dialog| wishes.show(dialog));
    list.add("Back", "Ctrl+[", scene.history.can_step(Step::Back), |wishes| wishes.step = Some(Step::Back));
    list.add("Forward", "Ctrl+]", scene.history.can_step(Step::Forward), |wishes| wishes.step = Some(Step::Forward));
    list.add("Search within these hits", "", has_hits, |wishes| wishes.place.search.search_within());
    list.add("Clear filters", "", place.search.has_filters(), |wishes| {
        wishes.place.search = wishes.place.search.without_filters()
    });
    list.add("Clear the selection", "Esc", place.selection.is_some(), |wishes| wishes.place.select(None));
    list.add("Start afresh", "", true, |wishes| wishes.place = Place::default());
    list.add("Leave the story", "", place.story.is_some(), |wishes| wishes.place.story = None);
    list.add("Export events…", "", has_hits, move |wishes| show(wishes, scene.export_events()));
    list.add("New metric…", "", has_correlations, move |wishes| show(wishes, scene.new_measure(false)));
    list.add("New alert…", "", has_correlations, move |wishes| show(wishes, scene.new_measure(true)));
    list.add("Import events…", "Ctrl+I", true, |wishes| wishes.commands.push(Command::Open(Vec::new())));
    list.add("Follow live events…", "", !scene.is_following, |wishes| wishes.commands.push(Command::AskToFollow));
    list.add("Stop following", "", scene.is_following, |wishes| wishes.commands.push(Command::StopFollowing));
    list.add("Open archive…", "Ctrl+O", true, |wishes| wishes.show(Dialog::open()));
    list.add("Shape the tables…", "", true, |wishes| wishes.show(Dialog::shaping(scene.archive.clone())));
    list.add("Back up the archive…", "", true, |wishes| wishes.show(Dialog::backup(scene.archive)));
    list.add("Close archive", "", true, |wishes| wishes.commands.push(Command::CloseArchive));
    list.add("Switch between the light and the dark theme", "", true, |wishes| {
        wishes.commands.push(Command::ToggleTheme)
    });
}

fn add_view_settings<'a>(list: &mut Entries<'a>, scene: &'a Scene<'a>) {
    list.go("Show the event tunnel", View::Timeline, |place| place.is_tunnel = true);
    list.go("Show the dotted chart", View::Timeline, |place| place.is_tunnel = false);
    list.go("Compare durations from each start", View::Timeline, |place| {
        (place.dots.is_relative, place.dots.order) = (true, RowOrder::Duration)
    });
    if scene.info.lifecycle.is_some() {
        list.go("Pair starts and completions", View::Flow, |place| place.steps.lifecycle = Lifecycle::Pair);
    }
    for name in scene.levels().map(|levels| &levels.name) {
        list.go(format!("Chart {name}"), View::Metrics, |place| place.metric = Some(quote_name(name).into_owned()));
        list.go(format!("Sort by {name}"), View::Hits, |place| {
            place.search.sort = Some(crate::Sort { name: name.clone(), descending: true })
        });
    }
}
