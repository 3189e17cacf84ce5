//! An outline of the IR, for what xDS does not show: the names, origins and policies of its nodes.

use steerway_model::{Origin, Route};
use steerway_translate::resolve::Resolver;

pub(super) fn outline(resolver: &Resolver) -> String {
    let mut lines = Vec::new();
    for (name, service) in resolver.services() {
        let origins = resolver.service_patches(name).iter().map(|sourced| origin(&sourced.patch.origin));
        lines.push(format!("service {name} {}", origins.collect::<Vec<_>>().join(" ")));
        lines.extend(service.settings.routes.iter().map(|route| format!("  {}", route_line(route))));
    }
    for (name, proxy) in resolver.proxies() {
        let origins = resolver.proxy_patches(name).iter().map(|sourced| origin(&sourced.patch.origin));
        lines.push(format!("proxy {name} {}", origins.collect::<Vec<_>>().join(" ")));
        for listener in &proxy.listeners {
            lines.push(format!("  listener {} {}", listener.name, origin(&listener.origin)));
            for host in listener.route_tables().into_iter().flat_map(|table| &table.virtual_hosts) {
                lines.push(format!("    virtual host {}", host.domains.join(" ")));
                lines.extend(host.routes.iter().map(|route| format!("      {}", route_line(route))));
            }
        }
        lines.extend(
            proxy
                .resources
                .iter()
                .map(|raw| format!("  raw {} {}", raw.resource.name(), origin(&raw.origin))),
        );
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

fn route_line(route: &Route) -> String {
    let backends = route.backends().iter().map(|backend| format!(" -> {}", backend.service));
    let policies = route
        .policies
        .entries()
        .iter()
        .map(|entry| format!(" {}{}", if entry.value.is_some() { '+' } else { '-' }, entry.key));
    format!("{} {}{}", route.name, origin(&route.origin), backends.chain(policies).collect::<String>())
}

/// The files are in a temporary folder, which must not reach a snapshot.
fn origin(origin: &Origin) -> String {
    match origin {
        Origin::File { path, line } => format!("({}:{line})", path.file_name().unwrap_or_default().display()),
        other => format!("({other})"),
    }
}
