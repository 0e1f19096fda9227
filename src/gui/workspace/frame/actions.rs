//! What can be done with any view: count it in other things, search within it, save it, and take it along.

use egui::{Button, Popup, PopupCloseBehavior, Rect, ScrollArea, Ui};

use crate::gui::command::{Command, Export};
use crate::gui::icons;
use crate::gui::status_bar::Status;
use crate::gui::widgets::{button, drop_down, icon_button, name_ui, one_line, section, warning_ui};
use crate::gui::workspace::place::Focus;
use crate::gui::workspace::saved_items::Write;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{AnyView, Scope, ViewInfo};
use crate::gui::workspace::views::reports::ReportsView;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::grouped;
use crate::{Part, Question, Saved};

/// For a layout from right to left.
pub(super) fn actions_ui(ui: &mut Ui, context: &ViewContext<'_>, view: &dyn AnyView, requests: &mut ViewRequests<'_>) {
    let (Some(found), info) = (context.found, view.info()) else { return };
    if info.scope == Scope::Archive {
        return;
    }
    let has_results = found.totals.sum() > 0;
    let part =
        view.question(context, &requests.place).filter(|_| !view.has_fault()).map(|question| context.part(question));
    ui.add_enabled_ui(part.is_some(), |ui| add_to_report_ui(ui, context, part.as_ref(), requests));
    take_along_ui(ui, context, info, part, requests);
    save_ui(ui, context, view, requests);
    let can_narrow = has_results && requests.place.search != SearchForm::default();
    if icon_button(ui, icons::SCOPE, "Search within these", can_narrow).clicked() {
        requests.place.search.search_within();
        requests.focuses_search = true;
    }
    if !context.info.correlations.is_empty() && has_results {
        ui.add_space(6.0);
        counted_ui(ui, context, info, requests);
    }
}

/// `9 of 3,000 orders`, which opens the choice of what the views count.
fn counted_ui(ui: &mut Ui, context: &ViewContext<'_>, info: ViewInfo, requests: &mut ViewRequests<'_>) {
    let Some(found) = context.found else { return };
    let room = (((ui.available_width() - 40.0) / 7.0) as usize).clamp(4, 36);
    drop_down(ui, "Counted in", &one_line(&context.focus_text(), room), |ui| {
        let choices = context.info.correlations.iter().rev().map(|(name, _)| Some(name.as_str()));
        let choices = choices.chain((info.scope != Scope::Cases).then_some(None));
        for choice in choices.filter(|choice| found.has_searched(*choice)) {
            let count = choice.map_or(found.totals.rank1, |name| found.results.total_in(name));
            let name = context.kind_name(choice);
            let button = Button::selectable(context.focus == choice, &name).shortcut_text(grouped(count as u64));
            if ui.add_enabled(count > 0, button).accessible_name(format!("Count {name}")).clicked() {
                requests.place.focus = Focus::on(choice);
            }
        }
    });
}

pub(crate) fn add_to_report_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    part: Option<&Part>,
    requests: &mut ViewRequests<'_>,
) {
    let opener = match ui.available_width() > 520.0 {
        true => button(ui, icons::REPORT, "Add to report…"),
        false => icon_button(ui, icons::REPORT, "Add to report…", true),
    };
    let Some(part) = part else { return };
    let reports = &context.saved_items.reports;
    Popup::menu(&opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.set_width(300.0);
        ui.label(one_line(&part.title, 90));
        let edited = requests.place.edited_part.clone().and_then(|(name, index)| {
            let report = reports.iter().find(|report| report.name == name)?;
            Some((report, index, report.parts.get(index)?))
        });
        if let Some((report, index, old)) = edited
            && ui.button(format!("Replace “{}” in {}", one_line(&old.title, 30), one_line(&report.name, 20))).clicked()
        {
            let mut report = report.clone();
            report.parts[index] = old.asking_as(part, context.archive);
            requests.say(format!("Changed the part in {}", report.name));
            requests.writes.push(Write::Report(report.into()));
            requests.place.edited_part = None;
            ui.close();
        }
        let mut chosen = None;
        if !reports.is_empty() {
            section(ui, "Add to");
        }
        ScrollArea::vertical().max_height(220.0).show(ui, |ui| {
            for report in reports {
                let entry = Button::new(one_line(&report.name, 34)).shortcut_text(grouped(report.parts.len() as u64));
                if ui.add(entry).accessible_name(format!("Add to {}", report.name)).clicked() {
                    chosen = Some(report.name.clone());
                }
            }
        });
        section(ui, "Begin a new report");
        let (name, is_confirmed) = name_ui(ui, &opener, ["Name of the new report", "Such as Monthly review", "Add"]);
        if let Some(name) = chosen.or(is_confirmed.then_some(name)) {
            requests.say(format!("Added to {name}, under Reports"));
            requests.place.edit::<ReportsView>(|state| state.name.clone_from(&name));
            requests.writes.push(Write::AddPart(name, part.clone().into()));
            ui.close();
        }
    });
}

fn take_along_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    info: ViewInfo,
    part: Option<Part>,
    requests: &mut ViewRequests<'_>,
) {
    Popup::menu(&icon_button(ui, icons::EXPORT, "Export or copy…", true)).show(|ui| {
        if ui.button("Save as a picture…").clicked() {
            ask_for_photograph(ui, Photograph::Save(part.clone().map(Box::new)));
        }
        if ui.button("Copy as a picture").clicked() {
            ask_for_photograph(ui, Photograph::Copy);
        }
        ui.separator();
        if let Some(part) = part {
            if ui.button("Copy as text").clicked() {
                requests.commands.push(Command::CopyPart(context.archive.clone(), part.clone().into()));
            }
            if ui.button("Save as a page or a workbook…").clicked() {
                let (about, report) = (part.title.clone(), crate::Report::of_one(part));
                let export = Export::Report(context.archive.clone(), report.into(), Default::default());
                requests.show(context.export(&info.name.to_lowercase(), export, about));
            }
        }
        let events = context.export_events();
        if ui.add_enabled(events.is_some(), Button::new("Export events…")).clicked() {
            events.into_iter().for_each(|dialog| requests.show(dialog));
        }
    });
}

/// What a picture of the view is wanted for.
#[derive(Clone)]
enum Photograph {
    /// With the part that may have a drawing for paper.
    Save(Option<Box<Part>>),
    Copy,
}

fn photograph_id() -> egui::Id {
    egui::Id::unique("photograph")
}

/// It is taken a few frames later, when the menu has gone.
fn ask_for_photograph(ui: &Ui, purpose: Photograph) {
    // The context is locked within `data_mut`, and must not be asked there.
    let due = ui.ctx().cumulative_frame_nr() + 3;
    ui.data_mut(|data| data.insert_temp(photograph_id(), (purpose, due)));
}

/// Takes the picture that was asked for, of the view in `rect`.
pub(super) fn photograph(
    ui: &Ui,
    context: &ViewContext<'_>,
    rect: Rect,
    info: ViewInfo,
    requests: &mut ViewRequests<'_>,
) {
    let (id, frame) = (photograph_id(), ui.ctx().cumulative_frame_nr());
    let Some((purpose, due)) = ui.data(|data| data.get_temp::<(Photograph, u64)>(id)) else { return };
    if frame <= due {
        ui.ctx().request_repaint();
    }
    if frame == due {
        let (window, scale) = (ui.ctx().clone(), ui.pixels_per_point());
        ui.ctx().request_screenshot(move |image| {
            window.data_mut(|data| data.insert_temp(id, image.region(&rect, Some(scale))));
            window.request_repaint();
        });
    }
    let Some(image) = ui.data_mut(|data| data.remove_temp::<egui::ColorImage>(id)) else { return };
    ui.data_mut(|data| data.remove::<(Photograph, u64)>(id));
    match purpose {
        Photograph::Copy => {
            ui.ctx().copy_image(image);
            requests.say("Copied the picture".into());
        }
        Photograph::Save(part) => {
            let drawing = part.filter(|part| part.question.is_drawn()).map(|part| {
                (Export::Drawing(context.archive.clone(), part), "Drawn for paper, dark on white".to_owned())
            });
            let choices = drawing.into_iter().chain([(Export::Screen(image.into()), "As it is on screen".to_owned())]);
            requests.show(context.export_one_of(&info.name.to_lowercase(), choices.collect()));
        }
    }
}

fn save_ui(ui: &mut Ui, context: &ViewContext<'_>, view: &dyn AnyView, requests: &mut ViewRequests<'_>) {
    let opener = icon_button(ui, icons::SAVED, "Save this view…", true);
    Popup::menu(&opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        let (name, is_confirmed) = name_ui(ui, &opener, ["Name to save under", "Name", "Save"]);
        if context.saved_items.saved.iter().any(|saved| saved.name == name) {
            warning_ui(ui, "this replaces the one of that name");
        }
        if let Some(found) = context.found.filter(|_| is_confirmed) {
            // The command line can run a table again, and knows nothing of views.
            let table = match view.question(context, &requests.place) {
                Some(Question::Table(table)) => {
                    Some(crate::TableRequest { correlation: context.focus.map(str::to_owned), ..table })
                }
                _ => None,
            };
            requests.commands.push(Command::Say(Status::Done(format!("Saved as {name}"))));
            let (correlation, view) = (context.focus.map(str::to_owned), requests.place.stored_view());
            let saved = Saved { name, search: found.search.clone(), table, correlation, view };
            requests.writes.push(Write::Save(saved.into()));
            ui.close();
        }
    });
}
