//! The first screen: what was found, in a few figures, each of which is a way in.

mod ranking;
mod slowest;

use egui::{Align, Layout, ScrollArea, Ui, vec2};

use self::ranking::{heading_ui, ranking_ui};
use self::slowest::SlowestCases;
use crate::archive::{Overview, OverviewFigure, ProcessQuestion};
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::widgets::{busy_ui, error_ui, weak};
use crate::gui::workspace::components::clock_notice::ClockNotice;
use crate::gui::workspace::components::process_map::{MapWidget, Marking};
use crate::gui::workspace::components::tiles::{TILE_HEIGHT, Tile, declared_tiles_ui, tiles_ui};
use crate::gui::workspace::found::Hits;
use crate::gui::workspace::frame::histogram::Histogram;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{MapFigure, Question};

/// With less width, the panels stand one under another.
const ROOM_FOR_TWO: f32 = 720.0;
const LOWEST_MAP: f32 = 380.0;
/// A map of many steps is read by scrolling, and not shrunk.
const STEP_HEIGHT: f32 = 44.0;
/// The overview of so many takes too long to leave an outdated one on show, or nothing.
const MANY_CASES: u64 = 500_000;

#[derive(Default)]
pub(crate) struct OverviewView {
    /// With the correlation that it is of.
    overview: Latest<Hits, (Option<String>, Overview)>,
    histogram: Option<Histogram>,
    clocks: ClockNotice,
    map: MapWidget,
    slowest: SlowestCases,
}

impl View for OverviewView {
    type State = ();

    const INFO: ViewInfo = ViewInfo::new("Overview", icons::OVERVIEW, Topic::Overview);

    fn question(_: &ViewContext<'_>, (): &Self::State) -> Option<Question> {
        Some(Question::Overview)
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        (*question == Question::Overview).then_some(())
    }

    fn caption(_: &ViewContext<'_>) -> String {
        "Click any figure to look into it".into()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        self.overview.ask(context.jobs, &(found.results.clone(), context.focus.map(str::to_owned)), || {
            |(results, focus): Hits, progress: &_| Ok((focus.clone(), results.overview(focus.as_deref(), progress)?))
        });
        if let Some(error) = &self.overview.error {
            return error_ui(ui, error);
        }
        let cases = context.focus.map_or(0, |focus| found.results.total_in(focus) as u64);
        if cases >= MANY_CASES && self.overview.is_pending() {
            return self.waiting_ui(ui, context, cases, requests);
        }
        // Its rows would narrow the wrong things.
        let shown = self.overview.value.as_ref().filter(|(of, _)| of.as_deref() == context.focus);
        let Some((_, overview)) = shown else { return busy_ui(ui, true) };
        let bottom = ui.max_rect().bottom();
        ScrollArea::vertical().auto_shrink(false).show_viewport(ui, |ui, viewport| {
            figures_ui(ui, context, &overview.figures, requests);
            declared_tiles_ui(ui, context, &mut requests.place);
            self.clocks.ui(ui, context, requests);
            histogram_ui(ui, context, &mut self.histogram, requests);
            ui.add_space(4.0);
            if overview.has_durations {
                self.slowest.ui(ui, context, requests);
            }
            let steps = overview.flow.as_ref().map_or(0, |flow| flow.nodes.len().min(16));
            let lowest = LOWEST_MAP.max(steps as f32 * STEP_HEIGHT);
            let height = (bottom - ui.cursor().top() - viewport.top() - 36.0).max(lowest);
            let side_rankings = if overview.flow.is_some() { 0 } else { 1 };
            let (left, right) = overview.rankings.split_at(side_rankings.min(overview.rankings.len()));
            let mut panel_ui = |ui: &mut Ui, is_left: bool| {
                for ranking in if is_left { left } else { right } {
                    ranking_ui(ui, context, ranking, requests);
                }
                if let Some(flow) = overview.flow.clone().filter(|_| is_left) {
                    map_ui(ui, context, &mut self.map, &Shared(flow), height, requests);
                }
            };
            if ui.available_width() < ROOM_FOR_TWO {
                return [true, false].into_iter().for_each(|is_left| panel_ui(ui, is_left));
            }
            ui.spacing_mut().item_spacing.x = 24.0;
            ui.columns_const(|[first, second]| {
                panel_ui(first, true);
                panel_ui(second, false);
            });
        });
    }
}

impl OverviewView {
    /// What is known at once, in the places where it will stay.
    fn waiting_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, cases: u64, requests: &mut ViewRequests<'_>) {
        let row = vec2(ui.available_width(), TILE_HEIGHT);
        ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Center), |ui| {
            weak(ui, format!("Following the steps of {}…", context.noun().counted(cases)));
            busy_ui(ui, true);
        });
        declared_tiles_ui(ui, context, &mut requests.place);
        histogram_ui(ui, context, &mut self.histogram, requests);
    }
}

fn histogram_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    histogram: &mut Option<Histogram>,
    requests: &mut ViewRequests<'_>,
) {
    // When things went wrong is the first question about a log.
    let new = if context.info.is_log { Histogram::tall } else { Histogram::default };
    histogram.get_or_insert_with(new).ui(ui, context, requests);
}

fn figures_ui(ui: &mut Ui, context: &ViewContext<'_>, figures: &[OverviewFigure], requests: &mut ViewRequests<'_>) {
    let tiles = figures.iter().map(|figure| Tile {
        name: &figure.label,
        figure: figure.value.clone(),
        reference: figure.detail.clone(),
        breach: figure.is_alarming.then(|| figure.detail.clone()),
        about: figure.meaning.clone(),
    });
    let Some(figure) = tiles_ui(ui, &Vec::from_iter(tiles)).map(|index| &figures[index]) else { return };
    if let Some(refinement) = &figure.refinement {
        requests.place.narrow(context.focus, [refinement.clone()]);
    }
    match figure.opens {
        Question::List => context.show_results(&mut requests.place),
        _ => requests.opens_question = Some(figure.opens.clone()),
    }
}

fn map_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    map: &mut MapWidget,
    flow: &Shared<crate::Flow>,
    height: f32,
    requests: &mut ViewRequests<'_>,
) {
    if heading_ui(ui, &format!("How {} run", context.noun().many), "Open the map", &[]) {
        requests.opens_question = Some(Question::Process(ProcessQuestion::Map(Default::default())));
    }
    let room = ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
        map.small_ui(ui, context, flow, &Marking::Figure(MapFigure::Count))
    });
    if let Some(refinement) = room.inner {
        requests.place.narrow(context.focus, [refinement]);
    }
}
