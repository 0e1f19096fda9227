//! Moves through a large log as the reader does: `cargo bench --bench reader [-- LINES] [FOLDER]`.
//!
//! Each move is timed twice: in the library, until the lines of a screen and those around it are read; and in the
//! window, from the key to the frame that shows them. Given a folder, the archive is kept there and used again.

mod support;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::{NodeT, Queryable};
use eventcloud::gui::{App, Places};
use eventcloud::simulate::write_incident;
use eventcloud::{
    Archive, ImportOptions, LineScope, LogLines, Progress, Refinement, Search, Source, StackBy, Stop, Time,
};

use self::support::{events_asked_for, peak_memory, quantile, timed};

/// As many as the window reads at a time.
const PAGE: usize = 300;
const MOVES: usize = 200;

fn main() -> anyhow::Result<()> {
    let temporary = tempfile::tempdir()?;
    let named = std::env::args().skip(1).find(|own| !own.starts_with('-') && own.parse::<u64>().is_err());
    let path = build(&named.map_or(temporary.path().to_owned(), PathBuf::from), events_asked_for(10_000_000))?;
    let archive = Archive::open(&path, &Progress::default())?;
    let info = archive.info();
    println!("{} lines in {} sources", info.events, info.sources.len());

    let (results, searching) = timed(|| archive.search(&Search::new("")))?;
    let (lines, ordering) = timed(|| results.lines(None, LineScope::Found))?;
    println!("first opening: {searching:.0} ms to search, {ordering:.0} ms to put the lines in time order");

    let (start, end) = info.start.zip(info.end).ok_or_else(|| anyhow::anyhow!("no line has a time"))?;
    let mut random = fastrand::Rng::with_seed(1);
    moves("jump to a time", &lines, |_| {
        Time::from_micros(random.i64(start.micros()..end.micros())).map(|time| lines.row_at(time))
    })?;
    moves("next error, from anywhere", &lines, |_| lines.next(Stop::Error, random.usize(..lines.count())))?;
    moves("scroll by a page", &lines, |step| Some(lines.count() / 3 + step * PAGE))?;

    for by in [StackBy::Severity, StackBy::Source, StackBy::Pattern] {
        println!("histogram by {by:?}: {:.0} ms", timed(|| results.stacked_activity(None, by, 120))?.1);
    }
    let mut hiding = Search::new("");
    hiding
        .refinements
        .extend(lines.read(0..1)?.remove(0).pattern.map(|own| Refinement::value("pattern", &own).negated()));
    println!("hide a pattern: {:.0} ms", timed(|| archive.search(&hiding)?.lines(None, LineScope::Found))?.1);
    let found = archive.search(&Search::new("\"Timed out\""))?;
    println!("show a hit in context: {:.0} ms", timed(|| found.lines(None, LineScope::Everything))?.1);
    let (clocks, millis) = timed(|| Ok(archive.clock_proposals()))?;
    println!(
        "propose clocks: {millis:.0} ms, {:?}",
        Vec::from_iter(clocks.iter().map(|own| (&own.source, own.micros)))
    );
    drop((lines, found, results, archive));
    in_the_window(temporary.path(), path)?;
    println!("peak memory {}", peak_memory());
    Ok(())
}

/// The simulated incident, unless the folder has its archive already.
fn build(folder: &Path, lines: u64) -> anyhow::Result<PathBuf> {
    let (logs, path) = (folder.join("logs"), folder.join("incident.ecloud"));
    if !Archive::exists(&path) {
        // A request leaves a little more than 4.2 lines.
        write_incident(&logs, lines * 10 / 42, 1)?;
        let mut options = ImportOptions::default();
        options.keys.push("request_id".into());
        Archive::import(&path, &Source::at(&logs)?, &options, &Progress::default())?;
        std::fs::remove_dir_all(logs)?;
    }
    Ok(path)
}

fn moves(name: &str, lines: &LogLines, mut target: impl FnMut(usize) -> Option<usize>) -> anyhow::Result<()> {
    let read_around =
        |row: Option<usize>| lines.read(row.map_or(0..PAGE, |row| row.saturating_sub(PAGE / 2)..row + PAGE / 2));
    let millis =
        (0..MOVES).map(|step| Ok(timed(|| read_around(target(step)))?.1)).collect::<anyhow::Result<Vec<f64>>>()?;
    report(name, &millis);
    Ok(())
}

fn report(name: &str, millis: &[f64]) {
    let [median, most, worst] = [0.5, 0.95, 1.0].map(|share| quantile(millis.to_vec(), share));
    println!("{name}: median {median:.1} ms, 95% within {most:.1} ms, worst {worst:.1} ms, of {}", millis.len());
}

struct Window(Harness<'static, App>);

fn in_the_window(folder: &Path, archive: PathBuf) -> anyhow::Result<()> {
    let places = Places { preferences: folder.join("window.json"), samples: folder.join("samples") };
    let harness = Harness::builder().with_size([1400.0, 880.0]).with_step_dt(1.0 / 60.0);
    let mut window = Window(harness.build_eframe(|creation| App::new(&creation.egui_ctx, places, vec![archive])));
    window.settle();
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::K);
    window.settle();
    window.type_text("View Log");
    window.press(Key::Enter);
    window.press(Key::Escape);
    let (mut random, mut millis) = (fastrand::Rng::with_seed(2), [const { Vec::new() }; 3]);
    for _ in 0..MOVES / 4 {
        window.press(Key::G);
        // Before the deploy, where errors are too rare for the next to be in view.
        window.type_text(&format!("14:{:02}:{:02}", random.u8(..30), random.u8(..60)));
        [Key::Enter, Key::PageDown, Key::E]
            .into_iter()
            .zip(&mut millis)
            .for_each(|(key, own)| own.extend(window.press(key)));
    }
    for (name, millis) in ["jump to a time", "page down", "next error"].into_iter().zip(millis) {
        anyhow::ensure!(millis.len() > MOVES / 8, "the window did not {name}");
        report(&format!("{name}, in the window"), &millis);
    }
    Ok(())
}

impl Window {
    fn settle(&mut self) {
        let mut quiet = 0;
        while quiet < 4 {
            self.0.step();
            quiet = if self.0.state().is_busy() { 0 } else { quiet + 1 };
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn type_text(&mut self, text: &str) {
        self.0.event(Event::Text(text.into()));
        self.settle();
    }

    fn lines(&self) -> Vec<Option<String>> {
        self.0.query_all_by_label_contains("request_id=").map(|node| node.accesskit_node().label()).collect()
    }

    /// The milliseconds until other lines are on the screen, if the key brings any.
    fn press(&mut self, key: Key) -> Option<f64> {
        let (before, start, mut quiet) = (self.lines(), Instant::now(), 0);
        self.0.input_mut().events.extend([true, false].map(|pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Modifiers::NONE,
        }));
        while quiet < 4 && self.lines() == before {
            self.0.step();
            quiet = if self.0.state().is_busy() { 0 } else { quiet + 1 };
        }
        let millis = (quiet < 4).then(|| start.elapsed().as_secs_f64() * 1000.0);
        self.settle();
        millis
    }
}
