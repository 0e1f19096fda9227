//! The rank 2 and rank 3 indexes, and the files that keep them between runs.

use std::fs;
use std::path::{Path, PathBuf};

use super::{DERIVED_FOLDER, DERIVED_VERSION};
use crate::compression::ZSTD_MAGIC;
use crate::correlate::Correlation;
use crate::error::Result;
use crate::files::replace_file;
use crate::metric::Metrics;
use crate::model::{Linking, Model, ModelFile};
use crate::paged::{PageFile, Paged, Pages};
use crate::store::{Origin, Outline, Store, codec};
use crate::tuning::PAGE_SIZE;

/// Begins the file. A run with another size of pages cannot read it either.
fn version_mark() -> [u8; 2] {
    [DERIVED_VERSION as u8, PAGE_SIZE.get().ilog2() as u8]
}

/// The instances and metrics that one model gives for the first `events` events of one store.
pub(crate) struct InstanceIndex {
    pub origin: Origin,
    pub events: usize,
    pub model: Model,
    /// In the model's order, as is `metrics`.
    pub correlations: Vec<Correlation>,
    pub metrics: Vec<Metrics>,
    /// How many words each event has. tantivy would round them, and instances add them up.
    pub words: Paged<u32>,
    pub word_total: u64,
    page_file: PageFile,
}

/// Small, since it only says where the pages are. It is replaced whole, which commits them.
pub(super) fn instances_file(archive: &Path) -> PathBuf {
    archive.join(DERIVED_FOLDER).join("instances")
}

impl InstanceIndex {
    pub fn empty(origin: Origin, model: Model) -> Self {
        let correlations = model.correlations.iter().map(|spec| Correlation::new(&spec.linking)).collect();
        let metrics = model.correlations.iter().map(|_| Metrics::default()).collect();
        Self {
            origin,
            events: 0,
            model,
            correlations,
            metrics,
            words: Paged::default(),
            word_total: 0,
            page_file: PageFile::default(),
        }
    }

    /// Changes over to `model`. Correlations that link as before keep their instances, and their metrics until the next update.
    pub fn adopt(&mut self, model: Model) {
        let earlier = std::mem::replace(self, Self::empty(self.origin, model));
        (self.words, self.word_total, self.page_file) = (earlier.words, earlier.word_total, earlier.page_file);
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

    /// Whether there is a file of this version, readable or not.
    pub fn is_saved(archive: &Path) -> bool {
        fs::read(instances_file(archive))
            .is_ok_and(|bytes| bytes.starts_with(&version_mark()) || bytes.get(2..6) != Some(ZSTD_MAGIC))
    }

    /// With the outline of its store. `None` if a file is missing, damaged or of another version; the caller rebuilds then.
    pub fn load(archive: &Path) -> Option<(Self, Outline)> {
        let attempt = || {
            let bytes = fs::read(instances_file(archive)).ok()?;
            let block = bytes.strip_prefix(&version_mark())?;
            let (origin, events, model, correlations, metrics, words, word_total, page_file, mut outline) =
                codec::decode::<(_, _, String, _, _, _, _, PageFile, Outline)>(block).ok()?;
            let model = Model::parse(&ModelFile::new("", model), &[]).ok()?;
            let mut index =
                Self { origin, events, model, correlations, metrics, words, word_total, page_file: page_file.clone() };
            let mut pages = index.pages();
            outline.list_pages(&mut pages);
            page_file.load(&archive.join(DERIVED_FOLDER), pages)?;
            Some((index, outline))
        };
        // A writer can change over to a new file of pages between the two reads.
        attempt().or_else(attempt)
    }

    pub fn save(&mut self, archive: &Path, store: &mut Store) -> Result<()> {
        let (folder, mut page_file) = (archive.join(DERIVED_FOLDER), self.page_file.clone());
        let mut pages = self.pages();
        store.list_pages(&mut pages);
        page_file.save(&folder, pages)?;
        self.page_file = page_file;
        let Self { origin, events, model, correlations, metrics, words, word_total, page_file } = &*self;
        let block = codec::encode(&(
            origin,
            events,
            &model.text,
            correlations,
            metrics,
            words,
            word_total,
            page_file,
            store.outline(),
        ))?;
        replace_file(&instances_file(archive), |out| {
            out.write_all(&version_mark()).and_then(|()| out.write_all(&block))
        })?;
        page_file.remove_earlier_files(&folder);
        Ok(())
    }

    fn pages(&mut self) -> Pages<'_> {
        let mut pages = Pages::new();
        self.words.list_pages(&mut pages);
        self.correlations.iter_mut().for_each(|correlation| correlation.list_pages(&mut pages));
        self.metrics.iter_mut().for_each(|metrics| metrics.list_pages(&mut pages));
        pages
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
