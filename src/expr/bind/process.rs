//! Binds the functions that know about steps and working hours.

use std::ops::Range;

use super::{Binder, Level, misuse, read};
use crate::error::SyntaxError;
use crate::event::{Field, FieldRef, Value};
use crate::expr::case_figure::{CaseFigure, OfSteps};
use crate::expr::expression::Input;
use crate::expr::formula::Formula;
use crate::expr::steps::{RUN_NAME, lifecycle_name};
use crate::expr::syntax::{Call, Form, Node};

impl Binder<'_> {
    /// `work_time()`, `wait_time()`, `wait(A, B)`, `rework()` or `variant()`.
    pub(super) fn case_figure(
        &mut self,
        call: &Call,
        span: &Range<usize>,
        level: Level,
        inputs: &mut Vec<Input>,
    ) -> Result<Formula, SyntaxError> {
        let typed = &self.text[span.clone()];
        if self.columns.is_some() {
            return Err(self.error(span, format!("{typed} is a figure of a whole case. Use it in a metric or a table")));
        }
        if level.is_group() {
            return Err(self.error(span, format!("a measure needs an aggregate around this, such as avg({typed})")));
        }
        let mut hidden = self.catalog.hidden();
        let figure = match (call.name.as_str(), call.arguments.as_slice()) {
            ("work_time", []) => CaseFigure::WorkTime,
            ("wait_time", []) => CaseFigure::WaitTime,
            ("rework", []) => CaseFigure::Rework,
            ("variant", []) => {
                CaseFigure::Variant(self.field_number(FieldRef { event_types: None, field: Field::Type }))
            }
            ("wait", [from, to]) => {
                let Some((from, to)) = self.event_types(from)?.zip(self.event_types(to)?) else {
                    return Ok(read(Input::Unknown, inputs));
                };
                // A type that is asked for by name counts although it is hidden.
                hidden.clear();
                CaseFigure::Wait(from, to)
            }
            (name, _) => return Err(self.error(span, misuse(name))),
        };
        let lifecycle = lifecycle_name(self.catalog);
        let [transition_field, run_field] = [lifecycle, lifecycle.and(Some(RUN_NAME))]
            .map(|name| self.catalog.field(name?).map(|field| self.field_number(field)));
        Ok(read(Input::Steps(OfSteps { figure, transition_field, run_field, hidden }.into()), inputs))
    }

    /// `business(from, to)` or `business(from, to, "NAME")`.
    pub(super) fn business(
        &mut self,
        call: &Call,
        span: &Range<usize>,
        level: Level,
        inputs: &mut Vec<Input>,
    ) -> Result<Formula, SyntaxError> {
        let (from, to, name, place) = match call.arguments.as_slice() {
            [from, to] => (from, to, None, span),
            [from, to, Node { span, form: Form::Literal(Value::Text(name)) }] => (from, to, Some(&**name), span),
            _ => return Err(self.error(span, misuse(&call.name))),
        };
        let calendar = self.catalog.calendar(name).map_err(|problem| self.error(place, problem))?;
        let ends = [self.formula(from, level, inputs)?, self.formula(to, level, inputs)?];
        Ok(Formula::Business(ends.into(), calendar))
    }
}
