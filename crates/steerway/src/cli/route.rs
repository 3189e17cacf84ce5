use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use steerway_inspect::describe::{AppliedPolicy, percent};
use steerway_inspect::route::{self, Check, Ir, RouteAction, RouteQuery, RouteReport, Verdict};
use steerway_util::style::{BAD, CAUTION, GOOD};
use steerway_util::text::count;

use super::admin_client::AdminArgs;
use super::offline::OfflineArgs;
use super::output::print_json;
use super::table::{TableWriter, cell, styled};
use super::usage::UsageError;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  steerway route https://shop.example.com/cart --proxy edge
  steerway route http://shop.example.com/api -X POST -H 'x-canary: yes' --proxy edge config/
  steerway route http://shop.example.com/ --proxy ingress --manifests deploy/ --json
  steerway route xds:///checkout/shop.Cart/Add
  steerway route http://cart.shop/orders -X POST --from shop/web")]
pub(super) struct Args {
    /// A URL with the scheme http, https, tcp, tls or udp; or xds:///SERVICE, and perhaps the path of a method
    url: String,
    /// Read these files or folders, and ask no server
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The proxy that gets the request [default: the only one]
    #[arg(long, value_name = "NAME")]
    proxy: Option<String>,
    /// The request's method [default: GET]
    #[arg(short = 'X', long)]
    method: Option<String>,
    /// A header of the request, or metadata of the call; may be repeated
    #[arg(short = 'H', long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// The listener's port or address, where that is not the URL's port
    #[arg(long, value_name = "[IP:]PORT")]
    listener: Option<String>,
    /// The address that the connection comes from, for address rules and trusted proxies
    #[arg(long, value_name = "IP")]
    client_ip: Option<String>,
    /// The member of the mesh that calls: NAMESPACE/POD, NAMESPACE/SERVICEACCOUNT, a service of Consul, a SPIFFE ID or plain-text
    #[arg(long, value_name = "CALLER", conflicts_with_all = ["proxy", "listener"])]
    from: Option<String>,
    #[command(flatten)]
    admin: AdminArgs,
    /// Print the answer as the admin API gives it
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    offline: OfflineArgs,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let Args { url, paths, proxy, method, header, listener, client_ip, from, admin, json, mut offline } =
        args;
    let headers = (!header.is_empty()).then(|| header.join("\n"));
    offline.mesh.mesh |= from.is_some();
    let query = RouteQuery { url, proxy, method, headers, listener, client_ip, from };
    query.check().map_err(UsageError)?;
    let report = if paths.is_empty() && offline.manifests.paths().is_empty() {
        super::runtime::block_on(admin.post("route", &query))?
    } else {
        route_offline(&query, &paths, &offline)?
    };
    print_report(&query, &report, json)
}

pub(super) fn print_report(query: &RouteQuery, report: &RouteReport, json: bool) -> Result<ExitCode> {
    if json { print_json(report) } else { render(report).print() }?;
    let is_denied =
        query.from.is_some() && report.checks.iter().any(|check| check.verdict == Verdict::Answers);
    Ok(if report.action == RouteAction::None || is_denied { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn route_offline(query: &RouteQuery, paths: &[PathBuf], offline: &OfflineArgs) -> Result<RouteReport> {
    let config = offline.load(paths, offline.manifests.paths(), offline.sources(paths)?)?;
    let ir = Ir {
        services: config.resolver.services(),
        proxies: config.resolver.proxies(),
        workloads: config.resolver.workloads(),
        mesh: &offline.mesh.settings(),
        served_endpoints: &|name| config.healthy_endpoints(name),
    };
    let mut report = route::route(&ir, query).map_err(anyhow::Error::msg)?;
    report.origins().for_each(|origin| *origin = config.locate(std::mem::take(origin)));
    let errors = config.diagnostics.iter().filter(|diagnostic| diagnostic.is_error).count();
    if errors > 0 {
        report.notes.push(format!(
            "the manifests have {}; `steerway check --manifests` lists them",
            count(errors, "error")
        ));
    }
    Ok(report)
}

/// The outcome comes last, so that a long list of routes does not scroll it away.
fn render(report: &RouteReport) -> TableWriter {
    let mut out = TableWriter::default();
    if let Some(listener) = &report.listener {
        let proxy = report.proxy.as_deref().unwrap_or_default();
        out.heading(&format!("Listener {} of the proxy {proxy}", listener.address));
        out.line(&format!("{}, defined by {}", listener.protocol, listener.defined));
        let lines = [
            listener.server_name.as_ref().map(|name| format!("filter chain: server name {name}")),
            report.virtual_host.as_ref().map(|host| format!("virtual host: {host}")),
            report.normalized_path.as_ref().map(|path| format!("normalised path: {path}")),
        ];
        lines.iter().flatten().for_each(|line| out.line(line));
        write_policies(&mut out, &listener.policies, "");
    }
    write_skipped(&mut out, report);
    if let Some(route) = &report.route {
        out.heading(&route.name.as_ref().map_or("Backends".into(), |name| format!("Route {name}")));
        out.line(&format!("matches {}", route.matches));
        out.line(&format!("defined by {}", route.defined));
    }
    write_policies(&mut out, &report.policies, "");
    for backend in &report.backends {
        write_policies(&mut out, &backend.policies, &format!(" for {}", backend.service));
    }
    write_checks(&mut out, &report.checks);
    write_outcome(&mut out, report);
    out
}

fn write_policies(out: &mut TableWriter, policies: &[AppliedPolicy], scope: &str) {
    for AppliedPolicy { key, value, defined } in policies {
        out.line(&format!("{key}{scope}: {value}, from {}", defined.join(" and ")));
    }
}

fn write_skipped(out: &mut TableWriter, report: &RouteReport) {
    if report.skipped_count == 0 {
        return;
    }
    out.heading(if report.route.is_some() {
        "Earlier routes that do not match"
    } else {
        "Routes that do not match"
    });
    out.table(
        ["ROUTE", "MATCHES", "WHY NOT", "DEFINED BY"],
        report.skipped.iter().map(|skipped| {
            let route = &skipped.route;
            [
                cell(route.name.as_deref().unwrap_or_default()),
                cell(&route.matches),
                cell(&skipped.why),
                cell(&route.defined),
            ]
        }),
    );
    match report.skipped_count - report.skipped.len().min(report.skipped_count) {
        0 => {}
        more => out.line(&format!("{} not listed; `steerway explain` has all routes", count(more, "route"))),
    }
}

fn write_checks(out: &mut TableWriter, checks: &[Check]) {
    if checks.is_empty() {
        return;
    }
    out.heading("Checks, in order");
    out.table(
        ["POLICY", "VERDICT", "WHY"],
        checks.iter().map(|check| {
            let verdict = match (check.verdict, check.status) {
                (Verdict::Passes, _) => styled(GOOD, "passes"),
                (Verdict::Depends, _) => styled(CAUTION, "depends"),
                (Verdict::Answers, Some(status)) => styled(BAD, format!("answers {status}")),
                (Verdict::Answers, None) => styled(BAD, "closes"),
            };
            [cell(&check.policy), verdict, cell(&check.why)]
        }),
    );
}

fn write_outcome(out: &mut TableWriter, report: &RouteReport) {
    out.heading(&report.summary);
    if let Some(path) = &report.path {
        let host = report.host.as_ref().map(|host| format!("the host {host} and ")).unwrap_or_default();
        out.line(&format!("the backend sees {host}the path {path}"));
    }
    if let Some(body) = &report.body {
        let start: String = body.chars().take(200).collect();
        out.line(&format!("body: {start}{}", if start.len() < body.len() { " ..." } else { "" }));
    }
    out.table(
        ["SERVICE", "SHARE", "ENDPOINTS"],
        report.backends.iter().map(|backend| {
            let endpoints = match backend.endpoints {
                None => cell("not known"),
                Some(0) => styled(BAD, "none"),
                Some(number) => cell(number),
            };
            [cell(&backend.service), cell(percent(backend.percent)), endpoints]
        }),
    );
    report.notes.iter().for_each(|note| out.line(&format!("note: {note}")));
}
