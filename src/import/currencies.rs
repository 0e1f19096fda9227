//! Notices a column whose amounts are in several currencies, which no sum converts.

use std::collections::{BTreeMap, BTreeSet};

use crate::event::{Batch, Entry, Value};
use crate::wording::first_few;

/// A column is passed over if none of its first so many values is an amount.
const PROBED_VALUES: u32 = 32;

#[derive(Default)]
pub(super) struct Currencies(BTreeMap<String, BTreeSet<String>>);

impl Currencies {
    pub fn add(&mut self, batch: &Batch) {
        for (name, column) in batch.column_names().zip(&batch.columns) {
            let currency = |code: u32| {
                let text = (column.entry(code) == Entry::Text).then(|| Value::from(column.text(code)))?;
                text.currency().map(str::to_owned)
            };
            let is_number = |code| matches!(column.entry(code), Entry::Integer | Entry::Decimal);
            if (0..column.code_count().min(PROBED_VALUES)).any(|code| is_number(code) || currency(code).is_some()) {
                self.0.entry(name.to_owned()).or_default().extend((0..column.code_count()).filter_map(currency));
            }
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|(_, currencies)| currencies.len() > 1).map(|(name, currencies)| {
            let currencies = first_few(&Vec::from_iter(currencies), 6);
            format!("`{name}` mixes currencies ({currencies}). Figures add its numbers without converting them")
        })
    }
}
