//! Takes events by HTTP POST, from this machine only, and answers once they are stored.

use std::io::{self, BufRead, BufReader, Read};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::Duration;

use serde_json::json;

use super::request::{Head, MOST_BODY_BYTES, Response};
use crate::error::{Error, Result};
use crate::format::{Records, Source};
use crate::import::{ImportOptions, ImportReport, Surveyed, survey};
use crate::progress::Progress;
use crate::store::RejectedRecord;
use crate::wording::shortened;

const SOURCE_NAME: &str = "HTTP";
const MOST_CONNECTIONS: usize = 32;
/// With so many requests waiting to be stored, more are turned away.
const MOST_WAITING: usize = 16;
/// Of a rejected record's characters. The archive keeps them all.
const MOST_ECHOED: usize = 300;
const PATIENCE: Duration = Duration::from_secs(30);
const NAP: Duration = Duration::from_millis(5);

/// Where to listen for events, and what a sender must know.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listen {
    /// On 127.0.0.1. With 0 the system picks one.
    pub port: u16,
    /// Each request carries it as `Authorization: Bearer TOKEN`.
    pub token: String,
}

impl Listen {
    /// Without a token, a random one is made.
    pub fn new(port: u16, token: Option<String>) -> Result<Self> {
        let random = || {
            let mut bytes = [0; 16];
            getrandom::fill(&mut bytes)
                .map_err(|error| Error::Request(format!("cannot make a token: {error}. Give one")))?;
            Ok::<_, Error>(format!("{:032x}", u128::from_le_bytes(bytes)))
        };
        Ok(Self { port, token: token.map_or_else(random, Ok)? })
    }
}

/// The records of one request, whose sender waits for an answer.
pub(super) struct Post {
    pub surveyed: Surveyed,
    pub records: Records,
    pub reply: Sender<ImportReport>,
}

pub(super) struct Listener {
    pub port: u16,
    pub posts: Receiver<Post>,
    /// The port is given up when this is dropped.
    _desk: Arc<Desk>,
}

struct Desk {
    token: String,
    options: ImportOptions,
    posts: SyncSender<Post>,
    follower: Thread,
}

impl Listener {
    pub fn start(listen: &Listen, options: &ImportOptions) -> Result<Self> {
        if listen.token.is_empty() || !listen.token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Request("a token is one word of ASCII letters, digits and signs. Give another".into()));
        }
        let open = || {
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, listen.port))?;
            socket.set_nonblocking(true)?;
            Ok::<_, io::Error>((socket.local_addr()?.port(), socket))
        };
        let (port, socket) = open().map_err(|error| {
            Error::Request(format!("cannot listen on port {}: {error}. Choose another", listen.port))
        })?;
        let (sender, posts) = sync_channel(MOST_WAITING);
        let options = ImportOptions { format: None, ..options.clone() };
        let desk = Arc::new(Desk { token: listen.token.clone(), options, posts: sender, follower: thread::current() });
        let watched = Arc::downgrade(&desk);
        thread::spawn(move || accept(&socket, &watched));
        Ok(Self { port, posts, _desk: desk })
    }
}

fn accept(socket: &TcpListener, desk: &Weak<Desk>) {
    while desk.strong_count() > 0 {
        match socket.accept() {
            // Each connection has a weak handle, and so does this loop.
            Ok((stream, _)) if desk.weak_count() > MOST_CONNECTIONS => drop(Response::busy().send(&stream)),
            Ok((stream, _)) => {
                let desk = desk.clone();
                thread::spawn(move || serve(&stream, &desk));
            }
            Err(_) => thread::sleep(NAP),
        }
    }
}

/// An error here is the sender's going away, of which there is nobody to tell.
fn serve(stream: &TcpStream, desk: &Weak<Desk>) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.set_write_timeout(Some(PATIENCE))?;
    let mut input = BufReader::new(stream);
    while !input.fill_buf()?.is_empty() {
        let answered = Head::read(&mut input).and_then(|head| {
            let desk = desk.upgrade().ok_or_else(Response::busy)?;
            desk.check(&head)?;
            Ok((desk.store(head.read_body(&mut input, stream)?)?, head.is_last))
        });
        let (response, is_last) = answered.unwrap_or_else(|refusal| (refusal, true));
        response.send(stream)?;
        if is_last || !response.is_success() {
            // Closing with a body unread would reset the connection, and the sender would lose the answer.
            stream.shutdown(Shutdown::Write)?;
            return io::copy(&mut input.take(4 * MOST_BODY_BYTES as u64), &mut io::sink()).map(drop);
        }
    }
    Ok(())
}

/// The way out that a reader names is one for files.
fn unreadable(error: Error) -> Response {
    let said = error.to_string();
    let fault = said.rsplit_once(". ").map_or(said.as_str(), |(fault, _)| fault);
    Response::refusal(Response::BAD_REQUEST, format!("{fault}. Nothing was stored; mend the body and send it again"))
}

impl Desk {
    fn check(&self, head: &Head) -> Result<(), Response> {
        let bearer = head.header("authorization").and_then(|value| value.split_once(' '));
        let given =
            bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim());
        // Every byte is compared, so that the time taken tells nothing.
        let difference = given.bytes().zip(self.token.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
        if given.len() != self.token.len() || difference != 0 {
            return Err(Response::refusal((401, "Unauthorized"), "send the token, as `Authorization: Bearer TOKEN`"));
        }
        match head.method.as_str() {
            "POST" => Ok(()),
            _ => Err(Response::refusal((405, "Method Not Allowed"), "events are sent with POST")),
        }
    }

    fn store(&self, body: Vec<u8>) -> Result<Response, Response> {
        let format = match body.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&body).trim_ascii_start().first() {
            Some(b'{' | b'[') => "json",
            Some(b'<') => "xml",
            _ => {
                return Err(Response::refusal(
                    (415, "Unsupported Media Type"),
                    "the body does not begin like JSON, JSON lines or XML. Send one of those, as plain text",
                ));
            }
        };
        let (surveyed, records) = self.read(body, format).map_err(unreadable)?;
        let (reply, stored) = channel();
        self.posts.try_send(Post { surveyed, records, reply }).map_err(|_| Response::busy())?;
        self.follower.unpark();
        let unknown =
            "following has stopped, perhaps after storing this request. Look in the archive before you send it again";
        let report = stored.recv().map_err(|_| Response::refusal((500, "Internal Server Error"), unknown))?;
        let is_unusable = report.counts.added + report.counts.duplicates == 0;
        let status = if is_unusable { (422, "Unprocessable Content") } else { (200, "OK") };
        let mut body = json!(report.counts);
        body["warnings"] = json!(report.warnings);
        let brief =
            |record: RejectedRecord| RejectedRecord { raw: shortened(&record.raw, MOST_ECHOED).into(), ..record };
        body["first_rejected"] = json!(report.first_rejected.into_iter().take(20).map(brief).collect::<Vec<_>>());
        Ok(Response::new(status, body))
    }

    /// The whole body at once, so that it is stored whole or not at all.
    fn read(&self, body: Vec<u8>, format: &str) -> Result<(Surveyed, Records)> {
        let (options, progress) =
            (ImportOptions { format: Some(format.into()), ..self.options.clone() }, Progress::default());
        let surveyed = survey(&Source::received(SOURCE_NAME, body), &options, &[], &[], &progress)?;
        let (mut reader, mut records) = (surveyed.detected.open(&progress, "")?, Records::default());
        while reader.read(&mut records)? {}
        Ok((surveyed, records))
    }
}
