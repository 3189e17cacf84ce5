//! ReferenceGrant, BackendTLSPolicy, and Steerway's own policies.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::ObjectRef;
use crate::gateway::condition_reason::ConditionReason;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ReferenceGrantSpec {
    pub(crate) from: Vec<ObjectRef>,
    pub(crate) to: Vec<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct BackendTlsPolicySpec {
    pub(crate) target_refs: Vec<ObjectRef>,
    pub(crate) validation: Validation,
    /// Why the spec cannot be decoded.
    #[serde(skip)]
    pub(in crate::gateway) error: Option<ConditionReason>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Validation {
    pub(crate) ca_certificate_refs: Vec<ObjectRef>,
    #[serde(rename = "wellKnownCACertificates")]
    pub(crate) well_known_ca_certificates: String,
    pub(crate) hostname: String,
    pub(crate) subject_alt_names: Vec<San>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct San {
    #[serde(rename = "type")]
    pub(crate) kind: String,
    pub(crate) hostname: String,
    pub(crate) uri: String,
}

/// A RoutePolicy, a ListenerPolicy or a ServicePolicy.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicySpec {
    pub(crate) target_refs: Vec<ObjectRef>,
    /// The keys that the files have too. They are read by the same code.
    #[serde(flatten)]
    pub(crate) keys: Map<String, Value>,
    /// Why the spec cannot be decoded.
    #[serde(skip)]
    pub(in crate::gateway) error: Option<ConditionReason>,
}
