//! The fields that we use of Services, EndpointSlices and Ingresses, as the API server sends them.

use std::collections::BTreeMap;

use steerway_model::{Host, Name, SocketProtocol};

/// Each field may be absent.
macro_rules! structs {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $type:ty),* $(,)? })*) => {$(
        #[derive(Debug, Clone, Default, PartialEq, serde::Deserialize, serde::Serialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$attribute])* pub(super) $field: $type),*
        }
    )*};
}
pub(super) use structs;

structs! {
    Service { spec: ServiceSpec, status: Status }
    ServiceSpec {
        r#type: String,
        ports: Vec<Port>,
        selector: BTreeMap<String, String>,
        external_name: String,
        ip_families: Vec<String>,
        traffic_distribution: String,
        #[serde(rename = "externalIPs")]
        external_ips: Vec<String>,
        #[serde(rename = "clusterIPs")]
        cluster_ips: Vec<String>,
    }
    Port { name: Option<String>, port: Option<i64>, target_port: serde_json::Value, protocol: Option<String>, app_protocol: Option<String> }
    Status { load_balancer: LoadBalancer }
    LoadBalancer { ingress: Vec<LoadBalancerAddress> }
    LoadBalancerAddress { ip: Option<String>, hostname: Option<String> }

    // The API server writes `null` for a slice's empty lists.
    EndpointSlice { address_type: String, ports: Option<Vec<Port>>, endpoints: Option<Vec<Endpoint>> }
    Endpoint { addresses: Vec<String>, conditions: Conditions, zone: Option<Name>, target_ref: TargetRef }
    Conditions { ready: Option<bool>, serving: Option<bool>, terminating: Option<bool> }
    TargetRef { name: Option<Name> }

    Ingress { spec: IngressSpec, status: Status }
    IngressSpec {
        ingress_class_name: Option<String>,
        default_backend: Option<Backend>,
        rules: Vec<IngressRule>,
        tls: Vec<IngressTls>,
    }
    IngressRule { host: String, http: HttpRule }
    HttpRule { paths: Vec<HttpPath> }
    HttpPath { path: String, path_type: String, backend: Backend }
    Backend { service: Option<ServiceBackend> }
    ServiceBackend { name: Name, port: BackendPort }
    BackendPort { name: Option<String>, number: Option<i64> }
    IngressTls { hosts: Vec<String>, secret_name: Name }
}

impl Port {
    /// `None` if the port has another protocol, or no valid number.
    pub(super) fn number(&self, protocol: SocketProtocol) -> Option<u16> {
        let number = u16::try_from(self.port?).ok()?;
        (number > 0 && self.protocol.as_deref().unwrap_or("TCP") == protocol.name()).then_some(number)
    }
}

impl Status {
    pub(super) fn addresses(self) -> Vec<Host> {
        let written = self.load_balancer.ingress.into_iter();
        written.filter_map(|address| address.ip.or(address.hostname)?.parse().ok()).collect()
    }
}
