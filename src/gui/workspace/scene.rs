//! What every view reads, and what it can ask for.

use foldhash::HashMap;

use super::archive_name;
use super::found::{Found, Insights};
use super::keeper::{Kept, Write};
use super::place::{History, Place, Step};
use crate::gui::command::{Command, Export};
use crate::gui::dialogs::{Dialog, Measure, MeasureDialog};
use crate::gui::jobs::Jobs;
use crate::gui::widgets::TypeMark;
use crate::wording::counted;
use crate::{AlertInfo, Archive, Info, MetricInfo, Note, Rank, Subject, Zone};

pub(super) struct Scene<'a> {
    pub jobs: &'a Jobs,
    pub archive: &'a Archive,
    pub info: &'a Info,
    pub marks: &'a HashMap<String, TypeMark>,
    /// Goes up each time that following brings a later snapshot.
    pub edition: u64,
    pub is_following: bool,
    pub has_stories: bool,
    pub zone: &'a Zone,
    pub history: &'a History,
    pub kept: &'a Kept,
    pub found: Option<&'a Found>,
    /// The correlation whose hits the views are about; `None` for events.
    pub focus: Option<&'a str>,
    pub insights: &'a Insights,
    /// False under a dialog.
    pub has_keyboard: bool,
}

/// What views ask for in one frame.
pub(super) struct Wishes<'a> {
    /// A draft of where the user will be.
    pub place: Place,
    pub step: Option<Step>,
    pub writes: Vec<Write>,
    pub opens_palette: bool,
    pub focuses_search: bool,
    pub commands: &'a mut Vec<Command>,
}

impl<'a> Wishes<'a> {
    pub fn new(place: Place, commands: &'a mut Vec<Command>) -> Self {
        Self { place, step: None, writes: Vec::new(), opens_palette: false, focuses_search: false, commands }
    }

    pub fn show(&mut self, dialog: Dialog) {
        self.commands.push(Command::Show(dialog));
    }
}

impl Scene<'_> {
    pub fn mark(&self, event_type: &str) -> TypeMark {
        self.marks.get(event_type).copied().unwrap_or(TypeMark(0))
    }

    pub fn note(&self, subject: Subject) -> Option<&Note> {
        self.kept.notes.iter().find(|note| note.subject == Some(subject))
    }

    /// How many hits are in focus, and how many there could be.
    pub fn focus_counts(&self) -> (u64, u64) {
        let Some(found) = self.found else { return (0, 0) };
        match self.info.correlations.iter().find(|(name, _)| Some(name.as_str()) == self.focus) {
            Some((name, correlation)) => (found.results.total_in(name) as u64, correlation.instances),
            None => (found.totals.rank1 as u64, self.info.events),
        }
    }

    /// `what` goes into the suggested name of the file.
    pub fn export(&self, what: &str, export: Export, about: String) -> Dialog {
        Dialog::export(vec![(export, about)], &format!("{} {what}", archive_name(self.archive)))
    }

    /// `None` while there is nothing to export.
    pub fn export_events(&self) -> Option<Dialog> {
        let found = self.found?;
        let has_only_events =
            found.search.correlations.is_empty() && matches!(found.search.ranks[..], [] | [Rank::Event]);
        let of_cases = self
            .focus
            .map(|name| (Some(name), format!("All events of the {} in {name}", counted(self.focus_counts().0, "hit"))));
        let matching = (None, format!("The {} at rank 1", counted(found.totals.rank1 as u64, "matching event")));
        let choices = of_cases
            .into_iter()
            .chain((found.totals.rank1 > 0 && (has_only_events || self.focus.is_none())).then_some(matching));
        let choices: Vec<_> = choices
            .map(|(name, about)| (Export::Events(found.results.0.clone(), name.map(str::to_owned)), about))
            .collect();
        (found.totals.sum() > 0 && !choices.is_empty())
            .then(|| Dialog::export(choices, &format!("{} events", archive_name(self.archive))))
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
