//! The cases in which Envoy may do something else than a report says.

use steerway_model::Route;
use steerway_policy::sticky::Sticky;
use steerway_policy::{Policy, raw};

use super::report::RouteReport;
use super::request::Request;
use super::table::HostRoutes;
use crate::normalize::has_dots_and_parameters;

/// Envoy's HTTP/1.1 codec refuses all others.
const HTTP1_METHODS: &str = "ACL BIND CHECKOUT COPY DELETE GET HEAD LINK LOCK M-SEARCH MERGE MKACTIVITY MKCALENDAR MKCOL MOVE \
    NOTIFY OPTIONS PATCH POST PROPFIND PROPPATCH PURGE PUT REBIND REPORT SEARCH SOURCE SUBSCRIBE TRACE UNBIND UNLINK UNLOCK UNSUBSCRIBE";

/// `path` is as it is written.
pub(super) fn add_notes(
    request: &Request,
    path: &str,
    routes: &HostRoutes<'_>,
    chosen: Option<&Route>,
    report: &mut RouteReport,
) {
    let notes = &mut report.notes;
    if !HTTP1_METHODS.split(' ').any(|known| known == request.method) {
        notes.push(format!(
            "Envoy takes the method {} only over HTTP/2, and responds with 400 over HTTP/1.1",
            request.method
        ));
    }
    if path.split('/').any(has_dots_and_parameters) {
        notes.push("older Envoys, such as 1.36, leave a segment like `..;x` in the path".into());
    }
    if request
        .headers
        .get("upgrade")
        .is_some_and(|protocol| !protocol.as_bytes().eq_ignore_ascii_case(b"websocket"))
    {
        notes.push(
            "Envoy ignores an upgrade to h2c or TLS, and responds with 403 to any other but WebSocket".into(),
        );
    }
    let mut tried = Vec::new();
    for route in routes.reachable() {
        tried.push(route);
        if chosen.is_some_and(|chosen| std::ptr::eq(chosen, route)) {
            break;
        }
    }
    let mut names = tried.iter().flat_map(|route| route.matches.headers.keys());
    if let Some(name) = names.clone().find(|name| request.headers.get_all(*name).iter().count() > 1) {
        notes.push(format!(
            "older Envoys, such as 1.36, match the values of {name} joined by commas, and not each by itself"
        ));
    }
    if let Some(name) = names.find(|name| {
        ["connection", "x-forwarded-client-cert", "x-forwarded-for", "x-request-id"].contains(&&***name)
            || name.starts_with("x-envoy-")
    }) {
        notes.push(format!("Envoy may set or remove the header {name} before it matches routes"));
    }
    if let Some(route) = tried.iter().find(|route| raw::RoutePatch::get(&route.policies).is_some()) {
        notes.push(format!("the `envoy` settings of the route {} are not evaluated", route.name));
    }
    if chosen.is_some_and(|route| route.backends().len() > 1 && Sticky::get(&route.policies).is_some()) {
        notes.push(
            "the shares are those of new clients, since `sticky` keeps a client with one service".into(),
        );
    }
}
