//! Adds events to the rank 1 index.

use std::fs;
use std::path::Path;

use tantivy::merge_policy::LogMergePolicy;
use tantivy::schema::{FAST, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::store::Compressor;
use tantivy::{Directory, Index, IndexSettings, IndexWriter, TantivyDocument, TantivyError};

use super::directory::PatientDirectory;
use super::text::{Coverage, EVENT_FIELD, TextIndex, WORDS_FIELD, text_folder};
use super::tokenizer::PreparedWords;
use super::words::{append_words, camel_case_parts};
use crate::error::{Error, Result};
use crate::event::{Batch, Column, TextPool};
use crate::files::clear_folder;
use crate::parallel::ParMap;
use crate::store::Store;

const USUAL_ROW_BYTES: usize = 192;
const TOKENIZER: &str = "prepared";
const MEMORY_PER_THREAD: usize = 64 << 20;
const MOST_THREADS: usize = 8;
/// Larger segments are left alone: merging them costs much of an import's time, and saves a search little.
const MOST_EVENTS_TO_MERGE: usize = 100_000;

pub(crate) struct TextWriter {
    index: Index,
    /// Started with the first batch, since it brings threads and memory.
    writer: Option<IndexWriter>,
    coverage: Coverage,
}

impl TextWriter {
    /// Continues the index of this archive, or starts afresh if it is missing, damaged or another store's.
    pub fn open(archive: &Path, store: &Store) -> Result<Self> {
        let folder = text_folder(archive);
        if let Some(coverage) = TextIndex::open(archive, store, 0)
            .map(|text| text.coverage)
            .filter(|known| store.knows_outline && store.is_boundary(known.events))
        {
            return Ok(Self { index: Index::open(PatientDirectory::open(&folder)?)?, writer: None, coverage });
        }
        // Segments that are left over are harmless without the file that lists them.
        clear_folder(&folder);
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let settings = IndexSettings {
            docstore_compression: Compressor::None,
            docstore_compress_dedicated_thread: false,
            ..IndexSettings::default()
        };
        let index = Index::create(PatientDirectory::open(&folder)?, schema(), settings)?;
        let mut fresh = Self { index, writer: None, coverage: Coverage::empty(store) };
        fresh.writer()?;
        fresh.finish()?;
        Ok(fresh)
    }

    pub fn event_count(&self) -> usize {
        self.coverage.events
    }

    fn writer(&mut self) -> Result<&IndexWriter> {
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                self.index.tokenizers().register(TOKENIZER, PreparedWords::default());
                let threads = rayon::current_num_threads().min(MOST_THREADS);
                let writer = self.index.writer_with_num_threads(threads, threads * MEMORY_PER_THREAD)?;
                let mut policy = LogMergePolicy::default();
                policy.set_max_docs_before_merge(MOST_EVENTS_TO_MERGE);
                writer.set_merge_policy(Box::new(policy));
                writer
            }
        };
        Ok(self.writer.insert(writer))
    }

    /// Indexes the next batch.
    pub fn add(&mut self, batch: &BatchWords) -> Result<()> {
        let (schema, first) = (self.index.schema(), self.coverage.events as u64);
        let (words_field, event_field) = (schema.get_field(WORDS_FIELD)?, schema.get_field(EVENT_FIELD)?);
        let writer = self.writer()?;
        for (event, words) in (first..).zip(&batch.rows) {
            let mut document = TantivyDocument::with_capacity(words.len() + 16);
            document.add_text(words_field, words);
            document.add_u64(event_field, event);
            writer.add_document(document)?;
        }
        self.coverage.events += batch.rows.len();
        Ok(())
    }

    /// Makes what was added durable and searchable, and records how far the index reaches.
    pub fn commit(&mut self) -> Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        let mut commit = writer.prepare_commit()?;
        commit.set_payload(&serde_json::json!(self.coverage).to_string());
        commit.commit()?;
        // tantivy renames its list of segments into place, and leaves that name unsynced.
        Ok(self.index.directory().sync_directory().map_err(TantivyError::from)?)
    }

    /// Commits, and waits for the merges that this sets off.
    pub fn finish(&mut self) -> Result<()> {
        self.commit()?;
        Ok(self.writer.take().map_or(Ok(()), IndexWriter::wait_merging_threads)?)
    }
}

pub(super) fn schema() -> Schema {
    let indexing = TextFieldIndexing::default()
        .set_tokenizer(TOKENIZER)
        .set_index_option(IndexRecordOption::WithFreqsAndPositions)
        .set_fieldnorms(false);
    let mut schema = Schema::builder();
    schema.add_text_field(WORDS_FIELD, TextOptions::default().set_indexing_options(indexing));
    schema.add_u64_field(EVENT_FIELD, FAST);

    schema.build()
}

/// The words of each event of a batch.
pub(crate) struct BatchWords {
    rows: Vec<String>,
    pub counts: Vec<u32>,
}

impl BatchWords {
    /// Text is split into words once for each distinct value.
    pub fn new(batch: &Batch) -> Self {
        let mut types = Prepared::default();
        for name in batch.head.type_names.iter() {
            types.push([name].into_iter().chain(camel_case_parts(name).as_deref()));
        }
        let dictionaries: Vec<Prepared> = batch.columns.iter().par_map(Prepared::of_column).collect();
        let rows = (0..batch.len()).map(|_| String::with_capacity(USUAL_ROW_BYTES)).collect();
        let mut words = Self { rows, counts: vec![0; batch.len()] };
        batch.head.types.iter().enumerate().for_each(|(row, &event_type)| words.append(row, &types, event_type));
        for (column, dictionary) in batch.columns.iter().zip(&dictionaries) {
            for (row, code) in column.cells() {
                column.scalars(&code).iter().for_each(|&scalar| words.append(row, dictionary, scalar));
            }
        }
        words
    }

    fn append(&mut self, row: usize, dictionary: &Prepared, code: u32) {
        self.rows[row].push_str(dictionary.words.get(code));
        self.counts[row] += dictionary.counts[code as usize];
    }
}

/// The words of each entry of a dictionary, in the form that [`PreparedWords`] reads.
#[derive(Default)]
struct Prepared {
    words: TextPool,
    counts: Vec<u32>,
}

impl Prepared {
    fn of_column(column: &Column) -> Self {
        let mut prepared = Self::default();
        (0..column.code_count()).for_each(|code| prepared.push([column.text(code)]));
        prepared
    }

    fn push<'a>(&mut self, values: impl IntoIterator<Item = &'a str>) {
        let mut count = 0;
        self.words.push_with(|words| {
            for value in values {
                count += append_words(value, words);
                words.push(' ');
            }
        });
        self.counts.push(count);
    }
}
