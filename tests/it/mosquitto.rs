//! A Mosquitto of the test's own, on loopback.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::Folder;

pub struct Mosquitto {
    pub folder: Folder,
    pub port: u16,
    child: Option<Child>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Mosquitto {
    /// With the lines of `settings` for a second listener, or none. It is not running yet.
    pub fn new(settings: &str) -> Self {
        let (folder, port) = (Folder::new(), free_port());
        // Without `user`, one that root starts could not read its own folder.
        let common = "user root\nper_listener_settings true\npersistence true\nmax_queued_messages 0";
        folder.write("settings", format!("{common}\nlistener {port} 127.0.0.1\nallow_anonymous true\n{settings}\n"));
        Self { folder, port, child: None }
    }

    pub fn running() -> Self {
        let mut broker = Self::new("");
        broker.start();
        broker
    }

    /// Runs a program in its folder.
    pub fn tool(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(words.next().unwrap());
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        command.args(words).env("PATH", path).current_dir(self.folder.path("")).stderr(Stdio::null());
        command
    }

    pub fn start(&mut self) {
        let child = self.child.insert(self.tool("mosquitto -c settings").spawn().expect("Mosquitto is installed"));
        while TcpStream::connect(("127.0.0.1", self.port)).is_err() {
            assert!(child.try_wait().unwrap().is_none(), "Mosquitto has ended");
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Lets it save its sessions.
    pub fn stop(&mut self) {
        terminate(&mut self.child.take().unwrap());
    }

    pub fn address(&self, topic: &str) -> String {
        format!("mqtt://127.0.0.1:{}/{topic}", self.port)
    }

    /// A message for each line. The broker has them all when this returns.
    pub fn publish(&self, topic: &str, lines: impl AsRef<[u8]>) {
        self.publish_with("-l", topic, lines);
    }

    pub fn publish_with(&self, flags: &str, topic: &str, input: impl AsRef<[u8]>) {
        let line = format!("mosquitto_pub -h 127.0.0.1 -p {} -q 1 -t {topic} {flags}", self.port);
        let mut child = self.tool(&line).stdin(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        assert!(child.wait().unwrap().success());
    }
}

/// As a service manager does.
pub fn terminate(child: &mut Child) {
    Command::new("sh").args(["-c", &format!("kill {}", child.id())]).status().unwrap();
    assert!(child.wait().unwrap().success());
}

impl Drop for Mosquitto {
    fn drop(&mut self) {
        self.child.iter_mut().for_each(|child| _ = child.kill().and_then(|()| child.wait()));
    }
}
