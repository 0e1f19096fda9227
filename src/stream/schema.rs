//! The columns of a stream, and what a typed name refers to.

use foldhash::{HashMap, HashSet};

use super::plan::{Events, START};
use crate::event::{Catalog, Field, Interner, is_named, names_matching};
use crate::wording::unknown;

/// One column of one source.
pub(super) type SourceColumn = (Events, String);

#[derive(Clone, Default)]
pub(super) struct Schema {
    pub columns: Vec<Column>,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    /// The columns of sources that it passes on, which are read only if a query uses it.
    pub origins: Vec<SourceColumn>,
    /// Whether an aggregate has grouped by it, so that it names a series rather than measures one.
    pub is_group: bool,
}

impl Column {
    pub fn computed(name: &str) -> Self {
        Self { name: name.to_owned(), origins: Vec::new(), is_group: false }
    }
}

impl Schema {
    pub fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        names_matching(name, self.columns.iter().map(|column| column.name.as_str()))
            .first()
            .map(|&found| found as usize)
    }

    /// The column here that stands for a column of `other`: each must be the best match for the name of the other.
    pub fn counterpart(&self, other: &Self, column: usize) -> Option<usize> {
        self.position(&other.columns[column].name)
            .filter(|&own| other.position(&self.columns[own].name) == Some(column))
    }

    /// Besides its own name, a column answers to `event.NAME`, to `Type.NAME`, and to the name that it had in the input.
    pub fn resolve(&self, name: &str, catalog: &Catalog) -> Result<usize, String> {
        let qualified = || {
            let (owner, rest) = name.split_once('.')?;
            let column = self.position(rest)?;
            let is_owner = |(events, _): &SourceColumn| matches!(events, Events::OfType(own) if is_named(own, owner));
            (owner == "event"
                || self.columns[column].origins.iter().all(is_owner) && catalog.event_types(owner).is_some())
            .then_some(column)
        };
        let aliased = || match catalog.field(name).filter(|found| found.event_types.is_none())?.field {
            Field::Type => self.position("type"),
            Field::Time => self.position("time"),
            Field::Attribute(_) => None,
        };
        self.position(name).or((name == "start").then_some(START)).or_else(qualified).or_else(aliased).ok_or_else(
            || match name {
                "end" => "a row's end can still move, so it is no column. Aggregate max(time) instead".into(),
                _ => unknown("column", name, self.columns.iter().map(|column| column.name.as_str())),
            },
        )
    }
}

/// `time`, `type`, and the attributes that events of these types have. `None` stands for all types.
pub(super) fn event_columns(catalog: &Catalog, types: Option<&[u32]>) -> Vec<String> {
    let all: Vec<u32> = (0..catalog.types.len() as u32).collect();
    let mut seen = HashSet::default();
    let mut names = Vec::new();
    for own in types.unwrap_or(&all).iter().map(|&number| &catalog.attributes_of_type[number as usize]) {
        // `City` of one type and `city` of another are one column, but `t` and `T` of the same type are two.
        let mut spellings = HashMap::<String, usize>::default();
        let own = own.iter().map(|&attribute| catalog.attributes.get(attribute));
        own.clone().for_each(|name| *spellings.entry(name.to_lowercase()).or_default() += 1);
        names.extend(own.filter(|name| seen.insert(name.to_lowercase()) || spellings[&name.to_lowercase()] > 1));
    }
    let names: Interner = names.into_iter().collect();
    let names = names
        .iter()
        .map(|name| if matches!(name, "time" | "type") { format!("event.{name}") } else { name.to_owned() });
    ["time".to_owned(), "type".to_owned()].into_iter().chain(names).collect()
}
