//! Runs of NUL bytes. A crash leaves them where blocks of a file were not yet written.

/// Within a line, a shorter run may be part of a value.
const SHORTEST_GAP: usize = 16;

/// Takes the runs out of a text as it arrives.
#[derive(Default)]
pub(super) struct ZeroRuns {
    /// The length of the run at the end of the text so far. What follows it decides what it is.
    held: usize,
    is_within_line: bool,
    /// How many bytes were taken out.
    pub dropped: u64,
}

impl ZeroRuns {
    /// Cleans what `text` has gained from `start` on.
    pub fn clean(&mut self, text: &mut Vec<u8>, start: usize) {
        if self.held == 0 && memchr::memchr(0, &text[start..]).is_none() {
            self.is_within_line = text[start..].last().map_or(self.is_within_line, |last| !b"\r\n".contains(last));
            return;
        }
        for byte in text.split_off(start) {
            if byte == 0 {
                (self.held, self.dropped) = (self.held + 1, self.dropped + 1);
                continue;
            }
            let run = std::mem::take(&mut self.held);
            if self.is_within_line && run < SHORTEST_GAP {
                text.resize(text.len() + run, 0);
                self.dropped -= run as u64;
            } else if self.is_within_line && !b"\r\n\t ,;|\"".contains(&byte) {
                // The line before the gap was cut off, and another begins after it. A padded value would go on.
                text.push(b'\n');
            }
            text.push(byte);
            self.is_within_line = !b"\r\n".contains(&byte);
        }
    }
}
