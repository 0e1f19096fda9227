//! The reader's buttons, and the bar that leads back from a context.

use egui::{Button, Key, Modifiers, Popup, RichText, Ui};

use super::actions::{Action, Landmark};
use super::pane::Pane;
use super::{Among, ReaderState, Surroundings, case_noun};
use crate::explore::typed_range;
use crate::gui::icons;
use crate::gui::keys::spelled;
use crate::gui::theme::{mono, palette};
use crate::gui::widgets::{
    ask_focus, button, choice, error_ui, icon_button, input, right_to_left, was_submitted, weak,
};
use crate::gui::workspace::ViewContext;
use crate::wording::counted;
use crate::{Error, Subject};

const GO_TO: &str = "Go to a time";
const KEYS: [(&str, &str); 12] = [
    ("E  N  S", "The next error, hit or star; with Shift, the one before"),
    ("↑ ↓  PgUp PgDn", "Step and scroll; Home and End go to the ends"),
    ("← →", "Scroll sideways"),
    ("G", "Go to a time"),
    ("C", "Show the line in its context"),
    ("R", "Show all lines of its request or case"),
    ("H", "Hide the lines like it"),
    ("M", "Give it a star, for the story"),
    ("Space", "Unfold its stack trace"),
    ("W", "Wrap long lines"),
    ("Ctrl+C", "Copy the selected text or line"),
    ("Double click", "Select a value, to search for it or extract it"),
];

#[derive(Default)]
pub(super) struct Toolbar {
    time: String,
    error: Option<Error>,
}

impl Toolbar {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        pane: &Pane,
        state: &mut ReaderState,
        actions: &mut Vec<Action>,
    ) {
        let lines = &pane.listing.lines;
        let is_starred = |subject| matches!(subject, Some(Subject::Event(id)) if lines.row_of(id).is_some());
        let stars = context.saved_items.notes.iter().filter(|note| note.starred && is_starred(note.subject)).count();
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            right_to_left(ui, |ui| {
                Popup::menu(&icon_button(ui, icons::KEYS, "The reader's keys", true)).show(keys_ui);
                let wraps = ui.add(Button::selectable(state.wraps, "Wrap")).on_hover_text("Wrap long lines (W)");
                state.wraps ^= wraps.clicked();
                let whole = ui.add(Button::selectable(state.shows_headers, "As written"));
                state.shows_headers ^= whole.on_hover_text("Each line with its own time, level and the like").clicked();
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.shrink_clip_rect(ui.max_rect().expand(2.0));
                    self.time_ui(ui, context, pane, actions);
                    let counts = [Some(lines.error_count()), lines.hit_count(), Some(stars).filter(|stars| *stars > 0)];
                    for (landmark, count) in [Landmark::Error, Landmark::Hit, Landmark::Star].into_iter().zip(counts) {
                        count.into_iter().for_each(|count| stepper_ui(ui, landmark, count, actions));
                    }
                });
            });
        });
        self.error.iter().for_each(|error| error_ui(ui, error));
    }

    /// While it is empty, it tells the time of the first line in view.
    fn time_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, pane: &Pane, actions: &mut Vec<Action>) {
        let Some(span) = context.info.start.zip(context.info.end) else { return };
        let now =
            pane.stretch().map(|[first, _]| context.zone.clock_at(first).strftime("%Y-%m-%d %H:%M:%S").to_string());
        let field = input(ui, &mut self.time, GO_TO, now.as_deref().unwrap_or(GO_TO), 150.0);
        self.error.take_if(|_| field.changed());
        if was_submitted(ui, &field) && !self.time.trim().is_empty() {
            match typed_range([Some(self.time.trim()), None], context.zone, Some(span)) {
                Ok([time, _]) => {
                    actions.extend(time.map(Action::GoTo));
                    self.time.clear();
                }
                Err(error) => self.error = Some(error),
            }
        }
        field.on_hover_text("Type a time such as 14:30 to go there (G)");
        if context.has_keyboard
            && !ui.ctx().text_edit_focused()
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::G))
        {
            ask_focus(ui, GO_TO);
            ui.ctx().request_repaint();
        }
    }
}

fn stepper_ui(ui: &mut Ui, landmark: Landmark, count: usize, actions: &mut Vec<Action>) {
    let (palette, noun) = (palette(ui), landmark.noun());
    ui.add_space(10.0);
    let colour = if landmark == Landmark::Error && count > 0 { palette.error } else { palette.subdued };
    ui.label(RichText::new(counted(count as u64, noun)).color(colour));
    ui.spacing_mut().button_padding.x = 3.0;
    for (icon, word, action) in
        [(icons::UP, "Previous", Action::Previous(landmark)), (icons::DOWN, "Next", Action::Next(landmark))]
    {
        actions.extend(icon_button(ui, icon, &format!("{word} {noun}"), count > 0).clicked().then_some(action));
    }
}

fn keys_ui(ui: &mut Ui) {
    egui::Grid::new("keys").spacing([16.0, 4.0]).show(ui, |ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for (keys, meaning) in KEYS {
            ui.label(RichText::new(spelled(ui, keys)).font(mono()).color(palette(ui).strong));
            ui.label(meaning);
            ui.end_row();
        }
    });
}

pub(super) fn context_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    pane: &Pane,
    surroundings: &Surroundings,
    actions: &mut Vec<Action>,
) {
    egui::Frame::new().fill(palette(ui).raised).corner_radius(4).inner_margin(3).show(ui, |ui| {
        ui.set_min_width(ui.available_width());
        ui.horizontal(|ui| {
            actions.extend(button(ui, icons::BACK, "Back to what was found").clicked().then_some(Action::LeaveContext));
            weak(ui, format!("In context: {}", counted(pane.listing.lines.count() as u64, "line")));
            let case = format!("Its {}", case_noun(context));
            let choices = [
                (true, (Among::All, "All lines")),
                (pane.listing.sources.len() > 1, (Among::Source, "Its source")),
                (!context.info.correlations.is_empty(), (Among::Case, case.as_str())),
            ];
            let choices = Vec::from_iter(choices.into_iter().filter_map(|(applies, own)| applies.then_some(own)));
            let mut among = surroundings.among;
            choice(ui, &mut among, if choices.len() > 1 { &choices } else { &[] });
            actions.extend((among != surroundings.among).then_some(Action::NarrowContext(among)));
        });
    });
}
