//! A written time, or a zone.

#![no_main]

use eventcloud::{Period, Zone};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let zone: Zone = "Pacific/Apia".parse().unwrap();
    eventcloud_fuzz::show(Period::parse(text, &zone).map(|period| period.start().readable(&zone)));
    eventcloud_fuzz::show(text.parse::<Zone>());
});
