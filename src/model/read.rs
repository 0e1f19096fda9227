//! The shape of a model file, with the place of everything that can be wrong.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::calendar::CalendarDeclaration;
use super::queries::QueryDeclaration;
use super::shape::SourceDeclaration;
use super::shaping::{AttributeDeclaration, TypeNamesDeclaration};
use super::text_format::FormatDeclaration;
use super::types::TypeDeclaration;
use super::{Headline, ModelFile};
use crate::error::{Error, Result};
use crate::wording::unknown;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Declarations {
    #[serde(default)]
    pub correlation: Vec<SetDeclaration>,
    #[serde(default)]
    pub bridge: Vec<BridgeDeclaration>,
    #[serde(default)]
    pub metric: Vec<MetricDeclaration>,
    #[serde(default)]
    pub alert: Vec<AlertDeclaration>,
    #[serde(default, rename = "type")]
    pub types: Vec<TypeDeclaration>,
    #[serde(default)]
    pub extract: Vec<ExtractDeclaration>,
    #[serde(default)]
    pub format: Vec<FormatDeclaration>,
    #[serde(default)]
    pub query: Vec<QueryDeclaration>,
    #[serde(default)]
    pub source: Vec<SourceDeclaration>,
    #[serde(default)]
    pub attribute: Vec<AttributeDeclaration>,
    #[serde(default)]
    pub calendar: Vec<CalendarDeclaration>,
    #[serde(default, rename = "types")]
    pub type_names: TypeNamesDeclaration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExtractDeclaration {
    pub pattern: Spanned<String>,
    pub from: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SetDeclaration {
    pub name: Spanned<String>,
    pub keys: Spanned<BTreeMap<String, toml::Value>>,
    pub ignore: Option<Vec<String>>,
    pub gap: Option<Spanned<String>>,
    pub label: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub case: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BridgeDeclaration {
    pub name: Spanned<String>,
    pub sets: Spanned<Vec<Spanned<String>>>,
    pub label: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub case: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MetricDeclaration {
    pub name: Spanned<String>,
    pub on: Spanned<String>,
    pub value: Spanned<String>,
    pub unit: Option<String>,
    #[serde(default)]
    pub summary: Headline,
    #[serde(default)]
    pub pinned: bool,
    pub warn_above: Option<Spanned<toml::Value>>,
    pub warn_below: Option<Spanned<toml::Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AlertDeclaration {
    pub name: Spanned<String>,
    pub on: Spanned<String>,
    pub when: Spanned<String>,
    #[serde(default)]
    pub overall: bool,
}

impl Declarations {
    pub fn declares(&self, name: &str) -> bool {
        let sets = self.correlation.iter().map(|set| &set.name);
        sets.chain(self.bridge.iter().map(|bridge| &bridge.name)).any(|declared| declared.get_ref() == name)
    }
}

impl ModelFile {
    /// An error on the line that holds the byte at `offset`.
    pub(super) fn error_at(&self, offset: usize, problem: impl Into<String>) -> Error {
        let line = self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
        Error::input(&self.name, Some(self.source_lines.get(line - 1).copied().unwrap_or(line as u64)), problem)
    }
}

pub(super) fn declarations(file: &ModelFile) -> Result<Declarations> {
    toml::from_str(&file.text)
        .map_err(|error| file.error_at(error.span().map_or(0, |span| span.start), explain(error.message())))
}

/// Turns serde's account of a fault into advice.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(name) if message.starts_with("unknown field") => unknown("setting", name, quoted),
        Some(name) if message.starts_with("unknown variant") => unknown("choice", name, quoted),
        Some(name) if message.starts_with("missing field") => format!("this declaration needs a line `{name} = …`"),
        _ if message.contains("map, expected a sequence") => {
            "a declaration opens with double brackets, such as [[correlation]]".into()
        }
        _ => format!(
            "this is not valid in a TOML model: {}. Mend the line; text values go in double quotes",
            message.trim()
        ),
    }
}
