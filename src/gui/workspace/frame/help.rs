//! The query language in brief, and searches to start from.

use egui::{Grid, RichText, Ui};

use crate::gui::keys::spelled;
use crate::gui::theme::{mono, palette};
use crate::gui::widgets::{one_line, section, weak};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::sorting::Arrange;

const SYNTAX: [(&str, &str); 14] = [
    ("Vienna London", "Both words, on any events of a case"),
    ("Rome OR Paris", "Either; brackets group"),
    ("NOT OK   -OK", "No event has the word"),
    ("\"Jane Smith\"", "A phrase. Pasted ids and paths need no quotes"),
    ("Mega*   Tosulumn~1", "Wildcards; a word with one slip"),
    ("/E[0-9]+/", "A regular expression for one word"),
    ("Location:Vienna", "The attribute has the word"),
    ("Carrier=MegaTrans", "The whole value; also !="),
    ("Costs>2500", "Also Costs:[1000 TO 2000]"),
    ("Delay>0   duration>2d", "A metric of the case"),
    ("2006-08-07", "Something happened on that day"),
    ("same(Vienna MegaTrans)", "All on one event"),
    ("a -> b within 24h", "In this order"),
    ("a NOT (a -> b within 2d)", "No b follows in time"),
];
const KEYS: [(&str, &str); 8] = [
    ("Ctrl+K", "Find any command, type or saved search"),
    ("Ctrl+F", "Search"),
    ("Tab", "Take a completion"),
    ("Alt+1 to Alt+7", "The tabs; again for the next view in one"),
    ("↑ ↓", "Step through the list"),
    ("Ctrl+[   Ctrl+]", "Back and forward"),
    ("Esc", "Clear the selection"),
    ("Ctrl+I   Ctrl+O", "Import events, open an archive"),
];

pub(crate) fn help_ui(ui: &mut Ui) {
    egui::Frame::new().inner_margin(egui::Margin { left: 10, right: 10, top: 0, bottom: 8 }).show(ui, |ui| {
        for (heading, rows) in [("Searches", &SYNTAX[..]), ("Keys", &KEYS)] {
            section(ui, heading);
            Grid::new(heading).min_col_width(180.0).min_row_height(18.0).spacing([12.0, 3.0]).show(ui, |ui| {
                for (typed, meaning) in rows {
                    ui.label(RichText::new(spelled(ui, typed)).font(mono()).color(palette(ui).strong));
                    ui.label(*meaning);
                    ui.end_row();
                }
            });
        }
    });
}

/// Links that fill the empty search box with something that this archive can answer.
pub(crate) fn examples_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
    if context.has_stories {
        return super::stories::links_ui(ui, place);
    }
    let mut types: Vec<_> =
        context.info.types.iter().filter(|(name, _)| name.contains(char::is_alphanumeric)).collect();
    types.arrange_by_key(|(_, events)| std::cmp::Reverse(*events));
    let term = |name: &String| {
        if name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            name.clone()
        } else {
            format!("\"{}\"", name.replace('"', "\"\""))
        }
    };
    let examples = match (
        types.first(),
        types.get(types.len() / 2).filter(|_| types.len() > 1 && !context.info.correlations.is_empty()),
    ) {
        _ if context.info.is_log => vec!["severity>=warning".into(), "timeout OR refused".into()],
        (Some((common, _)), Some((rarer, _))) => {
            vec![format!("{} {}", term(common), term(rarer)), format!("events>1 NOT {}", term(rarer))]
        }
        _ => Vec::new(),
    };
    weak(ui, if examples.is_empty() { "Type any words that the events hold" } else { "Try" });
    for example in examples {
        if ui.link(one_line(&example, 60)).clicked() {
            place.search.query = example;
        }
        ui.add_space(6.0);
    }
}
