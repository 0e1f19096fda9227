//! What stands out about the hits: the first few above the list, and all in a view of their own.

use egui::{Align, Button, Rect, RichText, ScrollArea, Ui, vec2};

use crate::Progress;
use crate::gui::command::Export;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, busy_ui, button, empty_state, error_ui, icon_button, one_line, right_to_left, row_at};
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{Finding, Scale};

const ROW_HEIGHT: f32 = 44.0;

fn shares(finding: &Finding) -> [String; 2] {
    [finding.share, finding.rest_share].map(|share| Scale::Share.show_figure(Some(share)))
}

fn name(finding: &Finding) -> String {
    format!("{} {}", finding.field, one_line(&finding.condition, 80))
}

fn in_words(finding: &Finding) -> String {
    let [own, rest] = shares(finding);
    format!("{}: {own} of the hits, {rest} of the rest", name(finding))
}

#[derive(Default)]
pub(crate) struct FindingStrip(Latest<Hits, Vec<Finding>>);

fn ask(latest: &mut Latest<Hits, Vec<Finding>>, context: &ViewContext<'_>) {
    let Some(found) = context.found else { return };
    latest.ask(context.jobs, &(found.results.clone(), context.focus.map(str::to_owned)), || {
        |(results, focus): Hits, progress: &Progress| results.findings(focus.as_deref(), progress)
    });
}

impl FindingStrip {
    /// As many of the top findings as fit, each a filter.
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
        ask(&mut self.0, context);
        let (palette, findings) = (palette(ui), self.0.current());
        let mut commoner: Vec<&Finding> =
            findings.into_iter().flatten().filter(|finding| finding.is_commoner()).collect();
        // With the very same shares, two most likely say one thing twice.
        commoner.dedup_by_key(|finding| (finding.share, finding.rest_share));
        if ui
            .add(
                Button::new(RichText::new(format!("{}  Stands out", icons::FINDINGS)).color(palette.link))
                    .frame_when_inactive(false),
            )
            .accessible_name("All findings")
            .clicked()
        {
            place.open::<FindingsView>();
        }
        busy_ui(ui, self.0.is_pending());
        if findings.is_some() && commoner.is_empty() {
            ui.add(egui::Label::new(RichText::new("Nothing is commoner here than chance allows").weak()).truncate());
        }
        for finding in commoner {
            let text = RichText::new(one_line(&name(finding), 36)).size(12.0);
            let galley = ui.painter().layout_no_wrap(text.text().into(), regular(12.0), palette.text);
            if galley.size().x + 20.0 > ui.available_width() {
                break;
            }
            if ui
                .add(Button::new(text).corner_radius(12))
                .accessible_name(in_words(finding))
                .on_hover_text(in_words(finding))
                .clicked()
            {
                place.narrow(context.focus, [finding.refinement.clone()]);
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct FindingsView(Latest<Hits, Vec<Finding>>);

impl View for FindingsView {
    type State = ();

    const INFO: ViewInfo = ViewInfo::new("Findings", icons::FINDINGS, Topic::Why);

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        ask(&mut self.0, context);
        let ((hits, all), latest) = (context.focus_counts(), &self.0);
        if hits == all {
            let advice = "These hits are everything, so there is no rest to compare them with. Search for something, or add a filter";
            return empty_state(ui, "Nothing to compare", advice, |_| {});
        }
        latest.error.iter().for_each(|error| error_ui(ui, error));
        let Some(findings) = latest.current() else { return busy_ui(ui, latest.is_pending()) };
        if findings.is_empty() {
            let advice = format!(
                "No value or metric sets {} apart from the other {} by more than chance would",
                counted(hits, "hit"),
                grouped(all - hits)
            );
            return empty_state(ui, "Nothing stands out", &advice, |_| {});
        }
        ui.horizontal(|ui| {
            right_to_left(ui, |ui| {
                if button(ui, icons::EXPORT, "Export…").clicked() {
                    let table = Export::Table(found.results.findings_table(findings).into());
                    requests.show(context.export("findings", table, counted(findings.len() as u64, "finding")));
                }
                let text = format!(
                    "What sets {} apart from the {}. A click keeps those hits",
                    counted(hits, "hit"),
                    counted(all - hits, if context.focus.is_some() { "other instance" } else { "other event" })
                );
                ui.with_layout(egui::Layout::left_to_right(Align::Center), |ui| {
                    ui.add(egui::Label::new(RichText::new(text).color(palette(ui).subdued)).truncate())
                });
            });
        });
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            findings.iter().for_each(|finding| finding_ui(ui, context, finding, &mut requests.place));
        });
    }
}

fn finding_ui(ui: &mut Ui, context: &ViewContext<'_>, finding: &Finding, place: &mut Place) {
    let (palette, (id, whole)) = (palette(ui), ui.allocate_space(vec2(ui.available_width().min(900.0), ROW_HEIGHT)));
    let (rect, end) = whole.split_left_right_at_x(whole.right() - 40.0);
    // No hit can be kept for what none of them has.
    if row_at(ui, rect, id, &in_words(finding), false).clicked() && finding.hits > 0 {
        place.narrow(context.focus, [finding.refinement.clone()]);
    }
    let mut corner =
        ui.new_child(egui::UiBuilder::new().max_rect(end).layout(egui::Layout::left_to_right(Align::Center)));
    if icon_button(&mut corner, icons::MINUS, &format!("Leave out {}", name(finding)), finding.hits > 0).clicked() {
        place.narrow(context.focus, [finding.refinement.clone().negated()]);
    }
    let (words, bars) = rect.shrink2(vec2(8.0, 5.0)).split_left_right_at_fraction(0.5);
    let (top, bottom) = words.split_top_bottom_at_fraction(0.55);
    let mut line = Line::of(&finding.field, regular(BODY), palette.text);
    line.push(5.0, &finding.condition, bold(BODY), palette.strong);
    line.paint(ui, top, Align::Min);
    let direction = if finding.is_commoner() { "Commoner" } else { "Rarer" };
    Line::of(&format!("{direction} here: {}", counted(finding.hits, "hit")), regular(SMALL), palette.subdued).paint(
        ui,
        bottom,
        Align::Min,
    );

    let ((upper, lower), [own, rest]) = (bars.split_top_bottom_at_fraction(0.5), shares(finding));
    for (lane, share, label, colour) in [
        (upper, finding.share, format!("{own} of the hits"), palette.accent),
        (lower, finding.rest_share, format!("{rest} of the rest"), palette.subdued),
    ] {
        let (track, text) = lane.split_left_right_at_x(lane.right() - 112.0);
        let track = Rect::from_center_size(track.center(), vec2(track.width() - 16.0, 8.0));
        ui.painter().rect_filled(track, 2.0, palette.raised);
        ui.painter().rect_filled(track.with_max_x(track.left() + track.width() * share as f32), 2.0, colour);
        Line::of(&label, regular(SMALL), palette.text).paint(ui, text, Align::Min);
    }
    ui.painter().hline(whole.x_range(), whole.bottom() - 0.5, (1.0, palette.raised));
}
