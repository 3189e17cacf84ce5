//! The port on which the API server asks for logs and runs commands.

use std::sync::Arc;

use http::{Request, Response};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::exec;
use super::node::NodeState;
use crate::certs::Authority;
use crate::kubernetes::addresses::{HOST, NODE};

const PORT: u16 = 10250;

/// Tells the API server where to ask. The future answers it.
pub(super) async fn serve(node: Arc<NodeState>) -> impl Future<Output = ()> {
    let listener = TcpListener::bind((HOST, PORT)).await.unwrap();
    let object = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE}});
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": HOST}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
    });
    node.api.set_status(&object, status).await.unwrap();
    let tls = Authority::named("kubelet").acceptor(NODE);
    async move {
        let mut connections = JoinSet::<Result<(), crate::http::Error>>::new();
        while let Ok((socket, _)) = listener.accept().await {
            let node = node.clone();
            let handshake = tls.accept(socket);
            let service = hyper::service::service_fn(move |request: Request<Incoming>| {
                let path = request.uri().path().to_owned();
                std::future::ready(
                    match path.rsplit_once('/').and_then(|(rest, _container)| rest[1..].split_once('/')) {
                        Some(("containerLogs", pod)) => node.logs.answer(pod, request.uri()),
                        Some(("exec", pod)) => exec::answer(&node, pod, request),
                        _ => Response::builder().status(404).body(Full::default()),
                    },
                )
            });
            connections.spawn(async move {
                let io = TokioIo::new(handshake.await?);
                auto::Builder::new(TokioExecutor::new()).serve_connection_with_upgrades(io, service).await
            });
        }
    }
}
