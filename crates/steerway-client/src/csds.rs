//! The client status discovery service (gRFC A40).

use std::convert::Infallible;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Instant, SystemTime};

use bytes::Bytes;
use envoy_types::pb::envoy::admin::v3::{ClientResourceStatus, UpdateFailureState};
use envoy_types::pb::envoy::service::status::v3::client_config::GenericXdsConfig;
use envoy_types::pb::envoy::service::status::v3::client_status_discovery_service_server::{
    ClientStatusDiscoveryService, ClientStatusDiscoveryServiceServer, SERVICE_NAME,
};
use envoy_types::pb::envoy::service::status::v3::{ClientConfig, ClientStatusRequest, ClientStatusResponse};
use envoy_types::pb::google::protobuf::{Any, Timestamp};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use steerway_xds::ResourceType;
use tonic::{Request, Response, Streaming};

use crate::driver::ClientCore;
use crate::protocol::{CachedResource, ResourceStatus};

/// A gRPC service that shows what a [`Client`](crate::Client) holds, for tools such as `grpcdebug`.
#[derive(Debug, Clone)]
pub struct Csds(ClientStatusDiscoveryServiceServer<CsdsService>);

impl Csds {
    pub(crate) fn new(client: Arc<ClientCore>) -> Self {
        Self(ClientStatusDiscoveryServiceServer::new(CsdsService(client)))
    }
}

impl tonic::server::NamedService for Csds {
    const NAME: &'static str = SERVICE_NAME;
}

impl<B> tower::Service<http::Request<B>> for Csds
where
    B: http_body::Body<Data = Bytes> + Send + 'static,
    B::Error: Into<tower::BoxError> + Send,
{
    type Response = http::Response<tonic::body::Body>;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Self::Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<B>) -> Self::Future {
        self.0.call(request)
    }
}

#[derive(Debug, Clone)]
struct CsdsService(Arc<ClientCore>);

impl CsdsService {
    fn report(&self, request: &ClientStatusRequest) -> Result<ClientStatusResponse, tonic::Status> {
        if !request.node_matchers.is_empty() {
            return Err(tonic::Status::invalid_argument("a client has one node: leave out node_matchers"));
        }
        let machine = self.0.shared.machine.lock();
        let mut generic_xds_configs = Vec::new();
        for (resource_type, cache) in &machine.caches {
            let with_content = !request.exclude_resource_contents && *resource_type != ResourceType::SECRET;
            let watched = cache.entries.iter().filter(|(_, entry)| entry.is_watched());
            generic_xds_configs
                .extend(watched.map(|(name, entry)| describe(resource_type, name, entry, with_content)));
        }
        let node = Some(self.0.shared.bootstrap.node.clone());
        Ok(ClientStatusResponse {
            config: vec![ClientConfig { node, generic_xds_configs, ..Default::default() }],
        })
    }
}

fn describe(
    resource_type: &ResourceType,
    name: &str,
    entry: &CachedResource,
    with_content: bool,
) -> GenericXdsConfig {
    let client_status = match entry.status {
        ResourceStatus::Requested => ClientResourceStatus::Requested,
        ResourceStatus::Acked => ClientResourceStatus::Acked,
        ResourceStatus::Nacked => ClientResourceStatus::Nacked,
        ResourceStatus::DoesNotExist => ClientResourceStatus::DoesNotExist,
        ResourceStatus::ReceivedError(_) => ClientResourceStatus::ReceivedError,
        ResourceStatus::Timeout => ClientResourceStatus::Timeout,
    };
    let type_url = resource_type.url().to_owned();
    let content = entry.content.as_ref();
    GenericXdsConfig {
        name: name.into(),
        version_info: content.map(|content| content.version.clone()).unwrap_or_default(),
        xds_config: match content {
            Some(content) if with_content => {
                Some(Any { type_url: type_url.clone(), value: content.bytes.clone() })
            }
            _ => None,
        },
        last_updated: content.and_then(|content| timestamp(content.at)),
        client_status: client_status.into(),
        error_state: entry.failure.as_ref().map(|failure| UpdateFailureState {
            details: failure.reason.to_string(),
            version_info: failure.version.clone(),
            last_update_attempt: timestamp(failure.at),
            ..Default::default()
        }),
        type_url,
        ..Default::default()
    }
}

fn timestamp(at: Instant) -> Option<Timestamp> {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().ok()?.checked_sub(at.elapsed())?;
    Some(Timestamp {
        seconds: since_epoch.as_secs().cast_signed(),
        nanos: since_epoch.subsec_nanos().cast_signed(),
    })
}

#[tonic::async_trait]
impl ClientStatusDiscoveryService for CsdsService {
    type StreamClientStatusStream = BoxStream<'static, Result<ClientStatusResponse, tonic::Status>>;

    async fn stream_client_status(
        &self,
        requests: Request<Streaming<ClientStatusRequest>>,
    ) -> Result<Response<Self::StreamClientStatusStream>, tonic::Status> {
        let reporter = self.clone();
        Ok(Response::new(requests.into_inner().map(move |request| reporter.report(&request?)).boxed()))
    }

    async fn fetch_client_status(
        &self,
        request: Request<ClientStatusRequest>,
    ) -> Result<Response<ClientStatusResponse>, tonic::Status> {
        self.report(request.get_ref()).map(Response::new)
    }
}
