//! Every command and flag. The comments here are the program's help.

use std::path::PathBuf;

use anyhow::Result;
use clap::error::ErrorKind;
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::simulate::{SAMPLE_CASES, SAMPLE_SEED, Scenario};
use crate::{DecimalMark, ImportOptions, Period, Rank, Search, Sort, Zone};

const EXAMPLES: &str = "\
Examples:
  eventcloud demo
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
    /// List an archive's sources, types, attributes, correlations and metrics
    Info(Info),
    /// Find events and whole cases
    #[command(after_help = QUERY_HELP)]
    Search(SearchCommand),
    /// Show an event with its instances, or an instance with its events and metrics
    Show(Show),
    /// Tabulate the hits of a search, one by one or in groups
    #[command(after_help = QUERY_HELP)]
    Table(Table),
    /// Print the model, replace it, or propose correlations
    Model(Model),
    /// Change a source's type field, time field or zone, without its file
    Reread(Reread),
    /// Take an import back
    Remove(Remove),
    /// List the records that could not be imported
    Rejected(Rejected),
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
    /// Replace the archive's model with this one
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    /// Correlate all events by this attribute (repeatable)
    #[arg(long = "key", value_name = "ATTRIBUTE")]
    pub keys: Vec<String>,
    /// Make attributes of a pattern's named groups, such as 'order (?<order>\d+)' (repeatable)
    #[arg(long = "extract", value_name = "REGEX", allow_hyphen_values = true)]
    pub extractions: Vec<String>,
    /// csv, json, xml, xes, mxml, ocel, access, syslog, log4j, logfmt, text, or one from the model [default: detected]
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
    /// Print the model with proposed sets and a bridge added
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

/// The flags that every command with a query shares.
#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub(super) struct Filters {
    /// Only hits of this rank: 1 events, 2 sets, 3 bridges (repeatable)
    #[arg(long = "rank", value_name = "1|2|3", value_delimiter = ',')]
    pub ranks: Vec<Rank>,
    /// Only instances of this set or bridge (repeatable)
    #[arg(long = "in", value_name = "CORRELATION")]
    pub correlations: Vec<String>,
    /// Only events of this type, and instances that hold one (repeatable)
    #[arg(long = "type", value_name = "TYPE")]
    pub types: Vec<String>,
    /// Only events from this time on, and instances that hold one
    #[arg(long, value_name = "TIME")]
    pub from: Option<String>,
    /// Only events before this time; a bare date includes that day
    #[arg(long, value_name = "TIME")]
    pub to: Option<String>,
    /// Only the N hits that start latest, for events and for each correlation
    #[arg(long, value_name = "N")]
    pub last: Option<usize>,
    /// Only hits of this other query; --last then applies to it
    #[arg(long, value_name = "QUERY", allow_hyphen_values = true)]
    pub within: Option<String>,
    /// The zone in which times are read and shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    pub timezone: Zone,
}

#[derive(Args)]
pub(super) struct SearchCommand {
    /// The archive's folder
    pub archive: PathBuf,
    /// What to find; * matches everything
    #[arg(allow_hyphen_values = true)]
    pub query: String,
    /// How many hits to list
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub limit: usize,
    /// How many hits to pass over first
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub offset: usize,
    /// Order by time, a metric or an attribute [default: relevance]
    #[arg(long, value_name = "NAME[:desc]")]
    pub sort: Option<Sort>,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub(super) struct Show {
    /// The archive's folder
    pub archive: PathBuf,
    /// An event's id, or CORRELATION=KEY
    #[arg(value_name = "ID | CORRELATION=KEY")]
    pub subject: String,
    /// Which instance, counted from the earliest, if several have the key
    #[arg(long, value_name = "N")]
    pub nth: Option<std::num::NonZeroUsize>,
    /// The zone in which times are shown
    #[arg(long, value_name = "ZONE", default_value = "UTC", allow_hyphen_values = true)]
    pub timezone: Zone,
}

#[derive(Args)]
pub(super) struct Table {
    /// The archive's folder
    pub archive: PathBuf,
    /// Which hits to tabulate
    #[arg(allow_hyphen_values = true, default_value = "*")]
    pub query: String,
    /// Group by this expression (repeatable)
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub by: Vec<String>,
    /// Compute this aggregate for each group, such as avg(duration) (repeatable) [default: count()]
    #[arg(long = "measure", value_name = "EXPR", allow_hyphen_values = true)]
    pub measures: Vec<String>,
    /// Show this expression for each hit, instead of the usual columns (repeatable)
    #[arg(long = "column", value_name = "EXPR", allow_hyphen_values = true, conflicts_with_all = ["by", "measures"])]
    pub columns: Vec<String>,
    /// Order hits by time, a metric or an attribute, or groups by a column
    #[arg(long, value_name = "NAME[:desc]")]
    pub sort: Option<Sort>,
    /// Write to a .csv, .tsv, .json or .md file; - writes CSV to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Do not guard text such as =1+1 against spreadsheets with an apostrophe
    #[arg(long)]
    pub raw: bool,
    #[command(flatten)]
    pub filters: Filters,
}

#[derive(Args)]
pub(super) struct Simulate {
    /// medicare
    pub scenario: Scenario,
    /// A .xml, .jsonl or .csv file, perhaps followed by .gz
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// How many cases; each order is six events
    #[arg(long, value_name = "N", default_value_t = SAMPLE_CASES)]
    pub cases: u64,
    /// The same seed gives the same events
    #[arg(long, value_name = "S", default_value_t = SAMPLE_SEED)]
    pub seed: u64,
    /// Also write the scenario's model to this file
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
}

/// A mistake in how the program was called, which ends it with status 2.
pub(super) fn usage_error(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ValueValidation, format!("{message}\n")).into()
}

impl Filters {
    pub fn search(&self, query: &str, sort: Option<&Sort>) -> Result<Search> {
        // A query may begin with a hyphen, so a mistyped flag would otherwise be searched for.
        if query.starts_with("--") && !query.contains(char::is_whitespace) {
            return Err(usage_error(format!(
                "there is no flag {query}. See --help, or search for it as '\"{query}\"'"
            )));
        }
        let period = |text: &Option<String>| {
            text.as_deref().map(|text| Period::parse(text, &self.timezone).map_err(usage_error)).transpose()
        };
        let filtered = Search {
            query: query.to_owned(),
            ranks: self.ranks.clone(),
            correlations: self.correlations.clone(),
            types: self.types.clone(),
            from: period(&self.from)?.map(Period::start),
            to: period(&self.to)?.map(Period::upper_bound),
            last: self.last,
            within: None,
            sort: sort.cloned(),
            zone: self.timezone.clone(),
        };
        Ok(match &self.within {
            Some(scope) => Search {
                within: Some(Search { query: scope.clone(), ..filtered.clone() }.into()),
                last: None,
                ..filtered
            },
            None => filtered,
        })
    }
}
