//! The lists of clients and problems that `status`, `status --wait` and `explain` share.

use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, printable, span};

use super::table::{Cell, PLAIN, TableWriter, cell, styled};
use crate::status::ProblemKind;
use crate::status::api::{ClientRef, ClientState, ClientStatus, Problem, ProblemCount};

/// The resource types that have a column each. All others share one.
const TYPE_COLUMNS: [&str; 5] = ["listeners", "routes", "clusters", "endpoints", "secrets"];

/// The flags that select problems.
#[derive(clap::Args)]
pub(super) struct ProblemArgs {
    /// Only problems of this kind, such as rejected
    #[arg(long, value_name = "KIND")]
    pub(super) problem_kind: Option<String>,
    /// How many problems of each kind to list [default: 20]
    #[arg(long, value_name = "N")]
    pub(super) problem_limit: Option<usize>,
    /// How many problems of each kind to skip
    #[arg(long, value_name = "N")]
    pub(super) problem_offset: Option<usize>,
}

/// One page of problems, and what is needed to say what it leaves out.
pub(super) struct ProblemPage<'a> {
    pub(super) problems: Vec<&'a Problem>,
    pub(super) counts: Vec<&'a ProblemCount>,
    pub(super) offset: usize,
    /// A problem that fewer replicas have is shown with those replicas.
    pub(super) replica_count: usize,
}

/// The counts of the kinds that `--problem-kind` selects.
pub(super) fn counts_of_kind<'a>(counts: &'a [ProblemCount], kind: Option<&str>) -> Vec<&'a ProblemCount> {
    counts.iter().filter(|count| kind.is_none_or(|kind| kind == count.kind)).collect()
}

pub(super) fn write_problems(out: &mut TableWriter, page: &ProblemPage<'_>) {
    if page.problems.is_empty() && page.counts.is_empty() {
        return;
    }
    let total: usize = page.counts.iter().map(|of_kind| of_kind.count).sum();
    out.heading(&format!("Problems: {}", total.max(page.problems.len())));
    for problem in &page.problems {
        write_problem(out, problem, page.replica_count);
    }
    for ProblemCount { kind, count } in &page.counts {
        let listed = page.problems.iter().filter(|problem| problem.kind == *kind).count();
        if listed < *count {
            let next = if listed > 0 && page.offset + listed < *count { page.offset + listed } else { 0 };
            let title = ProblemKind::title(kind);
            out.line(&format!(
                "{title}: {listed} of {count} listed; see --problem-kind {kind} --problem-offset {next}"
            ));
        }
    }
}

fn write_problem(out: &mut TableWriter, problem: &Problem, replica_count: usize) {
    out.lines(2, BAD, &printable(&format!("{}: {}", ProblemKind::title(&problem.kind), problem.subject)));
    out.lines(4, PLAIN, &problem.cause);
    let is_refusal = problem.kind == ProblemKind::Refused.name();
    if problem.clients > 0 {
        let mut clients = client_list(&problem.nodes, &problem.first_clients, problem.clients);
        if problem.clients > problem.nodes.len() && !is_refusal {
            clients += &printable(&format!("; `steerway status --problem {}` lists them", problem.id));
        }
        out.lines(4, PLAIN, &format!("clients: {clients}"));
    }
    let is_on_some =
        (1..replica_count).contains(&problem.replicas.len()) && problem.replicas[0] != problem.subject;
    if is_on_some || is_refusal {
        out.lines(4, PLAIN, &format!("on: {}", problem.replicas.join(", ")));
    }
    out.lines(4, PLAIN, &format!("fix: {}", problem.fix));
}

/// Says how to get the rest of a list of which `offset` items are skipped and `listed` shown.
pub(super) fn write_remainder(
    out: &mut TableWriter,
    offset: usize,
    listed: usize,
    total: usize,
    flags: &str,
) {
    let shown = offset + listed;
    if shown < total {
        out.line(&format!("and {} more: see --offset {shown}, {flags}", total - shown));
    }
}

pub(super) fn write_clients(out: &mut TableWriter, clients: &[ClientStatus]) {
    out.table(
        [
            "NODE",
            "ADDRESS",
            "ZONE",
            "KIND",
            "PROXY",
            "TARGETS",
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

fn column_of(resource_type: &str) -> &str {
    if resource_type == "virtual_hosts" { "routes" } else { resource_type }
}

fn client_row(client: &ClientStatus) -> [Cell; 13] {
    let [listeners, routes, clusters, endpoints, secrets] =
        TYPE_COLUMNS.map(|column| worst_state(client, |resource_type| column_of(resource_type) == column));
    let other = if client.types.is_empty() {
        styled(CAUTION, "no response sent yet")
    } else {
        worst_state(client, |resource_type| !TYPE_COLUMNS.contains(&column_of(resource_type)))
    };
    [
        cell(&client.node),
        cell(client.address.as_deref().unwrap_or_default()),
        cell(client.zone.as_deref().unwrap_or_default()),
        cell(format!("{} {}", client.user_agent, client.user_agent_version).trim()),
        cell(client.proxy.as_deref().unwrap_or_default()),
        cell(target_list(client)),
        cell(&client.replica),
        listeners,
        routes,
        clusters,
        endpoints,
        secrets,
        other,
    ]
}

/// Such as "cart, web and 3 more".
pub(super) fn target_list(client: &ClientStatus) -> String {
    let listed = client.targets.join(", ");
    match client.target_count.saturating_sub(client.targets.len()) {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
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

/// Such as "a at 10.0.0.1:5000, b at 10.0.0.2:5000 and 3 others".
pub(super) fn client_list(nodes: &[String], clients: &[ClientRef], total: usize) -> String {
    let describe = |(index, node): (usize, &String)| match clients.get(index) {
        Some(ClientRef { node, address: Some(address), .. }) if clients.len() == nodes.len() => {
            format!("{node} at {address}")
        }
        _ => node.clone(),
    };
    let named = printable(&nodes.iter().enumerate().map(describe).collect::<Vec<_>>().join(", "));
    match total.saturating_sub(nodes.len()) {
        0 => named,
        more => format!("{named} and {}", count(more, "other")),
    }
}
