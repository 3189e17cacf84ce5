//! What a replica knows of each client.

use std::time::Instant;

use envoy_types::pb::envoy::config::core::v3::BuildVersion;
use prost::Message;
use steerway_server::Hello;
use steerway_server::internal::StreamHandle;
use steerway_xds::internal::WireFields;

use steerway_translate::proxy_of;

const VERSION_CHARS: usize = 64;

pub(crate) struct Member {
    pub(crate) handle: StreamHandle,
    /// Of the client's program.
    pub(crate) version: Box<str>,
    pub(crate) since: Instant,
}

impl Member {
    pub(super) fn new(hello: &Hello, since: Instant) -> Self {
        Self {
            handle: StreamHandle::of(hello),
            version: version_of(hello.node()).unwrap_or_default().into(),
            since,
        }
    }

    pub(crate) fn proxy(&self) -> Option<&str> {
        proxy_of(self.handle.client())
    }
}

/// Only these two fields are decoded: Envoy's node also lists hundreds of extensions.
fn version_of(node: &[u8]) -> Option<String> {
    let (user_agent_version, user_agent_build_version) =
        (WireFields(node).get(7).ok()?, WireFields(node).get(8).ok()?);
    Some(match BuildVersion::decode(user_agent_build_version).ok()?.version {
        Some(version) => format!("{}.{}.{}", version.major_number, version.minor_number, version.patch),
        None => String::from_utf8_lossy(user_agent_version).chars().take(VERSION_CHARS).collect(),
    })
}

/// A stream that has ended, or was never admitted.
#[derive(Clone)]
pub(crate) struct Departure {
    pub(crate) node: Box<str>,
    pub(crate) at: Instant,
    pub(crate) refused: bool,
    pub(crate) reason: String,
}
