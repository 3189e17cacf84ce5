//! Each edit brings a new backend, whose number says how current a client that reaches it is.

use std::collections::VecDeque;
use std::net::Ipv4Addr;
use std::time::Duration;

use anyhow::Result;
use testkit::backend::Backend;
use testkit::fleet::{CLIENT, Fleet, SHARED_NAME};
use testkit::inputs;
use tokio::time::Instant;

pub(super) const PROXIES: u16 = 3;
pub(super) const FIRST_LISTENER: u16 = 8440;
pub(super) const LISTENER_NAME: &str = "shop.test";
/// That of the proxy `staged`, which two Envoys share.
pub(super) const STAGED_LISTENER: u16 = 8450;
/// The port of the backend of generation 0, which is the one that fails.
pub(super) const FIRST_BACKEND: u16 = 10_000;
/// The one backend outside the clients' zone.
const REMOTE_BACKEND: u16 = 9000;
pub(super) const GUARDED_PATH: &str = "/guarded";
/// They take turns on that path, and each refuses the callers.
const GUARDS: [&str; 4] = [
    "allow_ips: [10.0.0.0/8]",
    "basic_auth: {users: users}",
    "deny_ips: [127.0.0.0/8]",
    "jwt: {issuer: shop, audiences: [web], jwks: keys.json}",
];
/// A client that is behind for longer loses calls. This is Kubernetes' default grace period for a Pod.
const GRACE: Duration = Duration::from_secs(30);
/// Unrelated services, so that there is a configuration of some size to send and to cache.
const UNRELATED_SERVICES: usize = 100;

pub(super) struct Churn {
    pub(super) ip: Ipv4Addr,
    pub(super) generation: u16,
    /// Each backend with its start time. The last two are listed.
    backends: VecDeque<(Backend, Instant)>,
    pub(super) remote: Backend,
    /// Tells the changes of the proxy `staged` apart.
    pub(super) staged_change: u32,
    /// Whether the current one answers 500.
    pub(super) is_bad: bool,
}

impl Churn {
    pub(super) async fn new(fleet: &Fleet) -> Result<Self> {
        let ip = testkit::net::private_ip();
        for (name, content) in [("users", inputs::htpasswd(1)), ("keys.json", inputs::key_set(1))] {
            std::fs::write(fleet.path(name), content)?;
        }
        let remote = Backend::on((ip, REMOTE_BACKEND).into(), "remote", None).await;
        let mut churn =
            Self { ip, generation: 0, backends: VecDeque::new(), remote, staged_change: 0, is_bad: false };
        churn.rotate_certificates(fleet);
        churn.edit(fleet).await;
        Ok(churn)
    }

    /// Replaces one endpoint, the guard, and two other policies. Every third edit also moves all routes to a new service.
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

        let current = self.backends.iter().rev().take(2).map(|(backend, _)| backend.address);
        let sound: String = current.map(|address| format!("{{address: {address}, zone: a}}, ")).collect();
        let others = format!(
            "{{address: {ip}:{FIRST_BACKEND}, zone: a}}, {{address: {ip}:{REMOTE_BACKEND}, zone: b}}"
        );
        let pool = format!("pool-{}", generation / 3);
        let mut config = format!(
            "services:\n  {pool}: {{protocol: grpc, prefer_zone: true, endpoints: [{sound}{others}]}}\n  \
             api: {{protocol: grpc, endpoints: [], routes: [{{to: {pool}}}]}}\n  sound: {{endpoints: [{sound}]}}\n"
        );
        config.extend((0..UNRELATED_SERVICES).map(|n| format!("  other-{n}: {{endpoints: [{ip}:1]}}\n")));
        let unrelated: String =
            (0..UNRELATED_SERVICES).map(|n| format!("{{match: {{path: /{n}}}, to: other-{n}}}, ")).collect();
        let guard = GUARDS[usize::from(generation) % GUARDS.len()];
        let guarded = format!("{{match: {{path: {GUARDED_PATH}}}, {guard}, respond: 200}}");
        let limit = 10_000 + u32::from(generation);
        let policies =
            format!("timeout: 2s, max_request_body: {limit}B, rate_limit: {{requests: {limit}, per: 1s}}");
        let proxy = |name: &str, port: u16, keys: &str, routes: &str| {
            let listener =
                format!("address: {ip}:{port}, tls: {{cert: shop.crt, key: shop.key}}, routes: [{routes}]");
            format!("  {name}: {{identities: ['{CLIENT}'], {keys}listeners: [{{{listener}}}]}}\n")
        };
        config.push_str("proxies:\n");
        let routes = format!("{unrelated}{guarded}, {{{policies}, to: {pool}}}");
        config.extend((0..PROXIES).map(|n| proxy(&format!("edge-{n}"), FIRST_LISTENER + n, "", &routes)));
        let action = if self.is_bad { "respond: 500" } else { "to: sound" };
        let routes = format!("{guarded}, {{name: change-{}, {action}}}", self.staged_change);
        config.push_str(&proxy("staged", STAGED_LISTENER, "rollout: {stages: [50], bake: 10s}, ", &routes));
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
