//! Waterfall.

use egui::Ui;

use crate::gui::icons;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};

#[derive(Default)]
pub(crate) struct WaterfallView;

impl View for WaterfallView {
    type State = ();

    const INFO: ViewInfo = ViewInfo::new("Waterfall", icons::WATERFALL, Topic::WhatHappened);

    fn fits(_: &ViewContext<'_>) -> bool {
        false
    }

    fn ui(&mut self, _: &mut Ui, _: &ViewContext<'_>, (): &mut (), _: &mut ViewRequests<'_>) {}
}
