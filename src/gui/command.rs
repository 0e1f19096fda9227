//! What views ask of the application, and how its long jobs end.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::ColorImage;
use resvg::tiny_skia::{IntSize, Pixmap};

use super::dialogs::{Dialog, ImportRequest};
use super::following::FollowRequest;
use super::status_bar::Status;
use super::workspace::Opened;
use crate::chart::save_picture;
use crate::export::write_file;
use crate::simulate::Scenario;
use crate::suggest::Choices;
use crate::warning::Warning;
use crate::wording::counted;
use crate::{Archive, Chart, ImportOptions, ImportReport, ModelFile, Progress, Result, Results, Table, Writer, Zone};
use crate::{Error, Part, Report, ReportPeriod};

/// Views queue these, and the application acts after the frame.
pub(super) enum Command {
    /// An archive to open, or event files to import.
    Open(Vec<PathBuf>),
    /// Asks for a file that continues or replaces one of the open archive.
    ImportNewer,
    OpenSample(Scenario),
    /// Writes a sample's files into a folder of this name, and asks to import them.
    OpenSampleFiles(&'static str, fn(&Path) -> Result<()>),
    /// The archive, and where its copy goes.
    BackUp(PathBuf, PathBuf),
    Forget(PathBuf),
    CloseArchive,
    Show(Dialog),
    /// The dialog of the newest source with this name.
    ShowSource(String),
    CloseDialog,
    /// `choices` are the user's corrections of what is proposed.
    Import {
        request: Box<ImportRequest>,
        choices: Box<Choices>,
        /// The warnings that the dialog has shown, and that need no second look.
        seen: Vec<Warning>,
        skips_duplicates: bool,
    },
    AskToFollow,
    Follow(Box<FollowRequest>),
    StopFollowing,
    Change(Change),
    Export(Export, PathBuf),
    Copy(Arc<Table>),
    CopyPart(Archive, Box<Part>),
    Say(Status),
    ToggleTheme,
    SetZone(Zone),
}

/// Something that can be written to a file.
#[derive(Clone)]
pub(super) enum Export {
    Table(Arc<Table>),
    /// All events of the hits in a correlation, or the events that are hits.
    Events(Arc<Results>, Option<String>),
    /// The same events, with their instances.
    Lake(Arc<Results>, Option<String>),
    Chart(Arc<Chart>),
    Report(Archive, Box<Report>, ReportPeriod),
    /// The picture in a part's answer.
    Drawing(Archive, Box<Part>),
    /// As Markdown, with its times in this zone.
    Story(Archive, Zone),
    /// A part of the window, as it was.
    Screen(Arc<ColorImage>),
}

impl Export {
    pub fn write(&self, path: &Path, progress: &Progress) -> Result<Done> {
        let (what, warnings) = match self {
            Self::Table(table) => {
                (table.save(path, false, progress).map(|()| counted(table.row_count() as u64, "row"))?, Vec::new())
            }
            Self::Chart(chart) => (chart.save(path).map(|()| "the chart".into())?, Vec::new()),
            Self::Report(archive, report, period) => {
                let document = archive.answer_report(report, *period, progress)?;
                document.save(path, progress)?;
                (counted(document.sections.len() as u64, "part"), document.warnings())
            }
            Self::Drawing(archive, part) => {
                let section = archive.answer_part(part, ReportPeriod::default(), progress);
                let none =
                    || section.problem.clone().unwrap_or("this has no drawing. Save it as it is on screen".into());
                save_picture(section.picture().ok_or_else(|| Error::Request(none()))?, path)?;
                ("the picture".into(), Vec::new())
            }
            Self::Story(archive, zone) => {
                let markdown = archive.story(None, None)?.markdown(zone);
                (
                    write_file(path, progress, |out| out.write_all(markdown.as_bytes()))
                        .map(|()| "the story".into())?,
                    Vec::new(),
                )
            }
            Self::Screen(image) => (save_screen(image, path).map(|()| "the picture".into())?, Vec::new()),
            Self::Lake(results, correlation) => {
                let report = results.export_lake(correlation.as_deref(), path, progress)?;
                (format!("{} and their cases", counted(report.written, "event")), report.warnings)
            }
            Self::Events(results, correlation) => {
                let report = results.export_events(correlation.as_deref(), path, false, progress)?;
                (counted(report.written, "event"), report.warnings)
            }
        };
        let done = format!("Wrote {what} to {}", path.display());
        Ok(Done::Said(if warnings.is_empty() {
            Status::Done(done)
        } else {
            Status::Warned([vec![done], warnings].concat())
        }))
    }
}

fn save_screen(image: &ColorImage, path: &Path) -> Result<()> {
    if crate::files::extension(path) != "png" {
        return Err(Error::input(
            &path.display().to_string(),
            None,
            "a picture of the screen is a PNG. End the name in .png",
        ));
    }
    let size = IntSize::from_wh(image.width() as u32, image.height() as u32);
    let pixels = size.and_then(|size| Pixmap::from_vec(image.as_raw().to_vec(), size));
    write_file(path, &Progress::default(), |out| {
        out.write_all(&pixels.ok_or(io::ErrorKind::InvalidData)?.encode_png().map_err(io::Error::other)?)
    })
}

/// A change to the open archive that needs no file. Sources are named by id.
pub(super) enum Change {
    Model(ModelFile),
    Reread(i64, Box<ImportOptions>),
    Remove(i64),
}

impl Change {
    pub fn make(self, path: &Path, progress: &Progress) -> Result<Done> {
        let mut writer = Writer::open_existing(path)?;
        let (done, warnings) = match self {
            Self::Model(model) => ("Applied the model".into(), writer.apply_model(&model, progress)?),
            Self::Reread(source, options) => {
                ("Read the source again".into(), writer.reread(&source.to_string(), &options, progress)?)
            }
            Self::Remove(source) => {
                let (removed, warnings) = writer.remove(&source.to_string(), progress)?;
                (format!("Removed {}", counted(removed, "event")), warnings)
            }
        };
        let status = if warnings.is_empty() { Status::Done(done) } else { Status::Warned(warnings) };
        Ok(Done::opened(writer.finish(progress)?, status, None))
    }
}

/// How a long job ended.
pub(super) enum Done {
    Opened(Box<Opened>, Status, Option<Box<ImportReport>>),
    /// The open archive, with more events.
    Grown(Box<Opened>),
    /// Files that are ready to be imported.
    Written(PathBuf),
    /// With what it is, in words.
    Copied(String, String),
    Said(Status),
}

impl Done {
    pub fn opened(archive: Archive, status: Status, report: Option<Box<ImportReport>>) -> Self {
        Self::Opened(Opened::new(archive).into(), status, report)
    }
}
