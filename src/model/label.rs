//! What the instances of a correlation are called on screen: orders, deliveries, visits.

use toml::Spanned;
use toml_edit::{Array, Value};

use super::{CorrelationSpec, ModelFile};
use crate::error::Result;
use crate::wording::grouped;

/// A noun in the singular and the plural.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Label {
    pub one: String,
    pub many: String,
}

impl Label {
    /// With the regular English plural.
    pub fn regular(one: &str) -> Self {
        let many = match one.strip_suffix('y') {
            Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
            _ if ["s", "x", "z", "ch", "sh"].iter().any(|end| one.ends_with(end)) => format!("{one}es"),
            _ => format!("{one}s"),
        };
        Self { one: one.to_owned(), many }
    }

    /// `1 delivery`, `1,204 deliveries`.
    pub fn counted(&self, count: u64) -> String {
        format!("{} {}", grouped(count), if count == 1 { &self.one } else { &self.many })
    }

    pub(super) fn check(declared: &Spanned<toml::Value>, file: &ModelFile) -> Result<Self> {
        match super::check::key_attributes(declared.get_ref()).as_deref() {
            Some([one]) if !one.trim().is_empty() => Ok(Self::regular(one.trim())),
            Some([one, many]) if !one.trim().is_empty() && !many.trim().is_empty() => {
                Ok(Self { one: one.trim().to_owned(), many: many.trim().to_owned() })
            }
            _ => Err(file.error_at(
                declared.span().start,
                r#"write a label as "order", or with its plural as ["delivery", "deliveries"]"#,
            )),
        }
    }

    /// As a model spells it, with the plural only where that is irregular.
    pub(super) fn setting(one: &str, many: &str) -> Option<Value> {
        match (one.trim(), many.trim()) {
            ("", _) => None,
            (one, many) if many.is_empty() || many == Self::regular(one).many => Some(one.into()),
            (one, many) => Some(Array::from_iter([one, many]).into()),
        }
    }
}

impl Default for Label {
    fn default() -> Self {
        Self::regular("case")
    }
}

impl super::Model {
    /// What the instances of a correlation are called, or events.
    pub(crate) fn noun(&self, correlation: Option<&str>) -> Label {
        let known = |name| self.correlation(name).ok().map(|number| self.correlations[number].noun());
        correlation.map_or(Label::regular("event"), |name| known(name).unwrap_or_default())
    }
}

impl CorrelationSpec {
    /// Its label, or else "case".
    pub fn noun(&self) -> Label {
        self.label.clone().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use crate::model::{Model, ModelEdit, ModelFile};

    #[test]
    fn a_label_is_set_read_and_taken_away() {
        let file = ModelFile::new("m", "[[correlation]]\nname = \"a\"\nkeys = { A = \"x\" }\n");
        for (one, many, two) in
            [("delivery", "", "2 deliveries"), ("child", "children", "2 children"), ("", "", "2 cases")]
        {
            let edited = file.edited(&ModelEdit::SetLabel("a".into(), one.into(), many.into())).unwrap();
            assert_eq!(Model::parse(&edited, &[]).unwrap().correlations[0].noun().counted(2), two);
        }
        let error = Model::parse(&ModelFile::new("m", file.text + "label = []"), &[]).unwrap_err();
        assert!(error.to_string().starts_with("m, line 4: write a label as"));
    }
}
