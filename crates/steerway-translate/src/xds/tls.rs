//! SDS: secrets, and the TLS contexts that refer to them. Keys travel only as secrets, so that rotating one changes nothing else.

use std::net::IpAddr;

use envoy_types::pb::envoy::config::core::v3::{DataSource, TransportSocket, data_source, transport_socket};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::common_tls_context::{
    CombinedCertificateValidationContext, ValidationContextType,
};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::subject_alt_name_matcher::SanType;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{
    self as api, CommonTlsContext, Secret, secret,
};
use envoy_types::pb::google::protobuf::{BoolValue, UInt32Value};
use steerway_model::{
    ClientValidation, DownstreamTls, Identity, Listener, Protocol, TlsParameters, TlsVersion, UpstreamTls,
    resource_names,
};
use steerway_policy::proto::{any, exactly, inline, uint};
use steerway_util::names::GRPC_CERTIFICATE_PROVIDER;

use super::config_source::config_source;
use crate::node_class::XdsTransport;

pub(super) fn identity_secret(name: String, identity: &Identity) -> Secret {
    let certificate = api::TlsCertificate {
        certificate_chain: inline(&identity.chain),
        private_key: inline(&identity.key),
        ..Default::default()
    };
    Secret { name, r#type: Some(secret::Type::TlsCertificate(certificate)) }
}

fn trusting(name: String, trust: api::CertificateValidationContext) -> Secret {
    Secret { name, r#type: Some(secret::Type::ValidationContext(trust)) }
}

pub(super) fn client_ca_secret(listener: &str, clients: &ClientValidation) -> Secret {
    let trust = api::CertificateValidationContext {
        trusted_ca: inline(&clients.ca),
        crl: clients.crl.as_deref().and_then(inline),
        only_verify_leaf_cert_crl: clients.is_crl_for_leaf_only,
        ..Default::default()
    };
    trusting(resource_names::client_ca(listener, clients.label.as_deref()), trust)
}

pub(super) fn generic_secret(name: String, content: Vec<u8>) -> Secret {
    let source =
        DataSource { specifier: Some(data_source::Specifier::InlineBytes(content)), ..Default::default() };
    Secret {
        name,
        r#type: Some(secret::Type::GenericSecret(api::GenericSecret {
            secret: Some(source),
            ..Default::default()
        })),
    }
}

pub(super) fn upstream_secrets(service: &str, tls: &UpstreamTls) -> impl Iterator<Item = Secret> {
    let [ca_name, identity_name] = resource_names::upstream_secrets(service);
    let ca = tls.ca.as_ref().map(|ca| {
        trusting(ca_name, api::CertificateValidationContext { trusted_ca: inline(ca), ..Default::default() })
    });
    ca.into_iter().chain(tls.identity.as_ref().map(|identity| identity_secret(identity_name, identity)))
}

pub(super) fn parameters(
    TlsParameters { min_version, max_version, ciphers }: &TlsParameters,
) -> api::TlsParameters {
    let version = |version: &Option<TlsVersion>| match version {
        None => api::tls_parameters::TlsProtocol::TlsAuto.into(),
        Some(TlsVersion::V1_2) => api::tls_parameters::TlsProtocol::TlSv12.into(),
        Some(TlsVersion::V1_3) => api::tls_parameters::TlsProtocol::TlSv13.into(),
    };
    api::TlsParameters {
        tls_minimum_protocol_version: version(min_version),
        tls_maximum_protocol_version: version(max_version),
        cipher_suites: ciphers.iter().map(|&cipher| cipher.into()).collect(),
        ..Default::default()
    }
}

pub(super) fn listener(
    tls: &DownstreamTls,
    listener: &Listener,
    is_http: bool,
    transport: XdsTransport,
) -> TransportSocket {
    let secrets = tls.certificates.iter().map(|certificate| {
        sds(resource_names::labelled(&listener.name, certificate.label.as_deref()), transport)
    });
    let validation = tls.client_validation.as_ref().map(|clients| {
        use api::certificate_validation_context::TrustChainVerification::{
            AcceptUntrusted, VerifyTrustChain,
        };
        let trust_chain_verification =
            if clients.mode.is_verified() { VerifyTrustChain } else { AcceptUntrusted }.into();
        ValidationContextType::CombinedValidationContext(CombinedCertificateValidationContext {
            default_validation_context: Some(api::CertificateValidationContext {
                trust_chain_verification,
                max_verify_depth: verify_depth(clients.max_intermediates),
                ..Default::default()
            }),
            validation_context_sds_secret_config: Some(sds(
                resource_names::client_ca(&listener.name, clients.label.as_deref()),
                transport,
            )),
            ..Default::default()
        })
    });
    let common = CommonTlsContext {
        tls_params: (tls.parameters != TlsParameters::default()).then(|| parameters(&tls.parameters)),
        validation_context_type: validation,
        tls_certificate_sds_secret_configs: secrets.collect(),
        alpn_protocols: if is_http { vec!["h2".into(), "http/1.1".into()] } else { vec![] },
        ..Default::default()
    };
    socket(&api::DownstreamTlsContext {
        common_tls_context: Some(common),
        // Envoy has deprecated leaving it out.
        require_client_certificate: tls
            .client_validation
            .as_ref()
            .map(|clients| BoolValue { value: clients.mode.is_required() }),
        ..Default::default()
    })
}

pub(super) fn envoy_upstream(
    service: &str,
    tls: &UpstreamTls,
    protocol: Protocol,
    transport: XdsTransport,
) -> TransportSocket {
    let [ca_name, identity_name] = resource_names::upstream_secrets(service);
    let sans = tls.sans.iter().map(|san| {
        let san_type = match san.parse::<IpAddr>() {
            Ok(_) => SanType::IpAddress,
            Err(_) if san.contains(':') => SanType::Uri,
            Err(_) => SanType::Dns,
        };
        api::SubjectAltNameMatcher {
            san_type: san_type.into(),
            matcher: Some(exactly(san)),
            ..Default::default()
        }
    });
    let validation = CombinedCertificateValidationContext {
        default_validation_context: Some(api::CertificateValidationContext {
            match_typed_subject_alt_names: sans.collect(),
            ..Default::default()
        }),
        validation_context_sds_secret_config: Some(sds(ca_name, transport)),
        ..Default::default()
    };
    let common = CommonTlsContext {
        // Towards backends, Envoy would stop at TLS 1.2.
        tls_params: Some(parameters(&TlsParameters {
            max_version: tls.parameters.max_version.or(Some(TlsVersion::V1_3)),
            ..tls.parameters.clone()
        })),
        tls_certificate_sds_secret_configs: tls
            .identity
            .as_ref()
            .map(|_| sds(identity_name, transport))
            .into_iter()
            .collect(),
        validation_context_type: tls
            .ca
            .as_ref()
            .map(|_| ValidationContextType::CombinedValidationContext(validation)),
        alpn_protocols: protocol.is_http2().then(|| "h2".into()).into_iter().collect(),
        ..Default::default()
    };
    upstream(tls.server_name.as_deref(), common)
}

/// gRPC takes no certificates from a control plane, only the name of a local provider (gRFC A29).
#[expect(deprecated, reason = "gRPC reads only the untyped list of names")]
pub(super) fn grpc_upstream(sans: &[String], is_mutual: bool, server_name: Option<&str>) -> TransportSocket {
    let validation = api::CertificateValidationContext {
        ca_certificate_provider_instance: Some(provider()),
        match_subject_alt_names: sans.iter().map(|san| exactly(san)).collect(),
        ..Default::default()
    };
    let common = CommonTlsContext {
        tls_certificate_provider_instance: is_mutual.then(provider),
        validation_context_type: Some(ValidationContextType::ValidationContext(validation)),
        ..Default::default()
    };
    upstream(server_name, common)
}

/// The other end of `grpc_upstream`: callers that are told to present a certificate must.
pub(super) fn grpc_downstream(is_mutual: bool) -> TransportSocket {
    let validation = api::CertificateValidationContext {
        ca_certificate_provider_instance: Some(provider()),
        ..Default::default()
    };
    let common = CommonTlsContext {
        tls_certificate_provider_instance: Some(provider()),
        validation_context_type: is_mutual.then_some(ValidationContextType::ValidationContext(validation)),
        ..Default::default()
    };
    socket(&api::DownstreamTlsContext {
        common_tls_context: Some(common),
        require_client_certificate: Some(BoolValue { value: is_mutual }),
        ..Default::default()
    })
}

fn provider() -> api::CertificateProviderPluginInstance {
    api::CertificateProviderPluginInstance {
        instance_name: GRPC_CERTIFICATE_PROVIDER.into(),
        ..Default::default()
    }
}

fn upstream(server_name: Option<&str>, common: CommonTlsContext) -> TransportSocket {
    let sni = server_name.unwrap_or_default().into();
    socket(&api::UpstreamTlsContext { common_tls_context: Some(common), sni, ..Default::default() })
}

/// Envoy counts the root too.
fn verify_depth(max_intermediates: Option<u32>) -> Option<UInt32Value> {
    uint(max_intermediates? + 1)
}

pub(super) fn socket(context: &impl prost::Name) -> TransportSocket {
    TransportSocket {
        name: "envoy.transport_sockets.tls".into(),
        config_type: Some(transport_socket::ConfigType::TypedConfig(any(context))),
    }
}

pub(super) fn sds(name: String, transport: XdsTransport) -> api::SdsSecretConfig {
    api::SdsSecretConfig { name, sds_config: config_source(transport) }
}
