//! Gateway API's objects as they are read: only the fields in use.

pub(super) mod gateway;
pub(super) mod policy;
pub(super) mod route;
mod salvage;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub(super) use self::wire::{Custom, Marker, kinds};
use crate::object::{Key, Resource};
use steerway_model::Name;

pub(super) const GROUP: &str = "gateway.networking.k8s.io";
/// The best first.
pub(super) const API_VERSIONS: [&str; 4] = [
    "gateway.networking.k8s.io/v1",
    "gateway.networking.k8s.io/v1beta1",
    "gateway.networking.k8s.io/v1alpha3",
    "gateway.networking.k8s.io/v1alpha2",
];

/// In the order in which their status is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ApiKind {
    Class,
    Gateway,
    Set,
    Policy,
    Grpc,
    Http,
    Tls,
    Tcp,
    Grant,
}

impl ApiKind {
    pub(super) const ALL: [Self; 9] = [
        Self::Class,
        Self::Gateway,
        Self::Set,
        Self::Policy,
        Self::Grpc,
        Self::Http,
        Self::Tls,
        Self::Tcp,
        Self::Grant,
    ];

    const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Class => ("GatewayClass", "gatewayclasses"),
            Self::Gateway => ("Gateway", "gateways"),
            Self::Set => ("ListenerSet", "listenersets"),
            Self::Policy => ("BackendTLSPolicy", "backendtlspolicies"),
            Self::Grpc => ("GRPCRoute", "grpcroutes"),
            Self::Http => ("HTTPRoute", "httproutes"),
            Self::Tls => ("TLSRoute", "tlsroutes"),
            Self::Tcp => ("TCPRoute", "tcproutes"),
            Self::Grant => ("ReferenceGrant", "referencegrants"),
        }
    }

    pub(super) const fn name(self) -> &'static str {
        self.names().0
    }

    pub(super) const fn plural(self) -> &'static str {
        self.names().1
    }

    pub(super) const fn resource(self, api_version: &'static str) -> Resource {
        Resource::new(api_version, self.name(), self.plural())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id {
    pub(super) kind: ApiKind,
    pub(super) key: Key,
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.key)
    }
}

/// An object, but for its spec.
#[derive(Debug, PartialEq)]
pub(super) struct Subject {
    pub(super) id: Id,
    /// In the version that it was read in.
    pub(super) resource: Resource,
    pub(super) uid: Name,
    pub(super) generation: i64,
    pub(super) version: String,
    /// When it was created, and `NAMESPACE/NAME`: the order in which claims win.
    pub(super) seniority: (SystemTime, String),
    /// In JSON, which takes a fraction of the memory of a tree.
    pub(super) status: Box<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Held<S> {
    pub(super) subject: Arc<Subject>,
    pub(super) spec: Arc<S>,
}

impl<S> Held<S> {
    pub(super) fn id(&self) -> &Id {
        &self.subject.id
    }

    pub(super) fn key(&self) -> &Key {
        &self.subject.id.key
    }
}

/// Every form of reference that the API has. A parent's is written back as it was read.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Reference {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) kind: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) namespace: Option<String>,
    pub(super) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) section_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) port: Option<u16>,
}

impl Reference {
    /// What it leaves out is taken to match.
    pub(super) fn is(&self, group: &str, kind: &str) -> bool {
        self.group.as_deref().is_none_or(|own| own == group)
            && self.kind.as_deref().is_none_or(|own| own == kind)
    }

    pub(super) fn key(&self, from: &Key) -> Key {
        Key::new(self.namespace.as_deref().unwrap_or(&from.namespace), &self.name)
    }

    /// Its group and kind, in words.
    pub(super) fn sort(&self) -> String {
        let kind = self.kind.as_deref().unwrap_or_default();
        self.group
            .as_ref()
            .filter(|group| !group.is_empty())
            .map_or(kind.into(), |group| format!("{kind}.{group}"))
    }
}
