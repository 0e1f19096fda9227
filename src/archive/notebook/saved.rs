//! Saved searches and reports. They follow a correlation that is renamed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Anchor;
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::report::{InstanceId, Subject, TableRequest};
use crate::search::Search;
use crate::store::Shelf;
use crate::wording::unknown;

const SAVED: Shelf = Shelf("saved search");
/// One instance alone may be removed, or have the same key in another set.
const LANDMARKS: usize = 8;

/// A search under a name. With a table it is a report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Saved {
    /// Unique in the archive.
    pub name: String,
    /// The query and its filters.
    pub search: Search,
    /// How to tabulate the hits.
    pub table: Option<TableRequest>,
}

#[derive(Serialize, Deserialize)]
struct StoredSaved {
    #[serde(flatten)]
    saved: Saved,
    /// For each correlation that it names, some instances by which that is known under another name.
    #[serde(default)]
    landmarks: BTreeMap<String, Vec<Anchor>>,
    /// All correlations at that time. None of them is the new name of another.
    #[serde(default)]
    known: Vec<String>,
}

impl Saved {
    fn correlation_names(&mut self) -> impl Iterator<Item = &mut String> {
        let mut names = Vec::from_iter(self.table.as_mut().and_then(|table| table.correlation.as_mut()));
        let mut next = Some(&mut self.search);
        while let Some(Search { correlations, within, .. }) = next {
            names.extend(correlations);
            next = within.as_deref_mut();
        }
        names.into_iter()
    }
}

impl Archive {
    /// The saved searches and reports, by name.
    pub fn saved(&self) -> Result<Vec<Saved>> {
        let stored: Vec<StoredSaved> = self.snapshot.store.kept(SAVED)?;
        let mut saved: Vec<Saved> = stored.into_iter().map(|stored| self.with_present_names(stored)).collect();
        saved.sort_by_cached_key(|saved| saved.name.to_lowercase());
        Ok(saved)
    }

    /// The saved search or report of this name, in another case if need be.
    pub fn saved_as(&self, name: &str) -> Result<Saved> {
        let mut saved = self.saved()?;
        let names = || saved.iter().map(|saved| saved.name.as_str());
        let place = names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| known.to_lowercase() == name.to_lowercase()));
        let place = place.ok_or_else(|| Error::Request(unknown("saved search or report", name, names())))?;
        Ok(saved.swap_remove(place))
    }

    /// Keeps a search or a report, in place of one with the same name.
    pub fn save(&self, saved: &Saved) -> Result<()> {
        if saved.name.trim().is_empty() {
            return Err(Error::Request("the name is empty. Give one to find the search by".into()));
        }
        let mut saved = saved.clone();
        let landmarks =
            saved.correlation_names().map(|name| Ok((name.clone(), self.landmarks(name)?))).collect::<Result<_>>()?;
        let known = self.snapshot.model().correlation_names().map(str::to_owned).collect();
        let stored = StoredSaved { saved, landmarks, known };
        self.snapshot.store.keep(SAVED, &stored.saved.name, &stored, None)
    }

    /// Removes a saved search or report. It is an error if there is none of this name.
    pub fn remove_saved(&self, name: &str) -> Result<()> {
        self.snapshot.store.discard(SAVED, &self.saved_as(name)?.name).map(drop)
    }

    fn landmarks(&self, name: &str) -> Result<Vec<Anchor>> {
        let Ok(correlation) = self.snapshot.model().correlation(name) else { return Ok(Vec::new()) };
        let membership = self.snapshot.membership(correlation);
        let spread = membership.instances().step_by(membership.totals().instances / LANDMARKS + 1);
        spread.map(|number| self.anchor(Subject::Instance(InstanceId { correlation, number }))).collect()
    }

    fn with_present_names(&self, StoredSaved { mut saved, landmarks, known }: StoredSaved) -> Saved {
        let model = self.snapshot.model();
        for name in saved.correlation_names().filter(|name| model.correlation(name).is_err()) {
            let anchors = landmarks.get(name).map_or(&[][..], Vec::as_slice);
            let new = model.correlation_names().enumerate().filter(|(_, own)| known.iter().all(|old| old != own));
            let held = |correlation| anchors.iter().filter(|anchor| self.holds(correlation, anchor)).count();
            let best = new.map(|(correlation, own)| (held(correlation), own)).max_by_key(|(count, _)| *count);
            if let Some((_, successor)) = best.filter(|(count, _)| count * 2 > anchors.len()) {
                successor.clone_into(name);
            }
        }
        saved
    }
}
