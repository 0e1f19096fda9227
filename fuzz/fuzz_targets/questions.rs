//! One text as a search, as an expression and as a temporal query.

#![no_main]

use eventcloud::{Progress, Query, Search, TableRequest};
use eventcloud_fuzz::{archive, show};

libfuzzer_sys::fuzz_target!(|text: &str| {
    show(archive().search(&Search::new(text)));
    let mut table = TableRequest::default();
    (table.correlation, table.columns) = (Some("k".into()), vec![text.into()]);
    show(archive().search(&Search::new("*")).and_then(|all| all.table(&table).map(drop)));
    show(archive().query(&Query::new(text), &Progress::default()));
});
