//! Sockets, TLS files, backoff, and HTTP/2 connections that know whether their peer is alive.
//!
//! Shared by Steerway's crates. Not public API: it may change in any release.
//!
//! Without the feature `dial` it has only [`Backoff`] and the socket traits, so that a server compiles no TLS library.

mod backoff;
mod socket;

pub use self::backoff::Backoff;
pub use self::socket::{Connect, Io, Listen, Network};

#[cfg(feature = "dial")]
mod acknowledgements;
#[cfg(feature = "dial")]
mod certificate_source;
#[cfg(feature = "dial")]
mod certificates;
#[cfg(feature = "dial")]
mod chain;
#[cfg(feature = "dial")]
mod connection;
#[cfg(feature = "dial")]
mod dial;
#[cfg(feature = "dial")]
mod error;
#[cfg(feature = "dial")]
mod liveness;
#[cfg(feature = "dial")]
mod target;
#[cfg(feature = "dial")]
mod text_file;
#[cfg(feature = "dial")]
mod timeout;
#[cfg(feature = "dial")]
mod tls;

#[cfg(feature = "dial")]
pub use self::{
    certificate_source::{CertificateSource, ProvidedCertificates},
    certificates::{CertificateFiles, LoadedCertificates, PemTexts, certificates_in, crypto_provider},
    chain::Chain,
    connection::{ConnectionHealth, GRACEFUL_GOAWAY, Http2Connection, RUNTIME_SHUTDOWN},
    dial::{Dialer, HEAD_START, connect_with_priority, race},
    error::{ConnectError, ConnectErrorKind, ConnectStage},
    target::{Candidate, DialTarget, PeerAddress, Resolution},
    text_file::read_small_file,
    tls::{ClientTls, NameCheck, PeerCertificate, unverified_tls},
};
