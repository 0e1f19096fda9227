//! Runs the real binary in a fresh folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use eventcloud::tuning::{PAGE_SIZE, STEP_EVENTS};
use serde_json::Value;

pub const ARCHIVE: &str = "a.ecloud";

/// Small pages and steps, as the program's variables, so that a few events fill many. `SHIPPED_SIZES` leaves them out.
static SIZES: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let small =
        [(&PAGE_SIZE, 64), (&STEP_EVENTS, 8)].into_iter().filter(|_| std::env::var_os("SHIPPED_SIZES").is_none());
    let fixed = small.map(|(size, small)| {
        let is_as_asked = size.get_or(small) == small || std::env::var_os(size.variable).is_some();
        assert!(is_as_asked, "a test has used the library before it made its folder");
        (size.variable, size.get().to_string())
    });
    fixed.collect()
});

/// Every test begins with one, which also gives the library in this process its sizes.
pub fn temporary_folder() -> tempfile::TempDir {
    LazyLock::force(&SIZES);
    tempfile::tempdir().unwrap()
}

pub struct Folder(tempfile::TempDir);

pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn project_file(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

/// A folder whose archive holds `content`, imported under `name` with `options`.
#[track_caller]
pub fn imported(name: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.import(name, content, options);
    folder
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &to.join(entry.file_name()))
        } else {
            _ = std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()
        }
    }
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

impl Folder {
    pub fn new() -> Self {
        Self(temporary_folder())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(ARCHIVE).join("archive.sqlite")).unwrap()
    }

    pub fn batch_count(&self) -> i64 {
        self.database().query_row("SELECT count(*) FROM batches", [], |row| row.get(0)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eventcloud"));
        // A zone far from UTC, to show that the machine's own is never used.
        command
            .args(arguments)
            .current_dir(self.0.path())
            .envs(SIZES.iter().cloned())
            .env("TZ", "Pacific/Auckland")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        let mut child = self.command(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Outcome { status: output.status.code().unwrap(), stdout, stderr }
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 0, "{arguments:?}: {}", outcome.stderr);
        outcome.stdout
    }

    /// Standard error of a command that must fail with status 1.
    #[track_caller]
    pub fn error(&self, arguments: &[&str]) -> String {
        let outcome = self.run(arguments);
        assert_eq!(outcome.status, 1, "{arguments:?}: {}{}", outcome.stdout, outcome.stderr);
        outcome.stderr
    }

    /// Runs `command` on the archive with `--json`.
    #[track_caller]
    pub fn ask(&self, command: &str, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&[command, ARCHIVE, "--json"], arguments].concat())).unwrap()
    }

    #[track_caller]
    pub fn import(&self, name: &str, content: impl AsRef<[u8]>, options: &[&str]) -> Value {
        self.write(name, content).ask("import", &[&[name], options].concat())
    }

    #[track_caller]
    pub fn totals(&self, query: &str, options: &[&str]) -> [u64; 3] {
        let total = &self.ask("search", &[&[query], options].concat())["total"];
        ["rank1", "rank2", "rank3"].map(|rank| total[rank].as_u64().unwrap())
    }

    /// Every event in event order, as `[type, time, attributes]`.
    #[track_caller]
    pub fn events(&self) -> Value {
        let found = self.ask("search", &["*", "--rank", "1", "--sort", "time", "--limit", "100000"]);
        found["hits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|hit| serde_json::json!([hit["type"], hit["time"], hit["attributes"]]))
            .collect()
    }
}

/// The counts of an import: added, duplicates and rejected, which must add up to what was read.
#[track_caller]
pub fn counts(report: &Value) -> [u64; 3] {
    let counts = ["added", "duplicates", "rejected"].map(|name| report[name].as_u64().unwrap());
    assert_eq!(report["read"], counts.iter().sum::<u64>());
    counts
}

/// One member of each element of an array.
pub fn each(array: &Value, pointer: &str) -> Value {
    array.as_array().unwrap().iter().map(|element| element.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// A folder whose archive is a copy of the sample. That is imported once, since it takes a debug build seconds.
pub fn sample() -> Folder {
    static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
        let folder = Folder::new();
        folder.text(&["demo", ARCHIVE, "--json"]);
        let (mut files, mut pending) = (Vec::new(), vec![ARCHIVE.to_owned()]);
        while let Some(name) = pending.pop() {
            match std::fs::read_dir(folder.path(&name)) {
                Ok(entries) => {
                    pending.extend(entries.map(|entry| format!("{name}/{}", entry.unwrap().file_name().display())))
                }
                Err(_) => files.push((name.clone(), std::fs::read(folder.path(&name)).unwrap())),
            }
        }
        files
    });
    let folder = Folder::new();
    FILES.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
    folder
}

pub fn order_example() -> Folder {
    let folder = Folder::new();
    folder.ask(
        "import",
        &[
            &project_file("tests/examples/order/events.xml"),
            "--model",
            &project_file("tests/examples/order/model.toml"),
        ],
    );
    folder
}
