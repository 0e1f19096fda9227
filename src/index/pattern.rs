//! What can be asked of words: in the index, or directly of one value.

use std::fmt;

use regex::Regex;

use super::words::append_words;

#[derive(Clone, Debug)]
pub(crate) enum WordPattern {
    Exact(String),
    /// Every word that matches begins with `prefix`, which narrows the walk through the dictionary.
    Regex {
        prefix: String,
        regex: Regex,
        shown: String,
    },
    Fuzzy {
        word: String,
        distance: usize,
    },
}

impl WordPattern {
    /// A word in which `*` stands for any run of characters and `?` for one.
    pub fn wildcard(word: &str) -> Result<Self, regex::Error> {
        let Some(first_wildcard) = word.find(['*', '?']) else { return Ok(Self::Exact(word.to_owned())) };
        let regex = Regex::new(&format!("^{}$", regex::escape(word).replace(r"\*", ".*").replace(r"\?", ".")))?;
        Ok(Self::Regex { prefix: word[..first_wildcard].to_owned(), regex, shown: word.to_owned() })
    }

    pub fn prefix(&self) -> &str {
        match self {
            Self::Exact(prefix) | Self::Regex { prefix, .. } => prefix,
            Self::Fuzzy { .. } => "",
        }
    }

    pub fn matches(&self, candidate: &str) -> bool {
        match self {
            Self::Exact(word) => word == candidate,
            Self::Regex { regex, .. } => regex.is_match(candidate),
            Self::Fuzzy { word, distance } => {
                word.chars().count().abs_diff(candidate.chars().count()) <= *distance
                    && strsim::osa_distance(word, candidate) <= *distance
            }
        }
    }
}

impl fmt::Display for WordPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(shown) | Self::Regex { shown, .. } => f.write_str(shown),
            Self::Fuzzy { word, distance } => write!(f, "{word}~{distance}"),
        }
    }
}

/// One word, or several that follow each other within one value. Never empty.
#[derive(Clone, Debug)]
pub(crate) struct Phrase(pub Vec<WordPattern>);

impl Phrase {
    pub fn occurs_in(&self, text: &str) -> bool {
        let mut joined = String::new();
        append_words(text, &mut joined);
        let words: Vec<&str> = joined.split_terminator(' ').collect();
        words.windows(self.0.len()).any(|run| run.iter().zip(&self.0).all(|(word, pattern)| pattern.matches(word)))
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_slice() {
            [word] => word.fmt(f),
            words => write!(f, "\"{}\"", words.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")),
        }
    }
}
