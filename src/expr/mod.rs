//! The expression language of metrics and table columns.
//!
//! Text is parsed into [`Syntax`], bound to an archive's names as an [`Expression`], and run by an [`Evaluator`].

mod accumulator;
mod aggregate;
mod band;
mod bind;
mod case_figure;
mod complete;
mod evaluate;
mod expression;
mod formula;
mod function;
mod naming;
mod row;
mod steps;
mod sums;
mod syntax;
mod total;
mod vectors;

pub(crate) use accumulator::{Accumulator, Change};
pub(crate) use aggregate::Aggregate;
pub(crate) use band::group_order;
pub(crate) use bind::{Binder, Level};
pub(crate) use case_figure::STEP_SEPARATOR;
pub(crate) use complete::{Spelling, open_call, spellings, spellings_at};
pub(crate) use evaluate::{Evaluator, EventData, Instance, Tallies};
pub(crate) use expression::{Expression, Figure};
pub(crate) use formula::{Setting, passed_over_caveat, truth};
pub(crate) use function::WEEKDAY_NAMES;
pub(crate) use naming::{first_argument, split_name, with_name, wrapped_in};
pub(crate) use row::{Measure, RowFormula};
pub(crate) use steps::{FlowStep, RUN_NAME, StepEvent, Transition, lifecycle_name, pair_steps};
pub(crate) use sums::{Numbers, percentile};
pub(crate) use syntax::{Parser, Syntax, quote_name};
pub(crate) use total::Total;

#[cfg(test)]
mod tests;
