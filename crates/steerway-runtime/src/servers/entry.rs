use std::str::FromStr;

use steerway_net::DialTarget;

use steerway_util::Name;
use steerway_util::address::{Host, Location};

/// One item of a list of servers.
#[derive(Debug, Clone)]
pub enum Entry {
    At(DialTarget),
    /// `srv:NAME`.
    Srv(Name),
    /// Run by `sh -c`. It prints locations.
    Command(String),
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
