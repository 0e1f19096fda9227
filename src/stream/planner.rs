//! Binds queries to an archive's names, and builds one plan in which equal parts stand once.

use std::cell::RefCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::happenings::HAPPENING_COLUMNS;
use super::plan::{Events, Grouping, Keys, Measured, Node, Operator, Plan, Rule, START, Step, Stream};
use super::schema::{Column, Schema, SourceColumn, event_columns};
use super::syntax::{self, Action, Item, MOST_DEPTH, Name, Origin, Pairing, Pipeline, Stage, Window};
use super::template;
use crate::error::{Error, Result, SyntaxError};
use crate::event::{Catalog, Field, Kind, is_named};
use crate::expr::{Aggregate, Measure, RowFormula, Syntax, quote_name};
use crate::index::Snapshot;
use crate::model::NamedQuery;
use crate::search::{self, Search};
use crate::wording::{grouped, unknown};

const MOST_STAGES: usize = 1000;
/// What `from` calls the engine's own happenings.
pub(super) const ENGINE: &str = "engine";

type Bound<T> = Result<T, SyntaxError>;

/// Plans twice: the first time finds the mistakes, and which columns are used; the second reads only those.
pub(super) fn plan(snapshot: &Snapshot, texts: &[impl AsRef<str>]) -> Result<Plan> {
    let pass = |wanted| {
        let mut planner = Planner::new(snapshot, wanted);
        for text in texts {
            let bare =
                snapshot.model().query(text.as_ref().trim()).map(|query| format!("from {}()", quote_name(&query.name)));
            let Flow { node, schema } = planner.query(bare.as_deref().unwrap_or(text.as_ref()))?;
            planner.use_all(&schema);
            let groups = (0..schema.columns.len()).filter(|&column| schema.columns[column].is_group).collect();
            planner.plan.results.push(Stream { node, columns: schema.names(), groups });
        }
        Ok::<_, Error>((planner.plan, planner.used.into_inner()))
    };
    let (_, used) = pass(None)?;
    Ok(pass(Some(used))?.0.fused())
}

/// The columns that a query's result has.
pub(super) fn columns(snapshot: &Snapshot, text: &str) -> Option<Vec<String>> {
    Planner::new(snapshot, None).query(text).ok().map(|flow| flow.schema.names())
}

#[derive(Clone)]
struct Flow {
    node: usize,
    schema: Schema,
}

struct Planner<'a> {
    snapshot: &'a Snapshot,
    catalog: &'a Catalog,
    plan: Plan,
    /// Each node by what it computes.
    known: HashMap<String, usize>,
    wanted: Option<HashSet<SourceColumn>>,
    used: RefCell<HashSet<SourceColumn>>,
    /// The text being read, and the named queries that led to it.
    text: String,
    callers: Vec<(&'a str, Vec<String>)>,
    stages: usize,
}

impl<'a> Planner<'a> {
    fn new(snapshot: &'a Snapshot, wanted: Option<HashSet<SourceColumn>>) -> Self {
        Self {
            snapshot,
            catalog: &snapshot.store.catalog,
            plan: Plan::default(),
            known: HashMap::default(),
            wanted,
            used: RefCell::default(),
            text: String::new(),
            callers: Vec::new(),
            stages: 0,
        }
    }

    fn error(&self, span: &Range<usize>, problem: impl Into<String>) -> SyntaxError {
        SyntaxError::new(&self.text, span.clone(), problem)
    }

    fn add(&mut self, operator: Operator, inputs: &[usize], schema: Schema, label: &str) -> Flow {
        let nodes = &mut self.plan.nodes;
        let node = *self.known.entry(format!("{operator:?} {inputs:?}")).or_insert_with(|| {
            nodes.push(Node {
                operator,
                inputs: inputs.to_vec(),
                columns: schema.names(),
                labels: vec![label.to_owned()],
            });
            nodes.len() - 1
        });
        Flow { node, schema }
    }

    fn step(&mut self, flow: Flow, step: Step, label: &str) -> Flow {
        self.add(Operator::Chain(vec![step]), &[flow.node], flow.schema, label)
    }

    /// Adds no node where it would only name the columns anew.
    fn select(&mut self, flow: &Flow, formulas: Vec<RowFormula>, schema: Schema, label: &str) -> Flow {
        if formulas.iter().map(RowFormula::as_column).eq((0..flow.schema.columns.len()).map(Some)) {
            return Flow { node: flow.node, schema };
        }
        self.step(Flow { node: flow.node, schema }, Step::Select(formulas), label)
    }

    fn use_all(&self, schema: &Schema) {
        self.used.borrow_mut().extend(schema.columns.iter().flat_map(|column| column.origins.iter().cloned()));
    }

    fn resolve(&self, schema: &Schema, name: &str) -> Result<usize, String> {
        let column = schema.resolve(name, self.catalog)?;
        self.used.borrow_mut().extend(schema.columns.get(column).into_iter().flat_map(|found| found.origins.clone()));
        Ok(column)
    }

    fn column(&self, schema: &Schema, name: &Name) -> Bound<usize> {
        match self.resolve(schema, &name.text) {
            Ok(START) => Err(self.error(&name.span, "this needs a column. Make one first: select at = start")),
            found => found.map_err(|problem| self.error(&name.span, problem)),
        }
    }

    fn formula(&self, schema: &Schema, syntax: &Syntax) -> Bound<RowFormula> {
        RowFormula::bind(syntax, self.catalog, &|name| self.resolve(schema, name))
    }

    fn query(&mut self, text: &str) -> Bound<Flow> {
        let pipeline = syntax::parse(text)?;
        let outer = std::mem::replace(&mut self.text, text.to_owned());
        let flow = self.pipeline(&pipeline);
        self.text = outer;
        flow
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Bound<Flow> {
        self.stages += pipeline.stages.len() + 1;
        if self.stages > MOST_STAGES {
            return Err(
                self.error(&(0..0), format!("a plan has at most {} stages. Simplify it", grouped(MOST_STAGES as u64)))
            );
        }
        let (mut flow, mut pending) = (self.origin(&pipeline.origin)?, None);
        let lacks_aggregate = "this window needs an aggregate after it, such as `| aggregate n = count()`";
        for stage in &pipeline.stages {
            flow = match (&stage.action, pending) {
                (Action::Window(_), Some((_, earlier))) => {
                    return Err(self.error(&(earlier as &Stage).span, lacks_aggregate));
                }
                (Action::Window(window), None) => {
                    pending = Some((*window, stage));
                    flow
                }
                (Action::Aggregate { measures, by }, _) => self.aggregate(flow, measures, by, pending.take(), stage)?,
                _ => self.stage(flow, stage)?,
            };
        }
        pending.map_or(Ok(flow), |(_, window)| Err(self.error(&window.span, lacks_aggregate)))
    }

    fn origin(&mut self, origin: &Origin) -> Bound<Flow> {
        let (catalog, model) = (self.catalog, self.snapshot.model());
        let query_names = || model.queries.iter().map(|query| query.name.as_str()).chain([ENGINE]);
        let (name, arguments) = match origin {
            Origin::Inner(inner) => return self.pipeline(inner),
            Origin::All => return Ok(self.source(Events::All, event_columns(catalog, None), "from *")),
            Origin::Search(words) => {
                search::check(self.snapshot, &Search::new(&words.text)).map_err(|error| match error {
                    Error::Syntax(error) => self.error(&words.span, format!("in this search, {}", error.problem)),
                    other => self.error(&words.span, other.to_string()),
                })?;
                let label = format!("from search({})", &self.text[words.span.clone()]);
                return Ok(self.source(Events::Matching(words.text.clone()), event_columns(catalog, None), &label));
            }
            Origin::Named(name) => match catalog.event_types(&name.text) {
                Some(types) => {
                    let own = catalog.type_names().find(|own| *own == name.text);
                    let own = own.or(catalog.type_names().find(|own| is_named(own, &name.text))).unwrap_or(&name.text);
                    let label = format!("from {}", quote_name(own));
                    return Ok(self.source(
                        Events::OfType(own.to_owned()),
                        event_columns(catalog, Some(&types)),
                        &label,
                    ));
                }
                None => (name, &[][..]),
            },
            Origin::Call(name, arguments) => (name, &arguments[..]),
        };
        match (model.query(&name.text), origin) {
            (Some(query), _) => self.call(query, name, arguments),
            _ if name.text == ENGINE && arguments.is_empty() => {
                Ok(self.source(Events::Happenings, HAPPENING_COLUMNS.map(String::from).into(), "from engine()"))
            }
            (_, Origin::Call(..)) => Err(self.error(&name.span, unknown("named query", &name.text, query_names()))),
            _ => {
                Err(self
                    .error(&name.span, unknown("event type", &name.text, catalog.type_names().chain(query_names()))))
            }
        }
    }

    fn source(&mut self, events: Events, mut names: Vec<String>, label: &str) -> Flow {
        names.retain(|name| self.wanted.as_ref().is_none_or(|wanted| wanted.contains(&(events.clone(), name.clone()))));
        let column = |name: &String| Column { origins: vec![(events.clone(), name.clone())], ..Column::computed(name) };
        let schema = Schema { columns: names.iter().map(column).collect() };
        self.add(Operator::Source(events, names), &[], schema, label)
    }

    /// A mistake inside the named query is placed at the call.
    fn call(&mut self, query: &'a NamedQuery, call: &Name, arguments: &[String]) -> Bound<Flow> {
        // With other arguments it is no cycle: a template may be given its own result.
        let caller = (query.name.as_str(), arguments.to_vec());
        if self.callers.contains(&caller) {
            let cycle = self.callers.iter().chain([&caller]).map(|(name, _)| *name).collect::<Vec<_>>().join(" → ");
            return Err(self.error(&call.span, format!("`{}` uses itself ({cycle}). Break that cycle", query.name)));
        }
        if self.callers.len() >= MOST_DEPTH {
            return Err(self.error(&call.span, format!("named queries nest at most {MOST_DEPTH} deep. Simplify them")));
        }
        self.callers.push(caller);
        let flow = template::expand(query, arguments).and_then(|text| self.query(&text).map_err(|error| error.problem));
        self.callers.pop();
        flow.map_err(|problem| self.error(&call.span, format!("in `{}`, {problem}", query.name)))
    }

    fn stage(&mut self, flow: Flow, Stage { label, action, .. }: &Stage) -> Bound<Flow> {
        let Flow { node, schema } = flow.clone();
        Ok(match action {
            Action::Where(condition) => self.step(flow, Step::Where(self.formula(&schema, condition)?), label),
            Action::Lifetime(length) => self.step(flow, Step::Lifetime(*length), label),
            Action::Shift(span) => self.step(flow, Step::Shift(*span), label),
            Action::Select(items) => {
                let formulas =
                    items.iter().map(|item| self.formula(&schema, &item.value)).collect::<Bound<Vec<_>>>()?;
                let mut selected = self.schema_of(items.iter())?;
                for (column, formula) in selected.columns.iter_mut().zip(&formulas) {
                    column.is_group =
                        formula.as_column().and_then(|own| schema.columns.get(own)).is_some_and(|own| own.is_group);
                }
                self.select(&flow, formulas, selected, label)
            }
            Action::Unnest(name) => {
                let column = self.column(&schema, name)?;
                let mut schema = schema;
                schema.columns[column].origins.clear();
                self.add(Operator::Unnest(column), &[node], schema, label)
            }
            Action::Merge => {
                self.use_all(&schema);
                self.add(Operator::Revised(Rule::Merge), &[node], schema, label)
            }
            Action::Top(count, rank) => {
                let mut ranked = schema.clone();
                ranked.columns.push(Column::computed(rank.title()));
                let formulas = (0..schema.columns.len()).map(RowFormula::column).chain([self.formula(&schema, rank)?]);
                let ranked = self.select(&flow, formulas.collect(), ranked, &format!("select …, {}", rank.title()));
                self.add(Operator::Revised(Rule::Top(*count)), &[ranked.node], schema, label)
            }
            Action::Union(other) => {
                let other = self.pipeline(other)?;
                self.union([flow, other], label)
            }
            Action::Pair { pairing, other, keys } => {
                let other = self.pipeline(other)?;
                self.pair([flow, other], pairing, keys, label)?
            }
            Action::Window(_) | Action::Aggregate { .. } => flow,
        })
    }

    fn schema_of<'i>(&self, items: impl Iterator<Item = &'i Item>) -> Bound<Schema> {
        let mut schema = Schema::default();
        for Item { name, .. } in items {
            if schema.columns.iter().any(|column| column.name == name.text) {
                return Err(self
                    .error(&name.span, format!("there is a column `{}` already. Name this one otherwise", name.text)));
            }
            schema.columns.push(Column::computed(&name.text));
        }
        Ok(schema)
    }

    /// Columns meet by name, and are null on the side that lacks them.
    fn union(&mut self, sides: [Flow; 2], label: &str) -> Flow {
        let mut schema = sides[0].schema.clone();
        for (number, column) in sides[1].schema.columns.iter().enumerate() {
            match sides[0].schema.counterpart(&sides[1].schema, number) {
                Some(shared) => schema.columns[shared].origins.extend(column.origins.iter().cloned()),
                None => schema.columns.push(column.clone()),
            }
        }
        let aligned = sides.map(|side| {
            let formula =
                |column| side.schema.counterpart(&schema, column).map_or(RowFormula::null(), RowFormula::column);
            let label = format!("select {}", schema.names().join(", "));
            self.select(&side, (0..schema.columns.len()).map(formula).collect(), schema.clone(), &label).node
        });
        self.add(Operator::Union, &aligned, schema, label)
    }

    fn pair(&mut self, [left, right]: [Flow; 2], pairing: &Pairing, names: &[[Name; 2]], label: &str) -> Bound<Flow> {
        let prefix = if let Pairing::Join(alias) = pairing { format!("{alias}.") } else { String::new() };
        let is_prefixed = |name: &Name| !prefix.is_empty() && name.text.starts_with(&prefix);
        let mut keys = Keys::default();
        for [first, second] in names {
            let (own, other) =
                if is_prefixed(first) && !is_prefixed(second) { (second, first) } else { (first, second) };
            let other =
                Name { text: other.text.strip_prefix(&prefix).unwrap_or(&other.text).to_owned(), ..other.clone() };
            for ((name, side), keys) in [(own, &left), (&other, &right)].into_iter().zip(&mut keys) {
                keys.push(self.column(&side.schema, name)?);
                self.warn_of_lists(&side.schema.columns[keys[keys.len() - 1]]);
            }
        }
        let mut schema = left.schema;
        let operator = match pairing {
            Pairing::Until => Operator::Until { keys, delay: 0 },
            Pairing::Through => Operator::Until { keys, delay: 1 },
            Pairing::Unless => Operator::Revised(Rule::Unless(keys)),
            Pairing::Join(alias) => {
                for column in right.schema.columns {
                    let name = format!("{prefix}{}", column.name);
                    if schema.columns.iter().any(|known| known.name == name) {
                        return Err(self.error(
                            &names[0][0].span,
                            format!("`{alias}` names an earlier join. Call this one otherwise"),
                        ));
                    }
                    schema.columns.push(Column { name, ..column });
                }
                Operator::Join(keys)
            }
        };
        Ok(self.add(operator, &[left.node, right.node], schema, label))
    }

    fn warn_of_lists(&mut self, Column { name, origins, .. }: &Column) {
        let has_lists = |(_, attribute): &SourceColumn| match self.catalog.attribute(attribute) {
            Some(Field::Attribute(found)) => Kind::List.is_among(self.catalog.attribute_uses[found[0] as usize].kinds),
            _ => false,
        };
        let caveat = format!(
            "`{name}` holds lists, and a list of several values is one key. `unnest {}` takes them singly",
            quote_name(name)
        );
        if origins.iter().any(has_lists) && !self.plan.caveats.contains(&caveat) {
            self.plan.caveats.push(caveat);
        }
    }

    /// Only for a sum straight from its source, since a stage in between may have picked one step.
    fn warn_of_repeated_rows(&mut self, flow: &Flow, by: &[RowFormula], measures: &[Measure]) {
        let column = |formula: &RowFormula| flow.schema.columns.get(formula.as_column()?);
        let Operator::Source(events @ (Events::All | Events::OfType(_)), _) = &self.plan.nodes[flow.node].operator
        else {
            return;
        };
        if by.iter().filter_map(column).any(|column| column.name == "type") {
            return;
        }
        let types = if let Events::OfType(name) = events { self.catalog.event_types(name) } else { None };
        let is_summed = |own| types.as_ref().is_none_or(|types| types.contains(&own));
        for measure in measures.iter().filter(|measure| measure.aggregate == Aggregate::Sum) {
            let field = measure.argument.as_ref().and_then(column).and_then(|column| self.catalog.field(&column.name));
            let caveat = field.and_then(|field| search::repeated_row_caveat(&self.snapshot.store, &field, is_summed));
            self.plan.caveats.extend(caveat.filter(|caveat| !self.plan.caveats.contains(caveat)));
        }
    }

    /// The operator reads plain columns and gives plain aggregates. What is computed before and after is a `select`.
    fn aggregate(
        &mut self,
        mut flow: Flow,
        items: &[Item],
        by: &[Item],
        window: Option<(Window, &Stage)>,
        stage: &Stage,
    ) -> Bound<Flow> {
        let mut arguments: Vec<RowFormula> =
            by.iter().map(|item| self.formula(&flow.schema, &item.value)).collect::<Bound<_>>()?;
        let (mut measures, mut results) = (Vec::new(), Vec::from_iter((0..by.len()).map(RowFormula::column)));
        let mut plain = self.schema_of(by.iter())?;
        for item in items {
            let columns = |name: &str| self.resolve(&flow.schema, name);
            results.push(RowFormula::bind_measures(&item.value, self.catalog, &columns, &mut measures, by.len())?);
            plain.columns.resize(by.len() + measures.len(), Column::computed(&item.name.text));
        }
        self.warn_of_repeated_rows(&flow, &arguments, &measures);
        arguments.extend(measures.iter().filter_map(|measure| measure.argument.clone()));
        let direct = arguments.iter().map(|argument| argument.as_column().filter(|column| *column != START));
        let columns = direct.clone().collect::<Option<Vec<usize>>>().unwrap_or_else(|| (0..arguments.len()).collect());
        if direct.clone().any(|column| column.is_none()) {
            let given = measures.iter().map(|measure| measure.argument.is_some());
            let taken = plain
                .columns
                .iter()
                .zip(std::iter::repeat_n(true, by.len()).chain(given))
                .filter(|(_, is_given)| *is_given);
            let schema = Schema { columns: taken.map(|(column, _)| column.clone()).collect() };
            flow = self.select(&flow, arguments, schema, "select what is aggregated");
        }
        if let Some(list) = columns[..by.len()]
            .iter()
            .map(|&column| flow.schema.columns[column].clone())
            .find(|found| !found.origins.is_empty())
        {
            self.warn_of_lists(&list);
        }
        let mut measured = columns[by.len()..].iter().copied();
        let measures = measures.iter().map(|measure| Measured {
            aggregate: measure.aggregate,
            parameter: measure.parameter,
            column: measure.argument.as_ref().and_then(|_| measured.next()),
        });
        let grouping = Grouping { by: columns[..by.len()].to_vec(), measures: measures.collect() };
        let operator = match window {
            Some((Window::Fixed { size, hop }, _)) => Operator::Windows { size, hop, grouping },
            Some((Window::Gap(gap), _)) => Operator::Revised(Rule::Sessions(gap, grouping)),
            None => Operator::Revised(Rule::Stretches(grouping)),
        };
        let label = window.map_or(String::new(), |(_, window)| format!("{} | ", window.label)) + &stage.label;
        let aggregated = self.add(operator, &[flow.node], plain, &label);
        let mut schema = self.schema_of(by.iter().chain(items))?;
        schema.columns[..by.len()].iter_mut().for_each(|column| column.is_group = true);
        let label = format!("select {}", schema.names().join(", "));
        Ok(self.select(&aggregated, results, schema, &label))
    }
}
