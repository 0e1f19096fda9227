//! A report as a workbook, with a sheet for each part.

use std::io::{self, Write};

use rust_xlsxwriter::{Format, Image, Workbook, Worksheet, XlsxError};

use super::{Block, Document, Section};
use crate::chart::png_of;
use crate::export::workbook::{check_size, save, set_widths, write_rows};
use crate::progress::Progress;
use crate::wording::with_plain_quotes;

const LONGEST_SHEET_NAME: usize = 31;
/// Text runs on into the empty cells beside it, so a paragraph is cut into lines about as wide as a screen.
const LINE_CHARACTERS: usize = 120;
const PICTURE_PIXELS: f64 = 900.0;
const ROW_PIXELS: f64 = 20.0;

pub(super) fn write(out: &mut (dyn Write + Send), document: &Document, progress: &Progress) -> io::Result<()> {
    let mut workbook = Workbook::new();
    for (number, section) in (1..).zip(&document.sections) {
        let sheet = workbook.add_worksheet_with_constant_memory().map_err(io::Error::other)?;
        sheet.set_name(sheet_name(number, &section.title)).map_err(io::Error::other)?;
        sheet.set_landscape().set_print_fit_to_pages(1, 0);
        Sheet { sheet, row: 0 }.fill(document, section, progress)?;
    }
    save(&mut workbook, out)
}

/// The number keeps it unique, and apart from the names that spreadsheets reserve.
fn sheet_name(number: usize, title: &str) -> String {
    let title = if title.trim().is_empty() { "Text" } else { title };
    let name = format!("{number} {}", title.replace(|c: char| c.is_control() || r"[]:*?/\".contains(c), " "));
    let mut room = LONGEST_SHEET_NAME;
    let fitting = name.chars().take_while(|c| room.checked_sub(c.len_utf16()).inspect(|left| room = *left).is_some());
    fitting.collect::<String>().trim_end_matches([' ', '\'']).to_owned()
}

struct Sheet<'a> {
    sheet: &'a mut Worksheet,
    /// The first that is free.
    row: u32,
}

impl Sheet<'_> {
    fn fill(&mut self, document: &Document, section: &Section, progress: &Progress) -> io::Result<()> {
        let (plain, bold, grey) = (Format::new(), Format::new().set_bold(), Format::new().set_font_color("#596170"));
        let tables = section.blocks.iter().filter_map(Block::table);
        set_widths(self.sheet, tables)?;
        let title = if section.title.trim().is_empty() { &document.title } else { &section.title };
        self.lines(title, &bold.clone().set_font_size(14))?;
        self.lines(&section.subject, &grey)?;
        self.lines(&section.text, &plain)?;
        self.lines(&section.problem_text().unwrap_or_default(), &Format::new().set_font_color("#bb1f1f"))?;
        for block in &section.blocks {
            self.row += u32::from(!matches!(block, Block::Note(_)));
            match block {
                Block::Heading(text) => self.lines(text, &bold)?,
                Block::Paragraph(text) => self.lines(text, &plain)?,
                Block::Note(text) => self.lines(&with_plain_quotes(text), &grey)?,
                Block::Figures(figures) => {
                    for figure in figures {
                        self.lines(&format!("{}: {}", figure.label, figure.value), &plain)?;
                    }
                }
                Block::Table(table) | Block::Data(table) => match check_size(table, self.row) {
                    Ok(()) => {
                        self.row = write_rows(self.sheet, self.row, table, progress)?;
                        let mut caveats = table.caveats().iter().filter(|_| matches!(block, Block::Table(_)));
                        caveats.try_for_each(|caveat| self.lines(&with_plain_quotes(caveat), &grey))?;
                    }
                    Err(error) => self.lines(&format!("Left out: {error}"), &bold)?,
                },
                Block::Picture(svg) => self.picture(&png_of(svg)?).map_err(io::Error::other)?,
            }
        }
        self.row += 1;
        self.lines(&format!("{} · {}", document.title, document.subtitle), &grey)
    }

    fn lines(&mut self, text: &str, format: &Format) -> io::Result<()> {
        for mut rest in text.lines() {
            loop {
                let limit = rest.char_indices().nth(LINE_CHARACTERS).map(|(limit, _)| limit);
                let cut = limit.map_or(rest.len(), |limit| rest[..limit].rfind(' ').map_or(limit, |space| space + 1));
                self.sheet.write_string_with_format(self.row, 0, &rest[..cut], format).map_err(io::Error::other)?;
                (self.row, rest) = (self.row + 1, &rest[cut..]);
                if rest.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }

    fn picture(&mut self, png: &[u8]) -> Result<(), XlsxError> {
        let image = Image::new_from_buffer(png)?;
        // It has two pixels for each on screen.
        let scale = (PICTURE_PIXELS / image.width()).min(0.5);
        let rows = (image.height() * scale / ROW_PIXELS).ceil() as u32;
        self.sheet.insert_image(self.row, 0, &image.set_scale_width(scale).set_scale_height(scale))?;
        self.row += rows;
        Ok(())
    }
}
