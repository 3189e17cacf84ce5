//! The answer of `steerway plan`. A field is never changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::describe::listed;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Plan {
    pub changes: Vec<PlannedChange>,
    /// The most severe first.
    pub risks: Vec<Risk>,
    /// The proxies whose Envoys get a part of the change.
    pub proxies: BTreeSet<String>,
    /// Those of `proxies` that have rollouts, each with its stages in words.
    #[serde(default)]
    pub staged: BTreeMap<String, String>,
    /// The connected clients that get a part of it. `None` without a server.
    pub clients: Option<Vec<ClientGroup>>,
    /// What the plan could not take into account, and the warnings of the new files.
    pub notes: Vec<String>,
}

impl Plan {
    /// For a risk that reading the new side has found.
    pub fn add_risk(&mut self, kind: RiskKind, subject: &str, cause: String) {
        self.risks.push(kind.risk(subject, &Place::default(), cause));
        self.sort_risks();
    }

    pub(super) fn sort_risks(&mut self) {
        self.risks.sort_by_key(|risk| RiskKind::NAMES.iter().position(|name| *name == risk.kind));
    }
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
    pub listeners: BTreeSet<String>,
    pub service: Option<String>,
    /// A policy of Kubernetes may be on several.
    pub routes: BTreeSet<String>,
}

impl Place {
    pub(super) fn merge(&mut self, other: &Self) {
        self.listeners.extend(other.listeners.iter().cloned());
        self.routes.extend(other.routes.iter().cloned());
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { proxy, listeners, service, routes } = self;
        let some = |noun: &str, names: &BTreeSet<String>| {
            (!names.is_empty())
                .then(|| format!("{noun}{} {}", if names.len() > 1 { "s" } else { "" }, listed(names)))
        };
        let parts = [
            some("route", routes),
            some("listener", listeners),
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
pub enum RiskKind {
    GuardRemoved,
    NoEndpoints,
    NotServed,
    RouteFails,
    NeverMatches,
    ListenerConflict,
    ListenerDrains,
}

impl RiskKind {
    const NAMES: [&str; 7] = [
        "guard_removed",
        "no_endpoints",
        "not_served",
        "route_fails",
        "never_matches",
        "listener_conflict",
        "listener_drains",
    ];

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
