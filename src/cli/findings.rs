//! `eventcloud findings`.

use anyhow::Result;

use super::filters::{Filters, Selection};
use super::output::{Output, with_progress};
use super::table::Destination;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    filters: Filters,
}

pub(super) fn findings(Arguments { selection, destination, filters }: &Arguments, out: &mut Output) -> Result<()> {
    let (results, correlation) = selection.find(filters)?;
    let findings = with_progress(|progress| results.findings(correlation.as_deref(), progress))?;
    if findings.is_empty() && destination.is_for_reading(out) {
        return out.line("Nothing sets these hits apart from the rest by more than chance would");
    }
    destination.deliver(&results.findings_table(&findings), &filters.timezone, out)
}
