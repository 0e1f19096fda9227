//! The lists of expressions in a table's form, and which heading stands for which.

use crate::expr::with_name;
use crate::gui::workspace::ViewContext;
use crate::{Table, TableRequest};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ColumnKind {
    Group,
    Measure,
    Pivot,
    /// A column of a table that is not grouped.
    Single,
}

impl ColumnKind {
    pub fn texts(self, form: &mut TableRequest) -> &mut [String] {
        match self {
            Self::Group => &mut form.by,
            Self::Measure => &mut form.measures,
            Self::Pivot => form.pivot.as_mut_slice(),
            Self::Single => &mut form.columns,
        }
    }

    fn list(self, form: &mut TableRequest) -> Option<&mut Vec<String>> {
        match self {
            Self::Group => Some(&mut form.by),
            Self::Measure => Some(&mut form.measures),
            Self::Pivot => None,
            Self::Single => Some(&mut form.columns),
        }
    }

    /// What is there already moves to the end.
    pub fn add(self, form: &mut TableRequest, text: String) {
        // Backticks are for formulas, and not for headings.
        let name = text.strip_prefix('`').and_then(|own| own.strip_suffix('`')).filter(|name| !name.contains('`'));
        let text = name.map_or(text.clone(), |name| with_name(&text, name));
        if let Some(list) = self.list(form) {
            list.retain(|known| *known != text);
            list.push(text);
        }
    }

    pub fn remove(self, form: &mut TableRequest, index: usize) {
        match self.list(form) {
            Some(list) if index < list.len() => _ = list.remove(index),
            Some(_) => {}
            None => form.pivot = None,
        }
    }
}

/// One action gives a useful table: the count, its share, the first metrics, and totals.
pub(super) fn group_by(context: &ViewContext<'_>, form: &mut TableRequest, by: String) {
    if form.measures.is_empty() {
        (form.measures, form.totals) = (context.first_measures(), true);
    }
    ColumnKind::Group.add(form, by);
}

/// Drops what a change has left without a meaning.
pub(super) fn settle(context: &ViewContext<'_>, before: &TableRequest, form: &mut TableRequest) {
    if !before.by.is_empty() && form.by.is_empty() && form.pivot.is_none() {
        form.measures.clear();
    }
    if form != before {
        let measures = form.measures.iter().filter(|_| form.pivot.is_none());
        let headings = form.by.iter().chain(measures).map(|text| context.archive.split_name(text));
        let headings = Vec::from_iter(headings.map(|(expression, name)| name.unwrap_or(expression)));
        form.sort.take_if(|sort| !headings.contains(&sort.name.as_str()));
    }
}

/// The entry of the form that a column shows. Keys have none.
pub(super) fn behind(table: &Table, shown: &TableRequest, column: usize) -> Option<(ColumnKind, usize)> {
    match (shown.is_grouped(), table.measure_of(column)) {
        (false, _) => Some((ColumnKind::Single, column.checked_sub(table.key_columns())?)),
        (true, Some(measure)) => Some((ColumnKind::Measure, measure)),
        (true, None) => Some((ColumnKind::Group, column)),
    }
}

/// Each heading of a table that is not grouped, with its expression.
pub(super) fn sortable(context: &ViewContext<'_>, table: &Table, shown: &TableRequest) -> Vec<(String, String)> {
    let columns = table.columns()[table.key_columns()..].iter().enumerate();
    let pair = |(index, column): (usize, &crate::TableColumn)| {
        let chosen = shown.columns.get(index).map(|text| context.archive.split_name(text));
        let named = chosen.filter(|(_, name)| name.is_some()).map(|(expression, _)| expression);
        (column.name.clone(), named.unwrap_or(&column.name).to_owned())
    };
    columns.map(pair).collect()
}
