use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use steerway_model::{
    ClientCertificates, DownstreamTls, Listener, Origin, PolicyEntry, Proxy, TlsParameters, TlsVersion,
};
use steerway_translate::listener_versions;
use steerway_util::text::count;

use super::service::upstream_tls;
use super::{Builder, RouteOutline, Setting, Settings, guard_keys};
use crate::describe::{self, listed};
use crate::plan::overlap::covers_host;
use crate::rule::{Rule, RuleKind};

/// In place of a table's label, for the routes by server name.
const CONNECTIONS: &str = "(connections)";
const ROLLOUT: &str = "rollout";

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ProxyOutline {
    pub(crate) defined: String,
    pub(crate) settings: Settings,
    pub(crate) policies: Settings,
    /// The keys of the guards among its policies.
    pub(crate) guards: Vec<String>,
    /// Raw resources, by their type and name.
    pub(crate) resources: Settings,
    pub(crate) listeners: BTreeMap<String, ListenerOutline>,
    /// Every service that it has a cluster for.
    pub(crate) services: BTreeSet<String>,
    /// Those that it verifies by TLS settings of its own, or sends nothing to.
    pub(crate) verified_services: BTreeSet<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ListenerOutline {
    pub(crate) defined: String,
    pub(crate) port: u16,
    pub(crate) is_udp: bool,
    pub(crate) settings: Settings,
    pub(crate) policies: Settings,
    /// What TLS asks of its clients, in words.
    pub(crate) guards: BTreeSet<String>,
    /// Envoy drains all connections if this changes.
    pub(crate) version: u64,
    /// The server name and the version of each filter chain.
    pub(crate) filter_chains: BTreeSet<(String, u64)>,
    /// The routes by the label of their table.
    pub(crate) tables: BTreeMap<String, Vec<RouteOutline>>,
}

impl ProxyOutline {
    /// Its stages and bake time, in words.
    pub(crate) fn rollout(&self) -> Option<&str> {
        self.settings.get(ROLLOUT).map(|setting| &*setting.summary)
    }
}

impl ListenerOutline {
    /// Envoy picks a filter chain by the most specific name, so there an earlier route shadows no later one.
    pub(crate) fn is_ordered(table: &str) -> bool {
        table != CONNECTIONS
    }

    /// Whether one connection could come to either table. A label is a server name, or stands for any.
    pub(crate) fn may_share_connections(a: &str, b: &str) -> bool {
        let covers = |wide: &str, narrow: &str| wide == CONNECTIONS || covers_host(wide, narrow);
        covers(a, b) || covers(b, a)
    }
}

impl Builder<'_> {
    pub(super) fn proxy(&mut self, name: &str, proxy: &Proxy) -> Result<ProxyOutline, String> {
        let Proxy {
            listeners,
            identities,
            resources,
            upstream_tls: own_tls,
            withheld_services,
            service_settings: _,
            rollout,
            grants: _,
        } = proxy;
        let patches = self.resolver.proxy_patches(name);
        let origin = patches.first().map(|sourced| sourced.patch.origin.clone()).unwrap_or_default();
        let policies: Vec<_> = patches.iter().flat_map(|sourced| sourced.patch.policies.entries()).collect();
        let mut settings: Settings =
            own_tls.iter().map(|(service, tls)| (format!("tls to {service}"), upstream_tls(tls))).collect();
        settings.extend(
            withheld_services
                .iter()
                .map(|service| (format!("tls to {service}"), Setting::plain("not valid"))),
        );
        settings.extend(rollout.iter().map(|rollout| (ROLLOUT.into(), Setting::plain(rollout.to_string()))));
        // A Gateway's identity has its UID, which only some manifests of it have.
        if !identities.is_empty()
            && patches
                .iter()
                .any(|sourced| sourced.source.is_override && !sourced.patch.identities.is_empty())
        {
            settings.insert("identities".into(), Setting::new(listed(identities), identities));
        }
        let resources = resources.iter().map(|raw| {
            let setting =
                Setting { defined: raw.origin.to_string(), ..Setting::new("", &raw.resource.version()) };
            (format!("{} {}", raw.resource.resource_type(), raw.resource.name()), setting)
        });
        let verified = own_tls.iter().filter(|(_, tls)| tls.ca.is_some()).map(|(service, _)| service);
        let mut outline = ProxyOutline {
            defined: (self.locate)(origin.to_string()),
            settings,
            policies: self.policies(policies.iter().copied(), &origin),
            guards: guard_keys(policies.iter().copied()),
            resources: resources.collect(),
            listeners: BTreeMap::new(),
            verified_services: verified.chain(withheld_services).map(ToString::to_string).collect(),
            services: listeners.iter().flat_map(Listener::services).map(ToString::to_string).collect(),
        };
        let mut by_address = BTreeMap::<_, Vec<_>>::new();
        for patch in patches.iter().flat_map(|sourced| &sourced.patch.listeners) {
            by_address
                .entry((patch.address, patch.socket_protocol()))
                .or_default()
                .extend(patch.policies.entries());
        }
        for listener in listeners {
            let mut own =
                by_address.remove(&(listener.address, listener.socket_protocol())).unwrap_or_default();
            // Several of a Gateway's listeners may share a port, so what routes inherit from them is outlined with those.
            if matches!(listener.origin, Origin::Object(_)) {
                own.retain(|entry| !entry.traits().is_for_routes);
            }
            let versions = listener_versions(name, proxy, listener, self.resolver.services())
                .map_err(|error| format!("the listener {} cannot be translated: {error}", listener.name))?;
            let described = ListenerOutline {
                version: versions.whole,
                filter_chains: versions.filter_chains.into_iter().collect(),
                ..self.listener(listener, &own, &policies)
            };
            outline.listeners.insert(describe::listener(listener), described);
        }
        Ok(outline)
    }

    fn listener(
        &mut self,
        listener: &Listener,
        own: &[&PolicyEntry],
        of_proxy: &[&PolicyEntry],
    ) -> ListenerOutline {
        let mut outline = ListenerOutline {
            defined: (self.locate)(listener.origin.to_string()),
            port: listener.address.port(),
            is_udp: listener.udp_proxy().is_some(),
            policies: self.policies(own.iter().copied(), &listener.origin),
            ..ListenerOutline::default()
        };
        let protocols: BTreeSet<_> =
            listener.filter_chains.iter().map(|chain| describe::protocol(listener, chain)).collect();
        outline.settings.insert("protocol".into(), Setting::plain(listed(protocols)));
        // In the files, all chains of a listener have its one `tls`.
        let is_one_tls = matches!(listener.origin, Origin::File { .. });
        for chain in listener.filter_chains.iter().take(if is_one_tls { 1 } else { usize::MAX }) {
            let Some(tls) = &chain.tls else { continue };
            let server_name = chain.server_name.as_ref().filter(|_| !is_one_tls);
            let key = server_name.map_or("tls".into(), |name| format!("tls for {}", name.0));
            outline.settings.insert(key, Setting::new(describe_tls(tls), tls));
            outline.guards.insert("TLS".into());
            if tls
                .client_validation
                .as_ref()
                .is_some_and(|validation| validation.mode == ClientCertificates::Required)
            {
                outline.guards.insert("a client certificate".into());
            }
        }
        let inherited = [own, of_proxy].concat();
        for rule in Rule::of_listener(listener) {
            let route = self.route(&rule, &inherited);
            if rule.name.is_none() && !listener.inspects_tls {
                outline.settings.insert("to".into(), route.action.clone());
            }
            let table = match rule.kind {
                RuleKind::Http { table, .. } => table.unwrap_or_default(),
                _ => CONNECTIONS,
            };
            outline.tables.entry(table.into()).or_default().push(route);
        }
        outline
    }
}

fn describe_tls(tls: &DownstreamTls) -> String {
    let clients = match tls.client_validation.as_ref().map(|validation| validation.mode) {
        Some(ClientCertificates::Required) => ", client certificates required",
        Some(ClientCertificates::Optional) => ", client certificates optional",
        Some(ClientCertificates::Unverified) => ", client certificates not verified",
        Some(ClientCertificates::RequiredUnverified) => ", client certificates required but not verified",
        None => "",
    };
    let TlsParameters { min_version, max_version, ciphers } = &tls.parameters;
    let version = |bound: &str, version: &Option<TlsVersion>| match version {
        Some(TlsVersion::V1_2) => format!(", {bound} 1.2"),
        Some(TlsVersion::V1_3) => format!(", {bound} 1.3"),
        None => String::new(),
    };
    let ciphers = if ciphers.is_empty() {
        String::new()
    } else {
        format!(", {}", count(ciphers.len(), "cipher suite"))
    };
    count(tls.certificates.len(), "certificate")
        + clients
        + &version("from", min_version)
        + &version("up to", max_version)
        + &ciphers
}
