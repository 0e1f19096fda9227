//! Reduces a message to its form: the same text, with a mark for each value that is plainly one.

use super::words::{is_http_method, is_month, is_technical_term, is_weekday};

/// Stands for a value in a form. Control characters of the input become spaces, so it is never ambiguous.
pub(super) const VALUE: char = '\x01';
/// The rest of a longer message counts as one value.
const LONGEST_FORM: usize = 400;
/// A quote that does not close within so many bytes is only a character.
const LONGEST_QUOTE: usize = 2000;

const IN_WORD: u8 = 1;
const DIGIT: u8 = 2;
const CAPITAL: u8 = 4;
const NOT_HEX: u8 = 8;
const DOT: u8 = 16;
const SLASH: u8 = 32;
/// `@` and `\`, which only addresses and paths have.
const ADDRESS: u8 = 64;

/// From this byte on, a character is of a script without spaces, where a number begins a new word.
const FIRST_WIDE: u8 = 0xe3;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < FIRST_WIDE {
        classes[byte as usize] = match byte {
            b'0'..=b'9' => IN_WORD | DIGIT,
            b'a'..=b'f' => IN_WORD,
            b'A'..=b'F' => IN_WORD | CAPITAL,
            b'G'..=b'Z' => IN_WORD | CAPITAL | NOT_HEX,
            b'g'..=b'z' | b'_' | b'-' | b'+' | b'$' | b'#' | b'%' | b'~' | 0x80.. => IN_WORD | NOT_HEX,
            b'.' => IN_WORD | DOT | NOT_HEX,
            b'/' => IN_WORD | SLASH | NOT_HEX,
            b'@' | b'\\' => IN_WORD | ADDRESS | NOT_HEX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// The length of the word that `text` begins with, and the classes of its bytes. It is 0 at punctuation.
#[inline]
pub(super) fn word_at(text: &[u8]) -> (usize, u8) {
    if text[0] >= FIRST_WIDE {
        return (text.iter().take_while(|byte| !byte.is_ascii()).count(), NOT_HEX);
    }
    let (mut length, mut classes) = (0, 0);
    while let Some(&byte) = text.get(length) {
        let class = CLASSES[byte as usize];
        // A dot is part of a word only before more of it.
        let is_stop = || text.get(length + 1).is_none_or(|next| CLASSES[*next as usize] & (IN_WORD | DOT) != IN_WORD);
        if class == 0 || (byte == b'.' && (is_stop() || length == 0)) {
            break;
        }
        (length, classes) = (length + 1, classes | class);
    }
    (length, classes)
}

/// Appends the form of `message` to `form`.
pub(super) fn push_form(message: &str, form: &mut String) {
    let mut masker = Masker { message, start: form.len(), form, after_value: None, open_quote_end: 0 };
    let mut position = 0;
    while position < message.len() {
        if masker.form.len() - masker.start > LONGEST_FORM {
            return masker.push_value();
        }
        position = masker.take(position);
    }
    masker.form.truncate(masker.start + masker.form[masker.start..].trim_ascii_end().len());
}

struct Masker<'a> {
    message: &'a str,
    form: &'a mut String,
    start: usize,
    /// Where the last value ends in the form, while nothing but joining punctuation has followed it.
    after_value: Option<usize>,
    /// Where the quotation ends that is being read as words.
    open_quote_end: usize,
}

impl Masker<'_> {
    /// A list of values is one value, so that its length makes no new form.
    fn push_value(&mut self) {
        match self.after_value {
            Some(end) => self.form.truncate(end),
            None => self.form.push(VALUE),
        }
        self.after_value = Some(self.form.len());
    }

    /// Takes the word or the character at `at`, and returns where the next begins.
    fn take(&mut self, at: usize) -> usize {
        let rest = &self.message.as_bytes()[at..];
        let (length, classes) = word_at(rest);
        if length == 0 {
            return self.take_punctuation(at);
        }
        let (word, after) = (&self.message[at..at + length], &rest[length..]);
        let is_path = classes & SLASH != 0 && (rest[0] == b'/' || classes & DOT != 0 || word.matches('/').count() > 1);
        if is_path || after.starts_with(b"://") || (length == 1 && after.starts_with(b":\\")) {
            self.push_value();
            return at + length + rest_of_path(after, at < self.open_quote_end);
        }
        if self.is_value(word, classes, after) && !self.is_http_status(at, word) {
            self.push_value();
        } else {
            self.after_value = self.after_value.filter(|_| word == "-");
            self.form.push_str(&word[..word.floor_char_boundary(LONGEST_FORM)]);
        }
        at + length
    }

    fn is_value(&self, word: &str, classes: u8, after: &[u8]) -> bool {
        if classes & (DIGIT | ADDRESS) != 0 {
            let is_lettered = word.as_bytes()[0].is_ascii_alphabetic();
            return !(is_lettered && (after.starts_with(b"()") || is_technical_term(word)));
        }
        if classes & DOT != 0 {
            // A host or a file, where `Till.open` is a place in the program.
            return classes & CAPITAL == 0 && after.first() != Some(&b'(');
        }
        let is_in_address = || {
            matches!(after, [b':', next, ..] if next.is_ascii_hexdigit() && word.len() == 2)
                || (self.after_value.is_some() && self.form.ends_with(':'))
        };
        let is_in_date = || match after {
            [b' ', b'0'..=b'9' | b' ', ..] | [b',', b' ', b'0'..=b'9', ..] => is_month(word) || is_weekday(word),
            [b' ', month @ ..] => {
                is_weekday(word) && month.get(..3).and_then(|own| str::from_utf8(own).ok()).is_some_and(is_month)
            }
            _ => false,
        };
        (classes & NOT_HEX == 0 && (word.len() >= 8 || is_in_address())) || (word.len() == 3 && is_in_date())
    }

    /// The answer to a request is what an access log has to say.
    fn is_http_status(&self, at: usize, word: &str) -> bool {
        word.len() == 3 && at == self.open_quote_end + 1 && at > 1 && word.bytes().all(|byte| byte.is_ascii_digit())
    }

    fn take_punctuation(&mut self, at: usize) -> usize {
        let byte = self.message.as_bytes()[at];
        if byte <= b' ' || byte == 0x7f {
            if self.form.len() > self.start && !self.form.ends_with(' ') {
                self.form.push(' ');
            }
            return at + 1;
        }
        self.form.push(byte as char);
        self.after_value = self.after_value.filter(|_| b",:;|.".contains(&byte));
        match self.quotation(at) {
            Some(quoted) if self.is_quoted_value(at, quoted) => {
                self.form.extend([VALUE, byte as char]);
                at + quoted.len() + 2
            }
            Some(quoted) => {
                self.open_quote_end = at + quoted.len() + 2;
                at + 1
            }
            None => at + 1,
        }
    }

    /// What stands between the quote at `at` and its partner.
    fn quotation<'m>(&self, at: usize) -> Option<&'m str>
    where
        Self: 'm,
    {
        let (message, bytes) = (self.message, self.message.as_bytes());
        let quote = bytes[at];
        if !matches!(quote, b'"' | b'\'')
            || at < self.open_quote_end
            || (at > 0 && bytes[at - 1].is_ascii_alphanumeric())
        {
            return None;
        }
        let inside = &bytes[at + 1..bytes.len().min(at + LONGEST_QUOTE)];
        let closes = |end: &usize| {
            bytes[at + end] != b'\\' && bytes.get(at + end + 2).is_none_or(|next| !next.is_ascii_alphanumeric())
        };
        memchr::memchr_iter(quote, inside).find(closes).map(|length| &message[at + 1..][..length])
    }

    /// Several quoted words are a value, unless they are the message itself or a request.
    fn is_quoted_value(&self, at: usize, quoted: &str) -> bool {
        let first_word = quoted.split_once(' ').map(|(first, _)| first);
        let is_assigned = self.message[..at].ends_with('=') && !quoted.bytes().all(|byte| byte.is_ascii_alphabetic());
        at > 0
            && (quoted == "-"
                || (is_assigned && first_word.is_none())
                || first_word.is_some_and(|first| !is_http_method(first)))
    }
}

/// A path or URL goes on through colons, `=` and `?`, but leaves the punctuation of its sentence.
fn rest_of_path(after: &[u8], is_quoted: bool) -> usize {
    let ends: &[u8] = if is_quoted { b"\"'" } else { b"\"'()[]{}<>,;" };
    let length = after.iter().take_while(|byte| **byte > b' ' && !ends.contains(byte)).count();
    length - after[..length].iter().rev().take_while(|byte| b":.".contains(byte)).count()
}
