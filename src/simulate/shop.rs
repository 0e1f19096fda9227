//! An invented shop's database, exported as five tables.

use std::fmt::Write;
use std::path::Path;

use fastrand::Rng;

use crate::error::{Error, Result};
use crate::event::{MICROS_PER_SECOND, Time, Zone};
use crate::files::replace_file;

pub(crate) const SAMPLE_ORDERS: u64 = 600;
/// 2025-01-06 08:00 UTC.
const OPENING: i64 = 1_736_150_400;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const SEGMENTS: [&str; 4] = ["Retail", "Retail", "Wholesale", "Public sector"];
const COUNTRIES: [&str; 5] = ["Austria", "Germany", "Italy", "Czechia", "Slovenia"];
const TRADES: [&str; 6] = ["Alpine", "Danube", "Linden", "Harbour", "Meadow", "Granite"];
const FORMS: [&str; 4] = ["Supplies", "Trading", "Workshop", "Office"];
const PRODUCTS: [(&str, u32); 6] = [
    ("Desk", 32_900),
    ("Chair", 14_900),
    ("Lamp", 4_490),
    ("Shelf", 8_900),
    ("Whiteboard", 6_750),
    ("Cabinet", 21_000),
];

fn written(seconds: i64) -> String {
    Time::saturating(seconds * MICROS_PER_SECOND).readable(&Zone::UTC)
}

fn money(cents: u32) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

/// The tables by their file names. Each counts from 1 in a column `id`.
///
/// Orders of the public sector wait for approval, one carrier is slow, and wholesalers pay large invoices late.
fn tables(orders: u64, seed: u64) -> [(&'static str, String); 5] {
    let mut rng = Rng::with_seed(seed);
    let mut customers = String::from("id,name,segment,country,signup_date\n");
    let mut segments = Vec::new();
    for id in 1..=orders / 6 + 1 {
        let [trade, form, segment, country] =
            [&TRADES[..], &FORMS, &SEGMENTS, &COUNTRIES].map(|all| all[rng.usize(..all.len())]);
        let since = written(OPENING - rng.i64(30..900) * DAY);
        let _ = writeln!(customers, "{id},{trade} {form} {id},{segment},{country},{}", &since[..10]);
        segments.push(segment);
    }
    let mut sales = String::from("id,customer_id,channel,ordered_at,approved_at,packed_at,cancelled_at,due_date\n");
    let mut lines = String::from("order_id,line,product,quantity,amount\n");
    let mut deliveries = String::from("id,order_id,carrier,shipped_at,delivered_at\n");
    let mut invoices = String::from("id,delivery_id,total,invoiced_at,paid_at\n");
    let mut delivery = 0;
    for id in 1..=orders {
        let (customer, channel) = (rng.usize(..segments.len()), ["Web", "Web", "Phone", "EDI"][rng.usize(..4)]);
        let ordered = OPENING + (id * 180 / orders) as i64 * DAY + rng.i64(0..9 * HOUR);
        let wait =
            if segments[customer] == "Public sector" { rng.i64(2 * DAY..6 * DAY) } else { rng.i64(600..6 * HOUR) };
        let (approved, is_cancelled) = (ordered + wait, rng.u8(..100) < 5);
        let packed = approved + rng.i64(HOUR..30 * HOUR);
        let [packed_at, cancelled_at] =
            [!is_cancelled, is_cancelled].map(|is_so| if is_so { written(packed) } else { String::new() });
        let (times, due) = ([ordered, approved].map(written).join(","), written(ordered + 7 * DAY));
        let _ = writeln!(sales, "{id},{},{channel},{times},{packed_at},{cancelled_at},{}", customer + 1, &due[..10]);
        let mut total = 0;
        for line in 1..=rng.u8(1..=3) {
            let ((product, price), quantity) = (PRODUCTS[rng.usize(..PRODUCTS.len())], rng.u32(1..=4));
            total += price * quantity;
            let _ = writeln!(lines, "{id},{line},{product},{quantity},{}", money(price * quantity));
        }
        if is_cancelled {
            continue;
        }
        delivery += 1;
        let (carrier, days) = [("Kestrel", 1..3), ("Kestrel", 1..3), ("Overland", 2..7)][rng.usize(..3)].clone();
        let shipped = packed + rng.i64(HOUR..DAY);
        let delivered = shipped + rng.i64(days.start * DAY..days.end * DAY);
        let _ = writeln!(deliveries, "{delivery},{id},{carrier},{},{}", written(shipped), written(delivered));
        let invoiced = delivered + rng.i64(HOUR..2 * DAY);
        let delay = if segments[customer] == "Wholesale" && total >= 70_000 { 18 * DAY } else { 0 };
        let paid =
            if rng.u8(..100) < 8 { String::new() } else { written(invoiced + delay + rng.i64(DAY..30 * DAY) / 2) };
        let _ = writeln!(invoices, "{delivery},{delivery},{},{},{paid}", money(total), written(invoiced));
    }
    [
        ("customers.csv", customers),
        ("orders.csv", sales),
        ("order_lines.csv", lines),
        ("deliveries.csv", deliveries),
        ("invoices.csv", invoices),
    ]
}

/// Writes a shop's customers, orders, order lines, deliveries and invoices into `folder`, and returns how many rows they are.
pub fn write_shop(folder: impl AsRef<Path>, orders: u64, seed: u64) -> Result<u64> {
    let (folder, mut rows) = (folder.as_ref(), 0);
    std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for (name, text) in tables(orders, seed) {
        replace_file(&folder.join(name), |file| file.write_all(text.as_bytes()))?;
        rows += text.lines().count() as u64 - 1;
    }
    Ok(rows)
}
