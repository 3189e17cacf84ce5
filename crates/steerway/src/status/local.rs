//! Collects the status of this replica alone.

use std::collections::BTreeMap;
use std::sync::Arc;

use steerway_server::ResourceType;
use steerway_xds::internal::{ReplicaReport, ServerCondition};

use super::api::{
    Bucket, Disconnect, MAX_LISTED, MAX_NODE_DETAILS, MAX_SAMPLE_NODES, Problem, ReplicaCondition,
    ReplicaStatus, SourceStatus, VersionHolders, seconds_since,
};
use super::clients::{ConnectedClient, count_by_state, group_streams};
use super::context::StatusContext;
use super::error::QueryError;
use super::origins::OriginFinder;
use super::peer_protocol::{LocalStatus, LocalStatusRequest};
use super::problems::{ProblemKind, find_problems};
use super::snapshot::IrSnapshot;
use crate::replica::ClosedStream;

/// Past this many files, replicas compare one hash of them all.
const MAX_FILE_HASHES: usize = 1000;

pub(super) async fn local_status(
    context: &Arc<StatusContext>,
    request: LocalStatusRequest,
) -> Result<LocalStatus, QueryError> {
    let resync_problem = resync(context, &request).await;
    let mut status = context.run_limited(move |context| collect(context, request)).await?;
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

fn collect(context: &StatusContext, request: LocalStatusRequest) -> LocalStatus {
    let LocalStatusRequest { mut query, max_clients, focus } = request;
    let report = context.replica.report();
    let ir = IrSnapshot::of(&context.config);
    let mut clients = group_streams(context.replica.streams());
    clients.sort_unstable_by(|a, b| {
        (a.state, a.node(), a.first.connected_at).cmp(&(b.state, b.node(), b.first.connected_at))
    });
    query.search = query.search.map(|text| text.to_lowercase());
    let matching: Vec<_> = clients.iter().filter(|client| client.matches(&query)).collect();
    let mut origins = OriginFinder::new(&context.config, &ir);
    let bucket =
        |(bound, count): (f64, _)| Bucket { up_to_seconds: bound.is_finite().then_some(bound), count };
    let mut status = LocalStatus {
        instance: report.instance,
        is_changing: report.changing,
        file_hashes: file_hashes(context),
        replica: describe_replica(context, &report, &ir, &clients),
        problems: find_problems(context, &ir, &clients, focus.as_deref(), &mut origins),
        matching: matching.len(),
        clients: matching
            .iter()
            .take(max_clients.min(MAX_LISTED))
            .map(|client| client.describe(&mut origins))
            .collect(),
        change_to_ack: context.metrics.ack_latency.buckets().into_iter().map(bucket).collect(),
        ..Default::default()
    };
    if let Some(name) = &focus {
        let named = clients.iter().filter(|client| client.node() == name);
        status.nodes = named.take(MAX_NODE_DETAILS).map(|client| client.detail(&ir, &mut origins)).collect();
        status.departures =
            context.replica.closed_streams(name).into_iter().take(MAX_NODE_DETAILS).map(departure).collect();
        status.holders = holders(&clients, name);
        status.service_health = super::endpoints::reported_health(&context.dns, &ir, &clients, name);
    }
    status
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
        let mut eds =
            client.sync_statuses.iter().filter(|sync| sync.resource_type == ResourceType::ENDPOINTS);
        if let Some(endpoints) = eds.find_map(|sync| sync.resource(service)) {
            let version = endpoints.accepted.map(|resource| resource.version().to_string());
            groups.entry((version, endpoints.is_accepted)).or_default().push(client.node());
        }
    }
    let group = |((version, current), nodes): (_, Vec<&str>)| VersionHolders {
        version,
        current,
        clients: nodes.len(),
        nodes: nodes.into_iter().take(MAX_SAMPLE_NODES).map(Into::into).collect(),
    };
    groups.into_iter().map(group).collect()
}
