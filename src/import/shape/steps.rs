//! Makes the events of a table: one for each row, or one for each filled time.

use fixedbitset::FixedBitSet;

use super::cells::take_rows;
use super::table::{Table, TimeCell};
use super::{ShapeTally, Shaped, Shaper};
use crate::error::Result;
use crate::event::{
    Batch, BatchHead, Column, ColumnBuilder, ColumnSummary, DEFAULT_TYPE, Entry, OptionalTime, Time, is_named,
};
use crate::model::{EventType, Output, Shape, table_name, table_stem};
use crate::parallel::ParMap;
use crate::store::{Numbering, Provenance, RowBatch};

/// One event that a row gives.
struct Step<'a> {
    row: usize,
    event_type: &'a str,
    time: Option<Time>,
    /// The number of its time column among the table's.
    column: Option<usize>,
}

/// The times of one column, under its name in the model.
type TimeColumn<'a> = (&'a str, Vec<TimeCell>);

/// The events, and for them those times of their rows that computed attributes read.
pub(super) fn events(
    table: &Table<'_>,
    shape: &Shape,
    replaced: &FixedBitSet,
    shaper: &Shaper,
    tally: &mut ShapeTally,
) -> Result<(Shaped, Vec<(String, Column)>)> {
    let (names, type_column): (Vec<&str>, _) = match &shape.output {
        Output::Steps(steps) => (steps.iter().map(|(column, _)| column.as_str()).collect(), None),
        Output::Events { event_type: EventType::FromColumn(column), time } => {
            (time.as_deref().into_iter().collect(), table.find(column))
        }
        Output::Events { time, .. } => (time.as_deref().into_iter().collect(), None),
        Output::Lookup { .. } => (Vec::new(), None),
    };
    let times: Vec<TimeColumn<'_>> = names.iter().map(|&name| Ok((name, table.times(name)?))).collect::<Result<_>>()?;
    let (mut steps, numbering) = match &shape.output {
        Output::Steps(types) => {
            let types: Vec<&str> = types.iter().map(|(_, name)| name.as_str()).collect();
            (filled_times(table, &types, &times), names.iter().map(|&name| name.to_owned()).collect())
        }
        _ => (one_a_row(table, shape, type_column, times.first()), Vec::new()),
    };
    let numbering = Numbering { steps: numbering, events: steps.len() as u32 };
    let holes = (0..).zip(&steps).filter(|(_, step)| replaced.contains(step.row)).map(|(number, _)| number).collect();
    steps.retain(|step| !replaced.contains(step.row));

    let time_columns: Vec<Vec<usize>> = names.iter().map(|name| table.time_columns(name)).collect();
    let is_used = |number: usize| type_column == Some(number) || time_columns.iter().any(|own| own.contains(&number));
    let mut batch = with_cells(&table.batch, &steps, |number| {
        is_used(number) || !shaper.wants(&table.batch.head.columns[number].name)
    });
    if !matches!(shape.output, Output::Steps(_)) && !table.batch.head.ends.is_empty() {
        batch.head.ends = steps.iter().map(|step| table.batch.end(step.row)).collect();
    }
    for time in batch.head.times.iter_mut().chain(&mut batch.head.ends) {
        *time = time.get().map(|time| Time::saturating(time.micros().saturating_add(shape.clock_micros))).into();
    }
    for ((name, _), (own, columns)) in times.iter().zip(time_columns.iter().enumerate()) {
        keep_unreadable(&mut batch, table, &steps, (own, name), columns, tally);
    }
    tally.stepless += steps.iter().filter(|step| step.column.is_none() && !names.is_empty()).count() as u64;

    let is_read = |(name, _): &&TimeColumn<'_>| {
        shaper.shaping.attributes.iter().flat_map(|attribute| &attribute.inputs).any(|input| is_named(name, input))
    };
    let step_times = times.iter().filter(is_read).map(|(name, cells)| ((*name).to_owned(), of_times(&steps, cells)));
    let provenance = provenance(table, shape, &steps, &names);
    Ok((Shaped { events: RowBatch { batch, provenance }, numbering, holes }, step_times.collect()))
}

fn time_of(cell: TimeCell) -> Option<Time> {
    if let TimeCell::At(time) = cell { Some(time) } else { None }
}

/// A row with no time at all is still there, as an untimed event that is typed after its table.
fn filled_times<'a>(table: &Table<'a>, types: &[&'a str], times: &[TimeColumn<'_>]) -> Vec<Step<'a>> {
    let (mut steps, stem) = (Vec::new(), table_stem(table_name(table.source.known_as())));
    for row in 0..table.batch.len() {
        let (before, cells) = (steps.len(), times.iter().map(|(_, cells)| cells[row]).enumerate());
        steps.extend(cells.filter(|(_, cell)| *cell != TimeCell::Empty).map(|(column, cell)| Step {
            row,
            event_type: types[column],
            time: time_of(cell),
            column: Some(column),
        }));
        if steps.len() == before {
            steps.push(Step {
                row,
                event_type: if let [only] = types { only } else { stem },
                time: None,
                column: None,
            });
        }
    }
    steps
}

fn one_a_row<'a>(
    table: &'a Table<'_>,
    shape: &'a Shape,
    type_column: Option<usize>,
    times: Option<&TimeColumn<'_>>,
) -> Vec<Step<'a>> {
    let batch = &table.batch;
    let step = |row: usize| {
        let in_column = type_column.map(|number| &batch.columns[number]).and_then(|own| Some(own.text(own.code(row)?)));
        let event_type = match &shape.output {
            Output::Events { event_type: EventType::Named(name), .. } => name,
            Output::Events { event_type: EventType::FromColumn(_), .. } => in_column.unwrap_or(DEFAULT_TYPE),
            _ => batch.event_type(row),
        };
        let cell = times.map(|(_, cells)| cells[row]);
        let column = cell.filter(|cell| *cell != TimeCell::Empty).map(|_| 0);
        Step { row, event_type, time: cell.map_or(batch.head.times[row].get(), time_of), column }
    };
    (0..batch.len()).map(step).collect()
}

/// The steps as events, each with the cells of its row.
fn with_cells(table: &Batch, steps: &[Step<'_>], is_used: impl Fn(usize) -> bool + Sync) -> Batch {
    let mut head = BatchHead::default();
    head.types = steps.iter().map(|step| head.type_names.intern(step.event_type)).collect();
    head.times = steps.iter().map(|step| OptionalTime::from(step.time)).collect();
    head.columns_of_type.resize(head.type_names.len(), Vec::new());
    let kept = table.head.columns.iter().zip(&table.columns).enumerate().filter(|(number, _)| !is_used(*number));
    let taken: Vec<(&ColumnSummary, Column)> = kept
        .par_map(|(_, (summary, column))| (summary, take_rows(column, steps.iter().map(|step| step.row))))
        .collect();
    let mut batch = Batch { head, columns: Vec::new() };
    taken.into_iter().for_each(|(summary, column)| batch.push_column(&summary.name, summary.origin, column));
    batch
}

/// A time that cannot be read stays, as an attribute of its untimed event.
fn keep_unreadable(
    batch: &mut Batch,
    table: &Table<'_>,
    steps: &[Step<'_>],
    (own, name): (usize, &str),
    columns: &[usize],
    tally: &mut ShapeTally,
) {
    let is_unreadable = |step: &&Step<'_>| step.column == Some(own) && step.time.is_none();
    let Some((first, &number)) = steps.iter().find(is_unreadable).zip(columns.first()) else { return };
    let (summary, column) = (&table.batch.head.columns[number], &table.batch.columns[number]);
    let text = column.code(first.row).map_or("", |code| column.text(code));
    tally.first_unreadable.get_or_insert_with(|| (table.lines[first.row], name.to_owned(), text.to_owned()));
    // No row lies at the end of the table, so the other events get no cell.
    let rows = steps.iter().map(|step| if is_unreadable(&step) { step.row } else { table.batch.len() });
    batch.push_column(&summary.name, summary.origin, take_rows(column, rows));
}

fn of_times(steps: &[Step<'_>], cells: &[TimeCell]) -> Column {
    let mut builder = ColumnBuilder::default();
    for (event, time) in steps.iter().enumerate().filter_map(|(event, step)| Some((event, time_of(cells[step.row])?))) {
        let code = builder.intern(&time.to_string(), 0, || Entry::Time(time.micros()));
        builder.push(event, code, false);
    }
    builder.finish()
}

/// The texts are in the kept rows, so it only marks which events have their type and time from which column.
fn provenance(table: &Table<'_>, shape: &Shape, steps: &[Step<'_>], time_names: &[&str]) -> Provenance {
    let marked = |name: String, column: Option<usize>| {
        let mut builder = ColumnBuilder::default();
        let code = builder.intern("", 0, || Entry::Text);
        let events = steps.iter().enumerate().filter(|(_, step)| column.is_none() || step.column == column);
        events.for_each(|(event, _)| builder.push(event, code, false));
        (name, builder.finish())
    };
    let used = super::used_columns(table.source, Some(shape));
    let times = (0..).zip(used.times).map(|(column, name)| marked(name, (!time_names.is_empty()).then_some(column)));
    Provenance {
        lines: steps.iter().map(|step| table.lines[step.row]).collect(),
        consumed: times.chain(used.event_type.map(|name| marked(name, None))).collect(),
    }
}
