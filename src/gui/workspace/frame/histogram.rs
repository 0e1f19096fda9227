//! The histogram of the hits over time. A click or a drag on it sets the time range.

use egui::{Align, Align2, Rect, Sense, Ui, pos2, vec2};

use crate::Activity;
use crate::chart::TimeScale;
use crate::gui::jobs::Latest;
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::widgets::{Line, dragged_rect, tip};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::ViewRequests;
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::search_form::SearchForm;
use crate::wording::grouped;

const BARS_HEIGHT: f32 = 34.0;
const AXIS_HEIGHT: f32 = 16.0;
const WIDEST_BAR: f32 = 48.0;

const PERIODS: usize = 120;

#[derive(Default)]
pub(crate) struct Histogram(Latest<Hits, Activity>);

impl Histogram {
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let (Some(found), form) = (context.found, &mut requests.place.search) else { return };
        self.0.ask(context.jobs, &(found.results.clone(), context.focus.map(str::to_owned)), || {
            |(results, focus): Hits, _: &_| results.activity(focus.as_deref(), PERIODS)
        });
        if context.info.start.is_none() {
            return;
        }
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), BARS_HEIGHT + AXIS_HEIGHT), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Over time"));
        let Some(activity) = self.0.value.as_ref().filter(|activity| !activity.counts.is_empty()) else {
            return;
        };
        let (palette, painter, bounds) = (palette(ui), ui.painter(), &activity.bounds);
        let outside = if activity.outside > 0 {
            format!("{} not on this axis", grouped(activity.outside))
        } else {
            String::new()
        };
        let rect = Line::of(&outside, regular(SMALL), palette.subdued).paint(ui, rect, Align::Max);

        let scale = TimeScale { origin: bounds[0], zone: context.zone.clone() };
        let seconds = scale.x(bounds[activity.counts.len()]).max(1e-6);
        let (x_of, floor) = (|at: f64| rect.left() + (at / seconds) as f32 * rect.width(), rect.top() + BARS_HEIGHT);
        let edges: Vec<f32> = bounds.iter().map(|&bound| x_of(scale.x(bound))).collect();
        let period_at = |x: f32| edges.partition_point(|edge| *edge <= x).clamp(1, activity.counts.len()) - 1;

        let pointed = dragged_rect(ui, &response).or(response.hover_pos().map(Rect::from_pos));
        let chosen = pointed.map(|pointed| (period_at(pointed.left()), period_at(pointed.right())));
        if let Some((first, last)) = chosen {
            painter.rect_filled(
                Rect::from_x_y_ranges(edges[first]..=edges[last + 1], rect.top()..=floor),
                2.0,
                palette.selection,
            );
            let mut range = SearchForm::default();
            range.set_range(Some(bounds[first]), Some(bounds[last + 1]), context.zone);
            let hits = if first == last {
                context.noun().counted(activity.counts[first])
            } else {
                "Let go to keep this range".into()
            };
            tip(
                &response,
                &if range.from == range.to {
                    format!("{}\n{hits}", range.from)
                } else {
                    format!("{} to {}\n{hits}", range.from, range.to)
                },
            );
            if response.clicked() || response.drag_stopped() {
                (form.from, form.to) = (range.from, range.to);
            }
        }

        let highest = activity.counts.iter().copied().max().unwrap_or(1) as f32;
        for (edges, &count) in edges.windows(2).zip(&activity.counts).filter(|(_, count)| **count > 0) {
            // A lone hit stays visible beside thousands.
            let size = vec2(
                (edges[1] - edges[0] - 1.0).clamp(1.0, WIDEST_BAR),
                (count as f32 / highest * (BARS_HEIGHT - 2.0)).max(2.0),
            );
            painter.rect_filled(
                Rect::from_center_size(pos2(f32::midpoint(edges[0], edges[1]), floor - size.y / 2.0), size),
                1.0,
                palette.accent,
            );
        }
        painter.hline(rect.x_range(), floor + 0.5, (1.0, palette.divider));
        for tick in scale
            .ticks(0.0, seconds, seconds / f64::from(rect.width()) * 70.0)
            .into_iter()
            .filter(|tick| x_of(tick.at) < rect.right() - 54.0)
        {
            painter.vline(x_of(tick.at), floor..=floor + 4.0, (1.0, palette.subdued));
            painter.text(
                pos2(x_of(tick.at) + 3.0, floor + 2.0),
                Align2::LEFT_TOP,
                tick.label,
                regular(SMALL),
                palette.subdued,
            );
        }
    }
}
