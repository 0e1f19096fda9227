//! What an import can be told instead of detecting it.

use crate::event::Zone;
use crate::format::Format;
use crate::model::ModelFile;

/// The character between the whole part of a number and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `2,697.75`
    Point,
    /// `2.697,75`
    Comma,
}

/// Overrides for an import. Whatever is left unset is detected.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ImportOptions {
    /// Replaces the archive's model.
    pub model: Option<ModelFile>,
    /// Declares, for each attribute, a set of that name over all event types.
    pub keys: Vec<String>,
    /// The format of every source.
    pub format: Option<Format>,
    /// A label such as `windows-1252`.
    pub encoding: Option<String>,
    /// The field that holds the event's type.
    pub type_field: Option<String>,
    /// The field that holds the event's time.
    pub time_field: Option<String>,
    /// A `strftime` layout, or `unix`, `unix-ms`, `unix-us`, `unix-ns` or `serial`.
    pub time_format: Option<String>,
    /// For times that carry no offset. Without it they are read as UTC, with a warning.
    pub zone: Option<Zone>,
    /// For numbers in tables and XML.
    pub decimal_mark: Option<DecimalMark>,
    /// Keeps the apostrophes that guard table cells against spreadsheets.
    pub raw: bool,
}
