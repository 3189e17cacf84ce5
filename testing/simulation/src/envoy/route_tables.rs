//! The routes that an Envoy holds, which come in whole tables or, by VHDS, host by host.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use envoy_types::pb::envoy::config::route::v3::route_action::ClusterSpecifier;
use envoy_types::pb::envoy::config::route::v3::route_match::PathSpecifier;
use envoy_types::pb::envoy::config::route::v3::{Route, RouteConfiguration, VirtualHost, route};
use prost::Message;
use steerway_client::ResourceType;
use steerway_xds::internal::{HOST_TABLE, VHDS_SUFFIX};
use testkit::script::Reply;

pub(super) fn virtual_hosts() -> ResourceType {
    ResourceType::from_url(HOST_TABLE.url())
}

#[derive(Clone, Default)]
pub(super) struct RouteTables(BTreeMap<String, RouteTable>);

#[derive(Clone, Default)]
struct RouteTable {
    uses_vhds: bool,
    /// The routes of its one virtual host. With VHDS, Envoy waits for those before it takes requests.
    routes: Option<Vec<Route>>,
}

impl RouteTables {
    /// The tables after a response of RDS or VHDS. Envoy drops what belongs to no table that it wants.
    pub(super) fn with(&self, reply: &Reply, wanted: &[String]) -> Result<Self> {
        let mut tables = self.clone();
        for resource in &reply.resources {
            if reply.resource_type == virtual_hosts() {
                if let Some(table) = tables.of_host(resource.name()) {
                    table.routes = Some(VirtualHost::decode(resource.as_bytes())?.routes);
                }
                continue;
            }
            let config = RouteConfiguration::decode(resource.as_bytes())?;
            let table = tables.0.entry(config.name).or_default();
            table.uses_vhds = config.vhds.is_some();
            if !table.uses_vhds {
                table.routes = Some(config.virtual_hosts.into_iter().flat_map(|host| host.routes).collect());
            }
        }
        for host in reply.removed.iter().filter(|_| reply.resource_type == virtual_hosts()) {
            if let Some(table) = tables.of_host(host) {
                table.routes = Some(Vec::new());
            }
        }
        tables.retain(wanted);
        Ok(tables)
    }

    fn of_host(&mut self, name: &str) -> Option<&mut RouteTable> {
        self.0.get_mut(name.rsplit_once('/')?.0).filter(|table| table.uses_vhds)
    }

    pub(super) fn retain(&mut self, wanted: &[String]) {
        self.0.retain(|name, _| wanted.contains(name));
    }

    pub(super) fn use_vhds(&self) -> bool {
        self.0.values().any(|table| table.uses_vhds)
    }

    /// The routes that take requests, by the name of their listener.
    pub(super) fn complete(&self) -> impl Iterator<Item = (&str, &[Route])> {
        self.0
            .iter()
            .filter_map(|(name, table)| Some((name.trim_end_matches(VHDS_SUFFIX), table.routes.as_deref()?)))
    }

    pub(super) fn targets(&self) -> BTreeSet<String> {
        self.complete().flat_map(|(_, routes)| routes).filter_map(cluster_of).collect()
    }
}

pub(super) fn cluster_of(route: &Route) -> Option<String> {
    let route::Action::Route(action) = route.action.as_ref()? else { return None };
    let ClusterSpecifier::Cluster(name) = action.cluster_specifier.as_ref()? else { return None };
    Some(name.clone())
}

pub(super) fn path_of(route: &Route) -> Option<&str> {
    let PathSpecifier::Prefix(path) = route.r#match.as_ref()?.path_specifier.as_ref()? else { return None };
    Some(path)
}
