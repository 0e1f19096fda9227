//! Windows event logs. Each record is rendered as the XML that Windows shows, and read like that.

use std::io::BufReader;

use evtx::EvtxParser;

use super::pump::Pump;
use super::tape::Tape;
use super::xml::XmlReader;
use super::{RecordReader, Source};
use crate::error::Error;

pub(super) fn reader(source: &Source) -> Pump {
    let file = source.clone();
    Pump::start(source.name(), move |outlet| {
        let mut parser = EvtxParser::from_read_seek(BufReader::new(file.open_file()?)).map_err(|error| {
            Error::input(
                file.name(),
                None,
                format!("this event log cannot be read ({error}). Save it again in Event Viewer"),
            )
        })?;
        let mut read = super::Records::default();
        for (number, record) in (1..).zip(parser.records()) {
            match record {
                Ok(record) => {
                    let mut reader = XmlReader::of_documents(Tape::over(&record.data));
                    while reader.read(&mut read)? {}
                    read.renumber(number);
                    outlet.records.append(&mut read);
                }
                Err(error) => {
                    let reason = "this part of the event log is damaged. Save the log again in Event Viewer";
                    outlet.records.reject(number, reason.into(), &error.to_string());
                }
            }
            outlet.flow()?;
        }
        Ok(())
    })
}
