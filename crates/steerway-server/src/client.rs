use std::net::SocketAddr;

/// The client of one xDS stream.
///
/// Its node fields are what the client claims, and are not authenticated.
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
    /// other transports put theirs in [`Hello::extensions`](crate::Hello::extensions).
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
