//! Finds the sources whose clocks disagree, from the cases that they share.
//!
//! Where several machines work on one request, their lines lie among each other. If one machine's lines lie apart from
//! another's in nearly every case, and always by the same span, that span is the difference of their clocks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Serialize, Serializer};

use crate::error::{Error, Result};
use crate::event::{MICROS_PER_SECOND, readable_span};
use crate::index::Snapshot;
use crate::model::{ModelEdit, ModelFile, Shape, shape_for};
use crate::wording::{counted, first_few, grouped};

const MOST_CASES: usize = 20_000;
/// A larger instance is a session or a hub, whose ends say nothing about clocks.
const LARGEST_CASE: usize = 500;
const MOST_SOURCES_IN_A_CASE: usize = 16;
const FEWEST_SHARED: usize = 5;
/// A smaller difference may be the network's delay.
const SMALLEST_OFFSET: i64 = 250_000;
/// An offset is this many times the spread of the differences, which no queue's waiting times are.
const STEADINESS: i64 = 5;
/// Times are rounded, and a message takes a moment to arrive.
const SLACK: i64 = 2000;

/// A correction of one source's clock.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClockProposal {
    /// As the field `source` names it.
    pub source: String,
    /// What to add to its times. JSON has it as `clock`, in seconds.
    #[serde(rename = "clock", serialize_with = "as_seconds")]
    pub micros: i64,
    /// The sources that it disagrees with.
    pub against: Vec<String>,
    /// How many cases it shares with them. In a large archive, only a sample is counted.
    pub cases: u64,
    /// In how many of those its lines lie apart from theirs, on the side that the correction mends.
    pub apart: u64,
    /// The other logs of its machine, which share no cases and are corrected with it.
    pub also: Vec<String>,
    /// Of the source and of those others.
    #[serde(skip)]
    numbers: Vec<u32>,
}

fn as_seconds<S: Serializer>(micros: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(*micros as f64 / MICROS_PER_SECOND as f64)
}

impl ClockProposal {
    /// `47s`, without a sign.
    pub(crate) fn span(&self) -> String {
        readable_span(self.micros.abs() as f64 / MICROS_PER_SECOND as f64)
    }

    /// `The clock of app.log seems to be 47s behind`.
    pub(crate) fn claim(&self) -> String {
        let side = if self.micros > 0 { "behind" } else { "ahead" };
        let others = match self.also.len() as u64 {
            0 => String::new(),
            count => format!(", with {} in its folder,", counted(count, "more log")),
        };
        format!("The clock of {}{others} seems to be {} {side}", self.source, self.span())
    }

    pub(crate) fn evidence(&self) -> String {
        format!(
            "In {} of {} shared cases, its lines come about {} {} those of {}. A fixed delay would look the same",
            grouped(self.apart),
            grouped(self.cases),
            self.span(),
            if self.micros > 0 { "before" } else { "after" },
            first_few(&self.against, 3),
        )
    }
}

/// The first and the last time of one source in one case.
type Extent = [i64; 2];

/// Two sources in one case.
#[derive(Clone, Copy)]
struct Meeting {
    case: u32,
    own: Extent,
    other: Extent,
}

impl Meeting {
    /// The offsets of its own clock by which the two would overlap.
    fn overlapping(&self) -> [i64; 2] {
        [self.other[0] - self.own[1], self.other[1] - self.own[0]]
    }

    fn difference(&self) -> i64 {
        self.overlapping()[0].midpoint(self.overlapping()[1])
    }

    fn is_apart(&self, offset: i64) -> bool {
        self.overlapping().iter().all(|end| end.signum() == offset.signum())
    }
}

/// By the two sources' numbers, both ways round.
type Meetings = BTreeMap<(u32, u32), Vec<Meeting>>;

pub(crate) fn propose_clocks(snapshot: &Snapshot) -> Vec<ClockProposal> {
    let model = snapshot.model();
    let is_asked = |&own: &usize| snapshot.store.source_names().len() > 1 && model.case.is_none_or(|case| case == own);
    let proposals =
        (0..model.correlations.len()).filter(is_asked).map(|own| proposals(snapshot, &meetings(snapshot, own)));
    proposals.into_iter().find(|found| !found.is_empty()).unwrap_or_default()
}

fn meetings(snapshot: &Snapshot, correlation: usize) -> Meetings {
    let (store, membership) = (&snapshot.store, snapshot.membership(correlation));
    let (mut meetings, count) = (Meetings::new(), membership.number_count() as u32);
    // At random, since a fixed step could keep meeting the same of several hosts that take turns.
    let mut random = fastrand::Rng::with_seed(0);
    let sample = (0..count).filter(|_| random.u32(..count) < MOST_CASES as u32);
    for case in sample.filter(|&case| (2..=LARGEST_CASE).contains(&(membership.size(case) as usize))) {
        let mut extents = BTreeMap::<u32, Extent>::new();
        for event in snapshot.instance(correlation, case).members() {
            // The steps of a business process are no lines of machines, and often are a fixed time apart.
            let end = store.end(event).get();
            let Some(time) = store.time(event).get().filter(|_| store.pattern(event).is_some() || end.is_some()) else {
                continue;
            };
            let (start, end) = (time.micros(), end.unwrap_or(time).max(time).micros());
            let extent = extents.entry(store.source_number(event)).or_insert([start, end]);
            *extent = [extent[0].min(start), extent[1].max(end)];
        }
        for (&source, &own) in extents.iter().filter(|_| extents.len() <= MOST_SOURCES_IN_A_CASE) {
            for (&partner, &other) in extents.iter().filter(|(partner, _)| **partner != source) {
                meetings.entry((source, partner)).or_default().push(Meeting { case, own, other });
            }
        }
    }
    meetings.retain(|_, shared| shared.len() >= FEWEST_SHARED);
    meetings
}

fn quartiles(numbers: impl Iterator<Item = i64>) -> [i64; 3] {
    let mut sorted = Vec::from_iter(numbers);
    sorted.sort_unstable();
    let last = sorted.len() - 1;
    [sorted[last / 4], sorted[last / 2].midpoint(sorted[last.div_ceil(2)]), sorted[last - last / 4]]
}

fn is_skewed(shared: &[Meeting]) -> bool {
    let [low, median, high] = quartiles(shared.iter().map(Meeting::difference));
    let apart = shared.iter().filter(|meeting| meeting.is_apart(median)).count();
    median.abs() >= SMALLEST_OFFSET.max(STEADINESS * (high - low)) && apart * 10 >= shared.len() * 9
}

fn proposals(snapshot: &Snapshot, meetings: &Meetings) -> Vec<ClockProposal> {
    let names = snapshot.store.source_names();
    let (skewed, agreeing): (Vec<_>, Vec<_>) = meetings.iter().partition(|(_, shared)| is_skewed(shared));
    let mut groups = Vec::from_iter(0..names.len());
    for (&(a, b), _) in agreeing {
        let (kept, merged) = (groups[a as usize], groups[b as usize]);
        groups.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
    }
    // The most sources that agree are taken to be right; of equally many, those that open and close a case.
    let standing = |source: u32| {
        let group = groups[source as usize];
        let own = meetings.iter().filter(|((own, _), _)| groups[*own as usize] == group).flat_map(|(_, shared)| shared);
        let length = quartiles(own.clone().map(|meeting| meeting.own[1] - meeting.own[0]))[1];
        let lead = quartiles(own.map(Meeting::difference))[1];
        (groups.iter().filter(|own| **own == group).count(), length, lead, group)
    };
    let standings: BTreeMap<u32, _> = skewed.iter().map(|((source, _), _)| (*source, standing(*source))).collect();
    let proposal = |(&source, own)| {
        let partners = skewed.iter().filter(|((one, _), _)| *one == source);
        let best =
            partners.clone().filter_map(|((_, partner), _)| standings.get(partner)).max().filter(|best| *best > own)?;
        let partners = partners.filter(|((_, partner), _)| standings.get(partner) == Some(best));
        let shared = Vec::from_iter(partners.clone().flat_map(|(_, shared)| shared.iter().copied()));
        let micros = best_offset(&shared);
        let mut is_apart = BTreeMap::new();
        shared.iter().for_each(|meeting| *is_apart.entry(meeting.case).or_insert(true) &= meeting.is_apart(micros));
        // Whole quarters of an hour are rather one program's time zone than its machine's clock.
        let also = if micros % (900 * MICROS_PER_SECOND) == 0 {
            Vec::new()
        } else {
            same_machine(snapshot, meetings, source, &groups)
        };
        Some(ClockProposal {
            source: names.get(source).to_owned(),
            micros,
            against: partners.map(|((_, partner), _)| names.get(*partner).to_owned()).collect(),
            cases: is_apart.len() as u64,
            apart: is_apart.values().filter(|is_apart| **is_apart).count() as u64,
            also: Vec::new(),
            numbers: [source].into_iter().chain(also).collect(),
        })
    };
    let mut proposals = Vec::from_iter(standings.iter().filter_map(proposal));
    // Two logs of one machine may each have a proposal, and its other logs must move only once.
    let mut taken = BTreeSet::new();
    for proposal in &mut proposals {
        proposal.numbers.retain(|number| taken.insert(*number));
        proposal.also = proposal.numbers[1..].iter().map(|own| names.get(*own).to_owned()).collect();
    }
    proposals
}

/// The sources with no evidence of their own, in the largest folder around `source` in which all evidence agrees.
fn same_machine(snapshot: &Snapshot, meetings: &Meetings, source: u32, groups: &[usize]) -> Vec<u32> {
    let paths = Vec::from_iter(snapshot.store.numbered_sources().map(|(row, number)| (Path::new(&row.name), number)));
    let witnesses = BTreeSet::from_iter(meetings.keys().map(|(own, _)| *own));
    let within =
        |folder: &Path| Vec::from_iter(paths.iter().filter(|(path, _)| path.starts_with(folder)).map(|(_, own)| *own));
    let agrees = |own: &u32| !witnesses.contains(own) || groups[*own as usize] == groups[source as usize];
    let folders =
        paths.iter().find(|(_, own)| *own == source).into_iter().flat_map(|(path, _)| path.ancestors().skip(1));
    let members = folders.map(within).take_while(|members| members.iter().all(agrees)).last().unwrap_or_default();
    Vec::from_iter(BTreeSet::from_iter(members.into_iter().filter(|own| !witnesses.contains(own))))
}

/// The roundest of the offsets by which the most cases overlap, found with Marzullo's sweep.
fn best_offset(shared: &[Meeting]) -> i64 {
    let [low, _, high] = quartiles(shared.iter().map(Meeting::difference));
    let mut edges = Vec::new();
    for [first, last] in shared.iter().map(Meeting::overlapping) {
        // Two single lines tell the offset only as well as the delay between them is steady.
        let slack = if first == last { SLACK.max(high - low) } else { SLACK };
        edges.extend([(first - slack, -1), (last + slack, 1)]);
    }
    edges.sort_unstable();
    let (mut open, mut best) = (0, (0, [0; 2]));
    for pair in edges.windows(2) {
        open -= pair[0].1;
        best = if open > best.0 { (open, [pair[0].0, pair[1].0]) } else { best };
    }
    let ([first, last], units) = (best.1, [3_600_000_000, 60_000_000, 1_000_000, 100_000, 10_000, 1000]);
    let rounded = units.map(|unit| (first.midpoint(last) + unit / 2).div_euclid(unit) * unit);
    rounded.into_iter().find(|offset| (first..=last).contains(offset)).unwrap_or(first)
}

/// The model with each proposal as the `clock` of a `[[source]]` that names just its source.
pub(crate) fn model_with_clocks(snapshot: &Snapshot, proposals: &[ClockProposal]) -> Result<ModelFile> {
    let (store, shapes) = (&snapshot.store, &snapshot.model().shaping.shapes);
    let mut moves = proposals.iter().flat_map(|own| own.numbers.iter().map(move |source| (*source, own)));
    moves.try_fold(ModelFile::new("The model", snapshot.model().text.as_str()), |model, (source, proposal)| {
        let gone = || Error::Request(format!("`{}` is no longer in the archive", proposal.source));
        let path =
            store.numbered_sources().find(|(_, number)| *number == source).ok_or_else(gone)?.0.known_as();
        let old = shape_for(shapes, path).cloned().unwrap_or_default();
        let corrected = |pattern: &str| Shape {
            pattern: pattern.to_owned(),
            clock_micros: old.clock_micros + proposal.micros,
            ..old.clone()
        };
        let names_just_it = |shape: &Shape| {
            let all = Vec::from_iter(shapes.iter().filter(|own| own.pattern != shape.pattern).chain([shape]).cloned());
            store
                .numbered_sources()
                .all(|(row, number)| (shape_for(&all, row.known_as()) == Some(shape)) == (number == source))
        };
        let name = store.source_names().get(source);
        let patterns = [old.pattern.as_str(), name, path].into_iter().filter(|own| !own.is_empty());
        let shape = patterns.map(corrected).find(names_just_it).ok_or_else(|| {
            Error::Request(format!(
                "the model cannot tell `{name}` from another source of that name. Import the two from folders of their own"
            ))
        })?;
        model.edited(&ModelEdit::SetShape(shape.into()))
    })
}

/// A sentence for each source whose times the model moves, since its lines keep the times that they were written with.
pub(crate) fn corrections(snapshot: &Snapshot) -> Vec<String> {
    let (store, shapes) = (&snapshot.store, &snapshot.model().shaping.shapes);
    let moved = store.numbered_sources().filter_map(|(row, number)| {
        let micros = Some(shape_for(shapes, row.known_as())?.clock_micros).filter(|micros| *micros != 0)?;
        let span = readable_span(micros.abs() as f64 / MICROS_PER_SECOND as f64);
        let side = if micros > 0 { "later" } else { "earlier" };
        Some(format!("The times of {} are corrected to {span} {side} than written", store.source_names().get(number)))
    });
    Vec::from_iter(BTreeSet::from_iter(moved))
}
