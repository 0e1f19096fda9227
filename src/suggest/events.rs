//! Proposes correlations for events: attributes that hold keys, and the chain of them that makes the case.

use super::candidates::candidate_sets;
use super::names::Name;
use super::trial::{Sample, reach};
use super::{Choice, Proposal, Question, Reach};
use crate::correlate::Correlation;
use crate::error::Result;
use crate::event::Reading;
use crate::import::are_mixed_logs;
use crate::model::{Linking, Model, ModelEdit, ModelFile};

const MOST_SETS: usize = 10;
/// With fewer events than this, a bridge that joins everything may well be right.
const FEW_EVENTS: u64 = 50;

/// What the sources' formats say about keys.
pub(super) struct Hints {
    /// The fields that the layouts know to be keys.
    pub keys: Vec<String>,
    /// In the logs of several programs, the case is the request that they pass on, and no program's own key.
    pub are_mixed_logs: bool,
}

impl Hints {
    pub fn of<'a>(readings: impl Iterator<Item = &'a Reading> + Clone) -> Self {
        let keys = readings.clone().flat_map(|reading| &reading.standard.keys).cloned().collect();
        Self { keys, are_mixed_logs: are_mixed_logs(readings) }
    }
}

/// Sets, the likeliest first, then at most one bridge.
pub(super) fn from_events(
    sample: &Sample,
    model: &Model,
    hints: &Hints,
    questions: &mut Vec<Question>,
) -> Result<Vec<Proposal>> {
    let mut file = ModelFile::new("the proposals", &model.text);
    let candidates = candidate_sets(sample, hints).into_iter();
    let proposals =
        candidates.map(|(keys, evidence)| Proposal { evidence: vec![evidence], ..Proposal::set(model, keys) });
    let mut proposals =
        Vec::from_iter(proposals.filter(|own| !own.attributes().any(|name| model.is_key(name))).take(MOST_SETS));
    for proposal in &proposals {
        file = file.edited(&proposal.edit())?;
    }
    let with_sets = Model::parse(&file, &[])?;
    let linked = sample.correlate(&with_sets);
    // Two attributes that group the events alike, such as a user's id and login, make one proposal.
    let same_as_earlier = |set: usize| (0..set).any(|earlier| groups_alike(&linked[earlier], &linked[set]));
    proposals.retain(|proposal| with_sets.correlation(&proposal.name).is_ok_and(|set| !same_as_earlier(set)));
    for proposal in &mut proposals {
        proposal.reach = reach(&with_sets, &linked, with_sets.correlation(&proposal.name)?);
    }

    let is_hinted = |own: &Proposal| own.attributes().any(|name| hints.keys.iter().any(|hint| hint == name));
    let fit = Vec::from_iter(proposals.iter().filter(|own| may_be_case(own, is_hinted(own))));
    let declared = model.correlations.iter().filter(|spec| spec.rank() == 2).map(|spec| spec.name.as_str());
    let is_passed_on =
        |own: &Proposal| hints.are_mixed_logs && own.attributes().any(|name| Name::of_column(name).is_request_id());
    let is_link =
        |own: &&&Proposal| own.name == fit[0].name || (!is_party(own) && (is_passed_on(own) || !is_passed_on(fit[0])));
    let sets = Vec::from_iter(declared.chain(fit.iter().filter(is_link).map(|own| own.name.as_str())));
    let has_bridge = model.correlations.iter().any(|spec| spec.rank() == 3);
    let (bridged, whole) = if has_bridge { Default::default() } else { chain(sample, &file, &sets)? };
    // A layout that names its keys has said that the address is none.
    let is_bystander = |own: &Proposal| !hints.keys.is_empty() && !is_hinted(own) && is_party(own);
    let first = fit
        .first()
        .filter(|own| model.correlations.is_empty() && !is_marginal(own, is_hinted(own)) && !is_bystander(own));
    let first = first.map(|own| own.name.clone());
    if let [best, second, ..] = fit.as_slice()
        && first.is_some()
        && !is_hinted(best)
        && !is_passed_on(best)
        && !bridged.contains(&second.name)
        && is_rival(best, second)
    {
        let answers = [best, second].map(|own| (format!("`{}`", own.name), Choice::Case(own.name.clone())));
        questions.push(Question { text: "two keys could be the case".into(), answers: answers.into() });
    }
    let is_open = model.correlations.is_empty();
    for proposal in &mut proposals {
        let is_first = Some(&proposal.name) == first.as_ref();
        (proposal.recommended, proposal.case) =
            (is_open && (is_first || bridged.contains(&proposal.name)), is_first && bridged.is_empty());
    }
    if let [first, others @ ..] = bridged.as_slice() {
        let evidence = vec![format!("events that hold two keys link `{first}` to {}", others.join(", "))];
        proposals.push(Proposal {
            reach: whole,
            evidence,
            recommended: is_open,
            case: is_open,
            ..Proposal::bridge(model, bridged.clone())
        });
    }
    Ok(proposals)
}

/// A customer, an address or a host, which many cases share.
fn is_party(proposal: &Proposal) -> bool {
    proposal.attributes().map(Name::of_column).all(|name| name.is_party() || name.is_address())
}

/// A constant or a hub is never the case. A file may well hold a single trace, though.
fn may_be_case(proposal: &Proposal, is_hinted: bool) -> bool {
    let Reach { events, instances, largest, hubs, coverage } = &proposal.reach;
    let is_trace = is_hinted && proposal.name.to_lowercase().contains("trace");
    let is_constant = *instances == 1 && proposal.keys.len() == 1 && (*coverage > 0.5 || *events >= FEW_EVENTS);
    let is_hub = !hubs.is_empty() || (*events >= FEW_EVENTS && largest * 2 > *events);
    // An `EventId` that repeats names a kind of event.
    let is_kind = proposal.attributes().all(|name| Name::of_column(name).0 == ["event", "id"]);
    is_trace || (!is_constant && !is_hub && !is_kind && *largest > 1)
}

/// Whether it links too little to be taken for the case unasked.
fn is_marginal(proposal: &Proposal, is_hinted: bool) -> bool {
    let Reach { events, instances, coverage, .. } = proposal.reach;
    let is_named = is_hinted || proposal.attributes().map(Name::of_column).any(|name| name.is_key() || name.is_case());
    (instances < 3 && coverage < 0.5)
        || (is_party(proposal) && events < instances * 2)
        || (!is_named && coverage < 0.25 && events < instances * 2)
}

/// Whether two keys are on the same events, and neither's name or size makes it the likelier case.
fn is_rival(best: &Proposal, second: &Proposal) -> bool {
    let is_near = |a: u64, b: u64| a.min(b) * 3 >= a.max(b);
    let is_named_case = best.attributes().any(|name| Name::of_column(name).is_case());
    !is_named_case
        && !is_party(second)
        && second.reach.events * 10 >= best.reach.events * 9
        && is_near(best.reach.instances, second.reach.instances)
}

fn groups_alike(a: &Correlation, b: &Correlation) -> bool {
    // Instances are numbered as they appear, so equal groupings have equal numbers.
    (0..a.membership.event_count() as u32)
        .all(|event| a.membership.instances_of(event) == b.membership.instances_of(event))
}

/// The sets of a bridge, grown from the first one: each must extend the cases without melting them together.
fn chain(sample: &Sample, file: &ModelFile, sets: &[&str]) -> Result<(Vec<String>, Reach)> {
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
    let Some(mut current) = alone.first().cloned() else { return Ok(Default::default()) };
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
            || !joined.hubs.is_empty()
            || (joined.events >= FEW_EVENTS
                && joined.largest * 4 > joined.events
                && joined.largest > 2 * current.largest.max(own.largest));
        if touches && adds && !melts {
            (chain, finest, current) = (longer, finest.max(own.instances), joined);
        }
    }
    Ok(if chain.len() > 1 { (chain, current) } else { Default::default() })
}
