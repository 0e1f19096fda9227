//! A tar of folders with logs in several formats, rotated and packed, among other files.

use serde_json::json;

use crate::support::{ARCHIVE, Folder, assert_says, each, gzip};

const REQUESTS: u64 = 90;

/// Four programs that each write the request's id in their own way. The members are dated two years after their lines.
pub fn bundle() -> Vec<u8> {
    let lines = |requests: std::ops::Range<u64>, line: &dyn Fn(u64, String, String) -> String| {
        let id = |request: u64| {
            format!("{:032x}", u128::from(request + 7).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835))
        };
        let own =
            requests.map(|request| line(request, format!("14:{:02}:{:02}", request / 60, request % 60), id(request)));
        Vec::from_iter(own).join("\n").into_bytes()
    };
    let access =
        |_, time, id| format!("10.0.0.1 - - [25/Mar/2024:{time} +0000] \"GET /a HTTP/1.1\" 200 5 \"-\" \"curl\" {id}");
    let app = |_, time, id| format!("2024-03-25 {time},000 INFO [main] shop.Api - [{id}] Handling it");
    let worker = |_, time, id| {
        json!({"ts": format!("2024-03-25T{time}Z"), "level": "info", "msg": "queued", "reqId": id}).to_string()
    };
    let database = |request: u64, time, id| {
        format!(
            "2024-03-25 {time} UTC [{}] shop@shop LOG:  statement: SELECT 1 /* request_id: {id} */",
            4000 + request / 3
        )
    };
    let members = [
        ("lb/access.log", lines(0..REQUESTS, &access)),
        ("app/app.log.2.gz", gzip(lines(0..30, &app))),
        ("app/app.log.1", lines(30..60, &app)),
        ("app/app.log", lines(60..REQUESTS, &app)),
        ("app/syslog", b"Mar 25 13:00:00 app cron[9]: job done\n".into()),
        ("worker/out.jsonl", lines(0..REQUESTS, &worker)),
        ("db/postgresql.log", lines(0..REQUESTS, &database)),
        ("README.txt", b"Collected on 2024-03-25 15:00:00\n".into()),
        ("app/.history", b"ls\n".into()),
        ("app/config.json", br#"{"pool": 10, "name": "shop"}"#.into()),
        ("app/core.4711", (0..4000).map(|byte| (byte % 7) as u8).collect()),
        ("app/empty.log", Vec::new()),
    ];
    let mut tar = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mtime(1_780_000_000);
        tar.append_data(&mut header, format!("support/{name}"), content.as_slice()).unwrap();
    }
    gzip(tar.into_inner().unwrap())
}

#[test]
fn the_request_is_the_case_and_the_rest_is_listed() {
    let folder = Folder::new();
    let report = folder.import("b.tgz", bundle(), &["--auto"]);
    let files = ["README.txt", "app/.history", "app/config.json", "app/core.4711", "app/empty.log"];
    assert_eq!(each(&report["left_out"], "/file"), json!(files.map(|file| format!("b.tgz/support/{file}"))));
    assert_says(&report["left_out"].to_string(), &["a document", "hidden", "no times", "binary", "empty"]);
    assert_says(
        &report["warnings"].to_string(),
        &["core.4711 was left out", "from the other logs, the first was assumed to be in 2024"],
    );

    let info = folder.ask("info", &[]);
    assert_eq!((&info["events"], &info["end"]), (&json!(4 * REQUESTS + 1), &json!("2024-03-25T14:01:29Z")));
    let cases = folder.ask("table", &["--in", "case", "--by", "distinct(source)"]);
    assert_eq!(cases["rows"], json!([[4, REQUESTS]]));
    assert_says(&folder.text(&["model", ARCHIVE]), &["label = \"request\"", "\"*\" = { any = [\"request_id\""]);
    assert_eq!(folder.import("b.tgz", bundle(), &["--auto"])["added"], 0);
}

#[test]
fn a_file_that_is_named_or_damaged_is_still_an_error() {
    let folder = Folder::new();
    folder.write("logs/a.log", "2024-03-25 14:05:00 INFO up\n").write("logs/core", [0, 1, 2, 3].repeat(99));
    assert_eq!(each(&folder.ask("import", &["logs"])["left_out"], "/file").as_array().unwrap().len(), 1);
    assert_says(&folder.error(&["import", ARCHIVE, "logs/a.log", "logs/core"]), &["binary"]);
    folder.write("logs/b.log.gz", &gzip("2024-03-25 14:06:00 INFO down\n")[..12]);
    assert_says(&folder.error(&["import", ARCHIVE, "logs"]), &["b.log.gz", "cut off"]);
}
