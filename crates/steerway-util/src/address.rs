//! Hosts and addresses as users write them.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_net::{DialTarget, PeerAddress};

use crate::names::Name;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Host {
    Ip(IpAddr),
    /// In lower case.
    Dns(Name),
}

impl Host {
    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Ip(ip) => ip.to_canonical().is_loopback(),
            Self::Dns(name) => &**name == "localhost",
        }
    }
}

/// `host:port` or `[v6]:port`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    pub host: Host,
    pub port: u16,
}

/// The error of each parser here says how to fix the text.
impl FromStr for Host {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Ok(ip) = text.parse() {
            return Ok(Self::Ip(ip));
        }
        let name = text.strip_suffix('.').unwrap_or(text);
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && label.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b))
        };
        if name.len() > 253 || !name.split('.').all(is_label) {
            return Err("write an IP address, or a DNS name of letters, digits, `-` and `.`");
        }
        if name.rsplit('.').next().is_some_and(|last| last.bytes().all(|b| b.is_ascii_digit())) {
            return Err("write an IPv4 address as four numbers up to 255, without leading zeros");
        }
        Ok(Self::Dns(text.to_ascii_lowercase().into()))
    }
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains("://") {
            return Err("leave out the scheme: write host:port");
        }
        let (host, port) = match text.rsplit_once(':') {
            Some(parts) if !text.ends_with(']') => parts,
            _ => return Err("add the port: write host:port"),
        };
        let host = match host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            Some(inner) => {
                Host::Ip(inner.parse::<Ipv6Addr>().or(Err("only an IPv6 address goes in brackets"))?.into())
            }
            None if host.contains(':') => {
                return Err("put an IPv6 address in brackets and quotes: \"[::1]:8080\"");
            }
            None if host.is_empty() => {
                return Err("add the host: 127.0.0.1 for this machine, 0.0.0.0 to listen everywhere");
            }
            None => host.parse()?,
        };
        Ok(Self { host, port: port.parse().or(Err("write the port as a number up to 65535"))? })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ip(ip) => ip.fmt(f),
            Self::Dns(name) => name.fmt(f),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.host {
            Host::Ip(ip) => SocketAddr::new(ip, self.port).fmt(f),
            Host::Dns(_) => write!(f, "{}:{}", self.host, self.port),
        }
    }
}

/// Loopback, unspecified or link-local: where Envoy's admin interface, the agent and a cloud's metadata service listen.
pub fn is_on_own_machine(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_unspecified() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unspecified() || ip.is_unicast_link_local(),
    }
}

/// `host:port` or `unix:PATH`.
#[derive(Debug, Clone, PartialEq)]
pub enum Location {
    Tcp(Address),
    Unix(String),
}

impl FromStr for Location {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        match text.strip_prefix("unix://").or(text.strip_prefix("unix:")) {
            Some("") => Err("add the socket's path: unix:PATH"),
            Some(path) => Ok(Self::Unix(path.into())),
            None => text.parse().map(Self::Tcp),
        }
    }
}

impl Location {
    /// Parses an address to connect to. Port 0 is refused, since only a listener can leave the port to the system.
    pub fn to_dial(text: &str) -> Result<Self, &'static str> {
        match text.parse()? {
            Self::Tcp(Address { port: 0, .. }) => Err("write a port from 1 to 65535"),
            location => Ok(location),
        }
    }

    pub fn target(&self) -> DialTarget {
        match self {
            Self::Tcp(address) => DialTarget::new(&address.host.to_string(), address.port),
            Self::Unix(path) => DialTarget::Fixed(PeerAddress::Unix(Arc::new(PathBuf::from(path)))),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{path}"),
        }
    }
}
