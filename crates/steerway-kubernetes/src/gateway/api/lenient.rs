//! Lenient decoding of malformed specs. Each keeps its ports, hosts, paths and targets, and fails closed. If it were
//! ignored, its traffic would go to a wider listener or route, or to a backend without TLS.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::ObjectRef;
use super::gateway::{GatewayClassSpec, GatewaySpec, ListenerSetSpec, ListenerSpec};
use super::policy::{BackendTlsPolicySpec, PolicySpec, ReferenceGrantSpec};
use super::route::{MatchSpec, RouteRule, RouteSpec};
use crate::gateway::condition_reason::ConditionReason;

/// A part of a spec, which may be absent or of any type.
#[derive(Clone, Copy)]
pub(in crate::gateway) struct RawJson<'a>(Option<&'a RawValue>);

impl<'a> RawJson<'a> {
    pub(super) fn new(json: Option<&'a RawValue>) -> Self {
        Self(json)
    }

    pub(super) fn decode<T: DeserializeOwned>(self) -> Result<T, ConditionReason> {
        serde_json::from_str(self.0.map_or("{}", RawValue::get)).map_err(|error| {
            ConditionReason::new("Invalid", format!("its spec does not fit Gateway API 1.6: {error}"))
        })
    }

    fn or_default<T: DeserializeOwned + Default>(self) -> T {
        self.decode().unwrap_or_default()
    }

    fn field(self, name: &str) -> Self {
        let fields = self.0.and_then(|json| serde_json::from_str::<HashMap<String, _>>(json.get()).ok());
        Self(fields.and_then(|mut fields| fields.remove(name)))
    }

    fn items(self) -> impl Iterator<Item = Self> {
        let items = self.0.and_then(|json| serde_json::from_str::<Vec<_>>(json.get()).ok());
        items.into_iter().flatten().map(|item| Self(Some(item)))
    }

    /// A reference whose port or section cannot be decoded is kept without them.
    fn references(self) -> Vec<ObjectRef> {
        self.items().map(Self::reference).collect()
    }

    fn reference(self) -> ObjectRef {
        self.decode().unwrap_or_else(|_| ObjectRef {
            group: self.field("group").or_default(),
            kind: self.field("kind").or_default(),
            namespace: self.field("namespace").or_default(),
            name: self.field("name").or_default(),
            ..Default::default()
        })
    }
}

pub(in crate::gateway) trait DecodeLenient {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self;
}

impl DecodeLenient for GatewayClassSpec {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        let controller_name = spec.field("controllerName").or_default();
        Self { controller_name, error: Some(error), ..Default::default() }
    }
}

impl DecodeLenient for GatewaySpec {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        let gateway_class_name = spec.field("gatewayClassName").or_default();
        Self { gateway_class_name, error: Some(error), ..Default::default() }
    }
}

impl DecodeLenient for ListenerSetSpec {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        let listener = |json: RawJson<'_>| ListenerSpec {
            name: json.field("name").or_default(),
            hostname: json.field("hostname").or_default(),
            port: json.field("port").or_default(),
            protocol: json.field("protocol").or_default(),
            error: Some(error.clone()),
            ..Default::default()
        };
        Self {
            parent_ref: spec.field("parentRef").reference(),
            listeners: spec.field("listeners").items().map(listener).collect(),
        }
    }
}

impl DecodeLenient for BackendTlsPolicySpec {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        Self { target_refs: spec.field("targetRefs").references(), error: Some(error), ..Default::default() }
    }
}

impl DecodeLenient for PolicySpec {
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        Self { target_refs: spec.field("targetRefs").references(), error: Some(error), ..Default::default() }
    }
}

impl DecodeLenient for ReferenceGrantSpec {
    fn decode_lenient(_: RawJson<'_>, _: ConditionReason) -> Self {
        Self::default()
    }
}

impl DecodeLenient for RouteSpec {
    /// A rule that can be decoded is served, unless its parents or its hosts are in doubt.
    fn decode_lenient(spec: RawJson<'_>, error: ConditionReason) -> Self {
        let [parents, hostnames] = ["parentRefs", "hostnames"].map(|name| spec.field(name));
        let is_scope_known = parents.decode::<Vec<ObjectRef>>().is_ok()
            && (hostnames.0.is_none() || hostnames.decode::<Vec<String>>().is_ok());
        let matches = |json: RawJson<'_>| {
            let by_path = |_| MatchSpec { path: json.field("path").or_default(), ..Default::default() };
            json.decode().unwrap_or_else(by_path)
        };
        let rule = |json: RawJson<'_>| match json.decode() {
            Ok(rule) if is_scope_known => rule,
            _ => RouteRule {
                name: json.field("name").or_default(),
                matches: json.field("matches").items().map(matches).collect(),
                error: Some(ConditionReason::unsupported(&error.message)),
                ..Default::default()
            },
        };
        let mut rules: Vec<_> = spec.field("rules").items().map(rule).collect();
        if rules.is_empty() {
            rules.push(RouteRule {
                error: Some(ConditionReason::unsupported(&error.message)),
                ..Default::default()
            });
        }
        Self {
            parent_refs: parents.references(),
            hostnames: hostnames.items().filter_map(|host| host.decode().ok()).collect(),
            rules,
        }
    }
}
