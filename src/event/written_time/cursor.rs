//! The text that is still to be read, and the small steps through it.

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub rest: &'a str,
    /// Whether other text may follow the time, so that doubtful forms are not taken.
    pub is_in_line: bool,
}

impl<'a> Cursor<'a> {
    /// Over a text that should be a time and nothing else.
    pub fn new(rest: &'a str) -> Self {
        Self { rest, is_in_line: false }
    }

    /// Runs `read`, and keeps what it consumed only if it succeeds.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let found = read(&mut ahead)?;
        *self = ahead;
        Some(found)
    }

    /// `wanted` are ASCII.
    pub fn one_of(&mut self, wanted: &[u8]) -> Option<u8> {
        let first = *self.rest.as_bytes().first()?;
        self.rest = wanted.contains(&first).then(|| &self.rest[1..])?;
        Some(first)
    }

    pub fn literal(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    pub fn skip(&mut self, unwanted: &[u8]) {
        while self.one_of(unwanted).is_some() {}
    }

    /// Whether there were any.
    pub fn skip_spaces(&mut self) -> bool {
        let before = self.rest.len();
        self.rest = self.rest.trim_start();
        self.rest.len() < before
    }

    pub fn digits_ahead(&self) -> usize {
        let (bytes, mut count) = (self.rest.as_bytes(), 0);
        while count < bytes.len() && bytes[count].is_ascii_digit() {
            count += 1;
        }
        count
    }

    pub fn digits(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let (bytes, mut count, mut number) = (self.rest.as_bytes(), 0, 0);
        while count < most && count < bytes.len() && bytes[count].is_ascii_digit() {
            (number, count) = (number * 10 + u32::from(bytes[count] - b'0'), count + 1);
        }
        self.rest = (count >= fewest).then(|| &self.rest[count..])?;
        Some(number)
    }

    /// Exactly so many digits, and no more after them.
    pub fn number(&mut self, digits: usize) -> Option<u32> {
        (self.digits_ahead() == digits).then(|| self.digits(digits, digits))?
    }

    pub fn word(&mut self) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_alphabetic()).unwrap_or(self.rest.len()));
        self.rest = rest;
        word
    }

    /// False inside `EST01`, `pm-utils`, `2024.example` and `12.5`.
    pub fn is_at_word_end(&self) -> bool {
        match self.rest.as_bytes() {
            [b'-' | b'_', next, ..] => !next.is_ascii_alphabetic(),
            [b'.', next, ..] | [next, ..] => !next.is_ascii_alphanumeric(),
            [] => true,
        }
    }
}
