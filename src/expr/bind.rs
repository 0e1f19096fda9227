//! Resolves the names in an expression, and splits it into inputs to fetch and a formula over them.

mod process;

use std::ops::Range;

use regex::RegexBuilder;

use super::aggregate::{AGGREGATES, Aggregate};
use super::band::Bands;
use super::complete::spellings;
use super::expression::{Aggregation, Expression, Input};
use super::formula::{Formula, Operator};
use super::function::{FUNCTIONS, Function};
use super::syntax::{Call, Form, Node, Syntax};
use crate::error::SyntaxError;
use crate::event::{BuiltIn, Catalog, FieldRef, Severity, Value, names_matching};
use crate::wording::unknown;

/// What an expression, or a part of one, is evaluated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// One event, inside an aggregate.
    Event,
    /// One instance: a metric or a table column.
    Instance,
    /// Many events: a measure of a rank 1 table.
    EventGroup,
    /// Many instances: a measure.
    InstanceGroup,
}

impl Level {
    fn is_group(self) -> bool {
        matches!(self, Self::EventGroup | Self::InstanceGroup)
    }
}

/// The number of the column with some name, or why there is none.
pub(super) type Columns<'a> = &'a dyn Fn(&str) -> Result<usize, String>;

/// Binds any number of expressions and collects what they need.
pub(crate) struct Binder<'a> {
    catalog: &'a Catalog,
    metrics: &'a [String],
    /// The fields that the bound expressions read.
    pub fields: Vec<FieldRef>,
    /// The metrics that they read.
    pub metrics_read: Vec<usize>,
    /// Names that the archive lacks. They evaluate to null, since a later import may bring them.
    pub unknown_names: Vec<SyntaxError>,
    /// A metric cannot read itself, so inside it its own name is the attribute's.
    own_metric: Option<usize>,
    /// Where expressions read rows, and not events and metrics.
    pub(super) columns: Option<Columns<'a>>,
    text: String,
}

impl<'a> Binder<'a> {
    pub fn new(catalog: &'a Catalog, metrics: &'a [String]) -> Self {
        Self {
            catalog,
            metrics,
            fields: Vec::new(),
            metrics_read: Vec::new(),
            unknown_names: Vec::new(),
            own_metric: None,
            columns: None,
            text: String::new(),
        }
    }

    pub fn bind(&mut self, syntax: &Syntax, level: Level) -> Result<Expression, SyntaxError> {
        self.text.clone_from(&syntax.text);
        self.expression(&syntax.root, level)
    }

    /// Like `bind`, but a text that is just a name needs no backticks.
    pub fn bind_text(&mut self, text: &str, level: Level) -> Result<Expression, SyntaxError> {
        let is_name = self.catalog.attributes.iter().any(|name| name == text.trim());
        self.bind(&Syntax::parse(&if is_name { super::quote_name(text.trim()) } else { text.into() })?, level)
    }

    /// Binds the definition of the metric with this number.
    pub fn bind_metric(&mut self, syntax: &Syntax, metric: usize) -> Result<Expression, SyntaxError> {
        self.own_metric = Some(metric);
        let bound = self.bind(syntax, Level::Instance);
        self.own_metric = None;
        bound
    }

    fn error(&self, span: &Range<usize>, problem: impl Into<String>) -> SyntaxError {
        SyntaxError::new(&self.text, span.clone(), problem)
    }

    fn expression(&mut self, node: &Node, level: Level) -> Result<Expression, SyntaxError> {
        let mut inputs = Vec::new();
        let formula = self.formula(node, level, &mut inputs)?;
        Ok(Expression { inputs, formula })
    }

    fn formula(&mut self, node: &Node, level: Level, inputs: &mut Vec<Input>) -> Result<Formula, SyntaxError> {
        if let Form::Binary(operator, left, right) = &node.form
            && self.compares_severities(*operator, left, right)
        {
            let mut rank = |node: &Node| self.formula(node, level, inputs).map(severity_rank).map(Box::new);
            return Ok(Formula::Binary(*operator, rank(left)?, rank(right)?));
        }
        let mut operand = |node: &Node| self.formula(node, level, inputs).map(Box::new);
        let is_null = |node: &Node| matches!(node.form, Form::Literal(Value::Null));
        Ok(match &node.form {
            Form::Literal(value) => Formula::Literal(value.clone()),
            Form::Not(inner) => Formula::Not(operand(inner)?),
            Form::Negate(inner) => {
                Formula::Binary(Operator::Subtract, Formula::Literal(0.into()).into(), operand(inner)?)
            }
            Form::Binary(Operator::Equal | Operator::NotEqual, left, right) if is_null(left) || is_null(right) => {
                return Err(self.error(
                    &node.span,
                    "a comparison with null is always null. Use missing(x) to ask whether x is null",
                ));
            }
            Form::Binary(operator, left, right) => Formula::Binary(*operator, operand(left)?, operand(right)?),
            Form::Name(name) => read(self.name(name, &node.span, level)?, inputs),
            Form::Call(call) => self.call(call, &node.span, level, inputs)?,
        })
    }

    /// Whether it is the built-in severity, or one picked from several.
    fn is_severity(&self, node: &Node) -> bool {
        match &node.form {
            Form::Name(name) => {
                let built_in = self.catalog.field(name).and_then(|found| self.catalog.as_built_in(&found.field));
                built_in == Some(BuiltIn::Severity) && self.columns.is_none() && self.metric(name).is_none()
            }
            Form::Call(Call { name, arguments, .. }) => {
                ["min", "max", "first", "last"].contains(&name.as_str())
                    && matches!(arguments.as_slice(), [only] if self.is_severity(only))
            }
            _ => false,
        }
    }

    fn compares_severities(&self, operator: Operator, left: &Node, right: &Node) -> bool {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let is_level =
            |node: &Node| matches!(&node.form, Form::Literal(Value::Text(text)) if Severity::of_level(text).is_some());
        matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
            && [(left, right), (right, left)]
                .iter()
                .any(|(one, other)| self.is_severity(one) && (is_level(other) || self.is_severity(other)))
    }

    fn metric(&self, name: &str) -> Option<usize> {
        let candidates = names_matching(name, self.metrics.iter().map(String::as_str));
        candidates.into_iter().map(|metric| metric as usize).find(|metric| Some(*metric) != self.own_metric)
    }

    fn name(&mut self, name: &str, span: &Range<usize>, level: Level) -> Result<Input, SyntaxError> {
        if level.is_group() {
            let typed = &self.text[span.clone()];
            return Err(self.error(
                span,
                format!("a measure needs an aggregate around this, such as avg({typed}) or sum({typed})"),
            ));
        }
        if let Some(columns) = self.columns {
            return columns(name).map(Input::Field).map_err(|problem| self.error(span, problem));
        }
        let metric = self.metric(name);
        let is_hidden = |found: &FieldRef| metric.is_some() && self.catalog.as_built_in(&found.field).is_some();
        let field = self.catalog.field(name).filter(|found| !is_hidden(found));
        match (metric, field) {
            (Some(metric), field) if field.is_none() || (level == Level::Instance && self.metrics[metric] == name) => {
                self.metrics_read.push(metric);
                Ok(Input::Metric(metric))
            }
            (_, Some(field)) => Ok(Input::Field(self.field_number(field))),
            _ => Ok(self.unknown_name(span, self.explain_unknown(name))),
        }
    }

    fn field_number(&mut self, field: FieldRef) -> usize {
        self.fields.iter().position(|known| *known == field).unwrap_or_else(|| {
            self.fields.push(field);
            self.fields.len() - 1
        })
    }

    fn explain_unknown(&self, name: &str) -> String {
        let catalog = self.catalog;
        match name.split_once('.') {
            Some((prefix, rest)) if catalog.family(prefix).is_some() && catalog.field(rest).is_some() => {
                format!("not all members of the virtual type `{prefix}` have `{rest}`. Name one member instead")
            }
            Some((prefix, rest)) if catalog.event_types(prefix).is_some() => {
                unknown("attribute", rest, catalog.field_names())
            }
            Some((prefix, rest)) if catalog.field(rest).is_some() => {
                unknown("event type", prefix, catalog.type_names())
            }
            _ if catalog.event_types(name).is_some() => {
                format!("`{name}` is an event type. Count it with count({name}), or read {name}.time")
            }
            _ => unknown(
                "attribute or metric",
                name,
                self.metrics.iter().map(String::as_str).chain(catalog.field_names()).chain(catalog.type_names()),
            ),
        }
    }

    fn unknown_name(&mut self, span: &Range<usize>, problem: String) -> Input {
        self.unknown_names.push(self.error(span, problem));
        Input::Unknown
    }

    fn call(
        &mut self,
        call: &Call,
        span: &Range<usize>,
        level: Level,
        inputs: &mut Vec<Input>,
    ) -> Result<Formula, SyntaxError> {
        if let Some(&(_, aggregate)) = AGGREGATES.iter().find(|(name, _)| *name == call.name) {
            if self.columns.is_some() && level != Level::InstanceGroup {
                let problem = format!("{} needs many rows. Give it an `aggregate` stage of its own", call.name);
                return Err(self.error(span, problem));
            }
            let mut aggregation = self.aggregation(aggregate, call, span, level)?;
            if matches!(aggregate, Aggregate::Min | Aggregate::Max) && self.is_severity(&call.arguments[0]) {
                aggregation.argument = severity_rank(aggregation.argument);
                let rank = read(Input::Aggregation(aggregation.into()), inputs);
                return Ok(Formula::Call(Function::SeverityName, vec![rank]));
            }
            return Ok(read(Input::Aggregation(aggregation.into()), inputs));
        }
        if let Some(filter) = &call.filter {
            return Err(self.error(
                &filter.span,
                format!("`where` belongs in an aggregate such as count or sum, not in {}", call.name),
            ));
        }
        match (call.name.as_str(), call.arguments.as_slice()) {
            ("duration", _) if self.columns.is_some() => {
                Err(self.error(span, "write this as a difference of times, such as max(time) - min(time)"))
            }
            ("duration", [from, to]) => Ok(read(self.between(from, to, span, level)?, inputs)),
            ("missing", [subject]) => Ok(Formula::IsNull(self.formula(subject, level, inputs)?.into())),
            ("matches", [subject, Node { span, form: Form::Literal(Value::Text(pattern)) }]) => {
                let regex = RegexBuilder::new(pattern)
                    .build()
                    .map_err(|error| self.error(span, crate::wording::regex_problem(&error)))?;
                Ok(Formula::Matches(self.formula(subject, level, inputs)?.into(), regex))
            }
            ("band", [subject, limits @ ..]) if !limits.is_empty() => {
                let bands = Bands::between(limits, &self.text)?;
                Ok(Formula::Band(self.formula(subject, level, inputs)?.into(), bands))
            }
            ("work_time" | "wait_time" | "wait" | "rework" | "variant", _) => {
                self.case_figure(call, span, level, inputs)
            }
            ("business", _) => self.business(call, span, level, inputs),
            ("share", []) if level.is_group() && self.columns.is_none() => Ok(read(Input::Share, inputs)),
            ("share", []) => Err(self.error(span, "share() is a group's part of all, so it must be a table's measure")),
            (name, arguments) => match FUNCTIONS.iter().find(|(known, ..)| *known == name) {
                Some((_, function, arity, _)) if arity.contains(&arguments.len()) => {
                    let arguments = arguments.iter().map(|argument| self.formula(argument, level, inputs));
                    Ok(Formula::Call(*function, arguments.collect::<Result<_, _>>()?))
                }
                _ => Err(self.error(span, misuse(name))),
            },
        }
    }

    fn between(&mut self, from: &Node, to: &Node, span: &Range<usize>, level: Level) -> Result<Input, SyntaxError> {
        if level == Level::InstanceGroup {
            return Err(self.error(span, "a measure needs an aggregate around this, such as avg(duration(…))"));
        }
        let types = self.event_types(from)?.zip(self.event_types(to)?);
        Ok(types.map_or(Input::Unknown, |(from, to)| Input::Between(from, to)))
    }

    /// `None` if the archive lacks the type so far.
    fn event_types(&mut self, node: &Node) -> Result<Option<Vec<u32>>, SyntaxError> {
        let name = match &node.form {
            Form::Name(name) => name.as_str(),
            Form::Literal(Value::Text(name)) => name,
            _ => return Err(self.error(&node.span, "expected the name of an event type here")),
        };
        let types = self.catalog.event_types(name);
        if types.is_none() {
            self.unknown_name(&node.span, unknown("event type", name, self.catalog.type_names()));
        }
        Ok(types)
    }

    fn aggregation(
        &mut self,
        aggregate: Aggregate,
        call: &Call,
        span: &Range<usize>,
        level: Level,
    ) -> Result<Aggregation, SyntaxError> {
        let name = &call.name;
        let (argument, parameter) = match (call.arguments.as_slice(), aggregate.takes_parameter()) {
            ([], _) if aggregate == Aggregate::Count => (None, None),
            ([argument], false) => (Some(argument), None),
            ([argument, parameter], true) => (Some(argument), Some(parameter)),
            (_, true) => return Err(self.error(span, format!("write this as {name}(x, number)"))),
            (_, false) if matches!(aggregate, Aggregate::Min | Aggregate::Max) => {
                return Err(self.error(
                    span,
                    format!("write this as {name}(x). To choose among several values, use greatest or least"),
                ));
            }
            (_, false) => return Err(self.error(span, format!("write this as {name}(x) or {name}(x where condition)"))),
        };
        let parameter_level = if level == Level::Event { Level::Instance } else { level };
        let bound_parameter = parameter.map(|parameter| self.expression(parameter, parameter_level)).transpose()?;
        if let (Aggregate::Percentile, Some(node)) = (aggregate, parameter)
            && !matches!(&node.form, Form::Literal(percent) if percent.as_number().is_some_and(|percent| (0.0..=100.0).contains(&percent)))
        {
            return Err(self.error(&node.span, "the percentile must be a number from 0 to 100"));
        }

        let row_level = if level == Level::InstanceGroup { Level::Instance } else { Level::Event };
        let mut inputs = Vec::new();
        let argument = match argument {
            None => Formula::Literal(true.into()),
            Some(Node { form: Form::Name(name), .. })
                if aggregate == Aggregate::Count
                    && let Some(event_type) = self.counted_type(name) =>
            {
                match self.columns {
                    None => read(Input::HasType(event_type), &mut inputs),
                    Some(_) => {
                        is_among(&read(self.name("type", span, row_level)?, &mut inputs), &event_type, self.catalog)
                    }
                }
            }
            Some(argument) => self.formula(argument, row_level, &mut inputs)?,
        };
        let argument_inputs = inputs.len();
        let filter = call.filter.as_ref().map(|filter| self.formula(filter, row_level, &mut inputs)).transpose()?;
        let is_over_events = row_level == Level::Event;
        Ok(Aggregation {
            aggregate,
            is_over_events,
            inputs,
            argument_inputs,
            argument,
            filter,
            parameter: bound_parameter,
        })
    }

    /// In `count(name)` a type wins over an attribute, unless it matches only in another case.
    fn counted_type(&self, name: &str) -> Option<Vec<u32>> {
        let is_exact = self.catalog.type_names().any(|known| known == name);
        let is_own = |found: FieldRef| self.catalog.as_built_in(&found.field).is_none();
        let is_value = self
            .columns
            .map_or(!is_exact && self.catalog.field(name).is_some_and(is_own), |columns| columns(name).is_ok());
        self.catalog.event_types(name).filter(|_| !is_value)
    }
}

/// How to call the function of this name, or that there is none.
fn misuse(name: &str) -> String {
    match spellings().find(|known| known.name == name) {
        Some(known) => format!("write this as {}", known.usage),
        None => unknown("function", name, spellings().map(|known| known.name)),
    }
}

fn severity_rank(severity: Formula) -> Formula {
    Formula::Call(Function::SeverityRank, vec![severity])
}

fn read(input: Input, inputs: &mut Vec<Input>) -> Formula {
    inputs.push(input);
    Formula::Input(inputs.len() - 1)
}

/// True if `subject` is the name of one of these types, and otherwise null.
fn is_among(subject: &Formula, types: &[u32], catalog: &Catalog) -> Formula {
    let names = Value::List(types.iter().map(|&number| catalog.types.get(number).to_owned().into()).collect());
    let test = Formula::Binary(Operator::Equal, subject.clone().into(), Formula::Literal(names).into());
    Formula::Call(Function::If, vec![test, Formula::Literal(true.into()), Formula::Literal(Value::Null)])
}
