//! Responses for a local client that may not have private keys.

use prost::Message;
use steerway_util::keys::{encodes_a_key, placeholder};
use steerway_xds::ResourceType;
use steerway_xds::internal::{Malformed, put_bytes};

use crate::wire::{EncodedResource, RawResponse};

/// A placeholder's version in delta. It matches no server's, so the real secret is sent once the client may have it.
const PLACEHOLDER_VERSION: &str = "withheld";

/// Replaces each secret that has a key with a placeholder, and leaves out any other resource that has one.
pub(crate) fn without_keys(message: &[u8], delta: bool) -> Result<Vec<u8>, Malformed> {
    let placeholders: Vec<_>;
    let mut response = RawResponse::decode(message, delta)?;
    let type_url = response.type_url;
    let has_key =
        |entry: &mut EncodedResource<'_>| encodes_a_key(type_url, entry.content.unwrap_or_default());
    let withheld: Vec<_> = response.entries.extract_if(.., has_key).collect();
    if type_url == ResourceType::SECRET.url() {
        placeholders = withheld.iter().map(|entry| placeholder_entry(entry.name, delta)).collect();
        for encoded in &placeholders {
            response.entries.push(EncodedResource::decode(encoded, delta)?);
        }
    } else if let Some(first) = withheld.first() {
        let resource = first.name;
        let count = withheld.len();
        tracing::warn!(
            type_url,
            resource,
            count,
            "resources that hold a secret are withheld; see --allow-user"
        );
    }
    Ok(response.encode(response.nonce))
}

fn placeholder_entry(name: &str, delta: bool) -> Vec<u8> {
    let mut any = Vec::new();
    put_bytes(&mut any, 1, ResourceType::SECRET.url().as_bytes());
    put_bytes(&mut any, 2, &placeholder(name).encode_to_vec());
    if !delta {
        return any;
    }
    let mut entry = EncodedResource::stub(name, PLACEHOLDER_VERSION).to_vec();
    put_bytes(&mut entry, 2, &any);
    entry
}
