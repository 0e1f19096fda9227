//! Words match whole, so `Exception` does not find `TimeoutException`. This offers what it is a part of.

use foldhash::HashMap;

use super::Results;
use crate::error::Result;
use crate::index::words::words_keeping;
use crate::report::Hit;
use crate::search::{Rank, Search};
use crate::sorting::Arrange;

const MOST_OFFERED: usize = 6;
/// A shorter word is a part of too many.
const SHORTEST_PART: usize = 3;
/// A pasted line has many unknown words, and none is worth a walk through the dictionary.
const MOST_WORDS: usize = 6;

pub(crate) struct LongerWord {
    /// As an event spells it.
    pub word: String,
    pub events: u64,
    /// The query with this word in place of the unknown one.
    pub query: String,
}

impl Results {
    /// Where nothing was found: the commonest words that contain one of the query's, and with which there are hits.
    pub(crate) fn longer_words(&self) -> Result<Vec<LongerWord>> {
        let query = &self.search.query;
        let typed = Vec::from_iter(query.split_whitespace().filter(|typed| typed.chars().all(char::is_alphanumeric)));
        if self.totals().sum() > 0 || typed.len() > MOST_WORDS {
            return Ok(Vec::new());
        }
        let mut offers = Vec::new();
        for typed in typed.into_iter().filter(|typed| typed.chars().count() >= SHORTEST_PART) {
            let Ok([part]) = <[String; 1]>::try_from(words_keeping(typed, &[])) else { continue };
            let mut counts: HashMap<String, u64> = HashMap::default();
            let first = if part.starts_with(char::is_alphabetic) { "a" } else { continue };
            self.snapshot.indexes.words.walk_words(first, |known, events| {
                if known.contains(&part) {
                    *counts.entry(known.to_owned()).or_default() += u64::from(events);
                }
                true
            });
            let mut words = Vec::from_iter(counts.iter().filter(|_| !counts.contains_key(&part)));
            words.arrange_by_key(|&(word, &events)| (std::cmp::Reverse(events), word));
            for (word, &events) in words.into_iter().take(MOST_OFFERED - offers.len()) {
                let word = self.as_spelled(word)?;
                let terms = query.split_whitespace().map(|term| if term == typed { &word } else { term });
                let query = Vec::from_iter(terms).join(" ");
                if self.with(&Search { query: query.clone(), ..self.search.clone() })?.totals().sum() > 0 {
                    offers.push(LongerWord { word, events, query });
                }
            }
        }
        Ok(offers)
    }

    /// The index keeps words in lower case, in which a long name is hard to read.
    fn as_spelled(&self, word: &str) -> Result<String> {
        let found = self.with(&Search { ranks: vec![Rank::Event], ..Search::new(word) })?.hits(0, 1)?;
        let Some(Hit::Event { event, .. }) = found.first() else { return Ok(word.to_owned()) };
        let texts = Vec::from_iter(event.attributes.iter().map(|(_, value)| value.to_text()));
        let runs = texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
        Ok(runs.chain([&*event.event_type]).find(|run| run.to_lowercase() == word).unwrap_or(word).to_owned())
    }
}
