//! `status --wait`: waits until every client has accepted the sources' current state.
//!
//! It waits only for changes that were published before the sources were resynced, so that it
//! also ends where endpoints never stop changing.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use steerway_rollout::{RolloutPhase, RolloutStatus};
use steerway_util::text::{count, list_some, span};

use super::admin_client::AdminArgs;
use super::output::print_json;
use super::progress::Progress;
use super::rollout;
use super::sections::{ProblemPage, write_clients, write_problems};
use super::table::TableWriter;
use crate::status::ProblemKind;
use crate::status::api::{ClientState, ClientStatus, MAX_LISTED, Status, StatusQuery};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// Short, so that invalid files are reported at once even while another source cannot be read.
const FIRST_RESYNC_TIMEOUT: Duration = Duration::from_secs(3);
const RESYNC_TIMEOUT: Duration = Duration::from_secs(60);
/// A client that disconnects after being behind for this long may still run, on the old state.
const HUNG_SECONDS: f64 = 5.0;
/// How often all clients that have been behind for that long are listed, if they do not fit one page.
const FULL_LIST_INTERVAL: Duration = Duration::from_secs(1);
const MAX_NAMED_CLIENTS: usize = 5;

enum WaitOutcome {
    /// This many clients have accepted the state.
    Live(usize),
    Failed(String),
    Waiting(String),
}

fn is_kind(name: &str, kinds: &[ProblemKind]) -> bool {
    kinds.iter().any(|kind| kind.name() == name)
}

fn has_problem(status: &Status, kinds: &[ProblemKind]) -> bool {
    status.problems.iter().any(|problem| is_kind(&problem.kind, kinds))
}

/// A change that has yet to reach all Envoys. Without any Envoy it would wait for ever, and there is nobody to wait for.
fn staged<'a>(status: &'a Status, query: &'a StatusQuery) -> Option<&'a RolloutStatus> {
    rollout::matching(status, query).find(|rollout| rollout.total_envoys > 0)
}

fn evaluate(status: &Status, query: &StatusQuery) -> WaitOutcome {
    let halted = rollout::matching(status, query).find(|rollout| rollout.phase == RolloutPhase::Halted);
    let of_kind =
        |kind: ProblemKind| status.problems.iter().filter(move |problem| problem.kind == kind.name());
    let files = steerway_files::KIND.name;
    let files_are_invalid = of_kind(ProblemKind::SourceStale).any(|problem| problem.subject == files)
        && !of_kind(ProblemKind::NotResynced).any(|problem| problem.subject.contains(files));
    if files_are_invalid {
        WaitOutcome::Failed("the files are not valid".into())
    } else if has_problem(status, &[ProblemKind::NotResynced, ProblemKind::SourceStale]) {
        WaitOutcome::Waiting("a source has not resynced".into())
    } else if has_problem(status, &[ProblemKind::NotTranslated]) {
        WaitOutcome::Failed("a service or proxy cannot be translated".into())
    } else if let Some(halted) = halted {
        WaitOutcome::Failed(format!("the change of {} has {}", halted.proxy, halted.summary))
    } else if let Some(staged) = staged(status, query) {
        WaitOutcome::Waiting(format!("the change of {} is in a rollout: {}", staged.proxy, staged.summary))
    } else if status.clients.first().is_some_and(|client| client.state == ClientState::Rejecting) {
        WaitOutcome::Failed("a client rejects its configuration".into())
    } else if has_problem(status, &[ProblemKind::ReplicaUnreachable]) {
        WaitOutcome::Waiting("not every replica has answered".into())
    } else if has_problem(status, &[ProblemKind::ReplicaDiverged]) {
        WaitOutcome::Waiting("the replicas differ".into())
    } else if status.matching > 0 {
        WaitOutcome::Waiting(format!("{} behind", count(status.matching, "client")))
    } else {
        WaitOutcome::Live(status.counts.synced + status.counts.behind + status.counts.rejecting)
    }
}

/// Identifies a client across reconnects, which change its port.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClientIdentity {
    node: String,
    host: String,
}

impl ClientIdentity {
    fn of(client: &ClientStatus) -> Self {
        let address = client.address.as_deref().unwrap_or_default();
        let (host, _port) = address.rsplit_once(':').unwrap_or_default();
        Self { node: client.node.clone(), host: host.into() }
    }
}

/// Rules out that no client is behind only because a hung one was dropped, or because none matches the filters.
async fn confirm(
    admin: &AdminArgs,
    query: &StatusQuery,
    hung: BTreeSet<ClientIdentity>,
    total: usize,
) -> Result<WaitOutcome> {
    if !hung.is_empty() {
        let all = StatusQuery { limit: Some(MAX_LISTED), ..Default::default() };
        let status: Status = admin.get("status", &all, Duration::ZERO).await?;
        let connected = status.clients.iter().map(ClientIdentity::of).collect();
        let gone =
            hung.difference(&connected).map(|ClientIdentity { node, host }| format!("{node} at {host}"));
        let gone = list_some(gone, MAX_NAMED_CLIENTS);
        if !gone.is_empty() {
            return Ok(WaitOutcome::Failed(format!(
                "{gone} disconnected after being behind, and may still run the old configuration"
            )));
        }
    }
    if query.proxy.is_none() && query.search.is_none() {
        return Ok(WaitOutcome::Live(total));
    }
    let filters = StatusQuery { late_seconds: None, resync_seconds: None, limit: Some(0), ..query.clone() };
    Ok(match admin.get::<Status>("status", &filters, Duration::ZERO).await?.matching {
        0 => WaitOutcome::Failed(
            "no connected client matches --proxy and --search; check their spelling".into(),
        ),
        matching => WaitOutcome::Live(matching),
    })
}

pub(super) async fn run(
    admin: &AdminArgs,
    mut query: StatusQuery,
    timeout: Duration,
    json: bool,
) -> Result<ExitCode> {
    query.limit = query.limit.max(Some(1));
    if query.proxy.is_some() || query.search.is_some() {
        query.filter_problems = Some(true);
    }
    let start = Instant::now();
    let mut resynced_at = None::<Instant>;
    let mut resync_timeout = FIRST_RESYNC_TIMEOUT;
    let mut hung = BTreeSet::new();
    let mut was_staged = false;
    let mut listed_all_at = start;
    let progress = Progress::start("resyncing the sources");
    let (status, outcome) = loop {
        // However short the timeout, the sources get one real chance to resync.
        let resync_wait = resynced_at
            .is_none()
            .then(|| resync_timeout.min(timeout.saturating_sub(start.elapsed()).max(FIRST_RESYNC_TIMEOUT)));
        query.resync_seconds = resync_wait.map(|wait| wait.as_secs_f64());
        query.late_seconds = Some(resynced_at.map_or(0.0, |at| at.elapsed().as_secs_f64()));
        let status: Status = admin.get("status", &query, resync_wait.unwrap_or_default()).await?;
        // A replica that was not asked, or that got its files late, has to resync too.
        let is_resynced = !has_problem(
            &status,
            &[
                ProblemKind::NotResynced,
                ProblemKind::SourceStale,
                ProblemKind::ReplicaUnreachable,
                ProblemKind::ReplicaDiverged,
            ],
        );
        resynced_at = is_resynced.then(|| resynced_at.unwrap_or_else(Instant::now));
        resync_timeout = RESYNC_TIMEOUT;
        let is_hung =
            |client: &&ClientStatus| client.types.iter().any(|status| status.for_seconds >= HUNG_SECONDS);
        hung.extend(status.clients.iter().filter(is_hung).map(ClientIdentity::of));
        if status.matching > status.clients.len() && listed_all_at.elapsed() >= FULL_LIST_INTERVAL {
            let late_seconds = query.late_seconds.map(|seconds| seconds.max(HUNG_SECONDS));
            let all =
                StatusQuery { late_seconds, resync_seconds: None, limit: Some(MAX_LISTED), ..query.clone() };
            let late: Status = admin.get("status", &all, Duration::ZERO).await?;
            hung.extend(late.clients.iter().filter(is_hung).map(ClientIdentity::of));
            listed_all_at = Instant::now();
        }
        // The last step of a rollout is published long after the resync, and is to be waited for too.
        let follows_rollout = std::mem::replace(&mut was_staged, staged(&status, &query).is_some());
        if follows_rollout && !was_staged {
            resynced_at = None;
            continue;
        }
        match evaluate(&status, &query) {
            WaitOutcome::Live(total) => break (status, confirm(admin, &query, hung, total).await?),
            WaitOutcome::Waiting(why) if start.elapsed() < timeout => {
                progress.set(&why);
                tokio::time::sleep(POLL_INTERVAL).await;
            }
            outcome => break (status, outcome),
        }
    };
    drop(progress);
    if json { print_json(&status) } else { render(&status, &query, &outcome, start.elapsed()).print() }?;
    Ok(if matches!(outcome, WaitOutcome::Live(_)) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(status: &Status, query: &StatusQuery, outcome: &WaitOutcome, elapsed: Duration) -> TableWriter {
    let mut out = TableWriter::default();
    let elapsed = span(elapsed.as_secs_f64());
    let (heading, relevant_kinds): (_, &[_]) = match outcome {
        WaitOutcome::Live(clients) => {
            let clients = match clients {
                0 => "no client is connected".into(),
                _ => format!("accepted by {}", count(*clients, "client")),
            };
            (
                format!("Live after {elapsed}: {clients}"),
                &[
                    ProblemKind::ReplicaDown,
                    ProblemKind::RolloutNotStored,
                    ProblemKind::Refused,
                    ProblemKind::UnknownProxy,
                    ProblemKind::UnknownName,
                    ProblemKind::DnsFailure,
                    ProblemKind::NoEndpoints,
                    ProblemKind::ObjectError,
                ],
            )
        }
        WaitOutcome::Failed(why) => (
            format!("Not live: {why}"),
            &[
                ProblemKind::SourceStale,
                ProblemKind::NotTranslated,
                ProblemKind::RolloutHalted,
                ProblemKind::Rejected,
            ],
        ),
        WaitOutcome::Waiting(why) => (
            format!("Not live after {elapsed}: {why}"),
            &[
                ProblemKind::SourceStale,
                ProblemKind::NotResynced,
                ProblemKind::ReplicaUnreachable,
                ProblemKind::ReplicaDiverged,
                ProblemKind::Rejected,
            ],
        ),
    };
    out.heading(&heading);
    write_clients(&mut out, &status.clients);
    for client in &status.clients {
        if let Some(why) = client.types.iter().find_map(|status| status.waits_for.as_ref()) {
            out.line(&format!("{} at {}: {why}", client.node, client.address.as_deref().unwrap_or("?")));
        }
    }
    if status.matching > status.clients.len() {
        out.line(&format!("and {} more: see --limit", status.matching - status.clients.len()));
    }
    let page = ProblemPage {
        problems: status.problems.iter().filter(|problem| is_kind(&problem.kind, relevant_kinds)).collect(),
        counts: status.problem_counts.iter().filter(|count| is_kind(&count.kind, relevant_kinds)).collect(),
        offset: 0,
        replica_count: status.replicas.len(),
    };
    rollout::write_rollouts(&mut out, rollout::matching(status, query));
    write_problems(&mut out, &page);
    out
}
