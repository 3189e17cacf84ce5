//! The Pods' logs, and the port on which the API server asks for them.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::Full;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use k8s_openapi::jiff::Timestamp;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::certs::Authority;
use crate::kubernetes::Api;
use crate::kubernetes::addresses::{HOST, NODE};
use crate::kubernetes::objects::text;

const PORT: u16 = 10250;

#[derive(Clone)]
pub(super) struct Logs {
    folder: PathBuf,
    /// By `NAMESPACE/NAME`.
    of_pods: Arc<Mutex<HashMap<String, Log>>>,
}

struct Log {
    path: PathBuf,
    /// How many bytes had been written by each time.
    lengths: Vec<(Timestamp, usize)>,
}

fn key(meta: &Value) -> String {
    format!("{}/{}", text(&meta["namespace"]), text(&meta["name"]))
}

impl Logs {
    pub(super) fn kept_in(folder: &Path) -> Self {
        Self { folder: folder.into(), of_pods: Arc::default() }
    }

    pub(super) fn create(&self, meta: &Value) -> NamedTempFile {
        let file = self.file(&key(meta));
        self.of_pods.lock().insert(key(meta), Log { path: file.path().into(), lengths: Vec::new() });
        file
    }

    /// The log of a container after the first, which the API server cannot ask for.
    pub(super) fn create_beside(&self, meta: &Value, container: &str) -> NamedTempFile {
        self.file(&format!("{}.{container}", key(meta)))
    }

    fn file(&self, name: &str) -> NamedTempFile {
        let prefix = format!("{}.", name.replace('/', "."));
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix).suffix(".log").disable_cleanup(true).tempfile_in(&self.folder).unwrap()
    }

    /// Lines carry no time, so they are dated by when they were first seen.
    pub(super) fn note_length(&self, meta: &Value) {
        if let Some(log) = self.of_pods.lock().get_mut(&key(meta)) {
            let length = fs::metadata(&log.path).unwrap().len() as usize;
            if log.lengths.last().is_none_or(|&(_, last)| last != length) {
                log.lengths.push((Timestamp::now(), length));
            }
        }
    }

    pub(super) fn log_error(&self, error: &str) {
        let file = fs::File::options().create(true).append(true).open(self.folder.join("kubelet.log"));
        writeln!(file.unwrap(), "{} {error}", Timestamp::now()).unwrap();
    }

    pub(super) fn of_any_namespace(&self, pod: &str) -> String {
        let logs = self.of_pods.lock();
        let log = logs.iter().find(|(key, _)| key.split_once('/').is_some_and(|(_, name)| name == pod));
        log.and_then(|(_, log)| fs::read_to_string(&log.path).ok()).unwrap_or_default()
    }

    /// Tells the API server where to ask. The future answers it.
    pub(super) async fn serve(&self, api: &Api) -> impl Future<Output = ()> + use<> {
        let listener = TcpListener::bind((HOST, PORT)).await.unwrap();
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}});
        let status = json!({
            "addresses": [{"type": "InternalIP", "address": HOST}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
        });
        api.set_status(&node, status).await.unwrap();
        let logs = self.clone();
        let tls = Authority::named("kubelet").acceptor(NODE);
        async move {
            let mut connections = JoinSet::<Result<(), crate::http::Error>>::new();
            while let Ok((socket, _)) = listener.accept().await {
                let logs = logs.clone();
                let handshake = tls.accept(socket);
                let service =
                    hyper::service::service_fn(move |request| std::future::ready(logs.answer(&request)));
                connections.spawn(async move {
                    let io = TokioIo::new(handshake.await?);
                    auto::Builder::new(TokioExecutor::new()).serve_connection(io, service).await
                });
            }
        }
    }

    /// For `/containerLogs/NAMESPACE/POD/CONTAINER`, with or without `sinceTime`.
    fn answer<B>(&self, request: &Request<B>) -> http::Result<Response<Full<Bytes>>> {
        let uri = request.uri();
        let logs = self.of_pods.lock();
        let pod = uri.path().strip_prefix("/containerLogs/").and_then(|rest| rest.rsplit_once('/'));
        let Some(log) = pod.and_then(|(key, _)| logs.get(key)) else {
            return Response::builder().status(404).body(Full::default());
        };
        let since = uri.query().and_then(|all| all.split('&').find_map(|one| one.strip_prefix("sinceTime=")));
        let since: Timestamp = since
            .map_or(Timestamp::MIN, |time| percent_decode_str(time).decode_utf8_lossy().parse().unwrap());
        let older = log.lengths.iter().rfind(|(at, _)| *at < since).map_or(0, |&(_, length)| length);
        Response::builder().body(Bytes::from(fs::read(&log.path).unwrap()).slice(older..).into())
    }
}
