//! The reports: their parts in order, each with its title, the user's words and today's answer.

mod preview;

use egui::{Frame, Popup, PopupCloseBehavior, ScrollArea, TextEdit, Ui};
use serde::{Deserialize, Serialize};

use self::preview::Preview;
use crate::explore::typed_range;
use crate::gui::command::{Command, Export};
use crate::gui::icons;
use crate::gui::theme::{bold, palette};
use crate::gui::widgets::{
    ask_focus, button, choice, drop_down, empty_state, error_ui, icon_button, input, name_ui, one_line, primary_button,
    right_to_left, take_focus, warning_ui, weak,
};
use crate::gui::workspace::place::Focus;
use crate::gui::workspace::saved_items::Write;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;
use crate::{Part, Question, Report, ReportPeriod, Result};

const PAGE_WIDTH: f32 = 900.0;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ReportsState {
    /// The first report is open if none has this name.
    pub name: String,
    from: String,
    to: String,
    /// Whether the period takes every case with an event in it, and not only those that began in it.
    takes_active: bool,
}

#[derive(Default)]
pub(crate) struct ReportsView {
    /// The report that they are of, and one for each of its parts.
    previews: (String, Vec<Preview>),
}

enum PartAction {
    Open,
    Swap(usize),
    Remove,
}

impl ReportsState {
    fn period(&self, context: &ViewContext<'_>) -> Result<ReportPeriod> {
        let texts = [&self.from, &self.to].map(|text| Some(text.trim()).filter(|text| !text.is_empty()));
        let [from, to] = typed_range(texts, context.zone, context.info.start.zip(context.info.end))?;
        Ok(ReportPeriod { from, to, by_start: !self.takes_active })
    }
}

impl View for ReportsView {
    type State = ReportsState;

    const INFO: ViewInfo = ViewInfo {
        scope: Scope::Archive,
        has_inspector: false,
        ..ViewInfo::new("Reports", icons::REPORT, Topic::Reports)
    };

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let reports = &context.saved_items.reports;
        let Some(stored) = reports.iter().find(|report| report.name == state.name).or(reports.first()) else {
            let advice = "“Add to report…” above any view puts what it shows into a report. \
                Each time that you export one, it is answered afresh on the events that the archive holds then";
            return empty_state(ui, "No report yet", advice, |_| {});
        };
        let (mut report, period) = (stored.clone(), state.period(context));
        ui.horizontal(|ui| heading_ui(ui, context, &report, period.as_ref().ok().copied(), state, requests));
        let row = ui.horizontal(|ui| {
            period_ui(ui, state, requests);
            right_to_left(ui, |ui| button(ui, icons::TEXT, "Add a paragraph").clicked())
        });
        if row.inner {
            report.parts.push(Part::default());
            ask_focus(ui, &text_name(report.parts.len()));
        }
        period.as_ref().err().into_iter().for_each(|error| error_ui(ui, error));
        ui.separator();
        if self.previews.0 != report.name {
            self.previews = (report.name.clone(), Vec::new());
        }
        ScrollArea::vertical().id_salt(&stored.name).auto_shrink(false).show(ui, |ui| {
            ui.set_max_width(ui.available_width().min(PAGE_WIDTH));
            self.parts_ui(ui, context, &mut report, period.unwrap_or_default(), requests);
        });
        if report != *stored {
            requests.writes.push(Write::Report(report.into()));
        }
    }
}

impl ReportsView {
    fn parts_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        report: &mut Report,
        period: ReportPeriod,
        requests: &mut ViewRequests<'_>,
    ) {
        let (previews, count) = (&mut self.previews.1, report.parts.len());
        previews.resize_with(count, Preview::default);
        let mut asked = None;
        for (index, (part, preview)) in report.parts.iter_mut().zip(previews.iter_mut()).enumerate() {
            let card = Frame::new().fill(palette(ui).panel).stroke((1.0, palette(ui).divider)).corner_radius(6);
            card.inner_margin(12).show(ui, |ui| {
                ui.set_width(ui.available_width());
                ui.push_id(index, |ui| {
                    asked = part_ui(ui, part, index, count).map(|action| (index, action)).or(asked.take());
                    if part.question != Question::Text {
                        preview.ui(ui, context, part, period);
                    }
                });
            });
            ui.add_space(4.0);
        }
        match asked {
            Some((index, PartAction::Open)) => {
                let (part, place) = (&report.parts[index], &mut requests.place);
                (place.search, place.focus) =
                    (SearchForm::of(&part.search, context.zone), Focus::on(part.correlation.as_deref()));
                place.edited_part = Some((report.name.clone(), index));
                requests.opens_question = Some(part.question.clone());
            }
            Some((index, PartAction::Swap(other))) => {
                report.parts.swap(index, other);
                previews.swap(index, other);
                requests.place.edited_part = None;
            }
            Some((index, PartAction::Remove)) => {
                report.parts.remove(index);
                previews.remove(index);
                requests.place.edited_part = None;
            }
            None => {}
        }
        weak(ui, "“Add to report…” above any view adds what it shows");
    }
}

/// `period` is `None` while what is typed is none.
fn heading_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    report: &Report,
    period: Option<ReportPeriod>,
    state: &mut ReportsState,
    requests: &mut ViewRequests<'_>,
) {
    let reports = &context.saved_items.reports;
    drop_down(ui, "Report", &report.name, |ui| {
        for other in reports {
            ui.selectable_value(&mut state.name, other.name.clone(), one_line(&other.name, 60));
        }
    });
    weak(ui, counted(report.parts.len() as u64, "part"));
    let renamer = icon_button(ui, icons::EDIT, "Rename the report…", true);
    Popup::menu(&renamer).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        let (name, is_confirmed) = name_ui(ui, &renamer, ["New name of the report", &report.name, "Rename"]);
        if reports.iter().any(|other| other.name != report.name && other.name.to_lowercase() == name.to_lowercase()) {
            warning_ui(ui, "another report has this name");
        } else if is_confirmed {
            requests.writes.push(Write::RenameReport(report.name.clone(), name.clone()));
            state.name = name;
            ui.close();
        }
    });
    // Nothing brings it back, so it takes a second click.
    Popup::menu(&icon_button(ui, icons::REMOVE, "Remove the report…", true)).show(|ui| {
        if ui.button("Remove for good").clicked() {
            requests.writes.push(Write::RemoveReport(report.name.clone()));
        }
    });
    right_to_left(ui, |ui| {
        let is_clicked = ui.add_enabled_ui(period.is_some(), |ui| primary_button(ui, "Export report…")).inner.clicked();
        if let Some(period) = period.filter(|_| is_clicked) {
            let export = Export::Report(context.archive.clone(), report.clone().into(), period);
            let about = "A page that opens in any browser and prints well, or a workbook with a sheet for each part";
            requests.show(crate::gui::dialogs::Dialog::export(vec![(export, about.into())], &report.name));
        }
        if button(ui, icons::IMPORT, "Import a newer export…")
            .on_hover_text("The report is then answered from it")
            .clicked()
        {
            requests.commands.push(Command::ImportNewer);
        }
    });
}

fn period_ui(ui: &mut Ui, state: &mut ReportsState, requests: &mut ViewRequests<'_>) {
    for (label, name, text) in
        [("Another period, from", "Report from", &mut state.from), ("to", "Report to", &mut state.to)]
    {
        weak(ui, label);
        requests.is_typing |= input(ui, text, name, "YYYY-MM-DD", 110.0).changed();
    }
    if state.from.trim().is_empty() && state.to.trim().is_empty() {
        weak(ui, "If empty, each part keeps its own");
    } else {
        choice(ui, &mut state.takes_active, &[(false, "Cases that began in it"), (true, "With any event in it")]);
    }
}

/// The title and the words, and the buttons beside them.
fn part_ui(ui: &mut Ui, part: &mut Part, index: usize, count: usize) -> Option<PartAction> {
    let (number, is_text, mut action) = (index + 1, part.question == Question::Text, None);
    ui.horizontal(|ui| {
        right_to_left(ui, |ui| {
            Popup::menu(&icon_button(ui, icons::REMOVE, &format!("Remove part {number}…"), true)).show(|ui| {
                action = ui.button("Remove for good").clicked().then_some(PartAction::Remove);
            });
            let below = Some(number).filter(|next| *next < count);
            for (icon, way, other) in [(icons::MOVE_DOWN, "down", below), (icons::MOVE_UP, "up", index.checked_sub(1))]
            {
                if icon_button(ui, icon, &format!("Move part {number} {way}"), other.is_some()).clicked() {
                    action = other.map(PartAction::Swap);
                }
            }
            let opener = |ui: &mut Ui| ui.button("Change").accessible_name(format!("Change part {number}"));
            if !is_text
                && opener(ui).on_hover_text("Opens it in its view. “Add to report…” there replaces it").clicked()
            {
                action = Some(PartAction::Open);
            }
            let title = TextEdit::singleline(&mut part.title).id_salt("title").font(bold(15.0)).hint_text("Title");
            ui.add(title.text_color(palette(ui).strong).desired_width(ui.available_width()))
                .accessible_name(format!("Title of part {number}"));
        });
    });
    let hint = if is_text { "Your text" } else { "Your words about it, if any" };
    let text =
        TextEdit::multiline(&mut part.text).id_salt("text").hint_text(hint).desired_rows(if is_text { 3 } else { 1 });
    take_focus(
        &ui.add(text.desired_width(ui.available_width())).accessible_name(text_name(number)),
        &text_name(number),
    );
    action
}

fn text_name(number: usize) -> String {
    format!("Text of part {number}")
}
