//! Decides what each table is: a log, steps, a look-up or lines.

use super::choices::{Choices, ColumnRole, TableRole};
use super::joins::{ColumnPlace, Join};
use super::profile::{ColumnProfile, TableProfile};
use crate::event::Reading;
use crate::import::shape::DATE_AND_CLOCK;
use crate::model::{EventType, Output, Shape};
use crate::suggest::names::Name;

/// With this many rows of another table for each of its own, a table is rather a party to cases than a case.
pub(super) const MANY_ROWS: f64 = 3.0;

pub(super) struct TablePlan {
    pub role: TableRole,
    /// The times of its steps, in the order of the columns.
    pub steps: Vec<usize>,
    pub type_column: Option<usize>,
    /// For a look-up or lines: its key, and the column that it is joined to.
    pub attachment: Option<(usize, ColumnPlace)>,
    /// The shape that the model has for it, which stays. For a source that is left as it is read, the default.
    pub settled: Option<Shape>,
}

impl TablePlan {
    pub fn has_events(&self) -> bool {
        matches!(self.role, TableRole::Log | TableRole::Steps)
    }
}

pub(super) struct Roles<'a> {
    pub tables: &'a [TableProfile],
    pub readings: Vec<&'a Reading>,
    /// For each table, the columns that its folders give it.
    pub partitions: Vec<Vec<(String, String)>>,
    pub joins: &'a [Join],
    pub choices: &'a Choices,
}

impl Roles<'_> {
    /// `settled` has the shapes that are not to be proposed anew.
    pub fn plans(&self, settled: Vec<Option<Shape>>) -> Vec<TablePlan> {
        let mut plans: Vec<TablePlan> =
            settled.into_iter().enumerate().map(|(table, shape)| self.alone(table, shape)).collect();
        let is_open = |table: usize, plans: &[TablePlan]| {
            let name = &self.tables[table].name;
            let has_chosen_time =
                |((own, _), role): (&(String, String), &ColumnRole)| own == name && *role == ColumnRole::StepTime;
            plans[table].settled.is_none()
                && !self.choices.tables.contains_key(name)
                && !self.choices.columns.iter().any(has_chosen_time)
        };
        for table in 0..plans.len() {
            let others_have_events = plans.iter().enumerate().any(|(other, plan)| other != table && plan.has_events());
            if is_open(table, &plans)
                && plans[table].role == TableRole::Steps
                && others_have_events
                && self.is_background(table, &plans)
            {
                plans[table].role = TableRole::Unused;
            }
        }
        self.attach(&mut plans);
        plans
    }

    fn chosen(&self, table: usize, column: &ColumnProfile) -> Option<ColumnRole> {
        self.choices.columns.get(&(self.tables[table].name.clone(), column.name.clone())).copied()
    }

    fn references(&self) -> impl Iterator<Item = &Join> {
        self.joins.iter().filter(|join| join.is_reference)
    }

    /// What a table seems to be by itself.
    fn alone(&self, table: usize, settled: Option<Shape>) -> TablePlan {
        let (profile, reading) = (&self.tables[table], self.readings[table]);
        if let Some(shape) = settled {
            return settled_plan(profile, reading, shape);
        }
        let with = |is_wanted: &dyn Fn(&ColumnProfile) -> bool| {
            Vec::from_iter((0..profile.columns.len()).filter(|&own| is_wanted(&profile.columns[own])))
        };
        let is_happening = |own: &ColumnProfile| own.is_time() && !own.words.is_plan() && !own.name.starts_with('_');
        let is_time_field = |own: &ColumnProfile| reading.time_field.as_ref() == Some(&own.name);
        let mut steps = with(&|own| match self.chosen(table, own) {
            Some(role) => role == ColumnRole::StepTime,
            None => {
                let is_partition = self.partitions[table].iter().any(|(name, _)| *name == own.name);
                let is_own = !own.is_constant_time() && !is_partition;
                is_happening(own) && !own.words.is_upkeep() && (is_own || is_time_field(own))
            }
        });
        let chosen_name = with(&|own| self.chosen(table, own) == Some(ColumnRole::StepName)).pop();
        let type_column = chosen_name.or_else(|| self.type_column(table, steps.len()));
        let role = self.choices.tables.get(&profile.name).copied();
        // In a history, the time of the change is that of the step.
        if steps.is_empty() && (type_column.is_some() || self.tables.len() == 1 || role == Some(TableRole::Steps)) {
            steps.extend(
                with(&|own| {
                    own.is_time() && self.chosen(table, own).is_none() && (is_happening(own) || role.is_some())
                })
                .first(),
            );
        }
        let role = role.unwrap_or(match (type_column, steps.len()) {
            (Some(_), 1..) => TableRole::Log,
            (Some(_), 0) if chosen_name.is_some() || self.tables.len() == 1 => TableRole::Log,
            (_, 0) => TableRole::Unused,
            (None, _) => TableRole::Steps,
        });
        if role == TableRole::Log {
            let is_chosen = |own: &usize| self.chosen(table, &profile.columns[*own]).is_some();
            let time = steps
                .iter()
                .find(|own| is_chosen(own))
                .or_else(|| steps.iter().find(|own| is_time_field(&profile.columns[**own])));
            steps = Vec::from_iter(time.or(steps.first()).copied());
        }
        TablePlan {
            role,
            steps,
            type_column: type_column.filter(|_| role == TableRole::Log),
            attachment: None,
            settled: None,
        }
    }

    /// The column that names the step, if the table is a log.
    fn type_column(&self, table: usize, times: usize) -> Option<usize> {
        let (profile, reading) = (&self.tables[table], self.readings[table]);
        let is_open = |own: &usize| self.chosen(table, &profile.columns[*own]).is_none();
        let as_read = reading.type_field.as_ref().and_then(|name| profile.column(name)).filter(is_open);
        let is_referred_to = self.references().any(|join| join.to.0 == table);
        let has_one_time = times <= 1 + usize::from(reading.end_field.is_some());
        let has_rows_of_things =
            profile.own_key().is_some_and(|key| !profile.columns[key].words.0.iter().any(|word| word == "event"));
        let is_repeated_key = |own: &ColumnProfile| {
            own.words.is_key() && !own.words.is_party() && own.key_count() > 1 && own.rows_per_key() >= 1.5
        };
        let is_history = profile.columns.iter().any(is_repeated_key)
            && !is_referred_to
            && (profile.words.is_history() || profile.own_key().is_none());
        let has_bare_time = reading.time_field.as_ref().is_some_and(|name| Name::of_column(name).is_bare_time());
        match as_read {
            Some(own)
                if profile.columns[own].words.0 == ["type"]
                    && !has_one_time
                    && (has_bare_time || !has_rows_of_things) =>
            {
                Some(own)
            }
            Some(own) if profile.columns[own].words.is_activity() && (has_one_time || !has_rows_of_things) => Some(own),
            _ if !has_one_time => None,
            Some(own)
                if self.tables.len() == 1
                    || (profile.columns[own].words.0.len() == 1 && (is_history || self.joins.is_empty())) =>
            {
                Some(own)
            }
            _ => (0..profile.columns.len()).filter(is_open).filter(|_| is_history).find(|&own| {
                let column = &profile.columns[own];
                let is_kind_of_thing = column.words.0.len() > 1
                    && column.words.0.last().is_some_and(|last| last == "type")
                    && !profile.words.is_history();
                (column.words.is_state() || column.words.is_activity())
                    && !is_kind_of_thing
                    && (2..=200).contains(&column.key_count())
            }),
        }
    }

    /// Whether a table's times are properties of its things, as a customer's first day is, and no steps of a case.
    fn is_background(&self, table: usize, plans: &[TablePlan]) -> bool {
        let (profile, steps) = (&self.tables[table], plans[table].steps.len());
        let serves_many = |join: &Join| {
            let (child, rows) = (&plans[join.from.0], self.tables[join.from.0].columns[join.from.1].rows_per_key());
            let has_own_course = child.steps.len() > 1
                || self.references().any(|inner| inner.to.0 == join.from.0 && plans[inner.from.0].has_events());
            join.to.0 == table
                && child.role == TableRole::Steps
                && !join.precedes
                && steps == 1
                && rows >= MANY_ROWS
                && has_own_course
        };
        let is_lines = steps == 1
            && profile.words.is_lines()
            && self.references().any(|join| join.from.0 == table && plans[join.to.0].has_events());
        // A party that goes through steps of its own, and to which no other process refers, is the case.
        let is_subject = steps > 1
            && self.references().all(|join| {
                join.to.0 != table
                    || plans[join.from.0].steps.len() < steps && self.tables[join.from.0].own_key().is_none()
            });
        let is_rare = steps == 1
            && profile.columns[plans[table].steps[0]].times * 2 < profile.rows
            && self.references().any(|join| join.to.0 == table && plans[join.from.0].has_events());
        (profile.words.is_party() && !is_subject) || is_lines || is_rare || self.references().any(serves_many)
    }

    /// Joins the tables without events to those that have some, directly or through each other.
    fn attach(&self, plans: &mut [TablePlan]) {
        let is_placed = |plan: &TablePlan| plan.has_events() || plan.attachment.is_some();
        while let Some((table, role, key, other)) =
            (0..plans.len()).filter(|&own| !is_placed(&plans[own])).find_map(|table| {
                let wanted = self.choices.tables.get(&self.tables[table].name).copied();
                let is_linked = |own: usize| {
                    self.joins.iter().any(|join| {
                        (join.from.0 == own && plans[join.to.0].has_events())
                            || (join.to.0 == own && plans[join.from.0].has_events())
                    })
                };
                let held = self.references().filter(|join| join.to.0 == table && is_placed(&plans[join.from.0]));
                let lookup = held.min_by_key(|join| is_linked(join.from.0)).map(|join| (join.to.1, join.from));
                // Lines of two tables go to the one that they are named after, or else to the one that nothing else links.
                let ends = self
                    .joins
                    .iter()
                    .flat_map(|join| [(join.from, join.to, true), (join.to, join.from, !join.is_reference)]);
                let lines = ends.filter(|(own, other, may_be_lines)| {
                    own.0 == table && *may_be_lines && plans[other.0].has_events()
                });
                let is_named_after = |other: usize| {
                    self.tables[table]
                        .words
                        .0
                        .iter()
                        .any(|word| crate::wording::singular(word) == self.tables[other].words.noun())
                };
                let lines = lines
                    .min_by_key(|(_, other, _)| (!is_named_after(other.0), is_linked(other.0)))
                    .map(|(own, other, _)| (own.1, other));
                let needs_lookup =
                    lookup.is_some_and(|(_, holder)| plans[holder.0].has_events() && !is_linked(holder.0));
                let (role, (key, other)) = match (lookup, lines) {
                    _ if wanted == Some(TableRole::Unused) => return None,
                    (Some(lookup), None) => (TableRole::Lookup, lookup),
                    (Some(lookup), Some(_)) if wanted.map_or(needs_lookup, |role| role == TableRole::Lookup) => {
                        (TableRole::Lookup, lookup)
                    }
                    (_, lines) => lines.map(|(key, other)| {
                        let is_one_to_one =
                            self.tables[table].columns[key].repeats() == 0 && self.tables[table].own_key() == Some(key);
                        (
                            if is_one_to_one && !self.tables[table].words.is_lines() {
                                TableRole::Lookup
                            } else {
                                TableRole::Lines
                            },
                            (key, other),
                        )
                    })?,
                };
                Some((
                    table,
                    wanted.filter(|role| matches!(role, TableRole::Lookup | TableRole::Lines)).unwrap_or(role),
                    key,
                    other,
                ))
            })
        {
            (plans[table].role, plans[table].attachment) = (role, Some((key, other)));
        }
        plans
            .iter_mut()
            .filter(|plan| !is_placed(plan) && plan.settled.is_none())
            .for_each(|plan| plan.role = TableRole::Unused);
    }
}

pub(super) fn settled_plan(profile: &TableProfile, reading: &Reading, shape: Shape) -> TablePlan {
    let column = |name: &String| profile.column(name).or_else(|| profile.column(name.split(DATE_AND_CLOCK).next()?));
    let (role, steps, type_column) = match &shape.output {
        Output::Steps(steps) => (TableRole::Steps, steps.iter().filter_map(|(name, _)| column(name)).collect(), None),
        Output::Lookup { keys, .. } if keys.is_empty() => (TableRole::Unused, Vec::new(), None),
        Output::Lookup { lines, .. } => {
            (if *lines == Some(true) { TableRole::Lines } else { TableRole::Lookup }, Vec::new(), None)
        }
        Output::Events { event_type, time } => {
            let steps = Vec::from_iter(time.as_ref().or(reading.time_field.as_ref()).and_then(column));
            match event_type {
                EventType::Named(_) => (TableRole::Steps, steps, None),
                EventType::FromColumn(name) => (TableRole::Log, steps, column(name)),
                EventType::AsRead => (TableRole::Log, steps, reading.type_field.as_ref().and_then(column)),
            }
        }
    };
    TablePlan { role, steps, type_column, attachment: None, settled: Some(shape) }
}
