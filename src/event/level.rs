//! The levels of a log, which programs spell in either case.

use serde::{Deserialize, Serialize};

#[rustfmt::skip]
const LEVELS: [&str; 19] = [
    "trace", "verbose", "debug", "info", "information", "informational", "notice", "warn", "warning",
    "err", "error", "severe", "crit", "critical", "alert", "emerg", "emergency", "fatal", "panic",
];

pub(crate) fn is_level(word: &str) -> bool {
    LEVELS.iter().any(|level| level.eq_ignore_ascii_case(word))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum LetterCase {
    Upper,
    Lower,
    Title,
}

impl LetterCase {
    pub fn of(level: &str) -> Self {
        match level.as_bytes() {
            [first, ..] if first.is_ascii_lowercase() => Self::Lower,
            [.., last] if last.is_ascii_lowercase() => Self::Title,
            _ => Self::Upper,
        }
    }

    pub fn spell(self, level: &str) -> String {
        let mut spelled = level.to_ascii_lowercase();
        let capitals = match self {
            Self::Upper => spelled.get_mut(..),
            Self::Title => spelled.get_mut(..1),
            Self::Lower => None,
        };
        capitals.into_iter().for_each(str::make_ascii_uppercase);
        spelled
    }
}
