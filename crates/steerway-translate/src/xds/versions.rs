//! The versions that translation would give to some resources, by which `plan` tells what a change disturbs.

use std::collections::BTreeMap;
use std::sync::Arc;

use envoy_types::pb::envoy::config::listener::v3 as api;
use imbl::OrdMap;
use prost::Message;
use steerway_model::{Listener, Name, Proxy, Service};
use steerway_policy::authorization::Authorization;
use steerway_server::{InvalidResource, Resource, ResourceType};
use steerway_util::digest;

use super::services::{ServiceView, Topology, TranslatedService, TranslatedServices};
use super::{cluster, listener, tls, udp_proxy};
use crate::node_class::XdsTransport;

/// Envoy drains a whole listener if `whole` changes, and otherwise only the chains that change or go.
#[derive(Debug)]
pub struct ListenerVersions {
    pub whole: u64,
    /// Each with its server name, which is empty for the default chain.
    pub filter_chains: Vec<(String, u64)>,
}

pub fn listener_versions(
    proxy_name: &str,
    proxy: &Proxy,
    ir: &Listener,
    services: &OrdMap<Name, Arc<Service>>,
) -> Result<ListenerVersions, InvalidResource> {
    let of_policies = ir.filter_chains.iter().flat_map(|chain| chain.policies.clusters());
    let used: TranslatedServices = of_policies
        .filter_map(|cluster| services.get_key_value(cluster.service))
        .map(|(name, service)| {
            (name.clone(), TranslatedService { service: service.clone(), topology: Topology::default() })
        })
        .collect();
    let view = ServiceView::for_proxy(&used, proxy_name, proxy);
    let mut output = match ir.udp_proxy() {
        Some(udp) => udp_proxy::listener(ir, udp, view),
        None => listener::for_envoy(ir, XdsTransport::Ads, view),
    };
    let version = |listener: &api::Listener| {
        let resource = Resource::from_encoded(ResourceType::LISTENER, &ir.name, listener.encode_to_vec())?;
        Ok(digest(resource.as_bytes()))
    };
    let mut filter_chains = Vec::new();
    for chain in std::mem::take(&mut output.filter_chains) {
        let server_names = chain.filter_chain_match.iter().flat_map(|matches| &matches.server_names);
        let server_name = server_names.cloned().collect();
        let alone =
            api::Listener { name: output.name.clone(), filter_chains: vec![chain], ..Default::default() };
        filter_chains.push((server_name, version(&alone)?));
    }
    Ok(ListenerVersions { whole: version(&output)?, filter_chains })
}

/// Of the cluster that gRPC clients get, which lacks the settings that only Envoy has.
pub fn grpc_cluster_version(name: &str, service: &Service) -> u64 {
    digest(cluster::for_grpc(name, service).encode_to_vec())
}

/// Of the TLS settings and the rules that xDS-enabled gRPC servers get.
pub fn grpc_server_version(service: &Service) -> u64 {
    let tls = service
        .settings
        .tls
        .as_deref()
        .map(|own| tls::grpc_downstream(own.identity.is_some()))
        .unwrap_or_default();
    let rules = Authorization::rbac(&service.settings, steerway_util::mesh::DEFAULT_TRUST_DOMAIN)
        .map(|rbac| rbac.map(|rbac| BTreeMap::from_iter(rbac.policies)));
    digest(format!("{tls:?}{rules:?}").into_bytes())
}
