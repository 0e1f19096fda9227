//! `eventcloud follow`.

use std::io;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;

use super::arguments::{Reading, usage_error};
use super::import::{cancel_on_interrupt, counts_text, expanded};
use super::output::{Output, tell};
use super::query::Lateness;
use crate::wording::counted;
use crate::{Broker, CommitRule, FollowOptions, Follower, ImportReport, Listen, Progress, Sink, SinkOptions};

#[derive(Args)]
pub(super) struct Arguments {
    /// The archive's folder, which is created if need be
    archive: PathBuf,
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required_unless_present_any = ["listen", "brokers"])]
    paths: Vec<PathBuf>,
    /// Also take JSON or XML events by HTTP POST on this port of 127.0.0.1; 0 picks a free one
    #[arg(long, value_name = "PORT")]
    listen: Option<u16>,
    /// What a request must send as `Authorization: Bearer TOKEN` [default: a random one, which is printed]
    #[arg(long, value_name = "TOKEN", env = "EVENTCLOUD_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Also take JSON or XML messages from mqtt://USER@HOST:PORT/TOPIC, or mqtts://… for TLS. A user's password is read
    /// from EVENTCLOUD_BROKER_PASSWORD (repeatable)
    #[arg(long = "broker", value_name = "ADDRESS")]
    brokers: Vec<String>,
    /// A PEM file with the certificate of the broker's authority [default: those that the system trusts]
    #[arg(long, value_name = "FILE", requires = "brokers")]
    broker_ca: Option<PathBuf>,
    /// Commit after so many events or so long, for all types or for one: 5000, 10s, Alarm=1 (repeatable) [default: at once]
    #[arg(long = "commit-every", value_name = "[TYPE=]LIMIT")]
    commit_rules: Vec<CommitRule>,
    /// Keep this query running: a name from the model, NAME=TEXT or TEXT (repeatable)
    #[arg(long = "query", value_name = "QUERY", help_heading = "Sink")]
    queries: Vec<String>,
    /// Write alerts as they are raised and cleared
    #[arg(long, help_heading = "Sink")]
    alerts: bool,
    /// Write this metric's values as they change (repeatable)
    #[arg(long = "metric", value_name = "NAME", help_heading = "Sink")]
    metrics: Vec<String>,
    /// Write those to a .jsonl or .sqlite file [default: JSON lines on standard output]
    #[arg(short, long, visible_alias = "sink", value_name = "FILE", help_heading = "Sink")]
    output: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Sink")]
    lateness: Lateness,
    #[command(flatten, next_help_heading = "Reading")]
    reading: Reading,
}

impl Arguments {
    fn has_sink(&self) -> bool {
        self.alerts || !self.queries.is_empty() || !self.metrics.is_empty()
    }

    /// They are read here, since a refusal by clap would repeat a password in them.
    fn brokers(&self) -> Result<Vec<Broker>> {
        let broker = |address: &String| {
            let mut broker: Broker = address.parse().map_err(usage_error)?;
            broker.authority.clone_from(&self.broker_ca);
            Ok(broker)
        };
        self.brokers.iter().map(broker).collect()
    }

    fn sink_file(&self) -> Option<&PathBuf> {
        self.output.as_ref().filter(|path| *path != "-")
    }

    fn sink(&self, follower: &Follower) -> crate::Result<Sink> {
        let options = SinkOptions {
            queries: self.queries.clone(),
            alerts: self.alerts,
            metrics: self.metrics.clone(),
            consistency: self.lateness.consistency().unwrap_or_default(),
            zone: self.reading.fields.timezone.clone().unwrap_or_default(),
        };
        match self.sink_file() {
            Some(path) => Sink::to_file(path, &follower.archive()?, &options),
            None => Sink::to_stream("standard output", super::output::json_stream(), &follower.archive()?, &options),
        }
    }
}

pub(super) fn follow(arguments: &Arguments, out: &mut Output) -> Result<()> {
    if arguments.output.is_some() && !arguments.has_sink() {
        return Err(usage_error("say what the sink should get, with --query, --alerts or --metric"));
    }
    let sink_files = arguments
        .sink_file()
        .into_iter()
        .flat_map(|path| ["", "-journal"].map(|end| format!("{}{end}", path.display()).into()));
    let options = FollowOptions {
        paths: expanded(&arguments.paths).into_iter().filter(|path| path != "-").collect(),
        ignored: sink_files.collect(),
        listen: arguments.listen.map(|port| Listen::new(port, arguments.token.clone())).transpose()?,
        brokers: arguments.brokers()?,
        commit_rules: arguments.commit_rules.clone(),
        import: arguments.reading.options()?,
    };
    let progress = Progress::default();
    cancel_on_interrupt(&progress);
    let mut follower = Follower::start(&arguments.archive, &options, &progress)?;
    let mut sink = arguments.has_sink().then(|| arguments.sink(&follower)).transpose()?;
    if arguments.paths.iter().any(|path| path == "-") {
        follower.add_stream("standard input", io::stdin())?;
    }
    if let Some((port, listen)) = follower.port().zip(options.listen) {
        let token = if arguments.token.is_none() { format!(" with the token {}", listen.token) } else { String::new() };
        tell("listening", &format!("http://127.0.0.1:{port}/{token}"));
    }
    for broker in options.brokers.iter().filter(|_| follower.is_connected()) {
        tell("listening", &broker.to_string());
    }

    let (mut total, mut has_news) = (ImportReport::default(), true);
    loop {
        if let Some(sink) = sink.as_mut().filter(|_| has_news) {
            sink.update(&follower.archive()?)?.iter().for_each(|warning| tell("warning", warning));
        }
        let Some(report) = follower.next_commit(&progress)? else { break };
        describe(&report);
        has_news = report.counts.added > 0;
        total.absorb(ImportReport { alerts: Vec::new(), sources: Vec::new(), ..report });
    }
    if let Some(sink) = sink {
        sink.finish(&follower.archive()?)?.iter().for_each(|warning| tell("warning", warning));
    }
    match (arguments.has_sink() && arguments.sink_file().is_none(), out.is_json) {
        (true, _) => tell("done", &counts_text(total.counts)),
        (false, true) => out.json(&total)?,
        (false, false) => out.line(&counts_text(total.counts))?,
    }
    if !total.errors.is_empty() {
        bail!("{} could not be read, as said above", counted(total.errors.len() as u64, "source"));
    }
    if total.counts.rejected > 0 && total.counts.rejected == total.counts.read {
        bail!("no record was usable. `eventcloud rejected` lists them");
    }
    Ok(())
}

fn describe(report: &ImportReport) {
    report.sources.iter().for_each(|source| tell("following", &format!("{}: {}", source.name, source.reading)));
    report.warnings.iter().for_each(|warning| tell("warning", warning));
    report.errors.iter().for_each(|error| tell("error", error));
    for record in &report.first_rejected {
        tell("rejected", &format!("{}, line {}: {}", record.file, record.line, record.reason));
    }
    report.alerts.iter().for_each(|change| tell("note", &change.to_string()));
}
