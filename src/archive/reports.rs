//! Reports: ordered lists of questions, which are answered afresh each time.

use serde::{Deserialize, Serialize};

use super::{Archive, CauseQuestion, LogQuestion, PatternQuestion, ProcessQuestion, Results};
use crate::document::Block;
use crate::error::Result;
use crate::progress::Progress;
use crate::search::Search;
use crate::store::Shelf;

const REPORTS: Shelf = Shelf("report");

/// What a part of a report asks about the hits of its search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Question {
    Process(ProcessQuestion),
    Causes(CauseQuestion),
    Patterns(PatternQuestion),
    Logs(LogQuestion),
}

/// What a question is answered from.
pub(super) struct Asked<'a> {
    pub archive: &'a Archive,
    /// Of the part's search, in the report's period.
    pub results: &'a Results,
    /// `None` for events.
    pub correlation: Option<&'a str>,
    pub progress: &'a Progress,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub title: String,
    pub search: Search,
    pub correlation: Option<String>,
    pub question: Question,
}

impl Archive {
    pub(crate) fn part(&self, search: &Search, correlation: Option<&str>, question: Question) -> Part {
        let title = match &question {
            Question::Process(question) => question.title("cases"),
            Question::Causes(question) => question.title("cases"),
            Question::Patterns(question) => question.title("cases"),
            Question::Logs(question) => question.title("cases"),
        };
        Part { title, search: search.clone(), correlation: correlation.map(str::to_owned), question }
    }

    pub(crate) fn add_to_report(&self, name: &str, part: Part) -> Result<()> {
        self.snapshot.store.keep(REPORTS, name, &[part], None)
    }

    pub(crate) fn blocks(&self, part: &Part, progress: &Progress) -> Result<Vec<Block>> {
        let results = &self.search(&part.search)?;
        let asked = &Asked { archive: self, results, correlation: part.correlation.as_deref(), progress };
        match &part.question {
            Question::Process(question) => question.blocks(asked),
            Question::Causes(question) => question.blocks(asked),
            Question::Patterns(question) => question.blocks(asked),
            Question::Logs(question) => question.blocks(asked),
        }
    }
}
