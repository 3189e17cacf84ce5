use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;

use super::ask::AdminArgs;
use super::print_json;
use super::sheet::{Sheet, cell, some_of, state_cell};
use crate::insight::api::{
    Change, ExplainQuery, Explanation, NodeDetail, ProxyDetail, RouteDetail, ServiceDetail,
};
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::{count, span};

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
    /// Print the admin API's answer
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(args: Args) -> Result<ExitCode> {
    let query = ExplainQuery { name: args.name.strip_prefix("xds:///").unwrap_or(&args.name).into() };
    let found: Explanation = args.admin.ask("explain", &query, Duration::ZERO).await?;
    let is_known = found.service.is_some() || found.proxy.is_some() || !found.nodes.is_empty();
    if args.json { print_json(&found) } else { show(&found, is_known).print() }?;
    Ok(if is_known { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn ago(seconds: f64) -> String {
    format!("{} ago", span(seconds))
}

fn short(version: &str) -> String {
    version.chars().take(8).collect()
}

fn show(found: &Explanation, is_known: bool) -> Sheet {
    let (mut sheet, name) = (Sheet::default(), &found.name);
    if !is_known {
        sheet.heading(&format!("No service, proxy or connected node is called `{name}`"));
        found.nearest.iter().for_each(|nearest| sheet.line(&format!("did you mean `{nearest}`?")));
    }
    found.service.iter().for_each(|detail| service(&mut sheet, name, detail));
    found.proxy.iter().for_each(|detail| proxy(&mut sheet, name, detail));
    found.nodes.iter().for_each(|detail| node(&mut sheet, detail));
    if !found.departures.is_empty() {
        sheet.heading("Earlier streams");
        sheet.table(
            ["WHEN", "REPLICA", "WHAT", "WHY"],
            found.departures.iter().map(|left| {
                let what = if left.refused { (BAD, "refused".into()) } else { cell("ended") };
                [cell(ago(left.seconds_ago)), cell(&left.replica), what, cell(&left.reason)]
            }),
        );
    }
    sheet.problems(
        &found.problems,
        found.problems.iter().map(|problem| problem.replicas.len()).max().unwrap_or(0),
    );
    sheet
}

fn service(sheet: &mut Sheet, name: &str, service: &ServiceDetail) {
    sheet.heading(&format!("Service {name}"));
    service.defined.iter().for_each(|place| sheet.line(&format!("defined by {place}")));
    let version =
        service.version.as_deref().map(|version| format!(", endpoints at version {}", short(version)));
    sheet.line(&format!("{}, {}{}", service.protocol, service.balancer, version.unwrap_or_default()));
    service.remarks.iter().for_each(|remark| sheet.line(remark));

    let served = service.endpoints.iter().filter(|endpoint| endpoint.served).count();
    sheet.heading(&format!("Endpoints: {served} of {} served", service.endpoints.len()));
    sheet.table(
        ["ADDRESS", "INSTANCE", "ZONE", "WEIGHT", "PRIORITY", "SERVED", "WHY"],
        service.endpoints.iter().map(|one| {
            let [instance, zone] =
                [&one.instance, &one.zone].map(|text| cell(text.as_deref().unwrap_or_default()));
            let served = if one.served { (GOOD, "yes".into()) } else { (BAD, "no".into()) };
            [cell(&one.address), instance, zone, cell(one.weight), cell(one.priority), served, cell(&one.why)]
        }),
    );
    sheet.heading("Reached by");
    routes(sheet, &service.routes);
    sheet.line(&format!("gRPC clients may dial xds:///{name}"));

    sheet.heading(&format!(
        "Held by {}",
        count(service.holders.iter().map(|holders| holders.clients).sum(), "client")
    ));
    sheet.table(
        ["VERSION", "STATE", "CLIENTS", "WHO"],
        service.holders.iter().map(|holders| {
            let state = if holders.current { (GOOD, "current".into()) } else { (CAUTION, "outdated".into()) };
            let version = holders.version.as_deref().map_or("none".into(), short);
            [cell(version), state, cell(holders.clients), cell(some_of(&holders.nodes, holders.clients))]
        }),
    );
    changes(sheet, &service.changes);
}

fn proxy(sheet: &mut Sheet, name: &str, proxy: &ProxyDetail) {
    sheet.heading(&format!("Proxy {name}"));
    proxy.defined.iter().for_each(|place| sheet.line(&format!("defined by {place}")));
    routes(sheet, &proxy.routes);
    sheet.heading(&format!("Taken by {}", count(proxy.client_count, "Envoy")));
    sheet.clients(&proxy.clients);
    changes(sheet, &proxy.changes);
}

fn routes(sheet: &mut Sheet, routes: &[RouteDetail]) {
    sheet.table(
        ["PROXY", "ENTRY", "MATCHES", "SHARE", "SERVICE"],
        routes.iter().map(|route| {
            let share = format!("{}%", (route.percent * 10.0).round() / 10.0);
            [
                cell(route.proxy.as_deref().unwrap_or_default()),
                cell(&route.entry),
                cell(&route.matches),
                cell(share),
                cell(&route.service),
            ]
        }),
    );
}

fn changes(sheet: &mut Sheet, changes: &[Change]) {
    sheet.heading(if changes.is_empty() { "No change since this replica started" } else { "Last changes" });
    sheet.table(
        ["WHEN", "WHAT"],
        changes.iter().map(|change| [cell(ago(change.seconds_ago)), cell(&change.description)]),
    );
}

fn node(sheet: &mut Sheet, NodeDetail { client, view, exchanges }: &NodeDetail) {
    sheet.heading(&format!("Node {}", client.node));
    let (variant, from) =
        (if client.delta { "delta" } else { "state of the world" }, client.address.as_deref().unwrap_or("?"));
    sheet.line(&format!(
        "{} {}, {variant}, {}",
        client.user_agent,
        client.user_agent_version,
        count(client.streams, "stream")
    ));
    sheet.line(&format!(
        "connected from {from} to {} for {}",
        client.replica,
        span(client.connected_seconds)
    ));
    sheet.line(&format!("its view is {view}"));
    sheet.table(
        ["TYPE", "RESOURCES", "STATE", "WHY"],
        client.types.iter().map(|one| {
            let rejected: Vec<_> = one
                .rejections
                .iter()
                .flat_map(|rejection| &rejection.resources)
                .map(|culprit| &*culprit.name)
                .collect();
            let why = one.waits_for.clone().unwrap_or_else(|| rejected.join(", "));
            [
                cell(short_type(&one.resource_type)),
                cell(one.resources),
                state_cell(one.state, one.for_seconds),
                cell(why),
            ]
        }),
    );
    sheet.heading("Last exchanges");
    sheet.table(
        ["WHEN", "WHAT", "TYPE", "VERSION", "RESOURCES"],
        exchanges.iter().map(|one| {
            let resources = match one.resources {
                Some(0) if one.event == "asked" => "all".into(),
                number => number.map(|number| number.to_string()).unwrap_or_default(),
            };
            let what = if one.event == "rejected" { (BAD, one.event.clone()) } else { cell(&one.event) };
            [
                cell(ago(one.seconds_ago)),
                what,
                cell(short_type(&one.resource_type)),
                cell(one.version.as_deref().unwrap_or_default()),
                cell(resources),
            ]
        }),
    );
}

/// A type URL would be wider than the rest of its table.
fn short_type(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}
