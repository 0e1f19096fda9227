//! Copies cells from one column to another.

use crate::event::{Column, ColumnBuilder};

const UNSEEN: u32 = u32::MAX;

fn intern(builder: &mut ColumnBuilder, column: &Column, code: u32) -> u32 {
    let entry = column.entry(code);
    builder.intern(column.text(code), entry.kind() as u8, || entry)
}

/// Adds the value with this code to `row`, as elements of a list if it is one or if `in_list`.
pub(super) fn copy_cell(builder: &mut ColumnBuilder, row: usize, column: &Column, code: u32, in_list: bool) {
    for &scalar in column.scalars(&code) {
        let own = intern(builder, column, scalar);
        builder.push(row, own, in_list || scalar != code);
    }
}

/// The cells of these rows, which may repeat.
pub(super) fn take_rows(column: &Column, rows: impl Iterator<Item = usize>) -> Column {
    let (mut builder, mut codes) = (ColumnBuilder::default(), vec![UNSEEN; column.code_count() as usize]);
    for (target, row) in rows.enumerate() {
        let Some(code) = column.code(row) else {
            if column.is_blank(row) {
                builder.push_blank(target);
            }
            continue;
        };
        for &scalar in column.scalars(&code) {
            if codes[scalar as usize] == UNSEEN {
                codes[scalar as usize] = intern(&mut builder, column, scalar);
            }
            builder.push(target, codes[scalar as usize], scalar != code);
        }
    }
    builder.finish()
}

/// The first of `columns` that has a value in this row, with its code.
pub(super) fn first_cell<'a>(columns: &[&'a Column], row: usize) -> Option<(&'a Column, u32)> {
    columns.iter().find_map(|&column| Some((column, column.code(row)?)))
}
