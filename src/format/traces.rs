//! Gives each event of a process log the attributes of its trace, and each trace an id of its own.

use foldhash::HashMap;

use super::{Notation, Records};
use crate::wording::counted;

pub(super) const CASE_ID: &str = "case:concept:name";

/// Holds a trace back until it ends, because its attributes may follow its events.
#[derive(Default)]
pub(super) struct Traces {
    pub events: Records,
    /// The fields of the open trace, as one record.
    pub attributes: Records,
    is_open: bool,
    count: u64,
    /// How many traces had each id, by its hash.
    uses: HashMap<u128, u32>,
    repeated: u64,
    empty: u64,
}

impl Traces {
    pub fn begin(&mut self) {
        self.is_open = true;
        self.count += 1;
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Ends the open trace, if any, and moves the events to `records`.
    pub fn flush(&mut self, records: &mut Records, is_last: bool) {
        let id = std::mem::take(&mut self.is_open).then(|| self.case_id());
        for event in self.events.iter() {
            if let Some((reason, raw)) = event.rejection() {
                records.reject(event.line(), reason.clone(), raw);
                continue;
            }
            records.push_all(event);
            if let Some((id, notation)) = &id {
                records.push(CASE_ID, id, *notation, false);
                for field in self.attributes.iter().flat_map(|trace| trace.fields()) {
                    let name = self.attributes.names.get(field.name);
                    if name != CASE_ID {
                        records.push(name, field.text, field.notation, field.in_list);
                    }
                }
            }
            records.accept(event.line());
        }
        records.warnings.append(&mut self.events.warnings);
        self.events.clear();
        self.attributes.clear();
        if is_last && self.repeated > 0 {
            records.warn(format!(
                "{} had the id of an earlier one, and got a suffix such as (2)",
                counted(self.repeated, "trace")
            ));
        }
        if is_last && self.empty > 0 {
            records.warn(format!("{} had no events, and made no case", counted(self.empty, "trace")));
        }
    }

    fn case_id(&mut self) -> (String, Notation) {
        self.attributes.accept(0);
        self.empty += u64::from(self.events.len() == 0);
        let mut fields = self.attributes.iter().flat_map(|trace| trace.fields());
        let Some(id) =
            fields.find(|field| self.attributes.names.get(field.name) == CASE_ID && !field.text.trim().is_empty())
        else {
            return (self.count.to_string(), Notation::Serial);
        };
        let uses = self.uses.entry(xxhash_rust::xxh3::xxh3_128(id.text.trim().as_bytes())).or_default();
        *uses += 1;
        self.repeated += u64::from(*uses > 1);
        if *uses == 1 { (id.text.to_owned(), id.notation) } else { (format!("{} ({uses})", id.text), Notation::Text) }
    }
}
