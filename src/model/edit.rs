//! Changes to a model's text that keep the user's comments and layout.

use serde::Serialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, Value};

use super::measures::write_settings;
use super::{AlertInfo, CalendarForm, DEFAULT_PLACEHOLDERS, Label, MetricInfo, ModelFile, NamedQuery, Shape};
use crate::error::Result;

/// Where events of one type hold a set's key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct KeyChoice {
    /// The type, or `*` for every type that has the attributes.
    #[serde(rename = "type")]
    pub event_type: String,
    /// Each of these holds a key of the set.
    pub attributes: Vec<String>,
}

impl KeyChoice {
    /// Events of this type hold the key in this attribute.
    pub fn new(event_type: impl Into<String>, attribute: impl Into<String>) -> Self {
        Self { event_type: event_type.into(), attributes: vec![attribute.into()] }
    }

    fn to_toml(&self) -> Value {
        match self.attributes.as_slice() {
            [only] => only.into(),
            several => InlineTable::from_iter([("any", Array::from_iter(several))]).into(),
        }
    }
}

/// One change to a model. Correlations are named; a change to one that does not exist does nothing.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ModelEdit {
    /// Declares a set with these keys.
    AddSet(String, Vec<KeyChoice>),
    /// Declares a bridge over these sets.
    AddBridge(String, Vec<String>),
    /// Gives a set a key, replacing the one that it has for that type.
    SetKey(String, KeyChoice),
    /// Takes a type's key out of a set.
    RemoveKey(String, String),
    /// Splits a set at gaps of this span; empty for none.
    SetGap(String, String),
    /// Makes a key of a set link nothing.
    IgnoreKey(String, String),
    /// Makes every key of a set link, also placeholders such as `N/A`.
    KeepPlaceholders(String),
    /// Puts a set into a bridge, or takes it out.
    ToggleBridged(String, String),
    /// Renames a set or bridge, also where bridges, metrics and alerts name it.
    Rename(String, String),
    /// Removes a set or bridge with its metrics and alerts.
    Remove(String),
    /// Adds an extraction pattern, unless it is there.
    AddExtraction(String),
    /// Declares a metric, in place of the correlation's metric of the given name if there is one.
    SetMetric(Option<String>, MetricInfo),
    /// Removes a correlation's metric.
    RemoveMetric(String, String),
    /// Declares an alert, in place of the correlation's alert of the given name if there is one.
    SetAlert(Option<String>, AlertInfo),
    /// Removes a correlation's alert.
    RemoveAlert(String, String),
    /// Declares a temporal query, in place of the one with its name.
    SetQuery(NamedQuery),
    /// Removes a temporal query.
    RemoveQuery(String),
    /// Declares a shape, in place of the one with its pattern.
    SetShape(Box<Shape>),
    /// Removes the shape with this pattern.
    RemoveShape(String),
    /// Declares a computed attribute by name and value, in place of the one with that name.
    SetAttribute(String, String),
    /// Removes a computed attribute.
    RemoveAttribute(String),
    /// Marks this correlation as the case, and no other.
    MarkCase(String),
    /// Says what one instance of a correlation is called, and several. An empty plural is derived, and an empty
    /// singular takes the label away.
    SetLabel(String, String, String),
    /// Declares a calendar, in place of the one with the given name if there is one.
    SetCalendar(Option<String>, CalendarForm),
    /// Removes a calendar.
    RemoveCalendar(String),
    /// Gives a type another name, which merges it with a type that has that name.
    RenameType(String, String),
    /// Gives the types that were renamed to this their own names back.
    RestoreTypes(String),
    /// Gives one type, as it is read, its own name back.
    KeepTypeName(String),
    /// Leaves a type out of flows, variants and charts, or takes it back in.
    HideType(String, bool),
}

impl ModelFile {
    /// The model with one change made. It is not checked.
    pub(crate) fn edited(&self, edit: &ModelEdit) -> Result<Self> {
        self.edited_with_comment(edit, &[])
    }

    fn document(&self) -> Result<DocumentMut> {
        self.text.parse().map_err(|error: toml_edit::TomlError| self.error_at(0, error.message()))
    }

    /// For events that have been shaped already, such as those of an export.
    pub(crate) fn without_shapes(&self) -> Result<Self> {
        let file = self.as_toml()?;
        let mut document = file.document()?;
        document.remove("source");
        Ok(Self { text: document.to_string().trim_start().to_owned(), ..file })
    }

    /// Like [`edited`](Self::edited), with comment lines above a set, bridge or shape that the edit adds.
    pub(crate) fn edited_with_comment(&self, edit: &ModelEdit, comment: &[String]) -> Result<Self> {
        let file = self.as_toml()?;
        super::read::declarations(&file)?;
        let mut document = Editor(file.document()?);
        document.apply(edit);
        let section = match edit {
            ModelEdit::AddBridge(..) => "bridge",
            ModelEdit::SetShape(_) => "source",
            _ => "correlation",
        };
        if let Some(added) = document.section(section).iter_mut().last().filter(|_| !comment.is_empty()) {
            let lines: String =
                comment.iter().map(|line| format!("# {}\n", line.replace(char::is_control, " "))).collect();
            added.decor_mut().set_prefix(if file.text.is_empty() { lines } else { format!("\n{lines}") });
        }
        Ok(Self { text: document.0.to_string(), ..file })
    }
}

pub(super) struct Editor(pub DocumentMut);

fn is(table: &Table, setting: &str, text: &str) -> bool {
    table.get(setting).and_then(Item::as_str) == Some(text)
}

impl Editor {
    pub fn section(&mut self, name: &str) -> &mut ArrayOfTables {
        // `correlation = [{…}]` means the same as `[[correlation]]`, and is rewritten as that.
        let item = self.0.entry(name).or_insert(Item::None);
        if !item.is_array_of_tables() {
            *item = std::mem::take(item).into_array_of_tables().unwrap_or_default().into();
        }
        item.as_array_of_tables_mut().expect("it was just made one")
    }

    fn named(&mut self, section: &str, name: &str) -> Option<&mut Table> {
        self.section(section).iter_mut().find(|table| is(table, "name", name))
    }

    fn found_or_added(&mut self, section: &str, setting: &str, text: &str) -> Option<&mut Table> {
        let tables = self.section(section);
        if !tables.iter().any(|table| is(table, setting, text)) {
            tables.push(Table::from_iter([(setting, text)]));
        }
        tables.iter_mut().find(|table| is(table, setting, text))
    }

    /// The correlation's metric or alert of this name, or else a new one.
    fn on(&mut self, section: &str, correlation: &str, name: Option<&str>) -> Option<&mut Table> {
        let tables = self.section(section);
        let known = tables
            .iter()
            .position(|table| is(table, "on", correlation) && name.is_some_and(|name| is(table, "name", name)));
        if known.is_none() {
            tables.push(Table::new());
        }
        tables.get_mut(known.unwrap_or(tables.len() - 1))
    }

    fn bridged_sets(&mut self) -> impl Iterator<Item = &mut Array> {
        self.section("bridge").iter_mut().filter_map(|bridge| bridge.get_mut("sets")?.as_array_mut())
    }

    fn apply(&mut self, edit: &ModelEdit) -> Option<()> {
        let table = |settings: Vec<(&str, Value)>| Table::from_iter(settings);
        match edit {
            ModelEdit::AddSet(name, keys) => {
                let keys = InlineTable::from_iter(keys.iter().map(|key| (key.event_type.as_str(), key.to_toml())));
                self.section("correlation").push(table(vec![("name", name.into()), ("keys", keys.into())]));
            }
            ModelEdit::AddBridge(name, sets) => {
                self.section("bridge").push(table(vec![("name", name.into()), ("sets", Array::from_iter(sets).into())]))
            }
            ModelEdit::SetKey(set, key) => {
                self.change_keys(set, |keys| _ = keys.insert(&key.event_type, key.to_toml().into()))?
            }
            ModelEdit::RemoveKey(set, event_type) => self.change_keys(set, |keys| _ = keys.remove(event_type))?,
            ModelEdit::SetGap(set, gap) if gap.trim().is_empty() => _ = self.named("correlation", set)?.remove("gap"),
            ModelEdit::SetGap(set, gap) => _ = self.named("correlation", set)?.insert("gap", gap.trim().into()),
            ModelEdit::IgnoreKey(set, key) => {
                // A list of the set's own replaces the usual placeholders, so it starts from them.
                let ignored = self
                    .named("correlation", set)?
                    .entry("ignore")
                    .or_insert(Array::from_iter(DEFAULT_PLACEHOLDERS).into());
                ignored.as_array_mut()?.push(key);
            }
            ModelEdit::KeepPlaceholders(set) => {
                _ = self.named("correlation", set)?.insert("ignore", Array::new().into())
            }
            ModelEdit::ToggleBridged(bridge, set) => {
                let sets = self.named("bridge", bridge)?.get_mut("sets")?.as_array_mut()?;
                let place = sets.iter().position(|known| known.as_str() == Some(set));
                match place {
                    Some(place) => _ = sets.remove(place),
                    None => sets.push(set),
                }
                sets.fmt();
            }
            ModelEdit::Rename(old, new) => self.rename(old, new),
            ModelEdit::Remove(name) => self.remove(name),
            ModelEdit::SetMetric(old, metric) => {
                metric.write_to(self.on("metric", &metric.correlation, old.as_deref())?)
            }
            ModelEdit::SetAlert(old, alert) => alert.write_to(self.on("alert", &alert.correlation, old.as_deref())?),
            ModelEdit::RemoveMetric(on, name) => {
                self.section("metric").retain(|table| !(is(table, "on", on) && is(table, "name", name)))
            }
            ModelEdit::RemoveAlert(on, name) => {
                self.section("alert").retain(|table| !(is(table, "on", on) && is(table, "name", name)))
            }
            ModelEdit::SetQuery(query) => query.write_to(self.found_or_added("query", "name", query.name.trim())?),
            ModelEdit::RemoveQuery(name) => self.section("query").retain(|table| !is(table, "name", name)),
            ModelEdit::SetShape(shape) => shape.write_to(self.found_or_added("source", "match", &shape.pattern)?),
            ModelEdit::RemoveShape(pattern) => self.section("source").retain(|table| !is(table, "match", pattern)),
            ModelEdit::SetAttribute(name, value) => {
                self.found_or_added("attribute", "name", name)?["value"] = value.into()
            }
            ModelEdit::RemoveAttribute(name) => self.section("attribute").retain(|table| !is(table, "name", name)),
            ModelEdit::MarkCase(name) => {
                for section in ["correlation", "bridge"] {
                    self.section(section).iter_mut().for_each(|table| _ = table.remove("case"));
                    self.named(section, name).map(|table| table.insert("case", true.into()));
                }
            }
            ModelEdit::SetLabel(name, one, many) => {
                let section = if self.named("bridge", name).is_some() { "bridge" } else { "correlation" };
                write_settings(self.named(section, name)?, [("label", Label::setting(one, many))]);
            }
            ModelEdit::SetCalendar(old, form) => {
                form.write_to(self.found_or_added("calendar", "name", old.as_deref().unwrap_or(form.name.trim()))?)
            }
            ModelEdit::RemoveCalendar(name) => self.section("calendar").retain(|table| !is(table, "name", name)),
            ModelEdit::RenameType(old, new) => self.rename_type(old, new.trim())?,
            ModelEdit::RestoreTypes(name) => self.restore_types(name)?,
            ModelEdit::KeepTypeName(name) => self.keep_type_name(name)?,
            ModelEdit::HideType(name, is_hidden) => self.hide_type(name, *is_hidden)?,
            ModelEdit::AddExtraction(pattern)
                if self.section("extract").iter().any(|known| is(known, "pattern", pattern)) => {}
            ModelEdit::AddExtraction(pattern) => self.section("extract").push(table(vec![("pattern", pattern.into())])),
        }
        Some(())
    }

    fn change_keys(&mut self, set: &str, change: impl FnOnce(&mut dyn toml_edit::TableLike)) -> Option<()> {
        let keys = self.named("correlation", set)?.get_mut("keys")?.as_table_like_mut()?;
        change(keys);
        keys.fmt();
        Some(())
    }

    fn rename(&mut self, old: &str, new: &str) {
        for (section, setting) in NAMING_SETTINGS {
            self.section(section)
                .iter_mut()
                .filter(|table| is(table, setting, old))
                .for_each(|table| table[setting] = new.into());
        }
        for sets in self.bridged_sets() {
            sets.iter_mut().filter(|set| set.as_str() == Some(old)).for_each(|set| *set = new.into());
            sets.fmt();
        }
    }

    fn remove(&mut self, name: &str) {
        for (section, setting) in NAMING_SETTINGS {
            self.section(section).retain(|table| !is(table, setting, name));
        }
        for sets in self.bridged_sets() {
            sets.retain(|set| set.as_str() != Some(name));
            sets.fmt();
        }
        let is_empty = |bridge: &&Table| bridge.get("sets").and_then(Item::as_array).is_some_and(Array::is_empty);
        let emptied: Vec<String> = self
            .section("bridge")
            .iter()
            .filter(is_empty)
            .filter_map(|bridge| Some(bridge.get("name")?.as_str()?.to_owned()))
            .collect();
        emptied.iter().for_each(|bridge| self.remove(bridge));
    }
}

/// Where the name of a correlation stands, besides in a bridge's sets.
const NAMING_SETTINGS: [(&str, &str); 4] =
    [("correlation", "name"), ("bridge", "name"), ("metric", "on"), ("alert", "on")];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edits_keep_comments_and_follow_names() {
        let start = "# Mine\n[[correlation]]\nname = \"a\"\nkeys = { A = \"x\" }\n\n[[metric]]\nname = \"M\"\non = \"a\"\nvalue = \"count()\"\n";
        let edits = [
            ModelEdit::AddSet("b".into(), vec![KeyChoice::new("*", "y z")]),
            ModelEdit::AddBridge("both".into(), vec!["b".into()]),
            ModelEdit::ToggleBridged("both".into(), "a".into()),
            ModelEdit::SetKey("a".into(), KeyChoice::new("B", "w")),
            ModelEdit::Rename("a".into(), "c".into()),
            ModelEdit::Remove("b".into()),
        ];
        let edited = edits.iter().fold(ModelFile::new("m", start), |file, edit| file.edited(edit).unwrap());
        let renamed = start.replace("\"a\"", "\"c\"").replace("\"x\"", "\"x\", B = \"w\"");
        assert_eq!(edited.text, format!("{renamed}\n[[bridge]]\nname = \"both\"\nsets = [\"c\"]\n"));
    }
}
