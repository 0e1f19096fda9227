//! A brute-force twin of the engines: slow, plain, and sharing no code with them.

use std::collections::{BTreeMap, BTreeSet};

pub const TYPES: [&str; 3] = ["Alpha", "Beta", "Gamma"];
pub const WORDS: [&str; 4] = ["red", "green", "blue", "grey"];
pub const GAP_MINUTES: i64 = 5;
pub const CORRELATIONS: [&str; 7] = ["typed", "listed", "either", "pair", "visit", "all", "some"];

pub const MODEL: &str = r#"
correlation = [
    { name = "typed", keys = { Alpha = "a", Beta = "b" } },
    { name = "listed", keys = { "*" = "list" } },
    { name = "either", keys = { "*" = { any = ["a", "b"] } } },
    { name = "pair", keys = { "*" = ["a", "b"] } },
    { name = "visit", keys = { "*" = "list" }, gap = "5m" },
]
bridge = [{ name = "all", sets = ["typed", "listed"] }, { name = "some", sets = ["pair", "visit"] }]
metric = [
    { name = "Total", on = "all", value = "sum(n)" },
    { name = "Total", on = "visit", value = "sum(n)" },
    { name = "LastBeta", on = "all", value = "Beta.n" },
    { name = "Big", on = "all", value = "count(n where n > 4) + coalesce(Total, 0)" },
]
"#;

#[derive(Clone, Debug)]
pub struct Event {
    pub kind: usize,
    pub minute: Option<i64>,
    pub a: Option<String>,
    pub b: Option<String>,
    pub list: Vec<String>,
    pub words: Vec<usize>,
    pub n: Option<i64>,
}

#[derive(Clone, Debug)]
pub enum Query {
    Word(usize),
    Phrase(usize, usize),
    Prefix,
    Type(usize),
    NAbove(i64),
    ADiffers(u8),
    TotalAbove(i64),
    Not(Box<Query>),
    And(Box<Query>, Box<Query>),
    Or(Box<Query>, Box<Query>),
    Same(Box<Query>),
    Then(Vec<usize>, Option<i64>),
}

impl Query {
    pub fn text(&self) -> String {
        match self {
            Self::Word(word) => WORDS[*word].into(),
            Self::Phrase(first, second) => format!("\"{} {}\"", WORDS[*first], WORDS[*second]),
            Self::Prefix => "gre*".into(),
            Self::Type(kind) => format!("type={}", TYPES[*kind]),
            Self::NAbove(bound) => format!("n>{bound}"),
            Self::ADiffers(key) => format!("a!=k{key}"),
            Self::TotalAbove(bound) => format!("Total>{bound}"),
            Self::Not(inner) => format!("(NOT {})", inner.text()),
            Self::And(left, right) => format!("({} {})", left.text(), right.text()),
            Self::Or(left, right) => format!("({} OR {})", left.text(), right.text()),
            Self::Same(inner) => format!("same({})", inner.text()),
            Self::Then(words, within) => {
                let steps: Vec<_> = words.iter().map(|word| WORDS[*word]).collect();
                format!(
                    "({}{})",
                    steps.join(" -> "),
                    within.map_or(String::new(), |minutes| format!(" within {minutes}m"))
                )
            }
        }
    }

    /// `events` are in event order. `has_total` tells whether their correlation declares that metric.
    pub fn holds(&self, events: &[&Event], has_total: bool) -> bool {
        let any = |test: &dyn Fn(&Event) -> bool| events.iter().any(|event| test(event));
        match self {
            Self::Word(word) => any(&|event| event.words.contains(word)),
            Self::Phrase(first, second) => any(&|event| event.words.windows(2).any(|pair| pair == [*first, *second])),
            Self::Prefix => any(&|event| event.words.iter().any(|word| WORDS[*word].starts_with("gre"))),
            Self::Type(kind) => any(&|event| event.kind == *kind),
            Self::NAbove(bound) => any(&|event| event.n.is_some_and(|n| n > *bound)),
            Self::ADiffers(key) => any(&|event| event.a.as_ref().is_some_and(|a| *a != format!("k{key}"))),
            Self::TotalAbove(bound) => has_total && total(events).is_some_and(|total| total > *bound),
            Self::Not(inner) => !inner.holds(events, has_total),
            Self::And(left, right) => left.holds(events, has_total) && right.holds(events, has_total),
            Self::Or(left, right) => left.holds(events, has_total) || right.holds(events, has_total),
            Self::Same(inner) => any(&|event| inner.holds(&[event], false)),
            Self::Then(words, within) => follows(events, words, None, *within),
        }
    }
}

/// Tries every way to pick the steps.
fn follows(events: &[&Event], words: &[usize], first: Option<&Event>, within: Option<i64>) -> bool {
    let Some((word, later_words)) = words.split_first() else { return true };
    events.iter().enumerate().any(|(index, event)| {
        let first = first.unwrap_or(event);
        let is_in_time =
            within.is_none_or(|most| first.minute.zip(event.minute).is_some_and(|(start, now)| now - start <= most));
        event.words.contains(word) && is_in_time && follows(&events[index + 1..], later_words, Some(first), within)
    })
}

pub fn total(events: &[&Event]) -> Option<i64> {
    events.iter().filter_map(|event| event.n).reduce(|a, b| a + b)
}

fn keys(set: &str, event: &Event) -> BTreeSet<String> {
    let usable = |key: &Option<String>| key.clone().filter(|key| key != "-");
    let keys: Vec<Option<String>> = match (set, event.kind) {
        ("typed", 0) => vec![usable(&event.a)],
        ("typed", 1) => vec![usable(&event.b)],
        ("listed" | "visit", _) => event.list.iter().map(|key| usable(&Some(key.clone()))).collect(),
        ("either", _) => vec![usable(&event.a), usable(&event.b)],
        ("pair", _) => vec![usable(&event.a).zip(usable(&event.b)).map(|(a, b)| format!("{a} {b}"))],
        _ => Vec::new(),
    };
    keys.into_iter().flatten().collect()
}

/// The instances of a correlation, each as the indexes of its events in event order.
pub fn instances(correlation: &str, events: &[Event]) -> Vec<Vec<usize>> {
    let mut groups: Vec<BTreeSet<usize>> = Vec::new();
    if let Some(sets) = [("all", ["typed", "listed"]), ("some", ["pair", "visit"])]
        .iter()
        .find(|(name, _)| *name == correlation)
        .map(|(_, sets)| sets)
    {
        for part in sets.iter().flat_map(|set| instances(set, events)) {
            let touching: Vec<_> =
                groups.extract_if(.., |group| part.iter().any(|event| group.contains(event))).collect();
            groups.push(touching.into_iter().flatten().chain(part).collect());
        }
    } else {
        let mut by_key = BTreeMap::<String, BTreeSet<usize>>::new();
        for (index, event) in events.iter().enumerate() {
            keys(correlation, event).into_iter().for_each(|key| _ = by_key.entry(key).or_default().insert(index));
        }
        groups.extend(by_key.into_values());
    }
    let ordered = groups.into_iter().map(|group| {
        let mut group = Vec::from_iter(group);
        group.sort_by_key(|&index| (events[index].minute.unwrap_or(i64::MAX), index));
        group
    });
    let stays_together = |&a: &usize, &b: &usize| match (events[a].minute, events[b].minute) {
        _ if correlation != "visit" => true,
        (Some(a), Some(b)) => b - a <= GAP_MINUTES,
        (a, b) => a == b,
    };
    ordered.flat_map(|group| group.chunk_by(stays_together).map(<[usize]>::to_vec).collect::<Vec<_>>()).collect()
}

impl Event {
    /// Its type, its keys, its words, its number, and the serial that makes each record distinct.
    fn length(&self) -> usize {
        let keys = self.a.iter().chain(&self.b).chain(&self.list).filter(|key| *key != "-").count();
        1 + keys + self.words.len() + usize::from(self.n.is_some()) + 1
    }
}

/// BM25 of each document for a query of plain words.
pub fn scores(documents: &[Vec<&Event>], words: &[usize]) -> Vec<f64> {
    let length = |document: &Vec<&Event>| document.iter().map(|event| event.length()).sum::<usize>() as f64;
    let frequency = |document: &Vec<&Event>, word: usize| {
        document.iter().flat_map(|event| &event.words).filter(|known| **known == word).count() as f64
    };
    let (count, mean) = (documents.len() as f64, documents.iter().map(length).sum::<f64>() / documents.len() as f64);
    let score = |document: &Vec<&Event>, word: usize| {
        let holders = documents.iter().filter(|document| frequency(document, word) > 0.0).count() as f64;
        let frequency = frequency(document, word);
        (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln() * frequency * 2.2
            / (frequency + 1.2 * (0.25 + 0.75 * length(document) / mean))
    };
    documents.iter().map(|document| words.iter().map(|&word| score(document, word)).sum()).collect()
}
