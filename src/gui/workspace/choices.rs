//! The expressions that menus offer for the hits in focus.

use super::Scene;
use crate::expr::quote_name;
use crate::{MetricLevels, Scale};

impl Scene<'_> {
    /// The metrics of the correlation in focus.
    pub fn levels(&self) -> impl Iterator<Item = &MetricLevels> {
        self.found.zip(self.focus).into_iter().flat_map(|(found, focus)| found.levels_of(focus))
    }

    /// The attributes that are no times, by name.
    pub fn attributes(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .info
            .attributes
            .iter()
            .filter(|(_, uses)| !uses.kinds.contains(&"time"))
            .map(|(name, _)| name.clone())
            .collect();
        names.sort_by_cached_key(|name| name.to_lowercase());
        names
    }

    /// What hits can be grouped by. The facets come first, since their values repeat.
    pub fn categories(&self) -> Vec<String> {
        let (of_type, time) = if self.focus.is_some() { ("last(type)", "start") } else { ("type", "time") };
        let facets = self
            .insights
            .facets
            .value
            .iter()
            .flatten()
            .skip(1)
            .filter(|facet| facet.distinct > 1)
            .map(|facet| facet.field.clone());
        let shares = self.levels().filter(|levels| levels.scale == Scale::Share).map(|levels| levels.name.clone());
        let first = facets.chain(shares.map(|name| quote_name(&name).into_owned()));
        let buckets = ["month", "week", "day", "weekday", "hour"].map(|bucket| format!("{bucket}({time})"));
        distinct(first.chain([of_type.into()]).chain(buckets).chain(self.attributes()))
    }

    /// What gives each hit a number: the metrics, then the attributes that hold one.
    pub fn numbers(&self) -> Vec<String> {
        let is_number = |kind: &&str| matches!(*kind, "integer" | "decimal");
        let attributes = self
            .info
            .attributes
            .iter()
            .filter(|(_, uses)| uses.kinds.iter().any(is_number) && !uses.kinds.contains(&"list"));
        distinct(
            self.levels()
                .map(|levels| &levels.name)
                .chain(attributes.map(|(name, _)| name))
                .map(|name| quote_name(name).into_owned()),
        )
    }

    pub fn measures(&self) -> Vec<String> {
        let each = self
            .numbers()
            .into_iter()
            .flat_map(|name| ["avg", "median", "sum", "min", "max"].map(|aggregate| format!("{aggregate}({name})")));
        ["count()".into()].into_iter().chain(each).collect()
    }

    pub fn columns(&self) -> Vec<String> {
        let own = if self.focus.is_some() { ["start", "end"] } else { ["type", "time"] };
        let names = self.levels().map(|levels| &levels.name).chain(self.info.attributes.iter().map(|(name, _)| name));
        distinct(own.map(String::from).into_iter().chain(names.map(|name| quote_name(name).into_owned())))
    }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    names.filter(|name| seen.insert(name.clone())).collect()
}
