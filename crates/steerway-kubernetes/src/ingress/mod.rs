//! Translates the Ingresses of our class into one proxy.

mod annotations;
mod claims;
mod objects;
mod output;
mod owners;
mod paths;
mod routes;
mod tls;

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::Context;

use serde_json::{Value, json};
use steerway_model::{FilterChain, Host, ListenerPatch, NetworkFilter, Origin, RouteList};

use self::claims::PathClaims;
use self::objects::{Ingress, IngressClass};
pub(super) use self::output::IngressDependencies;
use self::output::IngressOutput;
use self::owners::HostOwners;
use self::routes::IngressRouteTables;
use super::IngressSettings;
use super::gateway::policies::PolicyIndex;
use super::object::{Object, ObjectKey};
use super::pending_writes::StatusWrite;
use super::reflector::Reflector;
use super::secret::Secret;
use super::service::KubeService;
use super::watch::{WatchRegistry, WatchScope};

pub(super) const PROXY: &str = "ingress";
const HTTP_PORT: u16 = 8080;
const HTTPS_PORT: u16 = 8443;

pub(super) struct Ingresses {
    settings: IngressSettings,
    ingresses: Reflector<Ingress>,
    class: Reflector<IngressClass>,
    /// The Service in front of the Envoys, if one is named.
    envoy_service: Reflector<KubeService>,
    is_outdated: bool,
}

impl Ingresses {
    pub(super) fn new(settings: IngressSettings, registry: &WatchRegistry, scopes: &[WatchScope]) -> Self {
        let envoy_service = settings.service.as_ref().map(|service| WatchScope {
            namespace: Some(service.namespace.as_deref().unwrap_or(registry.cluster.own_namespace()).into()),
            name: Some(service.name.clone()),
        });
        Self {
            ingresses: Reflector::new(registry, scopes),
            class: Reflector::new(
                registry,
                &[WatchScope { namespace: None, name: Some(settings.class.clone()) }],
            ),
            envoy_service: Reflector::new(registry, envoy_service.as_slice()),
            settings,
            is_outdated: true,
        }
    }

    pub(super) fn is_listed(&self) -> bool {
        self.ingresses.is_listed() && self.class.is_listed() && self.envoy_service.is_listed()
    }

    pub(super) fn apply_events<'a>(
        &mut self,
        cx: &mut Context<'_>,
        dependencies: &IngressDependencies,
        mut services: impl Iterator<Item = &'a ObjectKey>,
        mut secrets: impl Iterator<Item = &'a ObjectKey>,
    ) {
        let class = Some(&self.settings.class);
        let may_be_ours = |ingress: &Arc<Object<Ingress>>| {
            ingress.body.class.is_none() || ingress.body.class.as_ref() == class
        };
        self.is_outdated |= self.ingresses.apply_events(cx).iter().any(may_be_ours);
        self.is_outdated |= secrets.any(|secret| dependencies.secrets.contains(secret));
        self.is_outdated |= self.class.apply_events(cx).len() + self.envoy_service.apply_events(cx).len() > 0;
        self.is_outdated |= services.any(|service| dependencies.services.contains(service));
    }

    pub(super) fn handle_new_policies(&mut self) {
        self.is_outdated = true;
    }

    /// `None` if the Ingress does not exist.
    pub(super) fn is_ours(&self, ingress: &ObjectKey) -> Option<bool> {
        self.ingresses.get(ingress).map(|ingress| self.has_our_class(&ingress.body))
    }

    fn has_our_class(&self, ingress: &Ingress) -> bool {
        let is_default = || {
            self.class
                .get(&ObjectKey::new("", &self.settings.class))
                .is_some_and(|class| class.body.is_default)
        };
        ingress.class.as_ref().map_or_else(is_default, |class| *class == self.settings.class)
    }

    /// Returns `None` if nothing has changed since the last call.
    pub(super) fn build(
        &mut self,
        services: &Reflector<KubeService>,
        secrets: &Reflector<Secret>,
        policies: &PolicyIndex,
    ) -> Option<IngressOutput> {
        if !std::mem::take(&mut self.is_outdated) {
            return None;
        }
        let is_ours = |ingress: &Arc<Object<Ingress>>| self.has_our_class(&ingress.body);
        let (ours, others): (Vec<_>, Vec<_>) = self.ingresses.all().into_iter().partition(is_ours);
        let mut output = IngressOutput::default();
        output.proxy.origin = Origin::object("the Ingresses of Steerway's class");
        for ingress in &ours {
            ingress.body.warnings.iter().for_each(|(reason, message)| output.warn(ingress, reason, message));
        }
        let owners = HostOwners::new(&ours, self.settings.shared_hosts);
        let claims = PathClaims::new(&ours, &owners, &self.settings, &mut output);
        let mut tables = IngressRouteTables {
            services,
            settings: &self.settings,
            policies,
            output: &mut output,
            plain: Vec::new(),
            secure: Vec::new(),
        };
        tables.fill(&claims, &owners);
        let [plain, secure] = [tables.plain, tables.secure].map(|routes| RouteList::new(None, routes));
        let secure = tls::chains(&ours, &owners, secrets, &secure, &mut output);
        let plain = vec![FilterChain::new(None, None, NetworkFilter::Http(plain))];
        for &ip in &self.settings.bind {
            for (port, chains) in [(HTTP_PORT, &plain), (HTTPS_PORT, &secure)]
                .into_iter()
                .filter(|(_, chains)| !chains.is_empty())
            {
                let address = SocketAddr::new(ip, port);
                let listener = ListenerPatch::new(
                    output.proxy.origin.clone(),
                    address,
                    port == HTTPS_PORT,
                    chains.clone(),
                );
                output
                    .proxy
                    .listeners
                    .push(ListenerPatch { policies: self.settings.listener_policies(), ..listener });
            }
        }
        output.pending_writes.statuses = self.statuses(&ours, &others);
        Some(output)
    }

    fn statuses(
        &self,
        ours: &[Arc<Object<Ingress>>],
        others: &[Arc<Object<Ingress>>],
    ) -> Vec<Arc<StatusWrite>> {
        let mut addresses = self.settings.addresses.clone();
        addresses.extend(self.envoy_service.all().iter().flat_map(|service| service.body.addresses.clone()));
        // The addresses that are in the status may be right, and DNS records depend on them.
        if addresses.is_empty() {
            return Vec::new();
        }
        let entry = |host: &Host| match host {
            Host::Ip(ip) => json!({"ip": ip}),
            Host::Dns(name) => json!({"hostname": name.trim_end_matches('.')}),
        };
        let write = |ingress: &Object<Ingress>, hosts: &[Host]| {
            StatusWrite::of(
                ingress,
                json!({"loadBalancer": {"ingress": hosts.iter().map(entry).collect::<Value>()}}),
            )
        };
        let shows_ours = |ingress: &&Arc<Object<Ingress>>| {
            ingress.body.addresses.iter().map(entry).eq(addresses.iter().map(entry))
        };
        let outdated =
            ours.iter().filter(|ingress| !shows_ours(ingress)).map(|ingress| write(ingress, &addresses));
        // The status of an Ingress that has moved to another class is that controller's to write.
        let abandoned = others.iter().filter(|ingress| ingress.body.class.is_none()).filter(shows_ours);
        outdated.chain(abandoned.map(|ingress| write(ingress, &[]))).collect()
    }
}
