//! Request mirroring.

use envoy_types::pb::envoy::config::route::v3::route_action::RequestMirrorPolicy;
use serde::{Deserialize, Serialize};
use steerway_model::config::formats::{MapOf, Percent, ServiceName};
use steerway_model::config::{Definitions, Format, Json, Node, Reader, Value, any_of};
use steerway_model::{ClusterRef, Name, Traffic, UpstreamOverride};

use crate::envoy::EnvoyRoute;
use crate::policy::{Policy, listed, size_of_parts};
use crate::proto::per_million;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mirrors(pub Vec<Mirror>);

/// A service that gets a copy of some requests. Its responses are dropped.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mirror {
    pub service: Name,
    pub upstream: UpstreamOverride,
    pub per_million: u32,
    pub host: MirrorHost,
}

/// The `Host` header of the copies.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum MirrorHost {
    Unchanged,
    /// The request's with `-shadow`, by which a backend tells a copy.
    WithSuffix,
    Text(String),
}

impl Mirror {
    fn cluster(&self) -> ClusterRef<'_> {
        ClusterRef { service: &self.service, upstream: &self.upstream, traffic: Traffic::Mirrored }
    }
}

impl Policy for Mirrors {
    const KEY: &'static str = "mirror";
    const DESCRIPTION: &'static str =
        "A service that gets a copy of each request, or a map of services to percentages.";

    type Format = Self;

    fn summary(&self) -> String {
        listed(
            self.0
                .iter()
                .map(|mirror| format!("{}% to {}", f64::from(mirror.per_million) / 1e4, mirror.service)),
        )
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn clusters(&self) -> Vec<ClusterRef<'_>> {
        self.0.iter().map(Mirror::cluster).collect()
    }

    fn size(&self) -> usize {
        size_of_parts(self.0.iter().map(|mirror| mirror.service.len()))
    }

    fn apply_to_envoy_route(&self, route: &mut EnvoyRoute<'_>) {
        let proxy = route.proxy;
        let Some(action) = route.action() else { return };
        let policies = self.0.iter().map(|mirror| RequestMirrorPolicy {
            cluster: proxy.cluster_name(mirror.cluster()),
            runtime_fraction: per_million(mirror.per_million),
            disable_shadow_host_suffix_append: mirror.host != MirrorHost::WithSuffix,
            host_rewrite_literal: if let MirrorHost::Text(host) = &mirror.host {
                host.clone()
            } else {
                String::new()
            },
            ..Default::default()
        });
        action.request_mirror_policies = policies.collect();
    }
}

type Percentages = MapOf<ServiceName, Percent>;

impl Format for Mirrors {
    type Value = Self;

    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let mut shares = match &node.value {
            Value::Scalar { .. } => vec![(ServiceName::read(node, reader)?, 1_000_000)],
            Value::Map(_) => Percentages::read(node, reader)?,
            _ => {
                return reader.expected(
                    node,
                    "a service or percentages",
                    "`mirror: web`, or `mirror: {web: 5}`",
                );
            }
        };
        shares.sort();
        let mirror = |(service, per_million)| Mirror {
            service,
            upstream: UpstreamOverride::None,
            per_million,
            host: MirrorHost::Unchanged,
        };
        Some(Self(shares.into_iter().map(mirror).collect()))
    }

    fn schema(definitions: &mut Definitions) -> Json {
        any_of([ServiceName::schema(definitions), Percentages::schema(definitions)])
    }
}
