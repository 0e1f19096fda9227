//! `eventcloud table`.

use anyhow::Result;
use serde_json::json;

use super::arguments::{self, Filters, usage_error};
use super::open;
use super::output::{Output, tell, with_progress};
use crate::wording::counted;
use crate::{Archive, Progress, Rank, Table, TableFormat, TableRequest, Zone};

pub(super) fn table(arguments: &arguments::Table, out: &mut Output) -> Result<()> {
    let mut search = arguments.filters.search(&arguments.query, None)?;
    let archive = open(&arguments.archive)?;
    let mut request = TableRequest {
        correlation: subject(&archive, &arguments.filters)?,
        columns: arguments.columns.clone(),
        by: arguments.by.clone(),
        measures: arguments.measures.clone(),
        sort: None,
    };
    let sort = if request.is_grouped() { &mut request.sort } else { &mut search.sort };
    sort.clone_from(&arguments.sort);
    let results = archive.search(&search)?;
    results.hints().iter().for_each(|hint| tell("hint", hint));
    let table = results.table(&request)?;

    match arguments.output.as_deref().filter(|path| *path != "-") {
        Some(path) => {
            with_progress(|progress| table.save(path, arguments.raw, progress))?;
            if out.is_json {
                return out.json(&json!({"file": path.display().to_string(), "written": table.row_count()}));
            }
            out.line(&format!("Wrote {} to {}", counted(table.row_count() as u64, "row"), path.display()))
        }
        None if out.is_json || arguments.output.is_some() => {
            let format = if out.is_json { TableFormat::Json } else { TableFormat::Csv };
            Ok(table.write(out.stream(), format, arguments.raw, &Progress::default())?)
        }
        None => print(&table, &arguments.filters.timezone, out),
    }
}

/// The correlation to tabulate, or `None` for events. It need not be named where there is only one.
fn subject(archive: &Archive, filters: &Filters) -> Result<Option<String>> {
    let correlations = archive.info().correlations;
    let at_rank =
        correlations.iter().filter(|(_, found)| filters.ranks.is_empty() || filters.ranks.contains(&found.rank));
    let candidates: Vec<&str> = at_rank.map(|(name, _)| name.as_str()).collect();
    match (filters.correlations.as_slice(), filters.ranks.as_slice(), candidates.as_slice()) {
        ([named], ..) => Ok(Some(named.clone())),
        ([], [Rank::Event], _) | ([], [], []) => Ok(None),
        ([], _, [only]) => Ok(Some((*only).to_owned())),
        (.., []) => Err(usage_error("the archive has no correlation of that rank. Use --rank 1 for events")),
        _ => Err(usage_error(format!(
            "a table has one kind of row. Use --rank 1 for events, or --in with one of {}",
            candidates.join(", ")
        ))),
    }
}

pub(super) fn print(table: &Table, zone: &Zone, out: &mut Output) -> Result<()> {
    let columns = table.columns();
    let rows = table
        .rows(0..usize::MAX)?
        .into_iter()
        .map(|row| row.iter().zip(columns).map(|(cell, column)| column.scale.show(cell, zone)).collect());
    out.grid(&columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>(), rows)
}
