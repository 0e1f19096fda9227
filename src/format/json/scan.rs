//! Walks through a JSON document of any size, a value at a time. serde_json reads the values.

use std::io::BufRead;

use crate::error::Result;
use crate::format::tape::Tape;

impl Tape {
    /// Skips to the next value or closing bracket, marks it, and returns its first byte.
    pub fn next_json(&mut self) -> Result<Option<u8>> {
        self.mark_after(|byte| byte.is_ascii_whitespace() || byte == b',' || byte == b':')
    }

    /// Reads the value that begins at the mark. False if the input ends inside it.
    pub fn read_json_value(&mut self) -> Result<bool> {
        self.pass_json_value(false)
    }

    /// Passes a value without remembering it, so that it may be of any size.
    pub fn skip_json_value(&mut self) -> Result<bool> {
        self.pass_json_value(true)
    }

    fn pass_json_value(&mut self, forgets: bool) -> Result<bool> {
        let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
        loop {
            let ahead = self.ahead()?;
            if ahead.is_empty() {
                return Ok(depth == 0 && !in_string);
            }
            let end = ahead.iter().enumerate().find_map(|(index, &byte)| {
                match byte {
                    _ if is_escaped => is_escaped = false,
                    b'\\' if in_string => is_escaped = true,
                    b'"' => in_string = !in_string,
                    _ if in_string => {}
                    b'{' | b'[' => depth += 1,
                    // What ends a bare number or word is not part of it.
                    b'}' | b']' | b',' | b'\n' | b'\r' if depth == 0 => return Some(index),
                    b'}' | b']' => depth -= 1,
                    _ => {}
                }
                (depth == 0 && !in_string && matches!(byte, b'"' | b'}' | b']')).then_some(index + 1)
            });
            let length = end.unwrap_or(ahead.len());
            self.consume(length);
            if end.is_some() {
                return Ok(true);
            }
            if forgets {
                self.mark();
            }
        }
    }

    /// Inside an object: reads the next member's name and marks its value. `None` after the closing bracket.
    pub fn next_json_member(&mut self) -> Result<Option<(String, u8)>> {
        match self.next_json()? {
            Some(b'"') if self.read_json_value()? => {
                let name = serde_json::from_str(&self.recorded()).unwrap_or_default();
                Ok(self.next_json()?.map(|first| (name, first)))
            }
            Some(b'}') => {
                self.consume(1);
                Ok(None)
            }
            Some(b'"') | None => Ok(None),
            Some(_) => Err(self.fault("expected the name of a JSON member here. Mend the file and import it again")),
        }
    }
}
