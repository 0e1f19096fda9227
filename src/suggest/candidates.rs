//! Judges attributes by their names and values, and groups those that hold the same keys.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::Hints;
use super::names::{Name, is_in};
use super::trial::Sample;
use crate::event::{Catalog, Entry, Kind};
use crate::index::words::name_words;
use crate::model::KeyChoice;
use crate::report::Scale;
use crate::sorting::Arrange;
use crate::wording::counted;

const KEY_WORDS: &str = "id ids key no nr number ref guid uuid case session trace order ticket client customer user login ip req request instance blk hex";
const MEASURE_WORDS: &str = "amount cost costs price total bytes size length len count quantity qty age status code port duration index line row version score";
const CLASSIFIER_WORDS: &str = "type variant template url severity level priority flag flags flg";
/// What goes through a system once, and so is a log's case.
const REQUEST_WORDS: &str = "req request queue correlation transaction txn job";
/// Below this many values there are no statistics, and names and shapes must do.
const FEW_VALUES: usize = 50;
const FEWEST_KEYS: usize = 5;
const LONGEST_KEY: usize = 128;
/// A set with more types than this is written with `*`.
const MOST_LISTED_TYPES: usize = 12;

#[derive(Default)]
struct Occurrence {
    count: u32,
    /// Places in event order.
    first: u32,
    last: u32,
}

struct Attribute<'a> {
    name: &'a str,
    words: Vec<String>,
    values: HashMap<&'a str, Occurrence>,
    occurrences: usize,
    /// Fewer than the occurrences where an event has several values.
    events: usize,
    types: BTreeSet<u32>,
    /// The lowest and highest value, if all are integers.
    range: Option<(i64, i64)>,
}

/// The key choices of each likely set with what speaks for it, the likeliest first.
pub(super) fn candidate_sets(sample: &Sample, hints: &Hints) -> Vec<(Vec<KeyChoice>, String)> {
    let (places, catalog) = (sample.places_in_event_order(), &sample.catalog());
    let attributes =
        (0..catalog.attributes.len() as u32).filter_map(|number| Attribute::read(sample, catalog, number, &places));
    let hint = |member: &Attribute<'_>| hints.keys.iter().position(|hint| hint == member.name);
    let mut groups: Vec<Vec<Attribute<'_>>> = Vec::new();
    let request_noun =
        |member: &Attribute<'_>| Name::of_column(member.name).request_noun().filter(|_| hints.are_mixed_logs);
    for attribute in attributes.filter(|own| hint(own).is_some() || request_noun(own).is_some() || own.may_hold_keys())
    {
        // The beginnings of two logs may be days apart, and then only the names tell.
        let is_named_alike = |member: &Attribute<'_>| {
            request_noun(member).is_some()
                && request_noun(member) == request_noun(&attribute)
                && member.is_shaped_like(&attribute)
        };
        let belongs = |member: &Attribute<'_>| member.shares_keys_with(&attribute) || is_named_alike(member);
        match groups.iter_mut().find(|group| group.iter().any(belongs)) {
            Some(group) => group.push(attribute),
            None => groups.push(vec![attribute]),
        }
    }
    // A key that never repeats links nothing, and one with a single value links everything.
    groups.retain(|group| {
        let Attribute { values, occurrences, .. } = &group[0];
        let is_hinted = hint(&group[0]).is_some();
        group.len() > 1 || (values.len() < *occurrences && (values.len() > 1 || *occurrences < FEW_VALUES || is_hinted))
    });
    groups.arrange_by_key(|group| {
        let names = || group.iter().map(|member| Name(member.words.clone()));
        let is_party = names().all(|name| name.is_party() || name.is_address() || name.0 == ["pid"]);
        let is_named_id = group.iter().any(|member| member.words.last().is_some_and(|last| last == "id"));
        let types: BTreeSet<u32> = group.iter().flat_map(|member| &member.types).copied().collect();
        let (occurrences, distinct) =
            (group.iter().map(|member| member.occurrences).sum::<usize>(), group[0].values.len());
        // Of the rest, the best is on many events and makes many small groups.
        let linked = (occurrences - distinct).min(distinct * 20);
        // Of a table's id columns the leftmost is the likeliest case, and the sort keeps their order.
        let is_id_column = is_named_id && occurrences >= places.len();
        let is_request = names().any(|name| name.subject().last().is_some_and(|last| is_in(REQUEST_WORDS, last)));
        let is_rare = occurrences * 50 < places.len();
        let likelihood = (
            names().any(|name| name.is_case()),
            !is_rare,
            !is_party,
            is_request && !is_id_column,
            is_id_column,
            is_id_column || types.len() > 1,
            if is_id_column { 0 } else { linked },
        );
        let is_named = group.iter().any(|member| request_noun(member).is_some());
        let is_passed_on = hints.are_mixed_logs && !is_rare && !is_party && (is_named || group.len() > 1);
        let first_hint = group.iter().filter_map(hint).min().unwrap_or(usize::MAX);
        (!(is_passed_on && is_named), !is_passed_on, first_hint, std::cmp::Reverse(likelihood))
    });
    // A set is named after its first attribute.
    groups.iter_mut().for_each(|group| {
        group.arrange_by_key(|member| {
            std::cmp::Reverse((request_noun(member).map(|_| member.name.len()), member.types.len()))
        })
    });
    let described =
        |group: &Vec<Attribute<'_>>| (key_choices(group, catalog, hints), evidence(group, hint(&group[0]).is_some()));
    groups.iter().map(described).collect()
}

fn evidence(group: &[Attribute<'_>], is_hinted: bool) -> String {
    let [first, second, ..] = group else {
        let Attribute { name, values, events, .. } = &group[0];
        let known = if is_hinted { ", and is a key of this layout" } else { "" };
        return format!(
            "`{name}` has {} on {}{known}",
            counted(values.len() as u64, "value"),
            counted(*events as u64, "event")
        );
    };
    let shared = second.values.keys().filter(|value| first.values.contains_key(*value)).count();
    if shared * 2 < second.values.len().min(first.values.len()) {
        return format!("`{}` and `{}` are named and shaped alike", first.name, second.name);
    }
    let share = Scale::Share.show_figure(Some(shared as f64 / second.values.len() as f64));
    format!("{share} of the values of `{}` are in `{}`", second.name, first.name)
}

fn key_choices(group: &[Attribute<'_>], catalog: &Catalog, hints: &Hints) -> Vec<KeyChoice> {
    let choice = |event_type: &str, members: Vec<&Attribute<'_>>| KeyChoice {
        event_type: event_type.into(),
        attributes: members.iter().map(|member| member.name.to_owned()).collect(),
    };
    let mut types: Vec<u32> = Vec::new();
    for event_type in group.iter().flat_map(|member| &member.types) {
        types.extend((!types.contains(event_type)).then_some(*event_type));
    }
    // A log's types are its levels, and the first error may come long after the sample.
    if group.len() == 1 || hints.are_mixed_logs || types.len() > MOST_LISTED_TYPES {
        return vec![choice("*", group.iter().collect())];
    }
    types
        .into_iter()
        .map(|number| {
            choice(catalog.types.get(number), group.iter().filter(|member| member.types.contains(&number)).collect())
        })
        .collect()
}

impl<'a> Attribute<'a> {
    /// `None` for an attribute whose kind of value is never a key.
    fn read(sample: &'a Sample, catalog: &'a Catalog, number: u32, places: &[u32]) -> Option<Self> {
        let name = catalog.attributes.get(number);
        let kinds = catalog.attribute_uses[number as usize].kinds;
        if [Kind::Decimal, Kind::Time, Kind::Boolean].iter().any(|kind| kind.is_among(kinds))
            || catalog.attribute_uses[number as usize].is_looked_up
            || name == "ocel:undeclared"
        {
            return None;
        }
        let words = name_words(name);
        let types = (0..)
            .zip(&catalog.attributes_of_type)
            .filter(|(_, attributes)| attributes.contains(&number))
            .map(|(event_type, _)| event_type)
            .collect();
        let mut attribute =
            Self { name, words, values: HashMap::default(), occurrences: 0, events: 0, types, range: None };
        for (first, column) in sample.columns(name) {
            for (row, code) in column.cells() {
                let before = attribute.occurrences;
                for text in column
                    .scalars(&code)
                    .iter()
                    .map(|&scalar| column.text(scalar).trim())
                    .filter(|text| !["", "-", "null", "N/A"].contains(text))
                {
                    if text.len() > LONGEST_KEY {
                        return None;
                    }
                    let place = places[first + row];
                    let seen =
                        attribute.values.entry(text).or_insert(Occurrence { count: 0, first: place, last: place });
                    *seen =
                        Occurrence { count: seen.count + 1, first: seen.first.min(place), last: seen.last.max(place) };
                    attribute.occurrences += 1;
                }
                attribute.events += usize::from(attribute.occurrences > before);
            }
        }
        let integers: Option<Vec<i64>> = attribute
            .values
            .keys()
            .map(|text| text.parse().ok().filter(|_| Entry::infer(text) == Entry::Integer))
            .collect();
        attribute.range = integers.and_then(|integers| Some((*integers.iter().min()?, *integers.iter().max()?)));
        (attribute.occurrences > 0).then_some(attribute)
    }

    fn may_hold_keys(&self) -> bool {
        let last = self.words.last().map_or("", String::as_str);
        let is_in = |list: &str| list.split(' ').any(|word| word == last);
        let is_classifier = self.words.iter().any(|word| CLASSIFIER_WORDS.split(' ').any(|known| known == word));
        // Numbers with points between them, unless there are four, as in an address.
        let is_version = |text: &&str| {
            let parts = text.trim_start_matches('v').split('.');
            (2..=3).contains(&parts.clone().count()) && parts.take(2).all(|part| part.parse::<u16>().is_ok())
        };
        if is_in(MEASURE_WORDS) || is_classifier || self.values.keys().all(is_version) {
            return false;
        }
        let is_named_like_a_key =
            is_in(KEY_WORDS) || (last.len() > 5 && last.ends_with("id")) || self.name == "case:concept:name";
        let is_code = |text: &&str| {
            text.contains(|c: char| c.is_ascii_digit())
                && !text.contains([' ', '/'])
                && (self.range.is_none() || text.len() >= 5)
        };
        // A version or a size such as `512MB` has the shape too, but few values.
        let is_shaped_like_a_key = self.values.keys().all(is_code)
            && (self.values.len() >= FEWEST_KEYS || self.occurrences < FEW_VALUES)
            && (self.range.is_none() || self.occurrences < FEW_VALUES || self.values.len() == self.occurrences);
        is_named_like_a_key || is_shaped_like_a_key || self.repeats_close_in_time()
    }

    /// Events with one key lie close together; those that share a mere value lie as far apart as chance puts them.
    fn repeats_close_in_time(&self) -> bool {
        let repeated: Vec<&Occurrence> = self.values.values().filter(|seen| seen.count > 1).collect();
        let whole = self.values.values().map(|seen| seen.last).max().unwrap_or(0)
            - self.values.values().map(|seen| seen.first).min().unwrap_or(0);
        let by_chance: f64 =
            repeated.iter().map(|seen| f64::from(whole) * f64::from(seen.count - 1) / f64::from(seen.count + 1)).sum();
        let is_prose = self.values.keys().any(|text| text.matches(' ').count() > 2);
        repeated.len() >= 20
            && repeated.len() * 3 >= self.values.len()
            && !is_prose
            && repeated.iter().map(|seen| f64::from(seen.last - seen.first)).sum::<f64>() < by_chance * 0.3
    }

    /// Whether the values of both are mostly of one length.
    fn is_shaped_like(&self, other: &Self) -> bool {
        let usual_length = |own: &Self| {
            let mut lengths = Vec::from_iter(own.values.keys().map(|text| text.len()));
            *lengths.select_nth_unstable(own.values.len() / 2).1
        };
        usual_length(self) == usual_length(other)
    }

    fn shares_keys_with(&self, other: &Self) -> bool {
        let (smaller, larger) = if self.values.len() <= other.values.len() { (self, other) } else { (other, self) };
        let shared: Vec<_> =
            smaller.values.iter().filter_map(|(text, seen)| Some((seen, larger.values.get(text)?))).collect();
        // The same value on the same events is a copy of the column, not a link.
        let is_copy = shared.iter().all(|(a, b)| (a.count, a.first, a.last) == (b.count, b.first, b.last));
        // A root span often has the id of its trace, and is no trace for that.
        let is_span_of = |span: &Self, trace: &Self| {
            trace.words == ["trace", "id"]
                && (span.words == ["id"] || span.words.iter().any(|word| is_in("span parent references", word)))
        };
        if shared.len() * 2 < smaller.values.len() || is_copy || is_span_of(self, other) || is_span_of(other, self) {
            return false;
        }
        // `parentId` beside `id`, or `ParentOrder` beside `Order`.
        let refers = |a: &Self, b: &Self| a.words.ends_with(&b.words) && (b.words != ["id"] || a.words[0] == "parent");
        let are_related = refers(self, other) || refers(other, self);
        let on_other_types = self.types.is_disjoint(&other.types);
        // Two counters from 1 upwards overlap whatever they count, so they must agree in full, or in name.
        let is_dense = larger.range.is_some_and(|(low, high)| {
            high.abs_diff(low) < larger.values.len() as u64 * 4 && (low < 1000 || !on_other_types)
        });
        are_related
            || if is_dense {
                on_other_types && shared.len() * 10 >= larger.values.len() * 9
            } else {
                on_other_types || larger.range.is_none()
            }
    }
}
