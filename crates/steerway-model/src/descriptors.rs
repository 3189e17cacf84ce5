//! Envoy's API by reflection. It is loaded on first use, since that takes time and memory.

use std::sync::LazyLock;

use prost_reflect::{DescriptorError, DescriptorPool};

pub fn pool() -> Result<&'static DescriptorPool, &'static DescriptorError> {
    static POOL: LazyLock<Result<DescriptorPool, DescriptorError>> =
        LazyLock::new(|| DescriptorPool::decode(steerway_xds::internal::DESCRIPTORS));
    POOL.as_ref()
}
