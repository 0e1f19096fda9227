//! How a source is read. Each part shows what was detected until the user corrects it.

use egui::Ui;

use crate::gui::widgets::{drop_down, input, one_line, weak};
use crate::{DecimalMark, ImportOptions, Preview, Result};

const ENCODINGS: [&str; 8] =
    ["UTF-8", "UTF-16LE", "UTF-16BE", "windows-1252", "windows-1250", "windows-1251", "Shift_JIS", "GBK"];
const DECIMAL_MARKS: [&str; 2] = ["point", "comma"];

#[derive(Clone, Default, PartialEq)]
pub(in crate::gui) struct ReadingForm {
    format: Option<String>,
    encoding: Option<String>,
    type_field: Option<String>,
    time_field: Option<String>,
    decimal_mark: Option<String>,
    time_format: String,
    zone: String,
    extraction: String,
}

fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

impl ReadingForm {
    pub fn options(&self) -> Result<ImportOptions> {
        Ok(ImportOptions {
            format: self.format.clone(),
            encoding: self.encoding.clone(),
            type_field: self.type_field.clone(),
            time_field: self.time_field.clone(),
            time_format: filled(&self.time_format),
            zone: filled(&self.zone).map(|zone| zone.parse()).transpose()?,
            decimal_mark: self
                .decimal_mark
                .as_deref()
                .map(|mark| if mark == "comma" { DecimalMark::Comma } else { DecimalMark::Point }),
            extractions: filled(&self.extraction).into_iter().collect(),
            ..ImportOptions::default()
        })
    }

    pub fn ui(&mut self, ui: &mut Ui, preview: Option<&Preview>) {
        let built_in = || crate::format::format_names(&[]).into_iter().map(str::to_owned).collect();
        let (formats, fields) =
            preview.map_or_else(|| (built_in(), &[][..]), |preview| (preview.formats.clone(), &preview.fields));
        ui.horizontal_wrapped(|ui| {
            choice_ui(ui, "Format", &mut self.format, preview.map(|preview| preview.format.as_str()), &formats);
            if preview.is_none_or(|preview| !preview.encoding.is_empty()) {
                choice_ui(
                    ui,
                    "Encoding",
                    &mut self.encoding,
                    preview.map(|preview| preview.encoding.as_str()),
                    &ENCODINGS,
                );
            }
            let type_field = preview.map(|preview| type_origin(preview.type_field.as_deref(), &preview.format));
            self.fields_ui(
                ui,
                type_field,
                preview.map(|preview| preview.time_field.as_deref().unwrap_or("none")),
                fields,
            );
            choice_ui(ui, "Decimals", &mut self.decimal_mark, None, &DECIMAL_MARKS);
        });
        ui.horizontal(|ui| {
            self.times_ui(
                ui,
                preview.map_or("UTC", |preview| &preview.zone),
                preview.map_or("%d/%m/%Y %H:%M", |preview| &preview.time_notation),
            );
            weak(ui, "Extract");
            input(ui, &mut self.extraction, "Extraction pattern", r"order (?<order>\d+)", ui.available_width() - 12.0);
        });
    }

    pub fn fields_ui(&mut self, ui: &mut Ui, type_field: Option<&str>, time_field: Option<&str>, fields: &[String]) {
        choice_ui(ui, "Type", &mut self.type_field, type_field, fields);
        choice_ui(ui, "Time", &mut self.time_field, time_field, fields);
    }

    pub fn times_ui(&mut self, ui: &mut Ui, zone: &str, notation: &str) {
        weak(ui, "Zone");
        input(ui, &mut self.zone, "Time zone", zone, 150.0)
            .on_hover_text("For times that carry none: Europe/Vienna, or +02:00");
        weak(ui, "Time format");
        input(ui, &mut self.time_format, "Time format", notation, 170.0)
            .on_hover_text("Such as %m/%d/%Y %H:%M, or unix, unix-ms or serial");
    }
}

pub(super) fn type_origin<'a>(field: Option<&'a str>, format: &str) -> &'a str {
    field.unwrap_or(if format == "xml" { "element name" } else { "none" })
}

fn choice_ui(
    ui: &mut Ui,
    name: &str,
    chosen: &mut Option<String>,
    detected: Option<&str>,
    choices: &[impl AsRef<str>],
) {
    let current = format!("{name}: {}", chosen.as_deref().or(detected).unwrap_or("detect"));
    drop_down(ui, name, &current, |ui| {
        ui.selectable_value(chosen, None, "Detect");
        for choice in choices.iter().map(AsRef::as_ref).take(1000) {
            ui.selectable_value(chosen, Some(choice.to_owned()), one_line(choice, 60));
        }
    });
}
