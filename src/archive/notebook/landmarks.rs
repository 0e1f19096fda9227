//! Lets saved work follow a correlation that is renamed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Anchor;
use crate::archive::Archive;
use crate::error::Result;
use crate::report::{InstanceId, Subject};

/// One instance alone may be removed, or have the same key in another set.
const LANDMARKS: usize = 8;

pub(crate) trait NamesCorrelations {
    fn correlation_names(&mut self) -> Vec<&mut String>;
}

/// An item as it is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Landmarked<T> {
    #[serde(flatten)]
    item: T,
    /// For each correlation that it names, some instances by which that is known under another name.
    #[serde(default)]
    landmarks: BTreeMap<String, Vec<Anchor>>,
    /// All correlations at that time. None of them is the new name of another.
    #[serde(default)]
    known: Vec<String>,
}

impl Archive {
    pub(crate) fn landmarked<T: NamesCorrelations>(&self, mut item: T) -> Result<Landmarked<T>> {
        let mut landmarks = BTreeMap::new();
        for name in item.correlation_names() {
            if !landmarks.contains_key(name) {
                landmarks.insert(name.clone(), self.landmarks(name)?);
            }
        }
        Ok(Landmarked {
            item,
            landmarks,
            known: self.snapshot.model().correlation_names().map(str::to_owned).collect(),
        })
    }

    fn landmarks(&self, name: &str) -> Result<Vec<Anchor>> {
        let Ok(correlation) = self.snapshot.model().correlation(name) else { return Ok(Vec::new()) };
        let membership = self.snapshot.membership(correlation);
        let spread = membership.instances().step_by(membership.totals().instances / LANDMARKS + 1);
        spread.map(|number| self.anchor(Subject::Instance(InstanceId { correlation, number }))).collect()
    }

    pub(crate) fn with_present_names<T: NamesCorrelations>(
        &self,
        Landmarked { mut item, landmarks, known }: Landmarked<T>,
    ) -> T {
        let model = self.snapshot.model();
        for name in item.correlation_names().into_iter().filter(|name| model.correlation(name).is_err()) {
            let anchors = landmarks.get(name).map_or(&[][..], Vec::as_slice);
            let new = model.correlation_names().enumerate().filter(|(_, own)| known.iter().all(|old| old != own));
            let held = |correlation| anchors.iter().filter(|anchor| self.holds(correlation, anchor)).count();
            let best = new.map(|(correlation, own)| (held(correlation), own)).max_by_key(|(count, _)| *count);
            if let Some((_, successor)) = best.filter(|(count, _)| count * 2 > anchors.len()) {
                successor.clone_into(name);
            }
        }
        item
    }
}
