//! The open questions, and the keys that link events into cases.

use egui::{Align, Frame, RichText, Ui, vec2};

use crate::Preview;
use crate::gui::icons;
use crate::gui::theme::{BODY, bold, palette, regular};
use crate::gui::widgets::{Line, drop_down, one_line, reach_text, section, sentence, warning_ui, weak};
use crate::suggest::{Choice, Choices, Proposed};
use crate::wording::first_few;

pub(super) fn questions_ui(ui: &mut Ui, proposed: &Proposed, choices: &mut Choices) {
    for question in &proposed.questions {
        let palette = palette(ui);
        Frame::new().fill(palette.warning.gamma_multiply(0.1)).inner_margin(6).corner_radius(4).show(ui, |ui| {
            ui.set_width(ui.available_width() - 12.0);
            ui.horizontal_wrapped(|ui| {
                ui.colored_label(palette.warning, icons::HELP);
                let asks = if question.answers.is_empty() { "" } else { ". Take" };
                ui.label(format!("{}{asks}", sentence(&question.text)));
                for (number, (label, choice)) in question.answers.iter().enumerate() {
                    if ui.add(egui::Button::new(label.replace('`', "")).selected(number == 0)).clicked() {
                        choices.take(choice);
                    }
                }
            });
        });
    }
}

pub(super) fn correlations_ui(ui: &mut Ui, preview: &Preview, proposed: &Proposed, choices: &mut Choices) {
    section(ui, "What links the events");
    let known = Vec::from_iter(preview.model.correlation_names());
    ui.horizontal(|ui| {
        let case =
            proposed.model.correlation("case").ok().map(|number| proposed.model.correlations[number].name.as_str());
        drop_down(ui, "Case", &format!("Case: {}", case.unwrap_or("none")), |ui| {
            let fields = preview.tables.tables.iter().flat_map(|table| &table.columns).filter(|own| !own.is_time());
            let offered = proposed.correlations.iter().map(|own| own.name.as_str()).chain(known.iter().copied());
            let names: crate::event::Interner = offered.chain(fields.map(|own| own.name.as_str())).take(1000).collect();
            for name in
                names.iter().filter(|name| ui.selectable_label(case == Some(name), one_line(name, 60)).clicked())
            {
                choices.take(&Choice::Case(name.to_owned()));
            }
        });
        if !known.is_empty() {
            weak(ui, format!("In the model: {}", first_few(&known, 10)));
        } else if proposed.correlations.is_empty() {
            weak(ui, "No attribute looks like a key. Choose one here, or later under Model");
        }
    });
    ui.spacing_mut().item_spacing.y = 1.0;
    for proposal in &proposed.correlations {
        let mut is_ticked = proposal.recommended;
        ui.horizontal(|ui| {
            if ui.checkbox(&mut is_ticked, RichText::new(one_line(&proposal.name, 40)).font(bold(BODY))).changed() {
                choices.ticks.insert(proposal.name.clone(), is_ticked);
            }
            let ((_, rect), subdued) =
                (ui.allocate_space(vec2(ui.available_width() - 12.0, 20.0)), palette(ui).subdued);
            let rect = Line::of(&reach_text(&proposal.reach), regular(12.0), subdued).paint(ui, rect, Align::Max);
            Line::of(&super::evidence_text(&proposal.evidence), regular(12.0), subdued).paint(ui, rect, Align::Min);
        });
        proposal.reach.hubs.iter().take(1).filter(|_| is_ticked).for_each(|hub| warning_ui(ui, &hub.to_string()));
    }
}
