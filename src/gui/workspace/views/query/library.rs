//! Queries to start from: the model's named ones, examples for any archive, and the stages. And saving one.

use egui::{Align, Popup, PopupCloseBehavior, RichText, Ui, vec2};

use crate::expr::quote_name;
use crate::gui::command::{Change, Command};
use crate::gui::icons;
use crate::gui::status_bar::Status;
use crate::gui::theme::{BODY, palette, regular};
use crate::gui::widgets::{
    Line, button, empty_state, input, labelled, primary_button, row, section, warning_ui, was_submitted, weak,
};
use crate::gui::workspace::views::query::form::QueryForm;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::stream::STAGES;
use crate::{ModelEdit, ModelFile, NamedQuery, Scale};

pub(super) fn library_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut QueryForm) {
    ui.scope(|ui| {
        section(ui, "Named queries");
        if context.info.queries.is_empty() {
            weak(ui, "A query that you save is listed here, and others can begin with it");
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let palette = palette(ui);
        for query in &context.info.queries {
            let response =
                row(ui, 26.0, &format!("Open query {}", query.name), form.name.as_ref() == Some(&query.name));
            let mut line = Line::of(&query.name, regular(BODY), palette.text);
            line.push(6.0, if query.params.is_empty() { "" } else { "template" }, regular(11.5), palette.subdued);
            line.paint(ui, response.rect.shrink2(vec2(6.0, 0.0)), Align::Min);
            if response.on_hover_text(RichText::new(&query.text).monospace()).clicked() {
                form.open(query);
            }
        }
        section(ui, "Add a stage");
        ui.add_space(4.0);
        for (name, usage) in STAGES {
            let response = row(ui, 24.0, &format!("Add {name}"), false);
            let mut line = Line::of(name, regular(BODY), palette.text);
            line.push(0.0, &usage[name.len()..], regular(12.0), palette.subdued);
            line.paint(ui, response.rect.shrink2(vec2(6.0, 0.0)), Align::Min);
            if response.on_hover_text(usage).clicked() {
                let before = Some(form.text.trim_end()).filter(|text| !text.is_empty()).unwrap_or("from *");
                form.text = format!("{before}\n| {}", usage.trim_end_matches(", or forever"));
            }
        }
    });
}

pub(super) fn examples_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut QueryForm) {
    let seconds = context.info.start.zip(context.info.end).map_or(0.0, |(start, end)| end.seconds_since(start));
    let sizes = [(604_800.0, "7d"), (86_400.0, "1d"), (3600.0, "1h"), (60.0, "1m")];
    let size = sizes.into_iter().find(|(size, _)| seconds > size * 20.0).map_or("1s", |(_, name)| name);
    let mut examples = vec![
        (
            "Events over time, by type".to_owned(),
            format!("from * | window tumbling {size} | aggregate events = count() by type"),
        ),
        (
            "The busiest type at each time".to_owned(),
            format!("from * | window tumbling {size} | aggregate events = count() by type\n| top 1 by events"),
        ),
    ];
    let key = context
        .info
        .correlations
        .iter()
        .find(|(name, _)| context.info.attributes.iter().any(|(attribute, _)| attribute == name));
    examples.extend(key.map(|(key, _)| {
        (
            format!("Bursts of activity for each {key}"),
            format!("from * | window gap 30m | aggregate events = count() by {}", quote_name(key)),
        )
    }));
    let advice = "A temporal query answers how much and when. Begin with an example, add stages from the left, and Tab completes";
    empty_state(ui, "Ask about time", advice, |ui| {
        for (_, text) in examples.into_iter().filter(|(name, _)| ui.link(name).clicked()) {
            (form.text, form.name) = (text, None);
        }
    });
}

/// What the user has typed in the form for saving.
#[derive(Clone, Default)]
struct Draft {
    query: NamedQuery,
    limit: String,
}

/// A query is saved in the model, where the command line and other queries find it too.
pub(super) fn save_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    measures: &[(String, Scale)],
    form: &mut QueryForm,
    requests: &mut ViewRequests<'_>,
) {
    let opener = button(ui, icons::SAVED, "Save…");
    let id = opener.id.with("draft");
    let named = |name: &str| context.info.queries.iter().find(|query| query.name == name.trim());
    let mut draft = ui.data(|data| data.get_temp(id)).filter(|_| !opener.clicked()).unwrap_or_else(|| {
        let mut query = form.name.as_deref().and_then(named).cloned().unwrap_or_default();
        // Without the column of its tiles it has become another query.
        if query.tile.as_ref().is_some_and(|tile| measures.iter().all(|(name, _)| name != tile)) {
            query = NamedQuery::default();
        }
        Draft { limit: query.threshold.above.map_or(String::new(), |limit| limit.to_string()), query }
    });
    let popup = Popup::from_toggle_button_response(&opener)
        .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
        .show(|ui| {
            ui.set_width(320.0);
            let Draft { query, limit } = &mut draft;
            let field = labelled(ui, "Name", |ui| input(ui, &mut query.name, "Name of the query", "", 200.0));
            if ui.memory(|memory| memory.focused().is_none()) && !field.lost_focus() {
                field.request_focus();
            }
            let has_limit = !measures.is_empty() && tile_ui(ui, query, limit, measures);
            query.threshold.above = limit.trim().parse().ok().filter(|limit: &f64| has_limit && limit.is_finite());
            let is_unreadable = has_limit && !limit.trim().is_empty() && query.threshold.above.is_none();
            if is_unreadable {
                warning_ui(ui, "write the limit as a number, such as 800");
            }
            let (name, exists) = (query.name.trim().to_owned(), named(&query.name).is_some());
            ui.horizontal(|ui| {
                let is_saved =
                    primary_button(ui, if exists { "Replace" } else { "Save" }).clicked() || was_submitted(ui, &field);
                let is_removed = exists && ui.button("Remove from the model").clicked();
                let saved =
                    NamedQuery { name: name.clone(), text: form.text.clone(), params: Vec::new(), ..query.clone() };
                match (is_saved && !name.is_empty() && !is_unreadable, is_removed) {
                    (true, _) => Some((ModelEdit::SetQuery(saved), Some(name))),
                    (_, true) => Some((ModelEdit::RemoveQuery(name), None)),
                    _ => None,
                }
                .inspect(|_| ui.close())
            })
            .inner
        });
    ui.data_mut(|data| data.insert_temp(id, draft));
    if let Some((edit, name)) = popup.and_then(|popup| popup.inner) {
        form.name = name;
        requests.commands.push(match ModelFile::new("The model", context.archive.model()).edited(&edit) {
            Ok(model) => Command::Change(Change::Model(model)),
            Err(error) => Command::Say(Status::Failed(error)),
        });
    }
}

/// Returns whether the query is to have tiles.
fn tile_ui(ui: &mut Ui, query: &mut NamedQuery, limit: &mut String, measures: &[(String, Scale)]) -> bool {
    let mut has_tiles = query.tile.is_some();
    ui.checkbox(&mut has_tiles, "Show its latest figures as tiles");
    query.tile = has_tiles.then(|| query.tile.take().unwrap_or_else(|| measures[0].0.clone()));
    let before = query.tile.clone();
    if let Some(column) = &mut query.tile {
        labelled(ui, "Column", |ui| {
            ui.horizontal_wrapped(|ui| {
                measures.iter().for_each(|(name, _)| _ = ui.selectable_value(column, name.clone(), name))
            })
        });
        labelled(ui, "Red above", |ui| input(ui, limit, "Red above", "never", 200.0));
    }
    query.unit.take_if(|_| query.tile != before);
    has_tiles
}
