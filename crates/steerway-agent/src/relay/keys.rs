//! Responses for a local client that may not have private keys.

use prost::Message;
use steerway_xds::ResourceType;
use steerway_xds::internal::{Malformed, put_bytes};

use super::wire::{Entry, Response};
use steerway_util::keys::{encodes_a_key, placeholder};

/// Of a placeholder in delta. It is no server's, so the secret itself is sent once the client may have it.
const VERSION: &str = "withheld";

/// A secret with a key gives way to a placeholder, and any other resource with one is left out.
pub(crate) fn without_keys(message: &[u8], delta: bool) -> Result<Vec<u8>, Malformed> {
    let placeholders: Vec<_>;
    let mut response = Response::decode(message, delta)?;
    let type_url = response.type_url;
    let has_a_key = |entry: &mut Entry<'_>| encodes_a_key(type_url, entry.content.unwrap_or_default());
    let withheld: Vec<_> = response.entries.extract_if(.., has_a_key).collect();
    if type_url == ResourceType::SECRET.url() {
        placeholders = withheld.iter().map(|entry| placeholder_entry(entry.name, delta)).collect();
        for encoded in &placeholders {
            response.entries.push(Entry::decode(encoded, delta)?);
        }
    } else if let Some(first) = withheld.first() {
        let (resource, count) = (first.name, withheld.len());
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
    let mut entry = Entry::stub(name, VERSION).to_vec();
    put_bytes(&mut entry, 2, &any);
    entry
}
