//! Services: DNS gives each one's ready Pods, and a LoadBalancer gets an address that relays TCP and UDP to them.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::task::JoinSet;

use super::udp_relay;
use super::watch_cache::{SYNC_PERIOD, WatchCache};
use crate::dns::{Dns, DnsAnswer};
use crate::kubernetes::Api;
use crate::kubernetes::addresses::HOST;
use crate::kubernetes::objects::{items, text};

/// A `loadBalancerIP` that is granted, and that no Service gets without asking.
pub const SPARE_BALANCER_ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 244, 127, 254);
/// A Service that asks for any other address gets none.
const POOL: RangeInclusive<Ipv4Addr> = Ipv4Addr::new(10, 244, 64, 1)..=SPARE_BALANCER_ADDRESS;

type RelayTargets = Arc<Mutex<Vec<SocketAddrV4>>>;

#[derive(Default)]
struct LoadBalancers {
    /// By the Service's UID. None is given twice.
    assigned: HashMap<String, Ipv4Addr>,
    /// By the address, and whether it is for UDP.
    listeners: HashMap<(SocketAddrV4, bool), (RelayTargets, JoinSet<()>)>,
}

/// DNS listens when this returns. The future does the rest.
pub(super) async fn reconcile(api: Api) -> impl Future<Output = ()> {
    let dns = Dns::on((HOST, 53).into(), DnsAnswer::NoSuchName).await;
    let services = WatchCache::of(&api, "/api/v1/services");
    let slices = WatchCache::of(&api, "/apis/discovery.k8s.io/v1/endpointslices");
    async move {
        let mut balancers = LoadBalancers::default();
        loop {
            let mut by_host: HashMap<_, Vec<_>> = HashMap::new();
            for slice in slices.all() {
                let meta = &slice["metadata"];
                let host = host(meta, &meta["labels"]["kubernetes.io/service-name"]);
                by_host.entry(host).or_default().push(slice);
            }
            let names = by_host
                .iter()
                .map(|(host, slices)| (host.clone(), slices.iter().flat_map(|slice| ready(slice)).collect()));
            dns.set(DnsAnswer::ByName(names.collect()));
            balancers.reconcile(&api, &services.all(), &by_host).await;
            tokio::time::sleep(SYNC_PERIOD).await;
        }
    }
}

fn host(meta: &Value, name: &Value) -> String {
    format!("{}.{}.svc.cluster.local", text(name), text(&meta["namespace"]))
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

impl LoadBalancers {
    async fn reconcile(
        &mut self,
        api: &Api,
        services: &[Arc<Value>],
        slices: &HashMap<String, Vec<Arc<Value>>>,
    ) {
        let mut former = std::mem::take(&mut self.listeners);
        for service in services.iter().filter(|service| service["spec"]["type"] == "LoadBalancer") {
            let meta = &service["metadata"];
            let ip = self.address(service);
            let slices = slices.get(&host(meta, &meta["name"])).map_or(&[][..], Vec::as_slice);
            for port in items(&service["spec"]["ports"]) {
                let is_udp = port["protocol"] == "UDP";
                let Some(address) = ip.map(|ip| SocketAddrV4::new(ip, number(port))) else { continue };
                let open_port = match former.remove(&(address, is_udp)) {
                    Some(open_port) => open_port,
                    // Another Service may hold the address, or have held it a moment ago.
                    None if is_udp => match UdpSocket::bind(address).await {
                        Ok(socket) => open_udp(socket),
                        Err(_) => continue,
                    },
                    None => match TcpListener::bind(address).await {
                        Ok(listener) => open(listener),
                        Err(_) => continue,
                    },
                };
                *open_port.0.lock() = targets(port, slices);
                self.listeners.insert((address, is_udp), open_port);
            }
            if service["status"]["loadBalancer"]["ingress"][0]["ip"] != json!(ip) {
                let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": meta});
                let ingress = ip.map(|ip| [json!({"ip": ip})]);
                // The Service may be gone. If not, the next round tries again.
                drop(api.set_status(&service, json!({"loadBalancer": {"ingress": ingress}})).await);
            }
        }
    }

    fn address(&mut self, service: &Value) -> Option<Ipv4Addr> {
        if let Some(wanted) = service["spec"]["loadBalancerIP"].as_str() {
            return wanted.parse().ok().filter(|ip| POOL.contains(ip));
        }
        let next = Ipv4Addr::from_bits(POOL.start().to_bits() + self.assigned.len() as u32);
        Some(*self.assigned.entry(text(&service["metadata"]["uid"]).into()).or_insert(next))
    }
}

fn open(listener: TcpListener) -> (RelayTargets, JoinSet<()>) {
    let targets = RelayTargets::default();
    let mut task = JoinSet::new();
    let current = targets.clone();
    task.spawn(async move {
        let mut connections = JoinSet::new();
        let mut turn = 0_usize;
        while let Ok((near, _)) = listener.accept().await {
            turn += 1;
            let targets = current.lock();
            connections.spawn(relay(near, turn.checked_rem(targets.len()).map(|index| targets[index])));
            while connections.try_join_next().is_some() {}
        }
    });
    (targets, task)
}

fn open_udp(socket: UdpSocket) -> (RelayTargets, JoinSet<()>) {
    let targets = RelayTargets::default();
    let mut task = JoinSet::new();
    let current = targets.clone();
    task.spawn(udp_relay::run(socket, move |turn| {
        let targets = current.lock();
        turn.checked_rem(targets.len()).map(|index| targets[index])
    }));
    (targets, task)
}

/// A refusal or a reset reaches the client as a reset.
async fn relay(mut near: TcpStream, target: Option<SocketAddrV4>) -> std::io::Result<()> {
    let relayed = async {
        let mut far = TcpStream::connect(target.ok_or(std::io::ErrorKind::ConnectionRefused)?).await?;
        near.set_nodelay(true).and(far.set_nodelay(true))?;
        tokio::io::copy_bidirectional(&mut near, &mut far).await
    };
    relayed.await.map(drop).or_else(|_| SockRef::from(&near).set_linger(Some(Duration::ZERO)))
}
