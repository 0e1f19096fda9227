//! The names that an archive knows, and what a typed name refers to.

use serde::{Deserialize, Serialize};

use super::{Batch, BatchHead, BuiltIn, ColumnOrigin, Interner, Kind};
use crate::sorting::Arrange;

/// Something that an event can be asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Field {
    Type,
    Time,
    /// The attributes of this name in any case, the best match first. An event answers with the first that it has.
    Attribute(Vec<u32>),
}

/// A field, perhaps of one event type only: `Location` or `TransportStart.Location`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FieldRef {
    /// One type, or those of a parent or virtual type.
    pub event_types: Option<Vec<u32>>,
    pub field: Field,
}

impl FieldRef {
    pub fn applies_to(&self, event_type: u32) -> bool {
        self.event_types.as_ref().is_none_or(|types| types.contains(&event_type))
    }
}

/// A name for several event types: a parent with its descendants, or a virtual type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Family {
    pub name: String,
    pub members: Vec<String>,
    pub is_virtual: bool,
}

/// How much of an archive has an attribute.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct AttributeUse {
    pub events: u64,
    /// A bit for each `Kind` that occurs.
    pub kinds: u8,
    /// Whether it comes from a look-up, and so also answers to its bare name.
    pub is_looked_up: bool,
}

/// The event types and attributes of an archive, numbered in order of appearance.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Catalog {
    pub types: Interner,
    pub type_counts: Vec<u64>,
    pub attributes: Interner,
    pub attribute_uses: Vec<AttributeUse>,
    /// For each type, the attributes that its events have, in the order in which the input gave them.
    pub attributes_of_type: Vec<Vec<u32>>,
    /// As the model declares them.
    #[serde(skip)]
    pub families: Vec<Family>,
    #[serde(skip)]
    pub hidden_types: Vec<String>,
    #[serde(skip)]
    pub calendars: Vec<std::sync::Arc<super::Calendar>>,
    /// For each table of several steps, the types that one row gives.
    #[serde(skip)]
    pub step_types: Vec<Vec<String>>,
    /// The input fields that became type or time, such as `Activity`. Users still call them that.
    aliases: Vec<Alias>,
    /// Whether the first attributes are the built-in fields. No event is counted as having one.
    has_built_ins: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Alias {
    /// Empty for the events that have their type from no field.
    name: String,
    field: Field,
    /// Where other events have the field from elsewhere: the attribute that stands for it on just its own events.
    stand_in: Option<u32>,
}

impl Catalog {
    /// That of an empty archive.
    pub fn with_built_ins() -> Self {
        let kind = |field| if field == BuiltIn::SourceLine { Kind::Integer } else { Kind::Text };
        let unused = |field| AttributeUse { kinds: 1 << kind(field) as u8, ..AttributeUse::default() };
        Self {
            attributes: BuiltIn::ALL.map(BuiltIn::full_name).into_iter().collect(),
            attribute_uses: BuiltIn::ALL.map(unused).into(),
            has_built_ins: true,
            ..Self::default()
        }
    }

    /// The built-in field that has this number among the attributes.
    #[inline]
    pub fn built_in(&self, attribute: u32) -> Option<BuiltIn> {
        BuiltIn::ALL.get(attribute as usize).copied().filter(|_| self.has_built_ins)
    }

    pub fn as_built_in(&self, field: &Field) -> Option<BuiltIn> {
        let Field::Attribute(attributes) = field else { return None };
        self.built_in(*attributes.first()?)
    }

    /// The shortest name that means the built-in field here.
    pub fn name_of(&self, field: BuiltIn) -> &'static str {
        let is_free = self.unqualified(field.name()).is_some_and(|found| self.as_built_in(&found).is_some());
        if is_free { field.name() } else { field.full_name() }
    }

    /// The names of the attributes that events have brought.
    pub fn own_attributes(&self) -> impl Iterator<Item = &str> {
        self.attributes.iter().skip(if self.has_built_ins { BuiltIn::ALL.len() } else { 0 })
    }

    /// Takes in a batch's names. Returns the archive's numbers for its types and for its columns.
    pub fn add(&mut self, head: &BatchHead) -> (Vec<u32>, Vec<u32>) {
        let types: Vec<u32> = head.type_names.iter().map(|name| self.types.intern(name)).collect();
        self.type_counts.resize(self.types.len(), 0);
        for &local in &head.types {
            self.type_counts[types[local as usize] as usize] += 1;
        }
        let attributes: Vec<u32> = head.columns.iter().map(|column| self.attributes.intern(&column.name)).collect();
        self.attribute_uses.resize(self.attributes.len(), AttributeUse::default());
        for (column, &attribute) in head.columns.iter().zip(&attributes) {
            let uses = &mut self.attribute_uses[attribute as usize];
            uses.events += u64::from(column.events);
            uses.kinds |= column.kinds;
            uses.is_looked_up |= column.origin == ColumnOrigin::LookedUp;
        }
        self.attributes_of_type.resize(self.types.len(), Vec::new());
        for (&event_type, columns) in types.iter().zip(&head.columns_of_type) {
            let known = &mut self.attributes_of_type[event_type as usize];
            let seen: foldhash::HashSet<u32> = known.iter().copied().collect();
            known.extend(
                columns.iter().map(|&column| attributes[column as usize]).filter(|attribute| !seen.contains(attribute)),
            );
        }
        (types, attributes)
    }

    /// Takes some rows of a batch out of the counts again.
    pub fn subtract(&mut self, batch: &Batch, rows: &[usize]) {
        for &row in rows {
            self.type_counts[self.types.intern(batch.event_type(row)) as usize] -= 1;
        }
        for (name, column) in batch.column_names().zip(&batch.columns) {
            let events = rows.iter().filter(|&&row| column.code(row).is_some()).count();
            self.attribute_uses[self.attributes.intern(name) as usize].events -= events as u64;
        }
    }

    pub fn add_alias(&mut self, name: &str, field: Field) {
        if self.aliases.iter().any(|known| known.field == field && known.name == name) {
            return;
        }
        let is_shared = self.aliases.iter().any(|known| known.field == field && !is_named(&known.name, name));
        self.aliases.push(Alias { name: name.to_owned(), field: field.clone(), stand_in: None });
        let is_free = |name: &str| !["", "type", "time"].contains(&name);
        for alias in self.aliases.iter_mut().filter(|alias| is_shared && alias.field == field && is_free(&alias.name)) {
            // Names match without their spaces, so it answers beside a real attribute of its name, and after it.
            let number = self.attributes.intern(&format!("{} ", alias.name));
            self.attribute_uses.resize(self.attributes.len(), AttributeUse::default());
            let kind = if field == Field::Time { Kind::Time } else { Kind::Text };
            self.attribute_uses[number as usize].kinds |= 1 << kind as u8;
            alias.stand_in = Some(number);
        }
    }

    /// The input field for which this attribute stands in, and what that became.
    pub fn stands_for(&self, attribute: u32) -> Option<(&str, &Field)> {
        let alias = self.aliases.iter().find(|alias| alias.stand_in == Some(attribute))?;
        Some((&alias.name, &alias.field))
    }

    /// The types that the model leaves out of flows, variants and charts.
    pub fn hidden(&self) -> Vec<u32> {
        self.hidden_types.iter().filter_map(|name| self.event_types(name)).flatten().collect()
    }

    pub fn family(&self, name: &str) -> Option<&Family> {
        names_matching(name, self.families.iter().map(|family| family.name.as_str()))
            .first()
            .map(|&number| &self.families[number as usize])
    }

    /// The types that a name stands for, in another case if need be.
    pub fn event_types(&self, name: &str) -> Option<Vec<u32>> {
        let own = |name: &str| names_matching(name, self.types.iter()).first().copied();
        match self.family(name) {
            Some(family) => Some(family.members.iter().filter_map(|member| own(member)).collect()),
            None => own(name).map(|number| vec![number]),
        }
    }

    /// Real, parent and virtual types, for suggestions.
    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.types.iter().chain(self.families.iter().map(|family| family.name.as_str()))
    }

    /// A virtual type offers only the attributes that all its members have.
    fn offers(&self, type_name: &str, event_types: &[u32], field: &Field) -> bool {
        let (Field::Attribute(attributes), Some(Family { is_virtual: true, .. })) = (field, self.family(type_name))
        else {
            return true;
        };
        event_types
            .iter()
            .all(|&member| self.attributes_of_type[member as usize].iter().any(|own| attributes.contains(own)))
    }

    pub fn attribute(&self, name: &str) -> Option<Field> {
        let mut found = names_matching(name, self.attributes.iter());
        found.retain(|&own| self.built_in(own).is_none());
        if found.is_empty() {
            let looked_up = (0..).zip(self.attributes.iter().zip(&self.attribute_uses));
            let bare = looked_up.filter(|(_, (own, uses))| uses.is_looked_up && is_bare_name(own, name));
            found = Some(Vec::from_iter(bare.map(|(number, _)| number))).filter(|found| found.len() == 1)?;
        }
        Some(Field::Attribute(found))
    }

    /// Resolves `Costs`, `time`, `event.duration` or `ShipmentReceived.Costs`.
    pub fn field(&self, name: &str) -> Option<FieldRef> {
        let of_any_type = |field| FieldRef { event_types: None, field };
        let explicit = || {
            let name = name.strip_prefix("event.")?;
            self.attribute(name).or_else(|| self.unqualified(name))
        };
        // Both type and attribute names may hold dots, so every dot is tried.
        let qualified = || {
            name.match_indices('.').find_map(|(dot, _)| {
                let (event_types, field) = (self.event_types(&name[..dot])?, self.unqualified(&name[dot + 1..])?);
                self.offers(&name[..dot], &event_types, &field)
                    .then_some(FieldRef { event_types: Some(event_types), field })
            })
        };
        self.unqualified(name).or_else(explicit).map(of_any_type).or_else(qualified)
    }

    fn unqualified(&self, name: &str) -> Option<Field> {
        let own = |name: &str| match name {
            "type" => Some(Field::Type),
            "time" => Some(Field::Time),
            _ => None,
        };
        let is_meant = |alias: &&Alias| !alias.name.is_empty() && is_named(&alias.name, name);
        let alias = || self.aliases.iter().find(is_meant).map(|alias| alias.field.clone());
        let built_in = || {
            let is_meant =
                |field: &BuiltIn| [field.name(), field.full_name()].iter().any(|own| own.eq_ignore_ascii_case(name));
            let field = BuiltIn::ALL.into_iter().find(is_meant).filter(|_| self.has_built_ins)?;
            Some(Field::Attribute(vec![field as u32]))
        };
        own(name)
            .or_else(|| self.attribute(name))
            .or_else(alias)
            .or_else(|| own(&name.to_lowercase()))
            .or_else(built_in)
    }

    /// Every unqualified field name, for suggestions.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        let built_in = BuiltIn::ALL.into_iter().filter(|_| self.has_built_ins).map(|field| self.name_of(field));
        self.own_attributes().map(str::trim_end).chain(["type", "time"]).chain(built_in.map(|name| -> &str { name }))
    }
}

/// Whether `wanted` means `name`: it is the same but for case, or it is `*.Id` and `name` is `Id` at any depth.
pub(crate) fn is_named(name: &str, wanted: &str) -> bool {
    let is_same = |a: &str, b: &str| {
        a.trim().chars().flat_map(char::to_lowercase).eq(b.trim().chars().flat_map(char::to_lowercase))
    };
    match wanted.strip_prefix("*.") {
        Some(tail) => is_same(name, tail) || name.match_indices('.').any(|(dot, _)| is_same(&name[dot + 1..], tail)),
        None => is_same(name, wanted),
    }
}

/// Whether `wanted` is `segment`, and `name` is the looked-up `customers:segment`.
pub(crate) fn is_bare_name(name: &str, wanted: &str) -> bool {
    name.split_once(':').is_some_and(|(_, column)| is_named(column, wanted))
}

/// The numbers of the names that `wanted` means: the exact one first, then by depth and spelling,
/// so that the order in which names arrived does not matter.
pub(crate) fn names_matching<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> Vec<u32> {
    let mut found: Vec<(u32, &str)> = (0..).zip(names).filter(|(_, name)| is_named(name, wanted)).collect();
    found.arrange_by_key(|&(_, name)| (name != wanted.trim_start_matches("*."), name.len(), name));
    found.into_iter().map(|(number, _)| number).collect()
}
