//! The attributes whose values repeat. They are kept as label columns, which facets, conditions and metrics read in place.

use std::cmp::Reverse;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::error::Result;
use crate::event::{Batch, BuiltIn, Column, Field, FieldRef, Interner, Kind};
use crate::paged::{LabelColumn, Pages};
use crate::parallel::ParMap;
use crate::sorting::Arrange;

const MOST_COLUMNS: usize = 64;
/// An attribute that outgrows one of these was misjudged, and is read from the database from then on.
const MOST_LABELS: usize = 1 << 13;
const MOST_LABEL_BYTES: usize = 256 << 10;
/// Values repeat if they are so few, or if each stands so often on average.
const FEW_VALUES: usize = 30;
const FEWEST_REPEATS: usize = 5;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Categories {
    /// By the attribute's name, since the catalog may be made anew.
    pub(super) columns: Vec<(String, LabelColumn)>,
    /// Each attribute is judged once, by the first batch that has it.
    judged: Interner,
    outgrown: Interner,
}

impl Categories {
    /// Takes in the next batch, which begins at position `first`.
    pub(super) fn add(&mut self, first: usize, batch: &Batch) {
        let mut own = foldhash::HashMap::default();
        for (summary, column) in batch.head.columns.iter().zip(&batch.columns) {
            let is_new = self.judged.len() == self.judged.intern(&summary.name) as usize;
            let has_room = self.columns.len() < MOST_COLUMNS;
            if is_new && has_room && !Kind::Time.is_among(summary.kinds) && has_repeating_values(column) {
                self.columns.push((summary.name.clone(), LabelColumn::default()));
            }
            own.insert(summary.name.as_str(), column);
        }
        self.columns.retain(|(name, kept)| {
            let added = own.get(name.as_str()).map_or(0, |column| column.bytes());
            let fits = kept.labels.has_room(added)
                && kept.names.len() <= MOST_LABELS
                && kept.names.pool().bytes() <= MOST_LABEL_BYTES;
            if !fits {
                self.outgrown.intern(name);
            }
            fits
        });
        let present = self.columns.iter_mut().filter_map(|(name, kept)| Some((kept, *own.get(name.as_str())?)));
        present.par_for_each(|(kept, column)| {
            kept.add(first, &[column], column.cells().map(|(row, code)| (row, 0, code)))
        });
    }

    pub(super) fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        self.columns.iter_mut().for_each(|(_, column)| column.list_pages(pages));
    }
}

impl Store {
    /// Where the field stands among the label columns, if one of them has all of it.
    pub(super) fn category_number(&self, field: &Field) -> Option<usize> {
        let Field::Attribute(attributes) = field else { return None };
        let &[attribute] = attributes.as_slice() else { return None };
        let is_stored = self.catalog.built_in(attribute).is_none() && self.catalog.stands_for(attribute).is_none();
        let name = Some(self.catalog.attributes.get(attribute)).filter(|_| is_stored && self.mined() == self.len())?;
        self.categories.columns.iter().position(|(own, _)| own == name)
    }

    /// The field's label column, if that tells its values.
    pub fn typed_labels(&self, field: &Field) -> Option<&LabelColumn> {
        self.category_number(field).map(|number| &self.categories.columns[number].1).filter(|own| own.is_typed())
    }

    /// The columns of one batch whose attributes are wanted. Asking for each by itself would search the batch's list anew.
    pub fn wanted_columns(&self, batch: usize, is_wanted: impl Fn(u32) -> bool) -> Result<Vec<(u32, Arc<Column>)>> {
        let wanted = self.batches[batch].attributes.iter().enumerate().filter(|(_, attribute)| is_wanted(**attribute));
        wanted.map(|(number, &attribute)| Ok((attribute, self.stored_column(batch, number)?))).collect()
    }

    /// The attributes whose values repeat, judged by the first batch that has each: no ids, times or free text.
    /// In a log, the severity, the source and the pattern come first, and the messages themselves are left out.
    /// Of more than `most`, the most used are taken. Each comes with the name by which a user can refer to it.
    pub fn categories(&self, most: usize) -> Result<Vec<(String, FieldRef)>> {
        let uses = &self.catalog.attribute_uses;
        let mut unjudged: FixedBitSet = (0..uses.len()).filter(|&own| !Kind::Time.is_among(uses[own].kinds)).collect();
        let mut found = Vec::new();
        for batch in 0..self.batches.len() {
            for (attribute, column) in self.wanted_columns(batch, |attribute| unjudged.contains(attribute as usize))? {
                unjudged.remove(attribute as usize);
                let is_countable = has_repeating_values(&column) && !self.was_misjudged(attribute, &column);
                found.extend(is_countable.then_some(attribute));
            }
        }
        found.retain(|&own| !self.is_log() || !self.is_message_field(self.catalog.attributes.get(own)));
        found.sort_unstable();
        if found.len() > most {
            found.arrange_by_key(|&attribute| Reverse(uses[attribute as usize].events));
            found.truncate(most);
        }
        let named = |attribute| {
            let built_in = self.catalog.built_in(attribute).map(|field| self.catalog.name_of(field));
            let name = built_in.unwrap_or(self.catalog.attributes.get(attribute));
            let name = if matches!(name, "type" | "time") { format!("event.{name}") } else { name.to_owned() };
            self.catalog.field(&name).map(|field| (name, field))
        };
        let built_in = [
            (BuiltIn::Severity, self.severity_counts().iter().any(|count| *count > 0)),
            (BuiltIn::Source, self.is_log() && self.source_names().len() > 1),
            (BuiltIn::Pattern, self.is_log()),
        ];
        let built_in = built_in.into_iter().filter(|(_, is_telling)| *is_telling).map(|(field, _)| field as u32);
        Ok(built_in.chain(found).filter_map(named).collect())
    }

    /// Whether its `first` batch had too little of it to tell, and it has since outgrown a label column.
    fn was_misjudged(&self, attribute: u32, first: &Column) -> bool {
        first.cell_count() < FEW_VALUES * FEWEST_REPEATS
            && self.categories.outgrown.find(self.catalog.attributes.get(attribute)).is_some()
    }
}

fn has_repeating_values(column: &Column) -> bool {
    let values = (0..column.code_count()).filter(|&code| column.entry(code).kind() != Kind::List).count();
    values > 0 && (values <= FEW_VALUES || values * FEWEST_REPEATS <= column.cell_count())
}
