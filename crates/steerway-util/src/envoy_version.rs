//! The version of an Envoy, which decides what it is sent.

use envoy_types::pb::envoy::config::core::v3::BuildVersion;
use prost::Message;
use steerway_xds::internal::WireFields;

/// The first Envoy that gets its virtual hosts over VHDS.
pub const ENVOY_WITH_VHDS: (u32, u32) = (1, 40);

/// The major and minor version of an encoded `Node`. Its hundreds of extensions are not worth decoding.
pub fn envoy_version(node: &[u8]) -> (u32, u32) {
    const BUILD_VERSION: u32 = 8;
    let build = WireFields(node).get(BUILD_VERSION).ok().and_then(|build| BuildVersion::decode(build).ok());
    let version = build.and_then(|build| build.version).unwrap_or_default();
    (version.major_number, version.minor_number)
}
