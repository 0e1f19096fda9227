//! Text log formats. They are data: a pattern, and sample lines that prove it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{CaptureLocations, Regex};
use serde::Deserialize;
use toml::Spanned;

use super::ModelFile;
use crate::error::Result;
use crate::event::{FoundTime, WrittenTime};
use crate::wording::regex_problem;

/// What `{level}` stands for in a pattern.
pub(crate) const LEVEL_PATTERN: &str = "(?:TRACE|DEBUG|INFO|NOTICE|WARNING|WARN|ERROR|SEVERE|CRITICAL|FATAL)";

/// No pattern knows every way to write a time. So the reader of written times finds it, and the pattern is shown
/// the line with this character in place of each of its bytes. That is what `{time}` matches.
const TIME_MASK: char = '\x1a';
/// `{time}` may be any of the first few times in a line.
const MOST_TIMES_TRIED: usize = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FormatDeclaration {
    name: Spanned<String>,
    pattern: Spanned<String>,
    shortcut: Option<Spanned<String>>,
    #[serde(default)]
    details: Vec<Spanned<String>>,
    #[serde(default)]
    program: Vec<String>,
    #[serde(rename = "type")]
    type_field: Option<String>,
    #[serde(default)]
    type_names: BTreeMap<String, String>,
    time_format: Option<String>,
    #[serde(default)]
    keys: Vec<String>,
    multiline: Option<bool>,
    #[serde(default)]
    blocks: bool,
    find_ids: Option<bool>,
    #[serde(default)]
    pairs_follow: bool,
    #[serde(default)]
    pairs_are_fields: bool,
    #[serde(default)]
    groups_are_fields: bool,
    samples: Spanned<Vec<Spanned<String>>>,
}

#[derive(Clone, Debug)]
pub(crate) struct TextFormat {
    pub name: String,
    /// Matches the first line of an event.
    pattern: Pattern,
    /// Finds the same in the commonest lines. Without choices to take back, it is several times as quick.
    shortcut: Option<Pattern>,
    /// How often the pattern has `{time}`.
    times: usize,
    /// Patterns that may match anywhere in an event, for more attributes.
    details: Vec<Regex>,
    /// The programs whose messages in a syslog have this format, by how their names begin.
    pub programs: Vec<String>,
    pub type_field: Option<String>,
    /// What codes in the type field stand for.
    pub type_names: BTreeMap<String, String>,
    pub time_format: Option<String>,
    /// The attributes that link events, the case's first.
    pub keys: Vec<String>,
    /// Whether a line that does not match continues the event before it.
    pub is_multiline: bool,
    /// Whether every event has several lines, and only the pattern opens one.
    pub has_blocks: bool,
    /// Whether ids and `key=value` pairs in the text become attributes.
    pub finds_ids: bool,
    /// Whether pairs after the end of the match do, though `finds_ids` is off.
    pub pairs_follow: bool,
    /// Whether the line is all `key=value` pairs, among which are its type and time.
    pub pairs_are_fields: bool,
    /// Whether the line only wraps its groups, and is not kept itself.
    pub groups_are_fields: bool,
    pub is_built_in: bool,
}

#[derive(Clone, Debug)]
struct Pattern {
    regex: Regex,
    /// The number of each named group, and its attribute.
    attributes: Vec<(usize, String)>,
}

/// Where a format's groups matched, and room for the masked line. It is reused from line to line.
pub(crate) struct Groups {
    of_pattern: CaptureLocations,
    of_shortcut: Option<CaptureLocations>,
    took_shortcut: bool,
    masked: String,
}

impl TextFormat {
    /// The last one is the general format, which takes any line with a time in it.
    pub fn built_in() -> &'static [Self] {
        static FORMATS: LazyLock<Vec<TextFormat>> = LazyLock::new(|| {
            // Unicode's class of word characters would make up most of the time that compiling the patterns takes.
            let text = include_str!("../../assets/text-formats.toml").replace(r"\w", "[[:word:]]");
            let formats = ModelFile::new("text-formats.toml", text).text_formats();
            let formats = formats.expect("the built-in formats are checked by a test");
            formats.into_iter().map(|format| TextFormat { is_built_in: true, ..format }).collect()
        });
        &FORMATS
    }

    pub(super) fn check(declared: &FormatDeclaration, file: &ModelFile) -> Result<Self> {
        let pattern = |text| compiled(text, file).map(|regex| Pattern { attributes: attributes(&regex), regex });
        let format = Self {
            name: declared.name.get_ref().clone(),
            pattern: pattern(&declared.pattern)?,
            shortcut: declared.shortcut.as_ref().map(pattern).transpose()?,
            times: declared.pattern.get_ref().matches("{time}").count(),
            details: declared.details.iter().map(|detail| compiled(detail, file)).collect::<Result<_>>()?,
            programs: declared.program.clone(),
            type_field: declared.type_field.clone(),
            type_names: declared.type_names.clone(),
            time_format: declared.time_format.clone(),
            keys: declared.keys.clone(),
            is_multiline: declared.multiline.unwrap_or(true),
            has_blocks: declared.blocks,
            finds_ids: declared.find_ids.unwrap_or(true),
            pairs_follow: declared.pairs_follow,
            pairs_are_fields: declared.pairs_are_fields,
            groups_are_fields: declared.groups_are_fields,
            is_built_in: false,
        };
        let samples = &declared.samples;
        if samples.get_ref().is_empty() {
            return Err(file.error_at(samples.span().start, "a format needs a sample line. Copy one from the log"));
        }
        let fits = |sample: &str| format.is_match(sample.lines().next().unwrap_or_default(), &mut String::new());
        if let Some(sample) = samples.get_ref().iter().find(|sample| !fits(sample.get_ref())) {
            let problem =
                format!("the pattern of format `{}` does not match this sample. Mend one of them", format.name);
            return Err(file.error_at(sample.span().start, problem));
        }
        Ok(format)
    }

    pub fn has_group(&self, name: &str) -> bool {
        self.pattern.attributes.iter().any(|(_, own)| own == name)
    }

    /// Whether it can be the format of a file, and not only of what a program says in a syslog.
    pub fn stands_alone(&self) -> bool {
        self.programs.is_empty() || self.has_group("time")
    }

    pub fn groups(&self) -> Groups {
        let places = |pattern: &Pattern| pattern.regex.capture_locations();
        Groups {
            of_pattern: places(&self.pattern),
            of_shortcut: self.shortcut.as_ref().map(places),
            took_shortcut: false,
            masked: String::new(),
        }
    }

    pub fn is_match(&self, line: &str, scratch: &mut String) -> bool {
        self.with_times_masked(line, scratch, |line| self.pattern.regex.is_match(line).then_some(())).is_some()
    }

    /// Fills `groups`, and returns where the match ends.
    pub fn capture(&self, line: &str, groups: &mut Groups) -> Option<usize> {
        let Groups { of_pattern, of_shortcut, took_shortcut, masked } = groups;
        let end = self.with_times_masked(line, masked, |line| {
            let shortcut = self.shortcut.as_ref().zip(of_shortcut.as_mut());
            let found = shortcut.and_then(|(shortcut, places)| shortcut.regex.captures_read(places, line));
            *took_shortcut = found.is_some();
            Some(found.or_else(|| self.pattern.regex.captures_read(of_pattern, line))?.end())
        })?;
        Some(line.floor_char_boundary(end))
    }

    /// The attributes and their texts, after [`capture`](Self::capture) has matched `line`.
    pub fn found<'l>(&self, line: &'l str, groups: &Groups) -> impl Iterator<Item = (&str, &'l str)> {
        let shortcut = self.shortcut.as_ref().zip(groups.of_shortcut.as_ref()).filter(|_| groups.took_shortcut);
        let (pattern, places) = shortcut.unwrap_or((&self.pattern, &groups.of_pattern));
        pattern.attributes.iter().filter_map(|(number, name)| {
            let (start, end) = places.get(*number)?;
            Some((name.as_str(), line.get(start..end)?))
        })
    }

    /// The text of one attribute in `line`.
    pub fn group<'l>(&self, line: &'l str, wanted: &str) -> Option<&'l str> {
        let mut groups = self.groups();
        self.capture(line, &mut groups)?;
        self.found(line, &groups).find(|(name, _)| *name == wanted).map(|(_, text)| text)
    }

    pub fn details_in<'t>(&self, text: &'t str) -> impl Iterator<Item = (&str, &'t str)> {
        let matches = self.details.iter().filter_map(|detail| Some((detail, detail.captures(text)?)));
        matches.flat_map(|(detail, found)| {
            detail.capture_names().flatten().filter_map(move |name| Some((name, found.name(name)?.as_str())))
        })
    }

    /// Runs `attempt` on the line with each of its times masked in turn, until it succeeds.
    fn with_times_masked<T>(
        &self,
        line: &str,
        masked: &mut String,
        mut attempt: impl FnMut(&str) -> Option<T>,
    ) -> Option<T> {
        for FoundTime { span, clock_end } in times(line, 0).take(MOST_TIMES_TRIED * self.times.min(1)) {
            // A pattern may spell out the zone itself.
            for end in [span.end].into_iter().chain((clock_end < span.end).then_some(clock_end)) {
                masked.clear();
                push_masked(masked, line, span.start..end);
                times(line, span.end).take(self.times - 1).for_each(|later| push_masked(masked, line, later.span));
                masked.push_str(&line[masked.len()..]);
                if let found @ Some(_) = attempt(masked) {
                    return found;
                }
            }
        }
        attempt(line)
    }
}

fn times(line: &str, mut from: usize) -> impl Iterator<Item = FoundTime> {
    std::iter::from_fn(move || WrittenTime::find(line, from).inspect(|time| from = time.span.end))
}

/// Copies `line` up to the end of `time`.
fn push_masked(masked: &mut String, line: &str, time: Range<usize>) {
    masked.push_str(&line[masked.len()..time.start]);
    masked.extend(std::iter::repeat_n(TIME_MASK, time.len()));
}

fn compiled(pattern: &Spanned<String>, file: &ModelFile) -> Result<Regex> {
    let expanded = pattern.get_ref().replace("{time}", &format!("(?:{TIME_MASK}+)")).replace("{level}", LEVEL_PATTERN);
    // ASCII classes and word boundaries keep the regex on its fast engines, and logs' structure is ASCII.
    let expanded = expanded.replace(r"\\", r"\x5c").replace(r"\d", "[0-9]").replace(r"\b", r"(?-u:\b)");
    Regex::new(&expanded).map_err(|error| file.error_at(pattern.span().start, regex_problem(&error)))
}

/// A pattern cannot use a name twice, so `thread2` and `thread3` are other places for `thread`.
fn attributes(pattern: &Regex) -> Vec<(usize, String)> {
    let is_group = |name: &&str| pattern.capture_names().flatten().any(|other| other == *name);
    let attribute = |name: &str| name.strip_suffix(['2', '3', '4']).filter(is_group).unwrap_or(name).to_owned();
    pattern.capture_names().enumerate().filter_map(|(number, name)| Some((number, attribute(name?)))).collect()
}

impl ModelFile {
    /// The text formats that the model declares. They are needed before the rest of it can be checked.
    pub(crate) fn text_formats(&self) -> Result<Vec<TextFormat>> {
        let file = self.as_toml()?;
        super::read::declarations(&file)?.format.iter().map(|declared| TextFormat::check(declared, &file)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shortcut_finds_what_the_whole_pattern_does() {
        const LINE: &str =
            r#"192.0.2.7 - ann [25/Mar/2024:07:05:00 -0700] "GET /a?b=1 HTTP/1.1" 200 23 "-" "B (X)" "-""#;
        let quick = TextFormat::built_in().iter().find(|format| format.shortcut.is_some()).unwrap();
        let (plain, mut random, mut shortcuts) =
            (TextFormat { shortcut: None, ..quick.clone() }, fastrand::Rng::with_seed(1), 0);
        for _ in 0..4000 {
            let mut line = LINE[..[LINE.len(), LINE.len() - 4, 70][random.usize(..3)]].to_owned();
            for _ in 0..random.usize(..4) {
                let at = line.floor_char_boundary(random.usize(..=line.len()));
                line.insert_str(
                    at,
                    [" ", "\"", "\\", ",", "]", "[", "7", "é", "\t", "\" 200 1", " x"][random.usize(..11)],
                );
            }
            let [found, expected] = [quick, &plain].map(|format| {
                let mut groups = format.groups();
                let end = format.capture(&line, &mut groups)?;
                shortcuts += usize::from(groups.took_shortcut);
                Some((end, format!("{:?}", Vec::from_iter(format.found(&line, &groups)))))
            });
            assert_eq!(found, expected, "{line}");
        }
        assert!(shortcuts > 1000);
    }
}
