//! Text log formats. They are data: a pattern, and sample lines that prove it.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use toml::Spanned;

use super::ModelFile;
use crate::error::Result;
use crate::wording::regex_problem;

/// What `{level}` stands for in a pattern.
pub(crate) const LEVEL_PATTERN: &str = "(?:TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|SEVERE|CRITICAL|FATAL)";

/// What `{time}` stands for: a date with a time of day in any common spelling, or a Unix time that opens the line.
fn time_pattern() -> String {
    let month = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)";
    let clock =
        r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?(?: ?(?:Z|UTC|GMT|CES?T|[EP][SD]T)\b| ?[+-]\d\d:?\d\d\b)?";
    let dates = format!(
        r"\d{{4}}[-/.]\d\d?[-/.]\d\d?[T ]|\d{{8}}[T ]|\d\d?[-/.]\d\d?[-/.]\d{{2,4}},? |\d\d?[ /-]{month}[ /-]\d{{4}}[ :]|{month} \d\d?,? \d{{4}},? "
    );
    format!(r"(?:\b(?:{dates}){clock}|\b{month} +\d\d? {clock}(?: (?:19|20)\d\d\b)?|^1\d{{9}}(?:\d{{3}}|\.\d+)?\b)")
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FormatDeclaration {
    name: Spanned<String>,
    pattern: Spanned<String>,
    #[serde(rename = "type")]
    type_field: Option<String>,
    time_format: Option<String>,
    multiline: Option<bool>,
    find_ids: Option<bool>,
    #[serde(default)]
    pairs_are_fields: bool,
    samples: Spanned<Vec<Spanned<String>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct TextFormat {
    pub name: String,
    /// Matches the first line of an event. Its named groups become attributes.
    pub pattern: Regex,
    pub type_field: Option<String>,
    pub time_format: Option<String>,
    /// Whether a line that does not match continues the event before it.
    pub is_multiline: bool,
    /// Whether ids and `key=value` pairs in the text become attributes.
    pub finds_ids: bool,
    /// Whether the line is all `key=value` pairs, among which are its type and time.
    pub pairs_are_fields: bool,
    #[cfg(test)]
    pub samples: Vec<String>,
}

impl TextFormat {
    /// The last one is the general format, which takes any line with a time in it.
    pub fn built_in() -> &'static [Self] {
        static FORMATS: LazyLock<Vec<TextFormat>> = LazyLock::new(|| {
            let file = ModelFile::new("text-formats.toml", include_str!("../../assets/text-formats.toml"));
            file.text_formats().expect("the built-in formats are checked by a test")
        });
        &FORMATS
    }

    pub(super) fn check(declared: &FormatDeclaration, file: &ModelFile) -> Result<Self> {
        let expanded = declared.pattern.get_ref().replace("{time}", &time_pattern()).replace("{level}", LEVEL_PATTERN);
        // ASCII classes and word boundaries keep the regex on its fast engines, and logs' structure is ASCII.
        let expanded = expanded.replace(r"\\", r"\x5c").replace(r"\d", "[0-9]").replace(r"\b", r"(?-u:\b)");
        let pattern = Regex::new(&expanded)
            .map_err(|error| file.error_at(declared.pattern.span().start, regex_problem(&error)))?;
        if declared.samples.get_ref().is_empty() {
            return Err(
                file.error_at(declared.samples.span().start, "a format needs a sample line. Copy one from the log")
            );
        }
        if let Some(sample) = declared.samples.get_ref().iter().find(|sample| !pattern.is_match(sample.get_ref())) {
            return Err(file.error_at(
                sample.span().start,
                format!(
                    "the pattern of format `{}` does not match this sample. Mend one of them",
                    declared.name.get_ref()
                ),
            ));
        }
        Ok(Self {
            name: declared.name.get_ref().clone(),
            pattern,
            type_field: declared.type_field.clone(),
            time_format: declared.time_format.clone(),
            is_multiline: declared.multiline.unwrap_or(true),
            finds_ids: declared.find_ids.unwrap_or(true),
            pairs_are_fields: declared.pairs_are_fields,
            #[cfg(test)]
            samples: declared.samples.get_ref().iter().map(|sample| sample.get_ref().clone()).collect(),
        })
    }
}

impl ModelFile {
    /// The text formats that the model declares. They are needed before the rest of it can be checked.
    pub(crate) fn text_formats(&self) -> Result<Vec<TextFormat>> {
        let file = self.as_toml()?;
        super::read::declarations(&file)?.format.iter().map(|declared| TextFormat::check(declared, &file)).collect()
    }
}
