//! What the user can do in the reader, by key or by button.

use egui::{Key, Modifiers, Ui};

use super::pane::Pane;
use super::{Among, Jump, ReaderState, show_among};
use crate::event::BuiltIn;
use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::status_bar::Status;
use crate::gui::workspace::saved_items::Write;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{Error, LogLine, Refinement, Stop, Subject, Time};

/// The clipboard is no way to export.
const MOST_COPIED: usize = 100_000;
const SIDEWAYS_STEP: f32 = 120.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Landmark {
    Error,
    Hit,
    Star,
    Line,
}

/// Numbers are rows.
#[derive(Clone, Copy)]
pub(super) enum Action {
    Select(usize),
    Next(Landmark),
    Previous(Landmark),
    Page(f32),
    Sideways(f32),
    GoTo(Time),
    Fold(usize),
    Star(usize),
    Hide(usize),
    OnlyPattern(usize),
    OnlySource(usize),
    Context(usize, Among),
    NarrowContext(Among),
    LeaveContext,
    Wrap,
    CopyRows(usize, usize),
    // These are about the selected text.
    Copy,
    SearchFor,
    Extract,
    Deselect,
}

fn selected_row(pane: &Pane, selection: Option<Subject>) -> Option<usize> {
    selection.and_then(|subject| if let Subject::Event(id) = subject { pane.listing.lines.row_of(id) } else { None })
}

/// Letters belong to the reader unless a field is being typed in. From the search box, the arrows reach it too.
pub(super) fn of_keys(ui: &Ui, context: &ViewContext<'_>, pane: &Pane) -> Vec<Action> {
    let is_typing = ui.ctx().text_edit_focused();
    let is_searching = ui.memory(|memory| memory.has_focus(egui::Id::unique("Search")));
    if !context.has_keyboard || egui::Popup::is_any_open(ui.ctx()) || (is_typing && !is_searching) {
        return Vec::new();
    }
    let (plain, row) = (Modifiers::NONE, selected_row(pane, context.history.here.selection));
    let mut keys = vec![
        (plain, Key::ArrowDown, Action::Next(Landmark::Line)),
        (plain, Key::ArrowUp, Action::Previous(Landmark::Line)),
        (plain, Key::PageDown, Action::Page(0.95)),
        (plain, Key::PageUp, Action::Page(-0.95)),
    ];
    if !is_typing {
        for (key, landmark) in [(Key::E, Landmark::Error), (Key::N, Landmark::Hit), (Key::S, Landmark::Star)] {
            // Shift first, since a plain key also matches with it.
            keys.extend([(Modifiers::SHIFT, key, Action::Previous(landmark)), (plain, key, Action::Next(landmark))]);
        }
        keys.extend([
            (plain, Key::Home, Action::Select(0)),
            (plain, Key::End, Action::Select(pane.listing.lines.count().saturating_sub(1))),
            (plain, Key::ArrowRight, Action::Sideways(SIDEWAYS_STEP)),
            (plain, Key::ArrowLeft, Action::Sideways(-SIDEWAYS_STEP)),
            (plain, Key::W, Action::Wrap),
        ]);
        let of_row = |row| {
            [
                (Key::M, Action::Star(row)),
                (Key::H, Action::Hide(row)),
                (Key::C, Action::Context(row, Among::All)),
                (Key::R, Action::Context(row, Among::Case)),
            ]
        };
        keys.extend(row.into_iter().flat_map(of_row).map(|(key, action)| (plain, key, action)));
        // Space presses the button that has the keyboard.
        let is_free = ui.memory(|memory| memory.focused().is_none());
        keys.extend(row.filter(|_| is_free).map(|row| (plain, Key::Space, Action::Fold(row))));
        keys.extend(pane.selection.is_some().then_some((plain, Key::Escape, Action::Deselect)));
    }
    let mut actions = Vec::new();
    ui.input_mut(|input| {
        for (modifiers, key, action) in keys {
            actions.extend(std::iter::repeat_n(action, input.count_and_consume_key(modifiers, key)));
        }
        if !is_typing && input.events.contains(&egui::Event::Copy) {
            actions.extend(pane.selection.as_ref().map(|_| Action::Copy).or(row.map(|row| Action::CopyRows(row, row))));
        }
    });
    if !actions.is_empty() {
        // The arrows belong to the lines, not to egui's walk from widget to widget.
        ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    }
    actions
}

impl Action {
    pub fn take(
        self,
        ui: &Ui,
        context: &ViewContext<'_>,
        pane: &mut Pane,
        state: &mut ReaderState,
        requests: &mut ViewRequests<'_>,
    ) {
        let (listing, place) = (pane.listing.clone(), &mut requests.place);
        let like = |field, text: &str| Refinement::value(context.archive.field_name(field), text);
        let like_line = |line: &LogLine| Some(like(BuiltIn::Pattern, line.pattern.as_ref()?));
        match self {
            Self::Select(row) => {
                pane.reveal(row);
                place.select(listing.lines.id(row).map(Subject::Event));
            }
            Self::Next(landmark) | Self::Previous(landmark) => {
                let is_forward = matches!(self, Self::Next(_));
                match landmark.find(context, pane, place.selection, is_forward) {
                    Some(row) => Self::Select(row).take(ui, context, pane, state, requests),
                    None if landmark == Landmark::Line => {}
                    None => {
                        requests.say(format!("No {} {}", if is_forward { "later" } else { "earlier" }, landmark.noun()))
                    }
                }
            }
            Self::Page(screens) => pane.turn_page(screens),
            Self::Sideways(points) => pane.left += points,
            Self::GoTo(time) => state.time = Jump::new(context, time),
            Self::Fold(row) => listing
                .lines
                .id(row)
                .into_iter()
                .for_each(|id| _ = pane.unfolded.remove(&id) || pane.unfolded.insert(id)),
            Self::Star(row) => requests.writes.extend(listing.lines.id(row).map(Subject::Event).map(|subject| {
                let (text, starred) =
                    context.note(subject).map(|note| (note.text.clone(), note.starred)).unwrap_or_default();
                Write::Note { subject, text, starred: !starred }
            })),
            Self::Hide(row) => {
                pane.line(row).and_then(like_line).into_iter().for_each(|own| place.search.refine(own.negated()))
            }
            Self::OnlyPattern(row) => {
                pane.line(row).and_then(like_line).into_iter().for_each(|own| place.search.refine(own))
            }
            Self::OnlySource(row) => pane
                .line(row)
                .into_iter()
                .for_each(|line| place.search.refine(like(BuiltIn::Source, &listing.sources[line.source]))),
            Self::Context(row, among) => {
                listing.lines.id(row).into_iter().for_each(|id| show_among(context, place, id, among))
            }
            Self::NarrowContext(among) => state.context.iter_mut().for_each(|jump| jump.to.among = among),
            Self::LeaveContext => state.context.take().into_iter().for_each(|jump| place.view = jump.to.from),
            Self::Wrap => state.wraps ^= true,
            Self::CopyRows(first, last) if last - first >= MOST_COPIED => {
                let problem =
                    format!("at most {} lines can be copied. Export them instead", grouped(MOST_COPIED as u64));
                requests.commands.push(Command::Say(Status::Failed(Error::Request(problem))));
            }
            Self::CopyRows(first, last) => {
                pane.copying = Some(context.jobs.start(move |_| listing.lines.whole_text(first..last + 1)));
                requests.say(format!("Copied {}", counted((last - first + 1) as u64, "line")));
            }
            Self::Copy | Self::SearchFor | Self::Extract | Self::Deselect => {
                self.take_on_text(ui, context, pane, state, requests)
            }
        }
    }

    fn take_on_text(
        self,
        ui: &Ui,
        context: &ViewContext<'_>,
        pane: &mut Pane,
        state: &mut ReaderState,
        requests: &mut ViewRequests<'_>,
    ) {
        let Some(selection) = pane.selection.take() else { return };
        let [first, last] = selection.rows();
        match (self, pane.line(first).zip(selection.bytes_in(first))) {
            (Self::Copy, None) => Self::CopyRows(first, last).take(ui, context, pane, state, requests),
            (Self::Copy, Some((line, bytes))) => {
                ui.ctx().copy_text(line.text[bytes].to_owned());
                requests.say("Copied the text".into());
            }
            (Self::SearchFor, Some((line, bytes))) => {
                requests.place.search.query = format!("\"{}\"", line.text[bytes].trim().replace('"', "\"\""));
            }
            (Self::Extract, Some((line, bytes))) => {
                let end = if bytes.end <= line.fields.start { line.fields.start } else { line.text.len() };
                requests.show(Dialog::extraction(context.archive.clone(), &line.text[..end], bytes));
                // The reader comes back to the selected line once the model has changed.
                requests.place.select(Some(Subject::Event(line.id)));
            }
            _ => {}
        }
    }
}

impl Landmark {
    pub fn noun(self) -> &'static str {
        ["error", "hit", "star", "line"][self as usize]
    }

    /// From the selected line if that is in view, and else from the edge of the view.
    fn find(
        self,
        context: &ViewContext<'_>,
        pane: &Pane,
        selection: Option<Subject>,
        is_forward: bool,
    ) -> Option<usize> {
        let (lines, in_view) = (&pane.listing.lines, &pane.in_view);
        let from = selected_row(pane, selection).filter(|row| pane.is_near(*row));
        let (after, before) = from.map_or((in_view.start, in_view.end), |row| (row + 1, row));
        let starred = context.saved_items.notes.iter().filter_map(|note| match note.subject {
            Some(Subject::Event(id)) if note.starred => Some(id),
            _ => None,
        });
        let starred = Vec::from_iter(starred);
        let stop = match self {
            Self::Error => Stop::Error,
            Self::Hit => Stop::Hit,
            Self::Star => Stop::Among(&starred),
            Self::Line => {
                return if is_forward { Some(after).filter(|row| *row < lines.count()) } else { before.checked_sub(1) };
            }
        };
        if is_forward { lines.next(stop, after) } else { lines.previous(stop, before) }
    }
}
