//! The values of one field as numbers, for counting and comparing them across batches.

use std::cmp::Reverse;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::Store;
use crate::error::{Error, Result};
use crate::event::{BuiltIn, Column, Field, FieldRef, Interner, Kind, Position};
use crate::parallel::ParMap;
use crate::sorting::Arrange;
use crate::wording::unknown;

const NONE: u32 = u32::MAX;
/// Marks an entry of `by_event` that points into `several`.
const SEVERAL: u32 = 1 << 31;
/// Batches are decoded this many at a time.
const RUN: usize = 16;

/// Each event's values of one field. Values are equal if their text is.
pub(crate) struct Labels {
    pub names: Interner,
    by_event: Vec<u32>,
    /// For lists: a count, then that many labels.
    several: Vec<u32>,
}

impl Labels {
    /// The labels of the field with this name, or of the type. Events outside `wanted` may seem to have none.
    pub fn named(store: &Store, name: Option<&str>, wanted: Option<&FixedBitSet>) -> Result<Self> {
        let name = name.unwrap_or("type");
        let field = store.catalog.field(name).filter(|found| found.field != Field::Time);
        let known = || store.catalog.field_names().filter(|name| *name != "time");
        Self::load(store, &field.ok_or_else(|| Error::Request(unknown("attribute", name, known())))?, wanted)
    }

    pub fn load(store: &Store, field: &FieldRef, wanted: Option<&FixedBitSet>) -> Result<Self> {
        let Field::Attribute(attributes) = &field.field else {
            return Ok(Self {
                names: store.catalog.types.clone(),
                by_event: store.types.iter().collect(),
                several: Vec::new(),
            });
        };
        if let Some(built_in) = store.catalog.as_built_in(&field.field).filter(|_| field.event_types.is_none())
            && let Some(names) = store.built_in_names(built_in)
        {
            let label = |event| store.built_in_number(built_in, event).unwrap_or(NONE);
            let by_event = (0..store.len() as Position).into_par_iter().map(label).collect();
            return Ok(Self { names, by_event, several: Vec::new() });
        }
        let mut labels = Self { names: Interner::default(), by_event: vec![NONE; store.len()], several: Vec::new() };
        let is_wanted = |&batch: &usize| {
            let positions = &store.batches[batch].positions;
            wanted.is_none_or(|wanted| wanted.contains_any_in_range(positions.start as usize..positions.end as usize))
        };
        for run in (0..store.batches.len()).filter(is_wanted).collect::<Vec<_>>().chunks(RUN) {
            let loaded =
                run.iter().par_map(|&batch| store.field_columns(batch, attributes)).collect::<Result<Vec<_>>>()?;
            for (&batch, columns) in run.iter().zip(loaded) {
                let first = store.batches[batch].positions.start as usize;
                for (index, column) in columns.0.iter().enumerate() {
                    let answers = |row: usize| index == 0 || columns.cell(row).is_some_and(|(own, _)| own == index);
                    let mut known = vec![NONE; column.code_count() as usize];
                    for (row, code) in
                        column.cells().filter(|&(row, _)| answers(row) && field.applies_to(store.types[first + row]))
                    {
                        let mut label = |code: u32| {
                            if known[code as usize] == NONE {
                                known[code as usize] = labels.names.intern(column.text(code));
                            }
                            known[code as usize]
                        };
                        labels.by_event[first + row] = match column.scalars(&code) {
                            [only] => label(*only),
                            elements => {
                                let start = labels.several.len() as u32;
                                labels.several.push(elements.len() as u32);
                                labels.several.extend(elements.iter().map(|&element| label(element)));
                                SEVERAL | start
                            }
                        };
                    }
                }
            }
        }
        Ok(labels)
    }

    #[inline]
    pub fn of(&self, event: Position) -> &[u32] {
        let entry = &self.by_event[event as usize];
        match *entry {
            ..SEVERAL => std::slice::from_ref(entry),
            NONE => &[],
            _ => {
                let start = (*entry - SEVERAL) as usize;
                &self.several[start + 1..][..self.several[start] as usize]
            }
        }
    }

    /// The label of a single value, or of a list's first.
    pub fn first(&self, event: Position) -> Option<u32> {
        self.of(event).first().copied()
    }
}

impl Store {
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
                found.extend(has_repeating_values(&column).then_some(attribute));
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
}

fn has_repeating_values(column: &Column) -> bool {
    const FEW_VALUES: usize = 30;
    const FEWEST_REPEATS: usize = 5;
    let values = (0..column.code_count()).filter(|&code| column.entry(code).kind() != Kind::List).count();
    values > 0 && (values <= FEW_VALUES || values * FEWEST_REPEATS <= column.cell_count())
}
