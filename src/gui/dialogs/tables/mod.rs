//! Shows how tables become a process, and takes corrections. It serves the import, and tables that are stored.

mod correlations;
mod diagram;
mod example;
mod grid;

use egui::{Frame, Ui, UiBuilder, vec2};

use super::reading_form::label_of;
use crate::gui::jobs::{Jobs, Latest, Shared};
use crate::gui::theme::palette;
use crate::gui::widgets::{error_ui, remedy_ui, section, sentence, weak};
use crate::suggest::{Choices, Proposed};
use crate::warning::Warning;
use crate::wording::first_few;
use crate::{Preview, Progress};

const MOST_WARNINGS: usize = 5;
/// The share of the width that the diagram takes beside the example.
const DIAGRAM_SHARE: f32 = 0.56;

/// A proposal with the sources that it is for, which may be older than those last read.
type Answer = (Shared<Preview>, Proposed);

#[derive(Default)]
pub(super) struct TablesPanel {
    pub choices: Choices,
    answer: Latest<(Shared<Preview>, Choices), Answer>,
    /// The table whose rows are shown.
    selected: Option<String>,
}

impl TablesPanel {
    /// The proposal for the sources and the choices as they are now.
    pub fn current(&self) -> Option<&Proposed> {
        self.answer.current().map(|(_, proposed)| proposed)
    }

    /// What it has warned of and asked.
    pub fn shown_warnings(&self) -> Vec<Warning> {
        let Some((preview, proposed)) = &self.answer.value else { return Vec::new() };
        let warnings = preview.warnings(proposed).into_iter().take(MOST_WARNINGS).map(|(_, warning)| warning);
        warnings.chain(proposed.questions.iter().map(Warning::from)).collect()
    }

    /// Returns the warning whose remedy was clicked.
    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, preview: &Shared<Preview>, is_outdated: bool) -> Option<Warning> {
        self.answer.ask(jobs, &(preview.clone(), self.choices.clone()), || {
            |(preview, choices): (Shared<Preview>, Choices), progress: &Progress| {
                preview.propose(&choices, progress).map(|proposed| (preview, proposed))
            }
        });
        self.answer.error.iter().for_each(|error| error_ui(ui, error));
        let Some((preview, proposed)) = &self.answer.value else {
            ui.horizontal(|ui| (ui.spinner(), weak(ui, "Looking for steps and keys")));
            return None;
        };
        ui.multiply_opacity(if is_outdated || self.answer.is_pending() { 0.6 } else { 1.0 });
        let before = self.choices.clone();
        let tables = &preview.tables.tables;
        let is_chosen = |own: &usize| Some(&tables[*own].name) == self.selected.as_ref();
        let mut shown = (0..tables.len()).find(is_chosen).unwrap_or(proposed.table_order[0]);

        correlations::questions_ui(ui, proposed, &mut self.choices);
        if tables.len() > 1 && tables.iter().any(|table| table.is_table) {
            let (width, height) =
                (ui.available_width() - 12.0, diagram::height(proposed).max(example::height(proposed)));
            let (_, band) = ui.allocate_space(vec2(width, height + 34.0));
            let (left, right) = band.split_left_right_at_fraction(DIAGRAM_SHARE);
            let mut half = ui.new_child(UiBuilder::new().max_rect(left.with_max_x(left.right() - 10.0)));
            section(&mut half, "The tables and their joins. Click one to see its rows");
            inset(&mut half, height, |ui| diagram::diagram_ui(ui, preview, proposed, &mut shown));
            example::example_ui(&mut ui.new_child(UiBuilder::new().max_rect(right)), proposed, height);
            self.selected = Some(tables[shown].name.clone());
            grid::table_ui(ui, preview, proposed, shown, &mut self.choices);
        } else {
            if tables[shown].is_table {
                grid::table_ui(ui, preview, proposed, shown, &mut self.choices);
            }
            example::example_ui(ui, proposed, example::height(proposed));
        }
        ui.add_space(4.0);
        let mut clicked = None;
        for (files, warning) in preview.warnings(proposed).into_iter().take(MOST_WARNINGS) {
            let is_plain = files.is_empty() || files.len() == preview.tables.sources.len();
            // Each host has a log of the same name.
            let names = Vec::from_iter(std::collections::BTreeSet::from_iter(files.iter().copied()));
            let text = if is_plain { warning.fact() } else { format!("{}: {}", first_few(&names, 3), warning.fact()) };
            // Stored sources are read otherwise in their own dialog.
            let label =
                warning.remedy().filter(|_| !preview.tables.sources[0].is_stored).and_then(|own| label_of(&own));
            if remedy_ui(ui, &text, label.as_deref()) {
                clicked = Some(warning);
            }
        }
        correlations::correlations_ui(ui, preview, proposed, &mut self.choices);
        if self.choices != before {
            ui.ctx().request_repaint();
        }
        clicked
    }
}

fn evidence_text(lines: &[String]) -> String {
    sentence(&lines.join("; ")).replace('`', "")
}

/// A darker field of a set height.
fn inset(ui: &mut Ui, height: f32, contents: impl FnOnce(&mut Ui)) {
    Frame::new().fill(palette(ui).canvas).inner_margin(6).corner_radius(4).show(ui, |ui| {
        ui.set_min_size(vec2(ui.available_width(), height - 12.0));
        ui.set_max_height(height - 12.0);
        contents(ui);
    });
}
