//! The beginning of a source, from which its format is told.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};

use super::Source;
use super::decode::{guess_warning, guessed_encoding, stated_encoding};
use super::zeros::ZeroRuns;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::warning::Warning;

const HEAD_BYTES: usize = 1 << 18;

/// The first bytes, unpacked. A long stretch of blank lines at the start is shortened.
pub(super) fn head_bytes(source: &Source) -> Result<Vec<u8>> {
    let (mut reader, mut bytes) = (source.open(&Progress::default(), "")?, Vec::new());
    loop {
        let missing = (HEAD_BYTES - bytes.len()) as u64;
        if let Err(error) = reader.by_ref().take(missing).read_to_end(&mut bytes)
            && (bytes.len() < SHORTEST_EVENT || error.kind() != io::ErrorKind::UnexpectedEof)
        {
            let problem = match error.kind() {
                io::ErrorKind::OutOfMemory => error.to_string(),
                _ => format!("the file is cut off or damaged at its start ({error}). Get a sound copy of it"),
            };
            return Err(Error::input(source.name(), None, problem));
        }
        // The first bytes stay, for their byte-order mark, and so do the pairs of UTF-16.
        let blank = 4..HEAD_BYTES / 2;
        if bytes.len() < HEAD_BYTES || !bytes[blank.clone()].iter().all(|byte| byte.is_ascii_whitespace() || *byte == 0)
        {
            return Ok(bytes);
        }
        bytes.drain(blank);
    }
}

/// A file that is cut off within so many bytes has nothing to be saved.
const SHORTEST_EVENT: usize = 16;

/// The beginning of a text.
pub(super) struct Head {
    pub text: String,
    /// `None` if it is plain ASCII, after which any encoding may follow.
    pub encoding: Option<&'static Encoding>,
    pub warning: Option<Warning>,
}

impl Head {
    /// `label` is the encoding that the user gave.
    pub fn decode(bytes: &[u8], label: Option<&str>) -> Result<Self> {
        let known = label.map(encoding_named).transpose()?.or_else(|| stated_encoding(bytes));
        let guess = || Some(guessed_encoding(bytes)).filter(|guess| *guess != UTF_8 || !bytes.is_ascii());
        let encoding = known.or_else(guess);
        let mut text = encoding.unwrap_or(UTF_8).decode_with_bom_removal(bytes).0.into_owned().into_bytes();
        ZeroRuns::default().clean(&mut text, 0);
        let warning = encoding.filter(|_| known.is_none()).and_then(guess_warning);
        Ok(Self { text: String::from_utf8_lossy(&text).into_owned(), encoding, warning })
    }

    /// Text has tabs, line ends and the odd colour code, but few other control characters.
    pub fn is_binary(&self) -> bool {
        let is_odd =
            |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_ascii_control() && !"\t\n\r\x0c\x1b".contains(*c));
        let odd = self.text.chars().filter(is_odd).count();
        odd * 10 > self.text.len() || (self.text.contains('\0') && odd * 40 > self.text.len())
    }

    /// A download that needed a login, or the page around a file, is often saved under the file's name.
    pub fn is_web_page(&self) -> bool {
        let mut tags = self.text.trim_start().strip_prefix('<').into_iter().flat_map(|markup| markup.split('<'));
        let first = tags.find(|tag| !tag.starts_with('?') && !tag.starts_with("!--")).unwrap_or_default();
        let mut words = first.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        words.find(|word| !word.eq_ignore_ascii_case("doctype")).is_some_and(|name| name.eq_ignore_ascii_case("html"))
    }
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    let spellings = [label.to_owned(), label.replace(['-', '_'], "")];
    spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
        Error::Request(format!("there is no encoding `{label}`. Use a name such as utf-8, utf-16 or windows-1252"))
    })
}
