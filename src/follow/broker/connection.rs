//! The thread that stays connected to a broker, and the inbox that it fills.

use std::sync::{Arc, Mutex};
use std::thread::{self, Thread};
use std::time::Duration;

use super::Broker;
use super::protocol::{Client, Dialler, Fault, Message, Step, Version};
use super::session::Session;
use crate::error::Result;
use crate::progress::lock;

/// With so much waiting to be stored, no more is taken from the network.
const MOST_BYTES_HELD: usize = 64 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(super) enum State {
    #[default]
    Connecting,
    Subscribed,
    /// It is tried again.
    Away(Fault),
    /// Trying again would not help.
    Refused(Fault),
}

#[derive(Default)]
struct Content {
    state: State,
    messages: Vec<Message>,
    bytes: usize,
    /// What the user should hear of the connection.
    remarks: Vec<String>,
    client: Option<Client>,
    is_closed: bool,
}

#[derive(Default)]
pub(super) struct Inbox(Mutex<Content>);

impl Inbox {
    pub fn state(&self) -> State {
        lock(&self.0).state.clone()
    }

    pub fn len(&self) -> usize {
        lock(&self.0).messages.len()
    }

    /// The messages in their order, and the remarks.
    pub fn take(&self) -> (Vec<Message>, Vec<String>) {
        let content = &mut *lock(&self.0);
        content.bytes = 0;
        (std::mem::take(&mut content.messages), std::mem::take(&mut content.remarks))
    }

    /// Says goodbye to the broker, after the acknowledgements that are on their way.
    pub fn close(&self) {
        let mut content = lock(&self.0);
        content.is_closed = true;
        content.client.iter().for_each(Client::disconnect);
    }

    fn is_closed(&self) -> bool {
        lock(&self.0).is_closed
    }

    /// The broker's answer to the subscription may come behind a backlog, which nobody takes until then.
    fn is_full(&self) -> bool {
        let content = lock(&self.0);
        content.bytes > MOST_BYTES_HELD && !content.is_closed && !matches!(content.state, State::Connecting)
    }
}

/// The follower is the calling thread.
pub(super) fn start(broker: &Broker, session: &Session) -> Result<Arc<Inbox>> {
    let inbox = Arc::<Inbox>::default();
    let connection = Connection {
        dialler: Dialler::new(broker, &session.client_id)?,
        inbox: inbox.clone(),
        follower: thread::current(),
        version: None,
        expects_session: session.is_known_to(broker),
        pause: FIRST_PAUSE,
    };
    thread::spawn(move || connection.keep());
    Ok(inbox)
}

struct Connection {
    dialler: Dialler,
    inbox: Arc<Inbox>,
    follower: Thread,
    /// The one that the broker has been found to speak.
    version: Option<Version>,
    expects_session: bool,
    pause: Duration,
}

impl Connection {
    fn keep(mut self) {
        while !self.inbox.is_closed() {
            let fault = match self.receive(self.version.unwrap_or(Version::Five)) {
                Fault::Broken(_) if self.version.is_none() && !self.inbox.is_closed() => self.receive(Version::Three),
                fault => fault,
            };
            if fault.is_final() {
                return self.enter(State::Refused(fault), None);
            }
            let remark = match self.inbox.state() {
                State::Subscribed => Some(format!("the connection was lost at {}: {fault}", now())),
                State::Connecting => Some(fault.to_string()),
                State::Away(_) | State::Refused(_) => None,
            };
            self.enter(State::Away(fault), remark.map(|remark| remark + ". It is tried again until it answers"));
            thread::sleep(self.pause);
            self.pause = LONGEST_PAUSE.min(self.pause * 2);
        }
    }

    /// Runs one connection to its end.
    fn receive(&mut self, version: Version) -> Fault {
        let (client, mut steps) = self.dialler.dial(version);
        lock(&self.inbox.0).client = Some(client.clone());
        let mut has_session = false;
        loop {
            match steps.next(&client) {
                Err(fault) => return fault,
                Ok(Step::Connected { .. }) if self.inbox.is_closed() => client.disconnect(),
                Ok(Step::Connected { has_session: found }) => {
                    (self.version, has_session) = (Some(version), found);
                    if self.expects_session && !has_session {
                        self.remark(format!(
                            "at {} the broker had forgotten this archive, so what was sent while it was away is missing. Have the broker keep its sessions on disk",
                            now()
                        ));
                    }
                    client.subscribe(&self.dialler.broker.topic);
                }
                Ok(Step::Subscribed { is_acknowledged }) => {
                    if !is_acknowledged {
                        self.remark("the broker grants only QoS 0, so messages are lost at a stop. Allow QoS 1".into());
                    }
                    let is_back = matches!(self.inbox.state(), State::Away(_));
                    self.enter(State::Subscribed, is_back.then(|| format!("connected again at {}", now())));
                    (self.expects_session, self.pause) = (true, FIRST_PAUSE);
                }
                // Each subscription brings the retained messages, which a session that went on has had.
                Ok(Step::Message(message)) => {
                    self.put(Message { is_known: message.is_known && has_session, ..message })
                }
                Ok(Step::Other) => {}
            }
        }
    }

    fn put(&self, message: Message) {
        while self.inbox.is_full() {
            thread::sleep(Duration::from_millis(5));
        }
        let mut content = lock(&self.inbox.0);
        content.bytes += size_of::<Message>() + message.topic.len() + message.payload.len();
        content.messages.push(message);
        if content.messages.len() == 1 {
            self.follower.unpark();
        }
    }

    fn remark(&self, remark: String) {
        lock(&self.inbox.0).remarks.push(remark);
    }

    fn enter(&self, state: State, remark: Option<String>) {
        let mut content = lock(&self.inbox.0);
        content.state = state;
        content.remarks.extend(remark);
    }
}

fn now() -> String {
    jiff::Timestamp::now().strftime("%F %T UTC").to_string()
}
