//! The selected event or instance, read for the inspector and for the views that follow it.

use super::{EVENTS_PER_PAGE, Inspector};
use crate::archive::Anchor;
use crate::gui::jobs::{Jobs, Latest, Shared};
use crate::gui::workspace::found::Found;
use crate::gui::workspace::place::Place;
use crate::{
    Archive, Dots, Event, EventDetail, EventId, Hop, InstanceId, InstanceSummary, LinkedEvent, Result, Results, Subject,
};

const NEIGHBOURS: usize = 5;

/// An event with what the query asked for in it.
pub(super) struct Shown {
    pub linked: LinkedEvent,
    pub highlights: Vec<bool>,
}

pub(super) struct InspectedEvent {
    pub detail: EventDetail,
    pub shown: Shown,
    pub neighbours: Vec<Event>,
    /// From the event that the user asked about.
    pub chain: Option<Vec<Hop>>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Question {
    pub subject: Subject,
    pub trail: Vec<Subject>,
    pub link_from: Option<EventId>,
    /// The first event to list.
    pub offset: usize,
    /// They decide the highlights.
    pub results: Option<Shared<Results>>,
    pub generation: u64,
}

pub(super) struct Inspected {
    pub question: Question,
    pub anchor: Anchor,
    case_anchor: Option<Anchor>,
    /// The titles along the trail.
    pub crumbs: Vec<String>,
    /// The selected event, if it is one.
    pub event: Option<InspectedEvent>,
    /// The selected instance, or one around the selected event.
    pub instance: Option<(InstanceSummary, Shared<Dots>)>,
    pub members: Vec<Shown>,
}

#[derive(Default)]
pub(crate) struct Selection {
    subject: Option<Subject>,
    pub(super) inspected: Latest<Question, Inspected>,
}

/// `open` is the instance on show, whose timeline keeps its zoom while the user steps through its events.
fn inspect(archive: &Archive, question: Question, open: Option<(InstanceSummary, Shared<Dots>)>) -> Result<Inspected> {
    let shown = |linked: LinkedEvent| Shown {
        highlights: question.results.as_ref().map_or(Vec::new(), |results| results.highlights(&linked.event)),
        linked,
    };
    let (event, instance, members) = match question.subject {
        Subject::Instance(id) => (None, Some(id), archive.instance_events(id, question.offset, EVENTS_PER_PAGE)?),
        Subject::Event(id) => {
            let detail = archive.event(id)?;
            let came_from = |id: InstanceId| question.trail.iter().rposition(|known| *known == Subject::Instance(id));
            let around = detail
                .linked
                .instances
                .iter()
                .rev()
                .max_by_key(|link| (came_from(link.id), link.rank))
                .map(|link| link.id);
            let chain =
                question.link_from.filter(|from| *from != id).map(|from| archive.chain(from, id)).transpose()?;
            (
                Some(InspectedEvent {
                    shown: shown(detail.linked.clone()),
                    detail,
                    neighbours: archive.neighbours(id, NEIGHBOURS)?,
                    chain,
                }),
                around,
                Vec::new(),
            )
        }
    };
    let load = |id| match open {
        Some(open) if open.0.id == id => Ok::<_, crate::Error>(open),
        _ => Ok((archive.instance(id)?, Shared(archive.timeline(id)?.into()))),
    };
    Ok(Inspected {
        anchor: archive.anchor(question.subject)?,
        case_anchor: instance.map(|id| archive.anchor(Subject::Instance(id))).transpose()?,
        crumbs: question.trail.iter().map(|&subject| archive.title(subject)).collect::<Result<_>>()?,
        event,
        instance: instance.map(load).transpose()?,
        members: members.into_iter().map(shown).collect(),
        question,
    })
}

impl Selection {
    /// The selected instance, or one around the selected event.
    pub fn instance(&self) -> Option<&InstanceSummary> {
        self.inspected.value.as_ref()?.instance.as_ref().map(|(instance, _)| instance)
    }

    pub fn selected_instance(&self) -> Option<&InstanceSummary> {
        self.instance().filter(|instance| self.subject == Some(Subject::Instance(instance.id)))
    }

    /// The instance that the graph shows, with its title. It stays while the user clicks events there, also of its neighbours.
    pub fn graph_root(&self) -> Option<(InstanceId, String)> {
        let Inspected { question, crumbs, event, .. } = self.inspected.value.as_ref()?;
        match question.trail.last().zip(crumbs.last()).filter(|_| event.is_some()) {
            Some((Subject::Instance(id), title)) => Some((*id, title.clone())),
            _ => self.instance().map(|instance| (instance.id, instance.title())),
        }
    }

    pub fn chain(&self) -> &[Hop] {
        self.inspected
            .value
            .as_ref()
            .and_then(|inspected| inspected.event.as_ref()?.chain.as_deref())
            .unwrap_or_default()
    }

    /// The selection in a form that outlives the snapshot.
    pub fn anchor(&self) -> Option<Anchor> {
        self.inspected.value.as_ref().map(|inspected| inspected.anchor.clone())
    }

    /// The same for the instance on show.
    pub fn case_anchor(&self) -> Option<Anchor> {
        self.inspected.value.as_ref()?.case_anchor.clone()
    }

    pub fn keep_current(
        &mut self,
        jobs: &Jobs,
        archive: &Archive,
        found: Option<&Found>,
        generation: u64,
        place: &Place,
        inspector: &mut Inspector,
    ) {
        if std::mem::replace(&mut self.subject, place.selection) != place.selection {
            (inspector.offset, inspector.draft) = (0, None);
        }
        let Some(subject) = place.selection else { return self.inspected = Latest::default() };
        let question = Question {
            subject,
            trail: place.trail.clone(),
            link_from: place.link_from,
            offset: inspector.offset,
            results: found.map(|found| found.results.clone()),
            generation,
        };
        let open = (self.inspected.value.as_ref())
            .filter(|inspected| inspected.question != question && inspected.question.generation == generation)
            .and_then(|inspected| inspected.instance.clone());
        self.inspected.ask(jobs, &question, || {
            let archive = archive.clone();
            move |question, _: &_| inspect(&archive, question, open)
        });
    }
}
