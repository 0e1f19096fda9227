//! Declared event types: their attributes, their parents, and virtual types that name several.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use super::ModelFile;
use crate::error::Result;
use crate::event::{Family, Kind};
use crate::sorting::Arrange;
use crate::wording::unknown;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TypeDeclaration {
    name: Spanned<String>,
    parent: Option<Spanned<String>>,
    /// Makes the type virtual.
    of: Option<Vec<String>>,
    #[serde(default)]
    attributes: BTreeMap<String, Spanned<toml::Value>>,
    allow_undeclared: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AttributeSpec {
    pub name: String,
    /// `None` allows any kind.
    pub kind: Option<Kind>,
    pub is_required: bool,
}

/// What events of one type must look like, with all that the type inherits.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TypeSpec {
    pub name: String,
    pub attributes: Vec<AttributeSpec>,
    pub allows_undeclared: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Types {
    pub specs: Vec<TypeSpec>,
    /// Parents and virtual types, the smallest first, so that the nearest ancestor is found first.
    pub families: Vec<Family>,
}

impl Types {
    pub(super) fn check(declared: &[TypeDeclaration], file: &ModelFile) -> Result<Self> {
        let mut types = Self::default();
        let mut ancestries = Vec::new();
        for (index, own) in declared.iter().enumerate() {
            let error = |problem: String| file.error_at(own.name.span().start, problem);
            if declared[..index].iter().any(|earlier| earlier.name == own.name) {
                return Err(error(format!("type `{}` is declared twice. Rename or remove one", own.name.get_ref())));
            }
            if own.of.is_some() {
                if own.parent.is_some() || !own.attributes.is_empty() {
                    return Err(error("a virtual type has the attributes that its members share. Remove `parent` and `attributes`, or `of`".into()));
                }
                continue;
            }
            let ancestry = ancestry(own, declared, file)?;
            let mut attributes: Vec<AttributeSpec> = Vec::new();
            for (name, value) in ancestry.iter().flat_map(|ancestor| &ancestor.attributes) {
                let attribute = attribute(name, value, file)?;
                if attributes.iter().all(|nearer| nearer.name != *name) {
                    attributes.push(attribute);
                }
            }
            let allows_undeclared = ancestry.iter().find_map(|ancestor| ancestor.allow_undeclared).unwrap_or(true);
            types.specs.push(TypeSpec { name: own.name.get_ref().clone(), attributes, allows_undeclared });
            ancestries.push(ancestry.iter().map(|ancestor| ancestor.name.get_ref().as_str()).collect::<Vec<_>>());
        }

        let with_descendants = |name: &str| {
            let descendants = ancestries
                .iter()
                .filter(|ancestry| ancestry[1..].contains(&name))
                .map(|ancestry| ancestry[0].to_owned());
            std::iter::once(name.to_owned()).chain(descendants).collect::<Vec<_>>()
        };
        for own in declared {
            let name = own.name.get_ref();
            if let Some(nested) = own
                .of
                .iter()
                .flatten()
                .find(|member| declared.iter().any(|other| other.name.get_ref() == *member && other.of.is_some()))
            {
                return Err(file.error_at(
                    own.name.span().start,
                    format!("`{nested}` is virtual itself. List its members here instead"),
                ));
            }
            let members = own.of.as_ref().map_or_else(
                || with_descendants(name),
                |of| of.iter().flat_map(|member| with_descendants(member)).collect(),
            );
            if own.of.is_some() || members.len() > 1 {
                types.families.push(Family { name: name.clone(), members, is_virtual: own.of.is_some() });
            }
        }
        types.families.arrange_by_key(|family| family.members.len());
        Ok(types)
    }
}

/// The type, its parent, and so on.
fn ancestry<'a>(
    own: &'a TypeDeclaration,
    declared: &'a [TypeDeclaration],
    file: &ModelFile,
) -> Result<Vec<&'a TypeDeclaration>> {
    let mut ancestry = vec![own];
    while let Some(parent) = &ancestry[ancestry.len() - 1].parent {
        let error = |problem: String| file.error_at(parent.span().start, problem);
        let real = declared.iter().filter(|other| other.of.is_none());
        let found = real.clone().find(|other| other.name == *parent);
        let found = found.ok_or_else(|| {
            error(unknown("declared type", parent.get_ref(), real.map(|other| other.name.get_ref().as_str())))
        })?;
        if ancestry.iter().any(|known| known.name == found.name) {
            return Err(error(format!("`{}` is its own ancestor. Remove one `parent`", parent.get_ref())));
        }
        ancestry.push(found);
    }
    Ok(ancestry)
}

/// Reads `"integer"` or `{ kind = "integer", required = true }`.
fn attribute(name: &str, value: &Spanned<toml::Value>, file: &ModelFile) -> Result<AttributeSpec> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Long {
        kind: Option<String>,
        #[serde(default)]
        required: bool,
    }
    let error = |problem: String| file.error_at(value.span().start, problem);
    let long = match value.get_ref() {
        toml::Value::String(kind) => Long { kind: Some(kind.clone()), required: false },
        other => other.clone().try_into().map_err(|_| {
            error(format!(r#"write {name} = "text", or {name} = {{ kind = "text", required = true }}"#))
        })?,
    };
    let kind = long.kind.map(|wanted| {
        Kind::ALL
            .into_iter()
            .find(|kind| kind.name() == wanted)
            .ok_or_else(|| error(unknown("kind", &wanted, Kind::ALL.map(Kind::name))))
    });
    Ok(AttributeSpec { name: name.to_owned(), kind: kind.transpose()?, is_required: long.required })
}
