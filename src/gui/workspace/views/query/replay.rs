//! The debugger: plays the events through the plan, and shows what one operator does.

use std::sync::Mutex;
use std::time::Duration;

use egui::{Slider, Ui};

use super::lower_panel;
use super::plan::PlanDiagram;
use crate::event::parse_duration;
use crate::gui::icons;
use crate::gui::jobs::{Latest, Shared};
use crate::gui::theme::BODY;
use crate::gui::widgets::{
    caveat_ui, chip, choice, drop_down, error_ui, icon_button, input, one_line, sentence, title, warning_ui, weak,
};
use crate::gui::workspace::components::diagram::Sheet;
use crate::gui::workspace::components::grid::Grid;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::progress::lock;
use crate::stream::{Lead, Listing, Order, Replay, Standpoint};
use crate::wording::{counted, grouped};
use crate::{Consistency, Error, Progress, Query, Result, Subject};

/// In events a second.
const SPEEDS: [u32; 6] = [2, 20, 200, 2000, 20_000, 200_000];
const FRAME: Duration = Duration::from_millis(50);

struct Session {
    replay: Mutex<Replay>,
    diagram: PlanDiagram,
    result: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Changes,
    History,
    Trace,
    Engine,
}

#[derive(Clone, PartialEq)]
struct Question {
    session: Shared<Session>,
    target: usize,
    node: usize,
    tab: Tab,
    about_engine: String,
    lead: Option<Shared<Lead>>,
}

/// The replay at one moment.
struct Still {
    standpoint: Standpoint,
    /// For each operator, how many rows the trace has found.
    traced: Vec<usize>,
    /// With the operator's rows, if they can be traced back.
    rows: Result<(Grid, Option<(usize, Listing)>)>,
}

pub(super) struct ReplayView {
    order: Order,
    wait: String,
    remember: String,
    speed: u32,
    session: Latest<(Query, Order), Shared<Session>>,
    /// What was asked last. It is begun anew with each session.
    question: Option<Question>,
    still: Latest<Question, Still>,
    /// While it plays: when the target was last moved.
    playing_since: Option<f64>,
    sheet: Sheet,
    followed: Option<Subject>,
}

impl Default for ReplayView {
    fn default() -> Self {
        Self {
            order: Order::Event,
            wait: String::new(),
            remember: String::new(),
            speed: SPEEDS[1],
            session: Latest::default(),
            question: None,
            still: Latest::default(),
            playing_since: None,
            sheet: Sheet::default(),
            followed: None,
        }
    }
}

fn take_still(question: Question, progress: &Progress) -> Result<Still> {
    let Question { session, target, node, tab, about_engine, lead } = question;
    let mut replay = lock(&session.replay);
    let standpoint = replay.go_to(target, progress)?;
    let trace = lead.map(|lead| replay.trace(&lead, progress)).transpose()?.unwrap_or_default();
    let traceable = |listing: Listing| Ok((Grid::new(listing.table())?, Some((node, listing))));
    let rows = match (tab, trace.get(node)) {
        (Tab::Engine, _) => {
            replay.happenings(&about_engine).and_then(|listing| Ok((Grid::new(listing.table())?, None)))
        }
        (Tab::History, _) => traceable(replay.history(node)),
        (Tab::Trace, Some(traced)) => traceable(traced.clone()),
        _ => Grid::new(replay.changes(node)).map(|grid| (grid, None)),
    };
    Ok(Still { standpoint, traced: trace.iter().map(Listing::len).collect(), rows })
}

impl ReplayView {
    pub fn error(&self) -> Option<&Error> {
        self.session.error.as_ref()
    }

    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, query: Query, requests: &mut ViewRequests<'_>) {
        let consistency = ui.horizontal_wrapped(|ui| self.settings_ui(ui)).inner;
        let session =
            self.session.ask(context.jobs, &(Query { consistency: Some(consistency), ..query }, self.order), || {
                let archive = context.archive.clone();
                move |(query, order), _: &_| {
                    let replay = Replay::new(&archive.snapshot, &query, order)?;
                    let (diagram, result) = (PlanDiagram::new(replay.plan()), replay.result());
                    Ok(Shared(Session { replay: replay.into(), diagram, result }.into()))
                }
            });
        let Some(session) = session.cloned() else { return };
        let mut question = self.question.take().filter(|known| known.session == session).unwrap_or_else(|| {
            (self.still, self.playing_since, self.sheet) = Default::default();
            Question {
                node: session.result,
                session: session.clone(),
                target: 0,
                tab: Tab::Changes,
                about_engine: "from engine()".into(),
                lead: None,
            }
        });
        if let (Some(Subject::Event(id)), true) = (requests.place.selection, self.followed != requests.place.selection)
        {
            (question.lead, question.tab, self.playing_since) =
                (Some(Shared(Lead::Event(id).into())), Tab::Trace, None);
        }
        self.followed = requests.place.selection;

        let (standpoint, traced) =
            self.still.value.as_ref().map(|still| (still.standpoint.clone(), still.traced.clone())).unwrap_or_default();
        ui.horizontal(|ui| self.transport_ui(ui, &standpoint, &mut question));
        weak(ui, standpoint_text(&standpoint, context));
        standpoint.failure.iter().for_each(|failure| warning_ui(ui, failure));
        self.still.error.iter().for_each(|error| error_ui(ui, error));
        lower_panel(ui, "operator", 0.55, |ui| self.rows_ui(ui, context, &mut question, requests));
        session.diagram.ui(ui, &mut self.sheet, &standpoint, &traced, &mut question.node);
        self.still.ask(context.jobs, self.question.insert(question), || take_still);
    }

    fn settings_ui(&mut self, ui: &mut Ui) -> Consistency {
        choice(ui, &mut self.order, &[(Order::Event, "Event order"), (Order::Arrival, "Arrival order")]);
        let mut span_ui = |text: &mut String, name: &str, hint: &str, meaning: &str| {
            ui.add_space(6.0);
            weak(ui, name);
            input(ui, text, name, hint, 64.0).on_hover_text(meaning);
            let span = parse_duration(text);
            if span.is_none() && !["", hint].contains(&text.trim()) {
                warning_ui(ui, "write a span such as 5s");
            }
            span
        };
        Consistency {
            wait: span_ui(&mut self.wait, "Wait", "0", "How long answers are held back for late events")
                .unwrap_or_default(),
            remember: span_ui(
                &mut self.remember,
                "Remember",
                "forever",
                "How long state is kept. Later events are dropped",
            ),
        }
    }

    fn transport_ui(&mut self, ui: &mut Ui, standpoint: &Standpoint, question: &mut Question) {
        let (now, total, before) = (ui.input(|input| input.time), standpoint.total, question.target);
        self.playing_since.take_if(|_| before >= total || standpoint.failure.is_some());
        ui.spacing_mut().item_spacing.x = 4.0;
        if icon_button(ui, icons::REWIND, "Back to the start", before > 0).clicked() {
            question.target = 0;
        }
        let (icon, name) = if self.playing_since.is_some() { (icons::PAUSE, "Pause") } else { (icons::PLAY, "Play") };
        if icon_button(ui, icon, name, before < total).clicked() {
            self.playing_since = self.playing_since.xor(Some(now));
        }
        if icon_button(ui, icons::STEP, "Next event", before < total).clicked() {
            (question.target, self.playing_since) = (before + 1, None);
        }
        let speed_text = |speed: u32| format!("{} a second", grouped(speed.into()));
        drop_down(ui, "Speed", &speed_text(self.speed), |ui| {
            SPEEDS.into_iter().for_each(|speed| _ = ui.selectable_value(&mut self.speed, speed, speed_text(speed)));
        });
        ui.add_space(8.0);
        ui.spacing_mut().slider_width = ui.available_width() - 8.0;
        ui.add(Slider::new(&mut question.target, 0..=total.max(1)).show_value(false).trailing_fill(true))
            .accessible_name("Events played");
        if let Some(since) = &mut self.playing_since {
            // A trace at each frame would stall the play.
            question.lead = None;
            let due = ((now - *since).min(1.0) * f64::from(self.speed)) as usize;
            if due > 0 && now - *since >= FRAME.as_secs_f64() && !self.still.is_pending() {
                (question.target, *since) = (total.min(question.target + due), now);
            }
            ui.ctx().request_repaint_after(FRAME);
        }
    }

    fn rows_ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        question: &mut Question,
        requests: &mut ViewRequests<'_>,
    ) {
        if question.lead.is_none() && question.tab == Tab::Trace {
            question.tab = Tab::Changes;
        }
        ui.horizontal(|ui| {
            let tabs =
                [(Tab::Changes, "Changes"), (Tab::History, "History"), (Tab::Engine, "Engine"), (Tab::Trace, "Trace")];
            choice(ui, &mut question.tab, &tabs[..3 + usize::from(question.lead.is_some())]);
            question.lead.take_if(|lead| match **lead {
                Lead::Event(id) => chip(ui, &format!("Effects of event {id}")),
                Lead::Row(..) => chip(ui, "Causes of a row"),
            });
            ui.separator();
            if question.tab == Tab::Engine {
                input(ui, &mut question.about_engine, "Query of the engine", "from engine()", ui.available_width());
                return;
            }
            title(ui, one_line(&question.session.diagram.steps[question.node].stages.join(" | "), 44), BODY);
            let advice = if question.tab == Tab::Changes {
                "Click an event's change to follow it forward"
            } else {
                "Click a row to trace its causes"
            };
            ui.add(egui::Label::new(egui::RichText::new(advice).weak()).truncate());
        });
        match self.still.value.as_mut().map(|still| &mut still.rows) {
            Some(Ok((grid, traceable))) => {
                grid.table.caveats().iter().for_each(|caveat| caveat_ui(ui, &sentence(caveat)));
                let Some((node, listing)) = traceable else {
                    return drop(grid.ui(ui, context, None, &mut requests.place));
                };
                if let Some(row) = grid.picking_ui(ui, context, None, &mut requests.place) {
                    (question.lead, question.tab) =
                        (Some(Shared(Lead::Row(*node, listing.clone(), row).into())), Tab::Trace);
                    self.playing_since = None;
                }
            }
            Some(Err(error)) => error_ui(ui, error),
            None => {}
        }
    }
}

fn standpoint_text(standpoint: &Standpoint, context: &ViewContext<'_>) -> String {
    let Standpoint { played, total, clock, watermark, held_back, late, .. } = *standpoint;
    let parts = [
        Some(format!("{} of {} played", grouped(played as u64), counted(total as u64, "event"))),
        clock.map(|clock| format!("latest {}", clock.readable(context.zone))),
        watermark.map(|watermark| format!("final before {}", watermark.readable(context.zone))),
        (held_back > 0).then(|| format!("{} held back", grouped(held_back as u64))),
        (late > 0).then(|| format!("{} dropped as late", grouped(late))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ·  ")
}
