//! Clients that this replica refuses.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use steerway_util::text::span;

use super::findings::Scope;
use super::kind::ProblemKind;
use crate::replica::{Refusal, RefusalKind, RefusedClient};
use crate::status::api::{ClientRef, MAX_SAMPLE_NODES, Problem, seconds_since};

/// A client whose request was refused is taken to be served once a later stream has lasted this long.
const SERVED_AFTER: Duration = Duration::from_secs(5);

pub(super) fn refusals(scope: Scope<'_>) -> Vec<Problem> {
    let refusals = scope.context.replica.refusals();
    if refusals.by_client.is_empty() {
        return Vec::new();
    }
    let served: HashSet<_> = (scope.clients.iter())
        .filter(|client| client.first.connected_at.elapsed() >= SERVED_AFTER)
        .map(|client| RefusedClient::of(client.first.handle.client()))
        .filter(|client| refusals.by_client.contains_key(client))
        .collect();
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (client, refusal) in &refusals.by_client {
        // Another client with the same id and IP address may be the one that is served.
        let is_over = refusal.kind == RefusalKind::Request
            && refusal.at.elapsed() >= SERVED_AFTER * 2
            && served.contains(client);
        let is_in_focus = scope.focus.is_none_or(|focus| {
            focus.is_node_or_proxy(&client.node, client.proxy.as_deref(), refusal.address)
        });
        let is_wanted = scope.filter.is_none_or(|filter| filter.includes_refused(client, refusal));
        if is_in_focus && is_wanted && !is_over {
            groups.entry(Cause::of(client, refusal)).or_default().push((client, refusal));
        }
    }
    groups.into_iter().map(|(cause, clients)| describe(cause, &clients, refusals.is_at_limit())).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Cause<'a> {
    kind: RefusalKind,
    subject: &'a str,
    message: &'a str,
}

impl<'a> Cause<'a> {
    fn of(client: &'a RefusedClient, refusal: &'a Refusal) -> Self {
        let message = &*refusal.message;
        let (subject, message) = match refusal.kind {
            // The message also lists the peers that have room, which change.
            RefusalKind::Full(_) => ("--max-streams", ""),
            RefusalKind::Identity => (client.proxy.as_deref().unwrap_or_default(), message),
            RefusalKind::WrongPort => ("--grpc-listen", message),
            RefusalKind::Member => ("mesh", message),
            RefusalKind::Request => ("requests", message),
        };
        Self { kind: refusal.kind, subject, message }
    }
}

fn describe(
    Cause { kind, subject, message }: Cause<'_>,
    clients: &[(&RefusedClient, &Refusal)],
    is_at_limit: bool,
) -> Problem {
    let (why, fix) = match kind {
        RefusalKind::Full(cap) => (
            format!("it is full, at --max-streams {cap}"),
            "raise --max-streams, add a replica, or give the clients the addresses of all replicas",
        ),
        RefusalKind::Identity => {
            (message.into(), "`steerway doctor` with the client's flags tries its certificate")
        }
        RefusalKind::WrongPort => (message.into(), "correct the server's address in the Envoy's bootstrap"),
        RefusalKind::Member => (message.into(), "docs/mesh.md says how a workload joins"),
        RefusalKind::Request => (
            format!("it ends their streams with: {message}"),
            "correct the clients' requests; docs/protocol.md lists the limits",
        ),
    };
    let last = clients.iter().map(|(_, refusal)| refusal.at).max().map_or(0.0, seconds_since);
    let mut cause = format!("this replica refuses clients, most recently {} ago: {why}", span(last));
    if is_at_limit {
        cause += "\nit refuses more clients than it can record, so there may be others";
    }
    let first = &clients[..clients.len().min(MAX_SAMPLE_NODES)];
    let reference = |(client, refusal): &(&RefusedClient, &Refusal)| ClientRef {
        node: client.node.to_string(),
        address: refusal.address.map(|address| address.to_string()),
        replica: String::new(),
    };
    Problem {
        clients: clients.len(),
        nodes: first.iter().map(|(client, _)| client.node.to_string()).collect(),
        first_clients: first.iter().map(reference).collect(),
        ..ProblemKind::Refused.problem_with_identity(subject, [&*why], cause, fix)
    }
}
