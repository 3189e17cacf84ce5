//! A layer with which a server reports its load to its clients (ORCA, gRFC A51).

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use base64::Engine;
use bytes::Bytes;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue};
use http_body::Frame;
use parking_lot::Mutex;
use prost::Message;
use tokio::time::Instant;
use tonic::Status;
use tonic::body::Body;
use tower::BoxError;

use crate::orca_report::{BINARY_METADATA, OrcaLoadReport, OrcaLoadReportRequest, STREAM_PATH, TRAILER};

/// The time over which rates are measured, and so the shortest interval between out-of-band reports.
const WINDOW: Duration = Duration::from_secs(1);

/// Reports a server's load in the trailers of each call, and to clients that ask for it out of band.
///
/// It measures the calls and the errors in each second, and the process's use of the CPU. Clones report the same load.
///
/// ```no_run
/// # let (_, health) = tonic_health::server::health_reporter();
/// let orca = steerway_tonic::OrcaLayer::new();
/// // Or `tonic::transport::Server::builder().layer(orca)`.
/// let service = tower::Layer::layer(&orca, health);
/// ```
#[derive(Debug, Clone, Default)]
pub struct OrcaLayer(Arc<LoadMeter>);

impl OrcaLayer {
    /// Starts to measure.
    pub fn new() -> Self {
        Self::default()
    }

    /// How busy the server is by a measure of its own, where 1 is fully. Clients then use it in place of the CPU's
    /// utilization, until it is set to 0.
    pub fn set_application_utilization(&self, utilization: f64) {
        self.0.application_utilization.store(utilization.max(0.0).to_bits(), Relaxed);
    }
}

impl<S> tower::Layer<S> for OrcaLayer {
    type Service = OrcaService<S>;

    fn layer(&self, inner: S) -> OrcaService<S> {
        OrcaService { inner, meter: self.0.clone() }
    }
}

/// A service behind an [`OrcaLayer`].
#[derive(Debug, Clone)]
pub struct OrcaService<S> {
    inner: S,
    meter: Arc<LoadMeter>,
}

impl<S, B> tower::Service<http::Request<Body>> for OrcaService<S>
where
    S: tower::Service<http::Request<Body>, Response = http::Response<B>>,
    S::Future: Send + 'static,
    B: http_body::Body<Data = Bytes> + Send + 'static,
    B::Error: Into<BoxError>,
{
    type Response = http::Response<Body>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(cx)
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let meter = self.meter.clone();
        if request.uri().path() == STREAM_PATH {
            return Box::pin(async move { Ok(meter.stream_reports(request).await) });
        }
        let response = self.inner.call(request);
        let mut call = MeteredCall { meter, has_failed: true };
        Box::pin(async move {
            let mut response = response.await?;
            if response.headers().contains_key("grpc-status") {
                call.finish(response.headers_mut());
                return Ok(response.map(Body::new));
            }
            // A client that leaves a stream once it has begun is no error of the server.
            call.has_failed = false;
            Ok(response.map(|body| Body::new(ReportingBody { body: Body::new(body), call })))
        })
    }
}

/// Counts a call when it is dropped, since one that times out has no trailers.
struct MeteredCall {
    meter: Arc<LoadMeter>,
    has_failed: bool,
}

impl MeteredCall {
    fn finish(&mut self, trailers: &mut HeaderMap) {
        self.has_failed = trailers.get("grpc-status").is_none_or(|status| status != "0");
        if let Some(report) = self.meter.current_window().trailer.clone() {
            trailers.entry(TRAILER).or_insert(report);
        }
    }
}

impl Drop for MeteredCall {
    fn drop(&mut self) {
        let mut window = self.meter.current_window();
        window.calls = window.calls.saturating_add(1);
        window.errors = window.errors.saturating_add(self.has_failed.into());
    }
}

struct ReportingBody {
    body: Body,
    call: MeteredCall,
}

impl http_body::Body for ReportingBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let polled = ready!(Pin::new(&mut self.body).poll_frame(cx));
        let mut frame = polled.transpose().inspect_err(|_| self.call.has_failed = true)?;
        if let Some(trailers) = frame.as_mut().and_then(Frame::trailers_mut) {
            self.call.finish(trailers);
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

#[derive(Debug, Default)]
struct LoadMeter {
    /// The bits of an `f64`.
    application_utilization: AtomicU64,
    window: Mutex<Window>,
}

/// The counts since `start`, and the report of the window before.
#[derive(Debug)]
struct Window {
    start: Instant,
    cpu_at_start: Duration,
    cores: f64,
    calls: u32,
    errors: u32,
    report: OrcaLoadReport,
    trailer: Option<HeaderValue>,
}

impl Default for Window {
    fn default() -> Self {
        Self {
            start: Instant::now(),
            cpu_at_start: cpu_time(),
            cores: std::thread::available_parallelism().map_or(1, usize::from) as f64,
            calls: 0,
            errors: 0,
            report: OrcaLoadReport::default(),
            trailer: None,
        }
    }
}

fn cpu_time() -> Duration {
    rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime).try_into().unwrap_or_default()
}

impl LoadMeter {
    fn current_window(&self) -> parking_lot::MutexGuard<'_, Window> {
        let now = Instant::now();
        let mut window = self.window.lock();
        if now >= window.start + WINDOW {
            let cpu = cpu_time();
            let seconds = (now - std::mem::replace(&mut window.start, now)).as_secs_f64();
            let cpu_seconds =
                cpu.saturating_sub(std::mem::replace(&mut window.cpu_at_start, cpu)).as_secs_f64();
            window.report = OrcaLoadReport {
                cpu_utilization: cpu_seconds / seconds / window.cores,
                rps_fractional: f64::from(std::mem::take(&mut window.calls)) / seconds,
                eps: f64::from(std::mem::take(&mut window.errors)) / seconds,
                application_utilization: f64::from_bits(self.application_utilization.load(Relaxed)),
            };
            window.trailer = BINARY_METADATA.encode(window.report.encode_to_vec()).try_into().ok();
        }
        window
    }

    async fn stream_reports(self: Arc<Self>, request: http::Request<Body>) -> http::Response<Body> {
        type Reports = BoxStream<'static, Result<OrcaLoadReport, Status>>;

        let handler = tower::service_fn(|request: tonic::Request<OrcaLoadReportRequest>| {
            let asked = request.into_inner().report_interval.unwrap_or_default();
            let interval = Duration::from_secs(asked.seconds.try_into().unwrap_or(0)).max(WINDOW);
            let reports = stream::unfold((self.clone(), Duration::ZERO), move |(meter, wait)| async move {
                tokio::time::sleep(wait).await;
                let report = meter.current_window().report.clone();
                Some((Ok(report), (meter, interval)))
            });
            std::future::ready(Ok::<tonic::Response<Reports>, Status>(tonic::Response::new(reports.boxed())))
        });
        tonic::server::Grpc::new(tonic_prost::ProstCodec::default()).server_streaming(handler, request).await
    }
}

#[cfg(test)]
mod tests {
    use tower::{Layer, Service};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_call_that_is_never_answered_counts_as_an_error() {
        let orca = OrcaLayer::new();
        let mut service =
            orca.layer(tower::service_fn(|_| std::future::pending::<Result<http::Response<Body>, Status>>()));
        drop(service.call(http::Request::new(Body::empty())));
        tokio::time::advance(WINDOW).await;
        let report = orca.0.current_window().report.clone();
        assert_eq!((report.rps_fractional, report.eps), (1.0, 1.0));
    }
}
