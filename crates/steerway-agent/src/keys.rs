//! Responses for a local client that may not have private keys.

use prost::Message;
use steerway_util::keys::{POLICY_FILTER_PREFIX, encodes_a_key, filter_placeholder, placeholder};
use steerway_xds::ResourceType;
use steerway_xds::internal::{EXTENSION_CONFIG, Malformed, put_bytes};

use crate::wire::{EncodedResource, RawResponse};

/// A placeholder's version in delta. It matches no server's, so the real secret is sent once the client may have it.
const PLACEHOLDER_VERSION: &str = "withheld";

/// Replaces each secret and each policy's filter that has a key with a placeholder, and leaves out any other resource
/// that has one.
pub(crate) fn without_keys(message: &[u8], delta: bool) -> Result<Vec<u8>, Malformed> {
    let mut placeholders = Vec::new();
    let mut response = RawResponse::decode(message, delta)?;
    let type_url = response.type_url;
    let has_key =
        |entry: &mut EncodedResource<'_>| encodes_a_key(type_url, entry.content.unwrap_or_default());
    let mut left_out = Vec::new();
    for EncodedResource { name, .. } in response.entries.extract_if(.., has_key) {
        match placeholder_entry(type_url, name, delta) {
            Some(entry) => placeholders.push(entry),
            None => left_out.push(name),
        }
    }
    for encoded in &placeholders {
        response.entries.push(EncodedResource::decode(encoded, delta)?);
    }
    if let Some(resource) = left_out.first() {
        let count = left_out.len();
        tracing::warn!(
            type_url,
            resource,
            count,
            "resources that hold a secret are withheld; see --allow-user"
        );
    }
    Ok(response.encode(response.nonce))
}

pub(crate) fn placeholder_entry(type_url: &str, name: &str, delta: bool) -> Option<Vec<u8>> {
    let content = match ResourceType::from_url(type_url) {
        ResourceType::SECRET => placeholder(name).encode_to_vec(),
        EXTENSION_CONFIG if name.starts_with(POLICY_FILTER_PREFIX) => {
            filter_placeholder(name).encode_to_vec()
        }
        _ => return None,
    };
    let mut any = Vec::new();
    put_bytes(&mut any, 1, type_url.as_bytes());
    put_bytes(&mut any, 2, &content);
    if !delta {
        return Some(any);
    }
    let mut entry = EncodedResource::stub(name, PLACEHOLDER_VERSION).to_vec();
    put_bytes(&mut entry, 2, &any);
    Some(entry)
}
