//! The rows of a waterfall: the tree at the left, the bars along time, and the figures at the right.

use egui::{Align, Align2, Key, Modifiers, Rangef, Rect, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use foldhash::HashSet;

use crate::chart::TimeScale;
use crate::event::readable_span;
use crate::gui::icons;
use crate::gui::theme::{SMALL, bold, mono, palette, regular};
use crate::gui::widgets::{Line, dragged_rect, row_at};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::log_colours::{category_colour, severity_colour};
use crate::gui::workspace::components::virtual_list::VirtualList;
use crate::{EventId, InstanceId, Subject, Waterfall, WaterfallRow};

const ROW_HEIGHT: f32 = 22.0;
const FIGURE_WIDTH: f32 = 64.0;
const CARET_WIDTH: f32 = 16.0;
const WIDEST_INDENT: f32 = 14.0;

#[derive(Default)]
pub(super) struct SpanRows {
    instance: Option<InstanceId>,
    list: VirtualList,
    folded: HashSet<EventId>,
    /// The seconds in view, unless those are all.
    zoom: Option<[f64; 2]>,
    /// An event to scroll to, and to select.
    pub wanted: Option<EventId>,
}

/// Where the parts of every row stand.
struct Lanes {
    bars: Rangef,
    seconds: [f64; 2],
    indent: f32,
}

impl Lanes {
    fn x(&self, seconds: f64) -> f32 {
        let share = (seconds - self.seconds[0]) / (self.seconds[1] - self.seconds[0]);
        self.bars.min + share.clamp(-1.0, 2.0) as f32 * self.bars.span()
    }

    fn seconds_at(&self, x: f32) -> f64 {
        self.seconds[0]
            + f64::from((self.bars.clamp(x) - self.bars.min) / self.bars.span()) * (self.seconds[1] - self.seconds[0])
    }

    fn bar(&self, [start, end]: [f64; 2], row: Rect, height: f32) -> Rect {
        let (left, right) = (self.x(start.min(end)), self.x(start.max(end)));
        Rect::from_min_size(pos2(left, row.center().y - height / 2.0), vec2((right - left).max(2.0), height))
    }
}

impl SpanRows {
    /// Returns the event that the user has selected.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        waterfall: &Waterfall,
        is_only_critical: bool,
    ) -> Option<EventId> {
        if self.instance != Some(waterfall.instance) {
            *self = Self { instance: Some(waterfall.instance), ..Self::default() };
        }
        if self.wanted.is_some() {
            self.folded.clear();
        }
        let (shown, whole) = (self.shown(waterfall, is_only_critical), ui.available_rect_before_wrap());
        let (names, deepest) =
            (whole.width() * 0.4, shown.iter().map(|&row| waterfall.rows[row].depth).max().unwrap_or(0));
        let lanes = Lanes {
            bars: Rangef::new(
                whole.left() + names,
                (whole.right() - 2.0 * FIGURE_WIDTH - 20.0).max(whole.left() + names + 20.0),
            ),
            seconds: self.zoom.unwrap_or([0.0, waterfall.seconds.max(1e-6)]),
            indent: (names * 0.35 / deepest.max(1) as f32).min(WIDEST_INDENT),
        };
        self.axis_ui(ui, &lanes);

        let is_selected = |row: usize| context.history.here.selection == Some(Subject::Event(waterfall.rows[row].id));
        let mut chosen = stepped(ui, context, shown.iter().position(|&row| is_selected(row)), shown.len());
        chosen =
            self.wanted.take().and_then(|id| shown.iter().position(|&row| waterfall.rows[row].id == id)).or(chosen);
        chosen.into_iter().for_each(|place| self.list.reveal(place as f64 * f64::from(ROW_HEIGHT), ROW_HEIGHT));
        self.list.ui(ui, shown.len() as f64 * f64::from(ROW_HEIGHT), |ui, viewport| {
            for place in viewport.rows(0.0, ROW_HEIGHT, shown.len()) {
                let (row, rect) =
                    (&waterfall.rows[shown[place]], viewport.rect(place as f64 * f64::from(ROW_HEIGHT), ROW_HEIGHT));
                let name = [waterfall.service_of(row), &row.name, &row.flaws_text()].join(" ");
                let response = row_at(ui, rect, ui.scope_id().with(row.id), name.trim(), is_selected(shown[place]));
                if response.double_clicked() {
                    self.zoom = around(waterfall, shown[place]).or(self.zoom);
                }
                chosen = response
                    .on_hover_ui(|ui| _ = ui.label(about(waterfall, row)))
                    .clicked()
                    .then_some(place)
                    .or(chosen);
                let caret = Rect::from_min_size(
                    rect.min + vec2(row.depth as f32 * lanes.indent, 0.0),
                    vec2(CARET_WIDTH, ROW_HEIGHT),
                );
                let has_children = waterfall.rows.get(shown[place] + 1).is_some_and(|next| next.depth > row.depth);
                if has_children
                    && caret_ui(ui, caret, row, self.folded.contains(&row.id))
                    && !self.folded.remove(&row.id)
                {
                    self.folded.insert(row.id);
                }
                paint_name(ui, waterfall, row, rect.with_min_x(caret.right()).with_max_x(lanes.bars.min - 8.0));
                paint_bar(ui, row, rect, &lanes);
                let figures =
                    row.seconds().map(|seconds| [(seconds, palette(ui).text), (row.self_seconds, palette(ui).subdued)]);
                for (number, (seconds, colour)) in figures.into_iter().flatten().enumerate() {
                    Line::of(&readable_span(seconds), regular(12.0), colour).paint(
                        ui,
                        figure_cell(rect, &lanes, number),
                        Align::Max,
                    );
                }
            }
        });
        chosen.map(|place| waterfall.rows[shown[place]].id)
    }

    /// The numbers of the rows that are neither folded away nor filtered out.
    fn shown(&self, waterfall: &Waterfall, is_only_critical: bool) -> Vec<usize> {
        let (mut shown, mut deepest) = (Vec::new(), usize::MAX);
        for (number, row) in waterfall.rows.iter().enumerate() {
            if row.depth <= deepest {
                deepest = if self.folded.contains(&row.id) { row.depth } else { usize::MAX };
                shown.extend((!is_only_critical || !row.critical.is_empty()).then_some(number));
            }
        }
        shown
    }

    /// A drag along it zooms in.
    fn axis_ui(&mut self, ui: &mut Ui, lanes: &Lanes) {
        let (palette, (id, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)));
        let response = ui.interact(Rect::from_x_y_ranges(lanes.bars, rect.y_range()), id, Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Time axis"));
        let below = Rangef::new(rect.bottom(), ui.max_rect().bottom());
        let [from, to] = lanes.seconds;
        for tick in TimeScale::span_ticks(from, to, (to - from) / f64::from(lanes.bars.span()) * 64.0) {
            let x = lanes.x(tick.at).round() + 0.5;
            ui.painter().vline(x, below, (1.0, palette.raised));
            ui.painter().text(
                pos2(x, rect.center().y),
                Align2::CENTER_CENTER,
                tick.label,
                regular(SMALL),
                palette.subdued,
            );
        }
        for (number, heading) in ["Total", "Self"].into_iter().enumerate() {
            Line::of(heading, bold(SMALL), palette.subdued).paint(ui, figure_cell(rect, lanes, number), Align::Max);
        }
        ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, palette.divider));
        if let Some(dragged) = dragged_rect(ui, &response) {
            ui.painter().rect_filled(
                Rect::from_x_y_ranges(dragged.x_range(), rect.top()..=below.max),
                0.0,
                palette.link.gamma_multiply(0.15),
            );
            let zoom = [dragged.left(), dragged.right()].map(|x| lanes.seconds_at(x));
            self.zoom = Some(zoom).filter(|[from, to]| response.drag_stopped() && to - from >= 1e-6).or(self.zoom);
        }
        let corner = rect.with_max_x(lanes.bars.min - 40.0);
        if self.zoom.is_none() {
            Line::of("Drag along the axis or double-click a span to zoom", regular(SMALL), palette.subdued).paint(
                ui,
                corner,
                Align::Min,
            );
        } else if ui.new_child(egui::UiBuilder::new().max_rect(corner)).small_button("Show the whole time").clicked() {
            self.zoom = None;
        }
    }
}

/// The seconds of a span with a margin, or those of its descendants if it takes no time itself.
fn around(waterfall: &Waterfall, number: usize) -> Option<[f64; 2]> {
    let row = &waterfall.rows[number];
    let below =
        waterfall.rows[number + 1..].iter().take_while(|own| own.depth > row.depth && row.seconds() <= Some(0.0));
    let ends = below.chain([row]).filter_map(|own| own.extent).flatten();
    let (start, end) = (ends.clone().reduce(f64::min)?, ends.reduce(f64::max)?);
    (start < end).then_some([start - (end - start) * 0.02, end + (end - start) * 0.02])
}

/// The place to which the arrow keys have moved.
fn stepped(ui: &Ui, context: &ViewContext<'_>, selected: Option<usize>, count: usize) -> Option<usize> {
    if !context.has_keyboard || ui.ctx().text_edit_focused() || egui::Popup::is_any_open(ui.ctx()) {
        return None;
    }
    let [down, up] = [Key::ArrowDown, Key::ArrowUp]
        .map(|key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key)));
    let last = count.checked_sub(1).filter(|_| down != up)?;
    ui.memory_mut(|memory| memory.move_focus(egui::FocusDirection::None));
    Some(selected.map_or(0, |place| (place + down).saturating_sub(up).min(last)))
}

fn figure_cell(row: Rect, lanes: &Lanes, number: usize) -> Rect {
    let left = lanes.bars.max + 6.0 + number as f32 * FIGURE_WIDTH;
    Rect::from_x_y_ranges(left..=left + FIGURE_WIDTH, row.y_range())
}

fn caret_ui(ui: &Ui, rect: Rect, row: &WaterfallRow, is_folded: bool) -> bool {
    let (icon, verb) = if is_folded { (icons::NEXT, "Unfold") } else { (icons::DOWN, "Fold") };
    let response = ui.interact(rect, ui.scope_id().with((row.id, "caret")), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("{verb} {}", row.name)));
    let colour = if response.hovered() { palette(ui).strong } else { palette(ui).subdued };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, icon, regular(12.0), colour);
    response.clicked()
}

fn paint_name(ui: &Ui, waterfall: &Waterfall, row: &WaterfallRow, rect: Rect) {
    let (palette, mut line) = (palette(ui), Line::default());
    for (applies, icon, colour) in
        [(row.is_error(), icons::ERROR, palette.error), (!row.flaws.is_empty(), icons::WARNING, palette.warning)]
    {
        if applies {
            line.push(4.0, icon, regular(13.0), colour);
        }
    }
    if let Some(service) = row.service {
        line.push(4.0, waterfall.service_of(row), regular(12.0), category_colour(ui, service));
    }
    match (row.is_span, row.is_error()) {
        (true, true) => line.push(6.0, &row.name, regular(12.5), palette.error),
        (true, false) => line.push(6.0, &row.name, regular(12.5), palette.strong),
        (false, _) => line.push(6.0, &row.name, mono(), severity_colour(ui, row.severity)),
    };
    line.paint(ui, rect, Align::Min);
}

fn paint_bar(ui: &Ui, row: &WaterfallRow, rect: Rect, lanes: &Lanes) {
    let (palette, lane) = (palette(ui), Rect::from_x_y_ranges(lanes.bars.expand(4.0), rect.y_range()));
    let painter = ui.painter().with_clip_rect(lane);
    let colour = if row.is_error() { palette.error } else { category_colour(ui, row.service.unwrap_or(0)) };
    let bar = row.extent.map(|extent| lanes.bar(extent, rect, 13.0));
    match (bar, row.seconds()) {
        (Some(bar), Some(..0.0)) => _ = painter.rect_stroke(bar, 2.0, (1.0, palette.warning), egui::StrokeKind::Inside),
        (Some(bar), Some(_)) => _ = painter.rect_filled(bar, 2.0, colour.gamma_multiply(0.7)),
        (Some(bar), None) => _ = painter.circle_filled(bar.left_center(), 3.5, colour),
        (None, _) => {}
    }
    row.critical
        .iter()
        .for_each(|&stretch| _ = painter.rect_filled(lanes.bar(stretch, rect, 3.0), 0.0, palette.strong));
    let [before, after] =
        bar.map_or([lane; 2], |bar| [lane.with_max_x(bar.left() - 6.0), lane.with_min_x(bar.right() + 6.0)]);
    let (room, side) = if before.width() > after.width() { (before, Align::Max) } else { (after, Align::Min) };
    Line::of(&row.flaws_text(), regular(SMALL), palette.warning).paint(ui, room.intersect(lane), side);
}

fn about(waterfall: &Waterfall, row: &WaterfallRow) -> String {
    let mut lines = vec![format!("{} {}", waterfall.service_of(row), row.name).trim().to_owned()];
    lines.extend(row.extent.map(|[start, _]| format!("At {}", readable_span(start))));
    lines.extend(row.seconds().map(|all| {
        format!("Takes {}, of which {} without a child", readable_span(all), readable_span(row.self_seconds))
    }));
    lines.extend(
        (!row.critical.is_empty()).then(|| format!("{} of the critical path", readable_span(row.critical_seconds()))),
    );
    lines.extend((!row.flaws.is_empty()).then(|| format!("Marked: {}", row.flaws_text())));
    lines.join("\n")
}
