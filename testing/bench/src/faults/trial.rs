//! One fault for one contestant: go-control-plane, three backends and 100 calls a second.

use std::net::SocketAddr;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use testkit::backend::Backend;
use testkit::control::{Control, Kind};
use testkit::grpc_config::{cluster, endpoints, service};
use testkit::process::Process;
use tokio::time::sleep;

use super::load::{CallLoad, unix_ms};
use super::{ChannelFault, ClientKind};

/// How long calls go on after the fault.
const WATCHED: Duration = Duration::from_secs(85);
const HEALS_AFTER: Duration = Duration::from_secs(45);
const DEADLINE_MS: u64 = 2000;

#[derive(clap::Args)]
pub(crate) struct Trial {
    fault: ChannelFault,
    contestant: ClientKind,
}

struct TrialEnvironment {
    control: Control,
    /// Three backends that are listed at first, and three to replace them.
    backends: Vec<Backend>,
    at: Vec<SocketAddr>,
    since: Instant,
}

fn run(program: &str, args: &[&str]) -> Result<()> {
    let status =
        Command::new(program).args(args).status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed");
    Ok(())
}

fn drop_packets(rule: &str) -> Result<()> {
    run("nft", &[&format!("add rule inet lab in {rule} drop")])
}

/// The local ports of the connections that are established to the xDS server.
fn xds_client_ports() -> Result<Vec<u16>> {
    let tables = std::fs::read_to_string("/proc/net/tcp")?
        + &std::fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let port = |address: &str| u16::from_str_radix(address.rsplit(':').next()?, 16).ok();
    let rows = tables.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    Ok(rows
        .filter(|row| row[3] == "01" && port(row[2]) == Some(18000))
        .filter_map(|row| port(row[1]))
        .collect())
}

fn cut_the_xds_connection() -> Result<()> {
    xds_client_ports()?.iter().try_for_each(|port| {
        drop_packets(&format!("tcp sport {port}")).and(drop_packets(&format!("tcp dport {port}")))
    })
}

impl Trial {
    pub(crate) async fn run(self) -> Result<()> {
        let interfaces = std::fs::read_to_string("/proc/net/route")?;
        ensure!(
            interfaces.lines().count() <= 1,
            "a trial changes the firewall, so it runs only in a new network namespace"
        );
        run("ip", &["link", "set", "lo", "up"])?;
        run("nft", &["add table inet lab; add chain inet lab in { type filter hook input priority 0; }"])?;
        let at: Vec<SocketAddr> = (1..=6).map(|host| ([127, 0, 1, host], 50051).into()).collect();
        let mut environment = TrialEnvironment {
            control: Control::start(Kind::Go).await,
            backends: Vec::new(),
            at,
            since: Instant::now(),
        };
        for &address in &environment.at {
            environment.backends.push(Backend::on(address, "", None).await);
        }
        environment.control.put(service("api", &environment.at[..3])).await;
        if self.fault == ChannelFault::BlackHoleWithLeastRequest {
            environment
                .control
                .put([cluster("api", serde_json::json!({"lb_policy": "LEAST_REQUEST"}))])
                .await;
        }

        let delay_ms = match self.fault {
            ChannelFault::SlowAnswer => 30_000,
            ChannelFault::IdleStream => 600_000,
            _ => 0,
        };
        let (calls, deadline_ms) = if delay_ms > 0 { (1, delay_ms + 30_000) } else { (15_000, DEADLINE_MS) };
        let log = tempfile::NamedTempFile::new()?;
        let scheme = if self.contestant == ClientKind::TonicXds { "http://" } else { "" };
        let server = format!(
            r#"{{"server_uri": "{scheme}{}", "channel_creds": [{{"type": "insecure"}}]}}"#,
            environment.control.address
        );
        let mut command =
            CallLoad { contestant: self.contestant, calls, interval_ms: 10, deadline_ms, delay_ms }
                .command()?;
        command.env(
            "GRPC_XDS_BOOTSTRAP_CONFIG",
            format!(r#"{{"xds_servers": [{server}], "node": {{"id": "bench"}}}}"#),
        );
        let _client = Process::start("the contestant", command.stdout(log.reopen()?));
        let warm = if delay_ms > 0 { 1 } else { 500 };
        testkit::until("the first calls", async || {
            environment.backends.iter().map(Backend::requests).sum::<usize>() >= warm
        })
        .await;

        if delay_ms > 0 {
            let ports = xds_client_ports()?;
            sleep(Duration::from_millis(delay_ms + 3000)).await;
            let call = if std::fs::read_to_string(&log)?.contains("true") { "answered" } else { "CUT" };
            println!(
                "the call was {call}; the xDS connection was {}",
                if ports == xds_client_ports()? { "kept" } else { "REPLACED" }
            );
            return Ok(());
        }
        let began = unix_ms();
        environment.since = Instant::now();
        let remark = environment.inject(self.fault).await?;
        sleep(
            (WATCHED + Duration::from_millis(DEADLINE_MS + 500)).saturating_sub(environment.since.elapsed()),
        )
        .await;

        let text = std::fs::read_to_string(&log)?;
        let calls = text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter_map(|(at, served)| Some((at.parse::<u128>().ok()?, served)));
        let calls: Vec<_> =
            calls.filter(|(at, _)| (began - 100..began + WATCHED.as_millis()).contains(at)).collect();
        let lost: Vec<_> = calls
            .iter()
            .filter(|(_, served)| *served != "true")
            .map(|(at, _)| at.saturating_sub(began))
            .collect();
        let last = lost
            .iter()
            .max()
            .map(|last| format!(", the last begun at {:.1} s", *last as f64 / 1e3))
            .unwrap_or_default();
        println!("{} of {} lost{last}{remark}", lost.len(), calls.len());
        Ok(())
    }
}

impl TrialEnvironment {
    /// Injects the fault, and returns a remark on the outcome.
    async fn inject(&mut self, fault: ChannelFault) -> Result<String> {
        let black_hole = |address: SocketAddr| drop_packets(&format!("ip daddr {}", address.ip()));
        match fault {
            ChannelFault::Rollout => {
                for gone in 0..3 {
                    self.control.put([endpoints("api", &self.at[gone + 1..gone + 4])]).await;
                    sleep(Duration::from_secs(2)).await;
                    black_hole(self.at[gone])?;
                }
            }
            ChannelFault::Refusal => drop(self.backends.remove(0)),
            ChannelFault::BlackHole
            | ChannelFault::BlackHoleBothWays
            | ChannelFault::BlackHoleWithLeastRequest => {
                black_hole(self.at[0])?;
                if fault == ChannelFault::BlackHoleBothWays {
                    drop_packets(&format!("ip saddr {}", self.at[0].ip()))?;
                }
                sleep(HEALS_AFTER).await;
                run("nft", &["flush chain inet lab in"])?;
                return Ok(self.time_to_calls(0..1, "used again after healing").await);
            }
            ChannelFault::HalfOpenAndReplaced | ChannelFault::HalfOpenAlone => {
                cut_the_xds_connection()?;
                if fault == ChannelFault::HalfOpenAndReplaced {
                    self.at[..3].iter().try_for_each(|&address| black_hole(address))?;
                }
                self.control.put([endpoints("api", &self.at[3..])]).await;
                return Ok(self.time_to_calls(3..6, "on the new backends").await);
            }
            ChannelFault::ServerDown => {
                self.control.kill().await;
                sleep(Duration::from_secs(60)).await;
                self.control.put([endpoints("api", &self.at[3..])]).await;
                self.control.restart().await;
                return Ok(self.time_to_calls(3..6, "follows the server once it is back").await);
            }
            ChannelFault::PacketLoss => {
                drop_packets("numgen random mod 100 < 1")?;
                sleep(WATCHED).await;
                let connections: usize = self.backends.iter().map(|backend| backend.connections().0).sum();
                return Ok(format!("; {connections} connections made to 3 backends"));
            }
            ChannelFault::SlowAnswer | ChannelFault::IdleStream => {}
        }
        Ok(String::new())
    }

    /// Measures until these backends get calls. It takes twenty, so that a few resent by TCP do not count as new.
    async fn time_to_calls(&self, backends: std::ops::Range<usize>, what: &str) -> String {
        let requests = || self.backends[backends.clone()].iter().map(Backend::requests).sum::<usize>();
        let start = Instant::now();
        let before = requests();
        while self.since.elapsed() < WATCHED {
            if requests() >= before + 20 {
                return format!("; {what} in {:.1} s", start.elapsed().as_secs_f64());
            }
            sleep(Duration::from_millis(10)).await;
        }
        format!("; never {what}")
    }
}
