//! Lets through the records of one source that lie in the period.

use std::sync::Arc;

use crate::advice::Advice;
use crate::error::Result;
use crate::event::{MICROS_PER_DAY, MICROS_PER_SECOND, Reading, Time, TimeNotation, Zone, clock_from_micros};
use crate::format::{Extent, Footer, Record, RecordReader, Records};
use crate::import::partition_time::{Partition, Stretch, ZONE_SLACK};
use crate::import::time_reader::TimeReader;
use crate::model::{Output, Shape};
use crate::progress::Progress;
use crate::wording::counted;

const HOUR: i64 = 3600 * MICROS_PER_SECOND;

pub(in crate::import) struct Sieve {
    /// On the source's own clock.
    period: Stretch,
    /// The first that is filled holds the time.
    time_fields: Vec<String>,
    clock_field: Option<String>,
    is_unix: bool,
    times: TimeReader,
    /// Where neighbours were passed over by name, with how far a time may lie outside without that mattering.
    partition: Option<(Partition, i64)>,
}

impl Sieve {
    /// `None` for a source that has no period: a look-up, or one without times.
    pub(super) fn new(
        period: Stretch,
        reading: &Reading,
        shape: Option<&Shape>,
        partition: Option<(Partition, i64)>,
    ) -> Option<Self> {
        let mut reading = reading.clone();
        match shape.map(|shape| &shape.output) {
            Some(Output::Lookup { .. }) => return None,
            Some(Output::Events { time: Some(column), .. }) if reading.time_field.as_ref() != Some(column) => {
                let date_order = reading.styles.get(column).and_then(|style| style.dates).unwrap_or_default();
                reading =
                    Reading { time_field: Some(column.clone()), date_order, zone: reading.zone, ..Reading::default() };
            }
            _ => {}
        }
        let mut times = TimeReader::new(&reading).ok()?;
        times.zone = shape.and_then(|shape| shape.zone.clone()).unwrap_or(times.zone);
        let shift = shape.map_or(0, |shape| shape.clock_micros);
        Some(Self {
            period: Stretch(period.0.saturating_sub(shift), period.1.saturating_sub(shift)),
            is_unix: matches!(reading.time_notation, TimeNotation::Unix(_)),
            time_fields: [reading.time_field?].into_iter().chain(reading.other_time_fields).collect(),
            clock_field: reading.clock_field,
            times,
            partition,
        })
    }

    pub(super) fn time_of(&self, record: Record<'_>) -> Option<i64> {
        let filled = |name: &String| Some(record.field(name)?.text.trim()).filter(|text| !text.is_empty());
        let texts = || self.time_fields.iter().filter_map(filled);
        // As in an import, 0 counts only where there is no other time.
        let text = texts().find(|text| *text != "0").or_else(|| texts().next())?;
        self.times.read(text, self.clock_field.as_ref().and_then(filled)).map(|read| read.time.micros())
    }

    /// Those that may hold a record of the period. `None` if the file's statistics cannot tell for any.
    pub(super) fn row_groups(&self, footer: &Footer) -> Option<Vec<usize>> {
        let [time_field] = self.time_fields.as_slice() else { return None };
        let column = footer.column_of(time_field)?;
        let stretches =
            Vec::from_iter((0..footer.group_count()).map(|group| self.stretch(footer.extent(group, column)?)));
        let may_hold = |group: &usize| stretches[*group].is_none_or(|own| own.meets(self.period));
        stretches.iter().any(Option::is_some).then(|| (0..stretches.len()).filter(may_hold).collect())
    }

    fn stretch(&self, extent: Extent) -> Option<Stretch> {
        let read = |text: &str| self.times.read(text, None).map(|read| read.time.micros());
        let (ends, slack) = match extent {
            Extent::Instants(ends) => (ends.map(Some), 0),
            Extent::Clocks(ends) => {
                let in_zone = |end| Time::from_micros(end).map(|_| self.times.zone.micros_at(clock_from_micros(end)).0);
                // Daylight saving puts an hour out of order.
                (ends.map(in_zone), if self.times.zone == Zone::UTC { 0 } else { HOUR })
            }
            Extent::Integers(ends) if self.is_unix => (ends.map(|end| read(&end.to_string())), 0),
            Extent::Integers(_) => return None,
            // Only the ISO date at their start sorts as time does. Hours and offsets may follow it.
            Extent::Texts(ends) => {
                let day = |text: String| {
                    read(text.get(..10).filter(|day| day.parse::<jiff::civil::Date>().is_ok() && day.contains('-'))?)
                };
                (ends.map(day), MICROS_PER_DAY + 2 * ZONE_SLACK)
            }
        };
        let rest_of_day = if self.clock_field.is_some() { MICROS_PER_DAY + HOUR } else { 0 };
        Some(Stretch(ends[0]?, ends[1]?.saturating_add(rest_of_day + 1)).widened(slack))
    }

    pub fn around(self: &Arc<Self>, reader: Box<dyn RecordReader>, progress: &Progress) -> Box<dyn RecordReader> {
        let (sieve, progress) = (self.clone(), progress.clone());
        Box::new(Sifted { sieve, reader, read: Records::default(), untimed: 0, has_strays: false, progress })
    }
}

struct Sifted {
    sieve: Arc<Sieve>,
    reader: Box<dyn RecordReader>,
    read: Records,
    untimed: u64,
    /// Whether a record lay outside the time that its partition is named after.
    has_strays: bool,
    /// Much may be read before anything is let through.
    progress: Progress,
}

impl RecordReader for Sifted {
    fn read(&mut self, records: &mut Records) -> Result<bool> {
        let Self { sieve, reader, read, untimed, has_strays, progress } = self;
        progress.check()?;
        let outcome = reader.read(read);
        // A rejected record may be of the period, so it is kept.
        records.append_those(read, |record| {
            let time = sieve.time_of(record);
            *untimed += u64::from(time.is_none() && record.rejection().is_none());
            *has_strays |= time
                .zip(sieve.partition)
                .is_some_and(|(time, (own, slack))| !own.meets(Stretch(time, time + 1).widened(slack)));
            record.rejection().is_some() || time.is_some_and(|time| sieve.period.contains(time))
        });
        if matches!(outcome, Ok(false)) {
            if *untimed > 0 {
                records.warn(format!("{} without a readable time left out of the period", counted(*untimed, "record")));
            }
            if *has_strays {
                records.warn(format!(
                    "some of its times lie outside its partition, so a partition that was passed over may hold events of the period. {}",
                    Advice::PARTITION_ZONE
                ));
            }
        }
        outcome
    }
}
