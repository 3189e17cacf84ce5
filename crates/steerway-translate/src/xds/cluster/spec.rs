use steerway_model::{ClusterRef, ServiceSettings};

use crate::xds::services::Topology;

/// One of the clusters that a proxy has for a service.
pub(in crate::xds) struct ClusterSpec<'a> {
    pub(in crate::xds) cluster: ClusterRef<'a>,
    pub(in crate::xds) settings: &'a ServiceSettings,
    pub(in crate::xds) topology: Topology,
}
