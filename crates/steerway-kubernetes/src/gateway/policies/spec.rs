//! The keys of each kind of policy. They are those of the files.

use std::sync::Arc;

use steerway_model::config::formats::{Boolean, CrlFile};
use steerway_model::config::{Config, Fields, Reader};
use steerway_model::{Balancer, ClientCertificates, DownstreamTls, Policies, Rollout, TlsParameters};
use steerway_policy::{
    ListenerPolicies, ProxyPolicies, RolloutConfig, RoutePolicies, ServiceTraffic, TlsParametersConfig,
};

/// What one policy sets, or all policies of one kind on a target.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Settings {
    pub(crate) policies: Policies,
    pub(crate) balancer: Option<Balancer>,
    pub(super) tls: Option<ListenerTls>,
    pub(super) allows_override: bool,
    pub(crate) rollout: Option<Rollout>,
}

#[derive(Default, Config)]
#[config(id = "RoutePolicy", called = "a RoutePolicy", build = Settings)]
pub(super) struct RoutePolicyConfig {
    #[key(flatten = RoutePolicies)]
    policies: Policies,
    /// On a Gateway or a ListenerSet: whether the policies of routes may replace these guards, or turn them off. Default: false.
    #[key(format = Boolean)]
    allow_override: bool,
}

impl RoutePolicyConfig {
    fn build(self, _: Fields, _: &mut Reader) -> Option<Settings> {
        let Self { policies, allow_override } = self;
        Some(Settings { policies, allows_override: allow_override, ..Settings::default() })
    }
}

#[derive(Default, Config)]
#[config(id = "ListenerPolicy", called = "a ListenerPolicy", build = Settings)]
pub(super) struct ListenerPolicyConfig {
    #[key(flatten = ListenerPolicies)]
    of_listener: Policies,
    #[key(flatten = ProxyPolicies)]
    of_proxy: Policies,
    /// Settings for the listeners that terminate TLS.
    #[key(format = ListenerTlsConfig)]
    tls: Option<ListenerTls>,
    /// For the whole Gateway: sends a change to some of its Envoys first, and halts it if they do worse than the others.
    #[key(format = RolloutConfig)]
    rollout: Option<Rollout>,
}

impl ListenerPolicyConfig {
    fn build(self, _: Fields, _: &mut Reader) -> Option<Settings> {
        let Self { of_listener: mut policies, of_proxy, tls, rollout } = self;
        policies.inherit(&of_proxy);
        Some(Settings { policies, tls, rollout, ..Settings::default() })
    }
}

#[derive(Default, Config)]
#[config(id = "ServicePolicy", called = "a ServicePolicy", prepare, build = Settings)]
pub(super) struct ServicePolicyConfig {
    #[key(flatten = ServiceTraffic)]
    traffic: ServiceTraffic,
}

impl ServicePolicyConfig {
    fn prepare(fields: &mut Fields, reader: &mut Reader) {
        ServiceTraffic::prepare(fields, true, reader);
    }

    fn build(self, _: Fields, _: &mut Reader) -> Option<Settings> {
        let (balancer, policies) = self.traffic.into_parts();
        Some(Settings { policies, balancer, ..Settings::default() })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ListenerTls {
    parameters: TlsParameters,
    client_cert_optional: bool,
    client_crl: Option<Arc<str>>,
}

#[derive(Default, Config)]
#[config(id = "listener_policy_tls", called = "`tls`", build = ListenerTls)]
struct ListenerTlsConfig {
    #[key(flatten = TlsParametersConfig)]
    parameters: TlsParametersConfig,
    /// Where the Gateway validates clients: whether one may present no certificate. One that it presents must be valid. Default: false.
    #[key(format = Boolean)]
    client_cert_optional: bool,
    /// Where the Gateway validates clients: a PEM file of revocation lists, with one from each CA in their chains.
    #[key(format = CrlFile)]
    client_crl: Option<Arc<str>>,
}

impl ListenerTlsConfig {
    fn build(self, fields: Fields, reader: &mut Reader) -> Option<ListenerTls> {
        let Self { parameters, client_cert_optional, client_crl } = self;
        Some(ListenerTls {
            parameters: parameters.into_parameters(fields, reader),
            client_cert_optional,
            client_crl,
        })
    }
}

impl Settings {
    /// Fills in what a wider scope of the same owner sets.
    pub(super) fn inherit(&mut self, wider: &Self) {
        self.policies.inherit_from_same_owner(&wider.policies);
        self.balancer = self.balancer.take().or_else(|| wider.balancer.clone());
        self.tls = self.tls.take().or_else(|| wider.tls.clone());
        self.rollout = self.rollout.take().or_else(|| wider.rollout.clone());
    }

    pub(crate) fn apply_to_tls(&self, tls: &mut DownstreamTls) {
        let Some(ListenerTls { parameters, client_cert_optional, client_crl }) = &self.tls else { return };
        tls.parameters = parameters.clone();
        if let Some(validation) = &mut tls.client_validation {
            validation.crl.clone_from(client_crl);
            if *client_cert_optional {
                validation.mode = ClientCertificates::Optional;
            }
        }
    }
}
