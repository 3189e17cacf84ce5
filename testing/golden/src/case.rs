//! A case's inputs, read from its folder.

use std::collections::BTreeMap;
use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::certificates;
use super::object::{id_of, text};
use super::paths::{SNAPSHOT_FILES, entries, root};

const CLUSTER_SCOPED: [&str; 3] = ["GatewayClass", "IngressClass", "Namespace"];

pub(super) struct Case {
    pub(super) folder: PathBuf,
    pub(super) options: CaseOptions,
    pub(super) steps: Vec<CaseStep>,
}

/// The case's own `case.yaml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CaseOptions {
    pub(super) kubernetes: KubernetesFlags,
    /// The Consul service names that clients subscribe to.
    pub(super) subscriptions: Vec<String>,
    /// The zones whose clients' endpoints are shown.
    pub(super) zones: Vec<String>,
    /// The listeners and route tables that xDS-enabled gRPC servers subscribe to.
    pub(super) server_resources: Vec<String>,
    pub(super) members: Vec<MemberOptions>,
    /// Whether the snapshot shows the fields that `defaults.yaml` would elide.
    pub(super) in_full: bool,
    pub(super) show_ir: bool,
    /// Whether the snapshot also shows the per-type SotW and delta views, and the view without private keys.
    pub(super) all_views: bool,
    dns: DnsRecords,
}

/// A Pod of the mesh that is connected.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MemberOptions {
    pub(super) pod: String,
    pub(super) is_proxyless: bool,
    pub(super) destinations: Vec<std::net::SocketAddr>,
}

/// The Kubernetes flags of `steerway serve`, under the same names.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct KubernetesFlags {
    pub(super) namespace: Vec<String>,
    pub(super) mesh: bool,
    pub(super) no_ingress: bool,
    pub(super) ingress_class: Option<String>,
    pub(super) ingress_bind: Option<Vec<IpAddr>>,
    pub(super) ingress_service: Option<String>,
    pub(super) nginx_configmap: Option<String>,
    pub(super) ingress_address: Vec<String>,
    pub(super) ingress_shared_hosts: bool,
    pub(super) ingress_external_names: bool,
    pub(super) ingress_proxy_protocol: bool,
    pub(super) ingress_trusted_proxies: Vec<String>,
    pub(super) ingress_root_namespaces: Vec<String>,
    /// The content of the file.
    pub(super) contour_config: Value,
    pub(super) no_gateway: bool,
    pub(super) gateway_controller: Option<String>,
    pub(super) gateway_bind: Option<Vec<IpAddr>>,
    pub(super) gateway_image: Option<String>,
    pub(super) gateway_servers: Vec<String>,
    pub(super) gateway_issuer: Option<String>,
    pub(super) gateway_overlay: Option<Value>,
}

/// The `case.yaml` of a later step.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StepOptions {
    /// The files to delete by name, and the objects as `Kind namespace/name`.
    delete: Vec<String>,
    depends_on_history: bool,
    dns: DnsRecords,
}

/// Addresses by host name. The lookup of a name that is absent, or `null`, fails.
pub(super) type DnsRecords = BTreeMap<String, Option<Vec<IpAddr>>>;

/// All inputs as they are after a step.
#[derive(Clone, Default)]
pub(super) struct CaseStep {
    pub(super) files: BTreeMap<String, Vec<u8>>,
    /// `None` if the source is not in use. The oldest object comes first.
    pub(super) objects: Option<Vec<Value>>,
    /// `None` if the source is not in use. By service, the body of `/v1/health/service/NAME`.
    pub(super) consul: Option<BTreeMap<String, Value>>,
    pub(super) dns: DnsRecords,
    /// Whether this step keeps a last good state, so that a fresh load gives other outputs.
    pub(super) depends_on_history: bool,
    /// How many objects have been created so far.
    created: u64,
}

/// The name of each case, as `area/case`.
pub(super) fn names() -> Result<Vec<String>> {
    let cases = root().join("cases");
    let mut names = Vec::new();
    for area in entries(&cases)? {
        names.extend(entries(&cases.join(&area))?.iter().map(|case| format!("{area}/{case}")));
    }
    Ok(names)
}

impl Case {
    pub(super) fn read(name: &str) -> Result<Self> {
        let folder = root().join("cases").join(name);
        let options: CaseOptions = read_options(&folder)?;
        let mut step = CaseStep { dns: options.dns.clone(), ..CaseStep::default() };
        step.add_inputs(&folder)?;
        let has_inputs = !step.files.is_empty() || step.objects.is_some() || step.consul.is_some();
        ensure!(has_inputs, "the case has no inputs");
        let mut steps = vec![step.clone()];
        for later in entries(&folder)?.iter().filter(|entry| folder.join(entry).is_dir()) {
            let expected = format!("step-{}", steps.len() + 1);
            ensure!(*later == expected, "expected the folder {expected}, found {later}");
            step.advance(&folder.join(later)).context(expected)?;
            steps.push(step.clone());
        }
        Ok(Self { folder, options, steps })
    }
}

fn read_options<T: Default + for<'de> Deserialize<'de>>(folder: &Path) -> Result<T> {
    let Ok(text) = fs::read_to_string(folder.join("case.yaml")) else { return Ok(T::default()) };
    Ok(serde_saphyr::from_multiple(&text).context("case.yaml")?.pop().unwrap_or_default())
}

impl CaseStep {
    fn advance(&mut self, folder: &Path) -> Result<()> {
        let StepOptions { delete, depends_on_history, dns } = read_options(folder)?;
        self.depends_on_history = depends_on_history;
        self.dns.extend(dns);
        for name in delete {
            if self.files.remove(&name).is_none() {
                let objects = self.objects.get_or_insert_default();
                let index = objects.iter().position(|object| id_of(object) == name);
                objects.remove(index.with_context(|| format!("there is no {name} to delete"))?);
            }
        }
        for name in SNAPSHOT_FILES {
            ensure!(!folder.join(name).exists(), "{name} is stale: snapshots are in the case's own folder");
        }
        self.add_inputs(folder)
    }

    fn add_inputs(&mut self, folder: &Path) -> Result<()> {
        for name in entries(folder)? {
            let path = folder.join(&name);
            if path.is_dir() || name == "case.yaml" || SNAPSHOT_FILES.contains(&&*name) {
                continue;
            }
            let content = fs::read(path)?;
            match &*name {
                "kubernetes.yaml" => {
                    self.objects.get_or_insert_default();
                    let objects = serde_saphyr::from_multiple(str::from_utf8(&content)?).context(name)?;
                    objects.into_iter().try_for_each(|object| self.add_object(object))?;
                }
                "consul.json" => {
                    let answers: BTreeMap<_, _> = serde_json::from_slice(&content).context(name)?;
                    self.consul.get_or_insert_default().extend(answers);
                }
                _ => drop(self.files.insert(name, content)),
            }
        }
        Ok(())
    }

    /// Fills in the metadata that the API server would.
    fn add_object(&mut self, mut object: Value) -> Result<()> {
        certificates::expand(&mut object)?;
        let is_namespaced = !CLUSTER_SCOPED.iter().any(|kind| object["kind"] == *kind);
        if is_namespaced && object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = json!("default");
        }
        let objects = self.objects.get_or_insert_default();
        if let Some(old) = objects.iter_mut().find(|old| id_of(old) == id_of(&object)) {
            for field in ["uid", "creationTimestamp"] {
                object["metadata"][field] = old["metadata"][field].clone();
            }
            let generation = old["metadata"]["generation"].as_u64().unwrap_or_default();
            object["metadata"]["generation"] = json!(generation + u64::from(old["spec"] != object["spec"]));
            *old = object;
            return Ok(());
        }
        self.created += 1;
        let created = humantime::format_rfc3339(UNIX_EPOCH + Duration::from_secs(self.created));
        let uid = format!("uid-{}", text(&object["metadata"]["name"]));
        let defaults = [
            ("uid", json!(uid)),
            ("creationTimestamp", json!(created.to_string())),
            ("generation", json!(1)),
        ];
        for (field, value) in defaults {
            if object["metadata"][field].is_null() {
                object["metadata"][field] = value;
            }
        }
        objects.push(object);
        Ok(())
    }
}
