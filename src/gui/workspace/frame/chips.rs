//! The filters that are on. A click on one opens it, and its cross removes it.

use std::collections::BTreeSet;

use egui::{ScrollArea, Ui};

use super::filters::rank_name;
use crate::gui::chip::opening_chip;
use crate::gui::widgets::{choice, input, one_line, was_submitted, weak};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::search_form::SearchForm;
use crate::search::Test;
use crate::{Rank, Refinement};

/// A wrong type field can make a type of every event.
const MOST_CHOICES: usize = 300;

pub(super) fn chips_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut SearchForm) {
    scope_ui(ui, form);
    let ranks = Rank::ALL.map(|rank| (rank, rank_name(rank).to_owned()));
    set_ui(ui, "Only", &mut form.ranks, || ranks.to_vec(), |rank| rank_name(*rank).to_lowercase());
    let correlations = || {
        Vec::from_iter(context.info.correlations.iter().map(|(name, _)| (name.clone(), context.kind_name(Some(name)))))
    };
    set_ui(ui, "Only", &mut form.correlations, correlations, |name| context.kind_name(Some(name)));
    let types =
        || Vec::from_iter(context.info.types.iter().take(MOST_CHOICES).map(|(name, _)| (name.clone(), name.clone())));
    set_ui(ui, "Type", &mut form.types, types, String::clone);

    let searched = context.found.map(|found| &found.search);
    let bounds = [searched.and_then(|search| search.from), searched.and_then(|search| search.to), None];
    for ((name, text), time) in
        [("From", &mut form.from), ("To", &mut form.to), ("Last", &mut form.last)].into_iter().zip(bounds)
    {
        // A bare clock time shows with the day that it was taken for.
        let day = time.filter(|_| crate::explore::is_clock_time(text)).map(|time| context.zone.clock_at(time).date());
        let label = format!("{name} {}{}", day.map_or(String::new(), |day| format!("{day} ")), text.trim());
        let field = format!("Change {name}");
        if !text.trim().is_empty() && opening_chip(ui, name, &label, |ui| _ = input(ui, text, &field, "", 200.0)) {
            text.clear();
        }
    }
    let mut index = 0;
    form.refinements.retain_mut(|refinement| {
        index += 1;
        !opening_chip(ui, ("refinement", index), &refinement.to_string(), |ui| refinement_ui(ui, context, refinement))
    });
    form.sort.take_if(|sort| {
        let orders = [(true, "Largest first"), (false, "Smallest first")];
        opening_chip(ui, "order", &format!("By {}", sort.name), |ui| choice(ui, &mut sort.descending, &orders))
    });
    let favour_ui = |ui: &mut Ui| _ = weak(ui, "These come earlier in the list. Nothing is left out");
    form.favour.recent = form.favour.recent && !opening_chip(ui, "recent", "Favouring recent", favour_ui);
    form.favour.types.retain(|name| !opening_chip(ui, ("favour", name), &format!("Favouring {name}"), favour_ui));
}

fn scope_ui(ui: &mut Ui, form: &mut SearchForm) {
    let Some(scope) = form.within.clone() else { return };
    let edit_ui = |ui: &mut Ui| {
        weak(ui, "Only what this earlier search found is searched");
        if ui.button("Go back to that search").clicked() {
            form.clone_from(&scope);
            ui.close();
        }
    };
    if opening_chip(ui, "scope", &format!("Within {}", describe(&scope)), edit_ui) {
        form.within = None;
    }
}

/// One chip for a filter of which any member will do.
fn set_ui<T: Ord + Clone>(
    ui: &mut Ui,
    prefix: &str,
    chosen: &mut BTreeSet<T>,
    choices: impl FnOnce() -> Vec<(T, String)>,
    name: impl Fn(&T) -> String,
) {
    if chosen.is_empty() {
        return;
    }
    let label = format!("{prefix} {}", Vec::from_iter(chosen.iter().map(name)).join(" or "));
    let edit_ui = |ui: &mut Ui| {
        ScrollArea::vertical().max_height(340.0).show(ui, |ui| {
            for (item, name) in choices() {
                if ui.checkbox(&mut chosen.contains(&item), one_line(&name, 60)).changed() && !chosen.remove(&item) {
                    chosen.insert(item);
                }
            }
        });
    };
    if opening_chip(ui, (prefix, std::any::type_name::<T>()), &label, edit_ui) {
        chosen.clear();
    }
}

fn refinement_ui(ui: &mut Ui, context: &ViewContext<'_>, refinement: &mut Refinement) {
    ui.set_max_width(420.0);
    let mut is_negated = refinement.is_negated();
    let changed = match refinement.test() {
        Test::Where(text) => retyped_ui(ui, "Condition", text).map(|text| Refinement::condition(&text)),
        Test::Has { field, text } => {
            weak(ui, field);
            let facets = context.insights.facets.value.iter().flatten();
            let others = facets.filter(|facet| facet.field == *field).flat_map(|facet| &facet.values);
            let typed = retyped_ui(ui, "Value", text);
            let mut others = others.map(|(value, _)| value).filter(|value| *value != text).take(8);
            let clicked = others.find(|value| ui.button(one_line(value, 60)).clicked()).cloned();
            typed.or(clicked).map(|text| Refinement::value(field, &text))
        }
        _ => {
            ui.label(refinement.to_string());
            None
        }
    };
    choice(ui, &mut is_negated, &[(false, "Keep these"), (true, "Leave these out")]);
    let changed = changed.unwrap_or_else(|| refinement.clone());
    *refinement = if changed.is_negated() == is_negated { changed } else { changed.negated() };
}

/// An input that begins with `text`, and returns what it holds once Enter is pressed.
fn retyped_ui(ui: &mut Ui, name: &str, text: &str) -> Option<String> {
    let id = ui.scope_id().with((name, text));
    let mut typed = ui.data(|data| data.get_temp(id)).unwrap_or_else(|| text.to_owned());
    let field = input(ui, &mut typed, name, "", 300.0);
    ui.data_mut(|data| data.insert_temp(id, typed.clone()));
    Some(typed).filter(|typed| was_submitted(ui, &field) && !typed.trim().is_empty())
}

fn describe(scope: &SearchForm) -> String {
    let query = if scope.query.trim().is_empty() { "everything" } else { scope.query.trim() };
    let bounds = [("last", &scope.last), ("from", &scope.from), ("to", &scope.to)]
        .into_iter()
        .filter(|(_, text)| !text.trim().is_empty());
    let parts = bounds
        .map(|(name, text)| format!("{name} {text}"))
        .chain(scope.types.iter().cloned())
        .chain(scope.refinements.iter().map(ToString::to_string))
        .chain(scope.within.as_deref().map(describe));
    std::iter::once(query.to_owned()).chain(parts).collect::<Vec<_>>().join(", ")
}
