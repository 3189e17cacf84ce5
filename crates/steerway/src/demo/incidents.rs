//! The three incidents: what is done to the fleet, and how it is judged.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;
use steerway_tonic::{Bootstrap, Channel, Client};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::calls::{self, Calls, DEADLINE};
use super::listener::Listener;
use super::proxy::{Agent, StandIn};
use super::replicas::{MAX_STREAMS, Replicas};
use super::view::View;
use super::{PATIENCE, PAUSE, until};
use steerway_util::style::{BAD, CAUTION, GOOD, STRONG, paint};
use steerway_util::text::printable;

const PROXIES: usize = 4;

/// What was measured: either that the incident did not strike, or how it did.
type Verdict = Result<String, String>;

pub(super) struct Stage {
    pub(super) replicas: Replicas,
    pub(super) view: View,
    pub(super) calls: Calls,
    folder: PathBuf,
    old: [Listener; 2],
    new: [Listener; 2],
    /// Between the gRPC client and each replica.
    relays: Vec<Listener>,
    channel: Channel,
    proxies: Vec<(Agent, StandIn)>,
}

fn addresses(backends: &[Listener]) -> Vec<SocketAddr> {
    backends.iter().map(|backend| backend.address).collect()
}

fn config(checkout: &[Listener], reports: &[Listener]) -> String {
    let (checkout, reports) = (addresses(checkout), addresses(reports));
    format!(
        "services:
  checkout:
    protocol: grpc
    endpoints: {checkout:?}
  reports:
    protocol: grpc
    endpoints: {reports:?}
proxies:
  edge:
    listeners:
      - address: 127.0.0.1:8080
        routes:
          - match: {{path_prefix: /reports}}
            to: reports
          - to: checkout
"
    )
}

impl Stage {
    pub(super) async fn set_up(folder: &Path) -> Result<Self> {
        let old = [Listener::backend().await?, Listener::backend().await?];
        let new = [Listener::backend().await?, Listener::backend().await?];
        let replicas = Replicas::start(folder, &config(&old, &new[..1])).await?;
        let (mut relays, mut servers) = (Vec::new(), Vec::new());
        for replica in replicas.iter() {
            let relay = Listener::relay_to(replica.grpc).await?;
            servers.push(json!({
                "server_uri": format!("https://{}", relay.address),
                "channel_creds": [{"type": "insecure"}],
                "server_features": ["steerway_replica"],
            }));
            relays.push(relay);
        }
        let bootstrap = json!({"xds_servers": servers, "node": {"id": "shop-client"}});
        let client = Client::builder(Bootstrap::from_json(&bootstrap.to_string())?).build()?;
        let channel = Channel::builder("xds:///checkout").client(client).build()?;
        let names = ["old-1", "old-2", "new-1", "new-2"];
        let view = View::new(names.into_iter().zip([addresses(&old), addresses(&new)].concat()).collect());
        let (calls, proxies) = Default::default();
        Ok(Self { replicas, view, calls, folder: folder.into(), old, new, relays, channel, proxies })
    }

    /// Returns whether none struck.
    pub(super) async fn play(&mut self) -> Result<bool> {
        let stop = CancellationToken::new();
        let sending = self.calls.clone().send(self.channel.clone(), stop.clone());
        let playing = async {
            let _stop = stop.drop_guard();
            sleep(PAUSE).await;
            Ok(self.judge("1. Stale endpoints", Self::stale_endpoints).await?
                && self.judge("2. Locked out", Self::locked_out).await?
                && self.judge("3. Never starts", Self::never_starts).await?)
        };
        tokio::join!(playing, sending).0
    }

    async fn judge(
        &mut self,
        title: &str,
        incident: impl AsyncFn(&mut Self) -> Result<Verdict>,
    ) -> Result<bool> {
        self.view.say(format!("\n{}", paint(STRONG, title)))?;
        let verdict = incident(self).await?;
        self.view.say(match &verdict {
            Ok(measured) => format!("{} {measured}", paint(GOOD, "Did not strike:")),
            Err(measured) => format!("{} {measured}", paint(BAD, "STRUCK:")),
        })?;
        self.replicas.check()?;
        sleep(PAUSE).await;
        Ok(verdict.is_ok())
    }

    fn admit(&self, imitation: &str) -> Result<()> {
        self.view.say(format!("{} {imitation}", paint(CAUTION, "Imitated:")))
    }

    async fn stale_endpoints(&mut self) -> Result<Verdict> {
        self.view.say(
            "A deployment rolls. The old backends swallow packets without a reset, and the\n\
             client's xDS connection goes half-open, so the news cannot reach it there.\n\
             Its bootstrap also says https:// with insecure credentials.",
        )?;
        let (old, new) = (addresses(&self.old), addresses(&self.new));
        if until(async || self.calls.first_answer_from(&old)).await.is_none() {
            return Ok(Err(format!("no call was answered in {PATIENCE:?}, even before the roll")));
        }
        let start = Instant::now();
        self.relays.iter().for_each(Listener::go_half_open);
        let are_dropped = self.old.each_ref().map(Listener::vanish) == [true; 2];
        self.replicas.write(&config(&self.new, &self.new[..1]))?;
        self.admit(match are_dropped {
            true => "no host goes away. Socket filters make the kernel drop the packets.",
            false => "no packet is dropped on this system. They arrive, and are never read.",
        })?;

        let Some(recovered) = until(async || self.calls.first_answer_from(&new)).await else {
            return Ok(Err(format!("no call has reached a new backend in {PATIENCE:?}")));
        };
        let end = recovered + PAUSE;
        sleep(PAUSE).await;
        let sent_by = |end| self.calls.tally(|call| call.sent < end);
        if until(async || (sent_by(end).waiting == 0).then_some(())).await.is_none() {
            return Ok(Err(format!("{} calls hang past their deadline", sent_by(end).waiting)));
        }
        let (lost, seconds) = (sent_by(recovered).lost, (recovered - start).as_secs_f64());
        Ok(match sent_by(end).lost - lost {
            0 => Ok(format!(
                "calls reached the new backends after {seconds:.2} s.\n\
                 {lost} calls sent before that were lost. One that a silent backend may have\n\
                 processed is not repeated, so it ends at its deadline of {DEADLINE:?}."
            )),
            later => Err(format!("{later} calls were lost even after a new backend had answered")),
        })
    }

    async fn locked_out(&mut self) -> Result<Verdict> {
        self.view.say(format!(
            "Each replica takes only {MAX_STREAMS} streams, and its certificate names only its own IP\n\
             address. {PROXIES} proxies start. Their agents have a list of IPs, and no server name."
        ))?;
        self.admit("the agents are real, but in place of each Envoy a client asks what\nEnvoy asks before it starts.")?;
        if self.replicas.iter().all(|replica| replica.xds.ip() == self.replicas.admin().ip()) {
            self.admit("this system has one loopback address, so all certificates name it.")?;
        }
        let mut slowest = 0.0f64;
        for number in 1..=PROXIES {
            let agent = Agent::start(format!("stand-in-{number}"), &self.folder, &self.replicas).await?;
            let start = Instant::now();
            match agent.start_proxy().await? {
                Ok(proxy) => self.proxies.push((agent, proxy)),
                Err(waits) => return Ok(Err(waits)),
            }
            slowest = slowest.max(start.elapsed().as_secs_f64());
        }
        let Some(reports) = until(async || self.replicas.reports().await).await else {
            return Ok(Err("a replica no longer answers".into()));
        };
        let loads: Vec<_> = reports.iter().map(|report| report.streams.to_string()).collect();
        Ok(Ok(format!(
            "all {PROXIES} proxies were configured, the slowest in {slowest:.2} s.\n\
             The replicas hold {} streams. The gRPC client has one, and its half-open\n\
             one counts until the replica gives it up.",
            loads.join(" + ")
        )))
    }

    async fn never_starts(&mut self) -> Result<Verdict> {
        self.view.say(
            "The service `reports` is scaled to zero while a route points to it. A proxy\n\
             restarts, and cannot serve anything until it has that service's endpoints.",
        )?;
        self.admit("a file stands for Kubernetes, and the same client for Envoy.")?;
        let before = until(async || self.replicas.common_state().await).await;
        self.replicas.write(&config(&self.new, &[]))?;
        let edited =
            until(async || self.replicas.common_state().await.filter(|state| Some(*state) != before));
        let (Some(_), Some((agent, stopped))) = (edited.await, self.proxies.pop()) else {
            return Ok(Err(format!("the replicas have not taken the edit in {PATIENCE:?}")));
        };
        drop(stopped);
        let start = Instant::now();
        let proxy = match agent.start_proxy().await? {
            Ok(proxy) => proxy,
            Err(waits) => return Ok(Err(waits)),
        };
        let (started, endpoints) = (start.elapsed().as_secs_f64(), proxy.endpoints_of("reports"));
        self.proxies.push((agent, proxy));
        let Some(endpoints) = endpoints else {
            return Ok(Err("the proxy has no answer for `reports`".into()));
        };

        let reports = Channel::builder("xds:///reports").client(self.channel.client().clone()).build()?;
        let start = Instant::now();
        Ok(match calls::call(reports).await {
            Err(status) if status.code() == tonic::Code::Unavailable => Ok(format!(
                "the proxy started in {started:.2} s, with {endpoints} endpoints for `reports`.\n\
                 A gRPC call to it failed in {:.2} s, and said why:\n  {}",
                start.elapsed().as_secs_f64(),
                printable(status.message())
            )),
            Err(status) => {
                Err(format!("a gRPC call to `reports` was left waiting: {}", printable(status.message())))
            }
            Ok(backend) => Err(format!("a gRPC call to `reports` still went to {backend}")),
        })
    }
}
