//! A call's way through the routes of the service that a gRPC client dials.

use http::{HeaderMap, HeaderValue};
use steerway_model::{Action, Match, Name, PathMatch, Route};
use steerway_util::text::did_you_mean;

use super::Ir;
use super::matching::RoutedRequest;
use super::report::{RouteAction, RouteReport};
use super::request::GrpcCall;
use crate::rule::Rule;

const UNAVAILABLE: &str = "UNAVAILABLE";

pub(super) fn route(ir: &Ir<'_>, call: GrpcCall) -> RouteReport {
    let mut report = RouteReport::default();
    let target = &*call.target;
    // A service's name may have slashes too, so the longest name wins.
    let mut ends = [target.len()].into_iter().chain(target.rmatch_indices('/').map(|(at, _)| at));
    let Some((name, service)) = ends.find_map(|end| ir.services.get_key_value(&target[..end])) else {
        return unknown_service(ir, target.split('/').next().unwrap_or(target));
    };
    let routes = &service.settings.routes;
    let method = &target[name.len()..];
    if method.is_empty() && routes.iter().any(|route| route.matches.path != PathMatch::default()) {
        report.notes.push(format!(
            "the routes depend on the method: add it, as in xds:///{name}/package.Service/Method"
        ));
    }
    let headers = metadata(&call.headers);
    let path = if method.is_empty() { "/" } else { method };
    let request =
        RoutedRequest { path, query: None, headers: &headers, pseudo_headers: &[], filter_chain: None };
    let to_itself = Route::to_service(name);
    let mut chosen = &to_itself;
    for route in routes.iter() {
        match mismatch(route, name, &request) {
            Some(why) => report.skip(&Rule::of_route(route, None), why),
            None => {
                chosen = route;
                break;
            }
        }
    }
    describe_outcome(ir, chosen, path, &mut report);
    if std::ptr::eq(chosen, &to_itself) {
        report.route = None;
        report.summary = format!("The client would send the call to the endpoints of {name} itself");
    }
    report
}

fn unknown_service(ir: &Ir<'_>, name: &str) -> RouteReport {
    let guess = did_you_mean(name, ir.services.keys().map(|name| &**name));
    if (ir.served_endpoints)(name).is_none() {
        let summary =
            format!("The service {name} has not been read from its source, so its routes are not known");
        return RouteReport { summary, notes: guess.into_iter().collect(), ..RouteReport::default() };
    }
    RouteReport {
        summary: format!("There is no service `{name}`, so the call would fail with {UNAVAILABLE}"),
        grpc_status: Some(UNAVAILABLE.into()),
        notes: guess.into_iter().collect(),
        ..RouteReport::default()
    }
}

/// As gRFC A28 has it: the values of one name are joined, and binary ones are not seen.
fn metadata(headers: &HeaderMap) -> HeaderMap {
    let joined = headers.keys().filter(|name| !name.as_str().ends_with("-bin")).filter_map(|name| {
        let values: Vec<_> = headers.get_all(name).into_iter().map(HeaderValue::as_bytes).collect();
        Some((name.clone(), HeaderValue::from_bytes(&values.join(&b',')).ok()?))
    });
    let mut metadata: HeaderMap = joined.collect();
    metadata.insert("content-type", HeaderValue::from_static("application/grpc"));
    metadata
}

fn mismatch(route: &Route, service: &Name, request: &RoutedRequest<'_>) -> Option<String> {
    let Match { headers, query, .. } = &route.matches;
    if !route.matches.is_for_service(service) {
        return Some(format!("the host is always {service}"));
    }
    if !query.is_empty() {
        return Some("gRPC clients ignore a route that matches on the query".into());
    }
    if let Some(name) = headers.keys().find(|name| name.starts_with(':') || name.ends_with("-bin")) {
        return Some(format!("gRPC clients cannot match on {name}"));
    }
    request.try_match(&route.matches, Vec::new()).err()
}

fn describe_outcome(ir: &Ir<'_>, route: &Route, path: &str, report: &mut RouteReport) {
    let rule = Rule::of_route(route, None);
    if !route.is_generated() {
        report.choose(&rule);
    }
    report.summary = format!("The client would {}", rule.does_for_grpc());
    if rule.failure_for_grpc().is_some() {
        report.grpc_status = Some(UNAVAILABLE.into());
        report.action = match route.action {
            _ if route.is_generated() => RouteAction::None,
            Action::Redirect(_) => RouteAction::Redirect,
            _ => RouteAction::Respond,
        };
        return;
    }
    let ignored = report.policies.extract_if(.., |policy| !steerway_policy::is_for_grpc(&policy.key));
    report.notes.extend(ignored.map(|policy| format!("gRPC clients ignore the route's `{}`", policy.key)));
    report.forward(ir, &rule, "its calls fail with UNAVAILABLE");
    report.backends.iter_mut().for_each(|backend| backend.policies.clear());
    report.path = Some(path.into());
}
