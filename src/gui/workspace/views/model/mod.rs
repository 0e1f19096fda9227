//! The model editor: a diagram or the text, a form for one correlation, and proposals. Counts follow each edit.

mod diagram;
mod form;
mod shaping;

use egui::{Align, Frame, Panel, ScrollArea, TextEdit, Ui, vec2};

use self::form::Form;
use self::shaping::ShapingForm;
use crate::gui::command::{Change, Command};
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{
    Line, button, drop_down, error_ui, one_line, primary_button, reach_text, right_to_left, section, weak,
};
use crate::gui::workspace::components::step_rule::calendar_editors_ui;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::suggest::Suggestions;
use crate::wording::counted;
use crate::{Error, KeyChoice, ModelEdit, ModelFile, ModelTrial, Proposal, Rank};

#[derive(Default)]
pub(crate) struct ModelView {
    /// The text as edited; `None` while it is the archive's.
    draft: Option<String>,
    shows_text: bool,
    selected: Option<String>,
    form: Form,
    shaping: ShapingForm,
    trial: Latest<String, ModelTrial>,
    proposals: Latest<(), Suggestions>,
    /// Why the last edit could not be made.
    error: Option<Error>,
}

impl View for ModelView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { scope: Scope::Archive, has_inspector: false, ..ViewInfo::new("Model", icons::MODEL, Topic::Model) };

    fn caption(_: &ViewContext<'_>) -> String {
        "How tables become events, and which keys link them into cases".into()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let mut text = self.draft.clone().unwrap_or_else(|| context.archive.model().to_owned());
        let archive = || context.archive.clone();
        self.trial.ask(context.jobs, &text, || {
            let archive = archive();
            move |text, progress: &_| archive.try_model(&ModelFile::new("The model", text), progress)
        });
        self.proposals.ask(context.jobs, &(), || {
            let archive = archive();
            move |(), progress: &_| archive.suggest(progress)
        });
        let mut edits = Vec::new();
        let trial = self.trial.value.clone().unwrap_or_default();
        ui.horizontal(|ui| self.actions_ui(ui, context, &trial, &mut text, &mut edits, requests));
        self.error.iter().chain(&self.trial.error).for_each(|error| error_ui(ui, error));

        let frame = Frame::new().fill(palette(ui).panel).inner_margin(12).corner_radius(4);
        Panel::right("model form").frame(frame).resizable(false).show_separator_line(false).exact_size(320.0).show(
            ui,
            |ui| {
                ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
                    match trial.correlations.iter().find(|outline| Some(&outline.name) == self.selected.as_ref()) {
                        Some(outline) => self.form.ui(ui, context, &trial, outline, &mut edits),
                        None => _ = weak(ui, "Click a set or a bridge to change it"),
                    }
                    self.proposals_ui(ui, &trial, &mut edits);
                    self.shaping.ui(ui, &trial.shaping, &mut edits);
                });
            },
        );
        ScrollArea::vertical()
            .auto_shrink(false)
            .content_margin(egui::Margin { right: 12, top: 4, ..Default::default() })
            .show(ui, |ui| {
                if self.shows_text {
                    // With an id of its own it keeps the keyboard while errors come and go above it.
                    ui.add(
                        TextEdit::multiline(&mut text)
                            .id(egui::Id::unique("Model text"))
                            .code_editor()
                            .desired_width(f32::INFINITY)
                            .desired_rows(24),
                    )
                    .accessible_name("Model text");
                } else {
                    diagram::diagram_ui(ui, context, &trial, &mut self.selected);
                }
            });

        for edit in &edits {
            if let ModelEdit::AddSet(name, _) | ModelEdit::AddBridge(name, _) | ModelEdit::Rename(_, name) = edit {
                self.selected = Some(name.clone());
            }
            self.error =
                ModelFile::new("The model", &text).edited(edit).map(|edited| edited.text().clone_into(&mut text)).err();
            ui.ctx().request_repaint();
        }
        self.draft = Some(text).filter(|text| text != context.archive.model());
    }
}

impl ModelView {
    fn actions_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        trial: &ModelTrial,
        text: &mut String,
        edits: &mut Vec<ModelEdit>,
        requests: &mut ViewRequests<'_>,
    ) {
        let is_free = |name: &String| trial.correlations.iter().all(|outline| outline.name != *name);
        let free_name = |wanted: &str| {
            std::iter::once(wanted.to_owned())
                .chain((2..).map(|number| format!("{wanted}{number}")))
                .find(is_free)
                .unwrap_or_default()
        };
        drop_down(ui, "Add set", "Add set", |ui| {
            for (name, _) in context.info.attributes.iter().filter(|(name, _)| ui.button(one_line(name, 60)).clicked())
            {
                edits.push(ModelEdit::AddSet(free_name(name), vec![KeyChoice::new("*", name)]));
            }
        });
        let sets: Vec<String> = trial
            .correlations
            .iter()
            .filter(|outline| outline.rank == Rank::Direct)
            .map(|outline| outline.name.clone())
            .collect();
        if ui.add_enabled(!sets.is_empty(), egui::Button::new("Add bridge")).clicked() {
            edits.push(ModelEdit::AddBridge(free_name("WholeCase"), sets.into_iter().take(2).collect()));
        }
        if ui.add_enabled(self.draft.is_none(), egui::Button::new("Tables…")).clicked() {
            requests.show(Dialog::shaping(context.archive.clone()));
        }
        ui.add_enabled_ui(self.draft.is_none(), |ui| {
            drop_down(ui, "Working hours", "Working hours", |ui| calendar_editors_ui(ui, context, requests))
        });
        ui.selectable_value(&mut self.shows_text, false, "Diagram");
        ui.selectable_value(&mut self.shows_text, true, "Text");
        right_to_left(ui, |ui| {
            let is_sound = self.draft.is_some() && self.trial.error.is_none() && !self.trial.is_pending();
            if ui.add_enabled_ui(is_sound, |ui| primary_button(ui, "Apply")).inner.clicked() {
                requests.commands.push(Command::Change(Change::Model(ModelFile::new("The model", text.as_str()))));
            }
            if ui.add_enabled(self.draft.is_some(), egui::Button::new("Revert")).clicked() {
                context.archive.model().clone_into(text);
            }
            if self.trial.is_pending() {
                ui.spinner();
            } else if trial.events < context.info.events && self.trial.error.is_none() {
                weak(ui, format!("Counts are of the first {}", counted(trial.events, "event")));
            }
        });
    }

    fn proposals_ui(&self, ui: &mut Ui, trial: &ModelTrial, edits: &mut Vec<ModelEdit>) {
        section(ui, "Proposed");
        self.proposals.error.iter().for_each(|error| error_ui(ui, error));
        let Some(Suggestions { proposals, shapes, .. }) = &self.proposals.value else {
            weak(ui, "Looking for keys…");
            return;
        };
        let open: Vec<&Proposal> = proposals
            .iter()
            .filter(|proposal| trial.correlations.iter().all(|outline| outline.name != proposal.name))
            .collect();
        let unshaped = Vec::from_iter(shapes.iter().filter(|own| {
            trial
                .shaping
                .shapes
                .iter()
                .all(|known| !matches!(&own.edit, ModelEdit::SetShape(shape) if shape.pattern == known.pattern))
        }));
        if !unshaped.is_empty() {
            let about = Vec::from_iter(unshaped.iter().map(|own| format!("{}: {}", own.table, own.shape))).join("\n");
            let text = format!("Shapes for {}", counted(unshaped.len() as u64, "table"));
            if button(ui, icons::ADD, &text).on_hover_text(about).clicked() {
                edits.extend(unshaped.iter().map(|own| own.edit.clone()));
            }
        } else if open.is_empty() {
            weak(ui, "No further attribute looks like a key");
        }
        for proposal in &open {
            ui.horizontal(|ui| {
                if button(ui, icons::ADD, "Add").accessible_name(format!("Add {}", proposal.name)).clicked() {
                    // Its keys may be named by the shapes, and a bridge brings the sets that it needs.
                    edits.extend(unshaped.iter().map(|own| own.edit.clone()));
                    edits.extend(
                        open.iter()
                            .filter(|part| proposal.sets.contains(&part.name))
                            .chain([proposal])
                            .map(|accepted| accepted.edit()),
                    );
                    edits.extend(proposal.case.then(|| ModelEdit::MarkCase(proposal.name.clone())));
                }
                let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 34.0));
                let (top, bottom) = rect.split_top_bottom_at_fraction(0.5);
                Line::of(&proposal.basis(), bold(BODY), palette(ui).strong).paint(ui, top, Align::Min);
                Line::of(&reach_text(&proposal.reach), regular(11.5), palette(ui).subdued).paint(
                    ui,
                    bottom,
                    Align::Min,
                );
            });
        }
    }
}
