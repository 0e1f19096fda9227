//! Looks at the sources before anything is written, so that bad input leaves no trace.

use super::ImportOptions;
use super::survey::{Surveyed, survey};
use crate::error::{Error, Result};
use crate::format::Source;
use crate::model::{ImpliedSet, ModelFile};
use crate::progress::Progress;

/// Sources whose format, type and time have been settled, ready to be imported.
pub struct ImportPlan {
    pub(super) sources: Vec<Surveyed>,
    /// Why the other sources cannot be read.
    pub(super) errors: Vec<String>,
    pub(crate) model: Option<ModelFile>,
    pub(crate) implied_sets: Vec<ImpliedSet>,
}

impl ImportPlan {
    /// Examines each source. It fails if none of them can be read.
    pub fn new(sources: &[Source], options: &ImportOptions, progress: &Progress) -> Result<Self> {
        let (mut surveyed, mut errors) = (Vec::new(), Vec::new());
        for source in sources {
            match survey(source, options, progress) {
                Ok(source) => surveyed.push(source),
                Err(error @ (Error::Input { .. } | Error::Io { .. })) => errors.push(error),
                Err(error) => return Err(error),
            }
        }
        if surveyed.is_empty() && !errors.is_empty() {
            let several =
                |errors: &[Error]| Error::Request(errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"));
            return Err(if errors.len() == 1 { errors.remove(0) } else { several(&errors) });
        }
        let keys = options.keys.iter().map(|key| ImpliedSet {
            name: key.clone(),
            attribute: key.clone(),
            keeps_placeholders: false,
        });
        let mut implied_sets: Vec<_> =
            surveyed.iter().flat_map(|source| source.detected.format.implied_sets()).chain(keys).collect();
        implied_sets.dedup();
        Ok(Self {
            sources: surveyed,
            errors: errors.iter().map(Error::to_string).collect(),
            model: options.model.clone(),
            implied_sets,
        })
    }
}
