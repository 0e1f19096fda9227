//! Kills the program, fails it or cuts its power at every step of each change, and looks at what is left: `cargo test --test sweeps`.
//!
//! A step is a system call that changes a file, whether ours or SQLite's. `faults.c` counts and fails them.

#![cfg(target_os = "linux")]

#[allow(dead_code)]
#[path = "it/support.rs"]
mod support;

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::time::Duration;

use eventcloud::{Archive, Progress, Search};
use serde_json::{Value, json};

use self::support::{ARCHIVE, Folder, assert_says, copy_folder, each, project_file};

const SIGKILL: i32 = 9;
const MODEL: &str =
    "[[correlation]]\nname = 'k'\nkeys = { '*' = 'k' }\n[[metric]]\nname = 'Sum'\non = 'k'\nvalue = 'sum(n)'\n";

static FAULTS: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("faults.so");
    let compiled = Command::new("cc")
        .args(["-shared", "-fPIC", "-Wall", "-Werror", &project_file("tests/faults.c"), "-o"])
        .arg(&library)
        .status();
    assert!(compiled.unwrap().success());
    library
});

impl Folder {
    fn run_with(&self, variables: &[(&str, &str)], arguments: &[&str]) -> Output {
        let output =
            self.command(arguments).env("LD_PRELOAD", &*FAULTS).envs(variables.iter().copied()).output().unwrap();
        assert!(!String::from_utf8_lossy(&output.stderr).contains("panicked"), "{variables:?}: {output:?}");
        output
    }

    fn succeed(&self, arguments: &[&str], context: &str) {
        let output = self.run_with(&[], arguments);
        assert!(output.status.success(), "{context}: {arguments:?}: {output:?}");
    }

    fn copy(&self) -> Self {
        let copy = Self::new();
        copy_folder(&self.path(""), &copy.path(""));
        copy
    }

    /// What a power cut leaves, given the `disk` that `faults.c` has kept.
    fn after_power_cut(&self, disk: &Self, keeps_names: bool) -> Self {
        let left = Self::new();
        restore(&self.path(""), &left.path(""), &disk.path(""), keeps_names);
        left
    }

    /// All that a user has: events, instances, model, notes, rejected records, and the exported file.
    fn state(&self) -> Value {
        let Ok(archive) = Archive::open(self.path(ARCHIVE), &Progress::default()) else { return Value::Null };
        let hits = archive.search(&Search::new("*")).unwrap().hits(0, usize::MAX).unwrap();
        let exported = std::fs::read_to_string(self.path("out.jsonl")).ok();
        json!([hits, archive.model(), archive.notes().unwrap(), archive.rejected_records(0, 99).unwrap(), exported])
    }
}

/// A file has the bytes of its last sync. Its name needs a sync of its folder, unless the file system `keeps_names`, as
/// one does that writes its journal ahead of the data. Folders themselves are taken to last.
fn restore(folder: &Path, to: &Path, disk: &Path, keeps_names: bool) {
    let synced = |inode: u64| std::fs::read(disk.join(inode.to_string())).unwrap_or_default();
    let inode_of = |path: &Path| path.metadata().unwrap().ino();
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            restore(&entry.path(), &to.join(entry.file_name()), disk, keeps_names);
        } else if keeps_names {
            std::fs::write(to.join(entry.file_name()), synced(inode_of(&entry.path()))).unwrap();
        }
    }
    for line in String::from_utf8(synced(inode_of(folder))).unwrap().lines().filter(|_| !keeps_names) {
        let (inode, name) = line.split_once(' ').unwrap();
        std::fs::write(to.join(name), synced(inode.parse().unwrap())).unwrap();
    }
}

fn part(number: usize) -> String {
    let lines = (0..3).map(|row| format!("A,2024-03-01T10:{number:02}:0{row},{},{number},order {row}\n", row % 2));
    format!("type,time,k,n,text\n{}too,many,cells,in,this,row\n", lines.collect::<String>())
}

/// With `imported` of its twenty small files in the archive, and a note.
fn prepared(imported: usize) -> Folder {
    let folder = Folder::new();
    (0..20).for_each(|number| _ = folder.write(&format!("{number}.csv"), part(number)));
    folder.write("model.toml", MODEL).write("out.jsonl", "an earlier export");
    if imported > 0 {
        let files: Vec<String> = (0..imported).map(|number| format!("{number}.csv")).collect();
        folder
            .ask("import", &[Vec::from_iter(files.iter().map(String::as_str)), vec!["--model", "model.toml"]].concat());
        folder.ask("notes", &["k=0", "--text", "Keep this"]);
    }
    folder
}

/// `stages` are commands that give the states in which the change may stop on its way.
fn sweep(name: &str, before: &Folder, change: &[&str], stages: &[&[&str]]) {
    let state_after = |arguments: &[&str]| {
        let folder = before.copy();
        folder.succeed(arguments, name);
        folder.state()
    };
    let done = state_after(change);
    let allowed: Vec<Value> =
        [before.state(), done.clone()].into_iter().chain(stages.iter().map(|stage| state_after(stage))).collect();
    let is_empty = |state: &Value| allowed[0].is_null() && state[0] == json!([]);
    let judge = |folder: &Folder, outcome: &Output, context: &str| {
        if Archive::exists(folder.path(ARCHIVE)) {
            folder.succeed(&["check", ARCHIVE], context);
        }
        let state = folder.state();
        assert!(allowed.contains(&state) || is_empty(&state), "{context}: {state}");
        if state != done {
            assert!(!outcome.status.success(), "{context}: it claimed success");
            folder.succeed(change, context);
            assert_eq!(folder.state(), done, "{context}");
        }
    };
    let chosen = std::env::var("SWEEP_FAULTS").unwrap_or("kill,error,full,power".into());
    let count = |fault: &str| {
        let is_struck = |step: &usize| {
            let (folder, disk, context) = (before.copy(), Folder::new(), format!("{name}, {fault} at step {step}"));
            let (step, disk_path) = (step.to_string(), disk.path("").display().to_string());
            let outcome = folder.run_with(
                &[("FAULT", fault), ("FAULT_STEP", &step), ("FAULT_MARK", "struck"), ("DISK", &disk_path)],
                change,
            );
            let is_killed = outcome.status.signal() == Some(SIGKILL);
            assert!(
                outcome.status.success() || is_killed || outcome.stderr.starts_with(b"error: "),
                "{context}: {outcome:?}"
            );
            if fault == "power" {
                judge(&folder.after_power_cut(&disk, false), &outcome, &format!("{context}, unsynced names lost"));
                judge(&folder.after_power_cut(&disk, true), &outcome, &format!("{context}, unsynced names kept"));
            } else {
                judge(&folder, &outcome, &context);
            }
            folder.path("struck").exists()
        };
        let steps = (1..).take_while(is_struck).count();
        assert!(steps >= if fault == "power" { 2 } else { 3 }, "{name}: only {steps} steps for {fault}");
        format!("{fault} at {steps} steps")
    };
    assert!(allowed[0] != done);
    println!("{name}: {}", chosen.split(',').map(count).collect::<Vec<_>>().join(", "));
}

#[test]
fn first_import() {
    let import = ["import", ARCHIVE, "--model", "model.toml", "0.csv", "1.csv"];
    sweep("first import", &prepared(0), &import, &[&import[..5]]);
}

#[test]
fn append() {
    sweep("append", &prepared(1), &["import", ARCHIVE, "1.csv"], &[]);
}

#[test]
fn model_change() {
    let folder = prepared(2);
    folder.write("model.toml", MODEL.replace("sum(n)", "max(n)"));
    sweep("model change", &folder, &["model", ARCHIVE, "--apply", "model.toml"], &[]);
}

#[test]
fn model_change_that_rewrites_the_events() {
    let folder = prepared(2);
    folder.write("model.toml", format!("{MODEL}[[extract]]\npattern = 'order (?<order>\\d+)'\n"));
    sweep("new extraction", &folder, &["model", ARCHIVE, "--apply", "model.toml"], &[]);
}

#[test]
fn compaction() {
    let folder = prepared(17);
    sweep("append with compaction", &folder, &["import", ARCHIVE, "17.csv"], &[]);
    folder.ask("import", &["17.csv"]);
    assert_eq!(folder.batch_count(), 3);
}

#[test]
fn removal() {
    let folder = prepared(17);
    folder.ask("import", &["17.csv"]);
    sweep("removal from a merged batch", &folder, &["remove", ARCHIVE, "5.csv"], &[]);
}

#[test]
fn replacement() {
    sweep("replaced source", &prepared(2), &["import", ARCHIVE, "2.csv", "--replace", "0.csv"], &[]);
}

/// With a table of two steps whose rows have an identity.
fn shaped() -> Folder {
    let folder = Folder::new();
    let row =
        |id: usize, n: usize| format!("{id},{},{n},2024-03-01T10:{id:02}:00Z,2024-03-02T10:{id:02}:00Z\n", id % 2);
    let table = |rows: String| format!("id,k,n,begun,ended\n{rows}");
    folder.write("jobs.csv", table((0..10).map(|id| row(id, 1)).collect())).write("jobs_2.csv", table(row(3, 5)));
    let shape = "[[source]]\nmatch = 'jobs*'\nsteps = { begun = 'Begun', ended = 'Ended' }\nidentity = 'id'\n";
    folder.write("model.toml", format!("{MODEL}{shape}")).ask("import", &["jobs.csv", "--model", "model.toml"]);
    folder
}

#[test]
fn new_shape() {
    let folder = shaped();
    folder.write("model.toml", folder.read("model.toml").replace(", ended = 'Ended'", ""));
    sweep("new shape", &folder, &["model", ARCHIVE, "--apply", "model.toml"], &[]);
}

#[test]
fn newer_row() {
    sweep("newer row", &shaped(), &["import", ARCHIVE, "jobs_2.csv"], &[]);
}

#[test]
fn note() {
    sweep("note", &prepared(1), &["notes", ARCHIVE, "k=1", "--text", "And this"], &[]);
}

#[test]
fn export() {
    sweep("export", &prepared(1), &["export", ARCHIVE, "-o", "out.jsonl"], &[]);
}

#[test]
fn an_archive_in_a_read_only_place_opens_with_its_indexes_or_without() {
    let folder = prepared(2);
    let expected = folder.text(&["search", ARCHIVE, "order"]);
    for has_indexes in [true, false] {
        if !has_indexes {
            std::fs::remove_dir_all(folder.path(ARCHIVE).join("derived")).unwrap();
        }
        let run = |arguments: &[&str]| folder.run_with(&[("READ_ONLY", ARCHIVE)], arguments);
        assert_eq!(String::from_utf8_lossy(&run(&["search", ARCHIVE, "order"]).stdout), expected);
        assert!(run(&["check", ARCHIVE]).status.success());
        for change in [&["notes", ARCHIVE, "k=1", "--star"][..], &["import", ARCHIVE, "3.csv"]] {
            assert_says(&String::from_utf8_lossy(&run(change).stderr), &["error: ", "access rights"]);
        }
        assert_eq!(folder.path(ARCHIVE).join("derived").exists(), has_indexes);
    }
}

#[test]
fn new_reading() {
    let folder = prepared(1);
    folder.import("0.csv", part(0) + "A,2024-03-02T00:00:00,0,1,later\n", &[]);
    sweep("new reading of a grown file", &folder, &["reread", ARCHIVE, "0.csv", "--timezone", "+02:00"], &[]);
}

#[test]
fn a_follower_that_is_killed_early_leaves_no_empty_source() {
    let before = prepared(1);
    let is_killed_before_storing = |step: &usize| {
        let folder = before.copy();
        let mut command = folder.command(&["follow", ARCHIVE, "1.csv"]);
        command.env("LD_PRELOAD", &*FAULTS).envs([
            ("FAULT", "kill"),
            ("FAULT_STEP", &step.to_string()),
            ("FAULT_MARK", "struck"),
        ]);
        let mut follower = command.spawn().unwrap();
        // Storing takes further steps, so one that is never struck is stopped once it has stored.
        while follower.try_wait().unwrap().is_none() && folder.batch_count() < 2 {
            std::thread::sleep(Duration::from_millis(20));
        }
        follower.kill().and_then(|()| follower.wait()).unwrap();
        let added = each(&folder.ask("info", &[])["sources"], "/added");
        assert!(added == json!([3]) || added == json!([3, 3]), "kill at step {step}: {added}");
        added == json!([3])
    };
    assert!((1..).take_while(is_killed_before_storing).count() >= 3);
}

#[test]
fn a_removal_says_that_it_is_done_when_another_source_is_damaged() {
    let folder = prepared(2);
    folder
        .database()
        .execute("UPDATE columns SET data = x'00' WHERE batch = (SELECT max(id) FROM batches)", [])
        .unwrap();
    assert_says(
        &folder.error(&["remove", ARCHIVE, "0.csv"]),
        &["source 0.csv is removed, but in another", "eventcloud check"],
    );
    folder.ask("remove", &["1.csv"]);
    assert_eq!(folder.ask("info", &[])["sources"], json!([]));
}
