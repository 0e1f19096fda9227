//! `eventcloud compare`.

use anyhow::Result;

use super::output::Output;

#[derive(clap::Args)]
pub(super) struct Arguments {}

pub(super) fn compare(_arguments: &Arguments, _out: &mut Output) -> Result<()> {
    anyhow::bail!("this command is not built yet")
}
