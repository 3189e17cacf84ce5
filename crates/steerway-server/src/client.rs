use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;

use crate::transport::Link;

/// The other end of one xDS stream.
///
/// What it says of its node is its own word, and no proof of anything.
#[derive(Debug)]
pub struct Client {
    pub(crate) stream_id: u64,
    pub(crate) node_id: Box<str>,
    pub(crate) cluster: Box<str>,
    pub(crate) user_agent_name: Box<str>,
    pub(crate) address: Option<SocketAddr>,
    pub(crate) delta: bool,
    pub(crate) aggregated: bool,
}

impl Client {
    /// A number that no other stream of this server has.
    pub fn stream_id(&self) -> u64 {
        self.stream_id
    }

    /// The node's `id`.
    pub fn node_id(&self) -> &str {
        &self.node_id
    }

    /// The node's `cluster`.
    pub fn cluster(&self) -> &str {
        &self.cluster
    }

    /// The node's `user_agent_name`, such as `envoy`.
    pub fn user_agent_name(&self) -> &str {
        &self.user_agent_name
    }

    /// Where the connection comes from. Known only under [`Server::serve`](crate::Server::serve);
    /// other transports put theirs in [`Hello::extensions`].
    pub fn address(&self) -> Option<SocketAddr> {
        self.address
    }

    /// Whether the stream is delta rather than state-of-the-world.
    pub fn is_delta(&self) -> bool {
        self.delta
    }

    /// Whether the stream is ADS rather than a service of one type.
    pub fn is_aggregated(&self) -> bool {
        self.aggregated
    }
}

/// All that is known of a stream when it opens. Only its [`Client`] is kept afterwards.
#[derive(Clone)]
pub struct Hello {
    pub(crate) client: Arc<Client>,
    pub(crate) node: Bytes,
    pub(crate) request: Arc<http::request::Parts>,
    pub(crate) link: Arc<Link>,
}

impl Hello {
    /// Who is asking.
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
