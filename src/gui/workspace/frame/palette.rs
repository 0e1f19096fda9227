//! Ctrl+K: finds a command, a view, a type, an attribute or a saved search by a few of its letters.

use egui::{Align, Align2, Id, Key, Modal, Modifiers, Ui, vec2};
use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use super::stories;
use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::keys::spelled;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, input, row, weak};
use crate::gui::workspace::history::Step;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{AnyView, View};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::sorting::Arrange;

const SHOWN: usize = 11;
/// A wrong type field can make a type of every event.
const MOST_OF_A_KIND: usize = 500;

type Action<'a> = Box<dyn FnOnce(&mut ViewRequests<'_>) + 'a>;

struct Entry<'a> {
    name: String,
    shortcut: String,
    /// `None` while it cannot be done.
    action: Option<Action<'a>>,
}

#[derive(Default)]
pub(crate) struct CommandPalette {
    /// `None` while it is closed.
    typed: Option<String>,
    highlighted: usize,
}

impl CommandPalette {
    pub fn is_open(&self) -> bool {
        self.typed.is_some()
    }

    pub fn ui(
        &mut self,
        ui: &Ui,
        context: &ViewContext<'_>,
        views: &[Box<dyn AnyView>],
        requests: &mut ViewRequests<'_>,
    ) {
        if requests.opens_palette {
            *self = Self { typed: Some(String::new()), highlighted: 0 };
        }
        let Some(typed) = &mut self.typed else { return };
        let [down, up, enter] = [Key::ArrowDown, Key::ArrowUp, Key::Enter]
            .map(|key| !requests.opens_palette && ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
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
                let mut matches = matching(entries(context, views, &requests.place), typed);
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
            (self.typed, requests.focuses_search) = (None, true);
        }
        modal.inner.into_iter().for_each(|action| action(requests));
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
        matches.arrange_by_key(|((score, _), entry)| (-score, entry.name.len()));
    }
    matches.into_iter().map(|((_, letters), entry)| (entry, letters)).collect()
}

/// True when it is clicked.
fn entry_ui(ui: &mut Ui, entry: &Entry<'_>, letters: &[usize], is_highlighted: bool) -> bool {
    let (palette, response) = (palette(ui), row(ui, 26.0, &entry.name, is_highlighted));
    let rest = Line::of(&spelled(ui, &entry.shortcut), regular(12.0), palette.subdued).paint(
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
pub(crate) struct PaletteEntries<'a>(Vec<Entry<'a>>);

impl<'a> PaletteEntries<'a> {
    pub fn add(
        &mut self,
        name: impl Into<String>,
        shortcut: &str,
        is_possible: bool,
        action: impl FnOnce(&mut ViewRequests<'_>) + 'a,
    ) {
        self.0.push(Entry {
            name: name.into(),
            shortcut: shortcut.into(),
            action: is_possible.then(|| Box::new(action) as Action<'a>),
        });
    }

    /// Opens a view with one thing changed.
    pub fn open<V: View>(&mut self, name: impl Into<String>, change: impl FnOnce(&mut V::State) + 'a) {
        self.add(name, "", true, move |requests| requests.place.open_with::<V>(change));
    }
}

impl ViewContext<'_> {
    /// As many attributes as are worth a command each.
    pub fn some_attributes(&self) -> impl Iterator<Item = &String> {
        self.info.attributes.iter().take(MOST_OF_A_KIND).map(|(name, _)| name)
    }
}

fn entries<'a>(context: &'a ViewContext<'a>, views: &[Box<dyn AnyView>], place: &Place) -> Vec<Entry<'a>> {
    let mut list = PaletteEntries::default();
    let views = Vec::from_iter(views.iter().filter(|view| view.fits(context)));
    for info in views.iter().map(|view| view.info()) {
        let shortcut = format!("Alt+{}", super::tabs::KEYS[info.topic as usize].name());
        list.add(format!("View {}", info.name), &shortcut, true, move |requests| {
            info.id.clone_into(&mut requests.place.view)
        });
    }
    add_commands(&mut list, context, place);
    views.iter().for_each(|view| view.commands(context, &mut list));
    for saved in &context.saved_items.saved {
        list.add(format!("Open saved {}", saved.name), "", true, |requests| {
            requests.place.open_saved(saved, context.zone)
        });
    }
    for (index, story) in stories::STORIES.iter().enumerate().filter(|_| context.has_stories) {
        list.add(format!("Story {}: {}", index + 1, story.title), "", true, move |requests| {
            stories::begin(index, &mut requests.place)
        });
    }
    for (name, _) in context.info.types.iter().take(MOST_OF_A_KIND) {
        list.add(format!("Filter by type {name}"), "", true, |requests| {
            _ = requests.place.search.types.insert(name.clone())
        });
    }
    list.0
}

fn add_commands<'a>(list: &mut PaletteEntries<'a>, context: &'a ViewContext<'a>, place: &Place) {
    let (has_hits, has_correlations) =
        (context.found.is_some_and(|found| found.totals.sum() > 0), !context.info.correlations.is_empty());
    let show = |requests: &mut ViewRequests<'_>, dialog: Option<Dialog>| {
        dialog.into_iter().for_each(|dialog| requests.show(dialog))
    };
    list.add("Back", "Ctrl+[", context.history.can_step(Step::Back), |requests| requests.step = Some(Step::Back));
    list.add("Forward", "Ctrl+]", context.history.can_step(Step::Forward), |requests| {
        requests.step = Some(Step::Forward)
    });
    list.add("Search within these", "", has_hits, |requests| requests.place.search.search_within());
    list.add("Clear filters", "", place.search.has_filters(), |requests| {
        requests.place.search = requests.place.search.without_filters()
    });
    list.add("Clear the selection", "Esc", place.selection.is_some(), |requests| requests.place.select(None));
    list.add("Start afresh", "", true, |requests| requests.place = Place::default());
    list.add("Leave the story", "", place.story.is_some(), |requests| requests.place.story = None);
    list.add("Export events…", "", has_hits, move |requests| show(requests, context.export_events()));
    list.add("New metric…", "", has_correlations, move |requests| show(requests, context.new_measure(false)));
    list.add("New alert…", "", has_correlations, move |requests| show(requests, context.new_measure(true)));
    list.add("Import events…", "Ctrl+I", true, |requests| requests.commands.push(Command::Open(Vec::new())));
    list.add("Follow live events…", "", !context.is_following, |requests| {
        requests.commands.push(Command::AskToFollow)
    });
    list.add("Stop following", "", context.is_following, |requests| requests.commands.push(Command::StopFollowing));
    list.add("Open archive…", "Ctrl+O", true, |requests| requests.show(Dialog::open()));
    list.add("Shape the tables…", "", true, |requests| requests.show(Dialog::shaping(context.archive.clone())));
    list.add("Back up the archive…", "", true, |requests| requests.show(Dialog::backup(context.archive)));
    list.add("Close archive", "", true, |requests| requests.commands.push(Command::CloseArchive));
    list.add("Switch between the light and the dark theme", "", true, |requests| {
        requests.commands.push(Command::ToggleTheme)
    });
}
