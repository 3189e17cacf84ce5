use std::fmt;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use super::Name;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Host {
    Ip(IpAddr),
    /// In lower case.
    Dns(Name),
}

/// `host:port` or `[v6]:port`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

/// The error of each parser here is the mend.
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
        let (host, port) =
            text.rsplit_once(':').filter(|_| !text.ends_with(']')).ok_or("add the port: write host:port")?;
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

/// Where Envoy's admin interface, the agent and a cloud's credentials would be.
pub(crate) fn is_on_own_machine(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => ip.is_loopback() || ip.is_unspecified() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_loopback() || ip.is_unspecified() || ip.is_unicast_link_local(),
    }
}
