//! The commands, and the flags of those that change an archive. The comments here are the program's help.

use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueEnum};

use super::{
    alerts, chart, check, clocks, compare, export, findings, flow, follow, kept, patterns, query, report, search, show,
    story, table, waterfall,
};
use crate::simulate::{Scenario, Simulation};
use crate::{DecimalMark, ImportOptions, Zone};

const EXAMPLES: &str = "\
Examples:
  eventcloud demo
  eventcloud import shop.ecloud export/ --auto
  eventcloud import orders.ecloud orders.csv --key OrderId
  eventcloud search orders.ecloud 'Vienna London duration>2d'
  eventcloud table orders.ecloud --in OrderId --by Carrier --measure 'avg(duration)' -o carriers.csv";

const QUERY_HELP: &str = "\
Queries:
  Vienna London             both words; also OR, NOT, -word and (brackets)
  \"Jane Smith\"  10.0.0.1    a phrase; pasted text needs no escaping
  Mega*  Tosulumn~1  /E[0-9]+/   wildcard, fuzzy, regular expression
  Location:Vienna           the attribute has the word
  Carrier=MegaTrans         the whole value; also !=
  Costs>2500  duration>2d   attributes and metrics; also Costs:[1000 TO 2000]
  same(a b)                 all on one event
  a -> b within 24h         in this order
  *                         everything";

/// Search, correlate and measure event archives. Without a command, opens the window.
#[derive(Parser)]
#[command(name = "eventcloud", version, after_help = EXAMPLES)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// An archive to open, or event files to import
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Open the Medicare sample; with no display, print a search and a table from it
    Demo(Demo),
    /// Add event files to an archive, creating it if need be
    Import(Import),
    /// Keep importing from growing files, folders, standard input, HTTP or an MQTT broker
    Follow(Box<follow::Arguments>),
    /// List an archive's sources, types, attributes, correlations and metrics
    Info(Info),
    /// Find events and whole cases
    #[command(after_help = QUERY_HELP)]
    Search(search::Arguments),
    /// Show an event with its instances, or an instance with its events and metrics
    Show(show::Arguments),
    /// Tabulate the hits of a search, one by one or in groups
    #[command(after_help = QUERY_HELP)]
    Table(table::Arguments),
    /// Draw a metric over the hits of a search, as PNG or SVG
    #[command(after_help = QUERY_HELP)]
    Chart(chart::Arguments),
    /// Write the matching events, or all events of the matching cases, to a file
    #[command(after_help = QUERY_HELP)]
    Export(export::Arguments),
    /// List the variants, steps and paths of the matching cases with their waits, or draw the map
    #[command(after_help = QUERY_HELP)]
    Flow(flow::Arguments),
    /// Say what goes with the hits of a search, or with a large number
    #[command(after_help = QUERY_HELP)]
    Findings(findings::Arguments),
    /// Set two selections side by side: metrics, paths, and what tells them apart
    #[command(after_help = QUERY_HELP)]
    Compare(compare::Arguments),
    /// List the message patterns of the matching events, or how they changed
    #[command(after_help = QUERY_HELP)]
    Patterns(patterns::Arguments),
    /// List a trace's nested spans with self time and the critical path, or draw them as PNG or SVG
    Waterfall(waterfall::Arguments),
    /// Say which logs come from a clock that is off, and correct it
    Clocks(clocks::Arguments),
    /// Write the stars and notes in time order, as Markdown or as a table
    Story(story::Arguments),
    /// Ask how much and when: windows, latencies, visits and segments
    #[command(after_help = query::STAGES_HELP)]
    Query(query::Arguments),
    /// List the raised alerts
    Alerts(alerts::Arguments),
    /// Answer a report afresh as a page or a workbook, or list the reports and saved searches
    Report(report::Arguments),
    /// List the stars and notes, or put one on an event or an instance
    Notes(kept::Notes),
    /// Print the model, replace it, or propose shapes and correlations
    Model(Model),
    /// Change a source's type field, time field or zone, without its file
    Reread(Reread),
    /// Take an import back
    Remove(Remove),
    /// Copy an archive safely, also while it is being written
    Backup(Backup),
    /// List the records that could not be imported
    Rejected(Rejected),
    /// Verify the stored events and the indexes against a recomputation
    Check(check::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions {
        /// The shell that is to load it
        shell: clap_complete::Shell,
    },
    /// Write seeded synthetic events
    Simulate(Simulate),
}

#[derive(Args)]
pub(super) struct Demo {
    /// Where to build the sample [default: in your cache folder]
    pub archive: Option<PathBuf>,
}

#[derive(Args)]
pub(super) struct Import {
    /// The archive's folder, by convention NAME.ecloud
    pub archive: PathBuf,
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Take the proposed shapes of tables, their joins and the case, and say what was taken
    #[arg(long)]
    pub auto: bool,
    /// The key of the case, where --auto would take another; implies --auto
    #[arg(long, value_name = "KEY")]
    pub case: Option<String>,
    /// A table with several rows for a key, whose values become lists; implies --auto (repeatable)
    #[arg(long, value_name = "TABLE")]
    pub lines: Vec<String>,
    /// A column by which a later row replaces an earlier one; implies --auto (repeatable)
    #[arg(long = "identity", value_name = "TABLE.COLUMN")]
    pub identities: Vec<String>,
    /// Swap this source for the files, all at once: its number, its file name, or its folder or database
    #[arg(long, value_name = "SOURCE", conflicts_with = "skip_duplicates")]
    pub replace: Option<String>,
    /// Take only the events from this time on. Partitions and row groups outside the period are not read
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Take only the events before this time; a bare date or month includes itself
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
}

#[derive(Args)]
pub(super) struct Backup {
    /// The archive's folder
    pub archive: PathBuf,
    /// A new folder for the copy, by convention NAME.ecloud
    pub target: PathBuf,
}

/// How event files are read.
#[derive(Args)]
pub(super) struct Reading {
    /// Replace the archive's model with this one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Correlate all events by this attribute (repeatable)
    #[arg(long = "key", value_name = "ATTRIBUTE")]
    pub keys: Vec<String>,
    /// Make attributes of a pattern's named groups, such as `order (?<order>\d+)` (repeatable)
    #[arg(long = "extract", value_name = "REGEX", allow_hyphen_values = true)]
    pub extractions: Vec<String>,
    /// Such as csv, json, xml, xes, ocel, w3c, access, syslog, log4j, logfmt, text, or one from the model [default: detected]
    #[arg(long, value_name = "NAME")]
    pub format: Option<String>,
    /// Such as utf-8 or windows-1252 [default: detected]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    #[command(flatten)]
    pub fields: Fields,
    /// The year of the first line, in a log whose times have none [default: from the file's date]
    #[arg(long, value_name = "YEAR", value_parser = clap::value_parser!(i16).range(1..=9999))]
    pub year: Option<i16>,
    /// The sheet of a workbook [default: the first with times]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// Leave out events that equal ones from earlier imports
    #[arg(long)]
    pub skip_duplicates: bool,
    /// The decimal mark of numbers in tables [default: detected]
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Keep the apostrophes that guard cells such as '=1+1 against spreadsheets
    #[arg(long)]
    pub raw: bool,
}

/// Where type and time come from.
#[derive(Args)]
pub(super) struct Fields {
    /// The field that holds the event's type [default: detected]
    #[arg(long, value_name = "NAME")]
    pub type_field: Option<String>,
    /// The field that holds the event's time [default: detected]
    #[arg(long, value_name = "NAME")]
    pub time_field: Option<String>,
    /// A layout such as '%d/%m/%Y %H:%M', or unix, unix-ms, unix-us, unix-ns or serial [default: detected]
    #[arg(long, value_name = "STRFTIME")]
    pub time_format: Option<String>,
    /// The zone of times that carry none [default: UTC]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<Zone>,
}

impl Fields {
    pub fn apply_to(&self, options: ImportOptions) -> ImportOptions {
        ImportOptions {
            type_field: self.type_field.clone(),
            time_field: self.time_field.clone(),
            time_format: self.time_format.clone(),
            zone: self.timezone.clone(),
            ..options
        }
    }
}

#[derive(Args)]
pub(super) struct Model {
    /// The archive's folder
    pub archive: PathBuf,
    /// Replace the model with this one, in TOML or in the thesis's XML
    #[arg(long, value_name = "FILE", conflicts_with = "suggest")]
    pub apply: Option<PathBuf>,
    /// Print the model with proposed shapes, sets and a bridge added
    #[arg(long)]
    pub suggest: bool,
}

#[derive(Args)]
pub(super) struct Reread {
    /// The archive's folder
    pub archive: PathBuf,
    /// The source's number or file name, as `info` lists them
    pub source: String,
    #[command(flatten)]
    pub fields: Fields,
}

#[derive(Args)]
pub(super) struct Remove {
    /// The archive's folder
    pub archive: PathBuf,
    /// The source's number or file name, as `info` lists them
    pub source: String,
}

impl From<Decimal> for DecimalMark {
    fn from(mark: Decimal) -> Self {
        if matches!(mark, Decimal::Comma) { Self::Comma } else { Self::Point }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Decimal {
    Point,
    Comma,
}

#[derive(Args)]
pub(super) struct Info {
    /// The archive's folder
    pub archive: PathBuf,
}

#[derive(Args)]
pub(super) struct Rejected {
    /// The archive's folder
    pub archive: PathBuf,
    /// List at most this many
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args)]
pub(super) struct Simulate {
    /// medicare, orders or clicks; shop, a folder of database tables; or incident, a folder of logs
    #[arg(value_parser = world)]
    pub scenario: World,
    /// A .xml, .jsonl or .csv file, perhaps followed by .gz; - writes JSON lines to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// How many cases: orders, visits or requests
    #[arg(long, value_name = "N", default_value_t = Simulation::SAMPLE_CASES)]
    pub cases: u64,
    /// Write this many events a second, as a live source would [default: all at once]
    #[arg(long, value_name = "N")]
    pub rate: Option<std::num::NonZeroU32>,
    /// Let each event arrive up to this much event time late
    #[arg(long, value_name = "SPAN", value_parser = query::span)]
    pub disorder: Option<std::time::Duration>,
    /// The same seed gives the same events
    #[arg(long, value_name = "S", default_value_t = Simulation::SAMPLE_SEED)]
    pub seed: u64,
    /// Also write the scenario's model to this file
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub(super) enum World {
    Events(Scenario),
    Shop,
    Incident,
}

fn world(name: &str) -> crate::Result<World> {
    match name.to_lowercase().as_str() {
        "shop" => Ok(World::Shop),
        "incident" => Ok(World::Incident),
        _ => name.parse().map(World::Events),
    }
}

/// A mistake in how the program was called, which ends it with status 2.
pub(super) fn usage_error(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{message}\n")).into()
}
