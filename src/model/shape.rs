//! How the rows of a table become events: the model's `[[source]]`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use toml::Spanned;
use toml_edit::{Array, InlineTable, Table};

use super::ModelFile;
use super::table_name::is_match;
use crate::error::Result;
use crate::event::{MICROS_PER_SECOND, Zone, parse_span, readable_span};
use crate::sorting::Arrange;

/// Pairs in the order in which the model lists them.
pub(crate) type Pairs = Vec<(String, String)>;

/// What is done with the tables that a pattern names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shape {
    /// With `*` for any text.
    pub pattern: String,
    pub output: Output,
    /// A row replaces an earlier one that has the same values in these columns.
    pub identity: Vec<String>,
    /// Each column with its new name.
    pub rename: Pairs,
    /// The attribute that gets a number for each row, where no column tells the rows apart.
    pub row_number: Option<String>,
    /// Columns of keys in which `12.0` stands for `12`.
    pub whole_numbers: Vec<String>,
    pub zone: Option<Zone>,
    /// Added to every time.
    pub clock_micros: i64,
}

/// What the rows become.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    /// An event each. What is not given stays as the source was read.
    Events { event_type: EventType, time: Option<String> },
    /// An event for each filled time: each column with its type.
    Steps(Pairs),
    /// Attributes of other events: each key column with the events' attribute. With no key the rows are only kept.
    Lookup { keys: Pairs, lines: Option<bool> },
}

#[derive(Clone, Debug, PartialEq)]
pub enum EventType {
    AsRead,
    Named(String),
    FromColumn(String),
}

impl Default for Output {
    fn default() -> Self {
        Self::Events { event_type: EventType::AsRead, time: None }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SourceDeclaration {
    #[serde(rename = "match")]
    pattern: Spanned<String>,
    steps: Option<Spanned<Mapping>>,
    #[serde(rename = "type")]
    event_type: Option<Spanned<String>>,
    type_from: Option<Spanned<String>>,
    time: Option<String>,
    lookup: Option<Spanned<Mapping>>,
    lines: Option<Spanned<bool>>,
    identity: Option<Spanned<toml::Value>>,
    rename: Option<Spanned<Mapping>>,
    row_number: Option<String>,
    #[serde(default)]
    whole_numbers: Vec<String>,
    timezone: Option<Spanned<String>>,
    clock: Option<Spanned<String>>,
}

pub(super) type Mapping = BTreeMap<String, Spanned<String>>;

/// The pairs as they stand in the file, none of them empty.
pub(super) fn pairs(mapping: &Mapping, file: &ModelFile) -> Result<Pairs> {
    let mut entries: Vec<_> = mapping.iter().collect();
    entries.arrange_by_key(|(_, value)| value.span().start);
    let pair = |(name, value): (&String, &Spanned<String>)| match value.get_ref().trim() {
        "" => {
            Err(file.error_at(value.span().start, format!("`{name}` is given no name. Write one between the quotes")))
        }
        text => Ok((name.clone(), text.to_owned())),
    };
    entries.into_iter().map(pair).collect()
}

impl SourceDeclaration {
    fn output(&self, file: &ModelFile) -> Result<Output> {
        let error = |problem: &str| file.error_at(self.pattern.span().start, problem);
        let text = |value: &Spanned<String>| match value.get_ref().trim() {
            "" => Err(file.error_at(value.span().start, "the name is empty. Write one between the quotes")),
            text => Ok(text.to_owned()),
        };
        let time = self.time.clone();
        match (&self.steps, &self.event_type, &self.type_from, &self.lookup) {
            (.., None) if self.lines.is_some() => {
                Err(error("`lines` belongs to a look-up. Add `lookup`, or remove it"))
            }
            (None, None, None, None) => Ok(Output::Events { event_type: EventType::AsRead, time }),
            (None, Some(name), None, None) => Ok(Output::Events { event_type: EventType::Named(text(name)?), time }),
            (None, None, Some(name), None) => {
                Ok(Output::Events { event_type: EventType::FromColumn(text(name)?), time })
            }
            _ if time.is_some() => Err(error("`time` goes with `type` or `type_from` alone. Remove it")),
            (Some(steps), None, None, None) if steps.get_ref().is_empty() => {
                Err(error(r#"`steps` is empty. Write it as { ordered_at = "Ordered" }"#))
            }
            (Some(steps), None, None, None) => Ok(Output::Steps(pairs(steps.get_ref(), file)?)),
            (None, None, None, Some(keys)) => Ok(Output::Lookup {
                keys: pairs(keys.get_ref(), file)?,
                lines: self.lines.as_ref().map(|lines| *lines.get_ref()),
            }),
            _ => Err(error("a table has one shape. Keep just one of `steps`, `type`, `type_from` and `lookup`")),
        }
    }

    pub fn check(&self, file: &ModelFile) -> Result<Shape> {
        let identity = self.identity.as_ref().map(|identity| {
            super::check::key_attributes(identity.get_ref()).ok_or_else(|| {
                file.error_at(identity.span().start, r#"write identity as "column", or as ["column", "column"]"#)
            })
        });
        let zone = self.timezone.as_ref().map(|zone| {
            zone.get_ref().parse().map_err(|error: crate::Error| file.error_at(zone.span().start, error.to_string()))
        });
        let clock = self.clock.as_ref().map(|clock| {
            let problem = format!("`{}` is not a span. Write it like -90s, 30m or 2h", clock.get_ref());
            parse_clock_offset(clock.get_ref()).ok_or_else(|| file.error_at(clock.span().start, problem))
        });
        let rename = self.rename.as_ref().map_or(Ok(Vec::new()), |rename| pairs(rename.get_ref(), file))?;
        let taken =
            rename.iter().enumerate().find(|(index, (_, new))| rename[..*index].iter().any(|own| own.1 == *new));
        if let Some(((_, (_, name)), place)) = taken.zip(self.rename.as_ref()) {
            return Err(file.error_at(place.span().start, format!("two columns are renamed to `{name}`. Rename one")));
        }
        Ok(Shape {
            pattern: self.pattern.get_ref().trim().to_owned(),
            output: self.output(file)?,
            identity: identity.transpose()?.unwrap_or_default(),
            rename,
            row_number: self.row_number.clone(),
            whole_numbers: self.whole_numbers.clone(),
            zone: zone.transpose()?,
            clock_micros: clock.transpose()?.unwrap_or(0),
        })
    }

    pub fn place(&self) -> usize {
        self.pattern.span().start
    }
}

/// Microseconds for `-90s` or `+2h`.
pub(crate) fn parse_clock_offset(text: &str) -> Option<i64> {
    let (sign, span) = text.trim().strip_prefix('-').map_or((1.0, text.trim()), |span| (-1.0, span));
    parse_span(span.trim_start_matches('+')).map(|seconds| (sign * seconds * MICROS_PER_SECOND as f64).round() as i64)
}

impl Shape {
    pub(crate) fn new(pattern: impl Into<String>) -> Self {
        Self { pattern: pattern.into(), ..Self::default() }
    }

    pub(crate) fn is_lookup(&self) -> bool {
        matches!(self.output, Output::Lookup { .. })
    }

    /// Whether a new row can change events that exist.
    pub(crate) fn reaches_back(&self) -> bool {
        self.is_lookup() || !self.identity.is_empty()
    }

    /// The name that a column has on events.
    pub(crate) fn renamed<'a>(&'a self, column: &'a str) -> &'a str {
        self.rename.iter().find(|(old, _)| crate::event::is_named(column, old)).map_or(column, |(_, new)| new)
    }

    /// The columns without which it makes no sense.
    pub(crate) fn needed_columns(&self) -> Vec<&str> {
        let own: Vec<&String> = match &self.output {
            Output::Events { event_type: EventType::FromColumn(column), time } => time.iter().chain([column]).collect(),
            Output::Events { time, .. } => time.iter().collect(),
            Output::Steps(pairs) | Output::Lookup { keys: pairs, .. } => pairs.iter().map(|pair| &pair.0).collect(),
        };
        own.into_iter().chain(&self.identity).map(String::as_str).collect()
    }

    pub(super) fn write_to(&self, table: &mut Table) {
        let inline = |pairs: &Pairs| InlineTable::from_iter(pairs.iter().map(|(name, value)| (name, value.as_str())));
        table.clear();
        let mut set = |name: &str, value: toml_edit::Value| _ = table.insert(name, value.into());
        set("match", self.pattern.as_str().into());
        match &self.output {
            Output::Events { event_type, time } => {
                match event_type {
                    EventType::AsRead => {}
                    EventType::Named(name) => set("type", name.into()),
                    EventType::FromColumn(column) => set("type_from", column.into()),
                }
                time.iter().for_each(|column| set("time", column.into()));
            }
            Output::Steps(steps) => set("steps", inline(steps).into()),
            Output::Lookup { keys, lines } => {
                set("lookup", inline(keys).into());
                lines.iter().for_each(|&lines| set("lines", lines.into()));
            }
        }
        match self.identity.as_slice() {
            [] => {}
            [only] => set("identity", only.into()),
            several => set("identity", Array::from_iter(several).into()),
        }
        if !self.rename.is_empty() {
            set("rename", inline(&self.rename).into());
        }
        self.row_number.iter().for_each(|name| set("row_number", name.into()));
        if !self.whole_numbers.is_empty() {
            set("whole_numbers", Array::from_iter(&self.whole_numbers).into());
        }
        self.zone.iter().for_each(|zone| set("timezone", zone.to_string().into()));
        if self.clock_micros != 0 {
            set("clock", format!("{}s", self.clock_micros as f64 / MICROS_PER_SECOND as f64).into());
        }
    }
}

/// In words, for reports.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed =
            |pairs: &Pairs, one: fn(&(String, String)) -> String| Vec::from_iter(pairs.iter().map(one)).join(", ");
        let mut parts = vec![match &self.output {
            Output::Events { event_type: EventType::AsRead, .. } => "an event for each row".to_owned(),
            Output::Events { event_type: EventType::Named(name), .. } => format!("one step, {name}"),
            Output::Events { event_type: EventType::FromColumn(column), .. } => format!("steps named by `{column}`"),
            Output::Steps(steps) => format!("steps {}", listed(steps, |(column, name)| format!("{name} (`{column}`)"))),
            Output::Lookup { keys, .. } if keys.is_empty() => "kept, but joined to nothing".to_owned(),
            Output::Lookup { keys, lines } => {
                let kind = if *lines == Some(true) { "lines" } else { "a look-up" };
                format!("{kind} by {}", listed(keys, |(_, attribute)| format!("`{attribute}`")))
            }
        }];
        parts.extend((!self.identity.is_empty()).then(|| format!("a row for each `{}`", self.identity.join("`, `"))));
        parts.extend(self.zone.iter().map(|zone| format!("times in {zone}")));
        let clock = readable_span(self.clock_micros as f64 / MICROS_PER_SECOND as f64);
        parts.extend((self.clock_micros != 0).then(|| format!("clock moved by {clock}")));
        f.write_str(&parts.join("; "))
    }
}

/// The shape for a source. Of several that match, the one that spells out most of the name has it.
pub(crate) fn shape_for<'a>(shapes: &'a [Shape], source: &str) -> Option<&'a Shape> {
    let matching = shapes.iter().rev().filter(|shape| is_match(&shape.pattern, source));
    matching.max_by_key(|shape| shape.pattern.replace('*', "").len())
}
