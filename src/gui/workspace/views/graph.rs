//! The selected instance as a graph: events, linked by their keys. A key opens into its other events.

use egui::{Align, Rect, Response, Sense, StrokeKind, Ui, Vec2, vec2};

use crate::Question;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, busy_ui, empty_state, error_ui, one_line, right_to_left, title};
use crate::gui::workspace::components::diagram::{Layout, Sheet, Shown, rough_width};
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{EventBrief, EventId, Graph, GraphNode, Hop, InstanceId, Subject};

#[derive(Clone, PartialEq)]
struct GraphQuestion {
    root: InstanceId,
    also: Vec<EventId>,
    expanded: Vec<InstanceId>,
    generation: u64,
}

#[derive(Default)]
pub(crate) struct GraphView {
    graph: Latest<GraphQuestion, (Graph, Layout)>,
    sheet: Sheet,
}

fn laid_out(graph: &Graph, is_sideways: bool) -> Layout {
    let width = |texts: [&str; 2], least: f32| texts.map(rough_width).into_iter().fold(least, f32::max).min(200.0);
    let size = |node: &GraphNode| match node {
        GraphNode::Event { event, .. } => vec2(width([&event.event_type, ""], 118.0) + 38.0, 38.0),
        GraphNode::Key { set, key, folded, .. } => vec2(
            width([set, key], 40.0) * 0.9
                + 26.0
                + if *folded > 0 { 14.0 + 7.0 * grouped(*folded).len() as f32 } else { 0.0 },
            34.0,
        ),
    };
    let sizes: Vec<Vec2> = graph.nodes.iter().map(size).collect();
    Layout::new(&sizes, &graph.links, is_sideways)
}

impl View for GraphView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { name: "Links", scope: Scope::Search, ..ViewInfo::new("Graph", icons::GRAPH, Topic::WhatHappened) };

    fn fits(context: &ViewContext<'_>) -> bool {
        !context.info.correlations.is_empty()
    }

    fn question(context: &ViewContext<'_>, (): &Self::State) -> Option<Question> {
        context.selection.case_anchor().map(Question::Case)
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let place = &mut requests.place;
        let Some(instance) = context.selection.graph_root() else {
            let advice = if place.selection.is_some() {
                "This event has no key, so nothing links it to another"
            } else {
                "Select a case or an event, and this shows its events with the keys that link them"
            };
            return empty_state(ui, "No case is selected", advice, |ui| {
                if ui.button("Go to the list").clicked() {
                    place.open::<super::list::ListView>();
                }
            });
        };
        let chain = context.selection.chain();
        let selected =
            place.selection.and_then(|subject| if let Subject::Event(id) = subject { Some(id) } else { None });
        let also = selected.into_iter().chain(chain.iter().map(|hop| hop.from.id)).collect();
        let (room, earlier) = (ui.available_size(), self.graph.value.as_ref().map(|(_, layout)| layout.bounds));
        self.graph.ask(context.jobs, &GraphQuestion { root: instance.0, also, expanded: place.expanded.clone(), generation: context.generation }, || {
            let archive = context.archive.clone();
            move |GraphQuestion { root, also, expanded, .. }, _: &_| {
                // The case itself picks the direction that shows it larger, so that opening a key never turns the picture.
                let case = archive.graph(root, &also, &[])?;
                let [down, across] = [false, true].map(|is_sideways| laid_out(&case, is_sideways).fitting_zoom(room));
                let graph = archive.graph(root, &also, &expanded)?;
                let mut layout = laid_out(&graph, across > down);
                let is_opened = |node: &GraphNode| matches!(node, GraphNode::Key { instance, .. } if Some(instance) == expanded.last());
                layout.focus = graph.nodes.iter().position(is_opened).unwrap_or(0);
                Ok((graph, layout))
            }
        });
        ui.horizontal(|ui| {
            title(ui, one_line(&instance.1, 40), BODY);
            busy_ui(ui, self.graph.is_pending());
            right_to_left(ui, |ui| {
                if !place.expanded.is_empty() && ui.button("Fold all").clicked() {
                    place.expanded.clear();
                }
            });
        });
        self.graph.error.iter().for_each(|error| error_ui(ui, error));
        let Some((graph, layout)) = &self.graph.value else { return };
        self.sheet.0.take_if(|_| earlier != Some(layout.bounds));

        let (palette, shown) = (palette(ui), self.sheet.ui(ui, layout, &format!("Graph of {}", instance.1)));
        for (&(from, to), route) in graph.links.iter().zip(&layout.routes) {
            let is_in_chain =
                chain.iter().any(|hop| is_part(hop, &graph.nodes[from]) && is_part(hop, &graph.nodes[to]));
            shown.line(
                route,
                if is_in_chain { 3.0 } else { 1.2 },
                if is_in_chain { palette.warning } else { palette.subdued.gamma_multiply(0.7) },
            );
        }
        for (node, rect) in graph.nodes.iter().zip(&layout.nodes) {
            match node {
                GraphNode::Event { event, is_member } => {
                    event_ui(&shown, context, event, *is_member, shown.rect(*rect), place)
                }
                GraphNode::Key { instance, set, key, folded } => {
                    key_ui(&shown, *instance, [set, key], *folded, shown.rect(*rect), place)
                }
            }
        }
        let remark = if graph.is_full {
            "The graph is full. Open a key to go on from there"
        } else {
            "A key with a + opens into its other events"
        };
        self.sheet.buttons_ui(ui, &shown, layout, remark);
    }
}

fn is_part(hop: &Hop, node: &GraphNode) -> bool {
    match node {
        GraphNode::Event { event, .. } => event.id == hop.from.id || event.id == hop.to.id,
        GraphNode::Key { instance, .. } => *instance == hop.instance,
    }
}

fn node_ui(
    shown: &Shown,
    rect: Rect,
    subject: Subject,
    name: &str,
    fill: egui::Color32,
    is_selected: bool,
) -> Response {
    let (palette, response) =
        (palette(&shown.ui), shown.ui.interact(rect, shown.response.id.with(subject), Sense::click()));
    response.widget_info(|| egui::WidgetInfo::selected(egui::Role::Button, true, is_selected, name));
    let outline = if is_selected {
        (2.0, palette.link)
    } else if response.hovered() || response.has_focus() {
        (1.5, palette.strong)
    } else {
        (1.0, palette.divider)
    };
    let rounding = if matches!(subject, Subject::Instance(_)) { rect.height() / 2.0 } else { 5.0 * shown.zoom };
    shown.painter().rect(rect, rounding, fill, outline, StrokeKind::Inside);
    response
}

fn event_ui(
    shown: &Shown,
    context: &ViewContext<'_>,
    event: &EventBrief,
    is_member: bool,
    rect: Rect,
    place: &mut Place,
) {
    let (ui, subject, mark) = (&shown.ui, Subject::Event(event.id), context.mark(&event.event_type));
    let palette = palette(ui);
    let fill = match context.found.is_some_and(|found| found.results.is_matched(event.id)) {
        true => palette.canvas.lerp_to_gamma(palette.highlight, 0.7),
        false if is_member => palette.raised,
        false => palette.canvas,
    };
    let response = node_ui(
        shown,
        rect,
        subject,
        &format!("Node {} {}", event.event_type, event.id),
        fill,
        place.selection == Some(subject),
    );
    let inner = rect.shrink2(vec2(6.0, 3.0) * shown.zoom);
    mark.paint(ui.painter(), inner.left_center() + vec2(7.0 * shown.zoom, 0.0), 4.5 * shown.zoom, mark.colour(ui));
    let (top, bottom) = inner.with_min_x(inner.left() + 19.0 * shown.zoom).split_top_bottom_at_fraction(0.55);
    let time = event
        .time
        .map_or("untimed".into(), |time| context.zone.clock_at(time).strftime("%Y-%m-%d %H:%M:%S").to_string());
    Line::of(&event.event_type, shown.font(bold(12.5)), if is_member { palette.strong } else { palette.text }).paint(
        ui,
        top,
        Align::Min,
    );
    Line::of(&time, shown.font(regular(SMALL)), palette.subdued).paint(ui, bottom, Align::Min);
    if response.clicked() {
        place.follow(subject);
    }
    if let Some(Subject::Event(selected)) = place.selection.filter(|selected| *selected != subject) {
        response.context_menu(|ui| {
            if ui.button("Why is this linked to the selected event?").clicked() {
                place.link_from = Some(selected);
                place.follow(subject);
            }
        });
    } else {
        context.offer_type_menu(ui, response.rect, &event.event_type);
    }
}

/// Its plus opens more of its events, and the rest of it goes to its instance.
fn key_ui(shown: &Shown, instance: InstanceId, [set, key]: [&String; 2], folded: u64, rect: Rect, place: &mut Place) {
    let (ui, subject, palette) = (&shown.ui, Subject::Instance(instance), palette(&shown.ui));
    let response =
        node_ui(shown, rect, subject, &format!("Key {set} {key}"), palette.selection, place.selection == Some(subject));
    let mut inner = rect.shrink2(vec2(12.0, 2.0) * shown.zoom);
    if folded > 0 {
        let width = (18.0 + 7.0 * grouped(folded).len() as f32) * shown.zoom;
        let badge = rect.shrink(6.0 * shown.zoom);
        let badge = badge.with_min_x(badge.right() - width);
        let opener = ui.interact(badge, response.id.with("open"), Sense::click());
        opener.widget_info(|| {
            egui::WidgetInfo::labeled(
                egui::Role::Button,
                true,
                format!("Expand {set} {key}: {}", counted(folded, "more event")),
            )
        });
        let is_hot = opener.hovered() || opener.has_focus();
        ui.painter().rect_filled(badge, badge.height() / 2.0, if is_hot { palette.accent } else { palette.canvas });
        ui.painter().text(
            badge.center(),
            egui::Align2::CENTER_CENTER,
            format!("+{}", grouped(folded)),
            shown.font(bold(SMALL)),
            if is_hot { palette.on_accent } else { palette.link },
        );
        inner = inner.with_max_x(badge.left());
        place.expanded.extend(
            opener
                .on_hover_text(format!("Show some of {}", counted(folded, "more event")))
                .clicked()
                .then_some(instance),
        );
    }
    let (top, bottom) = inner.split_top_bottom_at_fraction(0.45);
    Line::of(set, shown.font(regular(10.5)), palette.subdued).paint(ui, top, Align::Min);
    Line::of(key, shown.font(bold(12.0)), palette.link).paint(ui, bottom, Align::Min);
    if response.on_hover_text(format!("Open {set} {}", one_line(key, 200))).clicked() {
        place.follow(subject);
    }
}
