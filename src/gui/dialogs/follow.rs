//! Asks what to follow, and into which archive.

use std::path::{Path, PathBuf};

use egui::{RichText, Ui};

use super::broker_fields::BrokerFields;
use super::footer_ui;
use super::path_field::{Browse, PathField};
use super::reading_form::filled;
use crate::gui::command::Command;
use crate::gui::following::FollowRequest;
use crate::gui::jobs::Jobs;
use crate::gui::theme::mono;
use crate::gui::widgets::{chip, input, labelled, weak};
use crate::{Error, FollowOptions, ImportOptions, Listen, Result};

pub(in crate::gui) struct FollowDialog {
    paths: Vec<PathBuf>,
    next_path: PathField,
    archive: PathField,
    broker: BrokerFields,
    listens: bool,
    port: String,
    token: String,
    key: String,
    type_field: String,
    time_field: String,
    zone: String,
    commit_rules: String,
    pub error: Option<Error>,
}

impl FollowDialog {
    /// `earlier` is what was followed last into that archive.
    pub fn new(archive: Option<&Path>, earlier: &FollowOptions) -> Self {
        let listen = earlier.listen.clone();
        let import = earlier.import.clone();
        let mut dialog = Self {
            paths: earlier.paths.clone(),
            next_path: PathField::focused(),
            archive: PathField::default(),
            broker: BrokerFields::new(earlier.brokers.first()),
            listens: listen.is_some(),
            port: listen.as_ref().map_or(8640, |listen| listen.port).to_string(),
            token: listen.or_else(|| Listen::new(0, None).ok()).map(|listen| listen.token).unwrap_or_default(),
            key: String::new(),
            type_field: import.type_field.unwrap_or_default(),
            time_field: import.time_field.unwrap_or_default(),
            zone: import.zone.map(|zone| zone.to_string()).unwrap_or_default(),
            commit_rules: String::new(),
            error: None,
        };
        archive.inspect(|archive| dialog.archive.set(archive));
        dialog
    }

    pub fn add(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            self.next_path.text.clear();
            if self.archive.path().is_none() {
                let name = path.file_prefix().unwrap_or_default().to_string_lossy();
                self.archive.set(&path.with_file_name(format!("{name}.ecloud")));
            }
            self.paths.retain(|known| *known != path);
            self.paths.push(path);
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs, commands: &mut Vec<Command>) {
        weak(
            ui,
            "New events are added as they are written, and the views keep up. What the archive has already is not added again",
        );
        ui.add_space(4.0);
        labelled(ui, "Sources", |ui| {
            let settled =
                self.next_path.ui(ui, jobs, "Path to follow", "A growing file, or a folder of them", Browse::Files);
            self.add(settled);
            if !self.paths.is_empty() {
                ui.horizontal_wrapped(|ui| self.paths.retain(|path| !chip(ui, &path.display().to_string())));
            }
        });
        self.broker.ui(ui, jobs);
        labelled(ui, "Archive", |ui| {
            self.archive.ui(ui, jobs, "Archive path", "A new or an existing archive", Browse::NewFile)
        });
        labelled(ui, "Link by", |ui| {
            let hint = "The field that names a case, such as orderId. Model proposes one later";
            input(ui, &mut self.key, "Link by", hint, ui.available_width())
        });
        labelled(ui, "Read as", |ui| {
            ui.horizontal(|ui| {
                for (label, name, text, hint) in [
                    ("Type", "Type field", &mut self.type_field, "detect"),
                    ("Time", "Time field", &mut self.time_field, "detect"),
                    ("Zone", "Time zone", &mut self.zone, "UTC"),
                ] {
                    weak(ui, label);
                    input(ui, text, name, hint, 120.0);
                }
            })
        });
        labelled(ui, "Commit every", |ui| {
            input(
                ui,
                &mut self.commit_rules,
                "Commit every",
                "At once. Or, for example: 10s, Alarm=1",
                ui.available_width(),
            )
        });
        labelled(ui, "HTTP", |ui| {
            ui.checkbox(&mut self.listens, "Also take JSON or XML events by POST, from this computer only");
            if self.listens {
                ui.horizontal(|ui| {
                    weak(ui, "Port");
                    input(ui, &mut self.port, "Port", "", 60.0);
                    weak(ui, "Token");
                    input(ui, &mut self.token, "Token", "", ui.available_width());
                });
                let example = format!(
                    "curl http://127.0.0.1:{} --data-binary @events.jsonl \\\n  -H 'Authorization: Bearer {}'",
                    self.port.trim(),
                    self.token.trim()
                );
                ui.add(egui::Label::new(RichText::new(example).font(mono()).weak()).selectable(true));
            }
        });
        let has_path = !self.paths.is_empty() || self.next_path.path().is_some();
        if footer_ui(
            ui,
            self.error.as_ref(),
            "Follow",
            has_path || ((self.listens || self.broker.is_given()) && self.archive.path().is_some()),
            commands,
        ) {
            self.add(self.next_path.path().into_iter().collect());
            match self.request() {
                Ok(request) => commands.push(Command::Follow(request.into())),
                Err(error) => self.error = Some(error),
            }
        }
    }

    fn request(&self) -> Result<FollowRequest> {
        let listen = || {
            let port = self
                .port
                .trim()
                .parse()
                .map_err(|_| Error::Request("a port is a number up to 65535, such as 8640".into()))?;
            Listen::new(port, Some(self.token.trim().to_owned()))
        };
        let rules = self.commit_rules.split(',').filter(|rule| !rule.trim().is_empty());
        let options = FollowOptions {
            paths: self.paths.clone(),
            listen: self.listens.then(listen).transpose()?,
            brokers: self.broker.broker()?.into_iter().collect(),
            commit_rules: rules.map(str::parse).collect::<Result<_>>()?,
            import: ImportOptions {
                keys: filled(&self.key).into_iter().collect(),
                type_field: filled(&self.type_field),
                time_field: filled(&self.time_field),
                zone: filled(&self.zone).map(|zone| zone.parse()).transpose()?,
                like_earlier: true,
                ..ImportOptions::default()
            },
            ..FollowOptions::default()
        };
        let archive =
            self.archive.path().ok_or_else(|| Error::Request("name the archive that is to get the events".into()))?;
        Ok(FollowRequest { archive, options })
    }
}
