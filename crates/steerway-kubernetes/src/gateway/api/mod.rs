//! Gateway API's objects, with only the fields that we use.

pub(super) mod gateway;
mod lenient;
pub(super) mod policy;
pub(super) mod route;
mod wire;

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use steerway_model::Name;

pub(super) use self::wire::{CustomResource, KindMarker, kinds};
use crate::object::{ApiResource, ObjectKey};

pub(super) const GROUP: &str = "gateway.networking.k8s.io";
/// The group of Steerway's own CRDs.
pub(super) const POLICY_GROUP: &str = "policy.steerway";
pub(super) const POLICY_API_VERSION: &str = "policy.steerway/v1alpha1";
/// The best of each group first.
pub(super) const API_VERSIONS: [&str; 5] = [
    "gateway.networking.k8s.io/v1",
    "gateway.networking.k8s.io/v1beta1",
    "gateway.networking.k8s.io/v1alpha3",
    "gateway.networking.k8s.io/v1alpha2",
    POLICY_API_VERSION,
];

/// The kinds, in the order in which their status is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum ApiKind {
    GatewayClass,
    Gateway,
    ListenerSet,
    BackendTlsPolicy,
    GrpcRoute,
    HttpRoute,
    TlsRoute,
    TcpRoute,
    UdpRoute,
    ReferenceGrant,
    RoutePolicy,
    ListenerPolicy,
    ServicePolicy,
}

impl ApiKind {
    pub(super) const ALL: [Self; 13] = [
        Self::GatewayClass,
        Self::Gateway,
        Self::ListenerSet,
        Self::BackendTlsPolicy,
        Self::GrpcRoute,
        Self::HttpRoute,
        Self::TlsRoute,
        Self::TcpRoute,
        Self::UdpRoute,
        Self::ReferenceGrant,
        Self::RoutePolicy,
        Self::ListenerPolicy,
        Self::ServicePolicy,
    ];

    const fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::GatewayClass => ("GatewayClass", "gatewayclasses"),
            Self::Gateway => ("Gateway", "gateways"),
            Self::ListenerSet => ("ListenerSet", "listenersets"),
            Self::BackendTlsPolicy => ("BackendTLSPolicy", "backendtlspolicies"),
            Self::GrpcRoute => ("GRPCRoute", "grpcroutes"),
            Self::HttpRoute => ("HTTPRoute", "httproutes"),
            Self::TlsRoute => ("TLSRoute", "tlsroutes"),
            Self::TcpRoute => ("TCPRoute", "tcproutes"),
            Self::UdpRoute => ("UDPRoute", "udproutes"),
            Self::ReferenceGrant => ("ReferenceGrant", "referencegrants"),
            Self::RoutePolicy => ("RoutePolicy", "routepolicies"),
            Self::ListenerPolicy => ("ListenerPolicy", "listenerpolicies"),
            Self::ServicePolicy => ("ServicePolicy", "servicepolicies"),
        }
    }

    pub(super) const fn group(self) -> &'static str {
        match self {
            Self::RoutePolicy | Self::ListenerPolicy | Self::ServicePolicy => POLICY_GROUP,
            _ => GROUP,
        }
    }

    pub(super) const fn name(self) -> &'static str {
        self.names().0
    }

    pub(super) const fn plural(self) -> &'static str {
        self.names().1
    }

    pub(super) const fn resource(self, api_version: &'static str) -> ApiResource {
        ApiResource::new(api_version, self.name(), self.plural())
    }

    /// The kinds of a group in each of its versions, the best version first.
    pub(super) fn resources_of(group: &str) -> Vec<ApiResource> {
        let versions = API_VERSIONS.into_iter().filter(|version| version.starts_with(group));
        let kinds = || Self::ALL.into_iter().filter(|kind| kind.group() == group);
        versions.flat_map(|version| kinds().map(move |kind| kind.resource(version))).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectId {
    pub(super) kind: ApiKind,
    pub(super) key: ObjectKey,
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name(), self.key)
    }
}

/// All of an object except its spec.
#[derive(Debug, PartialEq)]
pub(super) struct ObjectInfo {
    pub(super) id: ObjectId,
    /// The kind, in the API version in which the object was read.
    pub(super) resource: ApiResource,
    pub(super) uid: Name,
    pub(super) generation: i64,
    pub(super) version: String,
    /// The creation time and `NAMESPACE/NAME`: the order in which objects win conflicts.
    pub(super) creation_order: (SystemTime, String),
    /// JSON text, which takes a fraction of the memory of a parsed tree.
    pub(super) status: Box<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct ApiObject<S> {
    pub(super) info: Arc<ObjectInfo>,
    pub(super) spec: Arc<S>,
}

impl<S> ApiObject<S> {
    pub(super) fn id(&self) -> &ObjectId {
        &self.info.id
    }

    pub(super) fn key(&self) -> &ObjectKey {
        &self.info.id.key
    }
}

/// Every form of reference that the API has. A `parentRef` is written back to the status as it was read.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ObjectRef {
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

impl ObjectRef {
    /// An omitted group or kind matches any.
    pub(super) fn is(&self, group: &str, kind: &str) -> bool {
        self.group.as_deref().is_none_or(|given| given == group)
            && self.kind.as_deref().is_none_or(|given| given == kind)
    }

    pub(super) fn key(&self, from: &ObjectKey) -> ObjectKey {
        ObjectKey::new(self.namespace.as_deref().unwrap_or(&from.namespace), &self.name)
    }

    /// `KIND.GROUP`, for messages.
    pub(super) fn group_kind(&self) -> String {
        let kind = self.kind.as_deref().unwrap_or_default();
        self.group
            .as_ref()
            .filter(|group| !group.is_empty())
            .map_or(kind.into(), |group| format!("{kind}.{group}"))
    }
}
