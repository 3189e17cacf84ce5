//! One contestant's turn: it writes its statuses, starts again, and serves new routes one after another.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use testkit::envoy::Envoy;
use testkit::http::{self, Connection};
use testkit::kubernetes::Kubernetes;
use testkit::process::Process;
use tokio::time::{sleep, timeout};

use super::contestant::Contestant;
use super::objects::Objects;
use crate::Run;
use crate::deployment::{ENVOY_ADMIN, wait_for_statuses};
use crate::gateway::objects::{ROUTES, has_status, host, route};
use crate::stats::{median, millis, p99};

pub(super) const CHANGES: usize = 100;
/// A slow contestant gets fewer changes, but no fewer than `FEWEST_CHANGES`.
const TIME_FOR_CHANGES: Duration = Duration::from_secs(100);
const FEWEST_CHANGES: usize = 10;
/// The times of a start are the medians of this many.
const STARTS: usize = 3;
/// For any one step.
const LIMIT: Duration = Duration::from_secs(900);
/// A process is idle once it takes under a twentieth of a core for this long, which is longer than any debounce.
const IDLE: Duration = Duration::from_millis(250);
/// Contour delays a change that comes within 500 ms of its last, which a lone change would not meet.
const PAUSE: Duration = Duration::from_millis(550);

pub(super) struct Figures {
    delays: Vec<Duration>,
    cpu: Duration,
    envoy_cpu: Duration,
    peak_kib: u64,
    envoy_kib: u64,
    until_ready: Duration,
    until_served: Duration,
}

pub(super) struct Measure {
    pub(super) what: &'static str,
    pub(super) unit: &'static str,
    pub(super) of: fn(&Figures) -> f64,
    /// As a share of the best rival's.
    pub(super) target: Option<f64>,
    pub(super) is_latency: bool,
}

const fn measure(what: &'static str, unit: &'static str, of: fn(&Figures) -> f64, share: f64) -> Measure {
    Measure { what, unit, of, target: if share > 0.0 { Some(share) } else { None }, is_latency: false }
}

const THIRD: f64 = 1.0 / 3.0;
pub(super) const MEASURES: &[Measure] = &[
    Measure {
        is_latency: true,
        ..measure("until a new route answers, p50", "ms", |own| millis(median(own.delays.clone())), 0.5)
    },
    Measure {
        is_latency: true,
        ..measure("until a new route answers, p99", "ms", |own| millis(p99(own.delays.clone())), 0.5)
    },
    measure("controller's CPU for a new route", "ms", |own| millis(own.cpu), THIRD),
    measure("controller's peak memory", "MiB", |own| own.peak_kib as f64 / 1024.0, THIRD),
    measure("from start to ready", "s", |own| own.until_ready.as_secs_f64(), THIRD),
    measure("from start until a new Envoy serves", "s", |own| own.until_served.as_secs_f64(), 0.0),
    measure("Envoy's CPU for a new route", "ms", |own| millis(own.envoy_cpu), 0.0),
    measure("Envoy's peak memory", "MiB", |own| own.envoy_kib as f64 / 1024.0, 0.0),
];

impl Figures {
    pub(super) fn report(&self, run: &Run) {
        run.report("new routes", self.delays.len() as f64, "", None);
        MEASURES.iter().for_each(|measure| run.report(measure.what, (measure.of)(self), measure.unit, None));
    }
}

struct Started {
    controller: Process,
    envoy: Envoy,
    /// Until the controller was ready, and until Envoy served.
    times: (Duration, Duration),
}

pub(super) struct Turn<'a> {
    pub(super) run: &'a Run,
    pub(super) cluster: &'a Kubernetes,
    pub(super) objects: &'a Objects,
    pub(super) contestant: Contestant,
}

impl Turn<'_> {
    pub(super) async fn take(&self) -> Result<Figures> {
        let Self { run, cluster, objects, contestant } = *self;
        let folder = tempfile::tempdir()?;
        let mut command = contestant.command(run, cluster, folder.path())?;
        objects.assign_to(contestant).await?;
        let mut first = contestant.start(&mut command);
        let written = wait_for_statuses(&cluster.api, ROUTES, objects.routes, has_status).await;
        written.with_context(|| end_of_log(&first))?;
        let bootstrap = contestant.bootstrap(run, cluster, folder.path()).await?;
        wait_until_idle(&[&first]).await?;
        first.terminate().await;
        self.after_restart(&mut command, &bootstrap).await
    }

    /// Starts the controller, and Envoy once that is ready.
    async fn start(&self, command: &mut Command, bootstrap: &str) -> Result<Started> {
        let Self { objects, contestant, .. } = *self;
        let began = Instant::now();
        let controller = contestant.start(command);
        let ready = poll("the controller to be ready", 5, async || Ok(contestant.is_ready().await)).await;
        ready.with_context(|| end_of_log(&controller))?;
        let until_ready = began.elapsed();
        let mut envoy = Envoy::start(bootstrap, ENVOY_ADMIN);
        let last = host(objects.routes - 1);
        let is_served = async || {
            ensure!(envoy.process.child().try_wait()?.is_none(), "Envoy has ended");
            Ok(http::get_with(contestant.front(), "/", &[("host", &last)]).await.0 == 200)
        };
        let served = poll("the first answer", 20, is_served).await;
        served.with_context(|| end_of_log(&controller) + &end_of_log(&envoy.process))?;
        Ok(Started { controller, envoy, times: (until_ready, began.elapsed()) })
    }

    async fn after_restart(&self, command: &mut Command, bootstrap: &str) -> Result<Figures> {
        let Self { run, objects, contestant, .. } = *self;
        let mut starts = Vec::new();
        for _ in 1..run.size(STARTS, 1) {
            let Started { mut controller, envoy, times } = self.start(command, bootstrap).await?;
            starts.push(times);
            wait_until_idle(&[&controller]).await?;
            drop(envoy);
            controller.terminate().await;
        }
        let Started { mut controller, envoy, times } = self.start(command, bootstrap).await?;
        let (until_ready, until_served) = starts.into_iter().chain([times]).unzip();
        let (until_ready, until_served) = (median(until_ready), median(until_served));
        let logs = || end_of_log(&controller) + &end_of_log(&envoy.process);

        let both = [&controller, &envoy.process];
        let mut connection = Connection::to(contestant.front()).await.map_err(|error| anyhow!(error))?;
        for n in 0..objects.routes {
            answered(&mut connection, n).await.with_context(logs)?;
        }
        // This one is not counted: it waits until the controller is the leader again.
        self.add_route(&mut connection, objects.routes, &both).await.with_context(logs)?;
        let before = both.map(Process::cpu_time);
        let began = Instant::now();
        let mut delays = Vec::new();
        for n in objects.routes + 1..objects.services {
            if delays.len() >= FEWEST_CHANGES && began.elapsed() > TIME_FOR_CHANGES {
                break;
            }
            delays.push(self.add_route(&mut connection, n, &both).await.with_context(logs)?);
        }
        let [cpu, envoy_cpu] =
            [0, 1].map(|index| both[index].cpu_time().saturating_sub(before[index]) / delays.len() as u32);
        let [peak_kib, envoy_kib] = both.map(|process| process.memory_kib("VmHWM"));
        drop(envoy);
        controller.terminate().await;
        objects.remove_added_routes(delays.len() + 1).await;
        Ok(Figures { delays, cpu, envoy_cpu, peak_kib, envoy_kib, until_ready, until_served })
    }

    /// Returns the time from the start of the write until the route answers, once all its work is done.
    async fn add_route(&self, connection: &mut Connection, n: usize, busy: &[&Process]) -> Result<Duration> {
        let api = &self.cluster.api;
        let route = route(n, n);
        let began = Instant::now();
        let arrival = async { answered(connection, n).await.map(|()| began.elapsed()) };
        let delay = tokio::join!(api.create(route.clone()), arrival).1?;
        poll("the route's status", 50, async || Ok(has_status(&api.reread(&route).await))).await?;
        wait_until_idle(busy).await?;
        sleep(PAUSE - IDLE).await;
        Ok(delay)
    }
}

/// Asks every millisecond or two at first, and then at a fiftieth of the time so far, which spares the cores.
async fn answered(connection: &mut Connection, route: usize) -> Result<()> {
    let host = host(route);
    let began = Instant::now();
    let asking = async {
        while connection.get("/", &[("host", &host)]).await.map_err(|error| anyhow!(error))?.0 != 200 {
            sleep(Duration::from_millis(1).max(began.elapsed() / 50)).await;
        }
        Ok(())
    };
    timeout(LIMIT, asking).await.with_context(|| format!("{host} never answered"))?
}

async fn poll(what: &str, every_millis: u64, mut check: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let polling = async {
        while !check().await? {
            sleep(Duration::from_millis(every_millis)).await;
        }
        Ok(())
    };
    timeout(LIMIT, polling).await.with_context(|| format!("gave up waiting for {what}"))?
}

async fn wait_until_idle(processes: &[&Process]) -> Result<()> {
    let used = || processes.iter().map(|process| process.cpu_time()).collect::<Vec<_>>();
    let is_idle = async || {
        let before = used();
        sleep(IDLE).await;
        Ok(used().into_iter().zip(before).all(|(after, before)| after.saturating_sub(before) < IDLE / 20))
    };
    poll("the controller and Envoy to be idle", 0, is_idle).await
}

fn end_of_log(process: &Process) -> String {
    let log = process.log();
    let lines: Vec<_> = log.lines().collect();
    format!("the log ends with:\n{}\n", lines[lines.len().saturating_sub(20)..].join("\n"))
}
