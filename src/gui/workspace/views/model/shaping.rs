//! The model's shapes, computed attributes and type names, each of which can be taken back.

use egui::{Align, Ui, vec2};

use crate::ModelEdit;
use crate::gui::icons;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, button, icon_button, input, section, was_submitted};
use crate::model::Shaping;

/// The computed attribute that is being typed.
#[derive(Default)]
pub(super) struct ShapingForm {
    name: String,
    value: String,
}

/// True when its button is pressed.
fn entry_ui(ui: &mut Ui, name: &str, detail: &str) -> bool {
    let row = ui.horizontal(|ui| {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width() - 46.0, 34.0), egui::Sense::hover());
        let (top, bottom) = rect.split_top_bottom_at_fraction(0.5);
        Line::of(name, bold(BODY), palette(ui).strong).paint(ui, top, Align::Min);
        Line::of(detail, regular(11.5), palette(ui).subdued).paint(ui, bottom, Align::Min);
        response.on_hover_text(detail);
        icon_button(ui, icons::REMOVE, &format!("Take back {name}"), true).clicked()
    });
    row.inner
}

impl ShapingForm {
    pub fn ui(&mut self, ui: &mut Ui, shaping: &Shaping, edits: &mut Vec<ModelEdit>) {
        if !shaping.shapes.is_empty() {
            section(ui, "Tables");
        }
        for shape in
            shaping.shapes.iter().filter(|shape| entry_ui(ui, &shape.pattern, &shape.to_string().replace('`', "")))
        {
            edits.push(ModelEdit::RemoveShape(shape.pattern.clone()));
        }
        if !shaping.type_names.is_empty() || !shaping.hidden_types.is_empty() {
            section(ui, "Types");
        }
        for (old, _) in shaping.type_names.iter().filter(|(old, new)| entry_ui(ui, old, &format!("is called {new}"))) {
            edits.push(ModelEdit::KeepTypeName(old.clone()));
        }
        for name in shaping.hidden_types.iter().filter(|name| entry_ui(ui, name, "is hidden from flows and charts")) {
            edits.push(ModelEdit::HideType(name.clone(), false));
        }
        section(ui, "Computed attributes");
        for attribute in shaping.attributes.iter().filter(|own| entry_ui(ui, &own.name, &own.text)) {
            edits.push(ModelEdit::RemoveAttribute(attribute.name.clone()));
        }
        ui.horizontal(|ui| {
            input(ui, &mut self.name, "Name of the attribute", "Net", 64.0);
            let value =
                input(ui, &mut self.value, "Value of the attribute", "Amount - Discount", ui.available_width() - 104.0);
            let is_ready = !self.name.trim().is_empty() && !self.value.trim().is_empty();
            let add =
                ui.add_enabled_ui(is_ready, |ui| button(ui, icons::ADD, "Add").accessible_name("Add the attribute"));
            if is_ready && (add.inner.clicked() || was_submitted(ui, &value)) {
                let Self { name, value } = std::mem::take(self);
                edits.push(ModelEdit::SetAttribute(name.trim().to_owned(), value));
            }
        });
    }
}
