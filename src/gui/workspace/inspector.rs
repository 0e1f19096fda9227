//! The right panel: the selected event or instance, in which keys are links.

use egui::text::LayoutJob;
use egui::{Align, Label, Panel, RichText, ScrollArea, TextFormat, Ui, vec2};

use super::cards::event_heading;
use super::filters::rank_icon;
use super::found::SharedResults;
use super::metrics::{headings_ui, own_value, paint_figures};
use super::place::{Place, Selection, Step};
use super::timeline::{timeline_height, timeline_ui};
use super::{Scene, Wishes};
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{
    Line, error_ui, icon_button, one_line, pager_ui, panel_frame, right_to_left, row, section, title, weak,
};
use crate::wording::{counted, first_few, grouped, shortened};
use crate::{Archive, EventDetail, InstanceSummary, Link, LinkedEvent, Result, Timeline, Value, Zone};

const EVENTS_PER_PAGE: usize = 40;
/// Inside an instance an event shows this many attributes; opened by itself it shows all.
const ATTRIBUTES_IN_BRIEF: usize = 12;
const MOST_LINKS: usize = 40;
/// A longer text goes under its name, where it has the whole width.
const LONGEST_IN_COLUMN: usize = 80;

/// An event with what the query asked for in it.
struct Shown {
    linked: LinkedEvent,
    highlights: Vec<bool>,
}

struct Inspected {
    /// The selected event, if it is one.
    event: Option<(EventDetail, Shown)>,
    /// The selected instance, or the widest one around the selected event.
    instance: Option<(InstanceSummary, Timeline)>,
    members: Vec<Shown>,
    offset: usize,
}

#[derive(Default)]
pub(super) struct Inspector {
    /// Keyed by the selection, the first event to list, and the results that decide highlights.
    inspected: Latest<(Selection, usize, Option<SharedResults>), Inspected>,
    selection: Option<Selection>,
    offset: usize,
}

fn inspect(
    archive: &Archive,
    selection: Selection,
    offset: usize,
    results: Option<SharedResults>,
    open: Option<crate::InstanceId>,
) -> Result<Inspected> {
    let shown = |linked: LinkedEvent| Shown {
        highlights: results.as_ref().map_or(Vec::new(), |results| results.0.highlights(&linked.event)),
        linked,
    };
    let (event, instance, members) = match selection {
        Selection::Instance(id) => (None, Some(id), archive.instance_events(id, offset, EVENTS_PER_PAGE)?),
        Selection::Event(id) => {
            let detail = archive.event(id)?;
            // The timeline stays as it is while the user steps through its events.
            let around = detail
                .linked
                .instances
                .iter()
                .rev()
                .max_by_key(|link| (Some(link.id) == open, link.rank))
                .map(|link| link.id);
            (Some((detail.clone(), shown(detail.linked))), around, Vec::new())
        }
    };
    let instance =
        instance.map(|id| Ok::<_, crate::Error>((archive.instance(id)?, archive.timeline(id)?))).transpose()?;
    Ok(Inspected { event, instance, members: members.into_iter().map(shown).collect(), offset })
}

/// A value short enough to lay out on every frame.
pub(in crate::gui) fn brief(value: &Value<'_>, zone: &Zone) -> String {
    match value {
        Value::Text(text) => shortened(text, 200).into_owned(),
        Value::List(elements) => {
            first_few(&elements.iter().take(24).map(|element| brief(element, zone)).collect::<Vec<_>>(), 24)
                + if elements.len() > 24 { ", …" } else { "" }
        }
        other => other.readable(zone),
    }
}

impl Inspector {
    /// The selected instance.
    pub fn instance(&self) -> Option<&InstanceSummary> {
        let (instance, _) = self.inspected.value.as_ref()?.instance.as_ref()?;
        (self.selection == Some(Selection::Instance(instance.id))).then_some(instance)
    }

    pub fn keep_current(&mut self, scene: &Scene<'_>, selection: Option<Selection>) {
        if std::mem::replace(&mut self.selection, selection) != selection {
            self.offset = 0;
        }
        let Some(selection) = selection else { return self.inspected = Latest::default() };
        let open = self.inspected.value.as_ref().and_then(|inspected| Some(inspected.instance.as_ref()?.0.id));
        self.inspected.ask(
            scene.jobs,
            &(selection, self.offset, scene.found.map(|found| found.results.clone())),
            || {
                let archive = scene.archive.clone();
                move |(selection, offset, results), _: &_| inspect(&archive, selection, offset, results, open)
            },
        );
    }

    pub fn timeline_panel(&self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some((instance, timeline)) =
            self.inspected.value.as_ref().and_then(|inspected| inspected.instance.as_ref())
        else {
            return;
        };
        let is_matched = |event| scene.found.is_some_and(|found| found.results.0.is_matched(event));
        let height = timeline_height(timeline).min(ui.available_height() * 0.45);
        let panel = Panel::bottom("timeline").frame(panel_frame(palette(ui).panel)).resizable(false).exact_size(height);
        panel.show(ui, |ui| timeline_ui(ui, scene, instance, timeline, is_matched, wishes));
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some(inspected) = &self.inspected.value else {
            ui.take_available_space();
            return self.inspected.error.iter().for_each(|error| error_ui(ui, error));
        };
        let (kind, key) = match (&inspected.event, &inspected.instance) {
            (Some((detail, _)), _) => (
                format!("{}  Event {}", icons::EVENT, detail.linked.event.id),
                egui::Id::unique(detail.linked.event.id),
            ),
            (None, Some((instance, _))) => (
                format!("{}  {}", rank_icon(instance.rank), instance.correlation),
                egui::Id::unique((instance.id, inspected.offset)),
            ),
            (None, None) => return,
        };
        egui::Frame::new()
            .inner_margin(egui::Margin { left: 6, right: 6, top: 10, bottom: 0 })
            .show(ui, |ui| header_ui(ui, scene, &kind, wishes));
        ScrollArea::vertical().id_salt(key).auto_shrink(false).content_margin(egui::Margin::symmetric(12, 2)).show(
            ui,
            |ui| {
                self.inspected.error.iter().for_each(|error| error_ui(ui, error));
                match (&inspected.event, &inspected.instance) {
                    (Some((detail, shown)), _) => event_ui(ui, scene, detail, shown, &mut wishes.place),
                    (None, Some((instance, _))) => {
                        instance_ui(ui, scene, instance, &inspected.members, &mut self.offset, &mut wishes.place)
                    }
                    (None, None) => {}
                }
                ui.add_space(12.0);
            },
        );
    }
}

fn header_ui(ui: &mut Ui, scene: &Scene<'_>, kind: &str, wishes: &mut Wishes<'_>) {
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        if icon_button(ui, icons::BACK, "Back one step", scene.history.can_step(Step::Back)).clicked() {
            wishes.step = Some(Step::Back);
        }
        right_to_left(ui, |ui| {
            if icon_button(ui, icons::CLOSE, "Clear the selection", true).clicked() {
                wishes.place.selection = None;
            }
            ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
                ui.add(Label::new(RichText::new(kind).color(palette(ui).subdued)).truncate())
            });
        });
    });
}

fn event_ui(ui: &mut Ui, scene: &Scene<'_>, detail: &EventDetail, shown: &Shown, place: &mut Place) {
    let LinkedEvent { event, instances } = &shown.linked;
    title(ui, one_line(&event.event_type, 200), 16.0);
    let end = event.end.map_or(String::new(), |end| format!(" to {}", end.readable(scene.zone)));
    ui.add(
        Label::new(
            RichText::new(event.time.map_or("untimed".into(), |time| time.readable(scene.zone) + &end)).font(mono()),
        )
        .selectable(true),
    );
    section(ui, "Attributes");
    attributes_ui(ui, scene, shown, usize::MAX, place);
    if !instances.is_empty() {
        section(ui, "Belongs to");
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            instances.iter().rev().take(MOST_LINKS).for_each(|link| link_row_ui(ui, link, place));
        });
        if instances.len() > MOST_LINKS {
            weak(ui, format!("and {}", counted((instances.len() - MOST_LINKS) as u64, "more instance")));
        }
    }
    section(ui, "Source");
    ui.add(Label::new(format!("{}, line {}", detail.source, grouped(detail.line))).selectable(true));
}

fn link_row_ui(ui: &mut Ui, link: &Link, place: &mut Place) {
    let palette = palette(ui);
    let response = row(ui, 24.0, &format!("Open {} {}", link.correlation, link.key), false)
        .on_hover_cursor(egui::CursorIcon::PointingHand);
    let rect = Line::of(&counted(link.events, "event"), regular(12.0), palette.subdued).paint(
        ui,
        response.rect.shrink2(vec2(4.0, 0.0)),
        Align::Max,
    );
    let mut line = Line::of(rank_icon(link.rank), regular(14.0), palette.subdued);
    line.push(6.0, &link.correlation, regular(BODY), palette.link);
    if link.rank == crate::Rank::Direct {
        line.push(8.0, &link.key, regular(BODY), palette.text);
    }
    line.paint(ui, rect, Align::Min);
    if response.clicked() {
        place.selection = Some(Selection::Instance(link.id));
    }
}

/// A name in a column of its own, and whatever `value_ui` puts beside it.
fn pair_ui(ui: &mut Ui, name: &str, value_ui: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        let (rect, response) =
            ui.allocate_exact_size(vec2((ui.available_width() * 0.42).min(170.0), 16.0), egui::Sense::hover());
        Line::of(name, regular(BODY), palette(ui).subdued).paint(ui, rect, Align::Min);
        response.on_hover_text(one_line(name, 200));
        ui.vertical(|ui| {
            ui.horizontal_wrapped(value_ui);
        });
    });
}

fn tighten(ui: &mut Ui) {
    ui.spacing_mut().interact_size.y = 16.0;
    ui.spacing_mut().item_spacing.y = 3.0;
}

fn attributes_ui(ui: &mut Ui, scene: &Scene<'_>, Shown { linked, highlights }: &Shown, most: usize, place: &mut Place) {
    let palette = palette(ui);
    let attributes = linked.event.attributes.iter().zip(highlights.iter().chain(std::iter::repeat(&false))).enumerate();
    let mut listed = 0;
    ui.scope(|ui| {
        tighten(ui);
        for (index, ((name, value), &is_highlighted)) in attributes {
            let links: Vec<&Link> =
                linked.instances.iter().filter(|link| link.attributes.contains(name)).take(MOST_LINKS).collect();
            if index >= most && !is_highlighted && links.is_empty() {
                continue;
            }
            listed += 1;
            let marked = |text: String| {
                if is_highlighted {
                    RichText::new(text).background_color(palette.highlight)
                } else {
                    RichText::new(text)
                }
            };
            if let ([], Value::Text(text)) = (links.as_slice(), value)
                && text.len() > LONGEST_IN_COLUMN
            {
                weak(ui, one_line(name, 80));
                let text = shortened(text, if most == usize::MAX { 4000 } else { 400 });
                let found = scene.found.filter(|_| is_highlighted);
                let pieces = found.map_or(vec![(&*text, false)], |found| found.lit_pieces(name, &text));
                value_ui(ui, paragraph(ui, &pieces), name, value, place);
                continue;
            }
            pair_ui(ui, name, |ui| match (links.as_slice(), value) {
                ([], _) => value_ui(ui, marked(brief(value, scene.zone)).color(palette.text), name, value, place),
                ([link], Value::Text(_) | Value::Integer(_)) => {
                    key_ui(ui, marked(brief(value, scene.zone)), name, link, place)
                }
                _ => links.iter().for_each(|link| key_ui(ui, marked(one_line(&link.key, 80)), name, link, place)),
            });
        }
        if let hidden @ 1.. = linked.event.attributes.len() - listed
            && ui.link(format!("{} more", grouped(hidden as u64))).clicked()
        {
            place.selection = Some(Selection::Event(linked.event.id));
        }
    });
}

fn paragraph(ui: &Ui, pieces: &[(&str, bool)]) -> LayoutJob {
    let (palette, mut job) = (palette(ui), LayoutJob::default());
    for &(piece, is_lit) in pieces {
        let background = if is_lit { palette.highlight } else { egui::Color32::TRANSPARENT };
        job.append(piece, 0.0, TextFormat { background, ..TextFormat::simple(regular(12.0), palette.text) });
    }
    job
}

fn key_ui(ui: &mut Ui, text: RichText, attribute: &str, link: &Link, place: &mut Place) {
    let response = ui.link(text.color(palette(ui).link)).accessible_name(format!("{attribute} {}", link.key));
    if response.on_hover_text(format!("Open in {}: {}", link.correlation, counted(link.events, "event"))).clicked() {
        place.selection = Some(Selection::Instance(link.id));
    }
}

/// A value that a right click copies or adds to the query.
fn value_ui(ui: &mut Ui, text: impl Into<egui::WidgetText>, attribute: &str, value: &Value<'_>, place: &mut Place) {
    ui.add(Label::new(text).selectable(true).sense(egui::Sense::CLICK)).context_menu(|ui| {
        if ui.button(format!("{}  Copy", icons::COPY)).clicked() {
            ui.ctx().copy_text(value.to_string());
        }
        for (label, prefix) in [("Keep hits with this value", ""), ("Exclude hits with this value", "NOT ")] {
            if value.elements().len() == 1 && ui.button(format!("{}  {label}", icons::SCOPE)).clicked() {
                place.search.query = crate::search::narrowed(
                    &place.search.query,
                    &format!("{prefix}{}", crate::search::equality(attribute, &value.elements()[0])),
                );
            }
        }
    });
}

fn instance_ui(
    ui: &mut Ui,
    scene: &Scene<'_>,
    instance: &InstanceSummary,
    members: &[Shown],
    offset: &mut usize,
    place: &mut Place,
) {
    ui.add(
        Label::new(RichText::new(one_line(&instance.title(), 200)).font(bold(16.0)).color(palette(ui).strong))
            .selectable(true),
    );
    if let Some((start, end)) = instance.start.zip(instance.end) {
        let second = |time| scene.zone.clock_at(time).strftime("%Y-%m-%d %H:%M:%S");
        ui.label(RichText::new(format!("{} to {}", second(start), second(end))).font(mono()));
    }
    ui.add_space(2.0);
    ui.scope(|ui| levels_ui(ui, scene, instance));
    section(ui, &counted(instance.events, "event"));
    pager_ui(ui, offset, EVENTS_PER_PAGE, instance.events as usize);
    for member in members {
        let event = &member.linked.event;
        let is_matched = scene.found.is_some_and(|found| found.results.0.is_matched(event.id));
        let response = row(ui, 24.0, &format!("Open {} {}", event.event_type, event.id), false);
        if !response.hovered() {
            ui.painter().rect_filled(
                response.rect,
                4.0,
                if is_matched { palette(ui).highlight.gamma_multiply(0.6) } else { palette(ui).raised },
            );
        }
        event_heading(ui, response.rect.shrink2(vec2(6.0, 0.0)), scene, event);
        if response.clicked() {
            place.selection = Some(Selection::Event(event.id));
        }
        egui::Frame::new()
            .inner_margin(egui::Margin { left: 6, right: 0, top: 0, bottom: 4 })
            .show(ui, |ui| attributes_ui(ui, scene, member, ATTRIBUTES_IN_BRIEF, place));
    }
}

/// The instance's metrics beside the means of the result and of the whole correlation.
fn levels_ui(ui: &mut Ui, scene: &Scene<'_>, instance: &InstanceSummary) {
    let palette = palette(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let width = ((ui.available_width() - 130.0) / 3.0).clamp(56.0, 90.0);
    let levels = |name: &str| {
        scene.found?.levels.iter().find(|levels| levels.correlation == instance.correlation && levels.name == name)
    };
    // A correlation that the filters leave out has no result level.
    let headings = if levels("events").is_some() { &["This", "Result", "Overall"][..] } else { &["This"] };
    headings_ui(ui, "Metric", headings, width);
    let spans = if scene.info.has_end_times { &["elapsed", "duration"][..] } else { &["duration"] };
    let built_in = spans.iter().map(|name| (*name, own_value(instance, name).readable(scene.zone)));
    for (name, own) in instance.readable_metrics(scene.zone).chain(built_in) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 21.0), egui::Sense::hover());
        let means = levels(name).into_iter().flat_map(|levels| {
            [levels.result.avg, levels.overall.avg]
                .map(|mean| Line::of(&levels.scale.show_figure(mean), regular(12.0), palette.subdued))
        });
        paint_figures(
            ui,
            rect,
            Line::of(name, regular(BODY), palette.text),
            std::iter::once(Line::of(&own, bold(BODY), palette.strong)).chain(means).collect(),
            width,
        );
        response
            .on_hover_text(format!("{name}: {own}"))
            .widget_info(|| egui::WidgetInfo::labeled(egui::Role::Cell, true, format!("{name} is {own}")));
    }
}
