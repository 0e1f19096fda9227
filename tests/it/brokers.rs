//! `follow --broker`. Most of these need Mosquitto; see docs/development.md.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};

use serde_json::json;

use crate::live::{event, events};
use crate::mosquitto::{Mosquitto, free_port, terminate};
use crate::support::{ARCHIVE, Folder, assert_says, each};

const PASSWORD: &str = "EVENTCLOUD_BROKER_PASSWORD";

#[test]
fn a_faulty_address_is_refused_without_its_password() {
    let folder = Folder::new();
    for (address, problem) in [
        ("mqtt://anna:hush@127.0.0.1/orders", PASSWORD),
        ("http://127.0.0.1/hush", "neither mqtt://"),
        ("mqtt://127.0.0.1", "has no topic"),
        ("mqtt://127.0.0.1/a/#/hush", "# comes last"),
    ] {
        let outcome = folder.run(&["follow", ARCHIVE, "--broker", address]);
        assert_eq!((outcome.status, outcome.stderr.contains("hush")), (2, false), "{}", outcome.stderr);
        assert_says(&outcome.stderr, &[problem]);
    }
    assert!(!folder.path(ARCHIVE).exists());
}

#[test]
fn something_that_is_no_broker_is_named_with_the_way_out() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("mqtt://{}/orders", server.local_addr().unwrap());
    std::thread::spawn(move || server.incoming().for_each(drop));
    assert_says(&Folder::new().error(&["follow", ARCHIVE, "--broker", &address]), &[&address, "its port for MQTT"]);
}

#[test]
#[ignore = "needs Mosquitto"]
fn a_stop_neither_loses_nor_doubles_and_a_retained_message_comes_once() {
    let (broker, folder) = (Mosquitto::running(), Folder::new());
    let arguments = ["--broker", &broker.address("orders")];
    broker.publish_with("-s -r", "orders", event(0));
    let mut following = folder.follow(&arguments);
    following.wait_to_say("listening");
    broker.publish("orders", events(1..500));
    following.wait_for(500);
    terminate(&mut following.child);

    broker.publish("orders", events(500..900));
    broker.publish("others", event(901));
    let following = folder.follow(&arguments);
    following.wait_to_say("listening");
    broker.publish("orders", event(900));
    following.wait_for(901);
    assert_eq!(folder.numbers(), Vec::from_iter(0..901));
}

#[test]
#[ignore = "needs Mosquitto"]
fn kills_and_restarts_of_the_broker_lose_nothing() {
    let (mut broker, folder, mut random) = (Mosquitto::running(), Folder::new(), fastrand::Rng::with_seed(19));
    let arguments = ["--broker", &broker.address("orders"), "--skip-duplicates"];
    let numbers = || BTreeSet::from_iter(folder.numbers());
    for round in 0..8 {
        let following = folder.follow(&arguments);
        following.wait_to_say("listening");
        std::thread::scope(|scope| {
            scope.spawn(|| broker.publish("orders", events(round * 400..(round + 1) * 400)));
            std::thread::sleep(std::time::Duration::from_millis(random.u64(5..80)));
            drop(following);
        });
    }
    let mut following = folder.follow(&arguments);
    following.wait_for(3200);
    terminate(&mut following.child);
    assert_eq!(folder.numbers(), Vec::from_iter(0..3200));

    broker.stop();
    let following = folder.follow(&arguments);
    following.wait_to_say("It is tried again");
    broker.start();
    following.wait_to_say("connected again");
    broker.publish("orders", events(3200..3400));
    broker.stop();
    following.wait_to_say("the connection was lost");
    broker.start();
    broker.publish("orders", events(3400..3600));
    following.wait_until("every message", || numbers().len() == 3600);
    assert!(!following.said().contains("forgotten"));

    broker.stop();
    std::fs::remove_file(broker.folder.path("mosquitto.db")).unwrap();
    broker.start();
    following.wait_to_say("the broker had forgotten this archive");
}

#[test]
#[ignore = "needs Mosquitto"]
fn messages_of_every_kind_are_read_or_rejected_one_by_one() {
    let (broker, folder) = (Mosquitto::running(), Folder::new());
    let arguments = ["--broker", &broker.address("shop/#")];
    let mut following = folder.follow(&arguments);
    following.wait_to_say("listening");
    terminate(&mut following.child);
    // They wait, and so come all at once.
    let messages: [&[u8]; 12] = [
        br#"{"type":"A","time":"2024-03-01T10:00:00Z","n":0}"#,
        br#"{"type":"A","time":"2024-03-01T10:00"#,
        b"{\n \"event\": \"B\",\n \"ts\": 1709287201,\n \"n\": 1, \"topic\": \"own\"\n}",
        b"hello",
        br#"[{"type":"A","time":"2024-03-01T10:00:02Z","n":2},{"type":"A","time":"2024-03-01T10:00:03Z","n":3}]"#,
        b"\xff\xfe\x00\x01",
        br#"{"events":[{"type":"A","time":"2024-03-01T10:00:04Z","n":4}]}"#,
        br#"<C time="2024-03-01T10:00:05Z" n="5"/>"#,
        b" ",
        br#"{"type":"Order","n":7,"items":[{"sku":"a"},{"sku":"b"}]}"#,
        &[b'['; 17 << 20],
        br#"{"type":"A","time":"2024-03-01T10:00:06Z","n":6}"#,
    ];
    for (number, message) in messages.iter().enumerate() {
        broker.publish_with("-s", &format!("shop/{number}"), message);
    }
    let following = folder.follow(&arguments);
    following.wait_for(8);
    following.wait_to_say("more than 16 MB");
    let found = folder.events();
    assert_eq!(folder.numbers(), Vec::from_iter(0..8));
    assert_eq!(each(&found, "/0"), json!(["A", "B", "A", "A", "A", "C", "A", "Order"]));
    assert_eq!(
        each(&found, "/2/topic"),
        json!(["shop/0", "own", "shop/4", "shop/4", "shop/6", "shop/7", "shop/11", "shop/9"])
    );
    assert_eq!((&found[1][1], &found[1][2]["mqtt_topic"]), (&json!("2024-03-01T10:00:01Z"), &json!("shop/2")));
    let rejected = folder.text(&["rejected", ARCHIVE]);
    assert_says(&rejected, &["`shop/1`", "`shop/3`, it is neither JSON nor XML", "hello", "`shop/5`", "`shop/10`"]);
}

#[test]
#[ignore = "needs Mosquitto"]
fn the_topic_can_be_the_type() {
    let (broker, folder) = (Mosquitto::running(), Folder::new());
    let following = folder.follow(&["--broker", &broker.address("+/temperature"), "--type-field", "topic"]);
    following.wait_to_say("listening");
    broker.publish("hall/temperature", r#"{"time":"2024-03-01T10:00:00Z","value":21.5}"#);
    following.wait_for(1);
    assert_eq!(folder.events(), json!([["hall/temperature", "2024-03-01T10:00:00Z", {"value": 21.5}]]));
}

#[test]
#[ignore = "needs Mosquitto"]
fn tls_and_a_password_are_checked() {
    let port = free_port();
    let settings = format!("listener {port} 127.0.0.1\ncertfile own.pem\nkeyfile own.key\npassword_file users");
    let (mut broker, folder) = (Mosquitto::new(&settings), Folder::new());
    let new_key = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    for line in [
        &format!("{new_key} -keyout ca.key -out ca.pem -subj /CN=authority"),
        &format!(
            "{new_key} -keyout own.key -out own.pem -subj /CN=broker -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
        "mosquitto_passwd -b -c users anna hush",
    ] {
        assert!(broker.tool(line).status().unwrap().success(), "{line}");
    }
    broker.start();
    let (address, authority) = (format!("mqtts://anna@127.0.0.1:{port}/orders"), broker.folder.path("ca.pem"));
    let arguments = ["--broker", &address, "--broker-ca", authority.to_str().unwrap()];
    let refusal = |arguments: &[&str]| folder.error(&[&["follow", ARCHIVE], arguments].concat());
    assert_says(&refusal(&arguments[..2]), &["certificate is not trusted", "--broker-ca"]);
    assert_says(&refusal(&arguments), &["does not let this user in", PASSWORD]);
    assert_says(&refusal(&["--broker", &address.replace("mqtts", "mqtt")]), &["For TLS, begin with mqtts://"]);

    let following = folder.follow_with(&[(PASSWORD, "hush")], &arguments);
    following.wait_to_say("listening");
    broker.publish("orders", events(0..3));
    following.wait_for(3);
    let stored = std::fs::read(folder.path(ARCHIVE).join("archive.sqlite")).unwrap();
    assert!(!following.said().contains("hush") && !stored.windows(4).any(|bytes| bytes == b"hush"));
}

/// Passes on to Mosquitto, but answers version 5 as a broker does that knows only 3.1.1.
fn older_broker(behind: u16) -> u16 {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let pass = |mut from: TcpStream, mut to: TcpStream| {
        std::thread::spawn(move || {
            _ = std::io::copy(&mut from, &mut to);
            _ = to.shutdown(Shutdown::Write);
        })
    };
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let mut greeting = [0; 9];
            client.read_exact(&mut greeting).unwrap();
            if greeting.ends_with(b"MQTT\x05") {
                client.write_all(&[0x20, 2, 0, 1]).unwrap();
                continue;
            }
            let mut broker = TcpStream::connect(("127.0.0.1", behind)).unwrap();
            broker.write_all(&greeting).unwrap();
            pass(client.try_clone().unwrap(), broker.try_clone().unwrap());
            pass(broker, client);
        }
    });
    port
}

#[test]
#[ignore = "needs Mosquitto"]
fn an_older_broker_is_followed_with_a_lasting_session_too() {
    let (broker, folder) = (Mosquitto::running(), Folder::new());
    let arguments = ["--broker", &format!("mqtt://127.0.0.1:{}/orders", older_broker(broker.port))];
    let mut following = folder.follow(&arguments);
    following.wait_to_say("listening");
    broker.publish("orders", events(0..100));
    following.wait_for(100);
    terminate(&mut following.child);
    broker.publish("orders", events(100..200));
    let following = folder.follow(&arguments);
    following.wait_for(200);
    assert_eq!(folder.numbers(), Vec::from_iter(0..200));
}
