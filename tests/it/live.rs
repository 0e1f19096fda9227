//! Runs `follow` in the background, and waits for what it does.

use std::fs::File;
use std::io::Write;
use std::process::Child;
use std::time::{Duration, Instant};

use eventcloud::{Archive, Progress};

use crate::support::{ARCHIVE, Folder};

/// Only so that a failure ends. No test depends on being quicker.
const PATIENCE: Duration = Duration::from_secs(90);
const LOG: &str = "follow.stderr";

pub struct Following<'a> {
    folder: &'a Folder,
    pub child: Child,
}

/// `A` at so many seconds past ten, with that number.
pub fn event(number: u32) -> String {
    format!("{{\"type\":\"A\",\"time\":\"2024-03-01T10:{:02}:{:02}Z\",\"n\":{number}}}\n", number / 60, number % 60)
}

pub fn events(numbers: std::ops::Range<u32>) -> String {
    numbers.map(event).collect()
}

impl Folder {
    pub fn append(&self, name: &str, content: impl AsRef<[u8]>) {
        File::options().create(true).append(true).open(self.path(name)).unwrap().write_all(content.as_ref()).unwrap();
    }

    pub fn follow(&self, arguments: &[&str]) -> Following<'_> {
        self.follow_with(&[], arguments)
    }

    pub fn follow_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Following<'_> {
        let mut command = self.command(&[&["follow", ARCHIVE], arguments].concat());
        command.envs(variables.iter().copied());
        Following { folder: self, child: command.stderr(File::create(self.path(LOG)).unwrap()).spawn().unwrap() }
    }

    /// The `n` of every event, in event order.
    pub fn numbers(&self) -> Vec<u64> {
        self.events().as_array().unwrap().iter().map(|event| event[2]["n"].as_u64().unwrap()).collect()
    }
}

impl Following<'_> {
    pub fn said(&self) -> String {
        self.folder.read(LOG)
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn() -> bool) {
        let began = Instant::now();
        while !holds() {
            assert!(began.elapsed() < PATIENCE, "{what} never came to be. It said:\n{}", self.said());
            std::thread::sleep(Duration::from_millis(30));
        }
    }

    /// As an editor saves. On Windows that must wait until the file is at rest.
    pub fn replace(&self, name: &str, content: impl AsRef<[u8]>) {
        let draft = self.folder.write("draft", content).path("draft");
        self.wait_until("a replacement", || std::fs::rename(&draft, self.folder.path(name)).is_ok());
    }

    #[track_caller]
    pub fn wait_to_say(&self, part: &str) {
        self.wait_until(part, || self.said().contains(part));
    }

    /// Waits until at least so many events are searchable, and checks that it is no more.
    #[track_caller]
    pub fn wait_for(&self, events: u64) {
        // Opening the archive before the follower has would take the right to write from it.
        self.wait_until("a start", || ["following", "listening"].iter().any(|word| self.said().contains(word)));
        let count = || {
            Archive::open(self.folder.path(ARCHIVE), &Progress::default()).map_or(0, |archive| archive.info().events)
        };
        self.wait_until(&format!("{events} events"), || count() >= events);
        assert_eq!(count(), events, "{}", self.said());
    }
}

/// A real kill, which leaves it no time to tidy up.
impl Drop for Following<'_> {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
