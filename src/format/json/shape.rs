//! Finds where in a JSON text the events are.

use std::io::BufRead;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::nested::RecordPath;
use crate::error::Result;
use crate::event::WrittenTime;
use crate::format::known_layout::KnownLayout;
use crate::format::tape::Tape;

/// An array under one of these names holds the events, whatever stands beside it.
#[rustfmt::skip]
const ARRAY_NAMES: [&str; 12] =
    ["events", "records", "data", "results", "hits", "logs", "entries", "rows", "value", "spans", "messages", "logevents"];
const DEEPEST_WRAPPER: usize = 3;

#[derive(Clone, Default)]
pub(super) struct Shape {
    /// Whether each line is an object, so that a broken line costs only itself.
    pub is_lines: bool,
    /// The member names that lead to the objects.
    pub path: Vec<String>,
    /// Whether the objects are the members of another, under their ids, and not the elements of an array.
    pub is_keyed: bool,
    /// Where a known layout has its records within each of the objects.
    pub nested: Option<RecordPath>,
}

/// Whether the text is JSON, perhaps after a few lines of banner.
pub(in crate::format) fn is_json(head: &str) -> bool {
    let lines = || head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty()).take(40);
    let objects = lines().filter(|line| opens(line, '{', &['"'])).count();
    opens(head, '{', &['"', '}']) || is_array(head) || objects * 3 >= lines().count()
}

fn opens(text: &str, bracket: char, then: &[char]) -> bool {
    text.trim_start().strip_prefix(bracket).is_some_and(|rest| rest.trim_start().starts_with(then))
}

/// An array of objects, or of arrays of them.
fn is_array(text: &str) -> bool {
    opens(text, '[', &['{', ']']) || text.trim_start().strip_prefix('[').is_some_and(|rest| opens(rest, '[', &['{']))
}

impl Shape {
    pub fn of(head: &str) -> Self {
        let head = head.trim_start();
        let first_line = head.split(['\n', '\r']).next().unwrap_or_default().trim();
        let has_whole_lines =
            head.split(['\n', '\r']).take(40).any(|line| line.starts_with('{') && line.trim_end().ends_with('}'));
        // Below a banner, each line is read by itself.
        let has_banner = !head.starts_with('{') && !is_array(head);
        let first = head.find("\n{").filter(|_| has_banner).map_or(head, |end| &head[end + 1..]);
        let mut survey = Survey::of(first);
        survey.is_alone &= !has_banner;
        survey.is_followed_at_once &= !has_banner;
        let is_document = is_array(head)
            || first_line == "{"
            || survey.is_followed_at_once
            || (first_line.ends_with(',') && first_line.starts_with('{') && !has_whole_lines);
        let plain = Self { is_lines: !is_document, ..Self::default() };

        let layouts = KnownLayout::all().iter().filter(|layout| !layout.records.is_empty());
        let paths = layouts.filter(|layout| layout.is_suggested_by(head)).flat_map(RecordPath::all_of);
        for path in paths {
            match survey.arrays.iter().find_map(|array| Some((array, path.after(&array.path)?))) {
                Some((array, rest)) if survey.is_alone && !path.begins_with_each() => {
                    return Self { path: array.path.clone(), nested: Some(rest), ..Self::default() };
                }
                Some(_) => return Self { is_lines: plain.is_lines && !survey.is_alone, nested: Some(path), ..plain },
                None => {}
            }
        }
        survey.wrapper().unwrap_or(plain)
    }
}

/// What the first object of a text holds.
#[derive(Default)]
struct Survey {
    arrays: Vec<Array>,
    /// The way to the outermost object whose members are events.
    keyed: Option<Vec<String>>,
    top: Members,
    /// Whether nothing follows the object in the head.
    is_alone: bool,
    /// Whether another follows with no line end between them.
    is_followed_at_once: bool,
}

/// An array of objects.
struct Array {
    path: Vec<String>,
    bytes: usize,
    is_whole: bool,
    has_times: bool,
}

/// What the members of one object are like.
#[derive(Clone, Copy, Default)]
struct Members {
    has_time: bool,
    has_type: bool,
    /// A hash of their names.
    names: u64,
}

fn is_time(name: &str, value: &str) -> bool {
    let value = value.trim_matches('"');
    let is_named = || name.starts_with("time") || ["ts", "date", "created", "@timestamp"].contains(&name);
    is_named() || WrittenTime::scan(value).is_some() || (name.ends_with("_at") && value.len() >= 10)
}

impl Survey {
    fn of(head: &str) -> Self {
        let (mut tape, mut survey) = (Tape::over(head), Self::default());
        if head.starts_with('{') && tape.next_json().is_ok() {
            match survey.object(&mut tape, &mut Vec::new()) {
                Ok(top) => {
                    survey.top = top;
                    survey.is_followed_at_once = tape.ahead().is_ok_and(|rest| rest.starts_with(b"{"));
                    survey.is_alone = matches!(tape.next_json(), Ok(None));
                }
                // A broken event unbalances the brackets of the array that holds it.
                Err(_) => survey.is_alone = survey.arrays.iter().any(Array::has_telling_name),
            }
        }
        survey
    }

    /// Where the events are, if the object only wraps them. An event with a list of items has a time of its own.
    fn wrapper(&self) -> Option<Shape> {
        let largest = self.arrays.iter().max_by_key(|array| array.bytes);
        let holds_the_bulk = |path: &&Vec<String>| largest.is_none_or(|array| array.path.starts_with(path));
        if let Some(path) = self.keyed.as_ref().filter(holds_the_bulk).filter(|_| self.is_alone) {
            let is_wrapper = !self.top.has_time || path.last().is_some_and(|name| is_telling(name));
            return is_wrapper.then(|| Shape { path: path.clone(), is_keyed: true, ..Shape::default() });
        }
        let array = largest.filter(|_| self.is_alone)?;
        // No single event is so large that it runs past the head.
        let is_wrapper = !self.top.has_time
            || !array.is_whole
            || (array.has_telling_name() && (array.has_times || !self.top.has_type));
        is_wrapper.then(|| Shape { path: array.path.clone(), ..Shape::default() })
    }

    fn object(&mut self, tape: &mut Tape, path: &mut Vec<String>) -> Result<Members> {
        let (mut own, mut count, mut ids, mut children) = (Members::default(), 0, 0, Vec::new());
        tape.consume(1);
        while let Some((name, first)) = tape.next_json_member()? {
            count += 1;
            ids += usize::from(name.contains(|c: char| c.is_ascii_digit()) || name.len() >= 16);
            own.names = xxh3_64_with_seed(name.as_bytes(), own.names);
            own.has_type |= ["type", "event"].contains(&name.as_str());
            path.push(name);
            if first == b'{' && path.len() < DEEPEST_WRAPPER {
                children.push(self.object(tape, path)?);
            } else {
                let is_whole = tape.read_json_value()?;
                let value = tape.recorded();
                if opens(&value, '[', &['{']) {
                    self.arrays.push(Array {
                        path: path.clone(),
                        bytes: value.len(),
                        is_whole,
                        has_times: has_times(&value),
                    });
                }
                own.has_time |= path.last().is_some_and(|name| is_time(name, &value));
            }
            path.pop();
        }
        if count > 1 && children.len() == count {
            let is_timed = children.iter().filter(|child| child.has_time).count() * 2 > count;
            let is_uniform = children.iter().filter(|child| child.names == children[0].names).count() * 2 > count;
            if [is_timed, is_uniform, ids * 2 > count].iter().filter(|sign| **sign).count() > 1 {
                self.keyed = Some(path.clone());
            }
        }
        Ok(own)
    }
}

fn is_telling(name: &str) -> bool {
    ARRAY_NAMES.contains(&name.to_lowercase().as_str())
}

impl Array {
    fn has_telling_name(&self) -> bool {
        self.path.last().is_some_and(|name| is_telling(name))
    }
}

/// Whether the first object of an array has a time.
fn has_times(array: &str) -> bool {
    type Object = serde_json::Map<String, serde_json::Value>;
    let first = serde_json::Deserializer::from_str(&array[1..]).into_iter::<Object>().next();
    first.and_then(Result::ok).is_some_and(|first| first.iter().any(|(name, value)| is_time(name, &value.to_string())))
}
