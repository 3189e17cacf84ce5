//! Large resources that are put together from parts, so that an edit encodes and scans only the part that it changes.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use crate::resource::canonicalize;
use crate::scan::References;
use crate::{InvalidResource, Resource, ResourceType};

/// Some fields of a resource, in their canonical encoding. Protobuf merges messages that are concatenated.
pub struct Part {
    bytes: PartBytes,
    references: References,
}

enum PartBytes {
    Own(Vec<u8>),
    /// A part that has been joined keeps no copy.
    Within(Resource, Range<usize>),
}

impl Part {
    /// `message` is of the resource's own type. All entries of one of its maps must be in one part.
    pub fn new(resource_type: &ResourceType, message: &impl prost::Message) -> Result<Self, InvalidResource> {
        let mut bytes = message.encode_to_vec();
        let mut references = canonicalize(resource_type, &mut bytes)?;
        references.shrink_to_fit();
        Ok(Self { bytes: PartBytes::Own(bytes), references })
    }

    fn as_bytes(&self) -> &[u8] {
        match &self.bytes {
            PartBytes::Own(bytes) => bytes,
            PartBytes::Within(resource, range) => &resource.as_bytes()[range.clone()],
        }
    }

    /// The same resource as their concatenation would give.
    pub fn join<'a>(
        resource_type: ResourceType,
        name: &str,
        parts: impl IntoIterator<Item = &'a mut Self>,
    ) -> Result<Resource, InvalidResource> {
        let parts: Vec<_> = parts.into_iter().collect();
        let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.as_bytes().len()).sum());
        parts.iter().for_each(|part| bytes.extend_from_slice(part.as_bytes()));
        let distinct: HashSet<_> = parts.iter().flat_map(|part| &part.references).collect();
        let mut references: References = distinct.into_iter().cloned().collect();
        references.sort_unstable();
        let resource = Resource::from_canonical(resource_type, Arc::from(name), bytes, references)?;
        let mut start = 0;
        for part in parts {
            let end = start + part.as_bytes().len();
            part.bytes = PartBytes::Within(resource.clone(), start..end);
            start = end;
        }
        Ok(resource)
    }
}

/// It never shows the content, which may hold a private key.
impl std::fmt::Debug for Part {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Part of {} bytes", self.as_bytes().len())
    }
}
