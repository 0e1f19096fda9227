//! Layouts of records that are known by their fields. They are data, in `assets/layouts.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Record, Records};
use crate::event::{DurationField, Standard};

/// So many of the first records decide.
const SAMPLE_RECORDS: usize = 20;

/// The head of the data file explains the members.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct KnownLayout {
    name: String,
    has: Vec<String>,
    pub records: Vec<String>,
    pub element: Option<String>,
    time: Vec<String>,
    first_step: Vec<String>,
    time_format: Option<String>,
    end: Option<String>,
    duration: Option<DurationField>,
    #[serde(rename = "type")]
    event_type: Vec<String>,
    type_names: BTreeMap<String, String>,
    pub message: Vec<String>,
    keys: Vec<String>,
    pub payload: bool,
    pub partial: Option<Partial>,
    pub pairs: Vec<String>,
    pub lookup: Option<Lookup>,
    pub repeats_are_lists: bool,
    #[serde(rename = "sample")]
    _samples: IgnoredAny,
}

/// How a record says that its message goes on in the next.
#[derive(Deserialize)]
pub(super) enum Partial {
    #[serde(rename = "no line end")]
    NoLineEnd,
    #[serde(untagged)]
    Marked { field: String, value: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lookup {
    pub field: String,
    pub table: String,
    /// What the entry is called on the record.
    pub name: String,
}

/// A name in lower case and without punctuation, since programs differ in those.
pub(crate) fn plain_name(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl KnownLayout {
    pub fn all() -> &'static [Self] {
        #[derive(Deserialize)]
        struct File {
            layout: Vec<KnownLayout>,
        }
        static FILE: LazyLock<File> = LazyLock::new(|| {
            toml::from_str(include_str!("../../assets/layouts.toml")).expect("the layouts are checked by a test")
        });
        &FILE.layout
    }

    /// The layout that most of the first records have.
    pub fn of(records: &Records) -> Option<&'static Self> {
        let names: Vec<String> = records.names.iter().map(plain_name).collect();
        let sample: Vec<_> =
            records.iter().filter(|record| record.rejection().is_none()).take(SAMPLE_RECORDS).collect();
        let is_met = |condition: &String| {
            let (wanted, values) = condition.split_once('=').unwrap_or((condition, ""));
            let wanted: Vec<String> = wanted.split('|').map(plain_name).collect();
            let meets = |record: &&Record<'_>| {
                let mut named = record.fields().filter(|field| wanted.contains(&names[field.name as usize]));
                named.any(|field| values.is_empty() || values.split('|').any(|value| value == field.text))
            };
            names.iter().any(|name| wanted.contains(name)) && sample.iter().filter(meets).count() * 2 > sample.len()
        };
        Self::all().iter().find(|layout| layout.has.iter().all(is_met))
    }

    /// Whether the text of a document has the names of the fields. It is asked before there are records.
    pub fn is_suggested_by(&self, head: &str) -> bool {
        let is_there = |name: &str| name.split('.').all(|step| head.contains(step) || head.contains(&snake_case(step)));
        self.has.iter().all(|condition| condition.split('|').any(is_there))
    }

    /// Whether its records are changed after they are read.
    pub fn is_unwrapped(&self) -> bool {
        self.payload || self.repeats_are_lists
    }

    /// Gives the roles to those `fields` that have them. The rest is left to be detected.
    pub fn complete(&self, standard: Standard, fields: &[&str]) -> Standard {
        let plain: Vec<String> = fields.iter().map(|name| plain_name(name)).collect();
        let own = |wanted: &String| {
            let plainly = plain_name(wanted);
            let exact = fields.iter().position(|name| name == wanted);
            exact.or_else(|| plain.iter().position(|name| *name == plainly)).map(|place| fields[place].to_owned())
        };
        let mut times = self.time.iter().filter_map(own);
        let duration = |known: &DurationField| Some(DurationField { name: own(&known.name)?, ..*known });
        Standard {
            layout: Some(self.name.clone()),
            type_field: self.event_type.iter().find_map(own).or(standard.type_field),
            type_names: self.type_names.clone(),
            time_field: times.next(),
            other_time_fields: times.collect(),
            first_step: self.first_step.iter().find_map(own),
            time_format: self.time_format.clone(),
            end_attribute: self.end.as_ref().and_then(own),
            duration_field: self.duration.as_ref().and_then(duration),
            message_field: self.message.iter().find_map(own),
            keys: self.keys.iter().filter_map(own).collect(),
            ..standard
        }
    }
}

/// Protocol Buffers have both spellings in JSON.
fn snake_case(name: &str) -> String {
    let spell = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase());
    name.chars().flat_map(spell).collect()
}
