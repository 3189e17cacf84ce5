use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::ask::AdminArgs;
use super::sheet::{Sheet, cell};
use super::{print_json, wait};
use crate::insight::api::{
    ClientState, Counts, ReplicaCondition, ReplicaStatus, SourceStatus, Status, StatusQuery,
};
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, span};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway status
  steerway status --state rejecting --proxy edge
  cp shop.yaml /etc/steerway/ && steerway status --wait 30s")]
pub(super) struct Args {
    #[command(flatten)]
    admin: AdminArgs,
    /// Have the sources read anew, and wait for at most this long until every client has accepted that
    #[arg(long, value_name = "D", value_parser = humantime::parse_duration, conflicts_with_all = ["state", "offset"])]
    wait: Option<Duration>,
    /// Only clients in this state
    #[arg(long)]
    state: Option<ClientState>,
    /// Only the Envoys of this proxy
    #[arg(long, value_name = "NAME")]
    proxy: Option<String>,
    /// Only clients with this text in their id, kind, proxy or address
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// How many clients to list
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u32).range(..=100_000))]
    limit: u32,
    /// How many to skip
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    /// Print the admin API's answer
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let Args { admin, wait, state, proxy, search, limit, offset, json } = args;
    let query =
        StatusQuery { state, proxy, search, offset, limit: Some(limit as usize), ..Default::default() };
    if let Some(limit) = wait {
        return wait::run(&admin, query, limit, json).await;
    }
    let status: Status = admin.ask("status", &query, Duration::ZERO).await?;
    if json { print_json(&status) } else { show(&status, offset.unwrap_or(0)).print() }?;
    Ok(ExitCode::SUCCESS)
}

/// Problems come last, where the eye is when a long list has scrolled by.
fn show(status: &Status, offset: usize) -> Sheet {
    let mut sheet = Sheet::default();
    sheet.heading("Replicas");
    sheet.table(
        ["ADDRESS", "CONDITION", "STREAMS", "SERVICES", "STATE", "RELEASE"],
        status.replicas.iter().map(replica),
    );
    sheet.heading("Sources");
    let sources = status
        .replicas
        .iter()
        .flat_map(|replica| replica.sources.iter().map(|one| source(one, &replica.address)));
    sheet.table(["SOURCE", "REPLICA", "AGE", "LAST CHANGE", "FAULTS"], sources);

    let Counts { in_step, behind, rejecting } = status.counts;
    sheet.heading(&format!("Clients: {in_step} in step, {behind} behind, {rejecting} rejecting"));
    sheet.clients(&status.clients);
    let shown = offset + status.clients.len();
    if shown < status.matching {
        sheet.line(&format!(
            "and {} more: see --offset {shown}, --limit, --state and --search",
            status.matching - shown
        ));
    } else if status.clients.is_empty() && in_step + behind + rejecting > 0 {
        sheet.line(&format!("none to list, of {} that the filters leave", status.matching));
    }
    sheet.problems(&status.problems, status.replicas.len());
    if status.problems.is_empty() {
        sheet.heading("No problems");
    }
    sheet
}

fn replica(replica: &ReplicaStatus) -> [super::sheet::Cell; 6] {
    let style = match replica.condition {
        ReplicaCondition::Fresh => GOOD,
        ReplicaCondition::Loading | ReplicaCondition::Draining => CAUTION,
        ReplicaCondition::Stale | ReplicaCondition::Unreachable => BAD,
    };
    let cap = replica.max_streams.map(|cap| format!(" of {cap}")).unwrap_or_default();
    let known = |text: String| {
        cell(if replica.condition == ReplicaCondition::Unreachable { String::new() } else { text })
    };
    [
        cell(&replica.address),
        (style, format!("{:?}", replica.condition).to_lowercase()),
        known(format!("{}{cap}", replica.streams)),
        known(replica.services.to_string()),
        known(replica.config_hash.chars().take(8).collect()),
        cell(&replica.release),
    ]
}

fn source(source: &SourceStatus, replica: &str) -> [super::sheet::Cell; 5] {
    let age = match (&source.trouble, source.changed_seconds_ago) {
        (Some(_), _) => (BAD, format!("stale for {}", span(source.age_seconds))),
        (None, None) => (CAUTION, "loading".into()),
        (None, Some(_)) => (GOOD, "current".into()),
    };
    let changed =
        source.changed_seconds_ago.map(|seconds| format!("{} ago", span(seconds))).unwrap_or_default();
    let faults = if source.faults == 0 { cell("none") } else { (CAUTION, count(source.faults, "object")) };
    [cell(&source.name), cell(replica), age, cell(changed), faults]
}
