//! Renames, merges and hides a type, after a right click on it in any view.

use egui::{Id, Popup, PopupCloseBehavior, Pos2, Rect, ScrollArea, Ui};

use crate::gui::command::{Change, Command};
use crate::gui::status_bar::Status;
use crate::gui::widgets::{input, one_line, title, was_submitted, weak};
use crate::gui::workspace::ViewContext;
use crate::{ModelEdit, ModelFile};

/// The type that was clicked, where, and the name that is being typed for it.
#[derive(Clone)]
struct OpenMenu {
    event_type: String,
    at: Pos2,
    typed: String,
    is_new: bool,
}

fn id() -> Id {
    Id::unique("type menu")
}

impl ViewContext<'_> {
    /// Opens the menu if `rect`, in which a view shows this type, was clicked with the right button.
    pub fn offer_type_menu(&self, ui: &Ui, rect: Rect, event_type: &str) {
        let click = ui.input(|input| input.pointer.interact_pos().filter(|_| input.pointer.secondary_clicked()));
        if let Some(at) = click.filter(|_| ui.rect_contains_pointer(rect) && self.marks.contains_key(event_type)) {
            let menu = OpenMenu { event_type: event_type.to_owned(), at, typed: event_type.to_owned(), is_new: true };
            ui.data_mut(|data| data.insert_temp(id(), menu));
        }
    }

    /// Paints the type's mark at the left of `rect`, offers its menu there, and returns the rest.
    pub fn lead_type(&self, ui: &Ui, rect: Rect, event_type: &str) -> Rect {
        self.offer_type_menu(ui, rect, event_type);
        self.mark(event_type).lead(ui, rect)
    }
}

pub(crate) fn type_menu_ui(ui: &Ui, context: &ViewContext<'_>, commands: &mut Vec<Command>) {
    let Some(mut menu) = ui.data(|data| data.get_temp::<OpenMenu>(id())) else { return };
    let mut is_open = true;
    let closing = if menu.is_new { PopupCloseBehavior::IgnoreClicks } else { PopupCloseBehavior::CloseOnClickOutside };
    let popup = Popup::new(id(), ui.ctx().clone(), menu.at, ui.layer_id())
        .kind(egui::PopupKind::Menu)
        .style(egui::containers::menu::menu_style);
    let popup = popup.layout(egui::Layout::top_down_justified(egui::Align::Min)).width(240.0);
    let edit = popup
        .open_bool(&mut is_open)
        .close_behavior(closing)
        .show(|ui| entries_ui(ui, context, &mut menu))
        .and_then(|shown| shown.inner);
    menu.is_new = false;
    ui.data_mut(|data| {
        if is_open && edit.is_none() { _ = data.insert_temp(id(), menu) } else { data.remove::<OpenMenu>(id()) }
    });
    commands.extend(edit.map(|edit| match ModelFile::new("The model", context.archive.model()).edited(&edit) {
        Ok(model) => Command::Change(Change::Model(model)),
        Err(error) => Command::Say(Status::Failed(error)),
    }));
}

fn entries_ui(ui: &mut Ui, context: &ViewContext<'_>, menu: &mut OpenMenu) -> Option<ModelEdit> {
    let (name, mut edit) = (menu.event_type.clone(), None);
    ui.spacing_mut().item_spacing.y = 3.0;
    title(ui, one_line(&name, 34), 13.0);
    weak(ui, "Rename it, and press Enter");
    let field = input(ui, &mut menu.typed, "New name of the type", "", 228.0);
    if was_submitted(ui, &field) && !["", &name].contains(&menu.typed.trim()) {
        edit = Some(ModelEdit::RenameType(name.clone(), menu.typed.clone()));
    }
    ui.separator();
    ui.menu_button("Merge into", |ui| {
        ScrollArea::vertical().max_height(320.0).show(ui, |ui| {
            let others = context.info.types.iter().map(|(other, _)| other).filter(|other| **other != name).take(500);
            for other in others.filter(|other| ui.button(one_line(other, 50)).clicked()) {
                edit = Some(ModelEdit::RenameType(name.clone(), other.clone()));
            }
        })
    });
    let is_hidden = context.info.hidden_types.contains(&name);
    if ui.button(if is_hidden { "Show in flows and charts" } else { "Hide from flows and charts" }).clicked() {
        edit = Some(ModelEdit::HideType(name.clone(), !is_hidden));
    }
    let is_renamed = context.archive.snapshot.model().shaping.type_names.iter().any(|(_, new)| *new == name);
    if is_renamed && ui.button("Undo renaming and merging").clicked() {
        edit = Some(ModelEdit::RestoreTypes(name));
    }
    edit
}
