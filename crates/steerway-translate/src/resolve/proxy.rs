//! Merges the patches of one proxy.

use std::collections::HashMap;
use std::net::SocketAddr;

use steerway_model::{Name, Policies, Proxy, ProxyPatch, RawResource, SocketProtocol};
use steerway_util::keys::holds_a_key;

use super::conflict::Conflict;
use super::listener::{ListenerPart, RouteTables, resolve_listener};
use super::patches::Sourced;

/// `patches` are in order of precedence, and `shared` are the raw resources for every proxy. `earlier` only
/// saves work.
pub(super) fn resolve_proxy(
    name: &Name,
    patches: &[Sourced<ProxyPatch>],
    shared: &[RawResource],
    earlier: Option<&Proxy>,
) -> (Proxy, Vec<Conflict>) {
    let mut proxy = Proxy::default();
    let mut conflicts = Vec::new();
    let mut groups = ListenerGroups::default();
    let all_policies = proxy_policies(patches);
    for (Sourced { source, patch }, policies) in patches.iter().zip(&all_policies) {
        let ProxyPatch {
            origin: _,
            listeners,
            identities,
            resources,
            upstream_tls,
            withheld_services,
            rollout,
            grants,
            policies: _,
        } = &**patch;
        proxy.rollout = proxy.rollout.or_else(|| rollout.clone());
        proxy.grants = grants.clone().unwrap_or(proxy.grants);
        proxy.identities.extend_from_slice(identities);
        proxy.resources.extend_from_slice(resources);
        proxy.withheld_services.extend(withheld_services.iter().cloned());
        for (service, tls) in upstream_tls {
            proxy.upstream_tls.entry(service.clone()).or_insert_with(|| tls.clone());
        }
        for listener in listeners {
            let part = ListenerPart { source, patch: listener, proxy_policies: policies };
            conflicts.extend(groups.add(part).err());
        }
    }
    let mut tables = RouteTables::after(earlier);
    for parts in &groups.all {
        proxy.listeners.push(resolve_listener(name, parts, &mut tables, &mut conflicts));
    }

    // Any tenant can make a Gateway, and take its view with the identity that comes with it.
    let is_tenant_owned =
        !patches.iter().any(|sourced| sourced.source.is_override) && !proxy.identities.is_empty();
    proxy
        .resources
        .extend(shared.iter().filter(|raw| !(is_tenant_owned && holds_a_key(&raw.resource))).cloned());
    (proxy, conflicts)
}

/// What the listeners of each patch inherit. The operator's files reach those of other sources too, whose owners
/// cannot turn their guards off.
fn proxy_policies(patches: &[Sourced<ProxyPatch>]) -> Vec<Policies> {
    let of_override = patches.iter().find(|sourced| sourced.source.is_override);
    let mut enforced = of_override.map(|sourced| sourced.patch.policies.clone()).unwrap_or_default();
    enforced.enforce_guards();
    let of_patch = |Sourced { source, patch }: &Sourced<ProxyPatch>| {
        let mut policies = patch.policies.clone();
        if !source.is_override {
            policies.inherit(&enforced);
        }
        policies
    };
    patches.iter().map(of_patch).collect()
}

/// The patches of each listener, in the order in which their addresses first came.
#[derive(Default)]
struct ListenerGroups<'a> {
    all: Vec<Vec<ListenerPart<'a>>>,
    by_port: HashMap<(u16, SocketProtocol), Vec<usize>>,
}

impl<'a> ListenerGroups<'a> {
    fn add(&mut self, part: ListenerPart<'a>) -> Result<(), Conflict> {
        let address = part.patch.address;
        let on_port = self.by_port.entry((address.port(), part.patch.socket_protocol())).or_default();
        for &index in on_port.iter() {
            let first = self.all[index][0];
            if can_merge(&first, &part) {
                self.all[index].push(part);
                return Ok(());
            }
            // A source decides for itself whether its own addresses may overlap.
            let is_same_source = first.source.name == part.source.name;
            if first.patch.address == address || (!is_same_source && overlap(first.patch.address, address)) {
                return Err(Conflict { winner: first.claim(), loser: part.claim(), filter_chain: None });
            }
        }
        on_port.push(self.all.len());
        self.all.push(vec![part]);
        Ok(())
    }
}

/// Envoy binds IPv6 addresses for IPv6 alone, so the two families never overlap.
fn overlap(a: SocketAddr, b: SocketAddr) -> bool {
    let shares_an_ip = a.ip() == b.ip() || a.ip().is_unspecified() || b.ip().is_unspecified();
    a.port() == b.port() && a.is_ipv4() == b.is_ipv4() && shares_an_ip
}

fn can_merge(first: &ListenerPart<'_>, later: &ListenerPart<'_>) -> bool {
    let first = first.patch;
    let later = later.patch;
    first.address == later.address
        && first.inspects_tls == later.inspects_tls
        && !first.is_exclusive
        && !later.is_exclusive
}
