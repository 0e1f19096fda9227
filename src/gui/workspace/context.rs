//! What every view reads, and what it can ask for.

use egui::Ui;
use foldhash::HashMap;

use super::found::{Found, Insights};
use super::history::{History, Step};
use super::inspector::Selection;
use super::place::Place;
use super::saved_items::{SavedItems, Write};
use super::view::View;
use super::views::list::ListView;
use super::views::reader::ReaderView;
use crate::gui::command::{Command, Export};
use crate::gui::dialogs::{Dialog, Measure, MeasureDialog};
use crate::gui::jobs::Jobs;
use crate::gui::status_bar::Status;
use crate::gui::widgets::{TypeMark, is_long_busy};
use crate::model::Label;
use crate::wording::{counted, grouped};
use crate::{AlertInfo, Archive, Info, MetricInfo, Note, Part, Question, Rank, Subject, Time, Zone};

pub(crate) struct ViewContext<'a> {
    pub jobs: &'a Jobs,
    pub archive: &'a Archive,
    pub info: &'a Info,
    pub marks: &'a HashMap<String, TypeMark>,
    /// Goes up each time that following brings a later snapshot.
    pub generation: u64,
    pub is_following: bool,
    /// Whether the archive holds only what a running import has brought so far.
    pub is_importing: bool,
    pub has_stories: bool,
    pub zone: &'a Zone,
    pub history: &'a History,
    pub saved_items: &'a SavedItems,
    pub found: Option<&'a Found>,
    /// The correlation whose hits the views are about; `None` for events.
    pub focus: Option<&'a str>,
    pub insights: &'a Insights,
    pub selection: &'a Selection,
    /// False under a dialog.
    pub has_keyboard: bool,
}

/// What views ask for in one frame.
pub(crate) struct ViewRequests<'a> {
    /// A draft of where the user will be.
    pub place: Place,
    pub step: Option<Step>,
    pub writes: Vec<Write>,
    /// Whether the change to the place is a keystroke. Back takes a run of those as one step.
    pub is_typing: bool,
    /// Opens the view that shows this.
    pub opens_question: Option<Question>,
    pub opens_palette: bool,
    pub focuses_search: bool,
    pub commands: &'a mut Vec<Command>,
}

impl<'a> ViewRequests<'a> {
    pub fn new(place: Place, commands: &'a mut Vec<Command>) -> Self {
        Self {
            place,
            step: None,
            writes: Vec::new(),
            is_typing: false,
            opens_question: None,
            opens_palette: false,
            focuses_search: false,
            commands,
        }
    }

    pub fn show(&mut self, dialog: Dialog) {
        self.commands.push(Command::Show(dialog));
    }

    /// Tells in the status bar what was done.
    pub fn say(&mut self, done: String) {
        self.commands.push(Command::Say(Status::Done(done)));
    }
}

impl ViewContext<'_> {
    pub fn mark(&self, event_type: &str) -> TypeMark {
        self.marks.get(event_type).copied().unwrap_or(TypeMark::nth(0))
    }

    /// Draws `part` faintly while it still shows the answer to an earlier search. Arriving events would make that blink.
    pub fn faded_if(&self, ui: &mut Ui, name: &str, is_outdated: bool, part: impl FnOnce(&mut Ui)) {
        let opacity = ui.opacity();
        if is_long_busy(ui, name, is_outdated && !self.is_following && !self.is_importing) {
            ui.multiply_opacity(0.45);
        }
        part(ui);
        ui.set_opacity(opacity);
    }

    pub fn note(&self, subject: Subject) -> Option<&Note> {
        self.saved_items.notes.iter().find(|note| note.subject == Some(subject))
    }

    /// How many things in focus were found, and how many there could be.
    pub fn focus_counts(&self) -> (u64, u64) {
        let Some(found) = self.found else { return (0, 0) };
        match self.info.correlations.iter().find(|(name, _)| Some(name.as_str()) == self.focus) {
            Some((name, correlation)) => (found.results.total_in(name) as u64, correlation.instances),
            None => (found.totals.rank1 as u64, self.info.events),
        }
    }

    /// What the things in focus are called.
    pub fn noun(&self) -> Label {
        self.noun_of(self.focus)
    }

    pub fn noun_of(&self, correlation: Option<&str>) -> Label {
        self.archive.noun(correlation)
    }

    /// `orders`, or with no label of its own the correlation's name, which tells it from the others.
    pub fn kind_name(&self, correlation: Option<&str>) -> String {
        let labelled = |name: &str| {
            let noun = self.noun_of(Some(name));
            let sharing = self.info.correlations.iter().filter(|(other, _)| self.noun_of(Some(other)) == noun);
            if sharing.count() == 1 && noun != Label::default() { noun.many } else { name.to_owned() }
        };
        correlation.map_or("events".into(), labelled)
    }

    /// `9 of 3,000 orders`.
    pub fn focus_text(&self) -> String {
        match self.focus_counts() {
            (found, all) if found == all => self.noun().counted(all),
            (found, all) => format!("{} of {}", grouped(found), self.noun().counted(all)),
        }
    }

    /// With as many digits as the archive's times need, so that times line up.
    pub fn time_text(&self, time: Time) -> String {
        self.info.time_text(time, self.zone)
    }

    /// Opens the view that lists what was found.
    pub fn show_results(&self, place: &mut Place) {
        if self.focus.is_none() && ReaderView::fits(self) {
            place.open::<ReaderView>()
        } else {
            place.open::<ListView>()
        }
    }

    /// The question as a part of a report, about what is in focus.
    pub fn part(&self, question: Question) -> Part {
        let search = self.found.map(|found| found.search.clone()).unwrap_or_default();
        self.archive.part(&search, self.focus, question)
    }

    /// `what` goes into the suggested name of the file.
    pub fn export(&self, what: &str, export: Export, about: String) -> Dialog {
        self.export_one_of(what, vec![(export, about)])
    }

    pub fn export_one_of(&self, what: &str, choices: Vec<(Export, String)>) -> Dialog {
        Dialog::export(choices, &format!("{} {what}", self.archive.name()))
    }

    /// `None` while there is nothing to export.
    pub fn export_events(&self) -> Option<Dialog> {
        let found = self.found?;
        let has_only_events =
            found.search.correlations.is_empty() && matches!(found.search.ranks[..], [] | [Rank::Event]);
        let of_cases = self
            .focus
            .map(|name| (Some(name), format!("All events of the {}", self.noun().counted(self.focus_counts().0))));
        let matching = (None, format!("The {}", counted(found.totals.rank1 as u64, "matching event")));
        let choices = of_cases
            .into_iter()
            .chain((found.totals.rank1 > 0 && (has_only_events || self.focus.is_none())).then_some(matching));
        let choices: Vec<_> = choices
            .map(|(name, about)| (Export::Events(found.results.0.clone(), name.map(str::to_owned)), about))
            .collect();
        (found.totals.sum() > 0 && !choices.is_empty())
            .then(|| Dialog::export(choices, &format!("{} events", self.archive.name())))
    }

    pub fn edit(&self, measure: Measure) -> Dialog {
        let (Measure::Metric(MetricInfo { correlation, .. }) | Measure::Alert(AlertInfo { correlation, .. })) =
            &measure;
        let results =
            self.found.filter(|found| found.results.total_in(correlation) > 0).map(|found| found.results.0.clone());
        Dialog::Measure(MeasureDialog::new(self.archive.clone(), results, measure).into())
    }

    /// The editor of a new metric or alert on the correlation in focus. `None` if the archive has no correlation.
    pub fn new_measure(&self, is_alert: bool) -> Option<Dialog> {
        let correlation = self.focus.or(self.info.correlations.last().map(|(name, _)| name.as_str()))?.to_owned();
        Some(self.edit(match is_alert {
            true => Measure::Alert(AlertInfo { correlation, ..AlertInfo::default() }),
            false => Measure::Metric(MetricInfo { correlation, ..MetricInfo::default() }),
        }))
    }
}
