//! Changes one set or bridge.

use egui::Ui;

use crate::gui::icons;
use crate::gui::widgets::{
    drop_down, icon_button, input, labelled, one_line, reach_text, right_to_left, section, warning_ui, weak,
};
use crate::gui::workspace::ViewContext;
use crate::model::Label;
use crate::{CorrelationOutline, KeyChoice, ModelEdit, ModelTrial, Rank};

/// What is being typed. It becomes an edit when the field is left.
#[derive(Default)]
pub(super) struct Form {
    of: String,
    name: String,
    gap: String,
    /// What one is called, and several.
    label: [String; 2],
}

impl Form {
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        trial: &ModelTrial,
        outline: &CorrelationOutline,
        edits: &mut Vec<ModelEdit>,
    ) {
        let (name, gap) = (&outline.name, outline.gap.clone().unwrap_or_default());
        if self.of != *name {
            *self = Self { of: name.clone(), name: name.clone(), gap: gap.clone(), label: typed_label(outline) };
        }
        let is_left =
            labelled(ui, "Name", |ui| input(ui, &mut self.name, "Correlation name", "", ui.available_width()))
                .lost_focus();
        if is_left
            && trial.correlations.iter().all(|other| other.name != self.name.trim())
            && !self.name.trim().is_empty()
        {
            edits.push(ModelEdit::Rename(name.clone(), self.name.trim().to_owned()));
        }
        self.label_ui(ui, outline, edits);
        weak(ui, reach_text(&outline.reach));
        for hub in &outline.reach.hubs {
            warning_ui(ui, &hub.to_string());
            if ui.button(format!("Ignore {}", one_line(&hub.key, 30))).clicked() {
                edits.push(ModelEdit::IgnoreKey(hub.set.clone(), hub.key.clone()));
            }
        }
        if outline.rank == Rank::Direct {
            keys_ui(ui, context, outline, edits);
            let field = labelled(ui, "Split at gaps of", |ui| {
                input(ui, &mut self.gap, "Gap", "Never; or such as 30m", ui.available_width())
            });
            if field.lost_focus() && self.gap != gap {
                edits.push(ModelEdit::SetGap(name.clone(), self.gap.clone()));
            }
        } else {
            section(ui, "Joins");
            for set in trial.correlations.iter().filter(|set| set.rank == Rank::Direct) {
                let is_only = outline.sets == [set.name.clone()];
                if ui
                    .add_enabled(!is_only, egui::Checkbox::new(&mut outline.sets.contains(&set.name), &set.name))
                    .changed()
                {
                    edits.push(ModelEdit::ToggleBridged(name.clone(), set.name.clone()));
                }
            }
        }
        ui.add_space(4.0);
        if ui.button("Remove with its metrics").clicked() {
            edits.push(ModelEdit::Remove(name.clone()));
        }
    }

    fn label_ui(&mut self, ui: &mut Ui, outline: &CorrelationOutline, edits: &mut Vec<ModelEdit>) {
        let [one, many] = &mut self.label;
        let plural = if one.trim().is_empty() { Label::default() } else { Label::regular(one.trim()) }.many;
        let fields = [
            labelled(ui, "One is called", |ui| input(ui, one, "Label", "case", ui.available_width())),
            labelled(ui, "Several", |ui| input(ui, many, "Plural of the label", &plural, ui.available_width())),
        ];
        if fields.iter().any(egui::Response::lost_focus) && self.label != typed_label(outline) {
            let [one, many] = self.label.clone();
            edits.push(ModelEdit::SetLabel(outline.name.clone(), one, many));
        }
    }
}

/// A regular plural is left empty, so that it follows the singular.
fn typed_label(outline: &CorrelationOutline) -> [String; 2] {
    let Some(label) = outline.label.clone() else { return Default::default() };
    let many = if label == Label::regular(&label.one) { String::new() } else { label.many };
    [label.one, many]
}

fn keys_ui(ui: &mut Ui, context: &ViewContext<'_>, set: &CorrelationOutline, edits: &mut Vec<ModelEdit>) {
    let type_label = |event_type: &str| if event_type == "*" { "Every type".into() } else { one_line(event_type, 18) };
    let attributes_ui = |ui: &mut Ui, event_type: &str, edits: &mut Vec<ModelEdit>| {
        let own = context
            .info
            .attributes_of_type
            .iter()
            .find(|(name, _)| name == event_type)
            .map(|(_, attributes)| attributes);
        for (attribute, _) in
            context.info.attributes.iter().filter(|(attribute, _)| own.is_none_or(|own| own.contains(attribute)))
        {
            if ui.button(one_line(attribute, 60)).clicked() {
                edits.push(ModelEdit::SetKey(set.name.clone(), KeyChoice::new(event_type, attribute)));
            }
        }
    };
    section(ui, "Keys");
    for key in &set.keys {
        ui.horizontal(|ui| {
            ui.label(type_label(&key.event_type));
            right_to_left(ui, |ui| {
                if icon_button(ui, icons::CLOSE, &format!("Take out {}", key.event_type), set.keys.len() > 1).clicked()
                {
                    edits.push(ModelEdit::RemoveKey(set.name.clone(), key.event_type.clone()));
                }
                drop_down(ui, &format!("Key of {}", key.event_type), &one_line(&key.key, 16), |ui| {
                    attributes_ui(ui, &key.event_type, edits)
                });
            });
        });
    }
    drop_down(ui, "Add a type's key", "Add a type's key", |ui| {
        let types = ["*"].into_iter().chain(context.info.types.iter().map(|(name, _)| name.as_str()).take(200));
        for event_type in types.filter(|event_type| set.keys.iter().all(|key| key.event_type != *event_type)) {
            ui.menu_button(type_label(event_type), |ui| {
                egui::ScrollArea::vertical().max_height(380.0).show(ui, |ui| attributes_ui(ui, event_type, edits))
            });
        }
    });
}
