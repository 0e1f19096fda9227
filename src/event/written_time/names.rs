//! The names of months and weekdays.

use std::sync::LazyLock;

use foldhash::HashMap;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const FEWEST_LETTERS: usize = 3;

static FOREIGN_MONTHS: LazyLock<HashMap<&str, Option<u32>>> = LazyLock::new(|| foreign_names(MONTHS.len()));
static FOREIGN_WEEKDAYS: LazyLock<HashMap<&str, Option<u32>>> = LazyLock::new(|| foreign_names(WEEKDAYS.len()));

#[derive(Clone, Copy)]
pub(super) struct Month {
    pub number: u32,
    /// Other languages' names are often English words, such as `set`, `out` and `pro`.
    pub is_foreign: bool,
}

pub(super) fn month(word: &str) -> Option<Month> {
    let english = english_number(&MONTHS, word).map(|number| Month { number, is_foreign: false });
    english.or_else(|| Some(Month { number: (*FOREIGN_MONTHS.get(word.to_lowercase().as_str())?)?, is_foreign: true }))
}

pub(super) fn is_weekday(word: &str) -> bool {
    english_number(&WEEKDAYS, word).is_some() || FOREIGN_WEEKDAYS.contains_key(word.to_lowercase().as_str())
}

/// The number, from 1, of the name that `word` spells or abbreviates.
fn english_number(names: &[&str], word: &str) -> Option<u32> {
    let abbreviates = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    names.iter().position(abbreviates).filter(|_| word.len() >= FEWEST_LETTERS).map(|index| index as u32 + 1)
}

/// The names in the lists of `length`, and their beginnings. One that could be two has no number.
fn foreign_names(length: usize) -> HashMap<&'static str, Option<u32>> {
    let lines = include_str!("../../../assets/calendar-names.txt").lines().filter(|line| !line.starts_with('#'));
    let lists = lines.filter(|line| line.split(' ').count() == length);
    let mut names = HashMap::default();
    for (number, forms) in lists.flat_map(|list| (1..).zip(list.split(' '))) {
        for name in forms.split('|') {
            for end in name.char_indices().skip(FEWEST_LETTERS).map(|(end, _)| end).chain([name.len()]) {
                let known = names.entry(&name[..end]).or_insert(Some(number));
                *known = known.filter(|known| *known == number);
            }
        }
    }
    names
}
