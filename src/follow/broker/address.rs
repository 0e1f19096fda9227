//! Where a broker is, which topic is wanted, and how to get in.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

const PLAIN_PORT: u16 = 1883;
const TLS_PORT: u16 = 8883;
/// MQTT counts the bytes of a text in 16 bits.
const LONGEST_ADDRESS: usize = u16::MAX as usize;

/// A topic on an MQTT broker, written `mqtt://USER@HOST:PORT/TOPIC`, or `mqtts://…` for TLS. User and port are optional.
#[derive(Clone)]
#[non_exhaustive]
pub struct Broker {
    /// Sent only if the address names a user. At first it is that of [`PASSWORD_VARIABLE`](Self::PASSWORD_VARIABLE).
    pub password: Option<String>,
    /// A PEM file with the certificates that vouch for the broker, instead of those that the system trusts.
    pub authority: Option<PathBuf>,
    pub(super) uses_tls: bool,
    pub(super) user: Option<String>,
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) topic: String,
    /// As it was typed.
    address: String,
}

impl Broker {
    /// The environment variable that holds the password.
    pub const PASSWORD_VARIABLE: &str = "EVENTCLOUD_BROKER_PASSWORD";

    pub(super) fn server(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }

    /// Two connections of one session would keep ending each other.
    pub(crate) fn check_distinct(brokers: &[Self]) -> Result<()> {
        let mut seen = foldhash::HashSet::default();
        let repeated = brokers.iter().find(|own| !seen.insert((own.server(), &own.topic)));
        repeated.map_or(Ok(()), |own| Err(Error::input(&own.address, None, "it is named twice. Name it once")))
    }

    /// Whether messages of several topics can come.
    pub(super) fn has_wildcard(&self) -> bool {
        self.topic.contains(['+', '#'])
    }
}

impl FromStr for Broker {
    type Err = Error;

    /// No error repeats the address, which may hold a password.
    fn from_str(address: &str) -> Result<Self> {
        let refuse = |problem: &str| {
            Error::Request(format!("the broker's address {problem}. Write it like mqtt://HOST:1883/TOPIC"))
        };
        let address = address.trim();
        let (uses_tls, rest) = match address.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("mqtt") => (false, rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("mqtts") => (true, rest),
            _ => return Err(refuse("begins with neither mqtt:// nor, for TLS, mqtts://")),
        };
        let (server, topic) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, server) = server.rsplit_once('@').map_or((None, server), |(user, server)| (Some(user), server));
        if user.is_some_and(|user| user.contains(':')) {
            return Err(Error::Request(format!(
                "the broker's address holds a password, which others could see there. Put it in {} instead",
                Self::PASSWORD_VARIABLE
            )));
        }
        let (host, port) = match server.rsplit_once(':').filter(|_| !server.ends_with(']')) {
            Some((host, port)) => (host, port.parse().map_err(|_| refuse("has a port that is no number up to 65535"))?),
            None => (server, if uses_tls { TLS_PORT } else { PLAIN_PORT }),
        };
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let topic = decoded(topic);
        if host.is_empty() {
            return Err(refuse("has no host"));
        } else if topic.is_empty() {
            return Err(refuse("has no topic; # stands for all"));
        } else if !rumqttc::valid_filter(&topic) || topic.contains(char::is_control) {
            return Err(refuse("has a topic that MQTT does not allow: + stands for one whole level, and # comes last"));
        } else if address.len() > LONGEST_ADDRESS {
            return Err(refuse("is too long"));
        }
        Ok(Self {
            password: std::env::var(Self::PASSWORD_VARIABLE).ok(),
            authority: None,
            uses_tls,
            user: user.map(decoded),
            host: host.to_owned(),
            port,
            topic,
            address: address.to_owned(),
        })
    }
}

/// The address as it was typed.
impl fmt::Display for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)
    }
}

/// Leaves out the password.
impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Broker").field(&self.address).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_has_defaults_and_escapes() {
        let parts = |address: &str| {
            let broker: Broker = address.parse().unwrap();
            format!("{:?} {} {}", broker.user, broker.server(), broker.topic)
        };
        assert_eq!(parts("mqtt://plant/orders/#"), "None plant:1883 orders/#");
        assert_eq!(parts("MQTTS://shop%3Aanna@[::1]//a/+/%23"), "Some(\"shop:anna\") [::1]:8883 /a/+/#");
        assert_eq!(parts("mqtt://a@b.example@[::1]:7/x@y"), "Some(\"a@b.example\") [::1]:7 x@y");
    }

    #[test]
    fn no_refusal_repeats_a_password() {
        for address in ["mqtt://a:hush@h/t", "mqtt://a:hush/1@h/t", "tcp://a:hush@h/t", "mqtt://hush", "mqtt://h/hush#"]
        {
            assert!(!address.parse::<Broker>().unwrap_err().to_string().contains("hush"), "{address}");
        }
    }
}
