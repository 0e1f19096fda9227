//! A correlation that is proposed, and how it gets into the model.

use serde::Serialize;

use super::Reach;
use super::names::Name;
use crate::error::{Error, Result};
use crate::event::is_named;
use crate::model::{KeyChoice, Model, ModelEdit, ModelFile};
use crate::report::Scale;
use crate::search::Rank;
use crate::wording::{counted, grouped, unknown};

/// A correlation that the events seem to have.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// A name for it that the model does not use.
    pub name: String,
    /// 2 for a set, 3 for a bridge.
    pub rank: Rank,
    /// For a set: where each type holds the key.
    pub keys: Vec<KeyChoice>,
    /// For a bridge: the sets that it joins.
    pub sets: Vec<String>,
    /// What it would give.
    #[serde(flatten)]
    pub reach: Reach,
    /// Whether it is likely to be wanted: the case, and the parts of the bridge.
    pub recommended: bool,
    /// Whether its instances are the cases.
    pub case: bool,
    /// What speaks for it, a line each.
    pub evidence: Vec<String>,
    /// The key that says what one instance is.
    #[serde(skip)]
    pub(super) unit: Option<String>,
}

impl Proposal {
    /// It is named after its first attribute.
    pub(super) fn set(model: &Model, keys: Vec<KeyChoice>) -> Self {
        Self {
            name: model.free_name(&keys[0].attributes[0]),
            rank: Rank::Direct,
            unit: Some(keys[0].attributes[0].clone()),
            keys,
            recommended: false,
            ..Self::bridge(model, Vec::new())
        }
    }

    pub(super) fn bridge(model: &Model, sets: Vec<String>) -> Self {
        let (name, reach) = (model.free_name("WholeCase"), Reach::default());
        Self {
            name,
            rank: Rank::Bridged,
            keys: Vec::new(),
            sets,
            reach,
            recommended: true,
            case: false,
            evidence: Vec::new(),
            unit: None,
        }
    }

    pub(super) fn into_case(self) -> Self {
        Self { recommended: true, case: true, ..self }
    }

    /// The change that accepts the proposal.
    pub fn edit(&self) -> ModelEdit {
        if self.rank == Rank::Direct {
            ModelEdit::AddSet(self.name.clone(), self.keys.clone())
        } else {
            ModelEdit::AddBridge(self.name.clone(), self.sets.clone())
        }
    }

    pub(super) fn attributes(&self) -> impl Iterator<Item = &str> {
        self.keys.iter().flat_map(|key| &key.attributes).map(String::as_str)
    }

    /// What it links by: `OrderId = ShipmentId`, or the sets of a bridge.
    pub fn basis(&self) -> String {
        let attributes: std::collections::BTreeSet<&str> = self.attributes().collect();
        if self.rank == Rank::Direct { Vec::from_iter(attributes).join(" = ") } else { self.sets.join(" + ") }
    }

    fn comment(&self) -> Vec<String> {
        let Reach { coverage, instances, largest, hubs, .. } = &self.reach;
        let (share, size) = (Scale::Share.show_figure(Some(*coverage)), grouped(*largest));
        let figures = format!(
            "Proposed: covers {share} of the events in {}, the largest of {size}.",
            counted(*instances, "instance")
        );
        let warnings = hubs.iter().map(|hub| format!("Warning: {hub}."));
        (*instances > 0).then_some(figures).into_iter().chain(self.evidence.iter().cloned()).chain(warnings).collect()
    }
}

/// The model with the recommended proposals, or with `all`. A bridge joins those of its sets that are taken too.
pub(crate) fn accepted(file: &ModelFile, proposals: &[Proposal], all: bool) -> Result<ModelFile> {
    let (mut file, mut taken) = (file.clone(), Vec::new());
    let is_left_out = |set: &String| proposals.iter().any(|own| own.name == *set && !own.recommended && !all);
    for proposal in proposals.iter().filter(|own| own.recommended || all) {
        let mut edit = proposal.edit();
        if let ModelEdit::AddBridge(_, sets) = &mut edit {
            sets.retain(|set| !is_left_out(set));
            if sets.len() < 2 {
                continue;
            }
        }
        file = file.edited_with_comment(&edit, &proposal.comment())?;
        let unit = proposal.unit.as_deref().filter(|_| proposal.case).map(Name::of_column);
        if let Some(noun) = unit.as_ref().and_then(Name::case_noun) {
            file = file.edited(&ModelEdit::SetLabel(proposal.name.clone(), noun.into(), String::new()))?;
        }
        taken.push(proposal);
    }
    let model = Model::parse(&file, &[])?;
    // Without a proposal for it, the case is the widest correlation that the user has ticked or declared.
    let widest = || {
        let has_case = model.correlation("case").is_ok();
        let offered =
            model.correlations.iter().filter(|own| !all || proposals.iter().all(|other| other.name != own.name));
        offered.rev().max_by_key(|own| own.rank()).filter(|_| !has_case && !all).map(|own| &own.name)
    };
    match taken.iter().find(|own| own.case).map(|own| &own.name).or_else(widest) {
        Some(name) => file.edited(&ModelEdit::MarkCase(name.clone())),
        None => Ok(file),
    }
}

/// Makes the case what the user has named: a proposal, a correlation of the model, or one of these `columns`.
pub(super) fn choose_case(
    proposals: &mut Vec<Proposal>,
    (file, model): (&ModelFile, &Model),
    wanted: &str,
    columns: &[&str],
) -> Result<ModelFile> {
    proposals.iter_mut().for_each(|own| (own.case, own.recommended) = (false, false));
    if let Ok(known) = model.correlation(wanted) {
        return file.edited(&ModelEdit::MarkCase(model.correlations[known].name.clone()));
    }
    let is_meant = |own: &Proposal| is_named(&own.name, wanted) || own.attributes().any(|name| is_named(name, wanted));
    let chosen = match (proposals.iter().position(is_meant), columns.iter().find(|name| is_named(name, wanted))) {
        (Some(place), _) => proposals.remove(place),
        (None, Some(column)) => Proposal::set(model, vec![KeyChoice::new("*", *column)]),
        (None, None) => {
            let known = proposals.iter().map(|own| own.name.as_str()).chain(columns.iter().copied());
            return Err(Error::Request(format!("for --case, {}", unknown("key", wanted, known))));
        }
    };
    proposals.iter_mut().for_each(|own| own.recommended = chosen.sets.contains(&own.name));
    proposals.insert(if chosen.sets.is_empty() { 0 } else { proposals.len() }, chosen.into_case());
    Ok(file.clone())
}
