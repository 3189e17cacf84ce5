//! More stalled downloads and unfinished uploads than Envoy has memory for.

use std::path::Path;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use super::callers::{self, Grpc};
use super::fixture::{Defaults, EnvoyFixture, ServiceShape};
use crate::until;

pub const MAX_HEAP_MIB: u64 = 128;
/// Each kind asks for about 1 MiB of buffers or more.
const OF_EACH_KIND: usize = 500;

pub struct FloodResult {
    pub peak_mib: u64,
    /// The streams that the overload manager reset, and the requests and connections that it refused or ended.
    pub shed: u64,
}

/// Returns once Envoy serves again.
pub async fn run(steerway: &Path, defaults: Defaults) -> FloodResult {
    let flags = ["--max-heap-mib", &MAX_HEAP_MIB.to_string()];
    let fixture = EnvoyFixture::start(steerway, defaults, &ServiceShape::of("http2", 1), &flags).await;
    let _backends = fixture.backends(0..1).await;
    let listener = fixture.listener();
    let mut flood = JoinSet::new();
    let client = Grpc::to(listener).await;
    let mut schedule = tokio::time::interval(Duration::from_millis(10));
    let body = bytes::Bytes::from(vec![0; 1_000_000]);
    for _ in 0..OF_EACH_KIND {
        schedule.tick().await;
        let client = client.clone();
        let body = body.clone();
        flood.spawn(async move {
            let _download = client.start("/Flood", &[]).await?;
            std::future::pending::<Result<(), crate::http::Error>>().await
        });
        flood.spawn(async move {
            let mut upload = TcpStream::connect(listener).await?;
            upload.write_all(b"POST /Hang HTTP/1.1\r\nhost: x\r\ncontent-length: 2000000\r\n\r\n").await?;
            upload.write_all(&body).await?;
            std::future::pending().await
        });
    }
    tokio::time::sleep(Duration::from_secs(5)).await;
    flood.shutdown().await;
    until("Envoy to serve again", async || {
        callers::is_served(callers::DEADLINE, callers::get(listener, &[])).await
    })
    .await;
    let mut shed = 0;
    for stat in ["reset_high_memory_stream.count", "downstream_rq_overload_close", "shed_load_count"] {
        shed += fixture.envoy.stat(stat).await;
    }
    FloodResult { peak_mib: fixture.envoy.process.memory_kib("VmHWM") >> 10, shed }
}
