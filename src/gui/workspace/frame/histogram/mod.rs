//! The histogram of the hits over time. A click or a drag on it sets the time range; in a log it asks what for.

mod bars;
mod legend;

use std::ops::RangeInclusive;

use egui::{Align, Popup, PopupCloseBehavior, Rect, Response, Sense, Ui, pos2, vec2};

use self::bars::Bars;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::widgets::{Line, button, dragged_rect, one_line, primary_button, tip, weak};
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::view::View;
use crate::gui::workspace::views::patterns::show_changes;
use crate::gui::workspace::views::reader::{self, ReaderView};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{StackBy, StackedActivity, Time};

const BARS_HEIGHT: f32 = 34.0;
/// Layers need more room to be told apart.
const STACKED_HEIGHT: f32 = 52.0;
const AXIS_HEIGHT: f32 = 16.0;
const PERIODS: usize = 120;

#[derive(Default)]
pub(crate) struct Histogram {
    /// Only a log's has layers.
    activity: Latest<(Hits, Option<StackBy>), StackedActivity>,
    height: Option<f32>,
    /// The stretch that was selected, while the user decides what to do with it.
    stretch: Option<[Time; 2]>,
}

impl Histogram {
    pub fn tall() -> Self {
        Self { height: Some(120.0), ..Self::default() }
    }

    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        context.faded_if(ui, "histogram", self.activity.is_pending(), |ui| self.bars_ui(ui, context, requests));
    }

    fn bars_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found.filter(|_| context.info.start.is_some()) else { return };
        let is_log = context.archive.is_log();
        let by = is_log.then(|| requests.place.state::<ReaderView>().stack_by);
        let activity =
            self.activity.ask(context.jobs, &((found.results.clone(), context.focus.map(str::to_owned)), by), || {
                |((results, focus), by): (Hits, Option<StackBy>), progress: &_| match by {
                    Some(by) => results.stacked_activity_with(focus.as_deref(), by, PERIODS, progress),
                    None => results.activity_with(focus.as_deref(), PERIODS, progress).map(StackedActivity::from),
                }
            });
        if is_log {
            legend::legend_ui(ui, context, activity, &mut requests.place);
        }
        let height = self.height.unwrap_or(if is_log { STACKED_HEIGHT } else { BARS_HEIGHT });
        let (rect, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), height + AXIS_HEIGHT), Sense::click_and_drag());
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, "Over time"));
        let Some(activity) = activity.filter(|activity| !activity.layers.is_empty()) else { return };
        let outside = if activity.outside > 0 {
            format!("{} not on this axis", grouped(activity.outside))
        } else {
            String::new()
        };
        let rect = Line::of(&outside, regular(SMALL), palette(ui).subdued).paint(ui, rect, Align::Max);
        let bars = Bars::new(activity, rect.with_max_y(rect.top() + height), context.zone);

        let pointed = dragged_rect(ui, &response).or(response.hover_pos().map(Rect::from_pos));
        let periods = pointed.map(|pointed| bars.period_at(pointed.left())..=bars.period_at(pointed.right()));
        let stretch =
            periods.as_ref().map(|periods| [activity.bounds[*periods.start()], activity.bounds[periods.end() + 1]]);
        self.stretch.or(stretch).into_iter().for_each(|stretch| bars.shade(ui, stretch));
        bars.paint(ui, is_log);
        let is_reading = context.history.here.view == ReaderView::INFO.id;
        reader::stretch_in_view(ui).filter(|_| is_reading).into_iter().for_each(|shown| bars.underline(ui, shown));

        if let Some((periods, [from, to])) =
            periods.zip(stretch).filter(|_| self.stretch.is_none() || response.dragged())
        {
            let advice = match (is_log, response.dragged(), is_reading) {
                (false, true, _) => "\nLet go to keep this range",
                (true, false, true) => "\nClick to read from here, or drag to select",
                _ => "",
            };
            tip(
                &response,
                &format!("{}\n{}{advice}", range_text(context, [from, to]), counts_text(context, activity, periods)),
            );
            self.stretch = None;
            match (response.clicked() || response.drag_stopped(), is_log) {
                (false, _) => {}
                (true, false) => requests.place.search.set_range(Some(from), Some(to), context.zone),
                (true, true) if is_reading && response.clicked() => reader::go_to(context, &mut requests.place, from),
                (true, true) => self.stretch = Some([from, to]),
            }
        }
        self.stretch = self.stretch.filter(|&stretch| offer_ui(ui, context, &response, &bars, stretch, requests));
    }
}

fn range_text(context: &ViewContext<'_>, [from, to]: [Time; 2]) -> String {
    let mut range = SearchForm::default();
    range.set_range(Some(from), Some(to), context.zone);
    if range.from == range.to { range.from } else { format!("{} to {}", range.from, range.to) }
}

fn counts_text(context: &ViewContext<'_>, activity: &StackedActivity, periods: RangeInclusive<usize>) -> String {
    let counts = activity.layers.iter().map(|layer| (layer, layer.counts[periods.clone()].iter().sum::<u64>()));
    let all = counts.clone().map(|(_, count)| count).sum();
    if !context.archive.is_log() {
        // A case counts in each period in which it has an event, so several periods do not add up.
        return if periods.start() == periods.end() { context.noun().counted(all) } else { "…".into() };
    }
    let layers = counts.rev().filter(|(_, count)| *count > 0);
    layers.fold(counted(all, "line"), |text, (layer, count)| {
        format!("{text}\n{}  {}", grouped(count), one_line(layer.name(), 56))
    })
}

/// Asks what the selected stretch is for. Returns whether it is still undecided.
fn offer_ui(
    ui: &Ui,
    context: &ViewContext<'_>,
    response: &Response,
    bars: &Bars<'_>,
    [from, to]: [Time; 2],
    requests: &mut ViewRequests<'_>,
) -> bool {
    let is_new = response.clicked() || response.drag_stopped();
    let (mut is_open, corner) = (true, pos2(bars.x(from), response.rect.bottom()));
    let popup =
        Popup::new(response.id.with("stretch"), ui.ctx().clone(), corner, ui.layer_id()).close_behavior(if is_new {
            PopupCloseBehavior::IgnoreClicks
        } else {
            PopupCloseBehavior::CloseOnClickOutside
        });
    popup.open_bool(&mut is_open).show(|ui| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        weak(ui, range_text(context, [from, to]));
        ui.horizontal(|ui| {
            let asks = primary_button(ui, "What changed here?")
                .on_hover_text("Messages and values, against the time before")
                .clicked();
            let keeps = button(ui, icons::SCOPE, "Keep only this").clicked();
            if asks || keeps {
                requests.place.search.set_range(Some(from), Some(to), context.zone);
                ui.close();
            }
            if asks {
                show_changes(&mut requests.place);
            }
        });
    });
    is_open
}
