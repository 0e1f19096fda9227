//! What to search for.

use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Refinement, Unit};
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

impl<'de> Deserialize<'de> for Rank {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u8::deserialize(deserializer)?.to_string().parse().map_err(de::Error::custom)
    }
}

/// What ranks higher, besides relevance.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Favour {
    /// Later hits count up to three times.
    pub recent: bool,
    /// Hits that match on an event of one of these types count three times.
    pub types: Vec<String>,
}

/// An order other than relevance. Hits without a value come last.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    /// `time`, a metric, an attribute or an expression.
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    /// Of what all the above leave, only what passes these.
    pub refinements: Vec<Refinement>,
    /// `None` orders by relevance.
    pub sort: Option<Sort>,
    /// Shifts the order by relevance.
    pub favour: Favour,
    /// The zone in which dates in the query, and calendar buckets, are read.
    pub zone: Zone,
}

impl Search {
    /// A search at all ranks, with no filter.
    pub fn new(query: impl Into<String>) -> Self {
        Self { query: query.into(), ..Self::default() }
    }

    /// The query and each filter that is on, with a name for each.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let query = Some(self.query.trim()).filter(|query| !query.is_empty()).unwrap_or("*");
        let ranks: Vec<String> = self.ranks.iter().map(|rank| rank.number().to_string()).collect();
        let time = |time: Option<Time>| time.map_or(String::new(), |time| time.readable(&self.zone));
        let parts = [
            ("Query", query.to_owned()),
            ("Rank", ranks.join(", ")),
            ("In", self.correlations.join(", ")),
            ("Type", self.types.join(", ")),
            ("From", time(self.from)),
            ("Before", time(self.to)),
            ("Within", self.within.as_ref().map_or(String::new(), |scope| format!("({scope})"))),
            ("Last", self.last.map_or(String::new(), |last| last.to_string())),
        ];
        let refinements = self.refinements.iter().map(|refinement| ("Only", refinement.to_string()));
        parts.into_iter().filter(|(_, text)| !text.is_empty()).chain(refinements).collect()
    }

    /// All that its period, types and scope leave.
    pub(crate) fn filters_alone(&self) -> Self {
        Self { query: String::new(), refinements: Vec::new(), last: None, ..self.clone() }
    }

    /// The same search at rank 1, whatever its rank and correlation filters say.
    pub(crate) fn among_events(&self) -> Self {
        let within = self.within.as_ref().map(|scope| scope.among_events().into());
        Self { ranks: vec![Rank::Event], correlations: Vec::new(), sort: None, within, ..self.clone() }
    }

    /// A search for all but the values that this one hides.
    pub(crate) fn only_hiding(&self) -> Self {
        let refinements = self.refinements.iter().filter(|own| own.is_hiding()).cloned().collect();
        Self { refinements, zone: self.zone.clone(), ..Self::default() }
    }

    /// This search with those values in sight again.
    #[cfg(feature = "gui")]
    pub(crate) fn without_hiding(&self) -> Self {
        Self { refinements: self.refinements.iter().filter(|own| !own.is_hiding()).cloned().collect(), ..self.clone() }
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

/// On one line: `Vienna London; in WholeCase; last 100`.
impl std::fmt::Display for Search {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.describe().iter().enumerate().try_for_each(|(index, (name, text))| {
            if index == 0 { f.write_str(text) } else { write!(f, "; {} {text}", name.to_lowercase()) }
        })
    }
}
