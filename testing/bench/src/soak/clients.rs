//! Every kind of client, each making about 50 calls a second.

use std::collections::{BTreeMap, BTreeSet};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use serde_json::Value;
use testkit::envoy::Envoy;
use testkit::fleet::Fleet;
use testkit::grpc_core::GrpcCore;
use testkit::process::{Process, output};
use testkit::serve::Serve;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsConnector;

use super::call_stats::SharedStats;
use super::churn::{FIRST_BACKEND, FIRST_LISTENER, STAGED_LISTENER};
use super::requests::{PAUSE, Requests};
use super::usage::UsageSamples;
use crate::Run;

const ZONE: &str = "--zone=a";

pub(super) struct Clients {
    all_stats: Vec<(&'static str, SharedStats)>,
    agents: [(&'static str, Serve); 3],
    probe: Process,
    /// That of `edge-2`, and the two of `staged`.
    envoys: Vec<Envoy>,
    calls: JoinSet<Result<()>>,
}

impl Clients {
    pub(super) async fn start(program: &Path, fleet: &Fleet, ip: Ipv4Addr) -> Result<Self> {
        let bootstrap = async |args: &[&str]| {
            output(Command::new(program), &[&["bootstrap"], args].concat()).await.map_err(|why| anyhow!(why))
        };
        let direct =
            [fleet.tls_flags("client"), vec![format!("--servers={}", fleet.servers()), ZONE.into()]].concat();
        let direct: Vec<_> = direct.iter().map(String::as_str).collect();
        let cache = format!("--cache-dir={}", fleet.path("cache"));
        let agents = [
            ("the agent of Envoy, delta", fleet.agent_with_envoy("edge-0", &[&cache, ZONE]).await),
            ("the agent of Envoy, SotW", fleet.agent_with_envoy("edge-1", &[&cache, ZONE, "--sotw"]).await),
            ("the agent of C core", fleet.agent(&[ZONE]).await),
        ];
        let mut envoys = Vec::new();
        for (proxy, port) in ["edge-2", "staged", "staged"].into_iter().zip(9901..) {
            let admin = SocketAddr::from((ip, port));
            let own = [
                "envoy",
                &format!("--proxy={proxy}"),
                &format!("--node-id=envoy-{port}"),
                &format!("--admin={admin}"),
                &format!("--sds-dir={}", fleet.path("")),
            ];
            let envoy = Envoy::start(&bootstrap(&[&own, &direct[..]].concat()).await?, admin);
            envoy.ready().await;
            envoys.push(envoy);
        }
        for (_, agent) in &agents {
            agent.ready().await;
        }

        let mut all_stats = Vec::new();
        let mut calls = JoinSet::new();
        let mut stats = |name| {
            let stats = SharedStats::default();
            all_stats.push((name, stats.clone()));
            stats
        };
        let tls = TlsConnector::from(Arc::new(fleet.authority.client_config(None)));
        let requests = |port: u16, stats| {
            Requests {
                listener: (ip, port).into(),
                tls: Some(tls.clone()),
                between_connections: PAUSE,
                stats,
            }
            .run()
        };
        let names = ["Envoy with the agent, delta", "Envoy with the agent, SotW", "Envoy alone"];
        for (name, port) in names.into_iter().zip(FIRST_LISTENER..) {
            calls.spawn(requests(port, stats(name)));
        }
        // The kernel gives each connection to one of the two Envoys.
        let of_staged = stats("two Envoys with rollouts");
        for _ in 0..4 {
            calls.spawn(requests(STAGED_LISTENER, of_staged.clone()));
        }
        let own = bootstrap(&[&["grpc"], &direct[..]].concat()).await?;
        let relayed = format!("--server={}", agents[2].1.xds);
        calls.spawn(call(
            GrpcCore::start(&bootstrap(&["grpc", &relayed]).await?),
            stats("C core with the agent"),
        ));
        calls.spawn(call(GrpcCore::start(&own), stats("C core alone")));
        let mut probe = Command::new(program);
        probe.args(["probe", "xds:///api", "--rate=50", "--duration=7d", "--json"]).stdout(Stdio::piped());
        let mut probe = Process::start(
            "the probe",
            probe.env_remove("GRPC_XDS_BOOTSTRAP").env("GRPC_XDS_BOOTSTRAP_CONFIG", own),
        );
        let seconds = ChildStdout::from_std(probe.child().stdout.take().context("no pipe")?)?;
        calls.spawn(follow(seconds, probe.log_path().into(), stats("our channel")));

        let clients = Self { all_stats, agents, probe, envoys, calls };
        clients.catch_up().await;
        Ok(clients)
    }

    pub(super) fn expect(&self, generation: u16) {
        self.all_stats.iter().for_each(|(_, stats)| stats.lock().expect(generation));
    }

    pub(super) async fn catch_up(&self) {
        for (name, stats) in &self.all_stats {
            testkit::until(&format!("{name} to reach the last backend"), async || stats.lock().is_current())
                .await;
        }
    }

    pub(super) async fn sample(&self, usage: &mut UsageSamples) -> Result<()> {
        for (name, agent) in &self.agents {
            usage.sample(name, &agent.process, Some(agent)).await?;
        }
        usage.sample("our channel", &self.probe, None).await
    }

    /// For each change whose route has answered 500, how many Envoys of `staged` have had it.
    pub(super) fn reach_of_bad_changes(&self) -> Vec<usize> {
        let mut envoys_by_route = BTreeMap::<String, usize>::new();
        for envoy in &self.envoys[1..] {
            let bad = envoy.process.access_log().into_iter().filter(|line| line["status"] == 500);
            for route in BTreeSet::from_iter(bad.map(|line| line["route"].to_string())) {
                *envoys_by_route.entry(route).or_default() += 1;
            }
        }
        envoys_by_route.into_values().collect()
    }

    pub(super) async fn stop(&mut self) {
        self.calls.shutdown().await;
    }

    /// Returns whether each lost call has a cause, and no request has passed a guard.
    pub(super) fn report(&self, run: &Run) -> bool {
        let [delta, sotw, _] = self.agents.each_ref().map(|(_, agent)| vec![&agent.process]);
        let [alone, staged] = [&self.envoys[..1], &self.envoys[1..]]
            .map(|all| all.iter().map(|envoy| &envoy.process).collect());
        for (envoys, (_, stats)) in [delta, sotw, alone, staged].iter().zip(&self.all_stats) {
            stats.lock().explain(envoys);
        }
        self.all_stats.iter().filter(|(name, stats)| !stats.lock().report(run, name)).count() == 0
    }
}

async fn call(mut client: GrpcCore, stats: SharedStats) -> Result<()> {
    loop {
        for (outcome, calls) in client.call("api", 2).await {
            let why = |_| format!("{outcome}: {}", client.process.log().lines().last().unwrap_or_default());
            let has_no_generation = ["failing", "frozen", "remote"].contains(&&*outcome);
            stats.lock().note(if has_no_generation { Ok(0) } else { outcome.parse().map_err(why) }, calls);
        }
        sleep(PAUSE * 2).await;
    }
}

/// The probe reports once a second, so it seems up to a second further behind than it is.
async fn follow(seconds: ChildStdout, log: std::path::PathBuf, stats: SharedStats) -> Result<()> {
    let mut seconds = BufReader::new(seconds).lines();
    while let Some(line) = seconds.next_line().await? {
        let second: Value = serde_json::from_str(&line)?;
        for (backend, calls) in second["backends"].as_object().into_iter().flatten() {
            let generation = backend.parse::<SocketAddr>()?.port().saturating_sub(FIRST_BACKEND);
            stats.lock().note(Ok(generation), calls.as_u64().unwrap_or_default());
        }
        if let Some(failed) = second["failed"].as_u64().filter(|&failed| failed > 0) {
            sleep(PAUSE).await;
            let log = std::fs::read_to_string(&log)?;
            let cause = log.rsplit_once(" failed: ").and_then(|(_, cause)| cause.lines().next());
            stats.lock().note(Err(cause.unwrap_or_default().into()), failed);
        }
    }
    Ok(())
}
