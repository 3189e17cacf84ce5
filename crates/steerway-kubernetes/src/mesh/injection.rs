//! The answers of the mutating webhook, which adds the agent to the Pods that ask for it.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};
use steerway_util::mesh::{AGENT_PORT, INBOUND_PORT, OUTBOUND_PORT, TOKEN_AUDIENCE};
use steerway_util::names::AGENT_PROGRAM;

use super::annotations::{CONSUL_PREFIX, INJECT, INJECTED, Mode, PodSettings, UpstreamTarget};
use super::probes;

const SIDECAR: &str = "steerway";
const CAPTURE: &str = "steerway-capture";
/// The annotation from which the agent reads the servers' CA, so that no namespace needs a copy of it.
const CA_ANNOTATION: &str = "steerway/server-ca";
const PRE_STOP_ANNOTATION: &str = "steerway/pre-stop-seconds";
/// How long an application goes on serving once its Pod is deleted, until every caller has learnt of that.
const PRE_STOP_SECONDS: u64 = 5;
const CREDENTIALS: &str = "/var/run/steerway/credentials";
const STATE: &str = "/var/run/steerway/state";
const IMAGE_USER: u32 = 65532;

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

fn take_list(object: &mut Value, field: &str) -> Vec<Value> {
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
    let spec = &mut pod["spec"];
    let [mut init_containers, mut containers, mut volumes, mut pull_secrets] =
        ["initContainers", "containers", "volumes", "imagePullSecrets"].map(|field| take_list(spec, field));
    // A copy of a Pod that has been injected, as `kubectl debug` makes one.
    if annotations.contains_key(INJECTED)
        && init_containers.iter().any(|container| container["name"] == SIDECAR)
    {
        return Ok(None);
    }
    if annotations.contains_key(&format!("{CONSUL_PREFIX}connect-inject-status")) {
        return Err(format!(
            "Consul has injected its own sidecar; turn that off, or add the label {INJECT}: disabled"
        ));
    }
    if spec["hostNetwork"] == true {
        return Err(format!("it uses the host's network; add the label {INJECT}: disabled"));
    }
    if spec["os"]["name"] == "windows" {
        return Err(format!("it runs on Windows; add the label {INJECT}: disabled"));
    }
    let own = PodSettings::read(&annotations)?;
    check_ports(containers.iter().chain(&init_containers), &own, mode)?;
    let pre_stop = pre_stop_seconds(&annotations, spec)?;

    let mut probes = Map::new();
    for container in containers.iter_mut().chain(&mut init_containers) {
        match mode {
            Mode::Sidecar => {
                probes::redirect(container, &own.excluded_inbound_ports, &mut probes)?;
                add_upstream_variables(container, &own);
            }
            Mode::Grpc => {
                append(
                    container,
                    "volumeMounts",
                    json!({"name": "steerway-state", "mountPath": STATE, "readOnly": true}),
                );
                add_variable(container, "GRPC_XDS_BOOTSTRAP", format!("{STATE}/bootstrap.json"));
            }
        }
    }
    for container in
        containers.iter_mut().filter(|container| pre_stop > 0 && container["lifecycle"]["preStop"].is_null())
    {
        container["lifecycle"] = json!({"postStart": container["lifecycle"]["postStart"], "preStop": {"sleep": {"seconds": pre_stop}}});
    }
    // The Pod's own init containers come after ours, so they can call the mesh.
    let capture = (mode == Mode::Sidecar).then(|| capture_container(&own, settings));
    let is_root = spec["securityContext"]["runAsUser"] == 0;
    init_containers
        .splice(..0, capture.into_iter().chain([agent_container(mode, &probes, is_root, settings)]));
    volumes.extend(own_volumes());
    let lacking = settings.image_pull_secrets.iter().map(|name| json!({"name": name}));
    pull_secrets.extend(lacking.filter(|secret| !pull_secrets.contains(secret)).collect::<Vec<_>>());
    annotations.insert(INJECTED.into(), mode.name().into());
    annotations.insert(CA_ANNOTATION.into(), settings.server_ca.clone());
    let fields = [
        ("/metadata/annotations", json!(annotations)),
        ("/spec/initContainers", init_containers.into()),
        ("/spec/containers", containers.into()),
        ("/spec/volumes", volumes.into()),
        ("/spec/imagePullSecrets", pull_secrets.into()),
    ];
    Ok(Some(
        fields.into_iter().map(|(path, value)| json!({"op": "add", "path": path, "value": value})).collect(),
    ))
}

/// The sidecar starts first, so the application could not bind such a port.
fn check_ports<'a>(
    containers: impl Iterator<Item = &'a Value>,
    own: &PodSettings,
    mode: Mode,
) -> Result<(), String> {
    let mut taken = BTreeSet::from([AGENT_PORT]);
    if mode == Mode::Sidecar {
        taken.extend(
            [INBOUND_PORT, OUTBOUND_PORT]
                .into_iter()
                .chain(own.upstreams.iter().map(|upstream| upstream.local_port)),
        );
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

fn pre_stop_seconds(annotations: &BTreeMap<String, String>, spec: &Value) -> Result<u64, String> {
    let grace = spec["terminationGracePeriodSeconds"].as_u64().unwrap_or(30);
    match annotations.get(PRE_STOP_ANNOTATION) {
        None => Ok(PRE_STOP_SECONDS.min(grace / 2)),
        Some(written) => written.trim().parse().ok().filter(|&seconds| seconds <= grace).ok_or_else(|| {
            format!("the annotation {PRE_STOP_ANNOTATION} must be a number up to its terminationGracePeriodSeconds")
        }),
    }
}

fn append(container: &mut Value, field: &str, item: Value) {
    container[field] = take_list(container, field).into_iter().chain([item]).collect();
}

/// It goes first, so that the container's own variables can refer to it or replace it.
fn add_variable(container: &mut Value, name: &str, value: String) {
    let own = take_list(container, "env");
    let is_new = !own.iter().any(|variable| variable["name"] == name);
    container["env"] = is_new.then(|| json!({"name": name, "value": value})).into_iter().chain(own).collect();
}

/// The variables that Consul's injector sets.
fn add_upstream_variables(container: &mut Value, own: &PodSettings) {
    for upstream in &own.upstreams {
        if let UpstreamTarget::Service { name, .. } = &upstream.target {
            let prefix = name.to_ascii_uppercase().replace('-', "_");
            add_variable(container, &format!("{prefix}_CONNECT_SERVICE_HOST"), "127.0.0.1".into());
            add_variable(
                container,
                &format!("{prefix}_CONNECT_SERVICE_PORT"),
                upstream.local_port.to_string(),
            );
        }
    }
}

fn own_volumes() -> [Value; 2] {
    let ca = json!({"path": "ca.crt", "fieldRef": {"fieldPath": format!("metadata.annotations['{CA_ANNOTATION}']")}});
    let sources = json!([
        {"serviceAccountToken": {"path": "token", "audience": TOKEN_AUDIENCE, "expirationSeconds": 3600}},
        {"downwardAPI": {"items": [ca]}},
    ]);
    [
        json!({"name": "steerway-credentials", "projected": {"defaultMode": 0o444, "sources": sources}}),
        json!({"name": "steerway-state", "emptyDir": {"medium": "Memory"}}),
    ]
}

fn container(name: &str, args: Vec<String>, settings: &InjectionSettings) -> Value {
    let mut container = Value::Object(settings.container.clone());
    container["name"] = name.into();
    container["image"] = settings.image.as_str().into();
    container["args"] = args.into();
    container["securityContext"] = json!({
        "allowPrivilegeEscalation": false,
        "readOnlyRootFilesystem": true,
        "runAsNonRoot": true,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    container
}

fn capture_container(own: &PodSettings, settings: &InjectionSettings) -> Value {
    let mut args = vec!["capture".to_owned()];
    args.extend(own.excluded_inbound_ports.iter().map(|port| format!("--exclude-inbound-ports={port}")));
    args.extend(own.excluded_outbound_ports.iter().map(|port| format!("--exclude-outbound-ports={port}")));
    args.extend(own.excluded_outbound_cidrs.iter().map(|cidr| format!("--exclude-outbound-cidrs={cidr}")));
    let mut container = container(CAPTURE, args, settings);
    // Only root keeps a capability that is added.
    let security = &mut container["securityContext"];
    security["runAsNonRoot"] = false.into();
    security["runAsUser"] = 0.into();
    security["capabilities"]["add"] = json!(["NET_ADMIN"]);
    container
}

fn agent_container(
    mode: Mode,
    probes: &Map<String, Value>,
    is_root: bool,
    settings: &InjectionSettings,
) -> Value {
    let any = if settings.has_ipv6 { "[::]" } else { "0.0.0.0" };
    let mut args = vec![
        format!("--admin={any}:{AGENT_PORT}"),
        format!("--token-file={CREDENTIALS}/token"),
        format!("--tls-ca={CREDENTIALS}/ca.crt"),
        "--node-id=$(POD_NAMESPACE)/$(POD_NAME)".into(),
    ];
    args.extend_from_slice(&settings.agent_args);
    args.extend(match mode {
        Mode::Grpc => vec![format!("--grpc-dir={STATE}"), "--grpc-dir-shared".into()],
        Mode::Sidecar => vec![
            format!("--listen=unix:{STATE}/xds.sock"),
            "--envoy=envoy".into(),
            // The application has stopped by then.
            "--drain-time=2s".into(),
            "--".into(),
            "--concurrency".into(),
            settings.concurrency.to_string(),
        ],
    });
    let field =
        |name: &str, path: &str| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}});
    let mut container = container(SIDECAR, args, settings);
    let mut env = vec![
        field("POD_NAME", "metadata.name"),
        field("POD_NAMESPACE", "metadata.namespace"),
        json!({"name": "TMPDIR", "value": STATE}),
    ];
    if !probes.is_empty() {
        // The kubelet would expand `$(NAME)` in a header.
        env.push(
            json!({"name": "STEERWAY_PROBES", "value": json!(probes).to_string().replace('$', "\\u0024")}),
        );
        env.push(field("STEERWAY_POD_IP", "status.podIP"));
    }
    env.extend(take_list(&mut container, "env"));
    let ready = json!({"path": "/ready", "port": AGENT_PORT});
    let fields = json!({
        "command": [AGENT_PROGRAM],
        "restartPolicy": "Always",
        "env": env,
        "volumeMounts": [
            {"name": "steerway-credentials", "mountPath": CREDENTIALS, "readOnly": true},
            {"name": "steerway-state", "mountPath": STATE},
        ],
        "startupProbe": {"httpGet": ready, "periodSeconds": 1, "timeoutSeconds": 3, "failureThreshold": 600},
        "readinessProbe": {"httpGet": ready, "periodSeconds": 5, "timeoutSeconds": 3},
    });
    for (key, value) in fields.as_object().into_iter().flatten() {
        container[key] = value.clone();
    }
    if is_root {
        container["securityContext"]["runAsUser"] = IMAGE_USER.into();
    }
    container
}
