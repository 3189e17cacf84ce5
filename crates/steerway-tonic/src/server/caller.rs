use std::net::SocketAddr;
use std::sync::Arc;

use crate::resources::ConnectionFacts;

/// In a request's extensions: who made the call.
///
/// ```
/// fn greet<T>(request: &tonic::Request<T>) -> String {
///     let caller = request.extensions().get::<steerway_tonic::Caller>();
///     format!("hello, {}", caller.and_then(|caller| caller.identity()).unwrap_or("stranger"))
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Caller(pub(super) Arc<ConnectionFacts>);

impl Caller {
    /// The first of [`identities`](Self::identities), such as a SPIFFE ID.
    pub fn identity(&self) -> Option<&str> {
        self.identities().first().map(String::as_str)
    }

    /// The names in the caller's verified certificate, as RBAC sees them: its URI SANs, or else its DNS SANs, or else
    /// its subject. Empty without a certificate.
    pub fn identities(&self) -> &[String] {
        self.0.names.as_ref().map_or(&[], |names| &names.0)
    }

    /// Whether the connection has TLS.
    pub fn is_encrypted(&self) -> bool {
        self.0.names.is_some()
    }

    /// Where the connection comes from.
    pub fn address(&self) -> SocketAddr {
        self.0.peer
    }
}
