//! `status --wait`: whether what the sources hold now is live.
//!
//! It waits only for changes that were published before the sources had been read anew, so that it
//! also ends where endpoints never stop changing.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::ask::AdminArgs;
use super::print_json;
use super::progress::Progress;
use super::sheet::Sheet;
use crate::insight::Kind;
use crate::insight::api::{ClientState, ClientStatus, Problem, Status, StatusQuery};
use steerway_util::text::{count, span};

const POLL: Duration = Duration::from_millis(100);
/// So that invalid files are told at once, also while another source cannot be read.
const FIRST_REREAD: Duration = Duration::from_secs(3);
/// A client that has been behind for this long and then goes was dropped as dead. It may still run.
const HUNG_SECONDS: f64 = 5.0;

enum Verdict {
    /// On this many clients.
    Live(usize),
    Failed(String),
    Waiting(String),
}

fn is(problem: &Problem, kinds: &[Kind]) -> bool {
    kinds.iter().any(|kind| kind.name() == problem.kind)
}

fn has(status: &Status, kinds: &[Kind]) -> bool {
    status.problems.iter().any(|problem| is(problem, kinds))
}

fn judge(status: &Status) -> Verdict {
    let mut stale = status.problems.iter().filter(|problem| is(problem, &[Kind::SourceStale]));
    let unread = status.problems.iter().filter(|problem| is(problem, &[Kind::NotReread]));
    match () {
        () if stale.any(|problem| problem.subject == "files")
            && !unread.clone().any(|problem| problem.subject.contains("files")) =>
        {
            Verdict::Failed("the files are not valid".into())
        }
        () if has(status, &[Kind::NotReread, Kind::SourceStale]) => {
            Verdict::Waiting("a source has not been read".into())
        }
        () if has(status, &[Kind::NotTranslated]) => Verdict::Failed("it cannot be translated".into()),
        () if status.clients.first().is_some_and(|client| client.state == ClientState::Rejecting) => {
            Verdict::Failed("a client rejects it".into())
        }
        () if has(status, &[Kind::ReplicaUnreachable]) => {
            Verdict::Waiting("a replica does not answer".into())
        }
        () if has(status, &[Kind::ReplicaDiverged]) => Verdict::Waiting("the replicas differ".into()),
        () if status.matching > 0 => Verdict::Waiting(format!("{} behind", count(status.matching, "client"))),
        () => Verdict::Live(status.counts.in_step + status.counts.behind + status.counts.rejecting),
    }
}

/// Its node and its host, which stay when it connects again.
fn identity(client: &ClientStatus) -> (String, String) {
    let host = client.address.as_deref().and_then(|address| address.rsplit_once(':'));
    (client.node.clone(), host.unwrap_or_default().0.into())
}

/// That nobody is behind is also true when nobody is there.
async fn confirm(
    admin: &AdminArgs,
    query: &StatusQuery,
    hung: BTreeSet<(String, String)>,
    all: usize,
) -> Result<Verdict> {
    for (node, host) in hung {
        let search = Some(if host.is_empty() { node.clone() } else { format!("{host}:") });
        let there = StatusQuery { search, limit: Some(1000), ..Default::default() };
        let there: Status = admin.ask("status", &there, Duration::ZERO).await?;
        if !there.clients.iter().any(|client| client.node == node) {
            return Ok(Verdict::Failed(format!(
                "{node} at {host} stopped answering, and was dropped before it accepted"
            )));
        }
    }
    if query.proxy.is_none() && query.search.is_none() {
        return Ok(Verdict::Live(all));
    }
    let filters = StatusQuery { late_seconds: None, reread_seconds: None, limit: Some(0), ..query.clone() };
    Ok(match admin.ask::<Status>("status", &filters, Duration::ZERO).await?.matching {
        0 => Verdict::Failed(
            "no client that is connected fits --proxy and --search; check their spelling".into(),
        ),
        matching => Verdict::Live(matching),
    })
}

pub(super) async fn run(
    admin: &AdminArgs,
    mut query: StatusQuery,
    limit: Duration,
    json: bool,
) -> Result<ExitCode> {
    let (began, mut read_at, mut patience) = (Instant::now(), None::<Instant>, FIRST_REREAD);
    query.limit = query.limit.max(Some(1));
    let (progress, mut hung) = (Progress::start("reading the sources anew"), BTreeSet::new());
    let (status, verdict) = loop {
        // However short the limit, the sources get one real try.
        let reread =
            read_at.is_none().then(|| patience.min(limit.saturating_sub(began.elapsed()).max(FIRST_REREAD)));
        query.reread_seconds = reread.map(|wait| wait.as_secs_f64());
        query.late_seconds = Some(read_at.map_or(0.0, |at| at.elapsed().as_secs_f64()));
        let status: Status = admin.ask("status", &query, reread.unwrap_or_default()).await?;
        // A replica that was not asked, or that got its files late, has to read anew too.
        let is_read = !has(
            &status,
            &[Kind::NotReread, Kind::SourceStale, Kind::ReplicaUnreachable, Kind::ReplicaDiverged],
        );
        read_at = is_read.then(|| read_at.unwrap_or_else(Instant::now));
        patience = Duration::from_secs(60);
        let is_hung = |client: &&ClientStatus| client.types.iter().any(|one| one.for_seconds >= HUNG_SECONDS);
        hung.extend(status.clients.iter().filter(is_hung).map(identity));
        match judge(&status) {
            Verdict::Live(all) => break (status, confirm(admin, &query, hung, all).await?),
            Verdict::Waiting(why) if began.elapsed() < limit => {
                progress.set(&why);
                tokio::time::sleep(POLL).await;
            }
            verdict => break (status, verdict),
        }
    };
    drop(progress);
    if json { print_json(&status) } else { show(&status, &verdict, began.elapsed()).print() }?;
    Ok(if matches!(verdict, Verdict::Live(_)) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn show(status: &Status, verdict: &Verdict, took: Duration) -> Sheet {
    let (mut sheet, took) = (Sheet::default(), span(took.as_secs_f64()));
    let (heading, shown): (_, &[_]) = match verdict {
        Verdict::Live(clients) => {
            let clients = match clients {
                0 => "no client is connected".into(),
                _ => format!("accepted by {}", count(*clients, "client")),
            };
            (
                format!("Live after {took}: {clients}"),
                &[
                    Kind::ReplicaDown,
                    Kind::UnknownProxy,
                    Kind::UnknownName,
                    Kind::NoEndpoints,
                    Kind::SourceFault,
                ],
            )
        }
        Verdict::Failed(why) => {
            (format!("Not live: {why}"), &[Kind::SourceStale, Kind::NotTranslated, Kind::Rejected])
        }
        Verdict::Waiting(why) => (
            format!("Not live after {took}: {why}"),
            &[
                Kind::SourceStale,
                Kind::NotReread,
                Kind::ReplicaUnreachable,
                Kind::ReplicaDiverged,
                Kind::Rejected,
            ],
        ),
    };
    sheet.heading(&heading);
    sheet.clients(&status.clients);
    for client in &status.clients {
        let waits = client.types.iter().find_map(|one| one.waits_for.as_ref());
        waits.iter().for_each(|why| sheet.line(&format!("{}: {why}", client.node)));
    }
    if status.matching > status.clients.len() {
        sheet.line(&format!("and {} more", status.matching - status.clients.len()));
    }
    sheet.problems(status.problems.iter().filter(|problem| is(problem, shown)), status.replicas.len());
    sheet
}
