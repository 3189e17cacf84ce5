use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, span};

use super::admin_client::AdminArgs;
use super::output::print_json;
use super::sections::{
    ProblemArgs, ProblemPage, counts_of_kind, write_clients, write_problems, write_remainder,
};
use super::table::{Cell, TableWriter, cell, styled};
use super::{load, rollout, wait};
use crate::status::ProblemKind;
use crate::status::api::{
    ClientState, Counts, MeshStatus, Problem, ReplicaCondition, ReplicaStatus, RootUse, SourceStatus, Status,
    StatusQuery,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway status
  steerway status --state rejecting --proxy edge
  steerway status --problem-kind unknown_name --problem-offset 20
  cp shop.yaml /etc/steerway/ && steerway status --wait 30s")]
pub(super) struct Args {
    #[command(flatten)]
    admin: AdminArgs,
    /// Resync the sources, and wait up to this long for every client to accept the result
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration, conflicts_with_all = ["state", "offset", "problem", "problem_kind", "problem_limit", "problem_offset"])]
    wait: Option<Duration>,
    /// Only clients in this state
    #[arg(long)]
    state: Option<ClientState>,
    /// Only the Envoys of this proxy
    #[arg(long, value_name = "NAME")]
    proxy: Option<String>,
    /// Only clients with this text in their id, kind, proxy, targets or address
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only this problem, and the clients that have it
    #[arg(long, value_name = "ID")]
    problem: Option<String>,
    /// How many clients to list
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(..=100_000))]
    limit: u32,
    /// How many clients to skip
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    #[command(flatten)]
    problems: ProblemArgs,
    /// Print the admin API's response
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let Args { admin, wait, state, proxy, search, problem, limit, offset, problems, json } = args;
    let ProblemArgs { problem_kind, problem_limit, problem_offset } = problems;
    let query = StatusQuery {
        state,
        proxy,
        search,
        problem,
        offset,
        limit: Some(limit as usize),
        problem_kind,
        problem_limit,
        problem_offset,
        ..Default::default()
    };
    if let Some(timeout) = wait {
        return wait::run(&admin, query, timeout, json).await;
    }
    let status: Status = admin.get("status", &query, Duration::ZERO).await?;
    if json { print_json(&status) } else { render(&status, &query).print() }?;
    Ok(ExitCode::SUCCESS)
}

/// Problems come last, so that a long list of clients does not scroll them away.
fn render(status: &Status, query: &StatusQuery) -> TableWriter {
    let mut out = TableWriter::default();
    out.heading("Replicas");
    out.table(
        ["ADDRESS", "CONDITION", "STREAMS", "SERVICES", "CONFIG", "RELEASE"],
        status.replicas.iter().map(replica_row),
    );
    out.heading("Sources");
    let sources = status
        .replicas
        .iter()
        .flat_map(|replica| replica.sources.iter().map(|source| source_row(source, &replica.address)));
    out.table(["SOURCE", "REPLICA", "STATE", "LAST CHANGE", "PROBLEMS"], sources);

    if !status.load.is_empty() {
        out.heading(load::HEADING);
        load::write_load(&mut out, &status.load);
    }
    if status.load_count > status.load.len() {
        let more = count(status.load_count - status.load.len(), "more service");
        out.line(&format!("and {more}: see `steerway explain SERVICE`"));
    }

    write_mesh(&mut out, &status.mesh);
    rollout::write_rollouts(&mut out, rollout::matching(status, query));

    let Counts { synced, behind, rejecting } = status.counts;
    out.heading(&format!("Clients: {synced} synced, {behind} behind, {rejecting} rejecting"));
    write_clients(&mut out, &status.clients);
    write_remainder(
        &mut out,
        query.offset.unwrap_or(0),
        status.clients.len(),
        status.matching,
        "--limit, --state and --search",
    );
    if status.clients.is_empty() && synced + behind + rejecting > 0 {
        out.line(&why_no_client_is_listed(status, query));
    }
    let counts = match query.problem {
        Some(_) => Vec::new(),
        None => counts_of_kind(&status.problem_counts, query.problem_kind.as_deref()),
    };
    let page = ProblemPage {
        problems: status.problems.iter().collect(),
        counts,
        offset: query.problem_offset.unwrap_or(0),
        replica_count: status.replicas.len(),
    };
    write_problems(&mut out, &page);
    if page.problems.is_empty() && page.counts.is_empty() {
        out.heading(match (&query.problem, &query.problem_kind) {
            (Some(_), _) => "No replica reports that problem now",
            (None, Some(_)) => "No problem of that kind",
            (None, None) => "No problems",
        });
    }
    out
}

fn write_mesh(out: &mut TableWriter, mesh: &MeshStatus) {
    let Some(first) = &mesh.first_to_end else { return };
    out.heading(&format!("Mesh: {}", count(mesh.members, "member")));
    let when = match first.seconds_left {
        left if left < 0.0 => format!("ended {} ago", span(-left)),
        left => format!("ends in {}", span(left)),
    };
    out.line(&format!("the first certificate {when}, at {}: that of {}", first.ends_at, first.node));
    let row = |root: &RootUse| {
        [cell(&root.fingerprint), cell(root.trusted_by.to_string()), cell(root.certificates.to_string())]
    };
    out.table(["ROOT", "TRUSTED BY", "CERTIFICATES"], mesh.roots.iter().map(row));
}

fn why_no_client_is_listed(status: &Status, query: &StatusQuery) -> String {
    let is_refusal = |problem: &Problem| problem.kind == ProblemKind::Refused.name();
    if status.matching > 0 {
        format!("this page has none of the {}", count(status.matching, "matching client"))
    } else if query.problem.is_some() && status.problems.iter().any(is_refusal) {
        "refused clients are not connected, so only the problem names them".into()
    } else {
        "no connected client matches the filters".into()
    }
}

fn replica_row(replica: &ReplicaStatus) -> [Cell; 6] {
    let condition = match replica.condition {
        ReplicaCondition::Fresh => styled(GOOD, "ready"),
        ReplicaCondition::Loading => styled(CAUTION, "loading"),
        ReplicaCondition::Draining => styled(CAUTION, "draining"),
        ReplicaCondition::Stale => styled(BAD, "stale"),
        ReplicaCondition::Unreachable => styled(BAD, "unreachable"),
    };
    let cap = replica.max_streams.map(|cap| format!(" of {cap}")).unwrap_or_default();
    let if_reachable = |text: String| {
        cell(if replica.condition == ReplicaCondition::Unreachable { String::new() } else { text })
    };
    [
        cell(&replica.address),
        condition,
        if_reachable(format!("{}{cap}", replica.streams)),
        if_reachable(replica.services.to_string()),
        if_reachable(replica.config_hash.chars().take(8).collect()),
        cell(&replica.release),
    ]
}

fn source_row(source: &SourceStatus, replica: &str) -> [Cell; 5] {
    let age = match (&source.error, source.changed_seconds_ago) {
        (Some(_), _) => styled(BAD, format!("stale for {}", span(source.age_seconds))),
        (None, None) => styled(CAUTION, "loading"),
        (None, Some(_)) => styled(GOOD, "current"),
    };
    let changed =
        source.changed_seconds_ago.map(|seconds| format!("{} ago", span(seconds))).unwrap_or_default();
    let problems = if source.object_errors == 0 {
        cell("none")
    } else {
        styled(CAUTION, count(source.object_errors, "problem"))
    };
    [cell(&source.name), cell(replica), age, cell(changed), problems]
}
