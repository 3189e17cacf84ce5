//! Each edit brings a new backend, whose number says how current a client that reaches it is.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::time::Duration;

use testkit::backend::Backend;
use testkit::fleet::{CLIENT, Fleet, SHARED_NAME};
use tokio::time::Instant;

pub(super) const PROXIES: u16 = 3;
pub(super) const FIRST_LISTENER: u16 = 8440;
pub(super) const LISTENER_NAME: &str = "shop.test";
/// The port of the backend of generation 0.
pub(super) const FIRST_BACKEND: u16 = 10_000;
/// A client that is behind for longer loses calls. This is Kubernetes' default grace period for a Pod.
const GRACE: Duration = Duration::from_secs(30);
/// Unrelated services, so that there is a configuration of some size to send and to cache.
const UNRELATED_SERVICES: usize = 100;

pub(super) struct Churn {
    pub(super) ip: Ipv4Addr,
    pub(super) generation: u16,
    /// Each backend with its start time. The last two are listed.
    backends: VecDeque<(Backend, Instant)>,
}

impl Churn {
    pub(super) async fn new(fleet: &Fleet) -> Self {
        let mut churn = Self { ip: testkit::net::private_ip(), generation: 0, backends: VecDeque::new() };
        churn.rotate_certificates(fleet);
        churn.edit(fleet).await;
        churn
    }

    /// Replaces one endpoint of two. Every third edit also moves all routes to a new service.
    pub(super) async fn edit(&mut self, fleet: &Fleet) -> u16 {
        self.generation += 1;
        let ip = self.ip;
        let generation = self.generation;
        let backend =
            Backend::on((ip, FIRST_BACKEND + generation).into(), &generation.to_string(), None).await;
        self.backends.push_back((backend, Instant::now()));
        while self.backends.get(2).is_some_and(|(_, delisting)| delisting.elapsed() > GRACE) {
            self.backends.pop_front();
        }

        let listed: Vec<_> = self.backends.iter().rev().take(2).map(|(backend, _)| backend.address).collect();
        let pool = format!("pool-{}", generation / 3);
        let mut config = format!(
            "services:\n  {pool}: {{protocol: grpc, endpoints: {listed:?}}}\n  \
             api: {{protocol: grpc, endpoints: [], routes: [{{to: {pool}}}]}}\n"
        );
        config.extend((0..UNRELATED_SERVICES).map(|n| format!("  other-{n}: {{endpoints: [{ip}:1]}}\n")));
        let others: String =
            (0..UNRELATED_SERVICES).map(|n| format!("{{match: {{path: /{n}}}, to: other-{n}}}, ")).collect();
        config.push_str("proxies:\n");
        config.extend((0..PROXIES).map(|n| {
            let listener = format!("address: {ip}:{}, tls: {{cert: shop.crt, key: shop.key}}", FIRST_LISTENER + n);
            format!("  edge-{n}: {{identities: ['{CLIENT}'], listeners: [{{{listener}, routes: [{others}{{to: {pool}}}]}}]}}\n")
        }));
        fleet.write(&config);
        generation
    }

    /// Rotates the certificates of the replicas, of the clients, and of the listeners.
    pub(super) fn rotate_certificates(&self, fleet: &Fleet) {
        let replicas = fleet
            .ips
            .iter()
            .enumerate()
            .map(|(index, ip)| (index.to_string(), format!("{ip},{SHARED_NAME}")));
        for (file, names) in
            replicas.chain([("client".into(), CLIENT.into()), ("shop".into(), LISTENER_NAME.into())])
        {
            fleet.authority.issue(&names).write(fleet.folder.path(), &file);
        }
    }
}
