//! One pattern in the list: its text, its figures and its trend.

use egui::text::{CCursor, LayoutJob, TextWrapping};
use egui::{Align, Color32, CursorIcon, Layout, Rect, Role, Sense, TextFormat, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use crate::gui::icons;
use crate::gui::theme::{BODY, SMALL, bold, mono, palette, regular};
use crate::gui::widgets::{Line, icon_button, one_line, row_at};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::log_colours::severity_colour;
use crate::patterns::WILDCARD;
use crate::wording::{counted, grouped};
use crate::{PatternRow, Patterns, Scale, Severity, Time};

pub(super) const ROW_HEIGHT: f32 = 44.0;
const FIGURE_WIDTH: f32 = 84.0;
const TREND_WIDTH: f32 = 168.0;
const BUTTON_WIDTH: f32 = 40.0;
/// In a narrower row, the trend gives way to the text.
const ROOM_FOR_TREND: f32 = 640.0;
const LONGEST_PATTERN: usize = 400;

#[derive(Clone, Copy)]
pub(super) enum Click {
    Open,
    Hide,
    /// On the `<*>` with this number.
    Value(usize),
}

/// What all rows share.
pub(super) struct Rows<'a> {
    context: &'a ViewContext<'a>,
    patterns: &'a Patterns,
    /// The part of a trend, from 0 to 1, that lies before the period.
    earlier_part: f32,
    is_one_day: bool,
}

/// The parts of a row.
pub(super) struct Columns {
    pub text: Rect,
    pub count: Rect,
    pub against: Option<Rect>,
    trend: Option<Rect>,
    button: Rect,
}

impl Columns {
    pub fn new(row: Rect, compares: bool) -> Self {
        let mut text = row.with_min_x(row.left() + 16.0);
        let mut take = |width: f32| {
            let (rest, taken) = text.split_left_right_at_x(text.right() - width);
            text = rest;
            taken
        };
        let button = take(BUTTON_WIDTH);
        let trend =
            (row.width() >= ROOM_FOR_TREND).then(|| take(TREND_WIDTH)).map(|own| own.with_min_x(own.left() + 24.0));
        let (count, against) = (take(FIGURE_WIDTH), compares.then(|| take(FIGURE_WIDTH)));
        Self { text, count, against, trend, button }
    }
}

pub(super) fn share_text(share: f64) -> String {
    if share > 0.0 && share < 0.001 { "< 0.1%".into() } else { Scale::Share.show_figure(Some(share)) }
}

impl<'a> Rows<'a> {
    /// `period` is where the period begins that is compared with the time before.
    pub fn new(context: &'a ViewContext<'a>, patterns: &'a Patterns, period: Option<Time>) -> Self {
        let part = |((first, last), from): ((Time, Time), Time)| from.seconds_since(first) / last.seconds_since(first);
        let day = |time: Time| context.zone.clock_at(time).date();
        Self {
            context,
            patterns,
            earlier_part: patterns.span.zip(period).map_or(0.0, part) as f32,
            is_one_day: context.info.start.map(day) == context.info.end.map(day),
        }
    }

    /// `other` is what the events are compared with.
    pub fn headings_ui(&self, ui: &mut Ui, other: &str) {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 20.0));
        let columns = Columns::new(rect, self.patterns.against.is_some());
        let headings = [
            ("Pattern", Some(columns.text), Align::Min),
            (other, columns.against, Align::Max),
            (if columns.against.is_some() { "Here" } else { "Lines" }, Some(columns.count), Align::Max),
            ("Over time", columns.trend, Align::Min),
        ];
        for (name, rect, side) in headings.into_iter().filter_map(|(name, rect, side)| Some((name, rect?, side))) {
            Line::of(name, bold(SMALL), palette(ui).subdued).paint(ui, rect, side);
        }
        ui.painter().hline(rect.x_range(), rect.bottom() + 2.5, (1.0, palette(ui).divider));
    }

    pub fn row_ui(&self, ui: &mut Ui, row: &PatternRow) -> Option<Click> {
        let (palette, (id, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT)));
        let (columns, pattern) = (Columns::new(rect, row.against.is_some()), one_line(&row.pattern, LONGEST_PATTERN));
        let response = row_at(ui, rect, id, &format!("{pattern}: {}", counted(row.count, "line")), false);
        let colour = severity_colour(ui, row.severity);
        ui.painter().rect_filled(
            Rect::from_min_size(rect.min + vec2(4.0, 8.0), vec2(3.0, ROW_HEIGHT - 16.0)),
            1.5,
            colour,
        );
        let halves = |column: Rect| column.shrink2(vec2(0.0, 4.0)).split_top_bottom_at_fraction(0.55);

        let (top, bottom) = halves(columns.text);
        let (value, is_cut) = pattern_ui(ui, top, id, &pattern);
        self.details(ui, row).paint(ui, bottom, Align::Min);
        let sides = [
            Some((columns.count, row.count, self.patterns.messages, palette.strong)),
            columns
                .against
                .zip(row.against.zip(self.patterns.against))
                .map(|(rect, (count, all))| (rect, count, all, palette.text)),
        ];
        for (column, count, all, colour) in sides.into_iter().flatten() {
            let (top, bottom) = halves(column);
            Line::of(&grouped(count), regular(BODY), colour).paint(ui, top, Align::Max);
            if count > 0 {
                Line::of(&share_text(count as f64 / all as f64), regular(SMALL), palette.subdued).paint(
                    ui,
                    bottom,
                    Align::Max,
                );
            }
        }
        let is_grave = row.severity >= Some(Severity::Warning) && row.at_severity * 2 > row.count;
        columns
            .trend
            .iter()
            .for_each(|rect| self.paint_trend(ui, *rect, &row.trend, if is_grave { colour } else { palette.link }));
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, (1.0, palette.raised));

        let layout = UiBuilder::new()
            .max_rect(columns.button.shrink2(vec2(6.0, 0.0)))
            .layout(Layout::left_to_right(Align::Center));
        let hide = icon_button(&mut ui.new_child(layout), icons::HIDE, "Hide this pattern", true);
        hide.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Hide {pattern}")));
        let is_opened = response.clicked();
        if is_cut {
            response.on_hover_ui(|ui| _ = ui.label(egui::RichText::new(&pattern).font(mono())));
        }
        hide.clicked().then_some(Click::Hide).or(value.map(Click::Value)).or(is_opened.then_some(Click::Open))
    }

    /// `error   14:34:02 to 14:59:58   only in app-2/shop.log`.
    fn details(&self, ui: &Ui, row: &PatternRow) -> Line {
        let (subdued, mut line) = (palette(ui).subdued, Line::default());
        if let Some(severity) = row.severity {
            let text = match row.at_severity {
                some if some < row.count => format!("{} of them {severity}", grouped(some)),
                _ => severity.to_string(),
            };
            let colour = if severity >= Severity::Warning { severity_colour(ui, row.severity) } else { subdued };
            line.push(0.0, &text, bold(SMALL), colour);
        }
        let layout = if self.is_one_day { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" };
        let time = |time: Time| self.context.zone.clock_at(time).strftime(layout).to_string();
        if let Some((first, last)) = row.first.map(time).zip(row.last.map(time)) {
            line.push(12.0, &if first == last { first } else { format!("{first} to {last}") }, regular(SMALL), subdued);
        }
        if let Some(source) = &row.only_source {
            line.push(12.0, "only in", regular(SMALL), subdued).push(4.0, source, regular(SMALL), palette(ui).text);
        }
        line
    }

    fn paint_trend(&self, ui: &Ui, rect: Rect, counts: &[u32], colour: Color32) {
        let (rect, most) = (rect.shrink2(vec2(0.0, 10.0)), counts.iter().copied().max().unwrap_or(0).max(1));
        ui.painter().hline(rect.x_range(), rect.bottom() + 0.5, (1.0, palette(ui).divider));
        let step = rect.width() / counts.len() as f32;
        for (period, &count) in counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let (left, height) =
                (rect.left() + period as f32 * step, (rect.height() * count as f32 / most as f32).max(2.0));
            let is_earlier = (period as f32 + 0.5) / (counts.len() as f32) < self.earlier_part;
            let bar = Rect::from_min_max(pos2(left, rect.bottom() - height), pos2(left + step - 1.0, rect.bottom()));
            ui.painter().rect_filled(
                bar,
                0.0,
                if is_earlier { palette(ui).subdued.gamma_multiply(0.6) } else { colour },
            );
        }
    }
}

/// Returns the number of the `<*>` that was clicked, and whether the text is cut short.
fn pattern_ui(ui: &Ui, rect: Rect, id: egui::Id, pattern: &str) -> (Option<usize>, bool) {
    let (palette, mut job, mut values) = (palette(ui), LayoutJob::default(), Vec::new());
    for (number, piece) in pattern.split(WILDCARD).enumerate() {
        if number > 0 {
            values.push(job.text.chars().count());
            job.append(WILDCARD, 0.0, TextFormat::simple(mono(), palette.link));
        }
        job.append(piece, 0.0, TextFormat::simple(mono(), palette.strong));
    }
    job.wrap = TextWrapping::truncate_at_width((rect.width() - 8.0).max(12.0));
    let galley = ui.painter().layout_job(job);
    let (corner, mut clicked) = (pos2(rect.left(), rect.center().y - galley.size().y / 2.0).round(), None);
    let shown = galley.rows.iter().map(|row| row.glyphs.len()).sum::<usize>();
    for (number, &start) in values.iter().enumerate().filter(|(_, start)| **start + WILDCARD.len() <= shown) {
        let [left, right] = [start, start + WILDCARD.len()].map(|place| galley.pos_from_cursor(CCursor::new(place)));
        let place = left.union(right).translate(corner.to_vec2());
        let value = ui.interact(place, id.with(number), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
        value.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Value {} of {pattern}", number + 1)));
        if value.hovered() {
            ui.painter().rect_filled(place.expand(1.0), 2.0, palette.selection);
        }
        clicked = value.on_hover_text("Make this value an attribute…").clicked().then_some(number).or(clicked);
    }
    let is_cut = galley.elided;
    ui.painter().galley(corner, galley, Color32::PLACEHOLDER);
    (clicked, is_cut)
}
