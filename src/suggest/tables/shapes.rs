//! Writes what each table is as a shape of the model, with its evidence.

use foldhash::HashSet;

use super::Tables;
use super::choices::{Choice, Choices, ColumnRole, Question, TableRole};
use super::joins::Join;
use super::keys::Keys;
use super::profile::TableProfile;
use super::roles::TablePlan;
use crate::import::shape::Identities;
use crate::model::{EventType, Output, Shape};
use crate::suggest::names::is_in;
use crate::wording::{counted, first_few};

/// Steps that every table has, and that need its name before them.
const COMMON_STEPS: [&str; 5] = ["", "Created", "Creation", "Create", "Event"];
const LINE_NUMBERS: &str = "sequential sequence seq line item position pos posnr number no nr id";
/// For a table of steps whose rows have no key.
pub(super) const ROW_NUMBER: &str = "row";

/// What is proposed for one table.
#[derive(Clone, Debug)]
pub(crate) struct TableProposal {
    pub role: TableRole,
    /// `None` where its rows stay as they are read.
    pub shape: Option<Shape>,
    /// Whether the model has that shape already.
    pub is_settled: bool,
    /// Each column's role, and for the time of a step its type.
    pub columns: Vec<(ColumnRole, Option<String>)>,
    pub evidence: Vec<String>,
}

pub(super) struct Shapes<'a> {
    pub tables: &'a Tables,
    pub plans: &'a [TablePlan],
    pub joins: &'a [Join],
    pub keys: &'a Keys<'a>,
    pub choices: &'a Choices,
}

impl Shapes<'_> {
    fn profile(&self, table: usize) -> &TableProfile {
        &self.tables.tables[table]
    }

    /// `known` is the model's shape for the table, whose zone and clock stay.
    pub fn proposal(&self, table: usize, known: Option<&Shape>, questions: &mut Vec<Question>) -> TableProposal {
        let (plan, profile) = (&self.plans[table], self.profile(table));
        let shape = plan.settled.clone().unwrap_or_else(|| {
            let renamed = self.keys.renamed.iter().filter(|((own, _), _)| *own == table);
            let needs_key = plan.role == TableRole::Steps && plan.steps.len() > 1 && self.keys.all.is_empty();
            let keys = self.keys.all.iter().flat_map(|key| &key.columns).filter(|(own, _)| *own == table);
            let with_points = keys.map(|&(_, column)| &profile.columns[column]).filter(|own| own.has_points);
            Shape {
                output: self.output(table),
                whole_numbers: with_points.map(|own| own.name.clone()).collect(),
                identity: self.identity(table, questions),
                rename: renamed
                    .map(|((_, column), new)| (profile.columns[*column].name.clone(), new.clone()))
                    .collect(),
                row_number: needs_key.then(|| ROW_NUMBER.into()),
                ..known.cloned().unwrap_or_else(|| Shape::new(self.pattern(table)))
            }
        });
        let column = |(number, name): (usize, &String)| match &shape.output {
            _ if plan.type_column == Some(number) => (ColumnRole::StepName, None),
            output
                if plan.has_events()
                    && let Some(step) = plan.steps.iter().position(|own| *own == number) =>
            {
                (
                    ColumnRole::StepTime,
                    match output {
                        Output::Steps(steps) => steps.get(step).map(|(_, name)| name.clone()),
                        Output::Events { event_type: EventType::Named(name), .. } => Some(name.clone()),
                        _ => None,
                    },
                )
            }
            _ if shape.identity.contains(name) => (ColumnRole::Identity, None),
            _ => (ColumnRole::Attribute, None),
        };
        let is_needed = shape != Shape::new(shape.pattern.clone()) || (known.is_some() && plan.settled.is_none());
        TableProposal {
            role: plan.role,
            is_settled: plan.settled.is_some(),
            columns: profile.columns.iter().map(|own| &own.name).enumerate().map(column).collect(),
            evidence: self.evidence(table),
            shape: is_needed.then_some(shape),
        }
    }

    /// With a star, unless that would take in another table too.
    fn pattern(&self, table: usize) -> String {
        let name = &self.profile(table).name;
        let is_longer = |other: &TableProfile| {
            other.name.len() > name.len() && other.name.to_lowercase().starts_with(&name.to_lowercase())
        };
        if self.tables.tables.iter().any(is_longer) { name.clone() } else { format!("{name}*") }
    }

    fn output(&self, table: usize) -> Output {
        let (plan, profile, reading) = (&self.plans[table], self.profile(table), self.tables.reading(table));
        let other_time = |own: &usize| {
            Some(profile.columns[*own].time_name()).filter(|name| Some(name) != reading.time_field.as_ref())
        };
        let time = plan.steps.first().and_then(other_time);
        match (plan.role, plan.steps.as_slice()) {
            (TableRole::Log, _) => {
                let column = plan.type_column.map(|own| &profile.columns[own].name);
                let event_type = match column {
                    _ if column == reading.type_field.as_ref() => EventType::AsRead,
                    Some(column) => EventType::FromColumn(column.clone()),
                    None => EventType::Named(profile.words.label()),
                };
                Output::Events { event_type, time }
            }
            (TableRole::Steps, [] | [_]) => {
                let chosen = plan.steps.first().and_then(|&own| self.chosen_name(table, own));
                Output::Events { event_type: EventType::Named(chosen.unwrap_or_else(|| profile.words.label())), time }
            }
            (TableRole::Steps, steps) => Output::Steps(
                steps.iter().map(|&own| (profile.columns[own].time_name(), self.step_name(table, own))).collect(),
            ),
            (role, _) => Output::Lookup {
                keys: Vec::from_iter(
                    plan.attachment.map(|(key, other)| (profile.columns[key].name.clone(), self.keys.attribute(other))),
                ),
                lines: (role == TableRole::Lines).then_some(true),
            },
        }
    }

    fn chosen_name(&self, table: usize, column: usize) -> Option<String> {
        let profile = self.profile(table);
        let name = self.choices.step_names.get(&(profile.name.clone(), profile.columns[column].name.clone()))?;
        Some(name.trim().to_owned()).filter(|name| !name.is_empty())
    }

    fn step_name(&self, table: usize, column: usize) -> String {
        let (profile, label) = (self.profile(table), self.profile(table).columns[column].words.step_label());
        let labels = |other: usize| {
            self.plans[other].steps.iter().map(move |&own| self.profile(other).columns[own].words.step_label())
        };
        // Tables with the same columns are parts of one, such as those of two shops.
        let others = Vec::from_iter((0..self.plans.len()).filter(|&other| {
            self.plans[other].has_events()
                && self.tables.reading(other).signature != self.tables.reading(table).signature
        }));
        let is_taken =
            others.iter().any(|&other| self.plans[other].steps.len() > 1 && labels(other).any(|own| own == label));
        self.chosen_name(table, column).unwrap_or_else(|| match () {
            () if labels(table).filter(|own| *own == label).count() > 1 => profile.columns[column].words.label(),
            () if label.is_empty() || is_taken || (!others.is_empty() && COMMON_STEPS.contains(&label.as_str())) => {
                let words = [profile.words.noun(), label.to_lowercase()];
                crate::suggest::names::Name(words.into_iter().filter(|word| !word.is_empty()).collect()).label()
            }
            () => label.clone(),
        })
    }

    fn identity(&self, table: usize, questions: &mut Vec<Question>) -> Vec<String> {
        let (plan, profile) = (&self.plans[table], self.profile(table));
        let chosen = |name: &String| self.choices.columns.get(&(profile.name.clone(), name.clone())).copied();
        let names = profile.columns.iter().map(|own| &own.name);
        let by_choice = Vec::from_iter(names.filter(|name| chosen(name) == Some(ColumnRole::Identity)).cloned());
        let is_reference = |own: &usize| self.joins.iter().any(|join| join.from == (table, *own));
        let own_key = profile.own_key().filter(|own| {
            !is_reference(own) && (plan.role != TableRole::Lines || plan.attachment.is_none_or(|(key, _)| key != *own))
        });
        let key = match plan.role {
            _ if !by_choice.is_empty() => return by_choice,
            TableRole::Lookup => plan.attachment.map(|(key, _)| key),
            TableRole::Lines if own_key.is_none() => return self.line_identity(table),
            // A lone table of one step may well be a log whose every file counts from 1.
            TableRole::Steps if plan.steps.len() < 2 && self.joins.is_empty() => None,
            TableRole::Steps | TableRole::Lines => own_key.filter(|&own| profile.columns[own].words.is_key()),
            TableRole::Log | TableRole::Unused => None,
        };
        let Some(column) = key.map(|own| &profile.columns[own]).filter(|own| chosen(&own.name).is_none()) else {
            return Vec::new();
        };
        if column.repeats() == 0 {
            return vec![column.name.clone()];
        }
        let (name, is_lookup) = ((profile.name.clone(), column.name.clone()), plan.role == TableRole::Lookup);
        let last = ("the last row of each".to_owned(), Choice::Column(name.clone(), ColumnRole::Identity));
        let answers = match is_lookup {
            true => vec![last, ("all rows, as lists".into(), Choice::Table(profile.name.clone(), TableRole::Lines))],
            false => vec![("all rows".into(), Choice::Column(name, ColumnRole::Attribute)), last],
        };
        let rows = counted(column.repeats() as u64, "row");
        questions.push(Question {
            text: format!("`{}.{}` is not unique: {rows} with the key of an earlier one", profile.name, column.name),
            answers,
        });
        Vec::from_iter(is_lookup.then(|| column.name.clone()))
    }

    /// The key of lines together with their number or their product, if the two tell the rows apart.
    fn line_identity(&self, table: usize) -> Vec<String> {
        let (profile, Some((key, _))) = (self.profile(table), self.plans[table].attachment) else { return Vec::new() };
        let is_number = |own: &usize| {
            *own != key
                && self.joins.iter().all(|join| join.from != (table, *own))
                && profile.columns[*own].words.0.last().is_some_and(|last| is_in(LINE_NUMBERS, last))
        };
        let with_key = |own: usize| [key, own].map(|own| profile.columns[own].name.clone()).to_vec();
        let is_unique = |identity: &Vec<String>| {
            let shape = Shape { identity: identity.clone(), ..Shape::default() };
            profile.sources.iter().all(|&source| {
                let (mut seen, rows) = (HashSet::default(), &self.tables.sources[source].rows);
                rows.iter()
                    .flat_map(|own| Identities::of(&own.batch, &own.provenance, &shape))
                    .all(|own| own.is_some() && seen.insert(own))
            }) && profile.is_whole
        };
        let is_item = |own: &usize| *own != key && profile.columns[*own].words.is_key();
        let columns = || 0..profile.columns.len();
        columns()
            .filter(is_number)
            .take(2)
            .chain(columns().filter(is_item).take(1))
            .map(with_key)
            .find(is_unique)
            .unwrap_or_default()
    }

    fn evidence(&self, table: usize) -> Vec<String> {
        let (plan, profile) = (&self.plans[table], self.profile(table));
        let quoted = |own: usize| format!("`{}`", profile.columns[own].name);
        let joined = |(key, other)| {
            self.joins.iter().find(|join| {
                [join.from, join.to] == [(table, key), other] || [join.to, join.from] == [(table, key), other]
            })
        };
        let rows = counted(profile.rows as u64, "row");
        let main = match (plan.role, plan.attachment.and_then(joined)) {
            (TableRole::Log, _) => plan.type_column.map(|own| format!("{} names the step of each row", quoted(own))),
            (TableRole::Steps, _) => {
                let times = plan.steps.iter().map(|&own| profile.columns[own].times as u64).sum();
                Some(format!("{rows} give {}", counted(times, "step")))
            }
            (_, Some(join)) => Some(join.evidence(&self.tables.tables)),
            (_, None) => Some("it has no time of a step, and no key that a table with one holds".into()),
        };
        let is_property =
            |own: &usize| profile.columns[*own].is_time() && !(plan.has_events() && plan.steps.contains(own));
        let properties = Vec::from_iter((0..profile.columns.len()).filter(is_property).map(quoted));
        let remark = (!properties.is_empty() && plan.role == TableRole::Steps)
            .then(|| format!("planned or kept for the record, and no step: {}", first_few(&properties, 4)));
        main.into_iter().chain(remark).collect()
    }
}
