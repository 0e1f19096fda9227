//! The temporal query: its editor, its result in three forms, the events behind a row, and the replay.

mod chart;
pub(crate) mod form;
mod library;
mod lifetimes;
mod plan;
mod replay;

use std::time::Duration;

use egui::{FontId, Frame, Margin, Panel, Ui};

use self::replay::ReplayView;
use crate::Question;
use crate::gui::completer::{Completer, Look};
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, palette};
use crate::gui::widgets::{
    busy_ui, caveat_ui, chip, choice, drop_down, empty_state, error_ui, icon_button, right_to_left, sentence, title,
    weak,
};
use crate::gui::workspace::components::grid::Grid;
use crate::gui::workspace::components::tiles::QueryTiles;
use crate::gui::workspace::frame::palette::PaletteEntries;
use crate::gui::workspace::place::Place;
use crate::gui::workspace::view::{Scope, Topic, View, ViewInfo};
use crate::gui::workspace::views::query::form::{QueryDisplay, QueryForm};
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::stream::{TimeSeries, events_table};
use crate::wording::{counted, grouped};
use crate::{Answer, Query, Results, Scale, Time};

/// A query runs this many seconds after the last keystroke.
const TYPING_PAUSE: f64 = 0.5;
const MOST_EVENTS_BEHIND: usize = 2000;

type Range = Option<(Time, Time)>;
/// With the column to chart, or none for lifetimes.
type TimeSeriesQuestion = (Shared<Answer>, Option<String>, Range);

struct Answered {
    answer: Shared<Answer>,
    grid: Grid,
    measures: Vec<(String, Scale)>,
}

/// What the user does with a chart or with lifetime bars.
enum Gesture {
    Pick(usize),
    Zoom(Range),
}

#[derive(Default)]
pub(crate) struct QueryView {
    tiles: QueryTiles,
    completer: Completer,
    /// The text as it was when typing last paused.
    submitted: String,
    typed_at: Option<f64>,
    answered: Latest<(Query, Shared<Results>), Answered>,
    /// The answer also tells which column it is of.
    series: Latest<TimeSeriesQuestion, (Option<String>, TimeSeries)>,
    range: Range,
    picked: Option<(Shared<Answer>, usize)>,
    /// With how many events there are.
    behind: Latest<(Shared<Answer>, usize), (usize, Grid)>,
    replay: ReplayView,
}

impl View for QueryView {
    type State = QueryForm;

    const INFO: ViewInfo =
        ViewInfo { name: "Over time", scope: Scope::Search, ..ViewInfo::new("Query", icons::QUERY, Topic::HowMuch) };

    fn fits(context: &ViewContext<'_>) -> bool {
        context.info.start.is_some()
    }

    fn question(_: &ViewContext<'_>, form: &Self::State) -> Option<Question> {
        let chart = (form.shown_as == QueryDisplay::Chart).then(|| form.measure.clone().unwrap_or_default());
        (!form.text.trim().is_empty()).then(|| Question::Temporal { text: form.text.clone(), chart })
    }

    fn state_of(question: &Question, _: &mut Place) -> Option<Self::State> {
        let Question::Temporal { text, chart } = question else { return None };
        let shown_as = if chart.is_some() { QueryDisplay::Chart } else { QueryDisplay::Table };
        Some(QueryForm { text: text.clone(), name: None, shown_as, measure: chart.clone() })
    }

    fn commands<'a>(context: &'a ViewContext<'a>, entries: &mut PaletteEntries<'a>) {
        for query in &context.info.queries {
            entries.open::<Self>(format!("Run query {}", query.name), |form| form.open(query));
        }
    }

    fn sidebar_ui(ui: &mut Ui, context: &ViewContext<'_>, form: &mut QueryForm) {
        library::library_ui(ui, context, form);
    }

    fn wants_escape(&self) -> bool {
        self.completer.is_showing()
    }

    fn is_being_read(&self) -> bool {
        self.picked.is_some()
    }

    fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &mut Self::State, requests: &mut ViewRequests<'_>) {
        let Some(found) = context.found else { return };
        let is_replay = form.shown_as == QueryDisplay::Replay;
        self.picked.take_if(|_| is_replay);
        if !is_replay && ui.available_height() > 480.0 {
            self.tiles.ui(ui, context, &mut requests.place);
        }
        requests.is_typing |= self.editor_ui(ui, context, form, is_replay);
        if self.submitted.trim().is_empty() {
            (self.answered, self.replay) = Default::default();
            return library::examples_ui(ui, context, form);
        }
        let query = Query {
            zone: context.zone.clone(),
            within: found.search.narrowing(context.focus),
            ..Query::new(&self.submitted)
        };
        if !is_replay {
            self.answered.ask(context.jobs, &(query.clone(), found.results.clone()), || {
                let archive = context.archive.clone();
                move |(query, _): (Query, Shared<Results>), progress: &_| {
                    let answer = archive.query(&query, progress)?;
                    Ok(Answered {
                        grid: Grid::new(answer.table())?,
                        measures: answer.measures(),
                        answer: Shared(answer.into()),
                    })
                }
            });
        }
        ui.horizontal(|ui| self.controls_ui(ui, context, form, requests));
        if is_replay {
            return self.replay.ui(ui, context, query, requests);
        }
        // The rows on show belong to an earlier query while this one has an error.
        ui.multiply_opacity(if self.answered.error.is_some() { 0.4 } else { 1.0 });
        self.behind_ui(ui, context, requests);
        self.result_ui(ui, context, form, requests);
    }
}

impl QueryView {
    /// Returns whether the user has typed.
    fn editor_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &mut QueryForm, is_replay: bool) -> bool {
        let error = if is_replay { self.replay.error() } else { self.answered.error.as_ref() };
        let hint = "from Type | window tumbling 1h | aggregate n = count()";
        let look = Look { name: "Temporal query", hint, icon: None, font: FontId::monospace(BODY), rows: 3, error };
        let before = form.text.clone();
        egui::ScrollArea::vertical().id_salt("editor").max_height(150.0).show(ui, |ui| {
            self.completer.ui(ui, context.jobs, &look, &mut form.text, || {
                let archive = context.archive.clone();
                move |text: &str, cursor| Ok(archive.complete_temporal(text, cursor))
            })
        });
        error.iter().for_each(|error| error_ui(ui, error));
        let now = ui.input(|input| input.time);
        self.typed_at = (form.text != before).then_some(now).or(self.typed_at).filter(|at| now - at < TYPING_PAUSE);
        if self.typed_at.is_some() {
            ui.ctx().request_repaint_after(Duration::from_secs_f64(TYPING_PAUSE / 4.0));
        } else if self.submitted != form.text {
            (self.submitted, self.range, self.picked) = (form.text.clone(), None, None);
        }
        form.text != before
    }

    fn controls_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        form: &mut QueryForm,
        requests: &mut ViewRequests<'_>,
    ) {
        use QueryDisplay::{Chart, Lifetimes, Replay, Table};
        let is_replay = form.shown_as == Replay;
        choice(
            ui,
            &mut form.shown_as,
            &[(Table, "Rows"), (Chart, "Chart"), (Lifetimes, "Lifetimes"), (Replay, "Replay")],
        );
        let Some(Answered { grid, measures, .. }) = self.answered.value.as_ref().filter(|_| !is_replay) else {
            return busy_ui(ui, self.answered.is_pending() && !is_replay);
        };
        ui.separator();
        if let Some((current, _)) = measure_of(measures, form).filter(|_| form.shown_as == Chart && measures.len() > 1)
        {
            drop_down(ui, "Column to chart", current, |ui| {
                for (name, _) in
                    measures.iter().filter(|(name, _)| ui.selectable_label(name == current, name).clicked())
                {
                    form.measure = Some(name.clone());
                }
            });
        }
        weak(ui, grid.size_text("row"));
        self.range.take_if(|(from, to)| {
            form.shown_as != Table
                && chip(ui, &format!("{} to {}", from.readable(context.zone), to.readable(context.zone)))
        });
        busy_ui(ui, self.answered.is_pending());
        right_to_left(ui, |ui| {
            ui.add_enabled_ui(self.answered.error.is_none(), |ui| {
                grid.buttons_ui(ui, context, "query", requests);
                library::save_ui(ui, context, measures, form, requests);
            })
        });
    }

    fn result_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, form: &QueryForm, requests: &mut ViewRequests<'_>) {
        let Some(Answered { answer, grid, measures }) = &mut self.answered.value else { return };
        grid.table.caveats().iter().for_each(|caveat| caveat_ui(ui, &sentence(caveat)));
        let picked = self.picked.as_ref().map(|(_, row)| *row);
        let measure = measure_of(measures, form).filter(|_| form.shown_as == QueryDisplay::Chart);
        let gesture = match form.shown_as {
            _ if grid.table.row_count() == 0 => {
                return empty_state(
                    ui,
                    "No rows",
                    "Replay shows how many rows each stage takes in and gives out",
                    |_| {},
                );
            }
            QueryDisplay::Table => grid.picking_ui(ui, context, picked, &mut requests.place).map(Gesture::Pick),
            QueryDisplay::Chart if measure.is_none() => {
                let advice = "These rows have no numbers. Add the stage aggregate, or see them as Lifetimes";
                return empty_state(ui, "Nothing to chart", advice, |_| {});
            }
            _ => {
                let name = measure.map(|(name, _)| name.clone());
                let drawn = self.series.ask(context.jobs, &(answer.clone(), name.clone(), self.range), || {
                    |(answer, name, range): TimeSeriesQuestion, _: &_| {
                        Ok((name.clone(), answer.series(name.as_deref(), range)))
                    }
                });
                let named = context
                    .info
                    .queries
                    .iter()
                    .find(|query| Some(&query.name) == form.name.as_ref() && query.tile == name);
                match (drawn.filter(|(of, _)| *of == name), measure) {
                    (Some((_, series)), Some(measure)) => chart::chart_ui(ui, series, measure, named, picked),
                    (Some((_, series)), None) => lifetimes::lifetimes_ui(ui, series, picked),
                    (None, _) => None,
                }
            }
        };
        match gesture {
            Some(Gesture::Pick(row)) => self.picked = Some((answer.clone(), row)),
            Some(Gesture::Zoom(range)) => self.range = range,
            None => {}
        }
    }

    fn behind_ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, requests: &mut ViewRequests<'_>) {
        let Some(picked) = self.picked.clone() else { return self.behind = Latest::default() };
        self.behind.ask(context.jobs, &picked, || {
            let (archive, zone) = (context.archive.clone(), context.zone.clone());
            move |(answer, row): (Shared<Answer>, usize), progress: &_| {
                let ids = answer.events_behind(row, progress)?;
                let table = events_table(&archive.snapshot, &ids[..ids.len().min(MOST_EVENTS_BEHIND)], &zone)?;
                Ok((ids.len(), Grid::new(table)?))
            }
        });
        lower_panel(ui, "behind", 0.42, |ui| {
            ui.horizontal(|ui| {
                let row = grouped(picked.1 as u64 + 1);
                match self.behind.current() {
                    Some((count, _)) => {
                        title(ui, format!("{} behind row {row}", counted(*count as u64, "event")), BODY);
                        (*count > MOST_EVENTS_BEHIND)
                            .then(|| weak(ui, format!("the first {} are listed", grouped(MOST_EVENTS_BEHIND as u64))));
                    }
                    None => _ = title(ui, format!("Tracing row {row}…"), BODY),
                }
                self.picked.take_if(|_| {
                    right_to_left(ui, |ui| icon_button(ui, icons::CLOSE, "Close the events", true)).clicked()
                });
            });
            self.behind.error.iter().for_each(|error| error_ui(ui, error));
            self.behind.value.iter_mut().for_each(|(_, grid)| _ = grid.ui(ui, context, None, &mut requests.place));
        });
    }
}

fn measure_of<'a>(measures: &'a [(String, Scale)], form: &QueryForm) -> Option<&'a (String, Scale)> {
    measures.iter().find(|(name, _)| Some(name) == form.measure.as_ref()).or(measures.first())
}

/// Takes a share of the room that is left.
fn lower_panel(ui: &mut Ui, name: &'static str, share: f32, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::new().fill(palette(ui).canvas).inner_margin(Margin { top: 8, ..Margin::ZERO });
    Panel::bottom(name).frame(frame).resizable(false).exact_size(ui.available_height() * share).show(ui, contents);
}
