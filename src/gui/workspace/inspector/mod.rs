//! The right panel: the selected event or instance, the way to it, and the user's note on it.

mod attributes;
mod event;
mod instance;

use egui::{Align, Button, Panel, RichText, ScrollArea, TextEdit, Ui, vec2};

pub(in crate::gui) use self::attributes::brief;
use super::filters::rank_icon;
use super::keeper::Write;
use super::place::{Place, Step};
use super::timeline::{Canvas, LANE_HEIGHT, rows_ui};
use super::{Scene, Wishes};
use crate::archive::Anchor;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, error_ui, icon_button, one_line, panel_frame, right_to_left, weak};
use crate::wording::grouped;
use crate::{
    Archive, Dots, Event, EventDetail, EventId, Hop, InstanceId, InstanceSummary, LinkedEvent, Result, Results, Subject,
};

const EVENTS_PER_PAGE: usize = 40;
const MOST_LINKS: usize = 40;
const NEIGHBOURS: usize = 5;

/// An event with what the query asked for in it.
struct Shown {
    linked: LinkedEvent,
    highlights: Vec<bool>,
}

struct InspectedEvent {
    detail: EventDetail,
    shown: Shown,
    neighbours: Vec<Event>,
    /// From the event that the user asked about.
    chain: Option<Vec<Hop>>,
}

#[derive(Clone, PartialEq)]
struct Question {
    subject: Subject,
    trail: Vec<Subject>,
    link_from: Option<EventId>,
    /// The first event to list.
    offset: usize,
    /// They decide the highlights.
    results: Option<Shared<Results>>,
    edition: u64,
}

struct Inspected {
    question: Question,
    anchor: Anchor,
    /// The titles along the trail.
    crumbs: Vec<String>,
    /// The selected event, if it is one.
    event: Option<InspectedEvent>,
    /// The selected instance, or one around the selected event.
    instance: Option<(InstanceSummary, Shared<Dots>)>,
    members: Vec<Shown>,
}

/// A note as it is being typed.
struct Draft {
    subject: Subject,
    text: String,
    starred: bool,
}

#[derive(Default)]
pub(super) struct Inspector {
    inspected: Latest<Question, Inspected>,
    selection: Option<Subject>,
    offset: usize,
    draft: Option<Draft>,
    canvas: Canvas,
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
        crumbs: question.trail.iter().map(|&subject| archive.title(subject)).collect::<Result<_>>()?,
        event,
        instance: instance.map(load).transpose()?,
        members: members.into_iter().map(shown).collect(),
        question,
    })
}

impl Inspector {
    /// The selected instance, or one around the selected event.
    pub fn instance(&self) -> Option<&InstanceSummary> {
        self.inspected.value.as_ref()?.instance.as_ref().map(|(instance, _)| instance)
    }

    pub fn selected_instance(&self) -> Option<&InstanceSummary> {
        self.instance().filter(|instance| self.selection == Some(Subject::Instance(instance.id)))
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

    pub fn keep_current(&mut self, scene: &Scene<'_>, place: &Place) {
        if std::mem::replace(&mut self.selection, place.selection) != place.selection {
            (self.offset, self.draft) = (0, None);
        }
        let Some(subject) = place.selection else { return self.inspected = Latest::default() };
        let results = scene.found.map(|found| found.results.clone());
        let question = Question {
            subject,
            trail: place.trail.clone(),
            link_from: place.link_from,
            offset: self.offset,
            results,
            edition: scene.edition,
        };
        let open = self
            .inspected
            .value
            .as_ref()
            .filter(|inspected| inspected.question != question && inspected.question.edition == scene.edition)
            .and_then(|inspected| inspected.instance.clone());
        self.inspected.ask(scene.jobs, &question, || {
            let archive = scene.archive.clone();
            move |question, _: &_| inspect(&archive, question, open)
        });
    }

    pub fn timeline_panel(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some((instance, dots)) = self.inspected.value.as_ref().and_then(|inspected| inspected.instance.as_ref())
        else {
            return;
        };
        let (palette, height) =
            (palette(ui), (80.0 + LANE_HEIGHT * dots.row_count().max(1) as f32).min(ui.available_height() * 0.4));
        let frame = panel_frame(palette.panel).inner_margin(egui::Margin::symmetric(12, 8));
        Panel::bottom("timeline").frame(frame).resizable(false).exact_size(height).show(ui, |ui| {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
            let mut heading = Line::of("Timeline", bold(BODY), palette.strong);
            heading.push(8.0, &instance.title(), regular(BODY), palette.text);
            if dots.untimed > 0 {
                heading.push(
                    8.0,
                    &format!("without {} untimed", grouped(dots.untimed)),
                    regular(12.0),
                    palette.subdued,
                );
            }
            let rest = heading.paint(ui, rect, Align::Min);
            if rest.width() > 300.0 {
                Line::of("The wheel zooms · dragging pans · a double click resets", regular(11.5), palette.subdued)
                    .paint(ui, rest, Align::Max);
            }
            if dots.row_count() > 0 {
                rows_ui(
                    ui,
                    scene,
                    &mut self.canvas,
                    dots,
                    None,
                    &format!("Timeline of {}", instance.title()),
                    &mut wishes.place,
                );
            }
        });
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some(inspected) = &self.inspected.value else {
            ui.take_available_space();
            return self.inspected.error.iter().for_each(|error| error_ui(ui, error));
        };
        let Question { subject, offset, .. } = inspected.question;
        egui::Frame::new().inner_margin(egui::Margin { left: 6, right: 6, top: 8, bottom: 0 }).show(ui, |ui| {
            ui.horizontal(|ui| header_ui(ui, scene, inspected, &mut self.draft, wishes));
        });
        ScrollArea::vertical()
            .id_salt((subject, offset))
            .auto_shrink(false)
            .content_margin(egui::Margin::symmetric(12, 2))
            .show(ui, |ui| {
                self.inspected.error.iter().for_each(|error| error_ui(ui, error));
                crumbs_ui(ui, inspected, &mut wishes.place);
                match (&inspected.event, &inspected.instance) {
                    (Some(event), _) => event::heading_ui(ui, scene, &event.shown.linked.event),
                    (None, instance) => {
                        instance.iter().for_each(|(instance, _)| instance::heading_ui(ui, scene, instance))
                    }
                }
                note_ui(ui, scene, subject, &mut self.draft, wishes);
                if wishes.place.link_from.is_some() {
                    event::chain_ui(
                        ui,
                        scene,
                        inspected.event.as_ref().and_then(|event| event.chain.as_deref()),
                        &mut wishes.place,
                    );
                }
                match (&inspected.event, &inspected.instance) {
                    (Some(event), _) => event::event_ui(ui, scene, event, &mut wishes.place),
                    (None, Some((instance, _))) => instance::instance_ui(
                        ui,
                        scene,
                        instance,
                        &inspected.members,
                        &mut self.offset,
                        &mut wishes.place,
                    ),
                    (None, None) => {}
                }
                ui.add_space(12.0);
            });
    }
}

/// The draft of this subject's note, begun from the kept one if need be.
fn draft_of<'d>(scene: &Scene<'_>, subject: Subject, draft: &'d mut Option<Draft>) -> &'d mut Draft {
    draft.take_if(|draft| draft.subject != subject);
    let (text, starred) = scene.note(subject).map(|note| (note.text.clone(), note.starred)).unwrap_or_default();
    draft.get_or_insert(Draft { subject, text, starred })
}

impl Draft {
    fn write(&self) -> Write {
        Write::Note { subject: self.subject, text: self.text.clone(), starred: self.starred }
    }
}

fn header_ui(
    ui: &mut Ui,
    scene: &Scene<'_>,
    inspected: &Inspected,
    draft: &mut Option<Draft>,
    wishes: &mut Wishes<'_>,
) {
    let (palette, subject) = (palette(ui), inspected.question.subject);
    ui.spacing_mut().item_spacing.x = 2.0;
    if icon_button(ui, icons::BACK, "Back one step", scene.history.can_step(Step::Back)).clicked() {
        wishes.step = Some(Step::Back);
    }
    right_to_left(ui, |ui| {
        if icon_button(ui, icons::CLOSE, "Clear the selection", true).clicked() {
            wishes.place.select(None);
        }
        if icon_button(ui, icons::NOTE, "Write a note", true).clicked() {
            draft_of(scene, subject, draft);
            ui.data_mut(|data| data.insert_temp(note_id(), true));
        }
        let is_starred = scene.note(subject).is_some_and(|note| note.starred);
        let (name, colour) = if is_starred { ("Take the star away", palette.warning) } else { ("Star", palette.text) };
        let star = Button::new(RichText::new(icons::STAR).size(16.0).color(colour)).frame_when_inactive(is_starred);
        if ui
            .add(if is_starred { star.fill(palette.highlight) } else { star })
            .accessible_name(name)
            .on_hover_text(name)
            .clicked()
        {
            let draft = draft_of(scene, subject, draft);
            draft.starred = !is_starred;
            wishes.writes.push(draft.write());
        }
        let kind = match (subject, &inspected.instance) {
            (Subject::Instance(_), Some((instance, _))) => {
                format!("{}  {}", rank_icon(instance.rank), instance.correlation)
            }
            (Subject::Event(id), _) => format!("{}  Event {id}", icons::EVENT),
            _ => String::new(),
        };
        ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
            ui.add(egui::Label::new(RichText::new(kind).color(palette.subdued)).truncate())
        });
    });
}

fn crumbs_ui(ui: &mut Ui, inspected: &Inspected, place: &mut Place) {
    if inspected.crumbs.is_empty() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        (ui.spacing_mut().item_spacing, ui.spacing_mut().interact_size.y) = (vec2(3.0, 2.0), 16.0);
        for (title, &subject) in inspected.crumbs.iter().zip(&inspected.question.trail) {
            if ui
                .link(RichText::new(one_line(title, 28).replace(' ', "\u{a0}")).size(12.0))
                .accessible_name(format!("Back to {title}"))
                .clicked()
            {
                place.follow(subject);
            }
            weak(ui, icons::NEXT);
        }
    });
}

fn note_id() -> egui::Id {
    egui::Id::unique("note")
}

/// It shows once there is a note or the user has asked for one, and every keystroke is kept.
fn note_ui(ui: &mut Ui, scene: &Scene<'_>, subject: Subject, draft: &mut Option<Draft>, wishes: &mut Wishes<'_>) {
    let wants_focus = ui.data_mut(|data| data.remove_temp(note_id())).unwrap_or(false);
    let has_text = scene.note(subject).is_some_and(|note| !note.text.is_empty());
    if !(has_text || wants_focus || ui.memory(|memory| memory.has_focus(note_id()))) {
        return;
    }
    let draft = draft_of(scene, subject, draft);
    let edit = TextEdit::multiline(&mut draft.text)
        .id(note_id())
        .hint_text("A note, kept in the archive")
        .desired_rows(2)
        .desired_width(f32::INFINITY)
        .margin(6);
    let response = ui.add(edit).accessible_name("Note");
    if wants_focus {
        response.request_focus();
    }
    wishes.writes.extend(response.changed().then(|| draft.write()));
}
