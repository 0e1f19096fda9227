//! The left panel: ranks, correlations, time, the facets of the result, and sources.

use std::collections::BTreeSet;

use egui::{Align, Rect, ScrollArea, Ui, vec2};

use super::place::SearchForm;
use super::{Scene, Wishes};
use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::theme::{BODY, palette, regular};
use crate::gui::widgets::{Line, input, one_line, row, section, visible_rows};
use crate::wording::{counted, grouped};
use crate::{Facet, Rank, Refinement};

const ROW_HEIGHT: f32 = 24.0;
const LISTED_SOURCES: usize = 8;
const LISTED_TYPES: usize = 8;
const LISTED_VALUES: usize = 5;

pub(super) fn rank_icon(rank: Rank) -> &'static str {
    match rank {
        Rank::Event => icons::EVENT,
        Rank::Direct => icons::SET,
        Rank::Bridged => icons::BRIDGE,
    }
}

/// A rank's name, and what its hits are.
pub(super) fn rank_words(rank: Rank) -> (&'static str, &'static str) {
    match rank {
        Rank::Event => ("Events", "single events that match by themselves"),
        Rank::Direct => ("Correlated", "events that share a key, matching together"),
        Rank::Bridged => ("Bridged", "whole cases across several keys"),
    }
}

pub(super) fn filters_ui(ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
    ScrollArea::vertical().auto_shrink(false).content_margin(egui::Margin::symmetric(12, 4)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        let form = &mut wishes.place.search;
        if !scene.info.correlations.is_empty() {
            ranks_ui(ui, scene, form);
            correlations_ui(ui, scene, form);
        }
        time_ui(ui, scene, form);
        types_ui(ui, scene, form);
        let facets = scene.insights.facets.value.iter().flatten().skip(1);
        facets.for_each(|facet| _ = ui.push_id(&facet.field, |ui| facet_ui(ui, scene, facet, form)));
        sources_ui(ui, scene, wishes.commands);
    });
}

fn heading_ui(ui: &mut Ui, text: &str) {
    section(ui, text);
    ui.add_space(4.0);
}

/// A row that puts `item` into the filter or takes it out. `lead` paints its icon.
fn toggle_ui<T: Ord + Clone>(
    ui: &mut Ui,
    chosen: &mut BTreeSet<T>,
    item: &T,
    name: &str,
    count: Option<u64>,
    lead: impl FnOnce(&Ui, Rect) -> Rect,
) -> egui::Response {
    let (palette, is_chosen) = (palette(ui), chosen.contains(item));
    let response = row(ui, ROW_HEIGHT, &format!("Filter {name}"), is_chosen);
    if ui.is_rect_visible(response.rect) {
        let rect = lead(ui, response.rect.shrink2(vec2(6.0, 0.0)));
        let rect =
            Line::of(&count.map_or(String::new(), grouped), regular(12.0), palette.subdued).paint(ui, rect, Align::Max);
        let colour = match (is_chosen, count) {
            (true, _) => palette.strong,
            (false, Some(1..)) => palette.text,
            (false, _) => palette.subdued,
        };
        Line::of(name, regular(BODY), colour).paint(ui, rect, Align::Min);
    }
    if response.clicked() && !chosen.remove(item) {
        chosen.insert(item.clone());
    }
    response
}

fn icon_lead(icon: &str) -> impl FnOnce(&Ui, Rect) -> Rect {
    move |ui, rect| {
        Line::of(icon, regular(14.0), palette(ui).subdued).paint(ui, rect.with_min_x(rect.left() - 2.0), Align::Min);
        rect.with_min_x(rect.left() + 17.0)
    }
}

fn ranks_ui(ui: &mut Ui, scene: &Scene<'_>, form: &mut SearchForm) {
    heading_ui(ui, "Hits by rank");
    for rank in Rank::ALL
        .into_iter()
        .filter(|rank| *rank == Rank::Event || scene.info.correlations.iter().any(|(_, found)| found.rank == *rank))
    {
        let (name, meaning) = rank_words(rank);
        // What a filter leaves out was not counted, and a zero would say that it has no hits.
        let count = scene.found.map(|found| found.totals.of(rank) as u64).filter(|count| {
            *count > 0 || (form.correlations.is_empty() && (form.ranks.is_empty() || form.ranks.contains(&rank)))
        });
        toggle_ui(ui, &mut form.ranks, &rank, name, count, icon_lead(rank_icon(rank)))
            .on_hover_text(format!("Rank {}: {meaning}", rank.number()));
    }
}

fn correlations_ui(ui: &mut Ui, scene: &Scene<'_>, form: &mut SearchForm) {
    heading_ui(ui, "Hits by correlation");
    let correlations = &scene.info.correlations;
    for (name, found) in [Rank::Bridged, Rank::Direct]
        .into_iter()
        .flat_map(|rank| correlations.iter().filter(move |(_, found)| found.rank == rank))
    {
        let count = scene
            .found
            .filter(|hits| hits.levels_of(name).next().is_some())
            .map(|hits| hits.results.total_in(name) as u64);
        let about = format!(
            "{name}\n{}, the largest of {}",
            counted(found.instances, "instance"),
            counted(found.largest, "event")
        );
        toggle_ui(ui, &mut form.correlations, name, name, count, icon_lead(rank_icon(found.rank))).on_hover_text(about);
    }
}

fn time_ui(ui: &mut Ui, scene: &Scene<'_>, form: &mut SearchForm) {
    heading_ui(ui, "Time");
    let day =
        |time: Option<_>| time.map_or("Year-month-day".into(), |time| scene.zone.clock_at(time).date().to_string());
    let fields = [
        ("From", &mut form.from, day(scene.info.start), "A year, a month, a day or a time"),
        ("To", &mut form.to, day(scene.info.end), "A bare date includes that day"),
        ("Last", &mut form.last, "All hits".into(), "Keeps only this many of the latest hits"),
    ];
    for (name, text, hint, advice) in fields {
        ui.horizontal(|ui| {
            let (_, label) = ui.allocate_space(vec2(38.0, ROW_HEIGHT));
            Line::of(name, regular(BODY), palette(ui).text).paint(
                ui,
                label.with_min_x(label.left() + 6.0).with_max_x(label.right() + 6.0),
                Align::Min,
            );
            input(ui, text, name, &hint, ui.available_width()).on_hover_text(advice);
        });
        ui.add_space(3.0);
    }
}

fn types_ui(ui: &mut Ui, scene: &Scene<'_>, form: &mut SearchForm) {
    heading_ui(ui, if scene.focus.is_some() { "Hits with an event of type" } else { "Hits by type" });
    let counts = scene.insights.facets.value.iter().flat_map(|facets| facets.first()).next();
    let count_of = |name: &str| {
        counts.map(|facet| facet.values.iter().find(|(known, _)| known == name).map_or(0, |(_, count)| *count))
    };
    let (id, types) = (ui.scope_id().with("shows all types"), &scene.info.types);
    let shows_all = types.len() <= LISTED_TYPES + 2 || ui.data(|data| data.get_temp(id)).unwrap_or(false);
    // Of many types, those that are chosen and the commonest among the hits.
    let commonest = counts.into_iter().flat_map(|facet| facet.values.iter().map(|(name, _)| name).take(LISTED_TYPES));
    let mut few: Vec<usize> = commonest.chain(&form.types).map(|name| scene.mark(name).0).collect();
    few.sort_unstable();
    few.dedup();
    visible_rows(ui, ROW_HEIGHT, if shows_all { types.len() } else { few.len() }, |ui, index| {
        let (name, events) = &types[if shows_all { index } else { few[index] }];
        let (count, is_hidden) = (count_of(name), scene.info.hidden_types.contains(name));
        let response = toggle_ui(ui, &mut form.types, name, name, count, |ui, rect| {
            let rest = scene.lead_type(ui, rect, name);
            if is_hidden {
                Line::of("hidden · ", regular(12.0), palette(ui).subdued).paint(ui, rest, Align::Min)
            } else {
                rest
            }
        });
        let hidden = if is_hidden { ", hidden from flows and charts" } else { "" };
        let events = counted(*events, "event");
        let response = response.on_hover_text(format!(
            "{}\n{events} in the archive{hidden}\nRight-click to rename, merge or hide",
            one_line(name, 200)
        ));
        exclude_ui(ui, &response, || Refinement::value("type", name), form);
    });
    if types.len() > LISTED_TYPES + 2 {
        more_ui(ui, id, "types", (!shows_all).then_some(types.len() - few.len()));
    }
}

/// The link that lists the `hidden` rows of a facet, or hides them again.
fn more_ui(ui: &mut Ui, id: egui::Id, facet: &str, hidden: Option<usize>) {
    let label = hidden.map_or("Fewer".into(), |hidden| format!("{} more", grouped(hidden as u64)));
    let link = ui.horizontal(|ui| {
        ui.add_space(6.0);
        ui.link(egui::RichText::new(&label).size(12.0)).accessible_name(format!("{label} of {facet}"))
    });
    if link.inner.clicked() {
        ui.data_mut(|data| data.insert_temp(id, hidden.is_some()));
    }
}

/// A minus over the count of a row, while the pointer or the focus is there.
fn exclude_ui(ui: &Ui, row: &egui::Response, refinement: impl Fn() -> Refinement, form: &mut SearchForm) {
    let (palette, rect) = (palette(ui), row.rect.with_min_x(row.rect.right() - 44.0));
    let response =
        ui.interact(rect.with_min_x(rect.right() - ROW_HEIGHT), row.id.with("exclude"), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Exclude {}", refinement())));
    if response.hovered() || response.has_focus() || row.hovered() {
        ui.painter().rect_filled(response.rect, 4.0, palette.input);
        let colour = if row.hovered() { palette.subdued } else { palette.error };
        ui.painter().text(response.rect.center(), egui::Align2::CENTER_CENTER, icons::MINUS, regular(14.0), colour);
    }
    if response.on_hover_text("Exclude these hits").clicked() {
        form.refine(refinement().negated());
    }
}

/// A click keeps the hits that have the value.
fn facet_ui(ui: &mut Ui, scene: &Scene<'_>, facet: &Facet, form: &mut SearchForm) {
    let (palette, id) = (palette(ui), ui.scope_id().with("shows all"));
    let shows_all: bool = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let listed = if shows_all || facet.values.len() <= LISTED_VALUES + 1 { facet.values.len() } else { LISTED_VALUES };
    let others = if facet.distinct > facet.values.len() {
        format!(", {} values", grouped(facet.distinct as u64))
    } else {
        String::new()
    };
    heading_ui(ui, &format!("{}{others}", one_line(&facet.field, 30)));
    visible_rows(ui, ROW_HEIGHT - 2.0, listed, |ui, index| {
        let (value, count) = &facet.values[index];
        let refinement = || Refinement::value(&facet.field, value);
        let response = row(
            ui,
            ROW_HEIGHT - 2.0,
            &format!("Keep {} = {}: {}", facet.field, one_line(value, 200), grouped(*count)),
            false,
        );
        let rect = response.rect.shrink2(vec2(6.0, 0.0));
        let share = (*count as f32 / scene.focus_counts().0.max(1) as f32).min(1.0);
        let bar = response.rect.shrink2(vec2(0.0, 1.0));
        ui.painter().rect_filled(
            bar.with_max_x(bar.left() + (bar.width() * share).max(2.0)),
            3.0,
            palette.accent.gamma_multiply(0.16),
        );
        let rest = Line::of(&grouped(*count), regular(12.0), palette.subdued).paint(ui, rect, Align::Max);
        Line::of(value, regular(BODY), palette.text).paint(ui, rest, Align::Min);
        if response.clicked() {
            form.refine(refinement());
        }
        exclude_ui(ui, &response.on_hover_text(one_line(value, 200)), refinement, form);
    });
    if facet.values.len() > LISTED_VALUES + 1 {
        more_ui(ui, id, &facet.field, (!shows_all).then_some(facet.values.len() - listed));
    }
}

fn sources_ui(ui: &mut Ui, scene: &Scene<'_>, commands: &mut Vec<Command>) {
    heading_ui(ui, "Sources");
    let (palette, sources) = (palette(ui), &scene.info.sources);
    let id = ui.scope_id().with("first source");
    let mut first: usize = ui.data(|data| data.get_temp(id)).filter(|first| *first < sources.len()).unwrap_or(0);
    for source in sources.iter().rev().skip(first).take(LISTED_SOURCES) {
        let name = source.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let response = row(ui, ROW_HEIGHT, &format!("Source {name}"), false);
        let rect = response.rect;
        if response.clicked() {
            commands.push(Command::Show(Dialog::source(scene.archive.clone(), source.clone(), scene.info)));
        }
        let size = if source.counts.lookup_rows > 0 { "look-up".into() } else { grouped(source.counts.events) };
        let rect =
            icon_lead(if source.complete { icons::FILE } else { icons::WARNING })(ui, rect.shrink2(vec2(6.0, 0.0)));
        let rect = Line::of(&size, regular(12.0), palette.subdued).paint(ui, rect, Align::Max);
        Line::of(name, regular(BODY), palette.text).paint(ui, rect, Align::Min);
        response.on_hover_text(format!(
            "{}\n{}{}",
            source.name,
            source.reading,
            if source.complete { "" } else { "\nInterrupted; import it again to finish" }
        ));
    }
    if sources.len() > LISTED_SOURCES
        && ui.link(format!("Others of {}", counted(sources.len() as u64, "source"))).clicked()
    {
        first += LISTED_SOURCES;
    }
    ui.data_mut(|data| data.insert_temp(id, first));
    ui.add_space(4.0);
    ui.horizontal(|ui| {
        ui.add_space(6.0);
        if ui.link("Shape the tables…").clicked() {
            commands.push(Command::Show(Dialog::shaping(scene.archive.clone())));
        }
        if ui.link("Back up…").clicked() {
            commands.push(Command::Show(Dialog::backup(scene.archive)));
        }
    });
    let rejected = sources.iter().map(|source| source.counts.rejected).sum();
    ui.add_space(4.0);
    if rejected > 0 && ui.link(counted(rejected, "rejected record")).clicked() {
        commands.push(Command::Show(Dialog::rejected(scene.archive.clone(), rejected)));
    }
    ui.add_space(8.0);
}
