//! Takes events by HTTP POST, from this machine only, and answers once they are stored.

mod answer;
mod body;
mod connections;
mod endpoint;
mod otlp;

use std::io;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use tokio::sync::oneshot;

use self::endpoint::Endpoint;
use super::post::Post;
use crate::error::{Error, Result};
use crate::import::{ImportOptions, ImportReport};

/// With so many requests waiting to be stored, more are turned away.
const MOST_WAITING: usize = 64;
/// Bodies are unpacked and parsed on so many threads.
const PARSERS: usize = 4;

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

/// What became of a request.
pub(super) enum Outcome {
    Stored(ImportReport),
    /// Its key and body have come before, and this is what they brought then.
    Replayed(ImportReport),
    /// Its key has come before with another body.
    KeyReused,
}

pub(super) struct Listener {
    pub port: u16,
    /// Each with the way back to its sender, who waits.
    pub posts: Receiver<(Post, oneshot::Sender<Outcome>)>,
    /// The port is given up when this is dropped.
    _running: oneshot::Sender<()>,
}

impl Listener {
    pub fn start(listen: &Listen, options: &ImportOptions) -> Result<Self> {
        if listen.token.is_empty() || !listen.token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Request("a token is one word of ASCII letters, digits and signs. Give another".into()));
        }
        let open = || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(PARSERS).build()?;
            let socket = runtime.block_on(async { connections::listen(listen.port) })?;
            Ok::<_, io::Error>((socket.local_addr()?.port(), socket, runtime))
        };
        let (port, socket, runtime) = open().map_err(|error| {
            Error::Request(format!("cannot listen on port {}: {error}. Choose another", listen.port))
        })?;
        let ((sender, posts), (running, stopped)) = (sync_channel(MOST_WAITING), oneshot::channel());
        runtime.spawn(connections::accept(socket, Endpoint::new(&listen.token, options, sender).into()));
        thread::spawn(move || runtime.block_on(stopped));
        Ok(Self { port, posts, _running: running })
    }
}
