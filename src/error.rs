//! Errors that name the place and the way out.

use std::fmt;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use unicode_width::UnicodeWidthStr;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The message is written for the person at the keyboard.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An event file or a model cannot be used as it is.
    #[error("{file}{}: {problem}", line.map_or(String::new(), |line| format!(", line {line}")))]
    Input {
        /// The file's name as the user gave it.
        file: String,
        /// Where the fault is, counted from 1, if it has one place.
        line: Option<u64>,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// A query or an expression cannot be read.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The operating system refused.
    #[error("cannot {action} {}: {}", path.display(), explain(cause))]
    Io {
        /// What was tried, such as `read`.
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The folder cannot be used as an archive.
    #[error("{}: {problem}", path.display())]
    Archive {
        /// The archive's folder.
        path: PathBuf,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The request names something that does not exist, or cannot be met.
    #[error("{0}")]
    Request(String),
    /// What the archive has stored is not as it was written.
    #[error("the archive is damaged: {0}. `eventcloud check` lists all damage; restore the archive from a copy")]
    Damaged(String),
    /// The database or an index failed.
    #[error("{0}")]
    Storage(String),
    /// The user stopped the job.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    pub(crate) fn input(file: &str, line: Option<u64>, problem: impl Into<String>) -> Self {
        Self::Input { file: file.to_owned(), line, problem: problem.into() }
    }

    pub(crate) fn archive(path: &Path, problem: impl Into<String>) -> Self {
        Self::Archive { path: path.to_owned(), problem: problem.into() }
    }

    /// For `map_err`: adds the action and the path to a bare I/O error.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// Whether Windows refuses because another program has the file open, locked or mapped.
pub(crate) fn is_in_use(cause: &io::Error) -> bool {
    cfg!(windows) && matches!(cause.raw_os_error(), Some(32 | 33 | 1224))
}

fn explain(cause: &io::Error) -> String {
    match cause.kind() {
        _ if is_in_use(cause) => "another program has it open. Close it there, and try again".into(),
        io::ErrorKind::PermissionDenied if cfg!(windows) => {
            "permission denied. Close it if another program has it open, or check its access rights".into()
        }
        io::ErrorKind::InvalidFilename => "the system does not allow this name. Choose a shorter or plainer one".into(),
        io::ErrorKind::NotFound => "no such file or folder. Check the path".into(),
        io::ErrorKind::PermissionDenied => "permission denied. Check its access rights".into(),
        io::ErrorKind::ReadOnlyFilesystem => {
            "the place is read-only. Check its access rights, or choose another".into()
        }
        io::ErrorKind::StorageFull => "the disk is full. Free some space and try again".into(),
        _ => cause.to_string(),
    }
}

/// A mistake in a query or an expression, with its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct SyntaxError {
    /// The whole text that was read.
    pub text: String,
    /// The faulty bytes of `text`.
    pub span: Range<usize>,
    /// What is wrong, and what to do about it.
    pub problem: String,
}

impl SyntaxError {
    pub(crate) fn new(text: &str, span: Range<usize>, problem: impl Into<String>) -> Self {
        Self { text: text.to_owned(), span, problem: problem.into() }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.text.replace(['\n', '\r', '\t'], " ");
        let before = line.get(..self.span.start).unwrap_or_default();
        let faulty = line.get(self.span.clone()).unwrap_or_default();
        let column = before.chars().count() + 1;
        let indent = " ".repeat(before.width());
        let carets = "^".repeat(faulty.width().max(1));
        write!(f, "at column {column}: {}\n  {line}\n  {indent}{carets}", self.problem)
    }
}
