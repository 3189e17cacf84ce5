//! ReferenceGrant and BackendTLSPolicy.

use serde::Deserialize;

use super::Reference;
use crate::gateway::refusal::Refusal;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GrantSpec {
    pub(crate) from: Vec<Reference>,
    pub(crate) to: Vec<Reference>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicySpec {
    pub(crate) target_refs: Vec<Reference>,
    pub(crate) validation: Validation,
    /// Why it cannot be decoded.
    #[serde(skip)]
    pub(in super::super) error: Option<Refusal>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Validation {
    pub(crate) ca_certificate_refs: Vec<Reference>,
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
