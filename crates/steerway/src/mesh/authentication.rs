//! Finds out from a request's token who sent it. Nothing else in a request counts.

use std::time::Duration;

use http::header::AUTHORIZATION;
use http::{Extensions, HeaderMap};
use steerway_consul::connect::{ConsulAuthorizer, TokenVerdict};
use steerway_kubernetes::mesh::{PodIdentity, TokenError, TokenReviewer};
use steerway_model::Name;
use steerway_xds::internal::{CONSUL_SERVICE_HEADER, CONSUL_TOKEN_HEADER};
use tokio::sync::Semaphore;
use tonic::Status;

use super::MeshPort;
use crate::replica::GrpcOnly;

/// A fleet that reconnects must not overload Kubernetes or Consul.
const MAX_CONCURRENT: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_TOKEN_BYTES: usize = 8 << 10;

pub(super) enum Caller {
    Pod(PodIdentity),
    /// Without ACLs nothing is proven, and whoever can reach the port is believed.
    Consul {
        service: String,
        identity: String,
        is_proven: bool,
    },
}

impl Caller {
    pub(super) fn workload_name(&self) -> Name {
        match self {
            Self::Pod(pod) => format!("{}/{}", pod.namespace, pod.pod).into(),
            Self::Consul { service, .. } => service.as_str().into(),
        }
    }
}

pub(crate) struct Authenticator {
    kubernetes: Option<TokenReviewer>,
    consul: Option<ConsulAuthorizer>,
    permits: Semaphore,
}

impl Authenticator {
    pub(crate) fn new(kubernetes: Option<TokenReviewer>, consul: Option<ConsulAuthorizer>) -> Self {
        Self { kubernetes, consul, permits: Semaphore::new(MAX_CONCURRENT) }
    }

    pub(super) async fn authenticate(
        &self,
        headers: &HeaderMap,
        extensions: &Extensions,
    ) -> Result<Caller, Status> {
        if extensions.get::<GrpcOnly>().is_some() {
            return Err(Status::permission_denied(
                "this is --grpc-listen, which serves no member of the mesh: use the port of --mesh-listen",
            ));
        }
        let tokens =
            [AUTHORIZATION.as_str(), CONSUL_TOKEN_HEADER].into_iter().filter_map(|name| headers.get(name));
        if tokens.clone().any(|token| token.len() > MAX_TOKEN_BYTES) {
            return Err(Status::unauthenticated(format!("a token may have {MAX_TOKEN_BYTES} bytes")));
        }
        let check = async {
            let _permit = self.permits.acquire().await;
            match headers.get(CONSUL_SERVICE_HEADER) {
                Some(service) => self.of_consul(service.to_str().unwrap_or_default(), headers).await,
                None => self.of_kubernetes(headers).await,
            }
        };
        let timed_out = |_| Status::unavailable(format!("the token could not be checked within {TIMEOUT:?}"));
        match tokio::time::timeout(TIMEOUT, check).await.map_err(timed_out)?? {
            Caller::Consul { is_proven: false, .. } if extensions.get::<MeshPort>().is_some() => {
                Err(Status::unauthenticated(
                    "--mesh-listen takes only a Consul token, and so needs Consul's ACLs, and `acl.default_policy = \"deny\"` on the agent that this replica asks; without them use the port of --listen",
                ))
            }
            caller => Ok(caller),
        }
    }

    async fn of_kubernetes(&self, headers: &HeaderMap) -> Result<Caller, Status> {
        let token = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        let token = token.ok_or_else(|| {
            Status::unauthenticated("there is no token; give the agent --token-file or --consul")
        })?;
        let reviewer = (self.kubernetes.as_ref()).ok_or_else(|| {
            Status::failed_precondition("this replica cannot check a Pod's token; start it with --kubernetes")
        })?;
        match reviewer.review(token).await {
            Ok(pod) => Ok(Caller::Pod(pod)),
            Err(TokenError::Refused(cause)) => Err(Status::unauthenticated(cause)),
            Err(TokenError::Unavailable(cause)) => Err(Status::unavailable(cause)),
        }
    }

    async fn of_consul(&self, service: &str, headers: &HeaderMap) -> Result<Caller, Status> {
        let authorizer = (self.consul.as_ref()).ok_or_else(|| {
            Status::failed_precondition("this replica does not read Consul; start it with --consul URL")
        })?;
        match authorizer
            .authorize(service, headers.get(CONSUL_TOKEN_HEADER))
            .await
            .map_err(Status::unavailable)?
        {
            TokenVerdict::Allowed { identity, is_proven } => {
                Ok(Caller::Consul { service: service.into(), identity, is_proven })
            }
            TokenVerdict::Refused(cause) => Err(Status::permission_denied(cause)),
        }
    }
}
