//! The controls that say what a step is, and which hours count. Every view of a process shares them.

use egui::{Button, Label, RichText, Ui};

use crate::Lifecycle;
use crate::gui::dialogs::{Dialog, take_saved_calendar};
use crate::gui::icons;
use crate::gui::menu::Menu;
use crate::gui::theme::{SMALL, palette};
use crate::gui::widgets::{drop_down, empty_state, one_line};
use crate::gui::workspace::views::model::ModelView;
use crate::gui::workspace::{ViewContext, ViewRequests};

const ALL_HOURS: &str = "All hours";

pub(crate) fn step_rule_ui(ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
    let rule = &mut requests.place.steps;
    let label = format!("Steps by {}", one_line(rule.attribute.as_deref().unwrap_or("type"), 24));
    let opener = ui.add(Button::new(label).right_text(icons::DOWN)).accessible_name("Steps by");
    if let Some(name) = Menu::OF_ATTRIBUTES.ui(&opener, || [vec!["type".into()], context.attributes()].concat()) {
        rule.attribute = Some(name).filter(|name| name != "type");
    }
    match context.info.lifecycle {
        Some(attribute) => lifecycle_ui(ui, context, attribute, &mut rule.lifecycle),
        None if matches!(rule.lifecycle, Lifecycle::Pair | Lifecycle::Keep(_)) => rule.lifecycle = Lifecycle::Auto,
        None => {}
    }
    calendar_ui(ui, context, requests);
}

fn lifecycle_ui(ui: &mut Ui, context: &ViewContext<'_>, attribute: &str, chosen: &mut Lifecycle) {
    let name = |lifecycle: &Lifecycle| match lifecycle {
        Lifecycle::All => "Every event a step".into(),
        Lifecycle::Pair | Lifecycle::Auto => "Start to complete".into(),
        Lifecycle::Keep(transition) => format!("Only {}", transition.to_lowercase()),
    };
    drop_down(ui, "Lifecycle", &name(chosen), |ui| {
        let facet =
            context.insights.facets.value.iter().flatten().find(|facet| facet.field.eq_ignore_ascii_case(attribute));
        let transitions = facet.into_iter().flat_map(|facet| &facet.values);
        let transitions = transitions.map(|(transition, _)| Lifecycle::Keep(transition.to_lowercase()));
        for lifecycle in [Lifecycle::Auto, Lifecycle::All].into_iter().chain(transitions) {
            ui.selectable_value(chosen, lifecycle.clone(), name(&lifecycle));
        }
    });
}

fn calendar_ui(ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
    let named = |name: &str| context.archive.calendars().find(|calendar| calendar.name == name);
    let mut chosen = take_saved_calendar(ui, context.archive).or(requests.place.steps.calendar.take());
    let current = chosen.as_deref().and_then(named);
    chosen.take_if(|_| current.is_none());
    drop_down(ui, "Hours that count", current.map_or(ALL_HOURS, |calendar| &calendar.name), |ui| {
        ui.selectable_value(&mut chosen, None, ALL_HOURS);
        for calendar in context.archive.calendars() {
            ui.selectable_value(&mut chosen, Some(calendar.name.clone()), one_line(&calendar.name, 40));
        }
        ui.separator();
        calendar_editors_ui(ui, context, requests);
    });
    requests.place.steps.calendar = chosen;
}

/// The entries of a menu that edit each calendar, and make a new one.
pub(crate) fn calendar_editors_ui(ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
    let editors = context.archive.calendars().map(|own| (format!("Edit {}…", one_line(&own.name, 34)), Some(own)));
    for (name, calendar) in editors.chain([("New working hours…".into(), None)]) {
        if ui.button(name).clicked() {
            requests.show(Dialog::calendar(context.archive.clone(), calendar, context.zone));
        }
    }
}

/// Stands in for a view of a process where the search has found no cases.
pub(crate) fn no_cases_ui(ui: &mut Ui, requests: &mut ViewRequests<'_>) {
    empty_state(ui, "No cases", "Steps follow each other within a case, and these events belong to none", |ui| {
        if ui.button("Link events into cases").clicked() {
            requests.place.open::<ModelView>();
        }
    });
}

pub(crate) fn no_steps_ui(ui: &mut Ui) {
    empty_state(
        ui,
        "No steps",
        "No event of these cases has the chosen attribute, or all their types are hidden",
        |_| {},
    );
}

/// What a flow says about irregular times.
pub(crate) fn notes_ui(ui: &mut Ui, notes: &[String]) {
    if !notes.is_empty() {
        let text = RichText::new(format!("{}  {}", icons::WARNING, notes.join(". ")));
        ui.add(Label::new(text.size(SMALL).color(palette(ui).warning)).wrap());
    }
}
