//! Reads a temporal query into stages that know nothing of any archive.

use std::ops::Range;

use super::rows::{FOREVER, Micros};
use crate::error::SyntaxError;
use crate::event::{MICROS_PER_DAY, parse_duration};
use crate::expr::{Parser, Syntax};
use crate::wording::{grouped, unknown};

pub(super) const MOST_BYTES: usize = 20_000;
pub(super) const MOST_DEPTH: usize = 32;
/// With the limit on stages, this keeps all arithmetic on times from overflowing.
const LONGEST_SPAN: Micros = 36_525 * MICROS_PER_DAY;
const MOST_WINDOWS_A_ROW: Micros = 10_000;

/// Each stage with how it is written.
pub(crate) const STAGES: [(&str, &str); 14] = [
    ("where", "where condition"),
    ("select", "select a, b = expression"),
    ("lifetime", "lifetime 1h, or forever"),
    ("shift", "shift 5m"),
    ("until", "until (from Type) on key"),
    ("through", "through (from Type) on key"),
    ("join", "join (from Type) as b on key"),
    ("unless", "unless (from Type) on key"),
    ("union", "union (from Type)"),
    ("window", "window tumbling 60s"),
    ("aggregate", "aggregate n = count() by key"),
    ("merge", "merge"),
    ("top", "top 3 by expression"),
    ("unnest", "unnest list"),
];

type Parsed<T> = Result<T, SyntaxError>;

#[derive(Clone, Debug)]
pub(super) struct Name {
    pub text: String,
    pub span: Range<usize>,
}

pub(super) struct Pipeline {
    pub origin: Origin,
    pub stages: Vec<Stage>,
}

pub(super) enum Origin {
    All,
    /// A type, or a query without parameters.
    Named(Name),
    Search(Name),
    /// With its arguments as they were typed.
    Call(Name, Vec<String>),
    Inner(Box<Pipeline>),
}

pub(super) struct Stage {
    pub span: Range<usize>,
    /// As it was typed, with `…` for an inner query.
    pub label: String,
    pub action: Action,
}

pub(super) enum Action {
    Where(Syntax),
    Select(Vec<Item>),
    Lifetime(Micros),
    Shift(Micros),
    Pair { pairing: Pairing, other: Pipeline, keys: Vec<[Name; 2]> },
    Union(Pipeline),
    Window(Window),
    Aggregate { measures: Vec<Item>, by: Vec<Item> },
    Merge,
    Top(usize, Syntax),
    Unnest(Name),
}

pub(super) enum Pairing {
    Until,
    Through,
    /// With the name of the right side.
    Join(String),
    Unless,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Window {
    Fixed { size: Micros, hop: Micros },
    Gap(Micros),
}

/// A column to compute.
pub(super) struct Item {
    pub name: Name,
    pub value: Syntax,
}

pub(super) fn parse(text: &str) -> Parsed<Pipeline> {
    if text.len() > MOST_BYTES {
        let problem =
            format!("the query is longer than {} bytes. Split it into named queries", grouped(MOST_BYTES as u64));
        return Err(SyntaxError::new(&text[..text.floor_char_boundary(60)], 0..0, problem));
    }
    let mut reader = Reader { parser: Parser::new(text), depth: 0 };
    let pipeline = reader.pipeline()?;
    match reader.parser.rest() {
        "" => Ok(pipeline),
        _ => Err(reader.parser.error_here("expected `|` and a stage here. A name with spaces goes in backticks")),
    }
}

struct Reader<'a> {
    parser: Parser<'a>,
    depth: usize,
}

impl Reader<'_> {
    /// Where the next word begins.
    fn here(&mut self) -> usize {
        self.parser.rest();
        self.parser.position
    }

    fn since(&self, start: usize) -> Range<usize> {
        start..self.parser.text[..self.parser.position].trim_end().len().max(start)
    }

    fn error_since(&self, start: usize, problem: impl Into<String>) -> SyntaxError {
        SyntaxError::new(self.parser.text, self.since(start), problem)
    }

    fn expect(&mut self, token: &str, usage: &str) -> Parsed<()> {
        match self.parser.eat(token) {
            true => Ok(()),
            false => Err(self.parser.error_here(&format!("expected `{token}` here, as in `{usage}`"))),
        }
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        let start = self.here();
        let text = match self.parser.rest().chars().next() {
            Some(quote @ ('"' | '\'')) => self.parser.quoted(quote)?,
            _ => self.parser.name()?,
        };
        if self.parser.position == start {
            return Err(self.parser.error_here(&format!("expected {what} here")));
        }
        Ok(Name { text, span: self.since(start) })
    }

    fn pipeline(&mut self) -> Parsed<Pipeline> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err(self.parser.error_here(&format!("queries nest at most {MOST_DEPTH} deep. Simplify this one")));
        }
        self.expect("from", "from Ordered | aggregate n = count()")?;
        let mut pipeline = Pipeline { origin: self.origin()?, stages: Vec::new() };
        while self.parser.eat("|") {
            pipeline.stages.push(self.stage()?);
        }
        self.depth -= 1;
        Ok(pipeline)
    }

    fn inner(&mut self, usage: &str) -> Parsed<Pipeline> {
        self.expect("(", usage)?;
        let inner = self.pipeline()?;
        self.expect(")", usage).map(|()| inner)
    }

    fn origin(&mut self) -> Parsed<Origin> {
        if self.parser.eat("*") {
            return Ok(Origin::All);
        }
        if self.parser.sees("(") {
            return Ok(Origin::Inner(self.inner("from (from Type)")?.into()));
        }
        let name = self.name("an event type, a named query or `*`")?;
        if !self.parser.eat("(") {
            return Ok(Origin::Named(name));
        }
        if !name.text.eq_ignore_ascii_case("search") {
            let arguments = self.arguments()?;
            return Ok(Origin::Call(Name { span: self.since(name.span.start), ..name }, arguments));
        }
        let words = self.name("a search in quotes")?;
        self.expect(")", "search(\"two words\")").map(|()| Origin::Search(words))
    }

    /// Up to the closing bracket, split at the commas that stand outside all others.
    fn arguments(&mut self) -> Parsed<Vec<String>> {
        let (opened_at, mut start, mut depth, mut arguments) = (self.parser.position - 1, self.here(), 0, Vec::new());
        loop {
            self.parser.take_while(|c| !"(),\"'`".contains(c));
            match self.parser.rest().chars().next() {
                None => return Err(self.error_since(opened_at, "this bracket is never closed. Add `)`")),
                Some(quote @ ('"' | '\'' | '`')) => _ = self.parser.quoted(quote)?,
                Some(mark) if mark == '(' || depth > 0 => {
                    depth += i32::from(mark == '(') - i32::from(mark == ')');
                    self.parser.position += 1;
                }
                Some(mark) => {
                    match &self.parser.text[self.since(start)] {
                        "" if mark == ')' && arguments.is_empty() => {}
                        "" => return Err(self.parser.error_here("expected an argument here")),
                        argument => arguments.push(argument.to_owned()),
                    }
                    self.parser.position += 1;
                    if mark == ')' {
                        return Ok(arguments);
                    }
                    start = self.here();
                }
            }
        }
    }

    fn stage(&mut self) -> Parsed<Stage> {
        let start = self.here();
        let word = self.parser.take_while(char::is_alphanumeric).to_lowercase();
        let Some(&(word, usage)) = STAGES.iter().find(|(name, _)| *name == word) else {
            return Err(match word.as_str() {
                "" => self.parser.error_here("expected a stage here, such as where, select or aggregate"),
                _ => self.error_since(start, unknown("stage", &word, STAGES.map(|(name, _)| name))),
            });
        };
        let has_inner = usage.contains("(from");
        let other = has_inner.then(|| self.inner(usage)).transpose()?;
        let rest = self.here();
        let action = match other {
            Some(other) if word == "union" => Action::Union(other),
            Some(other) => self.pair(word, other, usage)?,
            None => self.action(word, usage)?,
        };
        let details = self.parser.text[self.since(rest)].split_whitespace();
        let label: Vec<&str> = [word].into_iter().chain(has_inner.then_some("(…)")).chain(details).collect();
        Ok(Stage { span: self.since(start), label: label.join(" "), action })
    }

    fn action(&mut self, word: &str, usage: &str) -> Parsed<Action> {
        Ok(match word {
            "where" => Action::Where(self.parser.syntax()?),
            "select" => Action::Select(self.items()?),
            "lifetime" if self.parser.eat("forever") => Action::Lifetime(FOREVER),
            "lifetime" => Action::Lifetime(self.length()?),
            "shift" if self.parser.eat("-") => Action::Shift(-self.span()?),
            "shift" => Action::Shift(self.span()?),
            "window" => Action::Window(self.window()?),
            "aggregate" => {
                let measures = if self.parser.sees("by") { Vec::new() } else { self.items()? };
                Action::Aggregate { measures, by: if self.parser.eat("by") { self.items()? } else { Vec::new() } }
            }
            "top" => {
                let start = self.here();
                let count = self.parser.take_while(|c| c.is_ascii_digit()).parse().ok().filter(|count| *count > 0);
                let count =
                    count.ok_or_else(|| self.error_since(start, format!("expected a count here, as in `{usage}`")))?;
                self.expect("by", usage)?;
                Action::Top(count, self.parser.syntax()?)
            }
            "unnest" => Action::Unnest(self.name("a column")?),
            _ => Action::Merge,
        })
    }

    fn pair(&mut self, word: &str, other: Pipeline, usage: &str) -> Parsed<Action> {
        let pairing = match word {
            "until" => Pairing::Until,
            "through" => Pairing::Through,
            "unless" => Pairing::Unless,
            _ => Pairing::Join(self.expect("as", usage).and_then(|()| self.name("a name for the right side"))?.text),
        };
        self.expect("on", usage)?;
        let mut keys = Vec::new();
        while keys.is_empty() || self.parser.eat(",") || self.parser.eat("and") {
            let left = self.name("a column")?;
            let right =
                if self.parser.eat("==") || self.parser.eat("=") { self.name("a column")? } else { left.clone() };
            keys.push([left, right]);
        }
        Ok(Action::Pair { pairing, other, keys })
    }

    fn items(&mut self) -> Parsed<Vec<Item>> {
        let mut items = Vec::new();
        while items.is_empty() || self.parser.eat(",") {
            let before = self.parser.clone();
            let given = self.name("").ok().filter(|_| !self.parser.sees("==") && self.parser.eat("="));
            if given.is_none() {
                self.parser = before;
            }
            let value = self.parser.syntax()?;
            let name = given.unwrap_or_else(|| Name { text: value.title().to_owned(), span: value.span() });
            items.push(Item { name, value });
        }
        Ok(items)
    }

    fn window(&mut self) -> Parsed<Window> {
        let start = self.here();
        if self.parser.eat("tumbling") {
            return self.length().map(|size| Window::Fixed { size, hop: size });
        }
        if self.parser.eat("gap") {
            return self.span().map(Window::Gap);
        }
        if !self.parser.eat("hopping") {
            return Err(self.parser.error_here("expected `tumbling 60s`, `hopping 1h every 5m` or `gap 30m` here"));
        }
        let size = self.length()?;
        let hop = self.expect("every", "window hopping 1h every 5m").and_then(|()| self.length())?;
        if size / hop > MOST_WINDOWS_A_ROW {
            let most = grouped(MOST_WINDOWS_A_ROW as u64);
            let problem =
                format!("each row would be in more than {most} windows. Hop further, or slide with `lifetime`");
            return Err(self.error_since(start, problem));
        }
        Ok(Window::Fixed { size, hop })
    }

    fn span(&mut self) -> Parsed<Micros> {
        let start = self.here();
        match parse_duration(self.parser.take_while(|c| c.is_alphanumeric() || c == '.'))
            .map(|span| span.as_micros() as Micros)
        {
            Some(span @ ..=LONGEST_SPAN) => Ok(span),
            Some(_) => Err(self.error_since(start, "a span is at most 100 years. A lifetime can be `forever`")),
            None => Err(self.error_since(start, "expected a span here, such as 90s, 15m, 4h or 2d")),
        }
    }

    fn length(&mut self) -> Parsed<Micros> {
        let start = self.here();
        Some(self.span()?).filter(|span| *span > 0).ok_or_else(|| self.error_since(start, "this must be at least 1us"))
    }
}
