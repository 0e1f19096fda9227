//! All that the model says about what events are made of: shapes, computed attributes, and new names for types.

use std::cell::RefCell;

use serde::Deserialize;
use toml::Spanned;

use super::ModelFile;
use super::read::Declarations;
use super::shape::{Mapping, Output, Pairs, Shape, pairs, shape_for};
use crate::error::Result;
use crate::event::{Catalog, is_named};
use crate::expr::{RowFormula, Syntax};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct AttributeDeclaration {
    name: Spanned<String>,
    value: Spanned<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TypeNamesDeclaration {
    #[serde(default)]
    rename: Mapping,
    #[serde(default)]
    hide: Vec<String>,
}

/// An attribute that is computed for each event.
#[derive(Clone, Debug)]
pub(crate) struct ComputedAttribute {
    pub name: String,
    pub text: String,
    pub formula: RowFormula,
    /// The names that the formula reads, by its numbers for them.
    pub inputs: Vec<String>,
}

impl PartialEq for ComputedAttribute {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.text) == (&other.name, &other.text)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Shaping {
    pub shapes: Vec<Shape>,
    pub attributes: Vec<ComputedAttribute>,
    /// Each type as it is read or shaped, with the name that it gets.
    pub type_names: Pairs,
    /// Types that are left out of flows, variants and charts.
    pub hidden_types: Vec<String>,
}

impl Shaping {
    pub(super) fn check(declarations: &Declarations, file: &ModelFile) -> Result<Self> {
        let mut shaping = Self {
            type_names: pairs(&declarations.type_names.rename, file)?,
            hidden_types: declarations.type_names.hide.clone(),
            ..Self::default()
        };
        for declared in &declarations.source {
            let shape = declared.check(file)?;
            if shaping.shapes.iter().any(|known| known.pattern.eq_ignore_ascii_case(&shape.pattern)) {
                let problem = format!("`{}` is matched twice. Put its settings into one [[source]]", shape.pattern);
                return Err(file.error_at(declared.place(), problem));
            }
            shaping.shapes.push(shape);
        }
        for declared in &declarations.attribute {
            let attribute = shaping.attribute(declared, file)?;
            shaping.attributes.push(attribute);
        }
        Ok(shaping)
    }

    fn attribute(&self, declared: &AttributeDeclaration, file: &ModelFile) -> Result<ComputedAttribute> {
        let (name, text) = (declared.name.get_ref().trim(), declared.value.get_ref());
        if name.is_empty() || self.attributes.iter().any(|known| known.name == name) {
            let problem = format!("an attribute needs a name of its own, and `{name}` is none. Choose another");
            return Err(file.error_at(declared.name.span().start, problem));
        }
        let inputs = RefCell::new(Vec::new());
        let input = |name: &str| {
            inputs.borrow_mut().push(name.to_owned());
            Ok(inputs.borrow().len() - 1)
        };
        let formula = Syntax::parse(text)
            .and_then(|syntax| RowFormula::bind(&syntax, &Catalog::default(), &input))
            .map_err(|error| file.error_at(declared.value.span().start, format!("in attribute `{name}`, {error}")))?;
        Ok(ComputedAttribute { name: name.to_owned(), text: text.clone(), formula, inputs: inputs.into_inner() })
    }

    pub fn shape_for(&self, source: &str) -> Option<&Shape> {
        shape_for(&self.shapes, source)
    }

    /// The name that events of this type have.
    pub fn type_name<'a>(&'a self, own: &'a str) -> &'a str {
        let exact = self.type_names.iter().find(|(old, _)| old == own);
        exact.or_else(|| self.type_names.iter().find(|(old, _)| is_named(own, old))).map_or(own, |(_, new)| new)
    }

    /// For each table of several steps, the types that one row gives.
    pub fn step_types(&self) -> Vec<Vec<String>> {
        let of_shape = |shape: &Shape| match &shape.output {
            Output::Steps(steps) if steps.len() > 1 => {
                Some(steps.iter().map(|(_, name)| self.type_name(name).to_owned()).collect())
            }
            _ => None,
        };
        self.shapes.iter().filter_map(of_shape).collect()
    }
}

impl ModelFile {
    /// What the model says about shaping. It is needed before the rest can be checked.
    pub(crate) fn shaping(&self) -> Result<Shaping> {
        let file = self.as_toml()?;
        Shaping::check(&super::read::declarations(&file)?, &file)
    }
}
