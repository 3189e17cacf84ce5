//! The answers of the mutating webhook, which adds the agent to the Pods that ask for it.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use steerway_util::mesh::{AGENT_PORT, INBOUND_PORT, OUTBOUND_PORT};

use super::annotations::{CONSUL_PREFIX, INJECT, INJECTED, Mode, PodSettings, UpstreamTarget};
use super::containers::{self, CA_ANNOTATION, CAPTURE, CREDENTIALS_VOLUME, SIDECAR, STATE, STATE_VOLUME};
use super::probes;

const PRE_STOP_ANNOTATION: &str = "steerway/pre-stop-seconds";
/// How long an application goes on serving once its Pod is deleted, until every caller has learnt of that.
const PRE_STOP_SECONDS: u64 = 5;
/// The default of the agent's `--listen`, which a proxyless member dials.
const XDS_PORT: u16 = 18010;
/// Each container gets two variables for each upstream, and the API server stores a Pod of 1.5 MiB.
const MAX_UPSTREAMS_TIMES_CONTAINERS: usize = 10_000;

#[derive(Debug, Clone)]
pub struct InjectionSettings {
    pub image: String,
    /// Arguments for each agent, which say where the servers are.
    pub agent_args: Vec<String>,
    /// In PEM.
    pub server_ca: String,
    /// Whether the agent's admin port is on IPv6 too.
    pub has_ipv6: bool,
    pub concurrency: u32,
    /// Fields for the containers that are added, such as `resources`.
    pub container: Map<String, Value>,
    pub image_pull_secrets: Vec<String>,
}

/// `of_namespace` is the value of the namespace's label, by which the webhook was chosen. The error is for a request
/// that is no AdmissionReview.
pub fn review(
    body: &[u8],
    of_namespace: Option<&str>,
    settings: &InjectionSettings,
) -> Result<Value, String> {
    let mut review: Value =
        serde_json::from_slice(body).map_err(|error| format!("the body is not JSON: {error}"))?;
    let request = review.get_mut("request").filter(|request| request["object"]["spec"].is_object());
    let request = request.ok_or("the body is not an AdmissionReview of a Pod")?;
    let mut response = json!({"uid": request["uid"], "allowed": true});
    match patch(request["object"].take(), of_namespace, settings) {
        Ok(None) => {}
        Ok(Some(patch)) => {
            response["patchType"] = "JSONPatch".into();
            response["patch"] = BASE64_STANDARD.encode(patch.to_string()).into();
        }
        Err(cause) => {
            response["allowed"] = false.into();
            response["status"] =
                json!({"code": 400, "message": format!("the Pod cannot join the mesh: {cause}")});
        }
    }
    Ok(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
}

fn strings(map: &Value) -> BTreeMap<String, String> {
    let entries = map.as_object().into_iter().flatten();
    entries.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into()))).collect()
}

pub(super) fn take_list(object: &mut Value, field: &str) -> Vec<Value> {
    match object.get_mut(field).map(Value::take) {
        Some(Value::Array(items)) => items.into_iter().filter(Value::is_object).collect(),
        _ => Vec::new(),
    }
}

/// The Pod's own label wins over Consul's annotation, and that over the namespace's label.
fn mode(
    own: Option<&str>,
    of_consul: Option<&str>,
    of_namespace: Option<&str>,
) -> Result<Option<Mode>, String> {
    let of_consul = of_consul.map(|value| match value.trim().to_ascii_lowercase().as_str() {
        "1" | "t" | "true" => "enabled",
        _ => "disabled",
    });
    match own.or(of_consul).or(of_namespace) {
        Some("enabled" | "true") => Ok(Some(Mode::Sidecar)),
        Some("grpc") => Ok(Some(Mode::Grpc)),
        Some("disabled" | "false") | None => Ok(None),
        Some(_) => {
            Err(format!("the label {INJECT}, on it or on its namespace, must be enabled, grpc or disabled"))
        }
    }
}

const PATCHED: [&str; 5] = [
    "/metadata/annotations",
    "/spec/initContainers",
    "/spec/containers",
    "/spec/volumes",
    "/spec/imagePullSecrets",
];

fn patch(
    mut pod: Value,
    of_namespace: Option<&str>,
    settings: &InjectionSettings,
) -> Result<Option<Value>, String> {
    let mut annotations = strings(&pod["metadata"]["annotations"]);
    let of_consul = annotations.get(&format!("{CONSUL_PREFIX}connect-inject")).map(String::as_str);
    let Some(mode) = mode(pod["metadata"]["labels"][INJECT].as_str(), of_consul, of_namespace)? else {
        return Ok(None);
    };
    // The kubelet runs a static Pod from its file, whatever its mirror says.
    if annotations.contains_key("kubernetes.io/config.mirror") {
        return Ok(None);
    }
    check_can_join(&annotations, &pod["spec"], settings)?;
    let before = PATCHED.map(|path| pod.pointer(path).cloned());
    let spec = &mut pod["spec"];
    let [mut init_containers, mut containers, mut volumes, mut pull_secrets] =
        ["initContainers", "containers", "volumes", "imagePullSecrets"].map(|field| take_list(spec, field));
    // A Pod comes again after another webhook has changed it, and as the copy that `kubectl debug` makes.
    let has = |list: &[Value], name: &str| list.iter().any(|item| item["name"] == name);
    let is_injected = has(&init_containers, SIDECAR) && has(&volumes, CREDENTIALS_VOLUME);
    let mode = match (is_injected, has(&init_containers, CAPTURE)) {
        (false, _) => mode,
        (true, true) => Mode::Sidecar,
        (true, false) => Mode::Grpc,
    };
    let own = PodSettings::read(&annotations)?;
    check_ports(containers.iter().chain(&init_containers), &own, mode)?;
    let grace = spec["terminationGracePeriodSeconds"].as_u64().unwrap_or(30);
    let pre_stop = pre_stop_seconds(&annotations, grace)?;

    let is_ours = |container: &Value| [SIDECAR, CAPTURE].iter().any(|name| container["name"] == *name);
    let theirs = containers.iter_mut().chain(init_containers.iter_mut().filter(|one| !is_ours(one)));
    let probes = connect(theirs.collect(), &own, mode)?;
    for container in containers.iter_mut().filter(|_| pre_stop > 0) {
        let mut lifecycle = container["lifecycle"].as_object().cloned().unwrap_or_default();
        if lifecycle.get("preStop").is_none_or(Value::is_null) {
            lifecycle.insert("preStop".into(), json!({"sleep": {"seconds": pre_stop}}));
            container["lifecycle"] = lifecycle.into();
        }
    }
    if !is_injected {
        init_containers.splice(..0, containers::init_containers(mode, &own, spec, settings));
        volumes.extend(containers::volumes(grace));
    }
    if let Some(agent) = init_containers.iter_mut().find(|container| container["name"] == SIDECAR) {
        containers::add_probes(agent, probes)?;
    }
    let lacking = settings.image_pull_secrets.iter().map(|name| json!({"name": name}));
    pull_secrets.extend(lacking.filter(|secret| !pull_secrets.contains(secret)).collect::<Vec<_>>());
    annotations.insert(INJECTED.into(), mode.name().into());
    annotations.insert(CA_ANNOTATION.into(), settings.server_ca.clone());
    let after =
        [json!(annotations), init_containers.into(), containers.into(), volumes.into(), pull_secrets.into()];
    let operations: Vec<_> = (PATCHED.into_iter().zip(before).zip(after))
        .filter(|((_, before), after)| before.as_ref().unwrap_or(&json!([])) != after)
        .map(|((path, _), value)| json!({"op": "add", "path": path, "value": value}))
        .collect();
    Ok((!operations.is_empty()).then(|| operations.into()))
}

fn check_can_join(
    annotations: &BTreeMap<String, String>,
    spec: &Value,
    settings: &InjectionSettings,
) -> Result<(), String> {
    let names_a_service = |arg: &String| arg.starts_with("--servers=") && arg.contains(".svc.");
    let cause = if annotations.contains_key(&format!("{CONSUL_PREFIX}connect-inject-status")) {
        "Consul has injected its own sidecar; turn that off, or"
    } else if spec["hostNetwork"] == true {
        "it uses the host's network;"
    } else if spec["os"]["name"] == "windows" || spec["nodeSelector"]["kubernetes.io/os"] == "windows" {
        "it runs on Windows;"
    } else if spec["dnsPolicy"] == "Default" && settings.agent_args.iter().any(names_a_service) {
        "with dnsPolicy Default its sidecar cannot find the servers; use ClusterFirst, or"
    } else {
        return Ok(());
    };
    Err(format!("{cause} add the label {INJECT}: disabled"))
}

/// Gives the Pod's own containers what they lack to use the agent. Returns the probes that it must now run.
fn connect(containers: Vec<&mut Value>, own: &PodSettings, mode: Mode) -> Result<Map<String, Value>, String> {
    if own.upstreams.len() * containers.len() > MAX_UPSTREAMS_TIMES_CONTAINERS {
        return Err(format!(
            "its upstreams times its containers are over {MAX_UPSTREAMS_TIMES_CONTAINERS}; dial the Services by name"
        ));
    }
    let variables = match mode {
        Mode::Sidecar => upstream_variables(own),
        Mode::Grpc => [("GRPC_XDS_BOOTSTRAP".into(), format!("{STATE}/bootstrap.json"))].into(),
    };
    let mut probes = Map::new();
    for container in containers {
        add_variables(container, variables.clone());
        match mode {
            Mode::Sidecar => probes::redirect(container, &own.excluded_inbound_ports, &mut probes)?,
            Mode::Grpc => {
                let mut mounts = take_list(container, "volumeMounts");
                if !mounts.iter().any(|mount| mount["name"] == STATE_VOLUME) {
                    mounts.push(json!({"name": STATE_VOLUME, "mountPath": STATE, "readOnly": true}));
                }
                container["volumeMounts"] = mounts.into();
            }
        }
    }
    Ok(probes)
}

/// The sidecar starts first, so the application could not bind such a port.
fn check_ports<'a>(
    containers: impl Iterator<Item = &'a Value>,
    own: &PodSettings,
    mode: Mode,
) -> Result<(), String> {
    let mut taken = BTreeSet::from([AGENT_PORT]);
    match mode {
        Mode::Sidecar => {
            taken.extend([INBOUND_PORT, OUTBOUND_PORT]);
            taken.extend(own.upstreams.iter().map(|upstream| upstream.local_port));
        }
        Mode::Grpc => taken.extend([XDS_PORT]),
    }
    let ports = containers
        .flat_map(|container| container["ports"].as_array())
        .flatten()
        .filter(|port| port["protocol"] != "UDP");
    let mut numbers = ports.filter_map(|port| u16::try_from(port["containerPort"].as_u64()?).ok());
    match numbers.find(|number| taken.contains(number)) {
        Some(number) => {
            Err(format!("the sidecar or one of its upstreams needs the port {number}; use another"))
        }
        None => Ok(()),
    }
}

fn pre_stop_seconds(annotations: &BTreeMap<String, String>, grace: u64) -> Result<u64, String> {
    match annotations.get(PRE_STOP_ANNOTATION) {
        None => Ok(PRE_STOP_SECONDS.min(grace / 2)),
        Some(written) => written.trim().parse().ok().filter(|&seconds| seconds <= grace).ok_or_else(|| {
            format!("the annotation {PRE_STOP_ANNOTATION} must be a number up to its terminationGracePeriodSeconds")
        }),
    }
}

/// They go first, so that the container's own variables can refer to them. Those are not replaced.
fn add_variables(container: &mut Value, mut variables: BTreeMap<String, String>) {
    if variables.is_empty() {
        return;
    }
    let own = take_list(container, "env");
    for name in own.iter().filter_map(|variable| variable["name"].as_str()) {
        variables.remove(name);
    }
    let added = variables.into_iter().map(|(name, value)| json!({"name": name, "value": value}));
    container["env"] = added.chain(own).collect();
}

/// The variables that Consul's injector sets. Of two upstreams with one name, the first has them.
fn upstream_variables(own: &PodSettings) -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for upstream in own.upstreams.iter().rev() {
        if let UpstreamTarget::Service { name, .. } = &upstream.target {
            let prefix = name.to_ascii_uppercase().replace('-', "_");
            variables.insert(format!("{prefix}_CONNECT_SERVICE_HOST"), "127.0.0.1".into());
            variables.insert(format!("{prefix}_CONNECT_SERVICE_PORT"), upstream.local_port.to_string());
        }
    }
    variables
}
