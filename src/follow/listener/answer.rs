//! What a sender is told.

use hyper::header::{self, HeaderValue};
use hyper::{Response, StatusCode};
use serde_json::json;

use crate::error::Error;
use crate::import::ImportReport;
use crate::store::RejectedRecord;
use crate::wording::shortened;

/// Of a rejected record's characters. The archive keeps them all.
const MOST_ECHOED: usize = 300;

/// Why a request was not stored.
pub(super) struct Refusal {
    pub status: StatusCode,
    pub reason: String,
}

impl Refusal {
    pub fn new(status: StatusCode, reason: impl Into<String>) -> Self {
        Self { status, reason: reason.into() }
    }

    pub fn busy() -> Self {
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "the archive cannot take this now, and nothing was stored. Send it again",
        )
    }

    /// The way out that a reader names is one for files, so it is replaced.
    pub fn unreadable(error: &Error) -> Self {
        let said = error.to_string();
        let fault = said.rsplit_once(". ").map_or(said.as_str(), |(fault, _)| fault);
        Self::new(StatusCode::BAD_REQUEST, format!("{fault}. Nothing was stored; mend the body and send it again"))
    }

    pub fn body(&self) -> serde_json::Value {
        json!({"error": self.reason})
    }
}

pub(super) fn of_report(report: ImportReport) -> Response<String> {
    let is_unusable = report.counts.added + report.counts.duplicates == 0;
    let mut body = json!(report.counts);
    body["warnings"] = json!(report.warnings);
    let brief = |record: RejectedRecord| RejectedRecord { raw: shortened(&record.raw, MOST_ECHOED).into(), ..record };
    body["first_rejected"] = json!(report.first_rejected.into_iter().take(20).map(brief).collect::<Vec<_>>());
    response(if is_unusable { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK }, &body)
}

pub(super) fn response(status: StatusCode, body: &serde_json::Value) -> Response<String> {
    let of_status = match status {
        StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
        StatusCode::METHOD_NOT_ALLOWED => Some((header::ALLOW, "POST")),
        StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
        _ => None,
    };
    // After a refusal, the rest of its body may still be on the way.
    let closing = (status != StatusCode::OK).then_some((header::CONNECTION, "close"));
    let headers = [(header::CONTENT_TYPE, "application/json")].into_iter().chain(of_status).chain(closing);
    let mut response = Response::new(format!("{body}\n"));
    *response.status_mut() = status;
    response.headers_mut().extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
