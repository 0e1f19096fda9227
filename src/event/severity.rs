//! How grave a log event is, whatever its program calls that.

use std::fmt;

use serde::{Serialize, Serializer};

/// The six levels to which every log's own are reduced. They compare in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Also `VERBOSE` and `FINEST`.
    Trace,
    /// Also `FINE`.
    Debug,
    /// Also `NOTICE`, and an HTTP status below 400.
    Info,
    /// Also an HTTP status of 4xx.
    Warning,
    /// Also `SEVERE`, an HTTP status of 5xx, and a failed span.
    Error,
    /// Also `CRITICAL`, `ALERT`, `EMERGENCY` and `PANIC`.
    Fatal,
}

impl Severity {
    /// From the mildest to the gravest.
    pub const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Fatal];

    /// The value of the field `severity`.
    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "fatal"][self as usize]
    }

    /// The one with exactly this [name](Self::name).
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|severity| severity.name() == name)
    }

    /// A word that is a level wherever it is set apart, in any case.
    pub(crate) fn of_word(word: &str) -> Option<Self> {
        let mut buffer = [0; 13];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        Some(match &*lower {
            b"trace" | b"trc" | b"trce" | b"verbose" | b"vrb" | b"finer" | b"finest" | b"silly" => Self::Trace,
            b"debug" | b"dbg" | b"dbug" | b"debu" | b"fine" | [b'd', b'e', b'b', b'u', b'g', b'1'..=b'5'] => {
                Self::Debug
            }
            b"info" | b"inf" | b"information" | b"informational" | b"notice" | b"note" => Self::Info,
            b"warning" | b"warn" | b"wrn" => Self::Warning,
            b"error" | b"err" | b"erro" | b"eror" | b"severe" | b"fail" | b"failure" => Self::Error,
            b"fatal" | b"ftl" | b"fata" | b"crit" | b"critical" | b"crt" | b"alert" | b"emerg" | b"emergency"
            | b"panic" | b"dpanic" => Self::Fatal,
            _ => return None,
        })
    }

    /// The severity that the name of an event type spells, such as `WARN` or `Error`.
    ///
    /// A process may have steps called `Fine`, `Notice` or `Emergency`, so such words count only in capitals.
    pub fn of_type(name: &str) -> Option<Self> {
        let sure = ["debug", "info", "warn", "warning", "err", "error", "severe", "fatal"];
        let is_level = !name.contains(char::is_lowercase) || sure.iter().any(|word| word.eq_ignore_ascii_case(name));
        Self::of_word(name).filter(|_| is_level)
    }

    /// Android's, Google's and Ruby's initials.
    pub(crate) fn of_initial(letter: u8) -> Option<Self> {
        Some(match letter {
            b'V' | b'T' => Self::Trace,
            b'D' => Self::Debug,
            b'I' | b'N' => Self::Info,
            b'W' => Self::Warning,
            b'E' => Self::Error,
            b'F' | b'C' => Self::Fatal,
            _ => return None,
        })
    }

    /// The text of a field that is known to hold a level, so that `E` and PostgreSQL's `LOG` are not in doubt.
    pub(crate) fn of_level(text: &str) -> Option<Self> {
        let is_plain = || {
            let plain =
                ["log", "audit", "config", "system", "detail", "hint", "statement", "context", "query", "location"];
            plain.iter().any(|word| word.eq_ignore_ascii_case(text)).then_some(Self::Info)
        };
        match text.as_bytes() {
            [letter] => Self::of_initial(letter.to_ascii_uppercase()),
            // OpenTelemetry counts `ERROR2` to `ERROR4`.
            _ => Self::of_word(text.trim().trim_end_matches(['2', '3', '4'])).or_else(is_plain),
        }
    }

    /// A level of Windows' event log, in which 0 is that of audits.
    pub(crate) fn of_windows_level(level: u32) -> Option<Self> {
        [Self::Info, Self::Fatal, Self::Error, Self::Warning, Self::Info, Self::Trace].get(level as usize).copied()
    }

    /// OpenTelemetry has four numbers for each.
    pub(crate) fn of_telemetry_number(number: u32) -> Option<Self> {
        Self::ALL.get(number.checked_sub(1)? as usize / 4).copied()
    }

    pub(crate) fn of_http_status(status: u32) -> Option<Self> {
        match status {
            100..400 => Some(Self::Info),
            400..500 => Some(Self::Warning),
            500..600 => Some(Self::Error),
            _ => None,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Severity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
