//! Writes the user's work into the archive, one thing after another, and reads it back.

use egui::Ui;
use serde::{Deserialize, Serialize};

use super::place::Place;
use crate::archive::Anchor;
use crate::gui::command::Command;
use crate::gui::jobs::{Job, Jobs, finished};
use crate::gui::status_bar::Status;
use crate::{Archive, Note, Part, Report, Result, Saved, Search, Subject};

/// A place or a search is kept once the user has stayed with it for this many seconds.
const DWELL: f64 = 1.5;

#[derive(Default)]
pub(crate) struct SavedItems {
    pub saved: Vec<Saved>,
    pub reports: Vec<Report>,
    pub history: Vec<Search>,
    pub notes: Vec<Note>,
}

impl SavedItems {
    /// Shows an edit at once, or the next keystroke would begin from the stored text.
    fn put(&mut self, report: &Report) {
        match self.reports.iter_mut().find(|known| known.name == report.name) {
            Some(known) => known.clone_from(report),
            None => self.reports.push(report.clone()),
        }
    }
}

/// A place in a form that outlives the snapshot.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredPlace {
    pub place: Place,
    pub selection: Option<Anchor>,
}

pub(crate) enum Write {
    Save(Box<Saved>),
    RemoveSaved(String),
    Report(Box<Report>),
    /// To the report of this name.
    AddPart(String, Box<Part>),
    RemoveReport(String),
    /// From the first name to the second.
    RenameReport(String, String),
    Note {
        subject: Subject,
        text: String,
        starred: bool,
    },
    RemoveNote(Note),
    ClearHistory,
    Remember(Box<Search>),
    Place(Box<StoredPlace>),
}

impl Write {
    fn to(&self, archive: &Archive) -> Result<()> {
        match self {
            Self::Save(saved) => archive.save(saved),
            Self::RemoveSaved(name) => archive.remove_saved(name),
            Self::Report(report) => archive.save_report(report),
            Self::AddPart(name, part) => archive.add_to_report(name, (**part).clone()),
            Self::RemoveReport(name) => archive.remove_report(name),
            Self::RenameReport(old, new) => archive.rename_report(old, new),
            Self::Note { subject, text, starred } => archive.set_note(*subject, text, *starred),
            Self::RemoveNote(note) => archive.remove_note(note),
            Self::ClearHistory => archive.clear_history(),
            // Nobody asked for these, so an archive that can only be read is no reason to complain.
            Self::Remember(search) => archive.remember(search).or(Ok(())),
            Self::Place(place) => archive.keep_place(place).or(Ok(())),
        }
    }

    /// Tries all, and tells the first failure.
    fn all(writes: &[Self], archive: &Archive) -> Result<()> {
        writes.iter().map(|write| write.to(archive)).collect::<Vec<_>>().into_iter().collect()
    }
}

pub(crate) struct SavedItemWriter {
    pub saved_items: SavedItems,
    archive: Archive,
    /// `None` if the job need not run; an empty list only reads.
    waiting: Option<Vec<Write>>,
    job: Option<Job<(Result<()>, SavedItems)>>,
    /// Where the user is, and since when if that is not yet kept.
    place: Option<(StoredPlace, Option<f64>)>,
    remembered: Option<Search>,
}

impl SavedItemWriter {
    pub fn new(archive: Archive) -> Self {
        Self {
            saved_items: SavedItems::default(),
            archive,
            waiting: Some(Vec::new()),
            job: None,
            place: None,
            remembered: None,
        }
    }

    /// Notes are read again, since their instances may have merged.
    pub fn refresh(&mut self, archive: Archive) {
        self.archive = archive;
        self.waiting.get_or_insert_default();
    }

    /// Is told on every frame where the user is, and the search there if it has hits.
    pub fn notice(&mut self, ui: &Ui, place: StoredPlace, search: Option<&Search>) {
        let now = ui.input(|input| input.time);
        // The place at which the archive opened is kept already.
        let (known, since) = self.place.get_or_insert_with(|| (place.clone(), None));
        let is_typing = known.place.search != place.place.search;
        let has_gone_on = *known != place && !is_typing;
        if *known != place {
            (*known, *since) = (place, Some(now));
        }
        let has_stayed = since.take_if(|since| now - *since >= DWELL).is_some();
        if since.is_some() {
            ui.ctx().request_repaint_after_secs(DWELL as f32);
        }
        if has_stayed {
            self.waiting.get_or_insert_default().push(Write::Place(known.clone().into()));
        }
        let is_news = |search: &&Search| self.remembered.as_ref() != Some(search) && search.to_string() != "*";
        if let Some(search) = search.filter(|_| has_stayed || has_gone_on).filter(is_news) {
            self.waiting.get_or_insert_default().push(Write::Remember(search.clone().into()));
            self.remembered = Some(search.clone());
        }
    }

    pub fn write(&mut self, jobs: &Jobs, writes: Vec<Write>, commands: &mut Vec<Command>) {
        for write in writes {
            let waiting = self.waiting.get_or_insert_default();
            // Of the keystrokes in one note, only the last need be written.
            if let Write::Note { subject, .. } = &write {
                waiting.retain(|known| !matches!(known, Write::Note { subject: other, .. } if other == subject));
            }
            if let Write::Report(report) = &write {
                waiting.retain(|known| !matches!(known, Write::Report(other) if other.name == report.name));
                self.saved_items.put(report);
            }
            waiting.push(write);
        }
        let outcome = finished(&mut self.job).map(|answer| {
            let (written, read) = answer?;
            // What still waits to be written is newer than what was read.
            if self.waiting.as_ref().is_none_or(Vec::is_empty) {
                self.saved_items = read;
            }
            written
        });
        commands.extend(outcome.and_then(Result::err).map(|error| Command::Say(Status::Failed(error))));
        if let Some(writes) = self.waiting.take_if(|_| self.job.is_none()) {
            let archive = self.archive.clone();
            self.job = Some(jobs.start(move |_| {
                let written = Write::all(&writes, &archive);
                let (saved, reports) = (archive.saved()?, archive.reports()?);
                Ok((written, SavedItems { saved, reports, history: archive.history()?, notes: archive.notes()? }))
            }));
        }
    }
}

/// Closing the window must not lose the last words of a note.
impl Drop for SavedItemWriter {
    fn drop(&mut self) {
        self.job.take().into_iter().for_each(Job::wait);
        let place = self.place.take().filter(|(_, since)| since.is_some()).map(|(place, _)| Write::Place(place.into()));
        let writes: Vec<Write> = self.waiting.take().into_iter().flatten().chain(place).collect();
        if let Err(error) = Write::all(&writes, &self.archive) {
            eprintln!("error: {error}");
        }
    }
}
