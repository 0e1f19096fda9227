//! What the name of a column says about it. The names are data, in `assets/column-names.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

pub(super) use crate::format::plain_name;

pub(super) static NAMES: LazyLock<ColumnNames> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../assets/column-names.toml")).expect("every test of an import reads this file")
});

/// Words that only say that a column holds a time.
const TIME_WORDS: [&str; 10] = ["date", "dt", "day", "datum", "time", "tm", "clock", "zeit", "uhrzeit", "of"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ColumnNames {
    #[serde(rename = "type")]
    pub event_type: NameList,
    pub time: NameList,
    pub end: NameList,
    date_and_clock: Vec<[String; 2]>,
    pub creation: NameList,
    pub change: NameList,
    pub never: NameList,
    pub duration: NameList,
}

#[derive(Deserialize)]
pub(super) struct NameList(Vec<String>);

impl NameList {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn place_of(&self, name: &str) -> Option<usize> {
        let plain = plain_name(name);
        self.0.iter().position(|known| *known == plain)
    }

    pub fn has_word_of(&self, name: &str) -> bool {
        subject_words(name).any(|word| self.0.contains(&word))
    }
}

impl ColumnNames {
    /// The place of a date column among those that have a clock beside them.
    pub fn place_of_date(&self, name: &str) -> Option<usize> {
        let plain = plain_name(name);
        self.date_and_clock.iter().position(|[date, _]| *date == plain)
    }

    pub fn is_listed_pair(&self, date: &str, clock: &str) -> bool {
        self.date_and_clock.contains(&[date, clock].map(plain_name))
    }

    /// Whether the names belong together, as `erdat` and `erzet` do, or `ShipDate` and `ShipTime`.
    pub fn is_pair(&self, date: &str, clock: &str) -> bool {
        self.is_listed_pair(date, clock) || subject_words(date).eq(subject_words(clock))
    }
}

/// Whether the name says that the column holds a time.
pub(super) fn hints_at_time(name: &str) -> bool {
    let plain = plain_name(name);
    ["time", "date", "epoch", "datum"].iter().any(|word| plain.contains(word)) || name.ends_with("_at")
}

/// What a column is the time of: `due` for `due_date`, `DueDate` and `duedate`.
fn subject_words(name: &str) -> impl Iterator<Item = String> {
    let mut words = vec![String::new()];
    for (previous, letter) in " ".chars().chain(name.chars()).zip(name.chars()) {
        if !letter.is_alphanumeric() || (letter.is_uppercase() && previous.is_lowercase()) {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    let stem = |word: String| {
        let stem = ["date", "time", "datum"].iter().find_map(|ending| word.strip_suffix(ending));
        stem.filter(|stem| stem.len() > 2).map_or(word.clone(), str::to_owned)
    };
    words.into_iter().filter(|word| !word.is_empty() && !TIME_WORDS.contains(&word.as_str())).map(stem)
}
