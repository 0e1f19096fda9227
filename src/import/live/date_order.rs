//! Carries the order of day and month from one request to the next, since a single one seldom proves it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::advice::Advice;
use crate::error::Result;
use crate::event::{DateOrder, Reading, TimeNotation, WrittenTime};
use crate::format::Records;
use crate::import::{Pipeline, Surveyed};
use crate::store::Shelf;
use crate::warning::Warning;

const DATE_ORDERS: Shelf = Shelf("order of day and month");
const MOST_FIELDS: u32 = 200;

/// How the latest request with such dates in a field was read.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Precedent {
    field: String,
    order: DateOrder,
    is_proven: bool,
}

/// What one field's dates say of their order.
#[derive(Default)]
struct Evidence<'a> {
    is_proof: bool,
    /// The first date that can be read both ways.
    ambiguous: Option<&'a str>,
}

impl Pipeline {
    /// A request that proves its order is read in it, and any other as the one before. Returns what its sender should know.
    pub fn settle_date_orders(&self, surveyed: &mut Surveyed, records: &Records) -> Result<Vec<String>> {
        let evidence = evidence(&surveyed.reading, records);
        if evidence.is_empty() {
            return Ok(Vec::new());
        }
        let is_proven = surveyed.reading.given.time_format.is_some() || evidence.values().any(|own| own.is_proof);
        let (precedents, mut warnings) = (self.store.kept::<Precedent>(DATE_ORDERS)?, Vec::new());
        for (field, Evidence { ambiguous, .. }) in evidence {
            let Some(order) = order_of(&mut surveyed.reading, field) else { continue };
            let earlier = precedents.iter().find(|precedent| precedent.field == field);
            let own = Precedent { field: field.to_owned(), order: *order, is_proven };
            let settled = earlier.filter(|_| !is_proven).cloned().unwrap_or(own);
            *order = settled.order;
            // What the survey said of that date took this request by itself.
            let is_doubt =
                |warning: &Warning| matches!(warning, Warning::AmbiguousDates { field: own, .. } if own == field);
            surveyed.warnings.retain(|warning| is_proven || !is_doubt(warning));
            let (name, first) = (surveyed.detected.source.name(), first_part(settled.order));
            match earlier {
                Some(earlier) if earlier.order != settled.order => warnings.push(format!(
                    "{name}: dates in `{field}` now have the {first} first, and those of earlier requests were read {} first. {}", first_part(earlier.order), Advice::REREAD_DATES
                )),
                _ if !settled.is_proven && ambiguous.is_some() => warnings.push(format!(
                    "{name}: dates in `{field}` are ambiguous so far, and were read {first} first. {}", Advice::SETTLE_DATES
                )),
                _ => {}
            }
            if earlier != Some(&settled) {
                self.store.keep(DATE_ORDERS, field, &settled, Some(MOST_FIELDS))?;
            }
        }
        Ok(warnings)
    }
}

fn first_part(order: DateOrder) -> &'static str {
    if order == DateOrder::DayFirst { "day" } else { "month" }
}

fn is_time(reading: &Reading, field: &str) -> bool {
    reading.time_notation == TimeNotation::Calendar && reading.time_field.as_deref() == Some(field)
}

/// Where a reading has the order of a field's dates.
fn order_of<'a>(reading: &'a mut Reading, field: &str) -> Option<&'a mut DateOrder> {
    if is_time(reading, field) { Some(&mut reading.date_order) } else { reading.styles.get_mut(field)?.dates.as_mut() }
}

/// For each field that has dates whose order matters.
fn evidence<'a>(reading: &Reading, records: &'a Records) -> BTreeMap<&'a str, Evidence<'a>> {
    let has_dates =
        |name| is_time(reading, name) || reading.styles.get(name).is_some_and(|style| style.dates.is_some());
    let is_watched: Vec<bool> = records.names.iter().map(has_dates).collect();
    let mut found = BTreeMap::<&str, Evidence<'_>>::new();
    let accepted = records.iter().filter(|record| record.rejection().is_none());
    for field in accepted.flat_map(|record| record.fields()).filter(|field| is_watched[field.name as usize]) {
        let Some(written) = WrittenTime::scan(field.text).filter(|written| written.depends_on_order) else { continue };
        let own = found.entry(records.names.get(field.name)).or_default();
        match [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| written.date(order)) {
            [Some(one), Some(other)] if one != other => own.ambiguous = own.ambiguous.or(Some(field.text)),
            [one, other] => own.is_proof |= one.is_some() != other.is_some(),
        }
    }
    found
}
