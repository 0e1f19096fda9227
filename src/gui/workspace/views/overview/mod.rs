//! The first screen: what was found, in a few figures, each of which is a way in.

use egui::Ui;

use crate::Question;
use crate::gui::icons;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};

#[derive(Default)]
pub(crate) struct OverviewView;

impl View for OverviewView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { has_histogram: true, ..ViewInfo::new("Overview", icons::OVERVIEW, Topic::Overview) };

    fn question(_: &ViewContext<'_>, (): &Self::State) -> Option<Question> {
        Some(Question::Overview)
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        (*question == Question::Overview).then_some(())
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        if ui.button(context.focus_text()).clicked() {
            context.show_results(&mut requests.place);
        }
    }
}
