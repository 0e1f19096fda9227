//! What could follow the text before the cursor, in a query or in an expression.

use std::cmp::Reverse;
use std::ops::Range;

use foldhash::HashMap;

use super::correct::in_case_of;
use super::{Hits, LabelCounts, Unit};
use crate::error::Result;
use crate::event::{BuiltIn, Field, FieldRef, Kind};
use crate::expr::{Spelling, quote_name, spellings};
use crate::index::Snapshot;
use crate::index::words::words_keeping;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::Labels;

const MOST_OFFERED: usize = 8;
/// A short prefix of an id has millions of words and values behind it; the commonest of this many are offered.
const MOST_CANDIDATES: usize = 20_000;

/// The ways to go on typing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// The bytes of the text that a completion replaces.
    pub replaces: Range<usize>,
    /// The likeliest first.
    pub offers: Vec<Completion>,
}

/// One way to go on typing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// What to insert.
    pub text: String,
    /// What to show.
    pub label: String,
    /// What it is.
    pub kind: CompletionKind,
    /// How many events have it; for a metric, how many instances.
    pub count: Option<u64>,
}

/// What a completion is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum CompletionKind {
    /// A stage of a temporal query, or one of its words.
    Stage,
    /// A named temporal query.
    Query,
    /// A metric of instances.
    Metric,
    /// An attribute, the type or the time.
    Field,
    /// An event type.
    Type,
    /// A function of the expression language.
    Function,
    /// A whole value of a field.
    Value,
    /// A word of some value.
    Word,
}

pub(crate) fn offer(kind: CompletionKind, label: &str, text: String, count: Option<u64>) -> Completion {
    Completion { text, label: label.to_owned(), kind, count }
}

pub(crate) fn begins(name: &str, typed: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|letter| letters.next() == Some(letter))
}

pub(crate) fn best(mut offers: Vec<Completion>, replaces: Range<usize>, typed: &str) -> Completions {
    offers.arrange_by(|a, b| (a.kind, Reverse(a.count), &a.label).cmp(&(b.kind, Reverse(b.count), &b.label)));
    let mut seen = foldhash::HashSet::default();
    offers.retain(|offer| !offer.text.eq_ignore_ascii_case(typed) && seen.insert(offer.text.to_lowercase()));
    offers.truncate(MOST_OFFERED);
    Completions { replaces, offers }
}

/// Metrics, attributes and types that begin with `typed`, each as `spell` writes it.
fn names(
    snapshot: &Snapshot,
    correlations: Range<usize>,
    typed: &str,
    spell: impl Fn(CompletionKind, &str) -> String,
) -> Vec<Completion> {
    let catalog = &snapshot.store.catalog;
    let mut offers = Vec::new();
    let mut add = |kind, name: &str, count: &dyn Fn() -> Option<u64>| {
        offers.extend(begins(name, typed).then(|| offer(kind, name, spell(kind, name), count())));
    };
    for correlation in correlations {
        for (metric, name) in snapshot.spec(correlation).metric_names().iter().enumerate() {
            add(CompletionKind::Metric, name, &|| {
                Some(snapshot.overall(correlation, metric).count).filter(|count| *count > 0)
            });
        }
    }
    for (name, uses) in catalog.attributes.iter().zip(&catalog.attribute_uses).filter(|(_, uses)| uses.events > 0) {
        add(CompletionKind::Field, name, &|| Some(uses.events));
    }
    let built_in = BuiltIn::ALL.into_iter().filter(|_| snapshot.store.is_log()).map(|field| catalog.name_of(field));
    ["type", "time"].into_iter().chain(built_in).for_each(|name| add(CompletionKind::Field, name, &|| None));
    catalog
        .types
        .iter()
        .zip(&catalog.type_counts)
        .for_each(|(name, &events)| add(CompletionKind::Type, name, &|| Some(events)));
    offers
}

/// `cursor` counts bytes.
pub(crate) fn complete_query(snapshot: &Snapshot, query: &str, cursor: usize) -> Result<Completions> {
    let before = &query[..query.floor_char_boundary(cursor)];
    let term = before[start_of_term(before)..].trim_start_matches('-');
    let operators = term.match_indices(['=', ':']).map(|(at, _)| at);
    let field_before =
        |at: usize| Some((snapshot.store.catalog.field(term[..at].trim_end_matches('!').trim_matches('`'))?, at));
    if let Some((field, at)) = operators.filter_map(field_before).next_back() {
        let typed = &term[at + 1..];
        let offers = values(snapshot, &field, typed.trim_start_matches('"'))?;
        return Ok(best(offers, before.len() - typed.len()..before.len(), typed));
    }
    let typed = term.trim_start_matches('`');
    if typed.chars().count() < 2 || ["and", "or", "not"].contains(&typed.to_lowercase().as_str()) {
        return Ok(Completions::default());
    }
    let spell = |kind, name: &str| match kind {
        CompletionKind::Type => quoted(name),
        _ if name.contains(char::is_whitespace) => format!("`{name}`="),
        CompletionKind::Metric => name.to_owned(),
        _ => format!("{name}="),
    };
    let mut offers = names(snapshot, 0..snapshot.model().correlations.len(), typed, spell);
    offers.arrange_by_key(|offer| (offer.kind, Reverse(offer.count)));
    offers.truncate(MOST_OFFERED - 3);
    if let ([prefix], true) = (words_keeping(typed, &[]).as_slice(), typed.chars().all(char::is_alphanumeric)) {
        let mut words: HashMap<String, u64> = HashMap::default();
        snapshot.indexes.words.walk_words(prefix, |word, events| {
            let is_candidate = word.starts_with(prefix) && words.len() < MOST_CANDIDATES;
            is_candidate.then(|| *words.entry(word.to_owned()).or_default() += u64::from(events)).is_some()
        });
        // A whole word was most likely meant as it is.
        if words.contains_key(prefix) {
            words.clear();
        }
        let word = |(word, events): (String, u64)| {
            offer(CompletionKind::Word, &in_case_of(typed, &word), in_case_of(typed, &word), Some(events))
        };
        offers.extend(words.into_iter().map(word));
    }
    Ok(best(offers, before.len() - term.len()..before.len(), term))
}

/// After the last space or bracket that stands outside quotes and backticks.
fn start_of_term(text: &str) -> usize {
    let (mut start, mut quote) = (0, None);
    for (at, c) in text.char_indices() {
        match quote {
            Some(open) => quote = (c != open).then_some(open),
            None if c == '"' || c == '`' => quote = Some(c),
            None if c.is_whitespace() || c == '(' => start = at + c.len_utf8(),
            None => {}
        }
    }
    start
}

fn quoted(text: &str) -> String {
    let is_bare = text.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !["and", "or", "not", ""].contains(&text.to_lowercase().as_str());
    if is_bare { text.to_owned() } else { format!("\"{}\"", text.replace('"', "\"\"")) }
}

fn values(snapshot: &Snapshot, field: &FieldRef, typed: &str) -> Result<Vec<Completion>> {
    const LONGEST_VALUE: usize = 200;
    let store = &snapshot.store;
    let mut counts: HashMap<String, u64> = HashMap::default();
    match &field.field {
        Field::Time => {}
        Field::Type => {
            counts.extend(store.catalog.types.iter().map(str::to_owned).zip(store.catalog.type_counts.iter().copied()))
        }
        _ if let Some(labels) = Labels::at_hand(store, field) => {
            let everything = Hits::new(Unit::Event, Unit::Event.everything(snapshot));
            let uses =
                everything.collect(&LabelCounts::new(snapshot, Unit::Event, &[&labels]), &Progress::default())?;
            let used = labels
                .names(store)
                .iter()
                .zip(uses.concat())
                .filter(|(text, uses)| *uses > 0 && text.len() <= LONGEST_VALUE);
            counts.extend(used.map(|(text, uses)| (text.to_owned(), uses)));
        }
        Field::Attribute(attributes) => {
            for (batch, stored) in store.batches.iter().enumerate() {
                for column in store.field_columns(batch, attributes)?.0 {
                    let mut uses = vec![0; column.code_count() as usize];
                    for (_, code) in column
                        .cells()
                        .filter(|(row, _)| field.applies_to(store.types.at(stored.positions.start as usize + row)))
                    {
                        column.scalars(&code).iter().for_each(|&scalar| uses[scalar as usize] += 1);
                    }
                    for (code, uses) in
                        (0..).zip(uses).filter(|&(code, uses)| uses > 0 && column.entry(code).kind() != Kind::List)
                    {
                        let (text, has_room) = (column.text(code), counts.len() < MOST_CANDIDATES);
                        match counts.get_mut(text) {
                            Some(count) => *count += uses,
                            None if has_room && text.len() <= LONGEST_VALUE && begins(text, typed) => {
                                _ = counts.insert(text.to_owned(), uses)
                            }
                            None => {}
                        }
                    }
                }
            }
        }
    }
    let fitting = counts.iter().filter(|(text, _)| begins(text, typed));
    Ok(fitting.map(|(text, &count)| offer(CompletionKind::Value, text, quoted(text), Some(count))).collect())
}

/// For an expression on the instances of one correlation, or on events. `cursor` counts bytes.
pub(crate) fn complete_expression(
    snapshot: &Snapshot,
    correlation: Option<usize>,
    text: &str,
    cursor: usize,
) -> Completions {
    let before = &text[..text.floor_char_boundary(cursor)];
    let name = &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || "_.@".contains(c)).len()..];
    let is_in_text = ['"', '\'', '`'].into_iter().any(|quote| before.matches(quote).count() % 2 == 1);
    if is_in_text || !name.starts_with(|c: char| !c.is_ascii_digit()) {
        return Completions::default();
    }
    let catalog = &snapshot.store.catalog;
    if let Some((types, typed)) =
        name.split_once('.').and_then(|(owner, typed)| Some((catalog.event_types(owner)?, typed)))
    {
        let own = types
            .iter()
            .flat_map(|&number| &catalog.attributes_of_type[number as usize])
            .map(|&number| catalog.attributes.get(number));
        let offers = own
            .chain(["time"])
            .filter(|name| begins(name, typed))
            .map(|name| offer(CompletionKind::Field, name, quote_name(name).into_owned(), None));
        return best(offers.collect(), before.len() - typed.len()..before.len(), typed);
    }
    let mut offers = names(snapshot, correlation.map_or(0..0, |number| number..number + 1), name, |_, name| {
        quote_name(name).into_owned()
    });
    let functions = spellings().filter(|function| begins(function.name, name));
    offers.extend(
        functions.map(|Spelling { name, usage }| offer(CompletionKind::Function, &usage, format!("{name}("), None)),
    );
    best(offers, before.len() - name.len()..before.len(), name)
}
