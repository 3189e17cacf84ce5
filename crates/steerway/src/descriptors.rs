//! Envoy's API by reflection. It is loaded on first use, since that takes time and memory.

use std::sync::LazyLock;

use prost_reflect::{DescriptorError, DescriptorPool, DynamicMessage, FieldDescriptor};

pub(crate) fn pool() -> Result<&'static DescriptorPool, &'static DescriptorError> {
    static POOL: LazyLock<Result<DescriptorPool, DescriptorError>> =
        LazyLock::new(|| DescriptorPool::decode(steerway_xds::internal::DESCRIPTORS));
    POOL.as_ref()
}

/// `None` for a type that is not known, and for bytes that are not of that type.
pub(crate) fn decode(pool: &DescriptorPool, url: &str, bytes: &[u8]) -> Option<DynamicMessage> {
    DynamicMessage::decode(pool.get_message_by_name(url.rsplit('/').next()?)?, bytes).ok()
}

pub(crate) fn is_sensitive(pool: &DescriptorPool, field: &FieldDescriptor) -> bool {
    pool.get_extension_by_name("udpa.annotations.sensitive")
        .is_some_and(|mark| field.options().has_extension(&mark))
}
