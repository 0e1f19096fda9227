//! Random histories of imports, removals, rereads and models, held against plain lists of rows.

use std::collections::BTreeMap;

use eventcloud::{Archive, Event, Hit, ImportOptions, ModelFile, Progress, Query, Rank, Search, Source, Time, Writer};
use fastrand::Rng;

use crate::support::{ARCHIVE, Folder};

const HOUR: i64 = 3_600_000_000;

/// `HISTORY_SEEDS` makes the search longer.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("HISTORY_SEEDS").map_or(4, |seeds| seeds.parse().unwrap())
}

fn at(hour: i64) -> Time {
    Time::from_micros((480_000 + hour) * HOUR).unwrap()
}

struct Desk(Folder);

impl Desk {
    fn import(&self, name: &str, text: String, change: impl FnOnce(&mut ImportOptions)) {
        let mut options = ImportOptions::default();
        change(&mut options);
        let sources = Source::at(self.0.write(name, text).path(name)).unwrap();
        let (_, report) = Archive::import(self.0.path(ARCHIVE), &sources, &options, &Progress::default()).unwrap();
        let counts = report.counts;
        assert!(report.is_success() && counts.read == counts.added + counts.duplicates, "{report:?}");
    }

    fn writer(&self) -> Writer {
        Writer::open(self.0.path(ARCHIVE)).unwrap()
    }

    fn apply(&self, model: &str) {
        self.writer().apply_model(&ModelFile::new("m.toml", model), &Progress::default()).unwrap();
    }

    fn remove(&self, name: &str) {
        self.writer().remove_source(name, &Progress::default()).unwrap();
    }

    fn archive(&self) -> Archive {
        Archive::open(self.0.path(ARCHIVE), &Progress::default()).unwrap()
    }

    fn hits(&self, query: &str, rank: Rank) -> Vec<Hit> {
        let mut search = Search::new(query);
        search.ranks = vec![rank];
        self.archive().search(&search).unwrap().hits(0, usize::MAX).unwrap()
    }

    fn events(&self) -> Vec<Event> {
        self.hits("*", Rank::Event)
            .into_iter()
            .map(|hit| if let Hit::Event { event, .. } = hit { event } else { panic!() })
            .collect()
    }

    fn assert_sound(&self) {
        let report = Archive::check(self.0.path(ARCHIVE), false, &Progress::default()).unwrap();
        assert!(report.ok, "{report:?}");
    }
}

fn text(event: &Event, name: &str) -> String {
    event.attribute(name).map_or(String::new(), ToString::to_string)
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// One file of a plain log, over all its versions.
struct Log {
    name: String,
    rows: Vec<i64>,
    skips: bool,
    /// The rows that it left to another file.
    skipped: Vec<i64>,
}

fn log_text(rows: &[i64]) -> String {
    let line =
        |n: &i64| format!("{},{},{n}\n", at(*n).to_string().trim_end_matches('Z'), ["Sale", "Refund"][*n as usize % 2]);
    rows.iter().map(line).fold("time,type,n\n".to_owned(), |text, line| text + &line)
}

fn stored(logs: &[Log]) -> Vec<i64> {
    logs.iter().flat_map(|log| log.rows.iter().filter(|row| !log.skipped.contains(row))).copied().collect()
}

/// A skipped row comes back once no other file has it stored.
fn restore(logs: &mut [Log]) {
    for number in 0..logs.len() {
        let stored = stored(logs);
        logs[number].skipped.retain(|row| stored.contains(row));
    }
}

#[test]
fn plain_logs_lose_and_double_nothing() {
    for seed in seeds() {
        let (mut rng, desk, mut logs) = (Rng::with_seed(seed), Desk(Folder::new()), Vec::<Log>::new());
        let (mut is_modelled, mut told) = (false, Vec::new());
        for step in 0..12 {
            // A first row of its own keeps a file from being another's beginning by chance.
            let (own, chosen) = (1000 + 10 * step, rng.usize(..logs.len().max(1)));
            let mut rows = Vec::from_iter((0..rng.i64(1..12)).map(|n| n + seed as i64 % 3 * step % 7));
            rng.shuffle(&mut rows);
            rows.insert(0, own);
            let action = if logs.is_empty() { 0 } else { rng.u8(..9) };
            told.push(action);
            match action {
                0..=2 => {
                    let (name, skips, known) = (format!("log{step}.csv"), rng.bool(), stored(&logs));
                    desk.import(&name, log_text(&rows), |options| options.skip_duplicates = skips);
                    let skipped = rows.iter().copied().filter(|row| skips && known.contains(row)).collect();
                    logs.push(Log { name, rows, skips, skipped });
                }
                3 | 4 => {
                    let log = &mut logs[chosen];
                    let place = if action == 3 { log.rows.len() } else { 0 };
                    log.rows.splice(place..place, [own, own + 1]);
                    desk.import(&log.name, log_text(&log.rows), |options| options.skip_duplicates = log.skips);
                }
                5 => {
                    desk.remove(&logs.remove(chosen).name);
                    restore(&mut logs);
                }
                6 => {
                    let (name, old) = (format!("log{step}.csv"), logs.remove(chosen));
                    desk.import(&name, log_text(&rows), |options| options.replace = Some(old.name));
                    logs.push(Log { name, rows, skips: false, skipped: Vec::new() });
                    restore(&mut logs);
                }
                7 => {
                    for (zone, shift) in [("-02:00", 2), ("UTC", 0)] {
                        let mut options = ImportOptions::default();
                        options.zone = Some(zone.parse().unwrap());
                        desk.writer().reread(&logs[chosen].name, &options, &Progress::default()).unwrap();
                        let first = logs[chosen].rows[0];
                        let event =
                            desk.events().into_iter().find(|event| text(event, "n") == first.to_string()).unwrap();
                        assert_eq!(event.time, Some(at(first + shift)), "seed {seed}, {told:?}");
                    }
                }
                _ => {
                    is_modelled ^= true;
                    let model =
                        "attribute = [{ name = 'twice', value = 'n * 2' }]\ntypes.rename = { Refund = 'Return' }";
                    desk.apply(if is_modelled { model } else { "" });
                }
            }
            let expected = stored(&logs).into_iter().map(|n| {
                let event_type = ["Sale", if is_modelled { "Return" } else { "Refund" }][n as usize % 2];
                (Some(at(n)), event_type.to_owned(), if is_modelled { (n * 2).to_string() } else { String::new() })
            });
            let found =
                desk.events().into_iter().map(|event| (event.time, event.event_type.clone(), text(&event, "twice")));
            assert_eq!(sorted(found), sorted(expected), "seed {seed}, {told:?}");
        }
        desk.assert_sound();
    }
}

#[derive(Clone)]
struct Order {
    id: u8,
    customer: u8,
    truck: u8,
    note: u8,
    times: [Option<i64>; 3],
}

enum Export {
    Orders(Vec<Order>),
    /// Each id with its segment.
    Customers(Vec<(u8, u8)>),
}

const STEPS: [&str; 3] = ["Ordered", "Shipped", "Paid"];

impl Export {
    /// `step` makes its first row unlike that of any other file. The first is long, and few rows change their truck,
    /// so that some events are only withdrawn and others made anew.
    fn random(rng: &mut Rng, step: u8, is_orders: bool) -> Self {
        let mut ids = Vec::from_iter(
            (0..if step == 0 { 40 } else { rng.u8(1..6) }).map(|n| if step == 0 { n } else { rng.u8(..44) }),
        );
        ids.insert(0, 100 + step);
        if !is_orders {
            return Self::Customers(ids.into_iter().map(|id| (id % 100, 10 * step + rng.u8(..3))).collect());
        }
        let order = |id: u8| {
            let times = [
                Some(rng.i64(0..50)),
                Some(rng.i64(0..90)).filter(|_| rng.bool()),
                Some(rng.i64(0..99)).filter(|_| rng.bool()),
            ];
            Order {
                id,
                customer: rng.u8(..12),
                truck: if rng.u8(..12) == 0 { rng.u8(..4) } else { id / 3 },
                note: step,
                times,
            }
        };
        Self::Orders(ids.into_iter().map(order).collect())
    }

    fn text(&self) -> String {
        let cell = |time: Option<i64>| time.map_or(String::new(), |hour| at(hour).to_string());
        let line = |own: &Order| {
            format!("{},{},{},n{},{}\n", own.id, own.customer, own.truck, own.note, own.times.map(cell).join(","))
        };
        match self {
            Self::Orders(orders) => {
                orders.iter().fold("id,customer,truck,note,a,b,c\n".to_owned(), |text, own| text + &line(own))
            }
            Self::Customers(all) => {
                all.iter().fold("id,segment\n".to_owned(), |text, (id, own)| format!("{text}{id},s{own}\n"))
            }
        }
    }
}

fn shop_model(steps: usize) -> String {
    let steps = Vec::from_iter(
        ["a", "b", "c"].iter().zip(STEPS).take(steps).map(|(column, name)| format!("{column} = '{name}'")),
    );
    format!(
        "source = [{{ match = 'orders*', steps = {{ {} }}, identity = 'id' }}, {{ match = 'customers*', lookup = {{ id = 'customer' }}, identity = 'id' }}]
         correlation = [{{ name = 'order', keys = {{ '*' = 'id' }} }}, {{ name = 'truck', keys = {{ '*' = 'truck' }} }}]
         bridge = [{{ name = 'load', sets = ['order', 'truck'] }}]
         metric = [{{ name = 'Steps', on = 'load', value = 'count(note)' }}]",
        steps.join(", ")
    )
}

#[test]
fn shaped_tables_are_always_their_latest_rows() {
    for seed in seeds() {
        let (mut rng, desk, mut steps) = (Rng::with_seed(seed), Desk(Folder::new()), 3);
        let (mut exports, mut told) = (Vec::<(String, Export)>::new(), Vec::new());
        desk.apply(&shop_model(steps));
        for step in 0..12 {
            let (action, chosen) =
                (if exports.is_empty() { 0 } else { rng.u8(..9) }, rng.usize(..exports.len().max(1)));
            told.push(action);
            match action {
                0..=6 => {
                    let old = (action == 6).then(|| exports.remove(chosen));
                    let is_orders = old.as_ref().map_or(action < 5, |(_, old)| matches!(old, Export::Orders(_)));
                    let (name, export) = (
                        format!("{}_{step}.csv", if is_orders { "orders" } else { "customers" }),
                        Export::random(&mut rng, step, is_orders),
                    );
                    desk.import(&name, export.text(), |options| options.replace = old.map(|(name, _)| name));
                    exports.push((name, export));
                }
                7 => desk.remove(&exports.remove(chosen).0),
                _ => {
                    steps = steps % 3 + 1;
                    desk.apply(&shop_model(steps));
                }
            }
            let (mut orders, mut segments) = (BTreeMap::new(), BTreeMap::new());
            for (_, export) in &exports {
                match export {
                    Export::Orders(rows) => orders.extend(rows.iter().map(|row| (row.id, row.clone()))),
                    Export::Customers(rows) => segments.extend(rows.iter().copied()),
                }
            }
            assert_shop(
                &desk,
                &Vec::from_iter(orders.into_values()),
                &segments,
                steps,
                &format!("seed {seed}, {told:?}"),
            );
            if step % 4 == 3 {
                desk.assert_sound();
            }
        }
    }
}

/// Every way to count the events must agree with the rows.
fn assert_shop(desk: &Desk, orders: &[Order], segments: &BTreeMap<u8, u8>, steps: usize, story: &str) {
    let of_order = |order: &Order| {
        Vec::from_iter((0..steps).filter_map(|step| Some((at(order.times[step]?), STEPS[step].to_owned()))))
    };
    let expected = sorted(orders.iter().flat_map(|order| {
        let segment = segments.get(&order.customer).map_or(String::new(), |own| format!("s{own}"));
        of_order(order)
            .into_iter()
            .map(move |(time, name)| (time, name, order.id.to_string(), format!("n{}", order.note), segment.clone()))
    }));
    let found = desk.events().into_iter().map(|event| {
        (
            event.time.unwrap(),
            event.event_type.clone(),
            text(&event, "id"),
            text(&event, "note"),
            text(&event, "customers:segment"),
        )
    });
    assert_eq!(sorted(found), expected, "{story}");

    let (archive, count) = (desk.archive(), expected.len() as u64);
    let info = archive.info();
    assert_eq!(
        (info.events, info.start, info.end),
        (count, expected.first().map(|own| own.0), expected.last().map(|own| own.0)),
        "{story}"
    );
    let of_type = |name: &str| expected.iter().filter(|own| own.1 == name).count() as u64;
    assert_eq!(
        sorted(info.types.clone()),
        sorted(STEPS.map(|name| (name.to_owned(), of_type(name))).into_iter().filter(|own| own.1 > 0)),
        "{story}"
    );
    assert_eq!(info.sources.iter().map(|own| own.counts.events).sum::<u64>(), count, "{story}");
    if count == 0 {
        return;
    }
    assert_eq!(info.attributes.iter().find(|(name, _)| name == "note").unwrap().1.events, count, "{story}");
    assert_eq!(desk.hits("NOT n0", Rank::Event).len(), expected.iter().filter(|own| own.3 != "n0").count(), "{story}");
    let rows = archive.query(&Query::new("from * | select id"), &Progress::default()).unwrap().table().row_count();
    assert_eq!(rows as u64, count, "{story}");

    let mut loads = BTreeMap::<u8, Vec<Time>>::new();
    orders
        .iter()
        .for_each(|order| loads.entry(order.truck).or_default().extend(of_order(order).into_iter().map(|own| own.0)));
    let expected = loads.values().map(|times| {
        (times.len() as u64, times.len().to_string(), times.iter().min().copied(), times.iter().max().copied())
    });
    let found = desk.hits("*", Rank::Bridged).into_iter().map(|hit| {
        let Hit::Instance(own) = hit else { panic!() };
        (own.events, own.metrics[0].1.to_string(), own.start, own.end)
    });
    assert_eq!(sorted(found), sorted(expected), "{story}");
    let largest = orders.iter().map(|order| of_order(order).len() as u64).max();
    assert_eq!(
        (info.correlations[0].1.instances, Some(info.correlations[0].1.largest)),
        (orders.len() as u64, largest),
        "{story}"
    );
}
