//! A metric's values, or the raised alerts, as a table that changes where events have arrived.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::event::{Value, is_named};
use crate::expr::Instance;
use crate::index::Snapshot;
use crate::report::InstanceId;
use crate::stream::{RowChange, Update};
use crate::wording::unknown;

type Row = Vec<Value<'static>>;

pub(super) struct InstanceTable {
    pub name: String,
    /// Its correlation's name and its own number. `None` for the alerts.
    metric: Option<(String, usize)>,
    /// For each correlation's name and each alert of it, the rows that were written, by instance.
    written: HashMap<(String, usize), HashMap<Option<u32>, Row>>,
    seen: Option<usize>,
}

impl InstanceTable {
    pub fn of_alerts() -> Self {
        Self { name: "alerts".into(), metric: None, written: HashMap::default(), seen: None }
    }

    pub fn of_metric(snapshot: &Snapshot, name: &str) -> Result<Self> {
        let specs = snapshot.model().correlations.iter();
        let all: Vec<(String, &String, usize)> = specs
            .flat_map(|spec| {
                (0..).zip(spec.metric_names()).map(|(number, own)| (format!("{}.{own}", spec.name), &spec.name, number))
            })
            .collect();
        let found: Vec<_> = all
            .iter()
            .filter(|(full, owner, _)| is_named(full, name) || is_named(&full[owner.len() + 1..], name))
            .collect();
        match found[..] {
            [(_, owner, number)] => {
                Ok(Self { name: name.to_owned(), metric: Some(((*owner).clone(), *number)), ..Self::of_alerts() })
            }
            [] => Err(Error::Request(unknown("metric", name, all.iter().map(|(full, ..)| full.as_str())))),
            [(first, ..), ..] => {
                Err(Error::Request(format!("several correlations have `{name}`. Name one, as in `{first}`")))
            }
        }
    }

    pub fn update(&mut self, snapshot: &Snapshot) -> Update {
        let (seen, mut changes) = (self.seen.replace(snapshot.store.len()), Vec::new());
        for (correlation, spec) in snapshot.model().correlations.iter().enumerate() {
            let parts = match &self.metric {
                Some((owner, metric)) if *owner == spec.name => *metric..metric + 1,
                Some(_) => continue,
                None => 0..spec.alerts.len(),
            };
            let membership = snapshot.membership(correlation);
            for part in parts {
                let touched = membership.touched_since(seen.unwrap_or(0));
                let written = self.written.entry((spec.name.clone(), part)).or_default();
                let merged_away =
                    membership.retired().ones().filter(|&number| written.contains_key(&Some(number as u32)));
                let candidates: Vec<Option<u32>> =
                    merged_away.chain(touched.ones()).map(|number| Some(number as u32)).chain([None]).collect();
                for number in candidates {
                    let is_current = number.is_none_or(|number| membership.size(number) > 0);
                    let row = is_current
                        .then(|| row_of(snapshot, correlation, self.metric.is_some(), part, number))
                        .flatten();
                    if written.get(&number) != row.as_ref() {
                        changes.extend(written.remove(&number).map(RowChange::Delete));
                        changes.extend(row.clone().map(RowChange::Insert));
                        written.extend(row.map(|row| (number, row)));
                    }
                }
            }
        }
        let last = if self.metric.is_some() { "value" } else { "alert" };
        let columns = ["correlation", "keys", "start", last].map(String::from).into();
        Update { name: self.name.clone(), columns, is_whole: seen.is_none(), changes, watermark: None }
    }
}

/// `part` is the number of a metric or of an alert. No instance stands for the whole correlation.
fn row_of(snapshot: &Snapshot, correlation: usize, is_metric: bool, part: usize, number: Option<u32>) -> Option<Row> {
    let spec = snapshot.spec(correlation);
    let last = match is_metric {
        true => {
            Some(snapshot.instance(correlation, number?).metric(part).into_owned()).filter(|value| !value.is_null())?
        }
        false => snapshot.indexes.metrics[correlation]
            .is_raised(part, number)
            .then(|| spec.alerts[part].name.clone().into())?,
    };
    Some(vec![
        spec.name.clone().into(),
        number.map(|number| InstanceId { correlation, number }.title(snapshot)).into(),
        number.and_then(|number| snapshot.membership(correlation).start(number).get()).into(),
        last,
    ])
}
