//! What was found, as a list: events, then what one key links, then what several do.

use egui::{Align, Key, Modifiers, Rect, Ui, vec2};

use super::findings::FindingStrip;
use crate::Question;
use crate::gui::icons;
use crate::gui::jobs::{Pages, Shared};
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, drop_down, error_ui, icon_button, one_line, right_to_left, row_at};
use crate::gui::workspace::components::cards::{card_height, card_ui, selection_of};
use crate::gui::workspace::components::tiles::result_tiles_ui;
use crate::gui::workspace::components::virtual_list::{VirtualList, VisibleRange};
use crate::gui::workspace::found::{Card, Found, cards};
use crate::gui::workspace::frame::filters::{rank_icon, rank_meaning, rank_name};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::grouped;
use crate::{Rank, Results, Search, Sort};

const HEADER_HEIGHT: f32 = 36.0;
/// A rank shows this many hits until it is opened, so that a flood of events cannot bury the cases below.
const PREVIEW: usize = 2;

#[derive(Default)]
pub(crate) struct ListView {
    /// What the pages are of.
    listed: Option<(Shared<Results>, Search)>,
    findings: FindingStrip,
    pages: Vec<Pages<Card>>,
    /// For each rank, whether the user opened or closed it.
    is_open: [Option<bool>; 3],
    list: VirtualList,
    /// The row that the arrow keys are on, and whether it has yet to be selected.
    cursor: Option<(Rank, usize)>,
    is_cursor_new: bool,
}

/// One rank's part of the list.
#[derive(Clone, Copy)]
struct Group {
    rank: Rank,
    top: f64,
    total: usize,
    shown: usize,
    row_height: f32,
}

impl Group {
    fn row_top(self, row: usize) -> f64 {
        self.top + f64::from(HEADER_HEIGHT) + row as f64 * f64::from(self.row_height)
    }
}

fn index(rank: Rank) -> usize {
    usize::from(rank.number() - 1)
}

impl View for ListView {
    type State = ();

    const INFO: ViewInfo = ViewInfo {
        name: "List",
        has_histogram: true,
        has_timeline: true,
        ..ViewInfo::new("Hits", icons::LIST, Topic::WhatHappened)
    };

    fn question(_: &ViewContext<'_>, (): &Self::State) -> Option<Question> {
        Some(Question::List)
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        (*question == Question::List).then_some(())
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        for name in context.levels().map(|levels| &levels.name) {
            entries.add(format!("Sort by {name}"), "", true, |requests| {
                requests.place.open::<Self>();
                requests.place.search.sort = Some(Sort { name: name.clone(), descending: true });
            });
        }
    }

    fn is_being_read(&self) -> bool {
        self.list.is_scrolled()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        self.turn_to(found);
        if ui.available_height() > 300.0 {
            result_tiles_ui(ui, context, &mut requests.place);
        }
        ui.horizontal(|ui| {
            right_to_left(ui, |ui| {
                order_ui(ui, context, &mut requests.place.search);
                let (hits, all) = context.focus_counts();
                ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| match hits {
                    0 | 1 => {}
                    _ if hits == all => {
                        _ = ui.add(
                            egui::Label::new(
                                egui::RichText::new("Search or filter, and what sets them apart shows here").weak(),
                            )
                            .truncate(),
                        )
                    }
                    _ => self.findings.ui(ui, context, &mut requests.place),
                });
            });
        });
        self.pages.iter().filter_map(|pages| pages.error.as_ref()).for_each(|error| error_ui(ui, error));
        let groups = self.groups(context, found);
        if context.has_keyboard {
            self.follow_arrow_keys(ui, &groups);
        }
        let mut list = std::mem::take(&mut self.list);
        let mut toggled = None;
        list.ui(ui, groups.last().map_or(0.0, |last| last.row_top(last.shown)), |ui, viewport| {
            for &group in &groups {
                self.rows_ui(ui, context, found, group, viewport, &mut requests.place);
                // A header stays at the top while its rows scroll by.
                let (own, end) =
                    (viewport.rect(group.top, HEADER_HEIGHT), viewport.rect(group.row_top(group.shown), 0.0).top());
                let top = own.top().max(ui.max_rect().top().min(end - HEADER_HEIGHT));
                if top < ui.max_rect().bottom()
                    && end > ui.max_rect().top()
                    && header_ui(ui, Rect::from_min_size(egui::pos2(own.left(), top), own.size()), group)
                {
                    toggled = Some(group);
                }
            }
        });
        if let Some(group) = toggled {
            self.is_open[index(group.rank)] = Some(group.shown < group.total);
            list.reveal(group.top, HEADER_HEIGHT);
        }
        self.list = list;
    }
}

impl ListView {
    /// More events for the same search keep the place in the list.
    fn turn_to(&mut self, found: &Found) {
        match &self.listed {
            Some((results, _)) if *results == found.results => return,
            Some((_, search)) if *search == found.search => {}
            _ => *self = Self::default(),
        }
        self.listed = Some((found.results.clone(), found.search.clone()));
        self.pages = found.first_cards.iter().cloned().map(Pages::starting_with).collect();
    }

    fn groups(&self, context: &ViewContext<'_>, found: &Found) -> Vec<Group> {
        let highest = Rank::ALL.into_iter().rfind(|rank| found.totals.of(*rank) > 0);
        let mut top = 0.0;
        let group = |rank: Rank| {
            let total = found.totals.of(rank);
            let shown =
                if self.is_open[index(rank)].unwrap_or(Some(rank) == highest) { total } else { total.min(PREVIEW) };
            let group = Group { rank, top, total, shown, row_height: card_height(context, found, rank) };
            top = group.row_top(shown) + 8.0;
            group
        };
        Rank::ALL.into_iter().filter(|rank| found.totals.of(*rank) > 0).map(group).collect()
    }

    fn rows_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        found: &Found,
        group: Group,
        viewport: &VisibleRange,
        place: &mut Place,
    ) {
        let rank = group.rank;
        for row in viewport.rows(group.row_top(0), group.row_height, group.shown) {
            let fetch = || {
                let results = found.results.0.clone();
                move |offset| cards(&results, rank, offset)
            };
            let rect = viewport.rect(group.row_top(row), group.row_height);
            ui.painter().hline(rect.x_range().shrink(4.0), rect.bottom() - 0.5, (1.0, palette(ui).raised));
            let Some(card) = self.pages[index(rank)].row(context.jobs, row, fetch) else { continue };
            let (id, is_selected) = (ui.scope_id().with((rank, row)), place.selection == Some(selection_of(card)));
            let is_clicked =
                card_ui(ui, rect.with_max_y(rect.bottom() - 1.0), id, context, card, is_selected).clicked();
            if let crate::Subject::Event(event) = selection_of(card)
                && ui.rect_contains_pointer(rect)
            {
                let corner =
                    egui::UiBuilder::new().max_rect(rect.shrink(4.0)).layout(egui::Layout::right_to_left(Align::Max));
                super::reader::context_button_ui(&mut ui.new_child(corner.id_salt(id)), context, place, event);
            }
            if is_clicked || (self.is_cursor_new && self.cursor == Some((rank, row))) {
                (self.cursor, self.is_cursor_new) = (Some((rank, row)), false);
                place.select(Some(selection_of(card)));
            }
        }
    }

    fn follow_arrow_keys(&mut self, ui: &Ui, groups: &[Group]) {
        let is_typing_elsewhere =
            ui.ctx().text_edit_focused() && !ui.memory(|memory| memory.has_focus(egui::Id::unique("Search")));
        if egui::Popup::is_any_open(ui.ctx()) || is_typing_elsewhere {
            return;
        }
        let steps = [(Key::ArrowDown, 1), (Key::ArrowUp, -1), (Key::PageDown, 10), (Key::PageUp, -10)];
        let step: isize = ui.input_mut(|input| {
            steps.iter().map(|&(key, step)| input.count_and_consume_key(Modifiers::NONE, key) as isize * step).sum()
        });
        if step == 0 {
            return;
        }
        // The arrows belong to the list, not to egui's walk from widget to widget.
        ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
        let rows_before =
            |rank: Rank| groups.iter().take_while(|group| group.rank < rank).map(|group| group.shown).sum::<usize>();
        let last = groups.iter().map(|group| group.shown).sum::<usize>() - 1;
        let target =
            self.cursor.map_or(0, |(rank, row)| (rows_before(rank) + row).saturating_add_signed(step).min(last));
        if let Some(group) = groups.iter().rfind(|group| rows_before(group.rank) <= target) {
            let row = target - rows_before(group.rank);
            (self.cursor, self.is_cursor_new) = (Some((group.rank, row)), true);
            self.list.reveal(group.row_top(row) - f64::from(HEADER_HEIGHT), HEADER_HEIGHT + group.row_height);
        }
    }
}

/// True when the header is clicked to open or close its rank.
fn header_ui(ui: &Ui, rect: Rect, group: Group) -> bool {
    let (palette, name) = (palette(ui), rank_name(group.rank));
    ui.painter().rect_filled(rect, 0.0, palette.canvas);
    let bar = rect.shrink2(vec2(0.0, 3.0));
    ui.painter().rect_filled(bar, 4.0, palette.raised);
    let label = format!("{name}: {}", grouped(group.total as u64));
    let response = row_at(ui, bar, ui.scope_id().with(group.rank), &label, false)
        .on_hover_text(format!("Rank {}", group.rank.number()));
    let mut inner = bar.shrink2(vec2(10.0, 0.0));
    if group.total > PREVIEW {
        let action = if group.shown < group.total {
            format!("Show all  {}", icons::DOWN)
        } else {
            format!("Show fewer  {}", icons::UP)
        };
        inner = Line::of(&action, regular(12.0), palette.link).paint(ui, inner, Align::Max);
    }
    let mut line = Line::of(rank_icon(group.rank), regular(15.0), palette.link);
    line.push(8.0, name, bold(BODY), palette.strong).push(8.0, &grouped(group.total as u64), bold(BODY), palette.link);
    line.push(12.0, rank_meaning(group.rank), regular(12.0), palette.subdued);
    line.paint(ui, inner, Align::Min);
    response.clicked()
}

fn order_ui(ui: &mut Ui, context: &ViewContext<'_>, SearchForm { sort, favour, .. }: &mut SearchForm) {
    const MOST_TYPES: usize = 200;
    if let Some(Sort { descending, .. }) = sort {
        let (icon, name) =
            if *descending { (icons::SORT_DOWN, "Largest first") } else { (icons::SORT_UP, "Smallest first") };
        *descending ^= icon_button(ui, icon, name, true).clicked();
    }
    let current = sort.as_ref().map_or("relevance", |sort| &sort.name).to_owned();
    drop_down(ui, "Sort", &format!("By {}", one_line(&current, 16)), |ui| {
        ui.selectable_value(sort, None, "relevance");
        for name in ["time"].into_iter().chain(context.levels().map(|levels| levels.name.as_str())) {
            if ui.selectable_label(current == name, name).clicked() {
                *sort = Some(Sort { name: name.to_owned(), descending: true });
            }
        }
        ui.separator();
        if ui.checkbox(&mut favour.recent, "Favour recent ones").changed() {
            *sort = None;
        }
        for (name, _) in context.info.types.iter().take(MOST_TYPES) {
            let mut is_favoured = favour.types.contains(name);
            if ui.checkbox(&mut is_favoured, format!("Favour {}", one_line(name, 40))).changed() {
                favour.types.retain(|known| known != name);
                favour.types.extend(is_favoured.then(|| name.clone()));
                *sort = None;
            }
        }
    });
}
