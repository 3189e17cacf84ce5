//! `proxies.NAME`.

use std::net::SocketAddr;
use std::sync::Arc;

use steerway_model::config::formats::{Identifier, List, Spanned};
use steerway_model::config::{Config, Fields, Reader};
use steerway_model::{Name, Origin, Policies, ProxyPatch, Rollout, SocketProtocol};
use steerway_policy::{ProxyPolicies, RolloutConfig};

use super::defaults::{Defaults, check_enforceable};
use super::listener::{ListenerConfig, ListenerDefinition};
use super::named::SetOrigin;
use super::raw::RawDefinition;

#[derive(Default, Config)]
#[config(id = "proxy", called = "a proxy", build = ProxyDefinition)]
pub(super) struct ProxyConfig {
    /// The proxy's listeners.
    #[key(format = List<ListenerConfig>)]
    listeners: Vec<ListenerDefinition>,
    /// The certificate SANs that may take this proxy's view and keys.
    #[key(format = List<Identifier>)]
    identities: Vec<Name>,
    /// Resources in Envoy's own format, for this proxy.
    #[key(format = List<RawDefinition>)]
    resources: Vec<RawDefinition>,
    /// Policies that the routes of all its listeners inherit, also those from Kubernetes.
    #[key(format = Defaults)]
    defaults: Policies,
    /// Sends a change to some of its Envoys first, and halts it if they do worse than the others.
    #[key(format = RolloutConfig)]
    rollout: Option<Rollout>,
    #[key(flatten = ProxyPolicies)]
    policies: Policies,
}

#[derive(Debug, Default)]
pub(crate) struct ProxyDefinition {
    pub(crate) patch: Arc<ProxyPatch>,
    /// The addresses of its listeners, also of those that have errors.
    pub(crate) addresses: Vec<(Spanned<SocketAddr>, SocketProtocol)>,
    pub(crate) resources: Vec<RawDefinition>,
}

impl SetOrigin for ProxyDefinition {
    fn set_origin(&mut self, origin: Origin) {
        Arc::make_mut(&mut self.patch).origin = origin;
    }
}

impl ProxyConfig {
    fn build(self, _: Fields, reader: &mut Reader) -> Option<ProxyDefinition> {
        let Self { listeners, identities, resources, defaults, rollout, mut policies } = self;
        policies.inherit(&defaults);
        let mut patch = ProxyPatch {
            identities: identities.iter().map(ToString::to_string).collect(),
            resources: resources.iter().map(|raw| raw.value.clone()).collect(),
            policies,
            rollout,
            ..ProxyPatch::default()
        };
        let mut addresses = Vec::new();
        for listener in listeners {
            if let Some(value) = &listener.patch {
                check_enforceable(Spanned { span: listener.address.span, value }, &patch.policies, reader);
            }
            addresses.push((listener.address, listener.socket_protocol));
            patch.listeners.extend(listener.patch);
        }
        Some(ProxyDefinition { patch: Arc::new(patch), addresses, resources })
    }
}
