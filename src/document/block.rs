//! The pieces of which every answer in a report is made.

use crate::report::Table;

pub(crate) enum Block {
    /// Above one of several pieces.
    Heading(String),
    /// Plain text, which may be the user's.
    Paragraph(String),
    /// A caveat, in smaller type.
    Note(String),
    /// A few numbers side by side.
    Figures(Vec<KeyFigure>),
    Table(Table),
    /// The figures behind a picture. A workbook has them, and a page does not.
    Data(Table),
    /// A whole `<svg>` element with a `viewBox`, drawn for a white page, with its texts escaped.
    Picture(String),
}

impl Block {
    pub fn table(&self) -> Option<&Table> {
        if let Self::Table(table) | Self::Data(table) = self { Some(table) } else { None }
    }
}

/// `Median duration`, `3 d 4 h`.
pub(crate) struct KeyFigure {
    pub label: String,
    pub value: String,
}
