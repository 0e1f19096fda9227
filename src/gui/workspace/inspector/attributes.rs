//! An event's attributes, in which keys are links.

use egui::text::LayoutJob;
use egui::{Align, Label, RichText, TextFormat, Ui, vec2};

use super::{MOST_LINKS, Shown};
use crate::gui::icons;
use crate::gui::theme::{BODY, palette, regular};
use crate::gui::widgets::{Line, one_line, weak};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::wording::{counted, first_few, grouped, shortened};
use crate::{Link, Refinement, Subject, Value, Zone};

/// A longer text goes under its name, where it has the whole width.
const LONGEST_IN_COLUMN: usize = 80;

/// A value short enough to lay out on every frame.
pub(crate) fn brief(value: &Value<'_>, zone: &Zone) -> String {
    match value {
        Value::Text(text) => shortened(text, 200).into_owned(),
        Value::List(elements) => {
            first_few(&elements.iter().take(24).map(|element| brief(element, zone)).collect::<Vec<_>>(), 24)
                + if elements.len() > 24 { ", …" } else { "" }
        }
        other => other.readable(zone),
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

pub(super) fn attributes_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    Shown { linked, highlights }: &Shown,
    most: usize,
    place: &mut Place,
) {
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
                let found = context.found.filter(|_| is_highlighted);
                let pieces = found.map_or(vec![(&*text, false)], |found| found.lit_pieces(name, &text));
                value_ui(ui, paragraph(ui, &pieces), name, value, place);
                continue;
            }
            pair_ui(ui, name, |ui| match (links.as_slice(), value) {
                ([], _) => value_ui(ui, marked(brief(value, context.zone)).color(palette.text), name, value, place),
                ([link], Value::Text(_) | Value::Integer(_)) => {
                    key_ui(ui, marked(brief(value, context.zone)), name, link, place)
                }
                _ => links.iter().for_each(|link| key_ui(ui, marked(one_line(&link.key, 80)), name, link, place)),
            });
        }
        if let hidden @ 1.. = linked.event.attributes.len() - listed
            && ui.link(format!("{} more", grouped(hidden as u64))).clicked()
        {
            place.follow(Subject::Event(linked.event.id));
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
        place.follow(Subject::Instance(link.id));
    }
}

/// A value that a right click copies or makes a filter.
fn value_ui(ui: &mut Ui, text: impl Into<egui::WidgetText>, attribute: &str, value: &Value<'_>, place: &mut Place) {
    ui.add(Label::new(text).selectable(true).sense(egui::Sense::CLICK)).context_menu(|ui| {
        if ui.button(format!("{}  Copy", icons::COPY)).clicked() {
            ui.ctx().copy_text(value.to_string());
        }
        let [only] = value.elements() else { return };
        for (label, is_kept) in [("Keep those with this value", true), ("Leave out those with this value", false)] {
            if ui.button(format!("{}  {label}", icons::SCOPE)).clicked() {
                let refinement = Refinement::like(attribute, only);
                place.search.refine(if is_kept { refinement } else { refinement.negated() });
            }
        }
    });
}
