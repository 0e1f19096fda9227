//! Reads messages as records. What a message means never depends on those that happen to come with it.
//!
//! Surveying each would be too slow, so JSON objects are read together where, alone, they would have the same fields
//! for type and time. That is found out once for each set of member names.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Broker;
use super::protocol::Message;
use crate::error::{Error, Result};
use crate::follow::post::{MOST_BYTES, Post, format_of};
use crate::format::{Notation, Records};
use crate::import::{BATCH_BYTES, BATCH_RECORDS, ImportOptions};

/// The attribute that tells a message's topic, and its name where the message has one of that name itself.
const TOPIC: [&str; 2] = ["topic", "mqtt_topic"];
/// Where member names are ids, there is no end of sets.
const MOST_NAME_SETS: usize = 10_000;
/// Of a rejected message that is too large to keep.
const KEPT_BYTES: usize = 1 << 16;

/// The fields that hold type and time.
#[derive(Clone, PartialEq, Eq)]
struct Roles(Option<String>, Option<String>);

impl Roles {
    fn of(post: &Post) -> Self {
        Self(post.surveyed.reading.type_field.clone(), post.surveyed.reading.time_field.clone())
    }
}

pub(super) struct MessageReader {
    name: String,
    options: ImportOptions,
    tells_topic: bool,
    is_typed_by_topic: bool,
    /// By the digest of an object's names. `None` where it must be read alone.
    roles: HashMap<u64, Option<Roles>>,
}

impl MessageReader {
    pub fn new(broker: &Broker, options: &ImportOptions) -> Self {
        let mut options = options.clone();
        let is_typed_by_topic = options.type_field.as_deref() == Some(TOPIC[0]);
        if is_typed_by_topic {
            options.type_field = Some(String::new());
        }
        let tells_topic = broker.has_wildcard() || is_typed_by_topic;
        Self { name: broker.to_string(), options, tells_topic, is_typed_by_topic, roles: HashMap::default() }
    }

    /// Every message is in one of the posts, as events or as a rejected record. An empty one only clears a topic.
    pub fn read(&mut self, messages: &[Message]) -> Result<Vec<Post>> {
        let (mut posts, mut rejected) = (Vec::new(), Records::default());
        let mut groups: Vec<(Roles, Vec<&Message>, usize)> = Vec::new();
        let mut take = |reader: &Self, group: &[&Message], roles: Option<&Roles>| {
            match roles.and_then(|roles| reader.read_together(group, roles).ok()) {
                Some(post) => post.add_to(&mut posts),
                None => group.iter().for_each(|message| match reader.read_alone(message) {
                    Ok(post) => post.add_to(&mut posts),
                    Err(reason) => reject(message, &reason, &mut rejected),
                }),
            };
        };
        for message in messages.iter().filter(|own| !own.is_known && !own.payload.trim_ascii().is_empty()) {
            let Some(roles) = self.roles_of(message).cloned() else {
                // Those before it go first, so that events with equal times keep their order.
                groups.drain(..).for_each(|(roles, group, _)| take(self, &group, Some(&roles)));
                take(self, &[message], None);
                continue;
            };
            let has_room = |group: &[_], bytes: usize| group.len() < BATCH_RECORDS && bytes < BATCH_BYTES;
            match groups.iter_mut().find(|(own, group, bytes)| *own == roles && has_room(group, *bytes)) {
                Some((_, group, bytes)) => {
                    group.push(message);
                    *bytes += message.payload.len();
                }
                None => groups.push((roles, vec![message], message.payload.len())),
            }
        }
        groups.iter().for_each(|(roles, group, _)| take(self, group, Some(roles)));
        if rejected.len() > 0 {
            posts.push(Post::of_rejected(&format!("{} (rejected)", self.name), rejected)?);
        }
        Ok(posts)
    }

    /// `None` unless the message is one JSON object that is one event.
    fn roles_of(&mut self, message: &Message) -> Option<&Roles> {
        let text = Some(&message.payload).filter(|text| text.len() <= MOST_BYTES)?;
        let members: BTreeMap<Cow<'_, str>, &RawValue> = serde_json::from_slice(text).ok()?;
        let digest = members.iter().fold(0, |digest: u64, (name, value)| {
            // A member that is null or an empty list cannot tell what it is for.
            let kind = ["null", "\"\"", "[]", "[", "{"].iter().position(|start| value.get().starts_with(start));
            xxh3_64_with_seed(name.as_bytes(), digest.wrapping_add(kind.map_or(0, |kind| kind as u64 + 1)))
        });
        if !self.roles.contains_key(&digest) {
            if self.roles.len() >= MOST_NAME_SETS {
                self.roles.clear();
            }
            self.roles.insert(digest, self.find_roles(message));
        }
        self.roles[&digest].as_ref()
    }

    fn find_roles(&self, message: &Message) -> Option<Roles> {
        let whole = Post::read(&self.name, as_array(&[message]), "json", &self.options).ok()?;
        // An object that holds nothing but a list of events is no event itself.
        let is_wrapper = Post::read(&self.name, message.payload.clone(), "json", &self.options)
            .is_ok_and(|alone| alone.surveyed.fields != whole.surveyed.fields && alone.records.warnings.is_empty());
        (!is_wrapper && whole.surveyed.is_first_accepted).then(|| Roles::of(&whole))
    }

    fn read_together(&self, group: &[&Message], roles: &Roles) -> Result<Post> {
        let mut post = Post::read(&self.name, as_array(group), "json", &self.options)?;
        if Roles::of(&post) != *roles {
            let Roles(type_field, time_field) = roles.clone();
            let options =
                ImportOptions { type_field: type_field.or(Some(String::new())), time_field, ..self.options.clone() };
            post = Post::read(&self.name, as_array(group), "json", &options)?;
        }
        let mut post = self.with_topics(post, |line| group[(line as usize).clamp(1, group.len()) - 1]);
        post.records.renumber(1);
        Ok(post)
    }

    /// An error is the reason to reject it.
    fn read_alone(&self, message: &Message) -> Result<Post, String> {
        if message.payload.len() > MOST_BYTES {
            return Err(format!("it has more than {} MB. Send fewer events at once", MOST_BYTES >> 20));
        }
        let format = format_of(&message.payload).ok_or("it is neither JSON nor XML. Send one of those")?;
        let post =
            Post::read(&self.name, message.payload.clone(), format, &self.options).map_err(|error| match error {
                Error::Input { problem, .. } => problem,
                other => other.to_string(),
            })?;
        let reasons: Option<Vec<_>> = post.records.iter().map(|record| record.rejection()).collect();
        match reasons.as_deref() {
            Some([(reason, _), ..]) => {
                Err(reason.replace("Import the whole file again to add the rest", "Send it whole"))
            }
            _ => Ok(self.with_topics(post, |_| message)),
        }
    }

    fn with_topics<'m>(&self, mut post: Post, message_at: impl Fn(u64) -> &'m Message) -> Post {
        if self.tells_topic {
            let mut read = std::mem::take(&mut post.records);
            post.records.append_with(&mut read, |records, record| {
                records.push_all(record);
                let name = TOPIC[usize::from(record.field(TOPIC[0]).is_some())];
                records.push(name, &message_at(record.line()).topic, Notation::Text, false);
            });
        }
        if self.is_typed_by_topic {
            post.surveyed.reading.type_field = Some(TOPIC[0].into());
        }
        post
    }
}

/// Each object on a line of its own, by which its record is traced to it. In sound JSON a line end is only a space.
fn as_array(objects: &[&Message]) -> Vec<u8> {
    let mut text = Vec::new();
    for message in objects {
        text.extend(if text.is_empty() { &b"["[..] } else { b",\n" });
        text.extend(message.payload.iter().filter(|byte| !b"\r\n".contains(byte)));
    }
    text.push(b']');
    text
}

fn reject(message: &Message, reason: &str, rejected: &mut Records) {
    let kept = if message.payload.len() > MOST_BYTES { &message.payload[..KEPT_BYTES] } else { &message.payload };
    rejected.reject(1, format!("in a message on `{}`, {reason}", message.topic), &String::from_utf8_lossy(kept));
}
