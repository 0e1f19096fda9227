//! One term of a query: a word, pasted text, a pattern, a date, or a condition on a field.

use std::ops::{Bound, Range};

use regex::{Regex, RegexBuilder};

use super::condition::{Condition, Literal};
use super::parse::Parser;
use super::query::{Query, Target};
use crate::advice::Advice;
use crate::error::Result;
use crate::event::{BuiltIn, Field, Period, Severity, parse_clock};
use crate::index::words::words_keeping;
use crate::index::{Phrase, WordPattern};
use crate::wording::{first_few, nearest, regex_problem, unknown};

/// Longer spellings stand before their prefixes.
const OPERATORS: [&str; 8] = ["!=", "<=", ">=", "==", "=", "<", ">", ":"];
const QUOTES: [char; 4] = ['"', '“', '”', '„'];
/// A name without backticks is looked for in so many bytes, and before so many operators.
const LONGEST_NAME: usize = 120;
const MOST_OPERATORS: usize = 3;
/// How many words after `=` may extend its value.
const MOST_VALUE_WORDS: usize = 32;

#[derive(Clone)]
pub(super) struct Comparison {
    target: Target,
    operator: &'static str,
}

struct Token {
    text: String,
    is_quoted: bool,
    span: Range<usize>,
}

impl Parser<'_> {
    /// `None` for a term without letters or digits.
    pub fn term(&mut self) -> Result<Option<Query>> {
        if let Some(comparison) = self.shared.clone() {
            return self.comparison(comparison).map(Some);
        }
        if let Some(comparison) = self.field_and_operator()? {
            return self.comparison(comparison).map(Some);
        }
        if let Some(comparison) = self.awkward_field() {
            return self.comparison(comparison).map(Some);
        }
        let token = self.token()?;
        if token.is_quoted {
            return Ok(self.phrase(&token)?.map(Query::Words));
        }
        if token.text.chars().all(|c| c == '*') {
            return Ok(Some(Query::All));
        }
        self.hint_at_field(&token.text);
        let Some(phrase) = self.phrase(&token)? else { return Ok(None) };
        Ok(Some(match Period::recognise(&token.text, self.zone).filter(|_| has_full_year(&token.text)) {
            Some(period) => {
                let shown = if period.is_instant() {
                    period.start().to_string()
                } else {
                    self.zone.clock_at(period.start()).date().to_string()
                };
                Query::Date { period, phrase: allow_time_of_day(phrase), shown }
            }
            None => Query::Words(phrase),
        }))
    }

    fn target(&self, name: &str) -> Option<Target> {
        let catalog = &self.snapshot.store.catalog;
        let field = catalog.field(name);
        // An attribute of exactly this name beats a metric that matches only in another case.
        let is_attribute = catalog.attributes.find(name).is_some();
        let metric = |spec: &crate::model::CorrelationSpec| {
            spec.metric(name).filter(|&metric| !is_attribute || spec.metric_names()[metric] == name)
        };
        let metrics: Vec<_> = self.snapshot.model().correlations.iter().map(metric).collect();
        let is_metric = metrics.iter().any(Option::is_some);
        let field = field.filter(|found| !is_metric || catalog.as_built_in(&found.field).is_none());
        (field.is_some() || is_metric).then(|| Target { name: name.to_owned(), field, metrics })
    }

    fn known_names(&self) -> Vec<String> {
        let metrics = self.snapshot.model().correlations.iter().flat_map(|spec| spec.metric_names());
        let mut names: Vec<String> =
            self.snapshot.store.catalog.field_names().map(str::to_owned).chain(metrics).collect();
        names.sort();
        names.dedup();
        names
    }

    /// Reads `Name=` and the like, if the archive has that name. The longest name wins, since names may hold colons.
    fn field_and_operator(&mut self) -> Result<Option<Comparison>> {
        let rest = self.rest();
        let (mut name, mut in_backticks, mut found) = (String::new(), false, None);
        for (offset, c) in rest.char_indices().take(512) {
            let after = if c.is_whitespace() { rest[offset..].trim_start() } else { &rest[offset..] };
            let operator = OPERATORS
                .into_iter()
                .find(|operator| after.starts_with(operator) && !(c.is_whitespace() && *operator == ":"));
            if let Some(operator) = operator.filter(|_| !in_backticks) {
                let value = &after[operator.len()..];
                // `https://` and `C:\` are pasted text, even in an archive with such a field.
                let is_path = operator == ":" && (value.starts_with("//") || value.starts_with('\\'));
                match self.target(&name).filter(|_| !is_path) {
                    Some(target) => found = Some((Comparison { target, operator }, rest.len() - value.len())),
                    None if rest[..offset].ends_with('`') => {
                        let problem = unknown("field", &name, self.known_names().iter().map(String::as_str));
                        return Err(self.error(self.position..self.position + offset, problem));
                    }
                    None => {}
                }
                if operator != ":" {
                    break;
                }
            }
            match c {
                '`' => in_backticks = !in_backticks,
                _ if !in_backticks && (c.is_whitespace() || QUOTES.contains(&c)) => break,
                _ => name.push(c),
            }
        }
        Ok(found.map(|(comparison, length)| {
            self.position += length;
            comparison
        }))
    }

    /// Reads `Order date>`, `"Order date">` and `Delay > 2d=`, where a field has such a name though backticks are missing.
    fn awkward_field(&mut self) -> Option<Comparison> {
        let rest = self.rest();
        let head = &rest[..rest.floor_char_boundary(LONGEST_NAME)];
        let operators = head.match_indices(['=', '<', '>', '!', ':']).take(MOST_OPERATORS);
        let comparison = |(at, _): (usize, &str)| {
            let operator = OPERATORS.into_iter().find(|operator| rest[at..].starts_with(operator))?;
            let (typed, value) = (rest[..at].trim_end(), &rest[at + operator.len()..]);
            let quoted = typed.strip_prefix(QUOTES).and_then(|name| name.strip_suffix(QUOTES));
            let name = quoted.or(typed.strip_prefix('\'').and_then(|name| name.strip_suffix('\''))).unwrap_or(typed);
            // `late Carrier=x` is a word and a condition, whatever other names there are.
            let ends_in_field =
                || typed.rsplit_once(char::is_whitespace).is_some_and(|(_, last)| self.target(last).is_some());
            // Pasted text has a space or a path after its colon.
            let is_pasted = operator == ":" && (value.is_empty() || value.starts_with([' ', '/', '\\']));
            let is_awkward = name != typed || name.contains(|c: char| c.is_whitespace() || "=<>!\"".contains(c));
            let target = (is_awkward && !is_pasted).then(|| self.target(name)).flatten()?;
            (name != typed || !ends_in_field()).then_some((Comparison { target, operator }, rest.len() - value.len()))
        };
        let (comparison, length) = operators.filter_map(comparison).last()?;
        self.position += length;
        Some(comparison)
    }

    /// Text that looks like a condition on an unknown field is searched as typed, but not silently.
    fn hint_at_field(&mut self, text: &str) {
        let Some(end) = text.find(['=', '<', '>', '!']).or_else(|| text.find(':')) else { return };
        let (name, rest) = text.split_at(end);
        let is_name =
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "_.:".contains(c));
        if !is_name || rest.len() < 2 || ["://", ":\\", "::"].iter().any(|path| rest.starts_with(path)) {
            return;
        }
        if self.target(name).is_some() {
            let operators = "=, !=, <, <=, >, >= or :";
            return self.hints.push(format!(
                "`{text}` was searched as text. To ask for the field `{name}`, write {operators} after it"
            ));
        }
        let (catalog, names) = (&self.snapshot.store.catalog, self.known_names());
        let is_end_of = |known: &&String| {
            let (known, name) = (known.to_lowercase(), name.to_lowercase());
            known.strip_suffix(&name).is_some_and(|start| start.ends_with(|c: char| !c.is_alphanumeric()))
        };
        let longer = Vec::from_iter(names.iter().filter(is_end_of).map(|known| format!("`{known}`")));
        if !longer.is_empty() {
            let longer = first_few(&longer, 3);
            return self
                .hints
                .push(format!("`{text}` was searched as text. To ask for a field, write its whole name: {longer}"));
        }
        let nearest_field = |name| nearest(name, names.iter().map(String::as_str));
        let qualified = name.split_once('.').and_then(|(event_type, field)| {
            Some(format!("{}.{}", nearest(event_type, catalog.types.iter())?, nearest_field(field)?))
        });
        let advice = qualified
            .or_else(|| nearest_field(name).map(str::to_owned))
            .map_or(String::new(), |nearest| format!(" Did you mean `{nearest}`?"));
        self.hints.push(format!("`{name}` is not a field, so `{text}` was searched as text.{advice}"));
    }

    /// A quoted text, or everything up to white space or the bracket that closes a group.
    fn token(&mut self) -> Result<Token> {
        let rest = self.rest();
        let start = self.position;
        if rest.starts_with(QUOTES) {
            let text = self.quoted()?;
            return Ok(Token { text, is_quoted: true, span: start..self.position });
        }
        while let Some(c) = self.text[self.position..].chars().next() {
            match c {
                _ if c.is_whitespace() || (c == ')' && self.open_in_text == 0) => break,
                _ if QUOTES.contains(&c) => {
                    self.quoted()?;
                    continue;
                }
                '(' => self.open_in_text += 1,
                ')' => self.open_in_text -= 1,
                _ => {}
            }
            self.position += c.len_utf8();
        }
        Ok(Token { text: self.text[start..self.position].to_owned(), is_quoted: false, span: start..self.position })
    }

    /// Reads from a quote to its partner. A doubled quote stands for itself.
    fn quoted(&mut self) -> Result<String> {
        let mut ahead = self.text[self.position..].chars();
        let opening = ahead.next().unwrap_or('"');
        let mut content = String::new();
        while let Some(c) = ahead.next() {
            if c == '"' && ahead.as_str().starts_with('"') {
                ahead.next();
            } else if c == '"' || (opening != '"' && QUOTES.contains(&c)) {
                self.position = self.text.len() - ahead.as_str().len();
                return Ok(content);
            }
            content.push(c);
        }
        Err(self.error(
            self.position..self.position + opening.len_utf8(),
            "this quote is never closed. Add a closing \" or remove it",
        ))
    }

    fn phrase(&self, token: &Token) -> Result<Option<Phrase>> {
        let text = token.text.as_str();
        let faulty = |error: regex::Error| self.error(token.span.clone(), regex_problem(&error));
        if !token.is_quoted {
            if let Some(pattern) = regex_pattern(text) {
                Regex::new(pattern).map_err(faulty)?;
                let regex =
                    RegexBuilder::new(&format!("^(?:{pattern})$")).case_insensitive(true).build().map_err(faulty)?;
                return Ok(Some(Phrase(vec![WordPattern::Regex {
                    prefix: String::new(),
                    regex,
                    shown: text.to_owned(),
                }])));
            }
            if let Some(fuzzy) = fuzzy_pattern(text) {
                return Ok(Some(Phrase(vec![fuzzy])));
            }
        }
        let wildcards: &[char] = match token.is_quoted {
            true => &[],
            false if text.chars().all(|c| c.is_alphanumeric() || c == '*' || c == '?') => &['*', '?'],
            false => &['*'],
        };
        let mut words = words_keeping(text, wildcards);
        // At either end of pasted text, as in `10.0.0.*`, a lone star adds nothing.
        let is_wordless = |word: &String| word.chars().all(|c| c == '*');
        words.truncate(words.iter().rposition(|word| !is_wordless(word)).map_or(0, |last| last + 1));
        let patterns = words.iter().skip_while(|word| is_wordless(word)).map(|word| WordPattern::wildcard(word));
        let patterns = patterns.collect::<Result<Vec<_>, _>>().map_err(faulty)?;
        Ok((!patterns.is_empty()).then_some(Phrase(patterns)))
    }

    /// Reads what follows a field and its operator.
    fn comparison(&mut self, comparison: Comparison) -> Result<Query> {
        let operator_end = self.position;
        let rest = self.rest();
        if rest.is_empty() || rest.starts_with(')') {
            let problem = format!(
                "`{0}{1}` needs a value after it. {0}:* finds whatever has this field",
                comparison.target.name, comparison.operator
            );
            return Err(self.error(operator_end..operator_end, problem));
        }
        if rest.starts_with('(') && self.shared.is_none() && matches!(comparison.operator, ":" | "=" | "==") {
            self.shared = Some(comparison);
            let group = self.group();
            self.shared = None;
            return group;
        }
        if rest.starts_with('(') && comparison.operator == "!=" {
            let problem = format!("to exclude several values, write NOT {}=(a OR b)", comparison.target.name);
            return Err(self.error(self.position..self.position + 1, problem));
        }
        let condition = self.condition(&comparison)?;
        Ok(Query::Field(comparison.target, condition))
    }

    fn condition(&mut self, Comparison { target, operator }: &Comparison) -> Result<Condition> {
        if *operator == ":"
            && let Some(range) = self.range(target)?
        {
            return Ok(range);
        }
        let mut token = self.token()?;
        self.spell_severity(&mut token, target);
        let has_words = target.field.as_ref().is_some_and(|field| field.field != Field::Time);
        if !token.is_quoted && token.text == "*" && matches!(*operator, ":" | "=") {
            return Ok(Condition::Exists);
        }
        if *operator == ":"
            && has_words
            && let Some(phrase) = self.phrase(&token)?
        {
            let is_day = Period::recognise(&token.text, self.zone).is_some();
            return Ok(Condition::Has(if is_day { allow_time_of_day(phrase) } else { phrase }));
        }
        let is_equality = matches!(*operator, ":" | "=" | "==" | "!=");
        if !token.is_quoted {
            self.extend(&mut token, target, is_equality)?;
        }
        let literal = self.literal(&token, target, !is_equality)?;
        Ok(match *operator {
            "!=" => Condition::Differs(literal),
            ">" => Condition::Between(Bound::Excluded(literal), Bound::Unbounded),
            ">=" => Condition::Between(Bound::Included(literal), Bound::Unbounded),
            "<" => Condition::Between(Bound::Unbounded, Bound::Excluded(literal)),
            "<=" => Condition::Between(Bound::Unbounded, Bound::Included(literal)),
            _ => Condition::Equals(literal),
        })
    }

    /// `severity=WARN` means `severity=warning`.
    fn spell_severity(&mut self, token: &mut Token, target: &Target) {
        let catalog = &self.snapshot.store.catalog;
        let Some(field) = &target.field else { return };
        let (is_built_in, severity) =
            (catalog.as_built_in(&field.field) == Some(BuiltIn::Severity), Severity::of_level(&token.text));
        match severity {
            Some(severity) if is_built_in => severity.name().clone_into(&mut token.text),
            None if is_built_in && !token.text.contains('*') => {
                let names = Severity::ALL.map(Severity::name).join(", ");
                self.hints.push(format!("`{}` is no severity. They are {names}", token.text));
            }
            Some(_) if target.name == BuiltIn::Severity.name() && self.snapshot.store.is_log() => {
                let full_name = BuiltIn::Severity.full_name();
                self.hints.push(format!("`severity` is an attribute here. `{full_name}` has that of every line"));
            }
            _ => {}
        }
    }

    fn literal(&self, token: &Token, target: &Target, needs_order: bool) -> Result<Box<Literal>> {
        let literal = Literal::new(&token.text, token.is_quoted, self.zone);
        let is_time = match &target.field {
            Some(field) => field.field == Field::Time,
            None => ["start", "end"].contains(&target.name.as_str()),
        };
        if needs_order && !literal.has_order() && self.target(token.text.trim_matches('`')).is_some() {
            let problem = format!("a search cannot compare two fields. {}", Advice::ADD_CONDITION);
            return Err(self.error(token.span.clone(), problem));
        }
        if is_time && !literal.is_time() {
            return Err(self.error(token.span.clone(), "expected a time here, such as 2006-08-07 or 2006-08-07T14:30"));
        }
        if needs_order && !literal.has_order() {
            return Err(self.error(
                token.span.clone(),
                "only a number, a time or a span such as 2d can be compared. Use = for text",
            ));
        }
        Ok(literal.into())
    }

    /// Lets a date take the time of day after it, and a value the words that complete one which the field has.
    fn extend(&mut self, token: &mut Token, target: &Target, is_equality: bool) -> Result<()> {
        let start = token.span.start;
        let line = &self.text[start..];
        let word_ends = line.char_indices().chain([(line.len(), ' ')]).filter(|&(offset, c)| {
            (c.is_whitespace() || c == ')')
                && offset > token.text.len()
                && !line[..offset].ends_with(char::is_whitespace)
        });
        let candidates: Vec<&str> = word_ends.take(MOST_VALUE_WORDS).map(|(offset, _)| &line[..offset]).collect();
        let with_clock = candidates.first().filter(|text| {
            parse_clock(&text[token.text.len()..]).is_some() && Period::recognise(text, self.zone).is_some()
        });
        let longest = match (&target.field, with_clock) {
            (Some(field), None) if is_equality && !candidates.is_empty() => {
                let known = self.spaced_values(&field.field)?;
                candidates.iter().copied().rfind(|candidate| known.contains(candidate))
            }
            _ => with_clock.copied(),
        };
        if let Some(text) = longest {
            let added = &text[token.text.len()..];
            self.open_in_text =
                (self.open_in_text + added.matches('(').count()).saturating_sub(added.matches(')').count());
            self.position = start + text.len();
            *token = Token { text: text.to_owned(), is_quoted: false, span: start..self.position };
        }
        Ok(())
    }

    /// `[1000 TO 2000]`, with braces for an excluded end and `*` for an open one.
    fn range(&mut self, target: &Target) -> Result<Option<Condition>> {
        let rest = self.rest();
        let Some(inside) = rest.strip_prefix(['[', '{']) else { return Ok(None) };
        let close = inside.find([']', '}']);
        let content = &inside[..close.unwrap_or(inside.len())];
        let Some(middle) = content.to_ascii_uppercase().find(" TO ") else { return Ok(None) };
        let start = self.position;
        let close = close
            .ok_or_else(|| self.error(start..start + 1, "this range is never closed. Write it like [1000 TO 2000]"))?;
        let bound = |part: Range<usize>, is_included: bool| -> Result<Bound<Box<Literal>>> {
            let text = content[part.clone()].trim().trim_matches(QUOTES);
            if text == "*" {
                return Ok(Bound::Unbounded);
            }
            let token =
                Token { text: text.to_owned(), is_quoted: true, span: start + 1 + part.start..start + 1 + part.end };
            self.literal(&token, target, true).map(if is_included { Bound::Included } else { Bound::Excluded })
        };
        let range = Condition::Between(
            bound(0..middle, rest.starts_with('['))?,
            bound(middle + 4..close, inside[close..].starts_with(']'))?,
        );
        self.position += close + 2;
        Ok(Some(range))
    }
}

/// `1.2.10` is a version, not a day in 2010.
fn has_full_year(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4)
}

/// The value `2006-08-07T10:00` holds the date, though its last word there is `07t10`.
fn allow_time_of_day(mut phrase: Phrase) -> Phrase {
    if let Some(last) = phrase.0.last_mut()
        && let WordPattern::Exact(word) = &*last
        && let Ok(regex) = Regex::new(&format!("^{}(t[0-9]+z?)?$", regex::escape(word)))
    {
        *last = WordPattern::Regex { prefix: word.clone(), regex, shown: word.clone() };
    }
    phrase
}

/// What stands between the slashes, unless the text could as well be a path.
fn regex_pattern(text: &str) -> Option<&str> {
    let pattern = text.strip_prefix('/')?.strip_suffix('/')?;
    (!pattern.contains('/') && pattern.contains(|c| r"[(){*+?|^$\".contains(c))).then_some(pattern)
}

/// `word~1`, or `word~` for a distance of 2.
fn fuzzy_pattern(text: &str) -> Option<WordPattern> {
    let (word, distance) = text
        .split_once('~')
        .filter(|(word, distance)| word.chars().all(char::is_alphanumeric) && distance.len() <= 1)?;
    let [word] = <[String; 1]>::try_from(words_keeping(word, &[])).ok()?;
    Some(WordPattern::Fuzzy { word, distance: if distance.is_empty() { 2 } else { distance.parse().ok()? } })
}
