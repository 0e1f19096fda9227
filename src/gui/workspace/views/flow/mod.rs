//! How the hits run: a directly-follows diagram beside the variants. A click on any part keeps its hits.

mod map;
mod variants;

use std::collections::HashSet;

use egui::{Button, Panel, Slider, Ui};

use self::map::FlowMap;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::menu::Menu;
use crate::gui::widgets::{TypeMark, busy_ui, choice, drop_down, empty_state, error_ui, one_line, weak};
use crate::gui::workspace::components::diagram::Sheet;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::{Flow, InstanceId, Lifecycle, Progress, Results, StepRule};

/// With less width, the diagram and the variants take turns.
const ROOM_FOR_BOTH: f32 = 720.0;

/// The selected instance's nodes, edges and variant.
type Lit = [HashSet<usize>; 3];

pub(crate) struct FlowView {
    flow: Latest<(Shared<Results>, String, StepRule), Shared<Flow>>,
    /// Keyed by the detail in per cent.
    map: Latest<(Shared<Flow>, u8), FlowMap>,
    lit: Latest<(Shared<Flow>, InstanceId, StepRule), Lit>,
    sheet: Sheet,
    detail: u8,
    shows_times: bool,
    shows_variants: bool,
}

impl Default for FlowView {
    fn default() -> Self {
        Self {
            flow: Latest::default(),
            map: Latest::default(),
            lit: Latest::default(),
            sheet: Sheet::default(),
            detail: 20,
            shows_times: false,
            shows_variants: false,
        }
    }
}

/// A type keeps its own mark; other steps are marked by how common they are.
fn mark_of(context: &ViewContext<'_>, flow: &Flow, node: usize) -> TypeMark {
    context.marks.get(&flow.nodes[node].name).copied().unwrap_or(TypeMark::nth(node))
}

impl View for FlowView {
    type State = ();

    const INFO: ViewInfo =
        ViewInfo { name: "Map", scope: Scope::Cases, ..ViewInfo::new("Flow", icons::FLOW, Topic::WhereTimeGoes) };

    fn fits(context: &ViewContext<'_>) -> bool {
        !context.info.correlations.is_empty()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, (): &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let selected = context.selection.instance().map(|instance| instance.id);
        let Some(correlation) = context.focus else {
            return empty_state(
                ui,
                "No cases",
                "A flow runs through the events of a case, and these hits are single events",
                |ui| {
                    if context.info.correlations.is_empty() && ui.button("Find correlations").clicked() {
                        requests.place.open::<super::model::ModelView>();
                    }
                },
            );
        };
        let (has_room, rule) = (ui.available_width() >= ROOM_FOR_BOTH, &mut requests.place.steps);
        ui.horizontal_wrapped(|ui| self.controls_ui(ui, context, rule, has_room));
        if context.info.lifecycle.is_some() && rule.lifecycle == Lifecycle::All {
            ui.horizontal_wrapped(|ui| offer_ui(ui, rule));
        }
        self.flow.ask(context.jobs, &(found.results.clone(), correlation.to_owned(), rule.clone()), || {
            |(results, correlation, rule): (Shared<Results>, String, StepRule), progress: &Progress| {
                Ok(Shared(results.flow(&correlation, &rule, progress)?.into()))
            }
        });
        if let Some(error) = self.flow.error.as_ref().or(self.map.error.as_ref()) {
            error_ui(ui, error);
        }
        let Some(flow) = self.flow.value.as_ref().filter(|_| self.flow.error.is_none()) else { return };
        if flow.nodes.is_empty() {
            return empty_state(
                ui,
                "No steps",
                "No event of these hits has this attribute. Choose another for the steps",
                |_| {},
            );
        }
        let earlier = self.map.value.as_ref().map(|map| map.layout.bounds);
        let map = self.map.ask(context.jobs, &(flow.clone(), self.detail), || {
            |(flow, detail): (Shared<Flow>, u8), _: &_| Ok(FlowMap::new(flow, f32::from(detail) / 100.0))
        });
        // New events reshape the map all the time, and must not take the user's zoom away.
        self.sheet.0.take_if(|_| !context.is_following && map.map(|map| map.layout.bounds) != earlier);
        if let Some(instance) = selected {
            self.lit.ask(context.jobs, &(flow.clone(), instance, rule.clone()), || {
                let archive = context.archive.clone();
                move |(flow, instance, rule): (Shared<Flow>, InstanceId, StepRule), _: &_| {
                    Ok(flow.shared_with(&archive.flow(instance, &rule)?))
                }
            });
        }
        let lit = self.lit.current().filter(|_| selected.is_some());

        let mut chosen = None;
        if has_room {
            let panel = Panel::right("variants")
                .frame(egui::Frame::new().inner_margin(egui::Margin { left: 10, ..Default::default() }));
            panel
                .default_size(330.0)
                .size_range(220.0..=ui.available_width() * 0.6)
                .show(ui, |ui| chosen = variants::variants_ui(ui, context, flow, lit));
        }
        if self.shows_variants && !has_room {
            chosen = variants::variants_ui(ui, context, flow, lit);
        } else if let Some(map) = map {
            chosen =
                map.ui(ui, context, &mut self.sheet, self.shows_times, lit.filter(|_| map.flow == *flow)).or(chosen);
        }
        chosen.into_iter().for_each(|refinement| requests.place.narrow(Some(correlation), [refinement]));
    }
}

impl FlowView {
    fn controls_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, rule: &mut StepRule, has_room: bool) {
        if !has_room {
            choice(ui, &mut self.shows_variants, &[(false, "Diagram"), (true, "Variants")]);
        }
        let label = format!("Steps by {}", one_line(rule.attribute.as_deref().unwrap_or("type"), 24));
        let opener = ui.add(Button::new(label).right_text(icons::DOWN)).accessible_name("Steps by");
        if let Some(name) = Menu::OF_ATTRIBUTES.ui(&opener, || [vec!["type".into()], context.attributes()].concat()) {
            rule.attribute = Some(name).filter(|name| name != "type");
        }
        if let Some(attribute) = context.info.lifecycle {
            let name = |lifecycle: &Lifecycle| match lifecycle {
                Lifecycle::All => "Every event".into(),
                Lifecycle::Pair | Lifecycle::Auto => "Paired".into(),
                Lifecycle::Keep(transition) => format!("Only {}", transition.to_lowercase()),
            };
            drop_down(ui, "Lifecycle", &name(&rule.lifecycle), |ui| {
                let facet = context
                    .insights
                    .facets
                    .value
                    .iter()
                    .flatten()
                    .find(|facet| facet.field.eq_ignore_ascii_case(attribute));
                let transitions = facet
                    .into_iter()
                    .flat_map(|facet| &facet.values)
                    .map(|(transition, _)| Lifecycle::Keep(transition.to_lowercase()));
                for lifecycle in [Lifecycle::All, Lifecycle::Pair].into_iter().chain(transitions) {
                    ui.selectable_value(&mut rule.lifecycle, lifecycle.clone(), name(&lifecycle));
                }
            });
        }
        ui.add_space(6.0);
        choice(ui, &mut self.shows_times, &[(false, "Counts"), (true, "Median times")]);
        ui.add_space(6.0);
        if ui.available_size_before_wrap().x < 160.0 {
            ui.end_row();
        }
        ui.add(Slider::new(&mut self.detail, 0..=100).show_value(false).trailing_fill(true).text("Detail"));
        busy_ui(ui, self.flow.is_pending() || self.map.is_pending());
    }
}

fn offer_ui(ui: &mut Ui, rule: &mut StepRule) {
    weak(ui, "These events carry a lifecycle, so one activity can be several steps.");
    for (name, lifecycle) in
        [("Pair start and complete", Lifecycle::Pair), ("Keep only complete", Lifecycle::Keep("complete".into()))]
    {
        if ui.link(name).clicked() {
            rule.lifecycle = lifecycle;
        }
        ui.add_space(4.0);
    }
}
