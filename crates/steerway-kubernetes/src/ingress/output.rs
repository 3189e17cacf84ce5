//! The result of translating the Ingresses.

use std::collections::{BTreeSet, HashSet};

use steerway_model::ProxyPatch;

use super::objects::Ingress;
use crate::object::{Object, ObjectKey};
use crate::pending_writes::PendingWrites;
use crate::warning::ObjectWarning;

/// The objects whose change requires a rebuild, whether they exist or not.
#[derive(Default)]
pub(crate) struct IngressDependencies {
    pub(super) services: HashSet<ObjectKey>,
    pub(super) secrets: HashSet<ObjectKey>,
    /// An ExternalName Service need not list its ports.
    pub(crate) unlisted_ports: BTreeSet<(ObjectKey, u16)>,
}

#[derive(Default)]
pub(crate) struct IngressOutput {
    pub(crate) proxy: ProxyPatch,
    pub(crate) dependencies: IngressDependencies,
    pub(crate) pending_writes: PendingWrites,
}

impl IngressOutput {
    pub(super) fn warn(&mut self, ingress: &Object<Ingress>, reason: &'static str, message: &str) {
        self.pending_writes.warnings.insert(ObjectWarning::of(ingress, reason, message));
    }
}
