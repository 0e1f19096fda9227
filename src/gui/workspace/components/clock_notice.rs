//! Says where a source's clock seems to be off, and corrects it with one click.

use egui::{Label, RichText, Ui};

use crate::ClockProposal;
use crate::gui::command::{Change, Command};
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::status_bar::Status;
use crate::gui::theme::palette;
use crate::gui::widgets::{icon_button, one_line, right_to_left};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::counted;

#[derive(Default)]
pub(crate) struct ClockNotice {
    /// Worked out anew each time that following has doubled the events.
    proposals: Latest<u32, Vec<ClockProposal>>,
    is_dismissed: bool,
}

impl ClockNotice {
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let proposals = self.proposals.ask(context.jobs, &context.info.events.max(1).ilog2(), || {
            let archive = context.archive.clone();
            move |_, _: &_| Ok(archive.clock_proposals())
        });
        let Some(proposals @ [first, others @ ..]) = proposals.map(Vec::as_slice).filter(|_| !self.is_dismissed) else {
            return;
        };
        let (claim, verb) = match others.len() as u64 {
            0 => (first.claim(), "Correct it"),
            more => (format!("{}, and {} off too", first.claim(), counted(more, "other clock")), "Correct them"),
        };
        let evidence =
            Vec::from_iter(proposals.iter().take(8).map(|own| format!("{}. {}", own.claim(), own.evidence())));
        let (palette, evidence) = (palette(ui), evidence.join("\n\n"));
        egui::Frame::new().fill(palette.raised).corner_radius(4).inner_margin(egui::Margin::symmetric(8, 3)).show(
            ui,
            |ui| {
                ui.horizontal(|ui| {
                    right_to_left(ui, |ui| {
                        self.is_dismissed |=
                            icon_button(ui, icons::CLOSE, "Leave the clocks as they are", true).clicked();
                        if ui
                            .button(verb)
                            .on_hover_text("Shifts the times in the model. The lines keep their text")
                            .clicked()
                        {
                            requests.commands.push(match context.archive.model_with_clocks(proposals) {
                                Ok(model) => Command::Change(Change::Model(model)),
                                Err(error) => Command::Say(Status::Failed(error)),
                            });
                        }
                        ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                            ui.colored_label(palette.warning, icons::CLOCK);
                            let claim = Label::new(RichText::new(one_line(&claim, 200)).color(palette.strong));
                            ui.add(claim.truncate()).on_hover_text(&evidence);
                            ui.add(Label::new(RichText::new(one_line(&first.evidence(), 300)).weak()).truncate());
                        });
                    });
                });
            },
        );
    }
}
