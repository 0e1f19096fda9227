//! A followed file gives the same events as the finished one, wherever its writer paused.

use std::time::Duration;

use serde_json::json;

use crate::support::{Folder, each};

/// Follows a file that holds one event, and appends the pieces with pauses that end an ordinary line.
fn written_slowly(name: &str, start: &str, pieces: &[&str]) -> Folder {
    let folder = Folder::new();
    let following = folder.write(name, start).follow(&[name]);
    following.wait_for(1);
    for piece in pieces {
        folder.append(name, piece);
        std::thread::sleep(Duration::from_millis(600));
    }
    following.wait_for(3);
    drop(following);
    folder
}

#[test]
fn a_slow_stack_trace_is_stored_once_and_whole() {
    let pieces =
        ["2024-03-01 10:00:01 ERROR failed\n", "\tat Till.pay\n", "\tat Till.run\n", "2024-03-01 10:00:02 INFO on\n"];
    let events = written_slowly("app.log", "2024-03-01 10:00:00 INFO up\n", &pieces).events();
    assert_eq!(each(&events, "/0"), json!(["INFO", "ERROR", "INFO"]));
    assert_eq!(events[1][2]["message"], pieces[..3].concat().trim_end());
}

#[test]
fn a_quoted_cell_may_come_in_two_parts() {
    let pieces = ["2024-03-02,Sale,\"To:\nMill Lane 4, Leeds, England\n", "by noon\"\n2024-03-03,Sale,fine\n"];
    let events = written_slowly("a.csv", "time,type,note\n2024-03-01,Sale,fine\n", &pieces).events();
    assert_eq!(each(&events, "/2/note"), json!(["fine", "To:\nMill Lane 4, Leeds, England\nby noon", "fine"]));
}
