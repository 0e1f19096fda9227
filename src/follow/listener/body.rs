//! Receives and unpacks a request's body, within limits of size and time.

use std::io::{self, Read};

use flate2::read::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use super::answer::Refusal;
use super::connections::PATIENCE;
use crate::follow::post::MOST_BYTES;
use crate::wording::shortened;

/// Of all bodies that have not been answered yet.
pub(super) const MOST_BYTES_HELD: usize = 16 * MOST_BYTES;

fn too_large() -> Refusal {
    let reason = format!("a body has at most {} MB, also when unpacked. Send fewer events at once", MOST_BYTES >> 20);
    Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, reason)
}

/// Takes a permit of `room` for each byte, and gives those with the bytes.
pub(super) async fn receive(mut body: Incoming, room: &Semaphore) -> Result<(Vec<u8>, SemaphorePermit<'_>), Refusal> {
    if body.size_hint().lower() > MOST_BYTES as u64 {
        return Err(too_large());
    }
    let stalled = |_| {
        let reason =
            format!("the body stalled for {} seconds, and nothing was stored. Send it again", PATIENCE.as_secs());
        Refusal::new(StatusCode::REQUEST_TIMEOUT, reason)
    };
    let broken = |error| {
        Refusal::new(
            StatusCode::BAD_REQUEST,
            format!("the request broke off ({error}), and nothing was stored. Send it again"),
        )
    };
    let (mut bytes, mut permits) = (Vec::new(), room.try_acquire_many(0).map_err(|_| Refusal::busy())?);
    while let Some(frame) = timeout(PATIENCE, body.frame()).await.map_err(stalled)? {
        // Trailers are of no use here.
        let Ok(piece) = frame.map_err(broken)?.into_data() else { continue };
        if bytes.len() + piece.len() > MOST_BYTES {
            return Err(too_large());
        }
        permits.merge(room.try_acquire_many(piece.len() as u32).map_err(|_| Refusal::busy())?);
        bytes.extend_from_slice(&piece);
    }
    Ok((bytes, permits))
}

/// `encoding` is the request's `Content-Encoding`.
pub(super) fn unpack(bytes: Vec<u8>, encoding: Option<&str>) -> Result<Vec<u8>, Refusal> {
    let encoding = encoding.unwrap_or_default().trim().to_lowercase();
    let read = |decoder: &mut dyn Read| -> io::Result<Vec<u8>> {
        let mut unpacked = Vec::new();
        decoder.take(MOST_BYTES as u64 + 1).read_to_end(&mut unpacked).map(|_| unpacked)
    };
    let unpacked = match encoding.as_str() {
        "" | "identity" | "none" | "utf-8" => return Ok(bytes),
        "gzip" | "x-gzip" => read(&mut MultiGzDecoder::new(&*bytes)),
        "deflate" | "zlib" => read(&mut ZlibDecoder::new(&*bytes)),
        "zstd" => zstd::Decoder::new(&*bytes).and_then(|mut decoder| read(&mut decoder)),
        other => {
            let reason =
                format!("`{}` cannot be unpacked. Send gzip, deflate, zstd or plain text", shortened(other, 40));
            return Err(Refusal::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, reason));
        }
    };
    let unpacked = unpacked.map_err(|error| {
        let reason =
            format!("the body is not valid {encoding} ({error}), and nothing was stored. Check its Content-Encoding");
        Refusal::new(StatusCode::BAD_REQUEST, reason)
    })?;
    if unpacked.len() > MOST_BYTES { Err(too_large()) } else { Ok(unpacked) }
}
