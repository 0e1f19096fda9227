//! Event services that library users register.

use std::sync::mpsc::{Sender, channel};

use eventcloud::{Commit, Delivery, EventService, ImportOptions, ImportPlan, Progress, Result, Search, Source, Writer};

use crate::support::{ARCHIVE, Folder, counts};

struct Watcher(Sender<String>);

impl EventService for Watcher {
    fn wants(&self, event_type: &str) -> bool {
        event_type == "End"
    }

    fn process(&mut self, delivery: &mut Delivery<'_>) -> Result<()> {
        delivery.events().for_each(|event| self.0.send(format!("event {}", event.id)).unwrap());
        delivery.touched_instances().for_each(|touched| {
            self.0.send(format!("{}={} of {}", touched.correlation, touched.key.unwrap(), touched.events)).unwrap()
        });
        Ok(())
    }

    fn commit(&mut self, commit: &mut Commit<'_>) -> Result<()> {
        commit.warn("watched");
        Ok(())
    }
}

fn plan(sources: &[Source]) -> ImportPlan {
    let mut options = ImportOptions::default();
    options.keys.push("k".into());
    ImportPlan::new("new.ecloud", sources, &options, &Progress::default()).unwrap()
}

#[test]
fn a_service_gets_its_types_with_the_instances_that_they_touched() {
    let (folder, (sender, seen)) = (Folder::new(), channel());
    let mut writer = Writer::open(folder.path(ARCHIVE)).unwrap();
    writer.register(Watcher(sender));
    let report = writer
        .import(&plan(&[Source::embedded("a.csv", b"type,k\nStart,1\nStart,2\nEnd,1\n")]), &Progress::default())
        .unwrap();
    assert_eq!(seen.try_iter().collect::<Vec<_>>(), ["event 3", "k=1 of 2"]);
    assert!(report.warnings.contains(&"watched".to_owned()));
}

struct Canceller(Progress);

impl EventService for Canceller {
    fn process(&mut self, _: &mut Delivery<'_>) -> Result<()> {
        self.0.cancel();
        Ok(())
    }
}

#[test]
fn a_cancelled_import_keeps_whole_batches_and_can_be_resumed() {
    let (folder, progress) = (Folder::new(), Progress::default());
    folder.write("a.csv", format!("type,k\n{}", "A,1\n".repeat(20_000)));
    let mut writer = Writer::open(folder.path(ARCHIVE)).unwrap();
    writer.register(Canceller(progress.clone()));
    let report = writer.import(&plan(&Source::at(folder.path("a.csv")).unwrap()), &progress).unwrap();
    let kept = report.counts.added;
    assert!(report.cancelled && (1..20_000).contains(&kept));
    assert_eq!(writer.finish(&progress).unwrap().search(&Search::new("A")).unwrap().totals().rank1 as u64, kept);
    assert_eq!(counts(&folder.ask("import", &["a.csv"])), [20_000 - kept, kept, 0]);
}
