//! A report's answers, and the files in which they are handed over.

mod block;
mod page;
mod workbook;

use std::path::Path;

pub(crate) use block::{Block, KeyFigure};

use crate::error::{Error, Result};
use crate::export::write_file;
use crate::files::extension;
use crate::progress::Progress;

pub(crate) struct Document {
    pub title: String,
    /// The period, and where the events are from.
    pub subtitle: String,
    pub sections: Vec<Section>,
}

/// The answer to one part.
pub(crate) struct Section {
    pub title: String,
    /// The user's own words.
    pub text: String,
    /// How many were found, and by which filters.
    pub subject: String,
    pub blocks: Vec<Block>,
    /// Why there is no answer.
    pub problem: Option<String>,
}

impl Document {
    pub const EXTENSIONS: [&str; 2] = ["html", "xlsx"];

    /// Writes a page or a workbook, by the extension. A failure leaves an older file as it was.
    pub fn save(&self, path: &Path, progress: &Progress) -> Result<()> {
        match extension(path).as_str() {
            "html" | "htm" => {
                let page = page::html(self)?;
                write_file(path, progress, |out| out.write_all(page.as_bytes()))
            }
            "xlsx" => write_file(path, progress, |out| workbook::write(out, self, progress)),
            _ => {
                let problem = "a report cannot be written in this format. End the name in .html or .xlsx";
                Err(Error::input(&path.display().to_string(), None, problem))
            }
        }
    }

    /// One for each part that has no answer.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |(number, section): (usize, &Section)| {
            Some(format!("part {number} ({}) has no answer: {}", section.title, section.problem.as_ref()?))
        };
        (1..).zip(&self.sections).filter_map(warning).collect()
    }
}

impl Section {
    pub fn problem_text(&self) -> Option<String> {
        let problem = crate::wording::with_plain_quotes(self.problem.as_ref()?);
        Some(format!("This part no longer fits the archive, and has no answer: {problem}"))
    }

    pub fn picture(&self) -> Option<&str> {
        self.blocks.iter().find_map(|block| if let Block::Picture(svg) = block { Some(svg.as_str()) } else { None })
    }

    /// With tabs between the cells of a table, which is what spreadsheets take from the clipboard.
    pub fn clipboard_text(&self, progress: &Progress) -> Result<String> {
        let guarded = |text: &str| crate::format::formula_guard::guarded(text).into_owned();
        let text = |block: &Block| {
            Ok(match block {
                Block::Heading(text) | Block::Paragraph(text) | Block::Note(text) => guarded(text) + "\n",
                Block::Figures(figures) => figures
                    .iter()
                    .map(|figure| format!("{}\t{}\n", guarded(&figure.label), guarded(&figure.value)))
                    .collect(),
                Block::Table(table) | Block::Data(table) => table.clipboard_text(progress)?,
                Block::Picture(_) => String::new(),
            })
        };
        let texts: Vec<String> = self.blocks.iter().map(text).collect::<Result<_>>()?;
        Ok(Vec::from_iter(texts.into_iter().filter(|text| !text.is_empty())).join("\n"))
    }
}
