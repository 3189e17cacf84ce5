//! The lists of clients and problems that `status`, `status --wait` and `explain` share.

use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, printable, span};

use super::table::{Cell, PLAIN, TableWriter, cell, styled};
use crate::status::ProblemKind;
use crate::status::api::{ClientState, ClientStatus, Problem};

/// The resource types that have a column each. All others share one.
const TYPE_COLUMNS: [&str; 5] = ["listeners", "routes", "clusters", "endpoints", "secrets"];

/// A problem that fewer than `replica_count` replicas have is shown with those replicas.
pub(super) fn write_problems<'a>(
    out: &mut TableWriter,
    problems: impl IntoIterator<Item = &'a Problem>,
    replica_count: usize,
) {
    for (index, problem) in problems.into_iter().enumerate() {
        if index == 0 {
            out.heading("Problems");
        }
        out.lines(2, BAD, &printable(&format!("{}: {}", ProblemKind::title(&problem.kind), problem.subject)));
        out.lines(4, PLAIN, &problem.cause);
        if problem.clients > 0 {
            out.lines(4, PLAIN, &format!("who: {}", node_list(&problem.nodes, problem.clients)));
        }
        if (1..replica_count).contains(&problem.replicas.len()) && problem.replicas[0] != problem.subject {
            out.lines(4, PLAIN, &format!("on: {}", problem.replicas.join(", ")));
        }
        out.lines(4, PLAIN, &format!("fix: {}", problem.fix));
    }
}

pub(super) fn write_clients(out: &mut TableWriter, clients: &[ClientStatus]) {
    out.table(
        [
            "NODE",
            "KIND",
            "PROXY",
            "REPLICA",
            "LISTENERS",
            "ROUTES",
            "CLUSTERS",
            "ENDPOINTS",
            "SECRETS",
            "OTHER",
        ],
        clients.iter().map(client_row),
    );
}

fn client_row(client: &ClientStatus) -> [Cell; 10] {
    let [listeners, routes, clusters, endpoints, secrets] =
        TYPE_COLUMNS.map(|column| worst_state(client, |resource_type| resource_type == column));
    let other = if client.types.is_empty() {
        styled(CAUTION, "not answered yet")
    } else {
        worst_state(client, |resource_type| !TYPE_COLUMNS.contains(&resource_type))
    };
    [
        cell(&client.node),
        cell(format!("{} {}", client.user_agent, client.user_agent_version).trim()),
        cell(client.proxy.as_deref().unwrap_or_default()),
        cell(&client.replica),
        listeners,
        routes,
        clusters,
        endpoints,
        secrets,
        other,
    ]
}

fn worst_state(client: &ClientStatus, includes_type: impl Fn(&str) -> bool) -> Cell {
    let types = client.types.iter().filter(|status| includes_type(&status.resource_type));
    match types.min_by_key(|status| status.state) {
        Some(worst) => state_cell(worst.state, worst.for_seconds),
        None => cell(""),
    }
}

pub(super) fn state_cell(state: ClientState, seconds: f64) -> Cell {
    match state {
        ClientState::Synced => styled(GOOD, "synced"),
        ClientState::Behind => styled(CAUTION, format!("behind {}", span(seconds))),
        ClientState::Rejecting => styled(BAD, format!("rejecting {}", span(seconds))),
    }
}

/// Such as "a, b and 3 others".
pub(super) fn node_list(nodes: &[String], total: usize) -> String {
    let named = printable(&nodes.join(", "));
    match total.saturating_sub(nodes.len()) {
        0 => named,
        more => format!("{named} and {}", count(more, "other")),
    }
}
