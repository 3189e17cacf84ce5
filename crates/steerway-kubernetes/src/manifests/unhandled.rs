//! The verdicts that the cluster gives by silence: an object is accepted, is not ours, or has no parent.

use std::collections::HashSet;

use steerway_model::config::Node;

use super::objects::{AdmittedObject, Objects};
use super::tree::Tree;
use super::verdict::{ManifestId, Outcome, Verdict};
use crate::object::ObjectKey;
use crate::offline::ControllerOutputs;
use crate::settings::KubernetesSettings;

pub(super) fn add_verdicts(
    objects: &Objects,
    settings: &KubernetesSettings,
    outputs: &ControllerOutputs,
    verdicts: &mut Vec<Verdict>,
) {
    let statuses = outputs.writes.statuses.iter();
    let with_status: HashSet<_> = statuses.map(|write| (write.resource.kind, &write.object)).collect();
    let errors = verdicts.iter().filter(|verdict| verdict.outcome.is_error());
    let with_errors: HashSet<_> = errors.map(|verdict| verdict.object.clone()).collect();
    for (id, object) in objects.admitted.iter().filter(|(_, object)| object.kind.has_verdict) {
        let verdict = |outcome, reason, message: &str| {
            Verdict::new(id, object.manifest.position(), outcome, reason, message)
        };
        if let Some(flag) = excluding_flag(id, object, settings) {
            verdicts.push(verdict(Outcome::NotOurs, "NotOurs", &format!("{flag} leaves it out")));
            continue;
        }
        let before = verdicts.len();
        verdicts.extend(parents(object).filter_map(|parent| missing_parent(id, object, parent, objects)));
        if verdicts.len() > before || with_errors.contains(id) {
            continue;
        }
        let key = ObjectKey::new(&id.namespace, &id.name);
        let is_ours = match object.kind.name {
            "Ingress" => outputs.controller.handles_ingress(&key),
            kind => with_status.contains(&(kind, &key)),
        };
        verdicts.push(if is_ours {
            verdict(Outcome::Accepted, "Accepted", "")
        } else {
            let (message, fix) = why_not_ours(object, objects);
            verdict(Outcome::NotOurs, "NotOurs", &message).with_fix(fix)
        });
    }
}

fn excluding_flag(
    id: &ManifestId,
    object: &AdmittedObject,
    settings: &KubernetesSettings,
) -> Option<&'static str> {
    let namespaces = &settings.namespaces;
    if object.kind.is_namespaced && !namespaces.is_empty() && !namespaces.contains(&id.namespace) {
        Some("--namespace")
    } else if (id.kind == "Ingress" || object.kind.is_of_contour()) && settings.ingress.is_none() {
        Some("--no-ingress")
    } else if object.kind.is_of_contour() && settings.ingress.as_ref().is_some_and(|own| !own.http_proxies) {
        Some("--no-httpproxy")
    } else if object.kind.is_gateway_api() && settings.gateway.is_none() {
        Some("--no-gateway")
    } else {
        None
    }
}

fn parents<'a>(object: &'a AdmittedObject) -> impl Iterator<Item = &'a Node<'a>> {
    let node = &object.manifest.node;
    node.items_at(&["spec", "parentRefs"]).iter().chain(node.at(&["spec", "parentRef"]))
}

/// No controller writes a status for a parent that does not exist, so the cluster would show nothing.
fn missing_parent(
    id: &ManifestId,
    object: &AdmittedObject,
    parent: &Node,
    objects: &Objects,
) -> Option<Verdict> {
    let kind = parent.text_at(&["kind"]).unwrap_or("Gateway");
    let is_gateway_api = parent.text_at(&["group"]).is_none_or(|group| group == "gateway.networking.k8s.io");
    let name = parent.get("name")?;
    let wanted = ManifestId::new(kind, parent.text_at(&["namespace"]).unwrap_or(&id.namespace), name.key());
    let exists = objects.admitted.get(&wanted).is_some_and(|parent| parent.kind.is_gateway_api());
    if !is_gateway_api || exists {
        return None;
    }
    let (why, fix) = match kind {
        "Service" => ("is not in Gateway API's group", "add `group: \"\"` to the reference"),
        _ if objects.refused.contains_key(&wanted) => ("would be refused", "fix that object"),
        _ => (
            "is not in the manifests",
            "correct the name and namespace, or add that object with another --manifests",
        ),
    };
    let message = format!("its parent, the {wanted}, {why}; it would get no status from that parent");
    Some(
        Verdict::new(id, object.manifest.at(name.span), Outcome::NotServed, "ParentNotFound", &message)
            .with_fix(fix),
    )
}

/// Returns the cause and the fix.
fn why_not_ours(object: &AdmittedObject, objects: &Objects) -> (String, &'static str) {
    let spec = &object.json["spec"];
    match object.kind.name {
        "Ingress" | "HTTPProxy" => (
            "it names another class, or it names none and the manifests do not make Steerway's the default"
                .into(),
            "if it is meant for Steerway, set its ingressClassName, give --ingress-class or --ingress-without-class, or add the default IngressClass",
        ),
        "GatewayClass" => {
            ("it names another controller".into(), "if that is Steerway's, give --gateway-controller")
        }
        "Gateway" => {
            let name = spec["gatewayClassName"].as_str().unwrap_or_default();
            if objects.admitted.contains_key(&ManifestId::new("GatewayClass", "", name)) {
                (format!("its GatewayClass {name} names another controller"), "")
            } else {
                let fix = "if that class is Steerway's, add it with another --manifests";
                (format!("its GatewayClass {name} is not in the manifests"), fix)
            }
        }
        "ExtensionService" => ("no HTTPProxy or Ingress of Steerway's classes uses it".into(), ""),
        "BackendTLSPolicy" => ("no route of Steerway's Gateways uses its Services".into(), ""),
        kind if kind.ends_with("Policy") => ("none of its targets is Steerway's".into(), ""),
        _ => ("it has no parent that is Steerway's".into(), ""),
    }
}
