//! The handlers of `/v1/status`, `/v1/services` and `/v1/explain`.

use std::ops::Range;
use std::sync::Arc;

use steerway_translate::resolve::{History, PastChange};
use steerway_util::text::nearest;

use super::api::{
    Change, ExplainQuery, Explanation, MAX_LISTED, ProxyDetail, Services, ServicesQuery, Status, StatusQuery,
    seconds_since,
};
use super::context::StatusContext;
use super::error::QueryError;
use super::fleet::FleetStatus;
use super::origins::proxy_origins;
use super::peer_protocol::LocalStatusRequest;
use super::peers::query_all_replicas;
use super::policies::{self, MAX_POLICIES};
use super::problems::ProblemKind;
use super::routes::{self, MAX_ROUTES};
use super::services::{describe_service, list_services};
use super::snapshot::IrSnapshot;

const DEFAULT_LIMIT: usize = 50;
const MAX_CHANGES: usize = 20;

pub(crate) async fn status(context: Arc<StatusContext>, query: StatusQuery) -> Result<Status, QueryError> {
    let page = page(query.offset, query.limit)?;
    let request = LocalStatusRequest { query, max_clients: page.end, focus: None };
    let fleet = query_all_replicas(&context, request).await?;
    Ok(Status {
        counts: fleet.counts,
        matching: fleet.matching,
        clients: fleet.clients.into_iter().skip(page.start).take(page.len()).collect(),
        changes: changes(&context, |history| history.of_all.iter().take(MAX_CHANGES).cloned().collect()),
        replicas: fleet.replicas,
        problems: fleet.problems,
        change_to_ack: fleet.change_to_ack,
    })
}

pub(crate) async fn services(
    context: Arc<StatusContext>,
    query: ServicesQuery,
) -> Result<Services, QueryError> {
    let page = page(query.offset, query.limit)?;
    context.run_limited(move |context| list_services(context, &query.search.unwrap_or_default(), page)).await
}

pub(crate) async fn explain(
    context: Arc<StatusContext>,
    ExplainQuery { name }: ExplainQuery,
) -> Result<Explanation, QueryError> {
    let query = StatusQuery { proxy: Some(name.clone()), ..Default::default() };
    let request = LocalStatusRequest { query, max_clients: DEFAULT_LIMIT, focus: Some(name.clone()) };
    let fleet = query_all_replicas(&context, request).await?;
    context.run_limited(move |context| explanation(context, name, fleet)).await
}

fn explanation(context: &StatusContext, name: String, fleet: FleetStatus) -> Explanation {
    let ir = IrSnapshot::of(&context.config);
    let changes = changes(context, |history| history.of(&name));
    let service =
        describe_service(context, &ir, &name, fleet.holders, &fleet.service_health, changes.clone());
    let proxy = ir.proxies.get(&*name).map(|proxy| ProxyDetail {
        defined: proxy_origins(&context.config, &name),
        routes: routes::of_proxy(&name, proxy).take(MAX_ROUTES).collect(),
        policies: policies::of_proxy(proxy).take(MAX_POLICIES).collect(),
        client_count: fleet.matching,
        clients: fleet.clients.into_iter().take(DEFAULT_LIMIT).collect(),
        changes,
    });
    let is_unknown = service.is_none() && proxy.is_none() && fleet.nodes.is_empty();
    let nearest = if is_unknown { nearest_name(context, &ir, &name) } else { None };
    let mut problems = fleet.problems;
    if is_unknown && let Some((owner, _)) = context.sources.on_demand_owner(&name) {
        let cause = format!(
            "it is not read from {} until a client of this replica asks for it, or a file names it",
            owner.title
        );
        problems.push(ProblemKind::UnknownName.problem(
            &name,
            cause,
            "ask for it with `steerway get endpoints`",
        ));
    }
    Explanation { name, service, proxy, nodes: fleet.nodes, departures: fleet.departures, nearest, problems }
}

/// The most similar service, or else the most similar proxy or node id.
fn nearest_name(context: &StatusContext, ir: &IrSnapshot, typed: &str) -> Option<String> {
    let streams = context.replica.streams();
    let nodes = streams.iter().map(|stream| stream.handle.client().node_id());
    ir.nearest_service(typed).or_else(|| nearest(typed, ir.proxy_names().chain(nodes))).map(Into::into)
}

fn changes(context: &StatusContext, select: impl FnOnce(&History) -> Vec<PastChange>) -> Vec<Change> {
    let past = context.config.read().resolver.history().map(select).unwrap_or_default();
    let change = |PastChange { name, at, what }| Change {
        name: name.to_string(),
        seconds_ago: seconds_since(at),
        description: what.to_string(),
    };
    past.into_iter().map(change).collect()
}

fn page(offset: Option<usize>, limit: Option<usize>) -> Result<Range<usize>, QueryError> {
    let start = offset.unwrap_or(0);
    let end = start.saturating_add(limit.unwrap_or(DEFAULT_LIMIT));
    if end > MAX_LISTED {
        return Err(QueryError::Invalid(format!(
            "offset and limit may add up to {MAX_LISTED}: narrow the list by a filter"
        )));
    }
    Ok(start..end)
}
