//! How a member proves to the servers who it is.

use std::sync::Arc;

use http::{HeaderMap, HeaderName, HeaderValue};
use steerway_client::{CallCredentials, TokenFile};
use steerway_xds::internal::{CONSUL_SERVICE_HEADER, CONSUL_TOKEN_HEADER, MEMBER_HEADER};
use tonic::metadata::MetadataMap;

#[derive(Clone)]
pub enum Token {
    Kubernetes(TokenFile),
    /// The token is read for each call, since its file may be replaced.
    Consul {
        service: String,
        read: Arc<dyn Fn() -> Option<HeaderValue> + Send + Sync>,
    },
}

impl std::fmt::Debug for Token {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Kubernetes(file) => file.fmt(f),
            Self::Consul { service, .. } => {
                f.debug_struct("Consul").field("service", service).finish_non_exhaustive()
            }
        }
    }
}

impl Token {
    pub(super) async fn headers(&self) -> Result<HeaderMap, String> {
        let mut headers = match self {
            Self::Kubernetes(file) => {
                file.metadata().await.map_err(|error| error.to_string())?.into_headers()
            }
            Self::Consul { service, read } => {
                let service = HeaderValue::try_from(service).map_err(|error| error.to_string())?;
                let token = read().map(|token| (HeaderName::from_static(CONSUL_TOKEN_HEADER), token));
                [(HeaderName::from_static(CONSUL_SERVICE_HEADER), service)].into_iter().chain(token).collect()
            }
        };
        headers.values_mut().for_each(|value| value.set_sensitive(true));
        headers.insert(MEMBER_HEADER, HeaderValue::from_static("1"));
        Ok(headers)
    }
}

impl CallCredentials for Token {
    async fn metadata(&self) -> Result<MetadataMap, Box<dyn std::error::Error + Send + Sync>> {
        Ok(MetadataMap::from_headers(self.headers().await?))
    }
}
