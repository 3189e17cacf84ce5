use std::fmt;
use std::sync::Arc;

use steerway_util::{Name, digest};

/// A certificate chain and its private key, in PEM.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    pub chain: String,
    pub key: String,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A key belongs to its certificate, so the chain tells identities apart.
        f.debug_tuple("Identity").field(&digest(&self.chain)).finish()
    }
}

/// TLS from clients to a listener.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DownstreamTls {
    /// At least one.
    pub certificates: Vec<TlsCertificate>,
    pub parameters: TlsParameters,
    /// The same for all of a listener's chains that have it.
    pub client_validation: Option<ClientValidation>,
}

/// Clients are asked for a certificate from this CA.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ClientValidation {
    /// In PEM.
    pub ca: Arc<str>,
    /// Certificate revocation lists, in PEM.
    pub crl: Option<Arc<str>>,
    pub mode: ClientCertificates,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ClientCertificates {
    #[default]
    Required,
    /// A client may present none. One that it presents must be valid.
    Optional,
    /// Any client is accepted, so its certificate says nothing.
    Unverified,
}

/// By default TLS 1.2 and 1.3 are allowed, with Envoy's cipher suites.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TlsParameters {
    pub min_version: Option<TlsVersion>,
    pub max_version: Option<TlsVersion>,
    /// For TLS 1.2, the preferred one first.
    pub ciphers: Vec<&'static str>,
}

impl TlsParameters {
    pub fn only(version: Option<TlsVersion>) -> Self {
        Self { min_version: version, max_version: version, ciphers: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TlsCertificate {
    /// Tells the certificate from the listener's others. It stays when the certificate is renewed.
    pub label: Option<Name>,
    pub identity: Arc<Identity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
