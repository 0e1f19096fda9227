//! Steps.

use egui::Ui;

use crate::gui::icons;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};

#[derive(Default)]
pub(crate) struct StepsView;

impl View for StepsView {
    type State = ();

    const INFO: ViewInfo = ViewInfo::new("Steps", icons::STEPS, Topic::WhereTimeGoes);

    fn fits(_: &ViewContext<'_>) -> bool {
        false
    }

    fn ui(&mut self, _: &mut Ui, _: &ViewContext<'_>, (): &mut (), _: &mut ViewRequests<'_>) {}
}
