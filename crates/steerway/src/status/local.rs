//! Collects the status of this replica alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_xds::internal::{ReplicaReport, ServerCondition};

use super::api::{
    Bucket, DEFAULT_NODES, Disconnect, MAX_DEPARTURES, MAX_LISTED, MAX_SAMPLE_NODES, MeshStatus, Problem,
    ReplicaCondition, ReplicaStatus, SourceStatus, VersionHolders, seconds_since,
};
use super::clients::{ClientFilter, ConnectedClient, count_by_state, group_streams};
use super::context::StatusContext;
use super::endpoints::reported_health;
use super::error::QueryError;
use super::focus::{AddressFilter, Focus};
use super::origins::OriginFinder;
use super::peer_protocol::{LocalStatus, LocalStatusRequest};
use super::problem_list::LocalProblems;
use super::problems::{ClientFindings, Findings, ProblemKind, Scope, find_problems};
use super::recipients::Recipients;
use super::removals;
use super::snapshot::IrSnapshot;
use crate::replica::ClosedStream;

/// Past this many files, replicas compare one hash of them all.
const MAX_FILE_HASHES: usize = 1000;

pub(super) async fn local_status(
    context: &Arc<StatusContext>,
    request: LocalStatusRequest,
) -> Result<LocalStatus, QueryError> {
    let address = request.address.as_deref().map(AddressFilter::parse).transpose()?;
    let resync_problem = resync(context, &request).await;
    let mut status = context.run_limited(move |context| collect(context, &request, address)).await?;
    status.problems.extend(resync_problem);
    Ok(status)
}

/// Resyncs the sources if the request asks for it. Returns a problem if that times out.
async fn resync(context: &StatusContext, request: &LocalStatusRequest) -> Option<Problem> {
    if tokio::time::timeout(request.resync_timeout()?, context.registry.resync()).await.is_ok() {
        return None;
    }
    let (subject, cause) = match &context.registry.resyncing()[..] {
        [] => ("sources".into(), "the resynced state is not served yet"),
        sources => (sources.join(", "), "it has not resynced in time"),
    };
    Some(ProblemKind::NotResynced.problem(&subject, cause, "see the source's own problem, or wait longer"))
}

fn collect(
    context: &StatusContext,
    request: &LocalStatusRequest,
    address: Option<AddressFilter>,
) -> LocalStatus {
    let focus = request.focus.as_deref().map(|name| Focus::new(name, address));
    let report = context.replica.report();
    let ir = IrSnapshot::of(&context.config);
    let mut clients = group_streams(context.replica.streams());
    clients.sort_unstable_by(|a, b| {
        (a.state, a.node(), a.first.connected_at).cmp(&(b.state, b.node(), b.first.connected_at))
    });
    let replica = describe_replica(context, &report, &ir, &clients);
    let mesh = MeshStatus::of(&clients);
    let filter = ClientFilter::of(&request.query);
    let problem_filter = (request.query.filter_problems == Some(true)).then_some(&filter);
    if let Some(filter) = problem_filter {
        clients.retain(|client| filter.includes(client));
    }
    let mut origins = OriginFinder::new(&context.config, &ir);
    let scope = Scope {
        context,
        ir: &ir,
        clients: &clients,
        focus,
        filter: problem_filter,
        selected: request.query.problem.as_deref(),
    };
    let Findings { problems, of_clients } = find_problems(scope, &mut origins);
    let problems = LocalProblems::of(problems, request);
    let matching = matching_clients(scope, &of_clients, &filter, request);
    let bucket =
        |(bound, count): (f64, _)| Bucket { up_to_seconds: bound.is_finite().then_some(bound), count };
    let mut status = LocalStatus {
        instance: report.instance,
        is_changing: report.changing,
        file_hashes: file_hashes(context),
        replica,
        mesh,
        problems: problems.described,
        more_problems: problems.summarized,
        matching: matching.len(),
        clients: matching
            .iter()
            .take(request.max_clients.min(MAX_LISTED))
            .map(|client| client.describe(filter.search.as_ref(), &mut origins))
            .collect(),
        change_to_ack: context.metrics.ack_latency.buckets().into_iter().map(bucket).collect(),
        recipients: request
            .audience
            .as_ref()
            .map(|audience| Recipients::among(&clients, audience))
            .unwrap_or_default(),
        load: context.load.last_minute(focus.map(Focus::name), tokio::time::Instant::now()),
        ..Default::default()
    };
    if let Some(focus) = focus {
        let name = focus.name();
        let mut named: Vec<_> = (clients.iter().zip(&of_clients))
            .filter(|(client, _)| focus.is_node(client.node(), client.address()))
            .collect();
        named.sort_by_key(|(_, findings)| (findings.worst.is_none(), findings.worst));
        status.node_count = named.len();
        let listed = named.into_iter().take(request.max_nodes.unwrap_or(DEFAULT_NODES).min(MAX_LISTED));
        status.nodes = listed
            .map(|(client, findings)| client.detail(findings.worst.map(ProblemKind::name), &ir, &mut origins))
            .collect();
        let closed = context.replica.closed_streams(|stream| focus.is_node(&stream.node, stream.address));
        status.departure_count = closed.len();
        status.departures = closed.into_iter().take(MAX_DEPARTURES).map(departure).collect();
        status.removed = removals::of_service(context, name).or_else(|| removals::of_proxy(context, name));
        status.holders = holders(&clients, name);
        status.reported_health = reported_health(context, &ir, &clients, name);
    }
    status
}

fn matching_clients<'a>(
    scope: Scope<'a>,
    findings: &[ClientFindings],
    filter: &ClientFilter<'_>,
    request: &LocalStatusRequest,
) -> Vec<&'a ConnectedClient> {
    let mut matching: Vec<_> = (scope.clients.iter().zip(findings))
        .filter(|(_, findings)| scope.selected.is_none() || findings.has_selected)
        .map(|(client, _)| client)
        .filter(|client| {
            client.matches_state(&request.query)
                && filter.includes(client)
                && scope.focus.is_none_or(|focus| focus.allows_address(client.address()))
        })
        .collect();
    if let Some(search) = request.ranked_search() {
        matching.sort_by_cached_key(|client| client.search_rank(&search));
    }
    matching
}

fn file_hashes(context: &StatusContext) -> BTreeMap<String, u64> {
    let hashes: BTreeMap<_, _> = context.sources.iter().flat_map(|source| source.content_hashes()).collect();
    if hashes.len() <= MAX_FILE_HASHES {
        return hashes;
    }
    [("the folder".into(), hashes.into_values().fold(0, u64::wrapping_add))].into()
}

fn describe_replica(
    context: &StatusContext,
    report: &ReplicaReport,
    ir: &IrSnapshot,
    clients: &[ConnectedClient],
) -> ReplicaStatus {
    let sources = context.registry.states().into_iter().map(|(name, state)| SourceStatus {
        name: name.into(),
        age_seconds: state.error.as_ref().map_or(0.0, |error| error.age().as_secs_f64().max(1.0)),
        changed_seconds_ago: state.changed.map(|at| seconds_since(at.into_std())),
        object_errors: state.object_errors().count(),
        error: state.error.map(|error| error.cause),
    });
    ReplicaStatus {
        address: String::new(),
        condition: match report.condition() {
            ServerCondition::Loading => ReplicaCondition::Loading,
            ServerCondition::Fresh => ReplicaCondition::Fresh,
            ServerCondition::Stale => ReplicaCondition::Stale,
            ServerCondition::Draining => ReplicaCondition::Draining,
        },
        release: env!("CARGO_PKG_VERSION").into(),
        config_hash: format!("{:016x}", report.state),
        streams: report.streams,
        max_streams: report.max_streams,
        counts: count_by_state(clients),
        services: ir.services.len(),
        proxies: ir.proxies.len(),
        sources: sources.collect(),
    }
}

fn departure(stream: ClosedStream) -> Disconnect {
    Disconnect {
        address: stream.address.map(|address| address.to_string()),
        replica: String::new(),
        seconds_ago: seconds_since(stream.at),
        refused: stream.refused,
        reason: stream.reason,
    }
}

/// Groups the subscribers of a service's endpoints by the version that they have ACKed.
fn holders(clients: &[ConnectedClient], service: &str) -> Vec<VersionHolders> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for client in clients {
        if let Some(endpoints) = client.endpoints_of(service) {
            let version = endpoints.accepted.map(|resource| resource.version().to_string());
            groups.entry((version, endpoints.is_accepted)).or_default().push(client);
        }
    }
    let group = |((version, current), clients): (_, Vec<&ConnectedClient>)| VersionHolders {
        version,
        current,
        clients: clients.len(),
        nodes: clients.iter().take(MAX_SAMPLE_NODES).map(|client| client.node().into()).collect(),
        first_clients: clients.iter().take(MAX_SAMPLE_NODES).map(|client| client.reference()).collect(),
    };
    groups.into_iter().map(group).collect()
}
