//! Applies the model's extraction patterns to a batch, once for each distinct text.

use super::shape::push_derived;
use crate::event::{Batch, Column, ColumnBuilder, ColumnOrigin, ColumnSummary, Entry, Kind, names_matching};
use crate::format::MESSAGE;
use crate::model::Extraction;

pub(crate) fn extract(batch: &mut Batch, extractions: &[Extraction]) {
    let mut names: Vec<&str> =
        extractions.iter().flat_map(|extraction| extraction.pattern.capture_names().flatten()).collect();
    names.sort_unstable();
    names.dedup();
    let mut found = vec![vec![Vec::new(); batch.len()]; names.len()];
    for extraction in extractions {
        for column in columns_to_read(batch, extraction) {
            let pieces: Vec<_> =
                (0..column.code_count()).map(|code| pieces(extraction, column.text(code), &names)).collect();
            for (row, code) in column.cells() {
                column
                    .scalars(&code)
                    .iter()
                    .flat_map(|&scalar| &pieces[scalar as usize])
                    .for_each(|&(name, text)| found[name][row].push(text));
            }
        }
    }
    let built: Vec<_> =
        names.iter().zip(found).filter_map(|(name, rows)| Some((*name, build_column(batch, name, &rows)?))).collect();
    built.into_iter().for_each(|(name, column)| push_derived(batch, name, ColumnOrigin::Extracted, column));
}

pub(crate) fn columns_to_read<'a>(batch: &'a Batch, extraction: &Extraction) -> Vec<&'a Column> {
    let named = names_matching(extraction.from.as_deref().unwrap_or(MESSAGE), batch.column_names());
    if !named.is_empty() || extraction.from.is_some() {
        return named.into_iter().map(|number| &batch.columns[number as usize]).collect();
    }
    let has_text = |summary: &ColumnSummary| Kind::Text.is_among(summary.kinds);
    batch
        .head
        .columns
        .iter()
        .zip(&batch.columns)
        .filter(|(summary, _)| has_text(summary))
        .map(|(_, column)| column)
        .collect()
}

/// What the named groups match in `text`, each with its number in `names`.
fn pieces<'t>(extraction: &Extraction, text: &'t str, names: &[&str]) -> Vec<(usize, &'t str)> {
    let matches = extraction.pattern.captures_iter(text);
    let groups = matches.flat_map(|found| {
        (0..names.len()).filter_map(move |name| Some((name, found.name(names[name])?.as_str().trim())))
    });
    groups.filter(|(_, piece)| !piece.is_empty()).collect()
}

/// Where the input has an attribute of the name too, it serves the rows without a match. `None` if nothing is new.
fn build_column(batch: &Batch, name: &str, rows: &[Vec<&str>]) -> Option<Column> {
    let input = batch.column_names().position(|known| known == name).map(|number| &batch.columns[number]);
    let (mut builder, mut is_new) = (ColumnBuilder::default(), false);
    for (row, extracted) in rows.iter().enumerate() {
        let cell = input.and_then(|column| Some((column, column.code(row)?)));
        let own: Vec<&str> = cell.map_or(Vec::new(), |(column, code)| {
            column.scalars(&code).iter().map(|&scalar| column.text(scalar)).collect()
        });
        let mut seen = foldhash::HashSet::default();
        let distinct: Vec<&str> = extracted.iter().copied().filter(|text| seen.insert(*text)).collect();
        is_new |= !distinct.is_empty() && distinct != own;
        for text in if distinct.is_empty() { own } else { distinct } {
            let code = builder.intern(text, 0, || Entry::infer(text));
            builder.push(row, code, false);
        }
    }
    is_new.then(|| builder.finish())
}
