use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steerway_util::{Name, digest};

use crate::stored::{Word, words};

/// A certificate chain and its private key, in PEM.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DownstreamTls {
    /// At least one.
    pub certificates: Vec<TlsCertificate>,
    pub parameters: TlsParameters,
    pub client_validation: Option<ClientValidation>,
}

/// Clients are asked for a certificate from this CA.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClientValidation {
    /// Tells the CA from the listener's others. Chains that share a label have the same `ca` and `crl`.
    pub label: Option<Name>,
    /// In PEM.
    pub ca: Arc<str>,
    /// Certificate revocation lists, in PEM.
    pub crl: Option<Arc<str>>,
    /// Whether only the client's own certificate is looked up in `crl`, and not those of its CAs.
    pub is_crl_for_leaf_only: bool,
    pub mode: ClientCertificates,
    /// How many intermediate CAs a chain may have. `None` for any number.
    pub max_intermediates: Option<u32>,
    /// What backends get in `x-forwarded-client-cert`. `None` for no such header.
    pub forwarded: Option<CertificateDetails>,
}

impl ClientValidation {
    pub fn new(ca: Arc<str>, mode: ClientCertificates) -> Self {
        let details = CertificateDetails { subject: true, dns: true, uri: true, ..Default::default() };
        // Envoy would pass on the details of a certificate that it has not verified too.
        let forwarded = mode.is_verified().then_some(details);
        Self {
            label: None,
            ca,
            crl: None,
            is_crl_for_leaf_only: false,
            mode,
            max_intermediates: None,
            forwarded,
        }
    }
}

/// The parts of a client's certificate, besides its hash.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CertificateDetails {
    pub subject: bool,
    pub cert: bool,
    pub chain: bool,
    pub dns: bool,
    pub uri: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ClientCertificates {
    #[default]
    Required,
    /// A client may present none. One that it presents must be valid.
    Optional,
    /// Any client is accepted, so its certificate says nothing.
    Unverified,
    /// A client must present one, and any will do.
    RequiredUnverified,
}

impl ClientCertificates {
    pub fn is_required(self) -> bool {
        matches!(self, Self::Required | Self::RequiredUnverified)
    }

    pub fn is_verified(self) -> bool {
        matches!(self, Self::Required | Self::Optional)
    }
}

/// By default TLS 1.2 and 1.3 are allowed, with Envoy's cipher suites.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TlsParameters {
    pub min_version: Option<TlsVersion>,
    pub max_version: Option<TlsVersion>,
    /// For TLS 1.2, the preferred one first.
    #[serde(deserialize_with = "words")]
    pub ciphers: Vec<Word>,
}

impl TlsParameters {
    pub fn only(version: Option<TlsVersion>) -> Self {
        Self { min_version: version, max_version: version, ciphers: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TlsCertificate {
    /// Tells the certificate from the listener's others. It stays when the certificate is renewed.
    pub label: Option<Name>,
    pub identity: Arc<Identity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TlsVersion {
    V1_2,
    V1_3,
}

/// TLS from a caller to a service's backends.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct UpstreamTls {
    /// In PEM. Without a CA, Envoy encrypts but verifies nothing.
    pub ca: Option<Arc<str>>,
    pub server_name: Option<String>,
    /// A backend's certificate must have one of these SANs, if there are any.
    pub sans: Vec<String>,
    pub identity: Option<Identity>,
    pub parameters: TlsParameters,
}

impl UpstreamTls {
    /// Takes what it leaves out from the service's own TLS, so that a route never loses that verification.
    pub(super) fn over(mut self, service: Option<&Self>) -> Self {
        let Some(Self { ca, server_name, sans, identity, .. }) = service.cloned() else {
            return self;
        };
        if self.ca.is_none() {
            (self.ca, self.sans) = (ca, sans);
        }
        Self { server_name: self.server_name.or(server_name), identity: self.identity.or(identity), ..self }
    }
}
