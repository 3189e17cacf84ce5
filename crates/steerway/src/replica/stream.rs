//! What a replica knows of each xDS stream, open or closed.

use std::net::SocketAddr;
use std::time::Instant;

use envoy_types::pb::envoy::config::core::v3::BuildVersion;
use prost::Message;
use steerway_model::Name;
use steerway_server::internal::StreamHandle;
use steerway_server::{Client, Hello};
use steerway_translate::proxy_of;
use steerway_util::mesh::SIDECAR_PROXY;
use steerway_xds::internal::{COMMAND_HEADER, WireFields};

use super::zones::StreamZone;

const MAX_VERSION_CHARS: usize = 64;

pub(crate) struct ClientStream {
    pub(crate) handle: StreamHandle,
    pub(crate) user_agent_version: Box<str>,
    pub(crate) connected_at: Instant,
    pub(crate) zone: StreamZone,
    /// The authenticated SPIFFE ID of a workload of the mesh.
    pub(crate) identity: Option<Name>,
    /// The client is one of our commands. It does not come back, so nothing would end a problem about its refusal.
    pub(super) is_command: bool,
}

impl ClientStream {
    pub(super) fn new(hello: &Hello, identity: Option<Name>, connected_at: Instant) -> Self {
        Self {
            handle: StreamHandle::of(hello),
            user_agent_version: user_agent_version(hello.node()).unwrap_or_default().into(),
            connected_at,
            zone: StreamZone::of_node(hello.node()),
            identity,
            is_command: hello.headers().contains_key(COMMAND_HEADER),
        }
    }

    pub(crate) fn proxy(&self) -> Option<&str> {
        proxy_of(self.handle.client())
            .map(|named| if self.identity.is_some() { SIDECAR_PROXY } else { named })
    }
}

/// Only the two version fields are decoded: Envoy's node also lists hundreds of extensions.
fn user_agent_version(node: &[u8]) -> Option<String> {
    let user_agent_version = WireFields(node).get(7).ok()?;
    let user_agent_build_version = WireFields(node).get(8).ok()?;
    Some(match BuildVersion::decode(user_agent_build_version).ok()?.version {
        Some(version) => format!("{}.{}.{}", version.major_number, version.minor_number, version.patch),
        None => String::from_utf8_lossy(user_agent_version).chars().take(MAX_VERSION_CHARS).collect(),
    })
}

/// A stream that has ended, or was never admitted.
#[derive(Clone)]
pub(crate) struct ClosedStream {
    pub(crate) node: Box<str>,
    pub(crate) address: Option<SocketAddr>,
    pub(crate) at: Instant,
    pub(crate) refused: bool,
    pub(crate) reason: String,
}

impl ClosedStream {
    pub(super) fn refused(client: &Client, reason: &str, at: Instant) -> Self {
        Self {
            node: client.node_id().into(),
            address: client.address(),
            at,
            refused: true,
            reason: reason.into(),
        }
    }
}
