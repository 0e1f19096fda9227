//! `eventcloud patterns`.

use anyhow::Result;

use super::add_to::AddTo;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::table::Destination;
use super::{find, open};
use crate::wording::grouped;
use crate::{Baseline, PatternQuestion, PatternRequest, PatternRow, Patterns, Question, Rank, Time, Zone};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Compare with the events of this other query, under the same filters, and put the largest changes first
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true, group = "baseline")]
    against: Option<String>,
    /// Compare with all the time before --from
    #[arg(long, requires = "from", group = "baseline")]
    before: bool,
    /// In a comparison, list the values and durations that changed instead of the patterns
    #[arg(long, requires = "baseline")]
    values: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn patterns(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let Arguments { selection, destination, filters, .. } = arguments;
    let mut search = filters.search(&selection.query, None)?;
    let archive = open(&selection.archive)?;
    let is_of_events = filters.correlations.is_empty() && filters.ranks.is_empty();
    let correlation = if is_of_events { None } else { filters.subject(&archive)? };
    if is_of_events {
        search.ranks = vec![Rank::Event];
    }
    let against = arguments.against.clone().map(Baseline::Query).or(arguments.before.then_some(Baseline::Before));
    if let Some(query) = &arguments.against {
        // For its hints, which tell of a mistyped field.
        find(&archive, &crate::Search { query: query.clone(), ..search.clone() })?;
    }
    let (results, request) = (find(&archive, &search)?, PatternRequest { correlation, against });
    let patterns = with_progress(|progress| results.patterns(&request, progress))?;
    let question = Question::Patterns(PatternQuestion { against: request.against.clone() });
    arguments.add_to.add(&archive, &search, request.correlation.as_deref(), question)?;
    if !archive.has_messages() {
        tell(
            "note",
            "no event has a message. Patterns come from text logs, and from a field such as `message` or `msg`",
        );
    } else if patterns.against == Some(0) {
        let advice = if arguments.before { "Choose a later --from" } else { "The filters hold for --against too" };
        tell("note", &format!("there are no lines to compare with, so every pattern is new. {advice}"));
    }
    if arguments.values {
        let changed = with_progress(|progress| results.changed_values(&request, progress))?;
        let table = results.changed_values_table(&changed);
        if table.row_count() == 0 && destination.is_for_reading(out) {
            return out.line("No value has changed by more than chance would");
        }
        return destination.deliver(&table, &search.zone, out);
    }
    if destination.is_for_reading(out) {
        return print(&patterns, &search.zone, out);
    }
    destination.deliver(&results.patterns_table(&patterns, &request, usize::MAX), &search.zone, out)
}

/// The pattern comes last, so that the figures stay in view beside a long one.
fn print(patterns: &Patterns, zone: &Zone, out: &mut Output) -> Result<()> {
    patterns.caveat().iter().for_each(|caveat| tell("note", caveat));
    out.line(&patterns.summary())?;
    if patterns.rows.is_empty() {
        return Ok(());
    }
    let compared: &[&str] = if patterns.against.is_some() { &["against", "change"] } else { &[] };
    let headings = [&["count"], compared, &["first", "last", "severity", "pattern"]].concat();
    let time = |time: Option<Time>| time.map_or(String::new(), |time| time.readable(zone)[..19].to_owned());
    let row = |row: &PatternRow| {
        let counts = [Some(row.count), row.against].into_iter().flatten().map(grouped);
        let change = patterns.change(row).map(|change| change.name().to_owned());
        let severity = row.severity.map_or(String::new(), |severity| severity.to_string());
        let rest = [time(row.first), time(row.last), severity, row.pattern.clone()];
        counts.chain(change).chain(rest).collect()
    };
    out.line("")?;
    out.grid(&headings, patterns.rows.iter().map(row))
}
