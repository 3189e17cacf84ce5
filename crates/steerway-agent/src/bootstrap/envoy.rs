use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde_json::{Value, json};
use steerway_util::address::{Address, Host, Location};
use steerway_util::names::XDS_CLUSTER;

use super::tls::BootstrapTls;
use super::{EXTENSIONS, overload, stats};

/// No service can have this name, since it has a space.
const LOAD_REPORT_CLUSTER: &str = "steerway_xds (load reports)";

#[derive(Debug, Clone)]
pub enum AdminAddress {
    Tcp(SocketAddr),
    Unix(PathBuf),
}

#[derive(Debug)]
pub struct EnvoyBootstrap {
    /// Envoy tries the servers in turn. A Unix socket must be the only server.
    pub servers: Vec<Location>,
    pub tls: Option<BootstrapTls>,
    pub proxy: String,
    pub node_id: String,
    pub zone: Option<String>,
    pub admin: Option<AdminAddress>,
    pub delta: bool,
    pub ads: bool,
    pub max_heap_mib: u32,
}

impl EnvoyBootstrap {
    pub fn to_json(&self) -> Value {
        // With a cluster of their own, load reports take none of the xDS stream's turns among the servers.
        let is_one_server = self.servers.len() == 1 && !self.has_dns_names();
        let load_cluster = if is_one_server { XDS_CLUSTER } else { LOAD_REPORT_CLUSTER };
        let clusters = BTreeSet::from([XDS_CLUSTER, load_cluster]).into_iter().map(|name| self.cluster(name));
        let mut bootstrap = json!({
            "node": {"id": self.node_id, "cluster": self.proxy},
            "dynamic_resources": self.dynamic_resources(),
            "static_resources": {"clusters": clusters.collect::<Value>()},
            // A cluster that gets no request takes no memory in the workers.
            "cluster_manager": {"enable_deferred_cluster_creation": true, "load_stats_config": {
                "api_type": "GRPC",
                "transport_api_version": "V3",
                "grpc_services": [{"envoy_grpc": {"cluster_name": load_cluster}}],
            }},
            "overload_manager": overload::manager(self.max_heap_mib),
            "stats_config": stats::config(),
            "deferred_stat_options": {"enable_deferred_creation_stats": true},
            // Envoy's own limit of 100 refuses everyday regexes; `check` holds them far below this one.
            "layered_runtime": {"layers": [
                {"name": "steerway", "static_layer": {
                    "re2.max_program_size.error_level": 100_000,
                    // Envoy's default cipher for the cookies of a login is open to a padding oracle (CVE-2026-47775).
                    "envoy.reloadable_features.oauth2_use_gcm_encryption": true,
                    "envoy.reloadable_features.oauth2_legacy_cbc_decrypt_compat": false,
                }},
                {"name": "admin", "admin_layer": {}},
            ]},
        });
        if let Some(zone) = &self.zone {
            bootstrap["node"]["locality"] = json!({"zone": zone});
        }
        if let Some(admin) = &self.admin {
            let address = match admin {
                AdminAddress::Tcp(address) => socket_address(&address.ip(), address.port()),
                AdminAddress::Unix(path) => json!({"pipe": {"path": path.to_string_lossy()}}),
            };
            // The admin interface stays reachable when Envoy is at its connection limit.
            bootstrap["admin"] = json!({"address": address, "ignore_global_conn_limit": true});
        }
        bootstrap
    }

    fn dynamic_resources(&self) -> Value {
        let api = json!({
            "api_type": if self.delta { "DELTA_GRPC" } else { "GRPC" },
            "transport_api_version": "V3",
            "set_node_on_first_message_only": true,
            "grpc_services": [{"envoy_grpc": {
                "cluster_name": XDS_CLUSTER,
                "retry_policy": {"retry_back_off": {"base_interval": "0.250s", "max_interval": "5s"}},
            }}],
        });
        // With a timeout, an Envoy whose server is down or slow would become ready with no listeners.
        let mut source = json!({"resource_api_version": "V3", "initial_fetch_timeout": "0s"});
        if !self.ads {
            source["api_config_source"] = api;
            return json!({"cds_config": source, "lds_config": source});
        }
        source["ads"] = json!({});
        json!({"ads_config": api, "cds_config": source, "lds_config": source})
    }

    fn endpoint(&self, server: &Location) -> Value {
        let address = match server {
            Location::Unix(path) => json!({"pipe": {"path": path}}),
            Location::Tcp(Address { host, port }) => socket_address(host, *port),
        };
        let mut endpoint = json!({"endpoint": {"address": address}});
        if let Some(tls) = &self.tls {
            endpoint["metadata"] = tls.endpoint_metadata(server);
        }
        endpoint
    }

    fn has_dns_names(&self) -> bool {
        self.servers.iter().any(|server| matches!(server, Location::Tcp(Address { host: Host::Dns(_), .. })))
    }

    fn cluster(&self, name: &str) -> Value {
        let discovery = if self.has_dns_names() { "STRICT_DNS" } else { "STATIC" };
        let endpoints: Vec<_> = self.servers.iter().map(|server| self.endpoint(server)).collect();
        let mut cluster = json!({
            "name": name,
            "type": discovery,
            "connect_timeout": "5s",
            "load_assignment": {"cluster_name": name, "endpoints": [{"lb_endpoints": endpoints}]},
            // Without ADS there is a stream for each cluster, and Envoy would stop at 1,024.
            "circuit_breakers": {"thresholds": [{"max_requests": 1_000_000, "max_pending_requests": 1_000_000}]},
            "typed_extension_protocol_options": {"envoy.extensions.upstreams.http.v3.HttpProtocolOptions": {
                "@type": format!("{EXTENSIONS}.upstreams.http.v3.HttpProtocolOptions"),
                "explicit_http_config": {"http2_protocol_options": {
                    "connection_keepalive": {"interval": "5s", "timeout": "8s"},
                }},
            }},
        });
        if discovery == "STRICT_DNS" {
            cluster["dns_lookup_family"] = json!("V4_PREFERRED");
        }
        if let Some(tls) = &self.tls {
            tls.add_transport_sockets(&mut cluster, &self.servers);
        }
        if matches!(self.servers.first(), Some(Location::Tcp(_))) {
            cluster["upstream_connection_options"] = json!({"tcp_keepalive": {"keepalive_time": 5, "keepalive_interval": 2, "keepalive_probes": 3}});
        }
        cluster
    }
}

fn socket_address(host: &impl ToString, port: u16) -> Value {
    json!({"socket_address": {"address": host.to_string(), "port_value": port}})
}
