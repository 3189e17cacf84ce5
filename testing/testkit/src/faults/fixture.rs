//! A server and an Envoy with one route to one service.

use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::backend::Backend;
use crate::envoy::Envoy;
use crate::process::output;
use crate::serve::Serve;

pub const SPARE_PORT: u16 = 7001;
pub const MIRROR_PORT: u16 = 7002;

/// Whose settings Envoy runs with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Defaults {
    Steerway,
    /// Raw resources that set nothing but what is required, and no overload manager.
    Stock,
}

/// The service. Its endpoints are the ports from 9000 on.
#[derive(Clone)]
pub struct ServiceShape {
    pub protocol: &'static str,
    pub endpoints: u16,
    pub has_spare: bool,
    pub has_mirror: bool,
    /// Whether the listener is a TCP proxy.
    pub is_tcp: bool,
    /// More keys for Steerway's proxy and route, and for the stock cluster.
    pub proxy: Value,
    pub route: Value,
    pub stock: Value,
    /// Those before the route.
    pub other_routes: Vec<Value>,
}

impl ServiceShape {
    pub fn of(protocol: &'static str, endpoints: u16) -> Self {
        Self {
            protocol,
            endpoints,
            has_spare: false,
            has_mirror: false,
            is_tcp: false,
            proxy: json!({}),
            route: json!({}),
            stock: json!({}),
            other_routes: Vec::new(),
        }
    }
}

pub struct EnvoyFixture {
    pub ip: Ipv4Addr,
    pub envoy: Envoy,
    defaults: Defaults,
    folder: TempDir,
    _serve: Serve,
}

impl EnvoyFixture {
    /// `flags` are for the bootstrap.
    pub async fn start(steerway: &Path, defaults: Defaults, shape: &ServiceShape, flags: &[&str]) -> Self {
        rlimit::increase_nofile_limit(u64::MAX).unwrap();
        let folder = TempDir::new().unwrap();
        let ip = crate::net::private_ip();
        write(folder.path(), ip, defaults, shape);
        let serve = Serve::start(steerway, [folder.path()]).await;
        serve.ready().await;
        let admin = SocketAddr::from((ip, 7901));
        let server = serve.xds.to_string();
        let own = admin.to_string();
        let args = [&["bootstrap", "envoy", "--proxy", "edge", "--server", &server, "--admin", &own], flags]
            .concat();
        let mut bootstrap: Value = output(Command::new(steerway), &args).await.unwrap().parse().unwrap();
        if defaults == Defaults::Stock {
            bootstrap.as_object_mut().unwrap().remove("overload_manager");
        }
        let envoy = Envoy::start(&bootstrap.to_string(), admin);
        envoy.ready().await;
        Self { ip, envoy, defaults, folder, _serve: serve }
    }

    pub fn change(&self, shape: &ServiceShape) {
        write(self.folder.path(), self.ip, self.defaults, shape);
    }

    pub fn listener(&self) -> SocketAddr {
        (self.ip, 8080).into()
    }

    pub fn endpoint(&self, index: u16) -> SocketAddr {
        (self.ip, 9000 + index).into()
    }

    pub async fn backends(&self, indexes: Range<u16>) -> Vec<Backend> {
        let starts = indexes.map(|index| Backend::on(self.endpoint(index), "", None));
        futures_util::future::join_all(starts).await
    }
}

fn write(folder: &Path, ip: Ipv4Addr, defaults: Defaults, shape: &ServiceShape) {
    let service = |ports: Range<u16>| json!({"protocol": shape.protocol, "endpoints": ports.map(|port| format!("{ip}:{port}")).collect::<Value>()});
    let primaries = service(9000..9000 + shape.endpoints);
    let services = json!({
        "web": if shape.has_spare { json!({"failover": ["primaries", "spare"]}) } else { primaries.clone() },
        "primaries": primaries,
        "spare": service(SPARE_PORT..SPARE_PORT + 1),
        "mirror": service(MIRROR_PORT..MIRROR_PORT + 1),
    });
    let address = format!("{ip}:8080");
    let mut route = shape.route.clone();
    route["to"] = "web".into();
    if shape.has_mirror {
        route["mirror"] = "mirror".into();
    }
    let proxy = match defaults {
        Defaults::Stock => json!({"resources": stock(ip, shape)}),
        Defaults::Steerway if shape.is_tcp => {
            json!({"listeners": [{"address": address, "protocol": "tcp", "to": "web"}]})
        }
        Defaults::Steerway => {
            let mut proxy = shape.proxy.clone();
            proxy["listeners"] =
                json!([{"address": address, "routes": ([shape.other_routes.clone(), vec![route]].concat())}]);
            proxy
        }
    };
    let config = json!({"services": services, "proxies": {"edge": proxy}});
    std::fs::write(folder.join("main.json"), config.to_string()).unwrap();
}

fn stock(ip: Ipv4Addr, shape: &ServiceShape) -> Value {
    let typed = |name: &str, mut fields: Value| {
        fields["@type"] = format!("type.googleapis.com/envoy.{name}").into();
        fields
    };
    let cluster = |service: &str| {
        let mut cluster = typed("config.cluster.v3.Cluster", shape.stock.clone());
        cluster["name"] = format!("stock-{service}").into();
        cluster["type"] = "EDS".into();
        cluster["eds_cluster_config"] = json!({"service_name": service, "eds_config": {"ads": {}}});
        if shape.protocol != "http" && shape.protocol != "tcp" {
            let name = "extensions.upstreams.http.v3.HttpProtocolOptions";
            let options = typed(name, json!({"explicit_http_config": {"http2_protocol_options": {}}}));
            cluster["typed_extension_protocol_options"] = json!({format!("envoy.{name}"): options});
        }
        cluster
    };
    let mirrors = if shape.has_mirror { json!([{"cluster": "stock-mirror"}]) } else { json!([]) };
    let route = json!({"match": {"prefix": "/"}, "route": {"cluster": "stock-web", "request_mirror_policies": mirrors}});
    let filter = match shape.is_tcp {
        true => typed(
            "extensions.filters.network.tcp_proxy.v3.TcpProxy",
            json!({"stat_prefix": "stock", "cluster": "stock-web"}),
        ),
        false => typed(
            "extensions.filters.network.http_connection_manager.v3.HttpConnectionManager",
            json!({
                "stat_prefix": "stock",
                "upgrade_configs": [{"upgrade_type": "websocket"}],
                "route_config": {"virtual_hosts": [{"name": "all", "domains": ["*"], "routes": [route]}]},
                "http_filters": [{"name": "router", "typed_config": typed("extensions.filters.http.router.v3.Router", json!({}))}],
            }),
        ),
    };
    let listener = json!({
        "name": "stock",
        "address": {"socket_address": {"address": ip, "port_value": 8080}},
        "filter_chains": [{"filters": [{"name": "stock", "typed_config": filter}]}],
    });
    json!([cluster("web"), cluster("mirror"), typed("config.listener.v3.Listener", listener)])
}
