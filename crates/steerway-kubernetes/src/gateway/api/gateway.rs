//! GatewayClass, Gateway and ListenerSet.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use serde::Deserialize;

use super::ObjectRef;
use crate::gateway::condition_reason::ConditionReason;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GatewayClassSpec {
    pub(crate) controller_name: String,
    /// Why the spec cannot be decoded.
    #[serde(skip)]
    pub(in crate::gateway) error: Option<ConditionReason>,
    pub(crate) parameters_ref: Option<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GatewaySpec {
    pub(crate) gateway_class_name: String,
    pub(crate) listeners: Vec<ListenerSpec>,
    pub(crate) addresses: Vec<GatewayAddress>,
    pub(crate) infrastructure: Infrastructure,
    pub(crate) allowed_listeners: Allowed,
    pub(crate) tls: GatewayTls,
    /// Why the spec cannot be decoded.
    #[serde(skip)]
    pub(in crate::gateway) error: Option<ConditionReason>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ListenerSetSpec {
    pub(crate) parent_ref: ObjectRef,
    pub(crate) listeners: Vec<ListenerSpec>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ListenerSpec {
    pub(crate) name: String,
    pub(crate) hostname: Option<String>,
    pub(crate) port: u16,
    pub(crate) protocol: String,
    pub(crate) tls: ListenerTlsSpec,
    pub(crate) allowed_routes: Allowed,
    /// Why the ListenerSet cannot be decoded.
    #[serde(skip)]
    pub(in crate::gateway) error: Option<ConditionReason>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct ListenerTlsSpec {
    pub(crate) mode: Option<String>,
    pub(crate) certificate_refs: Vec<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Allowed {
    pub(crate) namespaces: Namespaces,
    pub(crate) kinds: Vec<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Namespaces {
    pub(crate) from: Option<String>,
    pub(crate) selector: Option<LabelSelector>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GatewayAddress {
    #[serde(rename = "type")]
    pub(crate) kind: Option<String>,
    pub(crate) value: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Infrastructure {
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) annotations: BTreeMap<String, String>,
    pub(crate) parameters_ref: Option<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GatewayTls {
    pub(crate) backend: GatewayBackendTls,
    pub(crate) frontend: Frontend,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GatewayBackendTls {
    pub(crate) client_certificate_ref: Option<ObjectRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Frontend {
    pub(crate) default: FrontendTls,
    pub(crate) per_port: Vec<PortTls>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PortTls {
    pub(crate) port: u16,
    pub(crate) tls: FrontendTls,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FrontendTls {
    pub(crate) validation: Option<FrontendValidation>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct FrontendValidation {
    pub(crate) ca_certificate_refs: Vec<ObjectRef>,
    pub(crate) mode: String,
}

impl Frontend {
    pub(crate) fn at(&self, port: u16) -> Option<&FrontendValidation> {
        self.per_port
            .iter()
            .find(|entry| entry.port == port)
            .map_or(&self.default, |entry| &entry.tls)
            .validation
            .as_ref()
    }

    pub(crate) fn is_insecure(&self) -> bool {
        let all = self.per_port.iter().map(|entry| &entry.tls).chain([&self.default]);
        all.flat_map(|tls| &tls.validation).any(FrontendValidation::is_optional)
    }
}

impl FrontendValidation {
    pub(crate) fn is_optional(&self) -> bool {
        self.mode == "AllowInsecureFallback"
    }
}
