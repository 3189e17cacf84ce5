//! Responses read in place, and passed on with as little change as can be.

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
pub(in crate::agent) struct Entry<'a> {
    pub(in crate::agent) encoded: &'a [u8],
    pub(in crate::agent) name: &'a str,
    /// Delta only.
    pub(in crate::agent) version: &'a str,
    /// The resource itself. A heartbeat has none.
    pub(in crate::agent) content: Option<&'a [u8]>,
    /// It expires unless it is sent again.
    pub(in crate::agent) has_ttl: bool,
}

impl<'a> Entry<'a> {
    pub(in crate::agent) fn decode(encoded: &'a [u8], delta: bool) -> Result<Self, Malformed> {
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
        if let Some(content) = entry.content.filter(|_| entry.name.is_empty()) {
            // Envoy's types have their name there. Others' may have none, and are then one of a kind.
            entry.name = WireFields(content).get(1).and_then(text).unwrap_or_default();
        }
        Ok(entry)
    }

    /// What a delta client says that it holds.
    pub(super) fn stub(name: &str, version: &str) -> Bytes {
        let mut encoded = Vec::new();
        put_bytes(&mut encoded, 1, version.as_bytes());
        put_bytes(&mut encoded, 3, name.as_bytes());
        encoded.into()
    }

    pub(super) fn resource(&self, resource_type: &ResourceType) -> Option<Resource> {
        Resource::from_encoded(resource_type.clone(), self.name, self.content?.into()).ok()
    }

    /// Two servers may encode one resource differently, and number its versions differently.
    pub(super) fn says_the_same_as(&self, other: &Entry<'_>, resource_type: &ResourceType) -> bool {
        let canonical =
            || self.resource(resource_type).is_some_and(|own| Some(own) == other.resource(resource_type));
        !self.has_ttl
            && !other.has_ttl
            && self.content.is_some()
            && (self.content == other.content || canonical())
    }
}

#[derive(Debug, Default)]
pub(in crate::agent) struct Response<'a> {
    pub(in crate::agent) type_url: &'a str,
    pub(in crate::agent) version: &'a str,
    pub(in crate::agent) nonce: &'a str,
    pub(in crate::agent) entries: Vec<Entry<'a>>,
    pub(in crate::agent) removed: Vec<&'a str>,
    /// The names of its `resource_errors`.
    pub(in crate::agent) failed: Vec<&'a str>,
    /// All other fields, errors included.
    pub(in crate::agent) rest: Vec<(u32, &'a [u8])>,
}

impl<'a> Response<'a> {
    pub(in crate::agent) fn decode(message: &'a [u8], delta: bool) -> Result<Self, Malformed> {
        let mut response = Self::default();
        for field in WireFields(message) {
            match field? {
                (VERSION, version) => response.version = text(version)?,
                (RESOURCES, entry) => response.entries.push(Entry::decode(entry, delta)?),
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

    /// With a nonce of the agent's own, since those of two servers may be alike.
    pub(in crate::agent) fn encode(&self, nonce: &str) -> Vec<u8> {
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
