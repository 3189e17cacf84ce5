use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use steerway_inspect::route::RouteQuery;
use steerway_model::resource_names::ServerResource;
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, span};

use super::admin_client::AdminArgs;
use super::load;
use super::output::print_json;
use super::route_list::{write_callers, write_cut, write_routes};
use super::sections::{
    ProblemArgs, ProblemPage, client_list, counts_of_kind, state_cell, target_list, write_clients,
    write_problems, write_remainder,
};
use super::table::{TableWriter, cell, styled};
use crate::status::ProblemKind;
use crate::status::api::{
    Change, ExplainQuery, Explanation, NodeDetail, PolicyDetail, ProxyDetail, Rejection, ServiceDetail,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway explain checkout
  steerway explain web.shop.svc.cluster.local:80
  steerway explain grpc-client --address 10.0.3.7:41872
  steerway explain edge-7 --admin 10.0.0.5:18001
  steerway explain cart.shop.svc.cluster.local:80 --from shop/web")]
pub(super) struct Args {
    /// A service, a proxy, a node's id, or the IP:PORT that a client connects from
    name: String,
    /// Only the client that connects from this IP:PORT, or the clients of this IP address
    #[arg(long, value_name = "ADDR")]
    address: Option<String>,
    /// Say only whether this member of the mesh may call the service, and by which rule; `route --from` has the forms
    #[arg(long, value_name = "CALLER", conflicts_with = "address")]
    from: Option<String>,
    /// How many clients to list [default: 10 of an id, 50 of a proxy]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// How many clients to skip
    #[arg(long, value_name = "N")]
    offset: Option<usize>,
    /// Only routes with this text in their name, listener, match, action or origin
    #[arg(long, value_name = "TEXT")]
    route_search: Option<String>,
    /// How many routes to list [default: 1000]
    #[arg(long, value_name = "N")]
    route_limit: Option<usize>,
    /// How many routes to skip
    #[arg(long, value_name = "N")]
    route_offset: Option<usize>,
    #[command(flatten)]
    problems: ProblemArgs,
    #[command(flatten)]
    admin: AdminArgs,
    /// Print the admin API's response
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    if args.from.is_some() {
        let query = RouteQuery { url: args.name, from: args.from, ..RouteQuery::default() };
        return super::route::print_report(&query, &args.admin.post("route", &query).await?, args.json);
    }
    let query = ExplainQuery {
        name: args.name.strip_prefix("xds:///").unwrap_or(&args.name).into(),
        address: args.address,
        client_offset: args.offset,
        client_limit: args.limit,
        problem_kind: args.problems.problem_kind,
        problem_offset: args.problems.problem_offset,
        problem_limit: args.problems.problem_limit,
        route_search: args.route_search,
        route_offset: args.route_offset,
        route_limit: args.route_limit,
    };
    let explanation: Explanation = args.admin.get("explain", &query, Duration::ZERO).await?;
    let has_clients = explanation.node_count > 0
        || !explanation.nodes.is_empty()
        || explanation.proxy.as_ref().is_some_and(|proxy| proxy.client_count > 0);
    let is_defined = explanation.service.is_some() || explanation.proxy.is_some();
    let is_known = has_clients || is_defined && query.address.is_none();
    if args.json { print_json(&explanation) } else { render(&explanation, &query, is_known).print() }?;
    Ok(if is_known { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn ago(seconds: f64) -> String {
    format!("{} ago", span(seconds))
}

fn short_version(version: &str) -> String {
    version.chars().take(8).collect()
}

fn render(explanation: &Explanation, query: &ExplainQuery, is_known: bool) -> TableWriter {
    let mut out = TableWriter::default();
    let name = &explanation.name;
    let offset = query.client_offset.unwrap_or(0);
    if let Some(removal) = &explanation.removed {
        out.heading(&format!("Removed {} {name}", removal.kind));
        out.line(&removal.description);
    } else if !is_known {
        out.heading(&match &query.address {
            Some(address) => format!("No client of `{name}` is connected from {address}"),
            None if !explanation.departures.is_empty() => format!("The client `{name}` is not connected now"),
            None => format!("No service, proxy or connected client is called `{name}`"),
        });
        if let Some(nearest) = &explanation.nearest {
            out.line(&format!("did you mean `{nearest}`?"));
        }
    }
    if let Some(service) = &explanation.service {
        write_service(&mut out, name, service, query);
    }
    if let Some(proxy) = &explanation.proxy {
        write_proxy(&mut out, name, proxy, query);
        write_envoys(&mut out, proxy, offset);
    }
    if explanation.node_count > 1 {
        out.heading(&format!(
            "{} clients are called `{name}`; those with a problem come first",
            explanation.node_count
        ));
    }
    for node in &explanation.nodes {
        write_node(&mut out, node);
    }
    if offset + explanation.nodes.len() < explanation.node_count {
        out.heading("Other clients");
        write_remainder(
            &mut out,
            offset,
            explanation.nodes.len(),
            explanation.node_count,
            "--limit and --address",
        );
    }
    if !explanation.departures.is_empty() {
        let listed = explanation.departures.len();
        out.heading(&match explanation.departure_count {
            total if total > listed => {
                format!("Earlier streams: the last {listed} of {total}; --address selects")
            }
            _ => "Earlier streams".into(),
        });
        out.table(
            ["WHEN", "ADDRESS", "REPLICA", "WHAT", "WHY"],
            explanation.departures.iter().map(|stream| {
                let what = if stream.refused { styled(BAD, "refused") } else { cell("ended") };
                let address = cell(stream.address.as_deref().unwrap_or_default());
                [cell(ago(stream.seconds_ago)), address, cell(&stream.replica), what, cell(&stream.reason)]
            }),
        );
    }
    let page = ProblemPage {
        problems: explanation.problems.iter().collect(),
        counts: counts_of_kind(&explanation.problem_counts, query.problem_kind.as_deref()),
        offset: query.problem_offset.unwrap_or(0),
        replica_count: explanation.problems.iter().map(|problem| problem.replicas.len()).max().unwrap_or(0),
    };
    write_problems(&mut out, &page);
    out
}

fn write_service(out: &mut TableWriter, name: &str, service: &ServiceDetail, query: &ExplainQuery) {
    out.heading(&format!("Service {name}"));
    for origin in &service.defined {
        out.line(&format!("defined by {origin}"));
    }
    let version = service
        .version
        .as_deref()
        .map(|version| format!(", endpoints at version {}", short_version(version)));
    let balancer = match &service.grpc_balancer {
        Some(grpc) => format!("{} in Envoy and {grpc} in gRPC clients", service.balancer),
        None => service.balancer.clone(),
    };
    out.line(&format!("{}, {balancer}{}", service.protocol, version.unwrap_or_default()));
    if let Some(reason) = &service.health_reason {
        out.line(&format!("{}: {reason}", service.health.replace('_', " ")));
    }
    for remark in &service.remarks {
        out.line(remark);
    }
    for PolicyDetail { key, value, defined, .. } in &service.policies {
        out.line(&format!("{key}: {value}, from {}", defined.join(" and ")));
    }

    let served = service.endpoints.iter().filter(|endpoint| endpoint.served).count();
    out.heading(&match service.endpoints.len() {
        0 if service.health_reason.is_some() => "No endpoints of its own".into(),
        0 => "No endpoints".into(),
        listed => format!("Endpoints: {served} of {listed} served"),
    });
    out.table(
        ["ADDRESS", "INSTANCE", "ZONE", "WEIGHT", "PRIORITY", "SERVED", "WHY"],
        service.endpoints.iter().map(|endpoint| {
            let instance = cell(endpoint.instance.as_deref().unwrap_or_default());
            let zone = cell(endpoint.zone.as_deref().unwrap_or_default());
            let served = if endpoint.served { styled(GOOD, "yes") } else { styled(BAD, "no") };
            [
                cell(&endpoint.address),
                instance,
                zone,
                cell(endpoint.weight),
                cell(endpoint.priority),
                served,
                cell(&endpoint.why),
            ]
        }),
    );
    super::endpoint_failures::write_endpoint_failures(out, &service.endpoints);
    if service.load.is_some() {
        out.heading(load::HEADING);
        load::write_load(out, service.load.as_slice());
    }
    write_routes(out, &service.own_routes, &service.own_route_policies);
    if service.own_route_count > 0 {
        write_cut(out, &service.own_routes, service.own_route_count, query);
    }
    out.heading("Reached by");
    write_callers(out, &service.routes);
    write_cut(out, &service.routes, service.route_count, query);
    service.other_uses.iter().for_each(|text| out.line(text));
    if !matches!(&*service.protocol, "tcp" | "udp") {
        out.line(&format!("gRPC clients may dial xds:///{name}"));
    }

    let subscribers = count(service.holders.iter().map(|holders| holders.clients).sum(), "client");
    let how = if service.failovers.is_empty() { "" } else { " directly" };
    out.heading(&format!("Subscribed to{how} by {subscribers}"));
    out.table(
        ["ACCEPTED VERSION", "STATE", "CLIENTS", "WHICH"],
        service.holders.iter().map(|holders| {
            let state = if holders.current { styled(GOOD, "synced") } else { styled(CAUTION, "not synced") };
            let version = holders.version.as_deref().map_or("none".into(), short_version);
            [
                cell(version),
                state,
                cell(holders.clients),
                cell(client_list(&holders.nodes, &holders.first_clients, holders.clients)),
            ]
        }),
    );
    for failover in &service.failovers {
        out.line(&format!(
            "the clients of its failover get its endpoints too: see `steerway explain {failover}`"
        ));
    }
    write_changes(out, &service.changes);
}

fn write_proxy(out: &mut TableWriter, name: &str, proxy: &ProxyDetail, query: &ExplainQuery) {
    out.heading(&format!("Proxy {name}"));
    for origin in &proxy.defined {
        out.line(&format!("defined by {origin}"));
    }
    write_routes(out, &proxy.routes, &proxy.policies);
    write_cut(out, &proxy.routes, proxy.route_count, query);
}

fn write_envoys(out: &mut TableWriter, proxy: &ProxyDetail, offset: usize) {
    out.heading(&format!("Used by {}", count(proxy.client_count, "Envoy")));
    write_clients(out, &proxy.clients);
    write_remainder(out, offset, proxy.clients.len(), proxy.client_count, "--limit and --address");
    write_changes(out, &proxy.changes);
}

fn write_changes(out: &mut TableWriter, changes: &[Change]) {
    out.heading(if changes.is_empty() { "No change since this replica started" } else { "Last changes" });
    out.table(
        ["WHEN", "WHAT"],
        changes.iter().map(|change| [cell(ago(change.seconds_ago)), cell(&change.description)]),
    );
}

fn write_node(out: &mut TableWriter, NodeDetail { client, view, exchanges, problem_kind }: &NodeDetail) {
    out.heading(&format!("Node {}", client.node));
    let variant = if client.delta { "delta" } else { "state of the world" };
    let from = client.address.as_deref().unwrap_or("?");
    out.line(&format!(
        "{} {}, {variant}, {}",
        client.user_agent,
        client.user_agent_version,
        count(client.streams, "stream")
    ));
    out.line(&format!("connected from {from} to {} for {}", client.replica, span(client.connected_seconds)));
    if let Some(zone) = &client.zone {
        out.line(&format!("it is in the zone {zone}"));
    }
    if !client.targets.is_empty() {
        let has_server = client.targets.iter().any(|name| ServerResource::parse(name).is_some());
        out.line(&format!("it {} {}", if has_server { "asks for" } else { "dials" }, target_list(client)));
    }
    out.line(&format!("its view is {view}"));
    if let Some(kind) = problem_kind {
        out.line(&format!("its most severe problem: {}", ProblemKind::title(kind)));
    }
    out.table(
        ["TYPE", "RESOURCES", "STATE", "WHY"],
        client.types.iter().map(|status| {
            let rejected: Vec<_> = status.rejections.iter().map(rejected_names).collect();
            let why = status.waits_for.clone().unwrap_or_else(|| rejected.join(", "));
            [
                cell(short_type(&status.resource_type)),
                cell(status.resources),
                state_cell(status.state, status.for_seconds),
                cell(why),
            ]
        }),
    );
    out.heading("Last xDS messages");
    out.table(
        ["WHEN", "WHAT", "TYPE", "VERSION", "RESOURCES"],
        exchanges.iter().map(|exchange| {
            let resources = match exchange.resources {
                Some(0) if exchange.event == "asked" => "wildcard or none".into(),
                number => number.map(|number| number.to_string()).unwrap_or_default(),
            };
            let what = match &*exchange.event {
                "asked" => cell("subscription"),
                "sent" => cell("response"),
                "accepted" => cell("ACK"),
                "rejected" => styled(BAD, "NACK"),
                other => cell(other),
            };
            [
                cell(ago(exchange.seconds_ago)),
                what,
                cell(short_type(&exchange.resource_type)),
                cell(exchange.version.as_deref().unwrap_or_default()),
                cell(resources),
            ]
        }),
    );
}

fn rejected_names(rejection: &Rejection) -> String {
    let names = rejection.resources.iter().map(|resource| match &*resource.running {
        "nothing" => format!("{} (it has no version)", resource.name),
        "earlier" => format!("{} (it has an earlier version)", resource.name),
        _ => resource.name.clone(),
    });
    let more = (rejection.more_resources > 0).then(|| format!("{} more", rejection.more_resources));
    names.chain(more).collect::<Vec<_>>().join(", ")
}

/// A type URL would be wider than the rest of its table.
fn short_type(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
