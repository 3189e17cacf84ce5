//! Dial targets, and the addresses that they resolve to.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::timeout::within;

const RESOLVE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum DialTarget {
    Fixed(PeerAddress),
    Dns { host: Arc<str>, port: u16 },
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PeerAddress {
    Tcp(SocketAddr),
    Unix(Arc<PathBuf>),
}

/// One address of a target.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Candidate {
    pub target: DialTarget,
    pub address: PeerAddress,
    /// Lower is tried first, as in SRV records.
    pub priority: u16,
}

#[derive(Debug, Clone, Default)]
pub struct Resolution {
    pub candidates: Vec<Candidate>,
    /// Why some names gave no address.
    pub causes: Vec<String>,
}

impl Resolution {
    /// Asks the system's resolver.
    pub async fn of(targets: &[DialTarget]) -> Self {
        let mut resolution = Self::default();
        let resolved = futures_util::future::join_all(targets.iter().map(DialTarget::resolve)).await;
        for (target, addresses) in targets.iter().zip(resolved) {
            match addresses {
                Ok(addresses) => {
                    resolution.candidates.extend(addresses.into_iter().map(|address| Candidate {
                        target: target.clone(),
                        address,
                        priority: 0,
                    }))
                }
                Err(error) => resolution.causes.push(format!("{target}: {error}")),
            }
        }
        resolution
    }
}

impl DialTarget {
    pub fn new(host: &str, port: u16) -> Self {
        match host.parse() {
            Ok(ip) => Self::Fixed(PeerAddress::Tcp(SocketAddr::new(ip, port))),
            Err(_) => Self::Dns { host: host.into(), port },
        }
    }

    /// The name that the peer's certificate must hold, unless another is configured.
    pub fn host(&self) -> String {
        match self {
            Self::Fixed(PeerAddress::Tcp(address)) => address.ip().to_string(),
            Self::Fixed(PeerAddress::Unix(_)) => "localhost".into(),
            Self::Dns { host, .. } => host.trim_end_matches('.').into(),
        }
    }

    async fn resolve(&self) -> io::Result<Vec<PeerAddress>> {
        match self {
            Self::Fixed(address) => Ok(vec![address.clone()]),
            Self::Dns { host, port } => {
                let lookup = tokio::net::lookup_host((&**host, *port));
                Ok(within(RESOLVE_TIMEOUT, "answer from DNS", lookup).await?.map(PeerAddress::Tcp).collect())
            }
        }
    }
}

impl fmt::Display for DialTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(address) => address.fmt(f),
            Self::Dns { host, port } => write!(f, "{}:{port}", host.escape_debug()),
        }
    }
}

impl fmt::Display for PeerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => address.fmt(f),
            Self::Unix(path) => write!(f, "unix:{}", path.to_string_lossy().escape_debug()),
        }
    }
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.target {
            DialTarget::Fixed(_) => self.address.fmt(f),
            DialTarget::Dns { .. } => write!(f, "{} at {}", self.target, self.address),
        }
    }
}
