//! The values that each instance has in the fields that facets count, so that a search need not read its events.

use serde::{Deserialize, Serialize};

use super::Membership;
use crate::event::{Interner, Position};
use crate::paged::{Lists, Paged, Pages};
use crate::parallel::ParMap;
use crate::store::{Labels, Store};
use crate::tuning::PAGE_SIZE;

const NONE: u32 = u32::MAX;

/// It is stored whenever the members are, and so does not hold for an [overlaid](Membership::is_overlaid) instance.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct InstanceLabels {
    /// Each with the name of its attribute. The type has none.
    fields: Vec<(Option<String>, FieldLabels)>,
    covered: usize,
    /// As they were numbered then.
    type_names: Interner,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FieldLabels {
    sections: Vec<Section>,
}

/// For a page of instances.
#[derive(Default, Serialize, Deserialize)]
struct Section {
    /// Each instance's label on its last event that has one.
    last: Paged<u32>,
    /// Its other distinct labels.
    others: Lists,
}

impl InstanceLabels {
    fn fits(&self, store: &Store) -> bool {
        self.type_names.iter().eq(store.catalog.types.iter().take(self.type_names.len()))
    }

    pub fn update(&mut self, store: &Store, membership: &Membership) {
        if !self.fits(store) {
            *self = Self::default();
        }
        if self.covered == membership.stored_events() {
            return;
        }
        let fields = Vec::from_iter(Labels::all_stored(store));
        let of_section = |(section, numbers): (usize, std::ops::Range<u32>)| {
            let (mut sizes, mut events) = (membership.sizes().cursor(), Vec::new());
            let ends = Vec::from_iter(numbers.map(|number| {
                if sizes.at(number as usize) > 0 {
                    membership.append_events(number, &store.times, &mut events);
                }
                events.len()
            }));
            let types = store.types_of(&events);
            let of_field = |labels: &Labels| Section::new(store, labels, &ends, &events, &types);
            (section, Vec::from_iter(fields.iter().map(of_field)))
        };
        let changed = membership.changed_sections(self.covered).par_map(of_section);
        let mut earlier = std::mem::take(&mut self.fields);
        for labels in &fields {
            let name = labels.stored_name(store).flatten().map(str::to_owned);
            let known = earlier.extract_if(.., |(known, _)| *known == name).next();
            self.fields.push(known.unwrap_or((name, FieldLabels::default())));
        }
        for (number, sections) in changed {
            for ((_, field), section) in self.fields.iter_mut().zip(sections) {
                field.sections.resize_with(field.sections.len().max(number + 1), Section::default);
                field.sections[number] = section;
            }
        }
        (self.covered, self.type_names) = (membership.stored_events(), store.catalog.types.clone());
    }

    /// `None` where they are not kept.
    pub fn of(&self, store: &Store, labels: &Labels) -> Option<&FieldLabels> {
        let name = labels.stored_name(store).filter(|_| self.fits(store))?;
        self.fields.iter().find(|(known, _)| known.as_deref() == name).map(|(_, field)| field)
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        for Section { last, others } in self.fields.iter_mut().flat_map(|(_, field)| &mut field.sections) {
            last.list_pages(pages);
            others.list_pages(pages);
        }
    }
}

impl Section {
    /// Each instance's `events` and their `types` reach up to its entry in `ends`.
    fn new(store: &Store, labels: &Labels, ends: &[usize], events: &[Position], types: &[u32]) -> Self {
        let (may_have, mut reader) = (labels.types_with(store), labels.reader(store));
        let (mut last, mut others, mut other_ends) = (vec![NONE; ends.len()], Vec::new(), vec![0; ends.len()]);
        let (mut last_holder, mut start) = (vec![usize::MAX; labels.names(store).len()], 0);
        for (instance, &end) in ends.iter().enumerate() {
            for index in (start..end).rev().filter(|&index| may_have[types[index] as usize]) {
                reader.visit(events[index], |label| {
                    match std::mem::replace(&mut last_holder[label as usize], instance) == instance {
                        true => {}
                        false if last[instance] == NONE => last[instance] = label,
                        false => others.push(label),
                    }
                });
            }
            (other_ends[instance], start) = (others.len() as u32, end);
        }
        let is_used = last.iter().any(|label| *label != NONE);
        Self { last: Paged::sealed(if is_used { &last } else { &[] }), others: Lists::new(&other_ends, &others) }
    }
}

impl FieldLabels {
    /// The sections of these instances, each with a run of them.
    fn runs<'a>(&'a self, instances: &'a [u32]) -> impl Iterator<Item = (Option<&'a Section>, &'a [u32])> {
        let size = PAGE_SIZE.get() as u32;
        instances.chunk_by(move |a, b| a ^ b < size).map(move |run| (self.sections.get((run[0] / size) as usize), run))
    }

    /// Adds one to a label's count for each of these instances that has it.
    pub fn count(&self, instances: &[u32], counts: &mut [u64]) {
        let size = PAGE_SIZE.get();
        for (section, run) in self.runs(instances) {
            let Some(Section { last, others }) = section else { continue };
            let mut cursor = last.cursor();
            for &instance in run {
                if let Some(count) = counts.get_mut(cursor.at(instance as usize % size) as usize) {
                    *count += 1;
                }
            }
            let (mut ends, mut items) = (others.ends.cursor(), others.items.cursor());
            for &instance in if others.items.is_empty() { &[] } else { run } {
                for item in Lists::range_by(&mut ends, instance as usize % size) {
                    counts[items.at(item) as usize] += 1;
                }
            }
        }
    }

    /// Each instance's label on its last event that has one, or `u32::MAX`.
    pub fn last(&self, instances: &[u32]) -> Vec<u32> {
        let (size, mut labels) = (PAGE_SIZE.get(), Vec::with_capacity(instances.len()));
        for (section, run) in self.runs(instances) {
            match section.map(|section| section.last.cursor()) {
                Some(mut cursor) => labels.extend(run.iter().map(|&instance| cursor.at(instance as usize % size))),
                None => labels.resize(labels.len() + run.len(), NONE),
            }
        }
        labels
    }
}
