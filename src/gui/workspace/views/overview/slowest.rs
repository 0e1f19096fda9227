//! What the slowest cases have in common, unasked.

use egui::{Label, RichText, Ui};

use super::ranking::heading_ui;
use crate::gui::theme::palette;
use crate::gui::widgets::{error_ui, weak};
use crate::gui::workspace::components::finding::{LatestFindings, finding_ui, open_cases};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{CauseQuestion, FindingsRequest, Question};

const NARROWEST_CARD: f32 = 250.0;

#[derive(Default)]
pub(super) struct SlowestCases(LatestFindings);

impl SlowestCases {
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let Some(request) = context.found.map(|found| found.results.slowest_request()) else { return };
        let all = CauseQuestion::Findings(FindingsRequest { limit: None, ..request.clone() });
        if heading_ui(ui, &all.title(context.archive, &context.noun().many), "See all", &[]) {
            requests.opens_question = Some(Question::Causes(all));
        }
        match self.0.ask(context, request) {
            Some(findings) if findings.findings.is_empty() => {
                ui.add(Label::new(RichText::new(&findings.summary).weak()).wrap());
            }
            Some(findings) => {
                let abreast = ((ui.available_width() / NARROWEST_CARD) as usize).clamp(1, findings.findings.len());
                for row in findings.findings.chunks(abreast) {
                    ui.columns(abreast, |columns| {
                        for (ui, finding) in columns.iter_mut().zip(row) {
                            if finding_ui(ui, finding, palette(ui).link, |_| ()).clicked() {
                                open_cases(context, &finding.refinement, &mut requests.place);
                            }
                        }
                    });
                }
            }
            None => match &self.0.0.error {
                Some(error) => error_ui(ui, error),
                None => drop(weak(ui, "Trying conditions…")),
            },
        }
        ui.add_space(8.0);
    }
}
