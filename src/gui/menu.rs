//! A menu that typing narrows.

use egui::{Key, Modifiers, Popup, PopupCloseBehavior, Response, ScrollArea};

use super::function_help::function_help_ui;
use super::widgets::{input, one_line, was_submitted, weak};

/// One entry of a menu.
pub(super) struct Choice {
    pub label: String,
    /// What is returned, such as the expression that the label stands for.
    pub value: String,
}

impl From<String> for Choice {
    fn from(value: String) -> Self {
        Self { label: value.replace('`', ""), value }
    }
}

pub(super) struct Menu {
    /// The name of its input, for screen readers.
    pub field: &'static str,
    pub hint: &'static str,
    /// Whether what is typed can be taken as it is.
    pub takes_typed: bool,
}

impl Menu {
    pub const OF_EXPRESSIONS: Self = Self { field: "Expression", hint: "Find, or type a formula", takes_typed: true };
    pub const OF_ATTRIBUTES: Self = Self { field: "Attribute", hint: "Find an attribute", takes_typed: false };

    /// Opens under `opener`, and returns what is chosen.
    pub fn ui<C: Into<Choice>>(&self, opener: &Response, choices: impl FnOnce() -> Vec<C>) -> Option<String> {
        self.show(opener, Box::new(|| choices().into_iter().map(Into::into).collect()))
    }

    /// Not generic, or the whole menu would be compiled for each caller.
    fn show(&self, opener: &Response, choices: Box<dyn FnOnce() -> Vec<Choice> + '_>) -> Option<String> {
        let id = opener.id.with("typed");
        let (mut typed, mut highlighted): (String, Option<usize>) =
            opener.ctx.data(|data| data.get_temp(id)).filter(|_| !opener.clicked()).unwrap_or_default();
        let popup = Popup::menu(opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
            let [down, up] =
                [Key::ArrowDown, Key::ArrowUp].map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
            let field = input(ui, &mut typed, self.field, self.hint, 260.0);
            let wanted = typed.trim().to_lowercase();
            let texts = |choice: &Choice| [&choice.label, &choice.value].map(|text| text.to_lowercase());
            let fits = |choice: &Choice| texts(choice).iter().any(|text| text.contains(&wanted));
            let choices = Vec::from_iter(choices().into_iter().filter(fits));
            if self.takes_typed {
                ui.set_max_width(320.0);
                function_help_ui(ui, &typed);
            }
            highlighted = match highlighted.filter(|_| !field.changed()) {
                None => (down && !choices.is_empty()).then_some(0),
                Some(index) => Some(
                    (index + usize::from(down)).saturating_sub(usize::from(up)).min(choices.len().saturating_sub(1)),
                ),
            };
            let exact = choices.iter().position(|choice| texts(choice).contains(&wanted));
            let listed = highlighted
                .or(exact)
                .or((choices.len() == 1 || !self.takes_typed).then_some(0))
                .and_then(|index| choices.get(index));
            let own = Some(typed.trim().to_owned()).filter(|typed| self.takes_typed && !typed.is_empty());
            let mut chosen = listed.map(|choice| choice.value.clone()).or(own).filter(|_| was_submitted(ui, &field));
            if !field.has_focus() {
                field.request_focus();
            }
            ui.spacing_mut().item_spacing.y = 1.0;
            let mut list = ScrollArea::vertical().max_height(340.0).min_scrolled_height(340.0);
            if let Some(index) = highlighted.filter(|_| down || up) {
                list = list.vertical_scroll_offset((index as f32 * 25.0 - 150.0).max(0.0));
            }
            list.show_rows(ui, 24.0, choices.len(), |ui, rows| {
                for index in rows.filter(|&index| {
                    ui.selectable_label(highlighted == Some(index), one_line(&choices[index].label, 60)).clicked()
                }) {
                    chosen = Some(choices[index].value.clone());
                }
            });
            if choices.is_empty() {
                weak(ui, if self.takes_typed { "Enter takes it as it is" } else { "Nothing has such a name" });
            }
            chosen.inspect(|_| ui.close())
        });
        let chosen = popup?.inner;
        opener.ctx.data_mut(|data| data.insert_temp(id, (typed, highlighted)));
        chosen
    }
}
