//! The name by which a broker knows the archive. It is kept in the archive, so it outlasts a move.

use serde::{Deserialize, Serialize};

use super::Broker;
use crate::error::{Error, Result};
use crate::store::{Shelf, Store};

const SESSIONS: Shelf = Shelf("session with a broker");

/// There is one for each topic, so that following another never takes this one's messages.
#[derive(Serialize, Deserialize)]
pub(super) struct Session {
    topic: String,
    /// 23 letters and digits, which every broker must accept.
    pub client_id: String,
    /// Those that have taken the subscription.
    servers: Vec<String>,
}

impl Session {
    /// A new one is kept before it is used, or a crash could leave messages waiting under a forgotten name.
    pub fn load(store: &Store, broker: &Broker) -> Result<Self> {
        if let Some(known) = store.kept::<Self>(SESSIONS)?.into_iter().find(|own| own.topic == broker.topic) {
            return Ok(known);
        }
        let random = getrandom::u64().map_err(|error| Error::Request(format!("cannot name a session: {error}")))?;
        let client_id = format!("eventcloud{:013x}", random >> 12);
        let session = Self { topic: broker.topic.clone(), client_id, servers: Vec::new() };
        store.keep(SESSIONS, &session.topic, &session, None).map(|()| session)
    }

    pub fn is_known_to(&self, broker: &Broker) -> bool {
        self.servers.contains(&broker.server())
    }

    /// Notes that the broker has taken the subscription.
    pub fn confirm(&mut self, store: &Store, broker: &Broker) -> Result<()> {
        if self.is_known_to(broker) {
            return Ok(());
        }
        self.servers.push(broker.server());
        store.keep(SESSIONS, &self.topic, self, None)
    }
}
