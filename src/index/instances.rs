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
use crate::model::{Model, ModelFile};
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
