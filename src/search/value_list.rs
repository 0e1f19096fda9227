//! Many alternatives for one field, as in a pasted list of ids. A value is looked up, not tried against each.

use foldhash::{HashMap, HashSet};

use super::condition::{Condition, Literal};
use crate::event::Value;
use crate::index::WordPattern;
use crate::index::words::append_words;

#[derive(Debug, Default)]
pub(super) struct ValueList {
    literals: Vec<Literal>,
    /// Trimmed, and in lower case.
    texts: HashSet<String>,
    /// Places in `literals`, by the bits of their nearest `f64`.
    by_number: HashMap<u64, Vec<usize>>,
    /// Places of the wildcards and spans, which cannot be looked up.
    others: Vec<usize>,
    /// By their number of words, which are joined by spaces.
    phrases: HashMap<usize, HashSet<String>>,
}

impl ValueList {
    pub fn can_hold(condition: &Condition) -> bool {
        match condition {
            Condition::Has(phrase) => phrase.0.iter().all(|word| matches!(word, WordPattern::Exact(_))),
            other => matches!(other, Condition::Equals(_)),
        }
    }

    /// Takes a condition that it [can hold](Self::can_hold).
    pub fn add(&mut self, condition: &Condition) {
        match condition {
            Condition::Equals(literal) => {
                let place = self.literals.len();
                self.texts.insert(literal.lower_case().to_owned());
                literal
                    .number()
                    .into_iter()
                    .for_each(|number| self.by_number.entry(bits(number)).or_default().push(place));
                self.others.extend(literal.is_pattern_or_span().then_some(place));
                self.literals.push((**literal).clone());
            }
            Condition::Has(phrase) => {
                let words: Vec<&str> = phrase.0.iter().map(WordPattern::prefix).collect();
                self.phrases.entry(words.len()).or_default().insert(words.join(" "));
            }
            _ => {}
        }
    }

    pub fn has_phrases(&self) -> bool {
        !self.phrases.is_empty()
    }

    /// Whether some alternative holds for `value`, which is spelled `text`.
    pub fn holds(&self, value: &Value<'_>, text: &str, unit: f64) -> bool {
        let equals = |literal: &Literal| literal.equals(value, text, unit);
        let alike = value.as_number().and_then(|number| self.by_number.get(&bits(number)));
        (!self.texts.is_empty() && self.texts.contains(&text.trim().to_lowercase()))
            || alike.into_iter().flatten().chain(&self.others).any(|&place| equals(&self.literals[place]))
            || (value.as_time().is_some() && self.literals.iter().any(equals))
            || (self.has_phrases() && self.has_phrase_in(text))
    }

    fn has_phrase_in(&self, text: &str) -> bool {
        let mut joined = String::new();
        append_words(text, &mut joined);
        let words: Vec<&str> = joined.split_terminator(' ').collect();
        self.phrases.iter().any(|(&length, known)| words.windows(length).any(|run| known.contains(&run.join(" "))))
    }
}

/// The same for both zeros.
fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}
