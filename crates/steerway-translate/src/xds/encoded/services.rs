//! The services of a proxy, and which of them make an earlier encoding outdated.

use std::collections::BTreeSet;

use steerway_model::{ClusterRef, Name};

use crate::xds::services::ServiceView;

#[derive(Clone, Copy)]
pub(super) struct ChangingServices<'a> {
    pub(super) view: ServiceView<'a>,
    /// Those that look different in `view` than they did at the last translation.
    pub(super) changed: &'a BTreeSet<Name>,
}

impl ChangingServices<'_> {
    pub(super) fn affect<'c>(self, mut clusters: impl Iterator<Item = ClusterRef<'c>>) -> bool {
        !self.changed.is_empty() && clusters.any(|cluster| self.changed.contains(cluster.service))
    }
}
