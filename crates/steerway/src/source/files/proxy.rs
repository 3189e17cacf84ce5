//! `proxies.NAME`.

use std::net::SocketAddr;
use std::sync::Arc;

use super::document::Binding;
use super::keys::{self, Reads};
use super::raw::RawResource;
use super::reader::{Caller, Reader};
use super::yaml::Node;
use crate::model::{Chain, Forwarding, Host, Listener, Proxy, RouteTable, virtual_hosts};

/// Of one listener, once each host has its own copy of the routes that apply to it.
const MAX_EXPANDED_ROUTES: usize = 200_000;

#[derive(Default)]
pub(super) struct ProxyDefinition {
    pub(super) proxy: Arc<Proxy>,
    /// Also of listeners that have faults.
    pub(super) bindings: Vec<Binding>,
    pub(super) resources: Vec<RawResource>,
}

impl Reader {
    pub(super) fn proxy(&mut self, node: &Node) -> Option<ProxyDefinition> {
        let fields = self.fields(node, &keys::PROXY)?;
        let (mut proxy, mut bindings, mut resources) = (Proxy::default(), Vec::new(), Vec::new());
        fields.set("listeners", &mut proxy.listeners, |node| {
            Some(self.each(node, |reader, item| reader.listener(item, &mut bindings)))
        });
        fields.set("identities", &mut proxy.identities, |node| Some(self.each(node, Self::san)));
        fields.set("resources", &mut resources, |node| Some(self.each(node, Self::raw_resource)));
        proxy.resources = resources.iter().map(|raw| raw.resource.clone()).collect();
        Some(ProxyDefinition { proxy: Arc::new(proxy), bindings, resources })
    }

    fn listener(&mut self, node: &Node, bindings: &mut Vec<Binding>) -> Option<Listener> {
        let fields = self.fields(node, &keys::LISTENER)?;
        let binding = self.require(fields, "address", "0.0.0.0:8080").and_then(|node| self.binding(node));
        bindings.extend(binding);
        let tls = fields.get("tls").and_then(|node| self.listener_tls(node));

        let reads = fields.get("protocol").map_or(Some(Reads::Requests), |node| match node.scalar() {
            Some("grpc" | "http2" | "https") => self.refuse(
                node.span,
                "a listener's protocol is `http`, `tcp` or `tls`",
                "write `http`: it takes HTTP/2 and gRPC too, and the key `tls` makes it HTTPS",
            ),
            _ => self.choice(node, "a listener's protocol", keys::LISTENER_PROTOCOLS),
        })?;
        let only = |forwarding| vec![Chain { server_name: None, tls: tls.clone(), forwarding }];
        let chains = if reads == Reads::Nothing {
            self.forbid(fields, "routes", "are for HTTP and TLS", "give a tcp listener `to: SERVICE`");
            only(Forwarding::Tcp(self.targets(fields, Caller::TcpListener)?))
        } else {
            let mend = "write `routes: [{to: SERVICE}]`, or `protocol: tcp`";
            self.forbid(fields, "to", "is for tcp listeners", mend);
            let routes = self.require(fields, "routes", "[{to: SERVICE}]")?;
            match reads {
                Reads::ServerName => self.chains(routes, tls.as_ref()),
                _ => only(Forwarding::Http(Arc::new(self.route_table(routes)))),
            }
        };
        Some(Listener { address: binding?.0, reads_server_name: reads == Reads::ServerName, chains })
    }

    fn route_table(&mut self, node: &Node) -> RouteTable {
        let routes = self.routes(node, Caller::Envoy);
        if virtual_hosts(&routes).flat_map(|(_, list)| list).nth(MAX_EXPANDED_ROUTES).is_some() {
            let problem = format!(
                "with a copy for each host, these are more than the limit of {MAX_EXPANDED_ROUTES} routes"
            );
            self.error(
                node.span,
                problem,
                "give `hosts` to the routes that have none, or use several listeners",
            );
        }
        RouteTable { label: None, routes }
    }

    fn binding(&mut self, node: &Node) -> Option<Binding> {
        let address = self.address(node)?;
        match address.host {
            Host::Ip(ip) => Some((SocketAddr::new(ip.to_canonical(), address.port), node.span)),
            Host::Dns(_) => self.refuse(
                node.span,
                "Envoy listens on IP addresses, not on names",
                "write 127.0.0.1 for this machine alone, or 0.0.0.0 for all",
            ),
        }
    }
}
