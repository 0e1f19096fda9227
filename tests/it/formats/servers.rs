//! The fields of the logs that servers write.

use serde_json::{Value, json};

use crate::support::{Folder, each, imported};

/// The type and the attributes of each event, without the whole text.
#[track_caller]
fn fields(log: &str) -> Value {
    let mut events = imported("a.log", log, &["--year", "2024"]).events();
    let without_text = |event: &mut Value| {
        event[2].as_object_mut().unwrap().remove("message");
        json!([event[0], event[2]])
    };
    events.as_array_mut().unwrap().iter_mut().map(without_text).collect()
}

#[test]
fn an_access_log_with_more_than_the_usual_fields() {
    let line = r#"shop.example 192.0.2.7, 192.0.2.8 - - [25/Mar/2024:08:00:00 +0000] "GET /a?b=1 HTTP/1.1" 404 5 "-" "B c=d" "192.0.2.9" 0.125 cache=MISS"#;
    let attributes = json!({"host": "shop.example", "client": "192.0.2.7, 192.0.2.8", "path": "/a?b=1", "protocol": "HTTP/1.1", "status": 404,
        "bytes": 5, "agent": "B c=d", "forwarded_for": "192.0.2.9", "request_time": 0.125, "cache": "MISS"});
    assert_eq!(fields(line), json!([["GET", attributes]]));
}

#[test]
fn a_syslog_priority_gives_the_level() {
    assert_eq!(
        fields("<27>Mar 25 08:00:00 WEB01 shop[9]: checked"),
        json!([["ERROR", {"priority": 27, "host": "WEB01", "program": "shop", "pid": 9}]])
    );
    assert_eq!(
        fields(r#"<30>1 2024-03-25T08:00:00Z web1 shop - - [shop@1 note="slot [3\] said \"full\"" till="T4"] checked"#),
        json!([["INFO", {"priority": 30, "host": "web1", "program": "shop", "note": "slot [3] said \"full\"", "till": "T4"}]])
    );
}

#[test]
fn postgresql_with_any_prefix() {
    for prefix in [
        "CET [4711] ann@shop ",
        "CET [4711-1] ann@shop ",
        "CET:host(5432):ann@shop:[4711]:",
        "CET [4711]: user=ann,database=shop ",
    ] {
        assert_eq!(
            fields(&format!("2024-03-25 15:05:00 {prefix}LOG:  duration: 2.5 ms  statement: SELECT a[1]\n\tFROM b\n")),
            json!([["LOG", {"pid": 4711, "user": "ann", "database": "shop", "duration_ms": 2.5}]]),
            "{prefix}"
        );
    }
}

#[test]
fn a_mail_has_its_queue_id_on_every_line() {
    let log = [
        "postfix/smtpd[1]: connect from a",
        "postfix/smtpd[1]: C6E0DDB74006: client=a",
        "dovecot: ABCDEF12: x",
        "postfix/qmgr[2]: C6E0DDB74006: removed",
    ];
    let events = fields(&log.map(|line| format!("Oct 10 15:59:28 mail {line}\n")).concat());
    assert_eq!(each(&events, "/1/queue_id"), json!([null, "C6E0DDB74006", null, "C6E0DDB74006"]));
}

#[test]
fn haproxy_tells_its_syslog_the_year() {
    let log = "Dec 31 23:59:00 lb haproxy[7]: Proxy web started.\nJan  1 00:00:02 lb haproxy[7]: 192.0.2.7:4711 [01/Jan/2019:00:00:01.500] \
        web shop/<NOSRV> 0/-1/-1/-1/0 503 213 - - SC-- 1/1/0/0/0 0/0 {a|b} \"GET /cart HTTP/1.1\"\n";
    let folder = Folder::new();
    assert!(!folder.import("a.log", log, &[])["warnings"].to_string().contains("--year"));
    let events = folder.events();
    assert_eq!(each(&events, "/1"), json!(["2018-12-31T23:59:00Z", "2019-01-01T00:00:01.5Z"]));
    assert_eq!((&events[1][2]["status"], &events[1][2]["path"]), (&json!(503), &json!("/cart")));
}

#[test]
fn each_block_of_a_slow_query_log_is_an_event() {
    let block = |seconds: &str| {
        format!(
            "# User@Host: shop[shop] @ web1 []\n# Query_time: {seconds}  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 9\nSELECT\n'2024-01-01 00:00:00';\n"
        )
    };
    let log =
        format!("# Time: 240325 14:05:00\n{}{}# Time: 240325 14:06:00\n{}", block("1.5"), block("2.5"), block("3.5"));
    let events = imported("slow.log", log, &[]).events();
    assert_eq!(each(&events, "/1"), json!(["2024-03-25T14:05:00Z", "2024-03-25T14:05:00Z", "2024-03-25T14:06:00Z"]));
    assert_eq!(each(&events, "/2/query_time"), json!([1.5, 2.5, 3.5]));
}

#[test]
fn levels_in_other_spellings() {
    let log = ["<Error> a", "warn: b", "Info     c", "Alert sent to Ann"]
        .map(|said| format!("2024-03-25 14:05:00 {said}\n"))
        .concat();
    assert_eq!(each(&fields(&log), "/0"), json!(["ERROR", "WARN", "INFO", "Event"]));
    assert_eq!(
        fields("03-17 16:13:38.811  1702  2395 E Till    : jam"),
        json!([["ERROR", {"pid": 1702, "thread": 2395, "tag": "Till"}]])
    );
    assert_eq!(
        fields("W0211 19:17:21.910849       1 till.go:59] slow"),
        json!([["WARN", {"thread": 1, "file": "till.go:59"}]])
    );
}
