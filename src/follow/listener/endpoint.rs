//! From a request to its answer: checks it, reads its records, and waits for the follower to store them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::SyncSender;
use std::thread::{self, Thread};

use hyper::body::Incoming;
use hyper::header::{self, AsHeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};
use tokio::sync::{Semaphore, oneshot};

use super::answer::{self, Refusal};
use super::otlp::Signal;
use super::{Outcome, body};
use crate::error::Result;
use crate::follow::post::{Post, format_of};
use crate::follow::receipts::IdempotencyKey;
use crate::import::{ImportOptions, ImportReport};

const SOURCE_NAME: &str = "HTTP";
const MOST_HEAD_BYTES: usize = 16 << 10;

pub(super) struct Endpoint {
    token: String,
    options: ImportOptions,
    /// A permit for each byte of the bodies that are held.
    room: Semaphore,
    posts: SyncSender<(Post, oneshot::Sender<Outcome>)>,
    follower: Thread,
}

/// A body, as far as it was understood.
struct Content {
    /// `None` for an export of OpenTelemetry without records.
    post: Option<Post>,
    /// If it is such an export.
    signal: Option<Signal>,
}

fn header_of(head: &Parts, name: impl AsHeaderName) -> Option<&str> {
    head.headers.get(name)?.to_str().ok()
}

impl Endpoint {
    /// The follower is the calling thread.
    pub fn new(token: &str, options: &ImportOptions, posts: SyncSender<(Post, oneshot::Sender<Outcome>)>) -> Self {
        let (token, room) = (token.to_owned(), Semaphore::new(body::MOST_BYTES_HELD));
        Self { token, options: options.clone(), room, posts, follower: thread::current() }
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>, is_storing: &AtomicBool) -> Response<String> {
        let is_otlp = Signal::at(request.uri().path()).is_some();
        let answer = self.take(request, is_storing).await;
        is_storing.store(false, Relaxed);
        answer.unwrap_or_else(|refusal| match is_otlp {
            true => Signal::refusal(&refusal),
            false => answer::response(refusal.status, &refusal.body()),
        })
    }

    async fn take(
        self: &Arc<Self>,
        request: Request<Incoming>,
        is_storing: &AtomicBool,
    ) -> Result<Response<String>, Refusal> {
        let (head, body) = request.into_parts();
        self.check(&head)?;
        let (bytes, _room) = body::receive(body, &self.room).await?;
        is_storing.store(true, Relaxed);
        let endpoint = self.clone();
        let parsed = tokio::task::spawn_blocking(move || endpoint.parse(&head, bytes)).await;
        let Content { post, signal } = parsed.map_err(|_| Refusal::busy())??;
        let (report, is_replayed) = match post {
            Some(post) => self.store(post).await?,
            None => (ImportReport::default(), false),
        };
        let mut response = match signal {
            Some(signal) => signal.answer(&report),
            None => answer::of_report(report),
        };
        if is_replayed {
            response.headers_mut().insert("idempotent-replayed", HeaderValue::from_static("true"));
        }
        Ok(response)
    }

    fn check(&self, head: &Parts) -> Result<(), Refusal> {
        if head.headers.iter().map(|(name, value)| name.as_str().len() + value.len()).sum::<usize>() > MOST_HEAD_BYTES {
            let reason = format!("the headers do not end within {} kB", MOST_HEAD_BYTES >> 10);
            return Err(Refusal::new(StatusCode::BAD_REQUEST, reason));
        }
        let bearer = header_of(head, header::AUTHORIZATION).and_then(|value| value.split_once(' '));
        let given =
            bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, token)| token.trim());
        // Every byte is compared, so that the time taken tells nothing.
        let difference = given.bytes().zip(self.token.bytes()).fold(0, |difference, (a, b)| difference | (a ^ b));
        if given.len() != self.token.len() || difference != 0 {
            return Err(Refusal::new(StatusCode::UNAUTHORIZED, "send the token, as `Authorization: Bearer TOKEN`"));
        }
        if head.method != Method::POST {
            return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "events are sent with POST"));
        }
        if ![header::CONTENT_LENGTH, header::TRANSFER_ENCODING].iter().any(|name| head.headers.contains_key(name)) {
            return Err(Refusal::new(StatusCode::LENGTH_REQUIRED, "give the body's Content-Length"));
        }
        if header_of(head, header::CONTENT_TYPE).is_some_and(|kind| kind.contains("protobuf")) {
            let reason = "protobuf is not read. Set the exporter's encoding to JSON, as with OTEL_EXPORTER_OTLP_PROTOCOL=http/json";
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        }
        Ok(())
    }

    fn parse(&self, head: &Parts, bytes: Vec<u8>) -> Result<Content, Refusal> {
        let body = body::unpack(bytes, header_of(head, header::CONTENT_ENCODING))?;
        let Some(format) = format_of(&body) else {
            let reason = "the body does not begin like JSON, JSON lines or XML. Send one of those, and name a compression in Content-Encoding";
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        };
        let signal = Signal::at(head.uri.path());
        let has_records = signal.and_then(|signal| signal.has_records(&body));
        let key = head.headers.get("idempotency-key").filter(|key| !key.is_empty());
        let key = key.map(|key| IdempotencyKey::new(key.as_bytes(), &body));
        let read = || Post::read(SOURCE_NAME, body, format, &self.options).map(|post| Post { key, ..post });
        let post = (has_records != Some(false)).then(read).transpose();
        Ok(Content { post: post.map_err(|error| Refusal::unreadable(&error))?, signal: has_records.and(signal) })
    }

    /// Also tells whether the report is that of an earlier request with the same key.
    async fn store(&self, post: Post) -> Result<(ImportReport, bool), Refusal> {
        let (reply, outcome) = oneshot::channel();
        self.posts.try_send((post, reply)).map_err(|_| Refusal::busy())?;
        self.follower.unpark();
        match outcome.await {
            Ok(Outcome::Stored(report)) => Ok((report, false)),
            Ok(Outcome::Replayed(report)) => Ok((report, true)),
            Ok(Outcome::KeyReused) => Err(Refusal::new(
                StatusCode::UNPROCESSABLE_ENTITY,
                "this Idempotency-Key has come with another body, and nothing was stored. Give each request a key of its own",
            )),
            Err(_) => Err(Refusal::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "following has stopped, perhaps after storing this request. Without an Idempotency-Key, look in the archive before you send it again",
            )),
        }
    }
}
