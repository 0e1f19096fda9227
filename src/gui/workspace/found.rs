//! A search's results, with what the views need at once.

use super::place::Focus;
use crate::LongerWord;
use crate::gui::jobs::{Jobs, Latest, Pages, Shared};
use crate::process::ReadyFigure;
use crate::{Archive, Facet, Hit, Info, MetricLevels, Progress, Rank, Result, Results, Search, Totals, Value};

const LONGEST_LIT_WHOLE: usize = 40;

/// A hit with the reason why it is one.
#[derive(Clone)]
pub(crate) struct Card {
    pub hit: Hit,
    /// For an event: whether the query asks for each attribute.
    pub highlights: Vec<bool>,
    /// For an instance: the values that the query asks for.
    pub matched_values: Vec<(String, Value<'static>)>,
}

pub(crate) fn cards(results: &Results, rank: Rank, offset: usize) -> Result<Vec<Card>> {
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

pub(crate) struct Found {
    pub results: Shared<Results>,
    pub search: Search,
    pub totals: Totals,
    pub levels: Vec<MetricLevels>,
    /// Where hits are many, they show before the figures over them are there.
    lacks_figures: bool,
    /// A query that has hits, where this one has none.
    pub correction: Option<String>,
    /// The words that contain one for which nothing was found.
    pub longer_words: Vec<LongerWord>,
    /// The first page of each rank.
    pub first_cards: [Vec<Card>; 3],
}

impl Found {
    pub fn search(archive: &Archive, search: Search, progress: &Progress) -> Result<Self> {
        let results = archive.search_with(&search, progress)?;
        results.score(progress)?;
        let [events, direct, bridged] = Rank::ALL.map(|rank| cards(&results, rank, 0));
        let (levels, lacks_figures) = results.quick_metrics(progress)?;
        Ok(Self {
            totals: results.totals(),
            levels: worth_showing(levels),
            lacks_figures,
            first_cards: [events?, direct?, bridged?],
            longer_words: results.longer_words()?,
            correction: results.did_you_mean()?,
            results: Shared(results.into()),
            search,
        })
    }

    /// Has the missing figures worked out by `job`, and takes them in once they are there.
    pub fn complete(&mut self, jobs: &Jobs, job: &mut LevelsJob) {
        if self.lacks_figures {
            job.ask(jobs, &self.results, || {
                |results: Shared<Results>, progress: &Progress| results.metrics_with(progress)
            });
            if let Some(levels) = job.current() {
                (self.levels, self.lacks_figures) = (worth_showing(levels.clone()), false);
            }
        }
    }

    /// A value that the query asks for, cut into pieces that are lit or not. A short one is lit whole.
    pub fn lit_pieces<'t>(&self, attribute: &str, text: &'t str) -> Vec<(&'t str, bool)> {
        let words =
            if text.len() > LONGEST_LIT_WHOLE { self.results.matched_words(attribute, text) } else { Vec::new() };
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

    pub fn has_searched(&self, correlation: Option<&str>) -> bool {
        match correlation {
            Some(name) => self.levels_of(name).next().is_some(),
            None => {
                self.search.correlations.is_empty()
                    && (self.search.ranks.is_empty() || self.search.ranks.contains(&Rank::Event))
            }
        }
    }

    /// The correlation that the views are about, or `None` for events: the chosen one, else the case, else the widest with hits.
    pub fn focus<'a>(&self, info: &'a Info, chosen: &Focus) -> Option<&'a str> {
        let correlations = info
            .correlations
            .iter()
            .rev()
            .map(|(name, found)| (Some(name.as_str()), found.rank, self.results.total_in(name)));
        let searched =
            correlations.chain([(None, Rank::Event, self.totals.rank1)]).filter(|(name, ..)| self.has_searched(*name));
        let is_chosen = |name: Option<&str>| match chosen {
            Focus::Widest => false,
            Focus::Events => name.is_none(),
            Focus::Correlation(chosen) => name == Some(chosen),
        };
        let is_case = |name| info.correlations.iter().any(|(own, found)| found.case && Some(own.as_str()) == name);
        searched.max_by_key(|&(name, rank, hits)| (hits > 0, is_chosen(name), is_case(name), rank))?.0
    }
}

/// Where steps have ends, `elapsed` is how long a case took, and a second span beside it only confuses.
fn worth_showing(mut levels: Vec<MetricLevels>) -> Vec<MetricLevels> {
    if levels.iter().any(|own| own.is_built_in && own.name == "elapsed") {
        levels.retain(|own| !own.is_built_in || own.name != "duration");
    }
    levels
}

pub(crate) type LevelsJob = Latest<Shared<Results>, Vec<MetricLevels>>;

/// Results with the correlation in focus.
pub(crate) type Hits = (Shared<Results>, Option<String>);

/// What is worked out for every result without being asked for.
#[derive(Default)]
pub(crate) struct Insights {
    pub facets: Latest<Hits, Vec<Facet>>,
    /// By the correlation in focus.
    pub ready_figures: Latest<String, Vec<ReadyFigure>>,
}

impl Insights {
    pub fn keep_current(&mut self, jobs: &Jobs, found: &Found, focus: Option<&str>) {
        if let Some(focus) = focus {
            self.ready_figures.ask(jobs, &focus.to_owned(), || {
                let results = found.results.clone();
                move |focus: String, progress: &Progress| results.ready_figures(&focus, progress)
            });
        }
        let hits = (found.results.clone(), focus.map(str::to_owned));
        self.facets.ask(jobs, &hits, || {
            |(results, focus): Hits, progress: &Progress| results.facets(focus.as_deref(), progress)
        });
    }
}
