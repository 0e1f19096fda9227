//! Logs as lines, extraction by pointing, waterfalls, clocks and the story.

mod clocks;
mod extraction;
mod lines;
mod story;
mod waterfall;

use eventcloud::{Archive, Progress};

use crate::support::{ARCHIVE, Folder};

fn open(folder: &Folder) -> Archive {
    Archive::open(folder.path(ARCHIVE), &Progress::default()).unwrap()
}

/// A folder whose archive holds the simulated incident.
pub fn incident(requests: u32) -> Folder {
    let folder = Folder::new();
    folder.text(&["simulate", "incident", "-o", "logs", "--cases", &requests.to_string()]);
    folder.ask("import", &["logs", "--auto"]);
    folder
}

#[test]
fn the_incident_is_one_fault_on_one_host_after_its_deploy() {
    let folder = incident(300);
    let info = folder.ask("info", &[]);
    assert_eq!(
        crate::support::each(&info["sources"], "/format"),
        serde_json::json!(["log4j", "log4j", "json", "syslog"])
    );
    assert_eq!(info["correlations"]["request_id"]["instances"], 300);
    let [timeouts, hurt, _] = folder.totals("\"Timed out\"", &[]);
    assert!(timeouts > 10 && hurt == timeouts);
    assert_eq!(folder.totals("\"Timed out\" status=503 server=app-2 path=/checkout", &[])[1], hurt);
    assert_eq!(folder.totals("\"Timed out\"", &["--to", "2025-03-11T14:33:00"])[0], 0);
    assert_eq!(folder.totals("Deploying source=app-2/shop.log", &["--to", "2025-03-11T14:30:01"])[0], 1);
    assert_eq!(folder.run(&["simulate", "incident", "-o", "-"]).status, 2);
}
