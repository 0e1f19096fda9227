//! How a source is read. Each part shows what was detected until the user corrects it.

use egui::Ui;

use crate::gui::widgets::{ask_focus, drop_down, input, one_line, sentence, weak};
use crate::warning::{Remedy, Setting};
use crate::{DecimalMark, Error, ImportOptions, Period, Preview, Result, Zone};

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
    sheet: String,
    year: String,
    key: Option<String>,
    from: String,
    to: String,
    keeps_apostrophes: bool,
}

pub(super) fn filled(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn year(text: &str) -> Result<i16> {
    let year = text.parse().ok().filter(|year| (1..=9999).contains(year));
    year.ok_or_else(|| Error::Request(format!("`{text}` is not a year. Write it like 2024")))
}

impl ReadingForm {
    pub fn options(&self) -> Result<ImportOptions> {
        let zone: Option<Zone> = filled(&self.zone).map(|zone| zone.parse()).transpose()?;
        let period =
            |text: &str| filled(text).map(|text| Period::parse(&text, &zone.clone().unwrap_or_default())).transpose();
        Ok(ImportOptions {
            from: period(&self.from)?.map(Period::start),
            to: period(&self.to)?.map(Period::upper_bound),
            format: self.format.clone(),
            encoding: self.encoding.clone(),
            type_field: self.type_field.clone(),
            time_field: self.time_field.clone(),
            time_format: filled(&self.time_format),
            zone,
            decimal_mark: self
                .decimal_mark
                .as_deref()
                .map(|mark| if mark == "comma" { DecimalMark::Comma } else { DecimalMark::Point }),
            extractions: filled(&self.extraction).into_iter().collect(),
            sheet: filled(&self.sheet),
            year: filled(&self.year).map(|text| year(&text)).transpose()?,
            keys: self.key.iter().cloned().collect(),
            raw: self.keeps_apostrophes,
            ..ImportOptions::default()
        })
    }

    /// Takes the other reading, or leads to the setting's control.
    pub fn apply(&mut self, ui: &Ui, remedy: &Remedy<'_>, shows_all: &mut bool) {
        match *remedy {
            Remedy::Set { setting: Setting::Format, value, .. } => self.format = Some(value.into()),
            Remedy::Set { setting: Setting::TimeFormat, value, .. } => self.time_format = value.into(),
            Remedy::Set { setting: Setting::DecimalMark, value, .. } => self.decimal_mark = Some(value.into()),
            Remedy::Choose(setting) => {
                *shows_all |= matches!(setting, Setting::Encoding | Setting::Sheet | Setting::Year);
                ask_focus(ui, control_name(setting));
            }
            _ => {}
        }
    }

    /// The settings that are seldom needed show only while `shows_all`.
    pub fn ui(&mut self, ui: &mut Ui, preview: Option<&Preview>, shows_all: &mut bool) {
        let built_in = || crate::format::format_names(&[]).into_iter().map(str::to_owned).collect();
        let (formats, fields) =
            preview.map_or_else(|| (built_in(), &[][..]), |own| (own.formats.clone(), &own.tables.sources[0].fields));
        let reading = preview.map(Preview::reading);
        // Several tables have their types and times set each by itself, in its grid.
        let is_one_table = preview
            .is_none_or(|own| own.tables.tables.len() == 1 || own.tables.tables.iter().all(|table| !table.is_table));
        ui.horizontal_wrapped(|ui| {
            choice_ui(ui, "Format", &mut self.format, reading.map(|own| own.format.as_str()), &formats);
            if is_one_table {
                let type_field = reading.map(|own| type_origin(own.type_field.as_deref(), &own.format));
                self.fields_ui(ui, type_field, reading.map(|own| own.time_field.as_deref().unwrap_or("none")), fields);
            }
            let notation = reading.map_or("%d/%m/%Y %H:%M".into(), |own| own.time_notation.to_string());
            self.times_ui(ui, reading.map_or("UTC", |own| &own.zone), &notation);
            if ui.link(if *shows_all { "Fewer settings" } else { "More settings" }).clicked() {
                *shows_all ^= true;
            }
        });
        if !*shows_all {
            return;
        }
        ui.horizontal_wrapped(|ui| {
            let encoding = reading.map(|own| own.encoding.as_str()).filter(|name| !name.is_empty());
            choice_ui(ui, "Encoding", &mut self.encoding, encoding, &ENCODINGS);
            choice_ui(ui, "Decimals", &mut self.decimal_mark, None, &DECIMAL_MARKS);
            choice_ui(ui, "Key", &mut self.key, None, fields);
            weak(ui, "Sheet");
            input(ui, &mut self.sheet, "Sheet", "All", 90.0);
            weak(ui, "Year");
            input(ui, &mut self.year, "Year", "detect", 50.0)
                .on_hover_text("Of the first line, in a log whose times have none");
            weak(ui, "Extract");
            input(ui, &mut self.extraction, "Extraction pattern", r"order (?<order>\d+)", 170.0);
            ui.checkbox(&mut self.keeps_apostrophes, "Keep apostrophes")
                .on_hover_text("Those that guard cells such as '=1+1 against spreadsheets");
        });
        ui.horizontal(|ui| {
            weak(ui, "Only events from");
            input(ui, &mut self.from, "Import from", "the start", 130.0);
            weak(ui, "to");
            input(ui, &mut self.to, "Import to", "the end", 130.0);
            weak(ui, "Such as 2024-03. Partitions outside the period are not read");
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

fn control_name(setting: Setting) -> &'static str {
    match setting {
        Setting::Format => "Format",
        Setting::Encoding => "Encoding",
        Setting::Sheet => "Sheet",
        Setting::Year => "Year",
        Setting::TimeField => "Time",
        Setting::TimeFormat => "Time format",
        Setting::Zone => "Time zone",
        Setting::DecimalMark => "Decimals",
    }
}

/// The button for a remedy that this form can apply.
pub(super) fn label_of(remedy: &Remedy<'_>) -> Option<String> {
    match remedy {
        Remedy::Set { outcome, .. } => Some(sentence(outcome)),
        Remedy::Choose(setting) => Some(format!("Set the {}…", control_name(*setting).to_lowercase())),
        _ => None,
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
