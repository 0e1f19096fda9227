//! The rank 2 and rank 3 indexes, and the file that keeps them between runs.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{DERIVED_FOLDER, DERIVED_VERSION};
use crate::correlate::Correlation;
use crate::error::Result;
use crate::files::replace_file;
use crate::metric::Metrics;
use crate::model::{Linking, Model, ModelFile};
use crate::store::{Origin, codec};

/// The instances and metrics that one model gives for the first `events` events of one store.
pub(crate) struct InstanceIndex {
    pub origin: Origin,
    pub events: usize,
    pub model: Model,
    /// In the model's order, as is `metrics`.
    pub correlations: Vec<Correlation>,
    pub metrics: Vec<Metrics>,
}

/// The start of the file. A block for each correlation follows, so that they decode in parallel.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    origin: Origin,
    events: usize,
    model: String,
}

fn file(archive: &Path) -> PathBuf {
    archive.join(DERIVED_FOLDER).join("instances")
}

impl InstanceIndex {
    pub fn empty(origin: Origin, model: Model) -> Self {
        let correlations = model.correlations.iter().map(|spec| Correlation::new(&spec.linking)).collect();
        let metrics = model.correlations.iter().map(|_| Metrics::default()).collect();
        Self { origin, events: 0, model, correlations, metrics }
    }

    /// Changes over to `model`. Correlations that link as before keep their instances, and their metrics until the next update.
    pub fn adopt(&mut self, model: Model) {
        let earlier = std::mem::replace(self, Self::empty(self.origin, model));
        let mut kept: Vec<_> = earlier.correlations.into_iter().zip(earlier.metrics).map(Some).collect();
        for (number, spec) in self.model.correlations.iter().enumerate() {
            let same = |known: usize| links_alike((&earlier.model, known), (&self.model, number));
            let named_alike = earlier.model.correlation_names().position(|name| name == spec.name);
            let mut candidates = named_alike.into_iter().chain(0..kept.len()).filter(|&known| same(known));
            if let Some(found) = candidates.find_map(|known| kept[known].take()) {
                (self.correlations[number], self.metrics[number]) = found;
            }
        }
        let linked = self.correlations.iter().map(|correlation| correlation.membership.event_count());
        self.events = linked.min().unwrap_or(earlier.events);
    }

    /// `None` if the file is missing, damaged or of another version; the caller rebuilds it then.
    pub fn load(archive: &Path) -> Option<Self> {
        let bytes = fs::read(file(archive)).ok()?;
        let (mut rest, mut blocks) = (bytes.as_slice(), Vec::new());
        while !rest.is_empty() {
            let (block, after) = rest.split_at_checked(zstd::zstd_safe::find_frame_compressed_size(rest).ok()?)?;
            blocks.push(block);
            rest = after;
        }
        let (header, blocks) = blocks.split_first()?;
        let Header { origin, events, model, .. } =
            codec::decode(header).ok().filter(|header: &Header| header.version == DERIVED_VERSION)?;
        let model = Model::parse(&ModelFile::new("", model), &[])
            .ok()
            .filter(|model| model.correlations.len() == blocks.len())?;
        let (correlations, metrics) = blocks
            .par_iter()
            .map(|block| codec::decode::<(Correlation, Metrics)>(block).ok())
            .collect::<Option<_>>()?;
        Some(Self { origin, events, model, correlations, metrics })
    }

    pub fn save(&self, archive: &Path) -> Result<()> {
        let header = codec::encode(&Header {
            version: DERIVED_VERSION,
            origin: self.origin,
            events: self.events,
            model: self.model.text.clone(),
        })?;
        let blocks = self
            .correlations
            .par_iter()
            .zip(&self.metrics)
            .map(|block| codec::encode(&block))
            .collect::<Result<Vec<_>>>()?;
        replace_file(&file(archive), |out| {
            [&header].into_iter().chain(&blocks).try_for_each(|block| out.write_all(block))
        })
    }
}

/// Whether two correlations, each given with its model, number the same instances in the same way.
fn links_alike((one_model, one): (&Model, usize), (other_model, other): (&Model, usize)) -> bool {
    match (&one_model.correlations[one].linking, &other_model.correlations[other].linking) {
        (Linking::Set(one), Linking::Set(other)) => one == other,
        (Linking::Bridge(one), Linking::Bridge(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(&one, &other)| links_alike((one_model, one), (other_model, other)))
        }
        _ => false,
    }
}
