//! Looks at the sources before anything is written, so that bad input leaves no trace.

use std::path::Path;

use super::ImportOptions;
use super::revise::ModelChange;
use super::survey::{Surveyed, survey};
use crate::error::{Error, Result};
use crate::event::ImpliedSet;
use crate::files::DATABASE_FILE;
use crate::format::Source;
use crate::model::ModelFile;
use crate::progress::Progress;
use crate::store::Store;

/// Sources whose format, type and time have been settled, ready to be imported.
pub struct ImportPlan {
    pub(crate) sources: Vec<Surveyed>,
    /// Why the other sources cannot be read.
    pub(super) errors: Vec<String>,
    pub(crate) model: ModelChange,
    pub(super) skips_duplicates: bool,
    /// For a preview: only this many records of each source are imported.
    pub(super) most_records: Option<usize>,
}

impl ImportPlan {
    /// Examines each source, for an import into `archive`, which need not exist yet.
    ///
    /// It fails if the model is broken, or if no source can be read.
    pub fn new(
        archive: impl AsRef<Path>,
        sources: &[Source],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let store = archive
            .as_ref()
            .join(DATABASE_FILE)
            .is_file()
            .then(|| Store::open(archive.as_ref(), None, 0))
            .transpose()?;
        let (model_text, earlier) =
            store.map_or(Ok(Default::default()), |store| Ok::<_, Error>((store.model_text()?, store.sources)))?;
        let text_formats = options
            .model
            .clone()
            .unwrap_or_else(|| ModelFile::new("the archive's model", &model_text))
            .text_formats()?;

        let (mut surveyed, mut errors) = (Vec::new(), Vec::new());
        let members = sources.iter().flat_map(|source| {
            source
                .members(progress)
                .map_or_else(|error| vec![Err(error)], |members| members.into_iter().map(Ok).collect())
        });
        for member in members {
            match member.and_then(|member| survey(&member, options, &text_formats, &earlier, progress)) {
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
        let sets = surveyed.iter().flat_map(|source| source.reading.standard.sets.clone()).chain(keys).collect();
        let model = ModelChange { file: options.model.clone(), sets, extractions: options.extractions.clone() };
        model.apply_to(&model_text, &earlier)?;
        Ok(Self {
            sources: surveyed,
            errors: errors.iter().map(Error::to_string).collect(),
            model,
            skips_duplicates: options.skip_duplicates,
            most_records: options.most_records,
        })
    }
}
