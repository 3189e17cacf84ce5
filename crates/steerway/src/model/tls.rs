use std::fmt;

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

/// TLS from a caller to a service's backends.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct BackendTls {
    /// In PEM.
    pub(crate) ca: String,
    pub(crate) server_name: Option<String>,
    /// A backend must show one of these. Never empty.
    pub(crate) sans: Vec<String>,
    pub(crate) identity: Option<Identity>,
}

impl BackendTls {
    /// The names of the secrets that hold a service's CA and its callers' identity.
    pub(crate) fn secret_names(service: &str) -> [String; 2] {
        [format!("{service}/ca"), format!("{service}/identity")]
    }
}
