//! The list of hits, grouped by rank.

use egui::{Align, Key, Modifiers, Rect, Ui, vec2};

use super::cards::{card_height, card_ui, selection_of};
use super::filters::{rank_icon, rank_words};
use super::findings::strip_ui;
use super::found::{Card, Found, cards};
use super::place::{Place, SearchForm};
use super::tiles::result_tiles_ui;
use super::virtual_list::{Viewport, VirtualList};
use super::{Scene, Wishes};
use crate::gui::command::Command;
use crate::gui::icons;
use crate::gui::jobs::Pages;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{
    Line, button, drop_down, empty_state, error_ui, icon_button, one_line, primary_button, right_to_left, row_at,
};
use crate::wording::{counted, grouped};
use crate::{Rank, Sort};

const HEADER_HEIGHT: f32 = 36.0;
/// A rank shows this many hits until it is opened, so that a flood of events cannot bury the cases below.
const PREVIEW: usize = 2;

#[derive(Default)]
pub(super) struct HitList {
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

impl HitList {
    pub fn begin_with(&mut self, first_cards: [Vec<Card>; 3]) {
        self.pages = first_cards.into_iter().map(Pages::starting_with).collect();
    }

    pub fn is_scrolled(&self) -> bool {
        self.list.is_scrolled()
    }

    fn groups(&self, scene: &Scene<'_>, found: &Found) -> Vec<Group> {
        let highest = Rank::ALL.into_iter().rfind(|rank| found.totals.of(*rank) > 0);
        let mut top = 0.0;
        let group = |rank: Rank| {
            let total = found.totals.of(rank);
            let shown =
                if self.is_open[index(rank)].unwrap_or(Some(rank) == highest) { total } else { total.min(PREVIEW) };
            let group = Group { rank, top, total, shown, row_height: card_height(scene, found, rank) };
            top = group.row_top(shown) + 8.0;
            group
        };
        Rank::ALL.into_iter().filter(|rank| found.totals.of(*rank) > 0).map(group).collect()
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, found: &Found, wishes: &mut Wishes<'_>) {
        if ui.available_height() > 300.0 {
            result_tiles_ui(ui, scene, &mut wishes.place);
        }
        ui.horizontal(|ui| {
            right_to_left(ui, |ui| {
                order_ui(ui, scene, &mut wishes.place.search);
                let (hits, all) = scene.focus_counts();
                ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| match hits {
                    0 | 1 => {}
                    _ if hits == all => {
                        _ = ui.add(
                            egui::Label::new(
                                egui::RichText::new("Search or filter, and what sets the hits apart shows here").weak(),
                            )
                            .truncate(),
                        )
                    }
                    _ => strip_ui(ui, scene, &mut wishes.place),
                });
            });
        });
        self.pages.iter().filter_map(|pages| pages.error.as_ref()).for_each(|error| error_ui(ui, error));
        let groups = self.groups(scene, found);
        if scene.has_keyboard {
            self.follow_arrow_keys(ui, &groups);
        }
        let mut list = std::mem::take(&mut self.list);
        let mut toggled = None;
        list.ui(ui, groups.last().map_or(0.0, |last| last.row_top(last.shown)), |ui, viewport| {
            for &group in &groups {
                self.rows_ui(ui, scene, found, group, viewport, &mut wishes.place);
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

    fn rows_ui(
        &mut self,
        ui: &Ui,
        scene: &Scene<'_>,
        found: &Found,
        group: Group,
        viewport: &Viewport,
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
            let Some(card) = self.pages[index(rank)].row(scene.jobs, row, fetch) else { continue };
            let is_clicked = card_ui(
                ui,
                rect.with_max_y(rect.bottom() - 1.0),
                ui.scope_id().with((rank, row)),
                scene,
                card,
                place.selection == Some(selection_of(card)),
            )
            .clicked();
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
    let (palette, (name, meaning)) = (palette(ui), rank_words(group.rank));
    ui.painter().rect_filled(rect, 0.0, palette.canvas);
    let bar = rect.shrink2(vec2(0.0, 3.0));
    ui.painter().rect_filled(bar, 4.0, palette.raised);
    let label = format!("Rank {}: {}", group.rank.number(), counted(group.total as u64, "hit"));
    let response = row_at(ui, bar, ui.scope_id().with(group.rank), &label, false);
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
    line.push(12.0, &format!("Rank {}: {meaning}", group.rank.number()), regular(12.0), palette.subdued);
    line.paint(ui, inner, Align::Min);
    response.clicked()
}

fn order_ui(ui: &mut Ui, scene: &Scene<'_>, SearchForm { sort, favour, .. }: &mut SearchForm) {
    const MOST_TYPES: usize = 200;
    if let Some(Sort { descending, .. }) = sort {
        let (icon, name) =
            if *descending { (icons::SORT_DOWN, "Largest first") } else { (icons::SORT_UP, "Smallest first") };
        *descending ^= icon_button(ui, icon, name, true).clicked();
    }
    let current = sort.as_ref().map_or("relevance", |sort| &sort.name).to_owned();
    drop_down(ui, "Sort", &format!("By {}", one_line(&current, 16)), |ui| {
        ui.selectable_value(sort, None, "relevance");
        for name in ["time"].into_iter().chain(scene.levels().map(|levels| levels.name.as_str())) {
            if ui.selectable_label(current == name, name).clicked() {
                *sort = Some(Sort { name: name.to_owned(), descending: true });
            }
        }
        ui.separator();
        if ui.checkbox(&mut favour.recent, "Favour recent hits").changed() {
            *sort = None;
        }
        for (name, _) in scene.info.types.iter().take(MOST_TYPES) {
            let mut is_favoured = favour.types.contains(name);
            if ui.checkbox(&mut is_favoured, format!("Favour {}", one_line(name, 40))).changed() {
                favour.types.retain(|known| known != name);
                favour.types.extend(is_favoured.then(|| name.clone()));
                *sort = None;
            }
        }
    });
}

pub(super) fn no_hits_ui(ui: &mut Ui, scene: &Scene<'_>, found: &Found, wishes: &mut Wishes<'_>) {
    let form = &mut wishes.place.search;
    if scene.info.events == 0 {
        return empty_state(ui, "This archive has no events", "Import a file, or drop one on the window", |ui| {
            if button(ui, icons::IMPORT, "Import events…").clicked() {
                wishes.commands.push(Command::Open(Vec::new()));
            }
        });
    }
    if let Some(query) = &found.correction {
        return empty_state(ui, "No hits", "The archive does not hold one of these words or fields", |ui| {
            if primary_button(ui, &format!("Did you mean {}?", one_line(query, 60))).clicked() {
                form.query.clone_from(query);
            }
        });
    }
    let advice = match (form.has_filters(), scene.info.correlations.is_empty()) {
        (true, _) => "The filters under the search box are on, and may be hiding some",
        (false, true) => "This archive has no correlations, so all words must stand on one event",
        (false, false) => "Words match whole. Try fewer of them, or a star for the rest of one, as in Mega*",
    };
    empty_state(ui, "No hits", advice, |ui| {
        if form.has_filters() && ui.button("Clear filters").clicked() {
            *form = form.without_filters();
        } else if !form.has_filters() && ui.button("Show everything").clicked() {
            *form = SearchForm::default();
        }
    });
}
