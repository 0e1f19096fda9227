//! The editor of one metric or alert, with completion and a preview on the current hits.

use std::sync::Arc;

use egui::{Align, Ui, vec2};

use super::footer_ui;
use crate::gui::command::{Change, Command};
use crate::gui::completer::{Completer, Look};
use crate::gui::jobs::{Jobs, Latest};
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, busy_ui, choice, error_ui, input, labelled, section, weak};
use crate::gui::workspace::plot_ui;
use crate::{
    AlertInfo, Archive, Error, Headline, MeasurePreview, MetricInfo, ModelEdit, ModelFile, Result, Results, Search,
    Threshold,
};

const PREVIEW_HEIGHT: f32 = 150.0;

#[derive(Clone, PartialEq)]
pub(in crate::gui) enum Measure {
    Metric(MetricInfo),
    Alert(AlertInfo),
}

pub(in crate::gui) struct MeasureDialog {
    archive: Archive,
    /// `None` where the search leaves out the correlation; all its instances stand in then.
    results: Option<Arc<Results>>,
    /// The name under which the model has it so far.
    saved_as: Option<String>,
    measure: Measure,
    /// The thresholds as they are typed: above, and below.
    limits: [String; 2],
    completer: Completer,
    wants_focus: bool,
    preview: Latest<Measure, MeasurePreview>,
    model: Latest<ModelEdit, ModelFile>,
    pub error: Option<Error>,
}

impl Measure {
    /// Its correlation, its name and its expression.
    fn parts(&mut self) -> (&str, &mut String, &mut String) {
        match self {
            Self::Metric(MetricInfo { correlation, name, value, .. })
            | Self::Alert(AlertInfo { correlation, name, when: value, .. }) => (correlation, name, value),
        }
    }

    fn preview(mut self, archive: &Archive, results: Option<Arc<Results>>) -> Result<MeasurePreview> {
        let everything = Search { correlations: vec![self.parts().0.to_owned()], ..Search::default() };
        // An overall alert is about the whole correlation, whatever was searched for.
        let is_overall = matches!(self, Self::Alert(AlertInfo { overall: true, .. }));
        let results = results.filter(|_| !is_overall).map_or_else(|| archive.search(&everything).map(Arc::new), Ok)?;
        match &self {
            Self::Metric(metric) => results.preview_metric(metric),
            Self::Alert(alert) => results.preview_alert(alert),
        }
    }
}

impl MeasureDialog {
    /// A measure without a name is a new one.
    pub fn new(archive: Archive, results: Option<Arc<Results>>, mut measure: Measure) -> Self {
        let threshold = if let Measure::Metric(metric) = &measure { metric.threshold } else { Threshold::default() };
        Self {
            archive,
            results,
            saved_as: Some(measure.parts().1.clone()).filter(|name| !name.is_empty()),
            measure,
            limits: [threshold.above, threshold.below]
                .map(|limit| limit.map_or(String::new(), |limit| limit.to_string())),
            completer: Completer::default(),
            wants_focus: true,
            preview: Latest::default(),
            model: Latest::default(),
            error: None,
        }
    }

    pub fn heading(&self) -> &'static str {
        match (&self.measure, self.saved_as.is_some()) {
            (Measure::Metric(_), false) => "New metric",
            (Measure::Metric(_), true) => "Edit metric",
            (Measure::Alert(_), false) => "New alert",
            (Measure::Alert(_), true) => "Edit alert",
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        self.definition_ui(ui, jobs);
        let (mut settings_error, saved_as) = (None, self.saved_as.clone());
        let (edit, removal) = match &mut self.measure {
            Measure::Metric(metric) => {
                settings_error = settings_ui(ui, metric, &mut self.limits).err();
                (
                    ModelEdit::SetMetric(saved_as.clone(), metric.clone()),
                    saved_as.map(|name| ModelEdit::RemoveMetric(metric.correlation.clone(), name)),
                )
            }
            Measure::Alert(alert) => {
                labelled(ui, "About", |ui| {
                    ui.horizontal(|ui| {
                        choice(ui, &mut alert.overall, &[(false, "Each case"), (true, "All cases together")])
                    })
                });
                (
                    ModelEdit::SetAlert(saved_as.clone(), alert.clone()),
                    saved_as.map(|name| ModelEdit::RemoveAlert(alert.correlation.clone(), name)),
                )
            }
        };
        let (_, name, expression) = self.measure.parts();
        let (is_named, is_written) = (!name.trim().is_empty(), !expression.trim().is_empty());
        self.preview_ui(ui, jobs, is_written);

        self.model.ask(jobs, &edit, || {
            let archive = self.archive.clone();
            move |edit, _: &_| edited(&archive, &edit)
        });
        let is_sound = is_named && is_written && self.preview.error.is_none();
        let error = self.error.as_ref().or(settings_error.as_ref()).or(self.model.error.as_ref().filter(|_| is_sound));
        let model = self.model.current().filter(|_| is_sound && settings_error.is_none() && !self.preview.is_pending());
        if footer_ui(ui, error, "Save", model.is_some(), commands) {
            commands.extend(model.map(|model| Command::Change(Change::Model(model.clone()))));
        }
        let corner = egui::Rect::from_min_size(ui.min_rect().left_bottom() - vec2(0.0, 24.0), vec2(72.0, 24.0));
        if let Some(removal) = removal.filter(|_| ui.place(corner, egui::Button::new("Remove")).clicked()) {
            match edited(&self.archive, &removal) {
                Ok(model) => commands.push(Command::Change(Change::Model(model))),
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn definition_ui(&mut self, ui: &mut Ui, jobs: &Jobs) {
        let (label, hint) = match self.measure {
            Measure::Metric(_) => ("Value", "Such as hours(duration), count() or max(Amount)"),
            Measure::Alert(AlertInfo { overall: true, .. }) => ("Raised when", "Such as avg(duration) > 2d"),
            Measure::Alert(_) => ("Raised when", "Such as duration > 2d"),
        };
        let (correlation, name, expression) = self.measure.parts();
        labelled(ui, "On", |ui| ui.horizontal(|ui| ui.label(correlation)));
        let field = labelled(ui, "Name", |ui| input(ui, name, "Name", "", 240.0));
        if self.wants_focus && !ui.is_sizing_pass() {
            self.wants_focus = false;
            field.request_focus();
        }
        let complete = || {
            let (archive, correlation) = (self.archive.clone(), correlation.to_owned());
            move |text: &str, cursor| archive.complete_expression(Some(&correlation), text, cursor)
        };
        let look = Look {
            rows: 1,
            name: label,
            hint,
            icon: None,
            font: egui::FontId::monospace(13.0),
            error: self.preview.error.as_ref(),
        };
        labelled(ui, label, |ui| self.completer.ui(ui, jobs, &look, expression, complete));
    }

    fn preview_ui(&mut self, ui: &mut Ui, jobs: &Jobs, is_written: bool) {
        ui.horizontal(|ui| {
            ui.vertical(|ui| section(ui, "Preview"));
            busy_ui(ui, self.preview.is_pending());
        });
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), PREVIEW_HEIGHT));
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(rect));
        if !is_written {
            self.preview = Latest::default();
            return drop(weak(
                ui,
                "Begin to type the name of an attribute, a type, a metric or a function. Tab completes it",
            ));
        }
        let mut question = self.measure.clone();
        question.parts().1.clear();
        self.preview.ask(jobs, &question, || {
            let (archive, results) = (self.archive.clone(), self.results.clone());
            move |measure: Measure, _: &_| measure.preview(&archive, results)
        });
        match (&self.preview.error, &self.preview.value) {
            (Some(error), _) => error_ui(ui, error),
            (None, Some(preview)) => outcome_ui(ui, preview),
            (None, None) => {}
        }
    }
}

/// A mistake is told without its line, since the user sees no model text here.
pub(super) fn edited(archive: &Archive, edit: &ModelEdit) -> Result<ModelFile> {
    let model = ModelFile::new("The model", archive.model()).edited(edit)?;
    match archive.check_model(&model) {
        Err(Error::Input { problem, .. }) => Err(Error::Request(problem)),
        outcome => outcome.map(|()| model),
    }
}

fn settings_ui(ui: &mut Ui, metric: &mut MetricInfo, [above, below]: &mut [String; 2]) -> Result<()> {
    let mut unit = metric.unit.take().unwrap_or_default();
    labelled(ui, "Unit", |ui| input(ui, &mut unit, "Unit", "None", 80.0));
    metric.unit = Some(unit).filter(|unit| !unit.trim().is_empty());
    labelled(ui, "Tile shows", |ui| {
        ui.horizontal(|ui| {
            choice(ui, &mut metric.summary, &Headline::ALL.map(|(headline, _, name)| (headline, name)));
            ui.add_space(12.0);
            ui.checkbox(&mut metric.pinned, "Pinned");
        })
    });
    labelled(ui, "Turns red", |ui| {
        ui.horizontal(|ui| {
            for (side, name, text) in [("above", "Red above", &mut *above), ("or below", "Red below", &mut *below)] {
                weak(ui, side);
                input(ui, text, name, "4, 90% or 2d", 96.0);
            }
        })
    });
    Threshold::parse(above, below).map(|threshold| metric.threshold = threshold)
}

fn outcome_ui(ui: &mut Ui, preview: &MeasurePreview) {
    let palette = palette(ui);
    let (left, right) = ui.max_rect().split_left_right_at_fraction(0.45);
    ui.set_max_width(if preview.histogram.is_some() { left.width() - 12.0 } else { 360.0 });
    ui.label(egui::RichText::new(&preview.summary).font(bold(BODY)).color(palette.strong));
    ui.spacing_mut().item_spacing.y = 0.0;
    for (title, value) in &preview.examples {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), egui::Sense::hover());
        let rest = Line::of(value, regular(BODY), palette.strong).paint(ui, rect, Align::Max);
        Line::of(title, regular(12.0), palette.subdued).paint(ui, rest, Align::Min);
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Cell, true, format!("{title} gives {value}")));
    }
    if let Some(chart) = &preview.histogram {
        plot_ui(&mut ui.new_child(egui::UiBuilder::new().max_rect(right)), chart, None, false);
    }
}
