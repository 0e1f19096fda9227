//! Where the user is in an archive, and how they got there.

use std::collections::BTreeSet;

use crate::{Error, EventId, InstanceId, Period, Rank, Result, Search, Sort, Zone};

const MOST_STEPS: usize = 200;

/// The search as it is typed and ticked.
#[derive(Clone, Default, PartialEq)]
pub(super) struct SearchForm {
    pub query: String,
    pub ranks: BTreeSet<Rank>,
    pub correlations: BTreeSet<String>,
    pub types: BTreeSet<String>,
    pub from: String,
    pub to: String,
    pub last: String,
    /// The earlier search whose hits are the scope.
    pub within: Option<Box<SearchForm>>,
    pub sort: Option<Sort>,
}

impl SearchForm {
    pub fn to_search(&self, zone: &Zone) -> Result<Search> {
        fn filled(text: &str) -> Option<&str> {
            Some(text.trim()).filter(|text| !text.is_empty())
        }
        let period = |text| filled(text).map(|text| Period::parse(text, zone)).transpose();
        let count = |text: &str| {
            text.replace(',', "")
                .parse()
                .map_err(|_| Error::Request(format!("`{text}` is not a number of hits. Write it like 100")))
        };
        Ok(Search {
            query: self.query.clone(),
            ranks: self.ranks.iter().copied().collect(),
            correlations: self.correlations.iter().cloned().collect(),
            types: self.types.iter().cloned().collect(),
            from: period(&self.from)?.map(Period::start),
            to: period(&self.to)?.map(Period::upper_bound),
            last: filled(&self.last).map(count).transpose()?,
            within: self.within.as_ref().map(|scope| scope.to_search(zone).map(Box::new)).transpose()?,
            sort: self.sort.clone(),
            zone: zone.clone(),
        })
    }

    pub fn without_filters(&self) -> Self {
        Self { query: self.query.clone(), sort: self.sort.clone(), ..Self::default() }
    }

    pub fn has_filters(&self) -> bool {
        *self != self.without_filters()
    }

    fn typed_texts(&self) -> [&String; 4] {
        [&self.query, &self.from, &self.to, &self.last]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum View {
    #[default]
    Hits,
    Metrics,
    Table,
    Model,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Selection {
    Event(EventId),
    Instance(InstanceId),
}

/// What the table shows of the hits.
#[derive(Clone, Default, PartialEq)]
pub(super) struct TableForm {
    pub of_events: bool,
    pub by: Vec<String>,
    pub measures: Vec<String>,
    pub sort: Option<Sort>,
}

/// One step of the history. Views edit a draft of it, so any change that they make can be taken back.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Place {
    pub search: SearchForm,
    pub view: View,
    pub selection: Option<Selection>,
    /// The correlation for metrics and tables, if the user chose one.
    pub focus: Option<String>,
    pub metric: Option<String>,
    pub table: TableForm,
}

#[derive(Default)]
pub(super) struct History {
    pub here: Place,
    back: Vec<Place>,
    forward: Vec<Place>,
    /// Whether the last step was typing, which the next keystroke continues.
    is_typing: bool,
}

impl History {
    /// Returns whether the step was a keystroke.
    pub fn go(&mut self, place: Place) -> bool {
        let (old, new) = (&self.here.search, &place.search);
        let changed = old.typed_texts().into_iter().zip(new.typed_texts()).filter(|(old, new)| old != new);
        let is_typing = changed.map(|(old, new)| old.chars().count().abs_diff(new.chars().count())).eq([1])
            || (self.is_typing && old.query != new.query && old.within == new.within);
        let left = std::mem::replace(&mut self.here, place);
        if !(is_typing && self.is_typing) {
            self.back.push(left);
            self.back.drain(..self.back.len().saturating_sub(MOST_STEPS));
        }
        self.forward.clear();
        self.is_typing = is_typing;
        is_typing
    }

    /// Makes the next keystroke a step of its own.
    pub fn end_typing(&mut self) {
        self.is_typing = false;
    }

    pub fn can_step(&self, step: Step) -> bool {
        !if step == Step::Back { &self.back } else { &self.forward }.is_empty()
    }

    pub fn step(&mut self, step: Step) {
        let (from, to) =
            if step == Step::Back { (&mut self.back, &mut self.forward) } else { (&mut self.forward, &mut self.back) };
        to.extend(from.pop().map(|place| std::mem::replace(&mut self.here, place)));
        self.is_typing = false;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Back,
    Forward,
}
