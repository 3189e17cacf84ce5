use std::sync::Arc;

use bytes::Bytes;

use crate::Client;
use crate::transport::SharedStream;

/// All that is known of a stream when it opens. Only its [`Client`] is kept afterwards.
#[derive(Clone)]
pub struct Hello {
    pub(crate) client: Arc<Client>,
    pub(crate) node: Bytes,
    pub(crate) request: Arc<http::request::Parts>,
    pub(crate) shared: Arc<SharedStream>,
}

impl Hello {
    /// The client that opened the stream.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The whole `envoy.config.core.v3.Node`, encoded, for its metadata and locality.
    pub fn node(&self) -> &[u8] {
        &self.node
    }

    /// The call's headers, where a token would be.
    pub fn headers(&self) -> &http::HeaderMap {
        &self.request.headers
    }

    /// What the transport knows, such as tonic's `TlsConnectInfo` with the peer's certificates.
    pub fn extensions(&self) -> &http::Extensions {
        &self.request.extensions
    }
}

/// Leaves out the headers, which may hold a token.
impl std::fmt::Debug for Hello {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Hello").field("client", &self.client).finish_non_exhaustive()
    }
}
