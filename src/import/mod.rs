//! The pipeline: read, store, then hand each batch to the event services.

mod account;
mod bundle;
mod choose;
mod chunks;
mod currencies;
mod day_and_month;
mod duplicates;
mod extract;
mod interpret;
mod live;
mod model_warnings;
mod options;
mod overlap;
mod partition_time;
mod pipeline;
mod plan;
mod prepare;
mod profile;
mod reinterpret;
mod removal;
mod replacing;
mod report;
mod reshape;
mod revise;
mod service;
pub(crate) mod shape;
mod slice;
mod survey;
mod tables;
mod time_reader;
mod transfer;
mod validate;

pub(crate) use bundle::{are_mixed_logs, files_by_format};
pub(crate) use chunks::chunks;
pub(crate) use extract::{columns_to_read, extract};
pub(crate) use live::{Admission, LiveSource, is_alike};
pub use options::{DecimalMark, ImportOptions};
pub(crate) use pipeline::Pipeline;
pub use plan::ImportPlan;
pub use report::{ImportReport, SourceReport};
pub(crate) use revise::ModelChange;
pub use service::{Commit, Delivery, EventService, TouchedInstance};
pub(crate) use survey::{Surveyed, survey};
pub(crate) use tables::{SampledSource, sample_files, sample_store};

/// Large enough to compress well, small enough that showing one event decodes little.
pub(crate) const BATCH_RECORDS: usize = 1 << 14;
pub(crate) const BATCH_BYTES: usize = 16 << 20;

/// The events that records would become, with no archive.
#[cfg(test)]
pub(crate) fn prepare_in_memory(
    reading: &crate::event::Reading,
    records: &crate::format::Records,
) -> crate::Result<crate::event::Batch> {
    let accepted: Vec<_> = records.iter().filter(|record| record.rejection().is_none()).collect();
    Ok(interpret::Interpreter::new(reading, 1)?.batch(records, &accepted).0)
}
