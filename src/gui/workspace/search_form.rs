//! The search as it is typed and ticked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::explore::typed_range;
use crate::{Error, Favour, Rank, Refinement, Result, Search, Sort, Time, Zone};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SearchForm {
    pub query: String,
    pub ranks: BTreeSet<Rank>,
    pub correlations: BTreeSet<String>,
    pub types: BTreeSet<String>,
    pub from: String,
    pub to: String,
    pub last: String,
    /// The earlier search whose hits are the scope.
    pub within: Option<Box<SearchForm>>,
    pub refinements: Vec<Refinement>,
    pub sort: Option<Sort>,
    pub favour: Favour,
}

impl SearchForm {
    pub fn of(search: &Search, zone: &Zone) -> Self {
        let mut form = Self {
            query: search.query.clone(),
            ranks: search.ranks.iter().copied().collect(),
            correlations: search.correlations.iter().cloned().collect(),
            types: search.types.iter().cloned().collect(),
            last: search.last.map_or(String::new(), |last| last.to_string()),
            within: search.within.as_ref().map(|scope| Self::of(scope, zone).into()),
            refinements: search.refinements.clone(),
            sort: search.sort.clone(),
            favour: search.favour.clone(),
            ..Self::default()
        };
        form.set_range(search.from, search.to, zone);
        form
    }

    /// `to` is excluded. Midnights are written as days, and the last of those is included.
    pub fn set_range(&mut self, from: Option<Time>, to: Option<Time>, zone: &Zone) {
        [self.from, self.to] = Search { from, to, zone: zone.clone(), ..Search::default() }.period_texts();
    }

    pub fn refine(&mut self, refinement: Refinement) {
        self.refinements.retain(|known| !known.is_about_the_same(&refinement));
        self.refinements.push(refinement);
    }

    /// Makes the hits the scope of the next search.
    pub fn search_within(&mut self) {
        let scope = std::mem::take(self);
        (self.ranks, self.correlations, self.sort) =
            (scope.ranks.clone(), scope.correlations.clone(), scope.sort.clone());
        self.within = Some(scope.into());
    }

    /// `span` is the archive's, and gives a bare clock time its day.
    pub fn to_search(&self, zone: &Zone, span: Option<(Time, Time)>) -> Result<Search> {
        fn filled(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        let [from, to] = typed_range([&self.from, &self.to].map(|text| filled(text)), zone, span)?;
        let count = |text: &str| {
            text.replace(',', "")
                .parse()
                .map_err(|_| Error::Request(format!("`{text}` is not a number. Write it like 100")))
        };
        Ok(Search {
            query: self.query.clone(),
            ranks: self.ranks.iter().copied().collect(),
            correlations: self.correlations.iter().cloned().collect(),
            types: self.types.iter().cloned().collect(),
            from,
            to,
            last: filled(&self.last).map(count).transpose()?,
            within: self.within.as_ref().map(|scope| scope.to_search(zone, span).map(Box::new)).transpose()?,
            refinements: self.refinements.clone(),
            sort: self.sort.clone(),
            favour: self.favour.clone(),
            zone: zone.clone(),
        })
    }

    pub fn without_filters(&self) -> Self {
        Self { query: self.query.clone(), sort: self.sort.clone(), favour: self.favour.clone(), ..Self::default() }
    }

    pub fn has_filters(&self) -> bool {
        *self != self.without_filters()
    }

    pub fn typed_texts(&self) -> [&String; 4] {
        [&self.query, &self.from, &self.to, &self.last]
    }
}
