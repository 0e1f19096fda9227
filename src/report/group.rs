//! Grouped tables: a row for each group of hits, and columns for its measures.

use foldhash::HashMap;

use super::partition::{GroupValues, LastLabels};
use super::table::ColumnBinder;
use super::{Scale, TableColumn, TableRequest};
use crate::bits::ones_in;
use crate::error::{Error, Result};
use crate::event::{Value, Zone};
use crate::expr::{Evaluator, Expression, Level, group_order, split_name};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::search::{Hits, Refinement, Sort, Unit};
use crate::sorting::Arrange;
use crate::wording::{grouped, unknown};

const MOST_PIVOT_VALUES: usize = 1000;
const MOST_PIVOT_CELLS: usize = 10_000_000;

pub(super) struct Groups {
    pub rows: Vec<Row>,
    /// For each figure that passed over text.
    pub caveats: Vec<String>,
    by: Vec<String>,
    /// The pivot's expression, and its values by number.
    pivot: Option<(String, GroupValues)>,
    /// One for each column after those of `by`.
    figures: Vec<Figure>,
}

pub(super) struct Row {
    pub cells: Vec<Value<'static>>,
    /// For each figure.
    rests_on: Vec<u64>,
    pub is_total: bool,
}

#[derive(Clone, Copy)]
struct Figure {
    /// The number of a pivot value; `None` for all of them.
    slice: Option<u32>,
    measure: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Result,
    RestsOn,
    Overall,
}

/// The hits of each group and slice. `None` stands for all groups, or all slices.
type Cells = HashMap<(Option<u32>, Option<u32>), Vec<u32>>;

impl Groups {
    pub fn new(
        snapshot: &Snapshot,
        hits: &Hits,
        request: &TableRequest,
        binder: &mut ColumnBinder<'_>,
        zone: &Zone,
    ) -> Result<Self> {
        let unit = hits.unit;
        let split = |text| split_name(text, &snapshot.store.catalog);
        let by = request.by.iter().map(|text| binder.add_named(text)).collect::<Result<Vec<_>>>()?;
        let pivot = request
            .pivot
            .as_deref()
            .map(|text| binder.bind(split(text).0, Level::Instance))
            .transpose()?
            .map(|(pivot, _)| pivot);
        let level = if unit == Unit::Event { Level::EventGroup } else { Level::InstanceGroup };
        let count = request.measures.is_empty().then_some("count()");
        let texts = Vec::from_iter(request.measures.iter().map(String::as_str).chain(count).map(split));
        let measures = texts.iter().map(|(text, _)| binder.bind(text, level)).collect::<Result<Vec<_>>>()?;
        let names = &Vec::from_iter(texts.iter().map(|(text, name)| name.unwrap_or(text)));

        let in_order = |numbers: &fixedbitset::FixedBitSet| {
            let mut numbers = ones_in(numbers, 0..numbers.len());
            if measures.iter().any(|(measure, _)| measure.reads_in_order()) {
                unit.sort_by_start(snapshot, &mut numbers);
            }
            numbers
        };
        let (found, all) = (in_order(&hits.numbers), request.overall.then(|| in_order(&unit.everything(snapshot))));
        let (fields, all_count) = (binder.fields(), all.as_ref().map_or(0, Vec::len));
        let reader = unit.reader(snapshot, all.as_ref().unwrap_or(&found), fields.clone())?;
        let (evaluator, view) = (Evaluator::new(&reader, zone), |number| unit.view(snapshot, number));

        let (mut groups, mut slices) = (GroupValues::default(), GroupValues::default());
        let sort_into_cells = |numbers: &[u32], groups: &mut GroupValues, slices: &mut GroupValues| {
            let labels = |expressions: &[Expression]| match expressions {
                [only] => LastLabels::new(snapshot, unit, &fields[only.as_field()?]),
                _ => None,
            };
            // The usual table, which all cores can split.
            if let Some(labels) = labels(&by).filter(|_| pivot.is_none())
                && let Some(split) =
                    groups.split_by_label(numbers, &labels, |number, _| evaluator.on_instance(&by[0], &view(number)))
            {
                let total = request.totals.then(|| ((None, None), numbers.to_vec()));
                return split.into_iter().map(|(group, hits)| ((Some(group), None), hits)).chain(total).collect();
            }
            let assign = |known: &mut GroupValues, expressions: &[Expression]| {
                let value = |number, index: usize| evaluator.on_instance(&expressions[index], &view(number));
                match labels(expressions) {
                    Some(labels) => Some(known.assign_by_label(numbers, &labels, value)),
                    None => (!expressions.is_empty()).then(|| known.assign(numbers, expressions.len(), value)),
                }
            };
            cells(numbers, assign(groups, &by), assign(slices, pivot.as_slice()), request.totals)
        };
        let of_result = sort_into_cells(&found, &mut groups, &mut slices);
        // Taken before the other instances bring their values: only the hits decide which rows and columns there are.
        let (row_order, slice_order) = (groups.in_order(), slices.in_order());
        check_size(request, row_order.len(), slice_order.len())?;
        let of_all = all.map(|all| sort_into_cells(&all, &mut groups, &mut slices)).unwrap_or_default();

        let figures = figures(request, &slice_order, names.len());
        let heading = |figure: &Figure| figure.heading(request, names, &measures[figure.measure].1, &slices, zone);
        binder.columns.extend(figures.iter().map(heading));
        // One for each measure, so that a caveat can name it.
        let evaluators: Vec<_> = measures.iter().map(|_| Evaluator::new(&reader, zone)).collect();
        let row = |group: Option<u32>| {
            let is_total = group.is_none() && !by.is_empty();
            let mut cells: Vec<Value<'static>> = match group {
                Some(group) => groups.values[group as usize].clone(),
                None => (0..by.len()).map(|index| if index == 0 { "Total" } else { "" }.into()).collect(),
            };
            let mut rests_on: Vec<u64> = Vec::new();
            for figure in &figures {
                let (population, whole) =
                    if figure.kind == Kind::Overall { (&of_all, all_count) } else { (&of_result, found.len()) };
                let numbers = population.get(&(group, figure.slice)).map_or(&[][..], Vec::as_slice);
                let (value, count) = match rests_on.last() {
                    Some(&count) if figure.kind == Kind::RestsOn => ((count as i64).into(), count),
                    _ => evaluators[figure.measure].on_part(&measures[figure.measure].0, numbers, whole, &view),
                };
                cells.push(value.into_owned());
                rests_on.push(count);
            }
            Row { cells, rests_on, is_total }
        };
        // Measures without groups give one row, even over no hits.
        let total = (by.is_empty() || request.totals).then_some(None);
        let mut rows: Vec<Row> = row_order.into_iter().map(Some).chain(total).par_map(row).collect();
        request.sort.iter().try_for_each(|sort| sort_rows(&mut rows, sort, &binder.columns))?;
        let of_measures = evaluators.iter().zip(names).filter_map(|(own, name)| own.caveat(name.trim()));
        let caveats = evaluator.caveat("the groups' values").into_iter().chain(of_measures).collect();
        Ok(Self {
            rows,
            caveats,
            by: request.by.iter().map(|text| split(text).0.to_owned()).collect(),
            pivot: request.pivot.as_deref().map(|text| (split(text).0.to_owned(), slices)),
            figures,
        })
    }

    pub fn rests_on(&self, row: usize, column: usize) -> Option<u64> {
        self.rows.get(row)?.rests_on.get(column.checked_sub(self.by.len())?).copied()
    }

    pub fn measure_of(&self, column: usize) -> Option<usize> {
        Some(self.figures.get(column.checked_sub(self.by.len())?)?.measure)
    }

    pub fn is_comparison(&self, column: usize) -> bool {
        column
            .checked_sub(self.by.len())
            .and_then(|index| self.figures.get(index))
            .is_some_and(|figure| figure.kind != Kind::Result)
    }

    pub fn refinements(&self, row: usize, column: usize, zone: &Zone) -> Option<Vec<Refinement>> {
        let (row, figure) =
            (self.rows.get(row)?, column.checked_sub(self.by.len()).and_then(|index| self.figures.get(index)));
        let of_row = self.by.iter().zip(&row.cells).filter(|_| !row.is_total);
        let of_column = self.pivot.iter().zip(figure.and_then(|figure| figure.slice));
        let conditions =
            of_row.chain(of_column.map(|((text, slices), slice)| (text, &slices.values[slice as usize][0])));
        let refinements = conditions.map(|(expression, value)| Refinement::group(expression, &[value], zone));
        figure.is_none_or(|figure| figure.kind != Kind::Overall).then(|| refinements.collect())
    }
}

fn cells(numbers: &[u32], groups: Option<Vec<u32>>, slices: Option<Vec<u32>>, has_totals: bool) -> Cells {
    if let (Some(groups), None) = (&groups, &slices) {
        // With no pivot, it needs no hashing.
        let mut by_group = vec![Vec::new(); groups.iter().copied().max().map_or(0, |last| last as usize + 1)];
        groups.iter().zip(numbers).for_each(|(&group, &number)| by_group[group as usize].push(number));
        let total = has_totals.then(|| ((None, None), numbers.to_vec()));
        return (0..).map(|group| (Some(group), None)).zip(by_group).chain(total).collect();
    }
    let mut cells = Cells::default();

    for (index, &number) in numbers.iter().enumerate() {
        let [group, slice] = [&groups, &slices].map(|assigned| assigned.as_ref().map(|assigned| assigned[index]));
        let with_total = |own: Option<u32>| [own, None].into_iter().take(1 + usize::from(has_totals && own.is_some()));
        for cell in with_total(group).flat_map(|group| with_total(slice).map(move |slice| (group, slice))) {
            cells.entry(cell).or_default().push(number);
        }
    }
    cells
}

fn check_size(request: &TableRequest, groups: usize, slices: usize) -> Result<()> {
    match &request.pivot {
        Some(pivot) if slices > MOST_PIVOT_VALUES || groups * slices > MOST_PIVOT_CELLS => {
            Err(Error::Request(format!(
                "`{pivot}` has {} values for {} groups, and a pivot takes at most 1,000 values and 10,000,000 cells. Group by it instead",
                grouped(slices as u64),
                grouped(groups as u64)
            )))
        }
        _ => Ok(()),
    }
}

fn figures(request: &TableRequest, slices: &[u32], measures: usize) -> Vec<Figure> {
    let kinds = [(Kind::Result, true), (Kind::RestsOn, request.rests_on), (Kind::Overall, request.overall)];
    let mut figures = Vec::new();
    for slice in slices.iter().copied().map(Some).chain((request.pivot.is_none() || request.totals).then_some(None)) {
        for measure in 0..measures {
            figures.extend(kinds.iter().filter(|(_, is_wanted)| *is_wanted).map(|&(kind, _)| Figure {
                slice,
                measure,
                kind,
            }));
        }
    }
    figures
}

impl Figure {
    fn heading(
        self,
        request: &TableRequest,
        measures: &[&str],
        scale: &Scale,
        slices: &GroupValues,
        zone: &Zone,
    ) -> TableColumn {
        let measure = measures[self.measure].trim();
        let slice = self.slice.map_or("Total".into(), |slice| slices.values[slice as usize][0].readable(zone));
        let name = match (&request.pivot, measures.len()) {
            (None, _) => measure.to_owned(),
            (Some(_), 1) => slice,
            (Some(_), _) => format!("{slice} {measure}"),
        };
        match self.kind {
            Kind::Result => TableColumn { name, scale: scale.clone() },
            Kind::RestsOn => TableColumn { name: format!("{name} rests on"), scale: Scale::Amount },
            Kind::Overall => TableColumn { name: format!("{name} overall"), scale: scale.clone() },
        }
    }
}

/// Nulls stay last either way, and the totals after them.
fn sort_rows(rows: &mut [Row], sort: &Sort, columns: &[TableColumn]) -> Result<()> {
    let names = columns.iter().map(|column| column.name.as_str());
    let column = names
        .clone()
        .position(|name| name == sort.name)
        .ok_or_else(|| Error::Request(unknown("column", &sort.name, names)))?;
    rows.par_arrange_by(|one, other| {
        let (a, b) = (&one.cells[column], &other.cells[column]);
        (one.is_total, a.is_null()).cmp(&(other.is_total, b.is_null())).then(if sort.descending {
            group_order(b, a)
        } else {
            group_order(a, b)
        })
    });
    Ok(())
}
