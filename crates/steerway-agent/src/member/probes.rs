//! Runs the kubelet's probes and hooks for it. It has no certificate, so the sidecar would refuse them.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use axum::body::Body;
use axum::extract::Path;
use axum::routing::{MethodRouter, get};
use http::header::LOCATION;
use http::{Request, Response, StatusCode, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper_util::rt::{TokioExecutor, TokioIo};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::Deserialize;
use steerway_net::{Io, connect_with_priority, unverified_tls};
use steerway_runtime::http1;
use steerway_util::mesh::APPLICATION_PRIORITY;
use steerway_xds::internal::{PREFIX, framed, put_bytes};
use tokio_util::task::AbortOnDropHandle;

/// A hook has no timeout of its own. The admin port ends a connection after this anyway.
const HOOK_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_RESPONSE_BYTES: usize = 10 << 10;
const MAX_REDIRECTS: usize = 10;
const NOT_IN_URIS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
/// A `HealthCheckResponse` with the status `SERVING`.
const SERVING: [u8; 2] = [0x08, 0x01];

#[derive(Debug, Clone, Default)]
pub struct Probes {
    by_name: Arc<HashMap<String, Probe>>,
    pod_ip: Option<IpAddr>,
}

/// The fields are those of Kubernetes.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Probe {
    kind: String,
    port: u16,
    timeout_seconds: Option<u64>,
    path: String,
    scheme: String,
    http_headers: Vec<Header>,
    service: String,
}

#[derive(Debug, Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl Probes {
    pub fn parse(json: &str, pod_ip: IpAddr) -> Result<Self, serde_json::Error> {
        Ok(Self { by_name: Arc::new(serde_json::from_str(json)?), pod_ip: Some(pod_ip) })
    }

    pub(crate) fn route(self) -> MethodRouter {
        get(async move |Path(name): Path<String>| {
            let Some((probe, ip)) = self.by_name.get(&name).zip(self.pod_ip) else {
                return (StatusCode::NOT_FOUND, "there is no such probe\n".into());
            };
            let limit = probe.timeout_seconds.map_or(HOOK_TIMEOUT, Duration::from_secs).min(HOOK_TIMEOUT);
            let outcome = tokio::time::timeout(limit, probe.run((ip, probe.port).into())).await;
            match outcome.context("the application does not answer").flatten() {
                Ok(()) => (StatusCode::OK, String::new()),
                Err(error) => (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}\n")),
            }
        })
    }
}

async fn connect(at: SocketAddr) -> Result<Box<dyn Io>> {
    let socket = connect_with_priority(at, Some(APPLICATION_PRIORITY)).await;
    Ok(Box::new(socket.context("cannot connect to the application")?))
}

/// Where an HTTP probe asks.
struct Target {
    is_https: bool,
    at: SocketAddr,
    path: String,
}

impl Target {
    /// `None` for another host, where the kubelet does not follow either.
    fn redirected(&self, location: &str) -> Option<Self> {
        let location = location.split('#').next()?;
        if !location.split('?').next()?.contains("//") {
            let own = self.path.split('?').next()?;
            let base = match location.bytes().next()? {
                b'/' => "",
                b'?' => own,
                _ => own.trim_end_matches(|sign| sign != '/'),
            };
            return Some(Self { path: format!("{base}{location}"), ..*self });
        }
        let url: Uri = location.parse().ok()?;
        let ip: IpAddr = url.host()?.trim_matches(['[', ']']).parse().ok()?;
        let is_https = url.scheme_str()? == "https";
        let at = (ip, url.port_u16().unwrap_or(if is_https { 443 } else { 80 })).into();
        let path = url.path_and_query()?.to_string();
        (ip == self.at.ip()).then_some(Self { is_https, at, path })
    }
}

impl Probe {
    async fn run(&self, at: SocketAddr) -> Result<()> {
        match &*self.kind {
            "tcpSocket" => connect(at).await.map(drop),
            "grpc" => self.check_grpc(connect(at).await?, at).await,
            _ => self.check_http(at).await,
        }
    }

    async fn check_http(&self, at: SocketAddr) -> Result<()> {
        let path = format!("/{}", self.path.strip_prefix('/').unwrap_or(&self.path));
        let mut target = Target { is_https: self.scheme == "HTTPS", at, path };
        for _ in 0..MAX_REDIRECTS {
            let (head, body) = self.get(&target).await?.into_parts();
            let location = head.headers.get(LOCATION).filter(|_| head.status.is_redirection());
            if let Some(next) = location.and_then(|location| target.redirected(location.to_str().ok()?)) {
                target = next;
                continue;
            }
            // A hook may send its headers, and then do its work.
            match Limited::new(body, MAX_RESPONSE_BYTES).collect().await {
                Err(error) if !error.is::<LengthLimitError>() => bail!("its answer broke off: {error}"),
                _ if head.status.is_success() || head.status.is_redirection() => return Ok(()),
                _ => bail!("the application answers {}", head.status),
            }
        }
        bail!("the application has redirected {MAX_REDIRECTS} times")
    }

    async fn get(&self, Target { is_https, at, path }: &Target) -> Result<Response<Body>> {
        let mut request = Request::get(utf8_percent_encode(path, NOT_IN_URIS).to_string());
        for Header { name, value } in &self.http_headers {
            request = request.header(name, value);
        }
        let mut request = request.body(String::new())?;
        for (name, value) in
            [("host", &*at.to_string()), ("user-agent", "kube-probe/steerway"), ("accept", "*/*")]
        {
            request.headers_mut().entry(name).or_insert(value.parse()?);
        }
        let io = connect(*at).await?;
        // The kubelet verifies no certificate either.
        http1::stream(if *is_https { unverified_tls(io, at.ip()).await? } else { io }, request).await
    }

    async fn check_grpc(&self, io: Box<dyn Io>, at: SocketAddr) -> Result<()> {
        let (mut sender, connection) =
            hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(io)).await?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let mut message = Vec::new();
        put_bytes(&mut message, 1, self.service.as_bytes());
        let request = Request::post(format!("http://{at}/grpc.health.v1.Health/Check"));
        let request = request.header("content-type", "application/grpc").header("te", "trailers");
        let response = sender.send_request(request.body(Body::from(framed(&message)))?).await?;
        let body = axum::body::to_bytes(Body::new(response.into_body()), MAX_RESPONSE_BYTES).await?;
        ensure!(body.get(PREFIX..) == Some(&SERVING[..]), "the application's health is not SERVING");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use axum::response::Redirect;
    use futures_util::stream;

    use super::*;

    #[tokio::test]
    async fn an_http_probe_ends_as_the_kubelets_would() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let at = listener.local_addr().unwrap();
        let to = |location: String| get(async move || Redirect::temporary(&location));
        let cut_off = async || {
            let chunks = stream::unfold(true, async |is_first| {
                tokio::task::yield_now().await;
                Some((if is_first { Ok("a") } else { Err("it has failed") }, false))
            });
            Body::from_stream(chunks)
        };
        let application = axum::Router::new()
            .route("/health%20check", get("well"))
            .route("/v1/broken", get(StatusCode::INTERNAL_SERVER_ERROR))
            .route("/v1/relative", to("broken".into()))
            .route("/absolute", to(format!("http://{at}/v1/relative")))
            .route("/elsewhere", to("http://login.test/v1/broken".into()))
            .route("/loop", to("/loop".into()))
            .route("/cut-off", get(cut_off));
        let _server = AbortOnDropHandle::new(tokio::spawn(async move {
            steerway_runtime::admin_port::serve(Box::new(listener), application).await;
        }));
        for (path, passes) in [
            ("health check", true),
            ("/elsewhere", true),
            ("/absolute", false),
            ("/loop", false),
            ("/cut-off", false),
        ] {
            let outcome = Probe { path: path.into(), ..Probe::default() }.run(at).await;
            assert_eq!(outcome.is_ok(), passes, "{path}: {outcome:?}");
        }
    }
}
