//! Did you mean: mends the words of a query that the archive does not hold.

use foldhash::HashMap;

use crate::index::Snapshot;
use crate::index::words::words_keeping;
use crate::wording::nearest;

const KEYWORDS: [&str; 7] = ["and", "or", "not", "same", "where", "within", "to"];
/// A pasted line has many unknown words, and no slip among them is worth a walk through the dictionary.
const MOST_MENDED: usize = 4;

/// The query with each unknown field and word replaced by the nearest known one; `None` if that changes nothing.
pub(crate) fn corrected(snapshot: &Snapshot, query: &str) -> Option<String> {
    let metrics: Vec<String> = snapshot.model().correlations.iter().flat_map(|spec| spec.metric_names()).collect();
    let names = || snapshot.store.catalog.field_names().chain(metrics.iter().map(String::as_str));
    let is_name = |run: &str| {
        names().any(|name| name.split(|c: char| !c.is_alphanumeric()).any(|part| part.eq_ignore_ascii_case(run)))
    };
    let (mut mended, mut changes) = (String::new(), 0);
    for piece in query.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let run = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let after = &piece[run.len()..];
        let is_pattern = mended.ends_with(['*', '?', '/']) || after.starts_with(['*', '?', '~', '/']);
        let replacement = match run {
            _ if changes == MOST_MENDED
                || is_pattern
                || run.chars().count() < 3
                || !run.starts_with(char::is_alphabetic) =>
            {
                None
            }
            _ if KEYWORDS.contains(&run.to_lowercase().as_str()) || is_name(run) => None,
            _ if after.starts_with(['=', '<', '>', '!', ':']) => nearest(run, names()).map(str::to_owned),
            _ => nearest_word(snapshot, run),
        };
        changes += usize::from(replacement.is_some());
        mended.extend([replacement.as_deref().unwrap_or(run), after]);
    }
    (changes > 0).then_some(mended)
}

/// The closest word, the commonest among equals, in the case of `typed`. `None` if that is a word itself.
fn nearest_word(snapshot: &Snapshot, typed: &str) -> Option<String> {
    let [word] = <[String; 1]>::try_from(words_keeping(typed, &[])).ok()?;
    let most_slips = if word.chars().count() < 6 { 1 } else { 2 };
    let mut candidates: HashMap<String, (usize, u64)> = HashMap::default();
    // Numbers, which are most of a dictionary, come before "a".
    snapshot.indexes.words.walk_words("a", |known, events| {
        if known.len().abs_diff(word.len()) <= most_slips
            && let slips = strsim::osa_distance(&word, known)
            && slips <= most_slips
        {
            candidates.entry(known.to_owned()).or_insert((slips, 0)).1 += u64::from(events);
        }
        true
    });
    let best = candidates.into_iter().map(|(known, (slips, events))| (slips, std::cmp::Reverse(events), known)).min();
    best.filter(|(slips, ..)| *slips > 0).map(|(.., known)| in_case_of(typed, &known))
}

/// The index keeps words in lower case; this gives one the capitals of what was typed.
pub(super) fn in_case_of(typed: &str, word: &str) -> String {
    let mut letters = word.chars();
    match typed.chars().take_while(|c| !c.is_lowercase()).filter(|c| c.is_uppercase()).count() {
        0 => word.to_owned(),
        2.. if !typed.contains(char::is_lowercase) => word.to_uppercase(),
        _ => letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect(),
    }
}
