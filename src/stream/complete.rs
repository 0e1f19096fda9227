//! What could follow the text before the cursor in a temporal query.

use super::planner::{ENGINE, columns};
use super::syntax::STAGES;
use crate::expr::{Spelling, quote_name, spellings};
use crate::index::Snapshot;
use crate::search::complete::{begins, best, offer};
use crate::search::{Completion, CompletionKind, Completions};

/// Where the innermost open query begins, and its last stage. `None` inside quotes.
fn open_query(before: &str) -> Option<(usize, usize)> {
    let (mut open, mut quote) = (vec![(0, 0)], None);
    for (at, mark) in before.char_indices() {
        let innermost = open[open.len() - 1];
        let next = at + mark.len_utf8();
        match (quote, mark) {
            (Some(_), _) => quote = quote.filter(|opened| *opened != mark),
            (None, '"' | '\'' | '`') => quote = Some(mark),
            (None, '(') if before[next..].trim_start().starts_with("from") => open.push((next, next)),
            (None, '(') => open.push(innermost),
            (None, ')') if open.len() > 1 => _ = open.pop(),
            (None, '|') => *open.last_mut()? = (innermost.0, next),
            _ => {}
        }
    }
    open.pop().filter(|_| quote.is_none())
}

/// `cursor` counts bytes.
pub(crate) fn complete(snapshot: &Snapshot, text: &str, cursor: usize) -> Completions {
    let typed_so_far = &text[..text.floor_char_boundary(cursor)];
    let before = typed_so_far.trim_end_matches(|c: char| c.is_alphanumeric() || "_.@".contains(c));
    let typed = &typed_so_far[before.len()..];
    let Some((query, stage)) = open_query(before) else { return Completions::default() };
    let word = |word: &str, usage: &str| offer(CompletionKind::Stage, usage, format!("{word} "), None);
    let words =
        |usages: &[&str]| usages.iter().map(|usage| word(usage.split(' ').next().unwrap_or(usage), usage)).collect();
    let mut offers: Vec<Completion> = match before[stage..].split_whitespace().collect::<Vec<_>>()[..] {
        [] if stage == query => words(&["from Type"]),
        [] => STAGES.iter().map(|(name, usage)| word(name, usage)).collect(),
        ["from"] => origins(snapshot),
        ["window"] => words(&["tumbling 60s", "hopping 1h every 5m", "gap 30m"]),
        ["lifetime"] => words(&["forever"]),
        ["from" | "window" | "lifetime" | "shift", ..] => Vec::new(),
        _ if typed.is_empty() => Vec::new(),
        _ => names(snapshot, &before[query..stage.saturating_sub(1).max(query)]),
    };
    offers.retain(|offer| begins(offer.text.trim_start_matches('`'), typed));
    best(offers, before.len()..typed_so_far.len(), typed)
}

fn origins(snapshot: &Snapshot) -> Vec<Completion> {
    let catalog = &snapshot.store.catalog;
    let types = catalog.types.iter().zip(&catalog.type_counts);
    let types =
        types.map(|(name, &events)| offer(CompletionKind::Type, name, quote_name(name).into_owned(), Some(events)));
    let queries = snapshot.model().queries.iter().map(|query| match &query.params[..] {
        [] => offer(CompletionKind::Query, &query.name, quote_name(&query.name).into_owned(), None),
        params => {
            let usage = format!("{}({})", query.name, params.join(", "));
            offer(CompletionKind::Query, &usage, format!("{}(", quote_name(&query.name)), None)
        }
    });
    let built_in =
        [("search(\"words\")".to_owned(), "search(\"".to_owned()), (format!("{ENGINE}()"), format!("{ENGINE}()"))];
    types
        .chain(queries)
        .chain(built_in.map(|(usage, text)| offer(CompletionKind::Function, &usage, text, None)))
        .collect()
}

/// The columns that `earlier` gives, and the functions.
fn names(snapshot: &Snapshot, earlier: &str) -> Vec<Completion> {
    // A window alone is no query yet, and changes no column.
    let without_window = || earlier.rsplit_once('|').filter(|(_, last)| last.trim_start().starts_with("window"));
    let known = columns(snapshot, earlier).or_else(|| columns(snapshot, without_window()?.0));
    let spelled = |name: &str| if name.contains('.') { name.to_owned() } else { quote_name(name).into_owned() };
    let columns = known.into_iter().flatten().map(|name| offer(CompletionKind::Field, &name, spelled(&name), None));
    let function = |Spelling { name, usage }| offer(CompletionKind::Function, &usage, format!("{name}("), None);
    columns.chain(spellings().map(function)).collect()
}
