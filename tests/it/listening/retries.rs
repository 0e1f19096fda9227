//! An `Idempotency-Key` makes a retry safe.

use super::Server;
use crate::live::{event, events};
use crate::support::{Folder, assert_says, counts, gzip};

#[test]
fn a_retry_with_the_same_key_stores_nothing_also_after_a_kill() {
    let folder = Folder::new();
    let post =
        |server: &Server<'_>, key: &str, body: &str| server.post_to("/", &[&format!("Idempotency-Key: {key}")], body);
    let server = Server::start(&folder, &[]);
    for _ in 0..2 {
        let (status, answer) = post(&server, "first", &events(0..2));
        assert_eq!((status, counts(&answer)), (200, [2, 0, 0]));
    }
    let (status, answer) = post(&server, "first", &event(9));
    assert_eq!(status, 422);
    assert_says(answer["error"].as_str().unwrap(), &["Idempotency-Key", "another body"]);
    drop(server);

    let server = Server::start(&folder, &[]);
    assert_eq!(server.post_to("/", &["Idempotency-Key: first", "Content-Encoding: gzip"], gzip(events(0..2))).0, 200);
    assert_eq!(post(&server, "second", &events(0..2)).0, 200);
    drop(server);
    assert_eq!(folder.numbers(), [0, 0, 1, 1]);
}

#[test]
fn a_key_whose_events_never_were_stored_is_free_again() {
    let folder = Folder::new();
    let post = |server: &Server<'_>, number: u32| {
        server.post_to("/", &[&format!("Idempotency-Key: {number}")], event(number)).0
    };
    let server = Server::start(&folder, &[]);
    assert_eq!(post(&server, 1), 200);
    // The follower then fails between a receipt and its events.
    folder
        .database()
        .execute_batch("CREATE TRIGGER fail BEFORE INSERT ON batches BEGIN SELECT raise(ABORT, 'fault'); END")
        .unwrap();
    let mut stream = server.connect();
    let request =
        format!("{}Idempotency-Key: 2\r\nContent-Length: {}\r\n\r\n{}", super::HEAD, event(2).len(), event(2));
    std::io::Write::write_all(&mut stream, request.replace("TOKEN", &server.token).as_bytes()).unwrap();
    server.following.wait_to_say("fault");
    drop(server);
    folder.database().execute_batch("DROP TRIGGER fail").unwrap();

    let server = Server::start(&folder, &[]);
    assert_eq!([3, 2, 1, 2].map(|number| post(&server, number)), [200; 4]);
    drop(server);
    assert_eq!(folder.numbers(), [1, 2, 3]);
}
