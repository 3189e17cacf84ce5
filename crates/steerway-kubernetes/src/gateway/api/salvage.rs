//! Specs that cannot be decoded. Each keeps what it claims, and serves none of it: were it ignored, its traffic
//! would go to a wider listener or route, or to a backend without TLS.

use std::collections::HashMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Reference;
use super::gateway::{ClassSpec, GatewaySpec, ListenerSpec, SetSpec};
use super::policy::{GrantSpec, PolicySpec};
use super::route::{MatchSpec, RouteSpec, Rule};
use crate::gateway::refusal::Refusal;

/// A part of a spec, which may be absent or of any type.
#[derive(Clone, Copy)]
pub(in super::super) struct Json<'a>(Option<&'a RawValue>);

impl<'a> Json<'a> {
    pub(super) fn new(json: Option<&'a RawValue>) -> Self {
        Self(json)
    }

    pub(super) fn decode<T: DeserializeOwned>(self) -> Result<T, Refusal> {
        serde_json::from_str(self.0.map_or("{}", RawValue::get)).map_err(|error| {
            Refusal::new("Invalid", format!("its spec does not fit Gateway API 1.6: {error}"))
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

    /// Each without its port or section, if those are what cannot be decoded.
    fn references(self) -> Vec<Reference> {
        self.items().map(Self::reference).collect()
    }

    fn reference(self) -> Reference {
        self.decode().unwrap_or_else(|_| Reference {
            group: self.field("group").or_default(),
            kind: self.field("kind").or_default(),
            namespace: self.field("namespace").or_default(),
            name: self.field("name").or_default(),
            ..Default::default()
        })
    }
}

pub(in super::super) trait Salvage {
    fn salvage(spec: Json<'_>, error: Refusal) -> Self;
}

impl Salvage for ClassSpec {
    fn salvage(spec: Json<'_>, error: Refusal) -> Self {
        let controller_name = spec.field("controllerName").or_default();
        Self { controller_name, error: Some(error), ..Default::default() }
    }
}

impl Salvage for GatewaySpec {
    fn salvage(spec: Json<'_>, error: Refusal) -> Self {
        let gateway_class_name = spec.field("gatewayClassName").or_default();
        Self { gateway_class_name, error: Some(error), ..Default::default() }
    }
}

impl Salvage for SetSpec {
    fn salvage(spec: Json<'_>, error: Refusal) -> Self {
        let listener = |json: Json<'_>| ListenerSpec {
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

impl Salvage for PolicySpec {
    fn salvage(spec: Json<'_>, error: Refusal) -> Self {
        Self { target_refs: spec.field("targetRefs").references(), error: Some(error), ..Default::default() }
    }
}

impl Salvage for GrantSpec {
    fn salvage(_: Json<'_>, _: Refusal) -> Self {
        Self::default()
    }
}

impl Salvage for RouteSpec {
    /// A rule that can be decoded is served, unless its parents or its hosts are in doubt.
    fn salvage(spec: Json<'_>, error: Refusal) -> Self {
        let [parents, hostnames] = ["parentRefs", "hostnames"].map(|name| spec.field(name));
        let is_scope_known = parents.decode::<Vec<Reference>>().is_ok()
            && (hostnames.0.is_none() || hostnames.decode::<Vec<String>>().is_ok());
        let matches = |json: Json<'_>| {
            let by_path = |_| MatchSpec { path: json.field("path").or_default(), ..Default::default() };
            json.decode().unwrap_or_else(by_path)
        };
        let rule = |json: Json<'_>| match json.decode() {
            Ok(rule) if is_scope_known => rule,
            _ => Rule {
                matches: json.field("matches").items().map(matches).collect(),
                error: Some(Refusal::unsupported(&error.message)),
                ..Default::default()
            },
        };
        let mut rules: Vec<_> = spec.field("rules").items().map(rule).collect();
        if rules.is_empty() {
            rules.push(Rule { error: Some(Refusal::unsupported(&error.message)), ..Default::default() });
        }
        Self {
            parent_refs: parents.references(),
            hostnames: hostnames.items().filter_map(|host| host.decode().ok()).collect(),
            rules,
        }
    }
}
