//! What counts as a word. Indexing and searching both ask here.

use std::fmt::Write;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// A longer word is indexed as its beginning plus a hash of all of it.
const MAX_WORD_BYTES: usize = 32_000;

/// Appends each word of `text`, without case or accents, followed by a space. Returns their number.
pub(crate) fn append_words(text: &str, out: &mut String) -> u32 {
    append_words_keeping(text, &[], out)
}

/// After the words that [`for_each_word`] finds, so that any of them can be read as one number.
const PADDING: &str = "                ";

/// Puts those words into `words`, and calls `visit` with that and the place of each.
#[inline]
pub(super) fn for_each_word(text: &str, words: &mut String, mut visit: impl FnMut(&str, Range<usize>)) {
    words.clear();
    // Most text has nothing but its case to lose.
    if text.len() <= MAX_WORD_BYTES && text.is_ascii() {
        words.push_str(text);
        words.make_ascii_lowercase();
    } else {
        append_words(text, words);
    }
    words.push_str(PADDING);
    // A bit for each byte spares the processor a guess at where each word ends.
    let (mut start, mut was_letter) = (0, 0);
    for (index, bytes) in words.as_bytes().as_chunks::<{ PADDING.len() }>().0.iter().enumerate() {
        let is_letter = |byte: &u8| byte.is_ascii_lowercase() | byte.is_ascii_digit() | !byte.is_ascii();
        let letters = (0..).zip(bytes).fold(0_u16, |letters, (bit, byte)| letters | u16::from(is_letter(byte)) << bit);
        let mut changes = letters ^ (letters << 1 | was_letter);
        while changes != 0 {
            let (bit, place) = (changes.trailing_zeros(), index * PADDING.len() + changes.trailing_zeros() as usize);
            if letters >> bit & 1 == 1 {
                start = place
            } else {
                visit(words, start..place)
            }
            changes &= changes - 1;
        }
        was_letter = letters >> (u16::BITS - 1);
    }
}

/// Like [`append_words`], but the characters in `kept` count as letters: wildcards, in a query.
fn append_words_keeping(text: &str, kept: &[char], out: &mut String) -> u32 {
    let mut sink = Sink { start: out.len(), out, count: 0 };
    let mut take = |c: char| if kept.contains(&c) { sink.out.push(c) } else { sink.take(c) };
    if text.is_ascii() {
        text.chars().for_each(&mut take);
    } else {
        // Symbols are set aside first: normalising would turn `™` into letters and `…` into dots.
        let symbols_as_spaces =
            text.chars().map(|c| if c.is_ascii() || c.is_alphanumeric() || is_combining_mark(c) { c } else { ' ' });
        symbols_as_spaces.nfkc().for_each(&mut take);
    }
    sink.end_word();
    sink.count
}

/// The words of `text`, where `kept` characters count as letters.
pub(crate) fn words_keeping(text: &str, kept: &[char]) -> Vec<String> {
    let mut joined = String::new();
    append_words_keeping(text, kept, &mut joined);
    joined.split_terminator(' ').map(str::to_owned).collect()
}

/// `Transport Start` for `TransportStart`; `None` for a name that has no camel-case parts.
pub(crate) fn camel_case_parts(name: &str) -> Option<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut parts = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| letters[before]);
        let ends_acronym =
            before.is_some_and(char::is_uppercase) && letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase()
            && (before.is_some_and(|before| before.is_lowercase() || before.is_numeric()) || ends_acronym)
        {
            parts.push(' ');
        }
        parts.push(letter);
    }
    (parts.len() > name.len()).then_some(parts)
}

/// The words of a column's or a table's name: `order`, `id` for `OrderID` and for `order_id`.
pub(crate) fn name_words(name: &str) -> Vec<String> {
    words_keeping(camel_case_parts(name).as_deref().unwrap_or(name), &[])
}

struct Sink<'a> {
    out: &'a mut String,
    /// Where the word being written begins.
    start: usize,
    count: u32,
}

impl Sink<'_> {
    #[inline]
    fn take(&mut self, c: char) {
        if c.is_ascii_alphanumeric() {
            self.out.push(c.to_ascii_lowercase());
        } else if c.is_ascii() || !(c.is_alphanumeric() || is_combining_mark(c)) {
            self.end_word();
        } else if is_written_without_spaces(c) {
            // Each character is a word, so any substring is a phrase.
            self.end_word();
            self.out.push(c);
            self.end_word();
        } else if ('\u{ac00}'..='\u{d7af}').contains(&c) {
            // Hangul would decompose into its letters, which are not accents.
            self.out.push(c);
        } else {
            c.to_lowercase().for_each(|lower| decompose_canonical(lower, |part| self.push_unaccented(part)));
        }
    }

    fn push_unaccented(&mut self, c: char) {
        self.out.push_str(match c {
            '\u{300}'..='\u{36f}' | '\u{fe00}'..='\u{fe0f}' => "",
            'ß' => "ss",
            'æ' => "ae",
            'œ' => "oe",
            'ø' => "o",
            'ł' => "l",
            'đ' => "d",
            'ı' => "i",
            'ς' => "σ",
            _ => return self.out.push(c),
        });
    }

    fn end_word(&mut self) {
        let word = &self.out[self.start..];
        if word.is_empty() {
            return;
        }
        if word.len() > MAX_WORD_BYTES {
            let hash = xxhash_rust::xxh3::xxh3_128(word.as_bytes());
            self.out.truncate(self.out.floor_char_boundary(self.start + MAX_WORD_BYTES));
            let _ = write!(self.out, "{hash:x}");
        }
        self.out.push(' ');
        self.start = self.out.len();
        self.count += 1;
    }
}

/// Thai, Lao, Myanmar, Khmer, kana and Han.
fn is_written_without_spaces(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3005}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> String {
        let (words, mut visited) = (words_keeping(text, &[]), Vec::new());
        for_each_word(text, &mut String::new(), |words, place| visited.push(words[place].to_owned()));
        assert_eq!(visited, words);
        words.join(" ")
    }

    #[test]
    fn words_ignore_case_accents_and_punctuation() {
        assert_eq!(words("Zürich, Zu\u{308}rich; STRASSE Straße Łódź™"), "zurich zurich strasse strasse lodz");
        assert_eq!(words(r"blk_-42 C:\tmp\a.log"), "blk 42 c tmp a log");
        assert_eq!(words("東京駅abc"), "東 京 駅 abc");
    }

    #[test]
    fn very_long_words_stay_distinct() {
        let long = "a".repeat(100_000);
        assert_ne!(words(&format!("{long}x")), words(&format!("{long}y")));
        assert!(words(&long).len() <= MAX_WORD_BYTES + 32);
    }

    #[test]
    fn type_names_split_at_capitals() {
        assert_eq!(camel_case_parts("HTTPRequestSent").as_deref(), Some("HTTP Request Sent"));
        assert_eq!(camel_case_parts("ER Triage"), None);
    }
}
