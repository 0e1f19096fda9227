//! One finding: its sentence and its small chart, as a card that can be clicked.

use egui::{Align, Frame, Label, Layout, Rect, Response, RichText, Role, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, one_line, tip};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::place::Place;
use crate::{Finding, Findings, FindingsRequest, Progress, Refinement, Scale};

const CHART_HEIGHT: f32 = 84.0;
const TEXT_HEIGHT: f32 = 15.0;
/// In a narrower card the chart stands under the sentence.
const WIDE_CARD: f32 = 520.0;

/// The findings for a request that may change, worked out on another thread.
#[derive(Default)]
pub(crate) struct LatestFindings(pub Latest<(Hits, FindingsRequest), Findings>);

impl LatestFindings {
    /// `None` until there is an answer to this very request.
    pub fn ask(&mut self, context: &ViewContext<'_>, request: FindingsRequest) -> Option<&Findings> {
        let hits = (context.found?.results.clone(), context.focus.map(str::to_owned));
        self.0.ask(context.jobs, &(hits, request), || {
            |((results, focus), request): (Hits, FindingsRequest), progress: &Progress| {
                results.explain(focus.as_deref(), &request, progress)
            }
        });
        self.0.current()
    }
}

/// `footer` is drawn under the sentence. The response is that of a click anywhere else on the card.
pub(crate) fn finding_ui(
    ui: &mut Ui,
    finding: &Finding,
    colour: egui::Color32,
    footer: impl FnOnce(&mut Ui),
) -> Response {
    let palette = palette(ui);
    let card = ui.scope_builder(UiBuilder::new().id_salt(&finding.sentence).sense(Sense::click()), |ui| {
        let is_lit = ui.response().hovered() || ui.response().has_focus();
        let frame =
            Frame::new().fill(if is_lit { palette.hover } else { palette.raised }).corner_radius(6).inner_margin(12);
        frame.show(ui, |ui| {
            let width = ui.available_width();
            let words_ui = |ui: &mut Ui| {
                let title = RichText::new(one_line(&finding.refinement.to_string(), 200))
                    .font(bold(BODY))
                    .color(palette.strong);
                ui.add(Label::new(title).truncate().selectable(false));
                ui.add(Label::new(one_line(&finding.sentence, 600)).wrap().selectable(false));
                if let Some(caveat) = &finding.caveat {
                    ui.add(
                        Label::new(RichText::new(caveat).size(SMALL).color(palette.subdued)).wrap().selectable(false),
                    );
                }
                footer(ui);
            };
            ui.spacing_mut().item_spacing.y = 5.0;
            if width < WIDE_CARD {
                ui.vertical(|ui| {
                    words_ui(ui);
                    chart_ui(ui, finding, colour, width);
                });
                return;
            }
            ui.horizontal_top(|ui| {
                let chart_width = (width * 0.36).min(340.0);
                let room = vec2(width - chart_width - 2.0 * ui.spacing().item_spacing.x - 8.0, 0.0);
                ui.allocate_ui_with_layout(room, Layout::top_down(Align::Min), |ui| {
                    ui.set_width(room.x);
                    words_ui(ui);
                });
                ui.add_space(8.0);
                chart_ui(ui, finding, colour, chart_width);
            });
        });
    });
    card.response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &finding.sentence));
    card.response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// Lists those of the found cases that pass.
pub(crate) fn open_cases(context: &ViewContext<'_>, refinement: &Refinement, place: &mut Place) {
    place.narrow(context.focus, [refinement.clone()]);
    context.show_results(place);
}

/// How frequent the outcome is within the condition and beside it.
fn chart_ui(ui: &mut Ui, finding: &Finding, colour: egui::Color32, width: f32) {
    let (palette, bars) = (palette(ui), &finding.bars);
    let (rect, response) = ui.allocate_exact_size(vec2(width, CHART_HEIGHT), Sense::hover());
    let (slot, floor) = (width / bars.len().max(1) as f32, rect.bottom() - TEXT_HEIGHT - 2.0);
    let highest = bars.iter().map(|bar| bar.rate).fold(f64::MIN_POSITIVE, f64::max);
    let first_highest = bars.iter().position(|bar| bar.rate == highest);
    let text_width = |text: &str| ui.painter().layout_no_wrap(text.into(), regular(SMALL - 1.0), palette.text).size().x;
    let has_all_labels = slot >= 38.0 && bars.len() <= 8 || bars.iter().all(|bar| text_width(&bar.label) + 4.0 <= slot);
    let write = |text: &str, room: Rect, side: Align, colour| {
        let spare = if side == Align::Center { (room.width() - text_width(text)).max(0.0) / 2.0 } else { 0.0 };
        let side = if side == Align::Center { Align::Min } else { side };
        Line::of(text, regular(SMALL - 1.0), colour).paint(ui, room.with_min_x(room.left() + spare - 0.5), side);
    };
    let pointed = ui
        .ctx()
        .pointer_hover_pos()
        .filter(|_| response.contains_pointer())
        .map(|at| ((at.x - rect.left()) / slot) as usize);
    for (place, bar) in bars.iter().enumerate() {
        let (left, height) =
            (rect.left() + place as f32 * slot, (bar.rate / highest) as f32 * (floor - rect.top() - TEXT_HEIGHT));
        let (middle, half) = (left + slot / 2.0, (slot * 0.4).min(22.0));
        let column = Rect::from_min_max(pos2(middle - half, floor - height.max(1.0)), pos2(middle + half, floor));
        ui.painter().rect_filled(
            column,
            1.5,
            if bar.is_within { colour } else { palette.subdued.gamma_multiply(0.55) },
        );
        let line =
            |top: f32, width: f32| Rect::from_min_size(pos2(middle - width / 2.0, top), vec2(width, TEXT_HEIGHT));
        if slot >= 34.0 || first_highest == Some(place) {
            write(
                &format!("{:.0}%", bar.rate * 100.0),
                line(column.top() - TEXT_HEIGHT, 40.0),
                Align::Center,
                palette.text,
            );
        }
        if has_all_labels {
            write(&bar.label, line(floor + 2.0, slot - 2.0), Align::Center, palette.subdued);
        }
        if pointed == Some(place) {
            tip(&response, &format!("{}: {}", bar.about, Scale::Share.show_figure(Some(bar.rate))));
        }
    }
    if let (false, [first, .., last]) = (has_all_labels, &bars[..]) {
        let (left, right) = rect.with_min_y(floor + 2.0).split_left_right_at_fraction(0.5);
        write(&first.label, left, Align::Min, palette.subdued);
        write(&last.label, right, Align::Max, palette.subdued);
    }
    ui.painter().hline(rect.x_range(), floor + 0.5, (1.0, palette.divider));
}

/// What was set aside or left out, in small print.
pub(crate) fn notes_ui(ui: &mut Ui, notes: &[String]) {
    for note in notes {
        ui.add(Label::new(RichText::new(one_line(note, 600)).size(SMALL).color(palette(ui).subdued)).wrap());
    }
}
