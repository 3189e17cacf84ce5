//! Finds the resources that hold private keys, and makes the placeholder for a client that may not have them.

use envoy_types::pb::envoy::config::core::v3::{DataSource, TypedExtensionConfig, data_source};
use envoy_types::pb::envoy::extensions::filters::http::lua::v3::Lua;
use envoy_types::pb::envoy::extensions::transport_sockets::tls::v3::{Secret, TlsCertificate, secret};
use envoy_types::pb::google::protobuf::Any;
use prost::{Message, Name};
use steerway_xds::internal::{EXTENSION_CONFIG, HOST_TABLE, WireFields, has_pem_key, has_secret};
use steerway_xds::{Resource, ResourceType};

use crate::text::lua_string;

const REASON: &str = "Steerway withholds this key, since the client's user is not in --allow-user";
/// The answer of a route whose guard needs a secret that its Envoy may not have.
pub const WITHHELD: &str = "this route's credentials have not reached Envoy: its user is not in --allow-user, or it runs from a cache without keys";
/// The names of the ECDS resources that hold the HTTP filters of policies begin with this.
pub const POLICY_FILTER_PREFIX: &str = "steerway.";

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
        url if url == ResourceType::ROUTES.url() || url == HOST_TABLE.url() => has_secret(url, content),
        url if url == EXTENSION_CONFIG.url() && is_policy_filter(content) => {
            // Without its secrets, the OAuth2 filter of Envoy 1.36 would sign cookies with an empty key.
            const OAUTH2: &[u8] = b"envoy.extensions.filters.http.oauth2.v3.OAuth2";
            let is_login = WireFields(content).get(1).is_ok_and(|name| name.ends_with(b".oidc"));
            has_secret(url, content) || (is_login && content.windows(OAUTH2.len()).any(|text| text == OAUTH2))
        }
        url => has_pem_key(content) || has_secret(url, content),
    }
}

fn is_policy_filter(content: &[u8]) -> bool {
    WireFields(content).get(1).is_ok_and(|name| name.starts_with(POLICY_FILTER_PREFIX.as_bytes()))
}

/// An HTTP filter that answers every request with 503 and this reason.
pub fn refusing_filter(reason: &str) -> Lua {
    let body = lua_string(&format!("{reason}\n"));
    let script =
        format!(r#"function envoy_on_request(handle) handle:respond({{[":status"] = "503"}}, {body}) end"#);
    let source =
        DataSource { specifier: Some(data_source::Specifier::InlineString(script)), ..Default::default() };
    Lua { default_source_code: Some(source), ..Default::default() }
}

/// Replaces the withheld filter of a policy. Envoy would not start a listener that lacks it.
pub fn filter_placeholder(name: &str) -> TypedExtensionConfig {
    let config = Any { type_url: Lua::type_url(), value: refusing_filter(WITHHELD).encode_to_vec() };
    TypedExtensionConfig { name: name.into(), typed_config: Some(config) }
}

/// Replaces a withheld secret. Envoy would wait for a missing secret, and start none of its listeners meanwhile.
/// Envoy rejects the placeholder, and the file name that it quotes in its log and its NACK gives the reason.
pub fn placeholder(name: &str) -> Secret {
    let reason =
        DataSource { specifier: Some(data_source::Specifier::Filename(REASON.into())), ..Default::default() };
    let certificate = TlsCertificate { certificate_chain: Some(reason), ..Default::default() };
    Secret { name: name.into(), r#type: Some(secret::Type::TlsCertificate(certificate)) }
}
