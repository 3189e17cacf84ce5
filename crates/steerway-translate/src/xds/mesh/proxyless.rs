//! What gRPC clients and xDS-enabled servers get that are members.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::route::v3::route::Action;
use steerway_model::resource_names::server_routes;
use steerway_model::{Health, Service, Workload};
use steerway_server::{Batch, InvalidResource, Resource, ResourceType};
use steerway_util::mesh::WORKLOAD_SERVICE;

use super::inbound::{RBAC_FILTER, one_route};
use super::rules::{MeshSettings, PortRules};
use crate::node_class::GRPC_MEMBERS;
use crate::xds::services::ServiceView;
use crate::xds::{cluster, grpc_server, tls};

/// gRPC has one TLS setting for all endpoints. It uses the members once one is healthy, and then no others.
pub(in crate::xds) fn translate_for_grpc_clients(
    name: &str,
    service: Option<&Service>,
    batch: &mut Batch,
) -> Result<(), InvalidResource> {
    let uses_members = |service: &&Service| {
        let mut healthy =
            service.endpoints.iter().filter(|endpoint| endpoint.health == Health::Healthy).peekable();
        let has_members = service.endpoints.iter().any(|endpoint| endpoint.identity.is_some());
        has_members && (healthy.peek().is_none() || healthy.any(|endpoint| endpoint.identity.is_some()))
    };
    match service.filter(uses_members) {
        Some(service) => {
            let sans: Vec<_> = service.identities().into_iter().map(ToString::to_string).collect();
            let transport_socket = Some(tls::grpc_upstream(&sans, true, None));
            batch
                .layer(GRPC_MEMBERS)
                .put(Resource::new(&Cluster { transport_socket, ..cluster::for_grpc(name, service) })?)
        }
        None => batch.layer(GRPC_MEMBERS).remove(&ResourceType::CLUSTER, name),
    };
    Ok(())
}

/// A listener's name has the address that the server binds, so each port has one for every address that this may be.
pub(super) fn servers(
    workload: &Workload,
    view: ServiceView<'_>,
    mesh: &MeshSettings,
) -> Result<Vec<Resource>, InvalidResource> {
    let wildcards = [IpAddr::from(Ipv4Addr::UNSPECIFIED), IpAddr::from(Ipv6Addr::UNSPECIFIED)];
    let prefix = server_routes(WORKLOAD_SERVICE);
    let mut resources = Vec::new();
    for &port in workload.ports.keys() {
        let rules =
            PortRules::of(workload, Some(port), |name| view.service(name).map(|own| &own.settings), mesh);
        let table = one_route(
            format!("{prefix} port {port}"),
            Action::NonForwardingAction(Default::default()),
            &rules,
        );
        for at in wildcards.iter().chain(&workload.addresses).map(|&ip| SocketAddr::new(ip, port)) {
            let tls = Some(tls::grpc_downstream(true));
            let listener =
                grpc_server::listener(&format!("{prefix} {at}"), at, &table.name, &[RBAC_FILTER], tls);
            resources.push(Resource::new(&listener)?);
        }
        resources.push(Resource::new(&table)?);
    }
    Ok(resources)
}
