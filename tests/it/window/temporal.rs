//! Temporal queries, the replay, and following.

use egui::Key;

use super::driver::Window;
use crate::live::{event, events};
use crate::support::{ARCHIVE, Folder, assert_says, imported};

const UNTIL: &str = "from A | lifetime forever | until (from B) on k | select k";

fn pairs() -> Folder {
    imported(
        "a.csv",
        "type,time,k\nA,2024-03-01T10:00:00Z,x\nB,2024-03-01T10:05:00Z,x\nA,2024-03-01T10:01:00Z,y\n",
        &[],
    )
}

#[test]
fn a_query_is_completed_refused_run_drilled_into_and_saved() {
    let folder = pairs();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window
        .view("Over time")
        .shows("Ask about time")
        .fill("Temporal query", "from A | lifet")
        .shows("Complete lifetime 1h");
    window.shows("There is no stage “lifet”").press(Key::Tab).type_text("forever | until (from B) on k | select k");
    window.shows("2 rows").click("x").shows("2 events behind row 1").click("B").shows("Event 2");
    window.click("Lifetimes").drag("Lifetime bars", [0.5, 0.75], [0.5, 0.75]).shows("1 event behind row 2");
    window.click("Chart").shows("Nothing to chart").click("Save…").fill("Name of the query", "open").click("Save");
    window.shows("Open query open");
    assert_says(&folder.text(&["model", ARCHIVE]), &["name = \"open\"", UNTIL]);
}

#[test]
fn the_replay_steps_through_a_retraction_and_traces_both_ways() {
    let folder = pairs();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Over time").fill("Temporal query", UNTIL).click("Replay").shows("0 of 3 events played");
    window
        .click("Next event")
        .click("Next event")
        .shows("until (…) on k: 2 in, 2 out")
        .shows("insert")
        .lacks("retract");
    window.click("Next event").shows("until (…) on k: 3 in, 3 out").click("retract").shows("Effects of event 1");
    window
        .click("History")
        .click("x")
        .shows("Causes of a row")
        .click_containing("from B: 1 out")
        .shows("2024-03-01 10:05:00");

    window.click("Arrival order").fill("Remember", "1m").click("Next event").click("Next event").click("Next event");
    window.shows("1 dropped as late").click("Engine").shows("LateEventDropped");
    window.click("Back to the start").shows("0 of 3 events played").click("Play").wait_for("3 of 3 events played");
}

#[test]
fn the_orders_sample_opens_on_a_red_tile() {
    let folder = Folder::new();
    Window::open(&folder, &[])
        .click("Orders sample")
        .shows("ms, above 800 ms")
        .shows("Chart of mean")
        .shows("Campus: 3");
}

#[test]
fn following_keeps_the_users_place_raises_alerts_and_gives_way_to_a_change() {
    let folder = Folder::new();
    folder.write(
        "model.toml",
        "[[correlation]]\nname = 'all'\nkeys = { A = 'k' }\n[[alert]]\nname = 'Many'\non = 'all'\nwhen = 'events > 3'",
    );
    let keyed = |lines: String| lines.replace("\"n\"", "\"k\":\"same\",\"n\"");
    folder.import("live.jsonl", keyed(events(0..2)), &["--model", "model.toml"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.click("Follow…").fill("Path to follow", "missing.log").click("Follow").wait_for("no such file");
    window
        .click("Remove missing.log")
        .fill("Path to follow", &folder.path("live.jsonl").display().to_string())
        .click("Follow");
    window.wait_for("Following: 0 new events").view("Table").click("same").shows("Clear the selection");

    folder.append("live.jsonl", keyed(events(2..4)) + "broken\n");
    window.wait_for("Alert Many, raised 1 time").wait_for("4 events on").wait_for("line 5 was rejected");
    window.shows("1 row").shows("Clear the selection").shows("Timeline of same");

    window
        .view("Over time")
        .fill("Temporal query", "from A")
        .click("Save…")
        .fill("Name of the query", "every")
        .click("Save");
    folder.append("live.jsonl", keyed(event(4)));
    window.shows("Open query every").wait_for("5 rows").click("4").shows("1 event behind row 5");
    folder.append("live.jsonl", keyed(event(5)));
    window.wait_for("The view holds still").wait_for("Following: 2 new").shows("5 rows");
    window.click("Close the events").wait_for("6 rows").click("Stop following").shows("Follow…");
}

#[test]
fn a_query_that_has_lost_the_column_of_its_tiles_is_saved_as_another() {
    let folder = pairs();
    let model = "[[query]]\nname = 'many'\ntext = 'from A | window tumbling 1h | aggregate n = count()'\ntile = 'n'\n";
    folder.write("m.toml", model).ask("model", &["--apply", "m.toml"]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.view("Over time").click("Open query many").fill("Temporal query", UNTIL).shows("2 rows");
    window.click("Save…").fill("Name of the query", "open").click("Save").shows("Open query open");
    let saved = folder.text(&["model", ARCHIVE]);
    assert_eq!((saved.matches("[[query]]").count(), saved.matches("tile =").count()), (2, 1), "{saved}");
}

#[test]
#[ignore = "needs Mosquitto"]
fn following_brokers_shows_their_events_and_whether_they_answer() {
    let (mut broker, folder) = (crate::mosquitto::Mosquitto::running(), Folder::new());
    folder.import("a.jsonl", event(0), &[]);
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window.click("Follow…").fill("Broker address", "mqtt://127.0.0.1").click("Follow").wait_for("has no topic");
    window
        .fill("Link by", "n")
        .fill("Broker address", &broker.address("orders"))
        .click("Follow")
        .wait_for("connected to the broker");
    broker.publish("orders", events(1..4));
    window.wait_for("Following: 3 new events");
    assert_eq!(folder.totals("source=orders", &[]), [3, 3, 0]);
    broker.stop();
    window.wait_for("waiting for the broker");
}

#[test]
fn events_go_to_a_lake_and_a_period_comes_back() {
    let folder = Folder::new();
    folder.import("a.jsonl", events(0..180), &[]);
    let lake = folder.path("my.tables").display().to_string();
    let mut window = Window::open(&folder, &[ARCHIVE]);
    window
        .command("Export events")
        .click("LAKE")
        .fill("Export path", &lake)
        .click("Export")
        .wait_for("Wrote 180 events");

    let copy = Folder::new();
    let mut window = Window::open(&copy, &[&lake]);
    window.fill("Archive path", &copy.path(ARCHIVE).display().to_string()).click("More settings");
    window.fill("Import from", "2024-03-01T10:01").fill("Import to", "2024-03-01T10:02").click("Import");
    window.wait_for("Imported 60 events");
    assert_eq!(copy.numbers(), Vec::from_iter(60..120));
}
