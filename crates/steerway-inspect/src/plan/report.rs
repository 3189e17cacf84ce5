//! The answer of `steerway plan`. A field is never changed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub changes: Vec<PlannedChange>,
    /// The most severe first.
    pub risks: Vec<Risk>,
    /// The proxies whose Envoys get a part of the change.
    pub proxies: BTreeSet<String>,
    /// The connected clients that get a part of it. `None` without a server.
    pub clients: Option<Vec<ClientGroup>>,
    /// What the plan could not take into account, and the warnings of the new files.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PlannedChange {
    /// `service`, `proxy`, `listener`, `route`, `policy` or `resource`.
    pub kind: String,
    /// A listener's is its address, and a policy's its key.
    pub name: String,
    pub change: ChangeType,
    #[serde(flatten)]
    pub place: Place,
    /// A file and line, or an object. For a removal, that is where it was.
    pub defined: String,
    pub details: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeType {
    Added,
    Removed,
    Changed,
}

/// What something is a part of.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub proxy: Option<String>,
    /// A Kubernetes route may be on several.
    pub listeners: Vec<String>,
    pub service: Option<String>,
    pub route: Option<String>,
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { proxy, listeners, service, route } = self;
        let parts = [
            route.as_ref().map(|route| format!("route {route}")),
            (!listeners.is_empty()).then(|| format!("listener {}", listeners.join(" and "))),
            proxy.as_ref().map(|proxy| format!("proxy {proxy}")),
            service.as_ref().map(|service| format!("service {service}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" of "))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Risk {
    /// One of `RiskKind::NAMES`.
    pub kind: String,
    /// The name of the route, listener, proxy or service.
    pub subject: String,
    #[serde(flatten)]
    pub place: Place,
    pub cause: String,
}

/// Ordered by severity, the most severe first.
#[derive(Debug, Clone, Copy)]
pub(super) enum RiskKind {
    GuardRemoved,
    NoEndpoints,
    RouteFails,
    NeverMatches,
    ListenerConflict,
    ListenerDrains,
}

impl RiskKind {
    const NAMES: [&str; 6] = [
        "guard_removed",
        "no_endpoints",
        "route_fails",
        "never_matches",
        "listener_conflict",
        "listener_drains",
    ];

    pub(super) fn rank(name: &str) -> Option<usize> {
        Self::NAMES.iter().position(|known| *known == name)
    }

    pub(super) fn risk(self, subject: &str, place: &Place, cause: String) -> Risk {
        Risk { kind: Self::NAMES[self as usize].into(), subject: subject.into(), place: place.clone(), cause }
    }
}

/// The Envoys of one proxy, or the gRPC clients.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ClientGroup {
    /// `None` for gRPC clients.
    pub proxy: Option<String>,
    pub count: usize,
    /// The node ids of the first few, each with its address.
    pub first: Vec<String>,
}
