//! Where the user is in an archive, and how they got there.

use std::collections::BTreeSet;

use egui::Key;
use serde::{Deserialize, Serialize};

use crate::expr::quote_name;
use crate::gui::icons;
use crate::{
    ChartKind, DotsRequest, Error, EventId, Favour, Info, InstanceId, NamedQuery, Period, Rank, Refinement, Result,
    Saved, Search, Sort, StepRule, Subject, TableRequest, Time, Zone,
};

const LONGEST_TRAIL: usize = 12;
const MOST_STEPS: usize = 200;

/// The search as it is typed and ticked.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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
    pub refinements: Vec<Refinement>,
    pub sort: Option<Sort>,
    pub favour: Favour,
}

impl SearchForm {
    pub fn of(search: &Search, zone: &Zone) -> Self {
        let mut form = Self {
            query: search.query.clone(),
            ranks: search.ranks.iter().copied().collect(),
            correlations: search.correlations.iter().cloned().collect(),
            types: search.types.iter().cloned().collect(),
            last: search.last.map_or(String::new(), |last| last.to_string()),
            within: search.within.as_ref().map(|scope| Self::of(scope, zone).into()),
            refinements: search.refinements.clone(),
            sort: search.sort.clone(),
            favour: search.favour.clone(),
            ..Self::default()
        };
        form.set_range(search.from, search.to, zone);
        form
    }

    /// `to` is excluded. Midnights are written as days, and the last of those is included.
    pub fn set_range(&mut self, from: Option<Time>, to: Option<Time>, zone: &Zone) {
        let text = |time: Time, is_end: bool| match time.readable(zone) {
            clock if clock.ends_with(" 00:00:00") => {
                zone.clock_at(Time::saturating(time.micros() - i64::from(is_end))).date().to_string()
            }
            clock => clock,
        };
        self.from = from.map_or(String::new(), |from| text(from, false));
        self.to = to.map_or(String::new(), |to| text(to, true));
    }

    pub fn refine(&mut self, refinement: Refinement) {
        self.refinements.retain(|known| !known.is_about_the_same(&refinement));
        self.refinements.push(refinement);
    }

    /// Makes the hits the scope of the next search.
    pub fn search_within(&mut self) {
        let scope = std::mem::take(self);
        (self.ranks, self.correlations, self.sort) =
            (scope.ranks.clone(), scope.correlations.clone(), scope.sort.clone());
        self.within = Some(scope.into());
    }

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
            refinements: self.refinements.clone(),
            sort: self.sort.clone(),
            favour: self.favour.clone(),
            zone: zone.clone(),
        })
    }

    pub fn without_filters(&self) -> Self {
        Self { query: self.query.clone(), sort: self.sort.clone(), favour: self.favour.clone(), ..Self::default() }
    }

    pub fn has_filters(&self) -> bool {
        *self != self.without_filters()
    }

    fn typed_texts(&self) -> [&String; 4] {
        [&self.query, &self.from, &self.to, &self.last]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum View {
    #[default]
    Hits,
    Table,
    Metrics,
    Timeline,
    Flow,
    Findings,
    Graph,
    Query,
    Alerts,
    Saved,
    Model,
}

impl View {
    /// Each with its icon, its name and the key that opens it with Alt, in the order of the tabs.
    pub const ALL: [(Self, &str, &str, Key); 11] = [
        (Self::Hits, icons::LIST, "Hits", Key::Num1),
        (Self::Table, icons::TABLE, "Table", Key::Num2),
        (Self::Metrics, icons::CHART, "Metrics", Key::Num3),
        (Self::Timeline, icons::DOTS, "Timeline", Key::Num4),
        (Self::Flow, icons::FLOW, "Flow", Key::Num5),
        (Self::Findings, icons::FINDINGS, "Stands out", Key::Num6),
        (Self::Graph, icons::GRAPH, "Graph", Key::Num7),
        (Self::Query, icons::QUERY, "Query", Key::Q),
        (Self::Alerts, icons::ALERT, "Alerts", Key::Num8),
        (Self::Saved, icons::SAVED, "Saved", Key::Num9),
        (Self::Model, icons::MODEL, "Model", Key::Num0),
    ];

    pub fn is_about_hits(self) -> bool {
        !matches!(self, Self::Graph | Self::Query | Self::Alerts | Self::Saved | Self::Model)
    }
}

/// Which hits the views are about.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Focus {
    /// The widest correlation that has some.
    #[default]
    Widest,
    Events,
    Correlation(String),
}

/// The temporal query as it is typed, and how its result is shown.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct QueryForm {
    pub text: String,
    /// The named query from which the text was taken.
    pub name: Option<String>,
    pub shown_as: QueryDisplay,
    /// The column that the chart shows.
    pub measure: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum QueryDisplay {
    #[default]
    Table,
    Chart,
    Lifetimes,
    Replay,
}

impl QueryForm {
    /// A template cannot run as it is, so it opens as a call to fill in.
    pub fn open(&mut self, query: &NamedQuery) {
        (self.text, self.name) = match &query.params[..] {
            [] => (query.text.clone(), Some(query.name.clone())),
            params => (format!("from {}({})", quote_name(&query.name), params.join(", ")), None),
        };
        self.measure.clone_from(&query.tile);
    }
}

/// One step of the history. Views edit a draft of it, so any change that they make can be taken back.
///
/// The requests in it leave their correlation to `focus`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Place {
    pub search: SearchForm,
    pub view: View,
    pub focus: Focus,
    pub metric: Option<String>,
    pub chart: ChartKind,
    pub table: TableRequest,
    pub dots: DotsRequest,
    pub is_tunnel: bool,
    pub steps: StepRule,
    pub query: QueryForm,
    /// The sample's story that was begun.
    pub story: Option<usize>,
    #[serde(skip)]
    pub selection: Option<Subject>,
    /// The selections whose links led to this one.
    #[serde(skip)]
    pub trail: Vec<Subject>,
    /// The event whose link to the selected one is to be explained.
    #[serde(skip)]
    pub link_from: Option<EventId>,
    /// The keys that were opened in the graph, once for each click.
    #[serde(skip)]
    pub expanded: Vec<InstanceId>,
}

impl Place {
    /// Begins a new trail.
    pub fn select(&mut self, subject: Option<Subject>) {
        (self.selection, self.trail, self.expanded) = (subject, Vec::new(), Vec::new());
        self.link_from = self.link_from.filter(|_| subject.is_some());
    }

    /// Goes on along the trail, or back to where it has been.
    pub fn follow(&mut self, subject: Subject) {
        match (self.selection.replace(subject), subject) {
            // From event to event is a step sideways.
            (Some(Subject::Event(_)), Subject::Event(_)) => {}
            (left, _) => self.trail.extend(left),
        }
        self.trail.truncate(self.trail.iter().position(|known| *known == subject).unwrap_or(usize::MAX));
        self.trail.drain(..self.trail.len().saturating_sub(LONGEST_TRAIL));
    }

    /// Keeps just the hits behind a figure, which are those of one correlation or else events.
    pub fn narrow(&mut self, correlation: Option<&str>, refinements: impl IntoIterator<Item = Refinement>) {
        self.search.correlations = correlation.map(str::to_owned).into_iter().collect();
        self.search.ranks = correlation.is_none().then_some(Rank::Event).into_iter().collect();
        refinements.into_iter().for_each(|refinement| self.search.refine(refinement));
    }

    pub fn open(&mut self, saved: &Saved, zone: &Zone) {
        (self.search, self.view) =
            (SearchForm::of(&saved.search, zone), if saved.table.is_some() { View::Table } else { View::Hits });
        if let Some(table) = &saved.table {
            self.focus = table.correlation.clone().map_or(Focus::Events, Focus::Correlation);
            self.table = TableRequest { correlation: None, ..table.clone() };
        }
    }

    /// Drops the filters that name what the archive no longer has, and all that was selected in another snapshot.
    pub fn fitted_to(mut self, info: &Info) -> Self {
        self.search.types.retain(|chosen| info.types.iter().any(|(name, _)| name == chosen));
        self.search.correlations.retain(|chosen| info.correlations.iter().any(|(name, _)| name == chosen));
        self.select(None);
        self
    }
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
        let changed = old
            .typed_texts()
            .into_iter()
            .zip(new.typed_texts())
            .chain([(&self.here.query.text, &place.query.text)])
            .filter(|(old, new)| old != new);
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

    /// The same steps, for an archive that has changed.
    pub fn fitted_to(&self, info: &Info) -> Self {
        let fitted = |places: &[Place]| places.iter().map(|place| place.clone().fitted_to(info)).collect();
        Self { back: fitted(&self.back), forward: fitted(&self.forward), ..Self::default() }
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
