//! A fleet on VMs that runs the last release, and is upgraded under load.

use std::path::Path;

use testkit::probe::Probe;
use testkit::process::{output, peer};

use super::*;

const PORTS_OF_AGENTS: [u16; 2] = [8080, 8081];
const PORT_OF_PLAIN_ENVOY: u16 = 8082;
const FIRST_BACKEND: u16 = 9000;

/// The last release's files.
pub(crate) fn last_release() -> PathBuf {
    peer("upgrade", "STEERWAY_TEST_LAST_RELEASE").into()
}

pub(crate) fn last_program() -> PathBuf {
    last_release().join("bin/steerway")
}

/// Each Envoy has a proxy and ports of its own, as if it were on its own machine. Each generation has a new service.
fn config(ip: Ipv4Addr, generation: u16) -> String {
    let web = format!("web-{generation}");
    let mut config = format!(
        "services:\n  {web}: {{protocol: grpc, endpoints: [{ip}:{}]}}\n  api: {{protocol: grpc, routes: [{{to: {web}}}]}}\nproxies:\n",
        FIRST_BACKEND + generation
    );
    for port in PORTS_OF_AGENTS.into_iter().chain([PORT_OF_PLAIN_ENVOY]) {
        let routes = format!("routes: [{{match: {{hosts: [other.test]}}, to: api}}, {{to: {web}}}]");
        let plain = format!("{{address: {ip}:{port}, {routes}}}");
        let secure =
            format!("{{address: {ip}:{}, tls: {{cert: id.crt, key: id.key}}, {routes}}}", port + 100);
        config.push_str(&format!(
            "  edge-{port}: {{identities: ['{CLIENT}'], listeners: [{plain}, {secure}]}}\n"
        ));
    }
    config
}

async fn printed_by(program: impl AsRef<Path>, args: &[String]) -> String {
    let args: Vec<_> = args.iter().map(String::as_str).collect();
    output(Command::new(program.as_ref()), &args).await.unwrap()
}

/// An agent that runs Envoy. A load balancer sends it requests while it is in service.
struct Edge {
    port: u16,
    agent: Serve,
    load: Option<http::Load>,
}

impl Edge {
    async fn start(program: &Path, fleet: &Fleet, ip: Ipv4Addr, port: u16) -> Self {
        let mut command = Command::new(program);
        command.arg("agent").args(fleet.tls_flags("client")).args(["--servers", &fleet.servers()]);
        command.args([
            "--cache-dir",
            &fleet.path(&format!("cache-{port}")),
            "--proxy",
            &format!("edge-{port}"),
        ]);
        command.args((port == PORTS_OF_AGENTS[1]).then_some("--sotw"));
        command.arg("--envoy").arg(peer("Envoy", "STEERWAY_TEST_ENVOY"));
        let agent = Serve::run(command.args(["--", "--concurrency", "1", "--log-level", "warn"])).await;
        agent.ready().await;
        Self { port, agent, load: Some(http::Load::reconnecting((ip, port).into(), 2)) }
    }

    async fn stop(&mut self) {
        assert_eq!(self.load.take().unwrap().end().await, [""; 0], "{}", self.port);
        assert!(self.agent.process.terminate().await.success());
    }
}

/// The clients, all of which are set up by the last release.
struct Clients {
    ip: Ipv4Addr,
    edges: Vec<Edge>,
    plain_envoy: (Envoy, http::Load),
    probe: Probe,
    grpc: GrpcCore,
    backends: Vec<Backend>,
}

impl Clients {
    async fn start(fleet: &Fleet, ip: Ipv4Addr) -> Self {
        let old = last_program();
        let backends = vec![Backend::on((ip, FIRST_BACKEND).into(), "0", None).await];
        let direct = [fleet.tls_flags("client"), vec![format!("--servers={}", fleet.servers())]].concat();
        let admin = SocketAddr::from((ip, 9901));
        let own = [format!("--proxy=edge-{PORT_OF_PLAIN_ENVOY}"), format!("--admin={admin}")];
        let bootstrap = concat_args(&["bootstrap", "envoy"], [&direct[..], &own].concat());
        let envoy = Envoy::start(&printed_by(&old, &bootstrap).await, admin);
        envoy.ready().await;
        let plain_envoy = (envoy, http::Load::reconnecting((ip, PORT_OF_PLAIN_ENVOY).into(), 2));
        let mut edges = Vec::new();
        for port in PORTS_OF_AGENTS {
            edges.push(Edge::start(&old, fleet, ip, port).await);
        }
        let bootstrap = printed_by(&old, &concat_args(&["bootstrap", "grpc"], direct)).await;
        let probe = Probe::start(old.to_str().unwrap(), "api", &bootstrap);
        Self { ip, edges, plain_envoy, probe, grpc: GrpcCore::start(&bootstrap), backends }
    }

    /// Moves all routes to a new service, and waits until each client's requests get there.
    async fn follow_an_edit(&mut self, fleet: &Fleet) {
        let generation = self.backends.len() as u16;
        let name = generation.to_string();
        let backend = Backend::on((self.ip, FIRST_BACKEND + generation).into(), &name, None).await;
        fleet.write(&config(self.ip, generation));
        for port in PORTS_OF_AGENTS.into_iter().chain([PORT_OF_PLAIN_ENVOY]) {
            let what = format!("the Envoy on {port} to reach backend {name}");
            until(&what, async || http::get((self.ip, port).into(), "/").await.1 == name).await;
            fleet.authority.connect((self.ip, port + 100).into(), "shop.test").await.unwrap();
        }
        self.probe.settles_on([backend.address]).await;
        until("gRPC to follow", async || {
            let outcomes = self.grpc.call("api", 10).await;
            assert!(outcomes.keys().all(|backend| backend.parse::<u16>().is_ok()), "{outcomes:?}");
            outcomes.keys().eq([&name])
        })
        .await;
        self.backends.push(backend);
    }

    /// Replaces each agent while the servers are frozen, so that its Envoy starts from the old agent's cache.
    async fn upgrade_agents(&mut self, fleet: &Fleet) {
        for index in 0..self.edges.len() {
            self.edges[index].stop().await;
            (0..3).for_each(|replica| fleet.replica(replica).process.signal("STOP"));
            let edge = Edge::start(Path::new(STEERWAY), fleet, self.ip, self.edges[index].port).await;
            assert_has(&http::get(edge.agent.admin, "/ready").await.1, &["from a cache"]);
            let newest = (self.backends.len() - 1).to_string();
            assert_eq!(http::get((self.ip, edge.port).into(), "/").await, (200, newest));
            fleet.authority.connect((self.ip, edge.port + 100).into(), "shop.test").await.unwrap();
            (0..3).for_each(|replica| fleet.replica(replica).process.signal("CONT"));
            self.edges[index] = edge;
            self.follow_an_edit(fleet).await;
        }
    }

    async fn upgrade_replicas(&mut self, fleet: &mut Fleet) {
        fleet.program = STEERWAY.into();
        for index in 0..3 {
            fleet.terminate(index).await;
            fleet.start(index).await;
            self.follow_an_edit(fleet).await;
        }
    }

    async fn assert_nothing_was_lost(mut self, fleet: &Fleet) {
        let admin = fleet.replica(0).admin.to_string();
        let status = run(&["status", "--wait=30s", "--admin", &admin]).await;
        assert!(status.status.success(), "{status:?}");
        self.probe.outlast_its_deadline().await;
        for edge in &mut self.edges {
            edge.stop().await;
        }
        let (envoy, load) = self.plain_envoy;
        assert_eq!(load.end().await, [""; 0]);
        assert_eq!(envoy.stat("update_rejected").await, 0);
    }
}

async fn old_fleet() -> (Fleet, Clients) {
    let ip = testkit::net::private_ip();
    let mut fleet = Fleet::new(last_program(), &config(ip, 0));
    fleet.authority.issue("shop.test").write(fleet.folder.path(), "id");
    fleet.start_all().await;
    let mut clients = Clients::start(&fleet, ip).await;
    clients.follow_an_edit(&fleet).await;
    (fleet, clients)
}

#[tokio::test]
#[ignore = "needs the last release: run `cargo xtask upgrade`"]
async fn replicas_and_then_agents_are_upgraded_with_no_lost_request() {
    let (mut fleet, mut clients) = old_fleet().await;
    clients.upgrade_replicas(&mut fleet).await;
    clients.upgrade_agents(&fleet).await;
    clients.assert_nothing_was_lost(&fleet).await;
}

#[tokio::test]
#[ignore = "needs the last release: run `cargo xtask upgrade`"]
async fn agents_and_then_replicas_are_upgraded_with_no_lost_request() {
    let (mut fleet, mut clients) = old_fleet().await;
    clients.upgrade_agents(&fleet).await;
    clients.upgrade_replicas(&mut fleet).await;
    clients.assert_nothing_was_lost(&fleet).await;
}

#[test]
#[ignore = "needs the last release: run `cargo xtask upgrade`"]
fn the_examples_of_the_last_release_are_valid() {
    for example in ["quickstart", "shop", "migration"] {
        let folder = last_release().join("examples").join(example);
        let checked = steerway(&["check", "--kubernetes", "--consul", folder.to_str().unwrap()]);
        assert!(checked.status.success(), "{}", stdout(&checked));
    }
}
