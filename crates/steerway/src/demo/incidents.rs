//! The four incidents: the failure that each injects, and what it takes to pass.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use futures_util::future::select_all;
use parking_lot::Mutex;
use serde_json::json;
use steerway_tonic::{Bootstrap, Channel, Client};
use steerway_util::style::{BAD, CAUTION, GOOD, STRONG, paint};
use steerway_util::text::printable;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use self::IncidentOutcome::{Failed, Passed};
use super::calls::{self, CallCounts, CallLog, DEADLINE};
use super::child::ReservedPorts;
use super::console::Console;
use super::listener::BlackholeListener;
use super::poll::{TIMEOUT, poll_until};
use super::proxy::{AgentProcess, FakeEnvoy};
use super::replicas::{MAX_STREAMS, Replicas};
use super::requests::{REQUEST_INTERVAL, RoutedRequest, route_requests};

const PROXIES: usize = 4;
/// Gives the reader time between incidents.
const PAUSE: Duration = Duration::from_secs(2);
/// Those of all proxies in half a second.
const SETTLED_REQUESTS: usize = PROXIES * 500 / REQUEST_INTERVAL.as_millis() as usize;
const BAKE: Duration = Duration::from_secs(4);

/// Each variant holds what was measured.
enum IncidentOutcome {
    Passed(String),
    Failed(String),
}

pub(super) struct Scenario {
    pub(super) replicas: Replicas,
    pub(super) console: Console,
    pub(super) calls: CallLog,
    folder: PathBuf,
    old: [BlackholeListener; 2],
    new: [BlackholeListener; 2],
    /// A TCP relay between the gRPC client and each replica.
    relays: Vec<BlackholeListener>,
    channel: Channel,
    proxies: Vec<(AgentProcess, FakeEnvoy)>,
}

fn addresses(backends: &[BlackholeListener]) -> Vec<SocketAddr> {
    backends.iter().map(|backend| backend.address).collect()
}

fn config(checkout: &[BlackholeListener], reports: &[BlackholeListener]) -> String {
    let checkout = addresses(checkout);
    let reports = addresses(reports);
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
    rollout: {{stages: [25], bake: {BAKE:?}}}
    listeners:
      - address: 127.0.0.1:8080
        routes:
          - match: {{path_prefix: /reports}}
            to: reports
          - to: checkout
"
    )
}

impl Scenario {
    pub(super) async fn set_up(folder: &Path) -> Result<Self> {
        let old = [BlackholeListener::backend().await?, BlackholeListener::backend().await?];
        let new = [BlackholeListener::backend().await?, BlackholeListener::backend().await?];
        let replicas = Replicas::start(folder, &config(&old, &new[..1])).await?;
        let mut relays = Vec::new();
        let mut servers = Vec::new();
        for replica in replicas.iter() {
            let relay = BlackholeListener::relay_to(replica.grpc).await?;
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
        let console =
            Console::new(names.into_iter().zip([addresses(&old), addresses(&new)].concat()).collect());
        Ok(Self {
            replicas,
            console,
            calls: CallLog::default(),
            folder: folder.into(),
            old,
            new,
            relays,
            channel,
            proxies: Vec::new(),
        })
    }

    /// Returns whether all incidents passed.
    pub(super) async fn play(&mut self) -> Result<bool> {
        let stop = CancellationToken::new();
        let sending = self.calls.clone().send(self.channel.clone(), stop.clone());
        let playing = async {
            let _stop = stop.drop_guard();
            sleep(PAUSE).await;
            Ok(self.run_incident("1. Stale endpoints", Self::stale_endpoints).await?
                && self.run_incident("2. Locked out", Self::locked_out).await?
                && self.run_incident("3. Never starts", Self::never_starts).await?
                && self.run_incident("4. A bad change", Self::bad_change).await?)
        };
        tokio::join!(playing, sending).0
    }

    async fn run_incident(
        &mut self,
        title: &str,
        incident: impl AsyncFn(&mut Self) -> Result<IncidentOutcome>,
    ) -> Result<bool> {
        self.console.print(format!("\n{}", paint(STRONG, title)))?;
        let outcome = incident(self).await?;
        self.console.print(match &outcome {
            Passed(measured) => format!("{} {measured}", paint(GOOD, "Passed:")),
            Failed(measured) => format!("{} {measured}", paint(BAD, "FAILED:")),
        })?;
        self.replicas.ensure_running()?;
        sleep(PAUSE).await;
        Ok(matches!(outcome, Passed(_)))
    }

    fn print_imitation(&self, imitation: &str) -> Result<()> {
        self.console.print(format!("{} {imitation}", paint(CAUTION, "Imitated:")))
    }

    async fn stale_endpoints(&mut self) -> Result<IncidentOutcome> {
        self.console.print(
            "A deployment rolls. The old backends drop packets without a reset, and the\n\
             client's xDS connection goes half-open, so no update can reach it there.\n\
             Its bootstrap also says https:// with insecure credentials.",
        )?;
        let old = addresses(&self.old);
        let new = addresses(&self.new);
        if poll_until(async || self.calls.first_answer_from(&old)).await.is_none() {
            return Ok(Failed(format!("no call was answered in {TIMEOUT:?}, even before the rollout")));
        }
        let start = Instant::now();
        self.relays.iter().for_each(BlackholeListener::go_half_open);
        let are_dropped = self.old.each_ref().map(BlackholeListener::blackhole) == [true; 2];
        self.replicas.write(&config(&self.new, &self.new[..1]))?;
        self.print_imitation(match are_dropped {
            true => "no host goes away. Socket filters make the kernel drop the packets.",
            false => "no packet is dropped on this system. They arrive, and are never read.",
        })?;

        let Some(recovered) = poll_until(async || self.calls.first_answer_from(&new)).await else {
            return Ok(Failed(format!("no new backend has answered a call in {TIMEOUT:?}")));
        };
        let end = recovered + PAUSE;
        sleep(PAUSE).await;
        let sent_by = |end| self.calls.count(|call| call.sent < end);
        if poll_until(async || (sent_by(end).waiting == 0).then_some(())).await.is_none() {
            return Ok(Failed(format!("{} calls hang past their deadline", sent_by(end).waiting)));
        }
        let CallCounts { lost, timed_out, .. } = sent_by(recovered);
        let seconds = (recovered - start).as_secs_f64();
        Ok(match sent_by(end).lost - lost {
            0 => Passed(format!(
                "a new backend first answered after {seconds:.2} s.\n\
                 {lost} calls sent before that were lost, {timed_out} of them at their deadline of {DEADLINE:?}.\n\
                 A call that a silent backend may have processed is not retried."
            )),
            later => {
                Failed(format!("{later} calls were lost that were sent after a new backend had answered"))
            }
        })
    }

    async fn locked_out(&mut self) -> Result<IncidentOutcome> {
        self.console.print(format!(
            "Each replica takes only {MAX_STREAMS} streams, and its certificate names only its own IP\n\
             address. {PROXIES} proxies start. Their agents have a list of IPs, and no server name."
        ))?;
        self.print_imitation("the agents are real, but in place of each Envoy a client asks what\nEnvoy asks before it starts.")?;
        if self.replicas.iter().all(|replica| replica.xds.ip() == self.replicas.admin().ip()) {
            self.print_imitation("only 127.0.0.1 can be bound here, so all certificates name it.")?;
        }
        let mut slowest = 0.0f64;
        for number in 1..=PROXIES {
            let agent =
                AgentProcess::start(format!("stand-in-{number}"), &self.folder, &self.replicas).await?;
            let start = Instant::now();
            match agent.start_proxy().await? {
                Ok(proxy) => self.proxies.push((agent, proxy)),
                Err(cause) => return Ok(Failed(cause)),
            }
            slowest = slowest.max(start.elapsed().as_secs_f64());
        }
        let Some(reports) = poll_until(async || self.replicas.reports().await).await else {
            return Ok(Failed(format!("the replicas have not all reported their load in {TIMEOUT:?}")));
        };
        let loads: Vec<_> = reports.iter().map(|report| report.streams.to_string()).collect();
        Ok(Passed(format!(
            "all {PROXIES} proxies were configured, the slowest in {slowest:.2} s.\n\
             The replicas report {} streams. Each proxy and the gRPC client need one,\n\
             and a half-open stream counts until its replica closes it.",
            loads.join(" + ")
        )))
    }

    async fn never_starts(&mut self) -> Result<IncidentOutcome> {
        self.console.print(
            "The service `reports` is scaled to zero while a route points to it. A proxy\n\
             restarts, and is not ready until it has an EDS response for that service.",
        )?;
        self.print_imitation("a file stands for Kubernetes, and the same client for Envoy.")?;
        let Some(before) = poll_until(async || self.replicas.common_config_hash().await).await else {
            return Ok(Failed(format!(
                "the replicas have not all reported the same configuration in {TIMEOUT:?}"
            )));
        };
        self.replicas.write(&config(&self.new, &[]))?;
        let edited =
            poll_until(async || self.replicas.common_config_hash().await.filter(|hash| *hash != before));
        let (Some(_), Some((agent, stopped))) = (edited.await, self.proxies.pop()) else {
            return Ok(Failed(format!("the replicas have not all reported the edit in {TIMEOUT:?}")));
        };
        drop(stopped);
        let start = Instant::now();
        let proxy = match agent.start_proxy().await? {
            Ok(proxy) => proxy,
            Err(cause) => return Ok(Failed(cause)),
        };
        let started = start.elapsed().as_secs_f64();
        let endpoints = proxy.endpoint_count("reports");
        self.proxies.push((agent, proxy));
        let Some(endpoints) = endpoints else {
            return Ok(Failed("the proxy has no answer for `reports`".into()));
        };

        let reports = Channel::builder("xds:///reports").client(self.channel.client().clone()).build()?;
        let start = Instant::now();
        Ok(match calls::call(reports).await {
            Err(status) if status.code() == tonic::Code::Unavailable => Passed(format!(
                "the proxy was configured in {started:.2} s, with {endpoints} endpoints for `reports`.\n\
                 A gRPC call to it failed in {:.2} s, with UNAVAILABLE:\n  {}",
                start.elapsed().as_secs_f64(),
                printable(status.message())
            )),
            Err(status) => Failed(format!(
                "a gRPC call to `reports` ended after {:.2} s with {:?}, and not with UNAVAILABLE: {}",
                start.elapsed().as_secs_f64(),
                status.code(),
                printable(status.message())
            )),
            Ok(backend) => Failed(format!("a gRPC call to `reports` still went to {backend}")),
        })
    }

    async fn bad_change(&mut self) -> Result<IncidentOutcome> {
        self.console.print(format!(
            "An edit sends the proxies' requests to a port where nothing listens. It is valid,\n\
             and every proxy would accept it. Their rollout has one stage of 25%, for {BAKE:?}."
        ))?;
        self.print_imitation("each stand-in follows its routes, connects to the backend, and\nreports the outcome as Envoy does.")?;
        let log = Mutex::default();
        let routing =
            self.proxies.iter().map(|(agent, proxy)| Box::pin(route_requests(agent, &proxy.client, &log)));
        tokio::select! {
            (Err(error), ..) = select_all(routing) => Err(error),
            outcome = self.edit_under_load(&log) => outcome,
        }
    }

    async fn edit_under_load(&self, log: &Mutex<Vec<RoutedRequest>>) -> Result<IncidentOutcome> {
        let mut ports = ReservedPorts::default();
        let route_to = |service: &str, endpoint: SocketAddr| {
            let defined = format!("services:\n  {service}:\n    endpoints: [{endpoint}]\n");
            let config = config(&self.new, &[]).replace("services:\n", &defined);
            self.replicas.write(&config.replace("- to: checkout", &format!("- to: {service}")))
        };
        // Waits until all proxies have sent only to this service for a while, from some moment after `start`.
        let settled_on = async |service: &str, start: Instant| {
            poll_until(async || {
                let log = log.lock();
                let last =
                    log.iter().rev().take_while(|request| request.sent > start && request.service == service);
                (last.count() >= SETTLED_REQUESTS).then(Instant::now)
            })
            .await
        };
        if settled_on("checkout", Instant::now()).await.is_none() {
            return Ok(Failed(format!(
                "the proxies have routed no requests in {TIMEOUT:?}, even before the edit"
            )));
        }
        let start = Instant::now();
        route_to("typo", ports.reserve(Ipv4Addr::LOCALHOST)?)?;
        let first_failure = poll_until(async || {
            log.lock().iter().find(|request| request.has_failed).map(|request| request.sent)
        });
        let Some(first) = first_failure.await else {
            return Ok(Failed(format!("the edit has reached no proxy in {TIMEOUT:?}")));
        };
        if settled_on("checkout", first).await.is_none() {
            return Ok(Failed(format!("requests still fail after {TIMEOUT:?}")));
        }
        let cause = self.replicas.halt_cause().await?;
        let (reached, failed, sent, lasted) = {
            let log = log.lock();
            let failed: Vec<_> = log.iter().filter(|request| request.has_failed).collect();
            let last = failed.last().map_or(first, |request| request.sent);
            let sent = log.iter().filter(|request| (start..=last).contains(&request.sent)).count();
            (
                BTreeSet::from_iter(failed.iter().map(|request| &request.proxy)).len(),
                failed.len(),
                sent,
                last - first,
            )
        };
        let measured = format!(
            "the edit reached {reached} of {PROXIES} proxies. {failed} of {sent} requests failed, for {:.2} s.",
            lasted.as_secs_f64()
        );
        let Some(cause) = cause.filter(|_| reached == 1 && lasted <= BAKE) else {
            return Ok(Failed(measured));
        };

        let start = Instant::now();
        route_to("checkout-2", self.new[1].address)?;
        Ok(match settled_on("checkout-2", start).await {
            Some(end) => Passed(format!(
                "{measured}\nIt halted, since {}.\nA good edit then reached all {PROXIES} within {:.0} s.",
                printable(&cause),
                (end - start).as_secs_f64().ceil()
            )),
            None => Failed(format!("a good edit has not reached all proxies in {TIMEOUT:?}")),
        })
    }
}
