use std::fmt;
use std::sync::Arc;

use super::Name;

/// A certificate chain and its private key, in PEM.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) chain: String,
    pub(crate) key: String,
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ListenerTls {
    /// At least one.
    pub(crate) certificates: Vec<Certificate>,
    /// Without it, 1.2 and 1.3.
    pub(crate) only_version: Option<TlsVersion>,
    /// The same for all of a listener's chains that have it.
    pub(crate) clients: Option<ClientTrust>,
}

/// Clients are asked for a certificate from this CA.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ClientTrust {
    /// In PEM.
    pub(crate) ca: Arc<str>,
    /// Whether one without a valid certificate gets in too.
    pub(crate) is_optional: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Certificate {
    /// Tells it from the listener's others. It stays when the certificate is renewed.
    pub(crate) label: Option<Name>,
    pub(crate) identity: Arc<Identity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TlsVersion {
    V1_2,
    V1_3,
}

/// TLS from a caller to a service's backends.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct BackendTls {
    /// In PEM. Without it Envoy encrypts, but verifies nothing.
    pub(crate) ca: Option<Arc<str>>,
    pub(crate) server_name: Option<String>,
    /// A backend must show one of these. Empty only without a CA.
    pub(crate) sans: Vec<String>,
    pub(crate) identity: Option<Identity>,
}

impl BackendTls {
    /// The names of the secrets that hold a service's CA and its callers' identity.
    pub(crate) fn secret_names(service: &str) -> [String; 2] {
        [format!("{service}/ca"), format!("{service}/identity")]
    }
}
