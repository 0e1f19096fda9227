//! Requests as log shippers and OpenTelemetry exporters send them.

use std::io::Write;

use serde_json::json;

use super::{HEAD, Server};
use crate::live::{event, events};
use crate::support::{Folder, assert_says, gzip};

#[test]
fn packed_and_chunked_bodies_are_stored() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(event(2).as_bytes()).unwrap();
    for (encoding, body) in [
        ("gzip", [gzip(event(0)), gzip(event(1))].concat()),
        ("deflate", zlib.finish().unwrap()),
        ("zstd", zstd::encode_all(event(3).as_bytes(), 1).unwrap()),
    ] {
        assert_eq!(server.post_to("/", &[&format!("Content-Encoding: {encoding}")], body).0, 200, "{encoding}");
    }
    let packed = gzip(events(4..6));
    let head = format!("{HEAD}Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n{:x}\r\n", packed.len());
    assert_eq!(server.send_with_body(&head, &[&packed[..], b"\r\n0\r\nX-Events: 2\r\n\r\n"].concat()).0, 200);
    drop(server);
    assert_eq!(folder.numbers(), Vec::from_iter(0..6));
}

#[test]
fn a_body_that_cannot_be_unpacked_stores_nothing() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let whole = gzip(events(0..50));
    for (encoding, body, status, says) in [
        ("gzip", whole[..whole.len() - 12].to_vec(), 400, "not valid gzip"),
        ("zstd", zstd::encode_all(&*vec![b'['; 17 << 20], 1).unwrap(), 413, "16 MB"),
        ("snappy", whole, 415, "gzip, deflate, zstd"),
    ] {
        let (found, answer) = server.post_to("/", &[&format!("Content-Encoding: {encoding}")], body);
        assert_eq!(found, status, "{answer}");
        assert_says(answer["error"].as_str().unwrap(), &[says]);
    }
    server.post(&event(7));
    server.following.wait_for(1);
}

#[test]
fn an_opentelemetry_exporter_gets_the_answers_of_otlp() {
    let folder = Folder::new();
    let server = Server::start(&folder, &[]);
    let record =
        json!({"timeUnixNano": "1711353600000000000", "severityText": "INFO", "body": {"stringValue": "began"}});
    let span = json!({"traceId": "5b8efff798038103d269b633813fc60c", "spanId": "eee19b7ec3c1b174", "name": "pay",
                      "startTimeUnixNano": "1711353600000000000", "endTimeUnixNano": "1711353601000000000"});
    for (path, body) in [
        ("/v1/logs", json!({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]})),
        ("/v1/traces", json!({"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})),
        ("/v1/logs", json!({})),
        ("/v1/traces", json!({"resourceSpans": [{"scopeSpans": []}]})),
    ] {
        assert_eq!(
            server.post_to(path, &["Content-Encoding: gzip"], gzip(body.to_string())),
            (200, json!({})),
            "{body}"
        );
    }
    let (status, answer) = server.post_to("/v1/logs", &["Content-Type: application/x-protobuf"], b"\n\0");
    assert_eq!(status, 415);
    assert_says(answer["message"].as_str().unwrap(), &["http/json"]);
    // Other events are answered there as anywhere.
    assert_eq!(server.post_to("/v1/logs", &[], event(1)).1["added"], 1);
    server.following.wait_for(3);
}
