//! The zone after a time: an offset, an abbreviation or a name.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use super::WrittenTime;
use super::cursor::Cursor;
use crate::event::Zone;

/// An abbreviation and its meanings in minutes east of Greenwich, the commonest first.
pub(super) type Abbreviation = (&'static str, &'static [i32]);

#[rustfmt::skip]
const ABBREVIATIONS: &[Abbreviation] = &[
    ("Z", &[0]), ("UTC", &[0]), ("GMT", &[0]), ("UT", &[0]), ("WET", &[0]), ("WEST", &[60]),
    ("CET", &[60]), ("CEST", &[120]), ("MEZ", &[60]), ("MESZ", &[120]), ("MEST", &[120]),
    ("EET", &[120]), ("EEST", &[180]), ("MSK", &[180]), ("IDT", &[180]),
    ("WAT", &[60]), ("CAT", &[120]), ("SAST", &[120]), ("EAT", &[180]),
    ("PKT", &[300]), ("ICT", &[420]), ("WIB", &[420]), ("WITA", &[480]), ("HKT", &[480]), ("SGT", &[480]),
    ("PHT", &[480]), ("MYT", &[480]), ("JST", &[540]), ("KST", &[540]),
    ("AWST", &[480]), ("ACST", &[570]), ("ACDT", &[630]), ("AEST", &[600]), ("AEDT", &[660]),
    ("NZST", &[720]), ("NZDT", &[780]),
    ("NST", &[-210]), ("NDT", &[-150]), ("BRT", &[-180]), ("BRST", &[-120]), ("ADT", &[-180]),
    ("EST", &[-300]), ("EDT", &[-240]), ("CDT", &[-300]), ("MST", &[-420]), ("MDT", &[-360]),
    ("PST", &[-480]), ("PDT", &[-420]), ("AKST", &[-540]), ("AKDT", &[-480]), ("HST", &[-600]),
    ("CST", &[-360, 480, -300]), ("IST", &[330, 60, 120]), ("BST", &[60, 360]),
    ("AST", &[-240, 180]), ("GST", &[240, -120]), ("SST", &[-660, 480]),
];
/// After the time of a log line, these are more likely its first word.
const ENGLISH_WORDS: [&str; 5] = ["WET", "WEST", "CAT", "EAT", "AST"];

/// A zone whose offset depends on the date, or on what the user says.
#[derive(Clone, Copy, Debug)]
pub(super) enum WrittenZone {
    Named(&'static Zone),
    Ambiguous(&'static Abbreviation),
}

/// Each zone is loaded once and kept, so that a written time stays a plain value.
fn zone_named(name: &str) -> Option<&'static Zone> {
    static ZONES: LazyLock<HashMap<String, OnceLock<Option<Zone>>>> =
        LazyLock::new(|| Zone::names().into_iter().map(|name| (name, OnceLock::new())).collect());
    ZONES.get(name)?.get_or_init(|| Zone::named(name)).as_ref()
}

impl Cursor<'_> {
    /// Reads the zone into `written`, if one follows. An offset outweighs whatever is said beside it.
    pub fn zone(&mut self, written: &mut WrittenTime) {
        if self.rest.is_empty() {
            return;
        }
        if let Some(zone) = self.zone_name() {
            written.zone = Some(WrittenZone::Named(zone));
            return;
        }
        let abbreviation = self.abbreviation();
        match (self.numeric_offset(), abbreviation) {
            (Some(seconds), _) => written.offset_seconds = Some(seconds),
            (None, Some((_, [minutes]))) => written.offset_seconds = Some(minutes * 60),
            (None, abbreviation) => written.zone = abbreviation.map(WrittenZone::Ambiguous),
        }
        if written.offset_seconds.is_some() && abbreviation.is_none() {
            self.abbreviation();
        }
    }

    /// Passes what may follow an offset in a cell: `[Europe/Vienna]`, `(CET)`, or Go's `+03` and `m=+0.12`.
    pub fn zone_remarks(&mut self) {
        self.numeric_offset();
        let rest = self.rest.trim_start();
        let is_bracketed = |open, close| rest.starts_with(open) && rest.ends_with(close);
        if is_bracketed('[', ']') || is_bracketed('(', ')') || rest.starts_with("m=") {
            self.rest = "";
        }
    }

    fn zone_name(&mut self) -> Option<&'static Zone> {
        self.attempt(|cursor| {
            cursor.skip_spaces();
            let mut ahead = *cursor;
            let is_bracketed = ahead.one_of(b"[").is_some();
            let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_-+".contains(byte);
            let (name, rest) = ahead.rest.split_at(ahead.rest.bytes().take_while(is_in_name).count());
            let zone = (name.len() > 5 && name.contains('/')).then(|| zone_named(name))??;
            cursor.rest = if is_bracketed { rest.strip_prefix(']')? } else { rest };
            Some(zone)
        })
    }

    fn abbreviation(&mut self) -> Option<&'static Abbreviation> {
        self.attempt(|cursor| {
            cursor.skip_spaces();
            let word = Some(cursor.word()).filter(|word| (1..=4).contains(&word.len()))?;
            if cursor.is_in_line {
                let is_word = cursor.is_at_word_end() && !ENGLISH_WORDS.contains(&word);
                return ABBREVIATIONS.iter().find(|(name, _)| is_word && *name == word);
            }
            ABBREVIATIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))
        })
    }

    fn numeric_offset(&mut self) -> Option<i32> {
        self.attempt(|cursor| {
            let is_apart = cursor.skip_spaces();
            let is_east = cursor.one_of(b"+").is_some();
            (is_east || cursor.one_of(b"-").is_some() || cursor.literal("−")).then_some(())?;
            let is_padded = cursor.rest.starts_with('0');
            let hours = cursor.digits(1, 2).filter(|hours| *hours < 24)?;
            let minutes = cursor.attempt(|cursor| {
                cursor.one_of(b":");
                cursor.digits(2, 2)
            });
            // In a line, `-1` or `+12 items` may as well be the beginning of the message.
            let is_plausible = hours <= 14
                && cursor.is_at_word_end()
                && minutes.map_or(!is_apart || is_padded || cursor.rest.starts_with(" ["), |minutes| minutes % 15 == 0);
            let seconds = (hours * 3600 + minutes.unwrap_or(0) * 60) as i32;
            (is_plausible || !cursor.is_in_line).then_some(if is_east { seconds } else { -seconds })
        })
    }
}
