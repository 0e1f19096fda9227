//! A search's results, with what the views need at once.

use std::sync::Arc;

use crate::gui::jobs::Pages;
use crate::{Archive, Hit, Info, MetricLevels, Rank, Result, Results, Search, Totals, Value};

const LONGEST_LIT_WHOLE: usize = 40;

/// A hit with the reason why it is one.
pub(super) struct Card {
    pub hit: Hit,
    /// For an event: whether the query asks for each attribute.
    pub highlights: Vec<bool>,
    /// For an instance: the values that the query asks for.
    pub matched_values: Vec<(String, Value<'static>)>,
}

pub(super) fn cards(results: &Results, rank: Rank, offset: usize) -> Result<Vec<Card>> {
    let card = |mut hit: Hit| {
        Ok(match &mut hit {
            Hit::Event { event, .. } => {
                let highlights = results.highlights(event);
                *event = results.excerpt(event.clone());
                Card { highlights, matched_values: Vec::new(), hit }
            }
            Hit::Instance(instance) => {
                Card { highlights: Vec::new(), matched_values: results.matched_values(instance.id)?, hit }
            }
        })
    };
    results.hits_at(rank, offset, Pages::<Card>::SIZE)?.into_iter().map(card).collect()
}

/// Results that jobs can be keyed by: two are equal only if they are the same.
#[derive(Clone)]
pub(super) struct SharedResults(pub Arc<Results>);

impl PartialEq for SharedResults {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

pub(super) struct Found {
    pub results: SharedResults,
    pub search: Search,
    pub totals: Totals,
    pub levels: Vec<MetricLevels>,
    /// The first page of each rank, until the list takes them.
    pub first_cards: Option<[Vec<Card>; 3]>,
}

impl Found {
    pub fn search(archive: &Archive, search: Search) -> Result<Self> {
        let results = archive.search(&search)?;
        let [events, direct, bridged] = Rank::ALL.map(|rank| cards(&results, rank, 0));
        Ok(Self {
            totals: results.totals(),
            levels: results.metrics(),
            first_cards: Some([events?, direct?, bridged?]),
            results: SharedResults(results.into()),
            search,
        })
    }

    /// A value that the query asks for, cut into pieces that are lit or not. A short one is lit whole.
    pub fn lit_pieces<'t>(&self, attribute: &str, text: &'t str) -> Vec<(&'t str, bool)> {
        let words =
            if text.len() > LONGEST_LIT_WHOLE { self.results.0.matched_words(attribute, text) } else { Vec::new() };
        let (mut pieces, mut end) = (Vec::new(), 0);
        for word in words {
            pieces.extend([(&text[end..word.start], false), (&text[word.clone()], true)]);
            end = word.end;
        }
        pieces.push((&text[end..], pieces.is_empty()));
        pieces
    }

    pub fn levels_of<'a>(&'a self, correlation: &'a str) -> impl Iterator<Item = &'a MetricLevels> {
        self.levels.iter().filter(move |levels| levels.correlation == correlation)
    }

    /// The correlation that metrics and tables are about: the chosen one, or else the widest that has hits.
    pub fn focus<'a>(&self, info: &'a Info, chosen: Option<&str>) -> Option<&'a str> {
        let searched = info.correlations.iter().rev().filter(|(name, _)| self.levels_of(name).next().is_some());
        let best = searched
            .max_by_key(|(name, found)| (Some(name.as_str()) == chosen, self.results.0.total_in(name) > 0, found.rank));
        best.map(|(name, _)| name.as_str())
    }
}
