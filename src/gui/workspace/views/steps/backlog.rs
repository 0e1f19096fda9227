//! The backlog over time, and the choice of the steps that close a case.

use egui::{Align, Button, Popup, PopupCloseBehavior, Rangef, Rect, ScrollArea, Stroke, Ui, vec2};
use egui_plot::{Bar, BarChart};

use crate::gui::icons;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, one_line, tip};
use crate::gui::workspace::components::plot::axes_ui;
use crate::process::{Backlog, BacklogChart};
use crate::{Refinement, Zone};

const MOST_OFFERED_STEPS: usize = 300;

/// `ends` is empty while the usual ones stand.
pub(super) fn ends_ui(ui: &mut Ui, backlog: &Backlog, ends: &mut Vec<String>) {
    let opener =
        ui.add(Button::new("Steps that close a case").right_text(icons::DOWN)).accessible_name("Closing steps");
    Popup::menu(&opener).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        let usual = if backlog.has_clear_ends { &backlog.ends[..] } else { &[] };
        let mut chosen = if ends.is_empty() { usual.to_vec() } else { ends.clone() };
        ScrollArea::vertical().max_height(380.0).show(ui, |ui| {
            for step in backlog.steps.iter().take(MOST_OFFERED_STEPS) {
                let mut closes = chosen.contains(step);
                if ui.checkbox(&mut closes, one_line(step, 50)).accessible_name(format!("{step} closes")).changed() {
                    chosen.retain(|other| other != step);
                    chosen.extend(closes.then(|| step.clone()));
                    ends.clone_from(&chosen);
                }
            }
        });
        if !ends.is_empty() && ui.button("Take those after which most cases stop").clicked() {
            ends.clear();
        }
    });
}

/// Fills the room that is left. Returns the cases that were open at the end of a period that was clicked.
pub(super) fn chart_ui(ui: &mut Ui, backlog: &Backlog, zone: &Zone) -> Option<Refinement> {
    let (palette, chart) = (palette(ui), BacklogChart::new(backlog, zone)?);
    let colours = [palette.categories[1], palette.categories[2], palette.categories[0]];
    let (mut keys, (_, rect)) = (Line::default(), ui.allocate_space(vec2(ui.available_width(), 18.0)));
    for (name, colour) in BacklogChart::SERIES.into_iter().zip(colours) {
        keys.push(14.0, "—", bold(BODY), colour).push(4.0, name, regular(SMALL), palette.subdued);
    }
    Line::of(&chart.summary, bold(BODY), palette.strong).paint(ui, keys.paint(ui, rect, Align::Max), Align::Min);
    let shown = axes_ui(ui, [&chart.axes[0], &chart.axes[1]], false, |plot| {
        for (series, colour) in colours.into_iter().enumerate().take(2) {
            let bar = |([left, right], height): ([f64; 2], f64)| {
                Bar::new(f64::midpoint(left, right), height).width(right - left).fill(colour).stroke(Stroke::NONE)
            };
            plot.bar_chart(
                BarChart::new(BacklogChart::SERIES[series], chart.bars(series).map(bar).collect()).allow_hover(false),
            );
        }
        // One path would be drawn with spikes where it turns sharply.
        for leg in chart.line.windows(2) {
            plot.line(egui_plot::Line::new("", leg.to_vec()).color(colours[2]).width(2.0).allow_hover(false));
        }
    });
    let response = shown.response.accessible_name(format!("Backlog over time. {}", chart.summary));
    let index = chart.period_at(shown.transform.value_from_position(response.hover_pos()?).x)?;
    let [left, right] = [index, index + 1].map(|bound| shown.transform.position_from_point_x(chart.line[bound][0]));
    let column = Rect::from_x_y_ranges(Rangef::new(left, right), shown.transform.frame().y_range());
    ui.painter().rect_filled(column, 0.0, palette.strong.gamma_multiply(0.08));
    ui.ctx().set_cursor_icon(egui::CursorIcon::PointingHand);
    let period = &backlog.periods[index];
    tip(&response, &period.in_words(zone));
    response.clicked().then(|| backlog.open_cases(Some(period.to), zone))
}
