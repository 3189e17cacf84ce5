//! The containers and volumes that the injector adds to a Pod.

use serde_json::{Map, Value, json};
use steerway_util::mesh::{AGENT_PORT, TOKEN_AUDIENCE};
use steerway_util::names::AGENT_PROGRAM;

use super::annotations::{Mode, PodSettings};
use super::injection::{InjectionSettings, take_list};

pub(super) const SIDECAR: &str = "steerway";
pub(super) const CAPTURE: &str = "steerway-capture";
pub(super) const EXCLUDE_INBOUND: &str = "--exclude-inbound-ports=";
/// The annotation from which the agent reads the servers' CA, so that no namespace needs a copy of it.
pub(super) const CA_ANNOTATION: &str = "steerway/server-ca";
pub(super) const CREDENTIALS_VOLUME: &str = "steerway-credentials";
pub(super) const STATE_VOLUME: &str = "steerway-state";
pub(super) const STATE: &str = "/var/run/steerway/state";
const CREDENTIALS: &str = "/var/run/steerway/credentials";
const PROBES: &str = "STEERWAY_PROBES";
const IMAGE_USER: u32 = 65532;

/// They go before the Pod's own init containers, which can then call the mesh.
pub(super) fn init_containers(
    mode: Mode,
    own: &PodSettings,
    spec: &Value,
    settings: &InjectionSettings,
) -> Vec<Value> {
    let capture = (mode == Mode::Sidecar).then(|| capture_container(own, settings));
    let is_root = spec["securityContext"]["runAsUser"] == 0;
    let mut added: Vec<_> = capture.into_iter().chain([agent_container(mode, is_root, settings)]).collect();
    // The Pod's own resources must cover those of its containers, so ours share them.
    let of_pod = ["requests", "limits"].map(|kind| spec["resources"][kind].as_object());
    let is_shared = |name: &str| of_pod.iter().flatten().any(|amounts| amounts.contains_key(name));
    for container in &mut added {
        for pointer in ["/resources/requests", "/resources/limits"] {
            if let Some(Value::Object(amounts)) = container.pointer_mut(pointer) {
                amounts.retain(|name, _| !is_shared(name));
            }
        }
    }
    added
}

/// Adds to the probes that the agent runs.
pub(super) fn add_probes(agent: &mut Value, mut probes: Map<String, Value>) -> Result<(), String> {
    if probes.is_empty() {
        return Ok(());
    }
    let mut env = take_list(agent, "env");
    match env.iter().position(|variable| variable["name"] == PROBES) {
        Some(index) => probes.append(
            &mut serde_json::from_str(env.remove(index)["value"].as_str().unwrap_or_default())
                .map_err(|_| format!("the variable {PROBES} of its sidecar has been changed"))?,
        ),
        None => env.push(field("STEERWAY_POD_IP", "status.podIP")),
    }
    // The kubelet would expand `$(NAME)` in a header.
    env.push(json!({"name": PROBES, "value": json!(probes).to_string().replace('$', "\\u0024")}));
    agent["env"] = env.into();
    Ok(())
}

fn field(name: &str, path: &str) -> Value {
    json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}})
}

pub(super) fn volumes(grace_seconds: u64) -> [Value; 2] {
    // The kubelet renews a token when a fifth of its lifetime is left, and not at all once the Pod terminates.
    let lifetime = grace_seconds.saturating_add(120).saturating_mul(5).clamp(3600, 1 << 32);
    let ca = json!({"path": "ca.crt", "fieldRef": {"fieldPath": format!("metadata.annotations['{CA_ANNOTATION}']")}});
    let sources = json!([
        {"serviceAccountToken": {"path": "token", "audience": TOKEN_AUDIENCE, "expirationSeconds": lifetime}},
        {"downwardAPI": {"items": [ca]}},
    ]);
    [
        json!({"name": CREDENTIALS_VOLUME, "projected": {"defaultMode": 0o444, "sources": sources}}),
        json!({"name": STATE_VOLUME, "emptyDir": {"medium": "Memory"}}),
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
    args.extend(own.excluded_inbound_ports.iter().map(|port| format!("{EXCLUDE_INBOUND}{port}")));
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

fn agent_container(mode: Mode, is_root: bool, settings: &InjectionSettings) -> Value {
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
    let mut container = container(SIDECAR, args, settings);
    let mut env = vec![
        field("POD_NAME", "metadata.name"),
        field("POD_NAMESPACE", "metadata.namespace"),
        json!({"name": "TMPDIR", "value": STATE}),
    ];
    env.extend(take_list(&mut container, "env"));
    let ready = json!({"path": "/ready", "port": AGENT_PORT});
    let fields = json!({
        "command": [AGENT_PROGRAM],
        "restartPolicy": "Always",
        "env": env,
        "volumeMounts": [
            {"name": CREDENTIALS_VOLUME, "mountPath": CREDENTIALS, "readOnly": true},
            {"name": STATE_VOLUME, "mountPath": STATE},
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
