//! `eventcloud table`, and where any table goes.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::add_to::AddTo;
use super::filters::{Filters, Selection};
use super::output::{Output, tell, with_progress};
use super::{find, kept, open};
use crate::expr::split_name;
use crate::wording::counted;
use crate::{Progress, Question, Sort, Table, TableFormat, TableRequest, Zone};

#[derive(Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    selection: Selection,
    /// Group by this expression (repeatable)
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    by: Vec<String>,
    /// Compute this aggregate for each group, such as avg(duration) (repeatable) [default: count()]
    #[arg(long = "measure", value_name = "EXPR", allow_hyphen_values = true)]
    measures: Vec<String>,
    /// Give each value of this expression columns of its own
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pivot: Option<String>,
    /// Add a row, and with --pivot columns, for all hits together
    #[arg(long)]
    totals: bool,
    /// Put beside each figure the same one for the whole correlation
    #[arg(long)]
    overall: bool,
    /// Put beside each figure how many hits it rests on
    #[arg(long)]
    rests_on: bool,
    /// Show this expression for each hit, instead of the usual columns (repeatable)
    #[arg(long = "column", value_name = "EXPR", allow_hyphen_values = true, conflicts_with_all = ["by", "measures", "pivot"])]
    columns: Vec<String>,
    /// Order hits by time, a metric, an attribute or an expression, or groups by a column
    #[arg(long, value_name = "NAME[:desc]")]
    sort: Option<Sort>,
    /// Also keep the table in the archive, for `report` and the window
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    #[command(flatten)]
    add_to: AddTo,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    filters: Filters,
}

#[derive(Args)]
pub(super) struct Destination {
    /// Write to a .xlsx, .csv, .tsv, .json, .md, .parquet or .sqlite file, or a report to .html or .xlsx; - writes CSV to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Do not guard text such as =1+1 against spreadsheets with an apostrophe
    #[arg(long)]
    raw: bool,
}

pub(super) fn table(arguments: &Arguments, out: &mut Output) -> Result<()> {
    let mut search = arguments.filters.search(&arguments.selection.query, None)?;
    let archive = open(&arguments.selection.archive)?;
    let mut request = TableRequest {
        correlation: arguments.filters.subject(&archive)?,
        columns: arguments.columns.clone(),
        by: arguments.by.clone(),
        measures: arguments.measures.clone(),
        sort: None,
        pivot: arguments.pivot.clone(),
        totals: arguments.totals,
        overall: arguments.overall,
        rests_on: arguments.rests_on,
        with_keys: false,
    };
    let sort = if request.is_grouped() { &mut request.sort } else { &mut search.sort };
    sort.clone_from(&arguments.sort);
    // Single hits are sorted by the expression that a column's name stands for.
    for (text, name) in request.columns.iter().map(|column| split_name(column, &archive.snapshot.store.catalog)) {
        search
            .sort
            .iter_mut()
            .filter(|sort| Some(&*sort.name) == name)
            .for_each(|sort| text.clone_into(&mut sort.name));
    }
    let table = find(&archive, &search)?.table(&request)?;
    arguments.add_to.add(
        &archive,
        &search,
        request.correlation.as_deref(),
        Question::Table(TableRequest { correlation: None, ..request.clone() }),
    )?;
    kept::save(&archive, arguments.save.as_deref(), &search, Some(request))?;
    arguments.destination.deliver(&table, &search.zone, out)
}

impl Destination {
    pub fn deliver(&self, table: &Table, zone: &Zone, out: &mut Output) -> Result<()> {
        table.caveats().iter().for_each(|caveat| tell("note", caveat));
        match self.output.as_deref().filter(|path| *path != "-") {
            Some(path) => {
                with_progress(|progress| table.save(path, self.raw, progress))?;
                tell_units(table, TableFormat::of_path(path)?)?;
                if out.is_json {
                    return out.json(&json!({"file": path.display().to_string(), "written": table.row_count()}));
                }
                out.line(&format!("Wrote {} to {}", counted(table.row_count() as u64, "row"), path.display()))
            }
            None if out.is_json || self.output.is_some() => {
                let format = if out.is_json { TableFormat::Json } else { TableFormat::Csv };
                if !out.is_json {
                    tell_units(table, format)?;
                }
                Ok(table.write(out.stream(), format, self.raw, &Progress::default())?)
            }
            None => print(table, zone, out),
        }
    }

    /// Whether a person reads the output, and so wants a sentence rather than an empty table.
    pub fn is_for_reading(&self, out: &Output) -> bool {
        self.output.is_none() && !out.is_json
    }
}

fn tell_units(table: &Table, format: TableFormat) -> Result<()> {
    table.unit_note()?.filter(|_| !format.shows_units()).iter().for_each(|note| tell("note", note));
    Ok(())
}

pub(super) fn print(table: &Table, zone: &Zone, out: &mut Output) -> Result<()> {
    let columns = table.columns();
    let rows = table
        .rows(0..usize::MAX)?
        .into_iter()
        .map(|row| row.iter().zip(columns).map(|(cell, column)| column.scale.show(cell, zone)).collect());
    out.grid(&columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(), rows)
}
