//! Responses of both variants, put together from resources that are already encoded.

use std::sync::Arc;

use bytes::BufMut;
use steerway_xds::internal::{host_name, put_bytes, put_header, version_bits, wrapped_len};
use steerway_xds::{Resource, ResourceType, Version};

use super::vhds::{HostChanges, UnconfirmedHosts};
use crate::store::{BodyCache, BodyKey, ResourceSet, ResourceSlot, SharedBody, SlotChange, blank, has_blank};

/// Below this size, building a body again is cheaper than sharing it.
const WORTH_SHARING: usize = 4096;
const NOT_FOUND: u8 = 5;

/// A response is its body followed by its nonce: protobuf takes fields in any order.
#[derive(Debug)]
pub(crate) struct EncodedResponse {
    pub(crate) body: Arc<SharedBody>,
    pub(crate) nonce: u64,
}

impl EncodedResponse {
    /// The encoded nonce, which has the same field number in both variants.
    pub(crate) fn tail(&self) -> [u8; 18] {
        let mut tail = [0; 18];
        put_bytes(&mut tail.as_mut_slice(), 5, &hex::<16>(self.nonce.into()));
        tail
    }
}

pub(super) fn parse_nonce(nonce: &str) -> Option<u64> {
    u64::from_str_radix(nonce, 16).ok()
}

pub(super) fn is_version(text: &str, version: Version) -> bool {
    text.as_bytes() == hex::<32>(version_bits(version))
}

/// `{:0Nx}` without the formatting machinery, which would be most of the cost of a small response.
fn hex<const N: usize>(value: u128) -> [u8; N] {
    std::array::from_fn(|index| b"0123456789abcdef"[(value >> (4 * (N - 1 - index))) as usize & 15])
}

#[derive(Debug, Clone)]
pub(super) struct ResponseFormat {
    pub(super) resource_type: ResourceType,
    pub(super) delta: bool,
}

impl ResponseFormat {
    /// Whether every response lists all resources, so that one left out is deleted.
    pub(super) fn is_whole_state(&self) -> bool {
        !self.delta && matches!(self.resource_type, ResourceType::CLUSTER | ResourceType::LISTENER)
    }

    /// The body that takes a client from `base` to `target`, and whether it carries any change.
    pub(super) fn body(
        &self,
        shared: Option<&BodyCache>,
        base: &ResourceSet,
        target: &ResourceSet,
        hosts: Option<&UnconfirmedHosts>,
    ) -> (Arc<SharedBody>, bool) {
        let from = (!self.is_whole_state()).then(|| base.version());
        let step = BodyKey { delta: self.delta, from, to: target.version() };
        if let Some(shared) = shared.and_then(|bodies| bodies.find(step)) {
            return (shared, true);
        }
        let mut writer = ResponseWriter { format: self, out: Vec::with_capacity(512), resources: 0 };
        put_bytes(&mut writer.out, 1, &hex::<32>(version_bits(target.version())));
        put_bytes(&mut writer.out, 4, self.resource_type.url().as_bytes());
        let preamble = writer.out.len();
        if self.is_whole_state() {
            target.iter().for_each(|(name, slot)| writer.whole_state(name, slot));
        } else if let Some(hosts) = hosts {
            for SlotChange { name, new, .. } in base.diff(target) {
                writer.hosts(name, hosts.changes(name, new.and_then(ResourceSlot::resource)));
            }
        } else {
            base.diff(target).for_each(|change| writer.change(change.name, change.new));
        }
        let has_changes = self.is_whole_state() || writer.out.len() > preamble;
        let body = Arc::new(SharedBody { bytes: writer.out.into(), resources: writer.resources });
        if let Some(bodies) = shared
            && is_worth_sharing(&body)
        {
            bodies.offer(step, &body);
        }
        (body, has_changes)
    }
}

pub(super) fn is_worth_sharing(body: &SharedBody) -> bool {
    body.bytes.len() >= WORTH_SHARING
}

struct ResponseWriter<'a> {
    format: &'a ResponseFormat,
    out: Vec<u8>,
    resources: usize,
}

impl ResponseWriter<'_> {
    fn whole_state(&mut self, name: &str, slot: &ResourceSlot) {
        match slot {
            ResourceSlot::Present(resource) => self.resource(resource),
            _ => self.not_found(name),
        }
    }

    fn change(&mut self, name: &str, slot: Option<&ResourceSlot>) {
        let ResponseFormat { resource_type, delta } = self.format;
        if let Some(ResourceSlot::Present(resource)) = slot {
            self.resource(resource);
        } else if has_blank(resource_type, name) && (slot.is_some() || !delta) {
            // Told of a removal, Envoy keeps its old endpoints, or waits for ever for its routes.
            blank(resource_type, name).iter().for_each(|blank| self.resource(blank));
        } else if *delta {
            put_bytes(&mut self.out, 6, name.as_bytes());
        }
    }

    fn hosts(&mut self, table: &str, HostChanges { hosts, removed }: HostChanges<'_>) {
        for host in hosts {
            let name = host_name(table, host.key());
            self.entry(&name, host.version(), &host.renamed(&name));
        }
        for key in removed {
            put_bytes(&mut self.out, 6, host_name(table, key).as_bytes());
        }
    }

    fn resource(&mut self, resource: &Resource) {
        self.entry(resource.name(), resource.version(), resource.as_bytes());
    }

    fn entry(&mut self, name: &str, version: Version, content: &[u8]) {
        let url = self.format.resource_type.url().as_bytes();
        let any = wrapped_len(1, url.len()) + wrapped_len(2, content.len());
        if self.format.delta {
            put_header(
                &mut self.out,
                2,
                wrapped_len(1, 32) + wrapped_len(3, name.len()) + wrapped_len(2, any),
            );
            put_bytes(&mut self.out, 1, &hex::<32>(version_bits(version)));
            put_bytes(&mut self.out, 3, name.as_bytes());
        }
        put_header(&mut self.out, 2, any);
        put_bytes(&mut self.out, 1, url);
        put_bytes(&mut self.out, 2, content);
        self.resources += 1;
    }

    /// A `ResourceError` (gRFC A88), which spares a client that reads it a 15 s wait.
    fn not_found(&mut self, name: &str) {
        let message =
            format!("the control plane has no {} of this name for this node", self.format.resource_type);
        let resource_name = wrapped_len(1, name.len());
        let status = 2 + wrapped_len(2, message.len());
        put_header(&mut self.out, 7, wrapped_len(1, resource_name) + wrapped_len(2, status));
        put_header(&mut self.out, 1, resource_name);
        put_bytes(&mut self.out, 1, name.as_bytes());
        put_header(&mut self.out, 2, status);
        self.out.put_slice(&[1 << 3, NOT_FOUND]);
        put_bytes(&mut self.out, 2, message.as_bytes());
    }
}
