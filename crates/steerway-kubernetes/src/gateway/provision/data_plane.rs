//! The desired state of one Gateway's data plane, and the name of its objects.

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use steerway_model::{Name, SocketProtocol};
use xxhash_rust::xxh3::xxh3_64;

use super::patch::Patches;
use crate::gateway::api::ObjectInfo;
use crate::gateway::api::gateway::Infrastructure;
use crate::object::{ApiResource, ObjectKey};

/// The agent's port for probes and metrics.
pub(in crate::gateway) const ADMIN_PORT: u16 = 18011;

#[derive(PartialEq)]
pub(crate) struct DataPlane {
    pub(super) gateway: ObjectKey,
    pub(super) resource: ApiResource,
    pub(super) uid: Name,
    /// `None` if the Gateway has moved to another controller, so that its data plane is to be deleted.
    pub(super) spec: Option<DataPlaneSpec>,
}

#[derive(PartialEq)]
pub(in crate::gateway) struct DataPlaneSpec {
    pub(in crate::gateway) identity: String,
    pub(in crate::gateway) ports: BTreeSet<(u16, SocketProtocol)>,
    pub(in crate::gateway) address: Option<IpAddr>,
    pub(in crate::gateway) infrastructure: Infrastructure,
    /// In the order in which they apply. `None` while the parameters are not valid.
    pub(in crate::gateway) patches: Option<Vec<Arc<Patches>>>,
    /// This and `has_ready_pod` only trigger a reconcile: a change may mean that an object was deleted.
    pub(in crate::gateway) has_service: bool,
    pub(in crate::gateway) has_ready_pod: bool,
}

impl DataPlane {
    pub(in crate::gateway) fn new(gateway: &ObjectInfo, spec: Option<DataPlaneSpec>) -> Self {
        Self { gateway: gateway.id.key.clone(), resource: gateway.resource, uid: gateway.uid.clone(), spec }
    }
}

/// The name of all objects of a Gateway's data plane. A Service's name has stricter rules than a Gateway's.
pub(in crate::gateway) fn name_of(gateway: &ObjectKey) -> ObjectKey {
    let name = &gateway.name;
    if name.len() <= 54 && name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('.') {
        return gateway.sibling(&format!("{name}-steerway").into());
    }
    let short: String = name.chars().take(44).map(|c| if c == '.' { '-' } else { c }).collect();
    gateway.sibling(&format!("steerway-{short}-{:08x}", xxh3_64(name.as_bytes()) as u32).into())
}

pub(in crate::gateway) fn may_be_a_data_plane(service: &ObjectKey) -> bool {
    service.name.contains("steerway")
}
