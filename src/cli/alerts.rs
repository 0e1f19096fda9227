//! `eventcloud alerts`.

use anyhow::Result;

use super::open;
use super::output::Output;
use super::table::Destination;
use crate::Zone;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The archive's folder
    archive: std::path::PathBuf,
    /// The zone in which times are shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    timezone: Zone,
    #[command(flatten)]
    destination: Destination,
}

pub(super) fn alerts(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let archive = open(&arguments.archive)?;
    let table = archive.alerts(&arguments.timezone)?;
    if table.row_count() == 0 && arguments.destination.is_for_reading(out) {
        let has_none = archive.info().alerts.is_empty();
        return out.line(if has_none {
            "The model declares no alerts. Add an [[alert]] with `model --apply`"
        } else {
            "No alert is raised"
        });
    }
    arguments.destination.deliver(&table, &arguments.timezone, out)
}
