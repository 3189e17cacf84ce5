//! The fields that a patch may set.
//!
//! Whoever can create a Gateway and a ConfigMap need not be allowed to create Pods or Services. So a Gateway's own patch
//! cannot choose what runs, what it can read, or which traffic a Service takes.

use serde_json::{Map, Value};

use super::patch::Patches;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::gateway) enum Author {
    /// Of a GatewayClass's patches, which may also set the fields that are not listed here.
    Operator,
    Tenant,
}

enum Shape {
    Fields(&'static [(&'static str, Shape)]),
    /// A list of containers, in which a tenant may name only Envoy's.
    Containers,
    OneOf(&'static [&'static str]),
    Count,
    Boolean,
    Text,
    TextMap,
    Map,
    List,
}

use Shape::{Boolean, Containers, Count, Fields, List, OneOf, Text, TextMap};

const METADATA: Shape = Fields(&[("labels", TextMap), ("annotations", TextMap)]);
const CONTAINER: Shape =
    Fields(&[("name", Text), ("resources", Fields(&[("requests", Shape::Map), ("limits", Shape::Map)]))]);
const POD: Shape = Fields(&[
    ("nodeSelector", TextMap),
    ("affinity", Shape::Map),
    ("tolerations", List),
    ("topologySpreadConstraints", List),
    ("containers", Containers),
]);
const DEPLOYMENT_SPEC: Shape = Fields(&[
    ("replicas", Count),
    ("strategy", Shape::Map),
    ("minReadySeconds", Count),
    ("revisionHistoryLimit", Count),
    ("template", Fields(&[("metadata", METADATA), ("spec", POD)])),
]);
const SERVICE_SPEC: Shape = Fields(&[
    // An ExternalName would point the Service's DNS name anywhere.
    ("type", OneOf(&["LoadBalancer", "NodePort", "ClusterIP"])),
    ("externalTrafficPolicy", OneOf(&["Cluster", "Local"])),
    ("internalTrafficPolicy", OneOf(&["Cluster", "Local"])),
    ("loadBalancerClass", Text),
    ("loadBalancerSourceRanges", List),
    ("allocateLoadBalancerNodePorts", Boolean),
    ("ipFamilyPolicy", Text),
    ("ipFamilies", List),
    ("sessionAffinity", Text),
    ("sessionAffinityConfig", Shape::Map),
    ("trafficDistribution", Text),
]);
const DEPLOYMENT: &[(&str, Shape)] = &[("metadata", METADATA), ("spec", DEPLOYMENT_SPEC)];
const SERVICE: &[(&str, Shape)] = &[("metadata", METADATA), ("spec", SERVICE_SPEC)];

impl Patches {
    /// The error has the cause and the fix.
    pub(in crate::gateway) fn check(&self, author: Author) -> Result<(), String> {
        let Self { deployment, service } = self;
        check_fields(deployment, DEPLOYMENT, "deployment", author)?;
        check_fields(service, SERVICE, "service", author)
    }
}

fn check_fields(
    fields: &Map<String, Value>,
    known: &[(&str, Shape)],
    path: &str,
    author: Author,
) -> Result<(), String> {
    for (key, value) in fields {
        match known.iter().find(|(name, _)| name == key) {
            Some((_, shape)) => check(value, shape, &format!("{path}.{key}"), author)?,
            None if author == Author::Operator => {}
            None => {
                let allowed: Vec<_> = known.iter().map(|(name, _)| *name).collect();
                return Err(format!(
                    "a Gateway may not set {path}.{key}; remove it, or move it to the parameters of the GatewayClass. Allowed beside it: {}",
                    allowed.join(", ")
                ));
            }
        }
    }
    Ok(())
}

fn check(value: &Value, shape: &Shape, path: &str, author: Author) -> Result<(), String> {
    let expected = match (shape, value) {
        (Fields(known), Value::Object(fields)) => return check_fields(fields, known, path, author),
        // Not `null`, which would also remove the fields that a tenant may not set.
        (Fields(_), _) => "a map".into(),
        (Containers, Value::Array(all)) if !all.is_empty() => {
            return all.iter().try_for_each(|container| check_container(container, path, author));
        }
        (Containers, _) => "a list of containers".into(),
        (_, Value::Null) | (Boolean, Value::Bool(_)) | (Text, Value::String(_)) => return Ok(()),
        (Shape::Map, Value::Object(_)) | (List, Value::Array(_)) => return Ok(()),
        (OneOf(words), Value::String(word)) if words.contains(&&**word) => return Ok(()),
        (Count, _) if value.as_u64().is_some_and(|count| i32::try_from(count).is_ok()) => return Ok(()),
        (TextMap, Value::Object(map)) if map.values().all(|text| text.is_string() || text.is_null()) => {
            return Ok(());
        }
        (OneOf(words), _) => format!("one of {}", words.join(", ")),
        (Count, _) => "a whole number".into(),
        (Boolean, _) => "true or false".into(),
        (Text, _) => "text".into(),
        (TextMap, _) => "a map of text, with numbers and booleans in quotes".into(),
        (Shape::Map, _) => "a map".into(),
        (List, _) => "a list".into(),
    };
    Err(format!("{path} is not valid; write {expected}"))
}

fn check_container(container: &Value, path: &str, author: Author) -> Result<(), String> {
    match container["name"].as_str() {
        Some(name) if name == "envoy" || author == Author::Operator => {
            check(container, &CONTAINER, &format!("{path}[{name}]"), author)
        }
        Some(_) => Err(format!("a Gateway may not add to {path}; write `name: envoy`")),
        None => Err(format!("an item of {path} has no name; write `name: envoy`")),
    }
}
