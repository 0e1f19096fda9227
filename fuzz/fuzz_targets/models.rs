//! A model, in TOML or in the thesis's XML.

#![no_main]

use eventcloud::{ImportOptions, ImportPlan, ModelFile, Progress};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut options = ImportOptions::default();
    options.model = Some(ModelFile::new("model", text));
    eventcloud_fuzz::show(ImportPlan::new("none.ecloud", &[], &options, &Progress::default()));
});
