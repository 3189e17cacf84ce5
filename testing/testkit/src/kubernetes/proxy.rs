//! A plain HTTP proxy in front of the API server, which records requests and can inject faults.

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::Api;
use crate::http::Error;

/// What happens to the requests whose URL has some text.
#[derive(Clone)]
pub enum ApiFault {
    /// Requests wait until the fault is changed.
    Hold,
    /// Requests get 429, with this `Retry-After`.
    Throttle(u32),
    /// One text is replaced by another in the responses.
    Replace(&'static str, &'static str),
}

struct ProxyState {
    api: Api,
    requests: Mutex<Vec<String>>,
    fault: watch::Sender<Option<(&'static str, ApiFault)>>,
    cut: watch::Sender<()>,
}

pub struct ApiProxy {
    pub address: SocketAddr,
    shared: Arc<ProxyState>,
    _task: JoinSet<()>,
}

impl ApiProxy {
    pub async fn before(api: &Api) -> Self {
        let (listener, address) = crate::net::listen().await;
        let mut task = JoinSet::new();
        let cut = Default::default();
        let shared = Arc::new(ProxyState {
            api: api.clone(),
            requests: Default::default(),
            fault: Default::default(),
            cut,
        });
        let state = shared.clone();
        task.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                let state = state.clone();
                let mut cut = state.cut.subscribe();
                let service = hyper::service::service_fn(move |request| forward(state.clone(), request));
                let connection = hyper::server::conn::http1::Builder::new()
                    .serve_connection(TokioIo::new(socket), service);
                connections.spawn(async move {
                    tokio::select! {
                        _ = connection => {}
                        _ = cut.changed() => {}
                    }
                });
            }
        });
        Self { address, shared, _task: task }
    }

    pub fn set_fault(&self, fault: Option<(&'static str, ApiFault)>) {
        self.shared.fault.send_replace(fault);
    }

    /// Closes the connections that it has.
    pub fn cut(&self) {
        self.shared.cut.send_replace(());
    }

    /// The URLs so far that have this text.
    pub fn requests(&self, text: &str) -> Vec<String> {
        self.shared.requests.lock().iter().filter(|url| url.contains(text)).cloned().collect()
    }
}

async fn forward(
    shared: Arc<ProxyState>,
    request: Request<Incoming>,
) -> Result<Response<UnsyncBoxBody<Bytes, Error>>, Error> {
    let (mut head, body) = request.into_parts();
    let url = head.uri.to_string();
    shared.requests.lock().push(url.clone());
    let own = |fault: &Option<(&str, ApiFault)>| {
        fault.clone().filter(|(text, _)| url.contains(text)).map(|(_, fault)| fault)
    };
    let mut faults = shared.fault.subscribe();
    let fault = own(&*faults.wait_for(|fault| !matches!(own(fault), Some(ApiFault::Hold))).await?);
    if let Some(ApiFault::Throttle(seconds)) = fault {
        let body = Full::default().map_err(Error::from).boxed_unsync();
        return Ok(Response::builder().status(429).header("retry-after", seconds).body(body)?);
    }
    head.headers.remove("host");
    let request = Request::from_parts(head, body.collect().await?.to_bytes().to_vec().into());
    let (mut head, body) = shared.api.0.send(request).await?.into_parts();
    head.headers.remove("content-length");
    let edit = move |chunk: Bytes| match fault {
        Some(ApiFault::Replace(old, new)) => String::from_utf8_lossy(&chunk).replace(old, new).into(),
        _ => chunk,
    };
    let body = body.map_frame(move |frame| frame.map_data(&edit)).map_err(Error::from);
    Ok(Response::from_parts(head, body.boxed_unsync()))
}
