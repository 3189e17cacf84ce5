//! The clients that this replica has refused lately, and has not served since.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use steerway_server::Client;
use steerway_translate::proxy_of;

/// A client that has not tried again for this long is gone, or uses another replica. gRPC backs off for up to 144 s.
const FORGET_AFTER: Duration = Duration::from_secs(180);
const MAX_REFUSED_CLIENTS: usize = 10_000;
/// A full table is searched for expired entries no more often than this.
const PRUNE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum RefusalKind {
    /// The replica has this many streams, which is its `--max-streams`.
    Full(u64),
    Identity,
    /// An Envoy has dialled `--grpc-listen`.
    WrongPort,
    /// It is not a member of the mesh, or cannot prove it.
    Member,
    /// A request was invalid, or over a limit of the protocol.
    Request,
}

/// Identifies a client across its attempts, which may change its port.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RefusedClient {
    pub(crate) node: Box<str>,
    ip: Option<IpAddr>,
    pub(crate) proxy: Option<Box<str>>,
}

impl RefusedClient {
    pub(crate) fn of(client: &Client) -> Self {
        Self {
            node: client.node_id().into(),
            ip: client.address().map(|address| address.ip()),
            proxy: proxy_of(client).map(Into::into),
        }
    }
}

/// A client's last refusal.
#[derive(Debug, Clone)]
pub(crate) struct Refusal {
    pub(crate) kind: RefusalKind,
    /// What the client was told.
    pub(crate) message: String,
    pub(crate) address: Option<SocketAddr>,
    pub(crate) at: Instant,
}

#[derive(Debug, Default, Clone)]
pub(crate) struct Refusals {
    pub(crate) by_client: BTreeMap<RefusedClient, Refusal>,
    pruned_at: Option<Instant>,
}

impl Refusals {
    /// Whether further clients may have been refused, and not recorded.
    pub(crate) fn is_at_limit(&self) -> bool {
        self.by_client.len() >= MAX_REFUSED_CLIENTS
    }

    pub(super) fn record(&mut self, client: RefusedClient, refusal: Refusal) {
        if self.is_at_limit() && self.pruned_at.is_none_or(|at| refusal.at >= at + PRUNE_INTERVAL) {
            self.prune(refusal.at);
        }
        if !self.is_at_limit() || self.by_client.contains_key(&client) {
            self.by_client.insert(client, refusal);
        }
    }

    pub(super) fn prune(&mut self, now: Instant) {
        self.by_client.retain(|_, refusal| now < refusal.at + FORGET_AFTER);
        self.pruned_at = Some(now);
    }

    /// Forgets the client's refusal, if `is_over` says so of its kind.
    pub(super) fn forget(&mut self, client: &Client, is_over: impl FnOnce(RefusalKind) -> bool) {
        if self.by_client.is_empty() {
            return;
        }
        let client = RefusedClient::of(client);
        if self.by_client.get(&client).is_some_and(|refusal| is_over(refusal.kind)) {
            self.by_client.remove(&client);
        }
    }

    /// The clients that are still not authorized are recorded again when they retry.
    pub(super) fn forget_identities_of(&mut self, proxy: &str) {
        self.by_client.retain(|client, refusal| {
            refusal.kind != RefusalKind::Identity || client.proxy.as_deref() != Some(proxy)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_are_bounded_and_expire() {
        let start = Instant::now();
        let mut refusals = Refusals::default();
        let mut refuse = |number: usize, at| {
            let client = RefusedClient { node: number.to_string().into(), ip: None, proxy: None };
            let refusal = Refusal { kind: RefusalKind::Full(1), message: String::new(), address: None, at };
            refusals.record(client, refusal);
            refusals.by_client.len()
        };
        assert_eq!(
            (0..MAX_REFUSED_CLIENTS + 5).map(|number| refuse(number, start)).max(),
            Some(MAX_REFUSED_CLIENTS)
        );
        refuse(0, start + FORGET_AFTER / 2);
        assert_eq!(refuse(usize::MAX, start + FORGET_AFTER), 2);
    }
}
