//! What every contestant serves. `testkit/go/rival` makes the same.

use anyhow::{Context, Result, ensure};
use envoy_types::pb::envoy::config::cluster::v3::{Cluster, cluster};
use envoy_types::pb::envoy::config::core::v3 as core;
use envoy_types::pb::envoy::config::endpoint::v3 as endpoint;
use envoy_types::pb::google::protobuf;
use prost::Message;
use steerway_xds::{Resource, ResourceType};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum ResourceKind {
    Cluster,
    Endpoints,
}

/// One state of one resource. Revisions start at 1.
#[derive(Debug, Clone, Copy)]
pub(super) struct Revision {
    pub(super) kind: ResourceKind,
    pub(super) service: usize,
    pub(super) number: u32,
}

pub(super) fn name(service: usize) -> String {
    format!("service-{service}")
}

impl ResourceKind {
    pub(super) const ALL: [Self; 2] = [Self::Cluster, Self::Endpoints];

    pub(super) fn url(self) -> &'static str {
        static TYPES: [ResourceType; 2] = [ResourceType::CLUSTER, ResourceType::ENDPOINTS];
        TYPES[self as usize].url()
    }
}

impl Revision {
    /// The command that makes a server under test publish this revision.
    pub(super) fn to_command(self) -> String {
        format!(
            "{} {} {}\n",
            if self.kind == ResourceKind::Cluster { "cluster" } else { "endpoints" },
            self.service,
            self.number
        )
    }

    pub(super) fn from_command(line: &str) -> Option<Self> {
        let mut words = line.split_whitespace();
        let kind = if words.next()? == "cluster" { ResourceKind::Cluster } else { ResourceKind::Endpoints };
        Some(Self { kind, service: words.next()?.parse().ok()?, number: words.next()?.parse().ok()? })
    }

    pub(super) fn to_resource(self) -> Result<Resource> {
        Ok(match self.kind {
            ResourceKind::Cluster => Resource::new(&self.cluster())?,
            ResourceKind::Endpoints => Resource::new(&self.endpoints())?,
        })
    }

    /// Fails unless the content is exactly what that revision should be.
    pub(super) fn recognise(kind: ResourceKind, content: &[u8]) -> Result<Self> {
        let service = |name: &str| {
            name.strip_prefix("service-").and_then(|number| number.parse().ok()).context("an unknown name")
        };
        let (revision, is_right) = if kind == ResourceKind::Cluster {
            let cluster = Cluster::decode(content)?;
            let number = cluster.connect_timeout.context("no revision")?.seconds.try_into()?;
            let revision = Self { kind, service: service(&cluster.name)?, number };
            (revision, cluster == revision.cluster())
        } else {
            let assignment = endpoint::ClusterLoadAssignment::decode(content)?;
            let number = assignment
                .endpoints
                .first()
                .and_then(|group| group.load_balancing_weight)
                .context("no revision")?
                .value;
            let revision = Self { kind, service: service(&assignment.cluster_name)?, number };
            (revision, assignment == revision.endpoints())
        };
        ensure!(is_right, "wrong content for {revision:?}");
        Ok(revision)
    }

    fn cluster(self) -> Cluster {
        let eds_config = Some(core::ConfigSource {
            resource_api_version: core::ApiVersion::V3.into(),
            config_source_specifier: Some(
                core::config_source::ConfigSourceSpecifier::Ads(Default::default()),
            ),
            ..Default::default()
        });
        Cluster {
            name: name(self.service),
            cluster_discovery_type: Some(cluster::ClusterDiscoveryType::Type(
                cluster::DiscoveryType::Eds.into(),
            )),
            connect_timeout: Some(protobuf::Duration { seconds: self.number.into(), nanos: 0 }),
            eds_cluster_config: Some(cluster::EdsClusterConfig { eds_config, ..Default::default() }),
            ..Default::default()
        }
    }

    fn endpoints(self) -> endpoint::ClusterLoadAssignment {
        let member = |host| {
            let socket = core::SocketAddress {
                address: format!("10.{}.{}.{host}", self.service / 256 % 256, self.service % 256),
                port_specifier: Some(core::socket_address::PortSpecifier::PortValue(8080)),
                ..Default::default()
            };
            let address =
                Some(core::Address { address: Some(core::address::Address::SocketAddress(socket)) });
            let host = endpoint::lb_endpoint::HostIdentifier::Endpoint(endpoint::Endpoint {
                address,
                ..Default::default()
            });
            endpoint::LbEndpoint { host_identifier: Some(host), ..Default::default() }
        };
        let group = endpoint::LocalityLbEndpoints {
            load_balancing_weight: Some(protobuf::UInt32Value { value: self.number }),
            lb_endpoints: (1..=10).map(member).collect(),
            ..Default::default()
        };
        endpoint::ClusterLoadAssignment {
            cluster_name: name(self.service),
            endpoints: vec![group],
            ..Default::default()
        }
    }
}
