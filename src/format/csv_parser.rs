//! Parsers of delimited text, used again: building one costs more than reading a small file.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use csv_core::{Reader, ReaderBuilder};

/// Each with its delimiter. They cannot be cloned instead, since `csv_core` copies only part of its table.
static IDLE: Mutex<Vec<(u8, Reader)>> = Mutex::new(Vec::new());

pub(super) struct Parser {
    delimiter: u8,
    /// `None` only while it is dropped.
    reader: Option<Reader>,
}

impl Parser {
    pub fn new(delimiter: u8) -> Self {
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let used = idle.iter().position(|(own, _)| *own == delimiter).map(|place| idle.swap_remove(place).1);
        drop(idle);
        Self { delimiter, reader: used.or_else(|| Some(ReaderBuilder::new().delimiter(delimiter).build())) }
    }
}

impl Deref for Parser {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        self.reader.as_ref().expect("it is there until the drop")
    }
}

impl DerefMut for Parser {
    fn deref_mut(&mut self) -> &mut Reader {
        self.reader.as_mut().expect("it is there until the drop")
    }
}

impl Drop for Parser {
    fn drop(&mut self) {
        self.reset();
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).extend(self.reader.take().map(|own| (self.delimiter, own)));
    }
}
