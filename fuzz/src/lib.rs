//! What the targets share.

use std::sync::LazyLock;

use eventcloud::{Archive, ImportOptions, Progress, Source};
use tempfile::TempDir;

const EVENTS: &str = r#"{"type":"A","time":"2024-03-01T10:00:00Z","k":1,"v":[1.5,-2],"who":"Jane Smith"}
{"type":"B","time":"2024-03-01T10:05:00Z","k":1,"v":9223372036854775807,"who":"Zürich 漢字"}
{"type":"A","k":2,"v":"n/a","ok":true}"#;

/// A small archive with the set `k`.
pub fn archive() -> &'static Archive {
    static ARCHIVE: LazyLock<(Archive, TempDir)> = LazyLock::new(|| {
        let (folder, mut options) = (tempfile::tempdir().unwrap(), ImportOptions::default());
        options.keys.push("k".into());
        let sources = [Source::embedded("a.jsonl", EVENTS.as_bytes())];
        (Archive::import(folder.path().join("a"), &sources, &options, &Progress::default()).unwrap().0, folder)
    });
    &ARCHIVE.0
}

/// Any outcome will do, but an error must be fit to show.
pub fn show<T>(outcome: eventcloud::Result<T>) {
    _ = outcome.map_err(|error| error.to_string());
}
