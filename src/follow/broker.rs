//! Takes events from an MQTT broker, and acknowledges each message once it is stored.
//!
//! A thread keeps the `connection`, in either version of the `protocol`, and fills an inbox. The follower empties that,
//! has the `messages` read as records, stores them, and only then lets the broker forget them.

mod address;
mod connection;
mod messages;
mod protocol;
mod session;

use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

pub use self::address::Broker;
use self::connection::{Inbox, State};
use self::messages::MessageReader;
use self::protocol::Fault;
use self::session::Session;
use super::intake::Intake;
use crate::error::{Error, Result};
use crate::import::ImportOptions;
use crate::progress::Progress;

const TICK: Duration = Duration::from_millis(1);
/// While messages keep coming they are gathered for so long, since each store waits for the disk.
const LONGEST_GATHERING: Duration = Duration::from_millis(100);
/// The last acknowledgements get so long to leave.
const LONGEST_FAREWELL: Duration = Duration::from_secs(2);

pub(super) struct Subscription {
    broker: Broker,
    inbox: Arc<Inbox>,
    reader: MessageReader,
}

impl Subscription {
    /// Returns once the broker keeps messages for the archive, or is known to have done so and is merely away.
    pub fn start(broker: &Broker, options: &ImportOptions, intake: &mut Intake, progress: &Progress) -> Result<Self> {
        let mut session = intake.with_shelves(|store| Session::load(store, broker))?;
        let inbox = connection::start(broker, &session)?;
        let own = Self { broker: broker.clone(), inbox, reader: MessageReader::new(broker, options) };
        loop {
            progress.check()?;
            match own.inbox.state() {
                State::Connecting => thread::sleep(TICK),
                State::Subscribed => return intake.with_shelves(|store| session.confirm(store, broker)).map(|()| own),
                State::Away(_) if session.is_known_to(broker) => return Ok(own),
                State::Away(fault) | State::Refused(fault) => return Err(own.error(&fault)),
            }
        }
    }

    fn error(&self, fault: &Fault) -> Error {
        Error::input(&self.broker.to_string(), None, fault.with_way_out(&self.broker))
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.inbox.state(), State::Subscribed)
    }

    /// Stores what has come. False if nothing more will, because the broker now refuses the archive.
    pub fn store(&mut self, intake: &mut Intake) -> Result<bool> {
        let (state, began, mut seen) = (self.inbox.state(), Instant::now(), 0);
        // A pause may mean that the broker waits for acknowledgements.
        while self.inbox.len() > std::mem::replace(&mut seen, self.inbox.len()) && began.elapsed() < LONGEST_GATHERING {
            thread::sleep(TICK);
        }
        let (messages, remarks) = self.inbox.take();
        remarks.into_iter().for_each(|remark| intake.warn(format!("{}: {remark}", self.broker)));
        for post in self.reader.read(&messages)? {
            intake.store_sent(post)?;
        }
        messages.iter().for_each(protocol::Message::acknowledge);
        let State::Refused(fault) = state else { return Ok(true) };
        intake.complain(self.error(&fault));
        Ok(false)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let began = Instant::now();
        self.inbox.close();
        while self.is_connected() && began.elapsed() < LONGEST_FAREWELL {
            thread::sleep(TICK);
        }
    }
}
