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
        for Section { last, others, totals } in self.fields.iter_mut().flat_map(|(_, field)| &mut field.sections) {
            last.list_pages(pages);
            others.list_pages(pages);
            totals.list_pages(pages);
        }
    }
}

/// Takes the labels of a section's events in order. It keeps nothing for each event, since a few instances may hold all.
struct SectionBuilder {
    last: Vec<u32>,
    others: Vec<u32>,
    other_ends: Vec<u32>,
    totals: Vec<u32>,
    /// For each label, the latest instance that has it.
    holders: Vec<u32>,
    /// The event that came last, by its place in the section.
    row: usize,
}

impl SectionBuilder {
    fn new(instances: usize, labels: usize) -> Self {
        let (last, other_ends) = (vec![NONE; instances], Vec::with_capacity(instances));
        Self {
            last,
            others: Vec::new(),
            other_ends,
            totals: vec![0; labels],
            holders: vec![NONE; labels],
            row: usize::MAX,
        }
    }

    /// `ends` are those of the instances among the events.
    #[inline]
    fn add(&mut self, ends: &[u32], row: usize, label: u32) {
        while ends[self.other_ends.len()] as usize <= row {
            self.end_instance();
        }
        let instance = self.other_ends.len();
        // A list stands for its first value.
        if std::mem::replace(&mut self.row, row) != row {
            self.last[instance] = label;
        }
        if std::mem::replace(&mut self.holders[label as usize], instance as u32) != instance as u32 {
            self.totals[label as usize] += 1;
            self.others.push(label);
        }
    }

    #[inline]
    fn end_instance(&mut self) {
        let (start, last) = (self.other_ends.last().map_or(0, |end| *end as usize), self.last[self.other_ends.len()]);
        if let Some(place) = self.others[start..].iter().position(|label| *label == last) {
            self.others.swap_remove(start + place);
        }
        self.other_ends.push(self.others.len() as u32);
    }

    fn finish(mut self) -> Section {
        if self.row == usize::MAX {
            return Section::default();
        }
        (self.other_ends.len()..self.last.len()).for_each(|_| self.end_instance());
        let others = Lists::new(&self.other_ends, &self.others);
        Section { last: Paged::sealed(&self.last), others, totals: Paged::sealed(&self.totals) }
    }
}

impl Section {
    /// `events` are those of one instance after another, which have these `ends` among them. Each has its type.
    fn new(store: &Store, labels: &Labels, ends: &[u32], events: &[Position], types: &[u32]) -> Self {
        let (mut builder, size) = (SectionBuilder::new(ends.len(), labels.names(store).len()), PAGE_SIZE.get());
        for (piece, (events, types)) in events.chunks(size).zip(types.chunks(size)).enumerate() {
            labels.visit_rows(store, events, types, |row, label| builder.add(ends, piece * size + row, label));
        }
        builder.finish()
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
