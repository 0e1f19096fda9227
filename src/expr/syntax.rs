//! Reads an expression into a tree that knows nothing of any archive.

use std::borrow::Cow;
use std::ops::Range;

use super::formula::Operator;
use crate::error::SyntaxError;
use crate::event::{Value, parse_span};

/// Deeper trees are refused, because parsing, binding and evaluating all recurse.
const MAX_DEPTH: usize = 100;
const KEYWORDS: [&str; 7] = ["and", "or", "not", "where", "null", "true", "false"];
const NOT_STRENGTH: u8 = 3;
const NEGATE_STRENGTH: u8 = 7;
/// Longer spellings stand before their prefixes.
const OPERATORS: [(&str, Operator, u8); 15] = [
    ("or", Operator::Or, 1),
    ("and", Operator::And, 2),
    ("==", Operator::Equal, 4),
    ("!=", Operator::NotEqual, 4),
    ("<>", Operator::NotEqual, 4),
    ("<=", Operator::LessOrEqual, 4),
    (">=", Operator::GreaterOrEqual, 4),
    ("=", Operator::Equal, 4),
    ("<", Operator::Less, 4),
    (">", Operator::Greater, 4),
    ("+", Operator::Add, 5),
    ("-", Operator::Subtract, 5),
    ("*", Operator::Multiply, 6),
    ("/", Operator::Divide, 6),
    ("%", Operator::Remainder, 6),
];

/// A parsed expression together with its text, which later errors quote.
#[derive(Clone, Debug)]
pub(crate) struct Syntax {
    pub text: String,
    pub(super) root: Node,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub span: Range<usize>,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Literal(Value<'static>),
    /// With its dots, and without its backticks.
    Name(String),
    Not(Box<Node>),
    Negate(Box<Node>),
    Binary(Operator, Box<Node>, Box<Node>),
    Call(Call),
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub name: String,
    pub arguments: Vec<Node>,
    pub filter: Option<Box<Node>>,
}

impl Syntax {
    pub fn parse(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser::new(text);
        let root = parser.expression(0)?;
        if !parser.rest().is_empty() {
            return Err(parser.error_here("expected an operator here. A name with spaces goes in backticks"));
        }
        Ok(Self { text: text.to_owned(), root })
    }

    /// Where it stands in its text.
    pub fn span(&self) -> Range<usize> {
        self.root.span.clone()
    }

    /// A name without its backticks, and anything else as it was typed.
    pub fn title(&self) -> &str {
        if let Form::Name(name) = &self.root.form { name } else { &self.text[self.span()] }
    }

    /// Whether it needs brackets to stand in another expression.
    pub fn is_compound(&self) -> bool {
        matches!(self.root.form, Form::Binary(..) | Form::Not(_))
    }

    /// The names and aggregates that the expression combines, as they were typed: `avg(Delay)` for `avg(Delay) > 2`.
    pub fn ingredients(&self) -> Vec<&str> {
        let (mut found, mut pending) = (Vec::new(), vec![&self.root]);
        while let Some(node) = pending.pop() {
            match &node.form {
                Form::Literal(_) => {}
                Form::Not(inner) | Form::Negate(inner) => pending.push(inner),
                Form::Binary(_, left, right) => pending.extend([&**right, &**left]),
                Form::Name(_) | Form::Call(_) if found.contains(&&self.text[node.span.clone()]) => {}
                Form::Name(_) | Form::Call(_) => found.push(&self.text[node.span.clone()]),
            }
        }
        found
    }
}

/// `name` as it must be typed in an expression or a query.
pub(crate) fn quote_name(name: &str) -> Cow<'_, str> {
    let is_plain = name
        .split('.')
        .all(|part| part.starts_with(|c: char| !c.is_ascii_digit()) && part.chars().all(is_name_character));
    if is_plain && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(name)) {
        name.into()
    } else {
        format!("`{}`", name.replace('`', "``")).into()
    }
}

fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '@')
}

/// Reads expressions, and the words between them in a language that embeds them.
#[derive(Clone)]
pub(crate) struct Parser<'a> {
    pub text: &'a str,
    pub position: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, position: 0, depth: 0 }
    }

    /// Reads as far as an expression goes.
    pub fn syntax(&mut self) -> Result<Syntax, SyntaxError> {
        Ok(Syntax { root: self.expression(0)?, text: self.text.to_owned() })
    }

    /// Skips white space and returns what follows.
    pub fn rest(&mut self) -> &'a str {
        let rest = self.text[self.position..].trim_start();
        self.position = self.text.len() - rest.len();
        rest
    }

    pub fn error_here(&mut self, problem: &str) -> SyntaxError {
        let width = self.rest().chars().next().map_or(0, char::len_utf8);
        SyntaxError::new(self.text, self.position..self.position + width, problem)
    }

    pub fn sees(&mut self, token: &str) -> bool {
        let Some((start, after)) = self.rest().split_at_checked(token.len()) else { return false };
        let is_word = token.starts_with(char::is_alphabetic);
        start.eq_ignore_ascii_case(token) && !(is_word && after.starts_with(|c| is_name_character(c) || c == '.'))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = self.sees(token);
        if is_there {
            self.position += token.len();
        }
        is_there
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.text[self.position..];
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.position += taken.len();
        taken
    }

    fn descend(&mut self) -> Result<(), SyntaxError> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.error_here(&format!(
                "the expression is more than {MAX_DEPTH} levels deep. Split it into several metrics"
            )));
        }
        Ok(())
    }

    /// Precedence climbing: reads operators that bind more strongly than `weakest`.
    fn expression(&mut self, weakest: u8) -> Result<Node, SyntaxError> {
        let depth = self.depth;
        self.descend()?;
        let mut left = self.operand()?;
        while let Some(&(token, operator, strength)) = OPERATORS.iter().find(|(token, ..)| self.sees(token))
            && strength > weakest
        {
            self.eat(token);
            self.descend()?;
            let right = self.expression(strength)?;
            left =
                Node { span: left.span.start..right.span.end, form: Form::Binary(operator, left.into(), right.into()) };
        }
        self.depth = depth;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node, SyntaxError> {
        let first = self.rest().chars().next();
        let start = self.position;
        let form = match first {
            _ if self.eat("not") => Form::Not(self.expression(NOT_STRENGTH)?.into()),
            _ if self.eat("-") => Form::Negate(self.expression(NEGATE_STRENGTH)?.into()),
            _ if self.eat("null") => Form::Literal(Value::Null),
            _ if self.eat("true") => Form::Literal(true.into()),
            _ if self.eat("false") => Form::Literal(false.into()),
            _ if self.eat("(") => {
                let inner = self.expression(0)?;
                self.close_bracket(start)?;
                inner.form
            }
            Some(quote @ ('"' | '\'')) => Form::Literal(self.quoted(quote)?.into()),
            Some(c) if c.is_ascii_digit() || c == '.' => Form::Literal(self.number()?),
            Some(c) if c == '`' || is_name_character(c) => self.name_or_call()?,
            _ => return Err(self.error_here("expected a value, a name or a function here")),
        };
        Ok(Node { span: start..self.text[..self.position].trim_end().len(), form })
    }

    fn close_bracket(&mut self, opened_at: usize) -> Result<(), SyntaxError> {
        match self.eat(")") {
            true => Ok(()),
            false if self.rest().is_empty() => {
                Err(SyntaxError::new(self.text, opened_at..opened_at + 1, "this bracket is never closed. Add `)`"))
            }
            false => Err(self.error_here("expected an operator or `)` here. A name with spaces goes in backticks")),
        }
    }

    /// Text between two `quote`s, in which a doubled quote stands for itself.
    pub fn quoted(&mut self, quote: char) -> Result<String, SyntaxError> {
        let start = self.position;
        let mut content = String::new();
        loop {
            self.position += 1;
            content.push_str(self.take_while(|c| c != quote));
            if self.position == self.text.len() {
                return Err(SyntaxError::new(
                    self.text,
                    start..start + 1,
                    format!("this quote is never closed. Add a closing {quote}"),
                ));
            }
            self.position += 1;
            if !self.text[self.position..].starts_with(quote) {
                return Ok(content);
            }
            content.push(quote);
        }
    }

    fn number(&mut self) -> Result<Value<'static>, SyntaxError> {
        let start = self.position;
        let digits = self.take_while(|c| c.is_alphanumeric() || c == '.');
        if digits.ends_with(['e', 'E']) && self.text[self.position..].starts_with(['+', '-']) {
            self.position += 1;
            self.take_while(|c| c.is_ascii_digit());
        }
        let token = &self.text[start..self.position];
        let decimal = || token.parse::<f64>().ok().map(Value::from);
        token
            .parse()
            .ok()
            .map(Value::wide_integer)
            .or_else(decimal)
            .or_else(|| parse_span(token).map(Value::Span))
            .ok_or_else(|| {
                SyntaxError::new(
                    self.text,
                    start..self.position,
                    "this is neither a number nor a span such as 90s, 15m, 4h or 2d",
                )
            })
    }

    /// With its dots, and without its backticks. Empty if none begins here.
    pub fn name(&mut self) -> Result<String, SyntaxError> {
        let mut name = String::new();
        loop {
            if self.text[self.position..].starts_with('`') {
                name += &self.quoted('`')?;
            } else {
                name += self.take_while(is_name_character);
            }
            let rest = &self.text[self.position..];
            let goes_on = |after: &str| !name.is_empty() && after.starts_with(char::is_alphabetic);
            if !rest.starts_with('.') && !rest.strip_prefix(':').is_some_and(goes_on) {
                return Ok(name);
            }
            name += &rest[..1];
            self.position += 1;
        }
    }

    fn name_or_call(&mut self) -> Result<Form, SyntaxError> {
        let name = self.name()?;
        if !self.eat("(") {
            return Ok(Form::Name(name));
        }
        let opened_at = self.position - 1;
        let mut call = Call { name: name.to_lowercase(), arguments: Vec::new(), filter: None };
        if call.name == "count" {
            self.eat("*");
        }
        while !self.sees(")") {
            if !self.sees("where") {
                call.arguments.push(self.expression(0)?);
            }
            if call.filter.is_none() && self.eat("where") {
                call.filter = Some(self.expression(0)?.into());
            }
            if !self.eat(",") {
                break;
            }
        }
        self.close_bracket(opened_at)?;
        Ok(Form::Call(call))
    }
}
