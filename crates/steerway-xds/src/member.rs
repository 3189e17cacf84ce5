//! What the agent of a member of the mesh and its replica tell each other, beside xDS.
//!
//! Releases talk to each other during an upgrade, so a name or number here never changes its meaning.

use prost::Message;

use crate::wire::{Malformed, WireFields, put_bytes};

/// Request header: the agent serves its clients a certificate of the mesh.
pub const MEMBER_HEADER: &str = "steerway-member";
/// Request header: the service in Consul that `x-consul-token` is to be checked for.
pub const CONSUL_SERVICE_HEADER: &str = "steerway-consul-service";
pub const CONSUL_TOKEN_HEADER: &str = "x-consul-token";
/// A method that takes one [`CertificateRequest`], and returns a [`CertificateResponse`] at once and whenever the roots
/// change.
pub const CERTIFICATE_PATH: &str = "/steerway.v1.Identity/Watch";

/// Fields that the requests of neither variant have. The first starts a request that is nothing but a report.
const ALONE: u32 = 98;
const ATTACHED: u32 = 97;

#[derive(Clone, PartialEq, Message)]
pub struct CertificateRequest {
    /// In DER. Without one, only the roots are sent.
    #[prost(bytes, tag = "1")]
    pub csr: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct CertificateResponse {
    /// In PEM. Only the first response has it.
    #[prost(string, tag = "1")]
    pub chain: String,
    #[prost(string, tag = "2")]
    pub roots: String,
}

/// It is attached to the first request of an ADS stream, and sent alone whenever it changes. Nothing in it is trusted
/// to say who the member is.
#[derive(Clone, PartialEq, Message)]
pub struct MemberReport {
    /// The stream is a workload's, and not a proxy's.
    #[prost(bool, tag = "1")]
    pub is_workload: bool,
    #[prost(bool, tag = "2")]
    pub has_ipv6: bool,
    /// The addresses that the application has dialled.
    #[prost(string, repeated, tag = "3")]
    pub destinations: Vec<String>,
    #[prost(message, optional, tag = "4")]
    pub registration: Option<Registration>,
    #[prost(message, optional, tag = "5")]
    pub certificate: Option<HeldCertificate>,
    #[prost(message, repeated, tag = "6")]
    pub plain_text_callers: Vec<PlainTextCaller>,
}

/// What Consul has of a sidecar, or of a service that needs none.
#[derive(Clone, PartialEq, Message)]
pub struct Registration {
    #[prost(string, tag = "1")]
    pub listener: String,
    /// Empty without a sidecar.
    #[prost(string, tag = "2")]
    pub application: String,
    #[prost(message, repeated, tag = "3")]
    pub upstreams: Vec<RegisteredUpstream>,
}

#[derive(Clone, PartialEq, Message)]
pub struct RegisteredUpstream {
    #[prost(string, tag = "1")]
    pub address: String,
    #[prost(string, tag = "2")]
    pub service: String,
    #[prost(string, tag = "3")]
    pub datacenter: String,
}

#[derive(Clone, PartialEq, Message)]
pub struct HeldCertificate {
    #[prost(string, tag = "1")]
    pub identity: String,
    /// In seconds since 1970.
    #[prost(uint64, tag = "2")]
    pub not_after: u64,
    /// The fingerprint of the root that it leads to.
    #[prost(string, tag = "3")]
    pub root: String,
    /// The fingerprints of the roots that the member trusts.
    #[prost(string, repeated, tag = "4")]
    pub trusted_roots: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Message)]
pub struct PlainTextCaller {
    #[prost(string, tag = "1")]
    pub ip: String,
    /// The port that it has called.
    #[prost(uint32, tag = "2")]
    pub port: u32,
    #[prost(bool, tag = "3")]
    pub is_refused: bool,
}

impl MemberReport {
    pub const MAX_DESTINATIONS: usize = 4096;
    pub const MAX_UPSTREAMS: usize = 1000;
    pub const MAX_PLAIN_TEXT_CALLERS: usize = 64;
    pub const MAX_ROOTS: usize = 64;
    pub const MAX_BYTES: usize = 512 << 10;

    pub fn to_request(&self) -> Vec<u8> {
        let mut request = Vec::new();
        put_bytes(&mut request, ALONE, &self.encode_to_vec());
        request
    }

    pub fn attach_to(&self, request: &mut Vec<u8>) {
        put_bytes(request, ATTACHED, &self.encode_to_vec());
    }

    /// The encoded report, if the request is one.
    pub fn of_request(request: &[u8]) -> Option<&[u8]> {
        WireFields(request).next()?.ok().filter(|(number, _)| *number == ALONE).map(|(_, report)| report)
    }

    pub fn attached_to(request: &[u8]) -> Result<Option<&[u8]>, Malformed> {
        Ok(Some(WireFields(request).get(ATTACHED)?).filter(|report| !report.is_empty()))
    }

    pub fn from_bytes(encoded: &[u8]) -> Result<Self, prost::DecodeError> {
        Self::decode(encoded)
    }

    pub fn is_within_limits(&self) -> bool {
        self.destinations.len() <= Self::MAX_DESTINATIONS
            && self.plain_text_callers.len() <= Self::MAX_PLAIN_TEXT_CALLERS
            && self.certificate.as_ref().is_none_or(|held| held.trusted_roots.len() <= Self::MAX_ROOTS)
            && self.registration.as_ref().is_none_or(|own| own.upstreams.len() <= Self::MAX_UPSTREAMS)
    }
}
