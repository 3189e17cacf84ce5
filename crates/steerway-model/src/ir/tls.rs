use std::fmt;
use std::sync::Arc;

use steerway_util::Name;

/// A certificate chain and its private key, in PEM.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub chain: String,
    pub key: String,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

/// TLS from clients to a listener.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DownstreamTls {
    /// At least one.
    pub certificates: Vec<TlsCertificate>,
    /// `None` allows 1.2 and 1.3.
    pub only_version: Option<TlsVersion>,
    /// The same for all of a listener's chains that have it.
    pub client_validation: Option<ClientValidation>,
}

/// Clients are asked for a certificate from this CA.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClientValidation {
    /// In PEM.
    pub ca: Arc<str>,
    /// Whether a client without a valid certificate is accepted too.
    pub is_optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TlsCertificate {
    /// Tells the certificate from the listener's others. It stays when the certificate is renewed.
    pub label: Option<Name>,
    pub identity: Arc<Identity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TlsVersion {
    V1_2,
    V1_3,
}

/// TLS from a caller to a service's backends.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct UpstreamTls {
    /// In PEM. Without a CA, Envoy encrypts but verifies nothing.
    pub ca: Option<Arc<str>>,
    pub server_name: Option<String>,
    /// A backend's certificate must have one of these SANs. Empty only without a CA.
    pub sans: Vec<String>,
    pub identity: Option<Identity>,
}
