//! One `steerway serve` or `steerway agent`, on a platform of its own.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use steerway::SimulatedPlatform;
use steerway_net::{Connect, Io, Listen};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::invariants::InvariantChecker;
use crate::network::SimHost;
use crate::sources::{SimDns, SimSources};

/// The shutdown time that the manual promises, and a little.
const STOPPING: Duration = Duration::from_millis(6100);

pub(crate) struct SimProgram {
    /// For its next start.
    pub(crate) args: Vec<String>,
    pub(crate) host: SimHost,
    pub(crate) sources: SimSources,
    checker: InvariantChecker,
    running: Option<(Arc<SimPlatform>, AbortOnDropHandle<()>)>,
}

struct SimPlatform {
    host: SimHost,
    dns: Arc<SimDns>,
    files_changed: Arc<Notify>,
    stop: CancellationToken,
}

impl std::fmt::Debug for SimPlatform {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.host.fmt(f)
    }
}

impl Connect for SimPlatform {
    fn connect(&self, address: SocketAddr) -> BoxFuture<'_, std::io::Result<Box<dyn Io>>> {
        self.host.connect(address)
    }
}

impl SimulatedPlatform for SimPlatform {
    fn listen(&self, address: SocketAddr) -> Box<dyn Listen> {
        self.host.listen(address)
    }

    fn look_up<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<(Vec<IpAddr>, Duration)>> {
        Box::pin(self.dns.look_up(&self.host, name))
    }

    fn files_changed(&self) -> BoxFuture<'static, ()> {
        Box::pin(self.files_changed.clone().notified_owned())
    }

    fn shutdown_signal(&self) -> BoxFuture<'static, ()> {
        Box::pin(self.stop.clone().cancelled_owned())
    }
}

impl SimProgram {
    pub(crate) fn new(
        host: SimHost,
        sources: SimSources,
        checker: InvariantChecker,
        args: impl IntoIterator<Item = String>,
    ) -> Self {
        Self { args: args.into_iter().collect(), host, sources, checker, running: None }
    }

    /// Starts the program. It reads its files only when told to.
    pub(crate) fn start(&mut self) {
        self.checker.note_start(self.host.ip);
        let platform = Arc::new(SimPlatform {
            host: self.host.clone(),
            dns: self.sources.dns.clone(),
            files_changed: Default::default(),
            stop: Default::default(),
        });
        let line = ["steerway".into()].into_iter().chain(self.args.clone()).collect();
        let run =
            steerway::simulate(platform.clone(), self.sources.kubernetes.client_on(&self.host).into(), line);
        let checker = self.checker.clone();
        self.running = Some((platform, checker.spawn(run)));
    }

    pub(crate) fn read_files(&self) {
        self.running.iter().for_each(|(platform, _)| platform.files_changed.notify_one());
    }

    pub(crate) fn kill(&mut self) {
        self.running = None;
    }

    /// Sends SIGTERM. The returned future ends with the program.
    pub(crate) fn terminate(&mut self) -> impl Future<Output = Result<()>> + use<> {
        let running = self.running.take();
        async {
            let Some((platform, task)) = running else { return Ok(()) };
            platform.stop.cancel();
            let ended = tokio::time::timeout(STOPPING, task).await;
            Ok(ended
                .with_context(|| format!("{:?} has not ended {STOPPING:?} after SIGTERM", platform.host))??)
        }
    }
}
