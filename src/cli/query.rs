//! `eventcloud query`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::open;
use super::output::{Output, event_row, with_progress};
use super::table::Destination;
use crate::event::parse_duration;
use crate::{Archive, Consistency, Query, Question, Search, Zone};

pub(super) const STAGES_HELP: &str = "\
Stages, joined by |:
  from TYPE   from *   from search(\"words\")   from NAME(arguments)   from engine()
  where EXPR   select a, b = EXPR   unnest LIST
  lifetime 1h   lifetime forever   shift 5m
  until (QUERY) on KEY   through (QUERY) on KEY   unless (QUERY) on KEY
  join (QUERY) as b on KEY   union (QUERY)
  window tumbling 60s   window hopping 1h every 5m   window gap 30m
  aggregate n = count(), mean = avg(x) by KEY   merge   top 3 by EXPR";

#[derive(Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: PathBuf,
    /// Stages joined by |, or the name of a query in the model
    text: String,
    /// Print the plan instead of running it
    #[arg(long, conflicts_with_all = ["output", "behind"])]
    explain: bool,
    /// List the events behind this row of the result, counted from 1
    #[arg(long, value_name = "ROW", conflicts_with = "output")]
    behind: Option<std::num::NonZeroUsize>,
    /// Run this query along with it, so that `from engine()` reads its happenings (repeatable)
    #[arg(long = "with", value_name = "TEXT")]
    alongside: Vec<String>,
    #[command(flatten)]
    lateness: Lateness,
    /// The zone of calendar functions, and in which times are shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    timezone: Zone,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: super::add_to::AddTo,
}

#[derive(Args)]
pub(super) struct Lateness {
    /// Hold answers back for this much event time; 0 answers at once and corrects itself [default: 0]
    #[arg(long, value_name = "SPAN", value_parser = span)]
    wait: Option<Duration>,
    /// Keep state for this much event time; later events are dropped from queries and counted [default: forever]
    #[arg(long, value_name = "SPAN", value_parser = span_or_forever)]
    remember: Option<Duration>,
}

pub(super) fn span(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("write a span such as 0, 500ms, 90s, 15m or 2d")
}

fn span_or_forever(text: &str) -> Result<Duration, &'static str> {
    if text == "forever" { Ok(Duration::MAX) } else { span(text) }
}

impl Lateness {
    /// `None` if neither flag is given.
    pub fn consistency(&self) -> Option<Consistency> {
        let remember = self.remember.filter(|span| *span != Duration::MAX);
        self.wait.or(self.remember).map(|_| Consistency { wait: self.wait.unwrap_or_default(), remember })
    }
}

pub(super) fn query(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Arguments { text, alongside, timezone: zone, .. } = arguments;
    let query = Query {
        text: text.clone(),
        consistency: arguments.lateness.consistency(),
        alongside: alongside.clone(),
        zone: zone.clone(),
        within: None,
    };
    let archive = open(&arguments.archive)?;
    if arguments.explain {
        return explain(&archive, &query, out);
    }
    let answer = with_progress(|progress| archive.query(&query, progress))?;
    let search = Search { zone: zone.clone(), ..Search::default() };
    arguments.add_to.add(&archive, &search, None, Question::Temporal { text: text.clone(), chart: None })?;
    let Some(row) = arguments.behind else { return arguments.destination.deliver(&answer.table(), zone, out) };
    let events = archive.events(&with_progress(|progress| answer.events_behind(row.get() - 1, progress))?)?;
    if out.is_json {
        return out.json(&json!({"events": events}));
    }
    out.grid(&[], events.iter().map(|event| event_row(event, zone)))
}

fn explain(archive: &Archive, query: &Query, out: &mut Output) -> Result<()> {
    let plan = archive.explain(query)?;
    if out.is_json {
        return out.json(&json!({"plan": plan}));
    }
    let rows = plan.iter().map(|step| {
        let remarks = [(step.stages.len() > 1, "fused"), (step.keeps_state, "keeps state"), (step.shared, "shared")];
        vec![
            step.number.to_string(),
            step.inputs.iter().map(usize::to_string).collect::<Vec<_>>().join(", "),
            step.stages.join(" | "),
            step.columns.join(", "),
            remarks
                .into_iter()
                .filter_map(|(applies, remark)| applies.then_some(remark))
                .collect::<Vec<_>>()
                .join(", "),
        ]
    });
    out.grid(&["step", "reads", "runs", "gives", ""], rows)
}
