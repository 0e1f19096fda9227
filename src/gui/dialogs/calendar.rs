//! The editor of one calendar: its working hours, its zone and its holidays.

use egui::{Button, Id, TextEdit, Ui, vec2};

use super::footer_ui;
use super::measure::edited;
use crate::expr::WEEKDAY_NAMES;
use crate::gui::command::{Change, Command};
use crate::gui::icons;
use crate::gui::menu::Menu;
use crate::gui::widgets::{input, labelled, weak};
use crate::model::CalendarForm;
use crate::{Archive, Error, ModelEdit, Zone};

const FIELD_WIDTH: f32 = 260.0;

pub(in crate::gui) struct CalendarDialog {
    archive: Archive,
    /// The name under which the model has it so far.
    saved_as: Option<String>,
    form: CalendarForm,
    pub error: Option<Error>,
}

fn saved_id() -> Id {
    Id::unique("saved calendar")
}

/// The name of the calendar that was just saved, once the archive has it, so that a view can change over to it.
pub(in crate::gui) fn take_saved_calendar(ui: &Ui, archive: &Archive) -> Option<String> {
    let name: String = ui.data(|data| data.get_temp(saved_id()))?;
    archive.calendars().find(|calendar| calendar.name == name)?;
    ui.data_mut(|data| data.remove_temp(saved_id()))
}

impl CalendarDialog {
    pub fn new(archive: Archive, calendar: Option<&CalendarForm>, zone: &Zone) -> Self {
        let form = calendar.cloned().unwrap_or_else(|| CalendarForm::office(zone));
        Self { archive, saved_as: calendar.map(|own| own.name.clone()), form, error: None }
    }

    pub fn ui(&mut self, ui: &mut Ui, commands: &mut Vec<Command>) {
        let before = self.form.clone();
        self.fields_ui(ui);
        self.error.take_if(|_| self.form != before);
        let name = self.form.name.trim();
        let is_namesake = |other: &CalendarForm| other.name == name && self.saved_as.as_deref() != Some(name);
        let taken = self
            .archive
            .calendars()
            .any(is_namesake)
            .then(|| format!("There is a calendar {name} already. Choose another name"));
        let problem = self.form.problem().or(taken).map(Error::Request);
        let mut edit = None;
        if footer_ui(ui, self.error.as_ref().or(problem.as_ref()), "Save", problem.is_none(), commands) {
            ui.data_mut(|data| data.insert_temp(saved_id(), name.to_owned()));
            edit = Some(ModelEdit::SetCalendar(self.saved_as.clone(), self.form.clone()));
        }
        let corner = egui::Rect::from_min_size(ui.min_rect().left_bottom() - vec2(0.0, 24.0), vec2(72.0, 24.0));
        let removed = self.saved_as.clone().filter(|_| ui.place(corner, Button::new("Remove")).clicked());
        match edit.or(removed.map(ModelEdit::RemoveCalendar)).map(|edit| edited(&self.archive, &edit)) {
            Some(Ok(model)) => commands.push(Command::Change(Change::Model(model))),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    fn fields_ui(&mut self, ui: &mut Ui) {
        let CalendarForm { name, zone, days, holidays } = &mut self.form;
        weak(ui, "Waiting and working then count only these hours, by the clocks of this zone");
        ui.add_space(6.0);
        labelled(ui, "Name", |ui| input(ui, name, "Name", "", FIELD_WIDTH));
        labelled(ui, "Zone", |ui| {
            let opener =
                ui.add(Button::new(zone.as_str()).right_text(icons::DOWN)).accessible_name("Zone of the hours");
            let menu = Menu { field: "Zone", hint: "Find a zone, or type an offset", takes_typed: true };
            menu.ui(&opener, Zone::names).into_iter().for_each(|chosen| *zone = chosen);
        });
        for (day, weekday) in WEEKDAY_NAMES.into_iter().enumerate() {
            labelled(ui, weekday, |ui| {
                ui.horizontal(|ui| {
                    input(ui, &mut days[day], weekday, "Free", FIELD_WIDTH);
                    if day == 0 && ui.button("Use on all weekdays").clicked() {
                        let monday = days[0].clone();
                        days[1..5].fill(monday);
                    }
                })
            });
        }
        labelled(ui, "", |ui| weak(ui, "With a break: 08:00-12:00, 13:00-17:00. Overnight: 22:00-06:00"));
        labelled(ui, "Holidays", |ui| {
            let field = TextEdit::multiline(holidays)
                .hint_text("Dates, such as 2025-12-25, 2025-12-26")
                .desired_rows(3)
                .desired_width(f32::INFINITY);
            egui::ScrollArea::vertical().max_height(110.0).show(ui, |ui| ui.add(field).accessible_name("Holidays"))
        });
    }
}
