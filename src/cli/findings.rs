//! `eventcloud findings`.

use anyhow::Result;

use super::add_to::AddTo;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::table::Destination;
use crate::{CauseQuestion, Findings, FindingsRequest, Question};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Tell among which of the hits this number or span is large, such as duration
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    metric: Option<String>,
    /// Compare the hits only with the rest of what --from, --to, --type and --within leave
    #[arg(long, conflicts_with = "metric")]
    among_filtered: bool,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    add_to: AddTo,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn findings(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let (archive, search, correlation) = arguments.selection.open(&arguments.filters)?;
    let request =
        FindingsRequest { metric: arguments.metric.clone(), among_filtered: arguments.among_filtered, limit: None };
    let results = super::find(&archive, &search)?;
    let findings = with_progress(|progress| results.explain(correlation.as_deref(), &request, progress))?;
    if arguments.destination.is_for_reading(out) {
        print(&findings, out)?;
    } else {
        if findings.findings.is_empty() {
            tell("note", &findings.summary);
        }
        arguments.destination.deliver(&findings.table(&search), &search.zone, out)?;
    }
    arguments.add_to.add(&archive, &search, correlation.as_deref(), Question::Causes(CauseQuestion::Findings(request)))
}

pub(super) fn print(findings: &Findings, out: &mut Output) -> Result<()> {
    out.line(&findings.summary)?;
    for (number, finding) in (1..).zip(&findings.findings) {
        out.section(&format!("{number:>2}. {}", finding.sentence))?;
        finding.remarks().try_for_each(|remark| out.line(&format!("    {remark}")))?;
        out.line(&format!("    Search: {}", finding.query))?;
    }
    if !findings.notes.is_empty() {
        out.line("")?;
    }
    findings.notes.iter().try_for_each(|note| out.line(note))
}
