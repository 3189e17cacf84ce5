//! The status methods on the xDS port: local status and rollouts for peers, and CSDS.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::routing::{MethodRouter, post};
use bytes::Bytes;
use futures_util::stream::try_unfold;
use steerway_net::{DialTarget, PeerAddress};
use steerway_runtime::users;
use steerway_server::internal::{Inbound, client_address, identities};
use steerway_util::certificate::CertificateInfo;
use tonic::Status;

use super::context::StatusContext;
use super::peer_protocol::{LOCAL_STATUS_PATH, decode_message, encode_message};
use super::{csds, local};
use crate::replica::is_same_san;
use crate::rollout::{ROLLOUTS_PATH, answer_peer};

const CSDS: &str = "/envoy.service.status.v3.ClientStatusDiscoveryService";
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);

pub(crate) fn add_grpc_routes(router: Router, context: &Arc<StatusContext>) -> Router {
    let rollouts = method(context, |context, message| answer_peer(context.rollouts.clone(), message));
    let guarded = context.clone();
    let require_key_recipient = move |request: Request, next: Next| {
        let checked = check_key_recipient(&guarded, &request);
        async move {
            match checked {
                Ok(()) => next.run(request).await,
                Err(cause) => {
                    Status::permission_denied(format!("only a replica may ask for rollouts, and {cause}"))
                        .into_http()
                }
            }
        }
    };
    router
        .route(ROLLOUTS_PATH, rollouts.layer(middleware::from_fn(require_key_recipient)))
        .route(LOCAL_STATUS_PATH, method(context, local_status))
        .route(&format!("{CSDS}/FetchClientStatus"), method(context, csds::client_status))
        .route(&format!("{CSDS}/StreamClientStatus"), method(context, csds::client_status))
}

/// The states of rollouts hold private keys.
fn check_key_recipient(context: &StatusContext, request: &Request) -> Result<(), String> {
    let peer = client_address(request.extensions()).ok_or(std::io::ErrorKind::NotConnected);
    context.key_recipients.check(|| users::connection_uid(peer?, context.address))
}

async fn local_status(context: Arc<StatusContext>, message: Bytes) -> Result<Vec<u8>, Status> {
    let request = decode_message(&message).map_err(Status::invalid_argument)?;
    encode_message(&local::local_status(&context, request).await?).map_err(Status::internal)
}

/// Responds to each message of a call, which serves unary and streaming methods alike.
fn method<F>(context: &Arc<StatusContext>, handler: fn(Arc<StatusContext>, Bytes) -> F) -> MethodRouter
where
    F: Future<Output = Result<Vec<u8>, Status>> + Send + 'static,
{
    let context = context.clone();
    post(async move |request: Request| {
        let caller_sans = identities(request.extensions()).to_vec();
        if let Err(denial) = authorize(&context, caller_sans).await {
            return denial.into_http();
        }
        let responses =
            try_unfold((context, Inbound::of(request)), move |(context, mut inbound)| async move {
                let idle = |_| Status::deadline_exceeded(format!("no request within {IDLE_TIMEOUT:?}"));
                let message = tokio::time::timeout(IDLE_TIMEOUT, inbound.next()).await.map_err(idle)??;
                let response = handler(context.clone(), message.ok_or(Status::ok(""))?).await?;
                Ok(Some((response, (context, inbound))))
            });
        steerway_runtime::grpc::stream(responses)
    })
}

/// With mTLS, only a caller with a replica's certificate may list clients.
async fn authorize(context: &StatusContext, caller_sans: Vec<String>) -> Result<(), Status> {
    if !context.replica.checks_identities() {
        return Ok(());
    }
    let files = context.certificate.clone();
    let loaded = tokio::task::spawn_blocking(move || files?.current().ok()).await;
    let loaded = loaded.map_err(|error| Status::internal(error.to_string()))?;
    let certificate =
        loaded.and_then(|loaded| CertificateInfo::parse(loaded.identity.as_ref()?.cert.first()?));
    let connections = context.replica.peer_connections().unwrap_or_default();
    let peer_hosts = connections.peers.iter().filter_map(|peer| match &peer.server.target {
        DialTarget::Dns { host, .. } => Some(host.to_string()),
        DialTarget::Fixed(PeerAddress::Tcp(address)) => Some(address.ip().to_string()),
        DialTarget::Fixed(PeerAddress::Unix(_)) => None,
    });
    let mut replica_names =
        certificate.into_iter().flat_map(|certificate| certificate.names).chain(peer_hosts);
    if replica_names.any(|name| caller_sans.iter().any(|san| is_same_san(san, &name))) {
        return Ok(());
    }
    Err(Status::permission_denied(
        "only a replica may ask about clients: present a certificate that shares a name with this server's, or names a host of its --peers",
    ))
}
