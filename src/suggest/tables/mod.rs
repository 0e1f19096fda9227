//! Proposes how the tables of an export become one process: their shapes, their joins, and the case.

mod choices;
mod joins;
mod keys;
mod profile;
mod roles;
mod shapes;
mod trial;

pub(crate) use self::choices::{Choice, Choices, ColumnName, ColumnRole, Question, TableRole};
pub(crate) use self::joins::Join;
use self::keys::Keys;
pub(crate) use self::profile::TableProfile;
use self::roles::{Roles, TablePlan};
pub(crate) use self::shapes::TableProposal;
use self::shapes::{ROW_NUMBER, Shapes};
pub(crate) use self::trial::Outcome;
use self::trial::Trial;
use super::{Hints, Proposal, accepted, choose_case, from_events};
use crate::error::Result;
use crate::event::Reading;
use crate::format::partition::values_of;
use crate::import::SampledSource;
use crate::model::{KeyChoice, Model, ModelEdit, ModelFile, Output, Shape, table_name, table_stem};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::wording::{counted, first_few};

/// With more tables than this, the sources are taken for the files of one log, and are not compared.
const MOST_TABLES: usize = 200;

/// Sources, and what their values show. It is made once, and serves any number of corrections.
pub(crate) struct Tables {
    pub sources: Vec<SampledSource>,
    pub tables: Vec<TableProfile>,
    joins: Vec<Join>,
}

/// A model for some sources.
pub(crate) struct Proposed {
    /// One for each table.
    pub tables: Vec<TableProposal>,
    pub joins: Vec<Join>,
    /// Those that are taken are recommended.
    pub correlations: Vec<Proposal>,
    pub questions: Vec<Question>,
    /// The model with the shapes and the recommended correlations.
    pub model_file: ModelFile,
    pub model: Model,
    /// The names of the sources, each after those whose steps come before its own.
    pub import_order: Vec<String>,
    /// The tables in that order, those with events first.
    pub table_order: Vec<usize>,
    /// What the model would give, if that was asked for.
    pub outcome: Outcome,
}

impl Tables {
    pub fn new(sources: Vec<SampledSource>) -> Result<Self> {
        let mut groups: Vec<(&str, Vec<usize>)> = Vec::new();
        let mut places = foldhash::HashMap::default();
        for (number, source) in sources.iter().enumerate() {
            let name = table_stem(table_name(source.source.known_as()));
            let place = *places.entry((name.to_lowercase(), source.is_table())).or_insert(groups.len());
            groups.extend((place == groups.len()).then(|| (name, Vec::new())));
            groups[place].1.push(number);
        }
        let compares = groups.len() <= MOST_TABLES && sources.iter().any(SampledSource::is_table);
        let profile = |(name, numbers)| TableProfile::new(name, numbers, &sources, compares);
        let mut tables: Vec<TableProfile> = groups.into_iter().par_map(profile).collect::<Result<_>>()?;
        tables.iter_mut().for_each(|table| table.is_table &= compares);
        Ok(Self { joins: if compares { joins::find(&tables) } else { Vec::new() }, tables, sources })
    }

    pub fn reading(&self, table: usize) -> &Reading {
        &self.sources[self.tables[table].sources[0]].source.reading
    }

    /// The model's shape for the table, unless that is another table's whose pattern happens to match.
    fn known_shape<'a>(&self, table: usize, model: &'a Model) -> Option<&'a Shape> {
        let profile = &self.tables[table];
        let has = |shape: &Shape, name: &str| {
            let name = name.split(crate::import::shape::DATE_AND_CLOCK).next().unwrap_or(name);
            profile
                .columns
                .iter()
                .any(|own| [&own.name, shape.renamed(&own.name)].iter().any(|own| crate::event::is_named(own, name)))
        };
        let is_own = |shape: &Shape| shape.pattern.trim_end_matches('*').eq_ignore_ascii_case(&profile.name);
        let shape = model.shaping.shape_for(self.sources[profile.sources[0]].source.known_as());
        shape.filter(|shape| is_own(shape) || shape.needed_columns().iter().all(|name| has(shape, name)))
    }

    fn chosen_joins(&self, choices: &Choices) -> Vec<Join> {
        let place = |(table, column): &ColumnName| {
            let table = self.tables.iter().position(|own| own.name == *table)?;
            Some((table, self.tables[table].column(column)?))
        };
        let mut joins = self.joins.clone();
        for (from, to) in
            choices.joins.iter().filter_map(|(from, to)| Some((place(from)?, to.as_ref().and_then(place))))
        {
            joins.retain(|join| join.from != from && Some((join.from, join.to)) != to.map(|to| (to, from)));
            joins.extend(to.map(|to| Join::measure(&self.tables, from, to)));
        }
        joins
    }

    fn plans(&self, model: &Model, choices: &Choices, joins: &[Join]) -> Vec<TablePlan> {
        let is_import = self.sources.iter().any(|source| !source.is_stored);
        let has_time = (0..self.tables.len()).any(|table| self.reading(table).time_field.is_some());
        let settled = |(table, profile): (usize, &TableProfile)| {
            let is_stored = profile.sources.iter().all(|&own| self.sources[own].is_stored);
            // An import leaves the events that the archive has as they are.
            let stays = !profile.is_table
                || choices.keeps_rows
                || (is_import && is_stored && self.reading(table).time_field.is_some());
            match self.known_shape(table, model) {
                _ if profile.is_table && choices.touch(&profile.name) && !choices.keeps_rows => None,
                Some(Shape { output: Output::Lookup { keys, .. }, .. }) if keys.is_empty() && is_import && !stays => {
                    None
                }
                Some(shape) if shape.output == Output::default() && shape.rename.is_empty() && !stays => None,
                known => known.cloned().or((stays || !has_time).then(Shape::default)),
            }
        };
        let readings = (0..self.tables.len()).map(|table| self.reading(table)).collect();
        let first_file = |table: &TableProfile| &self.sources[table.sources[0]].source.name;
        let partitions = self.tables.iter().map(|table| values_of(first_file(table))).collect();
        let roles = Roles { tables: &self.tables, readings, partitions, joins, choices };
        let plans = roles.plans(self.tables.iter().enumerate().map(settled).collect());
        // Rows are never all set aside.
        if plans.iter().any(TablePlan::has_events) {
            plans
        } else {
            roles.plans(self.tables.iter().map(|_| Some(Shape::default())).collect())
        }
    }

    /// A proposal for stored tables. `None` where they are no process of several tables or steps, and so only their
    /// events can tell the keys.
    pub(super) fn propose_shapes(&self, model: &Model, progress: &Progress) -> Result<Option<Proposed>> {
        let plans = self.plans(model, &Choices::default(), &self.joins);
        let is_reshaped = |plan: &TablePlan| match plan.role {
            TableRole::Steps => plan.steps.len() > 1 || !self.joins.is_empty(),
            role => role != TableRole::Log && plan.settled.is_none(),
        };
        plans.iter().any(is_reshaped).then(|| self.propose(model, &Choices::default(), true, progress)).transpose()
    }

    /// Adds to `model`. With `tries_out`, the rows are shaped and linked, for figures and for an example.
    pub fn propose(&self, model: &Model, choices: &Choices, tries_out: bool, progress: &Progress) -> Result<Proposed> {
        let choices = &choices.upon(self, model);
        let joins = self.chosen_joins(choices);
        let plans = self.plans(model, choices, &joins);
        let (keys, mut questions) = (Keys::new(&self.tables, &plans, &joins), Vec::new());
        let shapes = Shapes { tables: self, plans: &plans, joins: &joins, keys: &keys, choices };
        let tables = Vec::from_iter(
            (0..plans.len()).map(|own| shapes.proposal(own, self.known_shape(own, model), &mut questions)),
        );
        let mut file = ModelFile::new("the proposed model", &model.text);
        for table in tables.iter().filter(|table| !table.is_settled) {
            let Some(shape) = &table.shape else { continue };
            file = file.edited_with_comment(&ModelEdit::SetShape(shape.clone().into()), &table.evidence)?;
        }
        let shaped = Model::parse(&file, &[])?;

        let is_process =
            |plan: &TablePlan| plan.role == TableRole::Steps && (plan.steps.len() > 1 || !joins.is_empty());
        let is_numbered =
            tables.iter().any(|table| table.shape.as_ref().is_some_and(|shape| shape.row_number.is_some()));
        let mut correlations = match plans.iter().any(is_process) {
            true if is_numbered && !shaped.is_key(ROW_NUMBER) => {
                vec![Proposal::set(&shaped, vec![KeyChoice::new("*", ROW_NUMBER)]).into_case()]
            }
            true => self.correlations(&keys, &joins, &shaped, choices, &mut questions),
            false => Vec::new(),
        };
        if !plans.iter().any(is_process) || (correlations.is_empty() && shaped.correlations.is_empty()) {
            let hints = Hints::of(self.sources.iter().map(|own| &own.source.reading));
            correlations = from_events(&Trial::new(self, &shaped)?.sample(progress)?, &shaped, &hints, &mut questions)?;
        }
        if let Some(wanted) =
            choices.case.as_ref().filter(|wanted| !plans.iter().any(is_process) || keys.named(wanted).is_none())
        {
            questions.retain(|question| !matches!(question.answers.first(), Some((_, Choice::Case(_)))));
            let columns = Vec::from_iter(self.sources.iter().flat_map(|source| &source.fields).map(String::as_str));
            file = choose_case(&mut correlations, (&file, &shaped), wanted, &columns)?;
        }
        correlations
            .iter_mut()
            .for_each(|own| own.recommended = choices.ticks.get(&own.name).copied().unwrap_or(own.recommended));
        let model_file = accepted(&file, &correlations, false)?;
        let model = Model::parse(&model_file, &[])?;
        let outcome = match tries_out {
            true => {
                let with_all = Model::parse(&accepted(&file, &correlations, true)?, &[])?;
                Trial::new(self, &with_all)?.run(
                    &mut correlations,
                    model.case.map(|own| &model.correlations[own]),
                    progress,
                )?
            }
            false => Outcome::default(),
        };
        let table_order = process_order(&plans, &joins);
        // Without joins the order stays as it was given.
        let sources = table_order.iter().flat_map(|&table| &self.tables[table].sources).filter(|_| !joins.is_empty());
        let import_order = sources.map(|&source| self.sources[source].source.name.clone()).collect();
        Ok(Proposed { tables, joins, correlations, questions, model_file, model, import_order, table_order, outcome })
    }

    /// The sets that make the case and perhaps their bridge, then the other keys that events hold.
    fn correlations(
        &self,
        keys: &Keys<'_>,
        joins: &[Join],
        model: &Model,
        choices: &Choices,
        questions: &mut Vec<Question>,
    ) -> Vec<Proposal> {
        let Some(case) = keys.case(choices.case.as_ref().and_then(|name| keys.named(name))) else { return Vec::new() };
        let others = (0..keys.all.len()).filter(|key| !case.keys.contains(key) && keys.all[*key].columns.len() > 1);
        let (mut proposals, mut sets) = (Vec::new(), Vec::new());
        for key in case.keys.iter().copied().chain(others) {
            let (own, is_case) = (&keys.all[key], case.keys.contains(&key));
            let attributes: crate::event::Interner =
                keys.holdings(key).iter().map(|own| own.attribute.as_str()).collect();
            let known = attributes.iter().find_map(|attribute| model.set_keyed_by(attribute));
            let is_shown = attributes.iter().any(|attribute| is_case || !attribute.contains(':'));
            if let Some(known) = known {
                sets.extend(is_case.then(|| known.name.clone()));
            } else if is_shown {
                let choice =
                    KeyChoice { event_type: "*".into(), attributes: attributes.iter().map(str::to_owned).collect() };
                let mut evidence = Vec::from_iter(
                    joins
                        .iter()
                        .filter(|join| own.columns.contains(&join.from))
                        .map(|join| join.evidence(&self.tables)),
                );
                evidence.extend(
                    own.owner
                        .filter(|_| evidence.is_empty())
                        .map(|(table, _)| format!("it names each row of {}", self.tables[table].name)),
                );
                proposals.push(Proposal {
                    name: model.free_name(&own.name),
                    evidence,
                    recommended: is_case,
                    ..Proposal::set(model, vec![choice])
                });
                sets.extend(proposals.last().filter(|_| is_case).map(|own| own.name.clone()));
            }
        }
        let extends_case = model.case.is_none_or(|own| sets.contains(&model.correlations[own].name));
        if sets.len() > 1 && !model.bridges(&sets) {
            let evidence =
                vec![format!("the steps of one `{}` are linked through {}", sets[0], first_few(&sets[1..], 6))];
            proposals.insert(
                proposals.iter().take_while(|own| own.recommended).count(),
                Proposal { evidence, case: extends_case, unit: Some(sets[0].clone()), ..Proposal::bridge(model, sets) },
            );
        } else if let Some(first) = proposals.first_mut().filter(|own| own.recommended) {
            first.case = model.case.is_none() || choices.case.is_some();
        }

        let answer = |key: usize| (format!("`{}`", keys.all[key].name), Choice::Case(keys.all[key].name.clone()));
        let mut say =
            |text: String, answers| questions.extend(model.case.is_none().then_some(Question { text, answers }));
        let unit = &keys.all[case.keys[0]].name;
        case.rival
            .into_iter()
            .for_each(|rival| say("two keys could be the case".into(), vec![answer(case.keys[0]), answer(rival)]));
        case.shared.into_iter().for_each(|key| {
            say(format!("several `{unit}` can share one `{}`, and are then one case", keys.all[key].name), Vec::new())
        });
        let is_of_case = |join: &&Join| case.keys.iter().any(|&key| keys.all[key].columns.contains(&join.from));
        for join in joins.iter().filter(is_of_case).filter(|join| join.is_reference && keys.has_events(join.from.0)) {
            let (own, other) = (&self.tables[join.from.0], &self.tables[join.to.0]);
            let orphans = (own.columns[join.from.1].filled as f64 * (1.0 - join.share)).round() as u64;
            if orphans > 0 && own.is_whole && other.is_whole {
                let rows = counted(orphans, "row");
                say(
                    format!(
                        "`{}` has {rows} whose key is not in `{}`. Their steps make cases without a beginning",
                        own.name, other.name
                    ),
                    Vec::new(),
                );
            }
        }
        if !case.left_out.is_empty() {
            let tables =
                first_few(&Vec::from_iter(case.left_out.iter().map(|&own| format!("`{}`", self.tables[own].name))), 6);
            say(format!("no key links {tables} to a single `{unit}`, so those events are in no case"), Vec::new());
        }
        proposals
    }
}

/// Each table with events after those whose steps come before its own, and then the others.
fn process_order(plans: &[TablePlan], joins: &[Join]) -> Vec<usize> {
    let (mut pending, others): (Vec<usize>, Vec<usize>) = (0..plans.len()).partition(|&own| plans[own].has_events());
    let sequence = |join: &Join| if join.precedes { (join.from.0, join.to.0) } else { (join.to.0, join.from.0) };
    let (mut order, mut starts) = (Vec::new(), vec![0.0; plans.len()]);
    while !pending.is_empty() {
        let waits =
            |own: usize| joins.iter().map(sequence).any(|(before, after)| after == own && pending.contains(&before));
        // Of two tables that follow the same one, the sooner is first.
        let start = |own: usize| {
            let after = joins.iter().filter(|join| sequence(join).1 == own);
            after.map(|join| starts[sequence(join).0] + join.delay.abs()).fold(0.0, f64::max)
        };
        let ready = (0..pending.len()).filter(|&place| !waits(pending[place]));
        let next = ready.min_by(|&a, &b| start(pending[a]).total_cmp(&start(pending[b]))).unwrap_or(0);
        let (table, its_start) = (pending[next], start(pending[next]));
        starts[table] = its_start;
        order.push(pending.remove(next));
    }
    [order, others].concat()
}

impl Proposed {
    /// What it adds to the model, a line each.
    pub fn taken(&self, tables: &Tables) -> Vec<String> {
        let with_evidence = |what: String, evidence: &[String]| {
            if evidence.is_empty() { what } else { format!("{what} ({})", evidence.join("; ")) }
        };
        let new = self.tables.iter().zip(&tables.tables).filter(|(own, _)| !own.is_settled);
        let shapes = new.filter_map(|(own, table)| {
            Some(with_evidence(format!("{}: {}", table.name, own.shape.as_ref()?), &own.evidence))
        });
        let correlations = self.correlations.iter().filter(|own| own.recommended).map(|own| {
            with_evidence(
                format!("{} `{}`", if own.case { "the case is" } else { "linked by" }, own.name),
                &own.evidence,
            )
        });
        shapes.chain(correlations).collect()
    }
}
