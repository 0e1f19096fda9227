//! Steps, paths, variants, resources, handovers and the backlog as tables whose rows lead to their cases.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::lengths::Times;
use super::{Backlog, Flow, FlowEdge, FlowNode};
use crate::error::{Error, Result};
use crate::event::{Calendar, Catalog, Time, Value, Zone, names_matching};
use crate::expr::STEP_SEPARATOR;
use crate::index::Snapshot;
use crate::report::{RowSource, Scale, Subject, Table};
use crate::search::{Refinement, Search, Sort, StepRule};
use crate::sorting::Arrange;
use crate::wording::unknown;

/// Attributes that may say who did a step, the likeliest first, without case and separators.
const RESOURCE_NAMES: [&str; 20] = [
    "orgresource",
    "resource",
    "performer",
    "employee",
    "agent",
    "assignee",
    "assignedto",
    "operator",
    "worker",
    "clerk",
    "handler",
    "originator",
    "actor",
    "user",
    "username",
    "owner",
    "orggroup",
    "orgrole",
    "team",
    "department",
];

/// The attribute that most likely says who did a step.
pub(crate) fn resource_attribute(catalog: &Catalog) -> Option<&str> {
    let bare = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let own: Vec<(String, &str)> = catalog.attributes.iter().map(|name| (bare(name), name)).collect();
    let is_it = |own: &str, known: &str| matches!(own.strip_prefix(known), Some("" | "id" | "name"));
    RESOURCE_NAMES.iter().find_map(|known| own.iter().find(|(own, _)| is_it(own, known))).map(|(_, name)| *name)
}

/// What the rows of a table are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum ProcessTableKind {
    #[default]
    Steps,
    Paths,
    Variants,
    Resources,
    Handovers,
    Open,
    Backlog,
}

impl ProcessTableKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Steps => "Steps",
            Self::Paths => "Paths",
            Self::Variants => "Variants",
            Self::Resources => "Resources",
            Self::Handovers => "Handovers",
            Self::Open => "Still open",
            Self::Backlog => "Backlog",
        }
    }

    pub fn is_about_resources(self) -> bool {
        matches!(self, Self::Resources | Self::Handovers)
    }

    pub fn is_about_open_cases(self) -> bool {
        matches!(self, Self::Open | Self::Backlog)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ProcessTableRequest {
    pub kind: ProcessTableKind,
    /// Its resource matters only to the tables about resources, and is guessed if there is none.
    pub rule: StepRule,
    /// The steps that close a case; the usual ones if there are none.
    pub ends: Vec<String>,
    pub sort: Option<Sort>,
}

impl Default for ProcessTableRequest {
    fn default() -> Self {
        Self { kind: ProcessTableKind::default(), rule: StepRule::usual(), ends: Vec::new(), sort: None }
    }
}

/// What the rows of a table were made from.
#[derive(Clone)]
pub(crate) enum RowOrigin {
    Flow(Arc<Flow>),
    Backlog(Arc<Backlog>),
}

pub(crate) struct ProcessTable {
    pub table: Table,
    pub origin: RowOrigin,
}

struct ProcessRows {
    kind: ProcessTableKind,
    origin: RowOrigin,
    /// Each row with its place in the origin's list.
    rows: Vec<(usize, Vec<Value<'static>>)>,
    zone: Zone,
}

/// A heading, and the cell for each place.
struct Column<'a> {
    name: String,
    scale: Scale,
    cell: Box<dyn Fn(usize) -> Value<'static> + 'a>,
}

fn column<'a, T: Into<Value<'static>>>(name: &str, scale: Scale, cell: impl Fn(usize) -> T + 'a) -> Column<'a> {
    let mut letters = name.chars();
    let name = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    Column { name, scale, cell: Box::new(move |place| cell(place).into()) }
}

fn counts<'a>(name: &str, count: impl Fn(usize) -> u64 + 'a) -> Column<'a> {
    column(name, Scale::Amount, move |place| count(place) as i64)
}

fn spans<'a>(name: &str, seconds: impl Fn(usize) -> Option<f64> + 'a) -> Column<'a> {
    column(name, Scale::Span, move |place| seconds(place).map(Value::Span))
}

/// The median, the mean and the total.
fn times<'a>(what: &str, times: impl Fn(usize) -> Times + Copy + 'a) -> [Column<'a>; 3] {
    [
        spans(&format!("Median {what}"), move |place| times(place).median),
        spans(&format!("Mean {what}"), move |place| times(place).mean),
        spans(&format!("Total {what}"), move |place| times(place).total),
    ]
}

fn node_columns<'a>(flow: &'a Flow, is_resource: bool) -> Vec<Column<'a>> {
    let node = |place: usize| -> &'a FlowNode { &flow.nodes[place] };
    let mut columns = vec![
        column(if is_resource { "Resource" } else { "Step" }, Scale::Plain, move |place| node(place).name.clone()),
        counts(if is_resource { "Steps" } else { "Times" }, move |place| node(place).count),
        counts(&flow.noun.many, move |place| node(place).instances),
    ];
    columns.extend((!is_resource).then(|| counts("Repeats", move |place| node(place).repeats)));
    columns.extend(times("work", move |place| node(place).work()).into_iter().filter(|_| flow.has_work()));
    let [median, _, total] = times("wait before", move |place| node(place).wait_before);
    columns.extend([median, total]);
    if !is_resource {
        columns.push(counts("As first", move |place| node(place).starts));
        columns.push(counts("As last", move |place| node(place).ends));
    }
    columns
}

fn edge_columns<'a>(flow: &'a Flow) -> Vec<Column<'a>> {
    let (edge, all) = (|place: usize| -> &'a FlowEdge { &flow.edges[place] }, flow.total_wait());
    let mut columns = vec![
        column("From", Scale::Plain, move |place| flow.nodes[edge(place).from].name.clone()),
        column("To", Scale::Plain, move |place| flow.nodes[edge(place).to].name.clone()),
        counts("Times", move |place| edge(place).count),
        counts(&flow.noun.many, move |place| edge(place).instances),
    ];
    columns.extend(times("wait", move |place| edge(place).wait()));
    columns.push(column("Of all waiting", Scale::Share, move |place| {
        edge(place).wait().total.filter(|_| all > 0.0).map(|own| own / all)
    }));
    columns
}

fn variant_columns(flow: &Flow) -> Vec<Column<'_>> {
    let variants = &flow.variants;
    let [median, mean, _] = times("duration", |place| variants[place].elapsed);
    vec![
        counts(&flow.noun.many, |place| variants[place].count),
        column("Share", Scale::Share, |place| variants[place].count as f64 / flow.instances as f64),
        median,
        mean,
        counts("Steps", |place| variants[place].steps.len() as u64),
        column("Variant", Scale::Plain, |place| flow.names(&variants[place]).collect::<Vec<_>>().join(STEP_SEPARATOR)),
    ]
}

fn open_columns<'a>(backlog: &'a Backlog, snapshot: &'a Snapshot, calendar: Option<&'a Calendar>) -> Vec<Column<'a>> {
    let open = &backlog.open;
    let age = move |since: Option<Time>| {
        let (since, now) = since.zip(backlog.as_of)?;
        Some(calendar.map_or_else(|| now.seconds_since(since), |calendar| calendar.seconds(since, now)).max(0.0))
    };
    let noun = open.first().map(|case| snapshot.spec(case.id.correlation).noun()).unwrap_or_default();
    vec![
        column(&noun.one, Scale::Plain, |place| open[place].id.title(snapshot)),
        column("Last step", Scale::Plain, |place| backlog.steps[open[place].last_step].clone()),
        spans("Idle for", move |place| age(open[place].idle_since)),
        spans("Open for", move |place| age(open[place].start)),
        column("Started", Scale::Plain, |place| open[place].start),
    ]
}

fn period_columns(backlog: &Backlog) -> Vec<Column<'_>> {
    let periods = &backlog.periods;
    vec![
        column("From", Scale::Plain, |place| periods[place].from),
        column("Until", Scale::Plain, |place| periods[place].to),
        counts("Started", |place| periods[place].started),
        counts("Closed", |place| periods[place].closed),
        counts("Open", |place| periods[place].open),
    ]
}

impl ProcessTable {
    pub fn new(snapshot: &Snapshot, origin: RowOrigin, request: &ProcessTableRequest, search: &Search) -> Result<Self> {
        use ProcessTableKind::{Handovers, Open, Paths, Resources, Variants};
        let (kind, calendar) = (request.kind, request.rule.calendar_in(&snapshot.store)?);
        let (columns, count) = match (&origin, kind) {
            (RowOrigin::Flow(flow), Paths | Handovers) => (edge_columns(flow), flow.edges.len()),
            (RowOrigin::Flow(flow), Variants) => (variant_columns(flow), flow.variants.len()),
            (RowOrigin::Flow(flow), _) => (node_columns(flow, kind == Resources), flow.nodes.len()),
            (RowOrigin::Backlog(backlog), Open) => {
                (open_columns(backlog, snapshot, calendar.as_deref()), backlog.open.len())
            }
            (RowOrigin::Backlog(backlog), _) => (period_columns(backlog), backlog.periods.len()),
        };
        let mut places: Vec<usize> = (0..count).collect();
        if let (RowOrigin::Flow(flow), Handovers) = (&origin, kind) {
            places.retain(|&edge| flow.edges[edge].from != flow.edges[edge].to);
        }
        request.sort.iter().try_for_each(|sort| sort_places(&mut places, &columns, sort))?;
        let row = |place: usize| (place, columns.iter().map(|column| (column.cell)(place)).collect());
        let rows = places.into_iter().map(row).collect();
        let rows = ProcessRows { kind, origin: origin.clone(), rows, zone: search.zone.clone() };
        let headings: Vec<_> = columns.iter().map(|column| (column.name.as_str(), column.scale.clone())).collect();
        let mut table = Table::of_scaled_source(&headings, Arc::new(rows), search);
        table.about.extend(calendar.as_ref().map(|calendar| ("Working hours", calendar.name.clone())));
        match &origin {
            RowOrigin::Flow(flow) => flow.notes.iter().for_each(|note| table.add_caveat(note.clone())),
            RowOrigin::Backlog(backlog) => table.add_caveat(backlog.definition()),
        }
        drop(columns);
        Ok(Self { table, origin })
    }
}

impl RowSource for ProcessRows {
    fn count(&self) -> usize {
        self.rows.len()
    }

    fn row(&self, row: usize) -> Vec<Value<'static>> {
        self.rows[row].1.clone()
    }

    fn subject(&self, row: usize) -> Option<Subject> {
        match (&self.origin, self.kind) {
            (RowOrigin::Backlog(backlog), ProcessTableKind::Open) => {
                Some(Subject::Instance(backlog.open[self.rows.get(row)?.0].id))
            }
            _ => None,
        }
    }

    fn hits_behind(&self, row: usize) -> Option<Refinement> {
        use ProcessTableKind::{Handovers, Open, Paths, Variants};
        let place = self.rows.get(row)?.0;
        Some(match (&self.origin, self.kind) {
            (RowOrigin::Flow(flow), Paths | Handovers) => {
                flow.hits_through(&[flow.edges[place].from, flow.edges[place].to])
            }
            (RowOrigin::Flow(flow), Variants) => flow.hits_of_variant(&flow.variants[place]),
            (RowOrigin::Flow(flow), _) => flow.hits_through(&[place]),
            (RowOrigin::Backlog(_), Open) => return None,
            (RowOrigin::Backlog(backlog), _) => backlog.open_cases(Some(backlog.periods[place].to), &self.zone),
        })
    }
}

/// Missing values stay last either way.
fn sort_places(places: &mut Vec<usize>, columns: &[Column<'_>], sort: &Sort) -> Result<()> {
    let names = columns.iter().map(|column| column.name.as_str());
    let found = names_matching(&sort.name, names.clone()).first().copied();
    let column = &columns[found.ok_or_else(|| Error::Request(unknown("column", &sort.name, names)))? as usize];
    let mut keyed: Vec<_> = places.iter().map(|&place| ((column.cell)(place), place)).collect();
    keyed.arrange_by(|(a, _), (b, _)| {
        a.is_null().cmp(&b.is_null()).then_with(|| if sort.descending { b.sort_order(a) } else { a.sort_order(b) })
    });
    *places = keyed.into_iter().map(|(_, place)| place).collect();
    Ok(())
}
