//! What was stored with a released format opens whole, and scripts written against that release get their answers.
//!
//! Each folder in `tests/archives/` holds a database and `answers.json`. Neither may ever be changed.

use serde_json::Value;

use crate::support::{ARCHIVE, Folder, project_file};

/// A later release may add members.
fn still_holds(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| still_holds(then, now)))
        }
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len() && then.iter().zip(now).all(|(then, now)| still_holds(then, now))
        }
        _ => then == now,
    }
}

#[test]
fn every_kept_archive_opens_whole() {
    let kept: Vec<_> =
        std::fs::read_dir(project_file("tests/archives")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!kept.is_empty());
    for release in kept {
        let (folder, read) = (Folder::new(), |name| std::fs::read(release.join(name)).unwrap());
        folder.write(&format!("{ARCHIVE}/archive.sqlite"), read("archive.sqlite"));
        for (arguments, then) in serde_json::from_slice::<Vec<(Vec<String>, Value)>>(&read("answers.json")).unwrap() {
            let now = folder.ask(&arguments[0], &Vec::from_iter(arguments[1..].iter().map(String::as_str)));
            assert!(still_holds(&then, &now), "{release:?}, {arguments:?}:\n{then}\n{now}");
        }
    }
}
