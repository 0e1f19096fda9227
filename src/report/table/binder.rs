//! Binds the expressions of one table, and names its columns.

use std::cell::LazyCell;

use foldhash::HashSet;

use super::{TableColumn, TableRequest};
use crate::error::Result;
use crate::event::{Field, FieldRef, Kind};
use crate::expr::{Binder, Expression, Level, quote_name};
use crate::index::Snapshot;
use crate::model::Linking;
use crate::report::Scale;
use crate::search::{Hits, Unit, last_value_caveats, repeated_row_caveat};

pub(in crate::report) struct ColumnBinder<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    binder: Binder<'a>,
    /// The fields of which only an instance's last value is read.
    last_valued: Vec<FieldRef>,
    /// The fields that are added up over events.
    summed: Vec<FieldRef>,
    pub columns: Vec<TableColumn>,
}

impl<'a> ColumnBinder<'a> {
    /// `metrics` are the unit's.
    pub fn new(snapshot: &'a Snapshot, unit: Unit, metrics: &'a [String]) -> Self {
        Self {
            snapshot,
            unit,
            binder: Binder::new(&snapshot.store.catalog, metrics),
            last_valued: Vec::new(),
            summed: Vec::new(),
            columns: Vec::new(),
        }
    }

    /// Unlike in a metric, an unknown name is an error: no later import can bring it.
    pub fn bind(&mut self, text: &str, level: Level) -> Result<(Expression, Scale)> {
        let expression = self.binder.bind_text(text, level)?;
        let fields = &self.binder.fields;
        self.last_valued.extend(expression.last_valued_fields().map(|field| fields[field].clone()));
        let summed = expression.summed_fields(&|field| fields[field].field == Field::Type);
        self.summed.extend(summed.into_iter().map(|field| fields[field].clone()));
        if let Some(unknown) = self.binder.unknown_names.drain(..).next() {
            return Err(unknown.into());
        }
        let scale = Scale::of_expression(self.snapshot, self.unit, &expression);
        Ok((expression, scale.unwrap_or(if level == Level::Instance { Scale::Plain } else { Scale::Amount })))
    }

    /// Adds a column with a value for each hit.
    pub fn add(&mut self, name: &str, text: &str) -> Result<Expression> {
        let (expression, scale) = self.bind(text, Level::Instance)?;
        self.columns.push(TableColumn { name: name.trim().to_owned(), scale });
        Ok(expression)
    }

    pub fn fields(&self) -> Vec<FieldRef> {
        self.binder.fields.clone()
    }

    /// What the form of the bound expressions gives cause to say about these hits.
    pub fn caveats(&self, hits: &Hits, request: &TableRequest) -> Result<Vec<String>> {
        let (snapshot, store) = (self.snapshot, &self.snapshot.store);
        let mut caveats = last_value_caveats(snapshot, self.unit, hits.iter(), self.last_valued.clone())?;
        let is_type = |text: &String| store.catalog.field(text.trim()).is_some_and(|found| found.field == Field::Type);
        let splits_types =
            self.unit == Unit::Event && !request.totals && request.by.iter().chain(&request.pivot).any(is_type);
        for name in request.by.iter().chain(&request.pivot).map(|text| text.trim().trim_matches('`')) {
            let Some(Field::Attribute(attributes)) = store.catalog.field(name).map(|found| found.field) else {
                continue;
            };
            if attributes.iter().any(|&own| Kind::List.is_among(store.catalog.attribute_uses[own as usize].kinds)) {
                caveats.push(format!("{name} holds lists, and each different list is a group. A search for one value finds all hits that have it"));
            }
        }
        // Finding the types takes a pass over the hits, which most tables can spare.
        let types =
            LazyCell::new(|| hits.events(snapshot).ones().map(|event| store.types[event]).collect::<HashSet<_>>());
        for field in self.summed.iter().filter(|_| !splits_types) {
            let caveat = repeated_row_caveat(store, field, |event_type| types.contains(&event_type));
            caveats.extend(caveat.filter(|caveat| !caveats.contains(caveat)));
        }
        Ok(caveats)
    }

    pub fn add_usual_columns(&mut self) -> Result<Vec<Expression>> {
        let (snapshot, catalog) = (self.snapshot, &self.snapshot.store.catalog);
        let plain = |name: &str| TableColumn { name: name.to_owned(), scale: Scale::Plain };
        let named: Vec<(String, String)> = match self.unit {
            Unit::Event => {
                self.columns.push(plain("id"));
                let attributes =
                    catalog.attributes.iter().zip(&catalog.attribute_uses).filter(|(_, uses)| uses.events > 0).map(
                        |(name, _)| {
                            let heading = if ["id", "type", "time"].contains(&name) {
                                format!("event.{name}")
                            } else {
                                name.to_owned()
                            };
                            (heading.clone(), quote_name(&heading).into_owned())
                        },
                    );
                ["type", "time"].map(|name| (name.to_owned(), name.to_owned())).into_iter().chain(attributes).collect()
            }
            Unit::Instance(correlation) => {
                let spec = snapshot.spec(correlation);
                let sets = if let Linking::Bridge(sets) = &spec.linking { sets.as_slice() } else { &[correlation] };
                self.columns.extend(sets.iter().map(|&set| plain(&snapshot.spec(set).name)));
                let metrics =
                    spec.metric_names().into_iter().filter(|name| name != "elapsed" || snapshot.store.has_end_times());
                metrics.map(|name| (name.clone(), quote_name(&name).into_owned())).collect()
            }
        };
        named.iter().map(|(name, text)| self.add(name, text)).collect()
    }
}
