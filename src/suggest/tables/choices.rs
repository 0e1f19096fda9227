//! What the user has decided, where a proposal was wrong or could not be made.

use std::collections::BTreeMap;

use super::Tables;
use super::roles::settled_plan;
use crate::error::{Error, Result};
use crate::import::ImportOptions;
use crate::model::{EventType, Model, Output};
use crate::warning::Warning;
use crate::wording::unknown;

/// A table's name and a column's.
pub(crate) type ColumnName = (String, String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableRole {
    /// An event for each row, typed by a column.
    Log,
    /// An event for each time of a step.
    Steps,
    Lookup,
    Lines,
    /// Its rows are kept, but are no events and join nothing.
    Unused,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColumnRole {
    Attribute,
    StepTime,
    StepName,
    /// It tells the rows apart, so that a newer one replaces an older.
    Identity,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Choices {
    pub tables: BTreeMap<String, TableRole>,
    pub columns: BTreeMap<ColumnName, ColumnRole>,
    /// The types of steps, by their time column.
    pub step_names: BTreeMap<ColumnName, String>,
    /// The column whose keys each holds, or none.
    pub joins: BTreeMap<ColumnName, Option<ColumnName>>,
    /// The name of a key.
    pub case: Option<String>,
    /// The correlations that are taken or left, by name.
    pub ticks: BTreeMap<String, bool>,
    /// Whether no table is shaped at all.
    pub keeps_rows: bool,
}

/// One way to answer a question.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Choice {
    Table(String, TableRole),
    Column(ColumnName, ColumnRole),
    Case(String),
}

/// Something that the values cannot decide. The first answer is the one that was taken.
#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub text: String,
    pub answers: Vec<(String, Choice)>,
}

impl From<&Question> for Warning {
    fn from(question: &Question) -> Self {
        let worded = |(number, (label, choice)): (usize, &(String, Choice))| {
            let flag = match choice {
                Choice::Case(key) => format!("--case {key}"),
                Choice::Table(table, TableRole::Lines) => format!("--lines {table}"),
                Choice::Column((table, column), ColumnRole::Identity) => format!("--identity {table}.{column}"),
                Choice::Table(..) | Choice::Column(..) => return format!("Taken: {label}"),
            };
            format!("{} {label} ({flag})", if number == 0 { "Taken:" } else { "Or:" })
        };
        let flags = Vec::from_iter(question.answers.iter().enumerate().map(worded)).join(". ");
        Self::Question { text: question.text.clone(), flags }
    }
}

impl Choices {
    /// Those of the window, with what the flags say.
    pub fn of(options: &ImportOptions, tables: &Tables) -> Result<Self> {
        let mut choices = options.choices.clone();
        let names = || tables.tables.iter().map(|table| table.name.as_str());
        let table = |flag: &str, name: &str| {
            let stem = crate::model::table_stem(crate::model::table_name(name));
            let found = tables.tables.iter().find(|table| table.name.eq_ignore_ascii_case(stem));
            found.ok_or_else(|| Error::Request(format!("for {flag}, {}", unknown("table", name, names()))))
        };
        for name in &options.lines {
            choices.take(&Choice::Table(table("--lines", name)?.name.clone(), TableRole::Lines));
        }
        for name in &options.identities {
            let (own, column) = name.rsplit_once('.').ok_or_else(|| {
                Error::Request(format!("`{name}` names no column. Write --identity as TABLE.COLUMN, such as orders.id"))
            })?;
            let table = table("--identity", own)?;
            let missing = || unknown("column", column, table.columns.iter().map(|own| own.name.as_str()));
            let column =
                table.column(column).ok_or_else(|| Error::Request(format!("for --identity, {}", missing())))?;
            choices
                .take(&Choice::Column((table.name.clone(), table.columns[column].name.clone()), ColumnRole::Identity));
        }
        Ok(Self { case: options.case.clone().or(choices.case), ..choices })
    }

    pub fn take(&mut self, choice: &Choice) {
        match choice.clone() {
            Choice::Table(table, role) => {
                self.columns.retain(|(own, _), known| *own != table || *known != ColumnRole::Identity);
                self.tables.insert(table, role);
            }
            Choice::Column(column, role) => {
                // A column's role says more than an earlier word on its whole table.
                self.tables
                    .remove(&column.0)
                    .filter(|_| role == ColumnRole::Attribute)
                    .map(|kept| self.tables.insert(column.0.clone(), kept));
                self.columns
                    .retain(|(own, _), known| *own != column.0 || *known != role || role != ColumnRole::StepName);
                self.columns.insert(column, role);
            }
            Choice::Case(key) => (self.case, self.ticks) = (Some(key), BTreeMap::new()),
        }
    }

    /// One correction of a table that the model has shaped leaves the rest of that shape as it is.
    pub(super) fn upon(&self, tables: &Tables, model: &Model) -> Self {
        let mut all = self.clone();
        for (table, profile) in tables.tables.iter().enumerate().filter(|(_, own)| self.touch(&own.name)) {
            let Some(shape) = tables.known_shape(table, model) else { continue };
            let plan = settled_plan(profile, tables.reading(table), shape.clone());
            let has_chosen =
                |role| self.columns.iter().any(|((own, _), chosen)| *own == profile.name && *chosen == role);
            let keeps_steps =
                plan.has_events() && shape.output != Output::default() && !self.tables.contains_key(&profile.name);
            for (number, column) in profile.columns.iter().enumerate() {
                let (name, step) =
                    ((profile.name.clone(), column.name.clone()), plan.steps.iter().position(|own| *own == number));
                let role = match step {
                    _ if shape.identity.contains(&column.name) && !has_chosen(ColumnRole::Identity) => {
                        Some(ColumnRole::Identity)
                    }
                    _ if !keeps_steps => None,
                    _ if plan.type_column == Some(number) => {
                        (!has_chosen(ColumnRole::StepName)).then_some(ColumnRole::StepName)
                    }
                    // A log has one time, and a chosen one takes its place.
                    Some(_) => (plan.role == TableRole::Steps || !has_chosen(ColumnRole::StepTime))
                        .then_some(ColumnRole::StepTime),
                    None => column.is_time().then_some(ColumnRole::Attribute),
                };
                if let Some(role) = role {
                    all.columns.entry(name.clone()).or_insert(role);
                }
                let step_name = step.and_then(|step| match &shape.output {
                    Output::Steps(steps) => steps.get(step).map(|(_, own)| own),
                    Output::Events { event_type: EventType::Named(own), .. } => Some(own),
                    _ => None,
                });
                if let Some(own) = step_name {
                    all.step_names.entry(name).or_insert(own.clone());
                }
            }
        }
        all
    }

    /// Whether anything was said about this table.
    pub(super) fn touch(&self, table: &str) -> bool {
        let mut columns = self.columns.keys().chain(self.step_names.keys());
        self.tables.contains_key(table) || columns.any(|(own, _)| own == table)
    }
}
