//! Finds the resources that hold private keys, and makes the placeholder for a client that may not have them.

use envoy_types::pb::envoy::config::core::v3::{DataSource, data_source};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, TlsCertificate, secret};
use steerway_xds::internal::{WireFields, has_pem_key, has_secret};
use steerway_xds::{Resource, ResourceType};

const REASON: &str = "Steerway withholds this key, since the client's user is not in --allow-user";

pub fn holds_a_key(resource: &Resource) -> bool {
    encodes_a_key(resource.resource_type().url(), resource.as_bytes())
}

/// Like [`holds_a_key`], for an encoded resource of the given type.
pub fn encodes_a_key(type_url: &str, content: &[u8]) -> bool {
    // A secret with only a name and a `validation_context` is a CA bundle.
    let is_ca = || WireFields(content).all(|field| matches!(field, Ok((1 | 4, _))));
    match type_url {
        url if url == ResourceType::SECRET.url() => !is_ca() || has_pem_key(content),
        url if url == ResourceType::ENDPOINTS.url() => false,
        // Routes hold arbitrary text from tenants, so text that looks like PEM does not count.
        url if url == ResourceType::ROUTES.url() => has_secret(url, content),
        url => has_pem_key(content) || has_secret(url, content),
    }
}

/// Replaces a withheld secret. Envoy would wait for a missing secret, and start none of its listeners meanwhile.
/// Envoy rejects the placeholder, and the file name that it quotes in its log and its NACK gives the reason.
pub fn placeholder(name: &str) -> Secret {
    let reason =
        DataSource { specifier: Some(data_source::Specifier::Filename(REASON.into())), ..Default::default() };
    let certificate = TlsCertificate { certificate_chain: Some(reason), ..Default::default() };
    Secret { name: name.into(), r#type: Some(secret::Type::TlsCertificate(certificate)) }
}
