//! Registers an event service of one's own, imports through it, and searches: `cargo run --example audit_service`.

use eventcloud::{
    Commit, Delivery, EventService, Hit, ImportOptions, ImportPlan, Progress, Result, Search, Source, Writer,
};

const EVENTS: &[u8] = b"type,time,Transport,City,Status
Start,2006-08-01T04:00:00Z,T1,Vienna,
Start,2006-08-01T06:00:00Z,T2,Vienna,
End,2006-08-01T20:00:00Z,T1,Madrid,FAILED
End,2006-08-01T22:00:00Z,T2,Rome,OK
";

/// Notes the transports that end badly, and has the import's report name them.
#[derive(Default)]
struct Audit {
    failed: Vec<String>,
}

impl EventService for Audit {
    fn wants(&self, event_type: &str) -> bool {
        event_type == "End"
    }

    fn process(&mut self, delivery: &mut Delivery<'_>) -> Result<()> {
        let failures = delivery.events().filter(|event| event.attribute("Status") == Some(&"FAILED".into()));
        self.failed.extend(failures.filter_map(|event| Some(event.attribute("Transport")?.to_string())));
        Ok(())
    }

    fn commit(&mut self, commit: &mut Commit<'_>) -> Result<()> {
        self.failed.drain(..).for_each(|transport| commit.warn(format!("transport {transport} has failed")));
        Ok(())
    }
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (folder, progress) = (tempfile::tempdir()?, Progress::default());
    let path = folder.path().join("transports.ecloud");
    let mut options = ImportOptions::default();
    options.keys.push("Transport".into());

    let plan = ImportPlan::new(&path, &[Source::embedded("transports.csv", EVENTS)], &options, &progress)?;
    let mut writer = Writer::open(&path)?;
    writer.register(Audit::default());
    let report = writer.import(&plan, &progress)?;
    assert_eq!(report.warnings, ["transport T1 has failed"]);
    println!("The audit says: {}", report.warnings.join(", "));

    // No single event holds both words, but one transport does.
    let hits = writer.finish(&progress)?.search(&Search::new("Vienna FAILED"))?.hits(0, 10)?;
    let [Hit::Instance(transport)] = &hits[..] else { return Err("one transport should have been found".into()) };
    println!("`Vienna FAILED` finds {}, which has {} events", transport.title(), transport.events);
    Ok(())
}

#[test]
fn it_runs() {
    main().unwrap();
}
