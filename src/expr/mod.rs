//! The expression language of metrics and table columns.
//!
//! Text is parsed into [`Syntax`], bound to an archive's names as an [`Expression`], and run by an [`Evaluator`].

mod aggregate;
mod bind;
mod evaluate;
mod formula;
mod function;
mod syntax;

pub(crate) use bind::{Binder, Expression, Level};
pub(crate) use evaluate::{Evaluator, EventData, Instance};
pub(crate) use function::WEEKDAY_NAMES;
pub(crate) use syntax::{Syntax, quote_name};

#[cfg(test)]
mod tests;
