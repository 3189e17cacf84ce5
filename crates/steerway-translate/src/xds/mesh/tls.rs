//! Mutual TLS between members. An Envoy gets its certificate and the roots from its agent.

use std::collections::BTreeSet;

use envoy_types::pb::envoy::config::core::v3::TransportSocket;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::common_tls_context::{
    CombinedCertificateValidationContext, ValidationContextType,
};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::downstream_tls_context::SessionTicketKeysType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::subject_alt_name_matcher::SanType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{self as api, CommonTlsContext};
use envoy_types::pb::envoy::r#type::matcher::v3::StringMatcher;
use steerway_model::{Comparison, Name, TlsParameters, TlsVersion};
use steerway_policy::access::text_match;
use steerway_policy::proto::{exactly, text_matcher, uint, yes};
use steerway_util::mesh::{CERTIFICATE_SECRET, ROOTS_SECRET};

use crate::node_class::XdsTransport;
use crate::xds::tls::{parameters, sds, socket};

/// Tells a member's handshake from the TLS of an application.
pub(super) const MESH_ALPN: &str = "steerway";

/// `identities` must not be empty. Only a service of Consul has a `server_name`.
pub(super) fn upstream(
    identities: &BTreeSet<&Name>,
    server_name: Option<&str>,
    is_http2: bool,
) -> TransportSocket {
    let alpn: &[&str] = match server_name {
        // xDS-enabled gRPC servers insist on `h2`.
        None => &[MESH_ALPN, "h2"],
        // Consul's built-in proxy fails a handshake that offers only protocols which it does not know.
        Some(_) if is_http2 => &["h2"],
        Some(_) => &[],
    };
    socket(&api::UpstreamTlsContext {
        common_tls_context: Some(common(identities.iter().map(|identity| exactly(identity)), alpn)),
        sni: server_name.unwrap_or_default().into(),
        // A resumed session would outlive its certificate.
        max_session_keys: uint(0),
        ..Default::default()
    })
}

/// The roots may be an organisation's, whose other certificates are no members.
pub(super) fn downstream(alpn: &[&str]) -> TransportSocket {
    let any_spiffe_id = text_matcher(&text_match(Comparison::Prefix, "spiffe://".into()));
    socket(&api::DownstreamTlsContext {
        common_tls_context: Some(common([any_spiffe_id].into_iter(), alpn)),
        require_client_certificate: yes(),
        session_ticket_keys_type: Some(SessionTicketKeysType::DisableStatelessSessionResumption(true)),
        disable_stateful_session_resumption: true,
        ..Default::default()
    })
}

fn common(peers: impl Iterator<Item = StringMatcher>, alpn: &[&str]) -> CommonTlsContext {
    let uri = |matcher| api::SubjectAltNameMatcher {
        san_type: SanType::Uri.into(),
        matcher: Some(matcher),
        ..Default::default()
    };
    let validation = CombinedCertificateValidationContext {
        default_validation_context: Some(api::CertificateValidationContext {
            match_typed_subject_alt_names: peers.map(uri).collect(),
            ..Default::default()
        }),
        validation_context_sds_secret_config: Some(sds(ROOTS_SECRET.into(), XdsTransport::Sotw)),
        ..Default::default()
    };
    CommonTlsContext {
        tls_params: Some(parameters(&TlsParameters {
            max_version: Some(TlsVersion::V1_3),
            ..Default::default()
        })),
        tls_certificate_sds_secret_configs: vec![sds(CERTIFICATE_SECRET.into(), XdsTransport::Sotw)],
        validation_context_type: Some(ValidationContextType::CombinedValidationContext(validation)),
        alpn_protocols: alpn.iter().map(|&protocol| protocol.into()).collect(),
        ..Default::default()
    }
}
