//! A file of any format: detecting it, reading its records, and choosing its type and time.

#![no_main]

use eventcloud::{ImportOptions, ImportPlan, Progress, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let sources = [Source::from_reader("file", bytes).unwrap()];
    eventcloud_fuzz::show(ImportPlan::new("none.ecloud", &sources, &ImportOptions::default(), &Progress::default()));
});
