//! Runs the examples in the manual and in the help.

// Elsewhere `demo` would open the window.
#![cfg(target_os = "linux")]

use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{ARCHIVE, Folder, copy_folder, gzip, project_file, sample};

/// With the files that the examples name, and the sample as `m.ecloud`.
fn desk() -> Folder {
    let folder = sample();
    copy_folder(&folder.path(ARCHIVE), &folder.path("m.ecloud"));
    folder.text(&["simulate", "medicare", "--cases", "60", "-o", "orders.csv"]);
    let log = "2024-03-01 10:00:00,000 INFO [main] shop.Cart - order 17 is paid\n";
    let request = "10.0.0.1 - - [01/Mar/2024:10:00:00 +0000] \"GET / HTTP/1.1\" 200 512 \"-\" \"curl\"\n";
    folder.text(&["simulate", "shop", "--cases", "30", "-o", "sample-data/shop"]);
    folder.write("sample-data/trace.json", include_str!("../../sample-data/trace.json"));
    folder.write("app.log", log).write("app.log.gz", gzip(log)).write("logs/access.log", request);
    folder
}

/// One that follows a file never ends, and passes once it has begun.
#[track_caller]
fn run(folder: &Folder, line: &str) {
    let program = Path::new(env!("CARGO_BIN_EXE_eventcloud")).parent().unwrap();
    let never_ends = line.starts_with("eventcloud follow");
    let mut shell = Command::new("bash");
    shell
        .args(["-o", "pipefail", "-c", &format!("{}{line}", if never_ends { "exec " } else { "" })])
        .current_dir(folder.path(""));
    shell
        .env("PATH", format!("{}:{}", program.display(), std::env::var("PATH").unwrap()))
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    let mut child = shell.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut said, mut stderr) = (String::new(), child.stderr.take().unwrap());
    stderr.by_ref().take(if never_ends { 9 } else { u64::MAX }).read_to_string(&mut said).unwrap();
    if never_ends {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    assert!(
        if never_ends { ["following", "listening"].contains(&said.as_str()) } else { status.success() },
        "{line}\n{said}"
    );
}

fn pages() -> Vec<(std::path::PathBuf, String)> {
    let files = std::fs::read_dir(project_file("docs")).unwrap().map(|entry| entry.unwrap().path());
    files
        .chain([project_file("README.md").into()])
        .map(|file| (file.clone(), std::fs::read_to_string(file).unwrap()))
        .collect()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

#[test]
fn the_manuals_commands_run() {
    let mut count = 0;
    for (_, page) in pages() {
        let script = blocks(&page, "sh").concat().replace("\\\n", "");
        let (lines, folder) =
            (script.lines().filter(|line| line.starts_with("eventcloud ")), std::cell::LazyCell::new(desk));
        count += lines.map(|line| run(&folder, line)).count();
    }
    assert!(count > 15);
}

#[test]
fn the_manuals_models_are_read() {
    let (folder, mut count) = (Folder::new(), 0);
    folder.write("a.csv", "type,time\nA,2024-03-01\n");
    for model in pages().iter().map(|(_, page)| blocks(page, "toml").concat()).filter(|model| !model.is_empty()) {
        folder.write("model.toml", model).ask("import", &["a.csv", "--model", "model.toml"]);
        count += 1;
    }
    assert!(count >= 3);
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for (file, page) in pages() {
        for target in page.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (path, heading) = target.split_once('#').unwrap_or((target, ""));
            let linked = if path.is_empty() { file.clone() } else { file.with_file_name(path) };
            let has_heading = || {
                std::fs::read_to_string(&linked)
                    .unwrap()
                    .to_lowercase()
                    .contains(&format!("# {}", heading.replace('-', " ")))
            };
            assert!(linked.exists() && (heading.is_empty() || has_heading()), "{file:?} links to {target}");
        }
    }
}

#[test]
fn every_command_has_examples_in_its_help_and_they_run() {
    let folder = desk();
    let overview = folder.text(&["--help"]);
    let listed = overview.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    for command in listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help") {
        let help = folder.text(&[command, "--help"]);
        let examples: Vec<&str> = help.split("Examples:\n").nth(1).unwrap().lines().map(str::trim).collect();
        assert!(!examples.is_empty(), "{command}");
        examples.iter().for_each(|example| run(&folder, example));
    }
    assert!(folder.read("eventcloud.bash").contains("--commit-every"));
}
