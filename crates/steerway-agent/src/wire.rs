//! Discovery responses, decoded in place and re-encoded with as little change as possible.

use bytes::Bytes;
use steerway_xds::internal::{Malformed, WireFields, put_bytes, text};
use steerway_xds::{Resource, ResourceType};

const WRAPPER: &[u8] = b"type.googleapis.com/envoy.service.discovery.v3.Resource";
/// Fields of a response that are the same in both variants.
const VERSION: u32 = 1;
const RESOURCES: u32 = 2;
const TYPE_URL: u32 = 4;
const NONCE: u32 = 5;
/// Delta only.
const REMOVED: u32 = 6;

/// One element of a response's `resources`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct EncodedResource<'a> {
    pub(crate) encoded: &'a [u8],
    pub(crate) name: &'a str,
    /// Delta only.
    pub(crate) version: &'a str,
    /// The resource itself. A heartbeat has none.
    pub(crate) content: Option<&'a [u8]>,
    /// The resource expires unless it is sent again.
    pub(crate) has_ttl: bool,
}

impl<'a> EncodedResource<'a> {
    pub(crate) fn decode(encoded: &'a [u8], delta: bool) -> Result<Self, Malformed> {
        let mut entry = Self { encoded, name: "", version: "", content: None, has_ttl: false };
        let wrapper = match delta {
            true => Some(encoded),
            false if WireFields(encoded).get(1)? == WRAPPER => Some(WireFields(encoded).get(2)?),
            false => None,
        };
        let mut any = wrapper.is_none().then_some(encoded);
        for field in WireFields(wrapper.unwrap_or_default()) {
            match field? {
                (1, version) => entry.version = text(version)?,
                (2, resource) => any = Some(resource),
                (3, name) => entry.name = text(name)?,
                (6, _) => entry.has_ttl = true,
                _ => {}
            }
        }
        entry.content = any.map(|any| WireFields(any).get(2)).transpose()?;
        if let Some(content) = entry.content
            && entry.name.is_empty()
        {
            // Envoy's types have their name in field 1. Other types may have none, and are then singletons.
            entry.name = WireFields(content).get(1).and_then(text).unwrap_or_default();
        }
        Ok(entry)
    }

    /// An entry with no content, for a name and version from a delta client's `initial_resource_versions`.
    pub(crate) fn stub(name: &str, version: &str) -> Bytes {
        let mut encoded = Vec::new();
        put_bytes(&mut encoded, 1, version.as_bytes());
        put_bytes(&mut encoded, 3, name.as_bytes());
        encoded.into()
    }

    pub(crate) fn resource(&self, resource_type: &ResourceType) -> Option<Resource> {
        Resource::from_encoded(resource_type.clone(), self.name, self.content?.into()).ok()
    }

    /// Compares the content, since two servers may encode and version one resource differently.
    pub(crate) fn has_same_content(&self, other: &EncodedResource<'_>, resource_type: &ResourceType) -> bool {
        let canonical = || {
            self.resource(resource_type)
                .is_some_and(|resource| Some(resource) == other.resource(resource_type))
        };
        !self.has_ttl
            && !other.has_ttl
            && self.content.is_some()
            && (self.content == other.content || canonical())
    }
}

#[derive(Debug, Default)]
pub(crate) struct RawResponse<'a> {
    pub(crate) type_url: &'a str,
    pub(crate) version: &'a str,
    pub(crate) nonce: &'a str,
    pub(crate) entries: Vec<EncodedResource<'a>>,
    pub(crate) removed: Vec<&'a str>,
    /// The names in `resource_errors`.
    pub(crate) failed: Vec<&'a str>,
    /// All other fields, errors included.
    pub(crate) rest: Vec<(u32, &'a [u8])>,
}

impl<'a> RawResponse<'a> {
    pub(crate) fn decode(message: &'a [u8], delta: bool) -> Result<Self, Malformed> {
        let mut response = Self::default();
        for field in WireFields(message) {
            match field? {
                (VERSION, version) => response.version = text(version)?,
                (RESOURCES, entry) => response.entries.push(EncodedResource::decode(entry, delta)?),
                (TYPE_URL, url) => response.type_url = text(url)?,
                (NONCE, nonce) => response.nonce = text(nonce)?,
                (REMOVED, name) if delta => response.removed.push(text(name)?),
                (number, content) => {
                    if number == if delta { 9 } else { 7 } {
                        response.failed.push(text(WireFields(WireFields(content).get(1)?).get(1)?)?);
                    }
                    response.rest.push((number, content));
                }
            }
        }
        Ok(response)
    }

    /// The caller gives the nonce, since those of two servers may collide.
    pub(crate) fn encode(&self, nonce: &str) -> Vec<u8> {
        let mut out =
            Vec::with_capacity(256 + self.entries.iter().map(|entry| entry.encoded.len() + 4).sum::<usize>());
        for (number, value) in [(VERSION, self.version), (TYPE_URL, self.type_url), (NONCE, nonce)] {
            put_bytes(&mut out, number, value.as_bytes());
        }
        self.entries.iter().for_each(|entry| put_bytes(&mut out, RESOURCES, entry.encoded));
        self.removed.iter().for_each(|name| put_bytes(&mut out, REMOVED, name.as_bytes()));
        self.rest.iter().for_each(|(number, content)| put_bytes(&mut out, *number, content));
        out
    }
}
