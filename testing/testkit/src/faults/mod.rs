//! Faults of backends and callers behind real Envoy. The tests judge them, and the benchmark compares.

pub mod callers;
pub mod flood;
pub mod peers;
pub mod rig;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::RwLock;
use tokio::time::{sleep, timeout};

pub use self::callers::Tally;
use self::callers::{DEADLINE, Grpc, get, is_served, steadily, upload, websocket};
use self::peers::{ClosesWhenReused, Freezable};
pub use self::rig::Defaults;
use self::rig::{MIRROR_PORT, Rig, SPARE_PORT, Shape};
use crate::backend::Backend;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    BlackHole,
    BlackHoleWithoutDeadlines,
    Freeze,
    RollingRestart,
    RollingRestartOfTwo,
    RollingRestartBehindTcp,
    RefusalAmongBusyBackends,
    ErrorsAmongBusyBackends,
    PrimariesRefuse,
    PrimariesRefuseBehindTcp,
    StalledStreams,
    Surge,
    WebSockets,
    IdleClose,
    FrozenMirror,
    FrozenHttp2Mirror,
}

impl Fault {
    pub const ALL: [Self; 16] = [
        Self::BlackHole,
        Self::BlackHoleWithoutDeadlines,
        Self::Freeze,
        Self::RollingRestart,
        Self::RollingRestartOfTwo,
        Self::RollingRestartBehindTcp,
        Self::RefusalAmongBusyBackends,
        Self::ErrorsAmongBusyBackends,
        Self::PrimariesRefuse,
        Self::PrimariesRefuseBehindTcp,
        Self::StalledStreams,
        Self::Surge,
        Self::WebSockets,
        Self::IdleClose,
        Self::FrozenMirror,
        Self::FrozenHttp2Mirror,
    ];

    /// The most requests that it may cost with Steerway's defaults.
    pub fn target(self) -> usize {
        match self {
            Self::BlackHole | Self::BlackHoleWithoutDeadlines => 20,
            Self::Freeze => 60,
            // Ten for each ejection. Round robin would lose 1,000.
            Self::ErrorsAmongBusyBackends => 200,
            _ => 0,
        }
    }

    fn shape(self) -> Shape {
        match self {
            Self::BlackHole | Self::BlackHoleWithoutDeadlines => Shape::of("grpc", 3),
            Self::RollingRestartOfTwo => Shape::of("http", 2),
            Self::RollingRestartBehindTcp => Shape { is_tcp: true, ..Shape::of("tcp", 3) },
            Self::PrimariesRefuse => Shape { has_spare: true, ..Shape::of("http", 5) },
            Self::PrimariesRefuseBehindTcp => Shape { has_spare: true, is_tcp: true, ..Shape::of("http", 5) },
            Self::StalledStreams => Shape::of("grpc", 1),
            Self::IdleClose => Shape::of("http", 1),
            Self::FrozenMirror => Shape { has_mirror: true, ..Shape::of("http", 1) },
            Self::FrozenHttp2Mirror => Shape { has_mirror: true, ..Shape::of("http2", 1) },
            _ => Shape::of("http", 3),
        }
    }

    pub async fn run(self, steerway: &Path, defaults: Defaults) -> Tally {
        let shape = self.shape();
        let rig = Rig::start(steerway, defaults, &shape, &[]).await;
        match self {
            Self::BlackHole => black_hole(&rig, &[("grpc-timeout", "2S")], DEADLINE).await,
            // Longer than it takes to notice a dead peer.
            Self::BlackHoleWithoutDeadlines => black_hole(&rig, &[], Duration::from_secs(20)).await,
            Self::Freeze => freeze(&rig).await,
            Self::RollingRestart | Self::RollingRestartOfTwo | Self::RollingRestartBehindTcp => {
                rolling_restart(&rig, &shape).await
            }
            Self::RefusalAmongBusyBackends => among_busy_backends(&rig, false).await,
            Self::ErrorsAmongBusyBackends => among_busy_backends(&rig, true).await,
            Self::PrimariesRefuse | Self::PrimariesRefuseBehindTcp => {
                let _spare = Backend::on((rig.ip, SPARE_PORT).into(), "", None).await;
                gets(&rig, 10).await
            }
            Self::StalledStreams => stalled_streams(&rig).await,
            Self::Surge => surge(&rig).await,
            Self::WebSockets => websockets(&rig).await,
            Self::IdleClose => idle_close(&rig).await,
            Self::FrozenMirror | Self::FrozenHttp2Mirror => frozen_mirror(&rig).await,
        }
    }
}

async fn gets(rig: &Rig, seconds: u64) -> Tally {
    steadily(seconds, DEADLINE, || get(rig.listener(), &[])).await
}

async fn black_hole(rig: &Rig, metadata: &'static [(&str, &str)], patience: Duration) -> Tally {
    let (backends, client) = (rig.backends(0..3).await, Grpc::to(rig.listener()).await);
    let calls = |seconds| steadily(seconds, patience, || client.clone().call(metadata));
    calls(1).await;
    backends[0].swallow_packets(true);
    calls(30).await
}

async fn freeze(rig: &Rig) -> Tally {
    let (mut first, _others) = (Freezable::on(rig.endpoint(0)).await, rig.backends(1..3).await);
    gets(rig, 1).await;
    first.freeze();
    gets(rig, 30).await
}

/// Each is down for 3 s, and the next goes down as soon as it is back.
async fn rolling_restart(rig: &Rig, &Shape { endpoints, is_tcp, .. }: &Shape) -> Tally {
    let mut backends = rig.backends(0..endpoints).await;
    // A TCP proxy cannot repeat what a backend has taken, so behind one a backend stops between two requests.
    let (calm, listener) = (Arc::new(RwLock::new(())), rig.listener());
    let call = || {
        let calm = calm.clone();
        async move {
            let _busy = if is_tcp { Some(calm.read().await) } else { None };
            get(listener, &[]).await
        }
    };
    let restarts = async {
        sleep(Duration::from_secs(1)).await;
        for index in 0..endpoints {
            let idle = calm.write().await;
            backends.remove(0).stop().await;
            drop(idle);
            sleep(Duration::from_secs(3)).await;
            backends.extend(rig.backends(index..index + 1).await);
        }
    };
    tokio::join!(steadily(3 * u64::from(endpoints) + 6, DEADLINE, call), restarts).0
}

/// The backend that fails has the fewest requests under way.
async fn among_busy_backends(rig: &Rig, answers: bool) -> Tally {
    let _busy = rig.backends(1..3).await;
    let _held = join_all((0..30).map(|_| websocket(rig.listener()))).await;
    let failing = rig.backends(0..u16::from(answers)).await;
    failing.iter().for_each(|backend| backend.fail_next(usize::MAX));
    gets(rig, 30).await
}

async fn stalled_streams(rig: &Rig) -> Tally {
    let (_backends, mut stalled) = (rig.backends(0..1).await, Vec::new());
    for _ in 0..60 {
        stalled.push(timeout(DEADLINE, Grpc::to(rig.listener()).await.start("/Flood", &[])).await);
    }
    // Envoy has a pool for each worker, and a connection stays with one.
    let clients = join_all((0..8).map(|_| Grpc::to(rig.listener()))).await;
    steadily(10, DEADLINE, || clients[fastrand::usize(..clients.len())].clone().call(&[])).await
}

/// The requests after the surge count as lost if the new endpoint gets less than a tenth of them.
async fn surge(rig: &Rig) -> Tally {
    let backends = rig.backends(0..4).await;
    let slow = || is_served(crate::PATIENCE, get(rig.listener(), &[("x-delay-ms", "5000")]));
    let surge = Tally::of(join_all((0..3000).map(|_| slow())).await);
    rig.change(&Shape::of("http", 4));
    let lists_it = async || crate::http::get(rig.envoy.admin, "/clusters").await.1.contains(":9003::");
    crate::until("the new endpoint", lists_it).await;
    let afterwards = gets(rig, 3).await;
    let is_starved = backends[3].requests() < afterwards.sent / 10;
    surge.and(if is_starved { Tally { lost: afterwards.sent, ..afterwards } } else { afterwards })
}

async fn websockets(rig: &Rig) -> Tally {
    let (_backends, mut held) = (rig.backends(0..3).await, Vec::new());
    for _ in 0..11 {
        held.extend(join_all((0..100).map(|_| timeout(DEADLINE, websocket(rig.listener())))).await);
    }
    Tally::of(held.iter().map(|socket| matches!(socket, Ok(Ok(_))))).and(gets(rig, 3).await)
}

async fn idle_close(rig: &Rig) -> Tally {
    let (_backend, mut served) = (ClosesWhenReused::on(rig.endpoint(0)).await, Vec::new());
    for _ in 0..300 {
        served.push(is_served(DEADLINE, get(rig.listener(), &[])).await);
    }
    Tally::of(served)
}

/// Each upload is more than the sockets and windows on the way to the mirror hold.
async fn frozen_mirror(rig: &Rig) -> Tally {
    let (_backends, mut mirror) =
        (rig.backends(0..1).await, Freezable::on((rig.ip, MIRROR_PORT).into()).await);
    let (mut served, each) = (Vec::new(), || is_served(DEADLINE, upload(rig.listener(), 30 << 20)));
    each().await;
    mirror.freeze();
    for _ in 0..10 {
        served.push(each().await);
    }
    Tally::of(served)
}
