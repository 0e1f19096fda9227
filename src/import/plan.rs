//! Looks at the sources before anything is written, so that bad input leaves no trace.

use std::path::Path;

use super::bundle::Intake;
use super::revise::ModelChange;
use super::slice::Slice;
use super::survey::{Surveyed, survey};
use super::{ImportOptions, SampledSource, day_and_month, sample_files, sample_store};
use crate::error::{Error, Result};
use crate::event::ImpliedSet;
use crate::files::DATABASE_FILE;
use crate::format::{LeftOut, Source, lake};
use crate::model::{Model, ModelFile, Shaping};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::sorting::Arrange;
use crate::store::Store;
use crate::suggest::{Choices, Tables};
use crate::warning::Warning;

/// Sources whose format, type and time have been settled, ready to be imported.
pub struct ImportPlan {
    pub(crate) sources: Vec<Surveyed>,
    /// Why the other sources cannot be read.
    pub(crate) errors: Vec<String>,
    /// `None` unless the sources are a bundle of logs.
    pub(crate) left_out: Option<Vec<LeftOut>>,
    pub(crate) model: ModelChange,
    pub(super) skips_duplicates: bool,
    pub(super) replaces: Option<String>,
    /// The proposals that were taken, and what could not be decided about them.
    pub(super) taken: Vec<String>,
    pub(super) warnings: Vec<Warning>,
    pub(super) passed_over: u64,
    /// Until the shapes are settled, and each source has its sieve.
    slice: Option<Slice>,
}

impl ImportPlan {
    /// Examines each source, for an import into `archive`, which need not exist yet.
    ///
    /// It fails if the model is broken, or if no source can be read.
    pub fn new(
        archive: impl AsRef<Path>,
        sources: &[Source],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<Self> {
        let (mut plan, mut model, store) = Self::surveyed(archive.as_ref(), sources, options, progress)?;
        let mut order = Vec::new();
        if options.auto {
            let tables = Tables::new(plan.sample(store.as_ref(), progress)?)?;
            let proposed = tables.propose(&model, &Choices::of(options, &tables)?, false, progress)?;
            plan.taken = proposed.taken(&tables);
            plan.warnings = proposed.questions.iter().map(Warning::from).collect();
            (plan.model.file, model, order) = (Some(proposed.model_file), proposed.model, proposed.import_order);
        }
        if let Some(mut slice) = plan.slice.take().filter(|_| !plan.sources.is_empty()) {
            plan.sources = slice.apply(plan.sources, &model.shaping, progress)?;
            plan.warnings.append(&mut slice.warnings);
            // Two periods of one file may overlap in any way, which its beginning cannot tell.
            let stored: foldhash::HashSet<&str> =
                store.iter().flat_map(|own| &own.sources).map(|own| &*own.name).collect();
            let is_stored = |source: &Surveyed| stored.contains(source.detected.source.name());
            plan.skips_duplicates |= plan.replaces.is_none() && plan.sources.iter().any(is_stored);
        }
        // Look-ups go first, so that events are made once. Then steps on one day keep the order of the process.
        let places: foldhash::HashMap<&str, usize> = order.iter().map(String::as_str).zip(0..).collect();
        plan.sources.arrange_by_key(|source| {
            let name = source.detected.source.name();
            (!model.shaping.shape_for(name).is_some_and(|shape| shape.is_lookup()), places.get(name).copied())
        });
        Ok(plan)
    }

    /// The plan before any proposal, with the model that it would leave, and the archive's store if it has one.
    pub(crate) fn surveyed(
        archive: &Path,
        sources: &[Source],
        options: &ImportOptions,
        progress: &Progress,
    ) -> Result<(Self, Model, Option<Store>)> {
        let most_events = if options.auto { usize::MAX } else { 0 };
        let store =
            archive.join(DATABASE_FILE).is_file().then(|| Store::open(archive, None, most_events)).transpose()?;
        let model_text = store.as_ref().map_or(Ok(String::new()), Store::model_text)?;
        let earlier = store.as_ref().map_or(&[][..], |store| &store.sources);
        if let Some(name) = &options.replace {
            let missing = || Error::archive(archive, "there is no such archive, and so no source to replace");
            super::removal::sources_named(store.as_ref().ok_or_else(missing)?, name, true)?;
        }
        // What a lake knows of its cases is better than any proposal.
        let of_lake = sources.first().filter(|_| options.auto && model_text.trim().is_empty()).and_then(lake::model_of);
        let given_model = options.model.clone().map(Ok).or_else(|| of_lake.map(ModelFile::read)).transpose()?;
        let file = given_model.clone().unwrap_or_else(|| ModelFile::new("the archive's model", &model_text));
        let (text_formats, shaping) = (file.text_formats()?, file.shaping()?);
        let options =
            &ImportOptions { like_earlier: options.like_earlier || options.replace.is_some(), ..options.clone() };

        let survey_as = |source: &Source, time_format: Option<&str>| {
            let own = time_format.map(|format| ImportOptions { time_format: Some(format.into()), ..options.clone() });
            survey(source, own.as_ref().unwrap_or(options), &text_formats, earlier, progress)
        };
        let survey_one = |source: &Source, time_format: Option<&str>| {
            day_and_month::by_partition(survey_as(source, time_format)?, &survey_as)
        };
        let mut slice = Slice::of(options)?.filter(|_| !sources.is_empty());
        let chosen = slice.as_mut().map(|slice| slice.choose(sources, &shaping, &survey_one, progress)).transpose()?;

        let (mut intake, mut members) = (Intake::default(), Vec::new());
        for source in chosen.as_deref().unwrap_or(sources) {
            match parts(source, options, &shaping, &mut intake.left_out, progress) {
                Ok(parts) => members.extend(parts),
                Err(error @ (Error::Input { .. } | Error::Io { .. })) => intake.fail(None, error),
                Err(error) => return Err(error),
            }
        }
        let outcomes = members.iter().par_map(|member| survey_one(member, None));
        for (member, outcome) in members.iter().zip(outcomes) {
            match outcome {
                Ok(source) => intake.surveyed.push(source),
                Err(error @ (Error::Input { .. } | Error::Io { .. })) => intake.fail(Some(member), error),
                Err(error) => return Err(error),
            }
        }
        intake.surveyed = day_and_month::by_siblings(intake.surveyed, &survey_as)?;
        let is_bundle = intake.is_bundle();
        if is_bundle && options.auto {
            intake.leave_out_strays(&shaping);
        }
        if is_bundle {
            let in_year = |source: &Source, year| {
                survey(source, &ImportOptions { year: Some(year), ..options.clone() }, &text_formats, earlier, progress)
            };
            intake.align_years(in_year, progress)?;
        }
        let (mut errors, Intake { mut surveyed, left_out, .. }) = (intake.take_errors(is_bundle), intake);
        // The files of one import spell their levels alike.
        let case = surveyed.iter().find_map(|source| source.reading.level_case);
        surveyed.iter_mut().for_each(|source| source.reading.level_case = source.reading.level_case.and(case));
        if surveyed.is_empty() && !errors.is_empty() {
            let several =
                |errors: &[Error]| Error::Request(errors.iter().map(Error::to_string).collect::<Vec<_>>().join("\n"));
            return Err(if errors.len() == 1 { errors.remove(0) } else { several(&errors) });
        }
        let keys = options.keys.iter().map(|key| ImpliedSet {
            name: key.clone(),
            attribute: key.clone(),
            keeps_placeholders: false,
        });
        let sets = surveyed.iter().flat_map(|source| source.reading.standard.sets.clone()).chain(keys).collect();
        let change = ModelChange { file: given_model, sets, extractions: options.extractions.clone() };
        let model = change.apply_to(&model_text, earlier)?;
        let plan = Self {
            sources: surveyed,
            errors: errors.iter().map(Error::to_string).collect(),
            left_out: is_bundle.then_some(left_out),
            model: change,
            skips_duplicates: options.skip_duplicates,
            replaces: options.replace.clone(),
            taken: Vec::new(),
            warnings: Vec::new(),
            passed_over: slice.as_ref().map_or(0, |slice| slice.passed_over),
            slice,
        };
        Ok((plan, model, store))
    }

    /// The first rows of its sources, and then of the archive's tables, which they may join.
    pub(crate) fn sample(&self, store: Option<&Store>, progress: &Progress) -> Result<Vec<SampledSource>> {
        let mut sampled = sample_files(&self.sources, store.map_or(Ok(1), Store::next_source_id)?, progress)?;
        if let Some(store) = store.filter(|_| sampled.iter().any(SampledSource::is_table)) {
            sampled.extend(sample_store(store, progress)?);
        }
        Ok(sampled)
    }
}

/// The members of a container. The sheets of a workbook are tables of their own where they are to be shaped.
fn parts(
    source: &Source,
    options: &ImportOptions,
    shaping: &Shaping,
    left_out: &mut Vec<LeftOut>,
    progress: &Progress,
) -> Result<Vec<Source>> {
    let members = source.members(left_out, progress)?;
    if options.sheet.is_none() && (options.auto || !shaping.shapes.is_empty()) {
        let tables = Vec::from_iter(members.iter().flat_map(Source::own_tables));
        if options.auto || tables.iter().any(|table| shaping.shape_for(table.name()).is_some()) {
            return Ok(tables);
        }
    }
    Ok(members)
}
