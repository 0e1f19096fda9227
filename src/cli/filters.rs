//! The flags that every command with a query shares.

use anyhow::Result;
use clap::Args;

use super::arguments::usage_error;
use crate::{Archive, Period, Rank, Refinement, Search, Sort, Zone};

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Filters {
    /// Only hits of this rank: 1 events, 2 sets, 3 bridges (repeatable)
    #[arg(long = "rank", value_name = "1|2|3", value_delimiter = ',')]
    pub ranks: Vec<Rank>,
    /// Only instances of this set or bridge (repeatable)
    #[arg(long = "in", value_name = "CORRELATION")]
    pub correlations: Vec<String>,
    /// Only events of this type, and instances that hold one (repeatable)
    #[arg(long = "type", value_name = "TYPE")]
    pub types: Vec<String>,
    /// Only events from this time on, and instances that hold one
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Only events before this time; a bare date includes that day
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
    /// Only the N hits that start latest, for events and for each correlation
    #[arg(long, value_name = "N")]
    pub last: Option<usize>,
    /// Only hits of this other query; --last then applies to it
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    pub within: Option<String>,
    /// Only hits for which this expression is true, such as 'Delay > 2 * avg(Hours)' (repeatable)
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    pub conditions: Vec<String>,
    /// The zone in which times are read and shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    pub timezone: Zone,
}

impl Filters {
    pub fn search(&self, query: &str, sort: Option<&Sort>) -> Result<Search> {
        // A query may begin with a hyphen, so a mistyped flag would otherwise be searched for.
        if query.starts_with("--") && !query.contains(char::is_whitespace) {
            return Err(usage_error(format!(
                "there is no flag {query}. See --help, or search for it as '\"{query}\"'"
            )));
        }
        let period = |text: &Option<String>| {
            text.as_deref().map(|text| Period::parse(text, &self.timezone).map_err(usage_error)).transpose()
        };
        let filtered = Search {
            query: query.to_owned(),
            ranks: self.ranks.clone(),
            correlations: self.correlations.clone(),
            types: self.types.clone(),
            from: period(&self.from)?.map(Period::start),
            to: period(&self.to)?.map(Period::upper_bound),
            last: self.last,
            sort: sort.cloned(),
            zone: self.timezone.clone(),
            ..Search::default()
        };
        let scoped = match &self.within {
            Some(scope) => Search {
                within: Some(Search { query: scope.clone(), ..filtered.clone() }.into()),
                last: None,
                ..filtered
            },
            None => filtered,
        };
        Ok(Search { refinements: self.conditions.iter().map(|text| Refinement::condition(text)).collect(), ..scoped })
    }

    /// The one correlation that a command is about, or `None` for events. It need not be named where there is only one.
    pub fn subject(&self, archive: &Archive) -> Result<Option<String>> {
        let correlations = archive.info().correlations;
        let at_rank =
            correlations.iter().filter(|(_, found)| self.ranks.is_empty() || self.ranks.contains(&found.rank));
        let candidates: Vec<&str> = at_rank.map(|(name, _)| name.as_str()).collect();
        match (self.correlations.as_slice(), self.ranks.as_slice(), candidates.as_slice()) {
            ([named], ..) => Ok(Some(named.clone())),
            ([], [Rank::Event], _) | ([], [], []) => Ok(None),
            ([], _, [only]) => Ok(Some((*only).to_owned())),
            (.., []) => Err(usage_error("the archive has no correlation of that rank. Use --rank 1 for events")),
            _ => Err(usage_error(format!(
                "this needs one kind of hit. Use --rank 1 for events, or --in with one of {}",
                candidates.join(", ")
            ))),
        }
    }
}

/// An archive with a search in it.
#[derive(Args)]
pub(super) struct Selection {
    /// The archive's folder
    pub archive: std::path::PathBuf,
    /// Which hits to take
    #[arg(allow_hyphen_values = true, default_value = "*")]
    pub query: String,
}

impl Selection {
    /// The archive, the search, and the correlation that it is about.
    pub fn open(&self, filters: &Filters) -> Result<(Archive, Search, Option<String>)> {
        let search = filters.search(&self.query, None)?;
        let archive = super::open(&self.archive)?;
        let correlation = filters.subject(&archive)?;
        Ok((archive, search, correlation))
    }
}
