//! The part of the follow dialog that names a broker.

use egui::Ui;

use super::path_field::{Browse, PathField};
use crate::gui::jobs::Jobs;
use crate::gui::widgets::{input, labelled, secret_input, weak};
use crate::{Broker, Result};

#[derive(Default)]
pub(super) struct BrokerFields {
    address: String,
    /// It is held while the window is open, and never saved.
    password: String,
    authority: PathField,
}

impl BrokerFields {
    pub fn new(earlier: Option<&Broker>) -> Self {
        let mut fields = Self::default();
        if let Some(broker) = earlier {
            (fields.address, fields.password) = (broker.to_string(), broker.password.clone().unwrap_or_default());
            broker.authority.iter().for_each(|file| fields.authority.set(file));
        }
        fields
    }

    pub fn is_given(&self) -> bool {
        !self.address.trim().is_empty()
    }

    fn uses_tls(&self) -> bool {
        self.address.trim().to_lowercase().starts_with("mqtts:")
    }

    pub fn ui(&mut self, ui: &mut Ui, jobs: &Jobs) {
        labelled(ui, "Broker", |ui| {
            let hint = "Or an MQTT topic, such as mqtt://host:1883/orders/#";
            input(ui, &mut self.address, "Broker address", hint, ui.available_width());
            if self.is_given() {
                weak(ui, "To log in, put USER@ before the host. For TLS, begin with mqtts://");
            }
        });
        if self.address.contains('@') {
            let hint = format!("If empty, that of {}", Broker::PASSWORD_VARIABLE);
            labelled(ui, "Password", |ui| secret_input(ui, &mut self.password, "Password", &hint));
        }
        if self.uses_tls() {
            let hint = "A PEM file, if the system does not trust the broker";
            labelled(ui, "Authority", |ui| self.authority.ui(ui, jobs, "Authority", hint, Browse::File));
        }
    }

    pub fn broker(&self) -> Result<Option<Broker>> {
        if !self.is_given() {
            return Ok(None);
        }
        let mut broker: Broker = self.address.parse()?;
        broker.password = (!self.password.is_empty()).then(|| self.password.clone()).or(broker.password);
        broker.authority = self.authority.path().filter(|_| self.uses_tls());
        Ok(Some(broker))
    }
}
