//! Checks of each proxy's listeners and raw resources against each other, and against the services.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use steerway_model::config::{Diagnostic, FileSpan, quoted};
use steerway_model::resource_names;
use steerway_model::source::EnabledSources;
use steerway_model::{Name, NetworkFilter, SocketProtocol, XDS_CLUSTER};
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};
use steerway_xds::{Resource, ResourceType};

use super::index::{Index, defined_twice};
use crate::file::ParsedFile;
use crate::format::{Named, ProxyDefinition, RawDefinition, ServiceDefinition};

type InFile<'a, T> = (&'a ParsedFile, &'a T);

pub(super) fn check(
    files: &[&ParsedFile],
    proxies: &Index<ProxyDefinition>,
    services: &Index<ServiceDefinition>,
    sources: &EnabledSources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let shared: Vec<_> = files
        .iter()
        .flat_map(|&file| file.definitions.resources.iter().map(move |raw| (file, raw)))
        .collect();
    let others_have_proxies = sources.iter().any(|kind| kind.has_proxies && !kind.is_override);
    if proxies.is_empty()
        && !others_have_proxies
        && let Some((file, raw)) = shared.first()
    {
        let problem = "no Envoy gets these resources, because there is no proxy";
        let fix = "add `proxies: {NAME: {}}`, and start Envoy with `--proxy NAME`";
        diagnostics.push(Diagnostic::warning(file.at(raw.span), problem, fix));
    }
    for &(file, proxy) in proxies.values() {
        let own = proxy.value.resources.iter().map(|raw| (file, raw));
        let resources: Vec<_> = shared.iter().copied().chain(own).collect();
        for protocol in [SocketProtocol::Tcp, SocketProtocol::Udp] {
            check_addresses((file, &proxy.value), &resources, protocol, diagnostics);
        }
        if !resources.is_empty() {
            check_raw_names((file, proxy), &resources, services, diagnostics);
            check_raw_references(&resources, services, sources, diagnostics);
        }
    }
}

fn check_addresses(
    (file, proxy): InFile<ProxyDefinition>,
    resources: &[InFile<RawDefinition>],
    protocol: SocketProtocol,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let generated =
        proxy.addresses.iter().map(|(address, own)| ((address.value, *own), file.at(address.span)));
    let raw = resources.iter().filter_map(|(file, raw)| Some((raw.address?, file.at(raw.span))));
    let mut exact: HashMap<SocketAddr, FileSpan> = HashMap::new();
    // Envoy binds IPv6 addresses for IPv6 alone, so the two families never clash.
    let mut on_port: HashMap<(u16, bool), (SocketAddr, FileSpan)> = HashMap::new();
    for ((address, _), here) in generated.chain(raw).filter(|((_, own), _)| *own == protocol) {
        let port = (address.port(), address.is_ipv4());
        let overlap = on_port
            .get(&port)
            .filter(|(other, _)| address.ip().is_unspecified() || other.ip().is_unspecified());
        if let Some(other) = exact.get(&address).or(overlap.map(|(_, there)| there)) {
            let (what, fix) = match protocol {
                SocketProtocol::Tcp => {
                    ("listeners", "give one another port, or put the routes of both in one")
                }
                SocketProtocol::Udp => ("udp listeners", "give one another port, or remove it"),
            };
            let problem = format!("two {what} on port {}: here and at {other}", address.port());
            diagnostics.push(Diagnostic::error(here.clone(), problem, fix));
        }
        exact.entry(address).or_insert_with(|| here.clone());
        on_port.entry(port).or_insert((address, here));
    }
}

/// A raw resource must not take the name of another, nor of one that is generated.
fn check_raw_names(
    (file, proxy): InFile<Named<ProxyDefinition>>,
    resources: &[InFile<RawDefinition>],
    services: &Index<ServiceDefinition>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let mut taken: HashMap<_, _> =
        generated_names(proxy).into_iter().map(|name| (name, file.at(proxy.span))).collect();
    for (file, raw) in resources {
        let resource = &raw.value.resource;
        let service = service_behind(resource).and_then(|name| services.get(&Name::from(name)));
        let service = service.map(|(file, service)| file.at(service.span));
        let here = file.at(raw.span);
        let key = (resource.resource_type().clone(), resource.name().into());
        if let Some(there) = taken.insert(key, here.clone()).or(service) {
            diagnostics.push(defined_twice(
                &resource.resource_type().to_string(),
                resource.name(),
                here,
                &there,
            ));
        }
    }
}

fn generated_names(proxy: &Named<ProxyDefinition>) -> Vec<(ResourceType, String)> {
    let slots = steerway_policy::http_filters().into_iter().filter_map(|filter| filter.slot());
    let mut names: Vec<_> = slots.map(|slot| (EXTENSION_CONFIG, slot.name.to_owned())).collect();
    for listener in &proxy.value.patch.listeners {
        let name = resource_names::listener(&proxy.name, listener.address, listener.socket_protocol());
        names.push((ResourceType::LISTENER, name.to_string()));
        for chain in &listener.filter_chains {
            names.push(match chain.filter {
                NetworkFilter::Http(_) => (ResourceType::ROUTES, name.to_string()),
                NetworkFilter::UdpProxy(_) => continue,
                NetworkFilter::TcpProxy(_) => {
                    (EXTENSION_CONFIG, resource_names::tcp_proxy(&name, chain.server_name.as_ref()))
                }
            });
            if let Some(tls) = &chain.tls {
                let labels = tls.certificates.iter().map(|certificate| certificate.label.as_deref());
                names.extend(
                    labels.map(|label| (ResourceType::SECRET, resource_names::labelled(&name, label))),
                );
                if tls.client_validation.is_some() {
                    names.push((ResourceType::SECRET, resource_names::client_ca(&name, None)));
                }
            }
        }
    }
    names
}

/// The service for which a resource of this type and name would be generated.
fn service_behind(resource: &Resource) -> Option<&str> {
    let name = resource.name();
    match *resource.resource_type() {
        ResourceType::CLUSTER => Some(resource_names::service_of_cluster(name)),
        ResourceType::ENDPOINTS => Some(name),
        ResourceType::SECRET => {
            let (service, _) = name.rsplit_once('/')?;
            resource_names::upstream_secrets(service).contains(&name.into()).then_some(service)
        }
        _ => None,
    }
}

fn check_raw_references(
    resources: &[InFile<RawDefinition>],
    services: &Index<ServiceDefinition>,
    sources: &EnabledSources,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let all = resources.iter().map(|(_, raw)| &raw.value.resource);
    let clusters = all.filter(|resource| *resource.resource_type() == ResourceType::CLUSTER);
    let clusters: HashSet<_> = clusters.map(Resource::name).chain([XDS_CLUSTER]).collect();
    let is_known = |name: &str| {
        clusters.contains(name)
            || services.contains_key(&Name::from(name))
            || sources.owner_of(name).is_some()
    };
    for (file, raw) in resources {
        for cluster in raw.value.resource.references(&ResourceType::CLUSTER).filter(|name| !is_known(name)) {
            let problem = format!(
                "this refers to the cluster {}, which is neither a service nor a resource",
                quoted(cluster)
            );
            diagnostics.push(Diagnostic::warning(
                file.at(raw.span),
                problem,
                "define it, unless Envoy's bootstrap does",
            ));
        }
    }
}
