//! The fields that every event has without its input naming them.

/// They serve wherever an attribute does, but are neither listed nor exported unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BuiltIn {
    Source,
    SourceLine,
    Severity,
    Pattern,
}

impl BuiltIn {
    /// In the order of their numbers, which are the first of an archive's attributes.
    pub const ALL: [Self; 4] = [Self::Source, Self::SourceLine, Self::Severity, Self::Pattern];

    /// The name that no attribute or metric takes from it.
    pub fn full_name(self) -> &'static str {
        ["builtin.source", "builtin.source_line", "builtin.severity", "builtin.pattern"][self as usize]
    }

    /// The usual name. An attribute or metric that has it too comes first.
    pub fn name(self) -> &'static str {
        &self.full_name()["builtin.".len()..]
    }
}
