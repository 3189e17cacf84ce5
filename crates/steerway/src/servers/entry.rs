use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use steerway_net::{DialTarget, PeerAddress};

use crate::model::{Address, Host, Name};

/// `host:port` or `unix:PATH`.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Location {
    Tcp(Address),
    Unix(String),
}

/// One item of a list of servers.
#[derive(Debug, Clone)]
pub(crate) enum Entry {
    At(DialTarget),
    /// `srv:NAME`.
    Srv(Name),
    /// Run by `sh -c`. It prints locations.
    Command(String),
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
    /// Only a listener can leave the choice of port to the system.
    pub(crate) fn to_dial(text: &str) -> Result<Self, &'static str> {
        match text.parse()? {
            Self::Tcp(Address { port: 0, .. }) => Err("write a port from 1 to 65535"),
            location => Ok(location),
        }
    }

    pub(crate) fn target(&self) -> DialTarget {
        match self {
            Self::Tcp(address) => DialTarget::new(&address.host.to_string(), address.port),
            Self::Unix(path) => DialTarget::Fixed(PeerAddress::Unix(Arc::new(PathBuf::from(path)))),
        }
    }
}

impl FromStr for Entry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().strip_prefix("srv:").filter(|name| name.parse::<u16>().is_err()) {
            Some(name) => match name.parse()? {
                Host::Dns(name) => Ok(Self::Srv(name)),
                Host::Ip(_) => Err("write the record's name, such as srv:_xds._tcp.example.com"),
            },
            None => Ok(Self::At(Location::to_dial(text)?.target())),
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{path}"),
        }
    }
}
