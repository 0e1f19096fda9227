//! What an export to a lake and an import from it agree on.

/// An empty file at the top. Engines pass over names that begin with an underscore.
pub(crate) const MARKER: &str = "_eventcloud_lake";
pub(crate) const EVENTS: &str = "events";
pub(crate) const INSTANCES: &str = "instances";
/// In a file's footer, a JSON list of the columns that are no attributes.
pub(crate) const DERIVED_COLUMNS: &str = "eventcloud:derived";
