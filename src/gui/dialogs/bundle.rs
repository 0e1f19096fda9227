//! What a bundle of logs holds: the files that will be read, and those that are left out.

use egui::{Align, ScrollArea, Sense, Ui, vec2};

use crate::gui::theme::{bold, palette, regular};
use crate::gui::widgets::{Line, section, sentence, visible_rows};
use crate::import::files_by_format;
use crate::wording::{counted, first_few};
use crate::{LeftOut, Preview};

const ROW_HEIGHT: f32 = 20.0;
const MOST_ROWS: f32 = 6.5;

/// Nothing for other imports.
pub(super) fn bundle_ui(ui: &mut Ui, preview: &Preview) {
    let Some(left_out) = preview.left_out() else { return };
    let formats = files_by_format(&preview.tables.sources);
    let read = || formats.iter().flat_map(|(_, files)| files.iter().copied());
    let root = shared_folder(read().chain(left_out.iter().map(|own| own.file.as_str())));
    ui.columns(if left_out.is_empty() { 1 } else { 2 }, |columns| {
        let heading =
            format!("{} in {}", counted(read().count() as u64, "log"), counted(formats.len() as u64, "format"));
        list_ui(&mut columns[0], &heading, formats.len(), |row| {
            let (format, files) = &formats[row];
            ((*format).to_owned(), first_few(&Vec::from_iter(files.iter().map(|file| &file[root..])), 12))
        });
        columns.iter_mut().skip(1).for_each(|ui| left_out_from(ui, left_out, root));
    });
}

pub(super) fn left_out_ui(ui: &mut Ui, left_out: &[LeftOut]) {
    if !left_out.is_empty() {
        left_out_from(ui, left_out, shared_folder(left_out.iter().map(|own| own.file.as_str())));
    }
}

fn left_out_from(ui: &mut Ui, left_out: &[LeftOut], root: usize) {
    list_ui(ui, &format!("{} left out", counted(left_out.len() as u64, "file")), left_out.len(), |row| {
        (left_out[row].file[root..].to_owned(), sentence(&left_out[row].reason))
    });
}

/// The length of the folder in which all these files lie.
fn shared_folder<'a>(mut files: impl Iterator<Item = &'a str>) -> usize {
    let first = files.next().unwrap_or_default();
    let shared = files.map(|file| file.bytes().zip(first.bytes()).take_while(|(a, b)| a == b).count()).min();
    let shared = &first.as_bytes()[..shared.unwrap_or(first.len())];
    shared.iter().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |last| last + 1)
}

fn list_ui(ui: &mut Ui, heading: &str, count: usize, row: impl Fn(usize) -> (String, String)) {
    section(ui, heading);
    let height = ROW_HEIGHT * MOST_ROWS.min(count as f32);
    ScrollArea::vertical().id_salt(heading).min_scrolled_height(height).max_height(height).auto_shrink(false).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            visible_rows(ui, ROW_HEIGHT, count, |ui, number| {
                let (palette, (name, detail)) = (palette(ui), row(number));
                let (rect, response) =
                    ui.allocate_exact_size(vec2(ui.available_width() - 12.0, ROW_HEIGHT), Sense::hover());
                let mut line = Line::of(&name, bold(12.0), palette.text);
                line.push(10.0, &detail, regular(12.0), palette.subdued);
                line.paint(ui, rect, Align::Min);
                let text = crate::gui::widgets::one_line(&format!("{name}: {detail}"), 1000);
                response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Row, true, &text));
                response.on_hover_text(text);
            });
        },
    );
}
