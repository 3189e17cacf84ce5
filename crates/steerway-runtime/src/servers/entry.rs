use std::str::FromStr;

use steerway_net::{DialTarget, PeerAddress};
use steerway_util::Name;
use steerway_util::address::{Host, Location};

/// One item of a list of servers.
#[derive(Debug, Clone)]
pub enum ServerEntry {
    Address(DialTarget),
    /// `srv:NAME`.
    Srv(Name),
    /// A command for `sh -c` that prints the servers' addresses.
    Command(String),
}

impl ServerEntry {
    /// Whether it can only lead to this machine.
    pub fn is_local(&self) -> bool {
        match self {
            Self::Address(DialTarget::Fixed(PeerAddress::Unix(_))) => true,
            Self::Address(DialTarget::Fixed(PeerAddress::Tcp(address))) => {
                address.ip().to_canonical().is_loopback()
            }
            Self::Address(DialTarget::Dns { host, .. }) => &**host == "localhost",
            Self::Srv(_) | Self::Command(_) => false,
        }
    }
}

impl FromStr for ServerEntry {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().strip_prefix("srv:").filter(|name| name.parse::<u16>().is_err()) {
            Some(name) => match name.parse()? {
                Host::Dns(name) => Ok(Self::Srv(name)),
                Host::Ip(_) => Err("write the record's name, such as srv:_xds._tcp.example.com"),
            },
            None => Ok(Self::Address(Location::to_dial(text)?.target())),
        }
    }
}
