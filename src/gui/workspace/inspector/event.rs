//! The selected event: its attributes, its instances, its source, its neighbours, and its link to another.

use egui::{Align, Label, RichText, Ui, vec2};

use super::attributes::{attributes_ui, brief};
use super::{InspectedEvent, MOST_LINKS};
use crate::gui::icons;
use crate::gui::theme::{BODY, SMALL, bold, mono, palette, regular};
use crate::gui::widgets::{Line, button, one_line, right_to_left, row, section, title, weak};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::frame::filters::rank_icon;
use crate::gui::workspace::place::Place;
use crate::wording::{counted, grouped};
use crate::{Event, EventBrief, Hop, Link, LinkedEvent, Scale, Subject};

/// A longer chain shows its two ends.
const MOST_HOPS: usize = 12;

pub(super) fn heading_ui(ui: &mut Ui, context: &ViewContext<'_>, event: &Event) {
    title(ui, one_line(&event.event_type, 200), 16.0);
    let end = event.end.map_or(String::new(), |end| format!(" to {}", end.readable(context.zone)));
    ui.add(
        Label::new(
            RichText::new(event.time.map_or("untimed".into(), |time| time.readable(context.zone) + &end)).font(mono()),
        )
        .selectable(true),
    );
}

pub(super) fn event_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    InspectedEvent { detail, shown, neighbours, .. }: &InspectedEvent,
    place: &mut Place,
) {
    let LinkedEvent { event, instances } = &shown.linked;
    crate::gui::workspace::views::reader::context_button_ui(ui, context, place, event.id);
    section(ui, "Attributes");
    attributes_ui(ui, context, shown, usize::MAX, place);
    if !instances.is_empty() {
        section(ui, "Belongs to");
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            instances.iter().rev().take(MOST_LINKS).for_each(|link| link_row_ui(ui, link, place));
        });
        if instances.len() > MOST_LINKS {
            weak(ui, format!("and {}", counted((instances.len() - MOST_LINKS) as u64, "more case")));
        }
        let asker = button(ui, icons::CHAIN, "Why are these linked?")
            .on_hover_text("Then select a second event, to see the chain of keys between the two");
        place.link_from = asker.clicked().then_some(event.id).or(place.link_from);
    }
    section(ui, "Source");
    ui.add(Label::new(format!("{}, line {}", detail.source, grouped(detail.line))).selectable(true));
    section(ui, "Around it in time, in the whole archive");
    ui.spacing_mut().item_spacing.y = 0.0;
    neighbours.iter().for_each(|neighbour| neighbour_ui(ui, context, neighbour, event, place));
}

fn neighbour_ui(ui: &mut Ui, context: &ViewContext<'_>, neighbour: &Event, own: &Event, place: &mut Place) {
    let (palette, response) = (
        palette(ui),
        row(ui, 22.0, &format!("Neighbour {} {}", neighbour.event_type, neighbour.id), neighbour.id == own.id),
    );
    let offset =
        neighbour.time.zip(own.time).filter(|_| neighbour.id != own.id).map(|(time, own)| time.seconds_since(own));
    let offset = offset.map_or(String::new(), |seconds| {
        format!("{}{}", if seconds > 0.0 { "+" } else { "" }, Scale::Span.show_figure(Some(seconds)))
    });
    let rect = context.lead_type(ui, response.rect.shrink2(vec2(4.0, 0.0)), &neighbour.event_type);
    let rect = Line::of(&offset, regular(SMALL), palette.subdued).paint(ui, rect, Align::Max);
    let mut line = Line::of(&neighbour.event_type, regular(12.0), palette.text);
    // A log line says the most after its header; without one, the first values stand in.
    let told = match neighbour.attribute("message").map(|message| brief(message, context.zone)) {
        Some(text) => text[crate::patterns::header_length(&text, true)..].trim_start().to_owned(),
        None => neighbour
            .attributes
            .iter()
            .take(4)
            .map(|(_, value)| brief(value, context.zone))
            .collect::<Vec<_>>()
            .join("  "),
    };
    line.push(8.0, &told, regular(12.0), palette.subdued);
    line.paint(ui, rect, Align::Min);
    if response.clicked() {
        place.follow(Subject::Event(neighbour.id));
    }
}

/// `chain` is `None` until a second event is selected.
pub(super) fn chain_ui(ui: &mut Ui, context: &ViewContext<'_>, chain: Option<&[Hop]>, place: &mut Place) {
    let palette = palette(ui);
    egui::Frame::new().fill(palette.raised).corner_radius(4).inner_margin(8).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.horizontal(|ui| {
            title(ui, "Why are these linked?", BODY);
            if right_to_left(ui, |ui| ui.small_button("Done")).clicked() {
                place.link_from = None;
            }
        });
        let (first, hops) = match chain {
            None => return drop(weak(ui, "Select a second event: in a case, in the graph, or in the list")),
            Some([]) => return drop(weak(ui, "They are not: no chain of keys joins these two events")),
            Some(hops) => (&hops[0].from, hops),
        };
        chain_event_ui(ui, context, first);
        for (index, hop) in
            hops.iter().enumerate().filter(|(index, _)| *index < MOST_HOPS / 2 || index + MOST_HOPS / 2 >= hops.len())
        {
            if hops.len() > MOST_HOPS && index + MOST_HOPS / 2 == hops.len() {
                weak(ui, format!("…  {}", counted((hops.len() - MOST_HOPS) as u64, "more key")));
            }
            let response = row(ui, 22.0, &format!("Linked by {} {}", hop.set, hop.key), false);
            ui.painter().vline(response.rect.left() + 5.0, response.rect.y_range(), (2.0, palette.warning));
            let mut line = Line::of(&hop.set, regular(12.0), palette.subdued);
            line.push(6.0, &hop.key, regular(BODY), palette.link);
            line.paint(ui, response.rect.with_min_x(response.rect.left() + 17.0), Align::Min);
            if response.clicked() {
                place.follow(Subject::Instance(hop.instance));
            }
            chain_event_ui(ui, context, &hop.to);
        }
    });
}

fn chain_event_ui(ui: &mut Ui, context: &ViewContext<'_>, event: &EventBrief) {
    let (palette, (_, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 20.0)));
    let time = event.time.map_or("untimed".into(), |time| time.readable(context.zone));
    let rect = Line::of(&time, regular(SMALL), palette.subdued).paint(
        ui,
        context.lead_type(ui, rect, &event.event_type),
        Align::Max,
    );
    Line::of(&event.event_type, bold(12.0), palette.strong).paint(ui, rect, Align::Min);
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
        place.follow(Subject::Instance(link.id));
    }
}
