//! The values that each instance has in the fields that facets count, so that a search need not read its events.

use serde::{Deserialize, Serialize};

use super::Membership;
use crate::bits::places_where;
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
    /// Each instance's first label on its last event that has one.
    last: Paged<u32>,
    /// Its other distinct labels.
    others: Lists,
    /// For each label, how many of the instances have it.
    totals: Paged<u32>,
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
            let (ends, events) = membership.gather_events(&Vec::from_iter(numbers), &store.times);
            let (types, mut holders) = (store.types_of(&events), Vec::with_capacity(events.len()));
            (0..).zip(&ends).for_each(|(holder, &end)| holders.resize(end as usize, holder));
            let of_field = |labels: &Labels| Section::new(store, labels, ends.len(), &holders, &events, &types);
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
        for Section { last, others, totals } in self.fields.iter_mut().flat_map(|(_, field)| &mut field.sections) {
            last.list_pages(pages);
            others.list_pages(pages);
            totals.list_pages(pages);
        }
    }
}

impl Section {
    /// `events` are those of so many `instances`, one after another. Each has its instance and its type.
    fn new(
        store: &Store,
        labels: &Labels,
        instances: usize,
        holders: &[u32],
        events: &[Position],
        types: &[u32],
    ) -> Self {
        let (mut last, mut others, mut other_ends) = (vec![NONE; instances], Vec::new(), vec![0; instances]);
        let (mut last_holder, mut totals) = (vec![NONE; labels.names(store).len()], vec![0; labels.names(store).len()]);
        let mut own = Vec::new();
        labels.visit_rows(store, events, types, |row, label| own.push((holders[row], row as u32, label)));
        for same in own.chunk_by(|a, b| a.0 == b.0) {
            let (holder, last_row, mut latest) = same[same.len() - 1];
            // A list stands for its first value.
            same.iter().rev().take_while(|own| own.1 == last_row).for_each(|own| latest = own.2);
            (last[holder as usize], last_holder[latest as usize]) = (latest, holder);
            totals[latest as usize] += 1;
            for &(.., label) in same {
                if std::mem::replace(&mut last_holder[label as usize], holder) != holder {
                    totals[label as usize] += 1;
                    others.push(label);
                }
            }
            other_ends[holder as usize] = others.len() as u32;
        }
        (1..instances).for_each(|instance| other_ends[instance] = other_ends[instance].max(other_ends[instance - 1]));
        if totals.iter().all(|total| *total == 0) {
            return Self::default();
        }
        Self { last: Paged::sealed(&last), others: Lists::new(&other_ends, &others), totals: Paged::sealed(&totals) }
    }

    /// Gives `visit` the labels of the instances at these places.
    #[inline]
    fn visit(&self, places: &[u32], mut visit: impl FnMut(u32)) {
        self.last.visit_at(places, &mut visit);
        if !self.others.items.is_empty() {
            let before = Vec::from_iter(places.iter().filter_map(|place| place.checked_sub(1)));
            let (starts, ends) = (self.others.ends.gather(&before), self.others.ends.gather(places));
            let mut items = Vec::new();
            std::iter::repeat_n(0, ends.len() - starts.len())
                .chain(starts)
                .zip(ends)
                .for_each(|(start, end)| items.extend(start..end));
            self.others.items.visit_at(&items, visit);
        }
    }
}

impl FieldLabels {
    /// The sections of these instances, which ascend, each with a run of them.
    fn runs<'a>(&'a self, instances: &'a [u32]) -> impl Iterator<Item = (Option<&'a Section>, &'a [u32])> {
        let (size, mut rest) = (PAGE_SIZE.get(), instances);
        std::iter::from_fn(move || {
            let section = *rest.first()? as usize / size;
            Some((
                self.sections.get(section),
                rest.split_off(..rest.partition_point(|own| *own as usize / size == section))?,
            ))
        })
    }

    /// Adds one to a label's count for each of these instances that has it. They ascend.
    pub fn count(&self, instances: &[u32], counts: &mut [u64]) {
        for (section, run) in self.runs(instances) {
            let Some(section) = section.filter(|section| !section.last.is_empty()) else { continue };
            let (places, known) = (run.iter().map(|own| own % PAGE_SIZE.get() as u32), section.last.len());
            let mut change = |label: u32, by: i64| {
                counts.get_mut(label as usize).into_iter().for_each(|count| *count = count.wrapping_add_signed(by))
            };
            if run.len() * 2 <= known {
                section.visit(&Vec::from_iter(places), |label| change(label, 1));
                continue;
            }
            // The others are fewer.
            (0..).zip(section.totals.iter()).for_each(|(label, total)| change(label, total.into()));
            if run.len() < known {
                let mut is_left_out = vec![1; known];
                places.for_each(|place| is_left_out[place as usize] = 0);
                section.visit(&places_where(&is_left_out, |own| own == 1), |label| change(label, -1));
            }
        }
    }

    /// Each instance's label on its last event that has one, or `u32::MAX`.
    pub fn last(&self, instances: &[u32]) -> Vec<u32> {
        let (size, mut labels) = (PAGE_SIZE.get() as u32, Vec::with_capacity(instances.len()));
        for run in instances.chunk_by(|a, b| a ^ b < size) {
            match self.sections.get((run[0] / size) as usize) {
                Some(section) => {
                    labels.extend(section.last.gather(&Vec::from_iter(run.iter().map(|own| own & (size - 1)))))
                }
                None => labels.resize(labels.len() + run.len(), NONE),
            }
        }
        labels
    }
}
