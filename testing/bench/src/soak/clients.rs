//! Every kind of client, each making about 50 calls a second.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use serde_json::Value;
use testkit::envoy::Envoy;
use testkit::fleet::Fleet;
use testkit::grpc_core::GrpcCore;
use testkit::http::Connection;
use testkit::process::{Process, output};
use testkit::serve::Serve;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::process::ChildStdout;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_rustls::TlsConnector;

use super::call_stats::CallStats;
use super::churn::{FIRST_BACKEND, FIRST_LISTENER, LISTENER_NAME};
use super::usage::UsageSamples;
use crate::Run;

const PAUSE: Duration = Duration::from_millis(20);
/// After this many, a new connection meets the listener's current certificate.
const REQUESTS_ON_A_CONNECTION: usize = 200;

type SharedStats = Arc<Mutex<CallStats>>;

pub(super) struct Clients {
    all_stats: Vec<(&'static str, SharedStats)>,
    agents: [(&'static str, Serve); 3],
    probe: Process,
    _envoy: Envoy,
    _calls: JoinSet<Result<()>>,
}

impl Clients {
    pub(super) async fn start(program: &Path, fleet: &Fleet, ip: Ipv4Addr) -> Result<Self> {
        let bootstrap = async |args: &[&str]| {
            output(Command::new(program), &[&["bootstrap"], args].concat()).await.map_err(|why| anyhow!(why))
        };
        let direct = [fleet.tls_flags("client"), vec![format!("--servers={}", fleet.servers())]].concat();
        let direct: Vec<_> = direct.iter().map(String::as_str).collect();
        let cache = format!("--cache-dir={}", fleet.path("cache"));
        let agents = [
            ("the agent of Envoy, delta", fleet.agent_with_envoy("edge-0", &[&cache]).await),
            ("the agent of Envoy, SotW", fleet.agent_with_envoy("edge-1", &[&cache, "--sotw"]).await),
            ("the agent of C core", fleet.agent(&[]).await),
        ];
        let admin = SocketAddr::from((ip, 9901));
        let plain = [
            "envoy",
            "--proxy=edge-2",
            &format!("--admin={admin}"),
            &format!("--sds-dir={}", fleet.path("")),
        ];
        let envoy = Envoy::start(&bootstrap(&[&plain, &direct[..]].concat()).await?, admin);
        envoy.ready().await;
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
        for (name, port) in ["Envoy with the agent, delta", "Envoy with the agent, SotW", "Envoy alone"]
            .into_iter()
            .zip(FIRST_LISTENER..)
        {
            calls.spawn(request((ip, port).into(), tls.clone(), stats(name)));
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

        let clients = Self { all_stats, agents, probe, _envoy: envoy, _calls: calls };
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

    pub(super) fn report(&self, run: &Run) {
        self.all_stats.iter().for_each(|(name, stats)| stats.lock().report(run, name));
    }
}

async fn request(listener: SocketAddr, tls: TlsConnector, stats: SharedStats) -> Result<()> {
    let one_connection = async || -> Result<(), testkit::http::Error> {
        let socket = tls.connect(LISTENER_NAME.try_into()?, TcpStream::connect(listener).await?).await?;
        let mut connection = Connection::over(socket).await?;
        for _ in 0..REQUESTS_ON_A_CONNECTION {
            let (status, body) = connection.get("/", &[]).await?;
            stats.lock().note(body.parse().map_err(|_| format!("{status} {body}")), 1);
            sleep(PAUSE).await;
        }
        Ok(())
    };
    loop {
        if let Err(error) = one_connection().await {
            stats.lock().note(Err(error.to_string()), 1);
            sleep(PAUSE).await;
        }
    }
}

async fn call(mut client: GrpcCore, stats: SharedStats) -> Result<()> {
    loop {
        for (outcome, calls) in client.call("api", 2).await {
            let why = |_| format!("{outcome}: {}", client.process.log().lines().last().unwrap_or_default());
            stats.lock().note(outcome.parse().map_err(why), calls);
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
            let generation = backend.parse::<SocketAddr>()?.port() - FIRST_BACKEND;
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
