//! Two sidecars of Consul's mesh, whose certificates the replicas sign, under a root that is rotated all the time.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::json;
use testkit::backend::Backend;
use testkit::certs::Authority;
use testkit::consul::{Consul, ROOT_TOKEN};
use testkit::fleet::Fleet;
use testkit::process::peer;
use testkit::serve::Serve;
use tokio::task::JoinSet;

use super::call_stats::SharedStats;
use super::requests::Requests;
use super::usage::UsageSamples;
use crate::Run;

const UPSTREAM_PORT: u16 = 7000;
/// Envoy closes an idle connection after 4 s, so each round of requests needs a new handshake.
const BETWEEN_CONNECTIONS: Duration = Duration::from_secs(5);

pub(super) struct Mesh {
    consul: Consul,
    ca: PathBuf,
    /// The last one is the newest.
    roots: Vec<Authority>,
    steps: u32,
    sidecars: Vec<(&'static str, Serve)>,
    backends: Vec<Backend>,
    stats: SharedStats,
    calls: JoinSet<Result<()>>,
}

impl Mesh {
    /// Gives the fleet its flags.
    pub(super) async fn new(fleet: &mut Fleet) -> Result<Self> {
        // The replicas have no token of their own.
        let acls = format!(
            r#"acl{{enabled=true,default_policy="deny",tokens{{master="{ROOT_TOKEN}",default="{ROOT_TOKEN}"}}}}"#
        );
        let consul = Consul::start(&[&acls, "connect{enabled=true}"]).await;
        let ca = PathBuf::from(fleet.path("mesh"));
        fs::create_dir(&ca)?;
        let root = Authority::named("root 0");
        root.write(&ca, "tls");
        fs::write(ca.join("ca.crt"), root.pem())?;
        fleet.flags.extend([
            format!("--consul={}", consul.url()),
            "--mesh".into(),
            format!("--mesh-ca={}", ca.display()),
            "--mesh-certificate-lifetime=1m".into(),
        ]);
        let (sidecars, backends, stats, calls) = Default::default();
        Ok(Self { consul, ca, roots: vec![root], steps: 0, sidecars, backends, stats, calls })
    }

    pub(super) async fn start(&mut self, program: &Path, fleet: &Fleet, ip: Ipv4Addr) -> Result<()> {
        self.consul
            .call("PUT", "/v1/config", json!({"Kind": "service-defaults", "Name": "db", "Protocol": "http"}))
            .await;
        let intention =
            json!({"SourceName": "web", "DestinationName": "db", "SourceType": "consul", "Action": "allow"});
        self.consul.call("POST", "/v1/connect/intentions", intention).await;
        let upstream =
            json!({"DestinationName": "db", "LocalBindAddress": ip, "LocalBindPort": UPSTREAM_PORT});
        for (title, name, port, upstreams) in [
            ("the agent of the backend's sidecar", "db", 7001, json!([])),
            ("the agent of the caller's sidecar", "web", 7002, json!([upstream])),
        ] {
            self.backends.push(Backend::on((ip, port).into(), name, None).await);
            let proxy = json!({"LocalServiceAddress": ip, "Upstreams": upstreams});
            let check = json!({"Name": "listening", "TCP": format!("{ip}:{}", port + 100), "Interval": "1s"});
            let sidecar = json!({"Port": port + 100, "Proxy": proxy, "Checks": [check]});
            let service =
                json!({"Name": name, "Address": ip, "Port": port, "Connect": {"SidecarService": sidecar}});
            self.consul.call("PUT", "/v1/agent/service/register", service).await;
            let token = self
                .consul
                .call("PUT", "/v1/acl/token", json!({"ServiceIdentities": [{"ServiceName": name}]}))
                .await;
            let mut command = Command::new(program);
            command.env("CONSUL_HTTP_TOKEN", token["SecretID"].as_str().context("Consul gives no token")?);
            command.args([
                "agent",
                "--consul",
                &self.consul.url(),
                "--sidecar-for",
                name,
                "--certificate-from=server",
            ]);
            command.args(fleet.tls_flags("client")).args(["--servers", &fleet.servers(), "--envoy"]);
            command.arg(peer("Envoy", "STEERWAY_TEST_ENVOY")).args(["--", "--concurrency", "1"]);
            let sidecar = Serve::run(&mut command).await;
            sidecar.ready().await;
            self.sidecars.push((title, sidecar));
        }
        let listener = (ip, UPSTREAM_PORT).into();
        testkit::until("the mesh to serve", async || testkit::http::get(listener, "/").await.0 == 200).await;
        let stats = self.stats.clone();
        self.calls
            .spawn(Requests { listener, tls: None, between_connections: BETWEEN_CONNECTIONS, stats }.run());
        Ok(())
    }

    /// Takes the next of the three steps of a rotation. Each must be given a certificate's lifetime.
    pub(super) fn rotate_root(&mut self) -> Result<()> {
        match self.steps % 3 {
            0 => self.roots.push(Authority::named(&format!("root {}", self.steps + 1))),
            1 => self.roots[1].write(&self.ca, "tls"),
            _ => drop(self.roots.remove(0)),
        }
        self.steps += 1;
        fs::write(self.ca.join(".next"), self.roots.iter().map(Authority::pem).collect::<String>())?;
        Ok(fs::rename(self.ca.join(".next"), self.ca.join("ca.crt"))?)
    }

    pub(super) async fn sample(&self, usage: &mut UsageSamples) -> Result<()> {
        for (name, agent) in &self.sidecars {
            usage.sample(name, &agent.process, Some(agent)).await?;
        }
        Ok(())
    }

    pub(super) async fn stop(&mut self) {
        self.calls.shutdown().await;
    }

    /// Returns whether each lost call has a cause.
    pub(super) fn report(&self, run: &Run) -> bool {
        run.report("rotations of the mesh's root", (self.steps / 3).into(), "", None);
        let mut stats = self.stats.lock();
        stats.explain(&Vec::from_iter(self.sidecars.iter().map(|(_, agent)| &agent.process)));
        stats.report(run, "a sidecar")
    }
}
