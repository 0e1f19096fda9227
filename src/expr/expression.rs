//! An expression whose names are resolved: inputs to fetch, and a formula over them.

use super::aggregate::Aggregate;
use super::case_figure::OfSteps;
use super::formula::Formula;
use super::function::Function;

/// An expression that is ready to run against one archive.
#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub(super) inputs: Vec<Input>,
    pub(super) formula: Formula,
}

#[derive(Clone, Debug)]
pub(super) enum Input {
    /// A number into the binder's fields, or the column of a row.
    Field(usize),
    Metric(usize),
    /// True where there is an event of this type, else null, which is what `count(Type)` counts.
    HasType(Vec<u32>),
    /// From the first event of one type to the last of another.
    Between(Vec<u32>, Vec<u32>),
    Aggregation(Box<Aggregation>),
    Steps(Box<OfSteps>),
    /// A group's part of all hits.
    Share,
    /// A name that the archive does not know yet.
    Unknown,
}

#[derive(Clone, Debug)]
pub(super) struct Aggregation {
    pub aggregate: Aggregate,
    /// Otherwise it is over instances.
    pub is_over_events: bool,
    pub inputs: Vec<Input>,
    /// The argument reads this many of the first inputs; the rest are the filter's.
    pub argument_inputs: usize,
    pub argument: Formula,
    pub filter: Option<Formula>,
    pub parameter: Option<Expression>,
}

/// What kind of figure an expression is, as far as its form tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Figure {
    /// This metric, or a typical value of it, and so in its unit.
    Metric {
        number: usize,
        is_mean: bool,
    },
    /// The mean of a condition, a group's part of all hits, or what `percent` marks.
    Share,
    /// An attribute as it is, which may be an id.
    Attribute,
    Other,
}

impl Input {
    pub fn field(&self) -> Option<usize> {
        if let Self::Field(field) = self { Some(*field) } else { None }
    }

    fn aggregation(&self) -> Option<&Aggregation> {
        if let Self::Aggregation(inner) = self { Some(inner) } else { None }
    }
}

impl Expression {
    fn aggregations(&self) -> impl Iterator<Item = &Aggregation> {
        self.inputs.iter().filter_map(Input::aggregation)
    }

    pub fn figure(&self) -> Figure {
        match (&self.formula, self.inputs.first()) {
            (Formula::Input(_), Some(&Input::Metric(number))) => Figure::Metric { number, is_mean: false },
            (Formula::Input(_), Some(Input::Field(_))) => Figure::Attribute,
            (Formula::Input(_), Some(Input::Share)) | (Formula::Call(Function::Percent, _), _) => Figure::Share,
            (Formula::Input(_), Some(Input::Aggregation(inner))) => {
                let is_mean = inner.aggregate == Aggregate::Average;
                match (&inner.argument, inner.inputs.first()) {
                    _ if matches!(inner.aggregate, Aggregate::Count | Aggregate::Distinct) => Figure::Other,
                    (Formula::Input(_), Some(&Input::Metric(number))) => Figure::Metric { number, is_mean },
                    (argument, _) if is_mean && argument.is_condition() => Figure::Share,
                    _ => Figure::Other,
                }
            }
            _ => Figure::Other,
        }
    }

    /// The field that it is, if it is no more than that.
    pub fn as_field(&self) -> Option<usize> {
        if let (Formula::Input(0), [Input::Field(field)]) = (&self.formula, &self.inputs[..]) {
            Some(*field)
        } else {
            None
        }
    }

    /// The fields of which it takes only an instance's last value.
    pub fn last_valued_fields(&self) -> impl Iterator<Item = usize> {
        let inner = self.aggregations().filter(|outer| !outer.is_over_events).flat_map(|outer| &outer.inputs);
        self.inputs.iter().chain(inner).filter_map(Input::field)
    }

    /// The fields that a `sum` in it adds up over events. A sum that reads a field which `is_choice` picks its
    /// events itself, and is left out.
    pub fn summed_fields(&self, is_choice: &dyn Fn(usize) -> bool) -> Vec<usize> {
        let mut found = Vec::new();
        let mut pending: Vec<&Aggregation> = self.aggregations().collect();
        while let Some(aggregation) = pending.pop() {
            let is_sum = aggregation.aggregate == Aggregate::Sum && aggregation.is_over_events;
            if is_sum && !aggregation.inputs.iter().filter_map(Input::field).any(is_choice) {
                found.extend(aggregation.inputs[..aggregation.argument_inputs].iter().filter_map(Input::field));
            }
            pending.extend(aggregation.inputs.iter().filter_map(Input::aggregation));
        }
        found
    }

    /// Whether a measure needs its hits in event order.
    pub fn reads_in_order(&self) -> bool {
        let has_inner = |outer: &Aggregation| outer.is_over_events && !outer.is_row_by_row();
        self.inputs.iter().any(|input| matches!(input, Input::Between(..)))
            || self.aggregations().any(|outer| outer.aggregate.reads_in_order() || has_inner(outer))
    }

    /// Whether new events can be added to its tallies: it reads no steps, and no aggregate in it depends on a
    /// figure of the whole instance.
    pub fn is_resumable(&self) -> bool {
        self.aggregations().all(Aggregation::is_row_by_row)
            && !self.inputs.iter().any(|input| matches!(input, Input::Steps(_)))
    }

    /// Whether that holds only for events that come after all others.
    pub fn resumes_only_in_order(&self) -> bool {
        self.aggregations().any(|aggregation| aggregation.aggregate == Aggregate::Forecast)
    }
}

impl Aggregation {
    /// Whether it takes its first input as it is, from every row.
    pub fn is_plain(&self) -> bool {
        self.filter.is_none() && matches!(self.argument, Formula::Input(0))
    }

    /// The metric that it takes as it is, from every instance.
    pub fn plain_metric(&self) -> Option<usize> {
        if let (true, Some(&Input::Metric(metric))) = (self.is_plain(), self.inputs.first()) {
            Some(metric)
        } else {
            None
        }
    }

    pub fn counts_all_rows(&self) -> bool {
        self.aggregate == Aggregate::Count
            && self.filter.is_none()
            && matches!(&self.argument, Formula::Literal(value) if !value.is_null())
    }

    /// A field without which an event gives no value.
    pub fn needed_field(&self) -> Option<usize> {
        self.inputs[self.argument.needed_input()?].field()
    }

    fn is_row_by_row(&self) -> bool {
        self.parameter.as_ref().is_none_or(|parameter| parameter.inputs.is_empty())
            && self.inputs.iter().all(|input| matches!(input, Input::Field(_) | Input::HasType(_) | Input::Unknown))
    }
}
