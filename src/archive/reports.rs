//! Reports: ordered lists of questions, which are answered afresh each time.

mod question;

use serde::{Deserialize, Serialize};

pub(super) use self::question::Asked;
pub(crate) use self::question::Question;
use super::Archive;
use super::notebook::{Landmarked, NamesCorrelations};
use crate::document::{Block, Document, Section};
use crate::error::{Error, Result};
use crate::event::{Time, Zone};
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::search::{Refinement, Search, Test};
use crate::sorting::Arrange;
use crate::store::Shelf;
use crate::wording::{counted, grouped};

const REPORTS: Shelf = Shelf("report");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    /// Unique in the archive, and the title of the page.
    pub name: String,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Part {
    pub title: String,
    /// The user's own words, which stand above the answer.
    pub text: String,
    pub search: Search,
    /// What is counted; `None` for events.
    pub correlation: Option<String>,
    pub question: Question,
}

/// Replaces the period of every part, if either bound is given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ReportPeriod {
    pub from: Option<Time>,
    pub to: Option<Time>,
    /// Takes the cases that began in it, so that none counts in two periods.
    pub by_start: bool,
}

impl Report {
    /// That of its first question.
    pub fn zone(&self) -> Zone {
        let asking = self.parts.iter().find(|part| part.question != Question::Text);
        asking.map(|part| part.search.zone.clone()).unwrap_or_default()
    }

    pub fn of_one(part: Part) -> Self {
        Self { name: part.title.clone(), parts: vec![Part { title: String::new(), ..part }] }
    }
}

impl Part {
    /// This part with the other's question. A title that the user wrote stays, and so does the text.
    pub fn asking_as(&self, other: &Self, archive: &Archive) -> Self {
        let is_own_title = self.title != self.question.title(archive, self.correlation.as_deref());
        let title = if is_own_title { &self.title } else { &other.title };
        Self { title: title.clone(), text: self.text.clone(), ..other.clone() }
    }
}

impl NamesCorrelations for Report {
    fn correlation_names(&mut self) -> Vec<&mut String> {
        let names =
            self.parts.iter_mut().map(|part| part.correlation.iter_mut().chain(part.search.correlation_names()));
        names.flatten().collect()
    }
}

impl ReportPeriod {
    pub fn apply_to(self, search: &mut Search, correlation: Option<&str>) {
        let asked = Search { from: self.from, to: self.to, zone: search.zone.clone(), ..Search::default() };
        let Some(words) = period_in_words(&asked) else { return };
        if !self.by_start || correlation.is_none() {
            return set_period(search, self.from, self.to);
        }
        set_period(search, None, None);
        let bounds =
            [(">=", self.from), ("<", self.to)].map(|(sign, time)| time.map(|time| format!("start{sign}{time}")));
        let began = Search::new(Vec::from_iter(bounds.into_iter().flatten()).join(" "));
        search.refinements.push(Refinement::new(format!("begun {words}"), Test::Matches(began.into())));
    }
}

fn set_period(search: &mut Search, from: Option<Time>, to: Option<Time>) {
    (search.from, search.to) = (from, to);
    search.within.iter_mut().for_each(|scope| set_period(scope, from, to));
}

impl Archive {
    /// By name.
    pub(crate) fn reports(&self) -> Result<Vec<Report>> {
        let stored: Vec<Landmarked<Report>> = self.snapshot.store.kept(REPORTS)?;
        let mut reports = Vec::from_iter(stored.into_iter().map(|stored| self.with_present_names(stored)));
        reports.arrange_by_key(|report| report.name.to_lowercase());
        Ok(reports)
    }

    /// The report of this name, in another case if need be.
    pub(crate) fn report(&self, name: &str) -> Result<Option<Report>> {
        let mut reports = self.reports()?;
        reports.arrange_by_key(|report| report.name != name.trim());
        Ok(reports.into_iter().find(|report| report.name.to_lowercase() == name.trim().to_lowercase()))
    }

    pub(crate) fn save_report(&self, report: &Report) -> Result<()> {
        if report.name.trim().is_empty() {
            return Err(Error::Request("the name is empty. Give one to find the report by".into()));
        }
        self.snapshot.store.keep(REPORTS, &report.name, &self.landmarked(report.clone())?, None)
    }

    pub(crate) fn remove_report(&self, name: &str) -> Result<()> {
        self.snapshot.store.discard(REPORTS, name).map(drop)
    }

    /// The new one is stored before the old one goes, so that a failure loses neither.
    pub(crate) fn rename_report(&self, old: &str, new: &str) -> Result<()> {
        let Some(report) = self.report(old)?.filter(|report| report.name != new) else { return Ok(()) };
        self.save_report(&Report { name: new.to_owned(), parts: report.parts })?;
        self.remove_report(&report.name)
    }

    /// Creates the report if need be. A saved table of that name becomes its first part, or the report would hide it.
    pub(crate) fn add_to_report(&self, name: &str, part: Part) -> Result<()> {
        let mut report = match self.report(name)? {
            Some(report) => report,
            None => {
                let saved =
                    self.saved()?.into_iter().filter(|saved| saved.name == name.trim() && saved.table.is_some());
                Report { name: name.trim().to_owned(), parts: saved.map(|saved| self.part_of_saved(&saved)).collect() }
            }
        };
        report.parts.push(part);
        self.save_report(&report)
    }

    /// A question with the title that it has until the user writes one.
    pub(crate) fn part(&self, search: &Search, correlation: Option<&str>, question: Question) -> Part {
        let (title, correlation) = (question.title(self, correlation), correlation.map(str::to_owned));
        Part { title, text: String::new(), search: search.clone(), correlation, question }
    }

    pub(crate) fn part_of_saved(&self, saved: &super::Saved) -> Part {
        match &saved.table {
            Some(table) => self.part(&saved.search, table.correlation.as_deref(), Question::Table(table.clone())),
            None => self.part(&saved.search, saved.correlation.as_deref(), Question::List),
        }
    }

    /// A part that cannot be answered says so in its place, and spoils no other.
    pub(crate) fn answer_report(&self, report: &Report, period: ReportPeriod, progress: &Progress) -> Result<Document> {
        let sections = report.parts.iter().par_map(|part| self.answer_part(part, period, progress)).collect();
        progress.check()?;
        let zone = report.zone();
        let info = self.info();
        let days = info.start.zip(info.end).map(|(start, end)| [start, end].map(|time| zone.clock_at(time).date()));
        let days = days.map_or(String::new(), |[first, last]| format!(" from {first} to {last}"));
        let asked = Search { from: period.from, to: period.to, zone: zone.clone(), ..Search::default() };
        let source = format!("{}, which holds {}{days}", self.name(), counted(info.events, "event"));
        let facts = period_in_words(&asked).into_iter().chain([source, format!("times in {zone}")]);
        Ok(Document {
            title: report.name.clone(),
            subtitle: crate::wording::capitalised(&Vec::from_iter(facts).join(" · ")),
            sections,
        })
    }

    pub(crate) fn answer_part(&self, part: &Part, period: ReportPeriod, progress: &Progress) -> Section {
        let (title, text) = (part.title.clone(), part.text.clone());
        match self.blocks(part, period, progress) {
            Ok((subject, blocks)) => Section { title, text, subject, blocks, problem: None },
            Err(error) => {
                let problem = if let Error::Syntax(error) = error { error.problem } else { error.to_string() };
                Section { title, text, subject: String::new(), blocks: Vec::new(), problem: Some(problem) }
            }
        }
    }

    /// With what they are about, in words.
    fn blocks(&self, part: &Part, period: ReportPeriod, progress: &Progress) -> Result<(String, Vec<Block>)> {
        if part.question == Question::Text {
            return Ok(Default::default());
        }
        let (mut search, correlation) = (part.search.clone(), part.correlation.as_deref());
        period.apply_to(&mut search, correlation);
        let results = &self.search(&search)?;
        let (found, all) = results.counts_in(correlation)?;
        let mut blocks = part.question.blocks(&Asked { archive: self, results, correlation, progress })?;
        blocks.extend(results.hints().iter().map(|hint| Block::Note(hint.clone())));
        let all_text = self.noun(correlation).counted(all);
        let count = if found == all { all_text } else { format!("{} of {all_text}", grouped(found)) };
        Ok((Vec::from_iter([count].into_iter().chain(filters_in_words(&search))).join(" · "), blocks))
    }
}

/// Midnights are written as days, and the last of those is included.
fn period_in_words(search: &Search) -> Option<String> {
    let [from, to] = search.period_texts();
    match (from.is_empty(), to.is_empty()) {
        (true, true) => None,
        (false, true) => Some(format!("from {from}")),
        (true, false) => Some(format!("up to {to}")),
        (false, false) => Some(format!("from {from} to {to}")),
    }
}

fn filters_in_words(search: &Search) -> Vec<String> {
    let query = Some(search.query.trim()).filter(|query| !["", "*"].contains(query));
    let scope = search.within.as_deref().map(filters_in_words).filter(|words| !words.is_empty());
    let filters = [
        query.map(|query| format!("matching {query}")),
        (!search.types.is_empty()).then(|| format!("with {}", search.types.join(" or "))),
        period_in_words(search).map(|words| format!("active {words}")),
        search.last.map(|last| format!("the last {}", grouped(last as u64))),
        scope.map(|words| format!("within ({})", words.join(", "))),
    ];
    filters.into_iter().flatten().chain(search.refinements.iter().map(ToString::to_string)).collect()
}
