//! A stream such as standard input. Its beginning is kept in a file until it is known how to read it.

use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc::sync_channel;

use tempfile::NamedTempFile;

use super::feed::Chunks;
use crate::error::{Error, Result};
use crate::format::Source;

const CHUNK_BYTES: usize = 1 << 16;
/// With so many unread, the writer at the other end is made to wait.
const MOST_CHUNKS: usize = 64;

pub(super) struct Pipe {
    name: String,
    beginning: NamedTempFile,
    rest: Chunks,
    pub has_ended: bool,
}

impl Pipe {
    pub fn new(name: &str, mut stream: impl Read + Send + 'static) -> Result<Self> {
        let (sender, receiver) = sync_channel(MOST_CHUNKS);
        std::thread::spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                match stream.read(&mut buffer) {
                    Ok(0) => break,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(error) => break drop(sender.send(Err(error))),
                    Ok(count) if sender.send(Ok(buffer[..count].to_vec())).is_err() => break,
                    Ok(_) => {}
                }
            }
        });
        let beginning = NamedTempFile::new().map_err(Error::io("write a temporary file in", &std::env::temp_dir()))?;
        Ok(Self {
            name: name.to_owned(),
            beginning,
            rest: Chunks { receiver, current: io::Cursor::default() },
            has_ended: false,
        })
    }

    /// Adds what has come to the beginning, and returns that if there is anything new to learn from it.
    pub fn gather(&mut self) -> Result<Option<Source>> {
        let length = |file: &NamedTempFile| file.as_file().metadata().map_or(0, |metadata| metadata.len());
        let before = length(&self.beginning);
        // Doubling it at most keeps the looks at a long beginning few.
        let most = before.max((CHUNK_BYTES * MOST_CHUNKS) as u64);
        match io::copy(&mut self.rest.by_ref().take(most), &mut self.beginning) {
            Ok(count) => self.has_ended = count < most,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            Err(error) => return Err(Error::io("make a temporary copy of", Path::new(&self.name))(error)),
        }
        Ok((self.has_ended || length(&self.beginning) > before)
            .then(|| Source::file(&self.name, self.beginning.path())))
    }

    pub fn is_empty(&self) -> bool {
        self.beginning.as_file().metadata().is_ok_and(|metadata| metadata.len() == 0)
    }

    /// All its bytes, from the first.
    pub fn into_bytes(self) -> Result<impl Read + Send> {
        Ok(self.beginning.reopen().map_err(Error::io("read", self.beginning.path()))?.chain(self.rest))
    }
}
