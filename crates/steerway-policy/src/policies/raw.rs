//! `envoy`: raw configuration, merged into what is generated.

use envoy_types::pb::envoy::config::cluster::v3::Cluster;
use envoy_types::pb::envoy::config::listener::v3::Listener;
use envoy_types::pb::envoy::config::route::v3::Route;
use envoy_types::pb::envoy::extensions::filters::network::http_connection_manager::v3::HttpConnectionManager;
use envoy_types::pb::envoy::extensions::filters::network::tcp_proxy::v3::TcpProxy;
use serde::{Deserialize, Serialize};
use steerway_model::config::protobuf::MessagePatch;
use steerway_model::config::{Definitions, Fields, Format, Json, Node, Reader, Section, json};

use crate::envoy::{EnvoyRoute, ProxyView, Target};
use crate::policy::{Policy, Scope, listed};

/// These two are inside an `Any` of each filter chain, where a merge cannot reach.
const CONNECTION_MANAGER: &str = "http_connection_manager";
const TCP_PROXY: &str = "tcp_proxy";

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoutePatch(MessagePatch);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClusterPatch(MessagePatch);

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListenerPatch {
    listener: MessagePatch,
    connection_manager: Option<MessagePatch>,
    tcp_proxy: Option<MessagePatch>,
}

fn read<M: prost::Name + Default>(
    node: &Node,
    reserved: &[&str],
    reader: &mut Reader,
) -> Option<MessagePatch> {
    MessagePatch::read::<M>(node, reader.map(node)?.iter(), reserved, reader)
}

impl Format for RoutePatch {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        read::<Route>(node, &["name"], reader).map(Self)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "object"})
    }
}

impl Format for ClusterPatch {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        read::<Cluster>(node, &["name"], reader).map(Self)
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "object"})
    }
}

impl Format for ListenerPatch {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let own =
            reader.map(node)?.iter().filter(|(key, _)| ![CONNECTION_MANAGER, TCP_PROXY].contains(&key.key()));
        let listener = MessagePatch::read::<Listener>(node, own, &["name"], reader);
        let mut fields = Fields::of(node)?;
        let absent =
            if reader.context.section == Section::HttpListener { TCP_PROXY } else { CONNECTION_MANAGER };
        reader.exclude(&mut fields, absent, "is no part of a listener of this protocol", "remove it");
        // A filter that is appended would come after the router, and other routes would have no guards.
        let reserved = ["http_filters", "rds", "route_config", "scoped_routes"];
        let connection_manager = fields
            .get(CONNECTION_MANAGER)
            .and_then(|node| read::<HttpConnectionManager>(node, &reserved, reader));
        let tcp_proxy = fields.get(TCP_PROXY).and_then(|node| read::<TcpProxy>(node, &[], reader));
        Some(Self { listener: listener?, connection_manager, tcp_proxy })
    }

    fn schema(_: &mut Definitions) -> Json {
        json!({"type": "object"})
    }
}

impl Policy for RoutePatch {
    const KEY: &'static str = "envoy";
    const DESCRIPTION: &'static str = "Fields of Envoy's Route, merged into the generated one.";
    const SCOPES: &'static [Scope] = &[Scope::Route];
    const NEEDS_BACKEND: bool = false;
    const IS_FOR_TENANTS: bool = false;

    type Format = Self;

    fn summary(&self) -> String {
        listed(self.0.paths())
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        self.0.apply(route.output);
    }
}

impl Policy for ClusterPatch {
    const KEY: &'static str = "envoy";
    const DESCRIPTION: &'static str = "Fields of Envoy's Cluster, merged into the generated ones.";
    const SCOPES: &'static [Scope] = &[Scope::Service];
    const IS_FOR_TENANTS: bool = false;

    type Format = Self;

    fn summary(&self) -> String {
        listed(self.0.paths())
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        if let Target::Cluster(cluster) = target {
            self.0.apply(*cluster);
        }
    }
}

impl Policy for ListenerPatch {
    const KEY: &'static str = "envoy";
    const DESCRIPTION: &'static str = "Fields of Envoy's Listener, merged into the generated one. `http_connection_manager` and `tcp_proxy` take the fields of those filters.";
    const SCOPES: &'static [Scope] = &[Scope::Listener];
    const IS_FOR_TENANTS: bool = false;

    type Format = Self;

    fn summary(&self) -> String {
        let Self { listener, connection_manager, tcp_proxy } = self;
        listed(
            [listener].into_iter().chain(connection_manager).chain(tcp_proxy).flat_map(MessagePatch::paths),
        )
    }

    fn apply(&self, target: &mut Target<'_>, _: &dyn ProxyView) {
        match (target, self) {
            (Target::Listener(listener), _) => self.listener.apply(*listener),
            (Target::ConnectionManagers(managers), Self { connection_manager: Some(patch), .. }) => {
                managers.iter_mut().for_each(|manager| patch.apply(&mut manager.config));
            }
            (Target::TcpProxy(proxy), Self { tcp_proxy: Some(patch), .. }) => patch.apply(*proxy),
            _ => {}
        }
    }
}
