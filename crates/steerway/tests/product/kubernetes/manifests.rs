//! Compares what Steerway says about manifests with what a real API server does with them.

use std::collections::BTreeMap;

use steerway_kubernetes::manifests::{self, LoadedManifests, Outcome};
use steerway_kubernetes::{GatewaySettings, IngressSettings, KubernetesSettings};
use testkit::kubernetes::ReleaseChannel;

use super::*;

const MANIFESTS: &str = include_str!("manifests.yaml");

/// With the defaults of `serve`.
fn load(text: &str) -> LoadedManifests {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    let bind = BTreeSet::from([Ipv4Addr::UNSPECIFIED.into()]);
    let ingress = IngressSettings::default();
    let gateway = GatewaySettings { controller: "steerway/gateway".into(), bind, provisioning: None };
    let settings = KubernetesSettings {
        api: Default::default(),
        mesh: None,
        namespaces: BTreeSet::new(),
        lease: None,
        ingress: Some(ingress),
        gateway: Some(gateway),
    };
    manifests::load(&[file.path().into()], settings, None).unwrap_or_else(|error| panic!("{error}"))
}

async fn cluster_with_crds() -> Kubernetes {
    let cluster = Kubernetes::without_controllers().await;
    cluster.api.install_gateway_api(ReleaseChannel::Experimental).await;
    cluster.api.install_policies().await;
    cluster
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A line for each Event and each condition that is not as it should be, and one for each object that has only good ones.
async fn shown_by(cluster: &Kubernetes, objects: &[Value]) -> BTreeSet<String> {
    let mut lines = BTreeSet::from_iter(cluster.api.events().await);
    for object in objects {
        let now = cluster.api.reread(object).await;
        let name = format!("{} {}", text(&now["kind"]), text(&now["metadata"]["name"]));
        let status = &now["status"];
        let entries = ["listeners", "parents", "ancestors"]
            .iter()
            .flat_map(|list| items(&status[list]))
            .chain([status]);
        // The CRDs' own default conditions have no generation.
        let ours: Vec<_> = entries
            .flat_map(|entry| items(&entry["conditions"]))
            .filter(|condition| !condition["observedGeneration"].is_null())
            .map(|condition| ["type", "status", "reason", "message"].map(|field| text(&condition[field])))
            .collect();
        let bad: Vec<_> =
            ours.iter().filter(|[kind, status, reason, _]| *status != "True" || kind != reason).collect();
        if bad.is_empty() && !ours.is_empty() {
            lines.insert(format!("{name} is accepted"));
        }
        lines.extend(
            bad.iter().map(|[kind, status, reason, message]| {
                format!("{name}: {kind}={status} {reason}: {message}")
            }),
        );
    }
    lines
}

#[tokio::test]
async fn an_origin_leads_to_its_file_and_line() {
    let loaded = load(MANIFESTS);
    let (_, proxy) = loaded.update.proxies.iter().find(|(name, _)| &**name == "default/edge").unwrap();
    let described = loaded.describe(&proxy.as_ref().unwrap().origin);
    let line = MANIFESTS.lines().position(|line| line == "kind: Gateway").unwrap() + 1;
    assert!(
        described.starts_with("Gateway default/edge") && described.ends_with(&format!(":{line})")),
        "{described}"
    );
}

#[test]
fn the_verdicts_are_those_that_the_cluster_shows() {
    in_own_network(async {
        let mut offline = BTreeSet::new();
        for verdict in load(MANIFESTS).verdicts {
            let manifests::Verdict { object, reason, message, .. } = &verdict;
            let manifests::ManifestId { kind, name, .. } = object;
            match (verdict.shown_as.as_deref(), verdict.outcome) {
                (Some("Event"), _) => offline.insert(format!("{name}: {reason}: {message}")),
                (Some(condition), _) => {
                    offline.insert(format!("{kind} {name}: {condition} {reason}: {message}"))
                }
                (None, Outcome::Accepted) if kind != "Ingress" => {
                    offline.insert(format!("{kind} {name} is accepted"))
                }
                (None, Outcome::Accepted | Outcome::NotOurs) => continue,
                (None, _) => panic!("{verdict:?}"),
            };
        }
        assert!(offline.len() > 50, "{offline:#?}");

        let cluster = cluster_with_crds().await;
        let objects = cluster.api.apply_yaml(MANIFESTS).await;
        let _serve = serve(&cluster, &[]).await;
        let mut last = Vec::new();
        until("the cluster to show the offline verdicts", async || {
            let shown = shown_by(&cluster, &objects).await;
            let difference: Vec<_> = shown.symmetric_difference(&offline).cloned().collect();
            if difference != last {
                println!("only one side has {difference:#?}");
                last = difference;
            }
            last.is_empty()
        })
        .await;
    });
}

fn objects_in(folder: &Path, all: &mut Vec<Value>) {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            objects_in(&path, all);
        } else if path.extension().is_some_and(|extension| extension == "yaml") {
            let objects: Vec<Value> =
                serde_saphyr::from_multiple(&fs::read_to_string(path).unwrap()).unwrap();
            all.extend(
                objects
                    .into_iter()
                    .filter(|object| text(&object["apiVersion"]).starts_with("gateway.networking.k8s.io/")),
            );
        }
    }
}

/// The JSON pointer of every value below `value`.
fn pointers(value: &Value, pointer: &str, all: &mut Vec<String>) {
    let fields = value.as_object().into_iter().flatten().map(|(key, field)| (key.replace('/', "~1"), field));
    for (step, child) in
        fields.chain(items(value).iter().enumerate().map(|(index, item)| (index.to_string(), item)))
    {
        all.push(format!("{pointer}/{step}"));
        pointers(child, &format!("{pointer}/{step}"), all);
    }
}

struct Candidate {
    object: Value,
    change: String,
    /// The docs promise that this kind of mistake is found.
    must_be_found: bool,
}

/// Each object as it is, and with one mistake in each field that no earlier object of its kind has.
fn with_mistakes(objects: Vec<Value>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let mut seen = BTreeSet::new();
    for object in objects {
        let mut add =
            |object, change, must_be_found| candidates.push(Candidate { object, change, must_be_found });
        add(object.clone(), "none".to_owned(), true);
        let mut all = Vec::new();
        pointers(&object, "", &mut all);
        for pointer in all.iter().filter(|pointer| {
            !["/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"]
                .contains(&pointer.as_str())
        }) {
            if !seen.insert(format!("{} {}", object["kind"], pointer.replace(char::is_numeric, ""))) {
                continue;
            }
            let mut change = |what: &str, pointer: &str, must_be_found, edit: &dyn Fn(&mut Value)| {
                let mut changed = object.clone();
                edit(changed.pointer_mut(pointer).unwrap());
                add(changed, format!("{what} at {pointer}"), must_be_found);
            };
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            if object.pointer(parent).unwrap().is_object() {
                change(&format!("no {key}"), parent, true, &|map| {
                    drop(map.as_object_mut().unwrap().remove(key))
                });
            }
            match object.pointer(pointer).unwrap() {
                Value::Object(_) => {
                    change("an unknown field", pointer, true, &|map| map["unknown"] = json!("x"))
                }
                Value::Array(_) => change("an empty list", pointer, true, &|list| *list = json!([])),
                Value::String(_) => {
                    change("a number", pointer, true, &|value| *value = json!(1));
                    change("odd text", pointer, false, &|value| *value = json!("Odd_text"));
                    change("empty text", pointer, false, &|value| *value = json!(""));
                }
                _ => {
                    change("text", pointer, true, &|value| *value = json!("1"));
                    change("zero", pointer, false, &|value| *value = json!(0));
                }
            }
        }
    }
    candidates
}

#[test]
fn an_object_is_refused_only_if_the_api_server_refuses_it() {
    in_own_network(async {
        let module = PathBuf::from(std::env::var("STEERWAY_TEST_GATEWAY_API").unwrap());
        let mut valid = serde_saphyr::from_multiple(MANIFESTS).unwrap();
        objects_in(&module.join("examples"), &mut valid);
        let mut candidates = with_mistakes(valid);
        let mut invalid = Vec::new();
        objects_in(&module.join("hack/invalid-examples"), &mut invalid);
        candidates.extend(invalid.into_iter().map(|object| Candidate {
            change: format!("the invalid example {}", object["metadata"]["name"]),
            object,
            must_be_found: false,
        }));
        let cluster = cluster_with_crds().await;
        compare_refusals(&cluster, candidates, 500).await;
    });
}

#[test]
fn an_object_of_contour_is_refused_only_if_the_api_server_refuses_it() {
    in_own_network(async {
        let mut valid: Vec<Value> =
            serde_saphyr::from_multiple(include_str!("manifests-contour.yaml")).unwrap();
        valid.retain(|object| text(&object["apiVersion"]).starts_with("projectcontour.io/"));
        let mut candidates = with_mistakes(valid);
        // Their shapes are open, and leave the other mistakes to the controller.
        candidates.iter_mut().for_each(|candidate| candidate.must_be_found = candidate.change == "none");
        let cluster = Kubernetes::without_controllers().await;
        cluster.api.install_contour_crds().await;
        compare_refusals(&cluster, candidates, 100).await;
    });
}

async fn compare_refusals(cluster: &Kubernetes, mut candidates: Vec<Candidate>, least_refused: usize) {
    for (index, Candidate { object, .. }) in candidates.iter_mut().enumerate() {
        object["metadata"]["name"] = json!(format!("object-{index}"));
        object["metadata"].as_object_mut().unwrap().remove("namespace");
    }
    let loaded =
        load(&candidates.iter().map(|candidate| format!("---\n{}\n", candidate.object)).collect::<String>());
    let refused = loaded.verdicts.iter().filter(|verdict| verdict.outcome == Outcome::Refused);
    let refused: BTreeMap<_, _> = refused.map(|verdict| (&*verdict.object.name, &verdict.message)).collect();
    assert!(refused.len() > least_refused, "{} of {}", refused.len(), candidates.len());

    let mut differences = Vec::new();
    for Candidate { object, change, must_be_found } in &candidates {
        // Either answer of the API server would pass.
        if !must_be_found && !refused.contains_key(text(&object["metadata"]["name"])) {
            continue;
        }
        let kind = &object["kind"];
        match (refused.get(text(&object["metadata"]["name"])), cluster.api.dry_run(object).await) {
            (Some(why), Ok(_)) => {
                differences.push(format!("{kind} with {change} is refused only offline: {why}"))
            }
            (None, Err(why)) if *must_be_found => {
                differences.push(format!("{kind} with {change} passes: {why}"))
            }

            _ => {}
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
