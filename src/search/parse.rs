//! The structure of a query: `OR`, `AND`, `NOT`, sequences and brackets. Terms are in `term.rs`.
//!
//! There is no lexer, because what a character means depends on the archive: `a:b` is a field only
//! if the archive has one called `a`.

use std::ops::Range;

use super::HitValues;
use super::query::Query;
use super::scan::SpacedValues;
use super::term::Comparison;
use crate::error::{Error, Result, SyntaxError};
use crate::event::{Field, Zone, parse_span};
use crate::index::Snapshot;

const MAX_DEPTH: usize = 64;

pub(super) struct Parsed {
    pub query: Query,
    pub hints: Vec<String>,
}

pub(super) struct Parser<'a> {
    pub text: &'a str,
    pub position: usize,
    pub snapshot: &'a Snapshot,
    pub zone: &'a Zone,
    pub hints: Vec<String>,
    /// Inside `Location:( … )`, the field and operator that apply to each term.
    pub shared: Option<Comparison>,
    /// Brackets that opened inside pasted text, whose closing ones are text too.
    pub open_in_text: usize,
    depth: usize,
    /// Read once for each field, however many terms ask.
    spaced_values: Vec<(Field, SpacedValues)>,
}

pub(super) fn parse(text: &str, snapshot: &Snapshot, zone: &Zone) -> Result<Parsed> {
    let mut parser = Parser {
        text,
        position: 0,
        snapshot,
        zone,
        hints: Vec::new(),
        shared: None,
        open_in_text: 0,
        depth: 0,
        spaced_values: Vec::new(),
    };
    if parser.rest().is_empty() {
        return Ok(Parsed { query: Query::All, hints: Vec::new() });
    }
    let query = parser.alternatives()?;
    if !parser.rest().is_empty() {
        return Err(parser.stray_bracket());
    }
    Ok(Parsed { query, hints: parser.hints })
}

fn joined(mut parts: Vec<Query>, join: fn(Vec<Query>) -> Query) -> Query {
    if parts.len() == 1 { parts.remove(0) } else { join(parts) }
}

impl<'a> Parser<'a> {
    /// Skips white space and returns what follows.
    pub fn rest(&mut self) -> &'a str {
        let rest = self.text[self.position..].trim_start();
        self.position = self.text.len() - rest.len();
        rest
    }

    pub fn error(&self, span: Range<usize>, problem: impl Into<String>) -> Error {
        SyntaxError::new(self.text, span, problem).into()
    }

    pub fn spaced_values(&mut self, field: &Field) -> Result<&SpacedValues> {
        let place = self.spaced_values.iter().position(|(known, _)| known == field).unwrap_or(self.spaced_values.len());
        if place == self.spaced_values.len() {
            self.spaced_values.push((field.clone(), SpacedValues::load(&self.snapshot.store, field, self.text.len())?));
        }
        Ok(&self.spaced_values[place].1)
    }

    fn stray_bracket(&self) -> Error {
        self.error(
            self.position..self.position + 1,
            "this bracket closes nothing. Remove it, or put the text in quotes",
        )
    }

    /// Whether the next word is `keyword`. One spelled in lower case is an operator in any case.
    fn sees(&mut self, keyword: &str) -> bool {
        let Some((word, after)) = self.rest().split_at_checked(keyword.len()) else { return false };
        let is_same = word == keyword || word.to_ascii_lowercase() == keyword;
        is_same && after.chars().next().is_none_or(|next| next.is_whitespace() || "()\"".contains(next))
    }

    fn eat(&mut self, keyword: &str) -> bool {
        let is_there = self.sees(keyword);
        if is_there {
            self.position += keyword.len();
        }
        is_there
    }

    fn at_end_of_group(&mut self) -> bool {
        self.rest().is_empty() || (self.rest().starts_with(')') && self.open_in_text == 0)
    }

    fn sees_operator(&mut self) -> bool {
        self.sees("or") || self.sees("and") || self.sees("->")
    }

    /// Reads `keyword`, and makes sure that something follows it.
    fn eat_operator(&mut self, keyword: &str) -> Result<bool> {
        if !self.eat(keyword) {
            return Ok(false);
        }
        let span = self.position - keyword.len()..self.position;
        if self.at_end_of_group() || self.sees_operator() {
            let typed = &self.text[span.clone()];
            return Err(self.error(
                span,
                format!("`{typed}` needs something after it. To search for the word itself, put it in quotes"),
            ));
        }
        Ok(true)
    }

    fn alternatives(&mut self) -> Result<Query> {
        let mut parts = vec![self.conjunction()?];
        while self.eat_operator("or")? {
            parts.push(self.conjunction()?);
        }
        Ok(joined(parts, Query::Or))
    }

    fn conjunction(&mut self) -> Result<Query> {
        let start = self.text.len() - self.rest().len();
        if self.at_end_of_group() {
            return Err(if self.depth == 0 {
                self.stray_bracket()
            } else {
                self.error(start..start, "expected something to search for here")
            });
        }
        if self.sees_operator() {
            let typed = self.rest().split([' ', '(', ')', '"']).next().unwrap_or_default();
            return Err(self.error(
                start..start + typed.len(),
                format!("`{typed}` needs something before it. To search for the word itself, put it in quotes"),
            ));
        }
        let mut parts = Vec::new();
        while !self.at_end_of_group() && !self.sees("or") {
            self.eat_operator("and")?;
            parts.extend(self.negation()?);
        }
        if parts.is_empty() {
            return Err(self.wordless(start));
        }
        Ok(joined(parts, Query::And))
    }

    fn wordless(&self, start: usize) -> Error {
        self.error(
            start..self.text[..self.position].trim_end().len().max(start),
            "this holds no letters or digits. Search finds words; to match punctuation, use Attribute=value",
        )
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.error(
                self.position..self.position,
                format!("the query is more than {MAX_DEPTH} levels deep. Use fewer brackets"),
            ));
        }
        self.depth += 1;
        let inner = read(self);
        self.depth -= 1;
        inner
    }

    /// `None` for punctuation that stands alone, as it does in a pasted log line.
    fn negation(&mut self) -> Result<Option<Query>> {
        let mut ahead = self.rest().chars();
        let start = self.position;
        let is_minus = ahead.next() == Some('-')
            && ahead.next().is_some_and(|next| next.is_alphabetic() || "(\"“`*/_@".contains(next));
        if is_minus {
            self.position += 1;
        } else if !self.eat_operator("NOT")? {
            return self.sequence();
        }
        let inner = self.nested(Self::negation)?.ok_or_else(|| self.wordless(start))?;
        Ok(Some(Query::Not(inner.into())))
    }

    fn sequence(&mut self) -> Result<Option<Query>> {
        let start = self.position;
        let first = self.primary()?;
        if !self.sees("->") {
            return Ok(first);
        }
        let mut steps = vec![first.ok_or_else(|| self.wordless(start))?];
        while self.eat_operator("->")? {
            let start = self.text.len() - self.rest().len();
            if self.sees("NOT") {
                return Err(self.error(start..start + 3, "to ask that something never follows, write a NOT (a -> b)"));
            }
            steps.push(self.primary()?.ok_or_else(|| self.wordless(start))?);
        }
        let mut within = None;
        if self.eat("within") {
            let typed = self.rest().split(|c: char| c.is_whitespace() || c == ')').next().unwrap_or_default();
            let span = self.position..self.position + typed.len();
            self.position = span.end;
            within = Some(
                parse_span(typed)
                    .ok_or_else(|| self.error(span, "`within` needs a span such as 90s, 15m, 24h or 2d"))?,
            );
        }
        Ok(Some(Query::Sequence { steps, within }))
    }

    fn primary(&mut self) -> Result<Option<Query>> {
        if self.rest().starts_with("same(") {
            self.position += "same".len();
            return Ok(Some(Query::Same(self.group()?.into())));
        }
        if let Some(expression) = self.expression() {
            return Ok(Some(Query::Where(expression.to_owned(), self.zone.clone())));
        }
        if self.rest().starts_with('(') { self.group().map(Some) } else { self.term() }
    }

    /// Reads `where(EXPRESSION)`. Pasted text that only looks so stays text, with a hint.
    fn expression(&mut self) -> Option<&'a str> {
        let inside = self.rest().strip_prefix("where(")?;
        let mut parser = crate::expr::Parser::new(inside);
        let read = parser.syntax().map_err(Error::from).and_then(|_| {
            let expression = inside[..parser.position].trim();
            if !parser.eat(")") {
                return Err(parser.error_here("expected an operator or `)` here").into());
            }
            HitValues::check_known(self.snapshot, expression).map(|()| expression)
        });
        match read {
            Ok(expression) => {
                self.position += "where(".len() + parser.position;
                return Some(expression);
            }
            Err(Error::Syntax(error)) => self.hints.push(format!("`where(` was searched as text: {}", error.problem)),
            Err(error) => self.hints.push(format!("`where(` was searched as text: {error}")),
        }
        None
    }

    /// Reads from an opening bracket to its partner.
    pub fn group(&mut self) -> Result<Query> {
        let opened_at = self.position;
        self.position += 1;
        let open_outside = std::mem::take(&mut self.open_in_text);
        let inner = if self.rest().is_empty() { Query::All } else { self.nested(Self::alternatives)? };
        if !self.rest().starts_with(')') {
            return Err(self
                .error(opened_at..opened_at + 1, "this bracket is never closed. Add `)`, or put the text in quotes"));
        }
        self.position += 1;
        self.open_in_text = open_outside;
        Ok(inner)
    }
}
