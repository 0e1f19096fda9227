//! Finds the keys of a set on the events of one batch.

use super::key_table::KeyTable;
use crate::event::{Batch, Column, trimmed};
use crate::model::{KeyRule, SetSpec};

/// Joins the parts of a composite key. Inside a part it is escaped, so that no two keys collide.
const PART_SEPARATOR: char = '|';

/// One rule of a set, bound to the columns of a batch.
pub(super) struct KeyFinder<'a> {
    spec: &'a SetSpec,
    /// For each key of the rule, for each of its parts, the columns of that name in any case.
    keys: Vec<Vec<Vec<&'a Column>>>,
    /// A named type is expected to have its key, so an event without one is counted.
    expects_key: bool,
    /// For single-attribute keys: the key number of each dictionary code, once it is known.
    known: Vec<Vec<Option<u32>>>,
}

/// What one event gave besides its keys.
#[derive(Default)]
pub(super) struct Findings {
    pub ignored: u64,
    pub has_attributes: bool,
}

impl<'a> KeyFinder<'a> {
    /// One for each rule.
    pub fn all(spec: &'a SetSpec, batch: &'a Batch, table: &KeyTable) -> Vec<Self> {
        // Rules often name the same attribute.
        let mut looked_up = foldhash::HashMap::default();
        let mut known_in = |column: &Column| {
            let look_up = || table.at_hand((0..column.code_count()).map(|code| column.text(code)));
            looked_up.entry(std::ptr::from_ref(column)).or_insert_with(look_up).clone()
        };
        spec.rules.iter().map(|rule| Self::new(spec, rule, batch, &mut known_in)).collect()
    }

    fn new(
        spec: &'a SetSpec,
        rule: &KeyRule,
        batch: &'a Batch,
        mut known_in: impl FnMut(&Column) -> Vec<Option<u32>>,
    ) -> Self {
        let columns = |name: &String| batch.columns_named(name);
        let keys: Vec<Vec<Vec<&Column>>> = rule.keys.iter().map(|parts| parts.iter().map(columns).collect()).collect();
        let known = keys.iter().map(|parts| match parts.as_slice() {
            [columns] if columns.len() == 1 => known_in(columns[0]),
            _ => Vec::new(),
        });
        Self { spec, known: known.collect(), expects_key: rule.event_type.is_some() && keys.len() == 1, keys }
    }

    /// Appends the numbers of the keys on `row` to `found`.
    pub fn find(&mut self, row: usize, table: &mut KeyTable, found: &mut Vec<u32>) -> Findings {
        let mut findings = Findings::default();
        let usable = |text: &'a str| {
            Some(trimmed(text))
                .filter(|key| !key.is_empty() && !self.spec.placeholders.iter().any(|known| known == key))
        };
        let cell = |columns: &[&'a Column]| columns.iter().find_map(|&column| Some((column, column.code(row)?)));
        for (parts, known) in self.keys.iter().zip(&mut self.known) {
            // Nearly always, a key is one plain value of one column.
            if let [columns] = parts.as_slice()
                && let [column] = columns.as_slice()
                && let Some(code) = column.code(row)
                && let Some(key) =
                    known[code as usize].or_else(|| usable(column.text(code)).map(|key| table.intern(key)))
            {
                (known[code as usize], findings.has_attributes) = (Some(key), true);
                found.push(key);
                continue;
            }
            if !parts.iter().all(|columns| cell(columns).is_some()) {
                let is_blank = parts
                    .iter()
                    .all(|columns| columns.iter().any(|column| column.code(row).is_some() || column.is_blank(row)));
                findings.ignored += u64::from(self.expects_key || is_blank);
                continue;
            }
            findings.has_attributes = true;
            let cells = parts.iter().filter_map(|columns| cell(columns));
            if parts.len() > 1 {
                let keys = combine(cells.map(|(column, code)| {
                    column.scalars(&code).iter().filter_map(|&code| usable(column.text(code))).collect()
                }));
                findings.ignored += u64::from(keys.is_empty());
                found.extend(keys.iter().map(|key| table.intern(key)));
                continue;
            }
            for (column, code) in cells {
                for &code in column.scalars(&code) {
                    let cached = known.get(code as usize).copied().flatten();
                    let key = cached.or_else(|| usable(column.text(code)).map(|key| table.intern(key)));
                    if let Some(slot) = known.get_mut(code as usize) {
                        *slot = key;
                    }
                    findings.ignored += u64::from(key.is_none());
                    found.extend(key);
                }
            }
        }
        findings
    }
}

/// Every way to take one text from each part.
fn combine<'t>(parts: impl Iterator<Item = Vec<&'t str>>) -> Vec<String> {
    let escaped = |texts: Vec<&str>| {
        texts.iter().map(|text| text.replace('\\', r"\\").replace(PART_SEPARATOR, r"\|")).collect::<Vec<_>>()
    };
    let joined = |keys: Vec<String>, texts: Vec<String>| {
        keys.iter().flat_map(|key| texts.iter().map(move |text| format!("{key}{PART_SEPARATOR}{text}"))).collect()
    };
    parts.map(escaped).reduce(joined).unwrap_or_default()
}
