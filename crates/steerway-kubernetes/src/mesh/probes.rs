//! Points a container's probes and hooks to the agent, since the kubelet has no certificate.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};
use steerway_util::mesh::AGENT_PORT;

const HANDLERS: [&str; 5] =
    ["/startupProbe", "/readinessProbe", "/livenessProbe", "/lifecycle/postStart", "/lifecycle/preStop"];

/// Adds the original of each to `probes`, under the name by which the agent is asked for it.
pub(super) fn redirect(
    container: &mut Value,
    excluded_ports: &BTreeSet<u16>,
    probes: &mut Map<String, Value>,
) -> Result<(), String> {
    let declared = container["ports"].as_array().cloned().unwrap_or_default();
    let container_name = container["name"].as_str().unwrap_or_default().to_owned();
    for pointer in HANDLERS {
        let Some(handler) = container.pointer_mut(pointer).and_then(Value::as_object_mut) else { continue };
        let Some((kind, action)) =
            ["httpGet", "tcpSocket", "grpc"].into_iter().find_map(|kind| Some((kind, handler.get(kind)?)))
        else {
            continue;
        };
        let named =
            declared.iter().find(|port| port["name"] == action["port"]).map(|port| &port["containerPort"]);
        let written = named.unwrap_or(&action["port"]);
        let port = written
            .as_u64()
            .or_else(|| written.as_str()?.parse().ok())
            .and_then(|port| u16::try_from(port).ok());
        let port = port.ok_or_else(|| format!("a probe of the container {container_name} names the port {written}, which it does not declare"))?;
        if port == AGENT_PORT
            || excluded_ports.contains(&port)
            || action["host"].as_str().is_some_and(|host| !host.is_empty())
        {
            continue;
        }
        // Anyone who reaches the Pod can ask the agent, so the name of a hook must not be guessed.
        let name = format!("{}-{}", pointer.rsplit('/').next().unwrap_or_default(), random_name()?);
        let mut probe = json!({"kind": kind, "port": port, "timeoutSeconds": handler.get("timeoutSeconds")});
        for field in ["path", "scheme", "httpHeaders", "service"] {
            probe[field] = action[field].clone();
        }
        probe.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        handler.remove(kind);
        handler.insert("httpGet".into(), json!({"port": AGENT_PORT, "path": format!("/probes/{name}")}));
        probes.insert(name, probe);
    }
    Ok(())
}

fn random_name() -> Result<String, String> {
    let mut bytes = [0; 12];
    aws_lc_rs::rand::fill(&mut bytes).or(Err("the injector has no random numbers"))?;
    Ok(bytes.map(|byte| format!("{byte:02x}")).concat())
}
