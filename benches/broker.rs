//! Following Mosquitto on loopback: `cargo bench --bench broker`. It needs `mosquitto` and its clients.
//!
//! Messages are published as fast as the broker takes them, first to Mosquitto's own subscriber, which stores nothing,
//! and then to the real program. The time runs until the last is received, or searchable.

mod support;

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use eventcloud::{Archive, Progress, Time};

use self::support::events_asked_for;

/// `mosquitto_pub` loses count beyond 65,535 messages.
const MESSAGES_PER_PUBLISHER: u64 = 50_000;
/// A subscriber is surely connected after so long.
const START: Duration = Duration::from_secs(2);

/// It is ended when this is dropped.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(command: &mut Command) -> Result<Running> {
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    Ok(Running(child.with_context(|| format!("cannot start {:?}", command.get_program()))?))
}

fn client(program: &str, port: u16, topic: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-h", "127.0.0.1", "-p", &port.to_string(), "-V", "5", "-q", "1", "-t", topic]);
    command
}

fn publish(port: u16, topic: &str, messages: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for first in (0..messages).step_by(MESSAGES_PER_PUBLISHER as usize) {
        let mut lines = Vec::new();
        for number in first..messages.min(first + MESSAGES_PER_PUBLISHER) {
            let time = Time::from_micros(1_700_000_000_000_000 + number as i64 * 50).context("a time")?;
            let (user, page, millis) = (random.u32(..10_000), random.u32(..500), random.u32(20..900));
            writeln!(
                lines,
                r#"{{"type":"PageView","time":"{time}","User":"u{user}","Page":"/{page}","Millis":{millis}}}"#
            )?;
        }
        let mut publisher = start(client("mosquitto_pub", port, topic).arg("-l").stdin(Stdio::piped()))?;
        publisher.0.stdin.take().context("its input")?.write_all(&lines)?;
        ensure!(publisher.0.wait()?.success(), "the publisher failed");
    }
    Ok(())
}

fn main() -> Result<()> {
    let (messages, folder) = (events_asked_for(500_000), tempfile::tempdir()?);
    let (port, settings) = (TcpListener::bind("127.0.0.1:0")?.local_addr()?.port(), folder.path().join("settings"));
    let limits = "max_queued_messages 0\nmax_inflight_messages 1000\nset_tcp_nodelay true";
    std::fs::write(&settings, format!("listener {port} 127.0.0.1\nallow_anonymous true\n{limits}\n"))?;
    let _broker = start(Command::new("mosquitto").arg("-c").arg(settings))?;
    std::thread::sleep(START);
    TcpStream::connect(("127.0.0.1", port)).context("Mosquitto did not start")?;
    let tell = |who: &str, began: Instant| {
        println!("{who}: {:.0} messages a second", messages as f64 / began.elapsed().as_secs_f64());
    };
    println!("{messages} messages of QoS 1");

    let mut own = start(client("mosquitto_sub", port, "own").args(["-C", &messages.to_string()]))?;
    std::thread::sleep(START);
    let began = Instant::now();
    publish(port, "own", messages).and_then(|()| Ok(own.0.wait()?))?;
    tell("received by mosquitto_sub", began);

    let (archive, address) = (folder.path().join("a.ecloud"), format!("mqtt://127.0.0.1:{port}/views"));
    let mut program = Command::new(env!("CARGO_BIN_EXE_eventcloud"));
    let mut follower = start(program.arg("follow").arg(&archive).args(["--broker", &address, "--key", "User"]))?;
    std::thread::sleep(START);
    let began = Instant::now();
    publish(port, "views", messages)?;
    while Archive::open(&archive, &Progress::default())?.info().events < messages {
        ensure!(follower.0.try_wait()?.is_none(), "the follower has ended");
        std::thread::sleep(Duration::from_millis(50));
    }
    tell("stored, correlated and searchable", began);
    Ok(())
}
