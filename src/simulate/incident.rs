//! An hour of an invented web shop's logs, in which a deploy goes wrong.
//!
//! A proxy hands requests to two application hosts, which ask a database. The clock of `app-2` is behind. That host gets
//! a new version at 14:30, which no longer returns the connections of checkouts. From 14:34 on, its checkouts time out.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use fastrand::Rng;

use crate::error::{Error, Result};
use crate::event::{Time, Zone};

/// All times here count milliseconds. This is 2025-03-11 14:00 UTC.
const START: i64 = 1_741_701_600_000;
const MINUTE: i64 = 60_000;
const LENGTH: i64 = 60 * MINUTE;
const DEPLOY: i64 = START + 30 * MINUTE;
const RESTART: i64 = 9_000;
const FAULT: i64 = START + 34 * MINUTE;
const POOL_TIMEOUT: i64 = 3_000;
const POOL_SIZE: i64 = 20;

const FILES: [&str; 4] = ["proxy/haproxy.log", "app-1/shop.log", "app-2/shop.log", "db/queries.jsonl"];
const PROXY: usize = 0;
const HEALTHY_HOST: usize = 1;
const FAULTY_HOST: usize = 2;
const DATABASE: usize = 3;
/// What the clock of the faulty host adds to the true time.
const SKEW: i64 = -47_000;

const POOL_TRACE: &str = "
java.sql.SQLTransientConnectionException: orders - Connection is not available
\tat example.shop.db.Pool.acquire(Pool.java:188)
\tat example.shop.db.Transactions.begin(Transactions.java:41)
\tat example.shop.orders.OrderStore.insert(OrderStore.java:73)
\tat example.shop.orders.Checkout.place(Checkout.java:112)
\tat example.shop.web.Router.dispatch(Router.java:59)
\tat java.base/java.lang.Thread.run(Thread.java:1583)";
const PICTURE_TRACE: &str = "
java.io.FileNotFoundException: thumbnail is missing
\tat example.shop.catalog.Pictures.open(Pictures.java:27)
\tat example.shop.catalog.Products.render(Products.java:96)
\tat example.shop.web.Router.dispatch(Router.java:59)
\tat java.base/java.lang.Thread.run(Thread.java:1583)";

/// A file whose lines are made out of order, and written in order.
struct LogFile {
    out: BufWriter<File>,
    waiting: BinaryHeap<Reverse<(i64, String)>>,
}

impl LogFile {
    fn write_until(&mut self, time: i64) -> io::Result<()> {
        while let Some(Reverse((_, line))) = self.waiting.peek().filter(|Reverse((own, _))| *own <= time) {
            writeln!(self.out, "{line}")?;
            self.waiting.pop();
        }
        Ok(())
    }
}

struct Incident {
    files: Vec<LogFile>,
    random: Rng,
    events: u64,
}

fn written(millis: i64, layout: &str) -> String {
    Zone::UTC.clock_at(Time::saturating(millis * 1000)).strftime(layout).to_string()
}

impl Incident {
    fn log(&mut self, file: usize, time: i64, line: String) {
        self.events += 1;
        self.files[file].waiting.push(Reverse((time, line)));
    }

    fn host_log(&mut self, host: usize, time: i64, level: &str, thread: &str, logger: &str, message: &str) {
        let shown = written(if host == FAULTY_HOST { time + SKEW } else { time }, "%Y-%m-%d %H:%M:%S,%3f");
        self.log(host, time, format!("{shown} {level:5} [{thread}] example.shop.{logger} - {message}"));
    }

    fn database_log(&mut self, time: i64, level: &str, message: &str, request: Option<&str>) {
        let request = request.map_or(String::new(), |id| format!(r#","request_id":"{id}""#));
        let shown = written(time, "%Y-%m-%dT%H:%M:%S.%3fZ");
        self.log(DATABASE, time, format!(r#"{{"time":"{shown}","level":"{level}","msg":"{message}"{request}}}"#));
    }

    /// What no request causes: reports by the minute, and the deploy.
    fn background(&mut self) {
        for time in (START + MINUTE..START + LENGTH).step_by(MINUTE as usize) {
            for host in [HEALTHY_HOST, FAULTY_HOST] {
                let leaked =
                    if host == FAULTY_HOST { (time - DEPLOY).max(0) * POOL_SIZE / (FAULT - DEPLOY) } else { 0 };
                let used = (self.random.i64(1..4) + leaked).min(POOL_SIZE);
                let message = format!("Pool orders has {used} of {POOL_SIZE} connections in use");
                self.host_log(host, time - 500, "INFO", "monitor", "db.Pool", &message);
            }
            if time % (5 * MINUTE) == 0 {
                let message = format!("checkpoint complete: wrote {} buffers", self.random.u32(200..900));
                self.database_log(time + 1_200, "info", &message, None);
            }
        }
        for (after, message) in [
            (0, "Deploying version 2.14.0 in place of 2.13.2"),
            (4_000, "Stopped accepting requests"),
            (RESTART - 100, "Started version 2.14.0 on port 8080"),
        ] {
            self.host_log(FAULTY_HOST, DEPLOY + after, "INFO", "main", "Server", message);
        }
    }

    fn request(&mut self, accepted: i64) {
        let random = &mut self.random;
        let (id, thread) = (format!("{:016x}", random.u64(..) | 0xa << 60), format!("http-{}", random.u8(1..=8)));
        let is_restarting = (DEPLOY..DEPLOY + RESTART).contains(&accepted);
        let host = if is_restarting || random.bool() { HEALTHY_HOST } else { FAULTY_HOST };
        let (item, customer, luck) = (random.u32(1000..1400), random.u32(50_000..52_000), random.u32(..1000));
        let (method, path, table) = match random.u8(..10) {
            0..5 => ("GET", format!("/products/{item}"), "products"),
            5..7 => ("GET", "/cart".to_owned(), "carts"),
            _ => ("POST", "/checkout".to_owned(), "orders"),
        };
        let (began, query_millis) = (accepted + random.i64(1..=2), random.i64(2..30) + if luck < 8 { 600 } else { 0 });
        let queried = began + random.i64(3..9) + query_millis;
        let mut ended = queried + random.i64(4..40);
        let say = |incident: &mut Self, time, level, logger, message: &str, trace: &str| {
            incident.host_log(host, time, level, &thread, logger, &format!("{message} request_id={id}{trace}"));
        };

        say(self, began, "INFO", "web.Router", &format!("Received {method} {path}"), "");
        let is_hurt = host == FAULTY_HOST && table == "orders" && accepted >= FAULT;
        if !is_hurt {
            let (level, kind) = if query_millis > 500 { ("warn", "slow query") } else { ("info", "query") };
            self.database_log(queried, level, &format!("{kind} on {table} took {query_millis} ms"), Some(&id));
        }
        let status = match table {
            _ if is_hurt => {
                ended = began + POOL_TIMEOUT + 6;
                let message = format!("Timed out after {POOL_TIMEOUT} ms waiting for a connection from pool orders");
                say(self, ended - 2, "ERROR", "db.Pool", &message, POOL_TRACE);
                503
            }
            "orders" if luck >= 950 => {
                say(
                    self,
                    ended - 2,
                    "WARN",
                    "orders.Payments",
                    &format!("Card of customer {customer} was declined"),
                    "",
                );
                402
            }
            "orders" => {
                let message = format!("Placed an order of {} items for customer {customer}", 1 + luck % 4);
                say(self, ended - 2, "INFO", "orders.Checkout", &message, "");
                201
            }
            "products" if luck >= 990 => {
                let message = format!("Cannot show the picture of product {item}");
                say(self, ended - 2, "ERROR", "catalog.Pictures", &message, PICTURE_TRACE);
                200
            }
            _ => 200,
        };
        say(self, ended, "INFO", "web.Router", &format!("Answered with status {status} in {} ms", ended - began), "");

        let (total, random) = (ended + 1 - accepted, &mut self.random);
        let line = format!(
            "{} proxy haproxy[812]: 203.0.113.{}:{} [{}] web shop/app-{host} 0/0/1/{}/{total} {status} {} - - ---- 9/9/2/1/0 0/0 \"{method} {path} HTTP/1.1\" request_id={id}",
            written(ended + 1, "%Y-%m-%dT%H:%M:%S.%3f+00:00"),
            random.u8(1..250),
            random.u16(32_768..61_000),
            written(accepted, "%d/%b/%Y:%H:%M:%S.%3f"),
            total - 1,
            random.u32(300..9000),
        );
        self.log(PROXY, ended + 1, line);
    }

    fn run(&mut self, requests: u64) -> io::Result<()> {
        self.background();
        for number in 0..requests {
            let accepted = START + ((number as f64 + self.random.f64()) / requests as f64 * LENGTH as f64) as i64;
            self.files.iter_mut().try_for_each(|file| file.write_until(accepted))?;
            self.request(accepted);
        }
        self.files.iter_mut().try_for_each(|file| file.write_until(i64::MAX).and_then(|()| file.out.flush()))
    }
}

/// Writes the logs of a proxy, two application hosts and a database into `folder`, and returns how many events they hold.
pub fn write_incident(folder: impl AsRef<Path>, requests: u64, seed: u64) -> Result<u64> {
    let folder = folder.as_ref();
    let create = |name: &&str| {
        let path = folder.join(name);
        let file = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| File::create(&path));
        Ok(LogFile { out: BufWriter::new(file.map_err(Error::io("write", &path))?), waiting: BinaryHeap::new() })
    };
    let files = FILES.iter().map(create).collect::<Result<_>>()?;
    let mut incident = Incident { files, random: Rng::with_seed(seed), events: 0 };
    incident.run(requests).map_err(Error::io("write", folder))?;
    Ok(incident.events)
}
