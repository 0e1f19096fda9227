//! Takes only one period from the sources, and reads as little else as it can.
//!
//! Files are passed over by their partitions, and Parquet's row groups by their statistics. What is then read goes
//! through a `sieve`, which alone decides on a record.

mod sieve;

use foldhash::{HashMap, HashSet};

pub(super) use self::sieve::Sieve;
use super::partition_time::{Partition, Stretch, ZONE_SLACK, table_of};
use super::survey::Surveyor;
use super::{ImportOptions, Surveyed, chunks};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::event::{Reading, Time, Zone};
use crate::format::{Extent, Footer, Records, Source};
use crate::model::Shaping;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::warning::Warning;
use crate::wording::counted;

/// So many records of a file show whether its partition is named after their times.
const PROBED_RECORDS: usize = 1024;

pub(super) struct Slice {
    period: Stretch,
    zone: Zone,
    /// Whether shapes are yet to be proposed, so that any table may turn out to be a look-up.
    is_open: bool,
    /// The time field by which row groups were chosen before their file's own survey.
    assumed: HashMap<String, String>,
    /// The tables of which files were passed over for their partitions, and how many files that were.
    pruned: HashSet<String>,
    pub passed_over: u64,
    pub warnings: Vec<Warning>,
}

impl Slice {
    /// `None` if everything is wanted.
    pub fn of(options: &ImportOptions) -> Result<Option<Self>> {
        let period = Stretch(options.from.map_or(i64::MIN, Time::micros), options.to.map_or(i64::MAX, Time::micros));
        if period.0 >= period.1 {
            return Err(Error::Request("the period ends before it begins. Swap its two times".into()));
        }
        Ok((options.from.is_some() || options.to.is_some()).then(|| Self {
            period,
            zone: options.zone.clone().unwrap_or_default(),
            is_open: options.auto,
            assumed: HashMap::default(),
            pruned: HashSet::default(),
            passed_over: 0,
            warnings: Vec::new(),
        }))
    }

    /// The sources that may have something of the period, before any is unpacked or surveyed.
    pub fn choose(
        &mut self,
        sources: &[Source],
        shaping: &Shaping,
        survey: Surveyor<'_>,
        progress: &Progress,
    ) -> Result<Vec<Source>> {
        let is_shaped = |source: &Source| shaping.shape_for(source.name()).is_some();
        let partitions = self.trusted_partitions(sources, shaping, survey, progress)?;
        let (mut readings, mut chosen) = (HashMap::<u64, Option<Reading>>::default(), vec![None; sources.len()]);
        progress.begin("Finding the period", sources.len() as u64);
        // Those inside go first, so that it is one of theirs that shows which column is the time.
        let mut order = Vec::from_iter(
            (0..sources.len()).map(|own| (partitions[own].is_none_or(|own| own.meets(self.period)), own)),
        );
        order.arrange_by_key(|(is_inside, _)| !is_inside);
        for (is_inside, number) in order {
            let (source, partition) = (&sources[number], partitions[number]);
            progress.check()?;
            progress.advance(1);
            // A partition that was cut in another zone can reach a little into the period, which a footer shows.
            if !is_inside && !partition.is_some_and(|own| own.meets(self.period.widened(ZONE_SLACK))) {
                continue;
            }
            let may_narrow = !is_inside || (!self.is_open && !is_shaped(source));
            let narrowed = may_narrow.then(|| Footer::of(source)).flatten().and_then(|footer| {
                let like_others = readings.entry(footer.schema_digest()).or_insert_with(|| {
                    survey(&source.with_row_groups(self.likely_groups(&footer)), None).ok().map(|own| own.reading)
                });
                let reading = like_others.as_ref()?;
                Some((Sieve::new(self.period, reading, None, None)?.row_groups(&footer)?, reading.time_field.clone()?))
            });
            match narrowed {
                Some((groups, _)) if groups.is_empty() => {}
                Some((groups, time_field)) => {
                    self.assumed.insert(source.name().to_owned(), time_field);
                    chosen[number] = Some(source.with_row_groups(groups));
                }
                None => chosen[number] = is_inside.then(|| source.clone()),
            }
        }
        for number in (0..sources.len()).filter(|&own| chosen[own].is_none() && partitions[own].is_some()) {
            self.passed_over += 1;
            self.pruned.insert(table_of(sources[number].name()).to_owned());
        }
        let chosen = Vec::from_iter(chosen.into_iter().flatten());
        if chosen.is_empty() { Err(self.nothing_there()) } else { Ok(chosen) }
    }

    /// Where to look first, while it is not known which column is the time: where any timestamp is in the period.
    fn likely_groups(&self, footer: &Footer) -> Vec<usize> {
        let is_likely = |&group: &usize| {
            (0..footer.column_count()).any(|column| match footer.extent(group, column) {
                Some(Extent::Instants([least, greatest]) | Extent::Clocks([least, greatest])) => {
                    self.period.meets(Stretch(least, greatest.saturating_add(1)))
                }
                _ => false,
            })
        };
        ((0..footer.group_count()).find(is_likely).unwrap_or(0)..footer.group_count()).collect()
    }

    /// Each source's partition, unless its table's partitions are named after something other than the events' times.
    fn trusted_partitions(
        &mut self,
        sources: &[Source],
        shaping: &Shaping,
        survey: Surveyor<'_>,
        progress: &Progress,
    ) -> Result<Vec<Option<Partition>>> {
        let is_lookup = |source: &Source| shaping.shape_for(source.name()).is_some_and(|shape| shape.is_lookup());
        let partition = |source: &Source| Partition::of(source.name(), &self.zone).filter(|_| !is_lookup(source));
        let mut partitions: Vec<_> = sources.iter().map(partition).collect();
        let mut tables = std::collections::BTreeMap::<&str, Vec<(usize, Partition)>>::new();
        for (number, partition) in partitions.iter().enumerate() {
            let files = partition.map(|own| (tables.entry(table_of(sources[number].name())).or_default(), own));
            files.into_iter().for_each(|(files, own)| files.push((number, own)));
        }
        for (table, files) in
            tables.into_iter().filter(|(_, files)| files.iter().any(|(_, own)| !own.meets(self.period)))
        {
            progress.check()?;
            let nearest = files.iter().min_by_key(|(_, own)| own.distance_to(self.period));
            let misfit = nearest.and_then(|&(number, own)| {
                let surveyed = survey(&sources[number], None).ok()?;
                let sieve =
                    Sieve::new(self.period, &surveyed.reading, shaping.shape_for(sources[number].name()), None)?;
                let records = chunks(surveyed.open(&Progress::default(), "").ok()?, PROBED_RECORDS).next()?.ok()?;
                let is_stray = |micros: i64| !own.is_near(micros);
                records
                    .iter()
                    .filter_map(|record| sieve.time_of(record))
                    .any(is_stray)
                    .then_some(surveyed.reading.time_field)?
            });
            if let Some(field) = misfit {
                files.iter().for_each(|&(number, _)| partitions[number] = None);
                let files = counted(files.len() as u64, "file");
                let remark = format!(
                    "the partitions of {table} do not follow `{field}`, so all its {files} were looked into. {}",
                    Advice::OTHER_TIME_FIELD
                );
                self.warnings.push(remark.into());
            } else if let Some((_, closest)) = nearest.filter(|(_, own)| self.is_open && !own.meets(self.period)) {
                // It may be a look-up that was copied on some other day. If it is not, the sieve drops it.
                files.iter().filter(|(_, own)| own == closest).for_each(|&(number, _)| partitions[number] = None);
            }
        }
        Ok(partitions)
    }

    /// Gives each source its sieve, now that shapes are settled, and drops those of which nothing is left.
    pub fn apply(&mut self, sources: Vec<Surveyed>, shaping: &Shaping, progress: &Progress) -> Result<Vec<Surveyed>> {
        let sifted: Vec<_> = sources.into_iter().par_map(|source| self.sift(source, shaping, progress)).collect();
        let mut kept = Vec::new();
        for outcome in sifted {
            let (source, warnings) = outcome?;
            kept.extend(source);
            self.warnings.extend(warnings);
        }
        let is_lookup =
            |own: &Surveyed| shaping.shape_for(own.detected.source.name()).is_some_and(|shape| shape.is_lookup());
        if kept.iter().all(is_lookup) { Err(self.nothing_there()) } else { Ok(kept) }
    }

    fn nothing_there(&self) -> Error {
        let remark = self.warnings.first().map_or(String::new(), |first| format!(" ({})", first.fact()));
        Error::Request(format!(
            "the sources have no event in that period{remark}. Check the period, and the zone in which it is meant"
        ))
    }

    fn sift(
        &self,
        mut source: Surveyed,
        shaping: &Shaping,
        progress: &Progress,
    ) -> Result<(Option<Surveyed>, Vec<Warning>)> {
        let name = &source.detected.source.name().to_owned();
        let shape = shaping.shape_for(name);
        if self.assumed.get(name).is_some_and(|field| source.reading.time_field.as_ref() != Some(field)) {
            let problem = format!("it is unclear which field is its time. {}", Advice::NAME_TIME_FIELD);
            return Err(Error::input(name, None, problem));
        }
        // The footers of Parquet's neighbours have been read.
        let slack = if source.reading.format == "parquet" { ZONE_SLACK } else { 0 };
        let partition =
            Partition::of(name, &self.zone).filter(|_| self.pruned.contains(table_of(name))).map(|own| (own, slack));
        let Some(sieve) = Sieve::new(self.period, &source.reading, shape, partition) else {
            let remark = Warning::from("it has no times, so it was taken whole".to_owned()).in_file(name);
            return Ok((Some(source), Vec::from_iter((!shape.is_some_and(|own| own.is_lookup())).then_some(remark))));
        };
        let is_whole_parquet = source.reading.format == "parquet" && !self.assumed.contains_key(name);
        if let Some(groups) =
            is_whole_parquet.then(|| sieve.row_groups(&Footer::of(&source.detected.source)?)).flatten()
        {
            source.detected.source = source.detected.source.with_row_groups(groups);
        }
        source.sieve = Some(sieve.into());
        // A source is known again by its first record, which is now the period's first.
        let (mut reader, mut records) = (source.open(progress, "Examining")?, Records::default());
        while records.len() == 0 {
            match reader.read(&mut records) {
                Ok(false) if records.len() == 0 => {
                    // A wrong guess about its times may be why nothing is left.
                    let warnings = source.warnings.into_iter().chain(records.warnings);
                    return Ok((None, warnings.map(|own| own.in_file(name)).collect()));
                }
                Ok(_) => {}
                // The import meets the fault again, and reports it.
                Err(_) => break,
            }
        }
        progress.check()?;
        if let Some(first) = records.iter().next() {
            (source.first_digest, source.is_first_accepted) = (first.digest(0), first.rejection().is_none());
        }
        Ok((Some(source), Vec::new()))
    }
}
