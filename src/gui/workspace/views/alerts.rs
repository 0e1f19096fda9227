//! The pinned metrics, the model's alerts, and those that are raised.

use egui::{Align, Ui, vec2};

use crate::Question;
use crate::gui::dialogs::Measure;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, bold, mono, palette, regular};
use crate::gui::widgets::{Line, busy_ui, button, empty_state, error_ui, right_to_left, row, title};
use crate::gui::workspace::components::grid::Grid;
use crate::gui::workspace::components::tiles::{QueryTiles, pinned_tiles_ui};
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::grouped;
use crate::{AlertInfo, MetricLevels, Results};

#[derive(Default)]
pub(crate) struct AlertsView {
    query_tiles: QueryTiles,
    raised: Latest<Shared<Results>, Grid>,
}

impl View for AlertsView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { scope: Scope::Search, has_timeline: true, ..ViewInfo::new("Alerts", icons::ALERT, Topic::Reports) };

    fn fits(context: &ViewContext<'_>) -> bool {
        !context.info.correlations.is_empty() || context.info.queries.iter().any(|query| query.tile.is_some())
    }

    fn question(_: &ViewContext<'_>, (): &Self::State) -> Option<Question> {
        Some(Question::Alerts)
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        (*question == Question::Alerts).then_some(())
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        self.query_tiles.ui(ui, context, &mut requests.place);
        self.raised
            .ask(context.jobs, &found.results, || |results: Shared<Results>, _: &_| Grid::new(results.alerts()?));
        self.raised.error.iter().for_each(|error| error_ui(ui, error));
        let Some(grid) = &mut self.raised.value else { return busy_ui(ui, self.raised.error.is_none()) };
        let pinned: Vec<&MetricLevels> = found.levels.iter().filter(|levels| levels.is_pinned).collect();
        if !pinned.is_empty() {
            title(ui, "Pinned figures", BODY);
            pinned_tiles_ui(ui, context, &pinned, &mut requests.place);
            ui.add_space(6.0);
        }
        let mut new_alert_ui = |ui: &mut Ui| {
            if ui
                .add_enabled_ui(!context.info.correlations.is_empty(), |ui| button(ui, icons::ADD, "New alert…"))
                .inner
                .clicked()
            {
                context.new_measure(true).into_iter().for_each(|dialog| requests.show(dialog));
            }
        };
        if context.info.alerts.is_empty() {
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
            context.info.alerts.iter().for_each(|alert| condition_ui(ui, context, alert, requests));
        });
        ui.horizontal(|ui| {
            let text = match (grid.table.row_count() as u64, context.info.raised_alerts) {
                (_, 0) => "None is raised".into(),
                (here, all) if here == all => format!("{} raised", grouped(all)),
                (here, all) => format!("{} raised for what was found, of {}", grouped(here), grouped(all)),
            };
            title(ui, text, BODY);
            right_to_left(ui, |ui| grid.buttons_ui(ui, context, "alerts", requests));
        });
        if grid.table.row_count() > 0 {
            grid.ui(ui, context, None, &mut requests.place);
        }
    }
}

fn condition_ui(ui: &mut Ui, context: &ViewContext<'_>, alert: &AlertInfo, requests: &mut ViewRequests<'_>) {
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
        &format!(
            "{} {}",
            if alert.overall { "over all" } else { "for each of the" },
            context.kind_name(Some(&alert.correlation))
        ),
        regular(12.0),
        palette.subdued,
    );
    line.paint(ui, rest, Align::Min);
    if response.clicked() {
        requests.show(context.edit(Measure::Alert(alert.clone())));
    }
}
