//! An HTTP request's way through the connection manager and the filters, and what its route does with it.

use std::net::IpAddr;

use http::{HeaderMap, HeaderValue};
use steerway_model::{Action, FilterChain, Guard, Policies, RouteTable};
use steerway_policy::client_address::TrustedProxies;
use steerway_policy::connection_options::ConnectionOptions;
use steerway_policy::error_pages::ErrorPages;
use steerway_policy::redirects::RedirectUrl;
use steerway_policy::rewrite::Rewrite;
use steerway_policy::{Policy, SampleRequest};

use super::Ir;
use super::matching::RoutedRequest;
use super::notes::add_notes;
use super::report::{Check, RouteAction, RouteReport};
use super::request::Request;
use super::rewrite::{self, Schemes, split_port};
use super::table::{Decoding, HostRoutes, Matched, decode_escapes};
use crate::normalize::{normalize, normalize_segments};
use crate::rule::Rule;

/// Envoy removes these before it matches routes.
const REMOVED_HEADERS: [&str; 4] =
    ["keep-alive", "proxy-connection", "transfer-encoding", "x-forwarded-client-cert"];
pub(super) fn route(
    ir: &Ir<'_>,
    chain: &FilterChain<RouteTable>,
    table: &RouteTable,
    request: &Request,
    report: &mut RouteReport,
) {
    let (written, query) = match request.target.split_once('?') {
        Some((path, query)) => (path, Some(query)),
        None => (&*request.target, None),
    };
    let keeps_slashes = ConnectionOptions::get(&chain.policies).is_some_and(|own| own.keeps_repeated_slashes);
    let normalized = if keeps_slashes { normalize_segments(written) } else { normalize(written) };
    let Some(path) = normalized else { return refuse(report, "the path has %00") };
    report.normalized_path = (path != written).then(|| path.clone());
    let of_listener = if chain.tls.is_some() { "https" } else { "http" };
    let (headers, client) = sanitized_headers(chain, request, of_listener, report);
    if client.is_none() && request.peer.is_some() {
        return refuse(report, "a trusted proxy's X-Forwarded-For has an entry that is no IP address");
    }
    let forwarded =
        headers.get("x-forwarded-proto").and_then(|scheme| scheme.to_str().ok()).unwrap_or_default();
    let of_client = ["http", "https"]
        .into_iter()
        .find(|scheme| forwarded.eq_ignore_ascii_case(scheme))
        .unwrap_or(of_listener);
    let (host, port) = split_port(&request.authority);
    let host = host.strip_suffix('.').unwrap_or(host);
    let authority = port.map_or_else(|| host.into(), |port| format!("{host}:{port}"));
    let pseudo_headers =
        [(":authority", &*authority), (":method", request.method.as_str()), (":scheme", of_client)];
    let routed = RoutedRequest {
        path: &path,
        query,
        headers: &headers,
        pseudo_headers: &pseudo_headers,
        filter_chain: chain.name.as_deref(),
    };

    let routes = HostRoutes::new(table, host);
    report.virtual_host = Some(routes.domain().into());
    let first = routes.first_match(&routed, Some(report));
    add_notes(request, written, &routes, first.as_ref().map(|first| first.route), report);
    let Some(first) = first else { return no_route(report) };
    let sample = SampleRequest { method: &request.method, headers: &headers, client };
    let outcome =
        Outcome { ir, authority: &authority, schemes: Schemes { of_listener, of_client, forwarded } };
    report.choose(&Rule::of_route(first.route, None));
    let mut filters = Rule::of_route(first.route, None).policies().into_owned();
    match decode_escapes(&routes, &first, &routed) {
        Decoding::Refused(why) => {
            return refuse(report, &format!("the path has escapes or parameters, and {why}"));
        }
        Decoding::Unchanged => outcome.describe(&first, &routed, report),
        Decoding::Rerouted(decoded, second) => {
            // Envoy has chosen the guards by the first route. Other filters read the new one.
            filters = filters.filtered(|entry| entry.traits().guard != Guard::No);
            let name = &first.route.name;
            report.notes.push(format!(
                "the path matches the route {name} only as it is written, so it is routed as {decoded}"
            ));
            match second {
                Some(second) => {
                    report.choose(&Rule::of_route(second.route, None));
                    outcome.describe(&second, &RoutedRequest { path: &decoded, ..routed }, report);
                }
                None => no_route(report),
            }
        }
    }
    add_checks(&filters, &sample, report);
}

/// Also returns the client's address.
fn sanitized_headers(
    chain: &FilterChain<RouteTable>,
    request: &Request,
    scheme: &'static str,
    report: &mut RouteReport,
) -> (HeaderMap, Option<IpAddr>) {
    let mut headers = request.headers.clone();
    let listed = request.headers.get_all("connection").into_iter().filter_map(|names| names.to_str().ok());
    let hop_by_hop = listed
        .flat_map(|names| names.split(','))
        .map(str::trim)
        .filter(|name| !name.eq_ignore_ascii_case("upgrade"));
    for name in hop_by_hop.chain(REMOVED_HEADERS) {
        headers.remove(name);
    }
    if ConnectionOptions::get(&chain.policies).is_some_and(|options| options.drops_underscores) {
        request
            .headers
            .keys()
            .filter(|name| name.as_str().contains('_'))
            .for_each(|name| drop(headers.remove(name)));
    }
    let proxies = TrustedProxies::get(&chain.policies);
    let options = ConnectionOptions::get(&chain.policies).filter(|options| options.trusted_hops > 0);
    let (client, is_trusted) = match proxies {
        Some(proxies) => {
            let is_trusted = request.peer.is_some_and(|peer| proxies.0.contains(peer));
            (proxies.sanitize(request.peer, &mut headers), is_trusted)
        }
        None => (options.and_then(|options| options.client(&headers)).or(request.peer), options.is_some()),
    };
    let is_forwarded = request.headers.keys().any(|name| name.as_str().starts_with("x-forwarded-"));
    if is_forwarded && request.peer.is_none() && proxies.is_some_and(TrustedProxies::trusts_any) {
        report
            .notes
            .push("X-Forwarded-* counts only from a trusted proxy; give its address with --client-ip".into());
    }
    if !is_trusted || !headers.contains_key("x-forwarded-proto") {
        headers.insert("x-forwarded-proto", HeaderValue::from_static(scheme));
    }
    (headers, client)
}

struct Outcome<'a> {
    ir: &'a Ir<'a>,
    authority: &'a str,
    schemes: Schemes<'a>,
}

impl Outcome<'_> {
    fn describe(&self, matched: &Matched<'_>, request: &RoutedRequest<'_>, report: &mut RouteReport) {
        let route = matched.route;
        let rule = Rule::of_route(route, None);
        report.summary = format!("Envoy would {}", rule.does());
        match &route.action {
            Action::Forward(_) if rule.forwards() => {
                let rewrite = Rewrite::get(&route.policies);
                report.forward(self.ir, &rule, "its requests get 503");
                let mut target = rewrite::backend_target(rewrite, &matched.path, request);
                if target.is_empty() || target.starts_with('?') {
                    target = request.target();
                    report.notes.push(
                        "older Envoys, such as 1.36, send the empty path that the rewrite leaves".into(),
                    );
                }
                report.path = Some(target);
                report.host = Some(
                    rewrite.and_then(|rewrite| rewrite.host.as_deref()).unwrap_or(self.authority).into(),
                );
            }
            Action::Forward(_) => {
                report.action = RouteAction::Respond;
                report.status = Some(500);
            }
            Action::Redirect(redirect) => {
                let target = rewrite::redirected_target(RedirectUrl::get(&route.policies), request);
                let (path, query) =
                    target.split_once('?').map_or((&*target, None), |(path, query)| (path, Some(query)));
                let request = RoutedRequest { path, query, ..*request };
                let location =
                    rewrite::location(redirect, &matched.path, &request, self.authority, self.schemes);
                redirect_to(location, redirect.status, report);
            }
            Action::Respond(response) if route.is_generated() && response.status == 404 => no_route(report),
            Action::Respond(_) if route.answering_policy().is_some() => {
                report.action = RouteAction::Redirect;
                report.status = Some(302);
            }
            Action::Respond(response) => {
                if let Some((status, url)) = RedirectUrl::whole(route) {
                    return redirect_to(rewrite::render(url, request, self.schemes), status, report);
                }
                report.action = RouteAction::Respond;
                report.status = Some(response.status);
                let has_page = response.status >= 400 && ErrorPages::get(&route.policies).is_some();
                if !route.policies.has_guard() && !has_page {
                    report.body = response.body.as_deref().map(Into::into);
                }
                if route.is_generated() && response.status == 421 {
                    report.summary += ", since the host belongs to another listener than the server name";
                }
            }
        }
    }
}

fn redirect_to(location: String, status: u16, report: &mut RouteReport) {
    report.summary = format!("Envoy would redirect with {status} to {location}");
    report.action = RouteAction::Redirect;
    report.status = Some(status);
    report.location = Some(location);
}

fn no_route(report: &mut RouteReport) {
    report.route = None;
    report.status = Some(404);
    report.summary = "No route matches, so Envoy would respond with 404".into();
}

fn refuse(report: &mut RouteReport, why: &str) {
    report.action = RouteAction::Respond;
    report.status = Some(400);
    report.summary = format!("Envoy would respond with 400, since {why}");
}

fn add_checks(policies: &Policies, request: &SampleRequest<'_>, report: &mut RouteReport) {
    let predictions = steerway_policy::predict(policies, request);
    report.checks.extend(predictions.into_iter().map(Check::of));
    if let Some(Check { policy, status: Some(status), why, .. }) = report.answering_check() {
        report.summary =
            format!("`{policy}` answers with {status}, since {why}. Otherwise {}", report.summary);
    }
}
