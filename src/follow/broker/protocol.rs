//! MQTT 5 and 3.1.1 behind one face.
//!
//! Version 5 lets a broker send thousands of messages ahead of their acknowledgements. Older brokers speak only 3.1.1.

use std::fmt;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rumqttc::v5::mqttbytes::{QoS as Quality5, v5 as packets5};
use rumqttc::{NetworkOptions, QoS as Quality3, TlsConfiguration, TlsError, Transport, v5};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use super::Broker;
use crate::advice::Advice;
use crate::error::{Error, Result};

const KEEP_ALIVE: Duration = Duration::from_secs(30);
const CONNECT_SECONDS: u64 = 10;
/// MQTT's own limit. With a lower one, a broker would drop a larger message silently, or send it for ever.
const LARGEST_PACKET: u32 = (1 << 28) - 1;
/// Room for an acknowledgement of every message that can be under way, so that giving one never waits.
const MOST_REQUESTS: usize = 1 << 17;

#[derive(Clone, Copy)]
pub(super) enum Version {
    Five,
    Three,
}

/// Why a connection has ended, or never began.
#[derive(Clone)]
pub(super) enum Fault {
    Unreachable(String),
    /// Something answered, and then hung up or made no sense.
    Broken(String),
    Untrusted(String),
    Login,
    Topic,
}

impl Fault {
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Untrusted(_) | Self::Login | Self::Topic)
    }

    pub fn with_way_out(&self, broker: &Broker) -> String {
        let way_out = match self {
            Self::Unreachable(_) => "Check its host and port, and that it is running".into(),
            Self::Broken(_) if broker.uses_tls => "Check that this is its port for MQTT with TLS".into(),
            Self::Broken(_) => "Check that this is its port for MQTT. For TLS, begin with mqtts://".into(),
            Self::Untrusted(_) => Advice::BROKER_AUTHORITY.to_string(),
            Self::Login if broker.user.is_some() => Advice::BROKER_PASSWORD.to_string(),
            Self::Login => Advice::BROKER_USER.to_string(),
            Self::Topic => "Check the topic, and that this user may read it".into(),
        };
        format!("{self}. {way_out}")
    }

    fn of_tls(error: &TlsError) -> Self {
        let inner = if let TlsError::Io(error) = error { error.get_ref() } else { None };
        match inner.and_then(|inner| inner.downcast_ref()) {
            Some(reason @ rustls::Error::InvalidCertificate(_)) => Self::Untrusted(reason.to_string()),
            _ => Self::Broken(error.to_string()),
        }
    }

    fn of_network(error: &std::io::Error) -> Self {
        let has_answered = [ErrorKind::ConnectionReset, ErrorKind::ConnectionAborted, ErrorKind::BrokenPipe];
        let kind = if has_answered.contains(&error.kind()) { Self::Broken } else { Self::Unreachable };
        kind(error.to_string())
    }

    fn of_silence() -> Self {
        Self::Unreachable(format!("no answer within {CONNECT_SECONDS} seconds"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreachable(reason) => write!(f, "the broker cannot be reached ({reason})"),
            Self::Broken(reason) => write!(f, "the broker broke off ({reason})"),
            Self::Untrusted(reason) => write!(f, "the broker's certificate is not trusted ({reason})"),
            Self::Login => f.write_str("the broker does not let this user in"),
            Self::Topic => f.write_str("the broker refuses the subscription"),
        }
    }
}

impl From<v5::ConnectionError> for Fault {
    fn from(error: v5::ConnectionError) -> Self {
        use packets5::ConnectReturnCode::{BadUserNamePassword, Banned, NotAuthorized};
        match &error {
            v5::ConnectionError::ConnectionRefused(BadUserNamePassword | NotAuthorized | Banned) => Self::Login,
            v5::ConnectionError::Timeout(_) => Self::of_silence(),
            v5::ConnectionError::Tls(error) => Self::of_tls(error),
            v5::ConnectionError::Io(error) => Self::of_network(error),
            v5::ConnectionError::MqttState(error) => Self::Broken(error.to_string()),
            _ => Self::Broken(error.to_string()),
        }
    }
}

impl From<rumqttc::ConnectionError> for Fault {
    fn from(error: rumqttc::ConnectionError) -> Self {
        use rumqttc::ConnectReturnCode::{BadUserNamePassword, NotAuthorized};
        match &error {
            rumqttc::ConnectionError::ConnectionRefused(BadUserNamePassword | NotAuthorized) => Self::Login,
            rumqttc::ConnectionError::NetworkTimeout => Self::of_silence(),
            rumqttc::ConnectionError::Tls(error) => Self::of_tls(error),
            rumqttc::ConnectionError::Io(error) => Self::of_network(error),
            rumqttc::ConnectionError::MqttState(error) => Self::Broken(error.to_string()),
            _ => Self::Broken(error.to_string()),
        }
    }
}

pub(super) struct Message {
    pub topic: String,
    pub payload: Vec<u8>,
    /// Whether the archive has had it, so that it is only acknowledged.
    pub is_known: bool,
    /// Its number, which holds only on the connection that brought it. One of QoS 0 has none.
    pub receipt: Option<(Client, u16)>,
}

impl Message {
    /// If the connection has gone meanwhile, the broker sends the message again.
    pub fn acknowledge(&self) {
        match self.receipt {
            Some((Client::Five(ref client), pkid)) => {
                _ = client.try_ack(&packets5::Publish { pkid, qos: Quality5::AtLeastOnce, ..Default::default() });
            }
            Some((Client::Three(ref client), pkid)) => {
                _ = client.try_ack(&rumqttc::Publish { pkid, ..rumqttc::Publish::new("", Quality3::AtLeastOnce, []) });
            }
            None => {}
        }
    }
}

pub(super) enum Step {
    Connected { has_session: bool },
    Subscribed { is_acknowledged: bool },
    Message(Message),
    Other,
}

/// The sending half of a connection. A request fails only once that has ended, which the other half tells.
#[derive(Clone)]
pub(super) enum Client {
    Five(v5::Client),
    Three(rumqttc::Client),
}

impl Client {
    pub fn subscribe(&self, topic: &str) {
        match self {
            Self::Five(client) => _ = client.try_subscribe(topic, Quality5::AtLeastOnce),
            Self::Three(client) => _ = client.try_subscribe(topic, Quality3::AtLeastOnce),
        }
    }

    pub fn disconnect(&self) {
        match self {
            Self::Five(client) => _ = client.try_disconnect(),
            Self::Three(client) => _ = client.try_disconnect(),
        }
    }
}

/// The receiving half. Asking it for the next step also sends what the client has asked for.
pub(super) enum Steps {
    Five(Box<v5::Connection>),
    Three(Box<rumqttc::Connection>),
}

impl Steps {
    pub fn next(&mut self, client: &Client) -> Result<Step, Fault> {
        let ended = || Fault::Broken("the connection was closed".into());
        let receipt = |number: u16| (number > 0).then(|| (client.clone(), number));
        Ok(match self {
            Self::Five(connection) => match connection.recv().map_err(|_| ended())?? {
                v5::Event::Incoming(packets5::Packet::ConnAck(ack)) => {
                    Step::Connected { has_session: ack.session_present }
                }
                v5::Event::Incoming(packets5::Packet::SubAck(ack)) => match ack.return_codes[..] {
                    [packets5::SubscribeReasonCode::Success(granted)] => {
                        Step::Subscribed { is_acknowledged: granted != Quality5::AtMostOnce }
                    }
                    _ => return Err(Fault::Topic),
                },
                v5::Event::Incoming(packets5::Packet::Publish(sent)) => Step::Message(Message {
                    topic: String::from_utf8_lossy(&sent.topic).into_owned(),
                    payload: sent.payload.into(),
                    is_known: sent.retain && !sent.dup,
                    receipt: receipt(sent.pkid),
                }),
                _ => Step::Other,
            },
            Self::Three(connection) => match connection.recv().map_err(|_| ended())?? {
                rumqttc::Event::Incoming(rumqttc::Packet::ConnAck(ack)) => {
                    Step::Connected { has_session: ack.session_present }
                }
                rumqttc::Event::Incoming(rumqttc::Packet::SubAck(ack)) => match ack.return_codes[..] {
                    [rumqttc::SubscribeReasonCode::Success(granted)] => {
                        Step::Subscribed { is_acknowledged: granted != Quality3::AtMostOnce }
                    }
                    _ => return Err(Fault::Topic),
                },
                rumqttc::Event::Incoming(rumqttc::Packet::Publish(sent)) => Step::Message(Message {
                    topic: sent.topic,
                    payload: sent.payload.into(),
                    is_known: sent.retain && !sent.dup,
                    receipt: receipt(sent.pkid),
                }),
                _ => Step::Other,
            },
        })
    }
}

/// All that opening a connection takes.
pub(super) struct Dialler {
    pub broker: Broker,
    client_id: String,
    transport: Transport,
}

impl Dialler {
    pub fn new(broker: &Broker, client_id: &str) -> Result<Self> {
        let transport = match (broker.uses_tls, &broker.authority) {
            (true, authority) => Transport::Tls(tls(authority.as_deref())?),
            (false, None) => Transport::Tcp,
            (false, Some(_)) => {
                let problem = "a certificate was given, but this address has no TLS. Begin it with mqtts://";
                return Err(Error::input(&broker.to_string(), None, problem));
            }
        };
        Ok(Self { broker: broker.clone(), client_id: client_id.to_owned(), transport })
    }

    /// Each connection has a client of its own, so that a late acknowledgement never names another's message.
    pub fn dial(&self, version: Version) -> (Client, Steps) {
        let Broker { host, port, user, password, .. } = &self.broker;
        let login = user.as_ref().map(|user| (user, password.clone().unwrap_or_default()));
        let mut network = NetworkOptions::new();
        network.set_connection_timeout(CONNECT_SECONDS).set_tcp_nodelay(true);
        match version {
            Version::Five => {
                let mut options = v5::MqttOptions::new(&self.client_id, host, *port);
                options.set_transport(self.transport.clone()).set_network_options(network);
                options.set_connection_timeout(CONNECT_SECONDS).set_keep_alive(KEEP_ALIVE);
                options.set_clean_start(false).set_session_expiry_interval(Some(u32::MAX)).set_manual_acks(true);
                options.set_receive_maximum(Some(u16::MAX)).set_max_packet_size(Some(LARGEST_PACKET));
                login.into_iter().for_each(|(user, password)| _ = options.set_credentials(user, password));
                let (client, connection) = v5::Client::new(options, MOST_REQUESTS);
                (Client::Five(client), Steps::Five(connection.into()))
            }
            Version::Three => {
                let mut options = rumqttc::MqttOptions::new(&self.client_id, host, *port);
                options.set_transport(self.transport.clone()).set_keep_alive(KEEP_ALIVE);
                options.set_clean_session(false).set_manual_acks(true);
                options.set_max_packet_size(LARGEST_PACKET as usize, LARGEST_PACKET as usize);
                login.into_iter().for_each(|(user, password)| _ = options.set_credentials(user, password));
                let (client, mut connection) = rumqttc::Client::new(options, MOST_REQUESTS);
                connection.eventloop.set_network_options(network);
                (Client::Three(client), Steps::Three(connection.into()))
            }
        }
    }
}

#[expect(deprecated, reason = "ring has no post-quantum keys, but the other provider takes minutes to build")]
fn tls(authority: Option<&Path>) -> Result<TlsConfiguration> {
    let certificates = match authority {
        Some(file) => {
            let text = std::fs::read(file).map_err(Error::io("read", file))?;
            CertificateDer::pem_slice_iter(&text).flatten().collect()
        }
        None => rustls_native_certs::load_native_certs().certs,
    };
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if let Some(file) = authority.filter(|_| roots.is_empty()) {
        let problem = "it holds no certificate. Give a PEM file, which has a line with BEGIN CERTIFICATE";
        return Err(Error::input(&file.display().to_string(), None, problem));
    }
    let settings = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(|error| Error::Request(format!("cannot set up TLS: {error}")))?;
    Ok(TlsConfiguration::Rustls(Arc::new(settings.with_root_certificates(roots).with_no_client_auth())))
}
