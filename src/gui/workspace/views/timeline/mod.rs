//! The whole result along time: a dotted chart, or the event tunnel.

mod canvas;
mod rows;
mod tunnel;

use egui::{Align, Button, Ui, vec2};

pub(crate) use self::canvas::Canvas;
pub(crate) use self::rows::{LANE_HEIGHT, rows_ui};
use crate::Question;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::keys::spelled;
use crate::gui::menu::Menu;
use crate::gui::theme::{palette, regular};
use crate::gui::widgets::{Line, TypeMark, busy_ui, choice, drop_down, empty_state, error_ui, one_line, weak};
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Topic, View, ViewInfo};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::{counted, grouped};
use crate::{Dots, DotsRequest, Results, RowOrder};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TimelineState {
    dots: DotsRequest,
    is_tunnel: bool,
}

#[derive(Default)]
pub(crate) struct TimelineView {
    dots: Latest<(Shared<Results>, DotsRequest), Shared<Dots>>,
    canvas: Canvas,
}

impl View for TimelineView {
    type State = TimelineState;

    const INFO: ViewInfo = ViewInfo::new("Timeline", icons::DOTS, Topic::WhatHappened);

    fn fits(context: &ViewContext<'_>) -> bool {
        context.info.start.is_some()
    }

    fn question(_: &ViewContext<'_>, state: &Self::State) -> Option<Question> {
        Some(Question::Timeline(state.dots.clone()))
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Timeline(dots) = question else { return None };
        Some(TimelineState { dots: dots.clone(), is_tunnel: false })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        entries.open::<Self>("Show the event tunnel", |state| state.is_tunnel = true);
        entries.open::<Self>("Show the dotted chart", |state| state.is_tunnel = false);
        entries.open::<Self>("Compare durations from each start", |state| {
            (state.dots.is_relative, state.dots.order) = (true, RowOrder::Duration)
        });
        for name in context.some_attributes() {
            entries.open::<Self>(format!("Colour by {name}"), |state| state.dots.class_by = Some(name.clone()));
        }
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, state: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let selected = context.selection.instance().map(|instance| instance.id);
        let place = &mut requests.place;
        ui.horizontal_wrapped(|ui| {
            controls_ui(ui, context, state);
            busy_ui(ui, self.dots.is_pending());
        });
        let request = DotsRequest { correlation: context.focus.map(str::to_owned), ..state.dots.clone() };
        self.dots.ask(context.jobs, &(found.results.clone(), request), || {
            |(results, request): (Shared<Results>, DotsRequest), _: &_| Ok(Shared(results.dots(&request)?.into()))
        });
        match (&self.dots.error, &self.dots.value) {
            (Some(error), _) => error_ui(ui, error),
            (_, Some(dots)) if dots.row_count() == 0 => {
                empty_state(
                    ui,
                    "No times",
                    "None of these events has a time. Click their file under Sources to choose its time field",
                    |_| {},
                );
            }
            (_, Some(dots)) if state.is_tunnel => {
                tunnel::tunnel_ui(ui, context, &mut self.canvas, dots, selected, place)
            }
            (_, Some(dots)) => {
                legend_ui(ui, context, dots);
                rows_ui(ui, context, &mut self.canvas, dots, selected, "Dotted chart", place);
            }
            (None, None) => {}
        }
    }
}

fn controls_ui(ui: &mut Ui, context: &ViewContext<'_>, state: &mut TimelineState) {
    choice(ui, &mut state.is_tunnel, &[(false, "Dotted chart"), (true, "Tunnel")]);
    let request = &mut state.dots;
    ui.add_space(6.0);
    if context.focus.is_some() {
        let times = [(false, "Clock time"), (true, "From each start")];
        drop_down(ui, "Time axis", times[usize::from(request.is_relative)].1, |ui| {
            times.into_iter().for_each(|(value, name)| _ = ui.selectable_value(&mut request.is_relative, value, name));
        });
    }
    if context.focus.is_some() && !state.is_tunnel {
        let orders = [(RowOrder::Start, "Rows by start"), (RowOrder::Duration, "Rows by duration")];
        drop_down(ui, "Row order", orders[request.order as usize].1, |ui| {
            orders.into_iter().for_each(|(value, name)| _ = ui.selectable_value(&mut request.order, value, name));
        });
    }
    let label = format!(
        "{} by {}",
        if state.is_tunnel { "Sectors" } else { "Colour" },
        one_line(request.class_by.as_deref().unwrap_or("type"), 24)
    );
    let opener = ui.add(Button::new(label).right_text(icons::DOWN)).accessible_name("Colour by");
    if let Some(name) = Menu::OF_ATTRIBUTES.ui(&opener, || [vec!["type".into()], context.attributes()].concat()) {
        request.class_by = Some(name).filter(|name| name != "type");
    }
    weak(ui, icons::HELP).on_hover_text(spelled(ui, canvas::GESTURES));
}

/// As many classes as fit on two lines.
fn legend_ui(ui: &mut Ui, context: &ViewContext<'_>, dots: &Dots) {
    let palette = palette(ui);
    let coloured = dots.classes.iter().filter(|class| class.colour.is_some());
    let grey = dots.classes.iter().any(|class| class.colour.is_none()).then_some((None, "other or none"));
    let mut entries = coloured.map(|class| (class.colour, class.name.as_str())).chain(grey).peekable();
    let untimed =
        if dots.untimed > 0 { format!("without {}", counted(dots.untimed, "untimed event")) } else { String::new() };
    for line in 0..2 {
        let Some((_, mut rect)) = entries.peek().map(|_| ui.allocate_space(vec2(ui.available_width(), 14.0))) else {
            break;
        };
        rect =
            Line::of(if line == 0 { &untimed } else { "" }, regular(12.0), palette.subdued).paint(ui, rect, Align::Max);
        while let Some((colour, name)) =
            entries.next_if(|(_, name)| name.chars().count().min(30) as f32 * 7.0 + 90.0 < rect.width())
        {
            let mark = TypeMark::named(colour.unwrap_or(0), name);
            mark.paint(
                ui.painter(),
                rect.left_center() + vec2(4.0, 0.0),
                4.0,
                colour.map_or(palette.subdued, |_| mark.colour(ui)),
            );
            let whole = rect;
            rect = Line::of(&one_line(name, 30), regular(12.0), palette.text).paint(
                ui,
                rect.with_min_x(rect.left() + 13.0),
                Align::Min,
            );
            context.offer_type_menu(ui, whole.with_max_x(rect.left()), name);
        }
        if let (1, more @ 1..) = (line, entries.clone().count()) {
            Line::of(&format!("and {} more", grouped(more as u64)), regular(12.0), palette.subdued).paint(
                ui,
                rect,
                Align::Min,
            );
        }
    }
}
