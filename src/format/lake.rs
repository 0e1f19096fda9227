//! What an export to a lake and an import from it agree on.

use std::path::PathBuf;

use super::Source;

/// An empty file at the top. Engines pass over names that begin with an underscore.
pub(crate) const MARKER: &str = "_eventcloud_lake";
pub(crate) const EVENTS: &str = "events";
pub(crate) const INSTANCES: &str = "instances";
pub(crate) const MODEL: &str = "model.toml";
/// In a file's footer, a JSON list of the columns that are no attributes.
pub(crate) const DERIVED_COLUMNS: &str = "eventcloud:derived";

/// The model of the lake among whose events the source lies.
pub(crate) fn model_of(source: &Source) -> Option<PathBuf> {
    let lake = source.path().ancestors().nth(3).filter(|folder| folder.join(MARKER).is_file())?;
    Some(lake.join(MODEL)).filter(|model| model.is_file())
}
