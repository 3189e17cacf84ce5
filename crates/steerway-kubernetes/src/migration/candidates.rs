//! The Ingresses and HTTPProxies to judge, and the IngressClasses, in the few fields that the controller does not tell.

use std::collections::BTreeMap;

use serde_json::Value;

use super::classes::MigrationSettings;
use super::controllers::OldController;
use crate::ingress::annotations;
use crate::manifests::ManifestId;
use crate::object_store::{ObjectStore, StoredObject};
use crate::third_party;

pub(super) const INGRESS: &str = "Ingress";
pub(super) const HTTP_PROXY: &str = "HTTPProxy";

pub(super) struct Candidate {
    pub(super) id: ManifestId,
    pub(super) class: Option<String>,
    /// The keys of an Ingress's annotations that are for some controller, but for those that name its class.
    pub(super) annotations: Vec<String>,
    /// A root HTTPProxy's `fqdn`, in lower case.
    pub(super) fqdn: Option<String>,
    pub(super) includes: Vec<ManifestId>,
    /// It has a `directResponsePolicy` with the status of a route that fails closed.
    pub(super) responds_with_500: bool,
}

impl Candidate {
    fn new(kind: &str, object: &StoredObject) -> Self {
        let key = object.meta.key();
        let spec = spec_of(object);
        let class = spec["ingressClassName"].as_str().filter(|class| !class.is_empty()).map(Into::into);
        let is_for_a_controller = |key: &&String| {
            kind == INGRESS
                && !key.ends_with("/ingress.class")
                && (third_party::is_of_a_controller(key) || key.starts_with("kubernetes.io/ingress."))
        };
        let included = |include: &Value| {
            let namespace = include["namespace"].as_str().filter(|name| !name.is_empty());
            Some(ManifestId::new(HTTP_PROXY, namespace.unwrap_or(&key.namespace), include["name"].as_str()?))
        };
        let items = |field: &str| spec[field].as_array().into_iter().flatten();
        let of_tcp = [&spec["tcpproxy"]["include"], &spec["tcpproxy"]["includes"]];
        Self {
            id: ManifestId::new(kind, &key.namespace, &key.name),
            class: annotations::class(&object.meta.annotations).or(class),
            annotations: object.meta.annotations.keys().filter(is_for_a_controller).cloned().collect(),
            fqdn: spec["virtualhost"]["fqdn"].as_str().map(str::to_ascii_lowercase),
            includes: items("includes").chain(of_tcp).filter_map(included).collect(),
            responds_with_500: items("routes")
                .any(|route| route["directResponsePolicy"]["statusCode"] == 500),
        }
    }

    /// The controller that it is written for, if that shows.
    pub(super) fn written_for(&self) -> Option<OldController> {
        if self.id.kind == HTTP_PROXY {
            return Some(OldController::Contour);
        }
        [OldController::IngressNginx, OldController::Contour]
            .into_iter()
            .find(|controller| self.annotations.iter().any(|key| controller.has_prefix_of(key)))
    }
}

/// The store has only valid JSON.
fn spec_of(object: &StoredObject) -> Value {
    let mut json: Value = serde_json::from_str(object.json.get()).unwrap_or_default();
    json.get_mut("spec").map(Value::take).unwrap_or_default()
}

pub(super) fn all(store: &ObjectStore, settings: &MigrationSettings) -> Vec<Candidate> {
    let of_kind = |kind| store.all(kind).map(move |object| Candidate::new(kind, object));
    of_kind(INGRESS).chain(of_kind(HTTP_PROXY)).filter(|candidate| settings.covers(&candidate.id)).collect()
}

pub(super) struct DeclaredClass {
    pub(super) controller: OldController,
    pub(super) is_default: bool,
}

/// The IngressClasses by name.
pub(super) fn classes(store: &ObjectStore) -> BTreeMap<String, DeclaredClass> {
    let class = |object: &StoredObject| {
        let controller = OldController::named(spec_of(object)["controller"].as_str().unwrap_or_default());
        let default = object.meta.annotations.get("ingressclass.kubernetes.io/is-default-class");
        let is_default = default.is_some_and(|value| value == "true");
        (object.meta.key().name.to_string(), DeclaredClass { controller, is_default })
    };
    store.all("IngressClass").map(class).collect()
}
