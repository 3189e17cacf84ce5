//! The listeners and routes of a service's xDS-enabled gRPC servers (gRFCs A36, A29 and A41).
//!
//! The rules are overrides in the route table, since a change of the listener would drain connections.

use std::collections::{BTreeSet, HashMap};
use std::net::SocketAddr;

use envoy_types::pb::envoy::config::core::v3::{TrafficDirection, TransportSocket};
use envoy_types::pb::envoy::config::listener::v3::{FilterChain, Listener};
use envoy_types::pb::envoy::config::rbac::v3 as rules;
use envoy_types::pb::envoy::config::route::v3::{self as api, RouteConfiguration, route, route_match};
use envoy_types::pb::envoy::extensions::filters::http::rbac::v3::{Rbac, RbacPerRoute};
use steerway_model::resource_names::{ServerResource, server_routes};
use steerway_model::{Name, Service};
use steerway_policy::Policy;
use steerway_policy::authorization::Authorization;
use steerway_policy::proto::{address, any, http_filter};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};

use super::config_source::config_source;
use super::{listener, tls};
use crate::node_class::{AUTHORIZATION, GRPC_SERVERS, XdsTransport, server_resource_type};

/// In the order of `Authorization::rbac`.
const FILTERS: [&str; 2] = ["steerway.deny", "steerway.allow"];

/// The names that servers have asked for, by service. The service need not exist.
#[derive(Debug, Default)]
pub(super) struct ServerResources(HashMap<Name, BTreeSet<Name>>);

impl ServerResources {
    pub(super) fn add(&mut self, name: &Name, resource: ServerResource<'_>) {
        self.0.entry(resource.service.into()).or_default().insert(name.clone());
    }

    pub(super) fn remove(&mut self, name: &str, resource: ServerResource<'_>) {
        if let Some(names) = self.0.get_mut(resource.service)
            && names.remove(name)
            && names.is_empty()
        {
            self.0.remove(resource.service);
        }
    }

    pub(super) fn of(&self, service: &str) -> impl Iterator<Item = &Name> {
        self.0.get(service).into_iter().flatten()
    }

    /// Translates all that has been asked of a service.
    pub(super) fn translate(
        &self,
        name: &str,
        service: Option<&Service>,
        trust_domain: &str,
        batch: &mut Batch,
    ) -> Result<(), InvalidResource> {
        for requested in self.of(name) {
            translate(requested, service, trust_domain, batch)?;
        }
        match service.filter(|service| Authorization::get(&service.settings.policies).is_some()) {
            Some(service) => {
                batch.layer(AUTHORIZATION).put(Resource::new(&routes(name, service, trust_domain))?)
            }
            None => batch.layer(AUTHORIZATION).remove(&ResourceType::ROUTES, &server_routes(name)),
        };
        Ok(())
    }
}

/// Without a service whose guards are known, the resource is withdrawn.
pub(super) fn translate(
    name: &str,
    service: Option<&Service>,
    trust_domain: &str,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let Some(requested) = ServerResource::parse(name) else { return Ok(()) };
    let mut layer = batch.layer(GRPC_SERVERS);
    match (service.filter(|service| !service.is_placeholder), requested.address) {
        (None, _) => layer.remove(&server_resource_type(requested), name),
        (Some(service), None) => layer.put(Resource::new(&routes(requested.service, service, trust_domain))?),
        (Some(service), Some(at)) => {
            let tls = service.settings.tls.as_deref().map(|own| tls::grpc_downstream(own.identity.is_some()));
            layer.put(Resource::new(&listener(name, at, &server_routes(requested.service), &FILTERS, tls))?)
        }
    };
    Ok(())
}

/// `filters` are the names of its RBAC filters.
pub(super) fn listener(
    name: &str,
    at: SocketAddr,
    routes: &str,
    filters: &[&str],
    transport_socket: Option<TransportSocket>,
) -> Listener {
    let mut manager = listener::with_rds(routes, config_source(XdsTransport::Ads));
    // A server that knows no overrides allows nothing.
    let deny_all = Rbac { rules: Some(rules::Rbac::default()), ..Default::default() };
    manager.http_filters.splice(..0, filters.iter().map(|filter| http_filter(filter, &deny_all)));
    let filters = vec![listener::network_filter("envoy.filters.network.http_connection_manager", &manager)];
    let chain = FilterChain { name: routes.into(), filters, transport_socket, ..Default::default() };
    Listener {
        name: name.into(),
        address: address(at),
        filter_chains: vec![chain],
        traffic_direction: TrafficDirection::Inbound.into(),
        ..Default::default()
    }
}

fn routes(name: &str, service: &Service, trust_domain: &str) -> RouteConfiguration {
    let overrides = FILTERS.into_iter().zip(Authorization::rbac(&service.settings, trust_domain)).map(
        |(filter, rules)| {
            // An override without `rbac` means the same as one without rules, but grpc-go rejects it.
            let rbac = Some(Rbac { rules, ..Default::default() });
            (filter.to_owned(), any(&RbacPerRoute { rbac }))
        },
    );
    let every_call = api::Route {
        r#match: Some(api::RouteMatch {
            path_specifier: Some(route_match::PathSpecifier::Prefix(String::new())),
            ..Default::default()
        }),
        action: Some(route::Action::NonForwardingAction(Default::default())),
        typed_per_filter_config: overrides.collect(),
        ..Default::default()
    };
    let host = api::VirtualHost {
        name: name.into(),
        domains: vec!["*".into()],
        routes: vec![every_call],
        ..Default::default()
    };
    RouteConfiguration { name: server_routes(name), virtual_hosts: vec![host], ..Default::default() }
}
