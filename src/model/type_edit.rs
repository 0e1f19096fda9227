//! Renames, merges and hides types in a model's text.

use regex::{Captures, Regex};
use toml_edit::{Array, InlineTable, Item, Table, TableLike};

use super::edit::Editor;
use crate::expr::quote_name;

/// Where expressions stand, which may name a type.
const EXPRESSIONS: [(&str, &str); 3] = [("metric", "value"), ("alert", "when"), ("query", "text")];

impl Editor {
    fn type_setting(&mut self, name: &str, empty: toml_edit::Value) -> Option<&mut Item> {
        let types = self.0.entry("types").or_insert(Table::new().into()).as_table_like_mut()?;
        Some(types.entry(name).or_insert(empty.into()))
    }

    fn new_names(&mut self) -> Option<&mut dyn TableLike> {
        self.type_setting("rename", InlineTable::new().into())?.as_table_like_mut()
    }

    /// The types as they are read that go by `name` now, without one that has it of its own.
    fn renamed_to(&mut self, name: &str) -> Option<Vec<String>> {
        let pairs = self.new_names()?.iter().filter(|(_, new)| new.as_str() == Some(name));
        Some(pairs.map(|(old, _)| old.to_owned()).collect())
    }

    /// `shown` is the name that the type has now, which may be a new one already.
    pub fn rename_type(&mut self, shown: &str, new: &str) -> Option<()> {
        let mut own = self.renamed_to(shown)?;
        let names = self.new_names()?;
        // Events may have the name of their own too, unless that is given another.
        own.extend((!names.contains_key(shown)).then(|| shown.to_owned()));
        for old in own {
            _ = if old == new { names.remove(&old) } else { names.insert(&old, new.into()) };
        }
        names.fmt();
        self.follow_in_expressions(shown, new);
        self.hide_type(shown, false)
    }

    pub fn restore_types(&mut self, shown: &str) -> Option<()> {
        let own = self.renamed_to(shown)?;
        own.iter().try_for_each(|old| self.new_names()?.remove(old).map(drop))?;
        self.new_names()?.fmt();
        own.first().into_iter().for_each(|old| self.follow_in_expressions(shown, old));
        self.hide_type(shown, false)
    }

    pub fn keep_type_name(&mut self, own: &str) -> Option<()> {
        let shown = self.new_names()?.remove(own)?.as_str()?.to_owned();
        self.new_names()?.fmt();
        if self.renamed_to(&shown)?.is_empty() {
            self.follow_in_expressions(&shown, own);
        }
        self.drop_empty_type_settings()
    }

    pub fn hide_type(&mut self, name: &str, is_hidden: bool) -> Option<()> {
        let hidden = self.type_setting("hide", Array::new().into())?.as_array_mut()?;
        hidden.retain(|known| known.as_str() != Some(name));
        hidden.extend(is_hidden.then_some(name));
        hidden.fmt();
        self.drop_empty_type_settings()
    }

    fn drop_empty_type_settings(&mut self) -> Option<()> {
        let types = self.0.get_mut("types")?.as_table_like_mut()?;
        let is_empty = |item: &Item| {
            item.as_array().is_some_and(Array::is_empty) || item.as_table_like().is_some_and(TableLike::is_empty)
        };
        for name in ["rename", "hide"] {
            if types.get(name).is_some_and(is_empty) {
                types.remove(name);
            }
        }
        types.is_empty().then(|| _ = self.0.remove("types"))
    }

    fn follow_in_expressions(&mut self, old: &str, new: &str) {
        let token = Regex::new(r#""[^"]*"|'[^']*'|`([^`]*)`|([\w@.]+)"#).expect("a valid pattern");
        let renamed = |found: &Captures<'_>| {
            let rest = found.get(1).or(found.get(2)).and_then(|name| name.as_str().strip_prefix(old));
            match rest.filter(|rest| rest.is_empty() || rest.starts_with('.')) {
                Some(rest) => quote_name(&format!("{new}{rest}")).into_owned(),
                None => found[0].to_owned(),
            }
        };
        for (section, setting) in EXPRESSIONS {
            for item in self.section(section).iter_mut().filter_map(|table| table.get_mut(setting)) {
                let text = item.as_str().unwrap_or_default();
                if let changed = token.replace_all(text, renamed)
                    && changed != text
                {
                    *item = changed.as_ref().into();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::model::{ModelEdit, ModelFile};

    #[test]
    fn metrics_follow_a_renamed_type_there_and_back() {
        let start = "[[metric]]\nname = \"M\"\non = \"a\"\nvalue = \"Paid.time - PaidOut.time\"\n";
        let renamed =
            ModelFile::new("m", start).edited(&ModelEdit::RenameType("Paid".into(), "Money in".into())).unwrap();
        assert!(
            renamed.text.contains("`Money in.time` - PaidOut.time") && renamed.text.contains("Paid = \"Money in\"")
        );
        assert_eq!(renamed.edited(&ModelEdit::RestoreTypes("Money in".into())).unwrap().text, start);
    }
}
