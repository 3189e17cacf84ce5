use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, span};

use super::admin_client::AdminArgs;
use super::output::print_json;
use super::sections::{node_list, state_cell, write_clients, write_problems};
use super::table::{TableWriter, cell, styled};
use crate::status::api::{
    Change, ExplainQuery, Explanation, NodeDetail, PolicyDetail, ProxyDetail, RouteDetail, ServiceDetail,
};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway explain checkout
  steerway explain web.shop.svc.cluster.local:80
  steerway explain edge-7 --admin 10.0.0.5:18001")]
pub(super) struct Args {
    /// A service, a proxy, or a node's id
    name: String,
    #[command(flatten)]
    admin: AdminArgs,
    /// Print the admin API's response
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let query = ExplainQuery { name: args.name.strip_prefix("xds:///").unwrap_or(&args.name).into() };
    let explanation: Explanation = args.admin.get("explain", &query, Duration::ZERO).await?;
    let is_known =
        explanation.service.is_some() || explanation.proxy.is_some() || !explanation.nodes.is_empty();
    if args.json { print_json(&explanation) } else { render(&explanation, is_known).print() }?;
    Ok(if is_known { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn ago(seconds: f64) -> String {
    format!("{} ago", span(seconds))
}

fn short_version(version: &str) -> String {
    version.chars().take(8).collect()
}

fn render(explanation: &Explanation, is_known: bool) -> TableWriter {
    let mut out = TableWriter::default();
    let name = &explanation.name;
    if !is_known {
        out.heading(&format!("No service, proxy or connected node is called `{name}`"));
        if let Some(nearest) = &explanation.nearest {
            out.line(&format!("did you mean `{nearest}`?"));
        }
    }
    if let Some(service) = &explanation.service {
        write_service(&mut out, name, service);
    }
    if let Some(proxy) = &explanation.proxy {
        write_proxy(&mut out, name, proxy);
    }
    for node in &explanation.nodes {
        write_node(&mut out, node);
    }
    if !explanation.departures.is_empty() {
        out.heading("Earlier streams");
        out.table(
            ["WHEN", "REPLICA", "WHAT", "WHY"],
            explanation.departures.iter().map(|stream| {
                let what = if stream.refused { styled(BAD, "refused") } else { cell("ended") };
                [cell(ago(stream.seconds_ago)), cell(&stream.replica), what, cell(&stream.reason)]
            }),
        );
    }
    write_problems(
        &mut out,
        &explanation.problems,
        explanation.problems.iter().map(|problem| problem.replicas.len()).max().unwrap_or(0),
    );
    out
}

fn write_service(out: &mut TableWriter, name: &str, service: &ServiceDetail) {
    out.heading(&format!("Service {name}"));
    for origin in &service.defined {
        out.line(&format!("defined by {origin}"));
    }
    let version = service
        .version
        .as_deref()
        .map(|version| format!(", endpoints at version {}", short_version(version)));
    out.line(&format!("{}, {}{}", service.protocol, service.balancer, version.unwrap_or_default()));
    for remark in &service.remarks {
        out.line(remark);
    }
    for PolicyDetail { key, value, defined, .. } in &service.policies {
        out.line(&format!("{key}: {value}, from {}", defined.join(" and ")));
    }

    let served = service.endpoints.iter().filter(|endpoint| endpoint.served).count();
    out.heading(&format!("Endpoints: {served} of {} served", service.endpoints.len()));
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
    out.heading("Reached by");
    write_routes(out, &service.routes);
    out.line(&format!("gRPC clients may dial xds:///{name}"));

    out.heading(&format!(
        "Held by {}",
        count(service.holders.iter().map(|holders| holders.clients).sum(), "client")
    ));
    out.table(
        ["VERSION", "STATE", "CLIENTS", "WHO"],
        service.holders.iter().map(|holders| {
            let state = if holders.current { styled(GOOD, "current") } else { styled(CAUTION, "outdated") };
            let version = holders.version.as_deref().map_or("none".into(), short_version);
            [cell(version), state, cell(holders.clients), cell(node_list(&holders.nodes, holders.clients))]
        }),
    );
    write_changes(out, &service.changes);
}

fn write_proxy(out: &mut TableWriter, name: &str, proxy: &ProxyDetail) {
    out.heading(&format!("Proxy {name}"));
    for origin in &proxy.defined {
        out.line(&format!("defined by {origin}"));
    }
    write_routes(out, &proxy.routes);
    write_policies(out, &proxy.policies);
    out.heading(&format!("Used by {}", count(proxy.client_count, "Envoy")));
    write_clients(out, &proxy.clients);
    write_changes(out, &proxy.changes);
}

fn write_routes(out: &mut TableWriter, routes: &[RouteDetail]) {
    out.table(
        ["PROXY", "ENTRY", "ROUTE", "MATCHES", "SHARE", "SERVICE"],
        routes.iter().map(|route| {
            let share = format!("{}%", (route.percent * 10.0).round() / 10.0);
            [
                cell(route.proxy.as_deref().unwrap_or_default()),
                cell(&route.entry),
                cell(route.name.as_deref().unwrap_or_default()),
                cell(&route.matches),
                cell(share),
                cell(&route.service),
            ]
        }),
    );
}

fn write_policies(out: &mut TableWriter, policies: &[PolicyDetail]) {
    for group in
        policies.chunk_by(|a, b| (&a.entry, &a.route, &a.matches) == (&b.entry, &b.route, &b.matches))
    {
        let PolicyDetail { entry, route, matches, .. } = &group[0];
        let of_route = route.as_ref().map(|name| format!("route {name} on ")).unwrap_or_default();
        let matches = matches.as_ref().map(|matches| format!(" ({matches})")).unwrap_or_default();
        out.heading(&format!("Policies of {of_route}{}{matches}", entry.as_deref().unwrap_or_default()));
        let row = |policy: &PolicyDetail| {
            [cell(&policy.key), cell(&policy.value), cell(policy.defined.join(" and "))]
        };
        out.table(["POLICY", "VALUE", "FROM"], group.iter().map(row));
    }
}

fn write_changes(out: &mut TableWriter, changes: &[Change]) {
    out.heading(if changes.is_empty() { "No change since this replica started" } else { "Last changes" });
    out.table(
        ["WHEN", "WHAT"],
        changes.iter().map(|change| [cell(ago(change.seconds_ago)), cell(&change.description)]),
    );
}

fn write_node(out: &mut TableWriter, NodeDetail { client, view, exchanges }: &NodeDetail) {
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
    out.line(&format!("its view is {view}"));
    out.table(
        ["TYPE", "RESOURCES", "STATE", "WHY"],
        client.types.iter().map(|status| {
            let rejected: Vec<_> = status
                .rejections
                .iter()
                .flat_map(|rejection| &rejection.resources)
                .map(|resource| &*resource.name)
                .collect();
            let why = status.waits_for.clone().unwrap_or_else(|| rejected.join(", "));
            [
                cell(short_type(&status.resource_type)),
                cell(status.resources),
                state_cell(status.state, status.for_seconds),
                cell(why),
            ]
        }),
    );
    out.heading("Last exchanges");
    out.table(
        ["WHEN", "WHAT", "TYPE", "VERSION", "RESOURCES"],
        exchanges.iter().map(|exchange| {
            let resources = match exchange.resources {
                Some(0) if exchange.event == "asked" => "all".into(),
                number => number.map(|number| number.to_string()).unwrap_or_default(),
            };
            let what = if exchange.event == "rejected" {
                styled(BAD, &exchange.event)
            } else {
                cell(&exchange.event)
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

/// A type URL would be wider than the rest of its table.
fn short_type(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
