//! The temporal query: its editor, its result in three forms, the events behind a row, and the replay.

mod chart;
mod library;
mod lifetimes;
mod plan;
mod replay;

use std::time::Duration;

use egui::{FontId, Frame, Margin, Panel, Ui};

pub(super) use self::library::library_ui;
use self::replay::ReplayView;
use super::grid::Grid;
use super::place::{QueryDisplay, QueryForm};
use super::{Scene, Wishes};
use crate::gui::completer::{Completer, Look};
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::{BODY, palette};
use crate::gui::widgets::{
    busy_ui, caveat_ui, chip, choice, drop_down, empty_state, error_ui, icon_button, right_to_left, sentence, title,
    weak,
};
use crate::stream::{Course, events_table};
use crate::wording::{counted, grouped};
use crate::{Answer, Query, Scale, Time};

/// A query runs this many seconds after the last keystroke.
const TYPING_PAUSE: f64 = 0.5;
const MOST_EVENTS_BEHIND: usize = 2000;

type Range = Option<(Time, Time)>;
/// With the column to chart, or none for lifetimes.
type CourseQuestion = (Shared<Answer>, Option<String>, Range);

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
pub(super) struct QueryView {
    completer: Completer,
    /// The text as it was when typing last paused.
    submitted: String,
    typed_at: Option<f64>,
    answered: Latest<(Query, u64), Answered>,
    /// The answer also tells which column it is of.
    course: Latest<CourseQuestion, (Option<String>, Course)>,
    range: Range,
    picked: Option<(Shared<Answer>, usize)>,
    /// With how many events there are.
    behind: Latest<(Shared<Answer>, usize), (usize, Grid)>,
    replay: ReplayView,
}

impl QueryView {
    pub fn is_completing(&self) -> bool {
        self.completer.is_showing()
    }

    pub fn has_picked(&self) -> bool {
        self.picked.is_some()
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let is_replay = wishes.place.query.shown_as == QueryDisplay::Replay;
        self.editor_ui(ui, scene, &mut wishes.place.query, is_replay);
        if self.submitted.trim().is_empty() {
            (self.answered, self.replay) = Default::default();
            return library::examples_ui(ui, scene, &mut wishes.place.query);
        }
        let query = Query { zone: scene.zone.clone(), ..Query::new(&self.submitted) };
        if !is_replay {
            self.answered.ask(scene.jobs, &(query.clone(), scene.edition), || {
                let archive = scene.archive.clone();
                move |(query, _): (Query, u64), progress: &_| {
                    let answer = archive.query(&query, progress)?;
                    Ok(Answered {
                        grid: Grid::new(answer.table())?,
                        measures: answer.measures(),
                        answer: Shared(answer.into()),
                    })
                }
            });
        }
        ui.horizontal(|ui| self.controls_ui(ui, scene, is_replay, wishes));
        if is_replay {
            return self.replay.ui(ui, scene, query, wishes);
        }
        // The rows on show belong to an earlier query while this one has an error.
        ui.multiply_opacity(if self.answered.error.is_some() { 0.4 } else { 1.0 });
        self.behind_ui(ui, scene, wishes);
        self.result_ui(ui, scene, wishes);
    }

    fn editor_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, form: &mut QueryForm, is_replay: bool) {
        let error = if is_replay { self.replay.error() } else { self.answered.error.as_ref() };
        let hint = "from Type | window tumbling 1h | aggregate n = count()";
        let look = Look { name: "Temporal query", hint, icon: None, font: FontId::monospace(BODY), rows: 3, error };
        let before = form.text.clone();
        egui::ScrollArea::vertical().id_salt("editor").max_height(150.0).show(ui, |ui| {
            self.completer.ui(ui, scene.jobs, &look, &mut form.text, || {
                let archive = scene.archive.clone();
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
    }

    fn controls_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, is_replay: bool, wishes: &mut Wishes<'_>) {
        use QueryDisplay::{Chart, Lifetimes, Replay, Table};
        let form = &mut wishes.place.query;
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
            form.shown_as != Table && chip(ui, &format!("{} to {}", from.readable(scene.zone), to.readable(scene.zone)))
        });
        busy_ui(ui, self.answered.is_pending());
        right_to_left(ui, |ui| {
            ui.add_enabled_ui(self.answered.error.is_none(), |ui| {
                grid.buttons_ui(ui, scene, "query", wishes);
                library::save_ui(ui, scene, measures, wishes);
            })
        });
    }

    fn result_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some(Answered { answer, grid, measures }) = &mut self.answered.value else { return };
        grid.table.caveats().iter().for_each(|caveat| caveat_ui(ui, &sentence(caveat)));
        let (form, picked) = (&wishes.place.query, self.picked.as_ref().map(|(_, row)| *row));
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
            QueryDisplay::Table => grid.picking_ui(ui, scene, picked, &mut wishes.place).map(Gesture::Pick),
            QueryDisplay::Chart if measure.is_none() => {
                let advice = "These rows have no numbers. Add `| aggregate n = count()`, or see them as Lifetimes";
                return empty_state(ui, "Nothing to chart", advice, |_| {});
            }
            _ => {
                let name = measure.map(|(name, _)| name.clone());
                let drawn = self.course.ask(scene.jobs, &(answer.clone(), name.clone(), self.range), || {
                    |(answer, name, range): CourseQuestion, _: &_| {
                        Ok((name.clone(), answer.course(name.as_deref(), range)))
                    }
                });
                let named = scene
                    .info
                    .queries
                    .iter()
                    .find(|query| Some(&query.name) == form.name.as_ref() && query.tile == name);
                match (drawn.filter(|(of, _)| *of == name), measure) {
                    (Some((_, course)), Some(measure)) => chart::chart_ui(ui, course, measure, named, picked),
                    (Some((_, course)), None) => lifetimes::lifetimes_ui(ui, course, picked),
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

    fn behind_ui(&mut self, ui: &mut Ui, scene: &Scene<'_>, wishes: &mut Wishes<'_>) {
        let Some(picked) = self.picked.clone() else { return self.behind = Latest::default() };
        self.behind.ask(scene.jobs, &picked, || {
            let (archive, zone) = (scene.archive.clone(), scene.zone.clone());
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
            self.behind.value.iter_mut().for_each(|(_, grid)| _ = grid.ui(ui, scene, None, &mut wishes.place));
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
