//! A model, in TOML or in the thesis's XML.

#![no_main]

use eventcloud::{ModelFile, Progress};
use eventcloud_fuzz::{archive, show};

libfuzzer_sys::fuzz_target!(|text: &str| show(archive().try_model(&ModelFile::new("", text), &Progress::default())));
