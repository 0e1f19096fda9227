//! The left panel: what is counted, time, the facets of the result, and sources.

use std::collections::BTreeSet;

use egui::{Align, Rect, ScrollArea, Ui, vec2};

use crate::gui::command::Command;
use crate::gui::dialogs::Dialog;
use crate::gui::icons;
use crate::gui::menu::Menu;
use crate::gui::theme::{BODY, palette, regular};
use crate::gui::widgets::{Line, button, input, one_line, row, section, visible_rows};
use crate::gui::workspace::place::Place;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::AnyView;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{capitalised, counted, grouped, shortened};
use crate::{Facet, Rank, Refinement};

const ROW_HEIGHT: f32 = 24.0;
const LISTED_SOURCES: usize = 8;
const LISTED_TYPES: usize = 8;
const LISTED_VALUES: usize = 5;

pub(crate) fn rank_icon(rank: Rank) -> &'static str {
    match rank {
        Rank::Event => icons::EVENT,
        Rank::Direct => icons::SET,
        Rank::Bridged => icons::BRIDGE,
    }
}

pub(crate) fn rank_name(rank: Rank) -> &'static str {
    match rank {
        Rank::Event => "Single events",
        Rank::Direct => "Linked by one key",
        Rank::Bridged => "Linked through several keys",
    }
}

pub(crate) fn rank_meaning(rank: Rank) -> &'static str {
    match rank {
        Rank::Event => "each matches by itself",
        Rank::Direct => "events that share a key match together",
        Rank::Bridged => "whole cases match, though no one event may",
    }
}

pub(crate) fn filters_ui(ui: &mut Ui, context: &ViewContext<'_>, view: &dyn AnyView, requests: &mut ViewRequests<'_>) {
    ScrollArea::vertical().auto_shrink(false).content_margin(egui::Margin::symmetric(12, 4)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        view.sidebar_ui(ui, context, &mut requests.place);
        let form = &mut requests.place.search;
        if !context.info.correlations.is_empty() {
            kinds_ui(ui, context, form);
        }
        time_ui(ui, context, form);
        condition_ui(ui, context, &mut requests.place);
        let form = &mut requests.place.search;
        context.faded_if(ui, "facets", context.insights.facets.is_pending(), |ui| {
            types_ui(ui, context, form);
            let facets = context.insights.facets.value.iter().flatten().skip(1);
            facets.for_each(|facet| _ = ui.push_id(&facet.field, |ui| facet_ui(ui, context, facet, form)));
        });
        sources_ui(ui, context, requests.commands);
    });
}

/// For what a search cannot say, such as that one attribute is later than another.
fn condition_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
    const MENU: Menu = Menu { field: "New condition", hint: "Such as finished > due", takes_typed: true };
    ui.add_space(6.0);
    if let Some(text) = MENU.ui(&button(ui, icons::ADD, "Condition"), Vec::<String>::new) {
        place.narrow(context.focus, [Refinement::condition(&text)]);
    }
}

fn heading_ui(ui: &mut Ui, text: &str) {
    section(ui, &one_line(text, 36));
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

/// Events, and each correlation under the way in which it links them.
fn kinds_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut SearchForm) {
    for rank in [Rank::Bridged, Rank::Direct] {
        let correlations = context.info.correlations.iter().filter(|(_, found)| found.rank == rank);
        for (index, (name, found)) in correlations.enumerate() {
            if index == 0 {
                heading_ui(ui, rank_name(rank));
            }
            // What a filter leaves out was not counted, and a zero would say that nothing is there.
            let searched = context.found.filter(|found| found.has_searched(Some(name)));
            let count = searched.map(|found| found.results.total_in(name) as u64);
            let all = context.noun_of(Some(name)).counted(found.instances);
            let about =
                format!("{name}, rank {}\n{all}, the largest of {}", rank.number(), counted(found.largest, "event"));
            let label = capitalised(&context.kind_name(Some(name)));
            let label = if label.eq_ignore_ascii_case(name) { name } else { &label };
            if toggle_ui(ui, &mut form.correlations, name, label, count, icon_lead(rank_icon(rank)))
                .on_hover_text(about)
                .clicked()
            {
                form.ranks.clear();
            }
        }
    }
    ui.add_space(8.0);
    let count = context.found.filter(|found| found.has_searched(None)).map(|found| found.totals.rank1 as u64);
    let events = toggle_ui(ui, &mut form.ranks, &Rank::Event, rank_name(Rank::Event), count, icon_lead(icons::EVENT));
    if events.on_hover_text("Rank 1").clicked() {
        form.correlations.clear();
    }
}

fn time_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut SearchForm) {
    heading_ui(ui, "Time");
    let day =
        |time: Option<_>| time.map_or("Year-month-day".into(), |time| context.zone.clock_at(time).date().to_string());
    let fields = [
        ("From", &mut form.from, day(context.info.start), "A year, a month, a day, or a time such as 14:30"),
        ("To", &mut form.to, day(context.info.end), "A bare date includes that day"),
        ("Last", &mut form.last, "All".into(), "Keeps only this many of the latest"),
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

fn types_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut SearchForm) {
    heading_ui(
        ui,
        &match context.focus {
            Some(_) => format!("{} that have", capitalised(&context.noun().many)),
            None => "Types".into(),
        },
    );
    let counts = context.insights.facets.value.iter().flat_map(|facets| facets.first()).next();
    let count_of = |name: &str| {
        counts.map(|facet| facet.values.iter().find(|(known, _)| known == name).map_or(0, |(_, count)| *count))
    };
    let (id, types) = (ui.scope_id().with("shows all types"), &context.info.types);
    let shows_all = types.len() <= LISTED_TYPES + 2 || ui.data(|data| data.get_temp(id)).unwrap_or(false);
    // Of many types, those that are chosen and the commonest among the hits.
    let commonest = counts.into_iter().flat_map(|facet| facet.values.iter().map(|(name, _)| name).take(LISTED_TYPES));
    let mut few: Vec<usize> = commonest.chain(&form.types).map(|name| context.mark(name).index).collect();
    few.sort_unstable();
    few.dedup();
    visible_rows(ui, ROW_HEIGHT, if shows_all { types.len() } else { few.len() }, |ui, index| {
        let (name, events) = &types[if shows_all { index } else { few[index] }];
        let (count, is_hidden) = (count_of(name), context.info.hidden_types.contains(name));
        let response = toggle_ui(ui, &mut form.types, name, name, count, |ui, rect| {
            let rest = context.lead_type(ui, rect, name);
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
    if response.on_hover_text("Leave these out").clicked() {
        form.refine(refinement().negated());
    }
}

/// A click keeps the hits that have the value.
fn facet_ui(ui: &mut Ui, context: &ViewContext<'_>, facet: &Facet, form: &mut SearchForm) {
    let (palette, id) = (palette(ui), ui.scope_id().with("shows all"));
    let shows_all: bool = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let listed = if shows_all || facet.values.len() <= LISTED_VALUES + 1 { facet.values.len() } else { LISTED_VALUES };
    let others = if facet.distinct > facet.values.len() {
        format!(", {} values", grouped(facet.distinct as u64))
    } else {
        String::new()
    };
    heading_ui(ui, &format!("{}{others}", facet.field));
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
        let share = (*count as f32 / context.focus_counts().0.max(1) as f32).min(1.0);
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
        exclude_ui(ui, &response.on_hover_text(shortened(value, 2000)), refinement, form);
    });
    if facet.values.len() > LISTED_VALUES + 1 {
        more_ui(ui, id, &facet.field, (!shows_all).then_some(facet.values.len() - listed));
    }
}

fn sources_ui(ui: &mut Ui, context: &ViewContext<'_>, commands: &mut Vec<Command>) {
    heading_ui(ui, "Sources");
    let (palette, sources) = (palette(ui), &context.info.sources);
    let id = ui.scope_id().with("first source");
    let mut first: usize = ui.data(|data| data.get_temp(id)).filter(|first| *first < sources.len()).unwrap_or(0);
    for source in sources.iter().rev().skip(first).take(LISTED_SOURCES) {
        let name = context.archive.short_name_of(source.id);
        let response = row(ui, ROW_HEIGHT, &format!("Source {name}"), false);
        let rect = response.rect;
        if response.clicked() {
            commands.push(Command::Show(Dialog::source(context.archive.clone(), source.clone(), context.info)));
        }
        let size = if source.counts.lookup_rows > 0 { "look-up".into() } else { grouped(source.counts.events) };
        let (icon, size, remark) = match (source.complete, context.is_importing) {
            (true, _) => (icons::FILE, size, ""),
            (false, true) => (icons::IMPORT, "importing".into(), ""),
            (false, false) => (icons::WARNING, size, "\nInterrupted; import it again to finish"),
        };
        let rect = icon_lead(icon)(ui, rect.shrink2(vec2(6.0, 0.0)));
        let rect = Line::of(&size, regular(12.0), palette.subdued).paint(ui, rect, Align::Max);
        Line::of(name, regular(BODY), palette.text).paint(ui, rect, Align::Min);
        response.on_hover_text(format!("{}\n{}{remark}", source.name, source.reading));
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
            commands.push(Command::Show(Dialog::shaping(context.archive.clone())));
        }
        if ui.link("Back up…").clicked() {
            commands.push(Command::Show(Dialog::backup(context.archive)));
        }
    });
    let rejected = sources.iter().map(|source| source.counts.rejected).sum();
    ui.add_space(4.0);
    if rejected > 0 && ui.link(counted(rejected, "rejected record")).clicked() {
        commands.push(Command::Show(Dialog::rejected(context.archive.clone(), rejected)));
    }
    ui.add_space(8.0);
}
