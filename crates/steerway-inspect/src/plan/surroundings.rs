//! A server's other sources. A plan replaces only the files, and these stay as they are.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use steerway_model::source::{EnabledSources, SourceKind};
use steerway_model::{Health, Name, NetworkFilter, SocketProtocol, Update};
use steerway_translate::resolve::Resolver;

use super::outline::Outline;

/// Empty without a server.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// The number of healthy endpoints of each service that another source has.
    pub(super) endpoints: HashMap<Name, usize>,
    /// Which services another source would provide.
    pub(super) sources: EnabledSources,
    /// Those of `sources` that have listed all their services, so that one which they lack does not exist.
    pub(super) listed: Vec<&'static str>,
    /// The services that the routes of other sources lead to, by proxy.
    pub(super) services: BTreeMap<Name, BTreeSet<Name>>,
    /// The ports of other sources' listeners, and whether each is for UDP, by proxy.
    pub(super) ports: BTreeMap<Name, BTreeSet<(u16, bool)>>,
    /// The rollouts that other sources set, in words, by proxy.
    pub(super) rollouts: BTreeMap<Name, String>,
}

impl Surroundings {
    /// For two configurations that are both read from disk.
    pub fn offline(sources: EnabledSources) -> Self {
        Self { sources, ..Self::default() }
    }

    /// `listed` names the sources that do not load services on demand.
    pub fn of(resolver: &Resolver, listed: Vec<&'static str>) -> Self {
        let mut surroundings = Self { sources: resolver.sources().clone(), listed, ..Self::default() };
        for name in resolver.services().keys() {
            let Some(base) =
                resolver.service_patches(name).iter().find(|sourced| !sourced.source.is_override)
            else {
                continue;
            };
            let endpoints = base.patch.endpoints.iter().flat_map(|endpoints| endpoints.iter());
            surroundings.endpoints.insert(
                name.clone(),
                endpoints.filter(|endpoint| endpoint.health == Health::Healthy).count(),
            );
        }
        for name in resolver.proxies().keys() {
            let others = resolver.proxy_patches(name).iter().filter(|sourced| !sourced.source.is_override);
            let rollout = others.clone().find_map(|sourced| sourced.patch.rollout.as_ref());
            surroundings.rollouts.extend(rollout.map(|rollout| (name.clone(), rollout.to_string())));
            for listener in others.flat_map(|sourced| &sourced.patch.listeners) {
                let port = (listener.address.port(), listener.socket_protocol() == SocketProtocol::Udp);
                surroundings.ports.entry(name.clone()).or_default().insert(port);
                let services = surroundings.services.entry(name.clone()).or_default();
                // The chains of the Ingress share one list.
                let mut chains: Vec<_> = listener.filter_chains.iter().collect();
                chains.dedup_by(|a, b| {
                    a.routes().zip(b.routes()).is_some_and(|(a, b)| std::sync::Arc::ptr_eq(a, b))
                });
                for chain in chains {
                    let backends = match &chain.filter {
                        NetworkFilter::Http(list) => {
                            let clusters = list.routes.iter().flat_map(|route| route.clusters());
                            services.extend(clusters.map(|cluster| cluster.service.clone()));
                            continue;
                        }
                        NetworkFilter::TcpProxy(backends) => backends,
                        NetworkFilter::UdpProxy(proxy) => &proxy.backends,
                    };
                    services.extend(backends.iter().map(|backend| backend.service.clone()));
                }
            }
        }
        surroundings
    }
}

/// A copy of the patches that the files give, which takes no time to make.
#[derive(Debug)]
pub struct OverrideLayer {
    kind: &'static SourceKind,
    sources: EnabledSources,
    update: Update,
}

impl OverrideLayer {
    /// `None` if the resolver has no source of overrides.
    pub fn of(resolver: &Resolver) -> Option<Self> {
        let kind = resolver.sources().iter().find(|kind| kind.is_override)?;
        Some(Self { kind, sources: resolver.sources().clone(), update: resolver.patches_of(kind) })
    }

    /// As if there were no other source.
    pub fn outline(self) -> Result<Outline, String> {
        let mut resolver = Resolver::default();
        resolver.apply(self.kind, self.update);
        resolver.resolve();
        Outline::of(&resolver, &self.sources, &|origin| origin)
    }
}
