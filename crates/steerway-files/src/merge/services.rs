//! Checks of services against the routes that name them, and against the other sources.

use std::collections::HashSet;

use steerway_model::config::{Diagnostic, MAX_SHOWN, Section, ServiceReference, quoted};
use steerway_model::source::EnabledSources;
use steerway_model::{Protocol, ServicePatch};
use steerway_util::text::did_you_mean;

use super::index::Index;
use super::udp;
use crate::file::ParsedFile;
use crate::format::ServiceDefinition;

pub(super) fn check_definitions(
    files: &[&ParsedFile],
    services: &Index<ServiceDefinition>,
    sources: &EnabledSources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let references = files.iter().flat_map(|file| &file.references);
    let of_grpc_routes = references.filter(|reference| reference.section == Section::GrpcRoutes);
    let called_by_grpc: HashSet<_> = of_grpc_routes.map(|reference| &reference.service).collect();
    for (name, (file, service)) in services {
        let ServiceDefinition { patch, grpc_warnings } = &service.value;
        if patch.has_endpoints()
            && let Some(owner) = sources.owner_of(name)
        {
            let key =
                if patch.failover.is_some() { "this `failover` takes" } else { "these `endpoints` take" };
            let problem = format!("{key} the place of the endpoints in {}", owner.title);
            diagnostics.push(Diagnostic::warning(
                file.at(service.span),
                problem,
                "remove the key to add only settings",
            ));
        }
        if patch.protocol == Some(Protocol::Grpc) || patch.routes.is_some() || called_by_grpc.contains(name) {
            diagnostics.extend(grpc_warnings.iter().cloned());
        }
    }
}

pub(super) fn check_references(
    files: &[&ParsedFile],
    services: &Index<ServiceDefinition>,
    sources: &EnabledSources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut unknown = 0;
    for file in files {
        for ServiceReference { service: name, span, section } in &file.references {
            let patch = services.get(name).map(|(_, service)| &service.value.patch);
            let (problem, fix) = match (patch, section) {
                (None, _) if sources.owner_of(name).is_some() => continue,
                (None, _) => {
                    unknown += 1;
                    // A guess looks at every service, so only errors that are shown get one.
                    let candidates = services.keys().map(|name| &***name);
                    let guess = if unknown <= MAX_SHOWN { did_you_mean(name, candidates) } else { None };
                    let define = || {
                        format!("define it under `services`; `{name}: {{}}` is one that is scaled to zero")
                    };
                    let fix = sources.fix_for_unknown(name).map(Into::into).or(guess).unwrap_or_else(define);
                    (format!("there is no service {}", quoted(name)), fix)
                }
                (Some(patch), Section::Failover) if patch.failover.is_some() => (
                    format!("{} has a `failover` itself", quoted(name)),
                    "list its services here instead".into(),
                ),
                (Some(patch), Section::HttpListener | Section::GrpcRoutes) if speaks(Protocol::Tcp, patch, services) => {
                    (
                        format!("a route leads to {}, which speaks tcp", quoted(name)),
                        "reach it from a listener with `protocol: tcp`, or change its `protocol`".into(),
                    )
                }
                (Some(patch), Section::HttpListener | Section::GrpcRoutes | Section::TcpListener) if speaks(Protocol::Udp, patch, services) => (
                    format!("{} speaks udp, and would get TCP from here", quoted(name)),
                    "reach it from a listener with `protocol: udp`; if it serves both, write `protocol: tcp`".into(),
                ),
                (Some(patch), Section::UdpListener) => {
                    diagnostics.extend(udp::check_backend(name, patch, services, file.at(*span)));
                    continue;
                }
                (Some(_), _) => continue,
            };
            diagnostics.push(Diagnostic::error(file.at(*span), problem, fix));
        }
    }
}

/// A service without a `protocol` has that of a service that it fails over to.
fn speaks(wanted: Protocol, patch: &ServicePatch, services: &Index<ServiceDefinition>) -> bool {
    if let Some(protocol) = patch.protocol {
        return protocol == wanted;
    }
    let mut members =
        patch.failover.iter().flat_map(|names| names.iter()).filter_map(|name| services.get(name));
    members.any(|(_, member)| member.value.patch.protocol == Some(wanted))
}
