//! All files as one configuration, and the faults that only show between definitions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::net::SocketAddr;

use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, Refers};

use super::config::{Config, ServiceEntry};
use super::document::{Defined, File};
use super::fault::{Fault, Place, SHOWN, Span, did_you_mean, quoted};
use super::proxy::ProxyDefinition;
use super::raw::RawResource;
use super::reader::Caller;
use super::service::ServiceDefinition;
use crate::model::{BackendTls, CLUSTER_ENDINGS, Forwarding, Name, Protocol, XDS_CLUSTER};
use crate::source::Others;

type ByName<'a, T> = BTreeMap<&'a Name, (&'a File, &'a Defined<T>)>;

fn place(file: &File, span: Span) -> Place {
    Place { text: file.text.clone(), span }
}

fn defined_twice(what: &str, name: &str, here: Place, there: &Place) -> Fault {
    Fault::error(
        here,
        format!("the {what} {} is defined twice: here and at {there}", quoted(name)),
        "remove or rename one of the two",
    )
}

/// `all_read` says that no file is missing from these, so a name that they lack is really unknown.
pub(super) fn merge(files: &[&File], all_read: bool, others: Others, faults: &mut Vec<Fault>) -> Config {
    let services = by_name(files, "service", |file| &file.definitions.services, faults);
    let proxies = by_name(files, "proxy", |file| &file.definitions.proxies, faults);
    if all_read && files.iter().all(|file| file.is_whole) {
        check_mentions(files, &services, others, faults);
    }
    let mentions = files.iter().flat_map(|file| &file.mentions);
    let routed_to: HashSet<_> =
        mentions.filter(|mention| mention.caller == Caller::Grpc).map(|mention| &mention.service).collect();
    for (name, (file, Defined { value, span, .. })) in &services {
        if let Some(owner) = others.owner_of(name).filter(|_| value.entry.given.endpoints) {
            let key = if value.entry.failover.is_empty() {
                "these `endpoints` take"
            } else {
                "this `failover` takes"
            };
            let problem = format!("{key} the place of the endpoints in {owner}");
            faults.push(Fault::warning(place(file, *span), problem, "remove the key to add only settings"));
        }
        let settings = &value.entry.service.settings;
        if settings.protocol == Protocol::Grpc || !settings.routes.is_empty() || routed_to.contains(name) {
            faults.extend(value.grpc_gaps.iter().cloned());
        }
    }
    let shared: Vec<_> = files
        .iter()
        .flat_map(|&file| file.definitions.resources.iter().map(move |raw| (file, raw)))
        .collect();
    if let Some((file, raw)) = shared.first().filter(|_| proxies.is_empty() && !others.kubernetes) {
        let mend = "add `proxies: {NAME: {}}`, and start Envoy with `--proxy NAME`";
        faults.push(Fault::warning(
            place(file, raw.span),
            "no Envoy gets these resources, because there is no proxy",
            mend,
        ));
    }

    let proxies = proxies.into_values().map(|(file, proxy)| {
        let own = proxy.value.resources.iter().map(|raw| (file, raw));
        let resources: Vec<_> = shared.iter().copied().chain(own).collect();
        check_bindings(file, &proxy.value, &resources, faults);
        check_raw_names(file, proxy, &resources, &services, others, faults);
        (proxy.name.clone(), proxy.value.proxy.clone())
    });
    let proxies = proxies.collect();
    let mut services: BTreeMap<_, _> = services
        .into_iter()
        .map(|(name, (_, service))| (name.clone(), service.value.entry.clone()))
        .collect();
    let raw =
        files.iter().flat_map(|file| &file.definitions.proxies).flat_map(|proxy| &proxy.value.resources);
    let raw = raw.chain(shared.iter().map(|(_, raw)| *raw)).map(|raw| &raw.resource);
    let named = files.iter().flat_map(|file| &file.mentions).map(|mention| mention.service.clone());
    let mut referred_to: HashSet<Name> = named
        .chain(raw.clone().flat_map(|raw| raw.references(&ResourceType::CLUSTER)).map(Name::from))
        .collect();
    for name in referred_to.iter().filter(|name| others.owner_of(name).is_some()) {
        services.entry(name.clone()).or_default();
    }
    referred_to.extend(
        raw.flat_map(|raw| [raw.name(), raw.name().rsplit_once('/').unwrap_or_default().0]).map(Name::from),
    );
    Config {
        proxies,
        services,
        resources: shared.iter().map(|(_, raw)| raw.resource.clone()).collect(),
        referred_to,
    }
}

fn by_name<'a, T>(
    files: &[&'a File],
    what: &str,
    list: fn(&File) -> &Vec<Defined<T>>,
    faults: &mut Vec<Fault>,
) -> ByName<'a, T> {
    let mut all = ByName::new();
    for &file in files {
        for defined in list(file) {
            let (first_file, first) = *all.entry(&defined.name).or_insert((file, defined));
            if !std::ptr::eq(first, defined) {
                faults.push(defined_twice(
                    what,
                    &defined.name,
                    place(file, defined.span),
                    &place(first_file, first.span),
                ));
            }
        }
    }
    all
}

fn check_mentions(
    files: &[&File],
    services: &ByName<ServiceDefinition>,
    others: Others,
    faults: &mut Vec<Fault>,
) {
    let mut unknown = 0;
    for (file, mention) in
        files.iter().flat_map(|file| file.mentions.iter().map(move |mention| (file, mention)))
    {
        let name = &mention.service;
        let (problem, mend) = match services.get(name) {
            None if others.owner_of(name).is_some() => continue,
            None => {
                unknown += 1;
                let guess =
                    (unknown <= SHOWN).then(|| did_you_mean(name, services.keys().map(|name| &***name)));
                let define =
                    || format!("define it under `services`; `{name}: {{}}` is one that is scaled to zero");
                (
                    format!("there is no service {}", quoted(name)),
                    Others::hint_for(name).map(Into::into).or(guess.flatten()).unwrap_or_else(define),
                )
            }
            Some((_, service))
                if mention.caller == Caller::Failover && !service.value.entry.failover.is_empty() =>
            {
                (format!("{} has a `failover` itself", quoted(name)), "list its services here instead".into())
            }
            Some((_, service))
                if matches!(mention.caller, Caller::Envoy | Caller::Grpc)
                    && speaks_tcp(&service.value.entry, services) =>
            {
                (
                    format!("a route leads to {}, which speaks tcp", quoted(name)),
                    "reach it from a listener with `protocol: tcp`, or change its `protocol`".into(),
                )
            }
            Some(_) => continue,
        };
        faults.push(Fault::error(place(file, mention.span), problem, mend));
    }
}

/// One that names no protocol has that of a service that it fails over to.
fn speaks_tcp(entry: &ServiceEntry, services: &ByName<ServiceDefinition>) -> bool {
    let members =
        entry.failover.iter().filter(|_| !entry.given.protocol).filter_map(|name| services.get(name));
    let mut all = members.map(|(_, member)| &member.value.entry).chain([entry]);
    all.any(|one| one.service.settings.protocol == Protocol::Tcp)
}

fn check_bindings(
    file: &File,
    proxy: &ProxyDefinition,
    resources: &[(&File, &RawResource)],
    faults: &mut Vec<Fault>,
) {
    let raw = resources.iter().filter_map(|(file, raw)| Some((*file, raw.binding?)));
    let mut exact: HashMap<SocketAddr, Place> = HashMap::new();
    // Envoy binds IPv6 addresses for IPv6 alone, so the two families never clash.
    let mut on_port: HashMap<(u16, bool), (SocketAddr, Place)> = HashMap::new();
    for (file, (address, span)) in proxy.bindings.iter().map(|&binding| (file, binding)).chain(raw) {
        let port = (address.port(), address.is_ipv4());
        let overlap = on_port
            .get(&port)
            .filter(|(other, _)| address.ip().is_unspecified() || other.ip().is_unspecified());
        if let Some(other) = exact.get(&address).or(overlap.map(|(_, place)| place)) {
            let problem = format!("two listeners on port {}: here and at {other}", address.port());
            faults.push(Fault::error(
                place(file, span),
                problem,
                "give one another port, or put the routes of both in one",
            ));
        }
        exact.entry(address).or_insert_with(|| place(file, span));
        on_port.entry(port).or_insert_with(|| (address, place(file, span)));
    }
}

/// A raw resource must not take the name of another, nor of one that is generated.
fn check_raw_names(
    file: &File,
    proxy: &Defined<ProxyDefinition>,
    resources: &[(&File, &RawResource)],
    services: &ByName<ServiceDefinition>,
    others: Others,
    faults: &mut Vec<Fault>,
) {
    if resources.is_empty() {
        return;
    }
    let mut taken = HashMap::new();
    for listener in &proxy.value.proxy.listeners {
        let routes = (!listener.tables().is_empty()).then_some(ResourceType::ROUTES);
        let secret = listener.chains.iter().any(|chain| chain.tls.is_some()).then_some(ResourceType::SECRET);
        for resource_type in [Some(ResourceType::LISTENER), routes, secret].into_iter().flatten() {
            taken.insert((resource_type, listener.name(&proxy.name)), place(file, proxy.span));
        }
        for chain in listener.chains.iter().filter(|chain| matches!(chain.forwarding, Forwarding::Tcp(_))) {
            taken.insert(
                (EXTENSION_CONFIG, listener.name_of_tcp_proxy(&proxy.name, chain)),
                place(file, proxy.span),
            );
        }
        if listener.chains.iter().flat_map(|chain| &chain.tls).any(|tls| tls.clients.is_some()) {
            taken.insert(
                (ResourceType::SECRET, listener.name_of_client_ca(&proxy.name)),
                place(file, proxy.span),
            );
        }
    }
    for (file, raw) in resources {
        let (resource_type, name) = (raw.resource.resource_type(), raw.resource.name());
        let owner = match *resource_type {
            ResourceType::CLUSTER => {
                CLUSTER_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).or(Some(name))
            }
            ResourceType::ENDPOINTS => Some(name),
            ResourceType::SECRET => name
                .rsplit_once('/')
                .map(|(service, _)| service)
                .filter(|s| BackendTls::secret_names(s).contains(&name.into())),
            _ => None,
        };
        let service = owner
            .and_then(|owner| services.get(&Name::from(owner)))
            .map(|(file, service)| place(file, service.span));
        let here = place(file, raw.span);
        if let Some(there) = taken.insert((resource_type.clone(), name.into()), here.clone()).or(service) {
            faults.push(defined_twice(&resource_type.to_string(), name, here, &there));
        }
    }

    let raw_clusters: HashSet<_> = taken
        .keys()
        .filter(|(of, _)| *of == ResourceType::CLUSTER)
        .map(|(_, name)| &**name)
        .chain([XDS_CLUSTER])
        .collect();
    for (file, raw) in resources {
        for cluster in raw.resource.references(&ResourceType::CLUSTER) {
            if !raw_clusters.contains(cluster)
                && !services.contains_key(&Name::from(cluster))
                && others.owner_of(cluster).is_none()
            {
                let problem = format!(
                    "this refers to the cluster {}, which is neither a service nor a resource",
                    quoted(cluster)
                );
                faults.push(Fault::warning(
                    place(file, raw.span),
                    problem,
                    "define it, unless Envoy's bootstrap does",
                ));
            }
        }
    }
}
