//! Tells a quote that was never closed from a cell that spans lines.

use crate::event::WrittenTime;

/// A swallowed row shows within so many lines.
const LINES_EXAMINED: usize = 64;
/// In a table without times, so many lines of its width are no coincidence.
const TELLING_ROWS: usize = 3;

/// Whether a quoted cell that spans lines ends in the middle of other text: its "closing" quote opens another cell.
pub(super) fn has_stray_quote(row: &[u8], delimiter: u8) -> bool {
    let parts: Vec<&[u8]> = row.split(|byte| *byte == b'"').collect();
    let mut spans_lines = false;
    parts[1..].chunks_exact(2).any(|pair| {
        spans_lines |= memchr::memchr2(b'\r', b'\n', pair[0]).is_some();
        // Nothing between two quotes means that they are one, doubled, and the cell goes on.
        !pair[1].is_empty()
            && std::mem::take(&mut spans_lines)
            && pair[1].iter().find(|byte| **byte != b' ').is_some_and(|next| *next != delimiter)
    })
}

/// Whether the lines after the first of `row` are rows themselves, of a table with `width` columns.
pub(super) fn has_swallowed_a_row(row: &str, delimiter: u8, width: usize) -> bool {
    let cells = |line| str::split(line, char::from(delimiter)).collect::<Vec<_>>();
    let mut lines = row.split(['\r', '\n']).filter(|line| !line.is_empty()).take(LINES_EXAMINED);
    let first = cells(lines.next().unwrap_or_default());
    let is_time = |cell: &str| WrittenTime::scan(cell.trim_matches('"')).is_some();
    // Prose puts a space after each comma, and a table rarely does.
    let is_spaced = |cells: &[&str]| cells.len() > 1 && cells[1..].iter().all(|cell| cell.starts_with(' '));
    let rows = lines.map(|line| (line.contains('"'), cells(line))).filter(|(has_quotes, own)| {
        (own.len() == width || (*has_quotes && own.len() > width)) && is_spaced(own) == is_spaced(&first)
    });
    let mut rows = rows.map(|(_, own)| own);
    match first.iter().take(width).position(|cell| is_time(cell)) {
        _ if width < 2 => false,
        Some(column) => rows.any(|own| is_time(own[column]) && own[column].len().abs_diff(first[column].len()) < 5),
        None => first.len() >= width && rows.count() >= TELLING_ROWS,
    }
}
