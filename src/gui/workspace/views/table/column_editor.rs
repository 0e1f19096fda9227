//! Names, rewrites, moves or removes one column. The table follows each keystroke.

use egui::{Id, Popup, PopupCloseBehavior, Pos2, Ui};

use super::columns::ColumnKind;
use crate::expr::{with_name, wrapped_in};
use crate::gui::function_help::function_help_ui;
use crate::gui::icons;
use crate::gui::jobs::{Job, finished};
use crate::gui::widgets::{ask_focus, button, error_ui, icon_button, input, labelled, right_to_left, was_submitted};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{Error, TableRequest};

const FIELD_WIDTH: f32 = 290.0;
const NAME: &str = "Column name";

pub(super) struct ColumnEditor {
    kind: ColumnKind,
    index: usize,
    /// Kept as typed, since the form holds both trimmed and as one text.
    name: String,
    formula: String,
    at: Pos2,
    is_new: bool,
    bands: Option<Job<String>>,
    error: Option<Error>,
}

impl ColumnEditor {
    pub fn new(context: &ViewContext<'_>, kind: ColumnKind, index: usize, text: &str, at: Pos2) -> Self {
        let (formula, name) = context.archive.split_name(text);
        let (name, formula) = (name.unwrap_or_default().to_owned(), formula.to_owned());
        Self { kind, index, name, formula, at, is_new: true, bands: None, error: None }
    }

    /// Returns whether it stays open.
    pub fn ui(
        &mut self,
        ui: &Ui,
        context: &ViewContext<'_>,
        form: &mut TableRequest,
        requests: &mut ViewRequests<'_>,
    ) -> bool {
        // Back may have taken its column away.
        let mut is_open = self.index < self.kind.texts(form).len();
        let popup = Popup::new(Id::unique("column editor"), ui.ctx().clone(), self.at, ui.layer_id());
        let popup = popup.open_bool(&mut is_open).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
        popup.gap(4.0).show(|ui| {
            ui.set_width(FIELD_WIDTH + 116.0);
            let before = (self.name.clone(), self.formula.clone());
            self.fields_ui(ui, context);
            if before != (self.name.clone(), self.formula.clone()) && !self.formula.trim().is_empty() {
                self.kind.texts(form)[self.index] = with_name(&self.formula, &self.name);
                requests.is_typing = true;
            }
            ui.separator();
            ui.horizontal(|ui| self.buttons_ui(ui, form));
        });
        is_open
    }

    fn fields_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>) {
        if std::mem::take(&mut self.is_new) {
            ask_focus(ui, NAME);
        }
        let name = labelled(ui, "Name", |ui| input(ui, &mut self.name, NAME, self.formula.trim(), FIELD_WIDTH));
        let formula = labelled(ui, "Formula", |ui| {
            let field = input(ui, &mut self.formula, "Column formula", "", FIELD_WIDTH);
            if field.has_focus() {
                function_help_ui(ui, &self.formula);
            }
            field
        });
        if was_submitted(ui, &name) || was_submitted(ui, &formula) {
            ui.close();
        }
        match finished(&mut self.bands) {
            Some(Ok(bands)) => self.formula = context.archive.split_name(&bands).0.to_owned(),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        labelled(ui, "Show", |ui| ui.horizontal(|ui| self.options_ui(ui, context)));
        self.error.iter().for_each(|error| error_ui(ui, error));
    }

    fn options_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>) {
        if matches!(self.kind, ColumnKind::Measure | ColumnKind::Single) {
            let inner = wrapped_in(&self.formula, "percent");
            if ui.checkbox(&mut inner.is_some(), "As a percentage").on_hover_text("0.25 shows as 25%").changed() {
                self.formula = inner.map_or(format!("percent({})", self.formula.trim()), str::to_owned);
            }
        }
        let Some(found) = context.found.filter(|_| self.kind != ColumnKind::Measure) else { return };
        let arguments = wrapped_in(&self.formula, "band");
        if ui.checkbox(&mut arguments.is_some(), "In bands").on_hover_text("Ranges, such as 100 to 1000").changed() {
            let number = arguments.map(|arguments| crate::expr::first_argument(arguments).to_owned());
            if self.name.trim().is_empty() && number.is_none() {
                self.name = self.formula.trim().trim_matches('`').to_owned();
            }
            let (results, focus, formula) =
                (found.results.clone(), context.focus.map(str::to_owned), self.formula.clone());
            self.error = None;
            match number {
                Some(number) => self.formula = number,
                None => self.bands = Some(context.jobs.start(move |_| results.bands_of(focus.as_deref(), &formula))),
            }
        }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, form: &mut TableRequest) {
        let texts = self.kind.texts(form);
        let right = Some(self.index + 1).filter(|next| *next < texts.len());
        for (icon, name, other) in
            [(icons::BACK, "Move left", self.index.checked_sub(1)), (icons::FORWARD, "Move right", right)]
        {
            if let (true, Some(other)) = (icon_button(ui, icon, name, other.is_some()).clicked(), other) {
                texts.swap(self.index, other);
                self.index = other;
            }
        }
        right_to_left(ui, |ui| {
            if button(ui, icons::REMOVE, "Remove column").clicked() {
                self.kind.remove(form, self.index);
                ui.close();
            }
        });
    }
}
