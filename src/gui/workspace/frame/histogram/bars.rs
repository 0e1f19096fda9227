//! Paints a histogram's bars and its axis.

use egui::{Align2, Rect, Ui, pos2, vec2};

use crate::chart::TimeScale;
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::workspace::components::log_colours::layer_colour;
use crate::{StackedActivity, Time, Zone};

const WIDEST_BAR: f32 = 48.0;
/// A lone hit stays visible beside thousands.
const LOWEST_BAR: f32 = 2.0;

pub(super) struct Bars<'a> {
    /// It has at least one period.
    activity: &'a StackedActivity,
    rect: Rect,
    scale: TimeScale,
    seconds: f64,
}

impl<'a> Bars<'a> {
    pub fn new(activity: &'a StackedActivity, rect: Rect, zone: &Zone) -> Self {
        let scale = TimeScale { origin: activity.bounds[0], zone: zone.clone() };
        Self { seconds: scale.x(activity.bounds[activity.bounds.len() - 1]).max(1e-6), activity, rect, scale }
    }

    fn x_of(&self, seconds: f64) -> f32 {
        self.rect.left() + (seconds / self.seconds).clamp(0.0, 1.0) as f32 * self.rect.width()
    }

    pub fn x(&self, time: Time) -> f32 {
        self.x_of(self.scale.x(time))
    }

    pub fn period_at(&self, x: f32) -> usize {
        let bounds = &self.activity.bounds;
        bounds.partition_point(|&bound| self.x(bound) <= x).clamp(1, bounds.len() - 1) - 1
    }

    pub fn shade(&self, ui: &Ui, [from, to]: [Time; 2]) {
        let rect = Rect::from_x_y_ranges(self.x(from)..=self.x(to), self.rect.y_range()).expand2(vec2(0.0, 2.0));
        ui.painter().rect(rect, 2.0, palette(ui).selection, (1.0, palette(ui).link), egui::StrokeKind::Outside);
    }

    /// Marks where the reader is.
    pub fn underline(&self, ui: &Ui, [from, to]: [Time; 2]) {
        let (left, right, colour) = (self.x(from), self.x(to), palette(ui).strong);
        ui.painter().vline(left, self.rect.y_range(), (1.0, colour));
        ui.painter().hline(left - 0.5..=right.max(left + 3.0), self.rect.bottom() + 1.0, (3.0, colour));
    }

    pub fn paint(&self, ui: &Ui, has_layers: bool) {
        let (palette, painter, rect) = (palette(ui), ui.painter(), self.rect);
        let highest = self.activity.totals().into_iter().max().unwrap_or(1) as f32;
        let room = rect.height() - LOWEST_BAR * self.activity.layers.len().min(3) as f32;
        for (period, ends) in self.activity.bounds.windows(2).enumerate() {
            let (left, right, mut floor) = (self.x(ends[0]), self.x(ends[1]), rect.bottom());
            for layer in self.activity.layers.iter().filter(|layer| layer.counts[period] > 0) {
                let height = (layer.counts[period] as f32 / highest * room).max(LOWEST_BAR).min(floor - rect.top());
                let size = vec2((right - left - 1.0).clamp(1.0, WIDEST_BAR), height);
                let colour = if has_layers { layer_colour(ui, layer) } else { palette.accent };
                painter.rect_filled(
                    Rect::from_center_size(pos2(left.midpoint(right), floor - height / 2.0), size),
                    0.0,
                    colour,
                );
                floor -= height;
            }
        }
        painter.hline(rect.x_range(), rect.bottom() + 0.5, (1.0, palette.divider));
        let ticks = self.scale.ticks(0.0, self.seconds, self.seconds / f64::from(rect.width()) * 70.0);
        for tick in ticks.into_iter().filter(|tick| self.x_of(tick.at) < rect.right() - 54.0) {
            let at = pos2(self.x_of(tick.at), rect.bottom());
            painter.vline(at.x, at.y..=at.y + 4.0, (1.0, palette.subdued));
            painter.text(at + vec2(3.0, 2.0), Align2::LEFT_TOP, tick.label, regular(SMALL), palette.subdued);
        }
    }
}
