use std::fmt;
use std::net::SocketAddr;

use steerway_model::source::{ObjectError, SourceKind};
use steerway_model::{HostPattern, Name};

/// A part of a patch that is not served, because a patch of higher precedence has its place.
#[derive(Debug, Clone)]
pub struct Conflict {
    pub(super) winner: ListenerClaim,
    pub(super) loser: ListenerClaim,
    /// The filter chain that is lost, if the rest of the listener is served.
    pub(super) filter_chain: Option<Option<HostPattern>>,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct ListenerClaim {
    pub(super) source: &'static SourceKind,
    pub(super) address: SocketAddr,
}

impl Conflict {
    /// The source whose patch won, and whose status shows the conflict.
    pub fn source(&self) -> &'static SourceKind {
        self.winner.source
    }

    /// The address of the listener that won.
    pub fn address(&self) -> SocketAddr {
        self.winner.address
    }

    pub fn to_error(&self, proxy: &Name) -> ObjectError {
        ObjectError {
            object: format!("the proxy {proxy}"),
            cause: self.to_string(),
            fix: Some(format!(
                "give the listener in {} another port, or remove it",
                self.winner.source.title
            )),
            concerns: Some(proxy.clone()),
        }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { winner, loser, filter_chain } = self;
        write!(
            f,
            "the listener {} in {} conflicts with the listener {} from {}, whose routes ",
            winner.address, winner.source.title, loser.address, loser.source.title
        )?;
        if let Some(server_name) = filter_chain {
            write!(f, "for {} ", server_name.as_ref().map_or("any server name", |name| &name.0))?;
        }
        f.write_str("are not served")
    }
}
