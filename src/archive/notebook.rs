//! The user's own work, which lives in the archive: saved searches and reports, history, stars and notes.

mod landmarks;
mod saved;

use serde::{Deserialize, Serialize};

pub(super) use self::landmarks::{Landmarked, NamesCorrelations};
pub use self::saved::Saved;
use super::Archive;
use crate::error::Result;
use crate::event::EventId;
use crate::report::{InstanceId, Subject, find_instances};
use crate::search::Search;
use crate::store::Shelf;

const HISTORY: Shelf = Shelf("earlier search");
const NOTES: Shelf = Shelf("note");
const MOST_REMEMBERED: u32 = 100;

/// What the user has put on an event or an instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// What it is on now. `None` if that has left the archive.
    #[serde(skip)]
    pub subject: Option<Subject>,
    /// The correlation of that, or `None` for an event.
    pub correlation: Option<String>,
    /// The event's type and id, or the instance's keys.
    pub title: String,
    /// It may be empty.
    pub text: String,
    /// Whether the subject has a star.
    pub starred: bool,
    /// Several where instances with notes were merged.
    #[serde(skip)]
    anchors: Vec<Anchor>,
}

/// Names a subject by what a new model or a merge cannot change: an event's id, and keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Anchor {
    /// The event itself, or an instance's first.
    event: u64,
    /// For an instance: its correlation, and one of its keys.
    instance: Option<(String, String)>,
    /// Tells a set from a bridge over it, once the name is gone.
    #[serde(default)]
    rank: u8,
}

#[derive(Serialize, Deserialize)]
struct StoredNote {
    anchor: Anchor,
    /// For when the subject is gone.
    title: String,
    text: String,
    starred: bool,
}

impl Anchor {
    fn name(&self) -> String {
        self.instance
            .iter()
            .fold(self.event.to_string(), |name, (correlation, key)| format!("{name} {correlation}={key}"))
    }
}

impl Archive {
    /// The last hundred searches that were remembered, the latest first.
    pub(crate) fn history(&self) -> Result<Vec<Search>> {
        self.snapshot.store.kept(HISTORY)
    }

    /// Puts a search at the head of the history.
    pub(crate) fn remember(&self, search: &Search) -> Result<()> {
        self.snapshot.store.keep(HISTORY, &search.to_string(), search, Some(MOST_REMEMBERED))
    }

    /// Empties the history.
    pub(crate) fn clear_history(&self) -> Result<()> {
        self.history()?
            .iter()
            .try_for_each(|search| self.snapshot.store.discard(HISTORY, &search.to_string()).map(drop))
    }

    /// All notes and stars, the latest first. Those of instances that have merged are one.
    pub fn notes(&self) -> Result<Vec<Note>> {
        let mut notes: Vec<Note> = Vec::new();
        for StoredNote { anchor, title, text, starred } in self.snapshot.store.kept(NOTES)? {
            let subject = self.resolve(&anchor);
            if let Some(known) = notes.iter_mut().find(|known| subject.is_some() && known.subject == subject) {
                known.text = [text.as_str(), &known.text].join("\n\n").trim().to_owned();
                known.starred |= starred;
                known.anchors.push(anchor);
                continue;
            }
            let correlation = match subject {
                Some(Subject::Instance(instance)) => Some(self.snapshot.spec(instance.correlation).name.clone()),
                Some(Subject::Event(_)) => None,
                None => anchor.instance.clone().map(|(correlation, _)| correlation),
            };
            let title = subject.map_or(Ok(title), |subject| subject.title(&self.snapshot))?;
            notes.push(Note { subject, correlation, title, text, starred, anchors: vec![anchor] });
        }
        Ok(notes)
    }

    /// Replaces what is on `subject`. With no text and no star, nothing is left.
    pub fn set_note(&self, subject: Subject, text: &str, starred: bool) -> Result<()> {
        let (store, anchor) = (&self.snapshot.store, self.anchor(subject)?);
        let earlier =
            self.notes()?.into_iter().filter(|note| note.subject == Some(subject)).flat_map(|note| note.anchors);
        let mut outdated: Vec<Anchor> = earlier.collect();
        // The new note goes in first, so that a failure in between loses nothing.
        if starred || !text.trim().is_empty() {
            outdated.retain(|known| *known != anchor);
            let note = StoredNote { title: subject.title(&self.snapshot)?, text: text.to_owned(), starred, anchor };
            store.keep(NOTES, &note.anchor.name(), &note, None)?;
        }
        outdated.iter().try_for_each(|anchor| store.discard(NOTES, &anchor.name()).map(drop))
    }

    /// Removes a note, also one whose subject is gone.
    pub fn remove_note(&self, note: &Note) -> Result<()> {
        note.anchors.iter().try_for_each(|anchor| self.snapshot.store.discard(NOTES, &anchor.name()).map(drop))
    }

    pub(crate) fn anchor(&self, subject: Subject) -> Result<Anchor> {
        let snapshot = &*self.snapshot;
        Ok(match subject {
            Subject::Event(id) => {
                Anchor { event: snapshot.store.id(snapshot.store.position(id)?).0, instance: None, rank: 1 }
            }
            Subject::Instance(instance) => {
                let first = instance.check(snapshot)?.members(snapshot)[0];
                let key = instance
                    .keys(snapshot)
                    .into_iter()
                    .find_map(|(_, keys)| keys.into_iter().next())
                    .unwrap_or_default();
                Anchor {
                    event: snapshot.store.id(first).0,
                    instance: Some((snapshot.spec(instance.correlation).name.clone(), key.to_owned())),
                    rank: snapshot.spec(instance.correlation).rank(),
                }
            }
        })
    }

    /// What has become of a subject of this archive as it was before more events came.
    #[cfg(feature = "gui")]
    pub(crate) fn successor(&self, subject: Subject) -> Subject {
        let Subject::Instance(InstanceId { correlation, number }) = subject else { return subject };
        let membership = self.snapshot.indexes.correlations.get(correlation).map(|known| &known.membership);
        let known = membership.filter(|membership| (number as usize) < membership.number_count());
        Subject::Instance(InstanceId {
            correlation,
            number: known.map_or(number, |membership| membership.current(number)),
        })
    }

    /// Whether the correlation has the anchor's instance: of the same rank, with its key and its event.
    fn holds(&self, correlation: usize, anchor: &Anchor) -> bool {
        let snapshot = &*self.snapshot;
        let (Some((_, key)), Ok(event)) = (&anchor.instance, snapshot.store.position(EventId(anchor.event))) else {
            return false;
        };
        let of_event = snapshot.membership(correlation).instances_of(event);
        snapshot.spec(correlation).rank() == anchor.rank
            && find_instances(snapshot, correlation, key).iter().any(|found| of_event.contains(&found.number))
    }

    /// A note follows a correlation that is renamed. If that is gone or links otherwise, its note waits on its first event.
    pub(crate) fn resolve(&self, anchor: &Anchor) -> Option<Subject> {
        let snapshot = &*self.snapshot;
        let event = snapshot.store.position(EventId(anchor.event)).ok();
        let instance = anchor.instance.as_ref().and_then(|(name, key)| {
            let renamed =
                || (0..snapshot.model().correlations.len()).find(|&correlation| self.holds(correlation, anchor));
            let correlation = snapshot.model().correlation(name).ok().or_else(renamed)?;
            let Some(event) = event else { return find_instances(snapshot, correlation, key).first().copied() };
            let has_key =
                |&&number: &&u32| snapshot.indexes.correlations[correlation].key(number).is_none_or(|own| own == key);
            let number = *snapshot.membership(correlation).instances_of(event).iter().find(has_key)?;
            Some(InstanceId { correlation, number })
        });
        instance.map(Subject::Instance).or(event.map(|_| Subject::Event(EventId(anchor.event))))
    }
}

/// Where the window was. Its form is the window's own, so one that cannot be read only means a fresh start.
#[cfg(feature = "gui")]
impl Archive {
    const PLACE: Shelf = Shelf("place in the window");

    pub(crate) fn kept_place<T: serde::de::DeserializeOwned>(&self) -> Option<T> {
        self.snapshot.store.kept(Self::PLACE).ok()?.pop()
    }

    pub(crate) fn keep_place(&self, place: &impl Serialize) -> Result<()> {
        self.snapshot.store.keep(Self::PLACE, "last", place, None)
    }
}
