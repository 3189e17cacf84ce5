//! Resources that hold private keys, and what a client gets that may not have them.

use envoy_types::pb::envoy::config::core::v3::{DataSource, data_source};
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, TlsCertificate, secret};
use prost_reflect::{DescriptorPool, DeserializeOptions, DynamicMessage, ReflectMessage, Value};
use steerway_xds::internal::Fields;
use steerway_xds::{Resource, ResourceType};

use crate::descriptors::{self, decode, is_sensitive};

const PEM_LABEL_END: &[u8] = b"PRIVATE KEY-----";
const REASON: &str = "Steerway withholds this key, since the client's user is not in --allow-user";

pub(crate) fn holds_a_key(resource: &Resource) -> bool {
    encodes_a_key(resource.resource_type().url(), resource.as_bytes())
}

/// `content` is a resource of that type.
pub(crate) fn encodes_a_key(type_url: &str, content: &[u8]) -> bool {
    // A secret of only a name and a `validation_context` is a CA.
    let is_a_ca = || Fields(content).all(|field| matches!(field, Ok((1 | 4, _))));
    let has_pem = || content.windows(PEM_LABEL_END.len()).any(|text| text == PEM_LABEL_END);
    let has_sensitive_field = || {
        let Ok(pool) = descriptors::pool() else { return true };
        decode(pool, type_url, content).is_some_and(|message| has_secret(pool, &message, false))
    };
    match type_url {
        url if url == ResourceType::SECRET.url() => !is_a_ca() || has_pem(),
        url if url == ResourceType::ENDPOINTS.url() => false,
        // Routes hold any text that a tenant likes.
        url if url == ResourceType::ROUTES.url() => has_sensitive_field(),
        _ => has_pem() || has_sensitive_field(),
    }
}

/// Whether a field that Envoy's API marks as sensitive has its content inline, such as a PKCS #12 file or a
/// session ticket key. `is_secret` says that the message itself is in such a field.
fn has_secret(pool: &DescriptorPool, message: &DynamicMessage, is_secret: bool) -> bool {
    if let Some(inner) = unpack(pool, message) {
        return has_secret(pool, &inner, is_secret);
    }
    let is_a_source = message.descriptor().name() == "DataSource";
    let mut inline =
        message.fields().filter(|(field, _)| !is_a_source || field.name().starts_with("inline_"));
    inline.any(|(field, value)| is_or_has_secret(pool, value, is_secret || is_sensitive(pool, &field)))
}

fn is_or_has_secret(pool: &DescriptorPool, value: &Value, is_secret: bool) -> bool {
    match value {
        Value::Message(message) => has_secret(pool, message, is_secret),
        Value::List(items) => items.iter().any(|item| is_or_has_secret(pool, item, is_secret)),
        Value::Map(entries) => entries.values().any(|item| is_or_has_secret(pool, item, is_secret)),
        Value::String(_) | Value::Bytes(_) => is_secret,
        _ => false,
    }
}

/// The content of an `Any` or a `TypedStruct`, if its type is known.
fn unpack(pool: &DescriptorPool, message: &DynamicMessage) -> Option<DynamicMessage> {
    let (url, content) = (message.get_field_by_name("type_url")?, message.get_field_by_name("value")?);
    match &*content {
        Value::Bytes(bytes) => decode(pool, url.as_str()?, bytes),
        Value::Message(fields) => {
            let descriptor = pool.get_message_by_name(url.as_str()?.rsplit('/').next()?)?;
            let options = DeserializeOptions::new().deny_unknown_fields(false);
            DynamicMessage::deserialize_with_options(descriptor, serde_json::to_value(fields).ok()?, &options)
                .ok()
        }
        _ => None,
    }
}

/// Takes the place of a secret. Envoy would wait for a missing one, and start none of its listeners meanwhile.
/// This one it rejects, and the path that it quotes in its log and its NACK is the reason.
pub(crate) fn placeholder(name: &str) -> Secret {
    let reason =
        DataSource { specifier: Some(data_source::Specifier::Filename(REASON.into())), ..Default::default() };
    let certificate = TlsCertificate { certificate_chain: Some(reason), ..Default::default() };
    Secret { name: name.into(), r#type: Some(secret::Type::TlsCertificate(certificate)) }
}
