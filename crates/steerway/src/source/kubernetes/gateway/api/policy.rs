//! ReferenceGrant and BackendTLSPolicy.

use serde::Deserialize;

use super::Reference;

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
