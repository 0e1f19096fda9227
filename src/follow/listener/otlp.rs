//! The answers that an OpenTelemetry exporter expects of OTLP over HTTP. The JSON reader knows the layout of its bodies.

use std::collections::BTreeMap;

use hyper::{Response, StatusCode};
use serde_json::json;
use serde_json::value::RawValue;

use super::answer::{Refusal, response};
use crate::import::ImportReport;

/// One kind of telemetry.
#[derive(Clone, Copy)]
pub(super) struct Signal {
    path: &'static str,
    /// The members of a request, one within the other, that lead to its records.
    nesting: [&'static str; 3],
    /// The member of an answer that counts the records which were not taken.
    rejected: &'static str,
}

const SIGNALS: [Signal; 2] = [
    Signal { path: "/v1/logs", nesting: ["resourceLogs", "scopeLogs", "logRecords"], rejected: "rejectedLogRecords" },
    Signal { path: "/v1/traces", nesting: ["resourceSpans", "scopeSpans", "spans"], rejected: "rejectedSpans" },
];

type Object<'a> = BTreeMap<String, &'a RawValue>;

impl Signal {
    pub fn at(path: &str) -> Option<Self> {
        SIGNALS.into_iter().find(|signal| path.ends_with(signal.path))
    }

    /// Whether an export has any records. `None` for another body, which is answered as at any other path.
    pub fn has_records(self, body: &[u8]) -> Option<bool> {
        let request: Object<'_> = serde_json::from_slice(body).ok()?;
        let is_export = request.is_empty() || request.contains_key(self.nesting[0]);
        is_export.then(|| !is_empty(&request, &self.nesting))
    }

    pub fn answer(self, report: &ImportReport) -> Response<String> {
        let body = match report.counts.rejected {
            0 => json!({}),
            rejected => {
                let reason =
                    report.first_rejected.first().map_or("`eventcloud rejected` lists them", |record| &record.reason);
                // Protobuf's JSON has a 64-bit number as a string.
                json!({"partialSuccess": {self.rejected: rejected.to_string(), "errorMessage": reason}})
            }
        };
        response(StatusCode::OK, &body)
    }

    /// An exporter logs the `message` of a status.
    pub fn refusal(refusal: &Refusal) -> Response<String> {
        let mut body = refusal.body();
        body["message"] = refusal.reason.clone().into();
        response(refusal.status, &body)
    }
}

/// False also where the layout is not as expected, since that is the reader's to judge.
fn is_empty(object: &Object<'_>, nesting: &[&str]) -> bool {
    let [member, deeper @ ..] = nesting else { return false };
    let Some(list) = object.get(*member) else { return true };
    serde_json::from_str::<Vec<Object<'_>>>(list.get())
        .is_ok_and(|items| items.iter().all(|item| is_empty(item, deeper)))
}
