//! Services: their names in DNS, and their addresses, which relay TCP and UDP to the ready Pods.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::RangeInclusive;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::{TcpListener, UdpSocket};
use tokio::task::JoinSet;

use super::watch_cache::{SYNC_PERIOD, WatchCache};
use super::{tcp_relay, udp_relay};
use crate::dns::{Dns, DnsAnswer};
use crate::kubernetes::Api;
use crate::kubernetes::addresses::HOST;
use crate::kubernetes::objects::{items, text};
use crate::process::output;

/// A `loadBalancerIP` that is granted, and that no Service gets without asking.
pub const SPARE_BALANCER_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 244, 127, 254);
/// A Service that asks for any other address gets none.
const POOL: RangeInclusive<Ipv4Addr> = Ipv4Addr::new(10, 244, 64, 1)..=SPARE_BALANCER_ADDRESS;
const CLUSTER_IPS: &str = "10.96.0.0/16";
const DOMAIN: &str = ".svc.cluster.local";

/// How a Service is reached by its name.
#[derive(Clone, Copy, PartialEq)]
pub enum ServiceNetwork {
    /// DNS answers with the ready Pods' addresses, and cluster IPs are not routed.
    PodAddresses,
    /// DNS answers with the cluster IP, which is relayed. It also knows the short name `SERVICE.NAMESPACE`.
    ClusterIps,
}

struct ServiceAddress<'a> {
    service: &'a Value,
    ip: Ipv4Addr,
}

type RelayTargets = Arc<Mutex<Vec<SocketAddrV4>>>;

#[derive(Default)]
struct LoadBalancers {
    /// By the Service's UID. None is given twice.
    assigned: HashMap<String, Ipv4Addr>,
}

#[derive(Default)]
struct Relays {
    /// By the address, and whether it is for UDP.
    listeners: HashMap<(SocketAddrV4, bool), (RelayTargets, JoinSet<()>)>,
}

/// DNS listens when this returns. The future does the rest.
pub(super) async fn reconcile(api: Api, network: ServiceNetwork) -> impl Future<Output = ()> {
    if network == ServiceNetwork::ClusterIps {
        output(Command::new("ip"), &["route", "add", "local", CLUSTER_IPS, "dev", "lo"]).await.unwrap();
    }
    let dns = Dns::on((HOST, 53).into(), DnsAnswer::NoSuchName).await;
    let services = WatchCache::of(&api, "/api/v1/services");
    let slices = WatchCache::of(&api, "/apis/discovery.k8s.io/v1/endpointslices");
    async move {
        let mut balancers = LoadBalancers::default();
        let mut relays = Relays::default();
        loop {
            let mut by_host: HashMap<_, Vec<_>> = HashMap::new();
            for slice in slices.all() {
                let meta = &slice["metadata"];
                let host = host(meta, &meta["labels"]["kubernetes.io/service-name"]);
                by_host.entry(host).or_default().push(slice);
            }
            let mut names: HashMap<_, _> = by_host
                .iter()
                .map(|(host, slices)| (host.clone(), slices.iter().flat_map(|slice| ready(slice)).collect()))
                .collect();
            let services = services.all();
            let mut addresses = Vec::new();
            let mut balanced = Vec::new();
            for service in &services {
                if service["spec"]["type"] == "LoadBalancer" {
                    let ip = balancers.address(service);
                    addresses.extend(ip.map(|ip| ServiceAddress { service, ip }));
                    balanced.push((service, ip));
                }
                if network == ServiceNetwork::ClusterIps
                    && let Ok(ip) = text(&service["spec"]["clusterIP"]).parse()
                {
                    let name = host(&service["metadata"], &service["metadata"]["name"]);
                    names.insert(name.replace(DOMAIN, ""), vec![ip]);
                    names.insert(name, vec![ip]);
                    addresses.push(ServiceAddress { service, ip });
                }
            }
            dns.set(DnsAnswer::ByName(names));
            // An address is reported only once it listens.
            relays.reconcile(&addresses, &by_host).await;
            for (service, ip) in balanced {
                report_address(&api, service, ip).await;
            }
            tokio::time::sleep(SYNC_PERIOD).await;
        }
    }
}

fn host(meta: &Value, name: &Value) -> String {
    format!("{}.{}{DOMAIN}", text(name), text(&meta["namespace"]))
}

fn ready(slice: &Value) -> impl Iterator<Item = Ipv4Addr> {
    let ready = items(&slice["endpoints"]).iter().filter(|endpoint| endpoint["conditions"]["ready"] == true);
    ready.filter_map(|endpoint| text(&endpoint["addresses"][0]).parse().ok())
}

fn number(port: &Value) -> u16 {
    port["port"].as_u64().unwrap() as u16
}

/// Where a port of a Service leads.
fn targets(port: &Value, slices: &[Arc<Value>]) -> Vec<SocketAddrV4> {
    let mut targets = Vec::new();
    for slice in slices {
        if let Some(target) = items(&slice["ports"]).iter().find(|p| text(&p["name"]) == text(&port["name"]))
        {
            targets.extend(ready(slice).map(|ip| SocketAddrV4::new(ip, number(target))));
        }
    }
    targets
}

impl Relays {
    async fn reconcile(
        &mut self,
        addresses: &[ServiceAddress<'_>],
        slices: &HashMap<String, Vec<Arc<Value>>>,
    ) {
        let mut former = std::mem::take(&mut self.listeners);
        for &ServiceAddress { service, ip } in addresses {
            let meta = &service["metadata"];
            let slices = slices.get(&host(meta, &meta["name"])).map_or(&[][..], Vec::as_slice);
            for port in items(&service["spec"]["ports"]) {
                let is_udp = port["protocol"] == "UDP";
                let address = SocketAddrV4::new(ip, number(port));
                let open_port = match former.remove(&(address, is_udp)) {
                    Some(open_port) => Some(open_port),
                    None => open(address, is_udp).await,
                };
                if let Some(open_port) = open_port {
                    *open_port.0.lock() = targets(port, slices);
                    self.listeners.insert((address, is_udp), open_port);
                }
            }
        }
    }
}

impl LoadBalancers {
    fn address(&mut self, service: &Value) -> Option<Ipv4Addr> {
        if let Some(wanted) = service["spec"]["loadBalancerIP"].as_str() {
            return wanted.parse().ok().filter(|ip| POOL.contains(ip));
        }
        let next = Ipv4Addr::from_bits(POOL.start().to_bits() + self.assigned.len() as u32);
        Some(*self.assigned.entry(text(&service["metadata"]["uid"]).into()).or_insert(next))
    }
}

async fn report_address(api: &Api, service: &Value, ip: Option<Ipv4Addr>) {
    if service["status"]["loadBalancer"]["ingress"][0]["ip"] != json!(ip) {
        let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": service["metadata"]});
        let ingress = ip.map(|ip| [json!({"ip": ip})]);
        // The Service may be gone. If not, the next round tries again.
        drop(api.set_status(&service, json!({"loadBalancer": {"ingress": ingress}})).await);
    }
}

/// Returns `None` if another Service holds the address, or held it a moment ago.
async fn open(address: SocketAddrV4, is_udp: bool) -> Option<(RelayTargets, JoinSet<()>)> {
    let targets = RelayTargets::default();
    let current = targets.clone();
    let choose = move |turn: usize| {
        let targets = current.lock();
        turn.checked_rem(targets.len()).map(|index| targets[index])
    };
    let mut task = JoinSet::new();
    if is_udp {
        task.spawn(udp_relay::run(UdpSocket::bind(address).await.ok()?, choose));
    } else {
        task.spawn(tcp_relay::run(TcpListener::bind(address).await.ok()?, choose));
    }
    Some((targets, task))
}
