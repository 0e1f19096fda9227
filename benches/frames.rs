//! The processor time that the window's thread takes for a frame of each view: `cargo bench --bench frames [-- EVENTS]`.
//!
//! About a seventh of the events are in one instance, which is selected. A frame is laid out, described for screen readers and
//! tessellated; only the graphics card's part is left out. It needs Linux, whose scheduler tells a thread's time.

mod support;

use std::time::Duration;

use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use eventcloud::gui::{App, Places};
use eventcloud::simulate::{Scenario, Simulation};
use eventcloud::{Archive, ImportOptions, ModelFile, Progress, Source};

/// The orders that arrived well are one instance of this.
const GIANT_SET: &str = "[[correlation]]\nname = 'status'\nkeys = { ShipmentReceived = 'Status' }\n";
const VIEWS: &[&str] = &[
    "View Overview",
    "View List",
    "View Table",
    "Group by Carrier",
    "View Chart",
    "Box plots by Carrier",
    "Show the dotted chart",
    "Colour by Carrier",
    "Show the event tunnel",
    "View Map",
    "View Steps",
    "View Findings",
    "View Compare",
    "View Links",
    "View Alerts",
    "View Reports",
    "View Saved",
    "View Model",
    "View List",
];
const POINTER_STEPS: usize = 60;

struct Window {
    harness: Harness<'static, App>,
    millis: Vec<f64>,
}

fn main() -> anyhow::Result<()> {
    let events: u64 = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000_000);
    let folder = tempfile::tempdir()?;
    let [input, path] = ["events.jsonl", "bench.ecloud"].map(|name| folder.path().join(name));
    let mut simulation = Simulation::new(Scenario::Medicare);
    simulation.cases = (events + 3).div_ceil(6);
    simulation.save(&input)?;
    let mut options = ImportOptions::default();
    options.model = Some(ModelFile::new("model", Scenario::Medicare.model().to_owned() + GIANT_SET));
    let (archive, _) = Archive::import(&path, &Source::at(&input)?, &options, &Progress::default())?;
    let giant = archive.instance(archive.instances_with_key("status", "OK")?[0])?;
    println!("{} events, with an instance of {} selected", archive.info().events, giant.events);
    archive.set_note(eventcloud::Subject::Instance(giant.id), "The giant", true)?;
    drop(archive);
    for part in [&["flow"][..], &["chart", "--metric", "CostsOrder"], &["table", "--by", "Carrier"]] {
        let options = ["--in", "AllOrderInformation", "--add-to", "Review"];
        support::run(folder.path(), &[&[part[0], "bench.ecloud"], &part[1..], &options].concat())?;
    }

    let places = Places { preferences: folder.path().join("window.json"), samples: folder.path().join("samples") };
    let harness = Harness::builder()
        .with_size([1400.0, 880.0])
        .with_step_dt(1.0 / 60.0)
        .build_eframe(|creation| App::new(&creation.egui_ctx, places, vec![path]));
    let mut window = Window { harness, millis: Vec::new() };
    window.settle()?;
    window.command("View Saved")?;
    window.harness.get_by_label_contains("The giant").click();
    window.send(Event::Text("Vienna".into()))?;
    window.settle()?;
    for view in VIEWS {
        window.millis.clear();
        window.command(view)?;
        window.explore()?;
        window.millis.sort_by(f64::total_cmp);
        let (frames, at) =
            (window.millis.len(), |share: f64| window.millis[((window.millis.len() - 1) as f64 * share) as usize]);
        println!(
            "{view:24} {frames:5} frames: median {:5.1} ms, 99th percentile {:5.1} ms, longest {:5.1} ms",
            at(0.5),
            at(0.99),
            at(1.0)
        );
    }
    println!("peak memory {}", support::peak_memory());
    Ok(())
}

/// The scheduler brings a thread's time up to date when the thread gives way, hence the sleep.
fn thread_millis() -> anyhow::Result<f64> {
    std::thread::sleep(Duration::from_millis(1));
    let nanos: u64 =
        std::fs::read_to_string("/proc/thread-self/schedstat")?.split(' ').next().unwrap_or_default().parse()?;
    Ok(nanos as f64 / 1e6)
}

impl Window {
    fn frame(&mut self) -> anyhow::Result<()> {
        let start = thread_millis()?;
        self.harness.step();
        std::hint::black_box(self.harness.ctx.tessellate(self.harness.output().shapes.clone(), 1.0));
        self.millis.push(thread_millis()? - start);
        Ok(())
    }

    fn send(&mut self, event: Event) -> anyhow::Result<()> {
        self.harness.input_mut().events.push(event);
        self.frame()
    }

    /// Frames go on while jobs run, and count like any other.
    fn settle(&mut self) -> anyhow::Result<()> {
        let mut quiet = 0;
        while quiet < 20 {
            self.frame()?;
            quiet = if self.harness.state().is_busy() { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    fn command(&mut self, name: &str) -> anyhow::Result<()> {
        let key = |key, modifiers| Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers };
        self.send(key(Key::K, Modifiers::COMMAND))?;
        self.frame()?;
        self.send(Event::Text(name.into()))?;
        self.send(key(Key::Enter, Modifiers::NONE))?;
        self.settle()
    }

    /// Moves the pointer across the view and turns the wheel, which scrolls or zooms.
    fn explore(&mut self) -> anyhow::Result<()> {
        for step in 0..POINTER_STEPS {
            self.send(Event::PointerMoved(pos2(400.0 + 8.0 * step as f32, 480.0)))?;
            let turn = if step < POINTER_STEPS / 2 { 30.0 } else { -30.0 };
            self.send(Event::MouseWheel {
                unit: MouseWheelUnit::Point,
                delta: vec2(0.0, turn),
                phase: TouchPhase::Move,
                source: egui::MouseWheelSource::Trackpad,
                modifiers: Modifiers::NONE,
            })?;
            if step == POINTER_STEPS / 2 {
                self.settle()?;
            }
        }
        self.settle()
    }
}
