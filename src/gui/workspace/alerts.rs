//! The pinned metrics, the model's alerts, and those that are raised.

use egui::{Align, Ui, vec2};

use super::grid::Grid;
use super::tiles::pinned_tiles_ui;
use super::{Scene, Wishes};
use crate::gui::dialogs::Measure;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, busy_ui, button, empty_state, error_ui, right_to_left, row, title};
use crate::wording::grouped;
use crate::{AlertInfo, MetricLevels, Zone};

#[derive(Default)]
pub(super) struct AlertsView {
    state: Latest<(Zone, u64), (Vec<MetricLevels>, Grid)>,
}

impl AlertsView {
    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        self.state.ask(scene.jobs, &(scene.zone.clone(), scene.edition), || {
            let archive = scene.archive.clone();
            move |(zone, _): (Zone, u64), _: &_| Ok((archive.pinned_metrics(), Grid::new(archive.alerts(&zone)?)?))
        });
        self.state.error.iter().for_each(|error| error_ui(ui, error));
        let Some((pinned, grid)) = &mut self.state.value else { return busy_ui(ui, self.state.error.is_none()) };
        if !pinned.is_empty() {
            title(ui, "Pinned metrics, over the whole archive", BODY);
            pinned_tiles_ui(ui, scene, pinned, &mut wishes.place);
            ui.add_space(6.0);
        }
        let mut new_alert_ui = |ui: &mut Ui| {
            if ui
                .add_enabled_ui(!scene.info.correlations.is_empty(), |ui| button(ui, icons::ADD, "New alert…"))
                .inner
                .clicked()
            {
                scene.new_measure(true).into_iter().for_each(|dialog| wishes.show(dialog));
            }
        };
        if scene.info.alerts.is_empty() {
            let advice =
                "An alert is a condition on a case, such as duration > 2d. It is raised and cleared as events arrive";
            return empty_state(ui, "No alerts yet", advice, new_alert_ui);
        }
        ui.horizontal(|ui| {
            title(ui, "Conditions", BODY);
            right_to_left(ui, &mut new_alert_ui);
        });
        egui::ScrollArea::vertical().id_salt("conditions").max_height(ui.available_height() * 0.3).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            scene.info.alerts.iter().for_each(|alert| condition_ui(ui, scene, alert, wishes));
        });
        ui.horizontal(|ui| {
            let raised = scene.info.raised_alerts;
            title(
                ui,
                if raised == 0 {
                    "None is raised".into()
                } else {
                    format!("{} raised in the whole archive", grouped(raised))
                },
                BODY,
            );
            right_to_left(ui, |ui| grid.buttons_ui(ui, scene, "alerts", wishes));
        });
        if grid.table.row_count() > 0 {
            grid.ui(ui, scene, None, &mut wishes.place);
        }
    }
}

fn condition_ui(ui: &mut Ui, scene: &Scene<'_>, alert: &AlertInfo, wishes: &mut Wishes<'_>) {
    let (palette, response) = (palette(ui), row(ui, 26.0, &format!("Edit alert {}", alert.name), false));
    let rest = Line::of(icons::EDIT, regular(14.0), palette.subdued).paint(
        ui,
        response.rect.shrink2(vec2(6.0, 0.0)),
        Align::Max,
    );
    let mut line = Line::of(&alert.name, bold(BODY), palette.strong);
    line.push(12.0, &alert.when, mono(), palette.text);
    line.push(
        12.0,
        &format!("{} {}", if alert.overall { "over all of" } else { "for each of" }, alert.correlation),
        regular(12.0),
        palette.subdued,
    );
    line.paint(ui, rest, Align::Min);
    if response.clicked() {
        wishes.show(scene.edit(Measure::Alert(alert.clone())));
    }
}
