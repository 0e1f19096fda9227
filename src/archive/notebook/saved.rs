//! Saved searches and reports.

use serde::{Deserialize, Serialize};

use super::{Landmarked, NamesCorrelations};
use crate::archive::Archive;
use crate::error::{Error, Result};
use crate::report::TableRequest;
use crate::search::Search;
use crate::sorting::Arrange;
use crate::store::Shelf;
use crate::wording::unknown;

const SAVED: Shelf = Shelf("saved search");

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
    /// What the window counted; `None` for events.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) correlation: Option<String>,
    /// The window's view and its state, in the window's own form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) view: Option<serde_json::Value>,
}

impl NamesCorrelations for Saved {
    fn correlation_names(&mut self) -> Vec<&mut String> {
        let of_table = self.table.as_mut().and_then(|table| table.correlation.as_mut());
        of_table.into_iter().chain(&mut self.correlation).chain(self.search.correlation_names()).collect()
    }
}

impl Archive {
    /// The saved searches and reports, by name.
    pub fn saved(&self) -> Result<Vec<Saved>> {
        let stored: Vec<Landmarked<Saved>> = self.snapshot.store.kept(SAVED)?;
        let mut saved: Vec<Saved> = stored.into_iter().map(|stored| self.with_present_names(stored)).collect();
        saved.arrange_by_key(|saved| saved.name.to_lowercase());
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
        self.snapshot.store.keep(SAVED, &saved.name, &self.landmarked(saved.clone())?, None)
    }

    /// Removes a saved search or report. It is an error if there is none of this name.
    pub fn remove_saved(&self, name: &str) -> Result<()> {
        self.snapshot.store.discard(SAVED, &self.saved_as(name)?.name).map(drop)
    }
}
