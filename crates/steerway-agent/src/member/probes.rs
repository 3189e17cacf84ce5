//! Runs the kubelet's probes and hooks for it. It has no certificate, so the sidecar would refuse them.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use axum::body::Body;
use axum::extract::Path;
use axum::routing::{MethodRouter, get};
use http::{Request, StatusCode};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde::Deserialize;
use steerway_net::{Io, connect_with_priority, unverified_tls};
use steerway_runtime::http1;
use steerway_util::mesh::APPLICATION_PRIORITY;
use steerway_xds::internal::{PREFIX, framed, put_bytes};
use tokio_util::task::AbortOnDropHandle;

/// A hook has no timeout of its own. The admin port ends a connection after this anyway.
const HOOK_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_RESPONSE_BYTES: usize = 10 << 10;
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

impl Probe {
    async fn run(&self, at: SocketAddr) -> Result<()> {
        let socket = connect_with_priority(at, Some(APPLICATION_PRIORITY))
            .await
            .context("cannot connect to the application")?;
        match &*self.kind {
            "tcpSocket" => Ok(()),
            "grpc" => self.check_grpc(Box::new(socket), at).await,
            // The kubelet verifies no certificate either.
            _ if self.scheme == "HTTPS" => {
                self.get(unverified_tls(Box::new(socket), at.ip()).await?, at).await
            }
            _ => self.get(Box::new(socket), at).await,
        }
    }

    async fn get(&self, io: Box<dyn Io>, at: SocketAddr) -> Result<()> {
        let mut request = Request::get(format!("/{}", self.path.strip_prefix('/').unwrap_or(&self.path)));
        for Header { name, value } in &self.http_headers {
            request = request.header(name, value);
        }
        let mut request = request.body(String::new())?;
        for (name, value) in
            [("host", &*at.to_string()), ("user-agent", "kube-probe/steerway"), ("accept", "*/*")]
        {
            request.headers_mut().entry(name).or_insert(value.parse()?);
        }
        let (status, _) = http1::stream(io, request).await?;
        ensure!(status.is_success() || status.is_redirection(), "the application answers {status}");
        Ok(())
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
