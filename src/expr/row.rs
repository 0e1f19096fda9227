//! Expressions over the columns of a row, for temporal queries.

use super::bind::{Binder, Columns, Level};
use super::evaluate::Inputs;
use super::expression::{Aggregation, Expression, Input};
use super::formula::{Formula, Setting};
use super::{Aggregate, Syntax};
use crate::error::SyntaxError;
use crate::event::{Catalog, Value};

/// A value for each row.
#[derive(Clone, Debug)]
pub(crate) struct RowFormula(Calculation);

#[derive(Clone, Debug)]
enum Calculation {
    Whole(Expression),
    /// What a row gives to an aggregate: nothing, a value, or a list of them.
    Argument(Box<Aggregation>),
}

/// One aggregate in an expression over many rows.
#[derive(Clone, Debug)]
pub(crate) struct Measure {
    pub aggregate: Aggregate,
    pub parameter: f64,
    /// `None` counts rows.
    pub argument: Option<RowFormula>,
}

fn bind(syntax: &Syntax, level: Level, catalog: &Catalog, columns: Columns<'_>) -> Result<Expression, SyntaxError> {
    let mut binder = Binder::new(catalog, &[]);
    binder.columns = Some(columns);
    binder.bind(syntax, level)
}

impl RowFormula {
    pub fn column(column: usize) -> Self {
        Self(Calculation::Whole(Expression { inputs: vec![Input::Field(column)], formula: Formula::Input(0) }))
    }

    pub fn null() -> Self {
        Self(Calculation::Whole(Expression { inputs: Vec::new(), formula: Formula::Literal(Value::Null) }))
    }

    pub fn bind(syntax: &Syntax, catalog: &Catalog, columns: Columns<'_>) -> Result<Self, SyntaxError> {
        bind(syntax, Level::Instance, catalog, columns).map(|expression| Self(Calculation::Whole(expression)))
    }

    /// Adds the expression's aggregates to `measures`. The formula reads their results, from column `first` on.
    pub fn bind_measures(
        syntax: &Syntax,
        catalog: &Catalog,
        columns: Columns<'_>,
        measures: &mut Vec<Measure>,
        first: usize,
    ) -> Result<Self, SyntaxError> {
        let mut expression = bind(syntax, Level::InstanceGroup, catalog, columns)?;
        for input in &mut expression.inputs {
            if let Input::Aggregation(aggregation) = std::mem::replace(input, Input::Field(first + measures.len())) {
                let problem = "the second argument of an aggregate must be a plain number here";
                measures.push(
                    Measure::of(aggregation).ok_or_else(|| SyntaxError::new(&syntax.text, syntax.span(), problem))?,
                );
            }
        }
        Ok(Self(Calculation::Whole(expression)))
    }

    /// The column that it is, if it is no more than that.
    #[inline]
    pub fn as_column(&self) -> Option<usize> {
        match &self.0 {
            Calculation::Whole(expression) => expression.as_field(),
            Calculation::Argument(_) => None,
        }
    }

    pub fn evaluate<'a>(&self, column: impl Fn(usize) -> Value<'a>, setting: &Setting) -> Value<'a> {
        let mut inputs = Inputs::new();
        let mut fetch = |wanted: &[Input]| {
            for input in wanted {
                inputs.push(if let Input::Field(number) = input { column(*number) } else { Value::Null });
            }
        };
        match &self.0 {
            Calculation::Whole(expression) => {
                fetch(&expression.inputs);
                expression.formula.evaluate(&inputs, setting)
            }
            Calculation::Argument(aggregation) => {
                fetch(&aggregation.inputs);
                let mut values = Inputs::new();
                aggregation.each_value(&inputs, setting, |value| values.push(value));
                if values.len() > 1 { Value::List(values.into_vec()) } else { values.pop().unwrap_or_default() }
            }
        }
    }
}

impl Measure {
    fn of(aggregation: Box<Aggregation>) -> Option<Self> {
        let parameter = match &aggregation.parameter {
            Some(constant) if constant.inputs.is_empty() => {
                constant.formula.evaluate(&[], &Setting::new(&Default::default())).as_number()?
            }
            Some(_) => return None,
            None => 0.0,
        };
        let aggregate = aggregation.aggregate;
        let argument = match aggregation.inputs[..] {
            _ if aggregation.counts_all_rows() => None,
            [Input::Field(column)] if aggregation.is_plain() => Some(RowFormula::column(column)),
            _ => Some(RowFormula(Calculation::Argument(aggregation))),
        };
        Some(Self { aggregate, parameter, argument })
    }
}
