//! Times of day, in microseconds since midnight.

use super::cursor::Cursor;
use crate::event::{MICROS_PER_DAY, MICROS_PER_SECOND};

impl Cursor<'_> {
    /// `14:05` or `2:05:30.25 PM`.
    pub fn clock(&mut self) -> Option<i64> {
        self.clock_parted_by(b':')
    }

    /// `14.05.30`, as DB2, Oracle and Finns write it. It is told from a number only beside a date.
    pub fn dotted_clock(&mut self) -> Option<i64> {
        self.clock_parted_by(b'.')
    }

    fn clock_parted_by(&mut self, mark: u8) -> Option<i64> {
        self.attempt(|cursor| {
            let hour = cursor.digits(1, 2)?;
            cursor.one_of(&[mark])?;
            // Some loggers pad nothing, and write `9:5:3`.
            let is_padded = cursor.digits_ahead() > 1;
            let minute = cursor.digits(1, 2)?;
            let second = cursor.attempt(|cursor| cursor.one_of(&[mark]).and_then(|_| cursor.digits(1, 2)));
            let fraction = second.and_then(|_| cursor.fraction().or_else(|| cursor.fraction_after_colon()));
            let is_whole = if mark == b':' { is_padded || second.is_some() } else { is_padded && second.is_some() };
            let hour = cursor.hour_of_day(hour).unwrap_or(hour);
            micros_of_day(hour, minute, second.unwrap_or(0), fraction.unwrap_or(0)).filter(|_| is_whole)
        })
    }

    /// `1405` or `140530.25`.
    pub fn compact_clock(&mut self) -> Option<i64> {
        self.attempt(|cursor| {
            let (hour, minute) = (cursor.digits(2, 2)?, cursor.digits(2, 2)?);
            let second = cursor.digits(2, 2).unwrap_or(0);
            micros_of_day(hour, minute, second, cursor.fraction().unwrap_or(0))
        })
    }

    fn fraction(&mut self) -> Option<u32> {
        self.attempt(|cursor| cursor.one_of(b".,").and_then(|_| cursor.decimal_places()))
    }

    fn decimal_places(&mut self) -> Option<u32> {
        let places = self.digits_ahead().min(6) as u32;
        let micros = self.digits(1, 6)? * 10_u32.pow(6 - places);
        self.rest = &self.rest[self.digits_ahead()..];
        Some(micros)
    }

    /// After a colon, up to three digits count milliseconds, and are not always padded.
    fn fraction_after_colon(&mut self) -> Option<u32> {
        self.attempt(|cursor| {
            cursor.one_of(b":")?;
            let micros = match cursor.digits_ahead() {
                1..=3 => cursor.digits(1, 3)? * 1000,
                6 | 7 | 9 => cursor.decimal_places()?,
                _ => return None,
            };
            (!cursor.is_in_line || cursor.is_at_word_end() || cursor.rest.starts_with('Z')).then_some(micros)
        })
    }

    /// What `hour` means, if `AM` or `p. m.` follows.
    fn hour_of_day(&mut self, hour: u32) -> Option<u32> {
        self.attempt(|cursor| {
            cursor.skip_spaces();
            let is_afternoon = cursor.one_of(b"apAP")?.eq_ignore_ascii_case(&b'p');
            let is_dotted = cursor.one_of(b".").inspect(|_| _ = cursor.skip_spaces()).is_some();
            cursor.one_of(b"mM")?;
            if is_dotted {
                cursor.one_of(b".");
            }
            (hour <= 12 && cursor.is_at_word_end()).then_some(hour % 12 + if is_afternoon { 12 } else { 0 })
        })
    }
}

/// Allows a leap second and the midnight that ends a day, `24:00`.
fn micros_of_day(hour: u32, minute: u32, second: u32, fraction: u32) -> Option<i64> {
    let micros = i64::from((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + i64::from(fraction);
    (minute < 60 && second <= 60 && micros <= MICROS_PER_DAY).then_some(micros)
}
