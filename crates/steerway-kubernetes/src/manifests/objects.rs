//! The objects that the cluster would hold once the manifests have been applied in order.

use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use steerway_model::config::FileSpan;

use super::documents::{Manifest, Role};
use super::schema::{self, Kind};
use super::tree::Tree;
use super::verdict::{ManifestId, Outcome, Verdict};

/// An object without a `creationTimestamp` is younger than any with one. This is the start of the year 3000.
const FIRST_CREATION: Duration = Duration::from_secs(32_503_680_000);
pub(super) const NAMESPACE_LABEL: &str = "kubernetes.io/metadata.name";

pub(super) struct AdmittedObject<'a> {
    pub(super) kind: &'static Kind,
    pub(super) manifest: Manifest<'a>,
    /// With the API server's defaults, and without a status.
    pub(super) json: Value,
}

#[derive(Default)]
pub(super) struct Objects<'a> {
    pub(super) admitted: BTreeMap<ManifestId, AdmittedObject<'a>>,
    pub(super) refused: BTreeMap<ManifestId, FileSpan>,
    /// The Secrets that other controllers would make, each with the kind that asks for it.
    pub(super) promised_secrets: BTreeMap<ManifestId, String>,
}

impl<'a> Objects<'a> {
    pub(super) fn admit(manifests: Vec<Manifest<'a>>, verdicts: &mut Vec<Verdict>) -> Self {
        let mut objects = Self::default();
        for (index, manifest) in manifests.into_iter().enumerate() {
            match manifest.role {
                Role::Read { kind, api_version } => {
                    objects.apply(index, kind, api_version, manifest, verdicts)
                }
                Role::MakesSecret => objects.add_promised_secret(&manifest),
            }
        }
        objects
    }

    fn apply(
        &mut self,
        index: usize,
        kind: &'static Kind,
        api_version: &str,
        manifest: Manifest<'a>,
        verdicts: &mut Vec<Verdict>,
    ) {
        let namespace = if kind.is_namespaced { namespace_of(&manifest) } else { "" };
        let name = manifest.node.text_at(&["metadata", "name"]).unwrap_or("without a name");
        let id = ManifestId::new(kind.name, namespace, name);
        let mut json = match schema::validate(kind, api_version, &manifest.node) {
            Ok(json) => json,
            Err(violations) => {
                verdicts.extend(violations.into_iter().map(|violation| {
                    Verdict::new(
                        &id,
                        manifest.at(violation.span),
                        Outcome::Refused,
                        "Invalid",
                        &violation.problem,
                    )
                    .with_fix(violation.fix)
                }));
                self.refused.insert(id, manifest.position());
                return;
            }
        };
        let earlier = self.admitted.get(&id);
        let created = match (earlier, &json["metadata"]["creationTimestamp"]) {
            (Some(earlier), _) => earlier.json["metadata"]["creationTimestamp"].clone(),
            (None, Value::Null) => {
                let time = UNIX_EPOCH + FIRST_CREATION + Duration::from_secs(index as u64);
                humantime::format_rfc3339_seconds(time).to_string().into()
            }
            (None, written) => written.clone(),
        };
        json["metadata"]["creationTimestamp"] = created;
        complete(&id, &mut json);
        if let Some(earlier) = earlier
            && earlier.json != json
        {
            let message = format!("it replaces the different definition at {}", earlier.manifest.position());
            let verdict = Verdict::new(&id, manifest.position(), Outcome::Warning, "Duplicate", &message);
            verdicts.push(verdict.with_fix("remove or rename one of the two, unless that is meant"));
        }
        self.admitted.insert(id, AdmittedObject { kind, manifest, json });
    }

    fn add_promised_secret(&mut self, manifest: &Manifest) {
        let paths: [&[&str]; 3] =
            [&["spec", "secretName"], &["spec", "target", "name"], &["metadata", "name"]];
        if let Some(name) = paths.into_iter().find_map(|path| manifest.node.text_at(path)) {
            let kind = manifest.node.text_at(&["kind"]).unwrap_or("Certificate");
            self.promised_secrets
                .insert(ManifestId::new("Secret", namespace_of(manifest), name), kind.into());
        }
    }

    pub(super) fn contains(&self, id: &ManifestId) -> bool {
        self.admitted.contains_key(id) || self.refused.contains_key(id)
    }

    pub(super) fn positions(self) -> BTreeMap<ManifestId, FileSpan> {
        let admitted = self.admitted.into_iter().map(|(id, object)| (id, object.manifest.position()));
        self.refused.into_iter().chain(admitted).collect()
    }
}

fn namespace_of<'m>(manifest: &'m Manifest) -> &'m str {
    manifest.node.text_at(&["metadata", "namespace"]).filter(|name| !name.is_empty()).unwrap_or("default")
}

/// What the API server does to a valid object, beyond the defaults of its fields.
fn complete(id: &ManifestId, json: &mut Value) {
    json["metadata"]["namespace"] = json!(id.namespace);
    if id.kind == "Namespace" {
        json["metadata"]["labels"][NAMESPACE_LABEL] = json!(id.name);
    }
    if id.kind == "Secret" {
        // The API server skips line breaks in base64, and the controller never gets any.
        for encoded in
            json.get_mut("data").and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut())
        {
            *encoded = encoded.as_str().unwrap_or_default().replace(['\r', '\n'], "").into();
        }
    }
    if let Some(Value::Object(texts)) = json.as_object_mut().and_then(|fields| fields.remove("stringData")) {
        for (key, text) in texts {
            json["data"][key] = BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into();
        }
    }
}
