//! As much of HTTP/1.1 as it takes to receive a POST.

use std::io::{self, BufRead, Read, Write};

use serde_json::json;

pub(super) const MOST_BODY_BYTES: usize = 16 << 20;
const MOST_HEAD_BYTES: u64 = 16 << 10;
const MOST_HEADERS: usize = 64;

pub(super) struct Response {
    status: (u16, &'static str),
    body: serde_json::Value,
}

impl Response {
    pub const BAD_REQUEST: (u16, &'static str) = (400, "Bad Request");

    pub fn new(status: (u16, &'static str), body: serde_json::Value) -> Self {
        Self { status, body }
    }

    pub fn refusal(status: (u16, &'static str), reason: impl ToString) -> Self {
        Self::new(status, json!({"error": reason.to_string()}))
    }

    pub fn busy() -> Self {
        Self::refusal(
            (503, "Service Unavailable"),
            "the archive cannot take this now, and nothing was stored. Send it again",
        )
    }

    fn too_large() -> Self {
        Self::refusal(
            (413, "Content Too Large"),
            format!("a body has at most {} MB. Send fewer events at once", MOST_BODY_BYTES >> 20),
        )
    }

    pub fn is_success(&self) -> bool {
        self.status.0 == 200
    }

    pub fn send(&self, mut out: impl Write) -> io::Result<()> {
        let ((code, phrase), body) = (self.status, format!("{}\n", self.body));
        let extra = match code {
            200 => "",
            401 => "WWW-Authenticate: Bearer\r\nConnection: close\r\n",
            405 => "Allow: POST\r\nConnection: close\r\n",
            503 => "Retry-After: 1\r\nConnection: close\r\n",
            _ => "Connection: close\r\n",
        };
        let head = format!(
            "HTTP/1.1 {code} {phrase}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n{extra}\r\n",
            body.len()
        );
        out.write_all((head + &body).as_bytes())
    }
}

impl From<io::Error> for Response {
    fn from(error: io::Error) -> Self {
        Self::refusal(
            Self::BAD_REQUEST,
            format!("the request broke off ({error}), and nothing was stored. Send it again"),
        )
    }
}

/// A request's line and headers.
pub(super) struct Head {
    pub method: String,
    headers: Vec<(String, String)>,
    pub is_last: bool,
}

impl Head {
    pub fn read(input: &mut impl BufRead) -> Result<Self, Response> {
        let (mut bytes, mut input) = (Vec::new(), input.take(MOST_HEAD_BYTES));
        while input.read_until(b'\n', &mut bytes)? > 0 {
            let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let mut request = httparse::Request::new(&mut headers);
            let parsed = request
                .parse(&bytes)
                .map_err(|error| Response::refusal(Response::BAD_REQUEST, format!("this is not HTTP: {error}")))?;
            if parsed.is_complete() {
                let text = |header: &httparse::Header<'_>| {
                    (header.name.to_lowercase(), String::from_utf8_lossy(header.value).trim().to_owned())
                };
                let mut head = Self {
                    method: request.method.unwrap_or_default().to_owned(),
                    headers: request.headers.iter().map(text).collect(),
                    is_last: false,
                };
                head.is_last = request.version == Some(0) || head.says("connection", "close");
                return Ok(head);
            }
        }
        Err(Response::refusal(
            Response::BAD_REQUEST,
            format!("the headers do not end within {} kB", MOST_HEAD_BYTES >> 10),
        ))
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    fn says(&self, name: &str, value: &str) -> bool {
        self.header(name).is_some_and(|found| found.eq_ignore_ascii_case(value))
    }

    pub fn read_body(&self, input: &mut impl BufRead, mut out: impl Write) -> Result<Vec<u8>, Response> {
        let length = match self.header("content-length").and_then(|length| length.parse::<u64>().ok()) {
            _ if self.says("transfer-encoding", "chunked") => None,
            Some(length) if length > MOST_BODY_BYTES as u64 => return Err(Response::too_large()),
            None => return Err(Response::refusal((411, "Length Required"), "give the body's Content-Length")),
            length => length,
        };
        if self.says("expect", "100-continue") {
            out.write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
        }
        let mut body = Vec::new();
        match length {
            Some(length) => read_more(input, length, &mut body)?,
            None => read_chunks(input, &mut body)?,
        }
        Ok(body)
    }
}

fn read_more(input: &mut impl Read, length: u64, body: &mut Vec<u8>) -> Result<(), Response> {
    if length > (MOST_BODY_BYTES - body.len()) as u64 {
        return Err(Response::too_large());
    }
    if input.take(length).read_to_end(body)? as u64 == length {
        Ok(())
    } else {
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }
}

fn read_chunks<R: BufRead>(input: &mut R, body: &mut Vec<u8>) -> Result<(), Response> {
    let next_line = |input: &mut R| {
        let mut line = Vec::new();
        input.take(MOST_HEAD_BYTES).read_until(b'\n', &mut line).map(|_| line)
    };
    let malformed = || Response::refusal(Response::BAD_REQUEST, "the chunks of the body are malformed");
    loop {
        let Ok(httparse::Status::Complete((_, length))) = httparse::parse_chunk_size(&next_line(input)?) else {
            return Err(malformed());
        };
        read_more(input, length, body)?;
        if next_line(input)? != b"\r\n" {
            return Err(malformed());
        }
        if length == 0 {
            return Ok(());
        }
    }
}
