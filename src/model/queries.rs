//! Named temporal queries. They are bound when they run, since a template means nothing without its arguments.

use serde::{Deserialize, Serialize};
use toml::Spanned;
use toml_edit::{Array, Table, Value};

use super::measures::write_settings;
use super::{Model, Threshold};
use crate::event::names_matching;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct QueryDeclaration {
    pub name: Spanned<String>,
    #[serde(default)]
    pub params: Vec<Spanned<String>>,
    pub text: String,
    pub tile: Option<String>,
    pub unit: Option<String>,
    pub warn_above: Option<Spanned<toml::Value>>,
    pub warn_below: Option<Spanned<toml::Value>>,
}

/// A temporal query in the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NamedQuery {
    /// What `from` calls it.
    pub name: String,
    /// Each stands in the text as `$name`.
    pub params: Vec<String>,
    /// Its stages.
    pub text: String,
    /// The column whose latest values are shown as status tiles.
    pub tile: Option<String>,
    /// That column's unit.
    pub unit: Option<String>,
    /// Where a tile turns red.
    pub threshold: Threshold,
}

impl NamedQuery {
    pub(super) fn write_to(&self, table: &mut Table) {
        let settings = [
            ("name", Some(self.name.trim().into())),
            ("params", (!self.params.is_empty()).then(|| Array::from_iter(&self.params).into())),
            ("text", Some(self.text.trim().into())),
            ("tile", self.tile.as_deref().map(Value::from)),
            ("unit", self.unit.as_deref().map(Value::from)),
            ("warn_above", self.threshold.above.map(Value::from)),
            ("warn_below", self.threshold.below.map(Value::from)),
        ];
        write_settings(table, settings);
    }
}

impl Model {
    /// The query with this name, in another case if need be.
    pub fn query(&self, name: &str) -> Option<&NamedQuery> {
        let found = names_matching(name, self.queries.iter().map(|query| query.name.as_str()));
        found.first().map(|&number| &self.queries[number as usize])
    }
}
