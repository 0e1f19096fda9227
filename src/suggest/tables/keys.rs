//! Gathers joined columns into keys, names them, and finds the one that is the case.

use std::collections::BTreeMap;

use super::choices::TableRole;
use super::joins::{ColumnPlace, Join};
use super::profile::{ColumnProfile, TableProfile};
use super::roles::{MANY_ROWS, TablePlan};
use crate::sorting::Arrange;

/// Columns that hold the same keys.
pub(super) struct Key {
    pub name: String,
    pub columns: Vec<ColumnPlace>,
    /// The column of the table that has a row for each.
    pub owner: Option<ColumnPlace>,
}

/// How the events of one table hold a key.
pub(super) struct Holding {
    pub table: usize,
    pub attribute: String,
    rows_per_key: f64,
}

pub(super) struct Keys<'a> {
    tables: &'a [TableProfile],
    plans: &'a [TablePlan],
    joins: &'a [Join],
    pub all: Vec<Key>,
    /// The columns that get their key's name.
    pub renamed: BTreeMap<ColumnPlace, String>,
}

/// The keys that make the case, that of its unit first.
pub(super) struct Case {
    pub keys: Vec<usize>,
    /// Another unit that fits as well.
    pub rival: Option<usize>,
    /// Tables with events that no chain of these keys reaches.
    pub left_out: Vec<usize>,
    /// A key that several of its units share, which makes them one case.
    pub shared: Option<usize>,
}

impl<'a> Keys<'a> {
    pub fn new(tables: &'a [TableProfile], plans: &'a [TablePlan], joins: &'a [Join]) -> Self {
        let mut groups: Vec<Vec<ColumnPlace>> = Vec::new();
        let own_keys = (0..tables.len())
            .filter(|&own| plans[own].role == TableRole::Steps)
            .filter_map(|own| Some(vec![(own, tables[own].own_key()?)]));
        for mut group in joins.iter().map(|join| vec![join.to, join.from]).chain(own_keys) {
            let mut merged: Vec<_> =
                groups.extract_if(.., |known| known.iter().any(|own| group.contains(own))).flatten().collect();
            group.retain(|own| !merged.contains(own));
            merged.append(&mut group);
            groups.push(merged);
        }
        groups.sort();
        let mut keys = Self { tables, plans, joins, all: Vec::new(), renamed: BTreeMap::new() };
        groups.into_iter().for_each(|columns| keys.add(columns));
        keys
    }

    fn column(&self, (table, column): ColumnPlace) -> &'a ColumnProfile {
        &self.tables[table].columns[column]
    }

    /// The name that a column has once it is shaped.
    pub fn attribute(&self, place: ColumnPlace) -> String {
        let own = self.column(place).name.as_str();
        let settled = self.plans[place.0].settled.as_ref().map(|shape| shape.renamed(own));
        self.renamed.get(&place).map(String::as_str).or(settled).unwrap_or(own).to_owned()
    }

    fn add(&mut self, columns: Vec<ColumnPlace>) {
        let is_referred_to = |own: &ColumnPlace| self.joins.iter().any(|join| join.to == *own && join.is_reference);
        let is_root = |own: &ColumnPlace| is_referred_to(own) && self.joins.iter().all(|join| join.from != *own);
        let owner = columns.iter().copied().find(is_root).or_else(|| columns.iter().copied().find(is_referred_to));
        let owner = owner.or((columns.len() == 1).then(|| columns[0]));
        // The key of a look-up stays behind in its own table.
        let is_passed_on = |own: &ColumnPlace| {
            self.plans[own.0].attachment.is_none_or(|(key, _)| key != own.1)
                && self.plans[own.0].role != TableRole::Unused
        };
        let passed_on = Vec::from_iter(columns.iter().copied().filter(is_passed_on));
        let is_clear = |name: &str| {
            let has_other = |(table, profile): (usize, &TableProfile)| {
                self.plans[table].has_events()
                    && profile.column(name).is_some_and(|own| !columns.contains(&(table, own)))
            };
            !crate::suggest::names::Name::of_column(name).is_generic()
                && !self.tables.iter().enumerate().any(has_other)
                && self.all.iter().all(|known| !known.name.eq_ignore_ascii_case(name))
        };
        let mut candidates = passed_on.clone();
        candidates.arrange_by_key(|own| (self.plans[own.0].settled.is_none(), Some(*own) != owner));
        let made_up = format!("{}_id", self.tables[owner.unwrap_or(columns[0]).0].words.noun());
        let names = candidates.iter().chain(&columns).map(|&own| self.attribute(own));
        let numbered = (2..).map(|number| format!("{made_up}_{number}"));
        let name = names.chain([made_up.clone()]).chain(numbered).find(|name| is_clear(name)).unwrap_or_default();
        // A set can name several attributes, and a look-up only one.
        let is_looked_up = passed_on.len() < columns.len();
        let renamed = Vec::from_iter(passed_on.into_iter().filter(|&own| {
            let attribute = self.attribute(own);
            self.plans[own.0].settled.is_none()
                && !attribute.eq_ignore_ascii_case(&name)
                && (is_looked_up || !is_clear(&attribute))
        }));
        self.renamed.extend(renamed.into_iter().map(|own| (own, name.clone())));
        self.all.push(Key { name, columns, owner });
    }

    pub fn has_events(&self, table: usize) -> bool {
        self.plans[table].has_events()
    }

    /// The tables whose events have the key: in a column of their own, or through their lines or a look-up.
    pub fn holdings(&self, key: usize) -> Vec<Holding> {
        let mut holdings: Vec<Holding> = Vec::new();
        let columns = self.all[key].columns.iter().copied();
        let (direct, attached): (Vec<_>, Vec<_>) = columns.partition(|own| self.plans[own.0].has_events());
        for own in direct.into_iter().chain(attached) {
            let (attribute, rows_per_key) = (self.attribute(own), self.column(own).rows_per_key());
            let holding = match self.plans[own.0].attachment {
                None if !self.plans[own.0].has_events() => continue,
                None if crate::suggest::names::Name::of_column(&attribute).is_generic() => continue,
                None => Holding { table: own.0, attribute, rows_per_key },
                Some((own_key, (table, _))) if own_key != own.1 && self.plans[table].has_events() => {
                    let rows_per_key = rows_per_key / self.column((own.0, own_key)).rows_per_key();
                    Holding { table, attribute: format!("{}:{attribute}", self.tables[own.0].name), rows_per_key }
                }
                Some(_) => continue,
            };
            holdings.extend(holdings.iter().all(|known| known.table != holding.table).then_some(holding));
        }
        holdings
    }

    /// The table with events that has a row for each key.
    fn unit(&self, key: usize) -> Option<usize> {
        self.all[key].owner.map(|(table, _)| table).filter(|&table| self.plans[table].role == TableRole::Steps)
    }

    /// Whether it is the key of a customer, a product or the like, which many cases share.
    fn is_party(&self, key: usize) -> bool {
        let Key { name, owner, .. } = &self.all[key];
        let is_named_so = crate::suggest::names::Name::of_column(name).is_party()
            || owner.is_some_and(|own| self.tables[own.0].words.is_party());
        let is_shared = |holding: &Holding| {
            let is_borrowed = holding.attribute.contains(':');
            is_borrowed || (self.plans[holding.table].role == TableRole::Steps && holding.rows_per_key >= MANY_ROWS)
        };
        self.unit(key).is_none() && (is_named_so || self.holdings(key).iter().all(is_shared))
    }

    /// The keys and tables that are reached from `key` without melting cases together. `upwards` also follows a
    /// reference to a row that several units may share.
    fn reach(&self, key: usize, upwards: bool) -> (Vec<usize>, Vec<usize>, Option<usize>) {
        let mut tables = Vec::from_iter(self.holdings(key).iter().map(|holding| holding.table));
        let (mut keys, mut shared) = (vec![key], None);
        loop {
            let extension = |other: usize| {
                let holdings = self.holdings(other);
                let is_own = self.unit(other).is_some_and(|unit| tables.contains(&unit));
                let reached = holdings.iter().filter(|own| tables.contains(&own.table));
                let sharing =
                    reached
                        .map(|own| {
                            if is_own || self.plans[own.table].role == TableRole::Log { 1.0 } else { own.rows_per_key }
                        })
                        .reduce(f64::max)?;
                let is_new = holdings.iter().any(|own| !tables.contains(&own.table));
                (is_new && !self.is_party(other) && (is_own || (upwards && sharing <= MANY_ROWS)))
                    .then_some((other, sharing))
            };
            let Some((other, sharing)) = (0..self.all.len()).filter_map(extension).min_by(|a, b| a.1.total_cmp(&b.1))
            else {
                return (keys, tables, shared);
            };
            shared = shared.or((sharing > 1.0).then_some(other));
            tables.extend(Vec::from_iter(
                self.holdings(other).iter().map(|own| own.table).filter(|own| !tables.contains(own)),
            ));
            keys.push(other);
        }
    }

    /// The unit that begins the process and goes through most of its steps, unless one is `wanted`.
    pub fn case(&self, wanted: Option<usize>) -> Option<Case> {
        let fitness = |key: usize| {
            let is_preceded = |join: &Join| {
                Some(join.to) == self.all[key].owner
                    && join.precedes
                    && self.plans[join.from.0].role == TableRole::Steps
            };
            let steps: usize = self.reach(key, false).1.iter().map(|&table| self.plans[table].steps.len().max(1)).sum();
            (!self.joins.iter().any(is_preceded), steps)
        };
        let mut ranked =
            Vec::from_iter((0..self.all.len()).filter(|&key| !self.is_party(key) && !self.holdings(key).is_empty()));
        ranked.arrange_by_key(|&key| {
            let (own, size) = (self.all[key].columns[0], self.all[key].columns.len());
            std::cmp::Reverse((fitness(key), self.unit(key).is_some(), size, self.column(own).key_count()))
        });
        let first = wanted.or(ranked.first().copied())?;
        let (keys, reached, shared) = self.reach(first, true);
        let is_rival = |&other: &usize| {
            wanted.is_none()
                && !keys.contains(&other)
                && fitness(other) == fitness(first)
                && self.all[other].columns.len() >= self.all[first].columns.len()
        };
        let left_out =
            (0..self.tables.len()).filter(|own| self.plans[*own].has_events() && !reached.contains(own)).collect();
        Some(Case { rival: ranked.into_iter().find(is_rival), keys, left_out, shared })
    }

    /// The key that a user's word means: by its name, a column's, or that of its table.
    pub fn named(&self, name: &str) -> Option<usize> {
        let is = |own: &str| own.eq_ignore_ascii_case(name);
        let is_column = |&(table, column): &ColumnPlace| {
            let own = &self.column((table, column)).name;
            is(own) || is(&format!("{}.{own}", self.tables[table].name))
        };
        let is_table = |key: &Key| {
            key.owner.is_some_and(|(table, _)| is(&self.tables[table].name) || is(&self.tables[table].words.noun()))
        };
        let found = self.all.iter().position(|key| is(&key.name) || is_table(key));
        found
            .or_else(|| self.all.iter().position(|key| key.columns.iter().any(is_column)))
            .filter(|&key| !self.holdings(key).is_empty())
    }
}
