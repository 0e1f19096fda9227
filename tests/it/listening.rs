//! `follow --listen`, on a port that each test has the program choose.

mod retries;
mod shippers;

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::live::{Following, event, events};
use crate::support::{Folder, assert_says, counts, each};

struct Server<'a> {
    following: Following<'a>,
    port: u16,
    token: String,
}

impl<'a> Server<'a> {
    fn start(folder: &'a Folder, options: &[&str]) -> Self {
        let following = folder.follow(&[&["--listen", "0"], options].concat());
        following.wait_until("a port", || following.said().ends_with('\n'));
        let said = following.said();
        let (port, token) = said.trim().split_once("127.0.0.1:").unwrap().1.split_once("/ with the token ").unwrap();
        Self { port: port.parse().unwrap(), token: token.to_owned(), following }
    }

    fn connect(&self) -> TcpStream {
        TcpStream::connect(("127.0.0.1", self.port)).unwrap()
    }

    fn send(&self, head: &str) -> (u16, Value) {
        self.send_with_body(head, b"")
    }

    fn send_with_body(&self, head: &str, body: &[u8]) -> (u16, Value) {
        let (mut stream, mut answer) = (self.connect(), String::new());
        stream.write_all(&[head.replace("TOKEN", &self.token).as_bytes(), body].concat()).unwrap();
        stream.read_to_string(&mut answer).unwrap();
        (answer[9..12].parse().unwrap(), serde_json::from_str(answer.rsplit_once("\r\n\r\n").unwrap().1).unwrap())
    }

    fn post_to(&self, path: &str, headers: &[&str], body: impl AsRef<[u8]>) -> (u16, Value) {
        let (head, length) = (HEAD.replacen('/', path, 1), format!("Content-Length: {}", body.as_ref().len()));
        self.send_with_body(&format!("{head}{}\r\n\r\n", [headers, &[&length]].concat().join("\r\n")), body.as_ref())
    }

    fn post(&self, body: &str) -> (u16, Value) {
        self.post_to("/", &[], body)
    }
}

const HEAD: &str = "POST / HTTP/1.1\r\nConnection: close\r\nAuthorization: Bearer TOKEN\r\n";

#[test]
fn what_is_acknowledged_survives_a_kill() {
    let folder = Folder::new();
    let server = Server::start(&folder, &["--commit-every", "1h"]);
    let (status, answer) = server.post(&format!("{}oops\n{}", event(0), event(1)));
    assert_eq!((status, counts(&answer), &answer["first_rejected"][0]["line"]), (200, [2, 0, 1], &2.into()));
    assert_eq!(server.post(&format!("[{},{}]", event(2), event(3))).0, 200);
    assert_eq!(server.post("<A><time>2024-03-01T10:00:04Z</time><n>4</n></A>").0, 200);
    let (first, rest) = (&event(5)[..9], &event(5)[9..]);
    assert_eq!(
        server
            .send(&format!(
                "{HEAD}Transfer-Encoding: chunked\r\n\r\n9\r\n{first}\r\n{:x}\r\n{rest}\r\n0\r\n\r\n",
                rest.len()
            ))
            .0,
        200
    );
    drop(server);
    assert_eq!(folder.numbers(), Vec::from_iter(0..6));

    // Equal requests are equal events, not a file that was seen before.
    let server = Server::start(&folder, &[]);
    server.post(&events(0..2));
    server.following.wait_for(8);
    assert_eq!(folder.ask("info", &[])["sources"].as_array().unwrap().len(), 2);
}

#[test]
fn requests_without_the_token_or_past_a_limit_store_nothing() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let body = format!("Content-Length: {}\r\n\r\n{}", event(1).len(), event(1));
    for (request, status, says) in [
        (format!("POST / HTTP/1.1\r\n{body}"), 401, "Bearer"),
        (format!("{}{body}", HEAD.replace("TOKEN", "TOKENS")), 401, "Bearer"),
        (format!("{}\r\n", HEAD.replace("POST", "GET")), 405, "POST"),
        (format!("{HEAD}\r\n"), 411, "Content-Length"),
        (format!("{HEAD}Content-Length: 99999999999\r\n\r\n"), 413, "16 MB"),
        (format!("{HEAD}Transfer-Encoding: chunked\r\n\r\nfffffff\r\n{}", " ".repeat(17 << 20)), 413, "16 MB"),
        (format!("{HEAD}X: {}\r\n\r\n", "x".repeat(20_000)), 400, "16 kB"),
        (format!("{HEAD}Content-Length: 5\r\n\r\nhello"), 415, "JSON"),
    ] {
        let (found, answer) = server.send(&request);
        assert_eq!(found, status, "{answer}");
        assert_says(answer["error"].as_str().unwrap(), &[says]);
    }
    assert_eq!(server.post("{\"cut\": ").0, 422);
    server.post(&event(7));
    server.following.wait_for(1);
}

#[test]
fn stalled_clients_shut_nobody_out_and_are_let_go() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let mut silent: Vec<TcpStream> = (0..200).map(|_| server.connect()).collect();
    assert_eq!(server.post(&event(1)).0, 200);
    let (status, answer) = server.send(&format!("{HEAD}Content-Length: 999\r\n\r\n{}", event(2)));
    assert_eq!(status, 408);
    assert_says(answer["error"].as_str().unwrap(), &["stalled", "nothing was stored"]);
    assert!(silent.iter_mut().all(|stream| stream.read(&mut [0]).is_ok_and(|count| count == 0)));
    server.following.wait_for(1);
}

#[test]
fn an_unreadable_body_is_refused_with_a_way_out_for_senders() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let (status, answer) = server.post("[]");
    let error = answer["error"].as_str().unwrap();
    assert_eq!(status, 400);
    assert_says(error, &["HTTP: no events were found", "Nothing was stored; mend the body and send it again"]);
    assert!(!error.contains("file") && !error.contains("--"), "{error}");
}

#[test]
fn the_order_of_day_and_month_carries_over_until_a_request_proves_another() {
    let folder = Folder::new();
    let sale = |date: &str, more: &str| format!(r#"{{"type": "Sold", "time": "{date} 08:00 +0000"{more}}}"#);
    let warnings = |server: &Server<'_>, body: String| server.post(&body).1["warnings"].to_string();
    let server = Server::start(&folder, &[]);
    assert_says(&warnings(&server, sale("02/01/2024", "")), &["ambiguous", "day first"]);
    let proof = format!("[{}, {}]", sale("03/12/2024", ""), sale("03/25/2024", ""));
    assert_says(&warnings(&server, proof), &["now have the month first", "reread"]);
    assert_eq!(warnings(&server, sale("04/03/2024", r#", "coupon": "SPRING""#)), "[]");
    drop(server);
    let server = Server::start(&folder, &[]);
    assert_eq!(warnings(&server, sale("05/06/2024", "")), "[]");
    drop(server);
    let days = ["01-02", "03-12", "03-25", "04-03", "05-06"].map(|day| format!("2024-{day}T08:00:00Z"));
    assert_eq!(each(&folder.events(), "/1"), Value::from(days.to_vec()));
}

#[test]
fn a_request_that_stores_nothing_does_not_give_its_source_away() {
    let folder = Folder::new();
    folder.import("a.jsonl", event(1), &[]);
    let server = Server::start(&folder, &["--skip-duplicates"]);
    let bodies = [event(1), "<A><time>2024-03-01T10:00:02Z</time><n>2</n></A>".into(), event(3)];
    assert_eq!(bodies.map(|body| counts(&server.post(&body).1)), [[0, 1, 0], [1, 0, 0], [1, 0, 0]]);
    server.following.wait_for(3);
}
