//! The sample's six stories, as places to start from.

use egui::{Frame, Label, Margin, RichText, Ui};

use crate::gui::icons;
use crate::gui::theme::{BODY, bold, palette};
use crate::gui::widgets::{icon_button, right_to_left, weak};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::search_form::SearchForm;
use crate::gui::workspace::views::list::ListView;

pub(crate) struct Story {
    pub title: &'static str,
    /// The question, and how to go on from the first search.
    advice: &'static str,
    query: &'static str,
    /// From, to, and how many of the last.
    filters: [&'static str; 3],
}

pub(crate) const STORIES: [Story; 6] = [
    Story {
        title: "Carrier report",
        advice: "Which carrier did best between Vienna and London in August? Open How much, group by Carrier, and export it.",
        query: "Tosalumn Vienna and London",
        filters: ["2006-08", "2006-08", ""],
    },
    Story {
        title: "A stuck order",
        advice: "Order 306717 has not arrived. Click the order to see how far it got, and whom to call.",
        query: "306717",
        filters: [""; 3],
    },
    Story {
        title: "A half-remembered case",
        advice: "No single event holds all these words. Click the order to see what went wrong on the way.",
        query: "Tosalumn 07.08.2006 Vienna FAILED",
        filters: [""; 3],
    },
    Story {
        title: "Checking a claim",
        advice: "How many of Mechatronic's last 100 orders failed? Click the funnel to search within them, and type NOT OK.",
        query: "Mechatronic",
        filters: ["", "", "100"],
    },
    Story {
        title: "The broken logger",
        advice: "Was it really 48 °C in the truck? Click the order, then its DataLoggerId, and compare the logger's other transports.",
        query: "Transport 20475",
        filters: [""; 3],
    },
    Story {
        title: "The thief",
        advice: "Goods went missing on the way to London. See what stands out about these transports.",
        query: "London Loss>0",
        filters: ["2006-10", "2006-12", ""],
    },
];

pub(crate) fn begin(index: usize, place: &mut Place) {
    let Story { query, filters, .. } = STORIES[index];
    let [from, to, last] = filters.map(String::from);
    let search = SearchForm {
        query: query.into(),
        correlations: ["AllOrderInformation".into()].into(),
        from,
        to,
        last,
        ..SearchForm::default()
    };
    *place = Place { search, story: Some(index), ..Place::default() };
    place.open::<ListView>();
}

pub(crate) fn links_ui(ui: &mut Ui, place: &mut Place) {
    weak(ui, "Start with a story");
    for (index, story) in STORIES.iter().enumerate() {
        if ui.link(story.title).on_hover_text(story.advice).clicked() {
            begin(index, place);
        }
        ui.add_space(6.0);
    }
}

pub(crate) fn advice_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
    let Some((index, story)) =
        place.story.filter(|_| context.has_stories).and_then(|index| Some((index, STORIES.get(index)?)))
    else {
        return;
    };
    let palette = palette(ui);
    Frame::new().fill(palette.selection).corner_radius(4).inner_margin(Margin::symmetric(10, 4)).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(
                RichText::new(format!("{}  {}", icons::STORY, story.title)).font(bold(BODY)).color(palette.strong),
            );
            right_to_left(ui, |ui| {
                ui.spacing_mut().item_spacing.x = 0.0;
                if icon_button(ui, icons::CLOSE, "Leave the story", true).clicked() {
                    place.story = None;
                }
                if icon_button(ui, icons::NEXT, "Next story", true).clicked() {
                    begin((index + 1) % STORIES.len(), place);
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(Label::new(story.advice).wrap())
                });
            });
        });
    });
}
