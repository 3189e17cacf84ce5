//! How a listener learns the address of a client that comes through a load balancer.
//!
//! Both policies change Envoy's downstream remote address, which address rules, rate limits, hashes and logs read.

use std::net::IpAddr;

use envoy_types::pb::envoy::config::common::mutation_rules::v3::{HeaderMutation, header_mutation::Action};
use envoy_types::pb::envoy::config::core::v3::{
    TypedExtensionConfig, header_value_option::HeaderAppendAction,
};
use envoy_types::pb::envoy::config::listener::v3::{ListenerFilter, listener_filter::ConfigType};
use envoy_types::pb::envoy::extensions::filters::http::header_mutation::v3 as late;
use envoy_types::pb::envoy::extensions::filters::listener::proxy_protocol::v3 as proxy_protocol;
use envoy_types::pb::envoy::extensions::http::early_header_mutation::header_mutation::v3 as early;
use envoy_types::pb::envoy::extensions::http::original_ip_detection::custom_header::v3::CustomHeaderConfig;
use envoy_types::pb::envoy::extensions::http::original_ip_detection::xff::v3::{XffConfig, XffTrustedCidrs};
use envoy_types::pb::google::protobuf::BoolValue;
use http::HeaderMap;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::Boolean;

use super::addresses::Networks;
use crate::envoy::{ConnectionManager, ProxyView, Target};
use crate::policy::{Policy, Scope, listed};
use crate::proto::{any, cidr, http_filter, http_status, set_header};

/// What only a trusted proxy may say about a client. Envoy overwrites `x-forwarded-proto` by itself.
const FORWARDED: [&str; 5] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-port", "x-real-ip"];
/// Envoy removes these only from a peer whose own address it uses. A proxy passes on what its client has sent.
const ONLY_FROM_ENVOY: [&str; 6] = [
    "x-envoy-decorator-operation",
    "x-envoy-downstream-service-cluster",
    "x-envoy-downstream-service-node",
    "x-envoy-external-address",
    "x-envoy-original-host",
    "x-envoy-original-path",
];

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProxyProtocol(pub bool);

impl From<bool> for ProxyProtocol {
    fn from(is_on: bool) -> Self {
        Self(is_on)
    }
}

impl Policy for ProxyProtocol {
    const KEY: &'static str = "proxy_protocol";
    const DESCRIPTION: &'static str =
        "`true`: every connection starts with a PROXY header, v1 or v2, that has the client's address.";
    const SCOPES: &'static [Scope] = &[Scope::Listener];

    type Format = Boolean;

    fn summary(&self) -> String {
        self.0.to_string()
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        if let (Target::Listener(listener), true) = (target, self.0) {
            let config_type = Some(ConfigType::TypedConfig(any(&proxy_protocol::ProxyProtocol::default())));
            let filter = ListenerFilter {
                name: "envoy.filters.listener.proxy_protocol".into(),
                config_type,
                ..Default::default()
            };
            // The header comes before the TLS handshake.
            listener.listener_filters.insert(0, filter);
        }
    }
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrustedProxies(pub Networks);

impl From<Networks> for TrustedProxies {
    fn from(networks: Networks) -> Self {
        Self(networks)
    }
}

impl TrustedProxies {
    pub fn trusts_any(&self) -> bool {
        self.0.iter().next().is_some()
    }

    /// Does what Envoy does with a request from `peer`, for `route`. Returns the client's address, if it is known.
    pub fn sanitize(&self, peer: Option<IpAddr>, headers: &mut HeaderMap) -> Option<IpAddr> {
        if !peer.is_some_and(|peer| self.0.contains(peer)) {
            FORWARDED.iter().for_each(|name| drop(headers.remove(*name)));
            return peer;
        }
        let lists =
            headers.get_all("x-forwarded-for").into_iter().map(|list| list.to_str().unwrap_or_default());
        let mut client = peer;
        for hop in lists.flat_map(|list| list.split(',')).rev() {
            client = hop.trim().parse().ok();
            if !client.is_some_and(|hop| self.0.contains(hop)) {
                break;
            }
        }
        client
    }
}

impl Policy for TrustedProxies {
    const KEY: &'static str = "trusted_proxies";
    const DESCRIPTION: &'static str =
        "The addresses and CIDRs of the proxies whose X-Forwarded-* headers are believed.";
    const SCOPES: &'static [Scope] = &[Scope::Listener];
    const IS_STAGED: bool = false;

    type Format = Networks;

    fn summary(&self) -> String {
        if self.trusts_any() { listed(self.0.iter()) } else { "none".into() }
    }

    /// Envoy can believe `x-forwarded-for` by the peer's address, but would then believe everyone's
    /// `x-forwarded-proto`. So trusted peers get a filter chain of their own.
    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        let Target::ConnectionManagers(managers) = target else { return };
        let Some(for_others) = managers.first_mut() else { return };
        let mut config = for_others.config.clone();
        for_others.config.early_header_mutation_extensions.push(mutate(remove(&FORWARDED)));
        if !self.trusts_any() {
            return;
        }
        // The other chain matches /0 already.
        let halves = |network: &IpNet| network.subnets(network.prefix_len().max(1));
        let sources: Vec<_> =
            self.0.iter().flat_map(halves).flatten().map(|network| cidr(&network)).collect();
        let xff = XffConfig {
            xff_trusted_cidrs: Some(XffTrustedCidrs { cidrs: sources.clone() }),
            skip_xff_append: Some(BoolValue { value: false }),
            ..Default::default()
        };
        config.use_remote_address = None;
        // Where the header names no address, Envoy would take the proxy for the client. So it tries a header that
        // has been removed, and refuses. A proxy's own request, such as a health check, is given its address.
        let refusal = CustomHeaderConfig {
            header_name: "x-envoy-external-address".into(),
            reject_with_status: http_status(400),
            ..Default::default()
        };
        config.original_ip_detection_extensions = [("xff", any(&xff)), ("refusal", any(&refusal))]
            .map(|(name, config)| TypedExtensionConfig { name: name.into(), typed_config: Some(config) })
            .into();
        let mut peer = set_header("x-forwarded-for", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%");
        peer.set_append_action(HeaderAppendAction::AddIfAbsent);
        config
            .early_header_mutation_extensions
            .push(mutate(remove(&ONLY_FROM_ENVOY).chain([Action::Append(peer)])));
        let address = set_header("x-envoy-external-address", "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%");
        let request_mutations = vec![HeaderMutation { action: Some(Action::Append(address)) }];
        let mutations = Some(late::Mutations { request_mutations, ..Default::default() });
        config.http_filters.insert(
            0,
            http_filter("steerway.client_address", &late::HeaderMutation { mutations, ..Default::default() }),
        );
        managers.push(ConnectionManager { sources, config });
    }
}

fn remove(headers: &[&str]) -> impl Iterator<Item = Action> {
    headers.iter().map(|&name| Action::Remove(name.into()))
}

fn mutate(actions: impl Iterator<Item = Action>) -> TypedExtensionConfig {
    let mutations = actions.map(|action| HeaderMutation { action: Some(action) }).collect();
    TypedExtensionConfig {
        name: "header_mutation".into(),
        typed_config: Some(any(&early::HeaderMutation { mutations })),
    }
}
