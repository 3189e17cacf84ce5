//! Resources that hold private keys, and what a client gets that may not have them.

use envoy_types::pb::envoy::config::core::v3::{DataSource, data_source};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, TlsCertificate, secret};
use steerway_xds::internal::{WireFields, has_pem_key, has_secret};
use steerway_xds::{Resource, ResourceType};

const REASON: &str = "Steerway withholds this key, since the client's user is not in --allow-user";

pub fn holds_a_key(resource: &Resource) -> bool {
    encodes_a_key(resource.resource_type().url(), resource.as_bytes())
}

/// `content` is a resource of that type.
pub fn encodes_a_key(type_url: &str, content: &[u8]) -> bool {
    // A secret of only a name and a `validation_context` is a CA.
    let is_a_ca = || WireFields(content).all(|field| matches!(field, Ok((1 | 4, _))));
    match type_url {
        url if url == ResourceType::SECRET.url() => !is_a_ca() || has_pem_key(content),
        url if url == ResourceType::ENDPOINTS.url() => false,
        // Routes hold any text that a tenant likes.
        url if url == ResourceType::ROUTES.url() => has_secret(url, content),
        url => has_pem_key(content) || has_secret(url, content),
    }
}

/// Takes the place of a secret. Envoy would wait for a missing one, and start none of its listeners meanwhile.
/// This one it rejects, and the path that it quotes in its log and its NACK is the reason.
pub fn placeholder(name: &str) -> Secret {
    let reason =
        DataSource { specifier: Some(data_source::Specifier::Filename(REASON.into())), ..Default::default() };
    let certificate = TlsCertificate { certificate_chain: Some(reason), ..Default::default() };
    Secret { name: name.into(), r#type: Some(secret::Type::TlsCertificate(certificate)) }
}
