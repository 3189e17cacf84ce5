//! Faults of backends and callers behind real Envoy. The tests check them, and the benchmark compares.

pub mod callers;
pub mod fixture;
pub mod flood;
pub mod peers;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::RwLock;
use tokio::time::{sleep, timeout};

pub use self::callers::RequestCounts;
use self::callers::{DEADLINE, Grpc, get, is_served, steadily, upload, websocket};
pub use self::fixture::Defaults;
use self::fixture::{EnvoyFixture, MIRROR_PORT, SPARE_PORT, ServiceShape};
use self::peers::{ClosesWhenReused, Freezable};
use crate::backend::Backend;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum BackendFault {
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

impl BackendFault {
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

    /// The most requests that the fault may cost with Steerway's defaults.
    pub fn target(self) -> usize {
        match self {
            Self::BlackHole | Self::BlackHoleWithoutDeadlines => 20,
            Self::Freeze => 60,
            // Ten for each ejection. Round robin would lose 1,000.
            Self::ErrorsAmongBusyBackends => 200,
            _ => 0,
        }
    }

    fn shape(self) -> ServiceShape {
        match self {
            Self::BlackHole | Self::BlackHoleWithoutDeadlines => ServiceShape::of("grpc", 3),
            Self::RollingRestartOfTwo => ServiceShape::of("http", 2),
            Self::RollingRestartBehindTcp => ServiceShape { is_tcp: true, ..ServiceShape::of("tcp", 3) },
            Self::PrimariesRefuse => ServiceShape { has_spare: true, ..ServiceShape::of("http", 5) },
            Self::PrimariesRefuseBehindTcp => {
                ServiceShape { has_spare: true, is_tcp: true, ..ServiceShape::of("http", 5) }
            }
            Self::StalledStreams => ServiceShape::of("grpc", 1),
            Self::IdleClose => ServiceShape::of("http", 1),
            Self::FrozenMirror => ServiceShape { has_mirror: true, ..ServiceShape::of("http", 1) },
            Self::FrozenHttp2Mirror => ServiceShape { has_mirror: true, ..ServiceShape::of("http2", 1) },
            _ => ServiceShape::of("http", 3),
        }
    }

    pub async fn run(self, steerway: &Path, defaults: Defaults) -> RequestCounts {
        let shape = self.shape();
        let fixture = EnvoyFixture::start(steerway, defaults, &shape, &[]).await;
        match self {
            Self::BlackHole => black_hole(&fixture, &[("grpc-timeout", "2S")], DEADLINE).await,
            // Longer than it takes to notice a dead peer.
            Self::BlackHoleWithoutDeadlines => black_hole(&fixture, &[], Duration::from_secs(20)).await,
            Self::Freeze => freeze(&fixture).await,
            Self::RollingRestart | Self::RollingRestartOfTwo | Self::RollingRestartBehindTcp => {
                rolling_restart(&fixture, &shape).await
            }
            Self::RefusalAmongBusyBackends => among_busy_backends(&fixture, false).await,
            Self::ErrorsAmongBusyBackends => among_busy_backends(&fixture, true).await,
            Self::PrimariesRefuse | Self::PrimariesRefuseBehindTcp => {
                let _spare = Backend::on((fixture.ip, SPARE_PORT).into(), "", None).await;
                gets(&fixture, 10).await
            }
            Self::StalledStreams => stalled_streams(&fixture).await,
            Self::Surge => surge(&fixture).await,
            Self::WebSockets => websockets(&fixture).await,
            Self::IdleClose => idle_close(&fixture).await,
            Self::FrozenMirror | Self::FrozenHttp2Mirror => frozen_mirror(&fixture).await,
        }
    }
}

async fn gets(fixture: &EnvoyFixture, seconds: u64) -> RequestCounts {
    steadily(seconds, DEADLINE, || get(fixture.listener(), &[])).await
}

async fn black_hole(
    fixture: &EnvoyFixture,
    metadata: &'static [(&str, &str)],
    limit: Duration,
) -> RequestCounts {
    let backends = fixture.backends(0..3).await;
    let client = Grpc::to(fixture.listener()).await;
    let calls = |seconds| steadily(seconds, limit, || client.clone().call(metadata));
    calls(1).await;
    backends[0].swallow_packets(true);
    calls(30).await
}

async fn freeze(fixture: &EnvoyFixture) -> RequestCounts {
    let mut first = Freezable::on(fixture.endpoint(0)).await;
    let _others = fixture.backends(1..3).await;
    gets(fixture, 1).await;
    first.freeze();
    gets(fixture, 30).await
}

/// Each backend is down for 3 s, and the next goes down as soon as it is back.
async fn rolling_restart(
    fixture: &EnvoyFixture,
    &ServiceShape { endpoints, is_tcp, .. }: &ServiceShape,
) -> RequestCounts {
    let mut backends = fixture.backends(0..endpoints).await;
    // A TCP proxy cannot repeat what a backend has taken, so behind one a backend stops between two requests.
    let calm = Arc::new(RwLock::new(()));
    let listener = fixture.listener();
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
            backends.extend(fixture.backends(index..index + 1).await);
        }
    };
    tokio::join!(steadily(3 * u64::from(endpoints) + 6, DEADLINE, call), restarts).0
}

/// The backend that fails has the fewest requests in flight.
async fn among_busy_backends(fixture: &EnvoyFixture, answers: bool) -> RequestCounts {
    let _busy = fixture.backends(1..3).await;
    let _held = join_all((0..30).map(|_| websocket(fixture.listener()))).await;
    let failing = fixture.backends(0..u16::from(answers)).await;
    failing.iter().for_each(|backend| backend.fail_next(usize::MAX));
    gets(fixture, 30).await
}

async fn stalled_streams(fixture: &EnvoyFixture) -> RequestCounts {
    let _backends = fixture.backends(0..1).await;
    let mut stalled = Vec::new();
    for _ in 0..60 {
        stalled.push(timeout(DEADLINE, Grpc::to(fixture.listener()).await.start("/Flood", &[])).await);
    }
    // Envoy has a pool for each worker, and a connection stays with one.
    let clients = join_all((0..8).map(|_| Grpc::to(fixture.listener()))).await;
    steadily(10, DEADLINE, || clients[fastrand::usize(..clients.len())].clone().call(&[])).await
}

/// The requests after the surge count as lost if the new endpoint gets less than a tenth of them.
async fn surge(fixture: &EnvoyFixture) -> RequestCounts {
    let backends = fixture.backends(0..4).await;
    let slow = || is_served(crate::WAIT_LIMIT, get(fixture.listener(), &[("x-delay-ms", "5000")]));
    let surge = RequestCounts::of(join_all((0..3000).map(|_| slow())).await);
    fixture.change(&ServiceShape::of("http", 4));
    let lists_it = async || crate::http::get(fixture.envoy.admin, "/clusters").await.1.contains(":9003::");
    crate::until("the new endpoint", lists_it).await;
    let afterwards = gets(fixture, 3).await;
    let is_starved = backends[3].requests() < afterwards.sent / 10;
    surge.and(if is_starved { RequestCounts { lost: afterwards.sent, ..afterwards } } else { afterwards })
}

async fn websockets(fixture: &EnvoyFixture) -> RequestCounts {
    let _backends = fixture.backends(0..3).await;
    let mut held = Vec::new();
    for _ in 0..11 {
        held.extend(join_all((0..100).map(|_| timeout(DEADLINE, websocket(fixture.listener())))).await);
    }
    RequestCounts::of(held.iter().map(|socket| matches!(socket, Ok(Ok(_))))).and(gets(fixture, 3).await)
}

async fn idle_close(fixture: &EnvoyFixture) -> RequestCounts {
    let _backend = ClosesWhenReused::on(fixture.endpoint(0)).await;
    let mut served = Vec::new();
    for _ in 0..300 {
        served.push(is_served(DEADLINE, get(fixture.listener(), &[])).await);
    }
    RequestCounts::of(served)
}

/// Each upload is more than the sockets and windows on the way to the mirror hold.
async fn frozen_mirror(fixture: &EnvoyFixture) -> RequestCounts {
    let _backends = fixture.backends(0..1).await;
    let mut mirror = Freezable::on((fixture.ip, MIRROR_PORT).into()).await;
    let mut served = Vec::new();
    let each = || is_served(DEADLINE, upload(fixture.listener(), 30 << 20));
    each().await;
    mirror.freeze();
    for _ in 0..10 {
        served.push(each().await);
    }
    RequestCounts::of(served)
}
