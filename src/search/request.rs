//! What to search for.

use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::Unit;
use crate::error::{Error, Result};
use crate::event::{Time, Zone};
use crate::index::Snapshot;

/// What kind of thing a hit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    /// Rank 1: a single event.
    Event = 1,
    /// Rank 2: an instance of a correlation set.
    Direct = 2,
    /// Rank 3: an instance of a bridge.
    Bridged = 3,
}

impl Rank {
    /// In the order in which hits are listed.
    pub const ALL: [Self; 3] = [Self::Event, Self::Direct, Self::Bridged];

    /// 1, 2 or 3.
    pub fn number(self) -> u8 {
        self as u8
    }
}

impl FromStr for Rank {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let rank = Self::ALL.into_iter().find(|rank| text.parse() == Ok(rank.number()));
        rank.ok_or_else(|| Error::Request("a rank is 1 (events), 2 (sets) or 3 (bridges)".into()))
    }
}

impl Serialize for Rank {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(self.number())
    }
}

/// An order other than relevance. Hits without a value come last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sort {
    /// `time`, a metric or an attribute.
    pub name: String,
    /// Largest or latest first.
    pub descending: bool,
}

/// Reads `NAME`, `NAME:asc` or `NAME:desc`.
impl FromStr for Sort {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, descending) = match text.rsplit_once(':') {
            Some((name, direction)) if direction.eq_ignore_ascii_case("desc") => (name, true),
            Some((name, direction)) if direction.eq_ignore_ascii_case("asc") => (name, false),
            _ => (text, false),
        };
        Ok(Self { name: name.to_owned(), descending })
    }
}

/// A query with its filters. An empty list leaves that filter off.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Search {
    /// In the query language. Empty, or `*`, matches everything.
    pub query: String,
    /// Only hits of these ranks.
    pub ranks: Vec<Rank>,
    /// Only instances of these sets and bridges.
    pub correlations: Vec<String>,
    /// Only events of these types, and instances that hold one.
    pub types: Vec<String>,
    /// Only events from this time on, and instances that hold one in the range.
    pub from: Option<Time>,
    /// The range ends just before this time.
    pub to: Option<Time>,
    /// Only this many of the hits that start latest, for events and for each correlation.
    pub last: Option<usize>,
    /// Only what is itself a hit of this other search.
    pub within: Option<Box<Search>>,
    /// `None` orders by relevance.
    pub sort: Option<Sort>,
    /// The zone in which dates in the query, and calendar buckets, are read.
    pub zone: Zone,
}

impl Search {
    /// A search at all ranks, with no filter.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }

    /// The units that the rank and correlation filters leave.
    pub(super) fn units(&self, snapshot: &Snapshot) -> Result<Vec<Unit>> {
        let chosen = self
            .correlations
            .iter()
            .map(|name| snapshot.model().correlation(name).map(Unit::Instance))
            .collect::<Result<Vec<_>>>()?;
        let all = [Unit::Event].into_iter().chain((0..snapshot.model().correlations.len()).map(Unit::Instance));
        let is_wanted = |unit: &Unit| {
            (chosen.is_empty() || chosen.contains(unit))
                && (self.ranks.is_empty() || self.ranks.contains(&unit.rank(snapshot)))
        };
        Ok(all.filter(is_wanted).collect())
    }
}
