//! The answer to one part, as it will stand on the page.

use egui::{Align, ColorImage, Image, Layout, RichText, ScrollArea, TextureHandle, TextureOptions, Ui};

use crate::chart::pixels_of;
use crate::document::{Block, KeyFigure, Section};
use crate::gui::jobs::Latest;
use crate::gui::theme::{bold, palette, regular};
use crate::gui::widgets::{busy_ui, error_ui, one_line, sentence, title, warning_ui, weak};
use crate::gui::workspace::ViewContext;
use crate::wording::counted;
use crate::{Error, Part, Progress, ReportPeriod, Result, Table};

const ROWS: usize = 8;
const COLUMNS: usize = 10;
/// Every graphics card takes a texture of this size.
const LONGEST_SIDE: f32 = 2000.0;
const HIGHEST_PICTURE: f32 = 440.0;

#[derive(Default)]
pub(super) struct Preview(Latest<(Part, ReportPeriod, u64), Vec<Piece>>);

enum Piece {
    Heading(String),
    Text(String),
    Note(String),
    Problem(String),
    Figures(Vec<KeyFigure>),
    /// The headings, then the rows. Each cell with whether it is a number.
    Rows(Vec<Vec<(String, bool)>>),
    Picture(TextureHandle),
}

impl Preview {
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, part: &Part, period: ReportPeriod) {
        // Typing in the title or the words changes no answer.
        let question = Part { title: String::new(), text: String::new(), ..part.clone() };
        self.0.ask(context.jobs, &(question, period, context.generation), || {
            let (archive, window) = (context.archive.clone(), ui.ctx().clone());
            move |(part, period, _): (Part, ReportPeriod, u64), progress: &Progress| {
                pieces(archive.answer_part(&part, period, progress), &window)
            }
        });
        busy_ui(ui, self.0.is_pending() && self.0.value.is_none());
        self.0.error.iter().for_each(|error| error_ui(ui, error));
        for (index, piece) in self.0.value.iter().flatten().enumerate() {
            ui.push_id(index, |ui| piece.ui(ui));
        }
    }
}

fn pieces(section: Section, window: &egui::Context) -> Result<Vec<Piece>> {
    let mut pieces = vec![section.problem_text().map_or(Piece::Note(section.subject), Piece::Problem)];
    for block in section.blocks {
        match block {
            Block::Heading(text) => pieces.push(Piece::Heading(text)),
            Block::Paragraph(text) => pieces.push(Piece::Text(text)),
            Block::Note(text) => pieces.push(Piece::Note(sentence(&text))),
            Block::Figures(figures) => pieces.push(Piece::Figures(figures)),
            Block::Table(table) => pieces.extend(table_pieces(&table)?),
            Block::Data(_) => {}
            Block::Picture(svg) => {
                let pixels = pixels_of(&svg, LONGEST_SIDE).map_err(|error| Error::Request(error.to_string()))?;
                let size = [pixels.width(), pixels.height()].map(|length| length as usize);
                let image = ColorImage::from_rgba_premultiplied(size, pixels.data());
                pieces.push(Piece::Picture(window.load_texture("part", image, TextureOptions::LINEAR)));
            }
        }
    }
    Ok(pieces)
}

fn table_pieces(table: &Table) -> Result<Vec<Piece>> {
    let (columns, rows) = (&table.columns()[..table.columns().len().min(COLUMNS)], table.rows(0..ROWS)?);
    let is_number = |column: usize| rows.iter().any(|row| row[column].is_figure());
    let headings = columns.iter().enumerate().map(|(index, column)| (one_line(&column.name, 30), is_number(index)));
    let texts = rows.iter().map(|row| {
        let cells = row.iter().zip(columns).enumerate();
        cells
            .map(|(index, (cell, column))| {
                (one_line(&column.scale.show_neatly(cell, &table.zone), 60), is_number(index))
            })
            .collect()
    });
    let more = [(table.row_count() - rows.len(), "more row"), (table.columns().len() - columns.len(), "more column")];
    let more = Vec::from_iter(
        more.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count as u64, noun)),
    );
    let note = (!more.is_empty()).then(|| Piece::Note(format!("And {}", more.join(" and "))));
    Ok([Piece::Rows([headings.collect()].into_iter().chain(texts).collect())].into_iter().chain(note).collect())
}

impl Piece {
    fn ui(&self, ui: &mut Ui) {
        let palette = palette(ui);
        match self {
            Self::Heading(text) => _ = title(ui, one_line(text, 200), 13.0),
            Self::Text(text) => _ = ui.label(one_line(text, 2000)),
            Self::Note(text) => _ = weak(ui, one_line(text, 600)),
            Self::Problem(text) => warning_ui(ui, text),
            Self::Figures(figures) => {
                ui.horizontal_wrapped(|ui| {
                    for figure in figures {
                        weak(ui, one_line(&figure.label, 60));
                        title(ui, one_line(&figure.value, 60), 13.0);
                        ui.add_space(10.0);
                    }
                });
            }
            Self::Rows(rows) => {
                ScrollArea::horizontal().show(ui, |ui| {
                    ui.horizontal_top(|ui| {
                        (0..rows[0].len()).for_each(|column| column_ui(ui, rows, column, palette.strong))
                    });
                });
            }
            Self::Picture(texture) => {
                let room = egui::vec2(ui.available_width(), HIGHEST_PICTURE);
                let image = Image::new(texture).fit_to_exact_size(room).bg_fill(crate::gui::theme::PAPER);
                ui.add(image.corner_radius(4).alt_text("Picture"));
            }
        }
    }
}

fn column_ui(ui: &mut Ui, rows: &[Vec<(String, bool)>], column: usize, heading_colour: egui::Color32) {
    let font = |row: usize| if row == 0 { bold(12.0) } else { regular(12.0) };
    let width = |(index, row): (usize, &Vec<(String, bool)>)| {
        ui.painter().layout_no_wrap(row[column].0.clone(), font(index), heading_colour).size().x
    };
    let size = egui::vec2(rows.iter().enumerate().map(width).fold(0.0, f32::max) + 8.0, 0.0);
    ui.allocate_ui_with_layout(size, Layout::top_down(if rows[0][column].1 { Align::Max } else { Align::Min }), |ui| {
        ui.set_width(size.x);
        ui.spacing_mut().item_spacing.y = 4.0;
        for (index, row) in rows.iter().enumerate() {
            let text = RichText::new(&row[column].0).font(font(index));
            ui.label(if index == 0 { text.color(heading_colour) } else { text });
        }
    });
}
