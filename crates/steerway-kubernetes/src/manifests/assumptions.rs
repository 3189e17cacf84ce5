//! The objects that a cluster has although manifests seldom do: Namespaces, the chart's GatewayClass, and the TLS
//! Secrets that other controllers make.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use steerway_model::config::Node;

use super::objects::{AdmittedObject, NAMESPACE_LABEL, Objects};
use super::tree::Tree;
use super::verdict::{ManifestId, Outcome, Verdict};
use crate::settings::KubernetesSettings;

/// The name that the chart gives its GatewayClass by default.
const CHART_CLASS: &str = "steerway";
/// With one of these, cert-manager makes the Secrets that an Ingress or a Gateway names.
const ISSUER_ANNOTATIONS: [&str; 3] =
    ["cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme"];

/// One certificate for the whole process, so that two loads do not differ by it.
static PLACEHOLDER: LazyLock<Result<Value, rcgen::Error>> = LazyLock::new(|| {
    let made = rcgen::generate_simple_self_signed(["placeholder.invalid".to_owned()])?;
    let [chain, key] =
        [made.cert.pem(), made.signing_key.serialize_pem()].map(|pem| BASE64_STANDARD.encode(pem));
    Ok(json!({"tls.crt": chain, "tls.key": key, "ca.crt": chain}))
});

pub(super) struct AssumedObject {
    pub(super) kind: &'static str,
    pub(super) json: Value,
}

/// Each assumption that could be wrong gets a warning.
pub(super) fn missing_objects(
    objects: &Objects,
    settings: &KubernetesSettings,
    verdicts: &mut Vec<Verdict>,
) -> Result<Vec<AssumedObject>> {
    let mut assumed = namespaces(objects);
    assumed.extend(gateway_class(objects, settings, verdicts));
    assumed.extend(secrets(objects, verdicts)?);
    Ok(assumed)
}

fn namespaces(objects: &Objects) -> Vec<AssumedObject> {
    let used: BTreeSet<_> = objects.admitted.keys().map(|id| &id.namespace).collect();
    used.into_iter()
        .filter(|name| !name.is_empty() && !objects.contains(&ManifestId::new("Namespace", "", name)))
        .map(|name| AssumedObject {
            kind: "Namespace",
            json: json!({"metadata": {"name": name, "labels": {NAMESPACE_LABEL: name}}}),
        })
        .collect()
}

fn gateway_class(
    objects: &Objects,
    settings: &KubernetesSettings,
    verdicts: &mut Vec<Verdict>,
) -> Option<AssumedObject> {
    let controller = &settings.gateway.as_ref()?.controller;
    if objects.contains(&ManifestId::new("GatewayClass", "", CHART_CLASS)) {
        return None;
    }
    let (id, gateway) = objects.admitted.iter().find(|(id, object)| {
        id.kind == "Gateway" && object.json["spec"]["gatewayClassName"] == CHART_CLASS
    })?;
    let at = gateway.manifest.at(gateway.manifest.node.at(&["spec", "gatewayClassName"])?.span);
    let message =
        format!("the GatewayClass {CHART_CLASS} is not in the manifests, so it is assumed to be Steerway's");
    let verdict = Verdict::new(id, at, Outcome::Warning, "Assumed", &message);
    verdicts.push(verdict.with_fix("nothing, if Steerway's chart has installed it; otherwise add it"));
    let json = json!({"metadata": {"name": CHART_CLASS}, "spec": {"controllerName": controller}});
    Some(AssumedObject { kind: "GatewayClass", json })
}

fn secrets(objects: &Objects, verdicts: &mut Vec<Verdict>) -> Result<Vec<AssumedObject>> {
    let mut assumed = BTreeMap::new();
    for (id, object) in &objects.admitted {
        let annotations = &object.json["metadata"]["annotations"];
        // cert-manager does not read the annotations of an HTTPProxy.
        let has_issuer = !object.kind.is_of_contour()
            && ISSUER_ANNOTATIONS
                .iter()
                .any(|key| annotations[key].as_str().is_some_and(|value| value != "false"));
        for SecretReference { namespace, name } in certificate_references(object) {
            let (namespace, own_name) =
                name.key().split_once('/').unwrap_or((namespace.unwrap_or(&id.namespace), name.key()));
            let secret = ManifestId::new("Secret", namespace, own_name);
            if objects.contains(&secret) || assumed.contains_key(&secret) {
                continue;
            }
            let maker = match objects.promised_secrets.get(&secret) {
                Some(kind) => format!("its {kind} yields a valid certificate"),
                None if has_issuer && secret.namespace == id.namespace => "cert-manager issues it".into(),
                None => continue,
            };
            let message = format!("the {secret} is not in the manifests, so it is assumed that {maker}");
            verdicts.push(Verdict::new(
                id,
                object.manifest.at(name.span),
                Outcome::Warning,
                "Assumed",
                &message,
            ));
            let data = PLACEHOLDER.as_ref().map_err(|error| anyhow!("cannot make a certificate: {error}"))?;
            let metadata = json!({"namespace": secret.namespace, "name": secret.name});
            let json = json!({"metadata": metadata, "type": "kubernetes.io/tls", "data": data});
            assumed.insert(secret, AssumedObject { kind: "Secret", json });
        }
    }
    Ok(assumed.into_values().collect())
}

struct SecretReference<'a> {
    namespace: Option<&'a str>,
    /// In Contour's kinds it may be `NAMESPACE/NAME`.
    name: &'a Node<'a>,
}

fn certificate_references<'a>(object: &'a AdmittedObject) -> Vec<SecretReference<'a>> {
    let node = &object.manifest.node;
    let of_ingress = node.items_at(&["spec", "tls"]).iter().filter_map(|entry| entry.get("secretName"));
    let listeners = node.items_at(&["spec", "listeners"]).iter();
    let of_gateway = listeners
        .flat_map(|listener| listener.items_at(&["tls", "certificateRefs"]))
        .chain(node.at(&["spec", "tls", "backend", "clientCertificateRef"]))
        .filter_map(|to| {
            Some(SecretReference { namespace: to.text_at(&["namespace"]), name: to.get("name")? })
        });
    let all = of_ingress
        .chain(contour_references(node))
        .map(|name| SecretReference { namespace: None, name })
        .chain(of_gateway);
    all.filter(|reference| !reference.name.key().is_empty()).collect()
}

fn contour_references<'a>(object: &'a Node<'a>) -> impl Iterator<Item = &'a Node<'a>> {
    let paths: [&[&str]; 3] = [
        &["spec", "virtualhost", "tls", "secretName"],
        &["spec", "virtualhost", "tls", "clientValidation", "caSecret"],
        &["spec", "validation", "caSecret"],
    ];
    let routes = object.items_at(&["spec", "routes"]).iter().chain(object.at(&["spec", "tcpproxy"]));
    let services = routes.flat_map(|route| route.items_at(&["services"]));
    let of_services = services.filter_map(|service| service.at(&["validation", "caSecret"]));
    paths.into_iter().filter_map(|path| object.at(path)).chain(of_services)
}
