//! Finds correlations: attributes that hold keys, the ones that hold the same keys, and chains of them.

mod candidates;
mod trial;

use serde::Serialize;

use self::candidates::candidate_sets;
pub use self::trial::{CorrelationOutline, ModelTrial, Reach};
use self::trial::{Sample, reach};
use crate::correlate::Correlation;
use crate::error::Result;
use crate::model::{KeyChoice, Linking, Model, ModelEdit, ModelFile};
use crate::progress::Progress;
use crate::search::Rank;
use crate::store::Store;

/// Keys are looked for in this many batches; the figures are then counted on as many as are asked for.
const EXAMINED_BATCHES: usize = 8;
const MOST_SETS: usize = 10;
/// With fewer events than this, a bridge that joins everything may well be right.
const FEW_EVENTS: u64 = 50;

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
}

impl Proposal {
    /// The change that accepts the proposal.
    pub fn edit(&self) -> ModelEdit {
        if self.rank == Rank::Direct {
            ModelEdit::AddSet(self.name.clone(), self.keys.clone())
        } else {
            ModelEdit::AddBridge(self.name.clone(), self.sets.clone())
        }
    }

    /// What it links by: `OrderId = ShipmentId`, or the sets of a bridge.
    pub fn basis(&self) -> String {
        let attributes: std::collections::BTreeSet<&str> =
            self.keys.iter().flat_map(|key| &key.attributes).map(String::as_str).collect();
        if self.rank == Rank::Direct { Vec::from_iter(attributes).join(" = ") } else { self.sets.join(" + ") }
    }
}

/// Sets, the likeliest first, then at most one bridge. Figures rest on the first `most_batches` batches.
pub(crate) fn suggest(store: &Store, model: &Model, most_batches: usize, progress: &Progress) -> Result<Vec<Proposal>> {
    let sample = Sample::read(store, EXAMINED_BATCHES, progress)?;
    let mut file = ModelFile::new("the proposals", &model.text);
    let declared = model
        .correlations
        .iter()
        .filter_map(|spec| if let Linking::Set(set) = &spec.linking { Some(set) } else { None });
    let keyed: Vec<&String> = declared.flat_map(|set| &set.rules).flat_map(|rule| rule.keys.iter().flatten()).collect();
    let free_name = |wanted: &str| {
        std::iter::once(wanted.to_owned())
            .chain((2..).map(|number| format!("{wanted}{number}")))
            .find(|name| model.correlation(name).is_err())
            .unwrap_or_default()
    };

    let mut proposals = Vec::new();
    for keys in candidate_sets(&sample, &store.catalog) {
        let attributes = || keys.iter().flat_map(|key| &key.attributes);
        if proposals.len() < MOST_SETS
            && !attributes().any(|attribute| keyed.iter().any(|known| crate::event::is_named(attribute, known)))
        {
            let name = free_name(&keys[0].attributes[0]);
            proposals.push(Proposal {
                name,
                rank: Rank::Direct,
                keys,
                sets: Vec::new(),
                reach: Reach::default(),
                recommended: false,
            });
        }
    }
    for proposal in &proposals {
        file = file.edited(&proposal.edit())?;
    }
    let with_sets = Model::parse(&file, &[])?;
    let linked = sample.correlate(&with_sets);
    // Two attributes that group the events alike, such as a user's id and login, make one proposal.
    let same_as_earlier = |set: usize| {
        (0..set)
            .any(|earlier| with_sets.correlations[earlier].rank() == 2 && groups_alike(&linked[earlier], &linked[set]))
    };
    proposals.retain(|proposal| with_sets.correlation(&proposal.name).is_ok_and(|set| !same_as_earlier(set)));

    let is_offered =
        |name: &&str| model.correlation(name).is_ok() || proposals.iter().any(|proposal| proposal.name == *name);
    let sets: Vec<&str> = with_sets
        .correlations
        .iter()
        .filter(|spec| spec.rank() == 2)
        .map(|spec| spec.name.as_str())
        .filter(is_offered)
        .collect();
    let has_bridge = model.correlations.iter().any(|spec| spec.rank() == 3);
    let bridged = if has_bridge { Vec::new() } else { chain(&sample, &file, &sets)? };
    for (place, proposal) in proposals.iter_mut().enumerate() {
        proposal.recommended = bridged.contains(&proposal.name) || (place == 0 && model.correlations.is_empty());
    }
    if !bridged.is_empty() {
        let bridge = Proposal {
            name: free_name("WholeCase"),
            rank: Rank::Bridged,
            keys: Vec::new(),
            sets: bridged,
            reach: Reach::default(),
            recommended: true,
        };
        file = file.edited(&bridge.edit())?;
        proposals.push(bridge);
    }
    let trial = ModelTrial::run(store, &Model::parse(&file, &[])?, most_batches, progress)?;
    for proposal in &mut proposals {
        proposal.reach = trial
            .correlations
            .iter()
            .find(|outline| outline.name == proposal.name)
            .map(|outline| outline.reach.clone())
            .unwrap_or_default();
    }
    Ok(proposals)
}

fn groups_alike(a: &Correlation, b: &Correlation) -> bool {
    // Instances are numbered as they appear, so equal groupings have equal numbers.
    (0..a.membership.event_count() as u32)
        .all(|event| a.membership.instances_of(event) == b.membership.instances_of(event))
}

/// The sets of a bridge, grown from the first one: each must extend the cases without melting them together.
fn chain(sample: &Sample, file: &ModelFile, sets: &[&str]) -> Result<Vec<String>> {
    let reach_of = |sets: &[String]| -> Result<Reach> {
        let mut model = Model::parse(&file.edited(&ModelEdit::AddBridge("\0".into(), sets.to_vec()))?, &[])?;
        let bridge = model.correlations.len() - 1;
        // Only the bridged sets need linking.
        for spec in model.correlations[..bridge].iter_mut().filter(|spec| !sets.contains(&spec.name)) {
            if let Linking::Set(set) = &mut spec.linking {
                set.rules.clear();
            }
        }
        Ok(reach(&model, &sample.correlate(&model), bridge))
    };
    let alone = sets.iter().map(|set| reach_of(&[(*set).to_owned()])).collect::<Result<Vec<_>>>()?;
    let Some(mut current) = alone.first().cloned() else { return Ok(Vec::new()) };
    let (mut chain, mut finest) = (vec![sets[0].to_owned()], current.instances);
    // A set may touch the chain only once another has joined it, so the list is gone through again.
    for (set, own) in sets.iter().zip(&alone).cycle().take(sets.len() * sets.len().min(4)) {
        if chain.iter().any(|known| known == set) {
            continue;
        }
        let longer = [chain.clone(), vec![(*set).to_owned()]].concat();
        let joined = reach_of(&longer)?;
        let touches = joined.events < current.events + own.events;
        let adds = [&current, own].iter().all(|part| joined.events > part.events || joined.instances < part.instances);
        let melts = joined.instances * 3 < finest.max(own.instances)
            || (joined.events >= FEW_EVENTS && joined.largest * 2 > joined.events);
        if touches && adds && !melts {
            (chain, finest, current) = (longer, finest.max(own.instances), joined);
        }
    }
    Ok(if chain.len() > 1 { chain } else { Vec::new() })
}
