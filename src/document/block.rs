//! The pieces of which every answer in a report is made.

use crate::report::Table;

pub(crate) enum Block {
    /// Plain text, which may be the user's.
    Paragraph(String),
    /// A caveat, in smaller type.
    Note(String),
    /// A few numbers side by side.
    Figures(Vec<KeyFigure>),
    Table(Table),
    /// A whole `<svg>` element with a `viewBox`, drawn for a white page, with its texts escaped.
    Picture(String),
}

/// `Median duration`, `3 d 4 h`.
pub(crate) struct KeyFigure {
    pub label: String,
    pub value: String,
}
