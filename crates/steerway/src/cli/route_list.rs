//! The routes that `explain` lists.

use std::collections::HashMap;

use steerway_inspect::describe::percent;
use steerway_util::style::{FAINT, STRONG};
use steerway_util::text::{count, printable};

use super::table::{PLAIN, TableWriter, cell};
use crate::status::api::{ExplainQuery, PolicyDetail, RouteDetail};

fn is_same_route(a: &RouteDetail, b: &RouteDetail) -> bool {
    (&a.proxy, &a.entry, a.position, &a.matches) == (&b.proxy, &b.entry, b.position, &b.matches)
}

/// Each route with its action and its policies, under the listener or the name that it belongs to.
pub(super) fn write_routes(out: &mut TableWriter, rows: &[RouteDetail], policies: &[PolicyDetail]) {
    let mut by_route = HashMap::<_, Vec<_>>::new();
    for policy in policies {
        by_route
            .entry((policy.entry.as_deref(), policy.position, policy.matches.as_deref()))
            .or_default()
            .push(policy);
    }
    for table in rows.chunk_by(|a, b| (&a.entry, &a.server_name) == (&b.entry, &b.server_name)) {
        let RouteDetail { proxy, entry, server_name, .. } = &table[0];
        let server_name =
            server_name.as_ref().map(|name| format!(", server name {name}")).unwrap_or_default();
        let owner = if proxy.is_some() { "Listener" } else { "Routes for gRPC clients of" };
        out.heading(&format!("{owner} {entry}{server_name}"));
        write_policies(out, 2, by_route.remove(&(Some(entry), None, None)));
        for route in table.chunk_by(is_same_route).map(|rows| &rows[0]) {
            let name = route.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
            out.lines(2, STRONG, &printable(&format!("{}. {name}{}", route.position + 1, route.matches)));
            out.lines(5, PLAIN, &printable(&route.does));
            write_policies(
                out,
                5,
                by_route.remove(&(Some(entry), Some(route.position), Some(&route.matches))),
            );
            out.lines(5, FAINT, &printable(&route.defined));
        }
    }
}

fn write_policies(out: &mut TableWriter, indent: usize, policies: Option<Vec<&PolicyDetail>>) {
    for PolicyDetail { backend, key, value, defined, .. } in policies.into_iter().flatten() {
        let scope = backend.as_ref().map(|backend| format!(" for {backend}")).unwrap_or_default();
        out.lines(
            indent,
            PLAIN,
            &printable(&format!("{key}{scope}: {value}, from {}", defined.join(" and "))),
        );
    }
}

fn share(route: &RouteDetail) -> String {
    let share = percent(route.percent);
    if route.percent_is_maximum { format!("up to {share}") } else { share }
}

/// The routes that lead to one service.
pub(super) fn write_callers(out: &mut TableWriter, rows: &[RouteDetail]) {
    out.table(
        ["PROXY", "ENTRY", "ROUTE", "MATCHES", "SHARE", "VIA", "DEFINED BY"],
        rows.iter().map(|route| {
            [
                cell(route.proxy.as_deref().unwrap_or_default()),
                cell(&route.entry),
                cell(route.name.as_deref().unwrap_or_default()),
                cell(&route.matches),
                cell(share(route)),
                cell(route.via.as_deref().unwrap_or_default()),
                cell(&route.defined),
            ]
        }),
    );
}

/// Says so if the page does not have all `total` routes.
pub(super) fn write_cut(out: &mut TableWriter, rows: &[RouteDetail], total: usize, query: &ExplainQuery) {
    let offset = query.route_offset.unwrap_or(0);
    let shown = rows.chunk_by(is_same_route).count();
    let routes = count(total, "route") + if query.route_search.is_some() { " with that text" } else { "" };
    if offset.saturating_add(shown) < total {
        let next = offset + shown;
        out.line(&format!(
            "{shown} of {routes} listed: see --route-offset {next}, --route-limit and --route-search"
        ));
    } else if shown < total || query.route_search.is_some() {
        out.line(&format!("{shown} of {routes} listed"));
    }
}
