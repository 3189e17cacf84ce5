//! The handlers of `/v1/status`, `/v1/services` and `/v1/explain`.

use std::ops::Range;
use std::sync::Arc;

use steerway_model::resource_names::service_of_grpc_resource;
use steerway_translate::resolve::{History, ItemKind, PastChange};
use steerway_util::text::{guess_or_list, nearest};

use super::api::{
    Change, DEFAULT_NODES, DEFAULT_PROBLEMS_PER_KIND, ExplainQuery, Explanation, MAX_LISTED, ProxyDetail,
    ServiceDetail, Services, ServicesQuery, Status, StatusQuery, seconds_since,
};
use super::context::StatusContext;
use super::error::QueryError;
use super::fleet::FleetStatus;
use super::focus::AddressFilter;
use super::load::load_problems;
use super::origins::proxy_origins;
use super::peer_protocol::LocalStatusRequest;
use super::peers::query_all_replicas;
use super::problems::{ProblemKind, add_suggestions};
use super::routes::{DEFAULT_ROUTES, RoutePage};
use super::search::Search;
use super::services::{describe_service, list_services};
use super::snapshot::IrSnapshot;

const DEFAULT_LIMIT: usize = 50;
const DEFAULT_PROXIES: usize = 100;
const MAX_CHANGES: usize = 20;
const MAX_LOADS: usize = 20;

pub(crate) async fn status(context: Arc<StatusContext>, query: StatusQuery) -> Result<Status, QueryError> {
    let page = page(query.offset, query.limit)?;
    check_problem_query(&query)?;
    let request = LocalStatusRequest { query, max_clients: page.end, ..Default::default() };
    let mut fleet = query_all_replicas(&context, &request).await?;
    let mut load = fleet.load.describe();
    if !load.is_empty() {
        let problems;
        (problems, load) = context.run_limited(move |context| (load_problems(context, &load), load)).await?;
        problems.into_iter().for_each(|problem| fleet.problems.add(problem));
    }
    let problem_counts = fleet.problems.counts();
    let mut problems = fleet.problems.into_page(&request);
    if !problems.is_empty() {
        let suggest = move |context: &StatusContext| {
            add_suggestions(context, &mut problems);
            problems
        };
        problems = context.run_limited(suggest).await?;
    }
    Ok(Status {
        counts: fleet.counts,
        matching: fleet.matching,
        clients: fleet.clients.into_iter().skip(page.start).take(page.len()).collect(),
        changes: changes(&context, |history| history.of_all.iter().take(MAX_CHANGES).cloned().collect()),
        replicas: fleet.replicas,
        problems,
        problem_counts,
        change_to_ack: fleet.change_to_ack,
        mesh: fleet.mesh,
        rollouts: context.rollouts.statuses(),
        load_count: load.len(),
        load: load.into_iter().take(MAX_LOADS).collect(),
    })
}

pub(crate) async fn services(
    context: Arc<StatusContext>,
    query: ServicesQuery,
) -> Result<Services, QueryError> {
    let page = page(query.offset, query.limit)?;
    let proxy_page = self::page(query.proxy_offset, query.proxy_limit.or(Some(DEFAULT_PROXIES)))?;
    context.run_limited(move |context| list_services(context, &query, page, proxy_page)).await
}

pub(crate) async fn explain(
    context: Arc<StatusContext>,
    mut query: ExplainQuery,
) -> Result<Explanation, QueryError> {
    query.name = service_of_grpc_resource(&query.name).into();
    let request = explain_request(&query)?;
    let routes = route_page(&query)?;
    let fleet = query_all_replicas(&context, &request).await?;
    context.run_limited(move |context| explanation(context, query, &request, &routes, fleet)).await
}

fn route_page(query: &ExplainQuery) -> Result<RoutePage, QueryError> {
    // A proxy may have more routes than the other lists may page through.
    let length = page(None, query.route_limit.or(Some(DEFAULT_ROUTES)))?.len();
    let start = query.route_offset.unwrap_or(0);
    let search = query.route_search.as_deref().filter(|text| !text.is_empty()).map(Search::new);
    Ok(RoutePage { range: start..start.saturating_add(length), search })
}

fn explain_request(explain: &ExplainQuery) -> Result<LocalStatusRequest, QueryError> {
    let query = StatusQuery {
        proxy: Some(explain.name.clone()),
        problem_kind: explain.problem_kind.clone(),
        problem_offset: explain.problem_offset,
        problem_limit: explain.problem_limit,
        ..Default::default()
    };
    check_problem_query(&query)?;
    explain.address.as_deref().map(AddressFilter::parse).transpose()?;
    Ok(LocalStatusRequest {
        query,
        max_clients: page(explain.client_offset, explain.client_limit)?.end,
        focus: Some(explain.name.clone()),
        address: explain.address.clone(),
        max_nodes: Some(page(explain.client_offset, explain.client_limit.or(Some(DEFAULT_NODES)))?.end),
        audience: None,
    })
}

fn check_problem_query(query: &StatusQuery) -> Result<(), QueryError> {
    page(query.problem_offset, query.problem_limit.or(Some(DEFAULT_PROBLEMS_PER_KIND)))?;
    match &query.problem_kind {
        Some(kind) if ProblemKind::named(kind).is_none() => Err(QueryError::Invalid(format!(
            "there is no such kind of problem: {}",
            guess_or_list(kind, ProblemKind::ALL.map(ProblemKind::name))
        ))),
        _ => Ok(()),
    }
}

fn explanation(
    context: &StatusContext,
    query: ExplainQuery,
    request: &LocalStatusRequest,
    routes: &RoutePage,
    fleet: FleetStatus,
) -> Explanation {
    let name = query.name.clone();
    let skipped_clients = query.client_offset.unwrap_or(0);
    let ir = IrSnapshot::of(&context.config);
    let changes = |kind| changes(context, |history| history.of(kind, &name));
    let service = describe_service(
        context,
        &ir,
        &name,
        routes,
        fleet.holders,
        &fleet.reported_health,
        changes(ItemKind::Service),
    );
    let load = fleet.load.describe();
    let service = service.map(|service| ServiceDetail { load: load.first().cloned(), ..service });
    let proxy = ir.proxies.get(&*name).map(|proxy| routes.of_proxy(&name, proxy)).map(|routes| ProxyDetail {
        defined: proxy_origins(&context.config, &name),
        routes: routes.rows,
        route_count: routes.count,
        policies: routes.policies,
        client_count: fleet.matching,
        clients: fleet.clients.into_iter().take(request.max_clients).skip(skipped_clients).collect(),
        changes: changes(ItemKind::Proxy),
    });
    let is_unknown = service.is_none() && proxy.is_none() && fleet.node_count == 0;
    // Another replica may still remember the removal of what this one has.
    let removed = if service.is_none() && proxy.is_none() { fleet.removed } else { None };
    let was_known = removed.is_some() || fleet.departure_count > 0 || query.address.is_some();
    let nearest = if is_unknown && !was_known { nearest_name(context, &ir, &name) } else { None };
    let mut problems = fleet.problems;
    load_problems(context, &load).into_iter().for_each(|problem| problems.add(problem));
    if is_unknown && let Some((owner, _)) = context.sources.on_demand_owner(&name) {
        let cause = format!(
            "it is not read from {} until a client of this replica asks for it, or a file names it",
            owner.title
        );
        problems.add(ProblemKind::UnknownName.problem(
            &name,
            cause,
            "ask for it with `steerway get endpoints`",
        ));
    }
    let problem_counts = problems.counts();
    let mut problems = problems.into_page(request);
    add_suggestions(context, &mut problems);
    Explanation {
        name,
        service,
        proxy,
        nodes: fleet
            .nodes
            .into_iter()
            .take(request.max_nodes.unwrap_or(DEFAULT_NODES))
            .skip(skipped_clients)
            .collect(),
        node_count: fleet.node_count,
        departures: fleet.departures,
        departure_count: fleet.departure_count,
        removed,
        nearest,
        problems,
        problem_counts,
    }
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
