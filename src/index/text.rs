//! Reads the rank 1 index: which events hold a word or a phrase, and how often.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tantivy::columnar::ColumnValues;
use tantivy::index::{SegmentComponent, SegmentMeta};
use tantivy::postings::{Postings, TermInfo};
use tantivy::schema::IndexRecordOption;
use tantivy::{Directory, DocId, DocSet, Index, InvertedIndexReader, SegmentReader, TERMINATED, TantivyError};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::instances::instances_file;
use super::text_writer::schema;
use super::{DERIVED_FOLDER, DERIVED_VERSION, Phrase, WordPattern};
use crate::error::{Error, Result};
use crate::event::Position;
use crate::parallel::ParMap;
use crate::sorting::Arrange;
use crate::store::{Origin, Store};

pub(super) const WORDS_FIELD: &str = "words";
pub(super) const EVENT_FIELD: &str = "event";

const VERIFIED_BYTES: u64 = 8 << 20;

pub(super) fn text_folder(archive: &Path) -> PathBuf {
    archive.join(DERIVED_FOLDER).join("text")
}

impl From<TantivyError> for Error {
    fn from(error: TantivyError) -> Self {
        // An indexing thread keeps its own error to itself.
        let error = if matches!(error, TantivyError::ErrorInThread(_)) {
            "a file could not be written".into()
        } else {
            error.to_string()
        };
        Self::Storage(format!(
            "the search index failed: {error}. Check that the disk has room; `eventcloud check --repair` rebuilds the index"
        ))
    }
}

/// Which events an index reflects. It is the payload of each commit.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Coverage {
    version: u32,
    origin: Origin,
    pub events: usize,
}

impl Coverage {
    pub fn empty(store: &Store) -> Self {
        Self { version: DERIVED_VERSION, origin: store.origin, events: 0 }
    }
}

/// Events with how often something occurs in each. An event may be listed more than once.
pub(crate) type Occurrences = Vec<(Position, u32)>;

pub(crate) struct TextIndex {
    segments: Vec<Segment>,
    pub(super) coverage: Coverage,
    /// The index may be ahead of the snapshot while another process imports; later events are left out.
    visible_events: usize,
}

struct Segment {
    words: Arc<InvertedIndexReader>,
    events: Arc<dyn ColumnValues<u64>>,
}

impl TextIndex {
    /// `None` unless the index is readable, belongs to `store`, and holds the first `visible_events` events.
    pub fn open(archive: &Path, store: &Store, visible_events: usize) -> Option<Self> {
        let attempt = || {
            let index = Index::open_in_dir(text_folder(archive)).ok()?;
            let meta = index.load_metas().ok()?;
            let coverage: Coverage = serde_json::from_str(meta.payload.as_deref()?).ok()?;
            let is_whole =
                meta.segments.iter().map(|segment| segment.max_doc() as usize).sum::<usize>() == coverage.events;
            (is_whole && meta.schema == schema() && are_files_sound(archive, &index, &meta.segments)).then_some(())?;
            // Segments are opened directly: tantivy's own reader takes a lock file, which a read-only place refuses.
            let segments = meta.segments.into_iter().map(|segment| Segment::open(&index.segment(segment)));
            Some(Self { segments: segments.collect::<Result<_>>().ok()?, coverage, visible_events })
        };
        // A writer's merge can remove a segment between the listing and the opening.
        let text = attempt().or_else(attempt)?;
        let Coverage { version, origin, events } = text.coverage;
        (version == DERIVED_VERSION && origin == store.origin && events >= visible_events).then_some(text)
    }

    pub fn find(&self, phrase: &Phrase) -> Result<Occurrences> {
        const RUN: usize = 256;
        let in_segment = |segment: &Segment| {
            let mut found = segment.find(phrase)?;
            for run in found.chunks_mut(RUN) {
                let (mut documents, mut events) = ([0; RUN], [0; RUN]);
                documents.iter_mut().zip(&*run).for_each(|(slot, (document, _))| *slot = *document);
                segment.events.get_vals(&documents[..run.len()], &mut events[..run.len()]);
                run.iter_mut().zip(events).for_each(|((number, _), event)| *number = event as Position);
            }
            found.retain(|(event, _)| (*event as usize) < self.visible_events);
            Ok(found)
        };
        Ok(self.segments.iter().par_map(in_segment).collect::<tantivy::Result<Vec<_>>>()?.concat())
    }

    /// Of how often each event has each word. `None` if a checksum fails, which is all that vouches for the positions:
    /// they depend on the order of a batch's columns, which a merge may change.
    pub(super) fn digest(&self, archive: &Path) -> Option<u64> {
        Index::open_in_dir(text_folder(archive)).ok()?.validate_checksum().ok().filter(|damaged| damaged.is_empty())?;
        let of_segment = |segment: &Segment| {
            let (mut terms, mut sum) = (segment.words.terms().stream().ok()?, 0_u64);
            while let Some((word, term)) = terms.next() {
                let (word, documents) = (xxh3_64(word), segment.documents(std::slice::from_ref(term)).ok()?);
                let counts = documents
                    .into_iter()
                    .map(|(document, count)| segment.events.get_val(document) << 32 | u64::from(count));
                sum = counts.map(|count| xxh3_64_with_seed(&count.to_le_bytes(), word)).fold(sum, u64::wrapping_add);
            }
            Some(sum)
        };
        self.segments.par_iter().map(of_segment).try_reduce(|| 0, |a, b| Some(a.wrapping_add(b)))
    }

    /// Calls `visit` with each word from `first` on, for as long as it returns true, and with how many events hold it.
    /// A word comes once for each segment.
    pub fn walk_words(&self, first: &str, mut visit: impl FnMut(&str, u32) -> bool) -> Result<()> {
        for segment in &self.segments {
            let mut stream = segment.words.terms().range().ge(first).into_stream().map_err(TantivyError::from)?;
            while stream.advance()
                && std::str::from_utf8(stream.key()).is_ok_and(|word| visit(word, stream.value().doc_freq))
            {
            }
        }
        Ok(())
    }
}

/// Every file must be there with its end. Reading all would slow each opening, so checksums are verified for the files
/// that have changed since the last commit and for as many others as `VERIFIED_BYTES` allows, the smallest first.
fn are_files_sound(archive: &Path, index: &Index, segments: &[SegmentMeta]) -> bool {
    use SegmentComponent::{FastFields, FieldNorms, Positions, Postings, Store, Terms};
    let modified = |file: PathBuf| file.metadata().and_then(|metadata| metadata.modified()).ok();
    let committed = modified(instances_file(archive));
    let names = segments.iter().flat_map(|segment| {
        [Postings, Positions, FastFields, FieldNorms, Terms, Store].map(|part| segment.relative_path(part))
    });
    let sized = |name: PathBuf| {
        // tantivy panics on a file that is too short to end in its length.
        let size = text_folder(archive).join(&name).metadata().ok().map(|file| file.len()).filter(|size| *size >= 8)?;
        index.directory().open_read(&name).is_ok().then_some((size, name))
    };
    let files: Option<Vec<_>> = names.map(sized).collect();
    let Some(mut files) = files else { return false };
    files.sort_unstable();
    let mut bytes = 0;
    files.retain(|(size, name)| {
        bytes += size;
        bytes <= VERIFIED_BYTES || modified(text_folder(archive).join(name)) > committed
    });
    files.par_iter().all(|(_, name)| index.directory().validate_checksum(name).unwrap_or(false))
}

impl Segment {
    fn open(segment: &tantivy::Segment) -> Result<Self> {
        let reader = SegmentReader::open(segment)?;

        Ok(Self {
            words: reader.inverted_index(reader.schema().get_field(WORDS_FIELD)?)?,
            events: reader.fast_fields().u64(EVENT_FIELD)?.first_or_default_col(0),
        })
    }

    /// Every term that the pattern matches, however many that is.
    fn terms(&self, pattern: &WordPattern) -> tantivy::Result<Vec<TermInfo>> {
        if let WordPattern::Exact(word) = pattern {
            return Ok(self.words.terms().get(word)?.into_iter().collect());
        }
        let mut stream = self.words.terms().range().ge(pattern.prefix()).into_stream()?;
        let mut terms = Vec::new();
        while stream.advance() && stream.key().starts_with(pattern.prefix().as_bytes()) {
            if std::str::from_utf8(stream.key()).is_ok_and(|word| pattern.matches(word)) {
                terms.push(stream.value().clone());
            }
        }
        Ok(terms)
    }

    fn documents(&self, terms: &[TermInfo]) -> tantivy::Result<Vec<(DocId, u32)>> {
        let mut found = Vec::with_capacity(terms.iter().map(|term| term.doc_freq as usize).sum());
        for term in terms {
            let mut blocks = self.words.read_block_postings_from_terminfo(term, IndexRecordOption::WithFreqs)?;
            while !blocks.docs().is_empty() {
                found.extend(blocks.docs().iter().copied().zip(blocks.freqs().iter().copied()));
                blocks.advance();
            }
        }
        Ok(found)
    }

    fn find(&self, phrase: &Phrase) -> tantivy::Result<Vec<(DocId, u32)>> {
        let words = phrase.0.iter().map(|pattern| self.terms(pattern)).collect::<tantivy::Result<Vec<_>>>()?;
        if let [word] = words.as_slice() {
            return self.documents(word);
        }
        // The rarest word goes first, so that the others' positions are read only where it occurs.
        let mut words: Vec<(u32, Vec<TermInfo>)> = (0..).zip(words).collect();
        words.arrange_by_key(|(_, terms)| terms.iter().map(|term| u64::from(term.doc_freq)).sum::<u64>());
        let mut starts: Option<Vec<(DocId, u32)>> = None;
        for (offset, terms) in &words {
            let mut candidates: Option<Vec<DocId>> =
                starts.as_ref().map(|starts| starts.iter().map(|(document, _)| *document).collect());
            candidates.iter_mut().for_each(Vec::dedup);
            if candidates.as_ref().is_some_and(Vec::is_empty) {
                break;
            }
            let mut here = self.phrase_starts(terms, *offset, candidates.as_deref())?;
            here.retain(|start| starts.as_ref().is_none_or(|starts| starts.binary_search(start).is_ok()));
            starts = Some(here);
        }
        Ok(starts.into_iter().flatten().map(|(document, _)| (document, 1)).collect())
    }

    /// Where a phrase would begin if one of `terms` were its word number `offset`, in ascending order.
    fn phrase_starts(
        &self,
        terms: &[TermInfo],
        offset: u32,
        candidates: Option<&[DocId]>,
    ) -> tantivy::Result<Vec<(DocId, u32)>> {
        let (mut starts, mut positions) = (Vec::new(), Vec::new());
        for term in terms {
            let mut postings =
                self.words.read_postings_from_terminfo(term, IndexRecordOption::WithFreqsAndPositions)?;
            let mut ahead = candidates;
            while postings.doc() != TERMINATED {
                let document = postings.doc();
                // Seeking skips most of a common word, such as the `inv` of `INV-1042`.
                match ahead {
                    Some([]) => break,
                    Some([next, ..]) if *next > document => _ = postings.seek(*next),
                    Some(all @ [next, ..]) if *next < document => {
                        ahead = Some(&all[all.partition_point(|candidate| *candidate < document)..]);
                    }
                    _ => {
                        postings.positions(&mut positions);
                        starts.extend(
                            positions.iter().filter_map(|position| Some((document, position.checked_sub(offset)?))),
                        );
                        ahead = ahead.map(|all| &all[1..]);
                        postings.advance();
                    }
                }
            }
        }
        starts.sort_unstable();
        Ok(starts)
    }
}
