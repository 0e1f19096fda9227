//! What kind of word a word is, which tells how readily it varies within one message.

use std::sync::LazyLock;

use foldhash::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum WordKind {
    /// `to`, `the`: only sentences have them.
    Grammar,
    /// `failed`, `true`, `GET`: two lines that differ in one say different things.
    Outcome,
    /// Any other English word.
    Common,
    /// `getTasks`, `SCREEN_ON`: a name in the program.
    Code,
    /// `alice`, `eu-west`: probably data.
    Name,
}

const LONGEST_WORD: usize = 24;

static LISTED: LazyLock<HashMap<&[u8], WordKind>> = LazyLock::new(|| {
    let (mut listed, mut kind) = (HashMap::default(), WordKind::Common);
    let lines = include_str!("../../assets/log-words.txt").lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        match word {
            "[grammar]" => kind = WordKind::Grammar,
            "[outcomes]" => kind = WordKind::Outcome,
            "[others]" => kind = WordKind::Common,
            _ => _ = listed.insert(word.as_bytes(), kind),
        }
    }
    listed
});

impl WordKind {
    pub fn of(word: &str) -> Self {
        let bytes = word.as_bytes();
        let is_camel_case = bytes.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let has_capital = bytes.iter().any(u8::is_ascii_uppercase);
        // A status such as `404`, or a constant such as `NOT_FOUND`.
        let is_constant = word.contains('_') && bytes.iter().all(|byte| byte.is_ascii_uppercase() || *byte == b'_');
        if is_constant || bytes.iter().all(u8::is_ascii_digit) {
            return Self::Outcome;
        }
        if is_camel_case || (has_capital && word.contains(['_', '.'])) {
            return Self::Code;
        }
        match Self::english(bytes) {
            // A constant such as `NEW` names a state.
            Some(Self::Common) if bytes.len() > 2 && bytes.iter().all(u8::is_ascii_uppercase) => Self::Outcome,
            Some(kind) => kind,
            None if word.contains('_') => Self::Code,
            // `half-installed`, but not `web-server`.
            None if word.rsplit_once('-').and_then(|(_, last)| Self::english(last.as_bytes()))
                == Some(Self::Outcome) =>
            {
                Self::Outcome
            }
            None => Self::Name,
        }
    }

    fn english(word: &[u8]) -> Option<Self> {
        let mut buffer = [0; LONGEST_WORD];
        let lower = buffer.get_mut(..word.len()).filter(|_| word.iter().all(u8::is_ascii_alphabetic))?;
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        let has_ending = |endings: &[&str]| {
            endings.iter().any(|ending| lower.len() > ending.len() + 2 && lower.ends_with(ending.as_bytes()))
        };
        let singular = || [&b"s"[..], b"es"].iter().find_map(|ending| LISTED.get(lower.strip_suffix(*ending)?));
        match LISTED.get(&*lower) {
            Some(kind) => Some(*kind),
            None if has_ending(&["ed", "ing"]) => Some(Self::Outcome),
            None if has_ending(&["tion", "tions", "sion", "ment", "ments", "able", "ible", "ness", "ity", "ally"]) => {
                Some(Self::Common)
            }
            None => singular().map(|_| Self::Common),
        }
    }

    pub fn is_english(self) -> bool {
        matches!(self, Self::Grammar | Self::Outcome | Self::Common)
    }
}

#[rustfmt::skip]
pub(super) fn is_month(word: &str) -> bool {
    matches!(word, "Jan" | "Feb" | "Mar" | "Apr" | "May" | "Jun" | "Jul" | "Aug" | "Sep" | "Oct" | "Nov" | "Dec")
}

pub(super) fn is_weekday(word: &str) -> bool {
    matches!(word, "Mon" | "Tue" | "Wed" | "Thu" | "Fri" | "Sat" | "Sun")
}

/// What may follow a time of day: `PM`, `UTC`, `CEST`.
pub(super) fn is_zone(word: &str) -> bool {
    matches!(word, "AM" | "PM" | "UTC" | "GMT" | "Z" | "CET" | "CEST" | "EET" | "EEST" | "WET" | "MSK")
        || matches!(word.as_bytes(), [b'A'..=b'Z', b'S' | b'D', b'T'] | [b'A', b'E', b'S' | b'D', b'T'])
}

pub(super) fn is_http_method(word: &str) -> bool {
    matches!(word, "GET" | "POST" | "PUT" | "DELETE" | "HEAD" | "PATCH" | "OPTIONS" | "CONNECT")
}

/// A program picks the unit to suit the number, so it belongs to the value.
#[rustfmt::skip]
pub(super) fn is_unit(word: &str) -> bool {
    const UNITS: [&str; 33] = [
        "b", "kb", "mb", "gb", "tb", "kib", "mib", "gib", "tib", "byte", "bytes", "k", "m", "g", "ns", "us", "µs", "ms",
        "s", "sec", "secs", "second", "seconds", "millis", "milliseconds", "min", "mins", "minute", "minutes", "h",
        "hour", "hours", "days",
    ];
    UNITS.iter().any(|unit| unit.eq_ignore_ascii_case(word)) || is_zone(word)
}

/// Words with a digit that are no values.
#[rustfmt::skip]
pub(super) fn is_technical_term(word: &str) -> bool {
    const TERMS: [&str; 16] = [
        "ssh2", "ipv4", "ipv6", "utf8", "utf-8", "s3", "ec2", "k8s", "x509", "sha1", "sha256", "md5", "oauth2", "base64",
        "log4j", "ext4",
    ];
    word.len() <= 6 && TERMS.iter().any(|term| term.eq_ignore_ascii_case(word))
}

/// Words after which a name is expected.
#[rustfmt::skip]
pub(super) fn announces_name(word: &str) -> bool {
    const WORDS: [&str; 22] = [
        "for", "from", "to", "by", "on", "of", "as", "in", "at", "user", "username", "account", "host", "name", "named",
        "table", "topic", "queue", "service", "tenant", "database", "group",
    ];
    WORDS.iter().any(|known| known.eq_ignore_ascii_case(word))
}
