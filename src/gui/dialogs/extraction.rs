//! Makes an attribute of a value that the user has pointed at, with a preview of what it finds.

use std::ops::Range;

use egui::{Align, TextEdit, Ui, vec2};

use super::footer_ui;
use crate::gui::command::{Change, Command};
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::theme::{mono, palette, regular};
use crate::gui::widgets::{
    Line, ask_focus, busy_ui, error_ui, input, labelled, section, warning_ui, was_submitted, weak,
};
use crate::logs::{VALUE_GROUP, named_expression};
use crate::model::{KeyChoice, ModelEdit};
use crate::wording::{counted, grouped};
use crate::{Archive, Error, ExtractionPreview, ModelFile, Result, expression_for};

const NAME: &str = "Name of the attribute";
/// So that the buttons stay under the pointer while the preview changes.
const PREVIEW_HEIGHT: f32 = 176.0;

pub(in crate::gui) struct ExtractionDialog {
    archive: Archive,
    name: String,
    expression: String,
    is_key: bool,
    is_new: bool,
    preview: Latest<String, ExtractionPreview>,
    pub error: Option<Error>,
}

impl ExtractionDialog {
    pub fn new(archive: Archive, text: &str, value: Range<usize>) -> Self {
        let expression = expression_for(text, value).unwrap_or(format!(r"{VALUE_GROUP}\S+)"));
        Self {
            archive,
            name: String::new(),
            expression,
            is_key: false,
            is_new: true,
            preview: Latest::default(),
            error: None,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        if std::mem::take(&mut self.is_new) {
            ask_focus(ui, NAME);
        }
        weak(
            ui,
            "Every line like this one gets the value as an attribute, to search, chart and group by. Later imports do too",
        );
        let name = labelled(ui, "Name", |ui| input(ui, &mut self.name, NAME, "Such as duration_ms", 240.0));
        labelled(ui, "Found by", |ui| {
            let edit = TextEdit::singleline(&mut self.expression).font(mono()).margin(egui::Margin::symmetric(6, 4));
            ui.add(edit.desired_width(f32::INFINITY)).accessible_name("Regular expression");
        });
        labelled(ui, "", |ui| {
            ui.checkbox(&mut self.is_key, "Lines that share the value belong together, as those of one request do")
        });

        self.preview.ask(jobs, &self.expression, || {
            let archive = self.archive.clone();
            move |expression: String, progress: &_| archive.preview_extraction(&expression, progress)
        });
        section(ui, "Preview");
        ui.allocate_ui(vec2(ui.available_width(), PREVIEW_HEIGHT), |ui| {
            ui.set_min_height(PREVIEW_HEIGHT);
            match (&self.preview.error, self.preview.current()) {
                (Some(error), _) => error_ui(ui, error),
                (None, Some(preview)) => preview_ui(ui, preview, self.archive.snapshot.store.event_count() as u64),
                (None, None) => {}
            }
            busy_ui(ui, self.preview.is_pending());
        });

        let own = self.name.trim();
        let problem = named_expression(&self.expression, own).err().filter(|_| !own.is_empty());
        if self.archive.snapshot.store.catalog.attribute(own).is_some() {
            warning_ui(
                ui,
                &format!("there is an attribute `{own}` already. It stays as it is on lines that do not match"),
            );
        }
        let matched =
            self.preview.current().map(|preview| preview.matched).filter(|_| !own.is_empty() && problem.is_none());
        let verb = if self.preview.current().is_some_and(|own| own.matched == 0) {
            "Add it all the same"
        } else {
            "Add the attribute"
        };
        let is_entered = was_submitted(ui, &name) && matched > Some(0);
        if footer_ui(ui, problem.as_ref().or(self.error.as_ref()), verb, matched.is_some(), commands) || is_entered {
            match self.model() {
                Ok(model) => commands.push(Command::Change(Change::Model(model))),
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn model(&self) -> Result<ModelFile> {
        let name = self.name.trim();
        let model = self.archive.model_with_extraction(&self.expression, name)?;
        let is_wanted = self.is_key && self.archive.snapshot.model().correlation(name).is_err();
        if is_wanted {
            model.edited(&ModelEdit::AddSet(name.to_owned(), vec![KeyChoice::new("*", name)]))
        } else {
            Ok(model)
        }
    }
}

fn preview_ui(ui: &mut Ui, preview: &ExtractionPreview, all: u64) {
    let ExtractionPreview { tried, matched, distinct, examples } = preview;
    if *matched == 0 {
        return warning_ui(
            ui,
            &format!(
                "this matches nothing in the archive's {}, so no line would get the attribute",
                counted(all, "line")
            ),
        );
    }
    let sample = if *tried < all { "a sample of " } else { "" };
    ui.label(format!(
        "Found in {} of {sample}{}, with {}",
        grouped(*matched),
        counted(*tried, "line"),
        counted(*distinct, "different value")
    ));
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    for (value, count, [before, after]) in examples {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 22.0));
        let (count_cell, rest) = rect.split_left_right_at_x(rect.left() + 64.0);
        Line::of(&format!("{} ×", grouped(*count)), regular(12.0), palette.subdued).paint(ui, count_cell, Align::Max);
        let mut line = Line::of(before, mono(), palette.subdued);
        line.push_marked(0.0, value, mono(), palette.strong, palette.highlight).push(
            0.0,
            after,
            mono(),
            palette.subdued,
        );
        line.paint(ui, rest.with_min_x(rest.left() + 12.0), Align::Min);
    }
}
