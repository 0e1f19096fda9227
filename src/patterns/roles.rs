//! Which columns of a batch hold the message, the level and the outcome of its events.

use super::words::is_http_method;
use crate::event::{Batch, Column, Entry, Reading, Severity};
use crate::format::{is_text_format, plain_name};
use crate::sorting::Arrange;

// Names are compared in lower case and without punctuation. The likeliest stands first.
#[rustfmt::skip]
const MESSAGES: [&str; 16] = [
    "messagetemplate", "message", "msg", "renderedmessage", "shortmessage", "logmessage", "textpayload",
    "jsonpayloadmessage", "fieldsmessage", "recordmessage", "renderinginfomessage", "formattedmessage", "logmsg",
    "eventmessage", "nachricht", "meldung",
];
/// These are a message only beside a level. Serilog's are known by their `@`.
const DOUBTFUL_MESSAGES: [&str; 7] = ["log", "body", "text", "content", "event", "description", "line"];
const SERILOG_MESSAGES: [&str; 2] = ["@mt", "@m"];
#[rustfmt::skip]
const LEVELS: [&str; 16] = [
    "level", "severity", "loglevel", "levelname", "lvl", "severitytext", "errorseverity", "leveldisplayname",
    "renderinginfolevel", "recordlevelname", "severitylevel", "logseverity", "levelstr", "entrytype", "sev", "l",
];
/// Windows counts from 1 for critical, and OpenTelemetry to 24 for fatal.
const WINDOWS_LEVELS: [&str; 2] = ["systemlevel", "eventsystemlevel"];
const TELEMETRY_LEVEL: &str = "severitynumber";
/// These are a status of HTTP only beside a method or a path.
const DOUBTFUL_STATUSES: [&str; 5] = ["status", "statuscode", "code", "response", "responsecode"];
#[rustfmt::skip]
const STATUS_ENDINGS: [&str; 10] = [
    "httpstatus", "httpstatuscode", "responsestatus", "responsestatuscode", "resstatuscode", "scstatus",
    "httprequeststatus", "elbstatuscode", "downstreamstatus", "httpcode",
];
const REQUEST_PARTS: [&str; 8] = ["method", "path", "url", "uri", "request", "requestmethod", "requesturi", "bucket"];
const SPAN_STATUSES: [&str; 3] = ["statuscode", "tagsotelstatuscode", "attributesotelstatuscode"];
const SPAN_ERRORS: [&str; 2] = ["tagserror", "attributeserror"];

/// Whether a source's messages are the lines of a text log, with their time and level in them.
pub(crate) fn has_whole_lines(reading: &Reading) -> bool {
    is_text_format(&reading.format) && reading.standard.layout.is_none() && reading.format != "logfmt"
}

/// A column with the severity that each of its values stands for.
struct Signal<'a> {
    column: &'a Column,
    by_code: Vec<Option<Severity>>,
}

impl<'a> Signal<'a> {
    fn new(column: &'a Column, meaning: impl Fn(&str) -> Option<Severity>) -> Self {
        let own = |code: u32| column.scalars(&code).iter().filter_map(|&scalar| meaning(column.text(scalar))).max();
        Self { column, by_code: (0..column.code_count()).map(own).collect() }
    }

    fn first(signals: &[Self], row: usize) -> Option<Severity> {
        signals.iter().find_map(|signal| signal.by_code[signal.column.code(row)? as usize])
    }
}

/// The roles of a batch's columns, for the rows of one source. A row's outcome depends on its own values only, and so
/// not on which others share its batch.
pub(super) struct Roles<'a> {
    batch: &'a Batch,
    /// Numbers of columns, the likeliest first, each with whether it needs a level beside it.
    messages: Vec<(usize, bool)>,
    /// Where the message became the type: whether it needs a level beside it.
    type_as_message: Option<bool>,
    /// Whether messages have a header.
    pub are_lines: bool,
    /// Syslog and the journal give all that a program prints one priority, whatever it says.
    is_carrier: bool,
    level_of_type: Vec<Option<Severity>>,
    /// What the type spells, if it is not from a level's field.
    spelled_by_type: Vec<Option<Severity>>,
    levels: Vec<Signal<'a>>,
    statuses: Vec<Signal<'a>>,
    doubtful_statuses: Vec<Signal<'a>>,
    request_parts: Vec<&'a Column>,
    span_outcomes: Vec<Signal<'a>>,
}

/// Where a row's message is.
#[derive(Clone, Copy)]
pub(super) enum MessagePlace {
    Cell { column: usize, code: u32 },
    Type(u32),
}

impl<'a> Roles<'a> {
    pub fn new(batch: &'a Batch, reading: &Reading) -> Self {
        let names: Vec<&str> = batch.column_names().collect();
        let plain: Vec<String> = names.iter().map(|name| plain_name(name)).collect();
        let named = |wanted: &[&str]| {
            let with_name = |wanted: &&str| {
                let mut found =
                    Vec::from_iter((0..names.len()).filter(|&own| [&*plain[own], names[own]].contains(wanted)));
                found.arrange_by_key(|&own| names[own]);
                found
            };
            Vec::from_iter(wanted.iter().flat_map(with_name))
        };
        let signals = |columns: Vec<usize>, meaning: &dyn Fn(&str) -> Option<Severity>| {
            Vec::from_iter(columns.into_iter().map(|column| Signal::new(&batch.columns[column], meaning)))
        };
        let (layout, is_text) =
            (reading.standard.layout.as_deref().unwrap_or_default(), is_text_format(&reading.format));
        let type_field = plain_name(reading.type_field.as_deref().unwrap_or_default());
        let has_level_type = LEVELS.contains(&&*type_field) || !reading.standard.type_names.is_empty();

        let declared = names.iter().position(|name| Some(*name) == reading.standard.message_field.as_deref());
        let sure = declared.into_iter().chain(named(&SERILOG_MESSAGES)).chain(named(&MESSAGES));
        let doubtful = named(&DOUBTFUL_MESSAGES).into_iter().map(|column| (column, !is_text));
        let is_message = |names: &[&str]| names.contains(&&*type_field);

        let level = |text: &str| match text.parse::<u32>() {
            Ok(number) if layout == "Get-WinEvent" => Severity::of_windows_level(number),
            _ => Severity::of_level(text),
        };
        let numbered = |meaning: fn(u32) -> Option<Severity>| move |text: &str| meaning(text.parse().ok()?);
        let mut levels = signals(named(&LEVELS), &level);
        levels.extend(signals(named(&WINDOWS_LEVELS), &numbered(Severity::of_windows_level)));
        levels.extend(signals(named(&[TELEMETRY_LEVEL]), &numbered(Severity::of_telemetry_number)));

        let is_status = |own: &usize| STATUS_ENDINGS.iter().any(|ending| plain[*own].ends_with(ending));
        let mut statuses = Vec::from_iter((0..names.len()).filter(is_status));
        statuses.arrange_by_key(|&own| names[own]);

        let is_span = ["OTLP spans", "Jaeger", "Zipkin"].contains(&layout);
        let span_status = |text: &str| match text.to_ascii_lowercase().trim_start_matches("status_code_") {
            "error" => Some(Severity::Error),
            "2" if is_span => Some(Severity::Error),
            "1" | "ok" if is_span => Some(Severity::Info),
            _ => None,
        };
        let is_raised = |text: &str| (!text.eq_ignore_ascii_case("false")).then_some(Severity::Error);
        let mut span_outcomes = signals(named(&SPAN_ERRORS), &is_raised);
        span_outcomes.extend(signals(named(&SPAN_STATUSES), &span_status));
        span_outcomes.extend(signals(named(if layout == "CloudTrail" { &["errorcode"] } else { &[] }), &is_raised));

        let level_of_type = |name: &str| match name.parse() {
            Ok(number) if type_field == TELEMETRY_LEVEL => Severity::of_telemetry_number(number),
            _ => Severity::of_level(name).filter(|_| has_level_type),
        };
        Self {
            batch,
            messages: sure.map(|column| (column, false)).chain(doubtful).collect(),
            type_as_message: is_message(&MESSAGES).then_some(false).or(is_message(&DOUBTFUL_MESSAGES).then_some(true)),
            are_lines: has_whole_lines(reading) || ["Docker", "CRI"].contains(&layout),
            is_carrier: reading.format.starts_with("syslog") || layout == "journald",
            level_of_type: batch.head.type_names.iter().map(level_of_type).collect(),
            spelled_by_type: batch.head.type_names.iter().map(Severity::of_type).collect(),
            levels,
            statuses: signals(statuses, &numbered(Severity::of_http_status)),
            doubtful_statuses: signals(named(&DOUBTFUL_STATUSES), &numbered(Severity::of_http_status)),
            request_parts: named(&REQUEST_PARTS).into_iter().map(|column| &batch.columns[column]).collect(),
            span_outcomes,
        }
    }

    /// What a field of the row calls its level.
    pub fn level(&self, row: usize) -> Option<Severity> {
        self.level_of_type[self.batch.head.types[row] as usize].or_else(|| Signal::first(&self.levels, row))
    }

    pub fn message(&self, row: usize, has_level: bool) -> Option<MessagePlace> {
        let cell = |&(column, needs_level): &(usize, bool)| {
            let values = &self.batch.columns[column];
            let code = *values.scalars(&values.code(row)?).first()?;
            let is_message = !needs_level || (has_level && values.entry(code) == Entry::Text);
            is_message.then_some(MessagePlace::Cell { column, code })
        };
        let as_type = self.type_as_message.filter(|needs_level| has_level || !needs_level);
        self.messages.iter().find_map(cell).or(as_type.map(|_| MessagePlace::Type(self.batch.head.types[row])))
    }

    /// `level` is from a field. `header` is from the message, and `hint` from its first word.
    pub fn severity(
        &self,
        row: usize,
        level: Option<Severity>,
        header: Option<Severity>,
        hint: Option<Severity>,
    ) -> Option<Severity> {
        let is_request = || {
            is_http_method(self.batch.event_type(row)) || self.request_parts.iter().any(|part| part.code(row).is_some())
        };
        let answer = Signal::first(&self.statuses, row)
            .or_else(|| Signal::first(&self.doubtful_statuses, row).filter(|_| is_request()));
        let outcome = Signal::first(&self.span_outcomes, row).max(answer);
        match level {
            Some(_) if self.is_carrier => level.max(header).max(outcome),
            Some(_) => level,
            None => header.or(self.spelled_by_type[self.batch.head.types[row] as usize]).or(outcome.max(hint)),
        }
    }
}
