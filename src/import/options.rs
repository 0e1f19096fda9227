//! What an import can be told instead of detecting it.

use crate::event::{Given, Time, Zone};
use crate::model::ModelFile;
use crate::suggest::Choices;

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
    /// Adds patterns to the model whose named groups become attributes.
    pub extractions: Vec<String>,
    /// The format of every source, such as `csv` or `syslog`.
    pub format: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// The year of the first line, in a log whose times have none.
    pub year: Option<i16>,
    /// A label such as `windows-1252`.
    pub encoding: Option<String>,
    /// The field that holds the event's type; empty for none.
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
    /// Leaves out events that equal ones from earlier imports.
    pub skip_duplicates: bool,
    /// Takes the type, time, zone and decimal mark that are unset here from the archive's last such file.
    pub like_earlier: bool,
    /// Adds to the model the shapes, joins and the case that the sources seem to have.
    pub auto: bool,
    /// The key column of the case, where `auto` would take another.
    pub case: Option<String>,
    /// Tables that `auto` is to take as lines, with several rows for a key.
    pub lines: Vec<String>,
    /// Each `TABLE.COLUMN` that `auto` is to take as its table's identity.
    pub identities: Vec<String>,
    /// The number or the name of a source that the new ones replace, all at once or not at all.
    pub replace: Option<String>,
    /// Takes only the records from this time on. Look-ups are taken whole. A follower does not heed it.
    pub from: Option<Time>,
    /// Takes only those before this time.
    pub to: Option<Time>,
    /// What the user has corrected in the window.
    pub(crate) choices: Choices,
    /// Like `like_earlier`, from an earlier reading of this very file.
    pub(crate) resumes: bool,
    pub(crate) most_records: Option<usize>,
}

impl ImportOptions {
    pub(super) fn given(&self) -> Given {
        Given {
            type_field: self.type_field.clone(),
            time_field: self.time_field.clone(),
            time_format: self.time_format.clone(),
            zone: self.zone.as_ref().map(Zone::to_string),
            has_decimal_comma: self.decimal_mark.map(|mark| mark == DecimalMark::Comma),
        }
    }
}
