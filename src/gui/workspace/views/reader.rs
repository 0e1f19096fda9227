//! Log.

use egui::Ui;

use crate::gui::icons;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};

#[derive(Default)]
pub(crate) struct ReaderView;

impl View for ReaderView {
    type State = ();

    const INFO: ViewInfo = ViewInfo::new("Log", icons::LOG, Topic::WhatHappened);

    fn fits(_: &ViewContext<'_>) -> bool {
        false
    }

    fn ui(&mut self, _: &mut Ui, _: &ViewContext<'_>, (): &mut (), _: &mut ViewRequests<'_>) {}
}
