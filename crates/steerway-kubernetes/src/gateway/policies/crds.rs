//! The CustomResourceDefinitions, made from the same types as the JSON Schema of the files.

use serde_json::{Map, Value, json};
use steerway_model::config::{Keys, Property, document_schema};

use super::index::TargetKind;
use super::spec::{ListenerPolicyConfig, RoutePolicyConfig, ServicePolicyConfig};
use crate::gateway::api::{ApiKind, POLICY_API_VERSION, POLICY_GROUP};

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

pub fn custom_resource_definitions() -> [Value; 3] {
    [
        definition(
            ApiKind::RoutePolicy,
            "Policies for the requests of a Gateway, a listener, a route, a rule or an Ingress.",
            RoutePolicyConfig::properties(),
        ),
        definition(
            ApiKind::ListenerPolicy,
            "Settings for the listeners of a Gateway, or for the port of one listener.",
            ListenerPolicyConfig::properties(),
        ),
        definition(
            ApiKind::ServicePolicy,
            "How the backends of a Service, or of one of its ports, are chosen and reached.",
            ServicePolicyConfig::properties(),
        ),
    ]
}

fn definition(kind: ApiKind, description: &str, mut properties: Vec<Property>) -> Value {
    properties.retain(|property| property.key != "envoy");
    let schema = document_schema("", "", &properties);
    let mut spec = json!({"type": "object", "required": ["targetRefs"], PRESERVE: true, "properties": {"targetRefs": target_refs(kind)}});
    spec["description"] = "A file is written as SECRET/KEY, of a Secret of the type steerway/policy, and a service as NAME:PORT. Either may begin with NAMESPACE/.".into();
    for (key, property) in described_properties(&schema, &schema) {
        spec["properties"][key] = property;
    }
    let accepted = r#".status.ancestors[*].conditions[?(@.type=="Accepted")].reason"#;
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{POLICY_GROUP}", kind.plural()),
            "labels": {"gateway.networking.k8s.io/policy": if kind == ApiKind::ServicePolicy { "Direct" } else { "Inherited" }},
        },
        "spec": {
            "group": POLICY_GROUP,
            "scope": "Namespaced",
            "names": {"kind": kind.name(), "plural": kind.plural(), "categories": ["steerway"]},
            "versions": [{
                "name": POLICY_API_VERSION.rsplit('/').next(),
                "served": true,
                "storage": true,
                "subresources": {"status": {}},
                "additionalPrinterColumns": [
                    {"name": "Status", "type": "string", "jsonPath": accepted},
                    {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
                ],
                "schema": {"openAPIV3Schema": {
                    "type": "object",
                    "description": description,
                    "required": ["spec"],
                    "properties": {"spec": spec, "status": {"type": "object", PRESERVE: true}},
                }},
            }],
        },
    })
}

fn target_refs(kind: ApiKind) -> Value {
    let (mut groups, kinds): (Vec<_>, Vec<_>) =
        TargetKind::for_policy(kind).into_iter().map(TargetKind::group_and_name).unzip();
    groups.dedup();
    let name = json!({"type": "string", "minLength": 1, "maxLength": 253});
    let properties = json!({"group": {"type": "string", "enum": groups}, "kind": {"type": "string", "enum": kinds}, "name": name, "sectionName": name});
    json!({
        "description": "The objects of the same namespace that it applies to. A sectionName names a listener, a rule or a port.",
        "type": "array",
        "minItems": 1,
        "maxItems": 16,
        "items": {"type": "object", "required": ["kind", "name"], "properties": properties},
    })
}

/// The keys of a map, for `kubectl explain`. The API server validates and prunes none of them, since it would drop a
/// misspelt or empty guard in silence. Steerway reports it, and fails closed.
fn described_properties(node: &Value, root: &Value) -> Map<String, Value> {
    if let Some(target) =
        node["$ref"].as_str().and_then(|pointer| root.pointer(pointer.trim_start_matches('#')))
    {
        return described_properties(target, root);
    }
    let variants =
        ["allOf", "anyOf"].into_iter().filter_map(|combinator| node[combinator].as_array()).flatten();
    let own = node["properties"].as_object().into_iter().flatten().map(|(key, property)| {
        let mut described = json!({"description": property["description"], "nullable": true, PRESERVE: true});
        let nested = described_properties(property, root);
        if !nested.is_empty() {
            described["properties"] = nested.into();
        }
        (key.clone(), described)
    });
    own.chain(variants.flat_map(|variant| described_properties(variant, root))).collect()
}
